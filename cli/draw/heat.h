/* SPDX-License-Identifier: MIT */
/* A heat map, downsampled to what a picture can hold, and its colours. */
#pragma once

#include "draw/page.h"
#include "draw/scale.h"

/* The palettes' lightness changes evenly, also for colour-blind readers. */
enum {
	PALETTE_LEVELS = 32,
	LEVEL_BLANK = PALETTE_LEVELS,
	LEVEL_MISSING
};

struct heat_limits {
	size_t rows;
	size_t columns;
	size_t layers; /* 0 for none */
	size_t layer_cells; /* that have a value, in all the layers together */
};

struct merged_side {
	const struct heat_side *side;
	size_t group; /* how many of the map's rows, columns or layers were merged into one */
	size_t count;
};

struct heat_cell {
	size_t index; /* (layer * rows + row) * columns + column */
	double value;
	size_t parts; /* how many values were added */
};

struct heat_grid {
	const struct heat_map *map;
	struct merged_side rows;
	struct merged_side columns;
	struct merged_side layers;
	double *values; /* of all layers together, by rows */
	struct scale scale;
	bool has_zero;
	bool has_missing;
	struct heat_cell *layer_cells; /* sorted by index */
	size_t layer_cell_count;
	struct scale layer_scale; /* one for all the layers, so that they can be compared */
};

struct merged_side heat_merge_side(const struct heat_side *side, size_t most);

/* @map has rows and columns. The grid's arrays are in @arena. */
int heat_merge(const struct heat_map *map, const struct heat_limits *limits, struct heat_grid *grid,
	       struct arena *arena, struct text *omissions);

/* Below PALETTE_LEVELS, or LEVEL_BLANK for a 0 that is drawn as an empty cell, or LEVEL_MISSING. */
static inline size_t heat_level(const struct scale *scale, double value)
{
	if (!is_known(value))
		return LEVEL_MISSING;
	return value == 0 && scale->low >= 0 ? LEVEL_BLANK
					     : scale_part(scale, value, PALETTE_LEVELS);
}

/* "7", "8-15", "0.2 to 0.3 s" or a name, within @most columns. Returns its width. */
size_t heat_add_name(struct text *text, const struct merged_side *merged, size_t index,
		     size_t most);

/* The width of the widest name. */
size_t heat_name_width(const struct merged_side *merged, size_t most);

/* A round number of rows or columns from one name to the next, for at most @most names. */
size_t heat_name_stride(const struct merged_side *merged, size_t most);

/* Whether the side is a continuous axis, such as time. If so, gets its @scale. */
bool heat_side_scale(const struct merged_side *merged, struct scale *scale);

/* The nearest of a terminal's 256 colours. */
unsigned int palette_terminal_colour(size_t level);

/* Adds the classes h0 and up. The highest stands out most, on a light page and on a dark one. */
void palette_add_css(struct text *css);
