/* SPDX-License-Identifier: MIT */
/*
 * The inherited counters of per_thread.c: their totals, the counts that they report at a thread's
 * exit, and the difference between a total and its threads, which is the "(uncredited)" row.
 */
#include <sys/epoll.h>

#include "count/backends/per_thread.h"

enum {
	/* A record has 40 bytes or a few more, so these hold 1500 exits and 400. */
	LARGE_RING_SIZE = 64 << 10,
	SMALL_RING_SIZE = 16 << 10,
	MOST_LARGE_RINGS = 64,
	WAKE_AT_BYTES = 2 << 10,
	/* Totals start after the threads' counters and are read first, so jitter adds none. */
	MIN_UNCREDITED_NS = 20 * 1000,
};

/* PERF_RECORD_READ */
struct exit_record {
	struct perf_event_header header;
	uint32_t pid;
	uint32_t tid;
	uint64_t first; /* the value; with PERF_FORMAT_GROUP, the number of values */
	uint64_t enabled_ns;
	uint64_t running_ns;
	uint64_t leader;
};

struct inherited_total *inherited_total_new(struct per_thread *backend,
					    struct process_entry *process)
{
	struct inherited_total *inherited = calloc(1, sizeof(*inherited));

	if (!inherited || vec_push(&backend->inherited, inherited)) {
		free(inherited);
		backend->tracker.tasks.failure = error_no_memory();
		return NULL;
	}
	inherited->process = process;
	inherited->has_descendants = !backend->has_records;
	inherited->was_polled = backend->tracker.is_counting;
	inherited->totals = tracker_hidden_totals(&backend->tracker);
	inherited->thread_sum = tracker_hidden_totals(&backend->tracker);
	inherited->per_cpu_sum = tracker_hidden_totals(&backend->tracker);
	inherited->removed_sum = tracker_hidden_totals(&backend->tracker);
	return backend->tracker.tasks.failure ? NULL : inherited;
}

static int add_set(struct per_thread *backend, group_set_vec *sets, struct group_set set,
		   const group_list *groups)
{
	int err = group_set_open(&set, backend->tracker.opener, groups);

	if (!err && set.stays_enabled && backend->tracker.is_counting)
		group_set_set_counting(&set, true);
	if (!err)
		err = vec_push(sets, set);
	if (err)
		group_set_close(&set);
	return err;
}

int inherited_total_add_root(struct per_thread *backend, struct inherited_total *inherited,
			     pid_t tid)
{
	struct group_set set = {
		.tid = tid,
		.cpu = -1,
		.inherit = true,
		.inherit_thread = backend->tracker.target->kind == TARGET_PROGRAMS,
		.enable_on_exec = backend->tracker.context->starts_at_exec,
		.stays_enabled = true,
		.totals = inherited->totals,
	};
	int err = add_set(backend, &inherited->sets, set, &backend->tracker.groups);

	set.enable_on_exec = true;
	set.stays_enabled = false;
	if (!err && backend->tracker.target->programs.count)
		err = add_set(backend, &inherited->exec_clocks, set, &backend->clock);
	return err;
}

void inherited_total_remove_root(struct inherited_total *inherited, pid_t tid)
{
	group_set_remove(&inherited->sets, tid, inherited->totals);
	group_set_remove(&inherited->exec_clocks, tid, inherited->totals);
}

/* Returns whether any of their tasks has run since the last read. */
static bool read_sets(group_set_vec *sets)
{
	bool has_run = false;

	vec_for_each(set, sets) {
		const uint64_t before_ns = set->clock_ns;

		group_set_read(set);
		has_run |= set->clock_ns != before_ns;
	}
	return has_run;
}

static void check_execs(struct inherited_total *inherited)
{
	if (read_sets(&inherited->exec_clocks))
		inherited->process->caveat =
			(struct caveat){ HWT_STATUS_PARTIAL,
					 "the process made an exec, and the count may include "
					 "some of another program; root misses nothing" };
}

static void copy_totals(struct place_totals *to, const struct place_totals *from)
{
	for (size_t i = 0; i < to->count; i++)
		to->counters[i].count = from->counters[i].count;
}

