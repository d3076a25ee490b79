/* SPDX-License-Identifier: MIT */
/* CPUs that go offline and come back. */
#include <stdio.h>

#include "state.h"

static bool shares_pmu(const struct sim_pmu *pmu, int cpu, int other)
{
	return pmu->driver == DRIVER_CMN ||
	       cpu_numbered(cpu)->package == cpu_numbered(other)->package;
}

/* An online CPU that can read the same uncore PMU, in the same package if possible. */
static struct sim_cpu *heir_of(const struct sim_pmu *pmu, const struct sim_cpu *gone)
{
	struct sim_cpu *heir = NULL;

	vec_for_each(cpu, &kernel.cpus) {
		if (cpu->is_online && cpu->package == gone->package)
			return cpu;
		if (cpu->is_online && !heir && shares_pmu(pmu, cpu->number, gone->number))
			heir = cpu;
	}
	return heir;
}

static void migrate_groups(const struct sim_pmu *pmu, struct sim_cpu *from, struct sim_cpu *to)
{
	for (size_t i = 0; i < from->leaders.count;) {
		struct sim_event *leader = from->leaders.items[i];

		if (group_pmu(leader) != pmu) {
			i++;
			continue;
		}
		events_remove(&from->leaders, leader);
		assert_ok(vec_push(&to->leaders, leader));
		vec_for_each(member, &leader->group)
			(*member)->cpu = to->number;
	}
}

static void hand_over(struct sim_pmu *pmu, struct sim_cpu *gone)
{
	struct sim_cpu *heir = heir_of(pmu, gone);
	struct cpuset readers = { 0 };

	vec_for_each(reader, &pmu->cpus.cpus) {
		if (*reader != gone->number)
			assert_ok(cpuset_add(&readers, *reader));
	}
	if (heir) {
		assert_ok(cpuset_add(&readers, heir->number));
		migrate_groups(pmu, gone, heir);
	}
	cpuset_free(&pmu->cpus);
	pmu->cpus = readers;
}

static void take_down(struct sim_cpu *gone)
{
	struct sim_cpu *refuge = kernel.cpus.items;

	while (!refuge->is_online)
		refuge = cpu_numbered(refuge->number + 1);
	vec_for_each(task, &kernel.tasks) {
		if ((*task)->cpu == gone->number)
			task_move(*task, refuge->number);
	}
	vec_for_each(pmu, &kernel.pmus) {
		if (driver_is_uncore(pmu) && cpuset_has(&pmu->cpus, gone->number))
			hand_over(pmu, gone);
	}
	while (gone->leaders.count)
		event_detach(*vec_last(&gone->leaders));
}

static void bring_up(const struct sim_cpu *cpu)
{
	vec_for_each(pmu, &kernel.pmus) {
		bool needs_reader = driver_is_uncore(pmu);

		vec_for_each(reader, &pmu->cpus.cpus)
			needs_reader &= !shares_pmu(pmu, *reader, cpu->number);
		if (needs_reader)
			assert_ok(cpuset_add(&pmu->cpus, cpu->number));
	}
}

/* Writes those of @cpus that are online, or all that are if it is NULL. */
static void write_online(const struct cpuset *cpus, const char *directory, const char *name)
{
	struct cpuset online = { 0 };

	vec_for_each(cpu, &kernel.cpus) {
		if (cpu->is_online && (!cpus || cpuset_has(cpus, cpu->number)))
			assert_ok(cpuset_add(&online, cpu->number));
	}
	write_cpus(&online, directory, name);
	cpuset_free(&online);
}

static void update_sysfs(const struct sim_cpu *cpu)
{
	const char *directory = arena_printf(&kernel.arena, "%s/devices/system/cpu/cpu%d",
					     kernel.sysfs, cpu->number);
	const char *shown = arena_printf(&kernel.arena, "%s/topology", directory);
	const char *hidden = arena_printf(&kernel.arena, "%s/.topology", directory);

	assert_ok(cpu->is_online ? rename(hidden, shown) : rename(shown, hidden));
	sim_write(cpu->is_online ? "1\n" : "0\n", "sys/devices/system/cpu/cpu%d/online",
		  cpu->number);
	write_online(NULL, "system/cpu", "online");
	vec_for_each(pmu, &kernel.pmus) {
		if (pmu->names_cpus)
			write_online(&pmu->cpus, pmu->name,
				     driver_is_uncore(pmu) ? "cpumask" : "cpus");
	}
}

void sim_set_online(int cpu, bool online)
{
	struct sim_cpu *plugged = cpu_numbered(cpu);

	assert_int_not_equal(plugged->is_online, online);
	sync_all();
	plugged->is_online = online;
	if (online)
		bring_up(plugged);
	else
		take_down(plugged);
	schedule_all();
	update_sysfs(plugged);
}
