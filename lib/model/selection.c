/* SPDX-License-Identifier: MIT */
#include "model/selection.h"

static int sort(struct selection *selection, const struct hwt_frame *frame)
{
	struct pivot *pivot = &selection->pivot;
	struct pivot_key key = { .kind = PIVOT_BY_NOTHING };
	int err = selection->sort_key ? pivot_find_key(pivot, selection->sort_key, &key) : 0;

	if (err || !selection->sort_key)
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

/* An event with no line left still has a row, so that the interval is seen to have passed. */
static struct hwt_reading nothing_of(const struct pivot_column *column)
{
	struct hwt_reading none = *column->first;

	none.labels.present &=
		HWT_BY(HWT_LABEL_PMU) | HWT_BY(HWT_LABEL_CGROUP) | HWT_BY(HWT_LABEL_LEVEL);
	return none;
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
	if (column->whole)
		frame->readings.items[frame->readings.count++] = *column->whole;
	else if (frame->readings.count == before)
		frame->readings.items[frame->readings.count++] = nothing_of(column);
}

int selection_apply(struct selection *selection, const struct hwt_frame **frame)
{
	const struct hwt_frame *whole = *frame;
	const bool drops_idle = selection->drops_idle && whole->span == HWT_SPAN_INTERVAL;
	struct hwt_frame chosen = *whole;
	int err;

	if (!frame_is_of_tasks(whole) || (!selection->sort_key && !drops_idle))
		return 0;
	err = pivot_build(&selection->pivot, whole);
	if (!err)
		err = sort(selection, whole);
	if (!err)
		err = vec_reserve(&selection->frame.readings, whole->readings.count);
	if (err)
		return err;

	if (drops_idle)
		drop_idle(&selection->pivot);
	chosen.readings = selection->frame.readings;
	chosen.readings.count = 0;
	selection->frame = chosen;
	for (size_t i = 0; i < selection->pivot.columns.count; i++)
		copy_column(selection, i);
	*frame = &selection->frame;
	return 0;
}

void selection_free(struct selection *selection)
{
	pivot_free(&selection->pivot);
	vec_free(&selection->frame.readings);
}
