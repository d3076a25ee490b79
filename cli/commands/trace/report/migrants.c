/* SPDX-License-Identifier: MIT */
/* Who migrates most, and how far. */
#include "commands/trace/report/report.h"

/* A move to another package is also one to another core. */
enum border {
	BORDER_CORE,
	BORDER_PACKAGE,
	BORDER_NODE,
	BORDERS
};

struct moves {
	uint64_t count;
	uint64_t unplaced; /* from or to a CPU whose place is unknown */
	uint64_t across[BORDERS];
};

struct migrants {
	struct report *report;
	struct moves all;
	struct moves *moves; /* of each source */
	struct ranked *ranking;
	size_t count;
};

static void add_move(struct moves *moves, const struct cpu_facts *from, const struct cpu_facts *to)
{
	const struct cpu_place *a = &from->place;
	const struct cpu_place *b = &to->place;

	moves->count++;
	if (!from->is_placed || !to->is_placed) {
		moves->unplaced++;
		return;
	}
	moves->across[BORDER_CORE] +=
		a->core != b->core || a->die != b->die || a->package != b->package;
	moves->across[BORDER_PACKAGE] += a->package != b->package;
	moves->across[BORDER_NODE] += a->node != b->node;
}

static int add_migration(void *context, const struct hwt_point *point)
{
	struct migrants *migrants = context;
	const struct cpu_facts *from = &migrants->report->cpus[migration_from(point->value)];
	const struct cpu_facts *to = &migrants->report->cpus[migration_to(point->value)];

	add_move(&migrants->all, from, to);
	add_move(&migrants->moves[point->source], from, to);
	return 0;
}

static const char *why_unknown(const struct report *report)
{
	return report->has_topology ? "the topology lacks a CPU that was used"
				    : "the input has no topology; --sysfs DIR gives one, and "
				      "--sysfs /sys is this machine's";
}

static int write_moves(struct report *report, const char *kind, const struct moves *moves,
		       struct field *row)
{
	row[COLUMN_COUNT] = field_whole(moves->count);
	for (enum border border = 0; border < BORDERS; border++)
		row[COLUMN_CROSS_CORE + border] = moves->unplaced
							  ? (struct field){ .type = FIELD_NULL }
							  : field_whole(moves->across[border]);
	if (moves->unplaced)
		row[COLUMN_REASON] = field_text(why_unknown(report));
	return sheet_record(&report->sheet, kind, row);
}

static int write_migrants(const struct migrants *migrants)
{
	struct report *report = migrants->report;
	int err = write_moves(report, "migration_total", &migrants->all,
			      (struct field[COLUMNS]){ 0 });

	for (size_t i = 0; !err && i < migrants->count; i++) {
		const uint32_t source = migrants->ranking[i].index;
		struct field row[COLUMNS] = { 0 };

		report_put_source(report, source, row);
		err = write_moves(report, "migrant", &migrants->moves[source], row);
	}
	return err;
}

/* Returns where the next row starts. */
static const char **fill_row(struct report *report, const char **cell, const char *name,
			     const struct moves *moves)
{
	*cell++ = name;
	*cell++ = sheet_count(&report->sheet, moves->count);
	for (enum border border = 0; report->has_topology && border < BORDERS; border++)
		*cell++ =
			moves->unplaced ? NULL : sheet_count(&report->sheet, moves->across[border]);
	return cell;
}

static int draw_migrants(const struct migrants *migrants)
{
	static const struct chart_column columns[] = {
		{ "who", false },	  { "migrations", true },
		{ "across cores", true }, { "across packages", true },
		{ "across nodes", true },
	};
	struct report *report = migrants->report;
	struct sheet *sheet = &report->sheet;
	const bool of_threads =
		hwt_merge_source_kind(report->stream.merge, migrants->ranking[0].index) ==
		HWT_SOURCE_THREAD;
	const size_t top =
		ranking_top(report, migrants->count,
			    of_threads ? "threads that migrated" : "files with migrations");
	const char **cells = sheet_array(sheet, (top + 1) * ARRAY_SIZE(columns), sizeof(*cells));
	struct chart chart = {
		.kind = CHART_TABLE,
		.title = of_threads ? "Threads that migrate most" : "Processors that migrate most",
		.table = { columns, ARRAY_SIZE(columns) - (report->has_topology ? 0 : BORDERS),
			   cells, top + (migrants->count > 1) },
	};

	if (!cells)
		return -ENOMEM;
	for (const struct ranked *row = migrants->ranking; row < migrants->ranking + top; row++)
		cells = fill_row(report, cells, report_source_text(report, row->index),
				 &migrants->moves[row->index]);
	fill_row(report, cells, sheet_text(sheet, "(all %s)", sheet_count(sheet, migrants->count)),
		 &migrants->all);
	if (migrants->all.unplaced)
		chart.caption = sheet_text(
			sheet, "Whether they cross cores, packages or nodes is unknown, as %s.",
			why_unknown(report));
	return sheet_chart(sheet, &chart);
}

int report_migrants(struct report *report)
{
	struct migrants migrants = { .report = report };
	int err;

	if (!report_size(report, DECODE_MIGRATION))
		return 0;
	migrants.moves = sheet_array(&report->sheet, report->source_count, sizeof(struct moves));
	migrants.ranking = sheet_array(&report->sheet, report->source_count, sizeof(struct ranked));
	if (!migrants.moves || !migrants.ranking)
		return -ENOMEM;
	err = report_walk(report, DECODED_AS(DECODE_MIGRATION), add_migration, &migrants);
	if (err)
		return err;
	for (uint32_t source = 0; source < report->source_count; source++)
		migrants.ranking[source] = (struct ranked){ source, migrants.moves[source].count };
	migrants.count = ranking_sort(migrants.ranking, report->source_count);
	return report->sheet.is_drawn ? draw_migrants(&migrants) : write_migrants(&migrants);
}
