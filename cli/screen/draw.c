/* SPDX-License-Identifier: MIT */
/* Draws a view: the title, the table or a page of text in its place, the reasons and the footer. */
#include <string.h>

#include "base/match.h"
#include "format/cell.h"
#include "screen/paint.h"
#include "screen/view.h"

/* The default columns must fit in 80, so they have short headings. */
static const struct {
	char name[24];
	char heading[12];
} short_headings[] = {
	{ "task-clock", "CPU" },
	{ "context-switches", "switch" },
	{ "cpu-migrations", "migr" },
	{ "page-faults", "faults" },
	{ "ipc", "IPC" },
	{ "branch_miss_rate", "br-miss" },
	{ "cache_miss_rate", "c-miss" },
};

static bool is_time(const struct hwt_reading *column)
{
	return reading_is_cumulative(column) && !strcmp(column->unit, "ns");
}

static bool shows_rate(const struct screen_snapshot *snapshot, const struct hwt_reading *column)
{
	return snapshot->span == HWT_SPAN_INTERVAL && reading_is_cumulative(column);
}

static void add_heading(const struct screen_snapshot *snapshot, size_t at, struct text *out)
{
	const struct hwt_reading *column = &snapshot->columns.items[at];
	const char *pmu = labels_text(&column->labels, HWT_LABEL_PMU);
	const char *name = column->name;

	for (size_t i = 0; i < ARRAY_SIZE(short_headings); i++) {
		if (!strcmp(column->name, short_headings[i].name))
			name = short_headings[i].heading;
	}
	text_add(out, name);
	if (pmu)
		text_printf(out, "@%s", pmu);
	if (is_time(column))
		text_add(out, shows_rate(snapshot, column) ? "%" : "(s)");
	else if (shows_rate(snapshot, column))
		text_add(out, "/s");
	else if (!strcmp(column->unit, "%"))
		text_add_char(out, '%');
}

static void add_brief_value(const struct screen_snapshot *snapshot, size_t at,
			    const struct snapshot_cell *cell, struct text *out)
{
	const struct hwt_reading *column = &snapshot->columns.items[at];
	const bool is_rate = shows_rate(snapshot, column);
	const double second = (double)NS_PER_SECOND;
	const double elapsed = (double)snapshot->elapsed_ns;

	if (!status_has_value(cell->status) || (is_rate && !snapshot->elapsed_ns))
		text_add(out, cell_short_status(cell->status));
	else if (is_time(column) && is_rate)
		cell_add_compact(out, cell->value / elapsed * 100, 1);
	else if (is_time(column))
		cell_add_compact(out, cell->value / second, 2);
	else if (is_rate)
		cell_add_compact(out, cell->value / elapsed * second, 0);
	else
		cell_add_compact(out, cell->value,
				 reading_is_cumulative(column) && !*column->unit ? 0 : 2);
}

enum {
	VALUE_WIDTH = 7, /* of any cell, without its mark */
	ID_WIDTH = 7, /* a pid is below 2^22 */
	THREADS_WIDTH = 4,
	NARROWEST_NAME = 8,
	USUAL_NAME = 19, /* a comm under its branch */
	WIDEST_NAME = 32,
	MARK_WIDTH = 1,
};

struct table_layout {
	struct view *view;
	int name_width;
	bool shows_threads;
	int_vec widths; /* of each column, without its mark */
	struct text text;
};

static const char *heading_of(struct table_layout *table, size_t column)
{
	text_truncate(&table->text, 0);
	add_heading(table->view->snapshot, column, &table->text);
	return text_string(&table->text);
}

static int left_width(const struct table_layout *table)
{
	return ID_WIDTH + MARK_WIDTH + table->name_width +
	       (table->shows_threads ? THREADS_WIDTH + MARK_WIDTH : 0);
}

/* The first column is shown even if the edge cuts it: then its values are left out. */
static size_t end_of_columns(const struct table_layout *table, size_t first)
{
	int x = left_width(table);
	size_t end = first;

	for (; end < table->widths.count; end++) {
		x += table->widths.items[end] + MARK_WIDTH;
		if (x > paint_screen_width() && end > first)
			break;
	}
	return end;
}

