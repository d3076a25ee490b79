/* SPDX-License-Identifier: MIT */
#include "count/track/shadow.h"

#include <unistd.h>

#include "count/fit_test.h"
#include "kernel/timer.h"

enum {
	RING_SIZE = 128 << 10,
	/* Records need an event for each thread and CPU. Beyond this many, polling is cheaper. */
	MOST_FEED_EVENTS = 1 << 16,
	/* The copies of a record are written one after the other. */
	COPY_DELAY_MS = 10,
	NAME_POLL_MS = 10,
	ALL_POLL_MS = 250,
	/* The pause after a round of polling is this many times as long as the round. */
	POLL_DUTY = 30,
};

/* Every program maps its code. The kernel drops a task's events just before that. */
static void note_exit(struct tracker *tracker, const struct task_record *record)
{
	struct thread_entry *thread = roster_thread(&tracker->roster, record->tid);

	if (!thread || !thread->shadow)
		return;
	thread->shadow->exited_ns = record->time_ns;
	if (tracker->has_lost || !census_is_in_exec(&tracker->census, thread))
		return;
	thread->shadow->was_dropped = true;
	shadow_caveat(thread,
		      "the kernel dropped the counters at the exec of a setuid, privileged or "
		      "unreadable program; count its CPUs with -a, or attach with -p as root");
}

/* A thread that was born during the attach may be followed twice, and its records are doubled. */
static void note_fork(struct tracker *tracker, const struct task_record *record)
{
	const struct thread_entry *thread = roster_thread(&tracker->roster, record->tid);

	if (thread && thread->shadow && !thread->has_exited &&
	    record->time_ns < thread->shadow->born_ns + COPY_DELAY_MS * NS_PER_MS)
		return;
	epitaph_take_until(tracker, record->tid);
	census_note(&tracker->census, record);
	thread = roster_thread(&tracker->roster, record->tid);
	if (thread && thread->shadow)
		thread->shadow->born_ns = record->time_ns;
	attach_note_fork(tracker, record);
}

static void visit(void *context, const struct task_record *record)
{
	struct tracker *tracker = context;

	if (record->kind == RECORD_LOST)
		tracker_note_loss(tracker, record->lost);
	else if (record->kind == RECORD_SWITCH_IN || record->kind == RECORD_SWITCH_OUT)
		switches_note(tracker, record);
	else if (record->kind == RECORD_EXIT)
		note_exit(tracker, record);

	if (record->kind == RECORD_FORK)
		note_fork(tracker, record);
	else
		census_note(&tracker->census, record);
}

void shadow_drain(struct tracker *tracker)
{
	record_reader_drain(&tracker->reader, visit, tracker);
}

static void poll_tasks(struct tracker *tracker)
{
	struct shadows *shadows = tracker->state;
	const uint64_t least_ns =
		(tracker->target->programs.count ? NAME_POLL_MS : ALL_POLL_MS) * NS_PER_MS;
	const uint64_t start_ns = timer_thread_cpu_ns();
	uint64_t pause_ns;

	census_take(&tracker->census, true);
	attach_lineages(tracker);
	/* A thread takes its switches with it, so a named program's are looked up as it runs. */
	if (shadows->needs_switches && tracker->is_counting && tracker->target->programs.count) {
		vec_for_each(thread, &tracker->roster.entries) {
			if ((*thread)->shadow && !(*thread)->has_exited &&
			    !(*thread)->process->is_denied)
				switches_poll(tracker, *thread, true);
		}
	}
	pause_ns = (timer_thread_cpu_ns() - start_ns) * POLL_DUTY;
	if (pause_ns < least_ns || tracker->census.round == 1)
		pause_ns = least_ns;
	shadows->poll_at_ns = perf_now_ns() + pause_ns;
	timer_set(shadows->timer_fd, pause_ns);
}

/*
 * A thread whose clock stood still cannot run again without a switch record, so until then it needs
 * no read. But where totals are read, it must be, or a run that began just now would be uncredited.
 */