/* @count is the sum of the parts of @total from all CPUs. */
static struct count join_cpu_times(const struct per_thread *backend,
				   const struct counter_total *total, struct count count)
{
	const struct counter_request *request =
		opener_request_of(backend->tracker.opener, total->info);
	const uint64_t slack_ns =
		plan_may_multiplex(request->instance) ? count.enabled_ns / 10000 : count.enabled_ns;

	/* A task that has exited has added its time_enabled only to the CPUs that it ran on. */
	if (count.running_ns > count.enabled_ns)
		count.enabled_ns = count.running_ns;
	/* Each CPU's part has its own timestamp, so the times may not quite add up. */
	if (count.running_ns + slack_ns >= count.enabled_ns)
		count.running_ns = count.enabled_ns;
	return count;
}

/* A task's counter on one CPU is enabled for all of the task's time, wherever that was spent. */
static void join_cpus(struct per_thread *backend, struct inherited_total *inherited)
{
	struct place_totals *whole = inherited->totals;

	copy_totals(inherited->per_cpu_sum, whole);
	for (size_t i = 0; i < whole->count; i++)
		whole->counters[i].count.enabled_ns = 0;
	vec_for_each(set, &inherited->sets) {
		vec_for_each(group, &set->groups) {
			const uint64_t enabled_ns = group->enabled_ns - group->paused_ns;

			for (size_t i = 0; i < group->count; i++) {
				struct counter_total *total =
					set->members.items[group->first + i].total;

				if (total && enabled_ns > total->count.enabled_ns)
					total->count.enabled_ns = enabled_ns;
			}
		}
	}
	for (size_t i = 0; i < whole->count; i++)
		whole->counters[i].count =
			join_cpu_times(backend, &whole->counters[i], whole->counters[i].count);
}

void inherited_total_read(struct per_thread *backend, struct inherited_total *inherited)
{
	/* It then holds nothing but what its threads' own counters do. */
	if (!inherited->has_descendants && backend->has_own_counters && !backend->tracker.has_lost)
		return;
	if (backend->has_exit_records)
		copy_totals(inherited->totals, inherited->per_cpu_sum);
	if (read_sets(&inherited->sets))
		check_execs(inherited);
	if (backend->has_exit_records)
		join_cpus(backend, inherited);
}

void inherited_total_enable(struct per_thread *backend, struct inherited_total *inherited,
			    bool enabled)
{
	if (backend->has_exit_records)
		copy_totals(inherited->totals, inherited->per_cpu_sum);
	vec_for_each(set, &inherited->sets)
		group_set_set_counting(set, enabled);
	if (!enabled)
		check_execs(inherited);
	if (backend->has_exit_records)
		join_cpus(backend, inherited);
}

/* Counts that were multiplexed can be compared only once each is scaled. */
static struct count scaled_count(const struct counter_total *total)
{
	struct count count = total->count;

	if (total->info->idle_cause == IDLE_MULTIPLEXED && count.running_ns &&
	    count.running_ns < count.enabled_ns) {
		count.raw = (uint64_t)((double)count.raw * (double)count.enabled_ns /
				       (double)count.running_ns);
		count.running_ns = count.enabled_ns;
	}
	return count;
}

static void add_totals(struct place_totals *sum, const struct place_totals *part)
{
	for (size_t i = 0; i < sum->count; i++) {
		const struct count count = scaled_count(&part->counters[i]);

		if (count.running_ns != part->counters[i].count.running_ns)
			sum->counters[i].past_caveat.status = HWT_STATUS_ESTIMATED;
		if (part->counters[i].past_caveat.status == HWT_STATUS_ESTIMATED)
			sum->counters[i].past_caveat.status = HWT_STATUS_ESTIMATED;
		counter_total_advance(&sum->counters[i], &(struct count){ 0 }, &count);
		core_time_add(&sum->counters[i].core_time, &part->counters[i].core_time);
	}
}

void inherited_total_keep_removed(struct inherited_total *inherited,
				  const struct thread_entry *thread)
{
	add_totals(inherited->removed_sum, thread->totals[0]);
}

