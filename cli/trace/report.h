/* SPDX-License-Identifier: MIT */
/* The analyses of "trace report", as charts or as the records behind them. */
#pragma once

#include "trace/stream.h"

enum {
	DEFAULT_BIN_MS = 100,
	DEFAULT_VALUE_BINS = 50,
	MOST_VALUE_BINS = 10000,
	DEFAULT_TOP = 10,
	DEFAULT_CPUS = 8192, /* the greatest NR_CPUS of Linux */
	PPM_PER_PERCENT = 10000,
};

/* One of the two is given, or neither. */
struct bin_width {
	double ms;
	uint64_t ticks;
};

/* The millionths of the values that a histogram leaves out at each end. */
struct trim {
	uint32_t low_ppm;
	uint32_t high_ppm;
};

typedef VEC(double) edge_vec;

/* A zeroed one holds the defaults. */
struct analysis_settings {
	struct stream_settings stream;
	int_vec pids;
	int_vec tids;
	string_vec comms;
	struct bin_width bin;
	int top;
	const char *sysfs;
	int cpu_count;

	int value_bins;
	edge_vec edges;
	struct trim trim;
	bool density;
	bool log;
	bool log_counts;
};

/* Writes the whole report to the stream's writer. @operands are only for its subtitle. */
int trace_report(struct point_stream *stream, const struct analysis_settings *settings,
		 char **operands);
