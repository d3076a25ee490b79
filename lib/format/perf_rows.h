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
	bool names_levels; /* a name gains the modifier of its reading's label `level` */
	const char *default_level; /* of a reading without that label, or NULL */

	/* Of the table */
	size_t unit_width;
	bool groups_digits;

	/* Of -x */
	const char *separator;
	size_t separator_length;
	bool splits_numbers; /* the separator could be found inside a number */
	size_t field_start;
};

/* Whether no other PMU has the events of @pmu, so that their names need not say whose they are. */
bool perf_is_only_pmu(const char *pmu);

/* The name, made distinct for each PMU and each region. */
void perf_add_event(const struct perf_rows *rows, const struct hwt_reading *reading,
		    escape_function *escape);

void perf_add_value(struct text *text, const struct hwt_reading *reading, unsigned int decimals,
		    unsigned int whole_decimals);

double perf_error_percent(const struct hwt_reading *reading);

/* What perf writes after a metric's value: "%  retiring". */
void perf_add_metric_unit(struct text *text, const struct hwt_reading *metric,
			  escape_function *escape);

struct perf_rows perf_start_rows(struct write_buffer *buffer, const struct hwt_frame *frame);

void perf_end_line(struct perf_rows *rows);

/* How a layout writes the parts of a line. */
struct perf_line_ops {
	void (*add_time)(struct perf_rows *rows);
	void (*add_place)(struct perf_rows *rows, struct perf_place place);
	void (*add_values)(struct perf_rows *rows, const struct hwt_reading *reading);

	/* For --metric-only: the heading's start, and each title. NULL if there is no heading. */
	void (*start_titles)(struct perf_rows *rows);
	void (*add_title)(struct perf_rows *rows, const char *title);
	/* The @title is not escaped. A missing @value is "". */
	void (*add_cell)(struct perf_rows *rows, const char *title, const char *value);
	void (*end_line)(struct perf_rows *rows);
};

/* Adds a line for each reading, or with --metric-only a column for each metric. */
int perf_add_rows(struct perf_rows *rows, const struct perf_line_ops *layout);
