/* SPDX-License-Identifier: MIT */
/* Follows a target's threads by the kernel's switch records, and writes a recording of them. */
#include <stdio.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/error.h"
#include "base/fork.h"
#include "base/options.h"
#include "count/workload.h"
#include "kernel/timer.h"
#include "machine/process.h"
#include "machine/refusal.h"
#include "machine/topology.h"
#include "task/decoder.h"
#include "task/exit_watch.h"
#include "trace/recording.h"

enum {
	/* It holds 10,000 switches. It is reduced if RLIMIT_MEMLOCK demands that. */
	RING_SIZE = 512 << 10,
	/* At most this much is lost if we are killed. */
	FLUSH_PERIOD_MS = 100,
	ANCHOR_PERIOD_MS = 10 * 1000,
	/* A thread created during the attach may have no record, nor may its children. */
	ATTACH_ROUNDS = 4,
};

enum switch_series {
	SWITCH_IN,
	SWITCH_OUT,
	MIGRATION,
};

/* A living thread, in the decoder. */
struct traced_thread {
	struct task_state state;
	struct recorded_thread entry;
	bool was_asleep; /* when the recorder attached to it */
};

struct hwt_recorder {
	struct hwt_recorder_options options;
	struct machine machine;
	struct target target;
	struct task_decoder decoder;
	struct exit_watch exit_watch;
	uint64_t counts[HWT_RECORDER_DROPPED + 1];

	/* What is still to be written. */
	VEC(struct recorded_thread) entries;
	VEC(struct recorded_point) points;
	VEC(struct recorded_loss) losses;
	VEC(struct recorded_sleeper) sleepers;
	struct text pending;

	uint64_t latest_ns; /* of the last point */
	uint64_t anchored_ns;
	unsigned int generation;
	int epoll_fd;
	int timer_fd;
	bool is_out_of_memory;
	bool is_over; /* it has finished, or a write has failed */
};

static void add_entry(struct hwt_recorder *recorder, const struct traced_thread *thread)
{
	recorder->is_out_of_memory |= vec_push(&recorder->entries, thread->entry) != 0;
}

static void rename_thread(struct hwt_recorder *recorder, struct traced_thread *thread,
			  const char *comm)
{
	snprintf(thread->entry.comm, sizeof(thread->entry.comm), "%s", comm);
	add_entry(recorder, thread);
}

/* Makes the thread a new source of points. */
static void start_thread(struct hwt_recorder *recorder, struct traced_thread *thread,
			 const char *comm)
{
	thread->entry =
		(struct recorded_thread){ (uint32_t)recorder->counts[HWT_RECORDER_THREADS]++,
					  thread->state.pid, thread->state.tid, -1, "" };
	thread->was_asleep = false;
	rename_thread(recorder, thread, comm);
}

/* For a thread without a PERF_RECORD_FORK. It moves the other threads. */
static struct traced_thread *add_thread(struct hwt_recorder *recorder, struct thread_id id,
					const char *comm, int cpu)
{
	struct traced_thread *thread = (void *)task_decoder_add(&recorder->decoder, id.pid, id.tid);

	recorder->is_out_of_memory |= !thread;
	if (thread) {
		thread->state.cpu = cpu;
		start_thread(recorder, thread, comm);
	}
	return thread;
}

/* A CPU may write a record a moment after it took the time, when later ones have been read. */
static void add_point(struct hwt_recorder *recorder, const struct traced_thread *thread,
		      uint64_t ns, enum switch_series series, int64_t value)
{
	if (ns > recorder->latest_ns)
		recorder->latest_ns = ns;
	recorder->is_out_of_memory |=
		vec_push(&recorder->points,
			 (struct recorded_point){ recorder->latest_ns, thread->entry.source, series,
						  value }) != 0;
}

static void switch_in(struct hwt_recorder *recorder, const struct traced_thread *thread,
		      const struct task_event *event)
{
	const struct task_record *record = event->record;

	if (event->migrated_from >= 0) {
		add_point(recorder, thread, record->time_ns, MIGRATION,
			  (int64_t)event->migrated_from << 32 | record->cpu);
		recorder->counts[HWT_RECORDER_MIGRATIONS]++;
	}
	add_point(recorder, thread, record->time_ns, SWITCH_IN, record->cpu);
}

static void switch_out(struct hwt_recorder *recorder, struct traced_thread *thread,
		       enum task_run_state previous, const struct task_record *record)
{
	const bool was_preempted = record->kind == RECORD_SWITCH_OUT && record->was_preempted;

	if (previous == TASK_OFF_CPU)
		return;
	/* It has been on this CPU since the recording began. */
	if (previous == TASK_RUN_UNKNOWN) {
		thread->entry.first_cpu = record->cpu;
		add_entry(recorder, thread);
	}
	add_point(recorder, thread, record->time_ns, SWITCH_OUT,
		  record->cpu | (was_preempted ? HWT_SWITCH_PREEMPTED : 0));
}

