/* SPDX-License-Identifier: MIT */
#include "task/table.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

/* procfs shows a thread a moment before the kernel writes its PERF_RECORD_FORK. */
#define RECORD_DELAY_NS NS_PER_SECOND

struct pending_exec {
	char comm[COMM_SIZE];
	char executable[NAME_MAX + 1]; /* empty until it is mapped */
};

void task_table_init(struct task_table *table)
{
	task_decoder_init(&table->decoder, sizeof(struct task_state));
	table->threads = IDMAP_OF(struct thread_entry *);
	table->processes = IDMAP_OF(struct process_entry *);
	table->execs = IDMAP_OF(struct pending_exec);
	table->no_process = (struct process_entry){ .pid = NO_ID, .living_threads = 1 };
}

static void *find(const struct idmap *map, pid_t id)
{
	void *const *slot = id < 0 ? NULL : idmap_find(map, id);

	return slot ? *slot : NULL;
}

struct thread_entry *task_table_thread(const struct task_table *table, pid_t tid)
{
	return find(&table->threads, tid);
}

struct process_entry *task_table_process(const struct task_table *table, pid_t pid)
{
	return find(&table->processes, pid);
}

static void set_id(struct task_table *table, struct idmap *map, pid_t id, void *entry)
{
	void **slot = idmap_add(map, id);

	if (slot)
		*slot = entry;
	else
		table->failure = error_no_memory();
}

static void clear_id(struct idmap *map, pid_t id, const void *entry)
{
	if (id >= 0 && find(map, id) == entry)
		idmap_remove(map, id);
}

static struct process_entry *add_process(struct task_table *table, pid_t pid)
{
	struct process_entry *earlier = task_table_process(table, pid);
	struct process_entry *process = calloc(1, sizeof(*process));

	if (!process)
		return NULL;
	process->pid = pid;
	process->is_whole = true;
	if (earlier) {
		process->generation = earlier->generation + 1;
		task_table_end_process(table, earlier);
	}
	set_id(table, &table->processes, pid, process);
	return process;
}

static void set_tid(struct task_table *table, struct thread_entry *thread, pid_t tid)
{
	struct thread_entry *earlier = task_table_thread(table, tid);

	clear_id(&table->threads, thread->tid, thread);
	if (earlier) {
		thread->generation = earlier->generation + 1;
		task_table_end_thread(table, earlier);
	}
	thread->tid = tid;
	set_id(table, &table->threads, tid, thread);
	if (!task_decoder_add(&table->decoder, thread->process->pid, tid))
		table->failure = error_no_memory();
}

static struct thread_entry *add_entry(struct task_table *table, struct process_entry *process,
				      pid_t pid, pid_t tid, const char *comm)
{
	struct thread_entry *thread =
		calloc(1, sizeof(*thread) + table->totals_count * sizeof(struct place_totals *));

	if (!thread || vec_reserve(&table->entries, table->entries.count + 1) ||
	    (!process && !(process = add_process(table, pid)))) {
		free(thread);
		table->failure = error_no_memory();
		return NULL;
	}
	table->entries.items[table->entries.count++] = thread;
	thread->tid = NO_ID;
	thread->process = process;
	process->entries++;
	if (tid != NO_ID) {
		process->living_threads++;
		set_tid(table, thread, tid);
	}
	thread_entry_rename(thread, comm);
	return thread;
}

struct thread_entry *task_table_add_thread(struct task_table *table, struct process_entry *process,
					   struct thread_id id, const char *comm,
					   struct thread_entry *creator)
{
	struct thread_entry *thread = add_entry(table, process, id.pid, id.tid, comm);

	if (thread)
		table->on_new_thread(table->context, thread, creator);
	return thread;
}

struct thread_entry *task_table_add_sum(struct task_table *table, struct process_entry *process,
					const char *name)
{
	return add_entry(table, process, NO_ID, NO_ID, name);
}

struct thread_entry *task_table_find_or_add(struct task_table *table, pid_t pid, pid_t tid)
{
	struct thread_entry *thread = task_table_thread(table, tid);
	struct process_entry *process;
	struct task_info info;

	if (thread && thread->process->pid == pid)
		return thread->is_replaced ? NULL : thread;
	process = task_table_process(table, pid);
	if (process && process->is_replaced)
		process = NULL;
	/* A scan of procfs misses threads that start or exit meanwhile. */
	if (table->target->kind != TARGET_CPUS &&
	    (tid == table->target->service_tid ||
	     !(process && process->is_whole && table->target->inherit)))
		return NULL;
	if (!tid)
		return task_table_add_thread(table, NULL, (struct thread_id){ 0, 0 }, "swapper",
					     NULL);

