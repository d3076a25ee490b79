/* SPDX-License-Identifier: MIT */
/*
 * A source is a directory with a mapfile.csv, or a set of Arm's telemetry files. Each becomes one
 * part of the index.
 */
#pragma once

#include "commands/import/table_reader.h"
#include "machine/cpu_identity.h"

struct source {
	const char *path; /* real */
	const char *origin; /* a later import from the same origin replaces it */
	bool has_mapfile;
	const cpu_identity_vec *cpus; /* if only their tables were fetched; else NULL */
};

typedef VEC(struct source) source_vec;

/*
 * Appends the sources at @path, a directory or a telemetry file, that are not in @sources yet.
 * Their origin is @origin, or with NULL their path. Fails with -ENOENT if it has none.
 */
int source_find(const char *path, const char *origin, struct arena *arena, source_vec *sources);

/*
 * Appends the source's part to @index, and returns 1. Returns 0 if it holds none of its tables, or
 * none for its `cpus`.
 */
int source_read(const struct source *found, struct import_notes *notes, struct text *index);
