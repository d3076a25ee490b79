/* SPDX-License-Identifier: MIT */
#include "screen/view.h"

#include <string.h>

#include "base/match.h"
#include "base/number.h"

struct snapshot_copier {
	struct screen_snapshot *snapshot;
	const struct pivot *pivot;
	/* Most cells of a column have the reason of the cell above, which is copied once. */
	struct known_reason {
		const char *original;
		const char *copy;
	} * reasons;
	bool has_failed;
};

static const char *copy(struct snapshot_copier *copier, const char *text)
{
	const char *kept = text ? arena_strdup(&copier->snapshot->arena, text) : NULL;

	copier->has_failed |= text && !kept;
	return kept;
}

static struct snapshot_cell absent_cell(const struct pivot_column *column)
{
	struct snapshot_cell cell = { .status = HWT_STATUS_NOT_COUNTED };

	if (column->whole)
		cell.reason = "it belongs to no thread; see the row of the total";
	else if (column->first->role == ROLE_METRIC)
		cell.reason = "an event that it needs has no sum for this row; see the threads";
	else
		cell.reason = "it was not counted for this row";
	return cell;
}

static struct snapshot_cell copy_cell(struct snapshot_copier *copier, const struct pivot_line *line,
				      size_t at)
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
	return (struct snapshot_cell){
		.value = reading_has_value(reading) ? reading->value : 0,
		.reason = reading->reason ? known->copy : NULL,
		.status = reading->status,
	};
}

/* There is room for the row. */
static struct snapshot_row *add_row(struct snapshot_copier *copier, enum row_kind kind,
				    const struct pivot_line *line)
{
	struct screen_snapshot *snapshot = copier->snapshot;
	const size_t count = snapshot->columns.count;
	struct snapshot_cell *cells = arena_alloc(&snapshot->arena, (count + 1) * sizeof(*cells));
	struct snapshot_row *row = &snapshot->rows.items[snapshot->rows.count++];
	bool has_value = false;
	bool has_denial = false;

	copier->has_failed |= !cells;
	for (size_t i = 0; cells && i < count; i++) {
		cells[i] = copy_cell(copier, line, i);
		has_value |= status_has_value(cells[i].status);
		has_denial |= cells[i].status == HWT_STATUS_DENIED;
	}
	*row = (struct snapshot_row){
		.kind = kind,
		.pid = line->pid,
		.tid = line->tid,
		.comm = line->comm ? copy(copier, line->comm) : "(unknown)",
		.has_exited = line->has_exited,
		.is_denied = has_denial && !has_value,
		.cells = cells,
	};
	return row;
}

static void copy_process(struct snapshot_copier *copier, const struct pivot_process *process)
{
	const struct pivot_line *const *threads =
		&copier->pivot->threads.items[process->first_thread];
	struct screen_snapshot *snapshot = copier->snapshot;
	struct snapshot_row *row = add_row(copier, ROW_PROCESS, &process->sum);

	/* The one line of a denied process says nothing of its threads. */
	if (process->thread_count > 1 || (threads[0]->tid != PIVOT_NO_ID && !row->is_denied))
		row->children = process->thread_count;
	for (size_t i = 0; i < row->children; i++) {
		add_row(copier, ROW_THREAD, threads[i]);
		row->live_threads += threads[i]->tid != PIVOT_NO_ID && !threads[i]->has_exited;
	}
	snapshot->rows.items[0].live_threads += row->live_threads;
	if (row->pid != PIVOT_NO_ID && !row->has_exited) {
		snapshot->live_processes++;
		snapshot->denied_processes += row->is_denied;
	}
}

