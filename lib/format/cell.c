/* SPDX-License-Identifier: MIT */
#include "format/cell.h"

#include <math.h>
#include <string.h>

#include "base/match.h"
#include "format/escape.h"

enum {
	MOST_DECIMALS = 19,
	NS_DECIMALS = 9
};

static uint64_t power_of_ten(unsigned int exponent)
{
	uint64_t power = 1;

	while (exponent--)
		power *= 10;
	return power;
}

/* Adds @units / 10^@decimals. */
static void add_decimal(struct text *text, uint64_t units, unsigned int decimals)
{
	char digits[MOST_DECIMALS + 3];
	size_t start = sizeof(digits);

	for (unsigned int i = 0; i < decimals; i++, units /= 10)
		digits[--start] = (char)('0' + units % 10);
	if (decimals)
		digits[--start] = '.';
	do {
		digits[--start] = (char)('0' + units % 10);
		units /= 10;
	} while (units);
	text_add_bytes(text, digits + start, sizeof(digits) - start);
}

void digits_add_number(struct text *text, double value, unsigned int significant)
{
	double enough = (double)power_of_ten(significant - 1);
	double size = fabs(value);
	unsigned int decimals = 0;
	double scale = 1;
	uint64_t units;

	if (size == 0) {
		text_add_char(text, '0');
		return;
	}
	if (size >= 0x1p63 || size < 1e-5) {
		text_printf(text, "%.*g", (int)significant, value);
		return;
	}
	for (; size * scale < enough && decimals < MOST_DECIMALS; decimals++)
		scale *= 10;
	units = (uint64_t)(size * scale);
	units += size * scale - (double)units >= 0.5;
	for (; decimals && units % 10 == 0; decimals--)
		units /= 10;

	if (value < 0)
		text_add_char(text, '-');
	add_decimal(text, units, decimals);
}

void digits_add_seconds(struct text *text, uint64_t ns, unsigned int decimals)
{
	add_decimal(text, ns / power_of_ten(NS_DECIMALS - decimals), decimals);
}

void digits_group(struct text *text, size_t start)
{
	size_t length = text->length;
	size_t digits;
	size_t commas;
	char *from;

	start += text_string(text)[start] == '-';
	digits = strspn(text_string(text) + start, "0123456789");
	if (digits <= 3)
		return;
	commas = (digits - 1) / 3;
	text_add_repeated(text, ',', commas);
	if (text->failed)
		return;

	from = text->bytes + start + digits;
	memmove(from + commas, from, length - start - digits);
	for (; commas; commas--) {
		from -= 3;
		memmove(from + commas, from, 3);
		from[commas - 1] = ',';
	}
}

void cell_add_quantity(struct text *text, double value, unsigned int significant, const char *unit)
{
	const size_t start = text->length;

	digits_add_number(text, value, significant);
	digits_group(text, start);
	if (unit && *unit) {
		text_add_char(text, ' ');
		escape_plain(text, unit);
	}
}

/* Divides *@value until @size, which is from 1000 to 1e21, would be under @limit. */
static char take_si_prefix(double *value, double size, double limit)
{
	const char *prefix = " kMGTPE";

	for (; size >= limit && prefix[1]; prefix++) {
		size /= 1000;
		*value /= 1000;
	}
	return *prefix;
}

void cell_add_prefixed(struct text *text, double value, double size, unsigned int significant)
{
	char prefix;

	if (size < 1e4 || size >= 1e21 || value == 0) {
		/* The last digits of a very large or small power of ten are rounding error. */
		const bool is_far = size >= 1e21 || size < 1e-5;

		cell_add_quantity(text, value, is_far && significant > 12 ? 12 : significant, NULL);
		return;
	}
	prefix = take_si_prefix(&value, size, 1000);
	digits_add_number(text, value, significant);
	text_add_char(text, prefix);
}

