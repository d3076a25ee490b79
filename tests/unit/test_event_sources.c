/* SPDX-License-Identifier: MIT */
/* Events against trees that the tests write: odd and damaged PMUs, absent ones, and tracefs. */
#include <limits.h>
#include <stdio.h>

#include "event_lists.h"

#define DEVICES "bus/event_source/devices/"
#define TRACING "kernel/tracing/"

static const char *tree_with_box(void)
{
	const char *root = scratch_folder();

	scratch_write(root, DEVICES "box/type", "40\n");
	scratch_write(root, DEVICES "box/cpumask", "0,8\n");
	scratch_write(root, DEVICES "box/format/event", "config:0-7\n");
	scratch_write(root, DEVICES "box/format/filter", "config3:4,8-9\n");
	scratch_write(root, DEVICES "box/events/level", "event=2,filter=7\n");
	scratch_write(root, DEVICES "box/events/level.snapshot", "1\n");
	scratch_write(root, DEVICES "box/events/level.per-pkg", "1\n");
	return root;
}

TEST(an_alias_has_attributes_which_are_no_events)
{
	struct hwt_events *events = events_in(tree_with_box());
	const struct event *event = events_add(events, "level");
	union perf_attr attr;

	assert_true(event->instances->snapshot && event->instances->per_package);
	event_make_attr(event, event->instances, &attr);
	assert_int_equal(attr.newer.config3, 0x310);
	assert_int_equal(attr.attr.size, 136);
	assert_fault(events, "box/level.snapshot/", 4, "box has no event or term");
	hwt_events_free(events);
}

