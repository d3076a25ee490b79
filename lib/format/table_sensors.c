/* SPDX-License-Identifier: MIT */
/* The table of frequencies and sensors, and the legend of their sources. */
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "format/cell.h"
#include "format/escape.h"
#include "format/table.h"

enum {
	MOST_CPUS_LISTED = 32,
	TIME_WIDTH = 8,
	IDLE_HEADING_SIZE = 24,
};

enum sensor_column_flag {
	FOR_SUMMARY = 1 << 0, /* shown only if some CPUs have no row */
	FOR_TOTAL = 1 << 1,
	IS_SPREAD = 1 << 2, /* the standard error of the mean of several runs */
	IS_TIED = 1 << 3, /* it stays in the band of the column before it */
};

struct sensor_column {
	const char *heading;
	size_t cell;
	unsigned int decimals;
	unsigned int flags;
	enum {
		GROUP_MAIN,
		GROUP_ENERGY,
		GROUP_RAW,
		GROUP_MESH,
		GROUP_IDLE
	} group; /* each is a table */
};

static const struct sensor_column columns[] = {
	{ "Avg_MHz", SENSOR_AVG_MHZ, 0, 0, GROUP_MAIN },
	{ "Busy%", SENSOR_BUSY_PERCENT, 1, 0, GROUP_MAIN },
	{ "Bzy_MHz", SENSOR_BUSY_MHZ, 0, 0, GROUP_MAIN },
	{ "+-", SENSOR_BUSY_MHZ, 2, IS_SPREAD, GROUP_MAIN },
	{ "Min", CLOCK_CELL(SENSOR_BUSY_MHZ, CLOCK_MIN), 0, FOR_SUMMARY, GROUP_MAIN },
	{ "Max", CLOCK_CELL(SENSOR_BUSY_MHZ, CLOCK_MAX), 0, FOR_SUMMARY, GROUP_MAIN },
	{ "Steal%", SENSOR_STEAL_PERCENT, 1, 0, GROUP_MAIN },
	{ "IRQ", SENSOR_INTERRUPTS, 0, 0, GROUP_MAIN },
	{ "Temp", SENSOR_TEMPERATURE, 0, 0, GROUP_MAIN },
	{ "Thr", SENSOR_THROTTLE_COUNT, 0, 0, GROUP_MAIN },
	{ "PkgWatt", RAPL_CELL(RAPL_POWER, DOMAIN_PACKAGE), 1, 0, GROUP_MAIN },
	{ "PkgCap", RAPL_CELL(RAPL_CAP, DOMAIN_PACKAGE), 0, IS_TIED, GROUP_MAIN },
	{ "RAMWatt", RAPL_CELL(RAPL_POWER, DOMAIN_DRAM), 1, 0, GROUP_MAIN },
	{ "CorWatt", RAPL_CELL(RAPL_POWER, DOMAIN_CORES), 1, 0, GROUP_MAIN },
	{ "GFXWatt", RAPL_CELL(RAPL_POWER, DOMAIN_UNCORE), 1, 0, GROUP_MAIN },
	{ "SysWatt", RAPL_CELL(RAPL_POWER, DOMAIN_PSYS), 1, 0, GROUP_MAIN },
	{ "UncMHz", SENSOR_UNCORE_MHZ, 0, 0, GROUP_MAIN },
	{ "Pkg_J", RAPL_CELL(RAPL_ENERGY, DOMAIN_PACKAGE), 2, FOR_TOTAL, GROUP_ENERGY },
	{ "RAM_J", RAPL_CELL(RAPL_ENERGY, DOMAIN_DRAM), 2, FOR_TOTAL, GROUP_ENERGY },
	{ "Cor_J", RAPL_CELL(RAPL_ENERGY, DOMAIN_CORES), 2, FOR_TOTAL, GROUP_ENERGY },
	{ "GFX_J", RAPL_CELL(RAPL_ENERGY, DOMAIN_UNCORE), 2, FOR_TOTAL, GROUP_ENERGY },
	{ "Sys_J", RAPL_CELL(RAPL_ENERGY, DOMAIN_PSYS), 2, FOR_TOTAL, GROUP_ENERGY },
	{ "APERF", SENSOR_APERF, 0, 0, GROUP_RAW },
	{ "MPERF", SENSOR_MPERF, 0, 0, GROUP_RAW },
	{ "TSC", SENSOR_TSC, 0, 0, GROUP_RAW },
	{ "Mesh_MHz", SENSOR_MESH_MHZ, 0, 0, GROUP_MESH },
};

enum label_column {
	LABEL_TIME,
	LABEL_PACKAGE,
	LABEL_CORE,
	LABEL_CPU,
	LABEL_COLUMNS,
};

