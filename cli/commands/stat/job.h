/* SPDX-License-Identifier: MIT */
/* One invocation of `stat`: what its runs share, where their frames go, and its exit status. */
#pragma once

#include "commands/stat/control.h"
#include "commands/stat/regions.h"
#include "commands/stat/sensors.h"
#include "commands/stat/settings.h"
#include "frame/selection.h"
#include "run/meta.h"
#include "run/process.h"
#include "run/progress.h"
#include "run/verdict.h"

struct job {
	const struct stat_settings *settings;
	struct hwt_events *events;
	struct process process;
	struct control control;
	struct progress progress;
	struct hwt_accumulator *summary; /* of -r N */
	struct sensors sensors;
	struct regions regions;

	struct selection selection;
	struct output *output; /* NULL with -q */
	bool output_begun;
	struct output_meta meta;
	struct meta_texts meta_texts;
	struct text subject;

	/* Between the runs of --no-multiplex, which together count as one */
	struct hwt_counters *counters;
	struct hwt_workload *workload;

	unsigned int runs; /* that were counted to their end */
	int interruption; /* the signal that asked us to end, or 0 */
	bool has_matched; /* a process of --name was seen */
	struct text no_match; /* why not, until then */
	struct verdict verdict;
};

/* Does all that can fail before any work starts. Call job_finish() in either case. */
int job_prepare(struct job *job, const struct stat_settings *settings);

/* Prints the last error, and makes the exit status say that we failed. */
void job_fail(struct job *job);

/* Call it once a run has started, so that a command that cannot start costs no file its contents.
 */
int job_begin_output(struct job *job);

/* Reads the counters, with the rows that were asked for, and the sensors for job_print(). */
int job_read(struct job *job, struct hwt_counters *counters, enum hwt_span span,
	     const struct hwt_frame **frame);

int job_print(struct job *job, const struct hwt_frame *frame);

/* Refuses what only open counters show to be wrong. Call it before the workload starts. */
int job_check_counters(struct job *job, struct hwt_counters *counters);

/* Holds a frame to --strict, and looks for the processes of --name. */
void job_check(struct job *job, const struct hwt_frame *frame);

/* Frees everything, and returns the exit status. */
int job_finish(struct job *job);
