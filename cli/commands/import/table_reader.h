/* SPDX-License-Identifier: MIT */
/* Reads JSON files into the tables of one part of the index. */
#pragma once

#include "command.h"
#include "commands/import/vendor_entry.h"

#define FIX_OR_FETCH "fix the file or fetch it again"

enum note_kind {
	NOTE_ABSENT,
	NOTE_UNKNOWN_TYPE,
	NOTE_METRIC,
	NOTE_THRESHOLD,
	NOTE_NO_STANDARD,
	NOTE_DAMAGED,
	NOTE_KINDS,
};

enum {
	NOTE_SIZE = 1024
};

/* What an import skipped. The first of each kind and a total are printed, or all with -v. */
struct import_notes {
	bool verbose;
	struct progress progress;
	size_t counts[NOTE_KINDS];
	char first[NOTE_KINDS][NOTE_SIZE];
};

/* Only the first line of the text is kept. */
void import_notes_add(struct import_notes *notes, enum note_kind kind, const char *format, ...)
	PRINTF_LIKE(3, 4);

void import_notes_summarise(const struct import_notes *notes);

/* The counters of one PMU. */
struct pmu_counters {
	const char *pmu; /* "" for the core PMU */
	uint64_t general_mask; /* all that its events name */
	uint64_t fixed_mask;
	int general; /* as counter.json states, or -1 */
	int fixed;
};

/* Set the first two members, and zero the rest. */
struct table_reader {
	struct import_notes *notes;
	enum table_dialect dialect;

	struct part_writer writer;
	size_t entry_count;
	VEC(struct json_object *) standards; /* files of what ArchStdEvent can name */
	VEC(struct pmu_counters) pmus; /* of the current table */
	struct arena arena;
};

int table_reader_add_standards(struct table_reader *reader, const char *path);

/* Adds a file to the current table. @core_pmu is as in a struct vendor_entry. */
int table_reader_add_file(struct table_reader *reader, const char *path, const char *topic,
			  const char *core_pmu);

/* For the readers of other layouts than perf's: */

int table_reader_parse(const char *path, struct json_object **root);

/* Each adds an entry to the current table, or fails with -EINVAL if it is unsound. */
int table_reader_add_event(struct table_reader *reader, const struct index_fields *fields);
int table_reader_add_metric(struct table_reader *reader, const char *path,
			    struct index_fields *fields);
int table_reader_add_latency(struct table_reader *reader, const char *event, const char *pmu,
			     const char *mean);

/* Returns @err, unless that is -EINVAL, which it notes as the reason to skip the entry @name. */
int table_reader_skip(struct table_reader *reader, int err, enum note_kind kind, const char *path,
		      const char *name);

/* Returns the table's place. */
uint32_t table_reader_end_table(struct table_reader *reader, const char *name);

void table_reader_free(struct table_reader *reader);
