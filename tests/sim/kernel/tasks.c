/* SPDX-License-Identifier: MIT */
/* Where tasks run, and what they inherit. This replaces lib/kernel/affinity.c. */
#include <unistd.h>

#include "kernel/affinity.h"
#include "kernel/files.h"
#include "state.h"

/* Above any real task's id. */
enum {
	FIRST_INVENTED_TID = 1 << 23
};

static struct sim_task *add_task(pid_t tid)
{
	struct sim_task *task = arena_alloc(&kernel.arena, sizeof(*task));

	assert_non_null(task);
	*task = (struct sim_task){ .tid = tid, .cpu = -1 };
	assert_ok(vec_push(&kernel.tasks, task));
	return task;
}

struct sim_task *task_find(pid_t tid)
{
	vec_for_each(task, &kernel.tasks) {
		if (tid == SIM_SELF || (*task)->tid == tid)
			return (*task)->has_exited ? NULL : *task;
	}
	if (!file_exists("/proc/%d", tid))
		return NULL;
	assert_ok(symlink(arena_printf(&kernel.arena, "/proc/%d", tid),
			  arena_printf(&kernel.arena, "%s/%d", kernel.procfs, tid)));
	return add_task(tid);
}

static struct sim_task *living_task(pid_t tid)
{
	struct sim_task *task = task_find(tid);

	assert_non_null(task);
	return task;
}

static void switch_tasks(struct sim_cpu *cpu)
{
	cpu->current = NULL;
	vec_for_each(task, &kernel.tasks) {
		if ((*task)->cpu == cpu->number &&
		    (!cpu->current || (*task)->arrival > cpu->current->arrival))
			cpu->current = *task;
	}
	cpu_schedule(cpu);
}

void task_move(struct sim_task *task, int cpu)
{
	struct sim_cpu *from = task->cpu < 0 ? NULL : cpu_numbered(task->cpu);
	struct sim_cpu *to = cpu < 0 ? NULL : cpu_numbered(cpu);

	assert_true(!to || to->is_online);
	cpu_sync(from);
	cpu_sync(to);
	task->cpu = cpu;
	task->arrival = ++kernel.serial;
	if (from)
		switch_tasks(from);
	if (to)
		switch_tasks(to);
}

void sim_task_run(pid_t tid, int cpu)
{
	task_move(living_task(tid), cpu);
}

void sim_task_sleep(pid_t tid)
{
	task_move(living_task(tid), -1);
}

void sim_task_exec(pid_t tid)
{
	const struct sim_task *task = living_task(tid);

	if (task->cpu >= 0)
		cpu_sync(cpu_numbered(task->cpu));
	vec_for_each(leader, &task->leaders) {
		vec_for_each(member, &(*leader)->group) {
			(*member)->is_enabled |= (*member)->attr.enable_on_exec;
			(*member)->attr.enable_on_exec = 0;
		}
	}
	if (task->cpu >= 0)
		cpu_schedule(cpu_numbered(task->cpu));
}

void sim_task_exit(pid_t tid)
{
	struct sim_task *task = living_task(tid);

	task_move(task, -1);
	task->has_exited = true;
}

static struct sim_event *inherit(struct sim_event *event, struct sim_task *child,
				 struct sim_event *leader)
{
	const struct sim_event model = {
		.attr = event->attr,
		.pmu = event->pmu,
		.config = event->config,
		.task = child,
		.cpu = event->cpu,
		.leader = leader,
		.parent = event->parent ? event->parent : event,
		.is_enabled = event->is_enabled && !event->is_in_error,
	};
	struct sim_event *copy = event_install(&model);

	assert_ok(vec_push(&model.parent->children, copy));
	return copy;
}

pid_t sim_task_fork(pid_t parent)
{
	const struct sim_task *task = living_task(parent);
	struct sim_task *child = add_task(FIRST_INVENTED_TID + (pid_t)kernel.tasks.count);

	vec_for_each(leader, &task->leaders) {
		struct sim_event *copy =
			(*leader)->attr.inherit ? inherit(*leader, child, NULL) : NULL;

		for (size_t i = 1; copy && i < (*leader)->group.count; i++)
			inherit((*leader)->group.items[i], child, copy);
	}
	return child->tid;
}

int affinity_get(struct cpuset *cpus)
{
	vec_for_each(cpu, &kernel.affinity.cpus) {
		if (cpu_numbered(*cpu)->is_online)
			assert_ok(cpuset_add(cpus, *cpu));
	}
	return 0;
}

int affinity_set(const struct cpuset *cpus)
{
	int err = call_begin(SIM_AFFINITY);
	int first = -1;

	vec_for_each(cpu, &cpus->cpus) {
		if (first < 0 && (size_t)*cpu < kernel.cpus.count && cpu_numbered(*cpu)->is_online)
			first = *cpu;
	}
	if (err || first < 0)
		return err ? err : -EINVAL;
	cpuset_free(&kernel.affinity);
	vec_for_each(cpu, &cpus->cpus) {
		if ((size_t)*cpu < kernel.cpus.count)
			assert_ok(cpuset_add(&kernel.affinity, *cpu));
	}
	sim_task_run(SIM_SELF, first);
	return 0;
}
