/* SPDX-License-Identifier: MIT */
/* Metrics on the test machines: which events they get, and what they make of known counts. */
#include "unit.h"

#include <stdio.h>
#include <string.h>

#include "event/metric_bind.h"
#include "frame/evaluation.h"
#include "machine/cpu_identity.h"
#include "mock_machine.h"

#define DEVICES "sys/bus/event_source/devices"

struct given {
	const char *name;
	double value;
};

static struct hwt_events *events;
static struct evaluation evaluation;

static int end(void **state)
{
	hwt_events_free(events);
	events = NULL;
	evaluation_free(&evaluation);
	evaluation = (struct evaluation){ 0 };
	return mock_release(state);
}

/* A PMU with the aliases in @names, which get the event codes from 1 up. */
static void mock_pmu(const char *pmu, int type, const char *names)
{
	char text[32];

	snprintf(text, sizeof(text), "%d", type);
	mock_write(text, DEVICES "/%s/type", pmu);
	mock_write("config:0-7,32-35", DEVICES "/%s/format/event", pmu);
	mock_write("config:8-15", DEVICES "/%s/format/umask", pmu);
	for (int code = 1; *names; code++) {
		const int length = (int)strcspn(names, " ");

		snprintf(text, sizeof(text), "event=%d", code);
		mock_write(text, DEVICES "/%s/events/%.*s", pmu, length, names);
		names += length + !!names[length];
	}
}

static void begin(const char *cpuid)
{
	char sysfs[256];
	char procfs[256];
	struct hwt_events_options options = { sizeof(options), .sysfs = sysfs, .procfs = procfs,
					      .cpuid = cpuid };

	mock_write("6.12.0", "proc/sys/kernel/osrelease");
	snprintf(procfs, sizeof(procfs), "%s/proc", mock_root());
	mock_write("0-3", "sys/devices/system/cpu/online");
	snprintf(sysfs, sizeof(sysfs), "%s/sys", mock_root());
	hwt_events_free(events);
	assert_ok(hwt_events_new(&options, &events));
}

static void define(const char *name, const char *expression)
{
	assert_ok(hwt_events_define_metric(events, name, expression, NULL));
}

/* The metrics' readings over two seconds. Every input must be among @counts. */
static const struct hwt_reading *compute(const struct given *counts, size_t wanted)
{
	struct hwt_frame frame = { .elapsed.ns = 2 * NS_PER_SECOND };
	formula_vec formulas = { 0 };

	vec_for_each(event, &events->list) {
		const struct given *count = counts;

		if (event->formula) {
			assert_ok(vec_push(&formulas, event->formula));
			continue;
		}
		while (count->name && strcmp(count->name, event->name) != 0)
			count++;
		if (!count->name)
			fail_msg("%s is counted", event->name);
		assert_ok(vec_push(
			&frame.readings,
			(struct hwt_reading){ .index = (size_t)(event - events->list.items),
					      .value = count->value }));
	}
	assert_ok(evaluation_prepare(&evaluation, &frame, &formulas));
	evaluation_apply(&evaluation, &frame);
	vec_free(&formulas);
	vec_free(&frame.readings);
	assert_int_equal(evaluation.readings.count, wanted);
	return evaluation.readings.items;
}

#define COUNTS(...) ((const struct given[]){ __VA_ARGS__, { 0 } })

static void assert_value(const struct hwt_reading *reading, double wanted)
{
	if (reading->status != HWT_STATUS_OK)
		fail_msg("%s: %s", reading->name, reading->reason);
	assert_near(reading->value, wanted, 1e-9);
}

/* Retiring, bad speculation, front end and back end must be 40, 10, 20 and @backend percent. */
static void assert_topdown(const struct given *counts, size_t rows, double backend)
{
	const struct hwt_reading *readings;

	assert_ok(hwt_events_add_metrics(events, "topdownl1"));
	readings = compute(counts, rows);
	assert_value(&readings[0], 40);
	assert_value(&readings[1], 10);
	assert_value(&readings[2], 20);
	assert_value(&readings[3], backend);
}

TEST(topdown_on_intel_takes_one_group)
{
	mock_pmu("cpu", 4, "topdown-retiring topdown-bad-spec topdown-fe-bound topdown-be-bound");
	begin("GenuineIntel-6-8F");
	assert_topdown(COUNTS({ "topdown-retiring", 400 }, { "topdown-bad-spec", 100 },
			      { "topdown-fe-bound", 200 }, { "topdown-be-bound", 300 }),
		       4, 30);
	assert_int_equal(events->list.count, 8);
	assert_int_equal(events->group_count, 1);
}

