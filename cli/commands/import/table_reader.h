/* SPDX-License-Identifier: MIT */
/* Reads JSON files into the tables of one part of the index. */
#pragma once

#include "command.h"
#include "commands/import/vendor_entry.h"

enum note_kind {
	NOTE_ABSENT,
	NOTE_METRIC,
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

/* Returns the table's place. */
uint32_t table_reader_end_table(struct table_reader *reader, const char *name);

void table_reader_free(struct table_reader *reader);
