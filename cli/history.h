/* SPDX-License-Identifier: MIT */
/* report --history: each reading over a series of files, and the files at which it stepped. */
#pragma once

#include <stdbool.h>

#include <hwtally/hwtally.h>

struct history;

/* @files, the oldest first, must outlive it. NULL if memory runs out. */
struct history *history_new(const char *const *files, size_t count);

/*
 * Adds the medians of a benchmark in the file at @position. The name of a file's only benchmark may
 * change from file to file, so it is kept apart only if @is_one_of_several.
 */
int history_add(struct history *history, size_t position, const struct hwt_frame *medians,
		bool is_one_of_several);

/* Fails if no reading was added. */
int history_write(struct history *history, struct hwt_writer *writer);

void history_free(struct history *history);
