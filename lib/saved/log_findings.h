/* SPDX-License-Identifier: MIT */
/* The findings about throttling in logs: one for each run on each host. */
#pragma once

#include "base/strmap.h"
#include "frame/frame.h"

/* A zeroed one is empty. */
struct log_findings {
	VEC(struct host_run *) runs; /* the latest of each host */
	struct strmap hosts; /* points to the same */
	VEC(struct host_run *) in_frame; /* those that the frame being added has readings of */
	VEC(struct run_finding) ended;
	VEC(struct finding) findings;
	struct arena arena;
	size_t left_out;
	uint64_t end_ns;
};

/*
 * @host is that of readings without the label, or NULL. @measurement is the same for the frames
 * under one meta record. A finding of a total is kept in place of a new one, since the live
 * measurement saw finer spans.
 */
int log_findings_add(struct log_findings *log, const struct hwt_frame *frame, const char *host,
		     int64_t measurement);

/* Ends all runs, and makes @frame a total that holds only their findings. It may have none. */
int log_findings_take(struct log_findings *log, struct hwt_frame *frame);

void log_findings_free(struct log_findings *log);
