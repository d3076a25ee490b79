/* SPDX-License-Identifier: MIT */
/* Draws a page of charts. Each function appends to @out, and returns 0 or -ENOMEM. */
#pragma once

#include "base/text.h"
#include "draw/chart.h"

struct draw_terminal {
	size_t width;
	bool unicode;
	bool colour;
};

/* What suits @fd: its width or 80 columns, the locale's characters, and NO_COLOR. */
struct draw_terminal draw_terminal_of(int fd);

int draw_text(struct text *out, const struct chart_page *page,
	      const struct draw_terminal *terminal);

/* One standalone picture. It shows a heat map's whole, and not its layers. */
int draw_svg(struct text *out, const struct chart_page *page);

/* One page that needs no network, of less than PAGE_MOST_BYTES. */
int draw_html(struct text *out, const struct chart_page *page);
