/* SPDX-License-Identifier: MIT */
#include "count/backends/per_thread.h"

#include <unistd.h>

#include "kernel/timer.h"

enum {
	RING_SIZE = 128 << 10,
	/* Records need an event for each thread and CPU. Beyond this many, polling is cheaper. */
	MAX_RECORD_EVENTS = 1 << 16,
	NAME_POLL_MS = 10,
	ALL_POLL_MS = 250,
	/* The pause after a round of polling is this many times as long as the round. */
	POLL_DUTY = 30,
};

static const char polling_remark[] = "new processes are found by polling, so a short one may be "
				     "missed; root misses nothing";

static void poll_tasks(struct per_thread *backend)
{
	const uint64_t least_ns =
		(backend->tracker.target->programs.count ? NAME_POLL_MS : ALL_POLL_MS) * NS_PER_MS;
	const uint64_t start_ns = timer_thread_cpu_ns();
	uint64_t pause_ns;

	proc_scan_all(&backend->tracker.scan, true);
	attach_new_roots(backend);
	/* A thread's switches leave procfs at its exit, so read a named program's at each poll. */
	if (backend->needs_switches && backend->tracker.is_counting &&
	    backend->tracker.target->programs.count) {
		vec_for_each(thread, &backend->tracker.tasks.entries) {
			if ((*thread)->own && !(*thread)->has_exited &&
			    !(*thread)->process->is_denied)
				thread_counters_poll_switches(backend, *thread, true);
		}
	}
	pause_ns = (timer_thread_cpu_ns() - start_ns) * POLL_DUTY;
	if (pause_ns < least_ns || backend->tracker.scan.number == 1)
		pause_ns = least_ns;
	backend->poll_at_ns = perf_now_ns() + pause_ns;
	timer_set(backend->timer_fd, pause_ns);
}

/* A thread whose clock has stopped cannot run again without a switch record. */
static bool is_known_to_sleep(const struct per_thread *backend, const struct thread_entry *thread)
{
	return thread->own->is_asleep && !thread->has_exited && backend->has_records &&
	       backend->needs_switches && !backend->tracker.has_lost;
}

/* Closes the counters of a thread that has exited, so that descriptors do not pile up. */
static void read_own(struct per_thread *backend, struct thread_entry *thread)
{
	struct thread_counters *own = thread->own;
	const uint64_t before_ns = own->set.clock_ns;
	bool may_have_run;

	if (own->is_closed || thread->process->is_denied)
		return;
	group_set_read(&own->set);
	may_have_run = !own->set.has_clock || own->set.clock_ns != before_ns;
	own->is_asleep = !may_have_run && backend->tracker.is_counting;
	if (!backend->has_records && may_have_run && backend->needs_switches &&
	    backend->tracker.is_counting)
		thread_counters_poll_switches(backend, thread, true);
	if (!backend->has_records && may_have_run && backend->has_own_counters &&
	    !thread->has_exited) {
		struct task_info info;

		if (!thread_info(backend->tracker.tasks.procfs, thread->tid, &info))
			thread_entry_rename(thread, info.comm);
	}
	if (thread->has_exited) {
		group_set_close(&own->set);
		own->is_closed = true;
	}
}

/* A process that has exited, or has executed another program, is counted no further. */
static void close_ended(struct per_thread *backend)
{
	for (size_t i = 0;
	     backend->tracker.target->kind == TARGET_PROGRAMS && i < backend->inherited.count;
	     i++) {
		struct inherited_total *inherited = backend->inherited.items[i];

		if (inherited->process->living_threads)
			continue;
		inherited_total_read(backend, inherited);
		inherited_total_close(inherited);
	}
	vec_for_each(thread, &backend->tracker.tasks.entries) {
		if ((*thread)->own && (*thread)->has_exited)
			read_own(backend, *thread);
	}
}

static void update_tasks(struct per_thread *backend)
{
	const size_t known = backend->tracker.tasks.entries.count;

	if (backend->has_records) {
		task_decoder_skip_ended(&backend->tracker.tasks.decoder);
		exit_rings_begin(backend);
		attach_drain_records(backend);
		exit_rings_drain(backend);
		backend->new_threads += backend->has_own_counters
						? backend->tracker.tasks.entries.count - known
						: 0;
	} else if (perf_now_ns() >= backend->poll_at_ns) {
		poll_tasks(backend);
		backend->new_threads = SIZE_MAX;
	}
	/* This walks all the entries, so it waits until that cost is amortised. */
	if (backend->new_threads > backend->tracker.tasks.entries.count / 64) {
		close_ended(backend);
		backend->new_threads = 0;
	}
}

static void service(void *state)
{
	const unsigned int mark = shortage_mark();
	struct per_thread *backend = state;

	update_tasks(backend);
	tracker_finish_service(&backend->tracker, mark);
}

