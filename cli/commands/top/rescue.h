/* SPDX-License-Identifier: MIT */
/* Restores the terminal when a signal kills us. A handler must not call curses for that. */
#pragma once

#include <stddef.h>

/* Installs the handlers. @sequences, of which any may be NULL, leave the full screen. */
void rescue_prepare(const char *const *sequences, size_t count);

/* From now on, a fatal signal restores the modes that standard output has now. */
void rescue_arm(void);

void rescue_disarm(void);
