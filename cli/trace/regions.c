/* SPDX-License-Identifier: MIT */
/* How long each thread was inside each of its regions, and how they nest. */
#include "trace/analysis.h"

struct region_totals {
	struct trace_report *report;
	struct idmap regions;
	uint32_t *innermost; /* of each source: the series of that open region, plus one; or 0 */
	VEC(struct traced_region *) order; /* the longest first */
	uint64_t unended;
};

static void add_span(struct trace_report *report, struct traced_region *region, uint64_t end)
{
	region->ns += timeline_add(report, region->row, SPAN_REGION, region->span.since, end);
}

static int add_point(void *context, const struct hwt_point *point)
{
	struct region_totals *totals = context;
	uint32_t *innermost = &totals->innermost[point->source];
	struct traced_region *region;
	struct region_span *span;
	int has_ended;

	if (!totals->report->is_selected[point->source])
		return 0;
	has_ended = spans_add(&totals->regions, point, &span);
	if (has_ended < 0)
		return has_ended;
	region = (struct traced_region *)span;
	region->calls += point->value && point->time >= totals->report->whole.first;
	if (has_ended) {
		add_span(totals->report, region, point->time);
		if (*innermost == point->series + 1)
			*innermost = region->current_outer;
	} else if (point->value && span->depth == 1) {
		if (!region->first_ns) {
			region->first_ns = point->time;
			region->outer = *innermost;
		}
		region->current_outer = *innermost;
		*innermost = point->series + 1;
	}
	return 0;
}

static int compare_times(const void *first, const void *second)
{
	const struct traced_region *a = *(const struct traced_region *const *)first;
	const struct traced_region *b = *(const struct traced_region *const *)second;

	return (a->ns < b->ns) - (a->ns > b->ns)
		       ?: (a->span.source > b->span.source) - (a->span.source < b->span.source)
		       ?: (a->span.series > b->span.series) - (a->span.series < b->span.series);
}

/* A second pass finds the same regions, and draws those that have been given a row. */
static int add_up(struct region_totals *totals)
{
	struct trace_report *report = totals->report;
	struct traced_region *region;
	size_t cursor = 0;
	int err;

	while ((region = idmap_next(&totals->regions, &cursor)))
		region->span.depth = region->calls = region->ns = 0;
	err = report_pass(report, DECODED_AS(DECODE_REGION) | PASS_CONTEXT, add_point, totals);
	totals->order.count = totals->unended = cursor = 0;
	while (!err && (region = idmap_next(&totals->regions, &cursor))) {
		if (region->span.depth)
			add_span(report, region, report->whole.last);
		totals->unended += region->span.depth;
		if (region->ns || region->calls)
			err = vec_push(&totals->order, region);
	}
	vec_sort(&totals->order, compare_times);
	return err;
}

static const char *name_of(const struct trace_report *report, const struct traced_region *region)
{
	return hwt_merge_series_name(report->stream->merge, region->span.series);
}

static int write_regions(const struct region_totals *totals)
{
	struct trace_report *report = totals->report;

	vec_for_each(region, &totals->order) {
		struct field row[COLUMNS] = {
			[COLUMN_SERIES] = field_text(name_of(report, *region)),
			[COLUMN_COUNT] = field_whole((*region)->calls),
			[COLUMN_REGION_NS] = field_whole((*region)->ns),
		};

		report_put_source(report, (*region)->span.source, row);
		report_record(report, "region", row);
	}
	return report->page.err;
}

static void add_finding(struct trace_report *report, const struct traced_region *longest)
{
	struct chart_page *page = &report->page;
	const uint64_t whole = report->whole.last - report->whole.first;

	if (longest->ns)
		page_add_finding(page,
				 page_printf(page,
					     "The longest region is %s, in thread %s: it takes %s "
					     "of the trace's %s.",
					     name_of(report, longest),
					     report_source_text(report, longest->span.source),
					     report_share_text(report, longest->ns, whole),
					     report_length_text(report, whole)));
}

static int draw_regions(const struct region_totals *totals)
{
	static const struct chart_column columns[] = {
		{ "region", false },
		{ "thread", false },
		{ "calls", true },
		{ "time", true },
	};
	struct trace_report *report = totals->report;
	struct chart_page *page = &report->page;
	const size_t top = ranking_top(report, totals->order.count, "regions of threads");
	const char **cell = page_array(page, top * ARRAY_SIZE(columns), sizeof(*cell));
	const struct chart chart = { CHART_TABLE, "The longest regions",
				     "A region's time includes the regions inside it, and the "
				     "time that its thread was off a CPU.",
				     .table = { columns, ARRAY_SIZE(columns), cell, top } };

	for (size_t i = 0; cell && i < top; i++) {
		const struct traced_region *region = totals->order.items[i];

		*cell++ = name_of(report, region);
		*cell++ = report_source_text(report, region->span.source);
		*cell++ = page_unsigned(page, region->calls);
		*cell++ = report_length_text(report, region->ns);
	}
	add_finding(report, *totals->order.items);
	return page_add_chart(page, &chart);
}

int report_regions(struct trace_report *report)
{
	struct region_totals totals = { report, .regions = IDMAP_OF(struct traced_region) };
	int err = 0;

	if (report->stream->to < report->stream->from)
		return 0;
	if (report_has_series(report, HWT_SERIES_REGION)) {
		totals.innermost =
			page_array(&report->page, report->source_count, sizeof(uint32_t));
		err = report->page.err ?: add_up(&totals);
	}
	if (!err && totals.unended && !report->stream->settings->to.given)
		report_warn(report,
			    page_printf(&report->page,
					"calls of regions that never ended, and are taken to last "
					"to the end of the trace: %s",
					page_unsigned(&report->page, totals.unended)));
	report->has_spans |= totals.order.count > 0;
	if (!err && report->is_drawn)
		err = timeline_lay_out(report, totals.order.items, totals.order.count);
	if (!err && totals.order.count)
		err = report->is_drawn ? add_up(&totals) ?: draw_regions(&totals)
				       : write_regions(&totals);
	vec_free(&totals.order);
	idmap_free(&totals.regions);
	return err;
}
