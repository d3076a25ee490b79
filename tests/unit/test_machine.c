/* SPDX-License-Identifier: MIT */
/* The machine's roots, its CPU's name, its hypervisor and its cgroups. */
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "machine/cgroup.h"
#include "mock_machine.h"
#include "unit.h"

TEST(a_root_must_be_a_folder)
{
	struct machine machine;

	assert_int_equal(machine_init(&machine, "/no/such/folder", NULL), -ENOENT);
	assert_contains(error_message(), "'/no/such/folder' in place of /sys");
	assert_int_equal(machine_init(&machine, "/", "/dev/null"), -ENOTDIR);
	assert_int_equal(machine_init(&machine, "", NULL), -ENOENT);
}

TEST(the_cpu_is_named_on_both_architectures)
{
	assert_null(machine_cpu_model(mock_machine()));
	mock_write("model\t\t: 143\nmodel name\t: Xeon 8480\nstepping\t: 8\n", "proc/cpuinfo");
	assert_string_equal(machine_cpu_model(mock_machine()), "Xeon 8480");
	mock_write("CPU implementer\t: 0x41\nCPU part\t: 0xd4f\n", "proc/cpuinfo");
	assert_string_equal(machine_cpu_model(mock_machine()), "Arm Neoverse V2");
	mock_write("CPU implementer\t: 0x99\nCPU part\t: 0x12\n", "proc/cpuinfo");
	assert_string_equal(machine_cpu_model(mock_machine()), "arm64 implementer 0x99 part 0x012");
}

TEST(on_x86_the_flag_tells_of_a_hypervisor)
{
	mock_write("flags\t\t: fpu hypervisor lm\n", "proc/cpuinfo");
	assert_string_equal(machine_hypervisor(mock_machine()), "");
	mock_write("QEMU\n", "sys/class/dmi/id/sys_vendor");
	assert_string_equal(machine_hypervisor(mock_machine()), "QEMU");
	mock_write("flags\t\t: fpu no_hypervisor\nbugs\t: hypervisor\n", "proc/cpuinfo");
	assert_null(machine_hypervisor(mock_machine()));
}

TEST(on_arm64_the_firmware_tells_of_a_hypervisor)
{
	assert_null(machine_hypervisor(mock_machine()));
	mock_write("Amazon EC2\n", "sys/class/dmi/id/sys_vendor");
	assert_string_equal(machine_hypervisor(mock_machine()), "Amazon EC2");
	mock_write("c7g.metal\n", "sys/class/dmi/id/product_name");
	assert_null(machine_hypervisor(mock_machine()));
}

/* A cgroup2 mount of @v2_root, and then a v1 mount of @v1_controllers. */
static void mount_cgroups(const char *v2_root, const char *v1_controllers)
{
	char mountinfo[3 * PATH_MAX];

	snprintf(mountinfo, sizeof(mountinfo),
		 "damaged\n1 2 3 4 5 - cgroup2\n"
		 "30 1 0:9 %s %s/sys/v\\0402 rw shared:4 - cgroup2 cgroup2 rw\n"
		 "31 1 0:8 / %s/sys/v1 rw - cgroup cgroup rw,%s\n",
		 v2_root, mock_root(), mock_root(), v1_controllers);
	mock_write(mountinfo, "proc/self/mountinfo");
	mock_write("", "sys/v 2/jobs/a/in-v2");
	mock_write("", "sys/v1/jobs/a/in-v1");
}

static void expect_cgroup(const char *name, const char *entry)
{
	int fd = cgroup_open(mock_machine(), name);

	assert_true(fd >= 0);
	assert_int_equal(faccessat(fd, entry, F_OK, 0), 0);
	close(fd);
}

TEST(a_v1_hierarchy_wins_if_it_has_perf_event)
{
	mount_cgroups("/", "cpu,name=perf_event");
	expect_cgroup("jobs/a", "in-v2");
	mount_cgroups("/", "cpu,perf_event");
	expect_cgroup("jobs/a", "in-v1");
}

TEST(a_cgroup_has_several_spellings)
{
	char path[PATH_MAX];

	mount_cgroups("/docker/1", "cpu");
	snprintf(path, sizeof(path), "%s/sys/v 2/jobs/a", mock_root());
	expect_cgroup(path, "in-v2");
	expect_cgroup("/jobs/a/", "in-v2");
	expect_cgroup("/docker/1/jobs/a", "in-v2");
	expect_cgroup("/", "jobs");
}

TEST(what_is_no_cgroup_is_refused)
{
	mock_write("", "proc/self/mountinfo");
	assert_int_equal(cgroup_open(mock_machine(), "jobs"), -ENOENT);
	assert_contains(error_message(), "mount -t cgroup2");

	mount_cgroups("/", "cpu");
	assert_int_equal(cgroup_open(mock_machine(), "jobs/b"), -ENOENT);
	assert_contains(error_message(), "no cgroup 'jobs/b'");
	assert_int_equal(cgroup_open(mock_machine(), "jobs/a/in-v2"), -ENOENT);
	assert_int_equal(cgroup_open(mock_machine(), "../v1"), -EINVAL);
	assert_int_equal(cgroup_open(mock_machine(), ""), -EINVAL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(a_root_must_be_a_folder, mock_release),
		cmocka_unit_test_teardown(the_cpu_is_named_on_both_architectures, mock_release),
		cmocka_unit_test_teardown(on_x86_the_flag_tells_of_a_hypervisor, mock_release),
		cmocka_unit_test_teardown(on_arm64_the_firmware_tells_of_a_hypervisor,
					  mock_release),
		cmocka_unit_test_teardown(a_v1_hierarchy_wins_if_it_has_perf_event, mock_release),
		cmocka_unit_test_teardown(a_cgroup_has_several_spellings, mock_release),
		cmocka_unit_test_teardown(what_is_no_cgroup_is_refused, mock_release),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
