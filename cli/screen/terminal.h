/* SPDX-License-Identifier: MIT */
/* Takes the terminal for curses, and restores it whatever happens. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

struct curses_terminal {
	int fd; /* readable when terminal_serve() has work */
	bool is_held; /* curses may be used: we are in the foreground, and the screen is ours */

	int signal_fd;
	FILE *keyboard;
	struct screen *screen; /* curses' SCREEN */
};

/*
 * Returns 1 if standard output can show a screen, and 0 if it is no terminal or a dumb one.
 * Changes nothing on the terminal. After any result, call terminal_close().
 */
int terminal_open(struct curses_terminal *terminal);

/* Takes the screen, unless it is held already or we are a background job. */
int terminal_claim(struct curses_terminal *terminal);

/* Acts on SIGWINCH, SIGTSTP and SIGCONT, and reads no key. Returns 1 after a hangup. */
int terminal_serve(struct curses_terminal *terminal);

void terminal_close(struct curses_terminal *terminal);
