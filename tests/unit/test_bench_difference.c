/* SPDX-License-Identifier: MIT */
/* Aggregates, and rdpmc. A handler of SIGSEGV plays the CPU, and a struct the kernel's page. */
#include <signal.h>
#include <ucontext.h>

#include "bench/difference.h"
#include "unit.h"

TEST(aggregates_are_nanobenchs)
{
	double values[] = { 900, 5, 1, 3, 4, -70, 2, 6, 10, 8 };

	assert_near(aggregate_values(values, 10, HWT_BENCH_AVG), 28.0 / 6, 1e-12);
	assert_near(aggregate_values(values, 10, HWT_BENCH_MEDIAN), 5, 0);
	assert_near(aggregate_values(values, 10, HWT_BENCH_MIN), -70, 0);
	assert_near(aggregate_values(values, 10, HWT_BENCH_MAX), 900, 0);
	assert_near(aggregate_values(values, 4, HWT_BENCH_AVG), -16, 0);
}

#ifdef __x86_64__
enum {
	COUNTERS = 5,
	WIDTH = 48,
};

static struct perf_event_mmap_page pages[COUNTERS];
static unsigned int reads;
static unsigned int moved_at; /* the read at which the kernel moves the counters; 0 for never */

/* Event N counts N + 1 times what the snippet adds to RBX, from just below the wrap. */
static void play_rdpmc(int signal UNUSED, siginfo_t *info UNUSED, void *context)
{
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
	uint64_t value = 12345;

	if (++reads == moved_at) {
		for (size_t i = 0; i < COUNTERS; i++) {
			pages[i].lock += 2;
			pages[i].index += 16;
		}
	}
	for (size_t i = 0; i < COUNTERS; i++) {
		if (pages[i].index - 1 == registers[REG_RCX])
			value = (uint64_t)registers[REG_RBX] * (i + 1) - 10;
	}
	registers[REG_RAX] = (uint32_t)value;
	registers[REG_RDX] = (uint16_t)(value >> 32);
	registers[REG_RIP] += 2;
}

static void measure_by_rdpmc(struct code code, bool no_mem, double wanted)
{
	const int64_t numbers[NUMBER_COUNT] = {
		[HWT_BENCH_MEASUREMENTS] = 3,
		[HWT_BENCH_UNROLL_COUNT] = 10,
		[HWT_BENCH_MEMORY_SIZE] = AREA_SIZE,
		[HWT_BENCH_NO_MEM] = no_mem,
	};
	const struct snippet snippet = { .pieces[HWT_BENCH_CODE] = code, .numbers = numbers };
	const struct sigaction action = { .sa_sigaction = play_rdpmc, .sa_flags = SA_SIGINFO };
	static struct snippet_memory memory;
	struct run_context context = { &snippet, &memory, &(struct log){ 0 }, false };
	struct measured_counter measured[COUNTERS];

	for (uint32_t i = 0; i < COUNTERS; i++) {
		/* No CPU has such counters, so rdpmc faults even where it is allowed. */
		pages[i] = (struct perf_event_mmap_page){ .index = 1000 + i, .pmc_width = WIDTH };
		pages[i].cap_user_rdpmc = 1;
		measured[i] = (struct measured_counter){ "event",
							 { READ_SYSCALL, -1, 0 },
							 .page = &pages[i] };
	}
	reads = 0;
	sigaction(SIGSEGV, &action, NULL);
	if (!memory.pid)
		assert_ok(snippet_memory_open(&memory, numbers));
	assert_ok(difference_measure(&context, measured, COUNTERS));
	for (size_t i = 0; i < COUNTERS; i++) {
		assert_false(measured[i].called_kernel);
		assert_near(measured[i].cost.value, wanted * (double)(i + 1), 0);
		assert_near(measured[i].cost.low, measured[i].cost.high, 0);
	}
}

#define CODE(text) ((struct code){ (const uint8_t *)(text), sizeof(text) - 1 })
#define ADD_2_TO_THE_30 "\x48\x81\xc3\0\0\0\x40"
#define INC "\x48\xff\xc3"
#define PAUSE "\x04\x3f\x81\xc2\xb1\x13\xb5\xf0"
#define RESUME "\x04\x3f\x81\xc2\xb1\x13\xb5\xe0"

TEST(rdpmc_counts_across_the_wrap_and_the_pauses)
{
	for (int no_mem = 0; no_mem < 2; no_mem++) {
		measure_by_rdpmc(CODE(ADD_2_TO_THE_30), no_mem, 1 << 30);
		measure_by_rdpmc(CODE(INC PAUSE INC INC INC RESUME INC), no_mem, 2);
		measure_by_rdpmc(CODE(RESUME INC PAUSE INC INC), no_mem, 1);
	}
}

TEST(a_run_in_which_the_kernel_moves_a_counter_is_repeated)
{
	for (moved_at = 1; moved_at < 60; moved_at += 7)
		measure_by_rdpmc(CODE(INC), false, 1);
	moved_at = 0;
}

/* The counter is at -10, and the kernel moves it during the first read. */
static void play_moving_counter(int signal UNUSED, siginfo_t *info UNUSED, void *context)
{
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;

	registers[REG_RAX] = (uint32_t)-10;
	registers[REG_RDX] = 0xffff;
	registers[REG_RIP] += 2;
	pages->lock = 2;
	pages->offset = 1000;
}

TEST(a_count_is_the_pages_offset_and_the_signed_counter)
{
	const struct sigaction action = { .sa_sigaction = play_moving_counter,
					  .sa_flags = SA_SIGINFO };
	uint64_t count;

	sigaction(SIGSEGV, &action, NULL);
	*pages = (struct perf_event_mmap_page){ .index = 1000, .pmc_width = WIDTH };
	assert_false(user_counter_read(pages, &count));
	pages->cap_user_rdpmc = 1;
	assert_true(user_counter_read(pages, &count));
	assert_int_equal(count, 990);
	pages->index = 0;
	assert_false(user_counter_read(pages, &count));
}
#endif

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(aggregates_are_nanobenchs),
#ifdef __x86_64__
		cmocka_unit_test(rdpmc_counts_across_the_wrap_and_the_pauses),
		cmocka_unit_test(a_run_in_which_the_kernel_moves_a_counter_is_repeated),
		cmocka_unit_test(a_count_is_the_pages_offset_and_the_signed_counter),
#endif
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
