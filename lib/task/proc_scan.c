/* SPDX-License-Identifier: MIT */
#include "task/proc_scan.h"

#include <string.h>

#include "kernel/files.h"

/* A new process is likely to exec, so every scan checks it. Older ones seldom do. */
#define NEW_PROCESS_NS NS_PER_SECOND
#define RECHECK_NS (NS_PER_SECOND / 4)

struct unmatched_process {
	pid_t pid;
	char comm[COMM_SIZE];
	uint64_t start_ticks;
	uint64_t first_seen_ns;
	uint64_t checked_ns;
	uint32_t last_scan;
};

void proc_scan_init(struct proc_scan *scan, struct task_table *table)
{
	*scan = (struct proc_scan){ .table = table,
				    .unmatched = IDMAP_OF(struct unmatched_process) };
}

static bool is_alive(const struct thread_entry *thread)
{
	return thread && !thread->has_exited;
}

static void read_program(const struct proc_scan *scan, pid_t pid, const char *comm,
			 struct program *program)
{
	program_set_comm(program, comm);
	program_read_executable(program, scan->table->procfs, pid);
	program_read_invoked(program, scan->table->procfs, pid);
}

/* Returns the thread's process, which is new if @process is NULL and the thread is alive. */
static struct process_entry *scan_thread(struct proc_scan *scan, struct process_entry *process,
					 struct thread_id id)
{
	struct thread_entry *thread = task_table_thread(scan->table, id.tid);
	struct task_info info;

	if (!is_alive(thread) || thread->process != process) {
		if (thread_info(scan->table->procfs, id.tid, &info) || info.has_ended) {
			if (id.tid != id.pid && vec_push(&scan->vanished, id.tid))
				scan->table->failure = -ENOMEM;
			return process;
		}
		/* procfs still shows a thread that is in the middle of its exit. */
		if (thread && thread->process == process &&
		    (!thread->start_ticks || thread->start_ticks == info.start_ticks))
			return process;
		thread = task_table_add_thread(scan->table, process, id, info.comm, NULL);
		if (!thread)
			return process;
		thread->start_ticks = info.start_ticks;
	}
	thread->last_scan = scan->number;
	return thread->process;
}

static struct process_entry *scan_threads(struct proc_scan *scan, struct process_entry *process,
					  pid_t pid)
{
	int_vec tids = { 0 };

	/* The leader's comm names the process, and its tid is not always the lowest. */
	process = scan_thread(scan, process, (struct thread_id){ pid, pid });
	if (!(process && process->is_denied) &&
	    process_threads(scan->table->procfs, pid, &tids) == -ENOMEM)
		scan->table->failure = -ENOMEM;
	vec_for_each(tid, &tids) {
		if (*tid != pid && *tid != scan->table->target->service_tid)
			process = scan_thread(scan, process, (struct thread_id){ pid, *tid });
	}
	vec_free(&tids);
	return process;
}

void proc_scan_process(struct proc_scan *scan, struct process_entry *process)
{
	scan_threads(scan, process, process->pid);
}

/* Takes ownership of @program. */
static void add_process(struct proc_scan *scan, pid_t pid, const struct task_info *info,
			struct program *program)
{
	struct process_entry *process = scan_threads(scan, NULL, pid);

	if (!process) {
		program_free(program);
		return;
	}
	program_free(&process->program);
	process->program = *program;
	process->start_ticks = info->start_ticks;
}

static void check_unmatched(struct proc_scan *scan, pid_t pid, uint64_t now_ns)
{
	struct unmatched_process *seen = idmap_add(&scan->unmatched, pid);
	struct program program = { 0 };
	struct task_info info;

	if (!seen) {
		scan->table->failure = error_no_memory();
		return;
	}
	seen->pid = pid;
	if (!seen->last_scan)
		seen->first_seen_ns = scan->number > 1 ? now_ns : 0;
	else if (now_ns - seen->first_seen_ns > NEW_PROCESS_NS &&
		 now_ns - seen->checked_ns < RECHECK_NS) {
		seen->last_scan = scan->number;
		return;
	}
	seen->last_scan = scan->number;
	seen->checked_ns = now_ns;
	if (process_info(scan->table->procfs, pid, &info))
		return;
	/* An exec changes the comm before procfs shows the new exe and cmdline. */
	if (seen->start_ticks == info.start_ticks && !strcmp(seen->comm, info.comm) &&
	    now_ns - seen->first_seen_ns > NEW_PROCESS_NS)
		return;
	seen->start_ticks = info.start_ticks;
	memcpy(seen->comm, info.comm, sizeof(seen->comm));

	read_program(scan, pid, info.comm, &program);
	if (!task_table_wants(scan->table, &program)) {
		program_free(&program);
		return;
	}
	idmap_remove(&scan->unmatched, pid);
	add_process(scan, pid, &info, &program);
}

