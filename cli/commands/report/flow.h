/* SPDX-License-Identifier: MIT */
/* The way of each saved frame: choose, add up, compute, print. */
#pragma once

#include "commands/report/printer.h"
#include "commands/report/ranks.h"
#include "commands/report/series.h"
#include "frame/derive.h"
#include "input/saved_metrics.h"

enum flow_mode {
	FLOW_UNDECIDED, /* until the first frame */
	FLOW_STREAM, /* each frame is printed as it comes */
	FLOW_GATHER, /* all frames are added up, and printed at the end */
	FLOW_RANKS, /* each rank's frames are added up, and folded into the job's statistics */
};

/* The measurement in hand: what follows one meta record, of one rank. */
struct flow_run {
	const char *file; /* NULL before the first */
	size_t number; /* in the file */
	struct rank_id rank;
	bool has_intervals;
	bool is_left_out;
};

/* Set the first two and the printer's pool, and zero the rest. */
struct flow {
	const struct wishes *settings;
	bool has_many_files;

	struct pool pool;
	struct saved_metrics metrics;
	struct printer printer;
	enum flow_mode mode;
	struct flow_run run;
	struct series_list series;
	struct sums sums;
	struct ranks ranks;
	struct derivation derivation;
	struct hwt_frame sum_frame;
	struct hwt_frame statistics;
	struct text subject;
	size_t frame_count; /* with verdicts */
	int job_size; /* as the meta records say, or 0 */
	uint64_t start_ns; /* of the first bin */
	bool lacks_wall_clock;
	bool is_flawed; /* something was left out, and a message said so */
};

/* @file's name must outlive the flow. */
int flow_take_frame(struct flow *flow, struct saved_file *file);
int flow_take_record(struct flow *flow, const struct saved_file *file);
int flow_end_file(struct flow *flow, const struct saved_file *file);

/* Prints what was gathered. */
int flow_finish(struct flow *flow);

/* Drops the readings that -e does not name, and prints the frame. */
int flow_print(struct flow *flow, struct hwt_frame *frame);

/* Computes the derived column and the metrics of a frame of sums. */
int flow_compute(struct flow *flow, struct hwt_frame *frame);

/* Folds the sums of the rank in hand into the job's. */
int flow_fold_rank(struct flow *flow);

void flow_free(struct flow *flow);