static void note_loss(struct hwt_recorder *recorder, uint64_t ns, uint64_t lost)
{
	struct task_state *task;
	size_t cursor = 0;

	/* The decoder reports a full ring first. PERF_RECORD_LOST follows once there is room. */
	recorder->counts[HWT_RECORDER_GAPS] += !lost || !recorder->counts[HWT_RECORDER_GAPS];
	recorder->counts[HWT_RECORDER_LOST] += lost;
	recorder->is_out_of_memory |=
		vec_push(&recorder->losses, (struct recorded_loss){ ns, lost }) != 0;
	/* A thread's CPU before the gap is not the origin of its next migration. */
	while (lost && (task = idmap_next(&recorder->decoder.tasks, &cursor)))
		task->cpu = -1;
}

static void note_exec(struct hwt_recorder *recorder, struct traced_thread *thread,
		      const struct task_event *event)
{
	if (event->former_tid)
		switch_out(recorder, thread, event->previous_state, event->record);
	if (event->is_new)
		start_thread(recorder, thread, "");
	rename_thread(recorder, thread, event->record->name);
	if (event->is_new || event->previous_state == TASK_OFF_CPU)
		switch_in(recorder, thread, event);
}

static void visit(void *context, const struct task_event *event)
{
	struct hwt_recorder *recorder = context;
	const struct task_record *record = event->record;
	const struct traced_thread *creator = (const void *)event->creator;
	struct traced_thread *thread = (void *)event->task;

	if (record->kind == RECORD_LOST)
		note_loss(recorder, record->time_ns, record->lost);
	/* Its PERF_RECORD_FORK was lost. */
	if (!thread && record->kind == RECORD_SWITCH_IN && record->tid > 0 &&
	    recorder->counts[HWT_RECORDER_GAPS]) {
		thread = add_thread(recorder, (struct thread_id){ record->pid, record->tid }, "",
				    record->cpu);
		if (thread)
			thread->state.run_state = TASK_ON_CPU;
	}
	recorder->is_out_of_memory |= event->is_new && !thread;
	if (!thread || event->is_duplicate)
		return;

	if (record->kind == RECORD_FORK && event->is_new)
		start_thread(recorder, thread, creator ? creator->entry.comm : "");
	else if (record->kind == RECORD_EXEC)
		note_exec(recorder, thread, event);
	else if (record->kind == RECORD_RENAME)
		rename_thread(recorder, thread, record->name);
	else if (record->kind == RECORD_SWITCH_IN)
		switch_in(recorder, thread, event);
	else if (record->kind == RECORD_SWITCH_OUT || record->kind == RECORD_EXIT)
		switch_out(recorder, thread, event->previous_state, record);
	recorder->counts[HWT_RECORDER_SWITCHES] += record->kind == RECORD_SWITCH_OUT;
	recorder->counts[HWT_RECORDER_DROPPED] += event->dropped_events;
}

/* No switch tells of the sleep before a thread's first one, or after its last. */
static void add_sleeper(struct hwt_recorder *recorder, const struct traced_thread *thread,
			uint64_t ns, bool is_at_end)
{
	const struct recorded_sleeper sleeper = { ns, thread->entry.source, is_at_end };

	recorder->is_out_of_memory |= vec_push(&recorder->sleepers, sleeper) != 0;
}

static void end_threads(struct hwt_recorder *recorder)
{
	struct task_record record = { .time_ns = perf_now_ns() };
	struct traced_thread *thread;
	size_t cursor = 0;

	while ((thread = idmap_next(&recorder->decoder.tasks, &cursor))) {
		record.cpu = thread->state.cpu;
		if (thread->state.run_state == TASK_OFF_CPU ||
		    (thread->state.run_state != TASK_ON_CPU && thread->was_asleep))
			add_sleeper(recorder, thread, record.time_ns, true);
		else if (record.cpu >= 0)
			switch_out(recorder, thread, thread->state.run_state, &record);
	}
}

static int add_blocks(struct hwt_recorder *recorder)
{
	struct text *out = &recorder->pending;

	recording_add_entries(out, BLOCK_THREADS, recorder->entries.items, recorder->entries.count,
			      sizeof(struct recorded_thread));
	recording_add_entries(out, BLOCK_POINTS, recorder->points.items, recorder->points.count,
			      sizeof(struct recorded_point));
	recording_add_entries(out, BLOCK_LOSS, recorder->losses.items, recorder->losses.count,
			      sizeof(struct recorded_loss));
	recording_add_entries(out, BLOCK_SLEEPERS, recorder->sleepers.items,
			      recorder->sleepers.count, sizeof(struct recorded_sleeper));
	recorder->sleepers.count = 0;
	recorder->entries.count = recorder->points.count = recorder->losses.count = 0;
	return recorder->is_out_of_memory ? error_no_memory() : text_check(out);
}

