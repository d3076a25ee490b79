/* SPDX-License-Identifier: MIT */
#include "draw/comparison.h"

#include <math.h>

#include "draw/page.h"
#include "format/cell.h"
#include "format/writer.h"

static int add_table(struct chart_page *page, const struct hwt_comparison_result *result)
{
	struct chart_column *columns = page_array(page, result->column_count, sizeof(*columns));
	const struct chart chart = {
		.kind = CHART_TABLE,
		.title = result->contender_count > 1 ? "Verdicts" : "Readings",
		.table = { .columns = columns,
			   .column_count = result->column_count,
			   .cells = result->cells + result->column_count,
			   .row_count = result->row_count - 1 },
	};

	for (size_t i = 0; columns && i < result->column_count; i++)
		columns[i].name = result->cells[i];
	return page_add_chart(page, &chart);
}

static int add_intervals(struct chart_page *page, const struct hwt_comparison *comparison,
			 const struct hwt_comparison_result *result)
{
	struct distribution *rows = page_array(page, result->row_count, sizeof(*rows));
	struct hwt_verdict verdict = { .size = sizeof(verdict) };
	struct chart chart = {
		.kind = CHART_DISTRIBUTIONS,
		.title = "Ratios",
		.caption = "An interval that lies outside the band is a difference.",
		.distributions = { .value.label = "ratio",
				   .rows = rows,
				   .has_reference = true,
				   .reference = 1 },
	};
	size_t count = 0;

	while (rows && hwt_comparison_verdict(comparison, count, &verdict) == 1) {
		rows[count++] = (struct distribution){
			.name = page_printf(page, "%s, %s / %s", verdict.name,
					    result->tags[verdict.b], result->tags[verdict.a]),
			.estimate = isfinite(verdict.ratio) ? verdict.ratio : NAN,
			.low = isfinite(verdict.high) ? verdict.low : NAN,
			.high = isfinite(verdict.high) ? verdict.high : NAN,
			.annotation = verdict.change_name,
		};
	}
	chart.distributions.row_count = count;
	chart.distributions.tolerance = verdict.tolerance;
	return count ? page_add_chart(page, &chart) : page->err;
}

/* The reading at @position in the unit that suits the first contender's median. */
static int add_runs(struct chart_page *page, struct hwt_comparison *comparison,
		    const struct hwt_comparison_result *result, size_t position)
{
	struct distribution *rows = page_array(page, result->contender_count, sizeof(*rows));
	struct chart chart = { .kind = CHART_DISTRIBUTIONS, .distributions.rows = rows };
	const struct hwt_frame *frame;
	double divisor = 1;

	for (size_t i = 0; rows && hwt_comparison_frame(comparison, i, 0, &frame) == 1; i++) {
		struct hwt_record median;
		double *values;
		size_t count = 0;

		hwt_frame_export(frame, position, &median, 1, sizeof(median));
		values = page_array(page, median.runs + 1, sizeof(*values));
		chart.title = median.name;
		if (!i && *median.unit)
			chart.distributions.value.unit =
				cell_scale_unit(median.unit, median.value, &divisor);
		for (size_t run = 1;
		     values && hwt_comparison_frame(comparison, i, run, &frame) == 1; run++) {
			if (!hwt_reading_value(hwt_frame_reading(frame, position), &values[count]))
				values[count++] /= divisor;
		}
		rows[chart.distributions.row_count++] = (struct distribution){
			.name = result->tags[i],
			.samples = values,
			.sample_count = count,
			.estimate = NAN,
			.low = NAN,
			.high = NAN,
			.annotation = median.status ? hwt_status_name(median.status) : NULL,
		};
	}
	return page_add_chart(page, &chart);
}

int draw_comparison(struct hwt_comparison *comparison, const struct hwt_comparison_result *result,
		    struct hwt_writer *writer)
{
	struct chart_page page = { .title = result->gate_text ? result->gate_text : "Comparison",
				   .subtitle = result->method_text };
	const struct hwt_frame *medians = NULL;
	struct text html = { 0 };
	int err = add_table(&page, result) ?: add_intervals(&page, comparison, result);

	for (size_t i = 0; i < result->contender_count; i++)
		page_add_fact(&page, result->tags[i], result->names[i]);
	page_add_fact(&page, "host", writer_meta(writer)->host);
	for (const char *const *warning = result->warnings; *warning; warning++)
		page_add_warning(&page, *warning);
	hwt_comparison_frame(comparison, 0, 0, &medians);
	for (size_t i = 0; !err && medians && i < hwt_frame_size(medians); i++)
		err = add_runs(&page, comparison, result, i);
	if (!err)
		err = draw_html(&html, &page) ?: writer_text(writer, &html);
	text_free(&html);
	page_free(&page);
	return err;
}
