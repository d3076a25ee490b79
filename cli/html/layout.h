/* SPDX-License-Identifier: MIT */
/* From a digest to the parts of a page. */
#pragma once

#include "draw/chart.h"
#include "html/digest.h"

/* Set the digest, and zero the rest. */
struct layout {
	struct digest *digest;
	VEC(struct chart) charts;
	string_vec warnings;
	string_vec notes;
	struct arena arena; /* holds all that they point to */
	struct text scratch;
	bool failed; /* memory ran out */
};

/* Moves the scratch text to the arena. Never NULL. */
const char *layout_keep(struct layout *layout);

/* Zeroed items. NULL if memory runs out, which the layout remembers. */
void *layout_array(struct layout *layout, size_t count, size_t size);

/* How a measure's totals are shown: nanoseconds as milliseconds. */
struct shown_unit {
	const char *name; /* NULL for a plain count */
	double factor;
};

struct shown_unit layout_unit(const struct measure *measure);

/* The same for its intervals, where a count becomes a rate. */
struct shown_unit layout_interval_unit(struct layout *layout, const struct measure *measure);

/* Adds "energy (dram)" to the scratch text. */
void layout_add_name(struct layout *layout, const struct measure *measure);

/* The table of totals, and each status with its reason. */
void layout_totals(struct layout *layout);

/* Series, heat maps and bars. This reorders the places of each measure. */
void layout_charts(struct layout *layout);

void layout_free(struct layout *layout);