static uint64_t difference_at_least(uint64_t a, uint64_t b, uint64_t least)
{
	return a > b && a - b > least ? a - b : least;
}

static bool has_uncredited(const struct inherited_total *inherited)
{
	for (size_t i = 0; i < inherited->totals->count; i++) {
		const struct count *whole = &inherited->totals->counters[i].count;
		const struct count *thread_sum = &inherited->thread_sum->counters[i].count;
		const char *unit = inherited->totals->counters[i].info->unit;
		const uint64_t slack = unit && *unit ? MIN_UNCREDITED_NS : 0; /* for the clocks */

		/* The time of totals that are kept for each CPU can fall short. */
		if (whole->enabled_ns > thread_sum->enabled_ns + MIN_UNCREDITED_NS ||
		    whole->raw > thread_sum->raw + slack)
			return true;
	}
	return false;
}

static void set_difference(const struct inherited_total *inherited, struct place_totals *totals)
{
	for (size_t i = 0; i < totals->count; i++) {
		const struct counter_total *whole = &inherited->totals->counters[i];
		const struct counter_total *thread_sum = &inherited->thread_sum->counters[i];
		const struct count scaled = scaled_count(whole);
		struct counter_total *total = &totals->counters[i];

		/* A total never falls below what an interval has already shown. */
		total->count = (struct count){
			difference_at_least(scaled.raw, thread_sum->count.raw,
					    total->at_interval_start.raw),
			difference_at_least(scaled.enabled_ns, thread_sum->count.enabled_ns,
					    total->at_interval_start.enabled_ns),
			difference_at_least(scaled.running_ns, thread_sum->count.running_ns,
					    total->at_interval_start.running_ns),
		};
		total->core_time = (struct core_time){
			difference_at_least(whole->core_time.own_ns, thread_sum->core_time.own_ns,
					    total->core_time_at_interval_start.own_ns),
			difference_at_least(whole->core_time.all_ns, thread_sum->core_time.all_ns,
					    total->core_time_at_interval_start.all_ns),
			whole->core_time.skew_ns + thread_sum->core_time.skew_ns,
		};
		counter_total_add_caveat(total, whole->permanent_caveat.status,
					 whole->permanent_caveat.reason);
		counter_total_add_past_caveat(total, whole->past_caveat.status,
					      whole->past_caveat.reason);
		if (whole->unread)
			counter_total_add_past_caveat(
				total, HWT_STATUS_PARTIAL,
				"the kernel refused to read the total that this is the rest of");
		if (scaled.running_ns != whole->count.running_ns ||
		    thread_sum->past_caveat.status == HWT_STATUS_ESTIMATED)
			counter_total_add_caveat(
				total, HWT_STATUS_ESTIMATED,
				"this is a difference of counts that were multiplexed");
	}
}

static struct place_totals *uncredited_totals(struct per_thread *backend,
					      struct inherited_total *inherited)
{
	if (!inherited->uncredited)
		inherited->uncredited =
			task_table_add_sum(&backend->tracker.tasks,
					   inherited->process ? inherited->process
							      : &backend->tracker.tasks.no_process,
					   "(uncredited)");
	return inherited->uncredited ? tracker_totals(&backend->tracker, inherited->uncredited, 0)
				     : NULL;
}

static void clear_totals(struct place_totals *totals)
{
	for (size_t i = 0; i < totals->count; i++) {
		totals->counters[i].count = (struct count){ 0 };
		totals->counters[i].core_time = totals->counters[i].core_time_at_interval_start;
	}
}

static bool is_empty(const struct place_totals *totals)
{
	for (size_t i = 0; i < totals->count; i++) {
		const struct counter_total *total = &totals->counters[i];

		if (total->count.raw || total->count.enabled_ns || total->permanent_caveat.reason)
			return false;
	}
	return true;
}

static void subtract_threads(struct per_thread *backend, struct inherited_total *inherited,
			     enum hwt_span span)
{
	struct place_totals *totals;

