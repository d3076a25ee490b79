/* SPDX-License-Identifier: MIT */
#include "screen/screen.h"

#include <curses.h>
#include <string.h>

#include "command.h"
#include "screen/terminal.h"
#include "screen/view.h"

#define CONTROL(letter) ((letter)&0x1f)

enum {
	ESCAPE = 0x1b,
	DELETE = 0x7f,
	LONGEST_FILTER = 64,
	FAR = 1 << 29, /* more lines than there can be */
	MOST_DEFERRED_LINES = 1000, /* so that memory stays flat */
};

struct top_screen {
	struct curses_terminal terminal;
	struct hwt_counters *counters; /* NULL until the start */
	struct view view;
	struct pivot pivot;
	struct screen_snapshot rates;
	struct screen_snapshot totals;
	bool has_fresh_totals; /* they were read no earlier than the rates */

	/* Lines for standard error, which wait until the screen is gone */
	struct text deferred_log;
	size_t log_lines;
};

/* How many lines a key moves by; 0 if it is not for that. */
static int movement(const struct view *view, int key)
{
	const int page = view->body_height > 1 ? view->body_height - 1 : 1;

	switch (key) {
	case KEY_UP:
	case 'k':
		return -1;
	case KEY_DOWN:
	case 'j':
		return 1;
	case KEY_PPAGE:
	case CONTROL('B'):
		return -page;
	case KEY_NPAGE:
	case CONTROL('F'):
		return page;
	case KEY_HOME:
	case 'g':
		return -FAR;
	case KEY_END:
	case 'G':
		return FAR;
	default:
		return 0;
	}
}

static bool is_enter(int key)
{
	return key == '\r' || key == '\n' || key == KEY_ENTER;
}

static void erase_character(struct text *text)
{
	size_t length = text->length;

	while (length && ((unsigned char)text->bytes[--length] & 0xc0) == 0x80)
		continue;
	text_truncate(text, length);
}

static int edit_filter(struct view *view, int key)
{
	if (key == KEY_BACKSPACE || key == DELETE || key == CONTROL('H'))
		erase_character(&view->filter);
	else if (key == ESCAPE || key == CONTROL('U'))
		text_truncate(&view->filter, 0);
	else if (key >= ' ' && key < KEY_MIN && view->filter.length < LONGEST_FILTER)
		text_add_char(&view->filter, (char)key);
	view->edits_filter = key != ESCAPE && !is_enter(key);
	view->follows &= !view->edits_filter;
	return text_check(&view->filter);
}

static void sort_by(struct view *view, int key)
{
	if (key < SORT_BY_PID || key >= (int)view->snapshot->columns.count)
		return;
	view->sort = key;
	view->is_reversed = false;
	view->scrolls_to_sorted = true;
}

static void toggle_page(struct view *view, enum view_page page)
{
	view->page = view->page == page ? PAGE_TABLE : page;
	view->page_offset = 0;
}

static int choose_in_table(struct view *view, int key)
{
	if (is_enter(key) || key == ' ')
		return view_toggle(view);
	if (key >= '1' && key <= '9')
		sort_by(view, key - '1');
	else if (key == '<' || key == ',')
		sort_by(view, view->sort - 1);
	else if (key == '>' || key == '.')
		sort_by(view, view->sort + 1);
	else if (key == 'r')
		view->is_reversed = !view->is_reversed;
	else if (key == KEY_LEFT && view->first_column)
		view->first_column--;
	else if (key == KEY_RIGHT)
		view->first_column++;
	else if (key == 'H')
		view_toggle_all(view);
	else if (key == 'i')
		view->hides_idle = !view->hides_idle;
	else if (key == '/')
		view->edits_filter = true;
	else if (key == ESCAPE)
		text_truncate(&view->filter, 0);
	return 0;
}

static int choose(struct view *view, int key)
{
	if (key == '?' || key == 'h' || key == KEY_F(1))
		toggle_page(view, PAGE_HELP);
	else if (key == 'd')
		toggle_page(view, PAGE_DETAILS);
	else if (key == 'p')
		view->is_paused = !view->is_paused;
	else if (key == 't')
		view->shows_totals = !view->shows_totals;
	else if (view->page == PAGE_TABLE)
		return choose_in_table(view, key);
	else if (key == ESCAPE || is_enter(key))
		view->page = PAGE_TABLE;

	/* The details must stay those of one task. */
	view->follows |= view->page == PAGE_DETAILS;
	return 0;
}

/* Returns 1 for a key that quits. */
static int take_key(struct view *view, int key)
{
	const int distance = movement(view, key);

	if (key == CONTROL('L'))
		clearok(curscr, true);
	else if (view->edits_filter && key != KEY_UP && key != KEY_DOWN)
		return edit_filter(view, key);
	else if (key == 'q' || key == KEY_F(10))
		return 1;
	else if (!distance)
		return choose(view, key);
	else if (view->page == PAGE_TABLE)
		view_move(view, distance);
	else
		view->page_offset = abs(distance) == FAR ? distance : view->page_offset + distance;
	return 0;
}