static int clamp(int value, int least, int most)
{
	return value < least ? least : value > most ? most : value;
}

static int measure(struct table_layout *table)
{
	const int screen = paint_screen_width();
	int widest;
	int all = 0;

	table->shows_threads = screen >= 60;
	table->name_width = clamp(screen - left_width(table) - 2 * (VALUE_WIDTH + 1 + MARK_WIDTH),
				  NARROWEST_NAME, USUAL_NAME);
	widest = screen - left_width(table) - MARK_WIDTH;
	for (size_t i = 0; i < table->view->snapshot->columns.count; i++) {
		int width = paint_width(heading_of(table, i)) + 1;

		width = width < widest ? width : widest;
		if (vec_push(&table->widths, width > VALUE_WIDTH ? width : VALUE_WIDTH))
			return -ENOMEM;
		all += *vec_last(&table->widths) + MARK_WIDTH;
	}
	table->name_width +=
		clamp(screen - left_width(table) - all, 0, WIDEST_NAME - table->name_width);
	return 0;
}

static void scroll_columns(struct table_layout *table)
{
	struct view *view = table->view;
	const size_t count = table->widths.count;

	if (view->scrolls_to_sorted && view->sort >= 0) {
		if (view->first_column > (size_t)view->sort)
			view->first_column = (size_t)view->sort;
		while (end_of_columns(table, view->first_column) <= (size_t)view->sort)
			view->first_column++;
	}
	view->scrolls_to_sorted = false;
	while (view->first_column && end_of_columns(table, view->first_column - 1) >= count)
		view->first_column--;
	view->end_column = end_of_columns(table, view->first_column);
}

static void scroll_lines(struct view *view, size_t height)
{
	if (view->selected >= view->first_line + height)
		view->first_line = view->selected + 1 - height;
	if (view->first_line + height > view->lines.count)
		view->first_line = view->lines.count > height ? view->lines.count - height : 0;
	if (view->selected < view->first_line)
		view->first_line = view->selected;
}

static const char *arrow(const struct view *view, int key)
{
	if (view->sort != key)
		return " ";
	return view_ascends(view) ? paint_symbol("▲", "^") : paint_symbol("▼", "v");
}

static void draw_heading(const struct view *view, struct paint_cursor *cursor, int key,
			 const char *text, int width)
{
	cursor->style = view->sort == key ? STYLE_SORTED : STYLE_HEADING;
	paint_right(cursor, text, width);
	paint_text(cursor, arrow(view, key));
}

static void draw_headings(struct table_layout *table, int y)
{
	const struct view *view = table->view;
	struct paint_cursor cursor = { .y = y };

	draw_heading(view, &cursor, SORT_BY_PID, "PID", ID_WIDTH);
	draw_heading(view, &cursor, SORT_BY_COMM, "NAME", 6);
	paint_left(&cursor, "", ID_WIDTH + MARK_WIDTH + table->name_width - cursor.x);
	if (table->shows_threads)
		draw_heading(view, &cursor, SORT_BY_THREADS, "THR", THREADS_WIDTH);
	for (size_t i = view->first_column; i < view->end_column; i++)
		draw_heading(view, &cursor, (int)i, heading_of(table, i), table->widths.items[i]);
	cursor.style = STYLE_HEADING;
	paint_fill(&cursor);
}

static const char *branch_of(const struct view_line *line)
{
	if (line->row->kind == ROW_THREAD)
		return line->is_last ? paint_symbol("  └ ", "  `-") : paint_symbol("  ├ ", "  |-");
	if (line->is_open && line->row->children)
		return "- ";
	return line->row->children > 1 ? "+ " : "  ";
}

static void draw_count(struct table_layout *table, struct paint_cursor *cursor, int64_t count,
		       int width)
{
	text_truncate(&table->text, 0);
	if (count >= 10000 && width == THREADS_WIDTH)
		text_printf(&table->text, "%dk", (int)(count / 1000));
	else if (count > 0)
		text_add_i64(&table->text, count);
	paint_right(cursor, text_string(&table->text), width);
	paint_text(cursor, " ");
}