	if (thread_info(table->procfs, tid, &info))
		info = (struct task_info){ .comm = "(unknown)", .has_ended = true };
	thread = task_table_add_thread(table, process, (struct thread_id){ pid, tid }, info.comm,
				       NULL);
	if (thread && info.has_ended)
		task_table_end_thread(table, thread);
	return thread;
}

void thread_entry_rename(struct thread_entry *thread, const char *comm)
{
	struct program *program = &thread->process->program;

	snprintf(thread->comm, sizeof(thread->comm), "%s", comm);
	if (thread->tid != NO_ID && (thread->tid == thread->process->pid || !*program->comm))
		program_set_comm(program, comm);
}

void thread_entry_move(struct thread_entry *thread, struct process_entry *process)
{
	thread->process->entries--;
	thread->process = process;
	process->entries++;
}

void task_table_end_thread(struct task_table *table, struct thread_entry *thread)
{
	if (!thread->has_exited && thread->tid != NO_ID) {
		thread->process->living_threads--;
		idmap_remove(&table->decoder.tasks, thread->tid);
	}
	thread->has_exited = true;
}

void task_table_end_process(struct task_table *table, struct process_entry *process)
{
	process->is_replaced = true;
	for (size_t i = table->entries.count; process->living_threads && i--;) {
		struct thread_entry *thread = table->entries.items[i];

		if (thread->process == process && thread->tid != NO_ID)
			task_table_end_thread(table, thread);
	}
}

void task_table_free_entry(struct task_table *table, struct thread_entry *thread)
{
	struct process_entry *process = thread->process;

	clear_id(&table->threads, thread->tid, thread);
	if (process->exited_sum == thread)
		process->exited_sum = NULL;
	free(thread);
	if (--process->entries || process == &table->no_process)
		return;
	clear_id(&table->processes, process->pid, process);
	program_free(&process->program);
	free(process);
}

const struct caveat truncated_name_caveat = {
	HWT_STATUS_PARTIAL,
	"only the first 15 bytes of the name that the process was run by are known, so it may be "
	"another program; use --name as root, with tracefs"
};

bool program_may_be_called(const struct program *program, const char *name)
{
	const size_t length = COMM_SIZE - 1;

	return strlen(program->comm) == length && !strncmp(program->comm, name, length) &&
	       (!program->invoked || strncmp(program->comm, program->invoked, length) != 0);
}

bool task_table_wants(const struct task_table *table, const struct program *program)
{
	const string_vec *names = &table->target->programs;

	vec_for_each(name, names) {
		if (program_is(program, *name))
			return true;
	}
	return !names->count;
}

static struct thread_entry *living_thread(const struct task_table *table, pid_t tid)
{
	struct thread_entry *thread = task_table_thread(table, tid);

	return thread && !thread->has_exited ? thread : NULL;
}

static void note_fork(struct task_table *table, const struct task_record *record)
{
	const struct target *target = table->target;
	const struct thread_id id = { record->pid, record->tid };
	struct thread_entry *earlier = task_table_thread(table, id.tid);
	struct process_entry *earlier_process = task_table_process(table, id.tid);
	struct thread_entry *creator = NULL;
	struct thread_entry *thread;

	/* A scan may have added it already. Any other holder of the id has exited. */
	if (earlier && earlier->start_ticks && !earlier->has_exited &&
	    earlier->process->pid == id.pid &&
	    record->time_ns < table->scanned_ns + RECORD_DELAY_NS)
		return;
	if (earlier) {
		task_table_end_thread(table, earlier);
		earlier->is_replaced = true;
	}
	if (earlier_process)
		task_table_end_process(table, earlier_process);
	if (record->creator > 0 && (target->inherit || target->kind == TARGET_CPUS))
		creator = task_table_find_or_add(table, record->creator_pid, record->creator);
	if (!creator)
		return;

	thread = task_table_add_thread(table,
				       id.pid == creator->process->pid ? creator->process : NULL,
				       id, creator->comm, creator);
	if (thread && thread->process != creator->process) {
		program_copy(&thread->process->program, &creator->process->program);
		thread->process->is_fresh_fork = true;
		if (creator->process->caveat.reason == truncated_name_caveat.reason)
			thread->process->caveat = truncated_name_caveat;
	}
}

