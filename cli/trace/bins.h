/* SPDX-License-Identifier: MIT */
/* Binning in bounded memory: bins of time, histograms of values, and exact percentiles. */
#pragma once

#include "base/arena.h"
#include "base/idmap.h"
#include "base/vec.h"

/* A range of time in bins of one width. The last bin may be shorter. */
struct time_bins {
	uint64_t first;
	uint64_t last; /* included, and not below `first` */
	uint64_t width; /* at least 1 */
};

/* A width of UINT64_MAX means one bin, even for the greatest span. */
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

/*
 * Sums up values by bin of time and by key. Values come in time order, so only the open bin is in
 * memory, however many bins there are.
 */

struct bin_total {
	int64_t key;
	uint64_t count;
	double sum;
	int64_t least;
	int64_t most;
	int64_t last;
	uint64_t last_time;
};

struct closed_bin {
	const struct time_bins *bins;
	uint64_t index;
	uint64_t start;
	uint64_t end;
	const struct bin_total *items; /* by ascending key */
	size_t count;
};

/* Gets each bin that has a value. */
typedef int bin_visitor(void *context, const struct closed_bin *bin);

struct bin_totals {
	const struct time_bins *bins;
	bin_visitor *on_bin;
	void *context;
	uint64_t start; /* of the open bin */
	struct idmap positions; /* of each key in `open`, from 1 */
	VEC(struct bin_total) open;
};

/* @bins is borrowed. */
void bin_totals_init(struct bin_totals *totals, const struct time_bins *bins, bin_visitor *on_bin,
		     void *context);

/* @time is within the bins, and not before the open one. @key is not negative. */
int bin_totals_add(struct bin_totals *totals, uint64_t time, int64_t key, int64_t value);

/* Closes the last bin unless @err is a failure, and frees the memory. Returns the first failure. */
int bin_totals_finish(struct bin_totals *totals, int err);

/*
 * A histogram of integers. A bin holds its lower edge, and the last one its upper edge too.
 * Values are compared as integers, so they are placed exactly even beyond 2^53.
 */

struct value_bins {
	size_t bin_count;
	double *edges; /* one more than the bins */
	int64_t *firsts; /* the least integer that is not below each bin */
	int64_t last; /* the greatest that is not above the last bin */
	uint64_t *counts;
	uint64_t inside;
	uint64_t below;
	uint64_t above;
};

/* Each of these makes empty bins in @arena. */

/* Bins of one width. @low is below @high. */
int value_bins_init_linear(struct value_bins *bins, struct arena *arena, int64_t low, int64_t high,
			   size_t count);

/* Bins of one ratio. @low is positive, and below @high. */
int value_bins_init_log(struct value_bins *bins, struct arena *arena, int64_t low, int64_t high,
			size_t count);

/* At most @most bins of one integer width, for a short range. They hold nothing over @high. */
int value_bins_init_whole(struct value_bins *bins, struct arena *arena, int64_t low, int64_t high,
			  size_t most);

/* At least two ascending edges, within the range of int64_t. */
int value_bins_init_edges(struct value_bins *bins, struct arena *arena, const double *edges,
			  size_t count);

void value_bins_add(struct value_bins *bins, int64_t value);

/* A bin's share of the values inside, for each unit of its width. NaN if there are none. */
double value_bins_density(const struct value_bins *bins, size_t bin);

/*
 * Finds the value of one rank exactly, in fixed memory, among values that can be read again. Each
 * pass counts them in buckets, and narrows the range to the bucket that holds the rank.
 */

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
int rank_search_begin(struct rank_search *search, struct arena *arena, uint64_t rank, int64_t least,
		      int64_t most, size_t bucket_count);

static inline bool rank_search_is_done(const struct rank_search *search)
{
	return search->low == search->high;
}

/* Until it is done, give it every value and then end the pass. */
void rank_search_add(struct rank_search *search, int64_t value);
void rank_search_end_pass(struct rank_search *search);