static void draw_identity(struct table_layout *table, struct paint_cursor *cursor,
			  const struct view_line *line)
{
	const struct snapshot_row *row = line->row;
	const int end = ID_WIDTH + MARK_WIDTH + table->name_width;
	const char *tag = row->has_exited && !table->shows_threads ? " exit" : "";

	draw_count(table, cursor, row->kind == ROW_THREAD ? row->tid : row->pid, ID_WIDTH);
	paint_text(cursor, branch_of(line));
	paint_left(cursor, row->comm, end - cursor->x - paint_width(tag));
	paint_text(cursor, tag);
	if (table->shows_threads && row->has_exited)
		paint_left(cursor, "exit", THREADS_WIDTH + MARK_WIDTH);
	else if (table->shows_threads)
		draw_count(table, cursor, (int64_t)row->live_threads, THREADS_WIDTH);
}

static enum paint_style style_of_cell(const struct snapshot_cell *cell, enum paint_style of_row)
{
	if (of_row == STYLE_SELECTED)
		return of_row;
	if (!status_has_value(cell->status) || cell->value == 0)
		return STYLE_FAINT;
	return cell->status == HWT_STATUS_OK ? of_row : STYLE_WARNING;
}

static enum paint_style style_of_row(const struct snapshot_row *row)
{
	if (row->kind == ROW_TOTAL)
		return STYLE_STRONG;
	return row->has_exited || row->is_denied ? STYLE_FAINT : STYLE_PLAIN;
}

static void draw_line(struct table_layout *table, size_t at, int y)
{
	const struct view *view = table->view;
	const struct view_line *line = &view->lines.items[at];
	const enum paint_style style =
		at == view->selected ? STYLE_SELECTED : style_of_row(line->row);
	struct paint_cursor cursor = { .y = y, .style = style };

	draw_identity(table, &cursor, line);
	for (size_t i = view->first_column; i < view->end_column; i++) {
		const struct snapshot_cell *cell = &line->row->cells[i];

		/* A value without its last digits or its mark would be a wrong one. */
		if (cursor.x + table->widths.items[i] + MARK_WIDTH > paint_screen_width())
			break;
		text_truncate(&table->text, 0);
		add_brief_value(view->snapshot, i, cell, &table->text);
		cursor.style = style_of_cell(cell, style);
		paint_right(&cursor, text_string(&table->text), table->widths.items[i]);
		paint_left(&cursor, cell_mark(cell->status), MARK_WIDTH);
	}
	if (style == STYLE_SELECTED)
		paint_fill(&cursor);
}

/* The ids and names stay, and the other columns scroll sideways. */
static int draw_table(struct view *view, int top, int bottom)
{
	struct table_layout table = { .view = view };
	int err = measure(&table);

	if (!err) {
		scroll_columns(&table);
		if (bottom - top > 1)
			draw_headings(&table, top++);
		view->body_height = bottom - top;
		scroll_lines(view, (size_t)view->body_height);
		for (size_t at = view->first_line; at < view->lines.count && top < bottom; at++)
			draw_line(&table, at, top++);
		if (!view->lines.count && view->filter.length)
			paint_text(&(struct paint_cursor){ top, 0, STYLE_FAINT },
				   "Nothing matches the filter.");
		err = text_check(&table.text);
	}
	vec_free(&table.widths);
	text_free(&table.text);
	return err;
}

/* A term and its explanation. One without an explanation is a heading. */
struct page_entry {
	const char *term;
	const char *text;
};

static const struct page_entry help[] = {
	{ "Up Down j k", "Select a row; also PgUp, PgDn, Home or g, End or G" },
	{ "Left Right", "Scroll the columns" },
	{ "Enter Space", "Open or close the threads of a process; H: of all processes" },
	{ "< > 1-9", "Sort by the previous, the next or the Nth column; r reverses" },
	{ "/", "Filter by a part of a name, a glob, a pid or a tid; Esc clears" },
	{ "i", "Hide or show the rows in which nothing was counted" },
	{ "t", "Show totals since the start, or rates" },
	{ "p", "Pause or resume the screen; counting goes on" },
	{ "d", "Details of the row: each exact value, status and reason" },
	{ "q Ctrl-C", "Quit; Ctrl-Z suspends, and Ctrl-L redraws" },
	{ "", NULL },
	{ "12*", "Partial: known to miss a part" },
	{ "12~", "Scaled from a part of the time, or estimated" },
	{ "-", "Not counted, or a ratio with nothing to divide by" },
	{ "denied", "This user may not count it; 'hwtally doctor' says how to" },
	{ "n/a gone", "This machine cannot count it; the task went away unread" },
	{ "exit", "The task has exited, and is shown for the last time" },
	{ "CPU%", "Of one CPU; k, M, G and T are powers of 1000" },
};

