/* SPDX-License-Identifier: MIT */
/* Taking the terminal for a full screen, and giving it back whatever happens. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

struct terminal {
	int fd; /* readable when terminal_serve() has work */
	bool is_held; /* curses may be used: we are in the foreground, and the screen is ours */
	bool has_hung_up;

	int signal_fd;
	FILE *keyboard;
	struct screen *screen;
};

#define TERMINAL_NONE ((struct terminal){ .fd = -1, .signal_fd = -1 })

/*
 * Returns 1 if standard output can show a screen, and 0 if it is no terminal or a dumb one.
 * Changes nothing on the terminal. After any result, call terminal_close().
 */
int terminal_open(struct terminal *terminal);

/* Takes the screen, unless it is held already or we are a background job. */
int terminal_claim(struct terminal *terminal);

/* Acts on a resize, Ctrl-Z, continuing and a hangup. It leaves the keys to be read. */
int terminal_serve(struct terminal *terminal);

/* Leaves the terminal as it was found. Closing it again does nothing. */
void terminal_close(struct terminal *terminal);
