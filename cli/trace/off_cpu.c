/* SPDX-License-Identifier: MIT */
/* Off-CPU time: how long each thread was blocked, and how long it waited after a preemption. */
#include <sys/param.h>

#include "trace/analysis.h"
#include "trace/merge_index.h"

struct thread_times {
	uint64_t run_ns;
	uint64_t blocked_ns;
	uint64_t preempted_ns;
	enum span_kind state;
	uint64_t since; /* its last switch, or 0 */
};

struct off_cpu {
	struct trace_report *report;
	struct thread_times *threads; /* of each source */
	struct thread_times total;
	struct ranked *ranking; /* by run time */
	size_t count;
	const char *cannot_tell; /* why blocked and preempted time are unknown, or NULL */
};

static const char *find_obstacle(const struct trace_report *report)
{
	for (uint32_t source = 0; source < report->source_count; source++) {
		if (report->is_selected[source] &&
		    merge_sleep(report->stream->merge, source).has_gaps)
			return "cannot tell blocked time from the time between the recordings that "
			       "share a thread; report each by itself";
	}
	if (!merge_marks_preemptions(report->stream->merge))
		return "cannot tell blocked time from preempted time, since Linux marks "
		       "preemptions only from 4.17 on";
	return NULL;
}

/* The first pass has added up the run times. */
static void end_state(const struct off_cpu *off_cpu, uint32_t source, uint64_t time)
{
	struct trace_report *report = off_cpu->report;
	struct thread_times *thread = &off_cpu->threads[source];
	const bool is_drawn =
		report->is_drawn && (!off_cpu->cannot_tell || thread->state == SPAN_RUNNING);
	uint64_t ns;

	if (!thread->since)
		return;
	ns = timeline_add(report, is_drawn ? report->thread_rows[source] : NULL, thread->state,
			  thread->since, time);
	thread->blocked_ns += thread->state == SPAN_BLOCKED ? ns : 0;
	thread->preempted_ns += thread->state == SPAN_PREEMPTED ? ns : 0;
}

static int add_switch(void *context, const struct hwt_point *point)
{
	const struct off_cpu *off_cpu = context;
	struct thread_times *thread = &off_cpu->threads[point->source];
	const bool is_in = hwt_merge_series_kind(off_cpu->report->stream->merge, point->series) ==
			   HWT_SERIES_SWITCH_IN;

	/* Between two switches of one kind, records were lost, and the state is unknown. */
	if (is_in != (thread->state == SPAN_RUNNING))
		end_state(off_cpu, point->source, point->time);
	thread->state = is_in				      ? SPAN_RUNNING
			: point->value & HWT_SWITCH_PREEMPTED ? SPAN_PREEMPTED
							      : SPAN_BLOCKED;
	thread->since = point->time;
	return 0;
}

static uint64_t lifetime(const struct thread_times *thread)
{
	return thread->run_ns + thread->blocked_ns + thread->preempted_ns;
}

static int add_up(struct off_cpu *off_cpu)
{
	struct trace_report *report = off_cpu->report;
	int err;

	for (uint32_t source = 0; source < report->source_count; source++)
		off_cpu->threads[source].since =
			merge_sleep(report->stream->merge, source).first_ns;
	/* Only a later switch-in shows that a thread was blocked at --to, and had not exited. */
	report->stream->to = UINT64_MAX;
	err = report_pass(report, DECODED_AS(DECODE_SWITCH) | PASS_CONTEXT, add_switch, off_cpu);
	report->stream->to = report->whole.last;

	for (size_t i = 0; i < report->source_count; i++) {
		const struct ranked *run = &report->run_times[i];
		struct thread_times *thread = &off_cpu->threads[run->index];

		thread->run_ns = run->weight;
		/* A thread that exits is switched out like one that blocks. */
		end_state(off_cpu, run->index,
			  thread->state == SPAN_BLOCKED
				  ? merge_sleep(report->stream->merge, run->index).last_ns
				  : UINT64_MAX);
		if (!report->is_selected[run->index] || !lifetime(thread))
			continue;
		off_cpu->ranking[off_cpu->count++] = *run;
		off_cpu->total.run_ns += thread->run_ns;
		off_cpu->total.blocked_ns += thread->blocked_ns;
		off_cpu->total.preempted_ns += thread->preempted_ns;
	}
	return err;
}

static int write_threads(const struct off_cpu *off_cpu)
{
	struct trace_report *report = off_cpu->report;

	for (size_t i = 0; i < off_cpu->count; i++) {
		const struct thread_times *thread = &off_cpu->threads[off_cpu->ranking[i].index];
		struct field row[COLUMNS] = {
			[COLUMN_RUN_NS] = field_whole(thread->run_ns),
			[COLUMN_BLOCKED_NS] = field_whole(thread->blocked_ns),
			[COLUMN_PREEMPTED_NS] = field_whole(thread->preempted_ns),
		};

		if (off_cpu->cannot_tell) {
			row[COLUMN_BLOCKED_NS] = row[COLUMN_PREEMPTED_NS] =
				(struct field){ .type = FIELD_NULL };
			row[COLUMN_REASON] = field_text(off_cpu->cannot_tell);
		}
		report_put_source(report, off_cpu->ranking[i].index, row);
		report_record(report, "thread", row);
	}
	return report->page.err;
}

