/* SPDX-License-Identifier: MIT */
#include "model/time_bins.h"

#include "base/macros.h"

uint64_t time_bins_end(const struct time_bins *bins, uint64_t index)
{
	const uint64_t start = time_bins_start(bins, index);

	return bins->last - start < bins->width ? bins->last : start + bins->width;
}

void time_bins_widen(struct time_bins *bins, uint64_t most)
{
	static const uint64_t steps[] = { 2, 5, 10 };
	uint64_t decade = bins->width;

	for (unsigned int i = 0; time_bins_index(bins, bins->last) >= most; i++) {
		if (__builtin_mul_overflow(decade, steps[i % ARRAY_SIZE(steps)], &bins->width)) {
			bins->width = UINT64_MAX;
			return;
		}
		if (i % ARRAY_SIZE(steps) == ARRAY_SIZE(steps) - 1)
			decade = bins->width;
	}
}
