/* SPDX-License-Identifier: MIT */
/* Migrations: from each CPU to each other, over time, and by thread and topology. */
#include "output.h"
#include "trace/analysis.h"

enum {
	/* Limits the pairs of CPUs in one pass, and in a heat map's layers. */
	MOST_PAIRS = 1 << 19
};

struct cpu_pairs {
	struct trace_report *report;
	size_t first_row; /* this pass counts what leaves these rows */
	size_t rows_per_pass;

	struct heat_entry *entries;
	size_t entry_count;
	double *arrivals; /* of each row in each bin */
};

static int add_pair(void *context, const struct hwt_point *point)
{
	struct cpu_pairs *pairs = context;
	const struct trace_report *report = pairs->report;
	const uint32_t from = report->cpus[migration_from(point->value)].row;
	const uint32_t to = report->cpus[migration_to(point->value)].row;

	if ((size_t)from - pairs->first_row >= pairs->rows_per_pass)
		return 0;
	return bin_totals_add(&pairs->report->totals, point->time, pair_key(from, to),
			      point->value);
}

static int count_pairs(struct cpu_pairs *pairs, const struct time_bins *bins, bin_visitor *on_bin)
{
	struct trace_report *report = pairs->report;
	int err = 0;

	pairs->rows_per_pass = report->cpu_rows;
	if (report_size(report, DECODE_MIGRATION) > MOST_PAIRS)
		pairs->rows_per_pass = MOST_PAIRS / report->cpu_rows + 1;
	for (pairs->first_row = 0; !err && pairs->first_row < report->cpu_rows;
	     pairs->first_row += pairs->rows_per_pass)
		err = report_binned_pass(report, DECODED_AS(DECODE_MIGRATION), add_pair, bins,
					 on_bin, pairs);
	return err;
}

/* In records each CPU has its own row, so all the values of a total are the same. */
static int write_pairs(void *context, const struct closed_bin *bin)
{
	struct trace_report *report = ((struct cpu_pairs *)context)->report;
	struct field row[COLUMNS] = { 0 };

	vec_for_each(total, bin) {
		row[COLUMN_FROM_CPU] = field_signed(migration_from(total->last));
		row[COLUMN_TO_CPU] = field_signed(migration_to(total->last));
		row[COLUMN_COUNT] = field_whole(total->count);
		report_bin_record(report, bin, "migration", "migration_bin", row);
	}
	return report->page.err;
}

static int keep_layer(void *context, const struct closed_bin *bin)
{
	struct cpu_pairs *pairs = context;

	vec_for_each(total, bin)
		pairs->entries[pairs->entry_count++] =
			(struct heat_entry){ (uint32_t)bin->index, key_first(total->key),
					     key_second(total->key), (double)total->count };
	return 0;
}

static int draw_pairs(struct cpu_pairs *pairs)
{
	struct trace_report *report = pairs->report;
	struct chart_page *page = &report->page;
	const size_t square = report->cpu_rows * report->cpu_rows;
	const bool has_slider = output_is_format(&report->settings->stream.output, "html");
	struct time_bins bins = has_slider ? report->bins : report->whole;
	uint64_t most = report_size(report, DECODE_MIGRATION);
	struct chart chart = { .kind = CHART_HEAT_MAP, .title = "Migrations between CPUs" };
	int err;

	if (most > MOST_PAIRS || !has_slider) {
		time_bins_widen(&bins, MOST_PAIRS / square);
		most = (time_bins_index(&bins, bins.last) + 1) * square;
	}
	pairs->entries = page_array(page, most, sizeof(*pairs->entries));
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
		chart.caption = page_printf(page, "To fit the page, a step of the slider is %s.",
					    report_length_text(report, bins.width));
	return err ?: page_add_chart(page, &chart);
}

static int add_arrival(void *context, const struct hwt_point *point)
{
	const struct cpu_pairs *pairs = context;
	const struct time_bins *bins = &pairs->report->bins;
	const size_t cpu_row = pairs->report->cpus[migration_to(point->value)].row;

	pairs->arrivals[cpu_row * (time_bins_index(bins, bins->last) + 1) +
			time_bins_index(bins, point->time)]++;
	return 0;
}

static int draw_arrivals(struct cpu_pairs *pairs)
{
	struct trace_report *report = pairs->report;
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
	/* Otherwise a short last bin would look like a drop in migrations. */
	chart.caption =
		page_printf(&report->page, "Each bin is %s, but the last is %s.",
			    report_length_text(report, bins->width),
			    report_length_text(report, (bins->last - bins->first) % bins->width));
	pairs->arrivals = page_array(&report->page, report->cpu_rows * chart.heat_map.columns.count,
				     sizeof(double));
	if (!pairs->arrivals)
		return -ENOMEM;
	chart.heat_map.cells = pairs->arrivals;
	err = report_pass(report, DECODED_AS(DECODE_MIGRATION), add_arrival, pairs);
	return err ?: page_add_chart(&report->page, &chart);
}

/* A migration to another package is also one to another core. */
enum boundary {
	BOUNDARY_CORE,
	BOUNDARY_PACKAGE,
	BOUNDARY_NODE,
	BOUNDARIES
};

struct migration_counts {
	uint64_t count;
	uint64_t unplaced; /* from or to a CPU whose place is unknown */
	uint64_t across[BOUNDARIES];
};

struct source_ranking {
	struct trace_report *report;
	struct migration_counts all;
	struct migration_counts *counts; /* of each source */
	struct ranked *ranking;
	size_t count;
};

