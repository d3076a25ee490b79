/* SPDX-License-Identifier: MIT */
/* A timeline as SVG. Each name stands above its row, so that the rows are wide on a phone too. */
#include <stdio.h>
#include <sys/param.h>

#include "draw/canvas.h"
#include "draw/spans.h"

enum {
	NAME_HEIGHT = 21, /* in pixels */
	SPAN_HEIGHT = 14,
	LEAST_HEIGHT = 3,
	THREAD_GAP = 12,
	INDENT = 14,
	DEEPEST_INDENT = 8,
	SNIPPET_SIZE = 96,
};

static const char *const classes[SPAN_KINDS] = { "span blocked", "span fill1", "span fill0",
						 "span fill2" };

/*
 * The height is the share of the box's time. Running time rises from the bottom, preempted time
 * hangs from the top, and blocked time lies behind both.
 */
static void draw_span(struct canvas *canvas, const struct reduced_chart *reduced,
		      const struct chart_span *span, enum span_kind kind, double y)
{
	const struct scale *x = &reduced->x;
	const char *unit = reduced->chart->timeline.x.unit;
	const double from = scale_place(x, span->from);
	const double to = scale_place(x, span->to);
	const double share =
		span->length / (x->high - x->low) / MAX(to - from, CANVAS_NARROWEST_BOX);
	const double height =
		kind == SPAN_BLOCKED ? SPAN_HEIGHT : MAX(LEAST_HEIGHT, SPAN_HEIGHT * share);
	/* Calls that follow each other at once must not look like one. */
	const double gap = kind == SPAN_REGION && to - from > 0.012 ? 0.003 : 0;

	text_printf(&canvas->label, "%s for ", span_kind_name(kind));
	label_add_rounded(&canvas->label, span->length * 1000, "ms");
	if (span->count > 1)
		text_printf(&canvas->label, " in %zu spans", span->count);
	text_add(&canvas->label, ", from ");
	label_add_span(&canvas->label, span->from, span->to, unit);
	canvas_box(canvas, classes[kind], from, to - gap,
		   kind == SPAN_PREEMPTED ? y : y + SPAN_HEIGHT - height, height);
}

static size_t row_height(const struct span_row *row)
{
	return NAME_HEIGHT + SPAN_HEIGHT + (row->depth ? 0 : THREAD_GAP);
}

static void draw_key(struct canvas *canvas, const struct reduced_chart *reduced)
{
	for (size_t kind = SPAN_KINDS; kind--;) {
		char sample[SNIPPET_SIZE];

		if (!reduced->has_span_kind[kind])
			continue;
		snprintf(sample, sizeof(sample), "<rect class=\"%s\" width=\"16\" height=\"12\"/>",
			 classes[kind]);
		text_add(&canvas->label, span_kind_name((enum span_kind)kind));
		canvas_key(canvas, sample);
	}
	canvas_end_key(canvas);
}

void svg_timeline(struct canvas *canvas, const struct reduced_chart *reduced)
{
	const struct span_row *end = reduced->span_rows + reduced->count;
	size_t height = THREAD_GAP / 2;
	double y = 0;

	for (const struct span_row *row = reduced->span_rows; row < end; row++)
		height += row_height(row);
	draw_key(canvas, reduced);
	canvas_begin_plot(
		canvas, (struct plot){ .left = 4, .bottom = CANVAS_BELOW_PLOT, .height = height });
	canvas_line(canvas, "axis", 0, 1, (double)height, (double)height);
	canvas_x_ticks(canvas, &reduced->x);
	canvas_name_axes(canvas, &reduced->chart->timeline.x, NULL);
	for (const struct span_row *row = reduced->span_rows; row < end; row++) {
		y += (double)row_height(row);
		label_add(&canvas->label, row->name, LABEL_WIDTH);
		canvas_text(canvas, row->depth ? "label" : "name", 0,
			    (int)at_most(row->depth, DEEPEST_INDENT) * INDENT, y - SPAN_HEIGHT - 3);
		if (row->depth)
			canvas_line(canvas, "grid", 0, 1, y, y);
		for (enum span_kind kind = 0; kind < SPAN_KINDS; kind++) {
			const struct span_track *track = &row->tracks[kind];

			for (size_t i = 0; i < track->count; i++)
				draw_span(canvas, reduced, &track->spans[i], kind, y - SPAN_HEIGHT);
		}
	}
	canvas_end_plot(canvas);
}
