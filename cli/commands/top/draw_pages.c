/* SPDX-License-Identifier: MIT */
/* The pages of text that take the table's place: the help, and the details of a row. */
#include "commands/top/draw.h"
#include "commands/top/figure.h"
#include "commands/top/paint.h"

/* A term and its explanation. One without an explanation is a heading. */
struct entry {
	const char *term;
	const char *text;
};

static const struct entry help[] = {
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

struct page {
	const struct entry *entries;
	size_t count;
	int indent;
};

/* Paints what falls between @top and @bottom if the page starts at @y. Returns its end. */
static int paint_page(const struct page *page, int y, int top, int bottom)
{
	for (const struct entry *entry = page->entries; entry < page->entries + page->count;
	     entry++) {
		const struct brush term = { y, 1, entry->text ? STYLE_ACCENT : STYLE_STRONG };
		int lines = paint_paragraph(term, entry->term, top, bottom);

		if (entry->text && paint_width(entry->term) + 1 >= page->indent)
			y += lines;
		if (entry->text)
			lines = paint_paragraph((struct brush){ y, page->indent, STYLE_PLAIN },
						entry->text, top, bottom);
		y += lines ? lines : 1;
	}
	return y;
}

static void draw_page(struct view *view, const struct entry *entries, size_t count, int top,
		      int bottom)
{
	struct page page = { entries, count, 3 };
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

void draw_help(struct view *view, int top, int bottom)
{
	draw_page(view, help, ARRAY_SIZE(help), top, bottom);
}

static void describe_row(const struct board_row *row, struct text *text)
{
	text_add(text, row->comm);
	if (row->tid != PIVOT_NO_ID)
		text_printf(text, ", thread %d", row->tid);
	if (row->pid != PIVOT_NO_ID)
		text_printf(text, "%s process %d", row->tid != PIVOT_NO_ID ? " of" : ",", row->pid);
	if (row->has_exited)
		text_add(text, ", exited");
}

static void describe_cell(const struct board *board, size_t at, const struct board_cell *cell,
			  struct text *text)
{
	const struct board_column *column = &board->columns.items[at];

	if (status_has_value(cell->status)) {
		figure_exact(board, at, cell, text);
		text_add(text, "  ");
	}
	text_add(text, hwt_status_name(cell->status));
	if (column->pmu)
		text_printf(text, ", on %s", column->pmu);
	if (column->level)
		text_printf(text, ", %s mode only", column->level);
	if (cell->reason)
		text_printf(text, "\n%s", cell->reason);
}

/* Moves what @text holds to @arena. */
static const char *keep(struct arena *arena, struct text *text)
{
	const char *kept = text_check(text) ? NULL : arena_strdup(arena, text_string(text));

	text_truncate(text, 0);
	return kept;
}

int draw_details(struct view *view, int top, int bottom)
{
	const struct view_line *line = view_selection(view);
	const struct board *board = view->board;
	const size_t count = board->columns.count + (board->remark ? 2 : 1);
	struct arena arena = { 0 };
	struct text text = { 0 };
	struct entry *entries;
	bool is_whole;

	if (!line)
		return 0;
	entries = arena_alloc(&arena, count * sizeof(*entries));
	if (!entries)
		return -ENOMEM;
	describe_row(line->row, &text);
	entries[0].term = keep(&arena, &text);
	is_whole = entries[0].term;
	for (size_t i = 0; is_whole && i < board->columns.count; i++) {
		describe_cell(board, i, &line->row->cells[i], &text);
		entries[i + 1] =
			(struct entry){ board->columns.items[i].name, keep(&arena, &text) };
		is_whole = entries[i + 1].text;
	}
	if (board->remark)
		entries[count - 1] = (struct entry){ "note", board->remark };
	if (is_whole)
		draw_page(view, entries, count, top, bottom);
	text_free(&text);
	arena_free(&arena);
	return is_whole ? 0 : -ENOMEM;
}