struct text_page {
	const struct page_entry *entries;
	size_t count;
	int indent;
};

/* Paints what falls between @top and @bottom if the page starts at @y. Returns its end. */
static int paint_page(const struct text_page *page, int y, int top, int bottom)
{
	for (const struct page_entry *entry = page->entries; entry < page->entries + page->count;
	     entry++) {
		const struct paint_cursor term = { y, 1,
						   entry->text ? STYLE_ACCENT : STYLE_STRONG };
		int lines = paint_paragraph(term, entry->term, top, bottom);

		if (entry->text && paint_width(entry->term) + 1 >= page->indent)
			y += lines;
		if (entry->text)
			lines = paint_paragraph(
				(struct paint_cursor){ y, page->indent, STYLE_PLAIN }, entry->text,
				top, bottom);
		y += lines ? lines : 1;
	}
	return y;
}

static void draw_page(struct view *view, const struct page_entry *entries, size_t count, int top,
		      int bottom)
{
	struct text_page page = { entries, count, 3 };
	int spare;

	for (size_t i = 0; i < count; i++) {
		const int indent = paint_width(entries[i].term) + 3;

		if (entries[i].text && indent > page.indent && indent < paint_screen_width() / 2)
			page.indent = indent;
	}
	spare = paint_page(&page, 0, 0, 0) - (bottom - top);
	if (spare < 0)
		top++;
	if (view->page_offset > spare)
		view->page_offset = spare;
	if (view->page_offset < 0)
		view->page_offset = 0;
	view->body_height = bottom - top;
	paint_page(&page, top - view->page_offset, top, bottom);
}

static void describe_row(const struct snapshot_row *row, struct text *text)
{
	text_add(text, row->comm);
	if (row->tid != PIVOT_NO_ID)
		text_printf(text, ", thread %d", row->tid);
	if (row->pid != PIVOT_NO_ID)
		text_printf(text, "%s process %d", row->tid != PIVOT_NO_ID ? " of" : ",", row->pid);
	if (row->has_exited)
		text_add(text, ", exited");
}

static void describe_cell(const struct hwt_reading *column, const struct snapshot_cell *cell,
			  struct text *text)
{
	if (status_has_value(cell->status)) {
		cell_add_quantity(text, cell->value, 6, column->unit);
		text_add(text, "  ");
	}
	text_add(text, hwt_status_name(cell->status));
	if (labels_have(&column->labels, HWT_LABEL_PMU))
		text_printf(text, ", on %s", labels_text(&column->labels, HWT_LABEL_PMU));
	if (labels_have(&column->labels, HWT_LABEL_LEVEL))
		text_printf(text, ", %s mode only", labels_text(&column->labels, HWT_LABEL_LEVEL));
	if (cell->reason)
		text_printf(text, "\n%s", cell->reason);
}

/* The texts of the page follow each other in @text, each with its NUL. */
static int draw_details(struct view *view, int top, int bottom, struct text *text)
{
	const struct view_line *line = view_selection(view);
	const struct screen_snapshot *snapshot = view->snapshot;
	VEC(struct page_entry) entries = { 0 };
	const char *next;

	if (!line)
		return 0;
	describe_row(line->row, text);
	for (size_t i = 0; i < snapshot->columns.count; i++) {
		text_add_char(text, '\0');
		describe_cell(&snapshot->columns.items[i], &line->row->cells[i], text);
	}
	if (text_check(text) ||
	    vec_reserve(&entries, 1 + snapshot->columns.count + snapshot->remarks.count))
		return -ENOMEM;
	next = text_string(text);
	entries.items[entries.count++] = (struct page_entry){ next, NULL };
	vec_for_each(column, &snapshot->columns) {
		next += strlen(next) + 1;
		entries.items[entries.count++] = (struct page_entry){ column->name, next };
	}
	vec_for_each(remark, &snapshot->remarks)
		entries.items[entries.count++] = (struct page_entry){ "note", remark->text };
	draw_page(view, entries.items, entries.count, top, bottom);
	vec_free(&entries);
	return 0;
}

