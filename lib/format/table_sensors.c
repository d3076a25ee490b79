/* SPDX-License-Identifier: MIT */
#include "format/table_sensors.h"

#include <string.h>

#include "format/cell.h"
#include "format/escape.h"
#include "format/table_sensors_sheet.h"

enum {
	MOST_CPUS_LISTED = 32,
	TIME_WIDTH = 8,
	DISTINCTION_WIDTH = 12,
};

static const struct sensor_column columns[] = {
	{ "Avg_MHz", GAUGE_AVG_MHZ, 0, 0 },
	{ "Busy%", GAUGE_BUSY_PERCENT, 1, 0 },
	{ "Bzy_MHz", GAUGE_BUSY_MHZ, 0, 0 },
	{ "+-", GAUGE_BUSY_MHZ, 2, IS_SPREAD },
	{ "Min", GAUGE_BUSY_MHZ_MIN, 0, FOR_DIGEST },
	{ "Max", GAUGE_BUSY_MHZ_MAX, 0, FOR_DIGEST },
	{ "Steal%", GAUGE_STEAL_PERCENT, 1, 0 },
	{ "Temp", GAUGE_TEMPERATURE, 0, 0 },
	{ "Thr", GAUGE_THROTTLES, 0, 0 },
	{ "PkgWatt", METER_CELL(METER_POWER, DOMAIN_PACKAGE), 1, 0 },
	{ "PkgCap", METER_CELL(METER_CAP, DOMAIN_PACKAGE), 0, STAYS_BESIDE },
	{ "RAMWatt", METER_CELL(METER_POWER, DOMAIN_DRAM), 1, 0 },
	{ "CorWatt", METER_CELL(METER_POWER, DOMAIN_CORES), 1, 0 },
	{ "GFXWatt", METER_CELL(METER_POWER, DOMAIN_UNCORE), 1, 0 },
	{ "SysWatt", METER_CELL(METER_POWER, DOMAIN_PSYS), 1, 0 },
	{ "Pkg_J", METER_CELL(METER_ENERGY, DOMAIN_PACKAGE), 2, FOR_TOTAL | STARTS_BAND },
	{ "RAM_J", METER_CELL(METER_ENERGY, DOMAIN_DRAM), 2, FOR_TOTAL },
	{ "Cor_J", METER_CELL(METER_ENERGY, DOMAIN_CORES), 2, FOR_TOTAL },
	{ "GFX_J", METER_CELL(METER_ENERGY, DOMAIN_UNCORE), 2, FOR_TOTAL },
	{ "Sys_J", METER_CELL(METER_ENERGY, DOMAIN_PSYS), 2, FOR_TOTAL },
	{ "APERF", GAUGE_APERF, 0, STARTS_BAND },
	{ "MPERF", GAUGE_MPERF, 0, 0 },
	{ "TSC", GAUGE_TSC, 0, 0 },
	{ "Mesh_MHz", GAUGE_MESH_MHZ, 0, STARTS_BAND },
};

_Static_assert(ARRAY_SIZE(columns) <= PANEL_CELLS, "a sheet has room for them all");

/* The columns that start each line. */
enum stub {
	STUB_TIME,
	STUB_PACKAGE,
	STUB_CORE,
	STUB_CPU,
	STUB_COUNT,
};

/* Columns that fit on the page together, with the lines that have anything in them. */
struct band {
	size_t first, end;
	enum panel_scope widest, narrowest;
};

static void add_stub(const struct sensor_sheet *sheet, const struct panel_line *line,
		     enum stub stub)
{
	struct text *text = &sheet->table->grid.text;
	const bool is_in_core = line->scope == SCOPE_CORE || line->scope == SCOPE_CPU;

	if (stub == STUB_TIME && sheet->frame->span == HWT_SPAN_INTERVAL)
		digits_add_seconds(text, sheet->frame->time_ns, 3);
	else if (stub == STUB_PACKAGE && line->scope == SCOPE_PMU)
		escape_plain(text, line->pmu);
	else if (stub == STUB_PACKAGE && line->scope != SCOPE_MACHINE)
		text_add_i64(text, line->package);
	else if (stub == STUB_CORE && line->scope == SCOPE_DIE)
		text_printf(text, "die%lld", (long long)line->die);
	else if (stub == STUB_CORE && is_in_core)
		text_add_i64(text, line->core);
	else if (stub == STUB_CPU && line->scope == SCOPE_CPU)
		text_add_i64(text, line->cpu);
	else if (stub != STUB_TIME)
		text_add(text, "all");
}