	/* If all other threads of a command are exact, the difference is exactly this one's. */
	if (backend->has_exit_records && inherited->inexact_threads == 1 &&
	    inherited->last_uncounted && span == HWT_SPAN_TOTAL && !backend->tracker.has_lost &&
	    !inherited->last_uncounted->was_reported) {
		set_difference(inherited, inherited->last_uncounted->totals[0]);
		inherited->last_uncounted->caveat = (struct caveat){ 0 };
		if (inherited->uncredited)
			inherited->uncredited->is_empty = true;
		return;
	}
	if (!inherited->sets.count ||
	    (!inherited->uncredited && !inherited->inexact_threads && !has_uncredited(inherited)))
		return;
	totals = uncredited_totals(backend, inherited);
	if (!totals)
		return;
	set_difference(inherited, totals);
	inherited->uncredited->is_empty =
		is_empty(totals) ||
		(backend->has_exit_records && !inherited->inexact_threads &&
		 !inherited->uncredited->was_reported && !has_uncredited(inherited));
}

static struct caveat accuracy_caveat(const struct per_thread *backend,
				     const struct thread_entry *thread, enum hwt_span span)
{
	const label_set split = backend->tracker.context->aggregator.frame.split;
	const struct thread_counters *own = thread->own;
	const bool includes_uncredited =
		!(split & HWT_BY(HWT_LABEL_TID)) &&
		(own->inherited->process || !(split & HWT_BY(HWT_LABEL_PID)));

	if (own->accuracy == ACCURACY_EXACT || (backend->has_totals && includes_uncredited))
		return (struct caveat){ 0 };
	if (own->accuracy == ACCURACY_LATE && span == HWT_SPAN_INTERVAL && thread->was_reported)
		return (struct caveat){ 0 };
	if (own->accuracy == ACCURACY_LATE)
		return (struct caveat){
			HWT_STATUS_PARTIAL,
			"the thread's first moments are in the uncredited row, "
			"as it ran before its counters were open; root misses nothing"
		};
	if (thread->has_exited && !backend->has_lost_exit_records)
		return (struct caveat){
			HWT_STATUS_GONE,
			"the thread ended before its counters were open, "
			"so its counts are in the uncredited row; root misses nothing"
		};
	return (struct caveat){ HWT_STATUS_NOT_COUNTED,
				thread->has_exited
					? "the record of the thread's exit was lost, so its counts "
					  "are in the uncredited row"
					: "the thread is still running, and its counts are in the "
					  "uncredited row until it exits" };
}

void inherited_total_subtract_all(struct per_thread *backend, enum hwt_span span)
{
	vec_for_each(inherited, &backend->inherited) {
		clear_totals((*inherited)->thread_sum);
		add_totals((*inherited)->thread_sum, (*inherited)->removed_sum);
		(*inherited)->inexact_threads = 0;
		(*inherited)->last_uncounted = NULL;
	}
	vec_for_each(entry, &backend->tracker.tasks.entries) {
		struct thread_entry *thread = *entry;
		struct thread_counters *own = thread->own;

		if (!own)
			continue;
		if (own->accuracy == ACCURACY_NONE) {
			own->inherited->last_uncounted = thread;
			clear_totals(thread->totals[0]);
		}
		own->inherited->inexact_threads += own->accuracy != ACCURACY_EXACT;
		add_totals(own->inherited->thread_sum, thread->totals[0]);
		thread->caveat = accuracy_caveat(backend, thread, span);
	}
	vec_for_each(inherited, &backend->inherited)
		subtract_threads(backend, *inherited, span);
}

void inherited_total_close(struct inherited_total *inherited)
{
	vec_for_each(set, &inherited->sets)
		group_set_close(set);
	vec_for_each(set, &inherited->exec_clocks)
		group_set_close(set);
	vec_free(&inherited->exec_clocks);
}

void inherited_total_free(struct per_thread *backend, struct inherited_total *inherited)
{
	struct place_totals *all[] = { inherited->totals, inherited->per_cpu_sum,
				       inherited->thread_sum, inherited->removed_sum };

	inherited_total_close(inherited);
	vec_free(&inherited->sets);
	for (size_t i = 0; i < ARRAY_SIZE(all); i++) {
		if (all[i])
			aggregator_remove_place(&backend->tracker.context->aggregator, all[i]);
	}
	free(inherited);
}

