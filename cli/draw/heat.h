/* SPDX-License-Identifier: MIT */
/* A heat map, merged down to what a picture can hold. */
#pragma once

#include "base/text.h"
#include "base/vec.h"
#include "draw/chart.h"
#include "draw/scale.h"

struct heat_limits {
	size_t rows;
	size_t columns;
	size_t layers; /* 0 for none */
	size_t layer_cells; /* that have a value, in all the layers together */
};

struct merged_side {
	const struct heat_side *side;
	size_t group; /* how many of the map's became one */
	size_t count;
};

struct heat_cell {
	size_t place; /* (layer * rows + row) * columns + column */
	double value;
	size_t parts;
};

struct heat_grid {
	const struct heat_map *map;
	struct merged_side rows;
	struct merged_side columns;
	struct merged_side layers;
	double *values; /* the whole, row after row */
	struct scale scale;
	bool has_zero;
	bool has_missing;
	VEC(struct heat_cell) layer_cells; /* by place */
	struct scale layer_scale; /* one for all the layers, so that they can be compared */
};

struct merged_side heat_merge_side(const struct heat_side *side, size_t most);

/* @map has rows and columns. What was merged is told in @remarks. Free @grid after a failure too.
 */
int heat_merge(const struct heat_map *map, const struct heat_limits *limits, struct heat_grid *grid,
	       struct text *remarks);
void heat_free(struct heat_grid *grid);

/* Whether @value is drawn as an empty cell, and not in a colour of the scale. */
static inline bool heat_is_blank(const struct scale *scale, double value)
{
	return value == 0 && scale->low >= 0;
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