struct sensor_layout {
	struct pivot_table table; /* first, so that its callbacks can find the rest */
	const struct sensor_pivot *pivot;
	size_t cpus;
	size_t cpus_listed;
	bool has_estimates;

	/* The columns that hold anything. A sample has the source, and is an estimate if any is. */
	const struct sensor_column *shown[ARRAY_SIZE(columns) + MOST_IDLE_STATES];
	const struct hwt_reading *samples[ARRAY_SIZE(columns) + MOST_IDLE_STATES];
	size_t count;
	bool has_column[SENSOR_CELLS];
	struct sensor_column idle_columns[MOST_IDLE_STATES];
	char idle_headings[MOST_IDLE_STATES][IDLE_HEADING_SIZE];

	/* Of the current band */
	const char *label_headings[LABEL_COLUMNS];
};

static bool is_estimate(const struct hwt_reading *reading)
{
	return reading && sensor_is_estimate(reading);
}

static bool has_spread(const struct hwt_reading *reading)
{
	return cell_has_value(reading) && reading->runs > 1;
}

static void choose_column(struct sensor_layout *layout, const struct sensor_column *column)
{
	const struct hwt_reading *sample = NULL;
	bool is_used = false;

	if ((column->flags & FOR_SUMMARY && layout->cpus && layout->cpus_listed == layout->cpus) ||
	    (column->flags & FOR_TOTAL && layout->table.frame->span != HWT_SPAN_TOTAL))
		return;
	vec_for_each(row, &layout->pivot->rows) {
		const struct hwt_reading *reading = row->cells[column->cell];

		if (!reading)
			continue;
		is_used |= !row->is_hidden && (!(column->flags & IS_SPREAD) || has_spread(reading));
		if (reading->source && (!sample || is_estimate(reading)))
			sample = reading;
	}
	if (!is_used)
		return;
	if (column->flags & IS_TIED)
		layout->table.tied_column = layout->count;
	layout->samples[layout->count] = sample;
	layout->shown[layout->count++] = column;
	layout->has_column[column->cell] = true;
}

/* The heading of idle_c1e_percent is "c1e%". */
static void choose_idle_columns(struct sensor_layout *layout)
{
	const char *const *names = layout->pivot->idle_states;

	for (size_t i = 0; i < MOST_IDLE_STATES && names[i] && *names[i]; i++) {
		const size_t length = strlen(names[i]) - strlen(IDLE_PREFIX IDLE_SUFFIX);

		snprintf(layout->idle_headings[i], IDLE_HEADING_SIZE, "%.*s%%",
			 (int)MIN(length, IDLE_HEADING_SIZE - 2), names[i] + strlen(IDLE_PREFIX));
		layout->idle_columns[i] = (struct sensor_column){ layout->idle_headings[i],
								  IDLE_CELL(i), 1, 0, GROUP_IDLE };
		choose_column(layout, &layout->idle_columns[i]);
	}
}

/* The cell that makes @cell redundant: a clock for its statistics, and the power for an energy. */
static size_t main_cell(size_t cell)
{
	if (cell >= SENSOR_COUNT && cell < RAPL_CELL(0, 0))
		return (cell - SENSOR_COUNT) / CLOCK_STATISTICS;
	return cell >= SENSOR_COUNT && cell < RAPL_CELL(RAPL_POWER, 0) ? cell + DOMAIN_COUNT : cell;
}

/* Adds the readings that have a cell but no column to the pivot's `others`. */
static int list_others(const struct sensor_layout *layout, struct sensor_pivot *pivot)
{
	vec_for_each(row, &pivot->rows) {
		for (size_t i = 0; !row->is_hidden && i < SENSOR_CELLS; i++) {
			if (row->cells[i] && !layout->has_column[i] &&
			    !(row->cells[main_cell(i)] && layout->has_column[main_cell(i)]) &&
			    vec_push(&pivot->others, *row->cells[i]))
				return -ENOMEM;
		}
	}
	return 0;
}

/* "3092", "~3092" (an estimate), "[2] 3092" (partial) or "-[2]" (missing) */
static enum style add_value(struct sensor_layout *layout, const struct hwt_reading *reading,
			    size_t at)
{
	const struct sensor_column *column = layout->shown[at];
	const bool has_value = cell_has_value(reading);
	const bool has_note = !has_value || reading->status == HWT_STATUS_PARTIAL ||
			      (reading->status != HWT_STATUS_OK && !is_estimate(reading));
	struct text *text = &layout->table.grid->text;

	if (has_note) {
		text_add(text, has_value ? "" : "-");
		footnotes_add_mark(layout->table.footnotes, text,
				   reading->reason ? reading->reason
						   : hwt_status_name(reading->status));
		if (!has_value)
			return STYLE_WARNING;
		text_add_char(text, ' ');
	}
	if (is_estimate(reading) || (has_note && is_estimate(layout->samples[at]))) {
		layout->has_estimates = true;
		text_add_char(text, '~');
	}
	if (reading->is_whole && !column->decimals)
		text_add_u64(text, reading->whole);
	else
		text_add_fixed(text, reading->value, column->decimals);
	return has_note || (column->cell == SENSOR_THROTTLE_COUNT && reading->value > 0)
		       ? STYLE_WARNING
		       : STYLE_PLAIN;
}