/*
 * With inherit_stat, the kernel writes a thread's counts as PERF_RECORD_READ when it exits. Only an
 * event that is bound to a CPU may be both inherited and mapped, so each CPU gives a part.
 */
static int map_exit_ring(struct per_thread *backend, const struct open_counter *member,
			 bool reads_group, size_t *size)
{
	/* Edge-triggered, since an event whose task has exited gives EPOLLHUP for ever. */
	struct epoll_event event = { .events = EPOLLIN | EPOLLET };
	struct exit_ring exit_ring = {
		.slot = backend->tracker.slot_of[opener_counter_of(backend->tracker.opener,
								   member->total->info)],
		.reads_group = reads_group,
	};
	int err;

	if (vec_reserve(&backend->exit_rings, backend->exit_rings.count + 1))
		return -ENOMEM;
	while ((err = ring_map(&exit_ring.ring, member->fd, *size)) == -EPERM &&
	       *size > ring_page_size())
		*size /= 2;
	if (err == -EPERM)
		return error_set(EPERM,
				 "too little locked memory to count each thread of a command; "
				 "raise ulimit -l, or count fewer events");
	if (err)
		return error_set(-err, "cannot map a counter's ring: %s", error_text(-err));
	backend->exit_rings.items[backend->exit_rings.count++] = exit_ring;
	return epoll_ctl(backend->tracker.context->epoll_fd, EPOLL_CTL_ADD, member->fd, &event)
		       ? error_from_errno("cannot poll a counter's ring")
		       : 0;
}

static int map_exit_rings(struct per_thread *backend, const struct inherited_total *inherited)
{
	size_t rings = 0;
	size_t size;
	int err = 0;

	vec_for_each(set, &inherited->sets)
		rings += set->members.count;
	size = rings > MOST_LARGE_RINGS ? SMALL_RING_SIZE : LARGE_RING_SIZE;
	if (size < ring_page_size())
		size = ring_page_size();

	vec_for_each(set, &inherited->sets) {
		vec_for_each(group, &set->groups) {
			for (size_t i = 0; !err && i < group->count; i++) {
				const struct open_counter *member =
					&set->members.items[group->first + i];

				if (member->total)
					err = map_exit_ring(backend, member,
							    !i && group->reads_group, &size);
			}
		}
	}
	return err;
}

int exit_rings_open(struct per_thread *backend, struct inherited_total *inherited, pid_t tid)
{
	int err = 0;

	backend->spare = malloc(RING_LARGEST_RECORD);
	if (!backend->spare ||
	    vec_reserve(&inherited->sets, backend->tracker.context->online->cpus.count))
		return -ENOMEM;
	for (size_t i = 0; !err && i < backend->tracker.context->online->cpus.count; i++) {
		struct group_set *set = &inherited->sets.items[inherited->sets.count++];

		*set = (struct group_set){
			.tid = tid,
			.cpu = backend->tracker.context->online->cpus.items[i],
			.inherit = true,
			.enable_on_exec = backend->tracker.context->starts_at_exec,
			.stays_enabled = true,
			.exit_watermark = WAKE_AT_BYTES,
			.totals = inherited->totals,
		};
		err = group_set_open(set, backend->tracker.opener, &backend->tracker.groups);
	}
	return err ? err : map_exit_rings(backend, inherited);
}

void exit_rings_begin(struct per_thread *backend)
{
	struct epoll_event events[MOST_LARGE_RINGS];

	/* This only consumes the edges. Level-triggered rings and timers stay ready. */
	for (size_t left = backend->exit_rings.count; left;) {
		const size_t taken = left < ARRAY_SIZE(events) ? left : ARRAY_SIZE(events);

		left = epoll_wait(backend->tracker.context->epoll_fd, events, ARRAY_SIZE(events),
				  0) == ARRAY_SIZE(events)
			       ? left - taken
			       : 0;
	}
	vec_for_each(exit_ring, &backend->exit_rings) {
		if (ring_begin(&exit_ring->ring) < sizeof(struct exit_record) * 8)
			backend->has_lost_exit_records = true;
	}
}

