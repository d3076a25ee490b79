/* SPDX-License-Identifier: MIT */
#include "base/shuffle.h"

static uint64_t splitmix64(uint64_t *state)
{
	uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);

	bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
	return bits ^ bits >> 31;
}

void shuffle_order(size_t *order, size_t count, uint64_t *random)
{
	for (size_t i = 0; i < count; i++) {
		const size_t other = splitmix64(random) % (i + 1);

		order[i] = order[other];
		order[other] = i;
	}
}
