/* SPDX-License-Identifier: MIT */
/* What the child tells its parent, in memory that they share. It holds no pointer. */
#pragma once

#include "bench/crash.h"
#include "count/log.h"
#include "frame/counter_total.h"

enum {
	REPORT_TEXT_SIZE = 640,
	REPORT_LOG_SIZE = 1 << 20,
};

/* A result, and the extremes that the single runs allow. */
struct figure {
	double value;
	double low;
	double high;
};

/* What became of an index of the selection. */
struct outcome {
	bool is_known;
	enum hwt_status status;
	struct figure figure;
	char level[8];
	char source[64];
	char reason[REPORT_TEXT_SIZE];
};

struct report {
	size_t outcome_count;
	struct crash crash;
	bool is_done;
	int err;
	char message[REPORT_TEXT_SIZE];
	size_t log_length;
	char log[REPORT_LOG_SIZE]; /* lines that each end with a NUL */
	struct outcome outcomes[];
};

int report_new(size_t outcome_count, struct report **report);
void report_free(struct report *report);

/* Adds one counter's result to an outcome. @figure is NULL if @caveat says why it has none. */
void report_add(struct report *report, size_t index, const struct figure *figure,
		struct caveat caveat);

/* The `write` of a log whose `data` is the report. */
void report_log(void *data, const char *line);
void report_replay_log(const struct report *report, const struct log *log);
