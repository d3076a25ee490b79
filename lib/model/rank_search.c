/* SPDX-License-Identifier: MIT */
#include "model/rank_search.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"

enum {
	MILLION = 1000000
};

/* The extremes let a pass skip the empty range between a cluster of values and an outlier. */
struct rank_bucket {
	uint64_t count;
	int64_t least;
	int64_t most;
};

uint64_t rank_of_share(uint64_t count, uint32_t share_ppm)
{
	const uint64_t within =
		count / MILLION * share_ppm + (count % MILLION * share_ppm + MILLION - 1) / MILLION;

	return within ? within - 1 : 0;
}

static uint64_t bucket_of(const struct rank_search *search, int64_t value)
{
	return ((uint64_t)value - (uint64_t)search->low) >> search->shift;
}

static void begin_pass(struct rank_search *search)
{
	search->shift = 0;
	while (bucket_of(search, search->high) >= search->bucket_count)
		search->shift++;
}

int rank_search_begin(struct rank_search *search, uint64_t rank, int64_t least, int64_t most,
		      size_t bucket_count)
{
	*search = (struct rank_search){ least, most, rank, .bucket_count = bucket_count };
	if (rank_search_is_done(search))
		return 0;
	search->buckets = calloc(bucket_count, sizeof(*search->buckets));
	if (!search->buckets)
		return error_no_memory();
	begin_pass(search);
	return 0;
}

void rank_search_add(struct rank_search *search, int64_t value)
{
	struct rank_bucket *bucket;

	if (rank_search_is_done(search) || value < search->low || value > search->high)
		return;
	bucket = &search->buckets[bucket_of(search, value)];
	if (!bucket->count || value < bucket->least)
		bucket->least = value;
	if (!bucket->count || value > bucket->most)
		bucket->most = value;
	bucket->count++;
}

void rank_search_end_pass(struct rank_search *search)
{
	size_t at = 0;

	if (rank_search_is_done(search))
		return;
	while (at + 1 < search->bucket_count && search->rank >= search->buckets[at].count)
		search->rank -= search->buckets[at++].count;
	search->low = search->buckets[at].least;
	search->high = search->buckets[at].most;
	memset(search->buckets, 0, search->bucket_count * sizeof(*search->buckets));
	begin_pass(search);
}

void rank_search_release(struct rank_search *search)
{
	free(search->buckets);
	search->buckets = NULL;
}