int snapshot_take(struct screen_snapshot *snapshot, struct pivot *pivot,
		  const struct hwt_frame *frame)
{
	struct snapshot_copier copier = { .snapshot = snapshot, .pivot = pivot };
	int err = pivot_build(pivot, frame);

	if (!err)
		err = pivot_add_up(pivot, frame);
	if (!err)
		err = vec_reserve(&snapshot->rows, 1 + pivot->processes.count + pivot->lines.count);
	if (err)
		return err;

	arena_free(&snapshot->arena);
	snapshot->columns.count = snapshot->rows.count = 0;
	snapshot->live_processes = snapshot->denied_processes = 0;
	snapshot->span = frame->span;
	snapshot->elapsed_ns = frame->elapsed.ns;
	snapshot->remarks = frame->remarks;
	copier.has_failed = remarks_copy_texts(&snapshot->remarks, &snapshot->arena) != 0;
	vec_for_each(column, &pivot->columns)
		copier.has_failed |=
			vec_push(&snapshot->columns, *column->first) ||
			reading_copy_texts(vec_last(&snapshot->columns), &snapshot->arena);
	copier.reasons =
		arena_alloc(&snapshot->arena, (pivot->columns.count + 1) * sizeof(*copier.reasons));
	if (!copier.reasons || copier.has_failed)
		return -ENOMEM;

	add_row(&copier, ROW_TOTAL, &pivot->total)->comm = "total";
	vec_for_each(process, &pivot->processes)
		copy_process(&copier, process);
	return copier.has_failed ? -ENOMEM : 0;
}

void snapshot_free(struct screen_snapshot *snapshot)
{
	vec_free(&snapshot->columns);
	vec_free(&snapshot->rows);
	arena_free(&snapshot->arena);
}

typedef VEC(const struct snapshot_row *) row_vec;

void view_init(struct view *view)
{
	*view = (struct view){ .exceptions = IDMAP_OF(bool), .scrolls_to_sorted = true };
}