TEST(topdown_on_older_intel_takes_the_scales_of_the_driver)
{
	mock_pmu("cpu", 4,
		 "topdown-total-slots topdown-slots-issued topdown-slots-retired "
		 "topdown-fetch-bubbles topdown-recovery-bubbles");
	mock_write("4", DEVICES "/cpu/events/topdown-total-slots.scale");
	mock_write("1", "sys/devices/system/cpu/smt/active");
	begin("GenuineIntel-6-55");
	assert_topdown(COUNTS({ "topdown-total-slots", 1000 }, { "topdown-slots-issued", 470 },
			      { "topdown-slots-retired", 400 }, { "topdown-fetch-bubbles", 200 },
			      { "topdown-recovery-bubbles", 30 }),
		       4, 30);
	assert_contains(evaluation.readings.items[0].reason, "whole cores");
}

static void assert_zen(const char *cpuid, double width, size_t counters)
{
	begin(cpuid);
	assert_topdown(COUNTS({ "cpu/event=0x76/", 1000 / width }, { "cpu/event=0xc1/", 400 },
			      { "cpu/event=0xaa,umask=0x7/", 500 },
			      { "cpu/event=0x1a0,umask=0x1/", 200 },
			      { "cpu/event=0x1a0,umask=0x1e/", 250 },
			      { "cpu/event=0x1a0,umask=0x60/", 50 }),
		       5, 25);
	assert_value(&evaluation.readings.items[4], 5);
	assert_int_equal(events->group_count, 1);
	assert_int_equal(events->list.count, 5 + counters);
	evaluation_free(&evaluation);
	evaluation = (struct evaluation){ 0 };
}

TEST(topdown_on_amd_knows_each_width)
{
	mock_pmu("cpu", 4, "");
	assert_zen("AuthenticAMD-25-11-1", 6, 6);
	assert_zen("AuthenticAMD-26-2-1", 8, 6);
	mock_write("1", "proc/sys/kernel/nmi_watchdog");
	assert_zen("AuthenticAMD-25-11-1", 6, 5);
	assert_zen("AuthenticAMD-26-2-1", 8, 5);
	begin("AuthenticAMD-25-21-0");
	assert_ok(hwt_events_add_metrics(events, "retiring"));
	assert_contains(compute(COUNTS({ 0 }), 1)->reason, "Zen 4");
}

static void assert_arm(const char *midr, double false_stalls)
{
	begin(midr);
	assert_topdown(COUNTS({ "cpu_cycles", 200 }, { "stall_slot", 500 + false_stalls },
			      { "stall_slot_frontend", 200 + false_stalls },
			      { "stall_slot_backend", 300 }, { "op_spec", 50 },
			      { "op_retired", 40 }),
		       4, 30);
}

TEST(topdown_on_arm_takes_the_slots_and_corrects_early_n2)
{
	mock_pmu("armv8_pmuv3_0", 8,
		 "cpu_cycles stall_slot stall_slot_frontend stall_slot_backend op_spec op_retired");
	mock_write("0-3", DEVICES "/armv8_pmuv3_0/cpus");
	mock_write("0x00000005", DEVICES "/armv8_pmuv3_0/caps/slots");
	assert_arm("0x410fd4f0", 0);
	assert_arm("0x410fd493", 0);
	assert_arm("0x410fd491", 200);
}

TEST(each_kind_of_core_gets_its_own_definition)
{
	struct hwt_metric_options options = { sizeof(options), .pmu = "cpu_core" };
	const struct hwt_reading *readings;

	mock_pmu("cpu_core", 4, "");
	mock_pmu("cpu_atom", 10, "");
	mock_write("0-1", DEVICES "/cpu_core/cpus");
	mock_write("2-3", DEVICES "/cpu_atom/cpus");
	begin(NULL);
	assert_ok(hwt_events_define_metric(events, "issue", "6 * cycles", &options));
	options.pmu = "cpu_atom";
	assert_ok(hwt_events_define_metric(events, "issue", "5 * cycles", &options));
	assert_ok(hwt_events_add_metrics(events, "issue"));
	readings = compute(COUNTS({ "cpu_core/cycles/", 100 }, { "cpu_atom/cycles/", 10 }), 2);
	assert_value(&readings[0], 600);
	assert_value(&readings[1], 50);
	assert_string_equal(labels_text(&readings[1].labels, HWT_LABEL_PMU), "cpu_atom");
	assert_int_equal(readings[1].index, 0);
}

