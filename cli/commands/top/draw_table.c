/* SPDX-License-Identifier: MIT */
/* The headings and the rows. The ids and names stay, and the other columns scroll sideways. */
#include "commands/top/draw.h"
#include "commands/top/figure.h"
#include "commands/top/paint.h"

enum {
	ID_WIDTH = 7, /* a pid is below 2^22 */
	THREADS_WIDTH = 4,
	NARROWEST_NAME = 8,
	USUAL_NAME = 19, /* a comm under its branch */
	WIDEST_NAME = 32,
	MARK_WIDTH = 1,
};

struct table {
	struct view *view;
	int name_width;
	bool shows_threads;
	int_vec widths; /* of each column, without its mark */
	size_t end_column; /* the first that is not shown */
	struct text text;
};

static const char *heading_of(struct table *table, size_t column)
{
	text_truncate(&table->text, 0);
	figure_heading(table->view->board, column, &table->text);
	return text_string(&table->text);
}

static int left_width(const struct table *table)
{
	return ID_WIDTH + MARK_WIDTH + table->name_width +
	       (table->shows_threads ? THREADS_WIDTH + MARK_WIDTH : 0);
}

/* The first column is shown even if the edge cuts it: then its figures are left out. */
static size_t end_of_columns(const struct table *table, size_t first)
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

static int measure(struct table *table)
{
	const int screen = paint_screen_width();
	int widest;
	int all = 0;

	table->shows_threads = screen >= 60;
	table->name_width = clamp(screen - left_width(table) - 2 * (FIGURE_WIDTH + 1 + MARK_WIDTH),
				  NARROWEST_NAME, USUAL_NAME);
	widest = screen - left_width(table) - MARK_WIDTH;
	for (size_t i = 0; i < table->view->board->columns.count; i++) {
		int width = paint_width(heading_of(table, i)) + 1;

		width = width < widest ? width : widest;
		if (vec_push(&table->widths, width > FIGURE_WIDTH ? width : FIGURE_WIDTH))
			return -ENOMEM;
		all += *vec_last(&table->widths) + MARK_WIDTH;
	}
	table->name_width +=
		clamp(screen - left_width(table) - all, 0, WIDEST_NAME - table->name_width);
	return 0;
}

