/* SPDX-License-Identifier: MIT */
/* From the child's report to the frame that the caller gets. */
#pragma once

#include "bench/report.h"
#include "bench/selection.h"
#include "frame/evaluation.h"

/* A zeroed one is empty. It has its own copy of each text. */
struct results {
	struct hwt_frame frame;
	struct arena arena;
};

/* Fills in the readings of the handle's results, which are empty. */
int results_collect(struct hwt_bench *bench, const struct selection *selection,
		    const struct report *report);
void results_release(struct results *results);