static void enable_counters(struct per_thread *backend, bool enabled)
{
	backend->paused_ns = enabled ? UINT64_MAX : perf_now_ns();
	for (size_t i = 0; !enabled && i < backend->inherited.count; i++)
		inherited_total_enable(backend, backend->inherited.items[i], false);
	/* A thread that was created just now is in the total, so it must be known. */
	if (!enabled && backend->has_records)
		update_tasks(backend);
	vec_for_each(thread, &backend->tracker.tasks.entries) {
		if (!(*thread)->own || (*thread)->own->is_closed || (*thread)->process->is_denied)
			continue;
		group_set_enable(&(*thread)->own->set, enabled);
		if (backend->needs_switches && !backend->has_records)
			thread_counters_poll_switches(backend, *thread, !enabled);
	}
	for (size_t i = 0; enabled && i < backend->inherited.count; i++)
		inherited_total_enable(backend, backend->inherited.items[i], true);
	if (enabled)
		backend->resumed_ns = perf_now_ns();
}

static void enable(void *state, bool enabled, bool is_run_start)
{
	struct per_thread *backend = state;

	service(backend);
	if (!(is_run_start && backend->tracker.context->starts_at_exec))
		enable_counters(backend, enabled);
	backend->tracker.is_counting = enabled;
}

static void free_thread_counters(struct thread_entry *thread)
{
	group_set_close(&thread->own->set);
	thread->own->inherited->thread_count--;
	free(thread->own->exit_counts);
	free(thread->own);
	thread->own = NULL;
}

static void remove_reported(struct per_thread *backend)
{
	size_t kept = 0;

	vec_for_each(thread, &backend->tracker.tasks.entries) {
		if ((*thread)->own && (*thread)->was_exit_reported) {
			inherited_total_keep_removed((*thread)->own->inherited, *thread);
			free_thread_counters(*thread);
		}
	}
	vec_for_each(at, &backend->inherited) {
		struct inherited_total *inherited = *at;

		/* An attached process may have descendants after its known threads have exited. */
		if (!inherited->thread_count && backend->tracker.target->kind == TARGET_PROGRAMS) {
			inherited_total_free(backend, inherited);
			continue;
		}
		if (inherited->uncredited && inherited->uncredited->was_exit_reported) {
			inherited_total_keep_removed(inherited, inherited->uncredited);
			inherited->uncredited = NULL;
		}
		if (!inherited->thread_count)
			inherited->process = NULL;
		backend->inherited.items[kept++] = inherited;
	}
	backend->inherited.count = kept;
	tracker_merge_exited(&backend->tracker);
}

static int read_threads(void *state, struct frame_request *request)
{
	const unsigned int mark = shortage_mark();
	const enum hwt_span span = request->span;
	struct per_thread *backend = state;

	if (tracker_merges_exited(&backend->tracker, span))
		remove_reported(backend);
	if (!backend->has_records)
		poll_tasks(backend);
	service(backend);
	vec_for_each(inherited, &backend->inherited)
		inherited_total_read(backend, *inherited);
	/*
	 * Each thread and each wake-up in the totals must be known to this frame. Otherwise the
	 * counts would be shown as uncredited now, and later again as the thread's own.
	 */
	if (backend->has_records)
		update_tasks(backend);
	vec_for_each(thread, &backend->tracker.tasks.entries) {
		if ((*thread)->own &&
		    (span == HWT_SPAN_TOTAL || !is_known_to_sleep(backend, *thread)))
			read_own(backend, *thread);
	}
	inherited_total_subtract_all(backend, span);
	vec_for_each(thread, &backend->tracker.tasks.entries) {
		if ((*thread)->own && backend->needs_switches)
			opener_store_switches(backend->tracker.opener, (*thread)->totals[0],
					      &(*thread)->own->counted);
	}
	if (backend->tracker.target->kind == TARGET_PROGRAMS)
		remarks_add(&backend->tracker.context->aggregator.frame.remarks, "processes_polled",
			    polling_remark);
	return tracker_finish_read(&backend->tracker, mark, request);
}

static size_t count_record_events(const struct per_thread *backend)
{
	const bool has_two_rings = backend->needs_switches && backend->has_own_counters &&
				   backend->tracker.target->inherit;

	return backend->tracker.target->threads.count *
	       backend->tracker.context->online->cpus.count * (has_two_rings ? 2 : 1);
}

static size_t count_descriptors(const struct per_thread *backend)
{
	/* A command's first thread has own counters, or at least a clock. */
	const size_t sets = backend->has_exit_records
				    ? backend->tracker.context->online->cpus.count + 1
				    : (size_t)backend->has_own_counters + backend->has_totals;

	return backend->tracker.target->threads.count * sets *
		       tracker_count_events(&backend->tracker) +
	       (backend->has_records ? count_record_events(backend) : 1);
}

