/* SPDX-License-Identifier: MIT */
/* mapfile.csv, which says which tables belong to which CPUs. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

/* No member is NULL. */
struct mapfile_row {
	const char *pattern; /* of CPU identities */
	const char *path; /* of a file or a folder, from the mapfile's own folder */
	const char *type; /* "core", "uncore", "metrics" */
	const char *role; /* Intel's name for a kind of core: "Atom" */
};

typedef VEC(struct mapfile_row) mapfile_rows;

int mapfile_read(const char *path, struct arena *arena, mapfile_rows *rows);
