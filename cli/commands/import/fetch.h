/* SPDX-License-Identifier: MIT */
/* Gets tables that are in no directory yet: from a git repository, or from an archive. */
#pragma once

#include "commands/import/source.h"
#include "commands/import/temp_dir.h"

/* The public repositories that may have tables for @cpu, the vendor's first. A NULL ends them. */
const char *const *fetch_repositories(const struct cpu_identity *cpu);

/* @url without the user and password that it may hold; NULL if memory runs out. */
const char *fetch_public_url(struct arena *arena, const char *url);

/* Clones of @url only what @cpus need, and appends its sources. */
int fetch_from_git(struct temp_dir *temp_dir, const char *url, const cpu_identity_vec *cpus,
		   source_vec *sources);

/* Unpacks the tables of the tar archive at @path, and appends its sources. */
int fetch_from_archive(struct temp_dir *temp_dir, const char *path, source_vec *sources);
