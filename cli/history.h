/* SPDX-License-Identifier: MIT */
/* report --history: each reading over a series of files, and the files at which it stepped. */
#pragma once

#include <hwtally/hwtally.h>

#include "base/strmap.h"
#include "draw/page.h"

/* Set the first two members, and zero the rest. */
struct history {
	const char *const *files; /* the oldest first */
	size_t file_count;

	VEC(struct history_series) series;
	struct strmap positions; /* in `series`, from 1 */
	bool has_partial; /* some value is, and so was not searched for steps */
	struct chart_page page; /* its arena holds all the texts */
};

/*
 * Adds the medians of a benchmark in the file at @position. The name of a file's only benchmark may
 * change from file to file, so it is kept apart only if @is_one_of_several.
 */
int history_add(struct history *history, size_t position, const struct hwt_frame *medians,
		bool is_one_of_several);

int history_write(struct history *history, struct hwt_writer *writer);

void history_free(struct history *history);
