/* SPDX-License-Identifier: MIT */
/* Random orders, for rounds of measurements that must not fall into step with what they measure. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Fills @order with 0 to @count - 1 in a random order. *@random is the seed, and is advanced. */
void shuffle_order(size_t *order, size_t count, uint64_t *random);
