/* SPDX-License-Identifier: MIT */
/* A span of a trace's time, cut into bins of one width. The last bin may be shorter. */
#pragma once

#include <stdint.h>

struct time_bins {
	uint64_t first;
	uint64_t last; /* included, and not below `first` */
	uint64_t width; /* at least 1 */
};

/* The greatest width means one bin, even for the greatest span. */
static inline uint64_t time_bins_index(const struct time_bins *bins, uint64_t time)
{
	return bins->width == UINT64_MAX ? 0 : (time - bins->first) / bins->width;
}

static inline uint64_t time_bins_start(const struct time_bins *bins, uint64_t index)
{
	return bins->first + index * bins->width;
}

/* Where the next bin starts, or `last`. */
uint64_t time_bins_end(const struct time_bins *bins, uint64_t index);

/* Multiplies the width by the least of 1, 2, 5, 10, 20... that leaves at most @most bins. */
void time_bins_widen(struct time_bins *bins, uint64_t most);
