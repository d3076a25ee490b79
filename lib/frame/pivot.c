/* SPDX-License-Identifier: MIT */
/* Finding the columns, lines and processes of a frame. */
#include "frame/pivot.h"

#include <string.h>

#define OF_TASK (HWT_BY(HWT_LABEL_PID) | HWT_BY(HWT_LABEL_TID) | HWT_BY(HWT_LABEL_COMM))
#define OF_COLUMN (HWT_BY(HWT_LABEL_PMU) | HWT_BY(HWT_LABEL_CGROUP))
#define NOWHERE SIZE_MAX

static bool is_in_column(const struct hwt_reading *reading, const struct pivot_column *column)
{
	const struct hwt_reading *first = column->first;

	return reading->index == first->index &&
	       (!((reading->labels.present | first->labels.present) & OF_COLUMN) ||
		!labels_compare(&reading->labels, &first->labels, OF_COLUMN));
}

/* The search starts at the column of the reading before, which is nearly always the one. */
static size_t find_column(const struct pivot *pivot, const struct hwt_reading *reading, size_t from)
{
	for (size_t i = 0, at = from; i < pivot->columns.count; i++) {
		if (is_in_column(reading, &pivot->columns.items[at]))
			return at;
		at = at + 1 < pivot->columns.count ? at + 1 : 0;
	}
	return NOWHERE;
}

static int list_columns(struct pivot *pivot, const struct hwt_frame *frame)
{
	size_t column = 0;

	pivot->columns.count = 0;
	vec_for_each(reading, &frame->readings) {
		column = find_column(pivot, reading, column);
		if (column != NOWHERE)
			continue;
		column = pivot->columns.count;
		if (vec_push(&pivot->columns, (struct pivot_column){ .first = reading }))
			return -ENOMEM;
	}
	return 0;
}

static int add_cells(struct pivot *pivot, struct pivot_line *line)
{
	line->first_cell = pivot->cells.count;
	if (vec_reserve(&pivot->cells, pivot->cells.count + pivot->columns.count))
		return -ENOMEM;
	for (size_t i = 0; i < pivot->columns.count; i++)
		pivot->cells.items[pivot->cells.count++] = NULL;
	return 0;
}

static int id_of(const struct labels *labels, enum hwt_label label)
{
	return labels_have(labels, label) ? (int)labels->values[label].number : PIVOT_NO_ID;
}

static bool has_room_for(const struct pivot *pivot, size_t at, const struct labels *labels,
			 size_t column)
{
	const struct pivot_line *line = &pivot->lines.items[at];
	const char *comm;

	if (line->tid != id_of(labels, HWT_LABEL_TID) ||
	    line->pid != id_of(labels, HWT_LABEL_PID) || pivot_cell(pivot, line, column))
		return false;
	comm = labels_text(labels, HWT_LABEL_COMM);
	return comm == line->comm || (comm && line->comm && !strcmp(comm, line->comm));
}

/* Gets the line for a reading that is not where the column before had it, or makes one. */
static int find_line(struct pivot *pivot, const struct labels *labels, size_t column, size_t *at)
{
	struct pivot_line line = {
		.pid = id_of(labels, HWT_LABEL_PID),
		.tid = id_of(labels, HWT_LABEL_TID),
		.comm = labels_text(labels, HWT_LABEL_COMM),
		.has_exited = labels_have(labels, HWT_LABEL_STATE),
	};
	const int64_t id = (int64_t)(line.tid == PIVOT_NO_ID ? line.pid : line.tid) - PIVOT_NO_ID;
	size_t *first_plus_one = idmap_add(&pivot->by_id, id);

	if (!first_plus_one)
		return -ENOMEM;
	/* An id that was reused has several lines, which the first column only makes. */
	if (column && *first_plus_one) {
		for (*at = *first_plus_one - 1; *at < pivot->lines.count; ++*at) {
			if (has_room_for(pivot, *at, labels, column))
				return 0;
		}
	}
	*at = pivot->lines.count;
	if (!*first_plus_one)
		*first_plus_one = *at + 1;
	return add_cells(pivot, &line) ? -ENOMEM : vec_push(&pivot->lines, line);
}

