/* SPDX-License-Identifier: MIT */
#include "draw/draw.h"

#include "base/error.h"

struct draw_terminal draw_terminal_of(int fd UNUSED)
{
	return (struct draw_terminal){ .width = 80 };
}

int draw_text(struct text *out UNUSED, const struct chart_page *page UNUSED,
	      const struct draw_terminal *terminal UNUSED)
{
	return error_set(ENOSYS, "charts cannot be drawn yet");
}

int draw_svg(struct text *out, const struct chart_page *page)
{
	return draw_text(out, page, NULL);
}

int draw_html(struct text *out, const struct chart_page *page)
{
	return draw_text(out, page, NULL);
}
