/* SPDX-License-Identifier: MIT */
#include "count/track/sampler.h"

#include <string.h>
#include <unistd.h>

#include "count/fit_test.h"
#include "count/workload.h"
#include "kernel/timer.h"
#include "kernel/tracefs.h"

enum {
	/* A switch takes some 200 bytes, so these last 100 ms and 25 ms at 100,000 a second. */
	LARGE_RING_SIZE = 2 << 20,
	SMALL_RING_SIZE = 512 << 10,
	MOST_CPUS_FOR_LARGE_RINGS = 32,
	/* A program's argv[0] can be read only while it runs. */
	NAMING_PERIOD_MS = 20,
	/* A cgroup's counters run on for a moment after the sample of its last thread. */
	CGROUP_TAIL_NS = 100 * 1000,
};

static uint64_t advance(uint64_t *seen, uint64_t now)
{
	const uint64_t step = now > *seen ? now - *seen : 0;

	*seen += step;
	return step;
}

/* On CPUs every count must be in some row. Elsewhere, what has no known owner is left out. */
static struct thread_entry *find_owner(struct tracker *tracker, struct thread_id id)
{
	struct sampler *sampler = tracker->state;

	if (sampler->awaits_exec)
		return NULL;
	if (id.tid >= 0)
		return census_find(&tracker->census, id.pid, id.tid);
	if (tracker->target->kind == TARGET_CPUS && !sampler->rest)
		sampler->rest = roster_add(&tracker->roster, &tracker->roster.nobody, NO_ID, NO_ID,
					   "(uncredited)");
	return sampler->rest;
}

static bool is_asked(const struct tracker *tracker, const struct probe_member *member)
{
	return member->counter < tracker->opener->plan->asked_count;
}

static struct counter_total *total_of(struct tracker *tracker, struct place_totals *totals,
				      const struct probe_member *member)
{
	return &totals->counters[tracker->roster.slot_of[member->counter]];
}

/* A task's own counters stop at its exit, before its last switch. Only a CPU's rows include that.
 */
static bool is_switch_after_exit(const struct tracker *tracker, const struct thread_entry *owner,
				 const struct probe_member *member)
{
	const struct event_instance *event = tracker->opener->requests[member->counter].instance;

	return owner->has_exited && tracker->target->kind != TARGET_CPUS &&
	       event->type == PERF_TYPE_SOFTWARE &&
	       event->config[0] == PERF_COUNT_SW_CONTEXT_SWITCHES;
}

static void credit_counts(struct tracker *tracker, struct probe *probe,
			  const struct sampled_group *counts, struct thread_id id)
{
	struct sampler *sampler = tracker->state;
	const uint64_t enabled_ns = advance(&probe->enabled_ns, counts->enabled_ns);
	const uint64_t running_ns = advance(&probe->running_ns, counts->running_ns);
	/* It was off the counters at a switch, so this is of several threads. Scaling makes up. */
	const bool is_mixed = probe->has_missed_switch && running_ns < enabled_ns;
	struct thread_entry *owner =
		is_mixed ? NULL
			 : find_owner(tracker,
				      probe->is_tainted ? (struct thread_id){ NO_ID, NO_ID } : id);
	struct place_totals *totals =
		owner ? roster_totals(&tracker->roster, owner, probe->cgroup) : NULL;

	probe->is_tainted = probe->has_missed_switch = false;
	for (size_t i = 0; i < probe->members.count; i++) {
		struct probe_member *member = &probe->members.items[i];
		const uint64_t step = advance(&member->seen, counts->members[i].value);
		struct count *count;

		probe->has_sampled_switch |= i == probe->at_switch && step;
		if (!is_asked(tracker, member))
			continue;
		count = totals ? &total_of(tracker, totals, member)->count : NULL;
		sampler->is_multiplexed[member->counter] |= counts->running_ns < counts->enabled_ns;
		if (!count)
			continue;
		if (!is_switch_after_exit(tracker, owner, member))
			count->raw += step;
		count->running_ns += running_ns;
		if (probe->is_in_cgroup || owner == sampler->rest)
			count->enabled_ns += enabled_ns;
	}
}

/* Nothing tells whether a thread is in a cgroup until the cgroup's counters have sampled it. */
static void credit_core_time(struct tracker *tracker, struct thread_entry *owner, kind_set kind,
			     uint64_t slice_ns)
{
	struct roster *roster = &tracker->roster;

	for (size_t i = 0; i < roster->cgroups.count; i++) {
		struct place_totals *totals = roster->cgroups.items[i]
						      ? owner->places[i]
						      : roster_totals(roster, owner, i);

		for (size_t at = 0; totals && at < totals->count; at++) {
			if (totals->counters[at].info->core_kind)
				counter_total_add_core_time(&totals->counters[at], kind, slice_ns);
		}
	}
}