static enum style add_cell(struct sensor_layout *layout, const struct sensor_row *row, size_t at)
{
	const struct sensor_column *column = layout->shown[at];
	const struct hwt_reading *reading = row->cells[column->cell];
	struct text *text = &layout->table.grid->text;

	if (reading && !(column->flags & IS_SPREAD))
		return add_value(layout, reading, at);
	if (reading && has_spread(reading)) {
		text_add_fixed(text,
			       cell_error_percent(reading->value, reading->stddev, reading->runs),
			       column->decimals);
		text_add_char(text, '%');
	}
	return STYLE_FAINT;
}

static void add_label(const struct pivot_table *table, const struct sensor_row *row,
		      enum label_column label)
{
	const bool is_in_core = row->scope == SCOPE_CORE || row->scope == SCOPE_CPU;
	struct text *text = &table->grid->text;

	if (label == LABEL_TIME)
		digits_add_seconds(text, table->frame->time_ns, 3);
	else if (label == LABEL_PACKAGE && row->scope == SCOPE_PMU)
		escape_plain(text, row->pmu);
	else if (label == LABEL_PACKAGE && row->scope != SCOPE_MACHINE)
		text_add_i64(text, row->package);
	else if (label == LABEL_CORE && row->scope == SCOPE_DIE)
		text_printf(text, "die%lld", (long long)row->die);
	else if (label == LABEL_CORE && is_in_core)
		text_add_i64(text, row->core);
	else if (label == LABEL_CPU && row->scope == SCOPE_CPU)
		text_add_i64(text, row->cpu);
	else
		text_add(text, "all");
}

static bool is_in_band(const struct sensor_layout *layout, const struct sensor_row *row)
{
	for (size_t i = layout->table.first; !row->is_hidden && i < layout->table.end; i++) {
		if (row->cells[layout->shown[i]->cell])
			return true;
	}
	return false;
}

/* A band has only the label columns that its rows need. */
static void choose_labels(struct sensor_layout *layout)
{
	const char **headings = layout->label_headings;
	enum sensor_scope widest = SCOPE_PMU;
	enum sensor_scope narrowest = SCOPE_MACHINE;

	vec_for_each(row, &layout->pivot->rows) {
		if (!is_in_band(layout, row))
			continue;
		widest = row->scope < widest ? row->scope : widest;
		narrowest = row->scope > narrowest ? row->scope : narrowest;
	}
	headings[LABEL_TIME] = layout->table.frame->span == HWT_SPAN_INTERVAL ? "Time" : NULL;
	headings[LABEL_PACKAGE] = widest == SCOPE_PMU ? "Mesh" : "Pkg";
	headings[LABEL_CORE] = widest < SCOPE_PMU && narrowest >= SCOPE_DIE ? "Core" : NULL;
	headings[LABEL_CPU] = narrowest == SCOPE_CPU ? "CPU" : NULL;
}

static void add_rows(struct pivot_table *table)
{
	struct sensor_layout *layout = (struct sensor_layout *)table;
	struct grid *grid = table->grid;

	choose_labels(layout);
	vec_for_each(row, &layout->pivot->rows) {
		if (!is_in_band(layout, row))
			continue;
		for (enum label_column label = 0; label < LABEL_COLUMNS; label++) {
			if (layout->label_headings[label])
				add_label(table, row, label);
			grid_end_cell(grid, row->scope == SCOPE_CPU ? STYLE_PLAIN : STYLE_HEADING);
		}
		for (size_t i = table->first; i < table->end; i++)
			grid_end_cell(grid, add_cell(layout, row, i));
		grid_add_word(grid, table->first ? NULL : row->highlight, STYLE_FAINT);
	}
}

static void add_headings(struct pivot_table *table)
{
	const struct sensor_layout *layout = (const struct sensor_layout *)table;

	for (enum label_column label = 0; label < LABEL_COLUMNS; label++)
		grid_add_word(table->grid, layout->label_headings[label], STYLE_HEADING);
	for (size_t i = table->first; i < table->end; i++)
		grid_add_word(table->grid, layout->shown[i]->heading, STYLE_HEADING);
	grid_end_cell(table->grid, STYLE_PLAIN);
}

static bool is_in_legend(const struct sensor_layout *layout, size_t at)
{
	return layout->samples[at] && !(layout->shown[at]->flags & (FOR_SUMMARY | IS_SPREAD));
}

