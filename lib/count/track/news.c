/* SPDX-License-Identifier: MIT */
/* The census's side that reads the kernel's records. */
#include <stdio.h>
#include <string.h>

#include "count/track/census.h"

static struct thread_entry *living_thread(const struct census *census, pid_t tid)
{
	struct thread_entry *thread = roster_thread(census->roster, tid);

	return thread && !thread->has_exited ? thread : NULL;
}

/* procfs shows a thread a moment before the kernel records its birth. */
#define RECORD_DELAY_NS NS_PER_SECOND

static void note_fork(struct census *census, const struct task_record *record)
{
	const struct target *target = census->roster->target;
	const struct thread_id id = { record->pid, record->tid };
	struct thread_entry *earlier = roster_thread(census->roster, id.tid);
	struct process_entry *earlier_process = roster_process(census->roster, id.tid);
	struct thread_entry *creator = NULL;
	struct thread_entry *thread;

	/* procfs may have shown it already. Any other holder of the id is gone for good. */
	if (earlier && earlier->start_ticks && !earlier->has_exited &&
	    earlier->process->pid == id.pid && record->time_ns < census->taken_ns + RECORD_DELAY_NS)
		return;
	if (earlier) {
		roster_end_thread(earlier);
		earlier->has_left = true;
	}
	if (earlier_process)
		roster_end_process(census->roster, earlier_process);
	if (record->creator > 0 && (target->inherit || target->kind == TARGET_CPUS))
		creator = census_find(census, record->creator_pid, record->creator);
	if (!creator)
		return;

	thread = census_add(census, id.pid == creator->process->pid ? creator->process : NULL, id,
			    creator->comm, creator);
	if (thread && thread->process != creator->process) {
		program_copy(&thread->process->program, &creator->process->program);
		thread->process->is_fresh_fork = true;
		if (creator->process->caveat.reason == roster_name_caveat.reason)
			thread->process->caveat = roster_name_caveat;
	}
}

/* A thread that execs takes the id of its process's first thread, which has ended by then. */
static struct thread_entry *find_survivor(struct census *census, pid_t pid)
{
	struct roster *roster = census->roster;
	const struct process_entry *process = roster_process(roster, pid);
	struct thread_entry *thread = living_thread(census, pid);

	for (size_t i = 0; !thread && process && process->living && i < roster->entries.count;
	     i++) {
		struct thread_entry *other = roster->entries.items[i];

		if (other->process == process && other->tid != NO_ID && !other->has_exited) {
			thread = other;
			roster_renumber(roster, thread, pid);
		}
	}
	return thread;
}

static void note_exec(struct census *census, const struct task_record *record)
{
	const bool by_program = census->roster->target->kind == TARGET_PROGRAMS;
	struct thread_entry *thread = find_survivor(census, record->pid);
	struct pending_exec *exec;

	if (!thread && !by_program)
		return;
	exec = idmap_add(&census->execs, record->pid);
	if (exec) {
		snprintf(exec->comm, sizeof(exec->comm), "%s", record->name);
		*exec->executable = '\0';
	} else {
		census->roster->failure = error_no_memory();
	}
	if (!by_program)
		roster_rename(thread, record->name);
}

static bool may_want(const struct census *census, const struct program *program)
{
	vec_for_each(name, &census->roster->target->programs) {
		if (roster_may_be_called(program, *name))
			return true;
	}
	return census_wants(census, program);
}

/*
 * Where processes are chosen by program, one that turns into another gets new rows, or none.
 * Returns the thread that counts from now on.
 */
static struct thread_entry *change_rows(struct census *census, pid_t pid,
					const struct program *program)
{
	static const struct caveat blurred = {
		HWT_STATUS_PARTIAL, "what the process did just before an exec counts for the "
				    "program after it; run as root, with tracefs"
	};
	const bool is_wanted = may_want(census, program);
	struct thread_entry *thread = living_thread(census, pid);
	/* Without names every program has rows, so no count is lost or gained. */
	const bool is_blurred = census->blurs_execs && census->roster->target->programs.count;

	if (thread && !(is_wanted && (thread->process->is_fresh_fork ||
				      !strcmp(thread->process->program.comm, program->comm)))) {
		if (is_blurred)
			thread->process->caveat = blurred;
		roster_end_process(census->roster, thread->process);
		thread->has_left = true;
		thread = NULL;
	}
	if (!thread && is_wanted) {
		thread = census_add(census, NULL, (struct thread_id){ pid, pid }, program->comm,
				    NULL);
		if (thread && is_blurred)
			thread->process->caveat = blurred;
	}
	if (thread && !census_wants(census, program))
		thread->process->caveat = roster_name_caveat;
	return thread;
}

static const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

void census_note_exec_path(struct census *census, pid_t pid, const char *path)
{
	const bool by_program = census->roster->target->kind == TARGET_PROGRAMS;
	const struct pending_exec *exec = idmap_find(&census->execs, pid);
	struct program program = { 0 };
	struct thread_entry *thread;

	if (!exec)
		return;
	program_set_comm(&program, exec->comm);
	program_set_executable(&program, exec->executable);
	idmap_remove(&census->execs, pid);
	if (by_program || strlen(program.comm) == COMM_SIZE - 1)
		program_read_invoked(&program, census->roster->procfs, pid);
	if (path && (!program.invoked || !census_wants(census, &program))) {
		free(program.invoked);
		program.invoked = strdup(base_name(path));
	}

	thread = by_program ? change_rows(census, pid, &program) : living_thread(census, pid);
	if (!thread) {
		program_free(&program);
		return;
	}
	roster_rename(thread, program.comm);
	program_free(&thread->process->program);
	thread->process->program = program;
	thread->process->is_fresh_fork = false;
}

/* The first mapping after an exec is the executable, whose name is not cut short. */
static void note_map(struct census *census, const struct task_record *record)
{
	struct pending_exec *exec = idmap_find(&census->execs, record->pid);

	if (!exec || *exec->executable)
		return;
	snprintf(exec->executable, sizeof(exec->executable), "%s", base_name(record->name));
	if (!census->gets_exec_paths)
		census_note_exec_path(census, record->pid, NULL);
}

void census_note(struct census *census, const struct task_record *record)
{
	struct thread_entry *thread;

	if (record->tid <= 0)
		return;
	switch (record->kind) {
	case RECORD_FORK:
		note_fork(census, record);
		break;
	case RECORD_EXEC:
		note_exec(census, record);
		break;
	case RECORD_MAP:
		note_map(census, record);
		break;
	case RECORD_RENAME:
		thread = living_thread(census, record->tid);
		if (thread)
			roster_rename(thread, record->name);
		break;
	case RECORD_EXIT:
		thread = living_thread(census, record->tid);
		if (thread)
			roster_end_thread(thread);
		if (record->tid == record->pid)
			idmap_remove(&census->execs, record->pid);
		break;
	default:
		break;
	}
}

bool census_is_in_exec(const struct census *census, const struct thread_entry *thread)
{
	return idmap_find(&census->execs, thread->tid);
}
