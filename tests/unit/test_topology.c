/* SPDX-License-Identifier: MIT */
/* CPUs and their places, on made-up trees and, against hwloc, on dumps of real machines. */
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "machine/topology.h"
#include "mock_machine.h"
#include "unit.h"

#define CPUS "sys/devices/system/cpu/"
#define NODES "sys/devices/system/node/"

static void expect_set(const struct cpuset *set, const char *list)
{
	struct text text = { 0 };

	cpuset_format(set, &text);
	assert_string_equal(text_string(&text), list);
	text_free(&text);
}

static void expect_place(int cpu, struct cpu_place wanted)
{
	struct cpu_place place;

	assert_ok(topology_place(mock_machine(), cpu, &place));
	assert_int_equal(place.core, wanted.core);
	assert_int_equal(place.die, wanted.die);
	assert_int_equal(place.package, wanted.package);
	assert_int_equal(place.node, wanted.node);
}

static void expect_refusal(const char *list, const char *message)
{
	struct cpuset set = { 0 };

	assert_true(topology_select(mock_machine(), list, &set) < 0);
	assert_contains(error_message(), message);
	expect_set(&set, "");
}

TEST(without_lists_the_folders_tell)
{
	const struct cpuset *set;

	mock_write("", CPUS "cpu0/uevent");
	mock_write("0", CPUS "cpu1/online");
	mock_write("1", CPUS "cpu10/online");
	mock_write("", CPUS "cpufreq/boost");
	assert_ok(topology_online(mock_machine(), &set));
	expect_set(set, "0,10");
	assert_ok(topology_possible(mock_machine(), &set));
	expect_set(set, "0-1,10");
}

TEST(a_selection_says_which_cpu_is_wrong)
{
	struct cpuset set = { 0 };

	expect_refusal("all", "cannot find the online CPUs");
	mock_write("many", CPUS "online");
	expect_refusal("all", "online is not a list of CPUs");

	mock_write("1-3,8", CPUS "online");
	mock_write("0", CPUS "cpu0/online");
	expect_refusal("0-1", "CPU 0 is offline; the online CPUs are 1-3,8");
	expect_refusal("1,7", "CPU 7 does not exist");
	expect_refusal("", "empty");
	assert_ok(topology_select(mock_machine(), "8,2", &set));
	expect_set(&set, "2,8");
	assert_ok(topology_select(mock_machine(), "all", &set));
	expect_set(&set, "1-3,8");
	cpuset_free(&set);
}

TEST(ids_may_be_large_unknown_or_absent)
{
	mock_write("4,33,40-41", CPUS "online");
	mock_write("8442", CPUS "cpu4/topology/physical_package_id");
	mock_write("2", CPUS "cpu4/topology/die_id");
	mock_write("17", CPUS "cpu4/topology/core_id");
	mock_write("-1", CPUS "cpu33/topology/physical_package_id");
	mock_write("-1", CPUS "cpu33/topology/die_id");
	mock_write("4", NODES "node72/cpulist");
	mock_write("00000002,00000000", NODES "node5/cpumap");
	mock_write("", CPUS "cpu41/node9");
	expect_place(4, (struct cpu_place){ .core = 17, .die = 2, .package = 8442, .node = 72 });
	expect_place(33, (struct cpu_place){ .core = 33, .node = 5 });
	expect_place(40, (struct cpu_place){ .core = 40 });
	expect_place(41, (struct cpu_place){ .core = 41, .node = 9 });
	expect_place(99, (struct cpu_place){ .core = 99 });
}

TEST(two_cores_with_one_id_stay_apart)
{
	mock_write("0-3", CPUS "online");
	for (int cpu = 0; cpu < 4; cpu++) {
		mock_write("7", CPUS "cpu%d/topology/core_id", cpu);
		mock_write(cpu % 2 ? "1,3" : "0,2", CPUS "cpu%d/topology/thread_siblings_list",
			   cpu);
	}
	for (int cpu = 0; cpu < 4; cpu++)
		expect_place(cpu, (struct cpu_place){ .core = cpu % 2 });
}

