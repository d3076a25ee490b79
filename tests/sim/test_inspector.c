/* SPDX-License-Identifier: MIT */
/* Performance Inspector's names where they are sums, or substitutes; and the number of counters. */
#include <errno.h>

#include "tally.h"

enum {
	SPLIT_LOADS = 0x41d0,
	SPLIT_STORES = 0x42d0,
	L2_READ_MISSES = 0x2124,
};

static void boot_alder_lake(void)
{
	sim_boot(SIM_HYBRID);
	sim_write("vendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: 151\nstepping\t: 2\n",
		  "proc/cpuinfo");
}

static double splits(const char *pmu, uint64_t ms)
{
	return true_count(pmu, SPLIT_LOADS, ms) + true_count(pmu, SPLIT_STORES, ms);
}

TEST(a_sum_is_exact_on_a_task_that_moves)
{
	boot_alder_lake();
	tally_open("MISALIGN_MEM_REF");
	assert_int_equal(tally_measure_on_both(30, 10), 1);
	assert_reading(0, OK, splits("cpu_core", 30) + splits("cpu_atom", 10));
}

TEST(a_sum_has_one_row_for_each_kind_of_core)
{
	boot_alder_lake();
	tally_open("MISALIGN_MEM_REF", .split = HWT_BY(HWT_LABEL_PMU));
	assert_int_equal(tally_measure_on_both(30, 10), 2);
	assert_reading(0, OK, splits("cpu_atom", 10));
	assert_reading(1, OK, splits("cpu_core", 30));
}

TEST(each_addend_is_scaled_by_its_own_time)
{
	boot_alder_lake();
	sim_set_counters("cpu_core", 1);
	tally_open("MISALIGN_MEM_REF");
	tally_measure_on_both(200, 0);
	assert_about(0, SCALED, splits("cpu_core", 200), 0.02);
}

TEST(a_name_that_one_kind_of_core_lacks_is_partial)
{
	boot_alder_lake();
	tally_open("L2_READ_MISS");
	tally_measure_on_both(30, 10);
	assert_reading(0, PARTIAL, true_count("cpu_core", L2_READ_MISSES, 30));
}

TEST(an_ordinary_users_cycles_come_from_the_nominal_frequency)
{
	sim_boot(SIM_ARM);
	sim_set_paranoid(2);
	sim_write("2500\n", "sys/devices/system/cpu/cpu0/acpi_cppc/nominal_freq");
	tally_open("CYCLES:u");
	tally_measure(10);
	assert_reading(0, ESTIMATED, 25e6);
	assert_contains(tally_reason(0), "2500 MHz");
}

static struct hwt_catalogue *open_catalogue(void)
{
	const struct hwt_events_options options = { .size = sizeof(options),
						    .sysfs = sim_sysfs(),
						    .procfs = sim_procfs() };
	struct hwt_catalogue *catalogue;

	assert_ok(hwt_catalogue_new(&options, &catalogue));
	return catalogue;
}

TEST(a_catalogue_holds_no_counter_and_makes_up_no_number)
{
	struct hwt_catalogue *catalogue;
	const struct hwt_entry *entry;

	boot_alder_lake();
	catalogue = open_catalogue();
	assert_int_equal(sim_descriptors(), 0);
	assert_ok(hwt_catalogue_find(catalogue, "UOPS", &entry));
	assert_int_equal(hwt_entry_status(entry), HWT_STATUS_OK);
	assert_null(hwt_entry_reason(entry));
	/* The running kernel is not asked about another machine's tree. */
	assert_int_equal(hwt_catalogue_counters(catalogue, NULL), -ENODATA);
	hwt_catalogue_free(catalogue);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SIM_TEST(a_sum_is_exact_on_a_task_that_moves),
		SIM_TEST(a_sum_has_one_row_for_each_kind_of_core),
		SIM_TEST(each_addend_is_scaled_by_its_own_time),
		SIM_TEST(a_name_that_one_kind_of_core_lacks_is_partial),
		SIM_TEST(an_ordinary_users_cycles_come_from_the_nominal_frequency),
		SIM_TEST(a_catalogue_holds_no_counter_and_makes_up_no_number),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
