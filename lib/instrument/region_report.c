/* SPDX-License-Identifier: MIT */
/* From the threads' logs to a frame: for each region its sums, and then each thread's share. */
#include <inttypes.h>
#include <sched.h>
#include <unistd.h>

#include "instrument/region.h"
#include "instrument/trace.h"
#include "kernel/timer.h"

enum {
	/* A thread may have been stopped for good in the middle of an end. */
	MOST_TRIES = 100000,
	PART_READINGS = 8000,
};

/* One region in one thread. */
struct share {
	const struct region_log *log;
	const struct region *region;
	uint64_t *words;
	uint64_t calls;
	struct caveat caveat;
};

typedef VEC(struct share) share_vec;

/* What a share or a sum of them has beside its events. */
struct extras {
	struct hwt_reading calls;
	struct hwt_reading time;
};

struct reporter {
	struct hwt_frame *frame;
	struct kit *kit;
	pid_t pid;
};

static int compare_shares(const void *left, const void *right)
{
	const struct share *a = left;
	const struct share *b = right;
	const int order = strverscmp(a->region->name.text, b->region->name.text);

	return order ? order : (a->log->tid > b->log->tid) - (a->log->tid < b->log->tid);
}

/* Returns false if the thread never stood still. */
static bool copy_totals(struct share *share)
{
	const struct region *region = share->region;

	for (int try = 0; try < MOST_TRIES; try++) {
		const uint64_t version = SHARED(region->version);

		for (size_t i = 0; i < share->log->probe.words; i++)
			share->words[i] = SHARED(region->totals[i]);
		share->calls = version / 2;
		if (version % 2 == 0 && version == SHARED(region->version))
			return true;
		if (version % 2)
			sched_yield();
	}
	return false;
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

static void fill_totals(const struct kit *kit, const struct share *share,
			struct place_totals *totals, struct extras *extras)
{
	const size_t index = kit->events->list.count;
	const uint64_t *words = share->words;
	struct caveat caveat = share->caveat;

	extras->calls = (struct hwt_reading){ .name = "calls",
					      .unit = "",
					      .source = "region",
					      .index = index,
					      .kind = HWT_READING_LEVEL,
					      .status = caveat.status,
					      .reason = caveat.reason };
	reading_set_whole(&extras->calls, share->calls);

	/* Inner calls of a recursion may have ended, but only the outermost adds anything. */
	if (caveat.status == HWT_STATUS_PARTIAL && !words[SAMPLE_CLOCK])
		caveat.status = HWT_STATUS_NOT_COUNTED;
	extras->time = extras->calls;
	extras->time.name = "time";
	extras->time.unit = "ns";
	extras->time.index = index + 1;
	extras->time.status = caveat.status;
	reading_set_whole(&extras->time, user_clock_ns(words[SAMPLE_CLOCK]));

	probe_fill_totals(&share->log->probe, kit, words, totals);
	totals->caveat = caveat;
}

static int add_row(struct reporter *reporter, struct hwt_reading row, const struct share *share,
		   bool is_sum, uint64_t elapsed_ns)
{
	row.elapsed_ns = elapsed_ns;
	labels_set_text(&row.labels, HWT_LABEL_REGION, share->region->name.text);
	labels_set_number(&row.labels, HWT_LABEL_PID, reporter->pid);
	if (!is_sum) {
		labels_set_number(&row.labels, HWT_LABEL_TID, share->log->tid);
		labels_set_text(&row.labels, HWT_LABEL_COMM, share->log->comm);
	}
	return vec_push(&reporter->frame->readings, row);
}

/* Adds the rows of the ledger, whose sheets have been filled in. */
static int add_rows(struct reporter *reporter, const struct share *share, bool is_sum,
		    const struct extras *extras)
{
	struct aggregator *aggregator = &reporter->kit->aggregator;
	const uint64_t ns = extras->time.whole;
	int err;

	aggregator->frame.elapsed.ns = ns;
	err = aggregator_read(aggregator, (struct caveat){ HWT_STATUS_OK, NULL });
	for (size_t i = 0; !err && i < aggregator->frame.readings.count; i++)
		err = add_row(reporter, aggregator->frame.readings.items[i], share, is_sum, ns);
	if (!err)
		err = add_row(reporter, extras->calls, share, is_sum, ns);
	return err ? err : add_row(reporter, extras->time, share, is_sum, ns);
}

/* Makes the ledger the sum of @count shares, and adds its rows. */
static int add_place(struct reporter *reporter, const struct share *shares, size_t count,
		     bool is_sum)
{
	struct aggregator *aggregator = &reporter->kit->aggregator;
	struct extras sum = { 0 };
	int err = kit_set_places(reporter->kit, count);

	for (size_t i = 0; !err && i < count; i++) {
		struct extras extras;

		fill_totals(reporter->kit, &shares[i], aggregator->places.items[i],
			    i ? &extras : &sum);
		if (i) {
			reading_add(&sum.calls, &extras.calls);
			reading_add(&sum.time, &extras.time);
		}
	}
	return err ? err : add_rows(reporter, shares, is_sum, &sum);
}

static int add_region(struct reporter *reporter, const struct share *shares, size_t count)
{
	int err = add_place(reporter, shares, count, true);

	for (size_t i = 0; !err && i < count; i++)
		err = add_place(reporter, &shares[i], 1, false);
	return err;
}

/* Each thread is looked at once, so that the sums are those of its rows even while it runs. */
static int take_share(struct arena *arena, struct share *share)
{
	share->words = arena_alloc(arena, share->log->probe.words * sizeof(uint64_t));
	if (!share->words)
		return -ENOMEM;
	share->caveat = qualify_calls(share->region);
	if (!copy_totals(share))
		share->caveat = (struct caveat){
			HWT_STATUS_NOT_COUNTED,
			"the thread was stopped in the middle of hwt_region_end()"
		};
	return 0;
}

static int list_shares(const struct region_book *book, struct arena *arena, share_vec *shares)
{
	for (const struct region_log *log = book->newest; log; log = log->older) {
		for (const struct region *region = SHARED(log->newest); region;
		     region = region->older) {
			struct share share = { .log = log, .region = region };

			if (take_share(arena, &share) || vec_push(shares, share))
				return -ENOMEM;
		}
	}
	vec_sort(shares, compare_shares);
	return 0;
}

static int make_remark(struct text *remark, const struct region_book *book)
{
	static const char *const kinds[MISUSE_KINDS] = {
		[MISUSE_NO_NAME] = "region calls with a null or empty name",
		[MISUSE_NO_BEGIN] = "ends without a begin",
		[MISUSE_CROSSED] = "crossed regions",
		[MISUSE_NO_ROOM] = "region calls that found no room",
	};

	text_truncate(remark, 0);
	text_add(remark, text_string(&book->fault));
	for (size_t kind = 0; kind < MISUSE_KINDS; kind++) {
		uint64_t count = kind == MISUSE_NO_ROOM ? book->unlogged : 0;

		for (const struct region_log *log = book->newest; log; log = log->older)
			count += SHARED(log->misuses[kind]);
		if (count)
			text_printf(remark, "%s%s: %" PRIu64, remark->length ? "; " : "",
				    kinds[kind], count);
	}
	trace_describe_untold(remark);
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

int region_report_make(struct region_report *report, struct region_book *book,
		       region_part_writer *write, void *context)
{
	struct hwt_frame *frame = &report->frame;
	struct reporter reporter = { frame, &book->kit, getpid() };
	share_vec shares = { 0 };
	struct arena arena = { 0 };
	int err = list_shares(book, &arena, &shares);

	frame->readings.count = 0;
	frame->split = HWT_BY(HWT_LABEL_REGION);
	frame->elapsed.ns = frame->time_ns = perf_now_ns() - book->started_ns;
	frame->unix_ns = timer_unix_ns();
	if (!err)
		err = make_remark(&report->remark, book);
	frame->remarks.count = 0;
	if (report->remark.length)
		remarks_add(&frame->remarks, "regions_incomplete", text_string(&report->remark));
	for (size_t first = 0, end = 0; !err && first < shares.count; first = end) {
		const char *name = shares.items[first].region->name.text;

		while (end < shares.count && !strcmp(shares.items[end].region->name.text, name))
			end++;
		err = add_region(&reporter, &shares.items[first], end - first);
		if (!err && write && frame->readings.count >= PART_READINGS && end < shares.count) {
			err = write(context, frame);
			frame->readings.count = 0;
		}
	}
	if (!err && frame->remarks.count && !shares.count)
		err = add_empty_row(frame, book->events->list.count);
	if (!err && write)
		err = write(context, frame);
	vec_free(&shares);
	arena_free(&arena);
	return err;
}

void region_report_free(struct region_report *report)
{
	vec_free(&report->frame.readings);
	text_free(&report->remark);
}
