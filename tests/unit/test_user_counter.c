/* SPDX-License-Identifier: MIT */
/* The arithmetic of an event's page, when it must not be used, and a meter across a fork. */
#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

#include <hwtally/hwtally.h>

#include "kernel/user_counter.h"
#include "unit.h"

TEST(the_age_is_exact_however_long_the_machine_has_run)
{
	uint64_t seed = 1;

	for (int i = 0; i < 10000; i++) {
		const struct perf_event_mmap_page page = {
			.time_shift = (uint16_t)random_below(&seed, 33),
			.time_mult = (uint32_t)random_next(&seed),
			.time_offset = random_next(&seed),
		};
		const uint64_t ticks = random_next(&seed);
		__extension__ const unsigned __int128 product =
			(unsigned __int128)ticks * page.time_mult;

		assert_int_equal(user_counter_age_ns(&page, ticks),
				 page.time_offset + (uint64_t)(product >> page.time_shift));
	}
}

TEST(a_short_clock_may_wrap)
{
	const struct perf_event_mmap_page page = { .cap_user_time_short = 1,
						   .time_mult = 1,
						   .time_cycles = 0x1fff0,
						   .time_mask = 0xffff };

	assert_int_equal(user_counter_age_ns(&page, 0x0005), 0x20005);
}

/* Were the register read, the test would die of a signal. */
TEST(a_page_that_lacks_anything_is_not_used)
{
	const struct perf_event_mmap_page pages[] = {
		{ .cap_user_time = 1, .index = 1, .pmc_width = 48 },
		{ .cap_user_rdpmc = 1, .index = 1, .pmc_width = 48 },
		{ .cap_user_rdpmc = 1, .cap_user_time = 1, .pmc_width = 48 },
		{ .cap_user_rdpmc = 1, .cap_user_time = 1, .index = 1 },
	};
	uint64_t times[2];
	uint64_t count;

	for (size_t i = 0; i < ARRAY_SIZE(pages); i++)
		assert_false(user_counter_read_timed(&pages[i], &count, times));
}

TEST(a_forked_child_cannot_read_its_parents_meter)
{
	struct hwt_events *events;
	struct hwt_meter *meter;
	struct hwt_sample *sample;
	int status;
	pid_t child;

	assert_ok(hwt_events_new(NULL, &events));
	assert_ok(hwt_events_add(events, "duration_time,task-clock,instructions"));
	assert_ok(hwt_meter_open(events, NULL, &meter));
	assert_ok(hwt_sample_new(meter, &sample));
	child = fork();
	if (!child) {
		status = hwt_meter_read(meter, sample);
		hwt_meter_close(meter);
		_exit(status != -ECHILD);
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
	assert_ok(hwt_meter_read(meter, sample));
	hwt_sample_free(sample);
	hwt_meter_close(meter);
	hwt_events_free(events);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_age_is_exact_however_long_the_machine_has_run),
		cmocka_unit_test(a_short_clock_may_wrap),
		cmocka_unit_test(a_page_that_lacks_anything_is_not_used),
		cmocka_unit_test(a_forked_child_cannot_read_its_parents_meter),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
