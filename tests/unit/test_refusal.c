/* SPDX-License-Identifier: MIT */
/* From each errno of perf_event_open to its cause, for each kind of user. */
#include <linux/hw_breakpoint.h>
#include <string.h>

#include "machine/refusal.h"
#include "mock_machine.h"
#include "unit.h"

#define USER "Uid:\t1000\t1000\t1000\t1000\nCapEff:\t0000000000000000\nSeccomp:\t0\n"
#define PERFMON "Uid:\t1000\t1000\t1000\t1000\nCapEff:\t0000004000000000\nSeccomp:\t0\n"
#define ROOT "Uid:\t0\t0\t0\t0\nCapEff:\t000001ffffffffff\nSeccomp:\t0\n"
#define CONTAINER "Uid:\t0\t0\t0\t0\nCapEff:\t00000000a80425fb\nSeccomp:\t2\n"

#define ATTR(...) (&(const union perf_attr){ .attr = { __VA_ARGS__ } })
#define FAULTS(...) ATTR(.type = PERF_TYPE_SOFTWARE, .config = 2, __VA_ARGS__)
#define CYCLES(...) ATTR(.type = PERF_TYPE_HARDWARE, __VA_ARGS__)
#define WATCH(...) ATTR(.type = PERF_TYPE_BREAKPOINT, .bp_len = 8, __VA_ARGS__)

/* The rest are the fields of a struct refused_open, from its attr on. */
#define EXPECT(status, words, errnum, ...)                                                        \
	expect(HWT_STATUS_##status, words, &(struct refused_open){ .code = errnum, __VA_ARGS__ }, \
	       __LINE__)

static const struct pmu msr = { .name = "msr", .type = 10, .kind = PMU_OTHER };
static const struct pmu uprobe = { .name = "uprobe", .type = 9, .kind = PMU_OTHER };
static const struct pmu mesh = { .name = "arm_cmn_0", .type = 20, .kind = PMU_UNCORE };

static void expect(enum hwt_status status, const char *words, const struct refused_open *open,
		   int line)
{
	struct caveat refusal = refusal_diagnose(mock_machine(), open);

	check_contains(refusal.reason, words, __FILE__, line);
	assert_int_equal(refusal.status, status);
}

static void become(const char *status, const char *paranoid)
{
	mock_write(status, "proc/self/status");
	mock_write(paranoid, "proc/sys/kernel/perf_event_paranoid");
	mock_write("         0          0 4294967295\n", "proc/self/uid_map");
	mock_write("0-3", "sys/devices/system/cpu/possible");
}

static void add_core_pmu(void)
{
	mock_write("4", "sys/bus/event_source/devices/cpu/type");
}

TEST(without_a_pmu_no_permission_would_help)
{
	become(USER, "2");
	EXPECT(UNSUPPORTED, "found no hardware PMU", ENOENT, CYCLES());
	mock_write("flags\t: fpu hypervisor\n", "proc/cpuinfo");
	EXPECT(UNSUPPORTED, "this virtual machine has no hardware PMU", EACCES, CYCLES());
	EXPECT(UNSUPPORTED, "no hardware PMU", EACCES, ATTR(.type = PERF_TYPE_RAW), .pid = -1);
	add_core_pmu();
	EXPECT(DENIED, "kernel mode", EACCES, CYCLES());
	EXPECT(UNSUPPORTED, "PMU has no such event", ENOENT, CYCLES());
}

TEST(counting_any_thread_needs_the_permission_for_cpus)
{
	const union perf_attr *any =
		ATTR(.type = PERF_TYPE_RAW, .config = 0x20003c, .exclude_kernel = 1);

	add_core_pmu();
	become(USER, "1");
	EXPECT(DENIED, "SELinux", EACCES, any);
	mock_write("config:19", "sys/bus/event_source/devices/cpu/format/pc");
	EXPECT(DENIED, "as any=1 does; run 'sudo sysctl kernel.perf_event_paranoid=0'", EACCES,
	       any);
	become(PERFMON, "2");
	EXPECT(DENIED, "SELinux", EACCES, any);
}

