/* SPDX-License-Identifier: MIT */
/* One run of `top`, and the two ways to show it. */
#pragma once

#include "commands/top/settings.h"
#include "commands/top/terminal.h"
#include "run/loop.h"

struct top {
	const struct top_settings *settings;
	struct text subject;
	struct hwt_counters *counters;
	struct loop loop;
	int intervals_left; /* of --interval-count; 0 without it */
};

/* Counts an interval, and says whether it is the last that was asked for. */
static inline bool top_is_last_tick(struct top *top)
{
	return top->intervals_left && --top->intervals_left == 0;
}

/* Each runs the loop to its end. */
int top_show(struct top *top, struct terminal *terminal);
int top_stream(struct top *top, struct output *output);