static bool can_afford_records(const struct per_thread *backend)
{
	const struct target *target = backend->tracker.target;
	const size_t events = count_record_events(backend);
	const size_t needed = events + count_descriptors(backend);

	if (target->kind == TARGET_PROGRAMS)
		return false;
	return target->kind == TARGET_WORKLOAD ||
	       (events <= MAX_RECORD_EVENTS && process_free_descriptors(needed) > needed);
}

/* It is always 0, and makes every sum of the rows partial. */
static void add_missed_row(struct tracker *tracker)
{
	tracker->missed =
		task_table_add_sum(&tracker->tasks, &tracker->tasks.no_process, "(missed)");
	if (tracker->missed && tracker_totals(tracker, tracker->missed, 0))
		tracker->missed->caveat = (struct caveat){ HWT_STATUS_PARTIAL, polling_remark };
}

static void choose_methods(struct per_thread *backend)
{
	const struct target *target = backend->tracker.target;
	const bool by_thread =
		backend->tracker.context->aggregator.frame.split & HWT_BY(HWT_LABEL_TID);

	backend->has_exit_records = backend->tracker.context->has_exit_records;
	if (target->kind == TARGET_PROGRAMS) {
		/* inherit_thread came with Linux 5.13. */
		backend->has_totals = opener_can_open_clock(
			backend->tracker.opener, &(struct placement){ .cpu = -1,
								      .leader_fd = -1,
								      .inherit = true,
								      .inherit_thread = true });
		backend->has_own_counters = by_thread || !backend->has_totals;
		add_missed_row(&backend->tracker);
	} else {
		backend->has_totals = target->inherit;
		backend->has_own_counters = !backend->has_exit_records ||
					    backend->tracker.context->flags & HWT_COUNTERS_LIVE;
	}
	backend->needs_switches =
		opener_set_switch_source(backend->tracker.opener, "switch-records");
	backend->has_records = can_afford_records(backend);
	if (!backend->has_records)
		opener_set_switch_source(backend->tracker.opener, "procfs");
	log_line(backend->tracker.opener->log, "counting each thread %s%s%s, and finding them %s",
		 backend->has_own_counters ? "with counters of its own" : "",
		 backend->has_own_counters && backend->has_exit_records ? " and " : "",
		 backend->has_exit_records ? "from the record of its exit"
					   : (backend->has_own_counters ? "" : "with its process"),
		 backend->has_records ? "in the kernel's records" : "by polling procfs");
}

static int open_events(struct per_thread *backend)
{
	struct fit_test fit_test = { .opener = backend->tracker.opener };
	const int err = fit_test_open_each(&fit_test);

	fit_test_release(&fit_test);
	if (err || vec_push(&backend->clock, backend->tracker.opener->plan->clock_group))
		return -ENOMEM;

	choose_methods(backend);
	backend->tracker.tasks.decoder.options = (struct task_decoder_options){
		.cpus = backend->tracker.context->online,
		.ring_size = RING_SIZE,
		.counts_lost = true,
		.switches = backend->needs_switches,
		.inherit = backend->tracker.target->inherit,
		.wakes_at_once = backend->has_own_counters && backend->tracker.target->inherit,
		.enable_on_exec = backend->tracker.target->kind == TARGET_WORKLOAD,
		.epoll_fd = backend->tracker.context->epoll_fd,
	};
	if (!backend->has_records &&
	    (backend->timer_fd = timer_open(backend->tracker.context->epoll_fd)) < 0)
		return backend->timer_fd;

	proc_scan_all(&backend->tracker.scan, false);
	attach_new_roots(backend);
	backend->is_opening = false;
	return backend->failure;
}

static void release(void *state)
{
	struct per_thread *backend = state;

	vec_for_each(thread, &backend->tracker.tasks.entries) {
		if ((*thread)->own)
			free_thread_counters(*thread);
	}
	exit_rings_release(backend);
	vec_for_each(inherited, &backend->inherited)
		inherited_total_free(backend, *inherited);
	vec_free(&backend->inherited);
	vec_free(&backend->clock);
	if (backend->timer_fd >= 0)
		close(backend->timer_fd);
	tracker_release(&backend->tracker);
}

static int open_per_thread(void *state, struct count_context *context)
{
	const unsigned int mark = shortage_mark();
	struct per_thread *backend = state;
	size_t descriptors;
	int err;

	backend->timer_fd = -1;
	backend->is_opening = true;
	backend->paused_ns = context->starts_at_exec ? UINT64_MAX : 0;
	err = tracker_init(&backend->tracker, context, attach_new_thread, backend);
	if (!err)
		err = open_events(backend) ?: tracker_finish_open(&backend->tracker, mark);
	if (!err)
		return 0;
	descriptors = count_descriptors(backend);
	release(backend);
	return tracker_explain_shortage(context, err, descriptors);
}

const struct backend_ops per_thread_backend = {
	.state_size = sizeof(struct per_thread),
	.open = open_per_thread,
	.service = service,
	.enable = enable,
	.read = read_threads,
	.release = release,
};