/* Whether the process is still the one in the table, and runs the same program. */
static bool is_unchanged(struct proc_scan *scan, struct process_entry *process)
{
	const unsigned int mark = shortage_mark();
	const bool by_program = scan->table->target->kind == TARGET_PROGRAMS;
	struct program program = { 0 };
	struct task_info info;
	bool is_same;

	if (process_info(scan->table->procfs, process->pid, &info) ||
	    (process->start_ticks && process->start_ticks != info.start_ticks))
		return shortage_since(mark);
	if (info.has_ended) {
		struct thread_entry *first = task_table_thread(scan->table, process->pid);

		if (first && first->process == process)
			task_table_end_thread(scan->table, first);
	}
	if ((!by_program && !process->is_denied) || !strcmp(info.comm, process->program.comm))
		return true;

	read_program(scan, process->pid, info.comm, &program);
	is_same = !program.executable || !process->program.executable ||
		  !strcmp(program.executable, process->program.executable);
	/* If we can now read its exe, we may count it: its uid has changed, as at a login. */
	if (process->is_denied && program.executable && !process->program.executable)
		is_same = false;
	if (is_same)
		program_set_comm(&process->program, info.comm);
	program_free(&program);
	return is_same;
}

static void scan_all_processes(struct proc_scan *scan, bool detects_exits)
{
	const uint64_t now_ns = perf_now_ns();
	struct unmatched_process *seen;
	size_t cursor = 0;

	scan->ids.count = 0;
	if (directory_list_numbers(&scan->ids, "", "%s", scan->table->procfs) == -ENOMEM)
		scan->table->failure = -ENOMEM;
	vec_for_each(pid, &scan->ids) {
		struct process_entry *process = task_table_process(scan->table, *pid);
		const unsigned int mark = shortage_mark();

		if (process && process->living_threads && detects_exits &&
		    !is_unchanged(scan, process))
			task_table_end_process(scan->table, process);
		if (process && process->living_threads)
			scan_threads(scan, process, *pid);
		else
			check_unmatched(scan, *pid, now_ns);
		/* One of its names may be unread, so it is checked again in the next scan. */
		if (shortage_since(mark))
			idmap_remove(&scan->unmatched, *pid);
	}

	scan->ids.count = 0;
	while ((seen = idmap_next(&scan->unmatched, &cursor))) {
		if (seen->last_scan != scan->number && vec_push(&scan->ids, seen->pid))
			break;
	}
	vec_for_each(pid, &scan->ids)
		idmap_remove(&scan->unmatched, *pid);
}

static void name_process(struct proc_scan *scan, struct process_entry *process, bool is_whole)
{
	struct task_info info;

	process->is_whole = is_whole;
	if (process_info(scan->table->procfs, process->pid, &info))
		return;
	process->start_ticks = info.start_ticks;
	read_program(scan, process->pid, info.comm, &process->program);
}

/* For a single named thread, only records can identify its descendants. */
static void scan_named(struct proc_scan *scan)
{
	const struct target *target = scan->table->target;

	vec_for_each(id, &target->threads) {
		struct process_entry *known = task_table_process(scan->table, id->pid);
		struct process_entry *process = scan_thread(scan, known, *id);

		if (process && !known)
			name_process(scan, process, target->kind == TARGET_WORKLOAD);
	}
	vec_for_each(task, &target->named) {
		struct process_entry *process = task_table_process(scan->table, task->id.pid);

		if (process && !task->thread_alone)
			process->is_whole = true;
	}
}

static void scan_known_processes(struct proc_scan *scan, bool detects_exits)
{
	struct task_table *table = scan->table;

	for (size_t i = 0, count = table->entries.count; i < count; i++) {
		struct thread_entry *thread = table->entries.items[i];
		struct process_entry *process = thread->process;

		if (thread->tid == NO_ID || thread->has_exited || thread->last_scan == scan->number)
			continue;
		if (!process->is_whole || !table->target->inherit) {
			if (file_exists("%s/%d/task/%d", table->procfs, process->pid, thread->tid))
				thread->last_scan = scan->number;
		} else if (process->last_scan != scan->number) {
			process->last_scan = scan->number;
			if (!detects_exits || is_unchanged(scan, process))
				scan_threads(scan, process, process->pid);
		}
	}
}

void proc_scan_all(struct proc_scan *scan, bool detects_exits)
{
	const enum target_kind kind = scan->table->target->kind;
	const unsigned int mark = shortage_mark();

	scan->number++;
	scan->vanished.count = 0;
	if (kind == TARGET_PROGRAMS || kind == TARGET_CPUS)
		scan_all_processes(scan, detects_exits);
	else if (scan->number == 1)
		scan_named(scan);
	else
		scan_known_processes(scan, detects_exits);

	/* A thread that was not found for lack of memory or descriptors may be alive. */
	detects_exits &= !shortage_since(mark);
	vec_for_each(thread, &scan->table->entries) {
		if (detects_exits && (*thread)->tid > 0 && (*thread)->last_scan != scan->number)
			task_table_end_thread(scan->table, *thread);
	}
	scan->table->scanned_ns = perf_now_ns();
}

void proc_scan_release(struct proc_scan *scan)
{
	idmap_free(&scan->unmatched);
	vec_free(&scan->vanished);
	vec_free(&scan->ids);
}