static void draw_title(const struct view *view)
{
	const struct screen_snapshot *snapshot = view->snapshot;
	const double seconds = (double)snapshot->elapsed_ns / (double)NS_PER_SECOND;
	struct paint_cursor cursor = { 0 };
	bool is_user_mode = false;

	if (view->is_paused) {
		paint_printf(&cursor, STYLE_SELECTED, " PAUSED ");
		cursor.x++;
	}
	paint_printf(&cursor, STYLE_ACCENT, "hwtally top");
	if (!snapshot->rows.count)
		paint_printf(&cursor, STYLE_PLAIN, "  waiting for the first interval");
	else
		paint_printf(&cursor, STYLE_PLAIN, "  %s over %.*f s",
			     snapshot->span == HWT_SPAN_TOTAL ? "totals" : "rates",
			     seconds < 1 ? 3 : 1, seconds);
	vec_for_each(column, &snapshot->columns)
		is_user_mode |= !is_time(column) &&
				match_equal(labels_text(&column->labels, HWT_LABEL_LEVEL), "user");
	paint_text(&cursor, is_user_mode ? ", user mode  " : "  ");
	paint_left(&cursor, view->subject, paint_screen_width() - cursor.x);
}

static void draw_task_counts(const struct view *view)
{
	const size_t processes = view->snapshot->live_processes;
	const size_t denied = view->snapshot->denied_processes;
	const size_t threads = view->snapshot->rows.items[0].live_threads;
	struct paint_cursor cursor = { .y = 1 };

	paint_printf(&cursor, STYLE_PLAIN, "%zu process%s", processes, processes == 1 ? "" : "es");
	if (denied)
		paint_printf(&cursor, STYLE_PLAIN, " (%zu denied)", denied);
	paint_printf(&cursor, STYLE_PLAIN, ", %zu thread%s%s", threads, threads == 1 ? "" : "s",
		     denied ? " counted" : "");
	if (view->hides_idle)
		paint_printf(&cursor, STYLE_ACCENT, "  idle rows hidden");
	if (view->filter.length)
		paint_printf(&cursor, STYLE_ACCENT, "  filter: %s", text_string(&view->filter));
}

/* An inexact value can mislead, whereas a missing one is plain to see. 0 needs no reason. */
static int urgency(const struct snapshot_cell *cell)
{
	if (cell->status == HWT_STATUS_OK)
		return cell->reason != NULL;
	if (cell->status == HWT_STATUS_UNSUPPORTED)
		return 2;
	if (cell->status == HWT_STATUS_PARTIAL || cell->status == HWT_STATUS_DENIED)
		return 5;
	return status_has_value(cell->status) ? 4 : 3;
}

/* That of the sorted column, or else the most urgent. The details have them all. */
static void draw_reason(const struct view *view, int top, int bottom, struct text *text)
{
	const struct view_line *line = view_selection(view);
	const struct snapshot_cell *cells = line ? line->row->cells : NULL;
	const size_t count = cells ? view->snapshot->columns.count : 0;
	const struct paint_cursor start = { top, 0, STYLE_WARNING };
	struct paint_cursor corner = { bottom - 1, paint_screen_width() - 10, STYLE_ACCENT };
	size_t chosen = count;

	for (size_t i = 0; i < count; i++) {
		if (urgency(&cells[i]) > (chosen < count ? urgency(&cells[chosen]) : 0))
			chosen = i;
	}
	if (count && view->sort >= 0 && cells[view->sort].status != HWT_STATUS_OK)
		chosen = (size_t)view->sort;

	/* The frame's remarks give way to the reason of any row but the total. */
	if (chosen == count || line->row->kind == ROW_TOTAL) {
		vec_for_each(remark, &view->snapshot->remarks)
			text_printf(text, "%s\n", remark->text);
	}
	if (chosen < count) {
		add_heading(view->snapshot, chosen, text);
		if (cells[chosen].status != HWT_STATUS_OK)
			text_printf(text, " is %s", hwt_status_name(cells[chosen].status));
		if (cells[chosen].reason)
			text_printf(text, ": %s", cells[chosen].reason);
	}
	if (paint_paragraph(start, text_string(text), top, bottom) > bottom - top && bottom > top &&
	    corner.x > 0)
		paint_text(&corner, " (d: more)");
}

