/* SPDX-License-Identifier: MIT */
/* When each thread was inside each of its regions. */
#include <sys/param.h>

#include "trace/analysis.h"
#include "trace/spans.h"

struct traced_region {
	struct region_span span; /* first, for spans_add() */
	uint64_t first_ns; /* the begin of its first span in the selection */
	uint64_t calls; /* that begin in the selection */
	uint64_t ns;
	double *cells; /* its row of the timeline, if it is drawn */
};

struct region_timeline {
	struct trace_report *report;
	struct idmap regions;
	VEC(struct traced_region *) order;
	uint64_t unended;
};

static void add_span(const struct trace_report *report, struct traced_region *region, uint64_t end)
{
	const struct time_bins *bins = &report->bins;
	uint64_t time = MAX(region->span.since, bins->first);

	if (end <= time)
		return;
	if (!region->ns)
		region->first_ns = region->span.since;
	region->ns += end - time;
	for (uint64_t bin = time_bins_index(bins, time); region->cells && time < end; bin++) {
		const uint64_t bin_end = time_bins_end(bins, bin);

		region->cells[bin] += 100 * (double)(MIN(end, bin_end) - time) /
				      (double)(bin_end - time_bins_start(bins, bin));
		time = bin_end;
	}
}

static int add_point(void *context, const struct hwt_point *point)
{
	struct region_timeline *timeline = context;
	struct region_span *span;
	int has_ended;

	if (!timeline->report->is_selected[point->source])
		return 0;
	has_ended = spans_add(&timeline->regions, point, &span);
	if (has_ended < 0)
		return has_ended;
	if (point->value && point->time >= timeline->report->whole.first)
		((struct traced_region *)span)->calls++;
	if (has_ended)
		add_span(timeline->report, (struct traced_region *)span, point->time);
	return 0;
}

/* A second pass finds the same regions, so `order` stays valid. */
static int add_up(struct region_timeline *timeline)
{
	struct trace_report *report = timeline->report;
	struct traced_region *region;
	size_t cursor = 0;
	int err;

	while ((region = idmap_next(&timeline->regions, &cursor)))
		region->span.depth = region->calls = region->ns = 0;
	err = report_pass(report, DECODED_AS(DECODE_REGION) | PASS_CONTEXT, add_point, timeline);
	timeline->order.count = timeline->unended = cursor = 0;
	while (!err && (region = idmap_next(&timeline->regions, &cursor))) {
		if (region->span.depth)
			add_span(report, region, report->whole.last);
		timeline->unended += region->span.depth;
		if (region->ns || region->calls)
			err = vec_push(&timeline->order, region);
	}
	return err;
}

/* By thread, and then by first call, so that a region comes before those inside it. */
static int compare_begins(const void *first, const void *second)
{
	const struct traced_region *a = *(const struct traced_region *const *)first;
	const struct traced_region *b = *(const struct traced_region *const *)second;

	return (a->span.source > b->span.source) - (a->span.source < b->span.source)
		       ?: (a->first_ns > b->first_ns) - (a->first_ns < b->first_ns)
		       ?: (a->span.series > b->span.series) - (a->span.series < b->span.series);
}

static int compare_times(const void *first, const void *second)
{
	const struct traced_region *a = *(const struct traced_region *const *)first;
	const struct traced_region *b = *(const struct traced_region *const *)second;

	return (a->ns < b->ns) - (a->ns > b->ns) ?: compare_begins(first, second);
}

static const char *name_of(const struct trace_report *report, const struct traced_region *region)
{
	return hwt_merge_series_name(report->stream->merge, region->span.series);
}

static int write_regions(const struct region_timeline *timeline)
{
	struct trace_report *report = timeline->report;

	vec_for_each(region, &timeline->order) {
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

static int draw_regions(struct region_timeline *timeline)
{
	struct trace_report *report = timeline->report;
	struct chart_page *page = &report->page;
	const struct heat_side time = report_time_side(report, &report->bins);
	const size_t top = ranking_top(report, timeline->order.count, "regions of threads");
	struct traced_region **order = timeline->order.items;
	const char **names = page_array(page, top, sizeof(*names));
	double *cells = page_array(page, top * time.count, sizeof(*cells));
	const struct chart chart = {
		CHART_HEAT_MAP, "When each region was open",
		"A span is a run of filled cells. A call shorter than a bin fills part of one.",
		.heat_map = { { .axis.label = "region", .count = top, .names = names },
			      time,
			      .value = { .label = "inside the region", .unit = "%" },
			      .merge = CHART_MEAN,
			      .cells = cells }
	};

	if (page->err)
		return page->err;
	add_finding(report, *order);
	timeline->order.count = top;
	vec_sort(&timeline->order, compare_begins);
	for (size_t i = 0; i < top; i++) {
		order[i]->cells = &cells[i * time.count];
		names[i] = name_of(report, order[i]);
		if (order[0]->span.source != order[top - 1]->span.source)
			names[i] = page_printf(
				page, "%s %d", names[i],
				hwt_merge_source_tid(report->stream->merge, order[i]->span.source));
	}
	return add_up(timeline) ?: page_add_chart(page, &chart);
}

int report_regions(struct trace_report *report)
{
	struct region_timeline timeline = { report, .regions = IDMAP_OF(struct traced_region) };
	int err;

	if (!report_has_series(report, HWT_SERIES_REGION) ||
	    report->stream->to < report->stream->from)
		return 0;
	err = add_up(&timeline);
	if (!err && timeline.unended && !report->stream->settings->to.given)
		report_warn(report,
			    page_printf(&report->page,
					"calls of regions that never ended, and are taken to last "
					"to the end of the trace: %s",
					page_unsigned(&report->page, timeline.unended)));
	report->has_spans |= timeline.order.count > 0;
	vec_sort(&timeline.order, compare_times);
	if (!err && timeline.order.count)
		err = report->is_drawn ? draw_regions(&timeline) : write_regions(&timeline);
	vec_free(&timeline.order);
	idmap_free(&timeline.regions);
	return err;
}