TEST(a_damaged_file_is_named)
{
	static const char *const cases[][3] = {
		{ DEVICES "box/type", "forty", "box/type" },
		{ DEVICES "box/cpumask", "3-", "box/cpumask" },
		{ DEVICES "box/format/event", "config:7-64", "format/event holds 'config:7-64'" },
		{ DEVICES "box/format/event", "config4:0", "format/event holds 'config4:0'" },
		{ DEVICES "box/events/level", "event=0x100", "events/level holds 'event=0x100'" },
		{ DEVICES "box/events/level", "colour=1", "events/level holds 'colour=1'" },
		{ DEVICES "box/events/level", "event=,", "events/level holds 'event=,'" },
		{ DEVICES "box/events/level.scale", "0,5", "level.scale holds '0,5'" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const char *root = tree_with_box();
		struct hwt_events *events = events_in(root);

		scratch_write(root, cases[i][0], cases[i][1]);
		assert_true(hwt_events_add(events, "box/level/") < 0);
		assert_contains(hwt_error_message(), cases[i][2]);
		hwt_events_free(events);
	}
}

TEST(sysfs_is_read_once_and_only_if_needed)
{
	const char *root = tree_with_box();
	struct hwt_events *events = events_in(root);

	events_add(events, "task-clock,mem:0x10,duration_time,1:2");
	assert_null(events->machine.pmus);
	assert_null(events->machine.tracefs);
	events_add(events, "box/level/");
	scratch_write(root, DEVICES "box/type", "damaged");
	scratch_write(root, DEVICES "box/format/event", "damaged");
	scratch_write(root, DEVICES "box/events/level", "damaged");
	assert_int_equal(events_add(events, "box/level,event=3/")->instances->config[0], 3);
	hwt_events_free(events);
}

TEST(units_that_differ_are_not_added)
{
	const char *root = tree_with_box();
	struct hwt_events *events = events_in(root);

	scratch_write(root, DEVICES "meter/type", "41");
	scratch_write(root, DEVICES "meter/events/level", "config=1");
	scratch_write(root, DEVICES "meter/events/level.unit", "Joules");
	assert_fault(events, "level", 0, "box and meter count 'level' in different units");
	hwt_events_free(events);
}

static void assert_unsupported(struct hwt_events *events, const char *text, const char *reason)
{
	const struct event *event = events_add(events, text);

	assert_int_equal(event->kind, EVENT_UNAVAILABLE);
	assert_int_equal(event->status, HWT_STATUS_UNSUPPORTED);
	assert_contains(event->reason, reason);
}

TEST(what_other_machines_have_is_unsupported_not_misspelt)
{
	const char *root = scratch_folder();
	struct hwt_events *events = events_in(root);

	scratch_write(root, DEVICES "msr/type", "9");
	assert_unsupported(events, "cpu/event=0x3c/", "no hardware PMU");
	assert_unsupported(events, "topdown-retiring", "no hardware PMU");
	assert_unsupported(events, "imc/cas_count_read/", "no uncore_imc PMU");
	assert_unsupported(events, "arm_cmn_*/dtc_cycles/", "no arm_cmn PMU");
	assert_unsupported(events, "msr/aperf/", "msr does not offer aperf");
	assert_string_equal(events_add(events, "cpu/event=1,name=x/")->name, "x");
	assert_fault(events, "cup/event=0x3c/", 0, "unknown PMU 'cup'; did you mean cpu?");
	assert_fault(events, "msr/aprf/", 4,
		     "msr has no event or term 'aprf'; did you mean aperf?");
	hwt_events_free(events);
}

TEST(cores_that_are_all_offline_get_no_instance)
{
	const char *root = scratch_folder();
	struct hwt_events *events = events_in(root);

	scratch_write(root, DEVICES "cpu_atom/type", "10");
	scratch_write(root, DEVICES "cpu_atom/cpus", "\n");
	scratch_write(root, DEVICES "cpu_core/type", "4");
	scratch_write(root, DEVICES "cpu_core/cpus", "0-3\n");
	assert_int_equal(events_add(events, "cycles")->instance_count, 1);
	assert_unsupported(events, "cpu_atom/cycles/", "every CPU of cpu_atom is offline");
	hwt_events_free(events);
}

static struct hwt_events *events_with_tracefs(void)
{
	const char *root = scratch_folder();

	scratch_write(root, TRACING "events/enable", "0");
	scratch_write(root, TRACING "events/sched/enable", "0");
	scratch_write(root, TRACING "events/sched/sched_switch/id", "300\n");
	scratch_write(root, TRACING "events/sched/sched_wakeup/id", "301\n");
	scratch_write(root, TRACING "events/sched/sched_without_id/format", "");
	scratch_write(root, TRACING "events/syscalls/sys_enter_read/id", "400\n");
	scratch_write(root, TRACING "events/9p/main/id", "500\n");
	scratch_write(root, TRACING "uprobe_events", "p:9p/main /bin/app:0x1000\n");
	return events_in(root);
}

TEST(each_tracepoint_of_a_glob_is_an_event)
{
	struct hwt_events *events = events_with_tracefs();
	const struct event *event = events_add(events, "{s*:*:k}:D");

	assert_int_equal(hwt_events_size(events), 3);
	assert_string_equal(event[0].name, "sched:sched_switch:kD");
	assert_string_equal(event[2].name, "syscalls:sys_enter_read:kD");
	assert_int_equal(event[1].instance_count, 1);
	assert_int_equal(event[1].instances->type, PERF_TYPE_TRACEPOINT);
	assert_int_equal(event[1].instances->config[0], 301);
	assert_int_equal(event[2].group, 1);
	assert_false(event[0].fires_in_user_mode);
	assert_true(event[2].fires_in_user_mode);
	assert_true(events_add(events, "9p:main")->fires_in_user_mode);
	assert_null(events->machine.pmus);
	hwt_events_free(events);
}

TEST(a_misspelt_tracepoint_gets_the_nearest)
{
	struct hwt_events *events = events_with_tracefs();

	assert_fault(events, "sched:sched_swich", 6,
		     "sched has no tracepoint 'sched_swich'; did you mean sched_switch?");
	assert_fault(events, "shced:sched_switch", 0,
		     "unknown tracepoint subsystem 'shced'; did you mean sched?");
	assert_fault(events, "sched:x*", 6, "sched has no tracepoint 'x*'");
	assert_fault(events, "sched:enable", 6, "sched has no tracepoint 'enable'");
	hwt_events_free(events);
}

TEST(tracefs_is_found_among_the_mounts_but_never_under_debugfs)
{
	const char *root = scratch_folder();
	struct hwt_events *events = events_in(root);
	char mountinfo[3 * PATH_MAX];

	snprintf(mountinfo, sizeof(mountinfo),
		 "30 1 0:12 / %s/debug/tracing rw - tracefs tracefs rw\n"
		 "31 1 0:12 / %s/my\\040tracing rw shared:4 - tracefs nodev rw\n",
		 root, root);
	scratch_write(root, "self/mountinfo", mountinfo);
	scratch_write(root, "debug/tracing/events/a/first/id", "1");
	scratch_write(root, "my tracing/events/a/first/id", "2");
	assert_int_equal(events_add(events, "a:first")->instances->config[0], 2);
	hwt_events_free(events);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_alias_has_attributes_which_are_no_events),
		cmocka_unit_test(a_damaged_file_is_named),
		cmocka_unit_test(sysfs_is_read_once_and_only_if_needed),
		cmocka_unit_test(units_that_differ_are_not_added),
		cmocka_unit_test(what_other_machines_have_is_unsupported_not_misspelt),
		cmocka_unit_test(cores_that_are_all_offline_get_no_instance),
		cmocka_unit_test(each_tracepoint_of_a_glob_is_an_event),
		cmocka_unit_test(a_misspelt_tracepoint_gets_the_nearest),
		cmocka_unit_test(tracefs_is_found_among_the_mounts_but_never_under_debugfs),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