TEST(the_remedy_is_the_level_that_the_event_needs)
{
	become(USER, "2");
	EXPECT(DENIED,
	       "kernel mode; run 'sudo sysctl kernel.perf_event_paranoid=1' or get CAP_PERFMON",
	       EACCES, FAULTS());
	EXPECT(DENIED, "whole CPUs; run 'sudo sysctl kernel.perf_event_paranoid=0'", EACCES,
	       FAULTS(), .pid = -1);
	EXPECT(DENIED, "paranoid=-1", EPERM, ATTR(.type = PERF_TYPE_TRACEPOINT));
	become(USER, "3");
	EXPECT(DENIED, "paranoid=2'", EACCES, FAULTS(.exclude_kernel = 1));
	become(PERFMON, "3");
	EXPECT(DENIED, "CAP_PERFMON does not help", EACCES, FAULTS());
}

TEST(root_in_a_user_namespace_is_an_ordinary_user)
{
	become(ROOT, "2");
	EXPECT(DENIED, "security module", EACCES, FAULTS());
	mock_write("0 1000 1\n", "proc/self/uid_map");
	EXPECT(DENIED, "user namespace", EACCES, FAULTS());
}

TEST(no_level_opens_another_users_process)
{
	become(USER, "2");
	mock_write(ROOT, "proc/7/status");
	mock_write(USER, "proc/8/status");
	EXPECT(DENIED, "another user", EACCES, FAULTS(), .pid = 7);
	EXPECT(DENIED, "PR_SET_DUMPABLE", EACCES, FAULTS(.exclude_kernel = 1), .pid = 8);
	EXPECT(DENIED, "create probes", EACCES, ATTR(.type = 9), &uprobe);
}

TEST(msr_refuses_an_ordinary_user_either_way)
{
	become(USER, "2");
	EXPECT(DENIED, "paranoid=1", EACCES, ATTR(.type = 10), &msr);
	EXPECT(DENIED, "paranoid=1", EINVAL, ATTR(.type = 10, .exclude_kernel = 1), &msr);
	become(ROOT, "2");
	EXPECT(UNSUPPORTED, "all modes or none", EINVAL, ATTR(.type = 10, .exclude_kernel = 1),
	       &msr);
	EXPECT(UNSUPPORTED, "msr PMU does not accept", EINVAL, ATTR(.type = 10), &msr);
}

TEST(policies_are_told_from_kernels_without_perf_events)
{
	EXPECT(UNSUPPORTED, "CONFIG_PERF_EVENTS", ENOSYS, FAULTS());
	become(CONTAINER, "2");
	EXPECT(DENIED, "seccomp", EPERM, FAULTS());
	EXPECT(DENIED, "seccomp", ENOSYS, FAULTS());
	become(USER, "2");
	EXPECT(DENIED, "sandbox", EPERM, FAULTS());
	EXPECT(UNSUPPORTED, "not implemented", ENOSYS, FAULTS());
	EXPECT(UNSUPPORTED, "user stacks", ENOSYS, FAULTS(.sample_type = PERF_SAMPLE_STACK_USER));
	mock_write("none integrity [confidentiality]\n", "sys/kernel/security/lockdown");
	EXPECT(DENIED, "lockdown", EPERM, FAULTS(.sample_type = PERF_SAMPLE_REGS_INTR));
}

TEST(breakpoints)
{
	become(USER, "1");
	EXPECT(DENIED, "CAP_SYS_ADMIN", EPERM, WATCH(.bp_addr = UINT64_MAX - 7));
	EXPECT(UNSUPPORTED, "multiple of its length", EINVAL, WATCH(.bp_addr = 0x1001));
	EXPECT(UNSUPPORTED, "use :rw", EINVAL, WATCH(.bp_type = HW_BREAKPOINT_R));
	EXPECT(NOT_COUNTED, "breakpoint register", ENOSPC, WATCH());
}

