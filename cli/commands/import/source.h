/* SPDX-License-Identifier: MIT */
/* A source is a directory with a mapfile.csv. Each becomes one part of the index. */
#pragma once

#include "commands/import/table_reader.h"

/* A row of mapfile.csv, which maps CPUs to tables. No member is NULL. */
struct mapfile_row {
	const char *pattern; /* of CPU identities */
	const char *path; /* of a file or a directory, from the mapfile's own directory */
	const char *type; /* "core", "uncore", "metrics" */
	const char *role; /* Intel's name for a kind of core: "Atom" */
};

typedef VEC(struct mapfile_row) mapfile_rows;

int mapfile_read(const char *path, struct arena *arena, mapfile_rows *rows);

/* Appends the real paths of the sources in @directory that are not in @sources yet. */
int source_find(const char *directory, struct arena *arena, string_vec *sources);

/* Appends the source's part to @index, and returns 1, or 0 if it holds none of its tables. */
int source_read(const char *directory, struct import_notes *notes, struct text *index);
