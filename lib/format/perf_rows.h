/* SPDX-License-Identifier: MIT */
/* What the three layouts of perf stat share: the places, names and values of their rows. */
#pragma once

#include "format/cell.h"
#include "format/format.h"

/* The start of each layout's state. */
struct perf_state {
	/* Of the last frame of counts, whose fields a frame of regions must have */
	label_set split;
	bool has_titles; /* the intervals of --metric-only have had their heading */
};

/* A place, and how many CPUs it has. */
struct perf_place {
	const struct aggregation *mode;
	const struct labels *labels;
	unsigned int cpus;
};

/* The rows of one frame. */
struct perf_rows {
	const struct write_buffer *buffer;
	struct text *text;
	const struct hwt_frame *frame;
	label_set split;
	const struct aggregation *mode; /* NULL if the rows have no place */
	const struct labels *first_place; /* or NULL */
	bool has_cgroups;

	/* Of -x */
	const char *separator;
	size_t separator_length;
	bool splits_numbers; /* the separator could be found inside a number */
	size_t field_start;
};

/* Whether no other PMU has the events of @pmu, so that their names need not say whose they are. */
bool perf_is_only_pmu(const char *pmu);

/* The name, made distinct for each PMU and each region. */
void perf_add_event(struct text *text, const struct hwt_reading *reading, escape_function *escape);

void perf_add_value(struct text *text, const struct hwt_reading *reading, unsigned int decimals,
		    unsigned int whole_decimals);

double perf_error_percent(const struct hwt_reading *reading);

/* What perf writes after a metric's value: "%  retiring". */
void perf_add_metric_unit(struct text *text, const struct hwt_reading *metric,
			  escape_function *escape);

struct perf_rows perf_start_rows(struct write_buffer *buffer, const struct hwt_frame *frame);

/* Of a region's sums and its threads, only one kind is written, or a script would add both. */
bool perf_is_skipped(const struct perf_rows *rows, const struct hwt_reading *reading);

/* perf gives every row a place: one of the whole run, such as duration_time, gets the first. */
struct perf_place perf_place_of(const struct perf_rows *rows, const struct hwt_reading *reading);

void perf_end_line(struct perf_rows *rows);

/* The parts of a line of --metric-only, whose columns are metrics and whose rows are places. */
struct perf_metric_layout {
	/* The heading's start, and then each title. Both are NULL for a layout without one. */
	void (*start_titles)(struct perf_rows *rows);
	void (*add_title)(struct perf_rows *rows, const char *title);
	void (*add_time)(struct perf_rows *rows);
	void (*add_place)(struct perf_rows *rows, struct perf_place place);
	/* The @title is not escaped. A missing @value is "". */
	void (*add_cell)(struct perf_rows *rows, const char *title, const char *value);
	void (*end_line)(struct perf_rows *rows);
};

int perf_add_metric_rows(struct perf_rows *rows, const struct perf_metric_layout *layout);
