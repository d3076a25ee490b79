/* SPDX-License-Identifier: MIT */
/* Top-down trees on an Arm core, whose every event has a rate of the test's choosing. */
#include "tally.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PMU "armv8_pmuv3_0"
#define NEOVERSE_V3 "0x410fd840"

static struct hwt_topdown *topdown;

/* 1000 cycles of 10 slots: 24 % retire, 6 % are wasted, and 20 % and 50 % stall. */
static void boot(void)
{
	static const struct {
		const char *name;
		uint64_t config;
		uint64_t rate;
	} events[] = {
		{ "cpu_cycles", 0x11, 1000 },
		{ "op_retired", 0x3a, 2400 },
		{ "op_spec", 0x3b, 3000 },
		{ "stall_slot_backend", 0x3d, 5000 },
		{ "stall_slot_frontend", 0x3e, 2000 },
		{ "stall_slot", 0x3f, 7000 },
	};

	sim_boot(SIM_ARM);
	sim_write("0xa\n", "sys/devices/" PMU "/caps/slots");
	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		char terms[32];

		snprintf(terms, sizeof(terms), "event=%#x\n", (unsigned int)events[i].config);
		sim_write(terms, "sys/devices/" PMU "/events/%s", events[i].name);
		sim_set_rate(PMU, events[i].config, SIM_ANY_CPU, events[i].rate);
	}
}

static int halt(void **state)
{
	hwt_topdown_free(topdown);
	topdown = NULL;
	return tally_halt(state);
}

/* @nodes has a name, its groups and its expression, and so on up to a NULL. */
static void open_run(struct hwt_topdown_options options, const char *const *nodes)
{
	const struct hwt_events_options machine = { .size = sizeof(machine),
						    .sysfs = sim_sysfs(),
						    .procfs = sim_procfs(),
						    .cpuid = NEOVERSE_V3 };
	const struct hwt_counters_options counters = { .size = sizeof(counters),
						       .sharing = HWT_SHARING_TURNS,
						       .turn_ms = 1 };

	options.size = sizeof(options);
	if (!topdown)
		assert_ok(hwt_topdown_new(&options, &topdown));
	tally_close();
	assert_ok(hwt_events_new(&machine, &tally.events));
	for (; nodes && *nodes; nodes += 3) {
		const struct hwt_metric_options metric = { .size = sizeof(metric),
							   .scale_unit = "100%",
							   .groups = nodes[1] };

		assert_ok(hwt_events_define_metric(tally.events, nodes[0], nodes[2], &metric));
	}
	assert_ok(hwt_topdown_add_nodes(topdown, tally.events));
	assert_ok(hwt_counters_open(tally.events, &counters, &tally.counters));
	sim_set_call_cost(0);
}

/* Returns the finding's name and text. */
static const char *analyse(void)
{
	static char finding[1024];
	const char *name;
	const char *text;

	tally_read(HWT_SPAN_TOTAL);
	assert_ok(hwt_topdown_analyse(topdown, tally.frame, &tally.frame));
	text = hwt_frame_finding(tally.frame, 0, &name);
	assert_non_null(text);
	assert_null(hwt_frame_finding(tally.frame, 1, NULL));
	snprintf(finding, sizeof(finding), "%s: %s", name, text);
	return finding;
}

static const char *count(struct hwt_topdown_options options, const char *const *nodes)
{
	open_run(options, nodes);
	tally_run(50);
	return analyse();
}

static struct hwt_record node(const char *name)
{
	struct hwt_record record;

	for (size_t i = 0; hwt_frame_export(tally.frame, i, &record, 1, sizeof(record)); i++) {
		if (!strcmp(record.name, name))
			return record;
	}
	return (struct hwt_record){ .value = NAN };
}

#define LEVEL(n) ((struct hwt_topdown_options){ .level = (n) })
#define NODES(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define IN_BACKEND "TopdownL2;backend_bound_group"