bool view_ascends(const struct view *view)
{
	return (view->sort == SORT_BY_PID || view->sort == SORT_BY_COMM) != view->is_reversed;
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_ids(const struct snapshot_row *a, const struct snapshot_row *b)
{
	return a->pid != b->pid ? COMPARE(a->pid, b->pid) : COMPARE(a->tid, b->tid);
}

static int compare_keys(const struct snapshot_row *a, const struct snapshot_row *b, int key)
{
	switch (key) {
	case SORT_BY_PID:
		return compare_ids(a, b);
	case SORT_BY_COMM:
		return match_compare_folded(a->comm, b->comm);
	case SORT_BY_THREADS:
		return COMPARE(a->live_threads, b->live_threads);
	default:
		return COMPARE(a->cells[key].value, b->cells[key].value);
	}
}

static bool lacks_key(const struct snapshot_row *row, int key)
{
	return key >= 0 && !status_has_value(row->cells[key].status);
}

/* Rows without a value come last in either direction, and equal rows keep their places. */
static int compare_rows(const void *left, const void *right, void *data)
{
	const struct snapshot_row *a = *(const struct snapshot_row *const *)left;
	const struct snapshot_row *b = *(const struct snapshot_row *const *)right;
	const struct view *view = data;
	int order = lacks_key(a, view->sort) - lacks_key(b, view->sort);

	if (!order && !lacks_key(a, view->sort))
		order = compare_keys(a, b, view->sort) * (view_ascends(view) ? 1 : -1);
	if (!order)
		order = a->is_denied - b->is_denied;
	return order ? order : compare_ids(a, b);
}

static void sort_rows(struct view *view, row_vec *rows)
{
	if (rows->count > 1)
		qsort_r(rows->items, rows->count, sizeof(void *), compare_rows, view);
}

static bool matches(const struct view *view, const struct snapshot_row *row)
{
	const char *filter = text_string(&view->filter);
	int id;

	if (!*filter || match_search(filter, row->comm))
		return true;
	return !number_parse_int(filter, 0, INT32_MAX, &id) && (row->pid == id || row->tid == id);
}

static bool is_hidden_as_idle(const struct view *view, const struct snapshot_row *row)
{
	if (!view->hides_idle)
		return false;
	for (size_t i = 0; i < view->snapshot->columns.count; i++) {
		if (status_has_value(row->cells[i].status) && row->cells[i].value != 0)
			return false;
	}
	return true;
}

/* A process that the filter finds only by some of its threads opens into those. */
static int add_process(struct view *view, const struct snapshot_row *process, row_vec *threads)
{
	const bool is_match = matches(view, process);
	const bool is_exception =
		process->pid != PIVOT_NO_ID && idmap_find(&view->exceptions, process->pid);
	const bool is_open = !is_match || view->opens_all != is_exception;
	int err = 0;

	threads->count = 0;
	for (size_t i = 1; !err && is_open && i <= process->children; i++) {
		if ((is_match || matches(view, process + i)) &&
		    !is_hidden_as_idle(view, process + i))
			err = vec_push(threads, process + i);
	}
	if (err || (!is_match && !threads->count))
		return err;

	sort_rows(view, threads);
	err = vec_push(&view->lines, (struct view_line){ .row = process, .is_open = is_open });
	for (size_t i = 0; !err && i < threads->count; i++)
		err = vec_push(&view->lines, (struct view_line){
						     .row = threads->items[i],
						     .is_last = i + 1 == threads->count,
					     });
	return err;
}

static void select_line(struct view *view, size_t line)
{
	view->selected = line < view->lines.count ? line : view->lines.count - !!view->lines.count;
	if (view->lines.count)
		view->followed = *view->lines.items[view->selected].row;
}

/* A thread that is no longer listed leaves the selection to its process. */
static void find_selection(struct view *view)
{
	const struct snapshot_row *wanted = &view->followed;
	size_t found = view->follows ? view->selected : 0;

	for (size_t i = 0; view->follows && i < view->lines.count; i++) {
		const struct snapshot_row *row = view->lines.items[i].row;

		if (row->kind == wanted->kind && !compare_ids(row, wanted)) {
			found = i;
			break;
		}
		if (row->kind == ROW_PROCESS && row->pid == wanted->pid)
			found = i;
	}
	select_line(view, found);
}

/* So that a reused pid starts afresh, and memory stays flat. */
static int forget_ended(struct view *view)
{
	struct idmap kept = IDMAP_OF(bool);

	vec_for_each(row, &view->snapshot->rows) {
		if (row->kind == ROW_PROCESS && row->pid != PIVOT_NO_ID &&
		    idmap_find(&view->exceptions, row->pid) && !idmap_add(&kept, row->pid)) {
			idmap_free(&kept);
			return error_no_memory();
		}
	}
	idmap_free(&view->exceptions);
	view->exceptions = kept;
	return 0;
}

int view_arrange(struct view *view)
{
	row_vec processes = { 0 };
	row_vec threads = { 0 };
	int err = forget_ended(view);

	if (view->sort >= (int)view->snapshot->columns.count)
		view->sort = (int)view->snapshot->columns.count - 1;
	view->lines.count = 0;
	vec_for_each(row, &view->snapshot->rows) {
		if (!err && row->kind == ROW_TOTAL && !view->filter.length)
			err = vec_push(&view->lines, (struct view_line){ .row = row });
		if (!err && row->kind == ROW_PROCESS && !is_hidden_as_idle(view, row))
			err = vec_push(&processes, row);
	}
	sort_rows(view, &processes);
	for (size_t i = 0; !err && i < processes.count; i++)
		err = add_process(view, processes.items[i], &threads);
	find_selection(view);
	vec_free(&processes);
	vec_free(&threads);
	return err;
}

const struct view_line *view_selection(const struct view *view)
{
	return view->lines.count ? &view->lines.items[view->selected] : NULL;
}

void view_move(struct view *view, int64_t lines)
{
	const int64_t line = (int64_t)view->selected + lines;

	select_line(view, line > 0 ? (size_t)line : 0);
	view->follows = view->selected > 0;
}

void view_toggle_all(struct view *view)
{
	view->opens_all = !view->opens_all;
	idmap_clear(&view->exceptions);
}

int view_toggle(struct view *view)
{
	const struct view_line *line = view_selection(view);

	if (line && line->row->kind == ROW_TOTAL)
		view_toggle_all(view);
	if (!line || line->row->pid == PIVOT_NO_ID)
		return 0;
	view->follows = true;
	if (!idmap_find(&view->exceptions, line->row->pid))
		return idmap_add(&view->exceptions, line->row->pid) ? 0 : error_no_memory();
	idmap_remove(&view->exceptions, line->row->pid);
	return 0;
}

void view_free(struct view *view)
{
	idmap_free(&view->exceptions);
	text_free(&view->filter);
	vec_free(&view->lines);
}
