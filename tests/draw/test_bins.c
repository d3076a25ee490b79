/* SPDX-License-Identifier: MIT */
#include <stdlib.h>

#include "trace/bins.h"
#include "unit.h"

enum {
	VALUES = 500
};

static struct arena arena;

static int compare(const void *left, const void *right)
{
	const int64_t a = *(const int64_t *)left;
	const int64_t b = *(const int64_t *)right;

	return (a > b) - (a < b);
}

/* Of every magnitude and both signs, with repeats and both extremes. */
static void fill_sorted(int64_t *values, uint64_t *seed)
{
	for (size_t i = 0; i < VALUES; i++)
		values[i] = (int64_t)random_next(seed) >> random_below(seed, 64);
	values[0] = INT64_MIN;
	values[1] = INT64_MAX;
	qsort(values, VALUES, sizeof(*values), compare);
}

TEST(a_search_finds_every_rank_in_few_passes)
{
	int64_t values[VALUES];
	uint64_t seed = 7;

	fill_sorted(values, &seed);
	for (size_t rank = 0; rank < VALUES; rank++) {
		const size_t buckets = rank % 2 ? 2 : 4096;
		struct rank_search search;
		int passes = 0;

		assert_ok(rank_search_begin(&search, &arena, rank, INT64_MIN, INT64_MAX, buckets));
		for (; !rank_search_is_done(&search); passes++) {
			for (size_t i = 0; i < VALUES; i++)
				rank_search_add(&search, values[i * 7 % VALUES]);
			rank_search_end_pass(&search);
		}
		arena_free(&arena);
		assert_int_equal(search.low, values[rank]);
		assert_true(passes <= (buckets == 2 ? 64 : 6));
	}
}

TEST(a_percentile_is_the_nearest_rank)
{
	assert_int_equal(rank_of_share(1, 999000), 0);
	assert_int_equal(rank_of_share(4, 500000), 1);
	assert_int_equal(rank_of_share(5, 500000), 2);
	assert_int_equal(rank_of_share(1000, 999000), 998);
	assert_int_equal(rank_of_share(UINT64_MAX, 1000000), UINT64_MAX - 1);
}

TEST(equal_bins_place_any_value_exactly)
{
	int64_t values[VALUES];
	uint64_t seed = 11;

	fill_sorted(values, &seed);
	for (int round = 0; round < 200; round++) {
		const size_t count = 1 + random_below(&seed, 60);
		const int64_t low = values[round ? random_below(&seed, 100) : 0];
		const int64_t high = values[VALUES - 1 - (round ? random_below(&seed, 100) : 0)];
		uint64_t wanted[60] = { 0 };
		struct value_bins bins;

		assert_ok(value_bins_init_linear(&bins, &arena, low, high, count));
		for (size_t i = 0; i < VALUES; i++) {
			const __int128 bin =
				((__int128)values[i] - low) * count / ((__int128)high - low);

			value_bins_add(&bins, values[i]);
			if (values[i] >= low && values[i] <= high)
				wanted[values[i] == high ? count - 1 : (size_t)bin]++;
		}
		assert_memory_equal(bins.counts, wanted, count * sizeof(*wanted));
		assert_int_equal(bins.below + bins.inside + bins.above, VALUES);
		arena_free(&arena);
	}
}

TEST(logarithmic_bins_start_at_round_numbers)
{
	struct value_bins bins;
	int64_t power = 1;

	assert_ok(value_bins_init_log(&bins, &arena, 1, 1000000000000, 12));
	for (size_t i = 0; i < 12; i++, power *= 10) {
		assert_int_equal(bins.firsts[i], power);
		assert_near(bins.edges[i], (double)power, (double)power * 1e-15);
	}
	arena_free(&arena);
}

TEST(time_bins_widen_in_round_steps)
{
	struct time_bins bins = { 100, 1099, 3 };

	time_bins_widen(&bins, 100);
	assert_int_equal(bins.width, 15);
	assert_int_equal(time_bins_end(&bins, 66), 1099);
	bins = (struct time_bins){ 0, UINT64_MAX, 1 };
	time_bins_widen(&bins, 1);
	assert_int_equal(time_bins_index(&bins, UINT64_MAX), 0);
}

static int describe_bin(void *context, const struct closed_bin *bin)
{
	uint64_t *digits = context;

	for (size_t i = 0; i < bin->count; i++)
		*digits = *digits * 1000 + bin->index * 100 + (uint64_t)bin->items[i].key * 10 +
			  (uint64_t)bin->items[i].sum;
	return 0;
}

TEST(totals_come_by_bin_and_key_without_the_empty_ones)
{
	struct bin_totals totals;
	uint64_t digits = 0;

	bin_totals_init(&totals, &(struct time_bins){ 5, 100, 10 }, describe_bin, &digits);
	assert_ok(bin_totals_add(&totals, 15, 2, 1));
	assert_ok(bin_totals_add(&totals, 20, 1, 4));
	assert_ok(bin_totals_add(&totals, 24, 2, 2));
	assert_ok(bin_totals_add(&totals, 95, 2, 7));
	assert_ok(bin_totals_finish(&totals, 0));
	assert_int_equal(digits, 114123927);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_search_finds_every_rank_in_few_passes),
		cmocka_unit_test(a_percentile_is_the_nearest_rank),
		cmocka_unit_test(equal_bins_place_any_value_exactly),
		cmocka_unit_test(logarithmic_bins_start_at_round_numbers),
		cmocka_unit_test(time_bins_widen_in_round_steps),
		cmocka_unit_test(totals_come_by_bin_and_key_without_the_empty_ones),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
