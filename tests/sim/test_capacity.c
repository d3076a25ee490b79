/* SPDX-License-Identifier: MIT */
/* How many counters a PMU has, by trial and from the other sources. */
#include "count/capacity.h"
#include "kernel/affinity.h"
#include "tally.h"

static struct capacity ask(const char *name, bool by_trial)
{
	struct capacity capacity;
	struct machine machine;
	pmu_vec pmus = { 0 };

	assert_ok(machine_init(&machine, sim_sysfs(), sim_procfs()));
	assert_ok(pmu_match(&machine, name, &pmus));
	assert_int_equal(pmus.count, 1);
	capacity =
		by_trial ? capacity_by_trial(pmus.items[0]) : capacity_of(&machine, pmus.items[0]);
	vec_free(&pmus);
	machine_release(&machine);
	assert_int_equal(sim_descriptors(), 0);
	return capacity;
}

#define assert_trial(pmu, wanted_general, wanted_fixed)          \
	do {                                                     \
		const struct capacity found = ask(pmu, true);    \
		assert_int_equal(found.source, CAPACITY_TRIAL);  \
		assert_int_equal(found.general, wanted_general); \
		assert_int_equal(found.fixed, wanted_fixed);     \
	} while (0)

TEST(each_design_of_core_is_measured)
{
	sim_boot(SIM_SPR);
	assert_trial("cpu", 8, 4);
	sim_boot(SIM_ZEN);
	assert_trial("cpu", 6, 0);
	sim_boot(SIM_ARM);
	assert_trial("armv8_pmuv3_0", 6, 1);
}

TEST(any_number_of_counters_is_found)
{
	sim_boot(SIM_ARM);
	for (unsigned int general = 1; general <= 31; general++) {
		sim_set_counters("armv8_pmuv3_0", general);
		assert_trial("armv8_pmuv3_0", general, 1);
	}
}

TEST(counters_that_others_hold_are_left_out)
{
	sim_boot(SIM_ZEN);
	sim_set_watchdog(true);
	assert_trial("cpu", 5, 0);
	sim_boot(SIM_SPR);
	sim_hold_counters("cpu", 3);
	assert_trial("cpu", 5, 4);
}

TEST(the_watchdog_takes_a_fixed_counter_where_there_is_one)
{
	sim_boot(SIM_SPR);
	sim_set_watchdog(true);
	assert_trial("cpu", 8, 3);
}

TEST(each_kind_of_core_is_tried_on_its_own_cpus)
{
	struct cpuset home = { 0 };
	struct cpuset after = { 0 };

	sim_boot(SIM_HYBRID);
	assert_ok(cpuset_add(&home, 2));
	assert_ok(affinity_set(&home));
	assert_trial("cpu_core", 8, 4);
	assert_trial("cpu_atom", 6, 3);
	assert_ok(affinity_get(&after));
	assert_int_equal(after.cpus.count, 1);
	assert_true(cpuset_has(&after, 2));
	cpuset_free(&home);
	cpuset_free(&after);

	sim_fail(SIM_AFFINITY, 1, SIM_FOR_EVER, EINVAL);
	assert_int_equal(ask("cpu_atom", true).source, CAPACITY_UNKNOWN);
}

TEST(an_ordinary_user_can_try_the_cores_but_no_box)
{
	sim_boot(SIM_SPR);
	assert_int_equal(ask("uncore_cha_1", true).general, 4);
	sim_set_paranoid(2);
	assert_trial("cpu", 8, 4);
	assert_int_equal(ask("uncore_cha_1", true).source, CAPACITY_UNKNOWN);
}

TEST(an_interrupted_fit_test_gives_no_number)
{
	sim_boot(SIM_SPR);
	sim_fail(SIM_OPEN, 4, 1, EMFILE);
	assert_int_equal(ask("cpu", true).source, CAPACITY_UNKNOWN);
	sim_fail(SIM_READ, 4, 1, EIO);
	assert_int_equal(ask("cpu", true).source, CAPACITY_UNKNOWN);
}

TEST(another_machines_tree_is_not_tried_on_this_kernel)
{
	sim_boot(SIM_ARM);
	assert_int_equal(ask("armv8_pmuv3_0", false).source, CAPACITY_UNKNOWN);
	assert_int_equal(ask("arm_cmn_0", false).source, CAPACITY_DRIVER);
	assert_int_equal(sim_calls(SIM_OPEN), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SIM_TEST(each_design_of_core_is_measured),
		SIM_TEST(any_number_of_counters_is_found),
		SIM_TEST(counters_that_others_hold_are_left_out),
		SIM_TEST(the_watchdog_takes_a_fixed_counter_where_there_is_one),
		SIM_TEST(each_kind_of_core_is_tried_on_its_own_cpus),
		SIM_TEST(an_ordinary_user_can_try_the_cores_but_no_box),
		SIM_TEST(an_interrupted_fit_test_gives_no_number),
		SIM_TEST(another_machines_tree_is_not_tried_on_this_kernel),
	};

	/* The user's own imported tables must not answer. */
	return cmocka_run_group_tests(tests, NULL, NULL);
}
