/* SPDX-License-Identifier: MIT */
/* The exit status of a command that may run a workload, and that --strict may fail. */
#pragma once

#include "base/text.h"
#include "frame/frame.h"

/* A zeroed one is a success. */
struct verdict {
	int workload_status; /* of the first run that failed */
	bool failed; /* we did, and have said so */
	struct text first_missing; /* for --strict */
};

/* Prints the last error, and makes the exit status say that we failed. */
void verdict_fail(struct verdict *verdict);

void verdict_note_status(struct verdict *verdict, int workload_status);

/* Lets @workload exec, unless it is NULL. If it cannot, this says why and returns false. */
bool verdict_start_workload(struct verdict *verdict, struct hwt_workload *workload);

/* Holds the readings to --strict. */
void verdict_require_values(struct verdict *verdict, const struct hwt_frame *frame);

/* Says what --strict missed, frees the verdict, and returns the exit status. */
int verdict_finish(struct verdict *verdict);