static const char *stub_heading(const struct sensor_sheet *sheet, const struct band *band,
				enum stub stub)
{
	switch (stub) {
	case STUB_TIME:
		return sheet->frame->span == HWT_SPAN_INTERVAL ? "Time" : NULL;
	case STUB_PACKAGE:
		return band->widest == SCOPE_PMU ? "Mesh" : "Pkg";
	case STUB_CORE:
		return band->widest < SCOPE_PMU && band->narrowest >= SCOPE_DIE ? "Core" : NULL;
	default:
		return band->narrowest == SCOPE_CPU ? "CPU" : NULL;
	}
}

static bool applies(const struct sensor_sheet *sheet, const struct sensor_column *column)
{
	if (column->traits & FOR_DIGEST)
		return sheet->cpus_listed < sheet->cpus || !sheet->cpus;
	if (column->traits & FOR_TOTAL)
		return sheet->frame->span == HWT_SPAN_TOTAL;
	return true;
}

static size_t take_width(struct text *text, size_t widest)
{
	const size_t width = text->length;

	text_truncate(text, 0);
	return width > widest ? width : widest;
}

static void measure(struct sensor_sheet *sheet)
{
	struct text *text = &sheet->table->grid.text;

	text_truncate(text, 0);
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++) {
		size_t width = 0;

		vec_for_each(line, &sheet->table->panel.lines) {
			if (!line->is_hidden && applies(sheet, &columns[i]))
				sensor_sheet_add_cell(sheet, line, &columns[i]);
			width = take_width(text, width);
		}
		if (!width)
			continue;
		text_add(text, columns[i].heading);
		sheet->widths[sheet->count] = take_width(text, width);
		sheet->shown[sheet->count++] = &columns[i];
	}
	for (enum stub stub = 0; stub < STUB_COUNT; stub++) {
		static const size_t least[STUB_COUNT] = { TIME_WIDTH, 3, 4, 3 };
		size_t width = least[stub];

		vec_for_each(line, &sheet->table->panel.lines) {
			if (!line->is_hidden && line->scope != SCOPE_PMU)
				add_stub(sheet, line, stub);
			width = take_width(text, width);
		}
		if (stub == STUB_TIME ? sheet->frame->span == HWT_SPAN_INTERVAL
				      : stub == STUB_PACKAGE || sheet->cpus)
			sheet->stub_width += width + 1;
	}
}

static bool is_in_band(const struct sensor_sheet *sheet, const struct band *band,
		       const struct panel_line *line)
{
	for (size_t i = band->first; !line->is_hidden && i < band->end; i++) {
		if (line->cells[sheet->shown[i]->cell])
			return true;
	}
	return false;
}

static struct band next_band(const struct sensor_sheet *sheet, size_t first)
{
	struct band band = { .first = first, .end = first + 1, .widest = SCOPE_PMU };
	size_t width = sheet->stub_width + sheet->widths[first];

	if (sheet->cpus_listed < sheet->cpus && !first)
		width += DISTINCTION_WIDTH;
	for (; band.end < sheet->count; band.end++) {
		width += 1 + sheet->widths[band.end];
		if (width > sheet->page->width || (sheet->shown[band.end]->traits & STARTS_BAND))
			break;
	}
	if (band.end > first + 1 && band.end < sheet->count &&
	    (sheet->shown[band.end]->traits & STAYS_BESIDE))
		band.end--;
	vec_for_each(line, &sheet->table->panel.lines) {
		if (!is_in_band(sheet, &band, line))
			continue;
		band.widest = line->scope < band.widest ? line->scope : band.widest;
		band.narrowest = line->scope > band.narrowest ? line->scope : band.narrowest;
	}
	return band;
}

