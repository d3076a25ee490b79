/* SPDX-License-Identifier: MIT */
/* The sources of frequency that count perf events: perf-msr and cycles. */
#include "frequencies.h"
#include "kernel/ticks.h"
#include "sim.h"
#include "unit.h"

/* The events of the msr PMU. */
enum {
	TSC,
	APERF,
	MPERF
};

static struct hwt_freq *freq;

static int clean_up(void **state)
{
	hwt_freq_close(freq);
	freq = NULL;
	return sim_halt(state);
}

static int try_open(const char *source, const char *cpus)
{
	const struct hwt_freq_options options = {
		.size = sizeof(options),
		.sysfs = sim_sysfs(),
		.procfs = sim_procfs(),
		.source = source,
		.cpus = cpus,
		.flags = HWT_FREQ_RAW | HWT_FREQ_NO_SENSORS,
	};

	return hwt_freq_open(&options, &freq);
}

static void pass_a_second(void)
{
	sim_advance(NS_PER_SECOND);
	take_interval(freq);
}

/* Each CPU is half busy at 3 GHz. */
static void set_registers(void)
{
	sim_set_rate("msr", TSC, SIM_ANY_CPU, 2000);
	sim_set_rate("msr", APERF, SIM_ANY_CPU, 1500);
	sim_set_rate("msr", MPERF, SIM_ANY_CPU, 1000);
}

TEST(perf_msr_gives_each_cpu_and_the_sums)
{
	sim_boot(SIM_SPR);
	set_registers();
	sim_set_rate("msr", APERF, 1, 1000);
	sim_set_rate("msr", MPERF, 1, 2000);
	assert_ok(try_open("perf-msr", NULL));
	pass_a_second();
	assert_figure(of_cpu("avg_mhz", 0), OK, 1500, 0.01);
	assert_figure(of_cpu("busy_mhz", 0), OK, 3000, 0.01);
	assert_figure(of_cpu("busy_percent", 0), OK, 50, 0.01);
	assert_figure(of_cpu("tsc", 0), OK, 2e9, 1e6);
	assert_figure(of_package("busy_mhz", 0, NULL), OK, 2200, 0.1);
	assert_figure(of_package("busy_mhz", 0, "mean"), OK, 2500, 0.1);
	assert_figure(of_package("busy_mhz", 1, "std"), OK, 0, 0.1);
	assert_figure(of_machine("busy_percent"), OK, 56.25, 0.01);
}

TEST(perf_msr_reads_each_of_512_cpus_once)
{
	size_t reads;

	sim_boot_large(2, 256);
	set_registers();
	assert_ok(try_open("perf-msr", NULL));
	reads = sim_calls(SIM_READ);
	pass_a_second();
	assert_int_equal(sim_calls(SIM_READ) - reads, 512);
	assert_figure(of_machine("busy_mhz"), OK, 3000, 0.01);
}

TEST(a_cpu_that_returns_is_opened_again)
{
	sim_boot(SIM_SPR);
	set_registers();
	assert_ok(try_open("perf-msr", NULL));
	for (int i = 0; i < 3; i++)
		pass_a_second();
	sim_set_online(3, false);
	pass_a_second();
	assert_lacking(of_cpu("busy_mhz", 3), GONE, "offline");
	assert_figure(of_package("busy_mhz", 0, NULL), PARTIAL, 3000, 0.01);
	assert_figure(of_package("busy_mhz", 1, NULL), OK, 3000, 0.01);
	sim_set_online(3, true);
	pass_a_second();
	pass_a_second();
	assert_figure(of_machine("avg_mhz"), OK, 1500, 0.01);
	take_total(freq);
	assert_figure(of_cpu("avg_mhz", 3), PARTIAL, 1500, 0.01);
}

TEST(a_cpu_that_went_and_came_between_two_samples_is_noticed)
{
	static const char *const sources[] = { "perf-msr", "cycles" };

	sim_boot(SIM_ZEN);
	set_registers();
	for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
		hwt_freq_close(freq);
		assert_ok(try_open(sources[i], NULL));
		sim_advance(NS_PER_SECOND);
		sim_set_online(1, false);
		sim_set_online(1, true);
		pass_a_second();
		assert_lacking(of_cpu("avg_mhz", 1), GONE, "offline");
		pass_a_second();
		assert_figure(of_cpu("avg_mhz", 1), OK, of_cpu("avg_mhz", 0)->value, 0.1);
	}
}

