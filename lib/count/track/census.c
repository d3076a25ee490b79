/* SPDX-License-Identifier: MIT */
/* The census's side that reads procfs. */
#include "count/track/census.h"

#include <string.h>

#include "base/error.h"
#include "kernel/files.h"
#include "machine/process.h"

/* A young process is likely to exec, so it is looked at in every round. The others seldom do. */
#define YOUTH_NS NS_PER_SECOND
#define RECHECK_NS (NS_PER_SECOND / 4)

void census_init(struct census *census)
{
	census->execs = IDMAP_OF(struct pending_exec);
	census->strangers = IDMAP_OF(struct stranger);
}

bool census_wants(const struct census *census, const struct program *program)
{
	const string_vec *names = &census->roster->target->programs;

	vec_for_each(name, names) {
		if (program_is(program, *name))
			return true;
	}
	return !names->count;
}

struct thread_entry *census_add(struct census *census, struct process_entry *process,
				struct thread_id id, const char *comm, struct thread_entry *creator)
{
	struct thread_entry *thread = roster_add(census->roster, process, id.pid, id.tid, comm);

	if (thread && census->welcome)
		census->welcome(census->context, thread, creator);
	return thread;
}

static bool is_alive(const struct thread_entry *thread)
{
	return thread && !thread->has_exited;
}

static void read_program(const struct census *census, pid_t pid, const char *comm,
			 struct program *program)
{
	program_set_comm(program, comm);
	program_read_executable(program, census->roster->procfs, pid);
	program_read_invoked(program, census->roster->procfs, pid);
}

/* Returns the thread's process, which is new if @process is NULL and the thread lives. */
static struct process_entry *take_thread(struct census *census, struct process_entry *process,
					 struct thread_id id)
{
	struct thread_entry *thread = roster_thread(census->roster, id.tid);
	struct task_info info;

	if (!is_alive(thread) || thread->process != process) {
		if (thread_info(census->roster->procfs, id.tid, &info) || info.has_ended) {
			if (id.tid != id.pid && vec_push(&census->vanished, id.tid))
				census->roster->failure = -ENOMEM;
			return process;
		}
		/* procfs still shows a thread that is in the middle of its exit. */
		if (thread && thread->process == process &&
		    (!thread->start_ticks || thread->start_ticks == info.start_ticks))
			return process;
		thread = census_add(census, process, id, info.comm, NULL);
		if (!thread)
			return process;
		thread->start_ticks = info.start_ticks;
	}
	thread->round = census->round;
	return thread->process;
}

static struct process_entry *take_threads(struct census *census, struct process_entry *process,
					  pid_t pid)
{
	int_vec tids = { 0 };

	/* The first thread lends the process its name, and its id is not always the lowest. */
	process = take_thread(census, process, (struct thread_id){ pid, pid });
	if (!(process && process->is_denied) &&
	    process_threads(census->roster->procfs, pid, &tids) == -ENOMEM)
		census->roster->failure = -ENOMEM;
	vec_for_each(tid, &tids) {
		if (*tid != pid)
			process = take_thread(census, process, (struct thread_id){ pid, *tid });
	}
	vec_free(&tids);
	return process;
}

void census_take_process(struct census *census, struct process_entry *process)
{
	take_threads(census, process, process->pid);
}

/* Takes @program over. */
static void adopt(struct census *census, pid_t pid, const struct task_info *info,
		  struct program *program)
{
	struct process_entry *process = take_threads(census, NULL, pid);

	if (!process) {
		program_free(program);
		return;
	}
	program_free(&process->program);
	process->program = *program;
	process->start_ticks = info->start_ticks;
}

static void examine_stranger(struct census *census, pid_t pid, uint64_t now_ns)
{
	const unsigned int mark = shortage_mark();
	struct stranger *stranger = idmap_add(&census->strangers, pid);
	struct program program = { 0 };
	struct task_info info;

	if (!stranger) {
		census->roster->failure = error_no_memory();
		return;
	}
	stranger->pid = pid;
	if (!stranger->round)
		stranger->first_seen_ns = census->round > 1 ? now_ns : 0;
	else if (now_ns - stranger->first_seen_ns > YOUTH_NS &&
		 now_ns - stranger->checked_ns < RECHECK_NS) {
		stranger->round = census->round;
		return;
	}
	stranger->round = census->round;
	stranger->checked_ns = now_ns;
	if (process_info(census->roster->procfs, pid, &info))
		return;
	/* An exec renames a process before procfs shows its other names. */
	if (stranger->start_ticks == info.start_ticks && !strcmp(stranger->comm, info.comm) &&
	    now_ns - stranger->first_seen_ns > YOUTH_NS)
		return;
	stranger->start_ticks = info.start_ticks;
	memcpy(stranger->comm, info.comm, sizeof(stranger->comm));

	read_program(census, pid, info.comm, &program);
	if (!census_wants(census, &program)) {
		/* One of its names may be unread, so it is not remembered as a stranger. */
		if (shortage_since(mark))
			idmap_remove(&census->strangers, pid);
		program_free(&program);
		return;
	}
	idmap_remove(&census->strangers, pid);
	adopt(census, pid, &info, &program);
}

