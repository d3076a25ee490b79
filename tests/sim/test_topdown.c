/* SPDX-License-Identifier: MIT */
/* Intel's top-down metrics, which count only in a group that slots leads. */
#include "tally.h"

enum {
	RETIRING = 0x8000,
	BAD_SPEC = 0x8100,
	FE_BOUND = 0x8200,
	BE_BOUND = 0x8300,
	ATOM_RETIRING = 0xc2,
};

static void check_list(const char *events, const uint64_t *configs, size_t count)
{
	static const char *const targets[] = { NULL, "3" };

	for (size_t target = 0; target < ARRAY_SIZE(targets); target++) {
		tally_open(events, .cpus = targets[target]);
		assert_int_equal(tally_measure(10), count);
		for (size_t i = 0; i < count; i++) {
			assert_int_equal(hwt_reading_index(tally_reading(i)), i);
			assert_reading(i, OK, true_count("cpu", configs[i], 10));
		}
	}
}

#define CHECK(events, ...)                                    \
	check_list(events, (const uint64_t[]){ __VA_ARGS__ }, \
		   ARRAY_SIZE(((const uint64_t[]){ __VA_ARGS__ })))

TEST(a_group_that_slots_leads)
{
	sim_boot(SIM_SPR);
	CHECK("{slots,topdown-retiring,topdown-bad-spec,topdown-fe-bound,topdown-be-bound}",
	      SIM_SLOTS, RETIRING, BAD_SPEC, FE_BOUND, BE_BOUND);
}

TEST(slots_may_be_anywhere_in_the_group)
{
	sim_boot(SIM_SPR);
	CHECK("{topdown-retiring,slots,topdown-fe-bound}", RETIRING, SIM_SLOTS, FE_BOUND);
	CHECK("{branches,topdown-retiring,slots}", SIM_BRANCHES, RETIRING, SIM_SLOTS);
}

TEST(slots_need_not_be_asked_for)
{
	sim_boot(SIM_SPR);
	CHECK("topdown-retiring", RETIRING);
	CHECK("{cycles,topdown-be-bound,topdown-bad-spec}", SIM_CYCLES, BE_BOUND, BAD_SPEC);
	CHECK("cpu/event=0,umask=0x82/", FE_BOUND);
}

TEST(loose_metrics_share_the_one_slots_counter)
{
	sim_boot(SIM_SPR);
	CHECK("topdown-retiring,branches,topdown-fe-bound", RETIRING, SIM_BRANCHES, FE_BOUND);
	CHECK("topdown-retiring,cycles,slots", RETIRING, SIM_CYCLES, SIM_SLOTS);
}

TEST(two_groups_take_turns_on_the_slots_counter)
{
	sim_boot(SIM_SPR);
	tally_open("{slots,topdown-retiring},{topdown-fe-bound,branches}");
	assert_int_equal(tally_measure(20), 4);
	assert_reading(1, SCALED, true_count("cpu", RETIRING, 20));
	assert_reading(2, SCALED, true_count("cpu", FE_BOUND, 20));
}

TEST(a_metric_may_be_asked_for_twice)
{
	sim_boot(SIM_SPR);
	tally_open("topdown-retiring,topdown-retiring");
	assert_int_equal(tally_measure(20), 2);
	for (size_t i = 0; i < 2; i++)
		assert_right(i, true_count("cpu", RETIRING, 20), 1e-6);
}

TEST(metrics_stay_with_slots_when_their_group_is_split)
{
	sim_boot(SIM_SPR);
	sim_set_counters("cpu", 1);
	tally_open("{slots,branches,branch-misses,topdown-retiring}");
	assert_int_equal(tally_measure(20), 4);
	assert_right(0, true_count("cpu", SIM_SLOTS, 20), 1e-6);
	assert_reading(2, SCALED, true_count("cpu", SIM_BRANCH_MISSES, 20));
	assert_right(3, true_count("cpu", RETIRING, 20), 1e-6);
}

TEST(an_ordinary_user_gets_them_for_user_mode)
{
	sim_boot(SIM_SPR);
	sim_set_paranoid(2);
	tally_open("topdown-retiring");
	tally_measure(10);
	assert_reading(0, OK, 0.75 * true_count("cpu", RETIRING, 10));
}

TEST(only_the_big_cores_of_a_hybrid_need_slots)
{
	sim_boot(SIM_HYBRID);
	tally_open("topdown-retiring");
	tally_read(HWT_SPAN_INTERVAL);
	tally_run(10);
	sim_task_run(SIM_SELF, 4);
	tally_run(30);
	assert_int_equal(tally_read(HWT_SPAN_INTERVAL), 1);
	assert_reading(0, OK,
		       true_count("cpu_core", RETIRING, 10) +
			       true_count("cpu_atom", ATOM_RETIRING, 30));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SIM_TEST(a_group_that_slots_leads),
		SIM_TEST(slots_may_be_anywhere_in_the_group),
		SIM_TEST(slots_need_not_be_asked_for),
		SIM_TEST(loose_metrics_share_the_one_slots_counter),
		SIM_TEST(two_groups_take_turns_on_the_slots_counter),
		SIM_TEST(a_metric_may_be_asked_for_twice),
		SIM_TEST(metrics_stay_with_slots_when_their_group_is_split),
		SIM_TEST(an_ordinary_user_gets_them_for_user_mode),
		SIM_TEST(only_the_big_cores_of_a_hybrid_need_slots),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
