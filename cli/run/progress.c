/* SPDX-License-Identifier: MIT */
#include "run/progress.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "run/ticker.h"

#define ERASE_LINE "\r\033[K"

void progress_begin(struct progress *progress)
{
	*progress = (struct progress){ .due_ns = ticker_now_ns() + PROGRESS_DELAY_NS };
}

bool progress_show(struct progress *progress, const char *format, ...)
{
	char line[80];
	va_list args;
	pid_t foreground;

	if (ticker_now_ns() < progress->due_ns)
		return true;

	/* A job in the background would write over the shell's prompt. */
	foreground = tcgetpgrp(STDERR_FILENO);
	if (foreground != getpgrp())
		return foreground >= 0;

	va_start(args, format);
	vsnprintf(line, sizeof(line), format, args);
	va_end(args);
	dprintf(STDERR_FILENO, ERASE_LINE "%s\r", line);
	progress->shown = true;
	return true;
}

void progress_erase(struct progress *progress)
{
	if (progress->shown)
		dprintf(STDERR_FILENO, ERASE_LINE);
	progress->shown = false;
}
