/* SPDX-License-Identifier: MIT */
/* What each key does to the view. */
#pragma once

#include "commands/top/view.h"

enum key_outcome {
	KEYS_NONE, /* no key was waiting */
	KEYS_TAKEN,
	KEYS_QUIT,
};

/* Acts on one key, without blocking. Returns an enum key_outcome or an error. */
int keys_take(struct view *view);