static const char *describe(struct trace_report *report, const struct thread_times *times,
			    const char *whose, const char *verb)
{
	return page_printf(&report->page,
			   "ran for %s of %s time, %s blocked for %s and preempted for %s",
			   report_share_text(report, times->run_ns, lifetime(times)), whose, verb,
			   report_share_text(report, times->blocked_ns, lifetime(times)),
			   report_share_text(report, times->preempted_ns, lifetime(times)));
}

static void add_finding(const struct off_cpu *off_cpu)
{
	struct trace_report *report = off_cpu->report;
	const uint32_t busiest = off_cpu->ranking->index;
	struct text text = { 0 };

	if (off_cpu->count == 1 || off_cpu->total.run_ns)
		text_printf(&text,
			    off_cpu->count > 1 ? "The busiest thread, %s, %s.\n"
					       : "Thread %s %s.\n",
			    report_source_text(report, busiest),
			    describe(report, &off_cpu->threads[busiest], "its", "was"));
	if (off_cpu->count > 1)
		text_printf(&text, "Together, the %zu threads %s.\n", off_cpu->count,
			    describe(report, &off_cpu->total, "their", "were"));
	if (off_cpu->total.blocked_ns)
		text_add(&text, "Blocked time includes the wait for a CPU after a wake-up.\n");
	if (hwt_merge_lost(report->stream->merge))
		text_add(&text, "These are estimates: where records were lost, the recording "
				"cannot tell the three apart.");
	page_add_findings(&report->page, page_take_text(&report->page, &text));
}

static const char **fill_row(struct trace_report *report, const char **cell, const char *name,
			     const struct thread_times *times)
{
	*cell++ = name;
	*cell++ = report_length_text(report, times->run_ns);
	*cell++ = report_length_text(report, times->blocked_ns);
	*cell++ = report_length_text(report, times->preempted_ns);
	return cell;
}

static int draw_threads(const struct off_cpu *off_cpu)
{
	static const struct chart_column columns[] = {
		{ "thread", false },
		{ "running", true },
		{ "blocked", true },
		{ "preempted", true },
	};
	struct trace_report *report = off_cpu->report;
	struct chart_page *page = &report->page;
	const size_t top = ranking_top(report, off_cpu->count, NULL);
	const char **cells = page_array(page, (top + 1) * ARRAY_SIZE(columns), sizeof(*cells));
	const char **cell = cells;
	const struct chart chart = {
		CHART_TABLE, "Where each thread's time went",
		"A preempted thread could have run on, and waited for a CPU. A blocked one gave "
		"up its CPU, to sleep or to wait for I/O or a lock, and counts as blocked until it "
		"runs again.",
		.table = { columns, ARRAY_SIZE(columns), cells, top + (off_cpu->count > 1) }
	};

	if (!cells)
		return page->err;
	if (off_cpu->cannot_tell)
		return page_add_finding(
			page, page_printf(page, "The threads ran for %s. This trace %s.",
					  report_length_text(report, off_cpu->total.run_ns),
					  off_cpu->cannot_tell));
	for (size_t i = 0; i < top; i++) {
		const uint32_t source = off_cpu->ranking[i].index;

		cell = fill_row(report, cell, report_source_text(report, source),
				&off_cpu->threads[source]);
	}
	fill_row(report, cell, "all", &off_cpu->total);
	add_finding(off_cpu);
	return page_add_chart(page, &chart);
}

int report_off_cpu(struct trace_report *report)
{
	struct chart_page *page = &report->page;
	struct off_cpu off_cpu = { report };
	int err;

	if (report->stream->to < report->stream->from)
		return 0;
	if (!report->has_switches) {
		if (report->points && hwt_merge_clock(report->stream->merge) == HWT_CLOCK_NS)
			page_add_note(page, "Without both switch-in and switch-out, this trace "
					    "cannot tell running, blocked and preempted time "
					    "apart. 'hwtally trace record' records them.");
		return page->err;
	}
	off_cpu.cannot_tell = find_obstacle(report);
	off_cpu.threads = page_array(page, report->source_count, sizeof(*off_cpu.threads));
	off_cpu.ranking = page_array(page, report->source_count, sizeof(*off_cpu.ranking));
	err = page->err ?: add_up(&off_cpu);
	if (err || !off_cpu.count)
		return err;
	report->has_spans = true;
	return report->is_drawn ? draw_threads(&off_cpu) : write_threads(&off_cpu);
}