static bool is_known_to_sleep(const struct tracker *tracker, const struct thread_entry *thread)
{
	const struct shadows *shadows = tracker->state;

	return thread->shadow->is_asleep && !thread->has_exited && shadows->has_reader &&
	       shadows->needs_switches && !lineage_needs_totals(tracker, thread->shadow->lineage);
}

/* A thread that has exited says no more, and a long count must not keep its descriptors. */
static void read_own(struct tracker *tracker, struct thread_entry *thread)
{
	const struct shadows *shadows = tracker->state;
	struct shadow *shadow = thread->shadow;
	const uint64_t before_ns = shadow->set.clock_ns;
	bool may_have_run;

	if (shadow->is_closed || thread->process->is_denied)
		return;
	group_set_read(&shadow->set, tracker->buffer);
	may_have_run = !shadow->set.has_clock || shadow->set.clock_ns != before_ns;
	shadow->is_asleep = !may_have_run && tracker->is_counting;
	if (!shadows->has_reader && may_have_run && shadows->needs_switches && tracker->is_counting)
		switches_poll(tracker, thread, true);
	if (!shadows->has_reader && may_have_run && shadows->has_own && !thread->has_exited) {
		struct task_info info;

		if (!thread_info(tracker->roster.procfs, thread->tid, &info))
			roster_rename(thread, info.comm);
	}
	if (thread->has_exited) {
		group_set_close(&shadow->set);
		shadow->is_closed = true;
	}
}

/* A process that has ended, or has turned into another program, is counted no further. */
static void close_ended(struct tracker *tracker)
{
	struct shadows *shadows = tracker->state;

	for (size_t i = 0; tracker->target->kind == TARGET_PROGRAMS && i < shadows->lineages.count;
	     i++) {
		struct lineage *lineage = shadows->lineages.items[i];

		if (lineage->process->living)
			continue;
		lineage_read(tracker, lineage);
		lineage_close(lineage);
	}
	vec_for_each(thread, &tracker->roster.entries) {
		if ((*thread)->shadow && (*thread)->has_exited)
			read_own(tracker, *thread);
	}
}

static void service(struct tracker *tracker)
{
	struct shadows *shadows = tracker->state;
	const size_t known = tracker->roster.entries.count;

	if (shadows->has_reader) {
		record_reader_skip_ended(&tracker->reader);
		epitaph_look(tracker);
		shadow_drain(tracker);
		epitaph_take(tracker);
		shadows->births += shadows->has_own ? tracker->roster.entries.count - known : 0;
	} else if (perf_now_ns() >= shadows->poll_at_ns) {
		poll_tasks(tracker);
		shadows->births = SIZE_MAX;
	}
	/* It walks all the entries, so it waits until that is a small part of the work. */
	if (shadows->births > tracker->roster.entries.count / 64) {
		close_ended(tracker);
		shadows->births = 0;
	}
}

static void enable(struct tracker *tracker, bool enabled, bool is_run_start)
{
	struct shadows *shadows = tracker->state;

	if (is_run_start && tracker->starts_at_exec)
		return;
	shadows->paused_ns = enabled ? UINT64_MAX : perf_now_ns();
	for (size_t i = 0; !enabled && i < shadows->lineages.count; i++)
		lineage_enable(tracker, shadows->lineages.items[i], false);
	/* A thread that was born just now is in the totals, and must not pass as exact. */
	if (!enabled && shadows->has_reader)
		service(tracker);
	vec_for_each(thread, &tracker->roster.entries) {
		if (!(*thread)->shadow || (*thread)->shadow->is_closed ||
		    (*thread)->process->is_denied)
			continue;
		group_set_enable(&(*thread)->shadow->set, enabled);
		if (shadows->needs_switches && !shadows->has_reader)
			switches_poll(tracker, *thread, !enabled);
	}
	for (size_t i = 0; enabled && i < shadows->lineages.count; i++)
		lineage_enable(tracker, shadows->lineages.items[i], true);
	if (enabled)
		shadows->resumed_ns = perf_now_ns();
}

