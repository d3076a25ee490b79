/* SPDX-License-Identifier: MIT */
/* The loop behind the screen: ticks bring new boards, and keys change the view of them. */
#include "commands/top/draw.h"
#include "commands/top/keys.h"
#include "commands/top/top.h"
#include "run/ticker.h"

/* The first figures come this soon, however long the interval. */
#define FIRST_LOOK_NS (250 * NS_PER_MS)

struct show {
	struct top *top;
	struct terminal *terminal;
	struct view view;
	struct pivot pivot;
	struct board rates;
	struct board totals;
	bool has_fresh_totals; /* they were taken no earlier than the rates */
	bool is_over;
};

static int take(struct show *show, enum hwt_span span, struct board *board)
{
	const struct hwt_frame *frame;
	int err = hwt_counters_read(show->top->counters, span, &frame);

	return err || !board ? err : board_take(board, &show->pivot, frame);
}

/* Totals are read only when they can be asked for: on the screen, or during a pause. */
static int arrange(struct show *show)
{
	struct view *view = &show->view;
	int err = 0;

	if (!show->has_fresh_totals && (view->shows_totals || view->is_paused)) {
		err = take(show, HWT_SPAN_TOTAL, &show->totals);
		show->has_fresh_totals = true;
	}
	view->board = view->shows_totals ? &show->totals : &show->rates;
	return err ? err : view_arrange(view);
}

/* An interval is read even if it is not shown, since that lets go of the threads that exited. */
static int tick(struct show *show)
{
	int err = 0;

	if (show->view.is_paused)
		return take(show, HWT_SPAN_INTERVAL, NULL);
	show->has_fresh_totals = show->view.shows_totals;
	if (show->has_fresh_totals)
		err = take(show, HWT_SPAN_TOTAL, &show->totals);
	if (!err)
		err = take(show, HWT_SPAN_INTERVAL, &show->rates);
	return err ? err : arrange(show);
}

static int serve_terminal(struct show *show)
{
	int err = terminal_serve(show->terminal);

	show->is_over = show->terminal->has_hung_up;
	while (!err && !show->is_over && show->terminal->is_held) {
		const int outcome = keys_take(&show->view);

		if (outcome <= KEYS_NONE)
			return outcome;
		show->is_over = outcome == KEYS_QUIT;
		err = arrange(show);
	}
	return err;
}

static int handle(struct show *show, enum loop_event event)
{
	switch (event) {
	case LOOP_TICK:
		show->is_over = top_is_last_tick(show->top);
		return tick(show);
	case LOOP_ALARM:
		return tick(show);
	case LOOP_INPUT:
		return serve_terminal(show);
	case LOOP_ENDED:
		show->is_over = true;
		return 0;
	default:
		return 0;
	}
}

static int sort_by_name(struct show *show, const char *name)
{
	struct pivot_key key;
	int err = pivot_find_key(&show->pivot, name, &key);

	if (err)
		return err;
	if (key.kind == PIVOT_BY_COLUMN)
		show->view.sort = (int)key.column;
	else
		show->view.sort = key.kind == PIVOT_BY_COMM ? SORT_BY_COMM : SORT_BY_PID;
	return 0;
}

/* A frame of no length has the columns, though no figures worth showing. */
static int prepare(struct show *show)
{
	const struct top_settings *settings = show->top->settings;
	struct view *view = &show->view;
	int err = take(show, HWT_SPAN_TOTAL, &show->rates);

	show->rates.span = HWT_SPAN_INTERVAL;
	show->rates.rows.count = 0;
	show->rates.remark = NULL;
	view->subject = text_string(&show->top->subject);
	view->opens_all = settings->opens_threads;
	view->shows_totals = settings->shows_totals;
	if (!err && settings->sort)
		err = sort_by_name(show, settings->sort);
	if ((uint64_t)settings->interval_ms * NS_PER_MS >= 2 * FIRST_LOOK_NS)
		show->top->loop.alarm_at_ns = ticker_now_ns() + FIRST_LOOK_NS;
	loop_watch_input(&show->top->loop, show->terminal->fd);
	return err ? err : arrange(show);
}

static int step(struct show *show)
{
	/* A shell sends no signal when it brings a running job to the foreground. */
	int result = terminal_claim(show->terminal);

	if (!result && show->terminal->is_held)
		result = draw_screen(&show->view);
	if (!result)
		result = loop_next(&show->top->loop);
	return result < 0 ? result : handle(show, (enum loop_event)result);
}

int top_show(struct top *top, struct terminal *terminal)
{
	struct show show = { .top = top, .terminal = terminal };
	int err;

	view_init(&show.view);
	err = prepare(&show);
	while (!err && !show.is_over)
		err = step(&show);
	view_free(&show.view);
	pivot_free(&show.pivot);
	board_free(&show.rates);
	board_free(&show.totals);
	return err;
}