static void count_migration(struct migration_counts *counts, const struct cpu_stats *from,
			    const struct cpu_stats *to)
{
	const struct cpu_place *a = &from->place;
	const struct cpu_place *b = &to->place;

	counts->count++;
	if (!from->is_placed || !to->is_placed) {
		counts->unplaced++;
		return;
	}
	counts->across[BOUNDARY_CORE] +=
		a->core != b->core || a->die != b->die || a->package != b->package;
	counts->across[BOUNDARY_PACKAGE] += a->package != b->package;
	counts->across[BOUNDARY_NODE] += a->node != b->node;
}

static int add_migration(void *context, const struct hwt_point *point)
{
	struct source_ranking *sources = context;
	const struct cpu_stats *from = &sources->report->cpus[migration_from(point->value)];
	const struct cpu_stats *to = &sources->report->cpus[migration_to(point->value)];

	count_migration(&sources->all, from, to);
	count_migration(&sources->counts[point->source], from, to);
	return 0;
}

static const char *why_unknown(const struct trace_report *report)
{
	return report->has_topology ? "the topology lacks a CPU that was used"
				    : "the input has no topology; --sysfs DIR gives one, and "
				      "--sysfs /sys is this machine's";
}

static int write_counts(struct trace_report *report, const char *kind,
			const struct migration_counts *counts, struct field *row)
{
	row[COLUMN_COUNT] = field_whole(counts->count);
	for (enum boundary boundary = 0; boundary < BOUNDARIES; boundary++)
		row[COLUMN_CROSS_CORE + boundary] = counts->unplaced
							    ? (struct field){ .type = FIELD_NULL }
							    : field_whole(counts->across[boundary]);
	if (counts->unplaced)
		row[COLUMN_REASON] = field_text(why_unknown(report));
	return report_record(report, kind, row);
}

static int write_sources(const struct source_ranking *sources)
{
	struct trace_report *report = sources->report;
	int err = write_counts(report, "migration_total", &sources->all,
			       (struct field[COLUMNS]){ 0 });

	for (size_t i = 0; !err && i < sources->count; i++) {
		const uint32_t source = sources->ranking[i].index;
		struct field row[COLUMNS] = { 0 };

		report_put_source(report, source, row);
		err = write_counts(report, "migrant", &sources->counts[source], row);
	}
	return err;
}

/* Returns where the next row starts. */
static const char **fill_row(struct trace_report *report, const char **cell, const char *name,
			     const struct migration_counts *counts)
{
	*cell++ = name;
	*cell++ = page_unsigned(&report->page, counts->count);
	for (enum boundary boundary = 0; report->has_topology && boundary < BOUNDARIES; boundary++)
		*cell++ = counts->unplaced ? NULL
					   : page_unsigned(&report->page, counts->across[boundary]);
	return cell;
}

static int draw_sources(const struct source_ranking *sources)
{
	static const struct chart_column columns[] = {
		{ "who", false },	  { "migrations", true },
		{ "across cores", true }, { "across packages", true },
		{ "across nodes", true },
	};
	struct trace_report *report = sources->report;
	struct chart_page *page = &report->page;
	const bool of_threads =
		hwt_merge_source_kind(report->stream->merge, sources->ranking[0].index) ==
		HWT_SOURCE_THREAD;
	const size_t top =
		ranking_top(report, sources->count,
			    of_threads ? "threads that migrated" : "files with migrations");
	const char **cells = page_array(page, (top + 1) * ARRAY_SIZE(columns), sizeof(*cells));
	struct chart chart = {
		.kind = CHART_TABLE,
		.title = of_threads ? "Threads that migrate most" : "Processors that migrate most",
		.table = { columns, ARRAY_SIZE(columns) - (report->has_topology ? 0 : BOUNDARIES),
			   cells, top + (sources->count > 1) },
	};

	if (!cells)
		return -ENOMEM;
	for (const struct ranked *row = sources->ranking; row < sources->ranking + top; row++)
		cells = fill_row(report, cells, report_source_text(report, row->index),
				 &sources->counts[row->index]);
	fill_row(report, cells, page_printf(page, "(all %s)", page_unsigned(page, sources->count)),
		 &sources->all);
	if (sources->all.unplaced)
		chart.caption = page_printf(
			page, "Whether they cross cores, packages or nodes is unknown, as %s.",
			why_unknown(report));
	if (!page->findings.count)
		page_add_finding(page,
				 page_printf(page, "%s migrated most, with %s of %s migrations.",
					     report_source_text(report, sources->ranking->index),
					     page_unsigned(page, sources->ranking->weight),
					     page_unsigned(page, sources->all.count)));
	return page_add_chart(page, &chart);
}

static int rank_sources(struct trace_report *report)
{
	struct source_ranking sources = {
		.report = report,
		.counts = page_array(&report->page, report->source_count,
				     sizeof(struct migration_counts)),
		.ranking = page_array(&report->page, report->source_count, sizeof(struct ranked)),
	};
	int err = report->page.err
			  ?: report_pass(report, DECODED_AS(DECODE_MIGRATION), add_migration,
					 &sources);

	if (err)
		return err;
	for (uint32_t source = 0; source < report->source_count; source++)
		sources.ranking[source] = (struct ranked){ source, sources.counts[source].count };
	sources.count = ranking_sort(sources.ranking, report->source_count);
	return report->is_drawn ? draw_sources(&sources) : write_sources(&sources);
}

int report_migrations(struct trace_report *report)
{
	struct cpu_pairs pairs = { .report = report };
	int err;

	if (!report_size(report, DECODE_MIGRATION))
		return 0;
	if (report->is_drawn)
		err = draw_pairs(&pairs) ?: draw_arrivals(&pairs);
	else
		err = count_pairs(&pairs, &report->whole, write_pairs)
			      ?: count_pairs(&pairs, &report->bins, write_pairs);
	return err ?: rank_sources(report);
}