static void read_threads(struct tracker *tracker, enum hwt_span span)
{
	struct shadows *shadows = tracker->state;

	if (!shadows->has_reader)
		poll_tasks(tracker);
	tracker_service(tracker);
	vec_for_each(lineage, &shadows->lineages)
		lineage_read(tracker, *lineage);
	/*
	 * Each thread in the totals must be known to this frame. Otherwise its counts would be
	 * shown as uncredited now, and again as its own when the record of its exit is read.
	 */
	if (shadows->has_epitaphs)
		service(tracker);
	vec_for_each(thread, &tracker->roster.entries) {
		if ((*thread)->shadow &&
		    (span == HWT_SPAN_TOTAL || !is_known_to_sleep(tracker, *thread)))
			read_own(tracker, *thread);
	}
	lineage_settle_all(tracker, span);
	vec_for_each(thread, &tracker->roster.entries) {
		if ((*thread)->shadow && shadows->needs_switches)
			switches_credit(tracker, *thread);
	}
}

static void drop_shadow(struct thread_entry *thread)
{
	group_set_close(&thread->shadow->set);
	thread->shadow->lineage->members--;
	free(thread->shadow->epitaph);
	free(thread->shadow);
	thread->shadow = NULL;
}

static void forget(struct tracker *tracker)
{
	struct shadows *shadows = tracker->state;
	size_t kept = 0;

	vec_for_each(thread, &tracker->roster.entries) {
		if ((*thread)->shadow && (*thread)->was_last_reported) {
			lineage_fold((*thread)->shadow->lineage, *thread);
			drop_shadow(*thread);
		}
	}
	vec_for_each(at, &shadows->lineages) {
		struct lineage *lineage = *at;

		/* What is left of a named process can still have descendants. */
		if (!lineage->members && tracker->target->kind == TARGET_PROGRAMS) {
			lineage_free(tracker, lineage);
			continue;
		}
		if (lineage->rest && lineage->rest->was_last_reported) {
			lineage_fold(lineage, lineage->rest);
			lineage->rest = NULL;
		}
		if (!lineage->members)
			lineage->process = NULL;
		shadows->lineages.items[kept++] = lineage;
	}
	shadows->lineages.count = kept;
}

static size_t count_feed_events(const struct tracker *tracker)
{
	const struct shadows *shadows = tracker->state;
	const bool has_two_rings =
		shadows->needs_switches && shadows->has_own && tracker->target->inherit;

	return tracker->target->threads.count * tracker->online->cpus.count *
	       (has_two_rings ? 2 : 1);
}

static size_t count_descriptors(const struct tracker *tracker)
{
	const struct shadows *shadows = tracker->state;
	/* A command's first thread has own counters, or at least a clock. */
	const size_t sets = shadows->has_epitaphs ? tracker->online->cpus.count + 1
						  : (size_t)shadows->has_own + shadows->has_totals;

	return tracker->target->threads.count * sets * tracker_count_events(tracker) +
	       (shadows->has_reader ? count_feed_events(tracker) : 1);
}

static bool can_afford_reader(const struct tracker *tracker)
{
	const struct target *target = tracker->target;
	const size_t events = count_feed_events(tracker);
	const size_t needed = events + count_descriptors(tracker);

	if (target->kind == TARGET_PROGRAMS)
		return false;
	return target->kind == TARGET_WORKLOAD ||
	       (events <= MOST_FEED_EVENTS && process_free_descriptors(needed) > needed);
}

/* It came with Linux 5.13. */
static bool can_inherit_to_threads_alone(struct opener *opener)
{
	const struct plan *plan = opener->plan;
	const struct placement placement = {
		.cpu = -1, .leader_fd = -1, .inherit = true, .inherit_thread = true
	};
	const int fd = opener_open(
		opener, plan_member(plan, &plan->groups.items[plan->clock_group], 0), &placement);

	if (fd >= 0)
		perf_close(fd);
	return fd >= 0;
}