/* "Avg_MHz, Bzy_MHz from probe". It clears those columns' samples, so that each is named once. */
static void describe_source(struct sensor_layout *layout, size_t first, struct text *legend)
{
	const struct hwt_reading **samples = layout->samples;
	const char *source = samples[first]->source;
	const char *reason = NULL;

	for (size_t i = first; i < layout->count; i++) {
		if (!is_in_legend(layout, i) || strcmp(samples[i]->source, source) != 0)
			continue;
		text_add(legend, i > first ? ", " : "");
		text_add(legend, layout->shown[i]->heading);
		if (!reason && is_estimate(samples[i]) && samples[i]->status != HWT_STATUS_PARTIAL)
			reason = samples[i]->reason;
		samples[i] = NULL;
	}
	text_add(legend, " from ");
	text_add(legend, source);
	if (reason) {
		text_add_char(legend, ' ');
		footnotes_add_mark(layout->table.footnotes, legend, reason);
	}
}

/* "The base clock is 2000 MHz. ", or with several kinds of core "1500 to 2000 MHz". */
static void describe_clock(const struct sensor_layout *layout, enum sensor_id sensor,
			   const char *which, struct text *legend)
{
	double least = 0;
	double most = 0;
	double mhz;

	vec_for_each(row, &layout->pivot->rows) {
		if (!sensor_row_value(row, sensor, &mhz))
			continue;
		least = least > 0 ? MIN(least, mhz) : mhz;
		most = MAX(most, mhz);
	}
	if (most <= 0)
		return;
	text_printf(legend, "The %s clock is %.0f", which, least);
	if (most > least)
		text_printf(legend, " to %.0f", most);
	text_add(legend, " MHz. ");
}

static int make_legend(struct sensor_layout *layout, struct text *legend)
{
	bool has_sources = false;

	text_truncate(legend, 0);
	describe_clock(layout, SENSOR_BASE_MHZ, "base", legend);
	describe_clock(layout, SENSOR_MAX_MHZ, "highest", legend);
	if (layout->has_estimates)
		text_add(legend, "~ marks an estimate. ");
	for (size_t i = 0; i < layout->count; i++) {
		if (!is_in_legend(layout, i))
			continue;
		text_add(legend, has_sources ? "; " : "");
		describe_source(layout, i, legend);
		has_sources = true;
	}
	text_add(legend, has_sources ? "." : "");
	if (layout->cpus_listed < layout->cpus)
		text_printf(legend, "%sOf %zu CPUs, only those that stand out have a line.%s",
			    legend->length ? "\n" : "", layout->cpus,
			    buffer_has_flag(layout->table.buffer, HWT_WRITER_ONLY_SENSORS)
				    ? " -A lists them all."
				    : "");
	return text_check(legend);
}

int sensor_table_add(struct sensor_table *state, struct pivot_table table)
{
	const bool is_total = table.frame->span == HWT_SPAN_TOTAL;
	const struct grid_column labels[LABEL_COLUMNS] = {
		{ .to_right = true, .width = is_total ? 0 : TIME_WIDTH },
		{ .to_right = true },
		{ .to_right = true },
		{ .to_right = true },
	};
	struct sensor_layout layout = { .table = table, .pivot = &state->pivot };
	int err = sensor_pivot_build(&state->pivot, table.frame);

	if (err)
		return err;
	sensor_pivot_fold(&state->pivot);
	vec_for_each(row, &state->pivot.rows)
		layout.cpus_listed = layout.cpus += row->scope == SCOPE_CPU;
	if (layout.cpus > MOST_CPUS_LISTED && !buffer_has_flag(table.buffer, HWT_WRITER_ALL_CPUS))
		layout.cpus_listed = sensor_pivot_keep_extremes(&state->pivot);
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++)
		choose_column(&layout, &columns[i]);
	choose_idle_columns(&layout);
	/* These never change, so the legend has them. */
	layout.has_column[SENSOR_BASE_MHZ] = layout.has_column[SENSOR_MAX_MHZ] = true;

	layout.table.labels = labels;
	layout.table.label_count = LABEL_COLUMNS;
	layout.table.row_count = state->pivot.rows.count + 1;
	layout.table.wraps = true;
	layout.table.spaces_bands = is_total;
	layout.table.add_rows = add_rows;
	layout.table.add_headings = add_headings;
	for (size_t first = 0, end = 0; !err && first < layout.count; first = end) {
		while (end < layout.count && layout.shown[end]->group == layout.shown[first]->group)
			end++;
		if (first && is_total)
			text_add_char(&table.buffer->text, '\n');
		err = pivot_table_add(&layout.table, first, end);
	}
	return err ?: list_others(&layout, &state->pivot) ?: make_legend(&layout, &state->legend);
}
