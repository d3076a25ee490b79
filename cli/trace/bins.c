/* SPDX-License-Identifier: MIT */
#include "trace/bins.h"

#include <float.h>
#include <math.h>
#include <string.h>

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

void bin_totals_init(struct bin_totals *totals, const struct time_bins *bins, bin_visitor *on_bin,
		     void *context)
{
	*totals = (struct bin_totals){ bins, on_bin, context, bins->first,
				       .positions = IDMAP_OF(size_t) };
}

static int compare_keys(const void *left, const void *right)
{
	const struct bin_total *a = left;
	const struct bin_total *b = right;

	return (a->key > b->key) - (a->key < b->key);
}

static int close_bin(struct bin_totals *totals)
{
	const uint64_t index = time_bins_index(totals->bins, totals->start);
	const struct closed_bin bin = { totals->bins,	    index,
					totals->start,	    time_bins_end(totals->bins, index),
					totals->open.items, totals->open.count };

	/* Clearing the whole table would make each bin cost as much as the fullest. */
	vec_for_each(total, &totals->open)
		idmap_remove(&totals->positions, total->key);
	vec_sort(&totals->open, compare_keys);
	totals->open.count = 0;
	return bin.count ? totals->on_bin(totals->context, &bin) : 0;
}

int bin_totals_add(struct bin_totals *totals, uint64_t time, int64_t key, int64_t value)
{
	struct bin_total *total;
	size_t *position;

	if (time - totals->start >= totals->bins->width && totals->bins->width != UINT64_MAX) {
		const int err = close_bin(totals);

		if (err)
			return err;
		totals->start = time_bins_start(totals->bins, time_bins_index(totals->bins, time));
	}
	position = idmap_add(&totals->positions, key);
	if (!position)
		return error_no_memory();
	if (!*position) {
		if (vec_push(&totals->open,
			     (struct bin_total){ key, .least = value, .most = value }))
			return -ENOMEM;
		*position = totals->open.count;
	}
	total = &totals->open.items[*position - 1];
	total->count++;
	total->sum += (double)value;
	total->least = value < total->least ? value : total->least;
	total->most = value > total->most ? value : total->most;
	total->last = value;
	total->last_time = time;
	return 0;
}

int bin_totals_finish(struct bin_totals *totals, int err)
{
	if (!err)
		err = close_bin(totals);
	idmap_free(&totals->positions);
	vec_free(&totals->open);
	return err;
}

static int allocate(struct value_bins *bins, struct arena *arena, size_t count, int64_t last)
{
	*bins = (struct value_bins){
		.bin_count = count,
		.edges = arena_alloc(arena, (count + 1) * sizeof(*bins->edges)),
		.firsts = arena_alloc(arena, count * sizeof(*bins->firsts)),
		.last = last,
		.counts = arena_alloc(arena, count * sizeof(*bins->counts)),
	};
	return bins->edges && bins->firsts && bins->counts ? 0 : -ENOMEM;
}

/* These replace libm, which every run of the command would have to load. */
static int64_t ceiling(long double value)
{
	int64_t whole;

	if (value >= (long double)INT64_MAX)
		return INT64_MAX;
	whole = (int64_t)value;
	return whole + ((long double)whole < value);
}

static long double power(long double base, size_t exponent)
{
	long double result = 1;

	for (; exponent; exponent /= 2) {
		if (exponent % 2)
			result *= base;
		base *= base;
	}
	return result;
}

/* @value is at least 1. */
static long double root(long double value, size_t degree)
{
	long double low = 1;
	long double high = value;

	for (int step = 0; step < 3 * LDBL_MANT_DIG; step++) {
		const long double middle = (low + high) / 2;

		if (power(middle, degree) > value)
			high = middle;
		else
			low = middle;
	}
	return low;
}

int value_bins_init_linear(struct value_bins *bins, struct arena *arena, int64_t low, int64_t high,
			   size_t count)
{
	const uint64_t range = (uint64_t)high - (uint64_t)low;

	if (allocate(bins, arena, count, high))
		return -ENOMEM;
	for (size_t i = 0; i < count; i++) {
		const uint64_t rest = range % count * i;
		const uint64_t whole = (uint64_t)low + range / count * i + rest / count;

		bins->firsts[i] = (int64_t)(whole + (rest % count != 0));
		bins->edges[i] = ((double)(int64_t)whole * (double)count + (double)(rest % count)) /
				 (double)count;
	}
	bins->edges[count] = (double)high;
	return 0;
}

int value_bins_init_log(struct value_bins *bins, struct arena *arena, int64_t low, int64_t high,
			size_t count)
{
	const long double ratio = root((long double)high / (long double)low, count);

	if (allocate(bins, arena, count, high))
		return -ENOMEM;
	for (size_t i = 0; i < count; i++) {
		const long double edge = (long double)low * power(ratio, i);
		/* Rounding must not push 100 out of the bin that starts at 100. */
		const int64_t first = ceiling(edge - edge * 1e-16L);

		bins->edges[i] = (double)edge;
		bins->firsts[i] = first < low ? low : first;
	}
	bins->edges[count] = (double)high;
	return 0;
}

int value_bins_init_whole(struct value_bins *bins, struct arena *arena, int64_t low, int64_t high,
			  size_t most)
{
	const int64_t width = (high - low) / (int64_t)most + 1;
	const size_t count = (size_t)((high - low) / width) + 1;

	if (allocate(bins, arena, count, high))
		return -ENOMEM;
	for (size_t i = 0; i < count; i++) {
		bins->firsts[i] = low + (int64_t)i * width;
		bins->edges[i] = (double)bins->firsts[i];
	}
	bins->edges[count] = bins->edges[count - 1] + (double)width;
	return 0;
}

int value_bins_init_edges(struct value_bins *bins, struct arena *arena, const double *edges,
			  size_t count)
{
	if (allocate(bins, arena, count - 1, -ceiling(-edges[count - 1])))
		return -ENOMEM;
	memcpy(bins->edges, edges, count * sizeof(*edges));
	for (size_t i = 0; i + 1 < count; i++)
		bins->firsts[i] = ceiling(edges[i]);
	return 0;
}

void value_bins_add(struct value_bins *bins, int64_t value)
{
	size_t bin = 0;

	if (value < bins->firsts[0]) {
		bins->below++;
		return;
	}
	if (value > bins->last) {
		bins->above++;
		return;
	}
	for (size_t left = bins->bin_count; left > 1; left -= left / 2)
		bin += bins->firsts[bin + left / 2] <= value ? left / 2 : 0;
	bins->counts[bin]++;
	bins->inside++;
}

double value_bins_density(const struct value_bins *bins, size_t bin)
{
	const double width = bins->edges[bin + 1] - bins->edges[bin];

	if (!bins->inside || width <= 0)
		return NAN;
	return (double)bins->counts[bin] / (double)bins->inside / width;
}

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

int rank_search_begin(struct rank_search *search, struct arena *arena, uint64_t rank, int64_t least,
		      int64_t most, size_t bucket_count)
{
	*search = (struct rank_search){ least, most, rank, .bucket_count = bucket_count };
	if (rank_search_is_done(search))
		return 0;
	search->buckets = arena_alloc(arena, bucket_count * sizeof(*search->buckets));
	begin_pass(search);
	return search->buckets ? 0 : -ENOMEM;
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
