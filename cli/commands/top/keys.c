/* SPDX-License-Identifier: MIT */
#include "commands/top/keys.h"

#include <curses.h>

#define CONTROL(letter) ((letter)&0x1f)

enum {
	ESCAPE = 0x1b,
	DELETE = 0x7f,
	LONGEST_FILTER = 64,
	FAR = 1 << 29, /* more lines than there can be */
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
	if (key < SORT_BY_PID || key >= (int)view->board->columns.count)
		return;
	view->sort = key;
	view->is_reversed = false;
	view->seeks_sorted = true;
}

static void turn_to(struct view *view, enum view_page page)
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
		turn_to(view, PAGE_HELP);
	else if (key == 'd')
		turn_to(view, PAGE_DETAILS);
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

int keys_take(struct view *view)
{
	const int key = getch();
	const int distance = movement(view, key);
	int err = 0;

	if (key == ERR)
		return KEYS_NONE;
	if (key == CONTROL('L'))
		clearok(curscr, true);
	else if (view->edits_filter && key != KEY_UP && key != KEY_DOWN)
		err = edit_filter(view, key);
	else if (key == 'q' || key == KEY_F(10))
		return KEYS_QUIT;
	else if (distance && view->page == PAGE_TABLE)
		view_move(view, distance);
	else if (distance)
		view->page_offset = distance == FAR || distance == -FAR
					    ? distance
					    : view->page_offset + distance;
	else
		err = choose(view, key);
	return err ? err : KEYS_TAKEN;
}