/* A NULL @snapshot discards the frame. */
static int read_frame(struct top_screen *screen, enum hwt_span span,
		      struct screen_snapshot *snapshot)
{
	const struct hwt_frame *frame;
	int err = hwt_counters_read(screen->counters, span, &frame);

	return err || !snapshot ? err : snapshot_take(snapshot, &screen->pivot, frame);
}

/* Totals are read only when they can be asked for: on the screen, or during a pause. */
static int arrange(struct top_screen *screen)
{
	struct view *view = &screen->view;
	int err = 0;

	if (!screen->has_fresh_totals && (view->shows_totals || view->is_paused)) {
		err = read_frame(screen, HWT_SPAN_TOTAL, &screen->totals);
		screen->has_fresh_totals = true;
	}
	view->snapshot = view->shows_totals ? &screen->totals : &screen->rates;
	return err ? err : view_arrange(view);
}

static int redraw(struct top_screen *screen)
{
	/* A shell sends no signal when it brings a running job to the foreground. */
	const int err = terminal_claim(&screen->terminal);

	return err || !screen->terminal.is_held ? err : view_draw(&screen->view);
}

int screen_open(struct top_screen **screen)
{
	struct top_screen *new = calloc(1, sizeof(*new));
	int result;

	if (!new)
		return error_no_memory();
	view_init(&new->view);
	result = terminal_open(&new->terminal);
	if (result > 0)
		*screen = new;
	else
		screen_close(new);
	return result < 0 ? result : 0;
}

static int sort_by_name(struct top_screen *screen, const char *name)
{
	struct pivot_key key;
	int err = pivot_find_key(&screen->pivot, name, &key);

	if (err)
		return err;
	if (key.kind == PIVOT_BY_COLUMN)
		screen->view.sort = (int)key.column;
	else
		screen->view.sort = key.kind == PIVOT_BY_COMM ? SORT_BY_COMM : SORT_BY_PID;
	return 0;
}

int screen_start(struct top_screen *screen, struct hwt_counters *counters,
		 const struct screen_options *options)
{
	int err;

	screen->counters = counters;
	screen->view.subject = options->subject;
	screen->view.opens_all = options->opens_threads;
	screen->view.shows_totals = options->shows_totals;

	/* A frame of no length has the columns, though no values worth showing. */
	err = read_frame(screen, HWT_SPAN_TOTAL, &screen->rates);
	screen->rates.span = HWT_SPAN_INTERVAL;
	screen->rates.rows.count = screen->rates.remarks.count = 0;
	if (!err && options->sort_key)
		err = sort_by_name(screen, options->sort_key);
	if (!err)
		err = arrange(screen);
	return err ? err : redraw(screen);
}

/* An interval is read even if it is not shown, since that frees the threads that have exited. */
int screen_tick(struct top_screen *screen)
{
	const struct view *view = &screen->view;
	int err = 0;

	if (!view->is_paused)
		screen->has_fresh_totals = view->shows_totals;
	if (!view->is_paused && view->shows_totals)
		err = read_frame(screen, HWT_SPAN_TOTAL, &screen->totals);
	if (!err)
		err = read_frame(screen, HWT_SPAN_INTERVAL,
				 view->is_paused ? NULL : &screen->rates);
	if (!err && !view->is_paused)
		err = arrange(screen);
	return err ? err : redraw(screen);
}

int screen_fd(const struct top_screen *screen)
{
	return screen->terminal.fd;
}

int screen_serve(struct top_screen *screen)
{
	int result = terminal_serve(&screen->terminal);
	int key;

	while (!result && screen->terminal.is_held && (key = getch()) != ERR) {
		result = take_key(&screen->view, key);
		if (!result)
			result = arrange(screen);
	}
	return result ? result : redraw(screen);
}

void screen_log(struct top_screen *screen, const char *line)
{
	if (!screen->counters)
		command_say("%s", line);
	else if (screen->log_lines++ < MOST_DEFERRED_LINES)
		text_add_bytes(&screen->deferred_log, line, strlen(line) + 1);
}

void screen_close(struct top_screen *screen)
{
	size_t printed = 0;

	if (!screen)
		return;
	terminal_close(&screen->terminal);
	for (size_t at = 0; at < screen->deferred_log.length; printed++) {
		command_say("%s", screen->deferred_log.bytes + at);
		at += strlen(screen->deferred_log.bytes + at) + 1;
	}
	if (printed < screen->log_lines)
		command_say("and %zu more lines; a stream has them all",
			    screen->log_lines - printed);

	text_free(&screen->deferred_log);
	view_free(&screen->view);
	pivot_free(&screen->pivot);
	snapshot_free(&screen->rates);
	snapshot_free(&screen->totals);
	free(screen);
}
