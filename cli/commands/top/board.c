/* SPDX-License-Identifier: MIT */
#include "commands/top/board.h"

#include <string.h>

struct copier {
	struct board *board;
	const struct pivot *pivot;
	/* Most cells of a column have the reason of the cell above, which is copied once. */
	struct known_reason {
		const char *original;
		const char *copy;
	} * reasons;
	bool has_failed;
};

static const char *copy(struct copier *copier, const char *text)
{
	const char *kept = text ? arena_strdup(&copier->board->arena, text) : NULL;

	copier->has_failed |= text && !kept;
	return kept;
}

static void add_column(struct copier *copier, const struct hwt_reading *first)
{
	const struct board_column column = {
		.name = copy(copier, first->name),
		.unit = copy(copier, first->unit),
		.pmu = copy(copier, labels_text(&first->labels, HWT_LABEL_PMU)),
		.level = copy(copier, labels_text(&first->labels, HWT_LABEL_LEVEL)),
		.is_clock = reading_is_cumulative(first) && !strcmp(first->unit, "ns"),
		.has_rate = reading_is_cumulative(first),
	};

	copier->has_failed |= vec_push(&copier->board->columns, column) != 0;
}

static struct board_cell absent_cell(const struct pivot_column *column)
{
	struct board_cell cell = { .status = HWT_STATUS_NOT_COUNTED };

	if (column->whole)
		cell.reason = "it belongs to no thread; see the row of the total";
	else if (column->first->role == ROLE_METRIC)
		cell.reason = "an event that it needs has no sum for this row; see the threads";
	else
		cell.reason = "it was not counted for this row";
	return cell;
}

static struct board_cell copy_cell(struct copier *copier, const struct pivot_line *line, size_t at)
{
	const struct pivot_column *column = &copier->pivot->columns.items[at];
	const struct hwt_reading *reading = pivot_cell(copier->pivot, line, at);
	struct known_reason *known = &copier->reasons[at];

	if (!reading && column->whole && !reading_has_value(column->whole))
		reading = column->whole;
	if (!reading)
		return absent_cell(column);
	if (reading->reason && reading->reason != known->original)
		*known = (struct known_reason){ reading->reason, copy(copier, reading->reason) };
	return (struct board_cell){
		.value = reading_has_value(reading) ? reading->value : 0,
		.reason = reading->reason ? known->copy : NULL,
		.status = reading->status,
	};
}

/* There is room for the row. */
static struct board_row *add_row(struct copier *copier, enum row_kind kind,
				 const struct pivot_line *line)
{
	struct board *board = copier->board;
	const size_t count = board->columns.count;
	struct board_cell *cells = arena_alloc(&board->arena, (count + 1) * sizeof(*cells));
	struct board_row *row = &board->rows.items[board->rows.count++];
	bool has_value = false;
	bool has_refusal = false;

	copier->has_failed |= !cells;
	for (size_t i = 0; cells && i < count; i++) {
		cells[i] = copy_cell(copier, line, i);
		has_value |= status_has_value(cells[i].status);
		has_refusal |= cells[i].status == HWT_STATUS_DENIED;
	}
	*row = (struct board_row){
		.kind = kind,
		.pid = line->pid,
		.tid = line->tid,
		.comm = line->comm ? copy(copier, line->comm) : "(unknown)",
		.has_exited = line->has_exited,
		.is_denied = has_refusal && !has_value,
		.cells = cells,
	};
	return row;
}

static void add_process(struct copier *copier, const struct pivot_process *process)
{
	const struct pivot_line *const *threads =
		&copier->pivot->threads.items[process->first_thread];
	struct board *board = copier->board;
	struct board_row *row = add_row(copier, ROW_PROCESS, &process->sum);

	/* The one line of a denied process says nothing of its threads. */
	if (process->thread_count > 1 || (threads[0]->tid != PIVOT_NO_ID && !row->is_denied))
		row->children = process->thread_count;
	for (size_t i = 0; i < row->children; i++) {
		add_row(copier, ROW_THREAD, threads[i]);
		row->live_threads += threads[i]->tid != PIVOT_NO_ID && !threads[i]->has_exited;
	}
	board->rows.items[0].live_threads += row->live_threads;
	if (row->pid != PIVOT_NO_ID && !row->has_exited) {
		board->live_processes++;
		board->denied_processes += row->is_denied;
	}
}

int board_take(struct board *board, struct pivot *pivot, const struct hwt_frame *frame)
{
	struct copier copier = { .board = board, .pivot = pivot };
	int err = pivot_build(pivot, frame);

	if (!err)
		err = pivot_add_up(pivot, frame);
	if (!err)
		err = vec_reserve(&board->rows, 1 + pivot->processes.count + pivot->lines.count);
	if (err)
		return err;

	arena_free(&board->arena);
	board->columns.count = board->rows.count = 0;
	board->live_processes = board->denied_processes = 0;
	board->span = frame->span;
	board->elapsed_ns = frame->elapsed.ns;
	board->remark = copy(&copier, hwt_frame_remark(frame, 0, NULL));
	vec_for_each(column, &pivot->columns)
		add_column(&copier, column->first);
	copier.reasons =
		arena_alloc(&board->arena, (pivot->columns.count + 1) * sizeof(*copier.reasons));
	if (!copier.reasons || copier.has_failed)
		return -ENOMEM;

	add_row(&copier, ROW_TOTAL, &pivot->total)->comm = "total";
	vec_for_each(process, &pivot->processes)
		add_process(&copier, process);
	return copier.has_failed ? -ENOMEM : 0;
}

void board_free(struct board *board)
{
	vec_free(&board->columns);
	vec_free(&board->rows);
	arena_free(&board->arena);
}