static int explain_refusal(struct hwt_recorder *recorder, pid_t tid, int err)
{
	const union perf_attr dummy = { .attr = { .type = PERF_TYPE_SOFTWARE,
						  .config = PERF_COUNT_SW_DUMMY,
						  .exclude_kernel = 1 } };
	const struct refused_open open = { .code = -err, .attr = &dummy, .pid = tid, .cpu = -1 };

	if (err == -ENOMEM)
		return error_no_memory();
	if (err == -EMFILE)
		return error_set(EMFILE, "too few file descriptors: recording takes one for each "
					 "thread on each CPU; raise ulimit -n");
	if (err == -EPERM && recorder->decoder.options.ring_size < RING_SIZE &&
	    recorder->decoder.rings.count)
		return error_set(EPERM, "too little locked memory for a ring on each CPU; "
					"raise ulimit -l");
	return error_set(-err, "cannot record thread %d: %s", tid,
			 refusal_diagnose(&recorder->machine, &open).reason);
}

/* Returns how many threads were new. */
static int follow_new_threads(struct hwt_recorder *recorder)
{
	int added = 0;

	vec_for_each(thread, &recorder->target.threads) {
		struct task_info info = { 0 };
		struct traced_thread *traced = NULL;
		int err;

		if (idmap_find(&recorder->decoder.tasks, thread->tid))
			continue;
		if (recorder->target.kind != TARGET_WORKLOAD &&
		    (thread_info(recorder->machine.procfs, thread->tid, &info) || info.has_ended))
			continue;
		err = task_decoder_follow(&recorder->decoder, thread->tid);
		if (err && err != -ESRCH)
			return explain_refusal(recorder, thread->tid, err);
		/* A workload is added by the record of its exec. */
		if (!err && recorder->target.kind != TARGET_WORKLOAD)
			traced = add_thread(recorder, *thread, info.comm, info.cpu);
		if (traced && !info.is_runnable) {
			traced->was_asleep = true;
			add_sleeper(recorder, traced, recorder->anchored_ns, false);
		}
		added += !err;
	}
	return added;
}

static int follow_target(struct hwt_recorder *recorder)
{
	struct task_decoder_options options = {
		.ring_size = RING_SIZE,
		.switches = true,
		.counts_lost = true,
		.inherit = true,
		.enable_on_exec = recorder->target.kind == TARGET_WORKLOAD,
		.epoll_fd = recorder->epoll_fd,
	};
	int result = topology_online(&recorder->machine, &options.cpus);

	if (result)
		return result;
	task_decoder_init(&recorder->decoder, sizeof(struct traced_thread));
	recorder->decoder.options = options;
	result = follow_new_threads(recorder);
	if (!result && recorder->target.named.count)
		return target_missing(&recorder->target.named.items[0]);

	for (int round = 0; result > 0 && recorder->target.named.count && round < ATTACH_ROUNDS;
	     round++) {
		result = target_relist(&recorder->target, &recorder->machine);
		task_decoder_drain(&recorder->decoder, visit, recorder);
		if (result > 0)
			result = follow_new_threads(recorder);
	}
	return result < 0 ? result : 0;
}

static void begin_recording(struct hwt_recorder *recorder)
{
	recording_add_header(&recorder->pending);
	if (recorder->options.about)
		recording_add_about(&recorder->pending, recorder->options.about);
	recording_add_cpus(&recorder->pending, &recorder->machine);
	recording_add_series(&recorder->pending, SWITCH_IN, RECORDED_SWITCH_IN, "switch-in");
	recording_add_series(&recorder->pending, SWITCH_OUT, RECORDED_SWITCH_OUT, "switch-out");
	recording_add_series(&recorder->pending, MIGRATION, RECORDED_MIGRATION, "migration");
	recording_add_anchor(&recorder->pending);
	recorder->latest_ns = recorder->anchored_ns = perf_now_ns();
}

static int open_recorder(struct hwt_recorder *recorder)
{
	const struct hwt_counters_options target = {
		.pids = recorder->options.pids,
		.pid_count = recorder->options.pid_count,
		.workload = recorder->options.workload,
	};
	int err = machine_init(&recorder->machine, NULL, NULL);

	if (!err)
		err = workload_check_unstarted(target.workload);
	if (!err)
		err = target_resolve(&recorder->target, &recorder->machine, &target,
				     target.workload ? target.workload->pid : 0);
	if (err)
		return err;
	recorder->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (recorder->epoll_fd < 0)
		return error_from_errno("cannot open the recorder");
	recorder->timer_fd = timer_open(recorder->epoll_fd);
	if (recorder->timer_fd < 0)
		return recorder->timer_fd;
	timer_set(recorder->timer_fd, 1);

	begin_recording(recorder);
	err = follow_target(recorder);
	if (!err && recorder->target.kind == TARGET_ATTACHED)
		err = exit_watch_open(&recorder->exit_watch, &recorder->target,
				      recorder->machine.procfs, recorder->epoll_fd);
	return err;
}

