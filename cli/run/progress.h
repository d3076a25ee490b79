/* SPDX-License-Identifier: MIT */
/* One line on standard error that says how far long work has come, on a terminal only. */
#pragma once

#include <stdbool.h>

#include "base/macros.h"

/* Work that is shorter shows nothing. */
#define PROGRESS_DELAY_NS NS_PER_SECOND

struct progress {
	uint64_t due_ns;
	bool shown;
};

void progress_begin(struct progress *progress);

/* Replaces the line. Returns false if standard error is no terminal. */
bool progress_show(struct progress *progress, const char *format, ...) PRINTF_LIKE(2, 3);

/* Call this before anything else is printed. */
void progress_erase(struct progress *progress);