TEST(an_ordinary_user_gets_the_remedy)
{
	sim_boot(SIM_SPR);
	sim_set_paranoid(2);
	assert_int_equal(try_open("perf-msr", NULL), -ENODEV);
	assert_contains(hwt_error_message(), "perf_event_paranoid");
	assert_int_equal(try_open("cycles", NULL), -ENODEV);
	assert_contains(hwt_error_message(), "perf_event_paranoid");
}

TEST(a_source_needs_descriptors_for_all_cpus)
{
	sim_boot(SIM_SPR);
	sim_fail(SIM_OPEN, 10, SIM_FOR_EVER, EMFILE);
	assert_int_equal(try_open("perf-msr", NULL), -ENODEV);
	assert_contains(hwt_error_message(), "ulimit");
}

/* Whichever open the kernel refuses, a CPU has the right clock or none. */
TEST(one_refused_open_gives_no_wrong_clock)
{
	for (size_t nth = 1; nth <= 30; nth++) {
		sim_boot(SIM_SPR);
		set_registers();
		sim_fail(SIM_OPEN, nth, 4, EINVAL);
		if (!try_open("perf-msr", NULL)) {
			int measured = 0;

			pass_a_second();
			for (int cpu = 0; cpu < 8; cpu++) {
				if (!reading_has_value(of_cpu("busy_mhz", cpu)))
					continue;
				assert_figure(of_cpu("busy_mhz", cpu), OK, 3000, 0.1);
				measured++;
			}
			assert_true(measured >= 4);
		}
		assert_ok(clean_up(NULL));
	}
}

TEST(a_failed_read_gives_no_wrong_clock)
{
	sim_boot(SIM_SPR);
	set_registers();
	assert_ok(try_open("perf-msr", NULL));
	sim_fail(SIM_READ, 2, 1, EIO);
	for (int i = 0; i < 3; i++)
		pass_a_second();
	assert_figure(of_machine("avg_mhz"), OK, 1500, 0.01);
}

TEST(cycles_on_some_cpus_of_a_hybrid_machine)
{
	sim_boot(SIM_HYBRID);
	sim_set_rate("cpu_atom", SIM_CYCLES, SIM_ANY_CPU, 500);
	assert_ok(try_open("cycles", "5,7"));
	pass_a_second();
	assert_figure(of_machine("avg_mhz"), OK, 500, 0.01);
}

TEST(cycles_with_ref_cycles_on_each_kind_of_core)
{
	const uint64_t tsc_mhz = tsc_measured_frequency() / 1000000;

	if (!tsc_mhz) {
		print_message("only x86 has a TSC\n");
		skip();
	}
	sim_boot(SIM_HYBRID);
	sim_set_rate("cpu_core", SIM_CYCLES, SIM_ANY_CPU, 2000);
	sim_set_rate("cpu_core", SIM_REF_CYCLES, SIM_ANY_CPU, tsc_mhz / 2);
	sim_set_rate("cpu_atom", SIM_CYCLES, SIM_ANY_CPU, 500);
	sim_set_rate("cpu_atom", SIM_REF_CYCLES, SIM_ANY_CPU, tsc_mhz / 4);
	assert_ok(try_open("cycles", NULL));
	pass_a_second();
	assert_figure(of_cpu("avg_mhz", 0), OK, 2000, 0.01);
	assert_figure(of_cpu("busy_mhz", 0), OK, 4000, 40);
	assert_figure(of_cpu("busy_mhz", 4), OK, 2000, 20);
	assert_figure(of_cpu("busy_percent", 4), OK, 25, 0.25);
	assert_null(of_cpu("aperf", 0));
}

