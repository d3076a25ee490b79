/* SPDX-License-Identifier: MIT */
/* PMUs outside the cores: each box is counted once, and added to those that it may be added to. */
#include <stdio.h>

#include "tally.h"

enum {
	CAS_COUNT_READ = 0xcf05,
	ENERGY_PKG = 2,
	MSR_SMI = 4,
	MSR_THERMAL_MARGIN = 7,
	HNF_CACHE_MISS = 0x10005,
};

#define MIB_PER_LINE (64.0 / 1024 / 1024)

static const char *imc_name(size_t box)
{
	static char name[40];

	snprintf(name, sizeof(name), "uncore_imc_%zu", box);
	return name;
}

static double read_by_box(size_t box, uint64_t ms)
{
	return true_count(imc_name(box), CAS_COUNT_READ, ms) * MIB_PER_LINE;
}

static double read_by_package(uint64_t ms)
{
	return read_by_box(0, ms) + read_by_box(1, ms) + read_by_box(2, ms) + read_by_box(3, ms);
}

TEST(boxes_and_packages_are_merged)
{
	static const char *const targets[] = { NULL, "all", "0-7" };

	sim_boot(SIM_SPR);
	for (size_t i = 0; i < ARRAY_SIZE(targets); i++) {
		tally_open("imc/cas_count_read/", .cpus = targets[i]);
		assert_int_equal(tally_measure(10), 1);
		assert_reading(0, OK, 2 * read_by_package(10));
		assert_string_equal(hwt_reading_unit(tally_reading(0)), "MiB");
	}
}

TEST(only_the_packages_of_the_chosen_cpus_are_counted)
{
	sim_boot(SIM_SPR);
	tally_open("imc/cas_count_read/", .cpus = "6", .split = HWT_BY(HWT_LABEL_PACKAGE));
	assert_int_equal(tally_measure(10), 1);
	assert_reading(0, OK, read_by_package(10));
	assert_int_equal(tally_label(0, HWT_LABEL_PACKAGE), 1);
	tally_open("imc/cas_count_read/", .cpus = "1-2,5-6");
	tally_measure(10);
	assert_reading(0, OK, 2 * read_by_package(10));
}

TEST(a_formula_for_the_whole_machine_is_an_estimate_on_some_cpus)
{
	sim_boot(SIM_SPR);
	tally.metric = "imc@cas_count_read@ / #num_packages";
	tally_open("cs", .cpus = "0-7");
	tally_measure(10);
	assert_int_equal(hwt_reading_status(tally_reading(1)), HWT_STATUS_OK);
	tally.metric = "imc@cas_count_read@ / #num_packages";
	tally_open("cs", .cpus = "0-3");
	tally_measure(10);
	assert_int_equal(hwt_reading_status(tally_reading(1)), HWT_STATUS_ESTIMATED);
	assert_contains(tally_reason(1), "leave out -C");
}

TEST(the_machine_is_counted_while_the_task_sleeps)
{
	sim_boot(SIM_SPR);
	tally_open("{instructions,imc/cas_count_read/}");
	sim_task_sleep(SIM_SELF);
	tally_measure(10);
	assert_reading(0, OK, 0);
	assert_reading(1, OK, 2 * read_by_package(10));
}

TEST(boxes_can_be_shown_apart)
{
	sim_boot(SIM_SPR);
	tally_open("imc/cas_count_read/", .split = HWT_BY(HWT_LABEL_PMU));
	assert_int_equal(tally_measure(10), 4);
	for (size_t box = 0; box < 4; box++) {
		assert_reading(box, OK, 2 * read_by_box(box, 10));
		assert_string_equal(hwt_reading_label_text(tally_reading(box), HWT_LABEL_PMU),
				    imc_name(box));
	}
}

TEST(energy_is_given_in_joules_for_each_package)
{
	const double joules_in_a_count = 0x1p-32;

	sim_boot(SIM_SPR);
	sim_set_rate("power", ENERGY_PKG, 0, 400000);
	sim_set_rate("power", ENERGY_PKG, 4, 600000);
	tally_open("power/energy-pkg/", .cpus = "all", .split = HWT_BY(HWT_LABEL_PACKAGE));
	assert_int_equal(tally_measure(100), 2);
	assert_reading(0, OK, 4e10 * joules_in_a_count);
	assert_reading(1, OK, 6e10 * joules_in_a_count);
	assert_int_equal(tally_label(1, HWT_LABEL_PACKAGE), 1);
	assert_string_equal(hwt_reading_unit(tally_reading(0)), "Joules");
}