/* Runs a shell script with $DUMP, $TREE and $KIND set, and gets its output. */
static bool ask_shell(const char *script, struct text *answer)
{
	FILE *pipe = popen(script, "r"); /* NOLINT(cert-env33-c): the scripts are constants */

	assert_non_null(pipe);
	text_truncate(answer, 0);
	for (int c; (c = fgetc(pipe)) != EOF;)
		text_add_char(answer, (char)c);
	return pclose(pipe) == 0;
}

static bool share(const char *kind, const struct cpu_place *a, const struct cpu_place *b)
{
	if (strcmp(kind, "numa") == 0)
		return a->node == b->node;
	if (strcmp(kind, "package") == 0)
		return a->package == b->package;
	return a->package == b->package && a->die == b->die && a->core == b->core;
}

/* @list is the CPUs of one of hwloc's objects: those, and no others, must share the place. */
static void expect_group(const char *kind, const char *list)
{
	const struct cpuset *online;
	struct cpuset group = { 0 };
	struct cpu_place first;

	assert_ok(topology_online(mock_machine(), &online));
	assert_ok(topology_select(mock_machine(), list, &group));
	assert_ok(topology_place(mock_machine(), group.cpus.items[0], &first));
	for (size_t i = 0; i < online->cpus.count; i++) {
		int cpu = online->cpus.items[i];
		struct cpu_place place;

		assert_ok(topology_place(mock_machine(), cpu, &place));
		if (share(kind, &first, &place) != cpuset_has(&group, cpu))
			fail_msg("%s: CPU %d and the %s of %s", getenv("DUMP"), cpu, kind, list);
	}
	cpuset_free(&group);
}

static void compare_with_hwloc(const char *kind)
{
	struct text lists = { 0 };
	size_t groups = 0;
	char *rest;

	setenv("KIND", kind, 1);
	assert_true(ask_shell("export HWLOC_FSROOT=\"$TREE\" HWLOC_COMPONENTS=-x86;"
			      "last=$(($(hwloc-calc --disallowed -N $KIND all) - 1));"
			      "seq -f $KIND:%g 0 $last | hwloc-calc --disallowed --po -I pu | "
			      "grep '^[0-9]'",
			      &lists));
	for (rest = lists.bytes; rest;) {
		const char *list = strsep(&rest, "\n");

		if (*list)
			expect_group(kind, list);
		groups += *list != '\0';
	}
	assert_true(groups > 0);
	text_free(&lists);
}

TEST(real_machines_agree_with_hwloc)
{
	const char *data = getenv("HWTALLY_TEST_DATA");
	struct text text = { 0 };
	char pattern[PATH_MAX];
	bool has_tools = ask_shell("command -v hwloc-calc && command -v bzip2", &text);
	glob_t dumps;

	text_free(&text);
	snprintf(pattern, sizeof(pattern), "%s/topologies/*.tar.bz2",
		 data ? data : TESTS_DIR "/../../shared/data");
	if (!has_tools || glob(pattern, 0, NULL, &dumps)) {
		print_message("%s\n", has_tools ? "the test data is absent; set HWTALLY_TEST_DATA"
						: "needs hwloc-calc and bzip2");
		skip();
		return;
	}
	for (size_t i = 0; i < dumps.gl_pathc; i++) {
		mock_release(NULL);
		setenv("DUMP", dumps.gl_pathv[i], 1);
		setenv("TREE", mock_root(), 1);
		assert_true(
			ask_shell("tar xjf \"$DUMP\" -C \"$TREE\" --strip-components=1 --wildcards "
				  "--exclude=cache --exclude='memory*' --exclude=cpuidle "
				  "'*/sys/devices/system/*' '*/proc/cpuinfo'",
				  &text));
		compare_with_hwloc("core");
		compare_with_hwloc("package");
		compare_with_hwloc("numa");
	}
	text_free(&text);
	globfree(&dumps);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(without_lists_the_folders_tell, mock_release),
		cmocka_unit_test_teardown(a_selection_says_which_cpu_is_wrong, mock_release),
		cmocka_unit_test_teardown(ids_may_be_large_unknown_or_absent, mock_release),
		cmocka_unit_test_teardown(two_cores_with_one_id_stay_apart, mock_release),
		cmocka_unit_test_teardown(real_machines_agree_with_hwloc, mock_release),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
