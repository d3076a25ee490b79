/* SPDX-License-Identifier: MIT */
/* Finding the columns, lines and processes of a frame. */
#include "frame/pivot.h"

#include <string.h>
#include <sys/param.h>

enum {
	MOST_CELLS_PER_READING = 32,
	SPARE_CELLS = 1 << 16,
};

static int64_t hash_labels(int64_t hash, const struct labels *labels, label_set which)
{
	which &= labels->present;
	for (enum hwt_label label = 0; which >> label; label++) {
		if (!(which & HWT_BY(label)))
			continue;
		if (!label_is_text(label))
			hash = hash_mix(hash, (uint64_t)labels->values[label].number);
		for (const char *at = label_is_text(label) ? labels->values[label].text : ""; *at;
		     at++)
			hash = hash_mix(hash, (unsigned char)*at);
		hash = hash_mix(hash, label);
	}
	return hash;
}

static bool is_in_column(const struct hwt_reading *reading, const struct pivot_column *column)
{
	const struct hwt_reading *first = column->first;

	return reading->index == first->index &&
	       (!((reading->labels.present | first->labels.present) & PIVOT_COLUMN_LABELS) ||
		!labels_compare(&reading->labels, &first->labels, PIVOT_COLUMN_LABELS));
}

/* Gets or makes the column of @reading. *@at is that of the reading before, and usually right. */
static int find_column(struct pivot *pivot, const struct hwt_reading *reading, size_t *at)
{
	size_t *position;
	int64_t id;

	if (*at < pivot->columns.count && is_in_column(reading, &pivot->columns.items[*at]))
		return 0;
	id = hash_labels(hash_mix(0, reading->index), &reading->labels, PIVOT_COLUMN_LABELS);
	for (; (position = idmap_find(&pivot->by_column, id)); id++) {
		*at = *position;
		if (is_in_column(reading, &pivot->columns.items[*at]))
			return 0;
	}
	position = idmap_add(&pivot->by_column, id);
	if (!position)
		return -ENOMEM;
	*at = *position = pivot->columns.count;
	return vec_push(&pivot->columns, (struct pivot_column){ .first = reading });
}

static int list_columns(struct pivot *pivot, const struct hwt_frame *frame)
{
	size_t column = 0;

	pivot->columns.count = 0;
	pivot->by_column.record_size = sizeof(size_t);
	idmap_clear(&pivot->by_column);
	vec_for_each(reading, &frame->readings) {
		if (find_column(pivot, reading, &column))
			return -ENOMEM;
	}
	return 0;
}

static int add_cells(struct pivot *pivot, struct pivot_line *line)
{
	line->first_cell = pivot->cells.count;
	if (pivot->cells.count > pivot->most_cells)
		return error_set(E2BIG, "the tasks have too few events in common for one table; "
					"choose some events");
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

/* The lines of one pid, tid and comm: several if an id was reused. Positions are plus one. */
struct alike_lines {
	uint32_t first;
	uint32_t last;
	uint32_t last_found; /* where the search resumes within one column */
	uint32_t column;
};

/* Gets the line for a reading that is not where the column before had it, or makes one. */
static int find_line(struct pivot *pivot, const struct labels *labels, size_t column, size_t *at)
{
	struct pivot_line line = {
		.pid = id_of(labels, HWT_LABEL_PID),
		.tid = id_of(labels, HWT_LABEL_TID),
		.comm = labels_text(labels, HWT_LABEL_COMM),
		.has_exited = labels_have(labels, HWT_LABEL_STATE),
	};
	const int64_t id = line.tid == PIVOT_NO_ID ? hash_labels(0, labels, PIVOT_TASK_LABELS)
						   : hash_mix(line.pid, (uint64_t)line.tid << 32);
	struct alike_lines *alike = idmap_add(&pivot->by_id, id);
	size_t next;
	int err;

	if (!alike)
		return -ENOMEM;
	next = alike->column == column && alike->last_found ? alike->last_found : alike->first;
	while (next && !has_room_for(pivot, next - 1, labels, column))
		next = pivot->lines.items[next - 1].next_alike;
	if (!next) {
		err = add_cells(pivot, &line) ?: vec_push(&pivot->lines, line);
		if (err)
			return err;
		next = pivot->lines.count;
		if (alike->last)
			pivot->lines.items[alike->last - 1].next_alike = next;
		else
			alike->first = (uint32_t)next;
		alike->last = (uint32_t)next;
	}
	alike->last_found = (uint32_t)next;
	alike->column = (uint32_t)column;
	*at = next - 1;
	return 0;
}

static int list_lines(struct pivot *pivot, const struct hwt_frame *frame)
{
	size_t column = 0;
	size_t at = 0;

	idmap_clear(&pivot->by_id);
	vec_for_each(reading, &frame->readings) {
		const struct labels *labels = &reading->labels;
		const size_t former = column;
		int err = find_column(pivot, reading, &column);

		if (err)
			return err;
		if (!(labels->present & PIVOT_TASK_LABELS)) {
			pivot->columns.items[column].whole = reading;
			continue;
		}
		if (column != former)
			at = 0;
		if (at >= pivot->lines.count || !has_room_for(pivot, at, labels, column))
			err = find_line(pivot, labels, column, &at);
		if (err)
			return err;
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
	/* A second thread-group leader means that the pid was reused. */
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
	pivot->most_cells = SIZE_MAX;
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

	pivot->by_id.record_size = MAX(sizeof(struct alike_lines), sizeof(struct known_process));
	pivot->most_cells = MOST_CELLS_PER_READING * frame->readings.count + SPARE_CELLS;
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
		/* A metric of zeros has no value, and neither has an unsupported event. */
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
	idmap_free(&pivot->by_column);
}