void cell_add_compact(struct text *text, double value, unsigned int decimals)
{
	const double size = fabs(value);

	if (size == 0) {
		text_add_char(text, '0');
	} else if (size >= 1e20 || (value < 0 && size < 0.005)) {
		text_printf(text, "%.0e", value);
	} else if (size < 0.005) {
		text_add(text, "<0.01");
	} else if (size < 99999.5) {
		text_add_fixed(text, value, size < 0.995 ? 2 : size < 999.5 ? decimals : 0);
	} else {
		const char prefix = take_si_prefix(&value, size, 999.95);

		text_add_fixed(text, value, fabs(value) < 9.995 ? 2 : 1);
		text_add_char(text, prefix);
	}
}

const char *cell_scale_unit(const char *unit, double value, double *divisor)
{
	static const char *const times[] = { "ns", "us", "ms", "s" };
	static const char *const sizes[] = { "bytes", "KiB", "MiB", "GiB" };
	const char *const *units = !strcmp(unit, times[0]) ? times : sizes;
	const double step = units == times ? 1000 : 1024;
	size_t i = 0;

	*divisor = 1;
	if (strcmp(unit, units[0]) != 0)
		return unit;
	for (; i + 1 < ARRAY_SIZE(times) && value >= *divisor * step; i++)
		*divisor *= step;
	return units[i];
}

void cell_add_binary(struct text *text, uint64_t value)
{
	int power = 0;

	for (; value && value % 1024 == 0 && power < 3; power++)
		value /= 1024;
	text_add_u64(text, value);
	if (power)
		text_add_char(text, "KMG"[power - 1]);
}

void cell_add_hundredths(struct text *text, double value)
{
	text_add_fixed(text, value < 0 && value > -0.005 ? 0 : value, 2);
}

void cell_add_scaled(struct text *text, double value, unsigned int significant, const char *unit)
{
	double divisor;

	unit = cell_scale_unit(unit, value, &divisor);
	cell_add_quantity(text, value / divisor, significant, unit);
}

void cell_add_change(struct text *text, double ratio)
{
	const double percent = 100 * (ratio - 1);
	const double size = fabs(percent);

	if (isinf(ratio))
		text_add(text, "+inf");
	else if (ratio == 1)
		text_add(text, "0%");
	else if (!isnan(ratio))
		text_printf(text, "%+.*f%%",
			    size >= 100	   ? 0
			    : size >= 1	   ? 1
			    : size >= 0.01 ? 2
					   : 4,
			    percent);
}

bool cell_has_value(const struct hwt_reading *reading)
{
	return reading_has_value(reading) && (reading->is_whole || isfinite(reading->value));
}

/* A percentage gets two decimals, and anything else four significant digits. */
static void add_ratio(struct text *text, const struct hwt_reading *reading)
{
	const double size = fabs(reading->value);
	unsigned int decimals = 0;

	if (reading->unit[0] == '%') {
		decimals = 2;
	} else if (size >= 1e15 || (size != 0 && size < 1e-5)) {
		text_printf(text, "%.3e", reading->value);
		return;
	} else if (size != (double)(uint64_t)size) {
		for (uint64_t scale = 1; size * (double)scale < 1000; scale *= 10)
			decimals++;
	}
	text_add_fixed(text, reading->value, decimals);
}

void cell_add_perf_value(struct text *text, const struct hwt_reading *reading,
			 unsigned int decimals, unsigned int whole_decimals)
{
	if (reading->role == ROLE_METRIC) {
		if (whole_decimals && (reading->value == 0 || fabs(reading->value) >= 1e-3))
			text_add_fixed(text, reading->value, decimals);
		else
			add_ratio(text, reading);
	} else if (reading->role == ROLE_CPU_TIME) {
		text_add_fixed(text, reading->value / (double)NS_PER_MS, decimals);
	} else if (!reading->is_whole) {
		/* A mean or an estimate of a plain count, or of nanoseconds, is shown as one. */
		bool is_count = !*reading->unit || strcmp(reading->unit, "ns") == 0;

		text_add_fixed(text, reading->value, is_count ? whole_decimals : decimals);
	} else {
		text_add_u64(text, reading->whole);
		if (whole_decimals) {
			text_add_char(text, '.');
			text_add_repeated(text, '0', whole_decimals);
		}
	}
}

