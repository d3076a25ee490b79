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

static void note_fork(struct census *census, const struct record *record)
{
	const struct target *target = census->roster->target;
	const struct thread_id id = { record->pid, record->tid };
	struct thread_entry *creator = living_thread(census, record->creator);
	struct thread_entry *earlier = roster_thread(census->roster, id.tid);
	struct thread_entry *thread;

	/* procfs may have shown it already. Any other holder of the id is gone for good. */
	if (earlier && earlier->start_ticks && !earlier->has_exited &&
	    earlier->process->pid == id.pid && record->time_ns < census->taken_ns)
		return;
	if (earlier) {
		roster_end_thread(earlier);
		earlier->has_left = true;
	}
	if (!creator ||
	    (!target->inherit && target->kind != TARGET_CPUS && target->kind != TARGET_PROGRAMS))
		return;

	thread = census_add(census, id.pid == creator->process->pid ? creator->process : NULL, id,
			    creator->comm, creator);
	if (thread && thread->process != creator->process) {
		program_copy(&thread->process->program, &creator->process->program);
		thread->process->is_fresh_fork = true;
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

static void note_exec(struct census *census, const struct record *record)
{
	const bool by_program = census->roster->target->kind == TARGET_PROGRAMS;
	struct thread_entry *thread = find_survivor(census, record->pid);
	char *comm;

	if (!thread && !by_program)
		return;
	comm = idmap_add(&census->execs, record->pid);
	if (comm)
		snprintf(comm, COMM_SIZE, "%s", record->name);
	else
		census->roster->failure = error_no_memory();
	if (!by_program)
		roster_rename(thread, record->name);
}

/* Where processes are chosen by program, one that turns into another gets new rows, or none. */
static bool keeps_its_rows(const struct census *census, const struct process_entry *process,
			   const struct program *program)
{
	const struct target *target = census->roster->target;

	if (target->kind != TARGET_PROGRAMS)
		return true;
	if (!census_wants(census, program))
		return false;
	return process->is_fresh_fork || !strcmp(process->program.comm, program->comm);
}

/* The first mapping after an exec is the executable, whose name is not cut short. */
static void note_map(struct census *census, const struct record *record)
{
	const char *comm = idmap_find(&census->execs, record->pid);
	struct thread_entry *thread = living_thread(census, record->pid);
	struct program program = { 0 };

	if (!comm)
		return;
	program_set_comm(&program, comm);
	idmap_remove(&census->execs, record->pid);
	program_set_executable(&program, record->name);
	if (census->roster->target->kind == TARGET_PROGRAMS)
		program_read_invoked(&program, census->roster->procfs, record->pid);

	if (thread && !keeps_its_rows(census, thread->process, &program)) {
		roster_end_process(census->roster, thread->process);
		thread->has_left = true;
		thread = NULL;
	}
	if (!thread && census->roster->target->kind == TARGET_PROGRAMS &&
	    census_wants(census, &program))
		thread = census_add(census, NULL, (struct thread_id){ record->pid, record->pid },
				    program.comm, NULL);
	if (!thread) {
		program_free(&program);
		return;
	}
	roster_rename(thread, program.comm);
	program_free(&thread->process->program);
	thread->process->program = program;
	thread->process->is_fresh_fork = false;
}

void census_note(struct census *census, const struct record *record)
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
