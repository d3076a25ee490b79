/* SPDX-License-Identifier: MIT */
/* From the threads' logs to a frame: for each region its sums, and then each thread's part. */
#include <inttypes.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "base/match.h"
#include "instrument/region.h"
#include "instrument/trace.h"
#include "kernel/timer.h"

enum {
	/* A thread may have been stopped for good in the middle of an end. */
	MOST_TRIES = 100000,
	BATCH_READINGS = 8000,
};

/* One region in one thread. */
struct region_part {
	const struct region_log *log;
	const struct region *region;
	uint64_t *words;
	uint64_t calls;
	struct caveat caveat;
};

typedef VEC(struct region_part) region_part_vec;

/* The readings of a region beside its events. */
struct calls_and_time {
	struct hwt_reading calls;
	struct hwt_reading time;
};

struct region_reporter {
	struct hwt_frame *frame;
	struct thread_plan *thread_plan;
	pid_t pid;
};

static int compare_parts(const void *left, const void *right)
{
	const struct region_part *a = left;
	const struct region_part *b = right;
	const int order = strverscmp(a->region->name, b->region->name);

	return order ? order : (a->log->tid > b->log->tid) - (a->log->tid < b->log->tid);
}

/* Reads the seqlock. */
static void copy_totals(struct region_part *part)
{
	const struct region *region = part->region;

	for (int try = 0; try < MOST_TRIES; try++) {
		const uint64_t version = SHARED(region->version);

		for (size_t i = 0; i < part->log->reader.words; i++)
			part->words[i] = SHARED(region->totals[i]);
		part->calls = version / 2;
		if (version % 2 == 0 && version == SHARED(region->version))
			return;
		if (version % 2)
			sched_yield();
	}
	part->caveat =
		(struct caveat){ HWT_STATUS_NOT_COUNTED,
				 "the thread was stopped in the middle of hwt_region_end()" };
}

static struct caveat qualify_calls(const struct region *region)
{
	const unsigned int misuses = SHARED(region->misuses);

	if (misuses & 1U << MISUSE_NO_ROOM)
		return (struct caveat){
			HWT_STATUS_PARTIAL,
			"a call found no room, and is left out; end each region that "
			"is begun"
		};
	if (misuses & 1U << MISUSE_NO_BEGIN)
		return (struct caveat){
			HWT_STATUS_PARTIAL,
			"the region was ended without a begin; call both in the same "
			"thread and process"
		};
	if (SHARED(region->depth))
		return (struct caveat){ HWT_STATUS_PARTIAL,
					"a call of the region had not ended, and is left out" };
	if (misuses & 1U << MISUSE_CROSSED)
		return (struct caveat){
			HWT_STATUS_OK, "the region crossed another, so neither includes the other; "
				       "end the inner one first"
		};
	return (struct caveat){ HWT_STATUS_OK, NULL };
}

static void fill_totals(const struct thread_plan *thread_plan, const struct region_part *part,
			struct place_totals *totals, struct calls_and_time *extras)
{
	const size_t index = thread_plan->events->list.count;
	const uint64_t *words = part->words;
	struct caveat caveat = part->caveat;

	extras->calls = (struct hwt_reading){ .name = "calls",
					      .unit = "",
					      .source = "region",
					      .index = index,
					      .role = ROLE_REGION,
					      .status = caveat.status,
					      .reason = caveat.reason };
	reading_set_whole(&extras->calls, part->calls);

	/* Inner calls of a recursion may have ended, but only the outermost adds anything. */
	if (caveat.status == HWT_STATUS_PARTIAL && !words[SAMPLE_CLOCK])
		caveat.status = HWT_STATUS_NOT_COUNTED;
	extras->time = extras->calls;
	extras->time.name = "time";
	extras->time.unit = "ns";
	extras->time.index = index + 1;
	extras->time.status = caveat.status;
	reading_set_whole(&extras->time, user_clock_ns(words[SAMPLE_CLOCK]));
	extras->calls.node.parent = SHARED(part->region->parent)->name;

	thread_reader_fill_totals(&part->log->reader, thread_plan, words, totals);
	totals->caveat = caveat;
}

static int add_row(struct region_reporter *reporter, struct hwt_reading row,
		   const struct region_part *part, bool is_sum)
{
	row.elapsed_ns = reporter->thread_plan->aggregator.frame.elapsed.ns;
	labels_set_text(&row.labels, HWT_LABEL_REGION, part->region->name);
	labels_set_number(&row.labels, HWT_LABEL_PID, reporter->pid);
	if (!is_sum) {
		labels_set_number(&row.labels, HWT_LABEL_TID, part->log->tid);
		labels_set_text(&row.labels, HWT_LABEL_COMM, part->log->comm);
	}
	return vec_push(&reporter->frame->readings, row);
}

