/* SPDX-License-Identifier: MIT */
/* The colours of heat maps: viridis, whose lightness rises evenly for every kind of eye. */
#pragma once

#include "base/text.h"

enum {
	PALETTE_LEVELS = 32
};

/* The nearest of a terminal's 256 colours. */
unsigned int palette_terminal_colour(size_t level);

/* Adds the classes h0 and up. The highest stands out most, on a light page and on a dark one. */
void palette_add_css(struct text *css);