static void draw_hints(int y, int width, const struct page_entry *hints)
{
	struct paint_cursor cursor = { .y = y };

	for (; hints->term; hints++) {
		if (cursor.x + paint_width(hints->term) + 1 + paint_width(hints->text) > width)
			break;
		paint_printf(&cursor, STYLE_ACCENT, "%s", hints->term);
		paint_printf(&cursor, STYLE_PLAIN, " %s", hints->text);
		cursor.x += 2;
	}
}

static void draw_prompt(const struct view *view, int y)
{
	struct paint_cursor cursor = { y, 0, STYLE_ACCENT };

	paint_text(&cursor, "Filter: ");
	paint_printf(&cursor, STYLE_PLAIN, "%s", text_string(&view->filter));
	paint_printf(&cursor, STYLE_SELECTED, " ");
	paint_printf(&cursor, STYLE_FAINT, "  Enter keeps it, Esc clears it");
}

/* Says what is beyond the edges, and returns the width that is left. */
static int draw_overflow(const struct view *view, int y, struct text *text)
{
	const size_t beyond = view->snapshot->columns.count - view->end_column;
	int x;

	text_truncate(text, 0);
	if (view->lines.count > (size_t)view->body_height)
		text_printf(text, " %zu/%zu", view->selected + 1, view->lines.count);
	if (view->first_column)
		text_printf(text, " %s%zu", paint_symbol("←", "<"), view->first_column);
	if (beyond)
		text_printf(text, " %zu%s", beyond, paint_symbol("→", ">"));
	x = paint_screen_width() - paint_width(text_string(text));
	if (x < 0)
		return paint_screen_width();
	paint_text(&(struct paint_cursor){ y, x, STYLE_ACCENT }, text_string(text));
	return x;
}

static void draw_footer(const struct view *view, int y, struct text *text)
{
	const struct page_entry for_table[] = {
		{ "q", "quit" },
		{ "?", "help" },
		{ "Enter", "threads" },
		{ "<>", "sort" },
		{ "/", "filter" },
		{ "p", view->is_paused ? "resume" : "pause" },
		{ "t", view->shows_totals ? "rates" : "totals" },
		{ "d", "details" },
		{ "i", "idle" },
		{ 0 },
	};
	const struct page_entry for_page[] = {
		{ "Esc", "back" },
		{ "q", "quit" },
		{ paint_symbol("↑↓", "Up/Down"), "scroll" },
		{ 0 },
	};

	if (view->edits_filter)
		draw_prompt(view, y);
	else if (view->page == PAGE_TABLE)
		draw_hints(y, draw_overflow(view, y, text), for_table);
	else
		draw_hints(y, paint_screen_width(), for_page);
}

int view_draw(struct view *view)
{
	const int height = paint_screen_height();
	const int reason_lines = height >= 20 ? 2 : height >= 10;
	const bool has_footer = height >= 5 || (view->edits_filter && height > 1);
	const int top = (height >= 4) + (height >= 8);
	const int bottom = height - has_footer;
	struct text text = { 0 };
	int err = 0;

	paint_begin();
	if (top > 0)
		draw_title(view);
	if (top > 1 && view->snapshot->rows.count)
		draw_task_counts(view);
	if (view->page == PAGE_HELP) {
		draw_page(view, help, ARRAY_SIZE(help), top, bottom);
	} else if (view->page == PAGE_DETAILS) {
		err = draw_details(view, top, bottom, &text);
	} else {
		err = draw_table(view, top, bottom - reason_lines);
		draw_reason(view, bottom - reason_lines, bottom, &text);
	}
	if (has_footer)
		draw_footer(view, bottom, &text);
	paint_end();

	if (!err)
		err = text_check(&text);
	text_free(&text);
	return err;
}
