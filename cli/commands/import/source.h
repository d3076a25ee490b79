/* SPDX-License-Identifier: MIT */
/* A source is a folder with a mapfile.csv. Each becomes one part of the index. */
#pragma once

#include "base/arena.h"
#include "base/text.h"
#include "base/vec.h"
#include "commands/import/notes.h"

/* Appends the real paths of the sources in @folder that are not in @sources yet. */
int source_find(const char *folder, struct arena *arena, string_vec *sources);

/* Appends the source's part to @index, and returns 1, or 0 if it holds none of its tables. */
int source_read(const char *folder, struct notes *notes, struct text *index);
