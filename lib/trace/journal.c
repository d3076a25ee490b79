/* SPDX-License-Identifier: MIT */
#include "trace/journal.h"

#include <stdio.h>

#include "trace/recording.h"

enum series {
	SWITCH_IN,
	SWITCH_OUT,
	MIGRATION,
};

enum presence {
	OFF_CPU,
	ON_CPU,
	/* It was there before us, and has not switched since. */
	ASLEEP_SO_FAR,
	RUNNABLE_SO_FAR,
};

struct thread {
	struct recorded_thread entry;
	int cpu; /* where it last ran, or -1 */
	enum presence presence;
	bool is_in_exec; /* it has its new name, but has mapped no code yet */
};

void journal_init(struct journal *journal, struct text *out)
{
	*journal = (struct journal){ .threads = IDMAP_OF(struct thread) };
	recording_add_series(out, SWITCH_IN, RECORDED_SWITCH_IN, "switch-in");
	recording_add_series(out, SWITCH_OUT, RECORDED_SWITCH_OUT, "switch-out");
	recording_add_series(out, MIGRATION, RECORDED_MIGRATION, "migration");
}

bool journal_knows(const struct journal *journal, pid_t tid)
{
	return idmap_find(&journal->threads, tid);
}

static void publish(struct journal *journal, const struct thread *thread)
{
	journal->failed |= vec_push(&journal->entries, thread->entry) != 0;
}

static void rename_thread(struct journal *journal, struct thread *thread, const char *comm)
{
	snprintf(thread->entry.comm, sizeof(thread->entry.comm), "%s", comm);
	publish(journal, thread);
}

/* It moves the other threads. */
static struct thread *add_thread(struct journal *journal, pid_t pid, pid_t tid, const char *comm)
{
	struct thread *thread = idmap_add(&journal->threads, tid);

	if (!thread) {
		journal->failed = true;
		return NULL;
	}
	*thread = (struct thread){
		.entry = { (uint32_t)journal->counts[HWT_RECORDER_THREADS]++, pid, tid, -1, "" },
		.cpu = -1,
	};
	rename_thread(journal, thread, comm);
	return thread;
}

void journal_add(struct journal *journal, pid_t pid, pid_t tid, const struct task_info *info)
{
	struct thread *thread = add_thread(journal, pid, tid, info->comm);

	if (thread) {
		thread->cpu = info->cpu;
		thread->presence = info->is_runnable ? RUNNABLE_SO_FAR : ASLEEP_SO_FAR;
	}
}

/* A CPU may write a record a moment after it took the time, when later ones have been read. */
static void add_point(struct journal *journal, const struct thread *thread, uint64_t ns,
		      enum series series, int64_t value)
{
	if (ns > journal->latest_ns)
		journal->latest_ns = ns;
	journal->failed |=
		vec_push(&journal->points,
			 (struct recorded_point){ journal->latest_ns, thread->entry.source, series,
						  value }) != 0;
}

static void switch_in(struct journal *journal, struct thread *thread, uint64_t ns, int cpu)
{
	/* A thread that was born during the attach may be told of twice. */
	if (thread->presence == ON_CPU && thread->cpu == cpu)
		return;
	if (thread->cpu >= 0 && thread->cpu != cpu) {
		add_point(journal, thread, ns, MIGRATION, (int64_t)thread->cpu << 32 | cpu);
		journal->counts[HWT_RECORDER_MIGRATIONS]++;
	}
	add_point(journal, thread, ns, SWITCH_IN, cpu);
	thread->cpu = cpu;
	thread->presence = ON_CPU;
}

static bool switch_out(struct journal *journal, struct thread *thread, uint64_t ns, int cpu,
		       bool was_preempted)
{
	if (thread->presence == OFF_CPU)
		return false;
	if (thread->presence != ON_CPU) {
		thread->entry.first_cpu = cpu;
		publish(journal, thread);
	}
	add_point(journal, thread, ns, SWITCH_OUT,
		  cpu | (was_preempted ? HWT_SWITCH_PREEMPTED : 0));
	thread->cpu = cpu;
	thread->presence = OFF_CPU;
	return true;
}

static void note_loss(struct journal *journal, const struct task_record *record)
{
	struct thread *thread;
	size_t cursor = 0;

	/* The feed warns of a full ring, and the kernel gives the number when there is room again.
	 */
	journal->counts[HWT_RECORDER_GAPS] += !record->lost || !journal->counts[HWT_RECORDER_GAPS];
	journal->counts[HWT_RECORDER_LOST] += record->lost;
	journal->failed |= vec_push(&journal->losses,
				    (struct recorded_loss){ record->time_ns, record->lost }) != 0;
	/* Where a thread was before the gap says nothing about where it came from. */
	while ((thread = idmap_next(&journal->threads, &cursor))) {
		thread->is_in_exec = false;
		if (record->lost)
			thread->cpu = -1;
	}
}