const char *cell_unit(const struct hwt_reading *reading)
{
	return reading->role == ROLE_CPU_TIME ? "msec" : reading->unit;
}

void cell_add_value(struct text *text, const struct hwt_reading *reading, bool groups_digits)
{
	const double shown =
		reading->value / (reading->role == ROLE_CPU_TIME ? (double)NS_PER_MS : 1);
	const size_t start = text->length;

	if (!reading_has_rate(reading) && !reading->is_whole && !*reading->unit)
		add_ratio(text, reading);
	/* A median may be that of one call of a function, which perf's decimals would round to 0.
	 */
	else if (reading_is_median(reading) && reading->role != ROLE_METRIC && fabs(shown) < 1)
		digits_add_number(text, shown, 3);
	else
		cell_add_perf_value(text, reading, 2, 0);
	if (groups_digits && fabs(reading->value) >= 999)
		digits_group(text, start);
}

const char *cell_derived_unit(const struct hwt_reading *reading)
{
	static const char *const rates[][2] = { { "/sec", "/CPU-sec" },
						{ "K/sec", "K/CPU-sec" },
						{ "M/sec", "M/CPU-sec" },
						{ "G/sec", "G/CPU-sec" } };

	for (size_t i = 0; i < ARRAY_SIZE(rates); i++) {
		if (match_equal(reading->derived.unit, rates[i][0]))
			return rates[i][1];
	}
	return reading->derived.unit;
}

const char *cell_status(enum hwt_status status)
{
	return status == HWT_STATUS_NOT_COUNTED ? "not counted" : hwt_status_name(status);
}

const char *cell_missing_status(const struct hwt_reading *reading)
{
	return cell_status(reading_has_value(reading) ? HWT_STATUS_NOT_COUNTED : reading->status);
}

const char *cell_short_status(enum hwt_status status)
{
	if (status == HWT_STATUS_DENIED || status == HWT_STATUS_GONE)
		return hwt_status_name(status);
	return status == HWT_STATUS_UNSUPPORTED ? "n/a" : "-";
}

const char *cell_mark(enum hwt_status status)
{
	if (status == HWT_STATUS_OK || !status_has_value(status))
		return "";
	return status == HWT_STATUS_PARTIAL ? "*" : "~";
}

double cell_running_percent(const struct hwt_reading *reading)
{
	const struct count *count = &reading->count;

	if (!reading->has_count || count->running_ns >= count->enabled_ns)
		return 100;
	return 100 * (double)count->running_ns / (double)count->enabled_ns;
}

double cell_error_percent(double mean, double stddev, unsigned int runs)
{
	double percent = runs > 1 && mean != 0 ? 100 * stddev / sqrt(runs) / fabs(mean) : 0;

	return isfinite(percent) ? percent : 0;
}

unsigned int cell_derived_decimals(const struct hwt_reading *reading)
{
	const struct derived *derived = &reading->derived;

	if (!derived->unit || !reading_has_value(reading) || !isfinite(derived->value))
		return 0;
	return derived->is_percent || strcmp(derived->unit, "insn per cycle") == 0 ? 2 : 3;
}

static const struct aggregation modes[] = {
	{ HWT_LABEL_TID, "thread", false },    { HWT_LABEL_PID, "thread", false },
	{ HWT_LABEL_COMM, "thread", false },   { HWT_LABEL_CPU, "cpu", false },
	{ HWT_LABEL_CORE, "core", true },      { HWT_LABEL_CLUSTER, "cluster", true },
	{ HWT_LABEL_CACHE, "cache", true },    { HWT_LABEL_DIE, "die", true },
	{ HWT_LABEL_PACKAGE, "socket", true }, { HWT_LABEL_NODE, "node", true },
	{ HWT_LABEL_REGION, "region", false },
};

const struct aggregation *aggregation_of(label_set split)
{
	for (size_t i = 0; i < ARRAY_SIZE(modes); i++)
		if (split & HWT_BY(modes[i].label))
			return &modes[i];
	return NULL;
}

