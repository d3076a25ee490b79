/* SPDX-License-Identifier: MIT */
/* Reads JSON files into the tables of one part of the index. */
#pragma once

#include "commands/import/notes.h"
#include "commands/import/vendor_entry.h"
#include "event/table_index.h"

/* The counters of one PMU. */
struct counter_tally {
	const char *pmu; /* "" for the core PMU */
	uint64_t general_mask; /* all that its events name */
	uint64_t fixed_mask;
	int general; /* as counter.json states, or -1 */
	int fixed;
};

/* Set the first two members, and zero the rest. */
struct table_reader {
	struct notes *notes;
	enum dialect dialect;

	struct part_writer writer;
	size_t entry_count;
	VEC(struct json_object *) standards; /* files of what ArchStdEvent can name */
	VEC(struct counter_tally) tallies; /* of the current table */
	struct arena arena;
};

int reader_add_standards(struct table_reader *reader, const char *path);

/* Adds a file to the current table. @core_pmu is as in a struct vendor_entry. */
int reader_add_file(struct table_reader *reader, const char *path, const char *topic,
		    const char *core_pmu);

/* Returns the table's place. */
uint32_t reader_end_table(struct table_reader *reader, const char *name);

void reader_free(struct table_reader *reader);
