/* SPDX-License-Identifier: MIT */
/* The table of totals, and the reasons behind its statuses. */
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "draw/label.h"
#include "format/digits.h"
#include "html/layout.h"

enum column {
	COLUMN_NAME,
	COLUMN_VALUE,
	COLUMN_UNIT,
	COLUMN_OVER,
	COLUMN_REMARK,
	COLUMN_STATUS,
	COLUMN_COUNT,
};

enum {
	MOST_NAMES = 12, /* that share a reason */
	REMARK_DIGITS = 4,
};

static const struct chart_column columns[COLUMN_COUNT] = {
	{ "Reading", false }, { "Value", true },	   { "Unit", false },
	{ "Over", false },    { "Rate or spread", false }, { "Status", false },
};

static uint64_t count_readings(const struct measure *measure)
{
	uint64_t count = 0;

	for (size_t i = 0; i < STATUS_COUNT; i++)
		count += measure->counts[i];
	return count;
}

static enum hwt_status status_of(const struct measure *measure)
{
	enum hwt_status worst = HWT_STATUS_OK;

	for (enum hwt_status status = 0; status < (enum hwt_status)STATUS_COUNT; status++) {
		if (measure->counts[status] && status_is_worse(status, worst))
			worst = status;
	}
	return measure->total.weight > 0 && !status_has_value(worst) ? HWT_STATUS_PARTIAL : worst;
}

static void add_value(struct text *text, const struct measure *measure)
{
	const double factor = layout_unit(measure).factor;

	if (measure->total.weight > 0 && !measure->is_level && measure->sum.is_whole &&
	    factor == 1) {
		text_add_u64(text, measure->sum.whole);
		digits_group(text, 0);
	} else {
		label_add_value(text, measure_value(measure, measure->total) * factor, NULL);
	}
}

static void add_extent(struct text *text, const struct measure *measure)
{
	const size_t count = measure->places.count;
	const char *how = measure->is_level ? "mean" : "sum";

	if (measure->total.weight <= 0)
		return;
	if (count > 1 && measure->noun)
		text_printf(text, "%s of %s%zu %s%s", how,
			    measure->others.total.weight > 0 ? "over " : "", count, measure->noun,
			    strcmp(measure->noun, "process") != 0 ? "s" : "es");
	else if (count == 1)
		text_add(text, measure->places.items[0]->name);
	if (count == 1 && measure->is_level && count_readings(measure) > 1)
		text_printf(text, "%smean over time", text->length ? "; " : "");
}

static void add_short(struct text *text, double value)
{
	const size_t start = text->length;

	digits_add_number(text, value, REMARK_DIGITS);
	digits_group(text, start);
}

static void add_remark(struct layout *layout, const struct measure *measure)
{
	const struct shown_unit rate = layout_interval_unit(layout, measure);
	const double factor = layout_unit(measure).factor;
	const bool is_single = count_readings(measure) == 1;
	const struct hwt_reading *last = &measure->last;
	struct text *text = &layout->scratch;
	double seconds = 0;

	for (size_t i = 0; measure->moments && i < DIGEST_BINS; i++)
		seconds += measure->moments[i].seconds;
	if (measure->total.weight <= 0)
		return;
	if (is_single ? last->has_bounds : measure->is_level && measure->low < measure->high) {
		add_short(text, (is_single ? last->low : measure->low) * factor);
		text_add(text, " to ");
		add_short(text, (is_single ? last->high : measure->high) * factor);
	} else if (is_single && last->runs > 1 && isfinite(last->stddev)) {
		text_add(text, "standard deviation ");
		add_short(text, last->stddev * factor);
	} else if (is_single && last->derived.unit && measure->derived_unit &&
		   isfinite(last->derived.value)) {
		add_short(text, last->derived.value);
		text_printf(text, "%s %s", last->derived.is_percent ? " %" : "",
			    measure->derived_unit);
	} else if (!measure->is_level && seconds > 0) {
		add_short(text, measure->total.sum * rate.factor / seconds);
		text_printf(text, " %s", rate.name);
	}
}

