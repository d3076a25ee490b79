/* SPDX-License-Identifier: MIT */
/* The simulated kernel itself: it must do what Linux does, or the other tests prove nothing. */
#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <sys/ioctl.h>

#include "base/vec.h"
#include "kernel/affinity.h"
#include "kernel/files.h"
#include "kernel/perf.h"
#include "tally.h"

/* PMU types in the trees */
enum {
	TYPE_ATOM = 10,
	TYPE_SPR_MSR = 10,
	TYPE_IMC = 20,
	TYPE_CMN = 20,
};

/* What a group's read gives. */
struct answer {
	uint64_t members;
	uint64_t enabled_ns;
	uint64_t running_ns;
	uint64_t counts[16];
};

static int_vec opened;

#define ATTR(...) ((struct perf_event_attr){ __VA_ARGS__ })
#define RAW(...) ATTR(.type = PERF_TYPE_RAW, __VA_ARGS__)
#define GENERAL(...) RAW(.config = nth_config(0), __VA_ARGS__)

static int open_on(struct perf_event_attr attr, pid_t pid, int cpu, int leader)
{
	int fd;

	attr.read_format =
		PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	fd = perf_open(&(union perf_attr){ .attr = attr }, pid, cpu, leader, 0);
	if (fd >= 0)
		assert_ok(vec_push(&opened, fd));
	return fd;
}

static int open_here(struct perf_event_attr attr, int leader)
{
	return open_on(attr, 0, -1, leader);
}

static struct answer ask(int fd)
{
	struct answer answer = { 0 };

	assert_true(perf_read(fd, &answer, sizeof(answer)) > 0);
	return answer;
}

static void close_all(void)
{
	while (opened.count)
		perf_close(opened.items[--opened.count]);
	vec_free(&opened);
}

static void boot(const char *machine)
{
	sim_boot(machine);
	sim_set_call_cost(0);
}

static int halt(void **state)
{
	close_all();
	return sim_halt(state);
}

/* Adds members until one is refused, or there are twelve. Returns the size of the group. */
static int fill_group(int leader, struct perf_event_attr member)
{
	int size = 1;

	while (size < 12 && open_here(member, leader) >= 0)
		size++;
	return size;
}

static void enable_and_run(int fd)
{
	assert_ok(perf_ioctl(fd, PERF_EVENT_IOC_ENABLE, 0));
	sim_advance(10 * NS_PER_MS);
}

/* The next three were measured on Linux's arm64 driver, with six counters. */

TEST(on_arm_a_disabled_leader_lets_one_event_too_many_open)
{
	int leader;

	boot(SIM_ARM);
	leader = open_here(GENERAL(.disabled = 1, .enable_on_exec = 1), -1);
	assert_int_equal(fill_group(leader, GENERAL()), 6);
	leader = open_here(GENERAL(.disabled = 1), -1);
	assert_int_equal(fill_group(leader, GENERAL()), 7);
	enable_and_run(leader);
	assert_int_equal(ask(leader).enabled_ns, 10 * NS_PER_MS);
	assert_int_equal(ask(leader).running_ns, 0);
}

TEST(on_arm_disabled_members_all_open_and_read_zero_while_running)
{
	int leader;

	boot(SIM_ARM);
	leader = open_here(GENERAL(.disabled = 1), -1);
	assert_int_equal(fill_group(leader, GENERAL(.disabled = 1)), 12);
	enable_and_run(leader);
	assert_true(ask(leader).running_ns > 0);
	assert_int_equal(ask(leader).counts[11], 0);
}

TEST(of_twelve_events_on_six_counters_five_never_run_in_a_short_span)
{
	size_t idle = 0;

	boot(SIM_ARM);
	for (int i = 0; i < 12; i++)
		open_here(GENERAL(), -1);
	sim_advance(2 * SIM_ROTATION_NS);
	vec_for_each(fd, &opened)
		idle += !ask(*fd).running_ns;
	assert_int_equal(idle, 5);
	sim_advance(22 * SIM_ROTATION_NS);
	vec_for_each(fd, &opened)
		assert_int_equal(ask(*fd).running_ns, 12 * SIM_ROTATION_NS);
}