static void note_exec(struct task_table *table, const struct task_record *record, pid_t former_tid)
{
	const bool by_program = table->target->kind == TARGET_PROGRAMS;
	struct thread_entry *thread = living_thread(table, record->pid);
	struct pending_exec *exec;

	if (!thread && former_tid) {
		thread = living_thread(table, former_tid);
		if (thread)
			set_tid(table, thread, record->pid);
	}
	if (!thread && !by_program)
		return;
	exec = idmap_add(&table->execs, record->pid);
	if (exec) {
		snprintf(exec->comm, sizeof(exec->comm), "%s", record->name);
		*exec->executable = '\0';
	} else {
		table->failure = error_no_memory();
	}
	if (!by_program)
		thread_entry_rename(thread, record->name);
}

static bool may_want(const struct task_table *table, const struct program *program)
{
	vec_for_each(name, &table->target->programs) {
		if (program_may_be_called(program, *name))
			return true;
	}
	return task_table_wants(table, program);
}

/*
 * If the target is chosen by program, a process that executes another one gets new rows, or none.
 * Returns the thread that counts from now on.
 */
static struct thread_entry *change_rows(struct task_table *table, pid_t pid,
					const struct program *program)
{
	static const struct caveat mixed = {
		HWT_STATUS_PARTIAL, "what the process did just before an exec counts for the "
				    "program after it; run as root, with tracefs"
	};
	const bool is_wanted = may_want(table, program);
	struct thread_entry *thread = living_thread(table, pid);
	/* Without names every program has rows, so no count is lost or gained. */
	const bool is_mixed = table->mixes_counts_at_exec && table->target->programs.count;

	if (thread && !(is_wanted && (thread->process->is_fresh_fork ||
				      !strcmp(thread->process->program.comm, program->comm)))) {
		if (is_mixed)
			thread->process->caveat = mixed;
		task_table_end_process(table, thread->process);
		thread->is_replaced = true;
		thread = NULL;
	}
	if (!thread && is_wanted) {
		thread = task_table_add_thread(table, NULL, (struct thread_id){ pid, pid },
					       program->comm, NULL);
		if (thread && is_mixed)
			thread->process->caveat = mixed;
	}
	if (thread && !task_table_wants(table, program))
		thread->process->caveat = truncated_name_caveat;
	return thread;
}

static const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

void task_table_finish_exec(struct task_table *table, pid_t pid, const char *path)
{
	const bool by_program = table->target->kind == TARGET_PROGRAMS;
	const struct pending_exec *exec = idmap_find(&table->execs, pid);
	struct program program = { 0 };
	struct thread_entry *thread;

	if (!exec)
		return;
	program_set_comm(&program, exec->comm);
	program_set_executable(&program, exec->executable);
	idmap_remove(&table->execs, pid);
	if (by_program || strlen(program.comm) == COMM_SIZE - 1)
		program_read_invoked(&program, table->procfs, pid);
	if (path && (!program.invoked || !task_table_wants(table, &program))) {
		free(program.invoked);
		program.invoked = strdup(base_name(path));
	}

	thread = by_program ? change_rows(table, pid, &program) : living_thread(table, pid);
	if (!thread) {
		program_free(&program);
		return;
	}
	thread_entry_rename(thread, program.comm);
	program_free(&thread->process->program);
	thread->process->program = program;
	thread->process->is_fresh_fork = false;
}

/* The first PERF_RECORD_MMAP after an exec is the executable, with its name in full. */
static void note_map(struct task_table *table, const struct task_record *record)
{
	struct pending_exec *exec = idmap_find(&table->execs, record->pid);

	if (!exec || *exec->executable)
		return;
	snprintf(exec->executable, sizeof(exec->executable), "%s", base_name(record->name));
	if (!table->gets_exec_paths)
		task_table_finish_exec(table, record->pid, NULL);
}

void task_table_update(struct task_table *table, const struct task_event *event)
{
	const struct task_record *record = event->record;
	struct thread_entry *thread;

	if (record->tid <= 0)
		return;
	switch (record->kind) {
	case RECORD_FORK:
		note_fork(table, record);
		break;
	case RECORD_EXEC:
		note_exec(table, record, event->former_tid);
		break;
	case RECORD_MAP:
		note_map(table, record);
		break;
	case RECORD_RENAME:
		thread = living_thread(table, record->tid);
		if (thread)
			thread_entry_rename(thread, record->name);
		break;
	case RECORD_EXIT:
		thread = living_thread(table, record->tid);
		if (thread)
			task_table_end_thread(table, thread);
		if (record->tid == record->pid)
			idmap_remove(&table->execs, record->pid);
		break;
	default:
		break;
	}
}

void task_table_release(struct task_table *table)
{
	vec_free(&table->entries);
	idmap_free(&table->threads);
	idmap_free(&table->processes);
	idmap_free(&table->execs);
	task_decoder_release(&table->decoder);
}