static void fill_row(struct layout *layout, const struct measure *measure, const char **row)
{
	layout_add_name(layout, measure);
	row[COLUMN_NAME] = layout_keep(layout);
	add_value(&layout->scratch, measure);
	row[COLUMN_VALUE] = layout_keep(layout);
	row[COLUMN_UNIT] = layout_unit(measure).name ?: "";
	add_extent(&layout->scratch, measure);
	row[COLUMN_OVER] = layout_keep(layout);
	add_remark(layout, measure);
	row[COLUMN_REMARK] = layout_keep(layout);
	row[COLUMN_STATUS] = hwt_status_name(status_of(measure));
}

static bool shares_reason(const struct measure *a, const struct measure *b, enum hwt_status status)
{
	return a->counts[status] && b->counts[status] &&
	       !strcmp(a->reasons[status] ?: "", b->reasons[status] ?: "");
}

static bool was_named(struct measure *const *measures, size_t first, size_t at,
		      enum hwt_status status)
{
	for (size_t i = first; i < at; i++) {
		if (!strcmp(measures[i]->name, measures[at]->name) &&
		    shares_reason(measures[first], measures[i], status))
			return true;
	}
	return false;
}

static void add_reason(struct text *text, const struct measure *measure, enum hwt_status status)
{
	if (measure->reasons[status])
		text_printf(text, ": %s", measure->reasons[status]);
	else if (status == HWT_STATUS_SCALED)
		text_add(text, ": counted for a part of the time, and extrapolated");
	else if (measure->source)
		text_printf(text, ": from the source '%s'", measure->source);
}

/* "cycles, instructions (unsupported): why", once for all the measures that have this reason. */
static void tell(struct layout *layout, size_t first, enum hwt_status status)
{
	struct measure *const *measures = layout->digest->measures.items;
	struct text *text = &layout->scratch;
	unsigned long long some = 0;
	unsigned long long all = 0;
	size_t names = 0;

	for (size_t i = 0; i < layout->digest->measures.count; i++) {
		if (!shares_reason(measures[first], measures[i], status))
			continue;
		if (i < first)
			return;
		some += measures[i]->counts[status];
		all += count_readings(measures[i]);
		if (!was_named(measures, first, i, status) && names++ < MOST_NAMES)
			text_printf(text, "%s%.*s", names > 1 ? ", " : "", LABEL_WIDTH,
				    measures[i]->name);
	}
	if (names > MOST_NAMES)
		text_printf(text, " and %zu more", names - MOST_NAMES);
	text_printf(text, " (%s", hwt_status_name(status));
	if (some < all)
		text_printf(text, " in %llu of %llu readings", some, all);
	text_add_char(text, ')');
	add_reason(text, measures[first], status);
	layout->failed |= vec_push(status == HWT_STATUS_OK ? &layout->notes : &layout->warnings,
				   layout_keep(layout)) != 0;
}

void layout_totals(struct layout *layout)
{
	const size_t count = layout->digest->measures.count;
	const char **cells = layout_array(layout, count * COLUMN_COUNT, sizeof(*cells));

	for (size_t i = 0; cells && i < count; i++) {
		const struct measure *measure = layout->digest->measures.items[i];

		fill_row(layout, measure, cells + i * COLUMN_COUNT);
		for (enum hwt_status status = 0; status < (enum hwt_status)STATUS_COUNT; status++) {
			if (measure->counts[status] &&
			    (status != HWT_STATUS_OK || measure->reasons[status]))
				tell(layout, i, status);
		}
	}
	for (size_t at = 0; cells && (!at || at < count); at += CHART_MOST_ROWS) {
		const struct chart chart = {
			.kind = CHART_TABLE,
			.title = at ? "Totals, continued" : "Totals",
			.table = { columns, COLUMN_COUNT, cells + at * COLUMN_COUNT,
				   MIN(count - at, CHART_MOST_ROWS) },
		};

		layout->failed |= vec_push(&layout->charts, chart) != 0;
	}
}