TEST(the_built_in_level_needs_no_table)
{
	const struct hwt_topdown_options options = { .argv = NODES("./a b", "it's") };

	boot();
	assert_contains(count(options, NULL),
			"backend_bound: The bottleneck is backend_bound (50.0 %).");
	assert_contains(analyse(), "\nperf record -e cycles -- './a b' 'it'\\''s'");
	assert_int_equal(hwt_frame_size(tally.frame), 4);
	assert_near(node("retiring").value, 24, 0.01);
	assert_near(node("bad_speculation").value, 6, 0.01);
	assert_int_equal(node("bad_speculation").above_threshold, -1);
	assert_int_equal(node("frontend_bound").above_threshold, 1);
}

TEST(useful_work_is_no_bottleneck)
{
	boot();
	sim_set_rate(PMU, 0x3d, SIM_ANY_CPU, 1900);
	sim_set_rate(PMU, 0x3e, SIM_ANY_CPU, 1400);
	sim_set_rate(PMU, 0x3f, SIM_ANY_CPU, 3300);
	assert_contains(count(LEVEL(1), NULL), "none: There is no bottleneck");
	sim_set_rate(PMU, 0x3f, SIM_ANY_CPU, 400);
	sim_set_rate(PMU, 0x3a, SIM_ANY_CPU, 2900);
	assert_contains(count(LEVEL(1), NULL), "retiring: No stall is over its threshold");
}

TEST(a_missing_input_spoils_only_its_own_nodes)
{
	boot();
	assert_contains(
		count(LEVEL(3), NODES("lost", IN_BACKEND, "no_such / cpu_cycles", "lost_part",
				      "TopdownL3;lost_group", "lost / 2", "kept", IN_BACKEND,
				      "backend_bound / 2")),
		"kept: The bottleneck is kept (25.0 %), in backend_bound. Note that lost has");
	assert_true(isnan(node("lost").value) && isnan(node("lost_part").value));
	assert_contains(node("lost_part").reason, "no_such");
	assert_string_equal(node("lost_part").parent, "lost");
	assert_int_equal(node("lost").above_threshold, 0);
	assert_near(node("backend_bound").value, 50, 0.01);
}

TEST(a_result_that_is_no_share_is_marked_and_kept)
{
	boot();
	assert_contains(count(LEVEL(2), NODES("over", IN_BACKEND, "op_spec / cpu_cycles", "under",
					      IN_BACKEND, "0 - backend_bound")),
			"over (300.0 %, estimated)");
	assert_near(node("under").value, -50, 0.01);
	assert_int_equal(node("under").status, HWT_STATUS_ESTIMATED);
	assert_contains(node("under").reason, "outside 0 to 100 %");
}

/* Two rivals whose events do not fit together, and whose rates jump about @first and 100. */
static const char *count_rivals(const char *groups, uint64_t first, uint64_t ms)
{
	uint64_t seed = 1;

	open_run(LEVEL(2),
		 NODES("a", groups, "(r101 + r102 + r103 + r104 + r105) / cpu_cycles / 2", "b",
		       groups, "(r201 + r202 + r203 + r204 + r205) / cpu_cycles / 2"));
	for (uint64_t i = 0; i < 10; i++)
		sim_set_rate(PMU, 0x101 + i % 5 + i / 5 * 0x100, SIM_ANY_CPU, 300);
	while (ms--) {
		sim_set_rate(PMU, 0x101, SIM_ANY_CPU, first - 100 + random_below(&seed, 201));
		sim_set_rate(PMU, 0x201, SIM_ANY_CPU, random_below(&seed, 201));
		tally_run(1);
	}
	return analyse();
}

TEST(the_interval_of_a_share_stays_within_0_to_100)
{
	uint64_t seed = 1;
	const char *finding;

	boot();
	open_run(LEVEL(1),
		 NODES("a", "TopdownL1",
		       "0.6 + (r101 + r102 + r103 + r104 + r105) / cpu_cycles - 15", "b",
		       "TopdownL1", "0.6 + (r201 + r202 + r203 + r204 + r205) / cpu_cycles - 15"));
	for (int ms = 0; ms < 12; ms++) {
		for (uint64_t i = 0; i < 10; i++)
			sim_set_rate(PMU, 0x101 + i % 5 + i / 5 * 0x100, SIM_ANY_CPU,
				     2700 + random_below(&seed, 601));
		tally_run(1);
	}
	finding = analyse();
	assert_true(node("a").low == 0 && node("a").high == 100);
	assert_contains(finding, "between 0.0 and 100.0");
}

