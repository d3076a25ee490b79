/* SPDX-License-Identifier: MIT */
/*
 * Finds the value of one rank exactly, in fixed memory, among values that can be read again. Each
 * pass counts them in buckets, and narrows the range to the bucket that holds the rank.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct rank_search {
	int64_t low; /* the answer, once it equals `high` */
	int64_t high;
	uint64_t rank; /* from 0, among the values from `low` to `high` */
	struct rank_bucket *buckets;
	size_t bucket_count;
	unsigned int shift;
};

/* The rank, from 0, of the least value that @share_ppm millionths of @count do not exceed. */
uint64_t rank_of_share(uint64_t count, uint32_t share_ppm);

/* The values lie from @least to @most. More buckets need fewer passes; the least is 2. */
int rank_search_begin(struct rank_search *search, uint64_t rank, int64_t least, int64_t most,
		      size_t bucket_count);

static inline bool rank_search_is_done(const struct rank_search *search)
{
	return search->low == search->high;
}

/* Until it is done, give it every value and then end the pass. */
void rank_search_add(struct rank_search *search, int64_t value);
void rank_search_end_pass(struct rank_search *search);

/* The answer stays. */
void rank_search_release(struct rank_search *search);
