/* SPDX-License-Identifier: MIT */
/* The full screen of `top`: a view of the frames of counters that are split by thread. */
#pragma once

#include <stdbool.h>

#include <hwtally/hwtally.h>

struct top_screen;

/* What the view shows until a key changes it. */
struct screen_options {
	const char *subject; /* for the title */
	const char *sort_key; /* NULL for the first column */
	bool opens_threads;
	bool shows_totals;
};

/*
 * Changes nothing on the terminal yet. If standard output is no terminal, or a dumb one, this
 * succeeds and leaves @screen NULL.
 */
int screen_open(struct top_screen **screen);

/* Takes the terminal, and draws the headings. @counters must outlive all but screen_close(). */
int screen_start(struct top_screen *screen, struct hwt_counters *counters,
		 const struct screen_options *options);

/* Reads the next interval, and draws it. */
int screen_tick(struct top_screen *screen);

/* When this descriptor is readable, call screen_serve(). */
int screen_fd(const struct top_screen *screen);

/* Acts on keys and on the terminal's signals. Returns 1 if the user has quit or hung up. */
int screen_serve(struct top_screen *screen);

/* Prints @line on standard error: at once, or at the close if the screen has started. */
void screen_log(struct top_screen *screen, const char *line);

/* Leaves the terminal as it was found, and frees @screen, which may be NULL. */
void screen_close(struct top_screen *screen);