static int start_grid(struct sensor_sheet *sheet, const struct band *band)
{
	struct grid *grid = &sheet->table->grid;
	const size_t count = STUB_COUNT + band->end - band->first;

	grid->columns.count = 0;
	for (size_t i = 0; i <= count; i++) {
		if (vec_push(&grid->columns, (struct grid_column){ .to_right = i < count }))
			return -ENOMEM;
	}
	if (sheet->frame->span == HWT_SPAN_INTERVAL)
		grid->columns.items[STUB_TIME].width = TIME_WIDTH;
	if (grid_start(grid, sheet->table->panel.lines.count + 1))
		return -ENOMEM;

	for (size_t i = 0; i <= count; i++) {
		const char *heading = i < STUB_COUNT ? stub_heading(sheet, band, (enum stub)i)
				      : i < count
					      ? sheet->shown[band->first + i - STUB_COUNT]->heading
					      : NULL;

		text_add(&grid->text, heading ? heading : "");
		grid_end_cell(grid, STYLE_HEADING);
	}
	return 0;
}

static int add_band(struct sensor_sheet *sheet, const struct band *band)
{
	struct grid *grid = &sheet->table->grid;

	if (start_grid(sheet, band))
		return -ENOMEM;
	vec_for_each(line, &sheet->table->panel.lines) {
		if (!is_in_band(sheet, band, line))
			continue;
		for (enum stub stub = 0; stub < STUB_COUNT; stub++) {
			if (stub_heading(sheet, band, stub))
				add_stub(sheet, line, stub);
			grid_end_cell(grid, line->scope == SCOPE_CPU ? STYLE_PLAIN : STYLE_HEADING);
		}
		for (size_t i = band->first; i < band->end; i++)
			grid_end_cell(grid, sensor_sheet_add_cell(sheet, line, sheet->shown[i]));
		text_add(&grid->text, line->distinction && !band->first ? line->distinction : "");
		grid_end_cell(grid, STYLE_FAINT);
	}
	if (text_check(&grid->text))
		return -ENOMEM;

	grid_arrange(grid, sheet->page->width);
	for (size_t row = 0; row < grid->cells.count / grid->columns.count; row++)
		grid_add_row(sheet->page, grid, row);
	return 0;
}

int sensor_table_add(struct sensor_table *table, struct write_buffer *page,
		     struct footnotes *footnotes, const struct hwt_frame *sensors)
{
	struct sensor_sheet sheet = {
		.table = table, .page = page, .footnotes = footnotes, .frame = sensors
	};
	int err = panel_build(&table->panel, sensors);

	if (err)
		return err;
	panel_fold(&table->panel);
	vec_for_each(line, &table->panel.lines)
		sheet.cpus += line->scope == SCOPE_CPU;
	sheet.cpus_listed =
		sheet.cpus > MOST_CPUS_LISTED && !buffer_has_flag(page, HWT_WRITER_ALL_CPUS)
			? panel_keep_extremes(&table->panel)
			: sheet.cpus;
	measure(&sheet);

	for (size_t first = 0; !err && first < sheet.count;) {
		const struct band band = next_band(&sheet, first);

		if (first && sensors->span == HWT_SPAN_TOTAL)
			text_add_char(&page->text, '\n');
		err = add_band(&sheet, &band);
		first = band.end;
	}
	if (!err)
		err = sensor_sheet_write_legend(&sheet);
	return err ? err : sheet.err;
}

bool sensor_table_has_news(const struct sensor_table *table)
{
	return table->legend.length &&
	       strcmp(text_string(&table->legend), text_string(&table->told)) != 0;
}

void sensor_table_add_legend(struct sensor_table *table, struct write_buffer *page)
{
	const char *legend = text_string(&table->legend);

	if (!sensor_table_has_news(table))
		return;
	wrap_add(&page->text, legend, 0, 0, page->width);
	text_truncate(&table->told, 0);
	text_add(&table->told, legend);
}

void sensor_table_start_again(struct sensor_table *table)
{
	text_truncate(&table->told, 0);
}

void sensor_table_free(struct sensor_table *table)
{
	panel_free(&table->panel);
	grid_free(&table->grid);
	text_free(&table->legend);
	text_free(&table->told);
}