TEST(cycles_alone_takes_the_load_from_proc_stat)
{
	const uint64_t arm_cycles = 0x11;

	sim_boot(SIM_ARM);
	sim_set_rate("armv8_pmuv3_0", arm_cycles, SIM_ANY_CPU, 750);
	sim_write("cpu0 0 0 0 0\ncpu1 0 0 0 0\n", "proc/stat");
	assert_ok(try_open("cycles", "0-1"));
	sim_write("cpu0 25 0 0 75\ncpu1 1 0 0 99\n", "proc/stat");
	pass_a_second();
	assert_figure(of_cpu("avg_mhz", 0), OK, 750, 0.01);
	assert_figure(of_cpu("busy_mhz", 0), ESTIMATED, 3000, 0.1);
	assert_lacking(of_cpu("busy_mhz", 1), NOT_COUNTED, "too little");
}

TEST(cycles_on_arm_cores_of_two_kinds)
{
	static const struct {
		const char *name;
		const char *little;
		const char *big;
		uint64_t cycles; /* the event's code */
	} machines[] = {
		{ "arm-big-little", "armv8_cortex_a55", "armv8_cortex_a76", 0x11 },
		{ "apple-m1", "apple_icestorm_pmu", "apple_firestorm_pmu", 0x02 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(machines); i++) {
		sim_boot(machines[i].name);
		sim_set_rate(machines[i].little, machines[i].cycles, SIM_ANY_CPU, 600);
		sim_set_rate(machines[i].big, machines[i].cycles, SIM_ANY_CPU, 3200);
		assert_ok(try_open("cycles", NULL));
		pass_a_second();
		assert_figure(of_cpu("avg_mhz", 1), OK, 600, 0.01);
		assert_figure(of_cpu("avg_mhz", 2), OK, 3200, 0.01);
		assert_ok(clean_up(NULL));
	}
}

TEST(multiplexed_cycles_are_scaled)
{
	const struct hwt_counters_options on_all = { .size = sizeof(on_all), .cpus = "all" };
	struct hwt_events_options tree = { .size = sizeof(tree) };
	struct hwt_counters *rivals;
	struct hwt_events *events;
	double alone;

	sim_boot(SIM_ZEN);
	assert_ok(try_open("cycles", NULL));
	pass_a_second();
	alone = of_cpu("avg_mhz", 0)->value;
	tree.sysfs = sim_sysfs();
	tree.procfs = sim_procfs();
	assert_ok(hwt_events_new(&tree, &events));
	for (int i = 0; i < 12; i++)
		assert_ok(hwt_events_add(events, "branches"));
	assert_ok(hwt_counters_open(events, &on_all, &rivals));
	pass_a_second();
	assert_figure(of_cpu("avg_mhz", 0), SCALED, alone, 0.1);
	for (int i = 0; i < 20; i++) {
		sim_advance(SIM_ROTATION_NS);
		take_total(freq);
		assert_figure(of_machine("avg_mhz"), SCALED, alone, alone / 100);
	}
	hwt_counters_close(rivals);
	hwt_events_free(events);
}

TEST(cycles_that_get_no_counter_are_not_zero)
{
	sim_boot(SIM_ZEN);
	sim_hold_counters("cpu", 6);
	assert_ok(try_open("cycles", NULL));
	pass_a_second();
	assert_lacking(of_machine("avg_mhz"), NOT_COUNTED, "held all the counters");
}

int main(void)
{
#define FREQ_TEST(name) cmocka_unit_test_teardown(name, clean_up)
	const struct CMUnitTest tests[] = {
		FREQ_TEST(perf_msr_gives_each_cpu_and_the_sums),
		FREQ_TEST(perf_msr_reads_each_of_512_cpus_once),
		FREQ_TEST(a_cpu_that_returns_is_opened_again),
		FREQ_TEST(a_cpu_that_went_and_came_between_two_samples_is_noticed),
		FREQ_TEST(an_ordinary_user_gets_the_remedy),
		FREQ_TEST(a_source_needs_descriptors_for_all_cpus),
		FREQ_TEST(one_refused_open_gives_no_wrong_clock),
		FREQ_TEST(a_failed_read_gives_no_wrong_clock),
		FREQ_TEST(cycles_on_some_cpus_of_a_hybrid_machine),
		FREQ_TEST(cycles_with_ref_cycles_on_each_kind_of_core),
		FREQ_TEST(cycles_alone_takes_the_load_from_proc_stat),
		FREQ_TEST(cycles_on_arm_cores_of_two_kinds),
		FREQ_TEST(multiplexed_cycles_are_scaled),
		FREQ_TEST(cycles_that_get_no_counter_are_not_zero),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