/* Adds the rows of the sum of @count threads. */
static int add_place(struct region_reporter *reporter, const struct region_part *parts,
		     size_t count, bool is_sum)
{
	struct aggregator *aggregator = &reporter->thread_plan->aggregator;
	const bool has_times = !reporter->thread_plan->events->simulates;
	struct calls_and_time sum = { 0 };
	int err = thread_plan_set_places(reporter->thread_plan, count);

	for (size_t i = 0; !err && i < count; i++) {
		struct calls_and_time extras;

		fill_totals(reporter->thread_plan, &parts[i], aggregator->places.items[i],
			    i ? &extras : &sum);
		if (i) {
			reading_add(&sum.calls, &extras.calls);
			reading_add(&sum.time, &extras.time);
			if (!match_equal(sum.calls.node.parent, extras.calls.node.parent))
				sum.calls.node.parent = NULL;
		}
	}
	aggregator->frame.elapsed.ns = has_times ? sum.time.whole : 0;
	if (!err)
		err = aggregator_read(aggregator, (struct caveat){ HWT_STATUS_OK, NULL });
	for (size_t i = 0; !err && i < aggregator->frame.readings.count; i++)
		err = add_row(reporter, aggregator->frame.readings.items[i], parts, is_sum);
	if (!err)
		err = add_row(reporter, sum.calls, parts, is_sum);
	return err || !has_times ? err : add_row(reporter, sum.time, parts, is_sum);
}

/* Each thread's totals are copied once, so that the sums match its rows even while it runs. */
static int list_parts(const struct region_registry *registry, struct arena *arena,
		      region_part_vec *parts)
{
	for (const struct region_log *log = registry->newest; log; log = log->older) {
		for (const struct region *region = SHARED(log->newest); region;
		     region = region->older) {
			uint64_t *words = arena_alloc(arena, log->reader.words * sizeof(*words));

			if (!words || vec_push(parts, (struct region_part){
							      log, region, words,
							      .caveat = qualify_calls(region) }))
				return -ENOMEM;
			copy_totals(vec_last(parts));
		}
	}
	vec_sort(parts, compare_parts);
	return 0;
}

static int make_remark(struct text *remark, const struct region_registry *registry)
{
	static const char *const kinds[MISUSE_KINDS] = {
		[MISUSE_NO_NAME] = "region calls with a null or empty name",
		[MISUSE_NO_BEGIN] = "ends without a begin",
		[MISUSE_CROSSED] = "crossed regions",
		[MISUSE_NO_ROOM] = "region calls that found no room",
	};

	text_truncate(remark, 0);
	text_add(remark, text_string(&registry->variable_error));
	for (size_t kind = 0; kind < MISUSE_KINDS; kind++) {
		uint64_t count = kind == MISUSE_NO_ROOM ? registry->unlogged : 0;

		for (const struct region_log *log = registry->newest; log; log = log->older)
			count += SHARED(log->misuses[kind]);
		if (count)
			text_printf(remark, "%s%s: %" PRIu64, remark->length ? "; " : "",
				    kinds[kind], count);
	}
	return text_check(remark);
}

/* Records carry a remark only on their readings, so there must be one. */
static int add_empty_row(struct hwt_frame *frame, size_t index)
{
	struct hwt_reading row = { .name = "calls",
				   .unit = "",
				   .source = "region",
				   .index = index,
				   .status = HWT_STATUS_NOT_COUNTED,
				   .reason = "no region was entered" };

	labels_set_number(&row.labels, HWT_LABEL_PID, getpid());
	return vec_push(&frame->readings, row);
}

int region_report_make(struct region_report *report, struct region_registry *registry,
		       struct hwt_writer *writer)
{
	struct hwt_frame *frame = &report->frame;
	struct region_reporter reporter = { frame, &registry->thread_plan, getpid() };
	region_part_vec parts = { 0 };
	struct arena arena = { 0 };
	int err = list_parts(registry, &arena, &parts);

	frame->readings.count = 0;
	frame->split = HWT_BY(HWT_LABEL_REGION);
	frame->time_ns = perf_now_ns() - registry->started_ns;
	frame->elapsed.ns = registry->events->simulates ? 0 : frame->time_ns;
	frame->unix_ns = timer_unix_ns();
	if (!err)
		err = make_remark(&report->remark, registry);
	frame->remarks.count = 0;
	if (!err)
		err = trace_describe_dropped(&report->dropped_points);
	if (report->remark.length)
		remarks_add(&frame->remarks, "regions_incomplete", text_string(&report->remark));
	if (report->dropped_points.length)
		remarks_add(&frame->remarks, "points_dropped",
			    text_string(&report->dropped_points));
	for (size_t first = 0, end = 0; !err && first < parts.count; first = end) {
		const char *name = parts.items[first].region->name;

		while (end < parts.count && !strcmp(parts.items[end].region->name, name))
			end++;
		err = add_place(&reporter, &parts.items[first], end - first, true);
		for (size_t i = first; !err && i < end; i++)
			err = add_place(&reporter, &parts.items[i], 1, false);
		if (!err && writer && frame->readings.count >= BATCH_READINGS &&
		    end < parts.count) {
			err = hwt_writer_write(writer, frame);
			frame->readings.count = 0;
		}
	}
	if (!err && frame->remarks.count && !parts.count)
		err = add_empty_row(frame, registry->events->list.count);
	if (!err && writer)
		err = hwt_writer_write(writer, frame);
	vec_free(&parts);
	arena_free(&arena);
	return err;
}

void region_report_free(struct region_report *report)
{
	vec_free(&report->frame.readings);
	text_free(&report->remark);
	text_free(&report->dropped_points);
}