static void scroll_columns(struct table *table)
{
	struct view *view = table->view;
	const size_t count = table->widths.count;

	if (view->seeks_sorted && view->sort >= 0) {
		if (view->first_column > (size_t)view->sort)
			view->first_column = (size_t)view->sort;
		while (end_of_columns(table, view->first_column) <= (size_t)view->sort)
			view->first_column++;
	}
	view->seeks_sorted = false;
	while (view->first_column && end_of_columns(table, view->first_column - 1) >= count)
		view->first_column--;
	table->end_column = end_of_columns(table, view->first_column);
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

static void draw_heading(const struct view *view, struct brush *brush, int key, const char *text,
			 int width)
{
	brush->style = view->sort == key ? STYLE_SORTED : STYLE_HEADING;
	paint_right(brush, text, width);
	paint_text(brush, arrow(view, key));
}

static void draw_headings(struct table *table, int y)
{
	const struct view *view = table->view;
	struct brush brush = { .y = y };

	draw_heading(view, &brush, SORT_BY_PID, "PID", ID_WIDTH);
	draw_heading(view, &brush, SORT_BY_COMM, "NAME", 6);
	paint_left(&brush, "", ID_WIDTH + MARK_WIDTH + table->name_width - brush.x);
	if (table->shows_threads)
		draw_heading(view, &brush, SORT_BY_THREADS, "THR", THREADS_WIDTH);
	for (size_t i = view->first_column; i < table->end_column; i++)
		draw_heading(view, &brush, (int)i, heading_of(table, i), table->widths.items[i]);
	brush.style = STYLE_HEADING;
	paint_fill(&brush);
}

static const char *branch_of(const struct view_line *line)
{
	if (line->row->kind == ROW_THREAD)
		return line->is_last ? paint_symbol("  └ ", "  `-") : paint_symbol("  ├ ", "  |-");
	if (line->is_open && line->row->children)
		return "- ";
	return line->row->children > 1 ? "+ " : "  ";
}

static void draw_count(struct table *table, struct brush *brush, int64_t count, int width)
{
	text_truncate(&table->text, 0);
	if (count >= 10000 && width == THREADS_WIDTH)
		text_printf(&table->text, "%dk", (int)(count / 1000));
	else if (count > 0)
		text_add_i64(&table->text, count);
	paint_right(brush, text_string(&table->text), width);
	paint_text(brush, " ");
}

static void draw_identity(struct table *table, struct brush *brush, const struct view_line *line)
{
	const struct board_row *row = line->row;
	const int end = ID_WIDTH + MARK_WIDTH + table->name_width;
	const char *tag = row->has_exited && !table->shows_threads ? " exit" : "";

	draw_count(table, brush, row->kind == ROW_THREAD ? row->tid : row->pid, ID_WIDTH);
	paint_text(brush, branch_of(line));
	paint_left(brush, row->comm, end - brush->x - paint_width(tag));
	paint_text(brush, tag);
	if (table->shows_threads && row->has_exited)
		paint_left(brush, "exit", THREADS_WIDTH + MARK_WIDTH);
	else if (table->shows_threads)
		draw_count(table, brush, (int64_t)row->live_threads, THREADS_WIDTH);
}

static enum style style_of_cell(const struct board_cell *cell, enum style of_row)
{
	if (of_row == STYLE_SELECTED)
		return of_row;
	if (!status_has_value(cell->status) || cell->value == 0)
		return STYLE_FAINT;
	return cell->status == HWT_STATUS_OK ? of_row : STYLE_DOUBT;
}

static enum style style_of_row(const struct board_row *row)
{
	if (row->kind == ROW_TOTAL)
		return STYLE_STRONG;
	return row->has_exited || row->is_denied ? STYLE_FAINT : STYLE_PLAIN;
}

static void draw_line(struct table *table, size_t at, int y)
{
	const struct view *view = table->view;
	const struct view_line *line = &view->lines.items[at];
	const enum style style = at == view->selected ? STYLE_SELECTED : style_of_row(line->row);
	struct brush brush = { .y = y, .style = style };

	draw_identity(table, &brush, line);
	for (size_t i = view->first_column; i < table->end_column; i++) {
		const struct board_cell *cell = &line->row->cells[i];

		/* A figure without its last digits or its mark would be a wrong one. */
		if (brush.x + table->widths.items[i] + MARK_WIDTH > paint_screen_width())
			break;
		text_truncate(&table->text, 0);
		figure_brief(view->board, i, cell, &table->text);
		brush.style = style_of_cell(cell, style);
		paint_right(&brush, text_string(&table->text), table->widths.items[i]);
		paint_text(&brush, figure_mark(cell));
	}
	if (style == STYLE_SELECTED)
		paint_fill(&brush);
}

static void draw_body(struct table *table, int top, int bottom)
{
	struct view *view = table->view;

	scroll_columns(table);
	view->end_column = table->end_column;
	if (bottom - top > 1)
		draw_headings(table, top++);
	view->body_height = bottom - top;
	scroll_lines(view, (size_t)view->body_height);
	for (size_t at = view->first_line; at < view->lines.count && top < bottom; at++)
		draw_line(table, at, top++);
	if (!view->lines.count && view->filter.length)
		paint_text(&(struct brush){ top, 0, STYLE_FAINT }, "Nothing matches the filter.");
}

int draw_table(struct view *view, int top, int bottom)
{
	struct table table = { .view = view };
	int err = measure(&table);

	if (!err)
		draw_body(&table, top, bottom);
	if (!err)
		err = text_check(&table.text);
	vec_free(&table.widths);
	text_free(&table.text);
	return err;
}
