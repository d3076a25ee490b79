/* SPDX-License-Identifier: MIT */
#include "commands/top/rescue.h"

#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

static volatile sig_atomic_t is_armed;
static struct termios modes;
static char farewell[256];
static size_t farewell_length;

static void restore_and_die(int number)
{
	if (is_armed) {
		ssize_t written = write(STDOUT_FILENO, farewell, farewell_length);

		(void)written;
		tcsetattr(STDOUT_FILENO, TCSANOW, &modes);
	}
	signal(number, SIG_DFL);
	raise(number);
}

static bool is_fatal(int number)
{
	switch (number) {
	case SIGCHLD:
	case SIGCONT:
	case SIGTSTP:
	case SIGTTIN:
	case SIGTTOU:
	case SIGURG:
	case SIGWINCH:
		return false;
	default:
		return true;
	}
}

/* "$<5>" asks curses for a delay, and is not for the terminal. */
static void add_sequence(const char *sequence)
{
	for (const char *at = sequence; *at && farewell_length < sizeof(farewell); at++) {
		if (!strncmp(at, "$<", 2) && strchr(at, '>'))
			at = strchr(at, '>');
		else
			farewell[farewell_length++] = *at;
	}
}

void rescue_prepare(const char *const *sequences, size_t count)
{
	struct sigaction ours = { .sa_handler = restore_and_die };

	for (size_t i = 0; i < count; i++) {
		if (sequences[i])
			add_sequence(sequences[i]);
	}
	/* The signals that the loop reads are blocked, and never come here. */
	sigfillset(&ours.sa_mask);
	for (int number = 1; number < NSIG; number++) {
		struct sigaction present;

		if (is_fatal(number) && !sigaction(number, NULL, &present) &&
		    present.sa_handler == SIG_DFL)
			sigaction(number, &ours, NULL);
	}
}

void rescue_arm(void)
{
	is_armed = !tcgetattr(STDOUT_FILENO, &modes);
}

void rescue_disarm(void)
{
	is_armed = false;
}
