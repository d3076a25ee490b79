/* SPDX-License-Identifier: MIT */
/* The sorter against a plain stable sort, and the public merge. */
#include <string.h>

#include "trace/sorter.h"
#include "unit.h"

enum {
	MOST_POINTS = 3000
};

#define BASIC TESTS_DIR "/data/cfadata/basic"

/* Each point's series is its position, which makes qsort() stable. */
static int compare_points(const void *left, const void *right)
{
	const struct hwt_point *a = left;
	const struct hwt_point *b = right;

	if (a->time != b->time)
		return a->time < b->time ? -1 : 1;
	return a->series < b->series ? -1 : a->series > b->series;
}

/* Files that rise, some with jitter or jumps back, over a span from all ties to all 64 bits. */
static void make_trace(uint64_t *seed, struct hwt_point *points, size_t count)
{
	const uint64_t shift = random_below(seed, 64);
	const uint64_t jitter = random_below(seed, 3) ? 1 : (UINT64_MAX >> shift >> 8) + 2;
	const uint64_t file_length = 1 + random_below(seed, 400);
	uint64_t time = 0;
	uint32_t source = 0;

	for (size_t i = 0; i < count; i++) {
		if (!random_below(seed, file_length)) {
			time = random_next(seed) >> shift;
			source++;
		}
		time += random_next(seed) >> shift >> 10;
		points[i] = (struct hwt_point){
			.time = random_below(seed, 500) ? time + random_below(seed, jitter)
							: UINT64_MAX,
			.value = (int64_t)random_next(seed) >> random_below(seed, 64),
			.source = source,
			.series = (uint32_t)i,
		};
	}
}

static void check_sorted(uint64_t *seed, const struct sorter *sorter,
			 const struct hwt_point *wanted, size_t count)
{
	struct loser_tree tree;
	struct hwt_point got[100];
	size_t at = 0;
	int length;

	assert_true(sorter->runs.count <= sorter->limits.most_runs);
	assert_ok(loser_tree_open(&tree, &sorter->spool, sorter->runs.items, sorter->runs.count, 0,
				  UINT64_MAX));
	while ((length = loser_tree_next(&tree, got, 1 + (int)random_below(seed, 100))) > 0) {
		assert_true(at + (size_t)length <= count);
		assert_memory_equal(got, wanted + at, (size_t)length * sizeof(*got));
		at += (size_t)length;
	}
	assert_int_equal(length, 0);
	assert_int_equal(at, count);
	loser_tree_close(&tree);
}

TEST(random_traces_equal_a_stable_sort_under_any_limits)
{
	static struct hwt_point points[MOST_POINTS];
	const char *directory = scratch_folder();
	uint64_t seed = 7;
	size_t spilled = 0;

	for (int round = 0; round < 400; round++) {
		const size_t count = random_below(&seed, MOST_POINTS);
		const size_t shortest = 1 + random_below(&seed, 40);
		const struct sorter_limits limits = {
			.shortest_run = shortest,
			.most_buffered = shortest + random_below(&seed, 300),
			.most_runs = 2 + random_below(&seed, 20),
			.spool_bytes = 1000 + random_below(&seed, 60000),
		};
		struct sorter sorter;

		make_trace(&seed, points, count);
		sorter_init(&sorter, &limits, directory);
		for (size_t at = 0, part; at < count; at += part) {
			part = 1 + random_below(&seed, count - at);
			assert_ok(sorter_add(&sorter, points + at, part));
		}
		assert_ok(sorter_finish(&sorter));
		qsort(points, count, sizeof(*points), compare_points);
		check_sorted(&seed, &sorter, points, count);
		spilled += sorter.spool.fd >= 0;
		sorter_free(&sorter);
	}
	assert_in_range(spilled, 50, 350);
}

static struct hwt_merge *load(const char *path, const char *pattern)
{
	struct hwt_merge *merge;

	assert_ok(hwt_merge_new(NULL, &merge));
	assert_ok(hwt_merge_add(merge, path));
	if (pattern)
		assert_ok(hwt_merge_select(merge, pattern));
	assert_ok(hwt_merge_load(merge));
	return merge;
}

TEST(a_merge_describes_its_trace)
{
	struct hwt_merge *merge = load(BASIC, "Clu*");
	uint64_t first;
	uint64_t last;

	assert_int_equal(hwt_merge_size(merge), 1);
	assert_ok(hwt_merge_span(merge, &first, &last));
	assert_int_equal(first, 1000);
	assert_int_equal(last, 5000);
	assert_int_equal(hwt_merge_clock(merge), HWT_CLOCK_TICKS);
	assert_int_equal(hwt_merge_clock_hz(merge), 0);
	assert_int_equal(hwt_merge_anchor(merge, &first, &last), -ENODATA);
	assert_int_equal(hwt_merge_cpu_place(merge, 0, HWT_LABEL_CORE), -ENODATA);

	assert_int_equal(hwt_merge_source_count(merge), 3);
	assert_string_equal(hwt_merge_source_id(merge, 0), "55d0c0de00");
	assert_string_equal(hwt_merge_source_name(merge, 0), "Cluster0x55d0c0de00");
	assert_int_equal(hwt_merge_source_tid(merge, 0), -ENODATA);
	assert_int_equal(hwt_merge_source_kind(merge, 3), -EINVAL);
	assert_null(hwt_merge_source_id(merge, 3));
	assert_int_equal(hwt_merge_series_count(merge), 2);
	assert_string_equal(hwt_merge_series_name(merge, 1), "Processor");
	assert_int_equal(hwt_merge_series_size(merge, 1), 0);
	hwt_merge_free(merge);
}

TEST(a_merge_starts_again_within_a_range)
{
	struct hwt_merge *merge = load(BASIC, NULL);
	struct hwt_point points[8];

	assert_int_equal(hwt_merge_next(merge, points, 8), 6);
	assert_int_equal(hwt_merge_next(merge, points, 8), 0);
	assert_ok(hwt_merge_rewind(merge, 2500, 3000));
	assert_int_equal(hwt_merge_next(merge, points, 1), 1);
	assert_int_equal(points[0].time, 2500);
	assert_int_equal(hwt_merge_next(merge, points, 8), 1);
	assert_int_equal(points[0].time, 3000);
	assert_int_equal(hwt_merge_next(merge, points, 8), 0);
	hwt_merge_free(merge);
}

TEST(calls_out_of_order_fail)
{
	struct hwt_merge *merge;
	struct hwt_point point;

	assert_ok(hwt_merge_new(NULL, &merge));
	assert_int_equal(hwt_merge_next(merge, &point, 1), -EINVAL);
	assert_contains(hwt_error_message(), "hwt_merge_load()");
	assert_int_equal(hwt_merge_load(merge), -ENOENT);
	assert_int_equal(hwt_merge_add(merge, BASIC), -EINVAL);
	hwt_merge_free(merge);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_traces_equal_a_stable_sort_under_any_limits),
		cmocka_unit_test(a_merge_describes_its_trace),
		cmocka_unit_test(a_merge_starts_again_within_a_range),
		cmocka_unit_test(calls_out_of_order_fail),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
