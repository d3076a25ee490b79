/* SPDX-License-Identifier: MIT */
/* The reasons under a table: each has a number for good, and is told once. Zeroed is empty. */
#pragma once

#include "format/format.h"

struct footnotes {
	void *tree; /* of struct footnote, by text */
	struct arena arena;
	size_t count;
	unsigned int edition; /* a footnote is told once in each */
	struct footnote *first_due;
	struct footnote *last_due;
};

/* Gets the number of @reason, from 1, and makes it due unless it has been told. */
int footnotes_refer(struct footnotes *footnotes, const char *reason, size_t *number);

/* Adds the footnotes that are due. */
void footnotes_add_due(struct footnotes *footnotes, struct write_buffer *page);

/* Forgets what has been told, for a table that must stand alone. */
void footnotes_start_again(struct footnotes *footnotes);

void footnotes_free(struct footnotes *footnotes);