TEST(memory_bandwidth_is_in_megabytes_a_second)
{
	const struct hwt_reading *readings;

	mock_pmu("uncore_imc_0", 20, "cas_count_read cas_count_write");
	mock_write("0", DEVICES "/uncore_imc_0/cpumask");
	mock_write("6.103515625e-5", DEVICES "/uncore_imc_0/events/cas_count_read.scale");
	begin(NULL);
	assert_ok(hwt_events_add_metrics(events, "MemoryBW"));
	readings = compute(COUNTS({ "uncore_imc/cas_count_read/", 1000 /* MiB */ },
				  { "uncore_imc/cas_count_write/", 1e6 }),
			   3);
	assert_value(&readings[0], 524.288);
	assert_value(&readings[1], 32);
	assert_value(&readings[2], 556.288);
}

TEST(only_the_branch_that_is_taken_is_counted)
{
	mock_pmu("cpu", 4, "there");
	begin(NULL);
	define("m", "there if has_event(there) & #num_cpus_online > 3 else cycles");
	define("n", "instructions if has_event(elsewhere) else M * source_count(there)");
	assert_ok(hwt_events_add_metrics(events, "n"));
	assert_value(compute(COUNTS({ "there", 7 }), 1), 7);
}

TEST(a_ratio_shares_only_a_group_that_has_all_its_events)
{
	mock_pmu("cpu", 4, "");
	begin(NULL);
	assert_ok(hwt_events_add(events, "{cycles,instructions},branches,branch-misses,faults"));
	assert_ok(hwt_events_add_metrics(events, "ipc,cpi,page_faults_per_second"));
	assert_int_equal(events->list.count, 8);

	assert_ok(hwt_events_add_metrics(events, "branch_miss_rate"));
	assert_int_equal(events->list.count, 11);
	for (size_t i = 9; i < 11; i++) {
		assert_int_equal(events->list.items[i].group, 2);
		assert_true(events->list.items[i].modifiers.weak &&
			    events->list.items[i].is_hidden);
	}
}

TEST(a_ratio_keeps_out_of_a_group_that_is_likely_to_be_split)
{
	mock_pmu("cpu", 4, "");
	begin(NULL);
	define("wide", "instructions + cycles + r1 + r2 + r3 + r4 + r5");
	assert_ok(hwt_events_add_metrics(events, "ipc,wide"));
	assert_int_equal(events->group_count, 2);
}

TEST(metrics_with_an_event_in_common_share_a_group_while_it_fits)
{
	mock_pmu("cpu", 4, "");
	mock_write("config:19", DEVICES "/cpu/format/pc");
	begin(NULL);
	define("a", "(r1 + r2) / cycles / faults");
	define("apart", "r8 / r9");
	define("b", "r3 / cycles");
	define("c", "r4 / r3");
	define("too_many", "r5 / cycles");
	assert_ok(hwt_events_add_metrics(events, "a,apart,b,c,too_many"));

	static const size_t groups[] = { 1, 1, 1, 1, 1, 0, 2, 2, 3, 3 };

	assert_int_equal(events->list.count, 5 + ARRAY_SIZE(groups));
	for (size_t i = 0; i < ARRAY_SIZE(groups); i++)
		assert_int_equal(events->list.items[5 + i].group, groups[i]);
}

TEST(tlb_misses_on_zen_are_a_share_of_all_accesses)
{
	static const struct {
		const char *cpuid;
		double percent;
	} cpus[] = {
		{ "AuthenticAMD-23-31-0", 1 }, { "AuthenticAMD-26-2-1", 1 },
		{ "HygonGenuine-24-1-1", 1 },  { "AuthenticAMD-21-2-0", 25 },
		{ "GenuineIntel-6-8F", 25 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cpus); i++) {
		mock_pmu("cpu", 4, "");
		begin(cpus[i].cpuid);
		assert_ok(hwt_events_add_metrics(events, "dtlb_miss_rate"));
		assert_value(compute(COUNTS({ "dTLB-load-misses", 10 }, { "dTLB-loads", 40 },
					    { "cpu/event=0x29,umask=0x7/", 1000 }),
				     1),
			     cpus[i].percent);
		end(NULL);
	}
}

TEST(a_failure_leaves_the_list_as_it_was)
{
	begin(NULL);
	define("a", "1 + B");
	define("b", "faults * c");
	define("c", "b");
	assert_int_equal(hwt_events_add_metrics(events, "ipc,a"), -ELOOP);
	assert_contains(hwt_error_message(), "cycle: b -> c -> b;");
	assert_int_equal(hwt_events_add_metrics(events, "ipc,TopdownLl"), -ENOENT);
	assert_contains(hwt_error_message(), "did you mean TopdownL1 or TopdownL2?");
	assert_int_equal(hwt_events_add_metrics(events, "ipc,"), -EINVAL);
	assert_int_equal(hwt_events_size(events), 0);
}

