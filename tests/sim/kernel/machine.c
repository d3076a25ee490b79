/* SPDX-License-Identifier: MIT */
/* Builds the machine from a sysfs tree, which it then keeps true. */
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kernel/files.h"
#include "state.h"

#define PMU_FOLDER "%s/bus/event_source/devices"

struct sim_kernel kernel;

const char *sim_sysfs(void)
{
	return kernel.sysfs;
}

const char *sim_procfs(void)
{
	return kernel.procfs;
}

void sim_write(const char *contents, const char *path_format, ...)
{
	char path[PATH_MAX];
	va_list args;

	va_start(args, path_format);
	vsnprintf(path, sizeof(path), path_format, args);
	va_end(args);
	scratch_write(kernel.root, path, contents);
}

void write_cpus(const struct cpuset *cpus, const char *directory, const char *name)
{
	struct text list = { 0 };

	cpuset_format(cpus, &list);
	text_add_char(&list, '\n');
	sim_write(text_string(&list), "sys/devices/%s/%s", directory, name);
	text_free(&list);
}

struct sim_pmu *pmu_named(const char *name)
{
	vec_for_each(pmu, &kernel.pmus) {
		if (!strcmp(pmu->name, name))
			return pmu;
	}
	fail_msg("the machine has no PMU %s", name);
	abort();
}

struct sim_cpu *cpu_numbered(int number)
{
	assert_in_range(number, 0, kernel.cpus.count - 1);
	return &kernel.cpus.items[number];
}

static void unpack(const char *machine)
{
	char *archive;
	pid_t tar;
	int status;

	sim_halt(NULL);
	kernel.root = scratch_folder();
	kernel.sysfs = arena_printf(&kernel.arena, "%s/sys", kernel.root);
	kernel.procfs = arena_printf(&kernel.arena, "%s/proc", kernel.root);
	archive = arena_printf(&kernel.arena, TESTS_DIR "/data/machines/%s.tar.gz", machine);

	const char *argv[] = { "tar", "xzf", archive, "-C", kernel.root, "--strip-components=1",
			       NULL };

	assert_int_equal(posix_spawnp(&tar, "tar", NULL, NULL, (char **)argv, environ), 0);
	assert_int_equal(waitpid(tar, &status, 0), tar);
	assert_int_equal(status, 0);
}

static void find_cpus(void)
{
	struct sim_cpu cpu = { .is_online = true };

	for (; !file_read_int(&cpu.package,
			      "%s/devices/system/cpu/cpu%d/topology/physical_package_id",
			      kernel.sysfs, cpu.number);
	     cpu.number++) {
		assert_ok(vec_push(&kernel.cpus, cpu));
		assert_ok(cpuset_add(&kernel.affinity, cpu.number));
	}
}

static void find_pmus(const char *machine)
{
	string_vec names = { 0 };

	assert_ok(directory_list(&kernel.arena, &names, PMU_FOLDER, kernel.sysfs));
	assert_in_range(names.count, 1, 64); /* the bits of sim_cpu.crowded */
	vec_for_each(name, &names) {
		struct sim_pmu pmu = { .name = *name };
		char list[4096];
		int type;

		assert_ok(file_read_int(&type, PMU_FOLDER "/%s/type", kernel.sysfs, *name));
		pmu.type = (uint32_t)type;
		driver_probe(&pmu, machine);
		pmu.names_cpus = !file_read(list, sizeof(list), PMU_FOLDER "/%s/%s", kernel.sysfs,
					    *name, driver_is_uncore(&pmu) ? "cpumask" : "cpus");
		if (pmu.names_cpus)
			assert_ok(cpuset_parse(&pmu.cpus, list));
		assert_ok(vec_push(&kernel.pmus, pmu));
	}
	vec_free(&names);
}

static void set_user(bool is_root, int paranoid)
{
	kernel.is_root = is_root;
	kernel.paranoid = paranoid;
	sim_write(arena_printf(&kernel.arena, "%d\n", paranoid),
		  "proc/sys/kernel/perf_event_paranoid");
	sim_write(is_root ? "CapEff:\t000001ffffffffff\n" : "CapEff:\t0000000000000000\n",
		  "proc/self/status");
}