TEST(no_bottleneck_is_named_where_the_intervals_overlap)
{
	const char *finding;

	boot();
	finding = count_rivals("TopdownL1", 130, 30);
	assert_contains(finding, "undecided: No bottleneck can be named. The largest stalls, ");
	assert_contains(finding, "would settle it");
	assert_true(node("a").low < node("b").high && node("b").low < node("a").high);
	assert_contains(count_rivals("TopdownL1", 130, 1000), "a: The bottleneck is a (");

	hwt_topdown_free(topdown);
	topdown = NULL;
	assert_contains(count_rivals(IN_BACKEND, 130, 30),
			"backend_bound: The bottleneck is backend_bound (50.0 %). Inside it, ");
}

static void import_arms_tables(void)
{
	const char *data = getenv("HWTALLY_TEST_DATA") ?: TESTS_DIR "/../../shared/data";
	char command[4096];

	snprintf(command, sizeof(command), "%s/arm-telemetry", data);
	if (access(command, R_OK)) {
		print_message("the test data is absent; set HWTALLY_TEST_DATA\n");
		skip();
	}
	assert_ok(setenv("XDG_DATA_HOME", sim_procfs(), 1));
	snprintf(command, sizeof(command), "\"$HWTALLY\" import '%s/arm-telemetry' >/dev/null",
		 data);
	assert_int_equal(system(command), 0); /* NOLINT(cert-env33-c) */
}

/* Of the back end's 800 stalled cycles, 600 wait for memory: 480 for a cache, 360 of them for DRAM.
 */
static void set_neoverse_rates(void)
{
	static const uint64_t rates[][2] = { { 0x24, 800 },   { 0x8164, 600 }, { 0x816a, 200 },
					     { 0x8165, 120 }, { 0x4005, 360 }, { 0x8167, 30 },
					     { 0x8168, 90 },  { 0x8162, 40 } };

	for (size_t i = 0; i < ARRAY_SIZE(rates); i++)
		sim_set_rate(PMU, rates[i][0], SIM_ANY_CPU, rates[i][1]);
}

static void check_neoverse_tree(void)
{
	assert_contains(analyse(),
			"backend_cache_l2d_bound: The bottleneck is backend_cache_l2d_bound "
			"(75.0 %), in backend_mem_cache_bound, in backend_mem_bound, in");
	assert_near(node("frontend_bound").value, 16, 0.01);
	assert_near(node("bad_speculation").value, 10, 0.01);
	assert_near(node("backend_core_bound").value, 25, 0.01);
	assert_near(node("backend_mem_cache_bound").value, 80, 0.01);
	assert_near(node("backend_mem_tlb_bound").value, 5, 0.01);
	assert_int_equal(node("backend_cache_l1d_bound").depth, 4);
}

TEST(arms_own_tree_is_counted_at_once_or_by_drilling)
{
	size_t runs = 0;

	boot();
	import_arms_tables();
	set_neoverse_rates();
	count(LEVEL(4), NULL);
	check_neoverse_tree();
	assert_int_equal(node("frontend_mem_tlb_bound").depth, 3);

	hwt_topdown_free(topdown);
	topdown = NULL;
	do {
		count((struct hwt_topdown_options){ .flags = HWT_TOPDOWN_DRILL }, NULL);
		runs++;
	} while (runs < 4 && hwt_topdown_drill(topdown) == 1);
	check_neoverse_tree();
	assert_int_equal(hwt_topdown_drill(topdown), 0);
	assert_int_equal(runs, 4);
	assert_int_equal(hwt_frame_size(tally.frame), 4 + 2 + 3 + 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(the_built_in_level_needs_no_table, halt),
		cmocka_unit_test_teardown(useful_work_is_no_bottleneck, halt),
		cmocka_unit_test_teardown(a_missing_input_spoils_only_its_own_nodes, halt),
		cmocka_unit_test_teardown(a_result_that_is_no_share_is_marked_and_kept, halt),
		cmocka_unit_test_teardown(the_interval_of_a_share_stays_within_0_to_100, halt),
		cmocka_unit_test_teardown(no_bottleneck_is_named_where_the_intervals_overlap, halt),
		cmocka_unit_test_teardown(arms_own_tree_is_counted_at_once_or_by_drilling, halt),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