TEST(invalid_requests)
{
	become(ROOT, "2");
	add_core_pmu();
	EXPECT(UNSUPPORTED, "no target", EINVAL, FAULTS(), .pid = -1, .cpu = -1);
	EXPECT(UNSUPPORTED, "CPU 7 does not exist", EINVAL, FAULTS(), .pid = -1, .cpu = 7);
	EXPECT(UNSUPPORTED, "leader", EINVAL, FAULTS(.pinned = 1), .in_group = true);
	EXPECT(UNSUPPORTED, "tracepoint", EINVAL, ATTR(.type = PERF_TYPE_TRACEPOINT));
	EXPECT(UNSUPPORTED, "use -a", EINVAL, ATTR(.type = 20), &mesh);
	EXPECT(UNSUPPORTED, "slots", EINVAL, ATTR(.type = PERF_TYPE_RAW, .config = 0x8100));
	EXPECT(NOT_COUNTED, "split the group", EINVAL, CYCLES(), .in_group = true);
	EXPECT(UNSUPPORTED, "software event", ENOENT, ATTR(.type = 1, .config = 99));
	EXPECT(UNSUPPORTED, "type 77", ENOENT, ATTR(.type = 77));
	EXPECT(UNSUPPORTED, "remove :p", EOPNOTSUPP, CYCLES(.precise_ip = 2));
	EXPECT(UNSUPPORTED, "too old", E2BIG, CYCLES());
	EXPECT(UNSUPPORTED, "hypervisor", ENXIO, CYCLES());
	EXPECT(UNSUPPORTED, "lacks a feature", ENODEV, CYCLES());
}

TEST(shortages_and_targets_that_went_away)
{
	become(ROOT, "2");
	mock_write("0", "sys/devices/system/cpu/cpu2/online");
	EXPECT(GONE, "CPU 2 is offline", ENODEV, FAULTS(), .pid = -1, .cpu = 2);
	EXPECT(GONE, "task ended", ENODEV, FAULTS(), .pid = 7, .cpu = -1, .in_group = true);
	EXPECT(GONE, "has ended", ESRCH, CYCLES(), .pid = 7);
	EXPECT(GONE, "cgroup was removed", ENOENT, FAULTS(), .pid = -1);
	EXPECT(NOT_COUNTED, "ulimit -n", EMFILE, FAULTS());
	EXPECT(NOT_COUNTED, "another program", EBUSY, FAULTS());
	EXPECT(NOT_COUNTED, "too large", E2BIG, FAULTS(), .in_group = true);
	EXPECT(NOT_COUNTED, "not a cgroup", EBADF, FAULTS(), .pid = -1);
}

TEST(any_refusal_has_a_one_line_reason_that_is_kept_once)
{
	const struct pmu *const pmus[] = { NULL, &msr, &uprobe, &mesh };
	uint64_t seed = 5;

	become(USER, "2");
	add_core_pmu();
	for (int i = 0; i < 5000; i++) {
		union perf_attr attr = { 0 };
		struct refused_open open = { .attr = &attr };
		struct caveat refusal;

		attr.attr.type = (uint32_t)random_below(&seed, 8);
		attr.attr.exclude_kernel = random_next(&seed) & 1;
		attr.attr.bp_len = random_below(&seed, 9);
		open.code = 1 + (int)random_below(&seed, 100);
		open.pmu = pmus[random_below(&seed, ARRAY_SIZE(pmus))];
		open.pid = (pid_t)random_below(&seed, 3) - 1;
		open.in_group = random_next(&seed) & 1;
		refusal = refusal_diagnose(mock_machine(), &open);
		assert_true(refusal.status >= HWT_STATUS_NOT_COUNTED);
		assert_in_range(strlen(refusal.reason), 10, 200);
		assert_null(strchr(refusal.reason, '\n'));
		assert_ptr_equal(refusal_diagnose(mock_machine(), &open).reason, refusal.reason);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(without_a_pmu_no_permission_would_help, mock_release),
		cmocka_unit_test_teardown(counting_any_thread_needs_the_permission_for_cpus,
					  mock_release),
		cmocka_unit_test_teardown(the_remedy_is_the_level_that_the_event_needs,
					  mock_release),
		cmocka_unit_test_teardown(root_in_a_user_namespace_is_an_ordinary_user,
					  mock_release),
		cmocka_unit_test_teardown(no_level_opens_another_users_process, mock_release),
		cmocka_unit_test_teardown(msr_refuses_an_ordinary_user_either_way, mock_release),
		cmocka_unit_test_teardown(policies_are_told_from_kernels_without_perf_events,
					  mock_release),
		cmocka_unit_test_teardown(breakpoints, mock_release),
		cmocka_unit_test_teardown(invalid_requests, mock_release),
		cmocka_unit_test_teardown(shortages_and_targets_that_went_away, mock_release),
		cmocka_unit_test_teardown(any_refusal_has_a_one_line_reason_that_is_kept_once,
					  mock_release),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