TEST(metrics_that_double_each_other_stay_small)
{
	char expression[32];
	char name[16];

	begin(NULL);
	define("m0", "faults");
	for (int i = 1; i <= METRIC_MAX_DEPTH; i++) {
		snprintf(name, sizeof(name), "m%d", i);
		snprintf(expression, sizeof(expression), "m%d + m%d", i - 1, i - 1);
		define(name, expression);
	}
	assert_int_equal(hwt_events_add_metrics(events, "m32"), -ELOOP);
	assert_ok(hwt_events_add_metrics(events, "m31"));
	assert_value(compute(COUNTS({ "faults", 1 }), 1), 0x1p31);
	assert_int_equal(events->list.items[0].formula->node_count, 32);
}

TEST(the_running_cpu_is_not_used_for_another_vendors_tree)
{
	cpu_identity_vec cpus = { 0 };

	mock_pmu("armv8_pmuv3_0", 8, "cpu_cycles");
	mock_write("0-3", DEVICES "/armv8_pmuv3_0/cpus");
	begin(NULL);
	assert_ok(cpu_identities(&events->machine, &cpus));
	vec_for_each(cpu, &cpus)
		assert_contains(cpu->text, "0x");
	vec_free(&cpus);
	assert_ok(hwt_events_add_metrics(events, "retiring"));
	assert_contains(compute(COUNTS({ 0 }), 1)->reason, "no core PMU with top-down");
}

TEST(a_malformed_cpuid_is_refused_at_once)
{
	const struct hwt_events_options options = { sizeof(options), .cpuid = "Intel 6" };

	assert_int_equal(hwt_events_new(&options, &events), -EINVAL);
	assert_contains(hwt_error_message(), "'Intel 6' is malformed");
}

static void mock_box(const char *pmu, const char *names)
{
	mock_pmu(pmu, 20 + (int)strlen(pmu), names);
	mock_write("0", DEVICES "/%s/cpumask", pmu);
}

/* @counts come to a million lines that were read, and half as many that were written. */
static void assert_bandwidth(const char *cpuid, const struct given *counts)
{
	const struct hwt_reading *readings;

	begin(cpuid);
	assert_ok(hwt_events_add_metrics(events, "MemoryBW"));
	readings = compute(counts, 3);
	assert_value(&readings[0], 32);
	assert_value(&readings[1], 16);
	assert_value(&readings[2], 48);
}

TEST(memory_bandwidth_on_intels_clients)
{
	mock_box("uncore_imc_free_running_0", "data_read data_write");
	assert_bandwidth(NULL, COUNTS({ "uncore_imc_free_running/data_read/", 1e6 },
				      { "uncore_imc_free_running/data_write/", 5e5 }));
	mock_box("uncore_imc", "data_reads data_writes");
	assert_bandwidth(NULL, COUNTS({ "uncore_imc/data_reads/", 1e6 },
				      { "uncore_imc/data_writes/", 5e5 }));
}

TEST(memory_bandwidth_on_amds_controllers)
{
	mock_box("amd_umc_0", "");
	mock_write("config:8-9", DEVICES "/amd_umc_0/format/rdwrmask");
	assert_bandwidth("AuthenticAMD-26-2-1", COUNTS({ "amd_umc/event=0xa,rdwrmask=1/", 1e6 },
						       { "amd_umc/event=0xa,rdwrmask=2/", 5e5 }));
}

TEST(memory_bandwidth_on_amds_fabric_takes_each_channel_once)
{
	static const unsigned int masks[] = { 0x7fe, 0xbfe, 0x7ff, 0xbff };
	struct given counts[48 + 1] = { 0 };
	char names[48][40];

	mock_box("amd_df", "");
	mock_write("config:8-15,24-27", DEVICES "/amd_df/format/umask");
	/* The shares of the twelve channels are 1 to 12 in 78, half local and half remote. */
	for (unsigned int i = 0; i < 48; i++) {
		const unsigned int channel = i / 4;
		const unsigned int mask = masks[i % 4];

		snprintf(names[i], sizeof(names[i]), "amd_df/event=%#x,umask=%#x/",
			 0x1f + 0x40 * channel, mask);
		counts[i] =
			(struct given){ names[i], (mask & 1 ? 5e5 : 1e6) * (channel + 1) / 78 / 2 };
	}
	assert_bandwidth("AuthenticAMD-25-11-1", counts);
}