/* Whether the process is still the one in the roster, and runs the same program. */
static bool is_unchanged(struct census *census, struct process_entry *process)
{
	const unsigned int mark = shortage_mark();
	const bool by_program = census->roster->target->kind == TARGET_PROGRAMS;
	struct program program = { 0 };
	struct task_info info;
	bool is_same;

	if (process_info(census->roster->procfs, process->pid, &info) ||
	    (process->start_ticks && process->start_ticks != info.start_ticks))
		return shortage_since(mark);
	if (info.has_ended) {
		struct thread_entry *first = roster_thread(census->roster, process->pid);

		if (first && first->process == process)
			roster_end_thread(first);
	}
	if ((!by_program && !process->is_denied) || !strcmp(info.comm, process->program.comm))
		return true;

	read_program(census, process->pid, info.comm, &program);
	is_same = !program.executable || !process->program.executable ||
		  !strcmp(program.executable, process->program.executable);
	/* Who may read its executable may count it: it has become ours, as after a login. */
	if (process->is_denied && program.executable && !process->program.executable)
		is_same = false;
	if (is_same)
		program_set_comm(&process->program, info.comm);
	program_free(&program);
	return is_same;
}

static void take_all_processes(struct census *census, bool ends)
{
	const uint64_t now_ns = perf_now_ns();
	struct stranger *stranger;
	size_t cursor = 0;

	census->ids.count = 0;
	if (folder_list_numbers(&census->ids, "", "%s", census->roster->procfs) == -ENOMEM)
		census->roster->failure = -ENOMEM;
	vec_for_each(pid, &census->ids) {
		struct process_entry *process = roster_process(census->roster, *pid);

		if (process && process->living && ends && !is_unchanged(census, process))
			roster_end_process(census->roster, process);
		if (process && process->living)
			take_threads(census, process, *pid);
		else
			examine_stranger(census, *pid, now_ns);
	}

	census->ids.count = 0;
	while ((stranger = idmap_next(&census->strangers, &cursor))) {
		if (stranger->round != census->round && vec_push(&census->ids, stranger->pid))
			break;
	}
	vec_for_each(pid, &census->ids)
		idmap_remove(&census->strangers, *pid);
}

static void name_process(struct census *census, struct process_entry *process, bool is_whole)
{
	struct task_info info;

	process->is_whole = is_whole;
	if (process_info(census->roster->procfs, process->pid, &info))
		return;
	process->start_ticks = info.start_ticks;
	read_program(census, process->pid, info.comm, &process->program);
}

/* A thread that was named alone brings only its descendants along, and procfs cannot tell those. */
static void take_named(struct census *census)
{
	const struct target *target = census->roster->target;

	vec_for_each(id, &target->threads) {
		struct process_entry *known = roster_process(census->roster, id->pid);
		struct process_entry *process = take_thread(census, known, *id);

		if (process && !known)
			name_process(census, process, target->kind == TARGET_WORKLOAD);
	}
	vec_for_each(task, &target->named) {
		struct process_entry *process = roster_process(census->roster, task->id.pid);

		if (process && !task->thread_alone)
			process->is_whole = true;
	}
}

static void take_known_processes(struct census *census, bool ends)
{
	struct roster *roster = census->roster;

	for (size_t i = 0, count = roster->entries.count; i < count; i++) {
		struct thread_entry *thread = roster->entries.items[i];
		struct process_entry *process = thread->process;

		if (thread->tid == NO_ID || thread->has_exited || thread->round == census->round)
			continue;
		if (!process->is_whole || !roster->target->inherit) {
			if (file_exists("%s/%d/task/%d", roster->procfs, process->pid, thread->tid))
				thread->round = census->round;
		} else if (process->round != census->round) {
			process->round = census->round;
			if (!ends || is_unchanged(census, process))
				take_threads(census, process, process->pid);
		}
	}
}

void census_take(struct census *census, bool ends)
{
	const enum target_kind kind = census->roster->target->kind;
	const unsigned int mark = shortage_mark();

	census->round++;
	census->vanished.count = 0;
	if (kind == TARGET_PROGRAMS || kind == TARGET_CPUS)
		take_all_processes(census, ends);
	else if (census->round == 1)
		take_named(census);
	else
		take_known_processes(census, ends);

	/* A thread that could not be looked for has not ended. */
	ends &= !shortage_since(mark);
	vec_for_each(thread, &census->roster->entries) {
		if (ends && (*thread)->tid > 0 && (*thread)->round != census->round)
			roster_end_thread(*thread);
	}
	census->taken_ns = perf_now_ns();
}

struct thread_entry *census_find(struct census *census, pid_t pid, pid_t tid)
{
	struct roster *roster = census->roster;
	struct thread_entry *thread = roster_thread(roster, tid);
	struct process_entry *process;
	struct task_info info;

	if (thread && thread->process->pid == pid)
		return thread->has_left ? NULL : thread;
	process = roster_process(roster, pid);
	if (process && process->has_left)
		process = NULL;
	/* A listing of procfs misses threads that are born or end meanwhile. */
	if (roster->target->kind != TARGET_CPUS &&
	    !(process && process->is_whole && roster->target->inherit))
		return NULL;
	if (!tid)
		return census_add(census, NULL, (struct thread_id){ 0, 0 }, "swapper", NULL);

	if (thread_info(roster->procfs, tid, &info))
		info = (struct task_info){ .comm = "(unknown)", .has_ended = true };
	thread = census_add(census, process, (struct thread_id){ pid, tid }, info.comm, NULL);
	if (thread && info.has_ended)
		roster_end_thread(thread);
	return thread;
}

void census_release(struct census *census)
{
	idmap_free(&census->execs);
	idmap_free(&census->strangers);
	vec_free(&census->vanished);
	vec_free(&census->ids);
}
