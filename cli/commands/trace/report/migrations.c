/* SPDX-License-Identifier: MIT */
/* Migrations from each CPU to each other, in all and over time. */
#include "commands/trace/report/report.h"

enum {
	/* The pairs of one pass, and those of a picture's layers. */
	MOST_PAIRS = 1 << 19
};

struct pairs {
	struct report *report;
	struct bin_cells cells;
	size_t first_lane; /* this pass counts what leaves these lanes */
	size_t lanes_per_pass;

	struct heat_entry *entries;
	size_t entry_count;
	double *arrivals; /* of each lane in each bin */
};

static int add_pair(void *context, const struct hwt_point *point)
{
	struct pairs *pairs = context;
	const struct report *report = pairs->report;
	const int64_t from = report->cpus[migration_from(point->value)].lane;
	const int64_t to = report->cpus[migration_to(point->value)].lane;

	if ((size_t)from - pairs->first_lane >= pairs->lanes_per_pass)
		return 0;
	return bin_cells_add(&pairs->cells, point->time, from << 32 | to, point->value);
}

static int count_pairs(struct pairs *pairs, const struct time_bins *bins, bin_taker *take)
{
	struct report *report = pairs->report;
	int err = 0;

	pairs->lanes_per_pass = report->lane_count;
	if (report_size(report, DECODE_MIGRATION) > MOST_PAIRS)
		pairs->lanes_per_pass = MOST_PAIRS / report->lane_count + 1;
	for (pairs->first_lane = 0; !err && pairs->first_lane < report->lane_count;
	     pairs->first_lane += pairs->lanes_per_pass) {
		bin_cells_init(&pairs->cells, bins, take, pairs);
		err = report_walk(report, DECODED_AS(DECODE_MIGRATION), add_pair, pairs);
		err = bin_cells_finish(&pairs->cells, err);
	}
	return err;
}

/* Records have a lane for each CPU, so all values of a cell are the same. */
static int write_pairs(struct sheet *sheet, const char *kind, const struct closed_bin *bin,
		       struct field *row)
{
	for (size_t i = 0; !sheet->err && i < bin->cell_count; i++) {
		row[COLUMN_FROM_CPU] = field_signed(migration_from(bin->cells[i].last));
		row[COLUMN_TO_CPU] = field_signed(migration_to(bin->cells[i].last));
		row[COLUMN_COUNT] = field_whole(bin->cells[i].count);
		sheet_record(sheet, kind, row);
	}
	return sheet->err;
}

static int write_whole(void *context, const struct closed_bin *bin)
{
	const struct pairs *pairs = context;
	struct field row[COLUMNS] = { 0 };

	return write_pairs(&pairs->report->sheet, "migration", bin, row);
}

static int write_bin(void *context, const struct closed_bin *bin)
{
	const struct pairs *pairs = context;
	struct field row[COLUMNS] = { 0 };

	report_put_bin(pairs->report, bin, row);
	return write_pairs(&pairs->report->sheet, "migration_bin", bin, row);
}

static int keep_layer(void *context, const struct closed_bin *bin)
{
	struct pairs *pairs = context;

	for (const struct bin_cell *cell = bin->cells; cell < bin->cells + bin->cell_count; cell++)
		pairs->entries[pairs->entry_count++] = (struct heat_entry){
			(uint32_t)bin->index, (uint32_t)migration_from(cell->key),
			(uint32_t)migration_to(cell->key), (double)cell->count
		};
	return 0;
}

static int draw_pairs(struct pairs *pairs)
{
	struct report *report = pairs->report;
	struct sheet *sheet = &report->sheet;
	const size_t square = report->lane_count * report->lane_count;
	const bool has_slider = report->settings->format == REPORT_HTML;
	struct time_bins bins = has_slider ? report->bins : report->whole;
	uint64_t most = report_size(report, DECODE_MIGRATION);
	struct chart chart = { .kind = CHART_HEAT_MAP, .title = "Migrations between CPUs" };
	int err;

	if (most > MOST_PAIRS || !has_slider) {
		time_bins_widen(&bins, MOST_PAIRS / square);
		most = (time_bins_index(&bins, bins.last) + 1) * square;
	}
	pairs->entries = sheet_array(sheet, most, sizeof(*pairs->entries));
	err = pairs->entries ? count_pairs(pairs, &bins, keep_layer) : -ENOMEM;
	chart.heat_map = (struct heat_map){
		.rows = report_cpu_side(report, "from CPU"),
		.columns = report_cpu_side(report, "to CPU"),
		.value = { .label = "migrations", .log = report->settings->log_counts },
		.entries = pairs->entries,
		.entry_count = pairs->entry_count,
	};
	if (has_slider)
		chart.heat_map.layers = report_time_side(report, &bins);
	if (has_slider && bins.width != report->bins.width)
		chart.caption = sheet_text(sheet, "To fit the page, a step of the slider is %s.",
					   report_length_text(report, bins.width));
	return err ? err : sheet_chart(sheet, &chart);
}

static int add_arrival(void *context, const struct hwt_point *point)
{
	const struct pairs *pairs = context;
	const struct time_bins *bins = &pairs->report->bins;
	const size_t lane = pairs->report->cpus[migration_to(point->value)].lane;

	pairs->arrivals[lane * (time_bins_index(bins, bins->last) + 1) +
			time_bins_index(bins, point->time)]++;
	return 0;
}

static int draw_arrivals(struct pairs *pairs)
{
	struct report *report = pairs->report;
	const struct time_bins *bins = &report->bins;
	struct chart chart = {
		.kind = CHART_HEAT_MAP,
		.title = "Migrations over time",
		.heat_map.rows = report_cpu_side(report, "to CPU"),
		.heat_map.columns = report_time_side(report, bins),
		.heat_map.value = { .label = "migrations", .log = report->settings->log_counts },
	};
	int err;

	if (chart.heat_map.columns.count == 1)
		return 0;
	/* Or it would look like a lull. */
	chart.caption =
		sheet_text(&report->sheet, "Each bin is %s, but the last is %s.",
			   report_length_text(report, bins->width),
			   report_length_text(report, (bins->last - bins->first) % bins->width));
	pairs->arrivals = sheet_array(
		&report->sheet, report->lane_count * chart.heat_map.columns.count, sizeof(double));
	if (!pairs->arrivals)
		return -ENOMEM;
	chart.heat_map.cells = pairs->arrivals;
	err = report_walk(report, DECODED_AS(DECODE_MIGRATION), add_arrival, pairs);
	return err ? err : sheet_chart(&report->sheet, &chart);
}

int report_migrations(struct report *report)
{
	struct pairs pairs = { .report = report };
	int err;

	if (!report_size(report, DECODE_MIGRATION))
		return 0;
	if (report->sheet.is_drawn) {
		err = draw_pairs(&pairs);
		return err ? err : draw_arrivals(&pairs);
	}
	err = count_pairs(&pairs, &report->whole, write_whole);
	return err ? err : count_pairs(&pairs, &report->bins, write_bin);
}
