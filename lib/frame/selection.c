/* SPDX-License-Identifier: MIT */
#include "frame/selection.h"

#include "frame/join.h"

static int sort(struct selection *selection, const struct hwt_frame *frame)
{
	struct pivot *pivot = &selection->pivot;
	struct pivot_key key;
	int err = pivot_find_key(pivot, selection->sort_key, &key);

	if (err)
		return err;
	if (!selection->keeps_processes_together) {
		pivot_sort_threads(pivot, key);
		return 0;
	}
	err = pivot_add_up(pivot, frame);
	if (!err)
		pivot_sort(pivot, key);
	return err;
}

static void drop_idle(struct pivot *pivot)
{
	vec_for_each(thread, &pivot->threads) {
		if (pivot_is_idle(pivot, *thread))
			*thread = NULL;
	}
}

static void copy_stretch(struct selection *selection, size_t column, size_t first, size_t count)
{
	const struct pivot *pivot = &selection->pivot;
	struct hwt_frame *frame = &selection->frame;

	for (size_t i = first; i < first + count; i++) {
		const struct pivot_line *line = pivot->threads.items[i];
		const struct hwt_reading *cell = line ? pivot_cell(pivot, line, column) : NULL;

		if (cell)
			frame->readings.items[frame->readings.count++] = *cell;
	}
}

static void add_untasked(struct hwt_frame *frame, const struct hwt_reading *reading)
{
	struct hwt_reading *copy = &frame->readings.items[frame->readings.count++];

	*copy = *reading;
	copy->labels.present &= ~(PIVOT_TASK_LABELS | BY(STATE));
}

static void copy_column(struct selection *selection, size_t at)
{
	const struct pivot *pivot = &selection->pivot;
	const struct pivot_column *column = &pivot->columns.items[at];
	struct hwt_frame *frame = &selection->frame;
	const size_t before = frame->readings.count;

	/* The stretches cover all the threads, in whichever way those were sorted. */
	vec_for_each(process, &pivot->processes)
		copy_stretch(selection, at, process->first_thread, process->thread_count);
	/* An event with no line left keeps a row of 0, so that the interval is seen to pass. */
	if (column->whole || frame->readings.count == before)
		add_untasked(frame, column->whole ? column->whole : column->first);
}

/* Makes the pivot, and an empty frame with room for all of @whole. */
static int begin(struct selection *selection, const struct hwt_frame *whole,
		 const struct hwt_frame *counts)
{
	struct hwt_frame empty = *whole;

	if (vec_reserve(&selection->frame.readings, whole->readings.count))
		return -ENOMEM;
	empty.readings = selection->frame.readings;
	empty.readings.count = 0;
	selection->frame = empty;
	return pivot_build(&selection->pivot, counts);
}

int selection_apply(struct selection *selection, const struct hwt_frame **frame)
{
	const struct hwt_frame *whole = *frame;
	const bool drops_idle = selection->drops_idle && whole->span == HWT_SPAN_INTERVAL;
	struct hwt_frame counts;
	int err;

	if (!frame_is_of_tasks(whole) || (!selection->sort_key && !drops_idle))
		return 0;
	counts = frame_counts(whole);
	err = begin(selection, whole, &counts);
	if (!err && selection->sort_key && counts.readings.count)
		err = sort(selection, whole);
	if (err)
		return err;

	if (drops_idle)
		drop_idle(&selection->pivot);
	for (size_t i = 0; i < selection->pivot.columns.count; i++)
		copy_column(selection, i);
	for (size_t i = counts.readings.count; i < whole->readings.count; i++)
		selection->frame.readings.items[selection->frame.readings.count++] =
			whole->readings.items[i];
	*frame = &selection->frame;
	return 0;
}

int selection_add_up(struct selection *selection, const struct hwt_frame **frame)
{
	const struct pivot *pivot = &selection->pivot;
	struct hwt_frame *sums = &selection->frame;
	int err = begin(selection, *frame, *frame);

	if (!err)
		err = pivot_add_up(&selection->pivot, *frame);
	for (size_t i = 0; !err && i < pivot->columns.count; i++) {
		if (pivot_cell(pivot, &pivot->total, i))
			add_untasked(sums, pivot_cell(pivot, &pivot->total, i));
	}
	if (!err)
		err = derivation_prepare(&selection->derivation, sums);
	if (err)
		return err;
	sums->split &= ~(HWT_BY(HWT_LABEL_PID) | HWT_BY(HWT_LABEL_TID));
	derivation_apply(&selection->derivation, sums);
	*frame = sums;
	return 0;
}

void selection_free(struct selection *selection)
{
	pivot_free(&selection->pivot);
	derivation_free(&selection->derivation);
	vec_free(&selection->frame.readings);
}
