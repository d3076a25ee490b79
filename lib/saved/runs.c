/* SPDX-License-Identifier: MIT */
/* Which run each saved frame is of. Appended files, and those of version 1.0, do not say. */
#include <sys/param.h>

#include "base/match.h"
#include "saved/reader.h"

enum {
	MOST_HELD_FRAMES = 8
};

/* The last frame of one host, rank, benchmark and point of a sweep. */
struct last_frame {
	unsigned int number; /* of its run in the whole file, from 1 */
	unsigned int earlier_runs; /* how far `number` is ahead of the file's own numbering */
	uint64_t measurement;
	struct saved_span span;
	uint64_t raw_sum;
};

/* Version 1.0 wrote the runs of stat -r 0 exactly as it wrote a query and the final total. */
static bool is_unnumbered_total(const struct hwt_frame *frame, const struct saved_span *span)
{
	return !span->has_start && !span->run && !span->is_stream && !span->is_perf &&
	       !(frame->split & (BY(REGION) | BY(BENCHMARK)));
}

static bool has_fallen(const struct hwt_reading *earlier, const struct hwt_reading *later)
{
	if (earlier->name != later->name || !reading_is_cumulative(earlier) ||
	    labels_compare(&earlier->labels, &later->labels, ALL_LABELS))
		return false;
	if (earlier->has_count && later->has_count)
		return later->count.raw < earlier->count.raw ||
		       later->count.enabled_ns < earlier->count.enabled_ns;
	return !earlier->status && !later->status && later->value < earlier->value;
}

/* The totals of one run never fall, and a process exits in one run only. */
static enum saved_totals compare_totals(const struct held_frame *earlier,
					const struct held_frame *later)
{
	const struct hwt_frame *a = &earlier->frame;
	const struct hwt_frame *b = &later->frame;
	const struct labels *first = &a->readings.items->labels;

	if (!is_unnumbered_total(a, &earlier->frame_span) ||
	    !is_unnumbered_total(b, &later->frame_span) ||
	    earlier->frame_span.time_ns == later->frame_span.time_ns ||
	    labels_compare(first, &b->readings.items->labels, BY_ORIGIN))
		return TOTALS_UNEXAMINED;
	if (later->frame_span.time_ns < earlier->frame_span.time_ns)
		return TOTALS_OF_RUNS;
	for (size_t i = 0; i < b->readings.count; i++) {
		const struct hwt_reading *reading = &b->readings.items[i];

		if (labels_have(first, HWT_LABEL_PID) &&
		    !labels_compare(first, &reading->labels, BY(PID)) &&
		    match_equal(labels_text(&reading->labels, HWT_LABEL_STATE), "exited"))
			return TOTALS_OF_ONE_RUN;
		/* Counts move between the rows of tasks. */
		if (i < a->readings.count && !(b->split & (BY(PID) | BY(COMM))) &&
		    has_fallen(&a->readings.items[i], reading))
			return TOTALS_OF_RUNS;
	}
	return TOTALS_UNEXAMINED;
}

/* For totals that only rise. Only stat can be queried, and its runs last about equally long. */
static enum saved_totals guess_totals(const struct hwt_reader *reader)
{
	const uint64_t first_ns = reader->held.items->frame_span.time_ns;

	if (!match_equal(reader->meta.command, "stat"))
		return TOTALS_OF_RUNS;
	vec_for_each(held, &reader->held) {
		if (is_unnumbered_total(&held->frame, &held->frame_span) &&
		    held->frame_span.time_ns > first_ns + first_ns / 4)
			return TOTALS_PERHAPS_OF_ONE_RUN;
	}
	return TOTALS_OF_RUNS;
}

int runs_hold_frame(struct hwt_reader *reader)
{
	const struct held_frame new = { reader->frame, reader->frame_span, reader->damaged_lines };

	if (reader->totals ||
	    (!reader->held.count && !is_unnumbered_total(&new.frame, &new.frame_span)))
		return 0;
	for (size_t i = 0; !reader->totals && i < reader->held.count; i++)
		reader->totals = compare_totals(&reader->held.items[i], &new);
	/* --append adds no heading to a CSV, so another run may follow a query's. */
	if (reader->totals == TOTALS_OF_ONE_RUN && !reader->meta.command)
		reader->totals = TOTALS_PERHAPS_OF_ONE_RUN;
	if (vec_push(&reader->held, new))
		return -ENOMEM;
	reader->frame = (struct hwt_frame){ 0 };
	if (!reader->totals &&
	    (reader->pending != SAVED_READINGS || reader->held.count == MOST_HELD_FRAMES))
		reader->totals = guess_totals(reader);
	return 1;
}

bool runs_take_held(struct hwt_reader *reader)
{
	struct held_frame *held = reader->held.items;

	if (!reader->held.count || !reader->totals)
		return false;
	vec_free(&reader->frame.readings);
	reader->frame = held->frame;
	reader->frame_span = held->frame_span;
	reader->damaged_lines = held->damaged_lines;
	memmove(held, held + 1, --reader->held.count * sizeof(*held));
	return true;
}

/* compare --save once wrote a frame for each run, without its number. */
static bool is_old_compare_run(const struct hwt_reader *reader)
{
	const struct hwt_reading *first = reader->frame.readings.items;

	return !reader->frame_span.has_start && first->kind != HWT_READING_RATIO &&
	       (first->labels.present & (BY(BENCHMARK) | BY(STATISTIC))) == BY(BENCHMARK);
}