/* A thread that execs takes the id of its process's first thread, which has ended by then. */
static void end_former_id(struct journal *journal, const struct task_record *record)
{
	struct thread *thread;
	size_t cursor = 0;

	while ((thread = idmap_next(&journal->threads, &cursor))) {
		if (thread->entry.pid == record->pid) {
			switch_out(journal, thread, record->time_ns, record->cpu, false);
			idmap_remove(&journal->threads, thread->entry.tid);
			return;
		}
	}
}

static void note_fork(struct journal *journal, const struct task_record *record)
{
	const struct thread *creator = idmap_find(&journal->threads, record->creator);
	const struct recorded_thread parent =
		creator ? creator->entry : (struct recorded_thread){ 0 };

	if (!journal_knows(journal, record->tid))
		add_thread(journal, record->pid, record->tid, parent.comm);
}

void journal_note(void *context, const struct task_record *record)
{
	struct journal *journal = context;
	struct thread *thread;

	if (record->kind == RECORD_LOST)
		note_loss(journal, record);
	if (record->kind == RECORD_FORK)
		note_fork(journal, record);
	if (record->kind == RECORD_LOST || record->kind == RECORD_FORK || record->tid <= 0)
		return;

	thread = idmap_find(&journal->threads, record->tid);
	if (!thread && record->kind == RECORD_EXEC)
		end_former_id(journal, record);
	/* Otherwise its birth was lost. */
	if (!thread && (record->kind == RECORD_EXEC ||
			(record->kind == RECORD_SWITCH_IN && journal->counts[HWT_RECORDER_GAPS])))
		thread = add_thread(journal, record->pid, record->tid, "");
	if (!thread)
		return;

	if (record->kind == RECORD_EXEC || record->kind == RECORD_RENAME)
		rename_thread(journal, thread, record->name);
	if (record->kind == RECORD_EXEC || record->kind == RECORD_MAP)
		thread->is_in_exec = record->kind == RECORD_EXEC;
	if (record->kind == RECORD_SWITCH_IN ||
	    (record->kind == RECORD_EXEC && thread->presence == OFF_CPU))
		switch_in(journal, thread, record->time_ns, record->cpu);
	if (record->kind == RECORD_SWITCH_OUT)
		journal->counts[HWT_RECORDER_SWITCHES] += switch_out(
			journal, thread, record->time_ns, record->cpu, record->was_preempted);
	if (record->kind == RECORD_EXIT) {
		journal->counts[HWT_RECORDER_DROPPED] += thread->is_in_exec;
		switch_out(journal, thread, record->time_ns, record->cpu, false);
		idmap_remove(&journal->threads, record->tid);
	}
}

void journal_settle_losses(struct journal *journal, uint64_t lost_in_all)
{
	const uint64_t told = journal->counts[HWT_RECORDER_LOST];

	if (lost_in_all > told)
		note_loss(journal, &(struct task_record){ .time_ns = journal->latest_ns,
							  .lost = lost_in_all - told });
}

void journal_end(struct journal *journal, uint64_t now_ns)
{
	struct thread *thread;
	size_t cursor = 0;

	while ((thread = idmap_next(&journal->threads, &cursor))) {
		if (thread->cpu >= 0 && thread->presence != ASLEEP_SO_FAR)
			switch_out(journal, thread, now_ns, thread->cpu, false);
	}
}

int journal_flush(struct journal *journal, struct text *out)
{
	recording_add_entries(out, BLOCK_THREADS, journal->entries.items, journal->entries.count,
			      sizeof(struct recorded_thread));
	recording_add_entries(out, BLOCK_POINTS, journal->points.items, journal->points.count,
			      sizeof(struct recorded_point));
	recording_add_entries(out, BLOCK_LOSS, journal->losses.items, journal->losses.count,
			      sizeof(struct recorded_loss));
	journal->entries.count = journal->points.count = journal->losses.count = 0;
	return journal->failed ? error_no_memory() : text_check(out);
}

void journal_release(struct journal *journal)
{
	idmap_free(&journal->threads);
	vec_free(&journal->entries);
	vec_free(&journal->points);
	vec_free(&journal->losses);
}
