/* SPDX-License-Identifier: MIT */
/* Selects readings by their names and labels, and frames by their time. */
#pragma once

#include "frame/frame.h"

struct filter_time {
	uint64_t ns; /* 0 if there is none */
	bool is_unix_time;
};

struct filter {
	string_vec name_lists;
	VEC(struct label_condition) conditions;
	label_set labels; /* that have a condition */
	struct filter_time from;
	struct filter_time to;
	struct arena texts;
};

/* @filter starts zeroed. Free it after a failure too. */
int filter_init(struct filter *filter, const struct hwt_accumulator_options *options);

/* An interval is never cut, so that counts stay exact: it is where its middle is. */
uint64_t frame_middle_ns(const struct hwt_frame *frame, bool as_unix_time);

/* -1 if the frame is before the selected time, 1 if it is after it, else 0. */
int filter_compare_time(const struct filter *filter, const struct hwt_frame *frame);

bool filter_matches_name(const struct filter *filter, const char *name);

/* Whether @labels meet the conditions on the labels in @which. */
bool filter_matches_labels(const struct filter *filter, const struct labels *labels,
			   label_set which);

void filter_free(struct filter *filter);
