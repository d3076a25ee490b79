/* SPDX-License-Identifier: MIT */
/* How perf names places and shows figures. Its two layouts and our table share this. */
#pragma once

#include "format/format.h"

#include "format/cell.h"

#define place aggregation
#define place_of aggregation_of
#define place_of_row aggregation_of_row
#define place_add cell_add_place
#define perf_add_value cell_add_perf_value
#define perf_unit cell_unit
#define perf_running_percent cell_running_percent
#define perf_error_percent cell_error_percent
#define perf_derived_decimals cell_derived_decimals

/* A place, and how many CPUs it has. */
struct perf_site {
	const struct place *place;
	const struct labels *labels;
	unsigned int cpus;
};

/* perf gives every row a place: one of the whole run, such as duration_time, gets the first. */
struct perf_site perf_site_of(const struct hwt_frame *frame, const struct place *place,
			      const struct hwt_reading *reading);

/* Adds the line and the gap that start a file named with -o. */
void perf_add_started(struct write_buffer *page);

/* Adds the event's name, made distinct for each PMU if its PMUs are kept apart. */
void perf_add_event(struct text *text, const struct hwt_reading *reading, escape_function *escape);

/* NULL if the reading has a value, else "<not counted>" or "<not supported>". */
const char *perf_missing_value(const struct hwt_reading *reading);

/* A clock is in msec. A whole count is exact, and gets @whole_decimals zeros. */
void perf_add_value(struct text *text, const struct hwt_reading *reading, unsigned int decimals,
		    unsigned int whole_decimals);
const char *perf_unit(const struct hwt_reading *reading);

/* Whether two rows of an event differ in their place alone, as those of idle threads do. */
bool perf_same_figures(const struct hwt_reading *a, const struct hwt_reading *b);

/* Whether any reading has a cgroup, which gives them all the field. */
bool perf_has_cgroups(const struct hwt_frame *frame);

uint64_t perf_running_ns(const struct hwt_frame *frame, const struct hwt_reading *reading);
double perf_running_percent(const struct hwt_reading *reading);

/* The standard error of a mean, as a percentage of it. perf calls this the variance. */
double perf_error_percent(double mean, double stddev, unsigned int runs);
double perf_reading_error_percent(const struct hwt_reading *reading);

bool perf_has_derived(const struct hwt_reading *reading);
unsigned int perf_derived_decimals(const struct hwt_reading *reading);

/* What perf writes after a metric's value: "%  retiring". */
void perf_add_metric_unit(struct text *text, const struct hwt_reading *metric,
			  escape_function *escape);
