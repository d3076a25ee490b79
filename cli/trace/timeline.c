/* SPDX-License-Identifier: MIT */
/* The rows of the timeline: the top threads, each above its regions. The views fill them in. */
#include <sys/param.h>

#include "draw/spans.h"
#include "trace/analysis.h"

/* The regions of one thread that are drawn, in the order of their first calls. */
struct thread_regions {
	struct traced_region *items[CHART_MOST_ROWS];
	size_t count;
};

static struct span_row *add_row(struct trace_report *report, struct span_row *rows,
				const char *name, size_t depth)
{
	struct span_row *row = &rows[report->timeline.row_count++];

	*row = (struct span_row){ .name = name, .depth = depth };
	return row;
}

static const struct traced_region *find_outer(const struct thread_regions *own, size_t position)
{
	for (size_t i = 0; i < position; i++) {
		if (own->items[i]->span.series + 1 == own->items[position]->outer)
			return own->items[i];
	}
	return NULL;
}

/* Adds the regions that are directly in @outer, each followed by those that are in it. */
static void add_region_rows(struct trace_report *report, struct span_row *rows,
			    const struct thread_regions *own, const struct traced_region *outer)
{
	for (size_t i = 0; i < own->count; i++) {
		struct traced_region *region = own->items[i];

		if (find_outer(own, i) != outer)
			continue;
		region->row =
			add_row(report, rows,
				hwt_merge_series_name(report->stream->merge, region->span.series),
				outer ? outer->row->depth + 1 : 1);
		add_region_rows(report, rows, own, region);
	}
}

/* An outer region that began in the same nanosecond is the longer one. */
static int compare_begins(const void *first, const void *second)
{
	const struct traced_region *a = *(const struct traced_region *const *)first;
	const struct traced_region *b = *(const struct traced_region *const *)second;

	return (a->first_ns > b->first_ns) - (a->first_ns < b->first_ns)
		       ?: (a->ns < b->ns) - (a->ns > b->ns);
}

static int compare_sources(const void *first, const void *second)
{
	const struct ranked *a = first;
	const struct ranked *b = second;

	return (a->index > b->index) - (a->index < b->index);
}

/* A thread counts by its time on CPUs, or by its longest region if that is longer. */
static size_t rank_threads(const struct trace_report *report, struct traced_region **regions,
			   size_t count, struct ranked *threads)
{
	for (const struct ranked *run = report->run_times;
	     run < report->run_times + report->source_count; run++) {
		threads[run->index] = *run;
		/* One that slept throughout comes last. */
		threads[run->index].weight += report->has_switches && report->is_active[run->index];
	}
	for (size_t i = 0; i < count; i++) {
		struct ranked *thread = &threads[regions[i]->span.source];

		thread->weight = MAX(thread->weight, regions[i]->ns);
	}
	return ranking_sort(threads, report->source_count);
}

int timeline_lay_out(struct trace_report *report, struct traced_region **regions, size_t count)
{
	struct chart_page *page = &report->page;
	struct ranked *threads = page_array(page, report->source_count, sizeof(*threads));
	struct span_row *rows = page_array(page, CHART_MOST_ROWS, sizeof(*rows));
	size_t left_out = 0;
	size_t top;

	report->thread_rows = page_array(page, report->source_count, sizeof(struct span_row *));
	if (page->err)
		return page->err;
	top = ranking_top(report, rank_threads(report, regions, count, threads), "threads");
	if (!top || report->whole.first == report->whole.last)
		return 0;
	qsort(threads, top, sizeof(*threads), compare_sources);
	report->timeline = (struct timeline_chart){
		{ .label = "time", .unit = "s" },
		report_length(report, report->whole.first - report->stream->start),
		report_length(report, report->whole.last - report->stream->start),
		rows,
	};
	for (const struct ranked *thread = threads; thread < threads + top; thread++) {
		struct thread_regions own = { 0 };

		for (size_t i = 0; i < count; i++) {
			if (regions[i]->span.source != thread->index)
				continue;
			if (own.count + 1 < CHART_MOST_ROWS / top)
				own.items[own.count++] = regions[i];
			else
				left_out++;
		}
		qsort(own.items, own.count, sizeof(struct traced_region *), compare_begins);
		report->thread_rows[thread->index] =
			add_row(report, rows, report_source_text(report, thread->index), 0);
		add_region_rows(report, rows, &own, NULL);
	}
	if (left_out)
		page_add_note(page,
			      page_printf(page,
					  "The timeline has no room for the shortest %s of "
					  "these threads' regions. --tid and --series choose.",
					  page_unsigned(page, left_out)));
	return page_add_chart(page, &(struct chart){ CHART_TIMELINE,
						     count ? "Threads and their regions over time"
							   : "When each thread ran",
						     .timeline = report->timeline });
}

uint64_t timeline_add(struct trace_report *report, struct span_row *row, enum span_kind kind,
		      uint64_t start, uint64_t end)
{
	start = MAX(start, report->whole.first);
	end = MIN(end, report->whole.last);
	if (end <= start)
		return 0;
	if (row && !report->page.err)
		report->page.err = span_track_add(
			&row->tracks[kind],
			(struct chart_span){ report_length(report, start - report->stream->start),
					     report_length(report, end - report->stream->start),
					     report_length(report, end - start), 1 },
			&report->timeline, CHART_MOST_COLUMNS, &report->page.arena);
	return end - start;
}
