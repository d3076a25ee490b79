/* SPDX-License-Identifier: MIT */
/* Going on after a bad event. */
#pragma once

#include <stdbool.h>

#include "base/arena.h"

/* How much of @text belongs to the malformed event at its start, without spaces at the end. */
size_t recovery_event_length(const char *text, bool in_group);

/* A copy of the last error's message as one line: without the text and the caret, if it has them.
 */
const char *recovery_complaint(struct arena *arena);