static int list_lines(struct pivot *pivot, const struct hwt_frame *frame)
{
	size_t column = 0;
	size_t at = 0;

	idmap_clear(&pivot->by_id);
	vec_for_each(reading, &frame->readings) {
		const struct labels *labels = &reading->labels;
		const size_t former = column;

		column = find_column(pivot, reading, column);
		if (!(labels->present & OF_TASK)) {
			pivot->columns.items[column].whole = reading;
			continue;
		}
		if (column != former)
			at = 0;
		if ((at >= pivot->lines.count || !has_room_for(pivot, at, labels, column)) &&
		    find_line(pivot, labels, column, &at))
			return -ENOMEM;
		pivot->cells.items[pivot->lines.items[at++].first_cell + column] = reading;
		pivot->columns.items[column].has_values |= reading_has_value(reading);
	}
	return 0;
}

/* The latest process of a pid. */
struct known_process {
	size_t place_plus_one;
	bool has_leader;
};

static int assign_process(struct pivot *pivot, struct pivot_line *line, bool of_threads)
{
	const bool is_leader = !of_threads || line->tid == line->pid;
	struct known_process unknown = { 0 };
	struct known_process *known =
		line->pid < 0 ? &unknown : idmap_add(&pivot->by_id, line->pid);
	struct pivot_process *process;

	if (!known)
		return -ENOMEM;
	/* A second first thread means that the pid was reused. */
	if (!known->place_plus_one || (is_leader && known->has_leader)) {
		struct pivot_process fresh = { .sum = *line };

		fresh.sum.tid = PIVOT_NO_ID;
		fresh.sum.process = pivot->processes.count;
		if (add_cells(pivot, &fresh.sum) || vec_push(&pivot->processes, fresh))
			return -ENOMEM;
		*known = (struct known_process){ pivot->processes.count, false };
	}
	known->has_leader |= is_leader;
	line->process = known->place_plus_one - 1;
	process = &pivot->processes.items[line->process];
	process->thread_count++;
	if (is_leader)
		process->sum.comm = line->comm;
	if (line->tid != PIVOT_NO_ID)
		process->sum.has_exited &= line->has_exited;
	return 0;
}

static int list_processes(struct pivot *pivot, bool of_threads)
{
	idmap_clear(&pivot->by_id);
	vec_for_each(line, &pivot->lines) {
		if (assign_process(pivot, line, of_threads))
			return -ENOMEM;
	}
	if (vec_reserve(&pivot->threads, pivot->lines.count))
		return -ENOMEM;

	vec_for_each(process, &pivot->processes) {
		process->first_thread = pivot->threads.count;
		pivot->threads.count += process->thread_count;
		process->thread_count = 0;
	}
	vec_for_each(line, &pivot->lines) {
		struct pivot_process *process = &pivot->processes.items[line->process];

		pivot->threads.items[process->first_thread + process->thread_count++] = line;
	}
	return 0;
}

int pivot_build(struct pivot *pivot, const struct hwt_frame *frame)
{
	int err = list_columns(pivot, frame);

	/* The one map serves first the lines, then the processes, whose record is the larger. */
	pivot->by_id.record_size = sizeof(struct known_process);
	pivot->lines.count = pivot->processes.count = pivot->threads.count = 0;
	pivot->cells.count = 0;
	pivot->total = (struct pivot_line){ .pid = PIVOT_NO_ID, .tid = PIVOT_NO_ID };
	if (!err)
		err = add_cells(pivot, &pivot->total);
	if (!err)
		err = list_lines(pivot, frame);
	return err ? err : list_processes(pivot, frame->split & HWT_BY(HWT_LABEL_TID));
}

bool pivot_is_idle(const struct pivot *pivot, const struct pivot_line *line)
{
	bool has_zero = false;

	for (size_t i = 0; i < pivot->columns.count; i++) {
		const struct hwt_reading *cell = pivot_cell(pivot, line, i);

		if (!cell)
			continue;
		if (reading_has_value(cell) && cell->value != 0)
			return false;
		/* A ratio of nothing has no value, and no line has one of some events. */
		if (!reading_has_value(cell) && cell->role != ROLE_METRIC &&
		    pivot->columns.items[i].has_values)
			return false;
		has_zero |= reading_has_value(cell);
	}
	return has_zero;
}

void pivot_free(struct pivot *pivot)
{
	vec_free(&pivot->columns);
	vec_free(&pivot->lines);
	vec_free(&pivot->processes);
	vec_free(&pivot->threads);
	vec_free(&pivot->cells);
	vec_free(&pivot->sums);
	vec_free(&pivot->values);
	idmap_free(&pivot->by_id);
}