const struct aggregation *aggregation_of_row(const struct aggregation *mode,
					     const struct hwt_reading *reading)
{
	static const struct aggregation percore = { HWT_LABEL_CORE, "core", false };

	if (mode->label == HWT_LABEL_CPU && !labels_have(&reading->labels, HWT_LABEL_CPU) &&
	    labels_have(&reading->labels, HWT_LABEL_CORE) && reading->role != ROLE_SENSOR)
		return &percore;
	return mode;
}

/* A machine that names no dies has one in each package. */
static void add_part(struct text *text, const char *prefix, const struct labels *labels,
		     enum hwt_label label)
{
	text_add(text, prefix);
	text_add_i64(text, labels_have(labels, label) ? labels->values[label].number : 0);
}

static void add_task(struct text *text, enum hwt_label id, const struct labels *labels,
		     escape_function *escape)
{
	const char *comm = labels_text(labels, HWT_LABEL_COMM);

	escape(text, comm ? comm : "unknown");
	/* Parsers need a number, so a remainder that has no tid takes its pid. */
	if (id != HWT_LABEL_COMM)
		add_part(text, "-", labels, labels_have(labels, id) ? id : HWT_LABEL_PID);
}

static void add_region(struct text *text, const struct labels *labels, escape_function *escape)
{
	escape(text, labels_text(labels, HWT_LABEL_REGION));
	if (labels_have(labels, HWT_LABEL_TID))
		add_part(text, ", thread ", labels, HWT_LABEL_TID);
	else if (labels_have(labels, HWT_LABEL_PID))
		add_part(text, ", process ", labels, HWT_LABEL_PID);
}

void cell_add_place(struct text *text, const struct aggregation *mode, const struct labels *labels,
		    escape_function *escape)
{
	enum hwt_label label = mode->label;

	if (label == HWT_LABEL_TID || label == HWT_LABEL_PID || label == HWT_LABEL_COMM) {
		add_task(text, label, labels, escape);
	} else if (!labels_have(labels, label)) {
		return;
	} else if (label == HWT_LABEL_REGION) {
		add_region(text, labels, escape);
	} else if (label == HWT_LABEL_CPU || label == HWT_LABEL_NODE) {
		add_part(text, label == HWT_LABEL_CPU ? "CPU" : "N", labels, label);
	} else {
		add_part(text, "S", labels, HWT_LABEL_PACKAGE);
		if (label != HWT_LABEL_PACKAGE)
			add_part(text, "-D", labels, HWT_LABEL_DIE);
		if (label == HWT_LABEL_CORE || label == HWT_LABEL_CLUSTER)
			add_part(text, label == HWT_LABEL_CORE ? "-C" : "-CLS", labels, label);
		if (label == HWT_LABEL_CACHE) {
			text_add_char(text, '-');
			escape(text, labels_text(labels, label));
		}
	}
}

void cell_add_parameter(struct text *text, const char *value)
{
	for (; *value; value++) {
		text_add(text, *value == ',' || *value == '\\' ? "\\" : "");
		text_add_char(text, *value);
	}
}

void cell_add_suffix(struct text *text, const char *suffix, escape_function *escape)
{
	if (!suffix)
		return;
	text_add(text, " [");
	escape(text, suffix);
	text_add_char(text, ']');
}

void cell_add_labels(struct text *text, const struct labels *labels, label_set which)
{
	const size_t start = text->length;

	which &= labels->present;
	for (enum hwt_label label = 0; which >> label; label++) {
		if (!(which & HWT_BY(label)))
			continue;
		text_add(text, text->length > start ? ", " : "");
		if (label == HWT_LABEL_LEVEL) {
			escape_plain(text, labels->values[label].text);
			text_add(text, " mode");
			continue;
		}
		text_add(text, hwt_label_name(label));
		text_add_char(text, ' ');
		if (label_is_text(label))
			escape_plain(text, labels->values[label].text);
		else
			text_add_i64(text, labels->values[label].number);
	}
}

void cell_add_bracketed(struct text *text, const struct labels *labels, label_set which)
{
	if (!(labels->present & which))
		return;
	text_add(text, " [");
	cell_add_labels(text, labels, which);
	text_add_char(text, ']');
}
