/* SPDX-License-Identifier: MIT */
/* How perf names places and shows figures. Its two layouts and our table share this. */
#pragma once

#include "format/format.h"

/* escape_plain() or escape_json(). */
typedef void escape_function(struct text *text, const char *string);

/* What a frame's readings are told apart by. */
struct place {
	enum hwt_label label;
	const char *key; /* in -j */
	bool counts_cpus; /* the number of CPUs follows its name */
};

/* The narrowest place in @split, or NULL. */
const struct place *place_of(label_set split);

/* The place of one row in a frame of @place. Among rows for CPUs, `percore` gives one for a core.
 */
const struct place *place_of_row(const struct place *place, const struct hwt_reading *reading);

/* Adds "CPU3", "S0-D0-C1", "N0" or "make-1234"; nothing for a reading that has no such place. */
void place_add(struct text *text, const struct place *place, const struct labels *labels,
	       escape_function *escape);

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