/* A group that waits for a counter takes no samples, so a thread's time comes from its switches. */
static void credit_time(struct tracker *tracker, struct station *station, uint64_t now_ns)
{
	const uint64_t slice_ns = advance(&station->since_ns, now_ns);
	struct thread_entry *owner;

	if (!tracker->is_counting || !slice_ns || station->current.tid < 0 || !station->is_counted)
		return;
	owner = find_owner(tracker, station->current);
	if (owner && station->kind)
		credit_core_time(tracker, owner, station->kind, slice_ns);
	vec_for_each(probe, &station->probes) {
		struct place_totals *totals =
			owner && !probe->is_in_cgroup
				? roster_totals(&tracker->roster, owner, probe->cgroup)
				: NULL;

		vec_for_each(member, &probe->members) {
			if (totals && is_asked(tracker, member))
				total_of(tracker, totals, member)->count.enabled_ns += slice_ns;
		}
	}
}

static void taint(struct station *station)
{
	station->current = station->last_exited = (struct thread_id){ NO_ID, NO_ID };
	vec_for_each(probe, &station->probes)
		probe->is_tainted = true;
}

static void note_sample(struct tracker *tracker, struct station *station,
			const struct task_record *record)
{
	const struct sampled_group *counts = record->body;

	/* An exit takes a thread's id and an exec may change it, so the one at its switch-in holds.
	 */
	if (record->tid >= 0 && (station->current.tid < 0 || station->current.pid != record->pid))
		station->current = (struct thread_id){ record->pid, record->tid };
	if (!counts)
		return;
	/* Every probe has a member beside its leader. */
	if (counts->count == 1)
		census_note_exec_path(&tracker->census, record->pid, station_exec_path(counts));
	vec_for_each(probe, &station->probes) {
		if (probe->id == counts->members[0].id && counts->count == probe->members.count)
			credit_counts(tracker, probe, counts, station->current);
	}
}

static void visit(void *context, const struct task_record *record)
{
	struct tracker *tracker = context;
	struct sampler *sampler = tracker->state;
	struct station *station =
		&sampler->stations[*(size_t *)idmap_find(&sampler->by_cpu, record->cpu)];
	const struct thread_id id = { record->pid, record->tid };

	switch (record->kind) {
	case RECORD_SAMPLE:
		note_sample(tracker, station, record);
		return;
	case RECORD_SWITCH_IN:
		credit_time(tracker, station, record->time_ns);
		station->current = id.tid < 0 ? station->last_exited : id;
		vec_for_each(probe, &station->probes) {
			probe->has_missed_switch |= !probe->has_sampled_switch;
			probe->has_sampled_switch = false;
		}
		return;
	case RECORD_LOST:
		/* The feed warns of a full ring before its records, and the loss comes after them.
		 */
		if (record->lost)
			taint(station);
		station->has_overflowed |= !record->lost;
		tracker_note_loss(tracker, record->lost);
		return;
	case RECORD_EXIT:
		station->last_exited = id;
		break;
	case RECORD_EXEC:
		if (sampler->awaits_exec && id.pid == tracker->target->workload->pid) {
			credit_time(tracker, station, record->time_ns);
			sampler->awaits_exec = false;
		}
		/* The thread may have a new id. */
		station->current = id;
		break;
	default:
		break;
	}
	census_note(&tracker->census, record);
}

static void service(struct tracker *tracker)
{
	struct sampler *sampler = tracker->state;

	record_reader_drain(&tracker->reader, visit, tracker);
	for (size_t i = 0; i < sampler->count; i++) {
		if (sampler->stations[i].has_overflowed)
			taint(&sampler->stations[i]);
		sampler->stations[i].has_overflowed = false;
	}
	if (sampler->timer_fd >= 0)
		timer_set(sampler->timer_fd, NAMING_PERIOD_MS * NS_PER_MS);
}

/* A thread that is still running has no sample yet. One that came after the read has it all. */
static void credit_running(struct tracker *tracker, struct station *station, uint64_t now_ns)
{
	credit_time(tracker, station, now_ns);
	vec_for_each(probe, &station->probes) {
		const uint64_t tail_ns = probe->is_in_cgroup ? CGROUP_TAIL_NS : 0;

		if (probe->was_read && probe->latest->enabled_ns > probe->enabled_ns + tail_ns)
			credit_counts(tracker, probe, probe->latest, station->current);
	}
}