TEST(a_snapshot_is_a_level_and_no_difference)
{
	sim_boot(SIM_SPR);
	sim_set_rate("msr", MSR_THERMAL_MARGIN, SIM_ANY_CPU, 40);
	tally_open("msr/cpu_thermal_margin/", .cpus = "2");
	tally_measure(10);
	assert_reading(0, OK, 40);
	sim_set_rate("msr", MSR_THERMAL_MARGIN, SIM_ANY_CPU, 25);
	tally_measure(10);
	assert_reading(0, OK, 25);
	tally_read(HWT_SPAN_TOTAL);
	assert_reading(0, OK, 25);
}

TEST(a_per_package_event_is_counted_once_in_each)
{
	sim_boot(SIM_SPR);
	sim_write("1\n", "sys/devices/msr/events/smi.per-pkg");
	tally_open("msr/smi/,msr/tsc/", .cpus = "1-6");
	tally_measure(10);
	assert_reading(0, OK, 2 * true_count("msr", MSR_SMI, 10));
	assert_reading(1, OK, 6 * true_count("msr", 0, 10));
}

TEST(a_crowded_box_is_scaled)
{
	sim_boot(SIM_SPR);
	tally_open(raw_events("uncore_cha_0", 6));
	tally_measure(60);
	for (size_t i = 0; i < 6; i++)
		assert_reading(i, SCALED, 2 * true_count("uncore_cha_0", nth_config(i), 60));
}

TEST(an_alias_that_misses_a_scheduler_is_partial)
{
	sim_boot("intel-gnr-old-aliases");
	tally_open("imc/cas_count_read/,imc/clockticks/");
	tally_measure(10);
	assert_reading(0, PARTIAL, read_by_box(0, 10) + read_by_box(1, 10));
	assert_contains(tally_reason(0), "-M MemoryBW");
	assert_null(tally_reason(1));
}

TEST(each_mesh_is_read_on_its_own_cpu)
{
	sim_boot(SIM_ARM);
	tally_open("arm_cmn/hnf_cache_miss/", .cpus = "all", .split = HWT_BY(HWT_LABEL_PMU));
	assert_int_equal(tally_measure(10), 2);
	assert_int_equal(sim_descriptors(), 2);
	assert_reading(0, OK, true_count("arm_cmn_0", HNF_CACHE_MISS, 10));
	assert_reading(1, OK, true_count("arm_cmn_1", HNF_CACHE_MISS, 10));
}

TEST(a_box_is_counted_on_when_its_cpu_goes_offline)
{
	sim_boot(SIM_SPR);
	tally_open("{imc/cas_count_read/,imc/cas_count_write/}");
	tally_measure(10);
	sim_set_online(4, false);
	tally_measure(10);
	assert_reading(0, OK, 2 * read_by_package(10));
	sim_set_online(4, true);
	tally_measure(10);
	tally_measure(10);
	assert_reading(0, OK, 2 * read_by_package(10));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SIM_TEST(boxes_and_packages_are_merged),
		SIM_TEST(only_the_packages_of_the_chosen_cpus_are_counted),
		SIM_TEST(a_formula_for_the_whole_machine_is_an_estimate_on_some_cpus),
		SIM_TEST(the_machine_is_counted_while_the_task_sleeps),
		SIM_TEST(boxes_can_be_shown_apart),
		SIM_TEST(energy_is_given_in_joules_for_each_package),
		SIM_TEST(a_snapshot_is_a_level_and_no_difference),
		SIM_TEST(a_per_package_event_is_counted_once_in_each),
		SIM_TEST(a_crowded_box_is_scaled),
		SIM_TEST(an_alias_that_misses_a_scheduler_is_partial),
		SIM_TEST(each_mesh_is_read_on_its_own_cpu),
		SIM_TEST(a_box_is_counted_on_when_its_cpu_goes_offline),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