TEST(a_mesh_refuses_a_task_a_filter_and_a_fifth_member)
{
	const struct perf_event_attr miss = { .type = TYPE_CMN, .config = 0x10005 };
	int leader;

	boot(SIM_ARM);
	assert_int_equal(open_here(miss, -1), -EINVAL);
	assert_int_equal(open_on(ATTR(.type = TYPE_CMN, .exclude_guest = 1), -1, 0, -1), -EINVAL);
	leader = open_on(miss, -1, 0, -1);
	for (int i = 1; i < 4; i++)
		assert_ok(open_on(miss, -1, 0, leader));
	assert_int_equal(open_on(miss, -1, 0, leader), -EINVAL);
}

TEST(a_group_is_validated_on_an_empty_pmu)
{
	int leader;

	boot(SIM_ZEN);
	sim_set_watchdog(true);
	leader = open_here(GENERAL(.disabled = 1), -1);
	assert_int_equal(fill_group(leader, GENERAL()), 6);
	enable_and_run(leader);
	assert_int_equal(ask(leader).running_ns, 0);
	sim_set_watchdog(false);
	sim_advance(NS_PER_MS);
	assert_int_equal(ask(leader).running_ns, NS_PER_MS);
}

TEST(events_make_way_for_one_that_is_constrained)
{
	int leader;

	boot(SIM_SPR);
	sim_set_counters("cpu", 2);
	sim_constrain("cpu", nth_config(1), 0x1);
	leader = open_here(GENERAL(), -1);
	assert_ok(open_here(RAW(.config = nth_config(1)), leader));
	assert_ok(open_here(RAW(.config = SIM_CYCLES), leader));
	assert_int_equal(open_here(RAW(.config = SIM_CYCLES), leader), -EINVAL);
	leader = open_here(RAW(.config = nth_config(1)), -1);
	assert_int_equal(open_here(RAW(.config = nth_config(1)), leader), -EINVAL);
}

TEST(a_pinned_group_without_room_reads_nothing_until_it_is_enabled_again)
{
	struct answer answer;
	int leader;

	boot(SIM_ZEN);
	sim_hold_counters("cpu", 6);
	leader = open_here(GENERAL(.disabled = 1, .pinned = 1), -1);
	assert_int_equal(open_here(GENERAL(.pinned = 1), leader), -EINVAL);
	assert_ok(perf_ioctl(leader, PERF_EVENT_IOC_ENABLE, 0));
	assert_int_equal(perf_read(leader, &answer, sizeof(answer)), 0);
	sim_hold_counters("cpu", 0);
	assert_int_equal(perf_read(leader, &answer, sizeof(answer)), 0);
	enable_and_run(leader);
	assert_int_equal(ask(leader).running_ns, 10 * NS_PER_MS);
}

TEST(an_exclusive_group_has_the_pmu_to_itself)
{
	boot(SIM_SPR);
	open_here(GENERAL(.exclusive = 1), -1);
	open_here(GENERAL(), -1);
	sim_advance(10 * SIM_ROTATION_NS);
	vec_for_each(fd, &opened)
		assert_int_equal(ask(*fd).running_ns, 5 * SIM_ROTATION_NS);
}

TEST(a_tasks_times_pass_only_while_it_runs)
{
	struct cpuset small = { 0 };
	int on_atom;

	boot(SIM_HYBRID);
	on_atom = open_here(ATTR(.config = (uint64_t)TYPE_ATOM << 32), -1);
	assert_int_equal(open_here(GENERAL(), on_atom), -EINVAL);
	sim_advance(3 * NS_PER_MS);
	sim_task_sleep(SIM_SELF);
	sim_advance(100 * NS_PER_MS);
	assert_ok(cpuset_parse(&small, "4-7"));
	assert_ok(affinity_set(&small));
	cpuset_free(&small);
	sim_advance(2 * NS_PER_MS);
	assert_int_equal(ask(on_atom).enabled_ns, 5 * NS_PER_MS);
	assert_int_equal(ask(on_atom).running_ns, 2 * NS_PER_MS);
	assert_int_equal(ask(on_atom).counts[0], true_count("cpu_atom", SIM_CYCLES, 2));
}

TEST(a_reset_keeps_the_times_and_the_counts_of_exited_children)
{
	pid_t child;
	int clock;

	boot(SIM_ZEN);
	clock = open_here(ATTR(.type = PERF_TYPE_SOFTWARE, .inherit = 1), -1);
	child = sim_task_fork(SIM_SELF);
	sim_task_run(child, 1);
	sim_advance(1000);
	sim_task_exit(child);
	assert_int_equal(ask(clock).counts[0], 2000);
	assert_ok(perf_ioctl(clock, PERF_EVENT_IOC_RESET, 0));
	assert_int_equal(ask(clock).counts[0], 1000);
	assert_int_equal(ask(clock).enabled_ns, 2000);
}