static void start(const char *machine)
{
	kernel.now_ns = NS_PER_SECOND;
	kernel.call_cost_ns = NS_PER_US;
	find_cpus();
	find_pmus(machine);
	set_user(true, 2);
	sim_set_watchdog(false);
	task_move(task_find(gettid()), 0);
}

void sim_boot(const char *machine)
{
	unpack(machine);
	start(machine);
}

static void write_topology(int cpu, const char *name, const char *contents)
{
	sim_write(contents, "sys/devices/system/cpu/cpu%d/topology/%s", cpu, name);
}

static const char *range(int first, int count)
{
	return arena_printf(&kernel.arena, count > 1 ? "%d-%d\n" : "%d\n", first,
			    first + count - 1);
}

void sim_boot_large(int packages, int cpus_per_package)
{
	static const char *const lists[] = { "online", "present", "possible" };
	struct cpuset readers = { 0 };
	string_vec pmus = { 0 };
	struct rlimit files;

	/* The usual soft limit of 1024 is too low, and the library leaves it to its caller. */
	assert_ok(getrlimit(RLIMIT_NOFILE, &files));
	files.rlim_cur = files.rlim_max;
	assert_ok(setrlimit(RLIMIT_NOFILE, &files));

	assert_true(packages >= 2 && cpus_per_package >= 4); /* to overwrite all of the tree */
	unpack(SIM_SPR);
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		sim_write(range(0, packages * cpus_per_package), "sys/devices/system/cpu/%s",
			  lists[i]);
	sim_write(range(0, packages), "sys/devices/system/node/online");
	for (int package = 0; package < packages; package++) {
		const int first = package * cpus_per_package;
		const char *all = range(first, cpus_per_package);

		assert_ok(cpuset_add(&readers, first));
		sim_write(all, "sys/devices/system/node/node%d/cpulist", package);
		for (int cpu = first; cpu < first + cpus_per_package; cpu++) {
			write_topology(cpu, "physical_package_id", range(package, 1));
			write_topology(cpu, "package_cpus_list", all);
			write_topology(cpu, "core_id", range((cpu - first) / 2, 1));
			write_topology(cpu, "core_cpus_list", range(cpu & ~1, 2));
		}
	}
	assert_ok(directory_list(&kernel.arena, &pmus, PMU_FOLDER, kernel.sysfs));
	vec_for_each(name, &pmus) {
		if (file_exists(PMU_FOLDER "/%s/cpumask", kernel.sysfs, *name))
			write_cpus(&readers, *name, "cpumask");
	}
	vec_free(&pmus);
	cpuset_free(&readers);
	start(SIM_SPR);
}

int sim_halt(void **state UNUSED)
{
	const bool leaked = kernel.descriptors || kernel.mappings;

	if (leaked)
		print_error("%zu events are still open, and %zu mapped\n", kernel.descriptors,
			    kernel.mappings);
	for (int fd = 0; (size_t)fd < kernel.by_fd.count; fd++) {
		if (event_of_fd(fd))
			perf_close(fd);
	}
	vec_for_each(pmu, &kernel.pmus) {
		cpuset_free(&pmu->cpus);
		vec_free(&pmu->constraints);
		vec_free(&pmu->rates);
	}
	vec_for_each(cpu, &kernel.cpus)
		vec_free(&cpu->leaders);
	vec_for_each(task, &kernel.tasks)
		vec_free(&(*task)->leaders);
	vec_free(&kernel.pmus);
	vec_free(&kernel.cpus);
	vec_free(&kernel.tasks);
	vec_free(&kernel.by_fd);
	cpuset_free(&kernel.affinity);
	arena_free(&kernel.arena);
	kernel = (struct sim_kernel){ 0 };
	return leaked ? -1 : 0;
}

void sim_set_paranoid(int level)
{
	set_user(false, level);
}
