/* SPDX-License-Identifier: MIT */
#include "format/table_sensors_sheet.h"

#include <string.h>

#include "format/perf_style.h"

static void add_footnote(struct sensor_sheet *sheet, struct text *text, const char *reason)
{
	size_t number = 0;

	if (footnotes_refer(sheet->footnotes, reason, &number))
		sheet->err = -ENOMEM;
	text_add_char(text, '[');
	text_add_u64(text, number);
	text_add_char(text, ']');
}

static bool is_estimate(const struct hwt_reading *reading)
{
	return reading &&
	       (reading->status == HWT_STATUS_ESTIMATED || reading->status == HWT_STATUS_SCALED);
}

/* The reading that speaks for a cell of all lines: one with a source, and an estimate if any is. */
static const struct hwt_reading *witness(const struct sensor_sheet *sheet, size_t cell)
{
	const struct hwt_reading *found = NULL;

	vec_for_each(line, &sheet->table->panel.lines) {
		const struct hwt_reading *reading = line->cells[cell];

		if (reading && reading->source && (!found || is_estimate(reading)))
			found = reading;
	}
	return found;
}

static void add_value(struct sensor_sheet *sheet, const struct hwt_reading *reading,
		      const struct sensor_column *column)
{
	struct text *text = &sheet->table->grid.text;

	/* A sum of estimates that lacks a part has only the worse of its two statuses. */
	if (is_estimate(reading) ||
	    (reading->status != HWT_STATUS_OK && is_estimate(witness(sheet, column->cell)))) {
		sheet->has_estimates = true;
		text_add_char(text, '~');
	}
	if (reading->is_whole && !column->decimals)
		text_add_u64(text, reading->whole);
	else
		text_add_fixed(text, reading->value, column->decimals);
}

enum style sensor_sheet_add_cell(struct sensor_sheet *sheet, const struct panel_line *line,
				 const struct sensor_column *column)
{
	const struct hwt_reading *reading = line->cells[column->cell];
	struct text *text = &sheet->table->grid.text;
	bool has_value;
	bool has_flaw;

	if (!reading)
		return STYLE_PLAIN;
	has_value = !perf_missing_value(reading);
	if (column->traits & IS_SPREAD) {
		if (has_value && reading->runs > 1) {
			text_add_fixed(text, perf_reading_error_percent(reading), column->decimals);
			text_add_char(text, '%');
		}
		return STYLE_FAINT;
	}
	has_flaw = !has_value || (reading->status != HWT_STATUS_OK && !is_estimate(reading));
	if (has_flaw) {
		text_add(text, has_value ? "" : "-");
		add_footnote(sheet, text,
			     reading->reason ? reading->reason : hwt_status_name(reading->status));
		text_add(text, has_value ? " " : "");
	}
	if (has_value)
		add_value(sheet, reading, column);
	if (has_flaw || (column->cell == GAUGE_THROTTLES && reading->value > 0))
		return STYLE_WARNING;
	return STYLE_PLAIN;
}

/* "Avg_MHz, Bzy_MHz from probe": the columns with the source of @first, which lose their witness.
 */
static void describe_source(struct sensor_sheet *sheet, const struct hwt_reading **witnesses,
			    size_t first)
{
	const char *source = witnesses[first]->source;
	struct text *text = &sheet->table->legend;
	const char *reason = NULL;

	for (size_t i = first; i < sheet->count; i++) {
		if (!witnesses[i] || strcmp(witnesses[i]->source, source) != 0)
			continue;
		text_add(text, i > first ? ", " : "");
		text_add(text, sheet->shown[i]->heading);
		if (!reason && is_estimate(witnesses[i]))
			reason = witnesses[i]->reason;
		witnesses[i] = NULL;
	}
	text_add(text, " from ");
	text_add(text, source);
	if (reason) {
		text_add_char(text, ' ');
		add_footnote(sheet, text, reason);
	}
}

int sensor_sheet_write_legend(struct sensor_sheet *sheet)
{
	const struct hwt_reading *witnesses[PANEL_CELLS] = { 0 };
	struct text *text = &sheet->table->legend;
	bool has_sources = false;

	text_truncate(text, 0);
	if (sheet->has_estimates)
		text_add(text, "~ marks an estimate. ");
	for (size_t i = 0; i < sheet->count; i++) {
		if (!(sheet->shown[i]->traits & (FOR_DIGEST | IS_SPREAD)))
			witnesses[i] = witness(sheet, sheet->shown[i]->cell);
	}
	for (size_t i = 0; i < sheet->count; i++) {
		if (!witnesses[i])
			continue;
		text_add(text, has_sources ? "; " : "");
		describe_source(sheet, witnesses, i);
		has_sources = true;
	}
	text_add(text, has_sources ? "." : "");
	if (sheet->cpus_listed < sheet->cpus)
		text_printf(text, "%sOf %zu CPUs, only those that stand out have a line.%s",
			    text->length ? "\n" : "", sheet->cpus,
			    buffer_has_flag(sheet->page, HWT_WRITER_ONLY_SENSORS)
				    ? " -A lists them all."
				    : "");
	return text_check(text);
}
