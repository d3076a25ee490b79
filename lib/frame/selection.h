/* SPDX-License-Identifier: MIT */
/* A step between a frame of threads or processes and its writer: which of them, in which order. */
#pragma once

#include "frame/derive.h"
#include "frame/pivot.h"

/* Set the first three, and zero the rest. */
struct selection {
	const char *sort_key; /* as pivot_find_key() takes it, or NULL */
	bool keeps_processes_together; /* they go by their sums, and their threads within them */
	bool drops_idle; /* from intervals */

	struct pivot pivot;
	struct hwt_frame frame;
	struct derivation derivation;
};

/* Points *@frame at the result, which borrows its texts, and is valid until the next call. */
int selection_apply(struct selection *selection, const struct hwt_frame **frame);

/* The same for one row of each event, which is the sum of all its threads or processes. */
int selection_add_up(struct selection *selection, const struct hwt_frame **frame);

void selection_free(struct selection *selection);
