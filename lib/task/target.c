/* SPDX-License-Identifier: MIT */
#include "task/target.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "kernel/files.h"
#include "machine/process.h"
#include "machine/topology.h"

int target_missing(const struct named_task *task)
{
	return error_set(ESRCH, "there is no running %s %d; look up its id with ps",
			 task->thread_alone ? "thread" : "process", task->id.tid);
}

static int add_threads_of(struct target *target, const struct machine *machine, pid_t pid)
{
	int_vec tids = { 0 };
	int err = process_threads(machine->procfs, pid, &tids);

	for (size_t i = 0; !err && i < tids.count; i++)
		err = vec_push(&target->threads, (struct thread_id){ pid, tids.items[i] });
	vec_free(&tids);
	return err;
}

static int add_named(struct target *target, const struct machine *machine, pid_t id,
		     bool thread_alone)
{
	struct named_task task = { { id, id }, thread_alone };
	int err = thread_process(machine->procfs, id, &task.id.pid);

	if (!err)
		err = thread_alone ? vec_push(&target->threads, task.id)
				   : add_threads_of(target, machine, task.id.pid);
	if (err == -ESRCH)
		return target_missing(&task);
	if (err)
		return error_set(-err, "cannot read %s/%d: %s", machine->procfs, id,
				 error_text(-err));

	vec_for_each(earlier, &target->named) {
		if (earlier->thread_alone == thread_alone &&
		    (thread_alone ? earlier->id.tid == id : earlier->id.pid == task.id.pid))
			return 0;
	}
	return vec_push(&target->named, task);
}

static int compare_threads(const void *a, const void *b)
{
	return ((const struct thread_id *)a)->tid - ((const struct thread_id *)b)->tid;
}

/* A thread that is named twice must not be counted twice, nor the service thread at all. */
static void drop_duplicates(struct target *target)
{
	size_t kept = 0;

	vec_sort(&target->threads, compare_threads);
	vec_for_each(thread, &target->threads) {
		if (thread->tid != target->service_tid &&
		    (!kept || target->threads.items[kept - 1].tid != thread->tid))
			target->threads.items[kept++] = *thread;
	}
	target->threads.count = kept;
}

static int resolve_attached(struct target *target, const struct machine *machine,
			    const struct hwt_counters_options *options)
{
	int err = 0;

	for (size_t i = 0; !err && i < options->pid_count; i++)
		err = add_named(target, machine, options->pids[i], false);
	for (size_t i = 0; !err && i < options->tid_count; i++)
		err = add_named(target, machine, options->tids[i], true);
	drop_duplicates(target);
	return err;
}

bool target_has_processes(const struct target *target)
{
	vec_for_each(task, &target->named) {
		if (!task->thread_alone)
			return true;
	}
	return false;
}

/* The task directory's link count is 2 plus the number of threads. 0 if the process has gone. */
static size_t count_threads(const struct machine *machine, pid_t pid)
{
	const int fd = file_open("%s/%d/task", machine->procfs, pid);
	struct stat directory = { 0 };

	if (fd < 0)
		return 0;
	fstat(fd, &directory);
	close(fd);
	return directory.st_nlink > 2 ? directory.st_nlink - 2 : 0;
}

int target_relist(struct target *target, const struct machine *machine)
{
	const size_t known = target->threads.count;
	bool is_incomplete = false;

	vec_for_each(task, &target->named) {
		if (task->thread_alone)
			continue;
		/* A listing can skip threads while others exit, but the link count is right. */
		const size_t least = target->threads.count + count_threads(machine, task->id.pid);

		if (add_threads_of(target, machine, task->id.pid) == -ENOMEM)
			return -ENOMEM;
		is_incomplete |= target->threads.count < least;
	}
	drop_duplicates(target);
	return is_incomplete || target->threads.count > known;
}

static int resolve_programs(struct target *target, struct machine *machine,
			    const struct hwt_counters_options *options)
{
	target->inherit = true;
	for (size_t i = 0; i < options->program_count; i++) {
		const char *path =
			options->programs && options->programs[i] ? options->programs[i] : "";
		const char *slash = strrchr(path, '/');
		const char *name = arena_strdup(&machine->arena, slash ? slash + 1 : path);

		if (name && !*name)
			return error_set(EINVAL, "'%s' names no program; give its file's name",
					 path);
		if (!name || vec_push(&target->programs, name))
			return -ENOMEM;
	}
	return 0;
}

int target_resolve(struct target *target, struct machine *machine,
		   const struct hwt_counters_options *options, pid_t workload_pid)
{
	struct hwt_workload *workload = options->workload;

	target->workload = workload;
	target->inherit = !(options->flags & HWT_COUNTERS_NO_INHERIT);
	if ((options->pid_count && !options->pids) || (options->tid_count && !options->tids))
		return error_set(EINVAL, "the options give a number of ids, but no ids");

	if (options->program_count || options->flags & HWT_COUNTERS_ALL_PROGRAMS) {
		target->kind = TARGET_PROGRAMS;
		return resolve_programs(target, machine, options);
	}
	if (options->pid_count || options->tid_count) {
		target->kind = TARGET_ATTACHED;
		return resolve_attached(target, machine, options);
	}
	if (options->cpus) {
		target->kind = TARGET_CPUS;
		target->wants_all_cpus = !strcmp(options->cpus, "all");
		return topology_select(machine, options->cpus, &target->cpus);
	}
	target->kind = workload ? TARGET_WORKLOAD : TARGET_SELF;
	return vec_push(&target->threads, workload
						  ? (struct thread_id){ workload_pid, workload_pid }
						  : (struct thread_id){ getpid(), gettid() });
}

void target_release(struct target *target)
{
	cpuset_free(&target->cpus);
	vec_free(&target->programs);
	vec_free(&target->named);
	vec_free(&target->threads);
}