TEST(memory_bandwidth_on_a_mesh_has_only_a_total)
{
	const struct hwt_reading *total;

	mock_box("arm_cmn_0", "hnf_mc_reqs");
	begin(NULL);
	assert_ok(hwt_events_add_metrics(events, "MemoryBW"));
	total = compute(COUNTS({ "arm_cmn/hnf_mc_reqs/", 1e6 }), 1);
	assert_value(total, 32);
	assert_string_equal(total->name, "memory_bandwidth_total");
	assert_contains(total->reason, "64 bytes");
}

static void assert_flops(const char *cpuid, const struct given *counts, const double *wanted,
			 size_t count)
{
	const struct hwt_reading *readings;

	begin(cpuid);
	assert_ok(hwt_events_add_metrics(events, "Flops"));
	readings = compute(counts, count);
	for (size_t i = 0; i < count; i++)
		assert_value(&readings[i], wanted[i]);
}

TEST(flops_weigh_each_instruction_by_its_elements)
{
	const struct given *intel =
		COUNTS({ "cpu/r01c7/", 1e9 }, { "cpu/r02c7/", 2e9 }, { "cpu/r04c7/", 3e9 },
		       { "cpu/r08c7/", 4e9 }, { "cpu/r10c7/", 5e9 }, { "cpu/r20c7/", 5e9 },
		       { "cpu/r40c7/", 10e9 }, { "cpu/r80c7/", 20e9 });
	const struct given *amd =
		COUNTS({ "cpu/event=0x3,umask=0x40/", 2e9 }, { "cpu/event=0x3,umask=0x60/", 4e9 },
		       { "cpu/event=0x3,umask=0x80/", 6e9 }, { "cpu/event=0x3,umask=0xa0/", 8e9 },
		       { "cpu/event=0x3,umask=0xf/", 22e9 }, { "cpu/event=0x3,umask=0x1f/", 24e9 },
		       { "cpu/event=0x3,umask=0xff/", 26e9 }, { "cpu/event=0xa,umask=0xf0/", 3 },
		       { "cpu/event=0xa,umask=0xff/", 4 });

	mock_pmu("cpu", 4, "");
	assert_flops("GenuineIntel-6-8F-8", intel, (double[]){ 189, 53.5, 242.5, 94 }, 4);
	assert_flops("GenuineIntel-6-5E-3", intel, (double[]){ 29, 13.5, 42.5, 85 }, 4);
	assert_flops("AuthenticAMD-26-2-1", amd, (double[]){ 3, 7, 11, 75 }, 4);
	assert_flops("AuthenticAMD-25-11-1", amd, (double[]){ 12, 75 }, 2);
	assert_flops("AuthenticAMD-25-1-1", amd, (double[]){ 13 }, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(topdown_on_intel_takes_one_group, end),
		cmocka_unit_test_teardown(topdown_on_older_intel_takes_the_scales_of_the_driver,
					  end),
		cmocka_unit_test_teardown(topdown_on_amd_knows_each_width, end),
		cmocka_unit_test_teardown(topdown_on_arm_takes_the_slots_and_corrects_early_n2,
					  end),
		cmocka_unit_test_teardown(each_kind_of_core_gets_its_own_definition, end),
		cmocka_unit_test_teardown(memory_bandwidth_is_in_megabytes_a_second, end),
		cmocka_unit_test_teardown(only_the_branch_that_is_taken_is_counted, end),
		cmocka_unit_test_teardown(a_ratio_shares_only_a_group_that_has_all_its_events, end),
		cmocka_unit_test_teardown(
			metrics_with_an_event_in_common_share_a_group_while_it_fits, end),
		cmocka_unit_test_teardown(tlb_misses_on_zen_are_a_share_of_all_accesses, end),
		cmocka_unit_test_teardown(a_ratio_keeps_out_of_a_group_that_is_likely_to_be_split,
					  end),
		cmocka_unit_test_teardown(a_failure_leaves_the_list_as_it_was, end),
		cmocka_unit_test_teardown(metrics_that_double_each_other_stay_small, end),
		cmocka_unit_test_teardown(the_running_cpu_is_not_used_for_another_vendors_tree,
					  end),
		cmocka_unit_test_teardown(a_malformed_cpuid_is_refused_at_once, end),
		cmocka_unit_test_teardown(memory_bandwidth_on_intels_clients, end),
		cmocka_unit_test_teardown(memory_bandwidth_on_amds_controllers, end),
		cmocka_unit_test_teardown(memory_bandwidth_on_amds_fabric_takes_each_channel_once,
					  end),
		cmocka_unit_test_teardown(memory_bandwidth_on_a_mesh_has_only_a_total, end),
		cmocka_unit_test_teardown(flops_weigh_each_instruction_by_its_elements, end),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
