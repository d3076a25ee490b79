/* SPDX-License-Identifier: MIT */
#include "draw/comparison.h"

#include <math.h>
#include <string.h>

#include "base/match.h"
#include "draw/sweep_charts.h"
#include "format/cell.h"
#include "format/writer.h"

static bool is_numeric(const char *heading)
{
	return !match_equal(heading, "name") && !match_equal(heading, "parameter") &&
	       !match_equal(heading, "verdict");
}

static int add_table(struct chart_page *page, const struct hwt_comparison_result *result)
{
	const size_t count = result->row_count * result->column_count;
	const char **cells = page_array(page, count, sizeof(*cells));
	struct chart_column *columns = page_array(page, result->column_count, sizeof(*columns));
	const struct chart chart = {
		.kind = CHART_TABLE,
		.title = result->contender_count > 1 ? "Verdicts" : "Readings",
		.caption = result->method_text,
		.table = { .columns = columns,
			   .column_count = result->column_count,
			   .cells = cells + result->column_count,
			   .row_count = result->row_count - 1 },
	};

	for (size_t i = 0; cells && i < count; i++)
		cells[i] = result->cells[i] ?: "";
	for (size_t i = 0; columns && i < result->column_count; i++)
		columns[i] = (struct chart_column){ result->cells[i],
						    is_numeric(result->cells[i]) && i };
	return page_add_chart(page, &chart);
}

static const char *name_of(struct chart_page *page, struct hwt_comparison *comparison,
			   const struct hwt_comparison_result *result, size_t contender)
{
	const struct hwt_frame *medians;
	const char *parameter = NULL;

	if (hwt_comparison_frame(comparison, contender, 0, &medians) == 1 &&
	    hwt_frame_size(medians))
		parameter =
			hwt_reading_label_text(hwt_frame_reading(medians, 0), HWT_LABEL_PARAMETER);
	return parameter ? page_printf(page, "%s (%s)", result->tags[contender], parameter)
			 : result->tags[contender];
}

static double percent_of(double ratio)
{
	return isfinite(ratio) ? 100 * (ratio - 1) : NAN;
}

/* "+27.1% (+26.6% to +27.7%)", as in the table. */
static const char *describe(struct chart_page *page, const struct hwt_verdict *verdict)
{
	struct text text = { 0 };

	if (!isfinite(verdict->ratio) || !isfinite(verdict->high))
		return NULL;
	cell_add_change(&text, verdict->ratio);
	text_add(&text, " (");
	cell_add_change(&text, verdict->low);
	text_add(&text, " to ");
	cell_add_change(&text, verdict->high);
	text_add_char(&text, ')');
	return page_take_text(page, &text);
}

static int add_intervals(struct chart_page *page, struct hwt_comparison *comparison,
			 const struct hwt_comparison_result *result)
{
	struct distribution *rows = page_array(page, result->row_count, sizeof(*rows));
	struct hwt_verdict verdict = { .size = sizeof(verdict) };
	struct chart chart = {
		.kind = CHART_DISTRIBUTIONS,
		.title = "Changes",
		.caption = "An interval that lies outside the band is a difference.",
		.distributions = { .value = { .label = "change", .unit = "%" },
				   .rows = rows,
				   .has_reference = true },
	};
	size_t count = 0;

	while (rows && hwt_comparison_verdict(comparison, count, &verdict) == 1) {
		rows[count++] = (struct distribution){
			.name = result->contender_count == 2
					? verdict.name
					: page_printf(page, "%s of %s", verdict.name,
						      name_of(page, comparison, result, verdict.b)),
			.estimate = percent_of(verdict.ratio),
			.low = isfinite(verdict.high) ? percent_of(verdict.low) : NAN,
			.high = percent_of(verdict.high),
			.annotation = verdict.change_name,
			.description = describe(page, &verdict),
			.is_pale = verdict.change != HWT_CHANGE_HIGHER &&
				   verdict.change != HWT_CHANGE_LOWER,
		};
	}
	chart.distributions.row_count = count;
	chart.distributions.tolerance = 100 * verdict.tolerance;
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
			.name = name_of(page, comparison, result, i),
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
	struct chart_page page = { .title = "hwtally compare" };
	const struct hwt_frame *medians = NULL;
	struct sweep_charts sweep = { 0 };
	struct text html = { 0 };
	size_t position = 0;
	int err = 0;

	if (result->gate_text)
		page_add_finding(&page, result->gate_text);
	page_add_finding(&page, result->finding_text);
	for (size_t i = 0; !err && hwt_comparison_frame(comparison, i, 0, &medians) == 1; i++) {
		if (strcmp(result->tags[i], result->names[i]) != 0)
			page_add_fact(&page, result->tags[i], result->names[i]);
		err = sweep_charts_add(&sweep, &page, medians);
	}
	err = err ?: sweep_charts_draw(&sweep, &page, "") ?: add_intervals(&page, comparison, result);
	/* One contender has no change to draw, so the runs of its first reading come first. */
	if (!err && !page.charts.count && medians && hwt_frame_size(medians))
		err = add_runs(&page, comparison, result, position++);
	err = err ?: add_table(&page, result);
	page_raise_chart(&page, page.charts.count - 1, 1);
	sweep_charts_free(&sweep);
	page_add_meta(&page, writer_meta(writer));
	for (const char *const *warning = result->warnings; *warning; warning++)
		page_add_warning(&page, page_printf(&page, "Note: %s", *warning));
	while (!err && medians && position < hwt_frame_size(medians))
		err = add_runs(&page, comparison, result, position++);
	if (!err)
		err = draw_html(&html, &page) ?: writer_text(writer, &html);
	text_free(&html);
	page_free(&page);
	return err;
}
