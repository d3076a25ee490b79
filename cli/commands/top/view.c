/* SPDX-License-Identifier: MIT */
#include "commands/top/view.h"

#include "base/match.h"
#include "base/number.h"

typedef VEC(const struct board_row *) row_vec;

void view_init(struct view *view)
{
	*view = (struct view){ .exceptions = IDMAP_OF(bool), .seeks_sorted = true };
}

bool view_ascends(const struct view *view)
{
	return (view->sort == SORT_BY_PID || view->sort == SORT_BY_COMM) != view->is_reversed;
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_ids(const struct board_row *a, const struct board_row *b)
{
	return a->pid != b->pid ? COMPARE(a->pid, b->pid) : COMPARE(a->tid, b->tid);
}

static int compare_keys(const struct board_row *a, const struct board_row *b, int key)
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

static bool lacks_key(const struct board_row *row, int key)
{
	return key >= 0 && !status_has_value(row->cells[key].status);
}

/* Rows without a value come last in either direction, and equal rows keep their places. */
static int compare_rows(const void *left, const void *right, void *data)
{
	const struct board_row *a = *(const struct board_row *const *)left;
	const struct board_row *b = *(const struct board_row *const *)right;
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

static bool matches(const struct view *view, const struct board_row *row)
{
	const char *filter = text_string(&view->filter);
	int id;

	if (!*filter || match_search(filter, row->comm))
		return true;
	return !number_parse_int(filter, 0, INT32_MAX, &id) && (row->pid == id || row->tid == id);
}

static bool is_hidden_as_idle(const struct view *view, const struct board_row *row)
{
	if (!view->hides_idle)
		return false;
	for (size_t i = 0; i < view->board->columns.count; i++) {
		if (status_has_value(row->cells[i].status) && row->cells[i].value != 0)
			return false;
	}
	return true;
}

/* A process that the filter finds only by some of its threads opens into those. */
static int add_process(struct view *view, const struct board_row *process, row_vec *threads)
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
	const struct board_row *wanted = &view->followed;
	size_t found = view->follows ? view->selected : 0;

	for (size_t i = 0; view->follows && i < view->lines.count; i++) {
		const struct board_row *row = view->lines.items[i].row;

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

	vec_for_each(row, &view->board->rows) {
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

	if (view->sort >= (int)view->board->columns.count)
		view->sort = (int)view->board->columns.count - 1;
	view->lines.count = 0;
	vec_for_each(row, &view->board->rows) {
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
	idmap_free(&view->exceptions);
	view->exceptions = IDMAP_OF(bool);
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
