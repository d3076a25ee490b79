/* SPDX-License-Identifier: MIT */
/* The caller's callback for lines about what is opened, and why. */
#pragma once

#include "base/macros.h"

struct log {
	void (*write)(void *data, const char *line); /* NULL if there is none */
	void *data;
};

void log_line(const struct log *log, const char *format, ...) PRINTF_LIKE(2, 3);