/*
 * The counts are of no use if an interval has shown the thread, and put some of them in the
 * uncredited row, or if the thread lived during a pause, which they would include.
 */
static void use_exit_counts(struct per_thread *backend, struct thread_entry *thread)
{
	struct thread_counters *own = thread->own;
	struct place_totals *totals = thread->totals[0];
	const bool is_usable = !thread->was_reported && own->forked_ns >= backend->resumed_ns &&
			       own->exited_ns < backend->paused_ns;

	if (is_usable) {
		group_set_close(&own->set);
		own->accuracy = ACCURACY_EXACT;
	}
	for (size_t i = 0; is_usable && i < totals->count; i++) {
		struct counter_total *total = &totals->counters[i];

		total->count = join_cpu_times(backend, total, own->exit_counts[i]);
		if (!own->was_dropped)
			total->permanent_caveat =
				own->inherited->totals->counters[i].permanent_caveat;
	}
	free(own->exit_counts);
	own->exit_counts = NULL;
}

static void note_part(struct per_thread *backend, const struct exit_ring *exit_ring,
		      const struct exit_record *record)
{
	struct thread_entry *thread =
		task_table_thread(&backend->tracker.tasks, (pid_t)record->tid);
	struct thread_counters *own = thread ? thread->own : NULL;
	struct count *count;

	if (!own)
		return;
	if (!own->exit_counts) {
		const size_t counters = thread->totals[0]->count;

		own->exit_counts = calloc(1, counters * sizeof(*count) + backend->exit_rings.count);
		if (!own->exit_counts) {
			backend->tracker.tasks.failure = error_no_memory();
			return;
		}
		own->has_exit_part = (bool *)(own->exit_counts + counters);
	}
	own->has_exit_part[exit_ring - backend->exit_rings.items] = true;
	count = &own->exit_counts[exit_ring->slot];
	count->raw += exit_ring->reads_group ? record->leader : record->first;
	count->running_ns += record->running_ns;
	if (record->enabled_ns > count->enabled_ns)
		count->enabled_ns = record->enabled_ns;
	if (++own->exit_parts == backend->exit_rings.count)
		use_exit_counts(backend, thread);
}

/* Returns the thread that the oldest record was about, or NO_ID. */
static pid_t read_exit_record(struct per_thread *backend, struct exit_ring *exit_ring)
{
	const struct exit_record *record =
		(const void *)ring_take(&exit_ring->ring, backend->spare);

	if (record->header.type != PERF_RECORD_READ)
		return NO_ID;
	note_part(backend, exit_ring, record);
	return (pid_t)record->tid;
}

void exit_rings_drain(struct per_thread *backend)
{
	vec_for_each(exit_ring, &backend->exit_rings) {
		while (!ring_is_empty(&exit_ring->ring))
			read_exit_record(backend, exit_ring);
		ring_end(&exit_ring->ring);
	}
}

/*
 * Its records were written before its tid was freed, and all earlier ones are of known threads. A
 * root writes none, since its counters are not inherited.
 */
void exit_rings_drain_until(struct per_thread *backend, pid_t tid)
{
	const struct thread_entry *thread = task_table_thread(&backend->tracker.tasks, tid);
	const struct thread_counters *own = thread ? thread->own : NULL;

	for (size_t i = 0; own && !own->is_root && i < backend->exit_rings.count; i++) {
		struct exit_ring *exit_ring = &backend->exit_rings.items[i];
		const uint64_t seen = exit_ring->ring.head;

		if (own->exit_counts ? own->has_exit_part[i] : own->exit_parts != 0)
			continue;
		ring_begin(&exit_ring->ring);
		while (!ring_is_empty(&exit_ring->ring) &&
		       read_exit_record(backend, exit_ring) != tid)
			continue;
		/* Records after exit_rings_begin() may be of threads that are not known yet. */
		exit_ring->ring.head = seen > exit_ring->ring.tail ? seen : exit_ring->ring.tail;
	}
}

void exit_rings_release(struct per_thread *backend)
{
	vec_for_each(exit_ring, &backend->exit_rings)
		ring_unmap(&exit_ring->ring);
	vec_free(&backend->exit_rings);
	free(backend->spare);
}
