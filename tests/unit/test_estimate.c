/* SPDX-License-Identifier: MIT */
/* Core cycles on this machine. A test of a known answer is skipped if the core is too busy. */
#include <hwtally/bench.h>
#include <string.h>

#include "unit.h"

#ifdef __x86_64__
#define ADDITION "add rax, rbx"
#define WALK "add rdi, 256; mov rax, [rdi]"
#define SET_ZERO_FLAG "cmp eax, eax"
#define NEED_ZERO_FLAG "jz 1f; ud2; 1:"
#else
#define ADDITION "add x2, x2, x3"
#define WALK "ldr x2, [x0], 248"
#define SET_ZERO_FLAG "cmp x2, x2"
#define NEED_ZERO_FLAG "b.eq 1f; udf 0; 1:"
#endif

static char logged[1 << 14];

static void remember(void *data UNUSED, const char *line)
{
	if (strncmp(line, "cycles:", strlen("cycles:")) == 0)
		strncat(logged, line, sizeof(logged) - strlen(logged) - 1);
}

/* Skips the test if the cycles are counted. @truth is negative if it is not known. */
static void estimate(const char *code, enum hwt_bench_number which, int64_t number, double truth)
{
	const struct hwt_reading *reading;
	const struct hwt_frame *frame;
	struct hwt_bench *bench;
	enum hwt_status status;
	double cycles;
	double low;
	double high;

	logged[0] = '\0';
	assert_ok(hwt_bench_new(&bench));
	hwt_bench_set_log(bench, remember, NULL);
	assert_ok(
		hwt_bench_set_code(bench, HWT_BENCH_CODE, HWT_BENCH_ASSEMBLY, code, strlen(code)));
	assert_ok(hwt_bench_set_code(bench, HWT_BENCH_INIT, HWT_BENCH_ASSEMBLY, SET_ZERO_FLAG,
				     strlen(SET_ZERO_FLAG)));
	assert_ok(hwt_bench_set_number(bench, which, number));
	assert_ok(hwt_bench_run(bench, &frame));
	assert_ok(hwt_frame_find(frame, "Core cycles", -1, &reading));
	status = hwt_reading_status(reading);
	if (status == HWT_STATUS_OK) {
		hwt_bench_free(bench);
		print_message("this machine has a PMU, so nothing is estimated\n");
		skip();
	}
	assert_true(status == HWT_STATUS_ESTIMATED || status == HWT_STATUS_CONTENDED);
	assert_ok(hwt_reading_value(reading, &cycles));
	assert_ok(hwt_reading_bounds(reading, &low, &high));
	hwt_bench_free(bench);
	assert_true(low <= cycles && cycles <= high);
	if (truth < 0)
		return;
	if (status == HWT_STATUS_CONTENDED) {
		print_message("the core is too busy for an estimate of cycles\n");
		skip();
	}
	assert_near(cycles, truth, 0.01 + truth / 20);
}

TEST(a_chain_of_additions_takes_a_cycle_each)
{
	estimate("7*|" ADDITION "|", HWT_BENCH_LOOP_COUNT, 0, 7);
}

TEST(nothing_takes_nothing)
{
	estimate("", HWT_BENCH_LOOP_COUNT, 0, 0);
}

TEST(a_snippet_that_walks_is_not_run_out_of_its_area)
{
	estimate(WALK, HWT_BENCH_LOOP_COUNT, 0, -1);
}

TEST(the_loop_leaves_the_flags_as_init_set_them)
{
	estimate(NEED_ZERO_FLAG, HWT_BENCH_LOOP_COUNT, 0, -1);
}

TEST(a_large_unroll_count_is_kept)
{
	estimate(ADDITION, HWT_BENCH_UNROLL_COUNT, 700, -1);
	assert_contains(logged, " of 1 iterations of 700 copies");
}

TEST(unrolled_additions_take_a_cycle_each)
{
	estimate(ADDITION, HWT_BENCH_UNROLL_COUNT, 700, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_chain_of_additions_takes_a_cycle_each),
		cmocka_unit_test(nothing_takes_nothing),
		cmocka_unit_test(a_snippet_that_walks_is_not_run_out_of_its_area),
		cmocka_unit_test(the_loop_leaves_the_flags_as_init_set_them),
		cmocka_unit_test(a_large_unroll_count_is_kept),
		cmocka_unit_test(unrolled_additions_take_a_cycle_each),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