static bool is_total_of_one_run(const struct hwt_reader *reader)
{
	return is_unnumbered_total(&reader->frame, &reader->frame_span) &&
	       (reader->totals == TOTALS_OF_ONE_RUN || reader->totals == TOTALS_PERHAPS_OF_ONE_RUN);
}

/* It never falls within a run. A query can choose among tasks, so their frames have 0. */
static uint64_t sum_raw_counts(const struct hwt_frame *frame)
{
	uint64_t sum = 0;

	vec_for_each(reading, &frame->readings)
		sum += reading->has_count ? reading->count.raw : 0;
	return frame->split & (BY(PID) | BY(COMM)) ? 0 : sum;
}

/* For a later total of a measurement. Any run of stat's counters may have been queried. */
static void remark_on_guess(struct hwt_reader *reader)
{
	const bool may_be_stat = !reader->meta.command || !strcmp(reader->meta.command, "stat");

	vec_for_each(reading, &reader->frame.readings) {
		if (reading->has_count && may_be_stat && reader->totals != TOTALS_OF_ONE_RUN)
			remarks_add(
				&reader->frame.remarks, REMARK_RUNS_AMBIGUOUS,
				"the file does not say whether this total is of another run, or "
				"contains the one before it");
	}
}

/* Whether the frame is of a later run than @last, although the file's numbers do not say so. */
static bool restarts(struct hwt_reader *reader, const struct last_frame *last)
{
	const struct saved_span *span = &reader->frame_span;
	const bool is_another = reader->measurement != last->measurement;

	if (span->run != last->span.run)
		return last->earlier_runs + MAX(span->run, 1) <= last->number;
	if (span->time_ns < last->span.time_ns || (span->is_perf && is_another))
		return true;
	if (span->is_stream && span->span == HWT_SPAN_TOTAL)
		return false;
	/* Only the first interval of a run reaches back to its start. */
	if (span->is_stream)
		return span->time_ns == last->span.time_ns
			       ? span->unix_ns != last->span.unix_ns
			       : reader->frame.elapsed.ns >= span->time_ns;
	if (is_another || span->run)
		return is_another;
	/* CSV has no heading for each run, and report copies the totals of several files. */
	if (!is_unnumbered_total(&reader->frame, span))
		return !reader->meta.command || !strcmp(reader->meta.command, "report") ||
		       is_old_compare_run(reader);
	if (span->time_ns != last->span.time_ns &&
	    (reader->totals != TOTALS_OF_RUNS || sum_raw_counts(&reader->frame) >= last->raw_sum))
		remark_on_guess(reader);
	return !is_total_of_one_run(reader);
}

/* Whether the first rows all come again, in order, up to the end. {a,b},{a,c} does not repeat. */
static bool repeats_rows(const struct hwt_frame *frame)
{
	const struct hwt_reading *rows = frame->readings.items;
	size_t matched = 0;

	for (size_t i = 1; i < frame->readings.count; i++) {
		const bool is_same =
			rows[i].name == rows[matched].name &&
			!labels_compare(&rows[i].labels, &rows[matched].labels, ALL_LABELS);

		matched = is_same ? matched + 1 : 0;
	}
	return 2 * matched >= frame->readings.count;
}

int runs_number_frame(struct hwt_reader *reader)
{
	const struct saved_span *span = &reader->frame_span;
	struct hwt_frame *frame = &reader->frame;
	const uint64_t origin = (uintptr_t)reader->meta.host + ((uint64_t)reader->meta.rank << 32);
	const int64_t id =
		labels_hash_interned(origin, &frame->readings.items->labels,
				     BY_ORIGIN | BY(BENCHMARK) | BY(PARAMETER) | BY(STATISTIC));
	const unsigned int own = MAX(span->run, 1);
	struct last_frame *last;

	reader->runs.record_size = sizeof(*last);
	last = idmap_add(&reader->runs, id);
	if (!last)
		return -ENOMEM;
	frame->start_ns = span->start_ns;
	/* -x and -j put nothing between the totals of stat -r 0, or after that of a query. */
	if (span->is_perf && !span->is_stream && repeats_rows(frame))
		remarks_add(
			&frame->remarks, REMARK_RUNS_AMBIGUOUS,
			"rows that repeat are not added: the file does not say whether they are "
			"runs, queries or events given twice; save runs with --format csv");
	/* Each process reports its regions by itself, on a clock of its own. */
	if (!(frame->split & BY(REGION))) {
		if (last->number && restarts(reader, last))
			*last = (struct last_frame){ .earlier_runs = last->number };
		if (span->is_perf && span->is_stream) {
			frame->start_ns = span->span == HWT_SPAN_INTERVAL ? last->span.time_ns : 0;
			frame->elapsed.ns = span->time_ns - frame->start_ns;
		}
		last->number = last->earlier_runs + own;
		last->measurement = reader->measurement;
		last->span = *span;
		last->raw_sum = sum_raw_counts(frame);
	}
	if (span->run || last->earlier_runs || is_old_compare_run(reader) ||
	    is_total_of_one_run(reader))
		frame->run = last->earlier_runs + own;
	if (!span->has_start && span->span == HWT_SPAN_INTERVAL)
		frame->start_ns = span->time_ns - MIN(span->time_ns, frame->elapsed.ns);
	return 0;
}