TEST(top_down_needs_slots_to_lead_and_takes_no_counter)
{
	int slots;

	boot(SIM_SPR);
	assert_int_equal(open_here(RAW(.config = 0x8000), -1), -EINVAL);
	assert_int_equal(open_here(RAW(.config = 0x8000), open_here(GENERAL(), -1)), -EINVAL);
	slots = open_here(RAW(.config = SIM_SLOTS), -1);
	assert_int_equal(fill_group(slots, GENERAL()), 9);
	assert_ok(open_here(RAW(.config = 0x8000), slots));
}

TEST(refusals_come_in_the_kernels_order)
{
	const struct perf_event_attr watch = {
		.type = PERF_TYPE_BREAKPOINT,
		.bp_type = HW_BREAKPOINT_W,
		.bp_len = 4,
	};

	boot(SIM_SPR);
	for (int i = 0; i < 4; i++)
		assert_ok(open_here(watch, -1));
	assert_int_equal(open_here(watch, -1), -ENOSPC);
	assert_int_equal(open_on(GENERAL(), -1, -1, -1), -EINVAL);
	assert_int_equal(open_on(GENERAL(), -1, 8, -1), -EINVAL);
	assert_int_equal(open_here(GENERAL(), 0), -EBADF);
	sim_set_paranoid(2);
	assert_int_equal(open_here(ATTR(.type = 99), -1), -EACCES);
	assert_int_equal(open_here(ATTR(.type = 99, .exclude_kernel = 1), -1), -ENOENT);
	assert_int_equal(open_here(ATTR(.type = TYPE_SPR_MSR, .exclude_kernel = 1), -1), -EINVAL);
	assert_int_equal(open_on(GENERAL(.exclude_kernel = 1), -1, 0, -1), -EACCES);
}

TEST(an_offline_cpu_loses_its_events_and_hands_on_the_uncores)
{
	char readers[16];
	int leader;
	int box;

	boot(SIM_SPR);
	leader = open_on(GENERAL(), -1, 4, -1);
	open_on(GENERAL(), -1, 4, leader);
	box = open_on(ATTR(.type = TYPE_IMC), -1, 6, -1);
	sim_advance(NS_PER_MS);
	sim_set_online(4, false);
	assert_int_equal(open_on(GENERAL(), -1, 4, -1), -ENODEV);
	sim_set_online(4, true);
	enable_and_run(leader);
	assert_int_equal(ask(leader).members, 1);
	assert_int_equal(ask(leader).enabled_ns, NS_PER_MS);
	assert_int_equal(ask(box).running_ns, 11 * NS_PER_MS);
	assert_ok(file_read(readers, sizeof(readers), "%s/devices/power/cpumask", sim_sysfs()));
	assert_string_equal(readers, "0,5");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(on_arm_a_disabled_leader_lets_one_event_too_many_open,
					  halt),
		cmocka_unit_test_teardown(
			on_arm_disabled_members_all_open_and_read_zero_while_running, halt),
		cmocka_unit_test_teardown(
			of_twelve_events_on_six_counters_five_never_run_in_a_short_span, halt),
		cmocka_unit_test_teardown(a_mesh_refuses_a_task_a_filter_and_a_fifth_member, halt),
		cmocka_unit_test_teardown(a_group_is_validated_on_an_empty_pmu, halt),
		cmocka_unit_test_teardown(events_make_way_for_one_that_is_constrained, halt),
		cmocka_unit_test_teardown(
			a_pinned_group_without_room_reads_nothing_until_it_is_enabled_again, halt),
		cmocka_unit_test_teardown(an_exclusive_group_has_the_pmu_to_itself, halt),
		cmocka_unit_test_teardown(a_tasks_times_pass_only_while_it_runs, halt),
		cmocka_unit_test_teardown(a_reset_keeps_the_times_and_the_counts_of_exited_children,
					  halt),
		cmocka_unit_test_teardown(top_down_needs_slots_to_lead_and_takes_no_counter, halt),
		cmocka_unit_test_teardown(refusals_come_in_the_kernels_order, halt),
		cmocka_unit_test_teardown(an_offline_cpu_loses_its_events_and_hands_on_the_uncores,
					  halt),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
