/* SPDX-License-Identifier: MIT */
/* How numbers and readings are spelt: digits, units, SI prefixes, status marks and places. */
#pragma once

#include "base/text.h"
#include "frame/frame.h"

/*
 * Numbers. Ordinary values need no printf().
 */

/* A finite value to @significant digits (at most 15). Whole digits are never rounded away. */
void digits_add_number(struct text *text, double value, unsigned int significant);

/* Nanoseconds as seconds, truncated to 1 to 9 @decimals. */
void digits_add_seconds(struct text *text, uint64_t ns, unsigned int decimals);

/* Puts thousands separators into the number that was added since @start. */
void digits_group(struct text *text, size_t start);

/* As digits_add_number(), with thousands separators, and the @unit unless it is NULL or empty. */
void cell_add_quantity(struct text *text, double value, unsigned int significant, const char *unit);

/* "12.5M": @value with the SI prefix that suits @size, so that all ticks of an axis share one. */
void cell_add_prefixed(struct text *text, double value, double size, unsigned int significant);

/* "32K", "256M": with the largest binary suffix that leaves it whole, as sizes are typed. */
void cell_add_binary(struct text *text, uint64_t value);

/* At most six characters: "12.34" with @decimals, "12345", "1.23M". Only a true 0 is "0". */
void cell_add_compact(struct text *text, double value, unsigned int decimals);

/* Two decimals, and never "-0.00". */
void cell_add_hundredths(struct text *text, double value);

/* The multiple of ns or bytes that suits @value, such as "ms" or "MiB"; else @unit itself. */
const char *cell_scale_unit(const char *unit, double value, double *divisor);

/* "12.35 ms": cell_add_quantity() in that multiple. */
void cell_add_scaled(struct text *text, double value, unsigned int significant, const char *unit);

/* "+12.5%" for a @ratio of 1.125, and nothing for NaN. */
void cell_add_change(struct text *text, double ratio);

/*
 * Readings
 */

/* Whether the reading has a value, and a finite one. */
bool cell_has_value(const struct hwt_reading *reading);

/* The value as perf spells it: CPU time in msec, and a whole count with @whole_decimals zeros. */
void cell_add_perf_value(struct text *text, const struct hwt_reading *reading,
			 unsigned int decimals, unsigned int whole_decimals);

/* The value for people: the same, but a ratio or a level without a unit keeps its decimals. */
void cell_add_value(struct text *text, const struct hwt_reading *reading, bool groups_digits);

/* The unit of those two. */
const char *cell_unit(const struct hwt_reading *reading);

/* "not counted", "partial" */
const char *cell_status(enum hwt_status status);

/* The same, for a reading without a value that can be shown. */
const char *cell_missing_status(const struct hwt_reading *reading);

/* For a narrow column. In place of a missing value: "denied", "n/a", "gone" or "-". */
const char *cell_short_status(enum hwt_status status);

/* For a narrow column. Beside a value: "" if it is ok, "*" if it is partial, else "~". */
const char *cell_mark(enum hwt_status status);

/* The share of its enabled time that the counter ran. */
double cell_running_percent(const struct hwt_reading *reading);

/* The standard error of a mean, as a percentage of it. perf calls this the variance. */
double cell_error_percent(double mean, double stddev, unsigned int runs);

/* The decimals of perf's comment column, or 0 if the reading has no derived value. */
unsigned int cell_derived_decimals(const struct hwt_reading *reading);

/* Its unit for people. perf's "/sec" is for each second of CPU time, and this says so. */
const char *cell_derived_unit(const struct hwt_reading *reading);

/*
 * Labels
 */

/* escape_plain() or escape_json(). */
typedef void escape_function(struct text *text, const char *string);

/* One of perf's aggregation modes: the label that distinguishes the readings of an event. */
struct aggregation {
	enum hwt_label label;
	const char *key; /* in perf stat -j */
	bool counts_cpus; /* the number of CPUs follows the place */
};

/* The narrowest in @split, or NULL. */
const struct aggregation *aggregation_of(label_set split);

/* That of one @reading in a frame of @mode. Among rows for CPUs, `percore` gives one for a core. */
const struct aggregation *aggregation_of_row(const struct aggregation *mode,
					     const struct hwt_reading *reading);

/* Adds "CPU3", "S0-D0-C1", "N0" or "make-1234"; nothing for a reading that has no such label. */
void cell_add_place(struct text *text, const struct aggregation *mode, const struct labels *labels,
		    escape_function *escape);

/* Adds @value to the text of HWT_LABEL_PARAMETER, in which a comma separates parameters. */
void cell_add_parameter(struct text *text, const char *value);

/* Adds " [SUFFIX]", unless @suffix is NULL. */
void cell_add_suffix(struct text *text, const char *suffix, escape_function *escape);

/* Adds those of the @labels that are in @which: "host a1, rank 3, user mode". */
void cell_add_labels(struct text *text, const struct labels *labels, label_set which);

/* The same after a name, " [host a1, rank 3]"; nothing if there are none. */
void cell_add_bracketed(struct text *text, const struct labels *labels, label_set which);
