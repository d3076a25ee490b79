/* SPDX-License-Identifier: MIT */
/* Follows a target's threads by the kernel's switch records, and writes a recording of them. */
#include <sys/epoll.h>
#include <unistd.h>

#include "base/error.h"
#include "base/fork.h"
#include "base/options.h"
#include "count/exit_watch.h"
#include "count/workload.h"
#include "kernel/timer.h"
#include "machine/refusal.h"
#include "machine/topology.h"
#include "task/record_reader.h"
#include "trace/journal.h"
#include "trace/recording.h"

enum {
	/* It holds 10,000 switches. Less is taken where the limit on locked memory demands it. */
	RING_SIZE = 512 << 10,
	/* At most this much is lost if we are killed. */
	FLUSH_PERIOD_MS = 100,
	ANCHOR_PERIOD_MS = 10 * 1000,
	/* A thread that is born during the attach may go unannounced, and have children in turn. */
	ATTACH_ROUNDS = 4,
};

struct hwt_recorder {
	struct hwt_recorder_options options;
	struct machine machine;
	struct target target;
	struct record_reader reader;
	struct exit_watch exit_watch;
	struct journal journal;
	struct text pending;
	uint64_t anchored_ns;
	unsigned int generation;
	int epoll_fd;
	int timer_fd;
	bool is_over; /* it has finished, or a write has failed */
};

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
	if (err == -EPERM && recorder->reader.options.ring_size < RING_SIZE &&
	    recorder->reader.rings.count)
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
		int err;

		if (journal_knows(&recorder->journal, thread->tid))
			continue;
		if (recorder->target.kind != TARGET_WORKLOAD &&
		    (thread_info(recorder->machine.procfs, thread->tid, &info) || info.has_ended))
			continue;
		err = record_reader_follow(&recorder->reader, thread->tid);
		if (err && err != -ESRCH)
			return explain_refusal(recorder, thread->tid, err);
		/* A workload's exec introduces it. */
		if (!err && recorder->target.kind != TARGET_WORKLOAD)
			journal_add(&recorder->journal, thread->pid, thread->tid, &info);
		added += !err;
	}
	return added;
}

static int follow_target(struct hwt_recorder *recorder)
{
	struct record_reader_options options = {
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
	record_reader_init(&recorder->reader, &options);
	result = follow_new_threads(recorder);
	if (!result && recorder->target.named.count)
		return target_missing(&recorder->target.named.items[0]);

	for (int round = 0; result > 0 && recorder->target.named.count && round < ATTACH_ROUNDS;
	     round++) {
		result = target_relist(&recorder->target, &recorder->machine);
		record_reader_drain(&recorder->reader, journal_note, &recorder->journal);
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
	journal_init(&recorder->journal, &recorder->pending);
	recording_add_anchor(&recorder->pending);
	recorder->journal.latest_ns = recorder->anchored_ns = perf_now_ns();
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
		err = target_resolve(&recorder->target, &recorder->machine, &target);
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
	/* A thread that could not be looked at would be left out without a word. */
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
	record_reader_skip_ended(&recorder->reader);
	record_reader_drain(&recorder->reader, journal_note, &recorder->journal);
	return 0;
}

int hwt_recorder_service(struct hwt_recorder *recorder)
{
	int err = take_records(recorder);

	if (!err)
		err = journal_flush(&recorder->journal, &recorder->pending);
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

	if (err)
		return err;
	recorder->is_over = true;
	journal_settle_losses(&recorder->journal, record_reader_count_lost(&recorder->reader));
	journal_end(&recorder->journal, perf_now_ns());
	err = journal_flush(&recorder->journal, &recorder->pending);
	recording_add_anchor(&recorder->pending);
	recording_add_block(&recorder->pending, BLOCK_END, NULL, 0);
	return err ? err : write_pending(recorder);
}

uint64_t hwt_recorder_count(const struct hwt_recorder *recorder, enum hwt_recorder_count what)
{
	const struct journal *journal = &recorder->journal;

	return (size_t)what < ARRAY_SIZE(journal->counts) ? journal->counts[what] : 0;
}

void hwt_recorder_close(struct hwt_recorder *recorder)
{
	if (!recorder || fork_is_child_of(recorder->generation))
		return;
	record_reader_release(&recorder->reader);
	exit_watch_release(&recorder->exit_watch);
	journal_release(&recorder->journal);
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