static void catch_up(struct tracker *tracker)
{
	struct sampler *sampler = tracker->state;
	const uint64_t now_ns = perf_now_ns();

	for (size_t i = 0; i < sampler->count; i++) {
		if (!station_read(&sampler->stations[i]))
			tracker->permanent_caveat = (struct caveat){
				HWT_STATUS_PARTIAL,
				"a CPU went offline, and is no longer counted; start again"
			};
	}
	tracker_service(tracker);
	for (size_t i = 0; i < sampler->count; i++)
		credit_running(tracker, &sampler->stations[i], now_ns);
}

static void enable(struct tracker *tracker, bool enabled, bool is_run_start UNUSED)
{
	struct sampler *sampler = tracker->state;

	for (size_t i = 0; i < sampler->count; i++) {
		if (enabled)
			sampler->stations[i].since_ns = perf_now_ns();
		if (!station_enable(&sampler->stations[i], enabled))
			tracker->permanent_caveat = (struct caveat){
				HWT_STATUS_PARTIAL,
				"the kernel refused to start or stop the counters of a CPU"
			};
	}
	if (!enabled)
		catch_up(tracker);
}

/* The two times come from two clocks, which must not make a count seem scaled. */
static void reconcile_times(struct tracker *tracker, struct place_totals *totals)
{
	const struct sampler *sampler = tracker->state;

	for (size_t i = 0; i < totals->count; i++) {
		struct counter_total *total = &totals->counters[i];

		if (!sampler->is_multiplexed[opener_counter_of(tracker->opener, total->info)])
			total->count.running_ns = total->count.enabled_ns;
	}
}

static void read_threads(struct tracker *tracker, enum hwt_span span UNUSED)
{
	const struct sampler *sampler = tracker->state;

	catch_up(tracker);
	vec_for_each(thread, &tracker->roster.entries) {
		(*thread)->is_on_cpu = false;
		for (size_t i = 0; i < tracker->roster.cgroups.count; i++) {
			if ((*thread)->places[i])
				reconcile_times(tracker, (*thread)->places[i]);
		}
	}
	/* A thread may exit after its CPU's counters were read, and be sampled after this frame. */
	for (size_t i = 0; tracker->is_counting && i < sampler->count; i++) {
		struct thread_entry *thread =
			roster_thread(&tracker->roster, sampler->stations[i].current.tid);

		if (thread)
			thread->is_on_cpu = true;
	}
}

static int open_reader(struct tracker *tracker)
{
	const struct record_reader_options options = {
		.counts_lost = true,
		.cpus = tracker->online,
		.ring_size = tracker->online->cpus.count > MOST_CPUS_FOR_LARGE_RINGS
				     ? SMALL_RING_SIZE
				     : LARGE_RING_SIZE,
		.switches = true,
		.epoll_fd = tracker->epoll_fd,
	};

	record_reader_init(&tracker->reader, &options);
	return record_reader_follow(&tracker->reader, -1);
}

/* Whatever keeps us from a CPU's records would keep us from its counters. */
static void refuse_all(struct tracker *tracker, int err)
{
	const struct placement placement = { .tid = -1,
					     .cpu = tracker->online->cpus.items[0],
					     .leader_fd = -1 };

	for (size_t i = 0; i < tracker->opener->plan->asked_count; i++) {
		if (tracker->roster.cgroup_of[i] != SIZE_MAX)
			tracker->opener->requests[i].info->caveat =
				opener_explain(tracker->opener, i, &placement, err);
	}
}

static int open_stations(struct tracker *tracker)
{
	struct sampler *sampler = tracker->state;
	int err = 0;

	sampler->stations = calloc(tracker->reader.rings.count + 1, sizeof(*sampler->stations));
	sampler->is_multiplexed = calloc(tracker->opener->plan->counters.count, sizeof(bool));
	if (!sampler->stations || !sampler->is_multiplexed)
		return -ENOMEM;
	while (!err && sampler->count < tracker->reader.rings.count) {
		const struct record_ring *ring = &tracker->reader.rings.items[sampler->count];
		size_t *position = idmap_add(&sampler->by_cpu, ring->cpu);

		if (!position)
			return -ENOMEM;
		*position = sampler->count;
		err = station_open(&sampler->stations[sampler->count++], tracker, ring);
	}
	return err;
}

