/* SPDX-License-Identifier: MIT */
#include "commands/compare/page.h"

#include "draw/page.h"

struct canvas {
	const struct study *study;
	struct arena arena;
	VEC(struct chart) charts;
};

static int add_table(struct canvas *canvas, const struct listing *listing)
{
	struct chart_column *columns =
		arena_alloc(&canvas->arena, listing->column_count * sizeof(*columns));
	const char **cells =
		arena_alloc(&canvas->arena, (listing->fields.count + 1) * sizeof(*cells));
	struct chart chart = {
		.kind = CHART_TABLE,
		.title = canvas->study->findings.count ? "Verdicts" : "Readings",
		.table = { .columns = columns,
			   .cells = cells,
			   .row_count = listing->fields.count / listing->column_count },
	};

	if (!columns || !cells)
		return -ENOMEM;
	for (size_t i = 0; i < listing->column_count; i++) {
		if (listing->columns[i].heading)
			columns[chart.table.column_count++].name = listing->columns[i].heading;
	}
	for (size_t i = 0; i < listing->fields.count; i++) {
		if (listing->columns[i % listing->column_count].heading)
			*cells++ = listing->fields.items[i].text;
	}
	return vec_push(&canvas->charts, chart);
}

static double finite_or_missing(double value)
{
	return isfinite(value) ? value : NAN;
}

static int add_intervals(struct canvas *canvas)
{
	const struct study *study = canvas->study;
	struct distribution *rows =
		arena_alloc(&canvas->arena, study->findings.count * sizeof(*rows));
	const struct chart chart = {
		.kind = CHART_DISTRIBUTIONS,
		.title = "Ratios",
		.caption = "An interval that lies outside the band is a difference.",
		.distributions = { .value.label = "ratio",
				   .rows = rows,
				   .row_count = study->findings.count,
				   .has_reference = true,
				   .reference = 1,
				   .tolerance = study->settings->tolerance },
	};

	if (!rows)
		return -ENOMEM;
	vec_for_each(finding, &study->findings) {
		const struct side *b = &study->sides.items[finding->b];

		*rows = (struct distribution){
			.name = arena_printf(&canvas->arena, "%s, %s / %s",
					     b->measures[finding->measure].name, b->tag,
					     study->sides.items[finding->a].tag),
			.estimate = finite_or_missing(finding->ratio.estimate),
			.low = isfinite(finding->ratio.high) ? finding->ratio.low : NAN,
			.high = finite_or_missing(finding->ratio.high),
			.annotation = ratio_verdict_name(finding->verdict),
		};
		if (!rows++->name)
			return -ENOMEM;
	}
	return vec_push(&canvas->charts, chart);
}

static int add_runs(struct canvas *canvas, size_t measure)
{
	const struct study *study = canvas->study;
	struct distribution *rows = arena_alloc(&canvas->arena, study->sides.count * sizeof(*rows));
	struct chart chart = { .kind = CHART_DISTRIBUTIONS,
			       .distributions = { .rows = rows, .row_count = study->sides.count } };
	struct hwt_reading summary;
	double divisor;

	if (!rows || study_summarise(study, study->sides.items, measure, &summary))
		return -ENOMEM;
	chart.title = summary.name;
	chart.distributions.value.unit = digest_unit(summary.unit, summary.value, &divisor);
	if (!*summary.unit)
		chart.distributions.value.unit = NULL;
	vec_for_each(side, &study->sides) {
		const enum hwt_status status = side->measures[measure].status;
		double *values =
			arena_alloc(&canvas->arena, (side->run_count + 1) * sizeof(*values));

		if (!values)
			return -ENOMEM;
		*rows = (struct distribution){
			.name = side->tag,
			.samples = values,
			.sample_count = study_values(study, side, measure, values),
			.estimate = NAN,
			.low = NAN,
			.high = NAN,
			.annotation = status == HWT_STATUS_OK ? NULL : hwt_status_name(status),
		};
		for (size_t i = 0; i < rows->sample_count; i++)
			values[i] /= divisor;
		rows++;
	}
	return vec_push(&canvas->charts, chart);
}

int page_add_html(struct text *out, const struct study *study, const struct digest *digest)
{
	struct canvas canvas = { .study = study };
	struct page_fact *facts =
		arena_alloc(&canvas.arena, (study->sides.count + 1) * sizeof(*facts));
	int err = facts ? add_table(&canvas, &digest->results) : -ENOMEM;

	if (!err && study->findings.count)
		err = add_intervals(&canvas);
	for (size_t i = 0; !err && i < study->measure_count; i++)
		err = add_runs(&canvas, i);
	if (!err) {
		const struct chart_page page = {
			.title = digest->gate ? digest->gate : "Comparison",
			.subtitle = digest->method,
			.facts = { facts, study->sides.count + 1, 0 },
			.warnings = study->warnings,
			.charts = { canvas.charts.items, canvas.charts.count, 0 },
		};

		vec_for_each(side, &study->sides)
			*facts++ = (struct page_fact){ side->tag, side->name };
		*facts = (struct page_fact){ "host", study->meta.host };
		err = draw_html(out, &page);
	}
	vec_free(&canvas.charts);
	arena_free(&canvas.arena);
	return err;
}