int hwt_recorder_open(const struct hwt_recorder_options *options, struct hwt_recorder **recorder)
{
	const unsigned int mark = shortage_mark();
	struct hwt_recorder *made = calloc(1, sizeof(*made));
	int err;

	if (!made)
		return error_no_memory();
	made->generation = fork_generation();
	made->epoll_fd = made->timer_fd = -1;
	err = options_copy(&made->options, sizeof(made->options), options);
	if (!err && !made->options.write)
		err = error_set(EINVAL, "the recorder's options lack a function to write with");
	if (!err)
		err = workload_check_fork(made->options.workload);
	if (!err)
		err = open_recorder(made);
	/* A thread that procfs could not be read for would be left out silently. */
	err = err ?: shortage_check(mark, 0);
	if (err)
		hwt_recorder_close(made);
	else
		*recorder = made;
	return err;
}

int hwt_recorder_fd(const struct hwt_recorder *recorder)
{
	return fork_check(recorder->generation, "recorder") ?: recorder->epoll_fd;
}

static int write_pending(struct hwt_recorder *recorder)
{
	struct text *pending = &recorder->pending;
	int err = text_check(pending);

	if (!err && pending->length) {
		error_describe("cannot write the recording");
		err = recorder->options.write(recorder->options.write_data, pending->bytes,
					      pending->length);
	}
	text_truncate(pending, 0);
	recorder->is_over |= err != 0;
	return err;
}

static int take_records(struct hwt_recorder *recorder)
{
	if (fork_check(recorder->generation, "recorder"))
		return -ECHILD;
	if (recorder->is_over)
		return error_set(ESHUTDOWN, "the recording is over; close the recorder");
	timer_set(recorder->timer_fd, FLUSH_PERIOD_MS * NS_PER_MS);
	task_decoder_skip_ended(&recorder->decoder);
	task_decoder_drain(&recorder->decoder, visit, recorder);
	return 0;
}

int hwt_recorder_service(struct hwt_recorder *recorder)
{
	int err = take_records(recorder);

	if (!err)
		err = add_blocks(recorder);
	if (err)
		return err;
	if (perf_now_ns() - recorder->anchored_ns > ANCHOR_PERIOD_MS * NS_PER_MS) {
		recording_add_anchor(&recorder->pending);
		recorder->anchored_ns = perf_now_ns();
	}
	err = write_pending(recorder);
	if (err)
		return err;
	return recorder->target.kind == TARGET_ATTACHED &&
	       exit_watch_all_ended(&recorder->exit_watch);
}

int hwt_recorder_finish(struct hwt_recorder *recorder)
{
	int err = take_records(recorder);
	uint64_t lost;

	if (err)
		return err;
	recorder->is_over = true;
	/* PERF_RECORD_LOST is written only with a later record, and there may have been none. */
	lost = task_decoder_count_lost(&recorder->decoder);
	if (lost > recorder->counts[HWT_RECORDER_LOST])
		note_loss(recorder, recorder->latest_ns,
			  lost - recorder->counts[HWT_RECORDER_LOST]);
	end_threads(recorder);
	err = add_blocks(recorder);
	recording_add_anchor(&recorder->pending);
	recording_add_block(&recorder->pending, BLOCK_END, NULL, 0);
	return err ? err : write_pending(recorder);
}

uint64_t hwt_recorder_count(const struct hwt_recorder *recorder, enum hwt_recorder_count what)
{
	return (size_t)what < ARRAY_SIZE(recorder->counts) ? recorder->counts[what] : 0;
}

void hwt_recorder_close(struct hwt_recorder *recorder)
{
	if (!recorder || fork_is_child_of(recorder->generation))
		return;
	task_decoder_release(&recorder->decoder);
	exit_watch_release(&recorder->exit_watch);
	vec_free(&recorder->entries);
	vec_free(&recorder->points);
	vec_free(&recorder->losses);
	vec_free(&recorder->sleepers);
	text_free(&recorder->pending);
	if (recorder->timer_fd >= 0)
		close(recorder->timer_fd);
	if (recorder->epoll_fd >= 0)
		close(recorder->epoll_fd);
	target_release(&recorder->target);
	if (recorder->machine.sysfs)
		machine_release(&recorder->machine);
	free(recorder);
}
