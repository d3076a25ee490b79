/* SPDX-License-Identifier: MIT */
/* What the command line of report asks for. */
#pragma once

#include "format/output.h"
#include "frame/frame.h"
#include "options.h"
#include "run/event_source.h"

struct moment {
	bool is_given;
	bool is_relative; /* to each measurement's start */
	uint64_t ns;
};

struct condition {
	enum hwt_label label;
	bool is_negated;
	const char *patterns; /* with commas between them */
};

struct grouping {
	bool is_given;
	label_set labels;
};

typedef VEC(struct condition) condition_vec;

struct wishes {
	struct event_source names;
	condition_vec conditions;
	struct moment from;
	struct moment to;
	struct grouping by;
	uint64_t every_ns;
	bool total;
	string_vec metrics;
	string_vec metric_files;
	bool strict;
	bool verbose;
	int ranks;
	bool combine;
	bool each;
	struct hwt_events_options machine;
	struct output_options output;
};

extern const struct option_group wishes_option_groups[];

int wishes_check(const struct wishes *settings);

bool wishes_want_name(const struct wishes *settings, const char *name);

/* Whether @labels meet the conditions on the labels in @which. */
bool wishes_want_labels(const struct wishes *settings, const struct labels *labels,
			label_set which);

void wishes_free(struct wishes *settings);
