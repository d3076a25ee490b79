/* SPDX-License-Identifier: MIT */
#include "draw/palette.h"

enum {
	CHANNELS = 3
};

/* Viridis (van der Walt and Smith, CC0) at each tenth, but for its darkest, which hides on black.
 */
static const unsigned char stops[][CHANNELS] = {
	{ 0x48, 0x24, 0x75 }, { 0x41, 0x44, 0x87 }, { 0x35, 0x5f, 0x8d }, { 0x2a, 0x78, 0x8e },
	{ 0x21, 0x91, 0x8c }, { 0x22, 0xa8, 0x84 }, { 0x44, 0xbf, 0x70 }, { 0x7a, 0xd1, 0x51 },
	{ 0xbd, 0xdf, 0x26 }, { 0xfd, 0xe7, 0x25 },
};

static unsigned int channel_of(size_t level, size_t channel)
{
	const size_t last = PALETTE_LEVELS - 1;
	size_t place = level * (ARRAY_SIZE(stops) - 1);
	size_t stop = place / last;
	size_t past = place % last;
	size_t next = past ? stops[stop + 1][channel] : 0;

	return (unsigned int)((stops[stop][channel] * (last - past) + next * past) / last);
}

unsigned int palette_terminal_colour(size_t level)
{
	unsigned int index = 0;

	/* The cube starts at 16, and its steps are 0, 95, 135, 175, 215 and 255. */
	for (size_t channel = 0; channel < CHANNELS; channel++) {
		unsigned int value = channel_of(level, channel);

		index = index * 6 + (value < 115 ? value >= 48 : (value - 35) / 40);
	}
	return 16 + index;
}

static void add_classes(struct text *css, bool on_dark)
{
	for (size_t i = 0; i < PALETTE_LEVELS; i++) {
		size_t level = on_dark ? i : PALETTE_LEVELS - 1 - i;

		text_printf(css, ".h%zu{fill:#%02x%02x%02x}", i, channel_of(level, 0),
			    channel_of(level, 1), channel_of(level, 2));
		text_printf(css, "text.h%zu{fill:%s}", i,
			    level < PALETTE_LEVELS * 7 / 16 ? "#fff" : "#000");
	}
}

void palette_add_css(struct text *css)
{
	add_classes(css, false);
	text_add(css, "\n@media (prefers-color-scheme: dark){");
	add_classes(css, true);
	text_add(css, "}\n");
}