/*
 * Counting by name needs a sample at each exec, and the exec's path if a name may not fit a comm.
 * Others do without, since the kernel takes tens of milliseconds to release a tracepoint.
 */
static int find_tracepoints(struct tracker *tracker)
{
	struct sampler *sampler = tracker->state;
	const string_vec *names = &tracker->target->programs;
	struct tracefs *tracefs;
	bool has_long_name = false;

	if (!names->count)
		return 0;
	if (tracefs_new(tracker->host.sysfs, tracker->host.procfs, &tracefs))
		return -ENOMEM;
	vec_for_each(name, names)
		has_long_name |= strlen(*name) >= COMM_SIZE - 1;
	if (tracefs_read_id(tracefs, "task", "task_rename", &sampler->rename_tracepoint))
		sampler->rename_tracepoint = 0;
	tracker->census.gets_exec_paths =
		has_long_name &&
		!tracefs_read_id(tracefs, "sched", "sched_process_exec", &sampler->exec_tracepoint);
	tracefs_free(tracefs);
	return 0;
}

bool sampler_may_multiplex(const struct opener *opener, const struct plan_group *group)
{
	for (size_t i = 0; i < group->count; i++) {
		const struct event_instance *event =
			opener->requests[plan_member(opener->plan, group, i)].instance;

		if (plan_takes_counter(event) && event->type != PERF_TYPE_BREAKPOINT)
			return true;
	}
	return false;
}

/* Tries whether all the groups fit the counters at once. */
static int predict_multiplexing(struct tracker *tracker)
{
	struct sampler *sampler = tracker->state;
	struct fit_test fit_test = { .opener = tracker->opener };
	int err = 0;

	vec_for_each(at, &tracker->groups) {
		const struct plan_group *group = &tracker->opener->plan->groups.items[*at];
		size_t fitting = group->count;

		if (!err && !sampler->will_multiplex && tracker->groups.count > 1 &&
		    sampler_may_multiplex(tracker->opener, group))
			err = fit_test_add(&fit_test, group, &fitting);
		sampler->will_multiplex |= fitting < group->count;
	}
	fit_test_release(&fit_test);
	return err;
}

static size_t count_descriptors(const struct tracker *tracker)
{
	const struct sampler *sampler = tracker->state;
	const size_t by_name = tracker->target->programs.count ? 1 : 0;
	/* On each CPU: the records, the first sample, the paths of execs, and the groups. */
	const size_t each = 2 + by_name +
			    (1 + by_name + sampler->will_multiplex) * tracker->groups.count +
			    tracker_count_events(tracker);

	return each * tracker->online->cpus.count + by_name;
}

static int open_sampler(struct tracker *tracker)
{
	struct sampler *sampler = calloc(1, sizeof(*sampler));
	int err;

	if (!sampler)
		return -ENOMEM;
	*sampler = (struct sampler){ .by_cpu = IDMAP_OF(size_t),
				     .timer_fd = -1,
				     .awaits_exec = tracker->target->kind == TARGET_WORKLOAD };
	tracker->state = sampler;
	log_line(tracker->opener->log, "sampling the counters of each CPU at every switch");

	err = predict_multiplexing(tracker);
	if (err)
		return err;
	err = open_reader(tracker);
	if (err == -EMFILE || err == -ENFILE || err == -ENOMEM)
		return err;
	if (err)
		refuse_all(tracker, err);
	err = find_tracepoints(tracker);
	if (!err)
		err = open_stations(tracker);
	if (!err && tracker->target->programs.count) {
		sampler->timer_fd = timer_open(tracker->epoll_fd);
		err = sampler->timer_fd < 0 ? sampler->timer_fd : 0;
	}
	if (err)
		return err;

	/* Records tell of whatever is born from here on. The target was listed before that. */
	census_take(&tracker->census, false);
	if (tracker->target->kind == TARGET_ATTACHED)
		census_take(&tracker->census, true);
	return 0;
}

static void release(struct tracker *tracker)
{
	struct sampler *sampler = tracker->state;

	for (size_t i = 0; i < sampler->count; i++)
		station_close(&sampler->stations[i]);
	if (sampler->timer_fd >= 0)
		close(sampler->timer_fd);
	idmap_free(&sampler->by_cpu);
	free(sampler->stations);
	free(sampler->is_multiplexed);
	free(sampler);
}

const struct mechanism sampler_mechanism = {
	.open = open_sampler,
	.count_descriptors = count_descriptors,
	.service = service,
	.enable = enable,
	.read = read_threads,
	.release = release,
};