/* It is always 0, and makes every sum of the rows partial. */
static void add_missed_row(struct tracker *tracker)
{
	struct roster *roster = &tracker->roster;

	roster->missed = roster_add(roster, &roster->nobody, NO_ID, NO_ID, "(missed)");
	if (roster->missed && roster_totals(roster, roster->missed, 0))
		roster->missed->caveat = (struct caveat){ HWT_STATUS_PARTIAL, tracker->remark };
}

static void choose_ways(struct tracker *tracker, struct shadows *shadows)
{
	const struct target *target = tracker->target;
	const bool by_thread = tracker->roster.aggregator->frame.split & HWT_BY(HWT_LABEL_TID);

	shadows->has_epitaphs = tracker->has_epitaphs;
	if (target->kind == TARGET_PROGRAMS) {
		shadows->has_totals = can_inherit_to_threads_alone(tracker->opener);
		shadows->has_own = by_thread || !shadows->has_totals;
		tracker->remark = "new processes are found by polling, so a short one may be "
				  "missed; root misses nothing";
		add_missed_row(tracker);
	} else {
		shadows->has_totals = target->inherit;
		shadows->has_own = !shadows->has_epitaphs || tracker->flags & HWT_COUNTERS_LIVE;
	}
	shadows->needs_switches = switches_claim(tracker, "switch-records");
	shadows->has_reader = can_afford_reader(tracker);
	if (!shadows->has_reader)
		switches_claim(tracker, "procfs");
	log_line(tracker->opener->log, "counting each thread %s%s%s, and finding them %s",
		 shadows->has_own ? "with counters of its own" : "",
		 shadows->has_own && shadows->has_epitaphs ? " and " : "",
		 shadows->has_epitaphs ? "from the record of its exit"
				       : (shadows->has_own ? "" : "with its process"),
		 shadows->has_reader ? "in the kernel's records" : "by polling procfs");
}

static int open_shadows(struct tracker *tracker)
{
	struct shadows *shadows = calloc(1, sizeof(*shadows));
	struct fit_test fit_test = { .opener = tracker->opener };
	int err;

	if (!shadows)
		return -ENOMEM;
	*shadows = (struct shadows){ .timer_fd = -1,
				     .is_opening = true,
				     .paused_ns = tracker->starts_at_exec ? UINT64_MAX : 0 };
	tracker->state = shadows;
	tracker->census.welcome = shadow_welcome;
	err = fit_test_open_each(&fit_test);
	fit_test_release(&fit_test);
	if (err || vec_push(&shadows->clock, tracker->opener->plan->clock_group))
		return -ENOMEM;

	choose_ways(tracker, shadows);
	record_reader_init(&tracker->reader,
			   &(struct record_reader_options){
				   .cpus = tracker->online,
				   .ring_size = RING_SIZE,
				   .counts_lost = true,
				   .switches = shadows->needs_switches,
				   .inherit = tracker->target->inherit,
				   .wakes_at_once = shadows->has_own && tracker->target->inherit,
				   .enable_on_exec = tracker->target->kind == TARGET_WORKLOAD,
				   .epoll_fd = tracker->epoll_fd,
			   });
	if (!shadows->has_reader && (shadows->timer_fd = timer_open(tracker->epoll_fd)) < 0)
		return shadows->timer_fd;

	census_take(&tracker->census, false);
	attach_lineages(tracker);
	shadows->is_opening = false;
	return shadows->failure;
}

static void release(struct tracker *tracker)
{
	struct shadows *shadows = tracker->state;

	vec_for_each(thread, &tracker->roster.entries) {
		if ((*thread)->shadow)
			drop_shadow(*thread);
	}
	epitaph_release(shadows);
	vec_for_each(lineage, &shadows->lineages)
		lineage_free(tracker, *lineage);
	vec_free(&shadows->lineages);
	vec_free(&shadows->clock);
	if (shadows->timer_fd >= 0)
		close(shadows->timer_fd);
	free(shadows);
}

const struct mechanism shadow_mechanism = {
	.open = open_shadows,
	.count_descriptors = count_descriptors,
	.service = service,
	.enable = enable,
	.read = read_threads,
	.forget = forget,
	.release = release,
};
