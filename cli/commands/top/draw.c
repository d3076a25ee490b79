/* SPDX-License-Identifier: MIT */
/* The title, the reasons and the foot, and how a small screen is shared among them. */
#include "commands/top/draw.h"

#include <string.h>

#include "commands/top/figure.h"
#include "commands/top/paint.h"

static void add_count(struct text *text, size_t count, const char *one, const char *several)
{
	text_printf(text, "%zu %s", count, count == 1 ? one : several);
}

static void draw_title(const struct view *view, struct text *text)
{
	const struct board *board = view->board;
	const double seconds = (double)board->elapsed_ns / (double)NS_PER_SECOND;
	struct brush brush = { .style = STYLE_SELECTED };

	if (view->is_paused) {
		paint_text(&brush, " PAUSED ");
		brush.x++;
	}
	brush.style = STYLE_ACCENT;
	paint_text(&brush, "hwtally top");

	text_truncate(text, 0);
	if (!board->rows.count)
		text_add(text, "  waiting for the first interval");
	else
		text_printf(text, "  %s over %.*f s",
			    board->span == HWT_SPAN_TOTAL ? "totals" : "rates", seconds < 1 ? 3 : 1,
			    seconds);
	vec_for_each(column, &board->columns) {
		if (column->level && !strcmp(column->level, "user") && !column->is_clock) {
			text_add(text, ", user mode");
			break;
		}
	}
	text_printf(text, "  %s", view->subject);
	brush.style = STYLE_PLAIN;
	paint_left(&brush, text_string(text), paint_screen_width() - brush.x);
}

static void draw_census(const struct view *view, int y, struct text *text)
{
	const struct board *board = view->board;
	struct brush brush = { .y = y };

	if (!board->rows.count)
		return;
	text_truncate(text, 0);
	add_count(text, board->live_processes, "process", "processes");
	if (board->denied_processes)
		text_printf(text, " (%zu denied)", board->denied_processes);
	text_add(text, ", ");
	add_count(text, board->rows.items[0].live_threads, "thread", "threads");
	if (board->denied_processes)
		text_add(text, " counted");
	paint_text(&brush, text_string(text));

	text_truncate(text, 0);
	if (view->hides_idle)
		text_add(text, "  idle rows hidden");
	if (view->filter.length)
		text_printf(text, "  filter: %s", text_string(&view->filter));
	brush.style = STYLE_ACCENT;
	paint_text(&brush, text_string(text));
}

/* A figure in doubt can mislead, whereas a gap is plain to see. 0 if there is nothing to say. */
static int urgency(const struct board_cell *cell)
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
	const struct board_cell *cells = line ? line->row->cells : NULL;
	const size_t count = cells ? view->board->columns.count : 0;
	size_t told = count;

	for (size_t i = 0; i < count; i++) {
		if (urgency(&cells[i]) > (told < count ? urgency(&cells[told]) : 0))
			told = i;
	}
	if (count && view->sort >= 0 && cells[view->sort].status != HWT_STATUS_OK)
		told = (size_t)view->sort;

	text_truncate(text, 0);
	/* The total stands for the frame. Any other row's own reason goes before the remark. */
	if (view->board->remark && (told == count || line->row->kind == ROW_TOTAL))
		text_printf(text, "%s\n", view->board->remark);
	if (told < count) {
		figure_heading(view->board, told, text);
		if (cells[told].status != HWT_STATUS_OK)
			text_printf(text, " is %s", hwt_status_name(cells[told].status));
		if (cells[told].reason)
			text_printf(text, ": %s", cells[told].reason);
	}
	if (paint_paragraph((struct brush){ top, 0, STYLE_DOUBT }, text_string(text), top, bottom) >
		    bottom - top &&
	    bottom > top && paint_screen_width() > 10)
		paint_text(&(struct brush){ bottom - 1, paint_screen_width() - 10, STYLE_ACCENT },
			   " (d: more)");
}

struct hint {
	const char *key;
	const char *meaning;
};

static void draw_hints(int y, int width, const struct hint *hints)
{
	struct brush brush = { .y = y };

	for (; hints->key; hints++) {
		if (brush.x + paint_width(hints->key) + 1 + paint_width(hints->meaning) > width)
			break;
		brush.style = STYLE_ACCENT;
		paint_text(&brush, hints->key);
		brush.style = STYLE_PLAIN;
		brush.x++;
		paint_text(&brush, hints->meaning);
		brush.x += 2;
	}
}

static void draw_prompt(const struct view *view, int y)
{
	struct brush brush = { y, 0, STYLE_ACCENT };

	paint_text(&brush, "Filter: ");
	brush.style = STYLE_PLAIN;
	paint_text(&brush, text_string(&view->filter));
	brush.style = STYLE_SELECTED;
	paint_text(&brush, " ");
	brush.style = STYLE_FAINT;
	paint_text(&brush, "  Enter keeps it, Esc clears it");
}

/* Says what is beyond the edges, and returns the width that is left. */
static int draw_overflow(const struct view *view, int y, struct text *text)
{
	const size_t beyond = view->board->columns.count - view->end_column;
	struct brush brush = { y, paint_screen_width(), STYLE_ACCENT };

	text_truncate(text, 0);
	if (view->lines.count > (size_t)view->body_height)
		text_printf(text, " %zu/%zu", view->selected + 1, view->lines.count);
	if (view->first_column)
		text_printf(text, " %s%zu", paint_symbol("←", "<"), view->first_column);
	if (beyond)
		text_printf(text, " %zu%s", beyond, paint_symbol("→", ">"));
	brush.x -= paint_width(text_string(text));
	if (brush.x < 0)
		return paint_screen_width();
	paint_text(&(struct brush){ y, brush.x, brush.style }, text_string(text));
	return brush.x;
}

static void draw_foot(const struct view *view, int y, struct text *text)
{
	const struct hint for_table[] = {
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
	const struct hint for_page[] = {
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

int draw_screen(struct view *view)
{
	const int height = paint_screen_height();
	const int reason_lines = height >= 20 ? 2 : height >= 10;
	const bool has_foot = height >= 5 || (view->edits_filter && height > 1);
	const int top = (height >= 4) + (height >= 8);
	const int bottom = height - has_foot;
	struct text text = { 0 };
	int err = 0;

	paint_begin();
	if (top > 0)
		draw_title(view, &text);
	if (top > 1)
		draw_census(view, 1, &text);
	if (view->page == PAGE_HELP) {
		draw_help(view, top, bottom);
	} else if (view->page == PAGE_DETAILS) {
		err = draw_details(view, top, bottom);
	} else {
		err = draw_table(view, top, bottom - reason_lines);
		draw_reason(view, bottom - reason_lines, bottom, &text);
	}
	if (has_foot)
		draw_foot(view, bottom, &text);
	paint_end();

	if (!err)
		err = text_check(&text);
	text_free(&text);
	return err;
}
