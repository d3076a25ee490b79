/* SPDX-License-Identifier: MIT */
/* mapfile.csv, which maps CPUs to tables in Intel's repository and in Linux's. */
#pragma once

#include "commands/import/vendor_entry.h"
#include "machine/cpu_identity.h"

/* No member is NULL. */
struct mapfile_row {
	const char *pattern; /* of CPU identities */
	const char *path; /* of a file or a directory, from the mapfile's own directory */
	const char *type; /* "core", "uncore", "metrics" */
	const char *role; /* Intel's name for a kind of core: "Atom" */
};

typedef VEC(struct mapfile_row) mapfile_rows;

/* Reads at least one row, or fails. */
int mapfile_read(const char *path, struct arena *arena, mapfile_rows *rows);

enum table_dialect mapfile_dialect(const mapfile_rows *rows);

/* Whether @row, one of @rows, gives a table to one of @cpus. */
bool mapfile_serves(const mapfile_rows *rows, const struct mapfile_row *row,
		    const cpu_identity_vec *cpus);

/* The directory in which Intel has some of a "metrics" row's metrics in perf's language. */
const char *mapfile_perf_metrics(const struct mapfile_row *row, struct arena *arena);
