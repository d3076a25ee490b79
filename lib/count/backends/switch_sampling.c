/* SPDX-License-Identifier: MIT */
/*
 * The backend that gives threads their rows with the permission to count CPUs. Each group is opened
 * on each CPU, with an event that takes a PERF_SAMPLE_READ sample of it at every context switch.
 * The difference between two samples belongs to the thread that is switched out.
 */
#include <string.h>
#include <unistd.h>

#include "count/backends/cpu_sampler.h"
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

struct sampler {
	struct tracker tracker;
	struct sampling_options options;
	struct cpu_sampler *cpus; /* in the order of the decoder's rings */
	size_t count;
	struct idmap by_cpu; /* positions there */
	bool *is_multiplexed; /* for each counter */
	struct thread_entry *uncredited;
	int timer_fd;
	bool awaits_exec; /* the workload's */
};

static uint64_t advance(uint64_t *seen, uint64_t now)
{
	const uint64_t step = now > *seen ? now - *seen : 0;

	*seen += step;
	return step;
}

/* On CPUs every count must be in some row. Elsewhere, what has no known owner is left out. */
static struct thread_entry *find_owner(struct sampler *sampler, struct thread_id id)
{
	if (sampler->awaits_exec)
		return NULL;
	if (id.tid >= 0)
		return task_table_find_or_add(&sampler->tracker.tasks, id.pid, id.tid);
	if (sampler->tracker.target->kind == TARGET_CPUS && !sampler->uncredited)
		sampler->uncredited =
			task_table_add_sum(&sampler->tracker.tasks,
					   &sampler->tracker.tasks.no_process, "(uncredited)");
	return sampler->uncredited;
}

static bool is_asked(const struct sampler *sampler, const struct sampled_member *member)
{
	return member->counter < sampler->tracker.opener->plan->asked_count;
}

static struct counter_total *total_of(struct sampler *sampler, struct place_totals *totals,
				      const struct sampled_member *member)
{
	return &totals->counters[sampler->tracker.slot_of[member->counter]];
}

/* A task's own counters stop at its exit, before its last switch. Only CPUs count that. */
static bool is_switch_after_exit(const struct sampler *sampler, const struct thread_entry *owner,
				 const struct sampled_member *member)
{
	const struct event_instance *event =
		sampler->tracker.opener->requests[member->counter].instance;

	return owner->has_exited && sampler->tracker.target->kind != TARGET_CPUS &&
	       event->type == PERF_TYPE_SOFTWARE &&
	       event->config[0] == PERF_COUNT_SW_CONTEXT_SWITCHES;
}

static void attribute_counts(struct sampler *sampler, struct sampled_group *group,
			     const struct group_counts *counts, struct thread_id id)
{
	const uint64_t enabled_ns = advance(&group->enabled_ns, counts->enabled_ns);
	const uint64_t running_ns = advance(&group->running_ns, counts->running_ns);
	/* It was multiplexed out at a switch, so this spans threads. It is left to scaling. */
	const bool is_mixed = group->has_missed_switch && running_ns < enabled_ns;
	struct thread_entry *owner =
		is_mixed ? NULL
			 : find_owner(sampler, group->has_lost_samples
						       ? (struct thread_id){ NO_ID, NO_ID }
						       : id);
	struct place_totals *totals =
		owner ? tracker_totals(&sampler->tracker, owner, group->cgroup) : NULL;

	group->has_lost_samples = group->has_missed_switch = false;
	for (size_t i = 0; i < group->members.count; i++) {
		struct sampled_member *member = &group->members.items[i];
		const uint64_t step = advance(&member->seen, counts->members[i].value);
		struct count *count;

		group->has_sampled_switch |= i == group->switch_event && step;
		if (!is_asked(sampler, member))
			continue;
		count = totals ? &total_of(sampler, totals, member)->count : NULL;
		sampler->is_multiplexed[member->counter] |= counts->running_ns < counts->enabled_ns;
		if (!count)
			continue;
		if (!is_switch_after_exit(sampler, owner, member))
			count->raw += step;
		count->running_ns += running_ns;
		if (group->is_in_cgroup || owner == sampler->uncredited)
			count->enabled_ns += enabled_ns;
	}
}

/* A thread is known to be in a cgroup only once the cgroup's counters have sampled it. */
static void attribute_core_time(struct sampler *sampler, struct thread_entry *owner,
				kind_set core_kind, uint64_t run_ns)
{
	for (size_t i = 0; i < sampler->tracker.cgroups.count; i++) {
		struct place_totals *totals = sampler->tracker.cgroups.items[i]
						      ? owner->totals[i]
						      : tracker_totals(&sampler->tracker, owner, i);

		for (size_t at = 0; totals && at < totals->count; at++) {
			if (totals->counters[at].info->core_kind)
				counter_total_add_core_time(&totals->counters[at], core_kind,
							    run_ns);
		}
	}
}

/* A group that waits for a counter takes no samples, so a thread's time comes from its switches. */
static void attribute_time(struct sampler *sampler, struct cpu_sampler *cpu, uint64_t now_ns)
{
	const uint64_t run_ns = advance(&cpu->since_ns, now_ns);
	struct thread_entry *owner;

	if (!sampler->tracker.is_counting || !run_ns || cpu->current.tid < 0 || !cpu->is_counted)
		return;
	owner = find_owner(sampler, cpu->current);
	if (owner && cpu->core_kind)
		attribute_core_time(sampler, owner, cpu->core_kind, run_ns);
	vec_for_each(group, &cpu->groups) {
		struct place_totals *totals =
			owner && !group->is_in_cgroup
				? tracker_totals(&sampler->tracker, owner, group->cgroup)
				: NULL;

		vec_for_each(member, &group->members) {
			if (totals && is_asked(sampler, member))
				total_of(sampler, totals, member)->count.enabled_ns += run_ns;
		}
	}
}

/* No sample is taken at a command's exec, but what its clocks counted before that is known. */
static void skip_clocks(struct sampler *sampler, struct cpu_sampler *cpu, uint64_t run_ns)
{
	const struct counter_request *requests = sampler->tracker.opener->requests;

	vec_for_each(group, &cpu->groups) {
		vec_for_each(member, &group->members) {
			if (is_asked(sampler, member) &&
			    !sampler->is_multiplexed[member->counter] &&
			    requests[member->counter].instance->type == PERF_TYPE_SOFTWARE &&
			    requests[member->counter].instance->config[0] <=
				    PERF_COUNT_SW_TASK_CLOCK)
				member->seen += run_ns;
		}
	}
}

static void mark_samples_lost(struct cpu_sampler *cpu)
{
	cpu->current = cpu->last_exited = (struct thread_id){ NO_ID, NO_ID };
	vec_for_each(group, &cpu->groups)
		group->has_lost_samples = true;
}

static void note_sample(struct sampler *sampler, struct cpu_sampler *cpu,
			const struct task_record *record)
{
	const struct group_counts *counts = record->body;

	/* An exit clears the tid and an exec may change it, so keep the one from the switch-in. */
	if (record->tid >= 0 && (cpu->current.tid < 0 || cpu->current.pid != record->pid))
		cpu->current = (struct thread_id){ record->pid, record->tid };
	if (!counts)
		return;
	if (sampler->awaits_exec)
		advance(&cpu->since_ns, record->time_ns);
	/* A sample of one event is an exec's path: every group has at least two members. */
	if (counts->count == 1)
		task_table_finish_exec(&sampler->tracker.tasks, record->pid,
				       cpu_sampler_exec_path(counts));
	vec_for_each(group, &cpu->groups) {
		if (group->id == counts->members[0].id && counts->count == group->members.count)
			attribute_counts(sampler, group, counts, cpu->current);
	}
}

static void visit(void *context, const struct task_event *event)
{
	struct sampler *sampler = context;
	const struct task_record *record = event->record;
	struct cpu_sampler *cpu =
		&sampler->cpus[*(size_t *)idmap_find(&sampler->by_cpu, record->cpu)];
	const struct thread_id id = { record->pid, record->tid };

	switch (record->kind) {
	case RECORD_SAMPLE:
		note_sample(sampler, cpu, record);
		return;
	case RECORD_SWITCH_IN:
		attribute_time(sampler, cpu, record->time_ns);
		cpu->current = id.tid < 0 ? cpu->last_exited : id;
		vec_for_each(group, &cpu->groups) {
			group->has_missed_switch |= !group->has_sampled_switch;
			group->has_sampled_switch = false;
		}
		return;
	case RECORD_LOST:
		/* A full ring is reported before its records, but the loss comes after them. */
		if (record->lost)
			mark_samples_lost(cpu);
		cpu->has_overflowed |= !record->lost;
		tracker_note_loss(&sampler->tracker, record->lost);
		return;
	case RECORD_EXIT:
		cpu->last_exited = id;
		break;
	case RECORD_EXEC:
		if (sampler->awaits_exec && id.pid == sampler->tracker.target->workload->pid) {
			if (sampler->tracker.is_counting)
				skip_clocks(sampler, cpu, advance(&cpu->since_ns, record->time_ns));
			sampler->awaits_exec = false;
		}
		/* The thread may have a new id. */
		cpu->current = id;
		break;
	default:
		break;
	}
	task_table_update(&sampler->tracker.tasks, event);
}

static void service(void *state)
{
	const unsigned int mark = shortage_mark();
	struct sampler *sampler = state;

	task_decoder_drain(&sampler->tracker.tasks.decoder, visit, sampler);
	for (size_t i = 0; i < sampler->count; i++) {
		if (sampler->cpus[i].has_overflowed)
			mark_samples_lost(&sampler->cpus[i]);
		sampler->cpus[i].has_overflowed = false;
	}
	if (sampler->timer_fd >= 0)
		timer_set(sampler->timer_fd, NAMING_PERIOD_MS * NS_PER_MS);
	tracker_finish_service(&sampler->tracker, mark);
}

/* A thread that is still running has no sample yet, unless one came after the read. */
static void attribute_running(struct sampler *sampler, struct cpu_sampler *cpu, uint64_t now_ns)
{
	attribute_time(sampler, cpu, now_ns);
	vec_for_each(group, &cpu->groups) {
		const uint64_t tail_ns = group->is_in_cgroup ? CGROUP_TAIL_NS : 0;

		if (group->was_read && group->latest->enabled_ns > group->enabled_ns + tail_ns)
			attribute_counts(sampler, group, group->latest, cpu->current);
	}
}

static void update_totals(struct sampler *sampler)
{
	const uint64_t now_ns = perf_now_ns();

	for (size_t i = 0; i < sampler->count; i++) {
		if (!cpu_sampler_read(&sampler->cpus[i]))
			sampler->tracker.permanent_caveat = (struct caveat){
				HWT_STATUS_PARTIAL,
				"a CPU went offline, and is no longer counted; start again"
			};
	}
	service(sampler);
	for (size_t i = 0; i < sampler->count; i++)
		attribute_running(sampler, &sampler->cpus[i], now_ns);
}

static void enable(void *state, bool enabled, bool is_run_start UNUSED)
{
	struct sampler *sampler = state;

	service(sampler);
	for (size_t i = 0; i < sampler->count; i++) {
		if (enabled)
			sampler->cpus[i].since_ns = perf_now_ns();
		if (!cpu_sampler_enable(&sampler->cpus[i], enabled))
			sampler->tracker.permanent_caveat = (struct caveat){
				HWT_STATUS_PARTIAL,
				"the kernel refused to start or stop the counters of a CPU"
			};
	}
	if (!enabled)
		update_totals(sampler);
	sampler->tracker.is_counting = enabled;
}

/* The two times come from different clocks, whose drift must not look like multiplexing. */
static void reconcile_times(struct sampler *sampler, struct place_totals *totals)
{
	for (size_t i = 0; i < totals->count; i++) {
		struct counter_total *total = &totals->counters[i];

		if (!sampler->is_multiplexed[opener_counter_of(sampler->tracker.opener,
							       total->info)])
			total->count.running_ns = total->count.enabled_ns;
	}
}

static int read_threads(void *state, struct frame_request *request)
{
	const unsigned int mark = shortage_mark();
	struct sampler *sampler = state;

	if (tracker_merges_exited(&sampler->tracker, request->span))
		tracker_merge_exited(&sampler->tracker);
	update_totals(sampler);
	vec_for_each(thread, &sampler->tracker.tasks.entries) {
		(*thread)->is_on_cpu = false;
		for (size_t i = 0; i < sampler->tracker.cgroups.count; i++) {
			if ((*thread)->totals[i])
				reconcile_times(sampler, (*thread)->totals[i]);
		}
	}
	/* A thread may exit after its CPU's counters were read, and be sampled after this frame. */
	for (size_t i = 0; sampler->tracker.is_counting && i < sampler->count; i++) {
		struct thread_entry *thread =
			task_table_thread(&sampler->tracker.tasks, sampler->cpus[i].current.tid);

		if (thread)
			thread->is_on_cpu = true;
	}
	return tracker_finish_read(&sampler->tracker, mark, request);
}

static int open_decoder(struct sampler *sampler)
{
	const struct task_decoder_options options = {
		.counts_lost = true,
		.cpus = sampler->tracker.context->online,
		.ring_size =
			sampler->tracker.context->online->cpus.count > MOST_CPUS_FOR_LARGE_RINGS
				? SMALL_RING_SIZE
				: LARGE_RING_SIZE,
		.switches = true,
		.epoll_fd = sampler->tracker.context->epoll_fd,
	};

	sampler->tracker.tasks.decoder.options = options;
	return task_decoder_follow(&sampler->tracker.tasks.decoder, -1);
}

/* An error that denies us a CPU's records would deny us its counters too. */
static void refuse_all(struct sampler *sampler, int err)
{
	const struct placement placement = { .tid = -1,
					     .cpu = sampler->tracker.context->online->cpus.items[0],
					     .leader_fd = -1 };

	for (size_t i = 0; i < sampler->tracker.opener->plan->asked_count; i++) {
		if (sampler->tracker.cgroup_of[i] != SIZE_MAX)
			sampler->tracker.opener->requests[i].info->caveat =
				opener_explain(sampler->tracker.opener, i, &placement, err);
	}
}

static int open_cpus(struct sampler *sampler)
{
	int err = 0;

	sampler->cpus =
		calloc(sampler->tracker.tasks.decoder.rings.count + 1, sizeof(*sampler->cpus));
	sampler->is_multiplexed =
		calloc(sampler->tracker.opener->plan->counters.count, sizeof(bool));
	if (!sampler->cpus || !sampler->is_multiplexed)
		return -ENOMEM;
	while (!err && sampler->count < sampler->tracker.tasks.decoder.rings.count) {
		const struct record_ring *ring =
			&sampler->tracker.tasks.decoder.rings.items[sampler->count];
		size_t *position = idmap_add(&sampler->by_cpu, ring->cpu);

		if (!position)
			return -ENOMEM;
		*position = sampler->count;
		err = cpu_sampler_open(&sampler->cpus[sampler->count++], &sampler->tracker,
				       &sampler->options, ring);
	}
	return err;
}

/*
 * Counting by name needs a sample at each exec, and the exec's path if a name may not fit a comm.
 * Others do without, since the kernel takes tens of milliseconds to release a tracepoint.
 */
static int find_tracepoints(struct sampler *sampler)
{
	const string_vec *names = &sampler->tracker.target->programs;
	struct tracefs *tracefs;
	bool has_long_name = false;

	if (!names->count)
		return 0;
	if (tracefs_new(sampler->tracker.context->host.sysfs, sampler->tracker.context->host.procfs,
			&tracefs))
		return -ENOMEM;
	vec_for_each(name, names)
		has_long_name |= strlen(*name) >= COMM_SIZE - 1;
	if (tracefs_read_id(tracefs, "task", "task_rename", &sampler->options.rename_tracepoint))
		sampler->options.rename_tracepoint = 0;
	sampler->tracker.tasks.gets_exec_paths =
		has_long_name && !tracefs_read_id(tracefs, "sched", "sched_process_exec",
						  &sampler->options.exec_tracepoint);
	tracefs_free(tracefs);
	return 0;
}

/* Tests whether all the groups fit the counters at once. */
static int predict_multiplexing(struct sampler *sampler)
{
	struct fit_test fit_test = { .opener = sampler->tracker.opener };
	int err = 0;

	vec_for_each(at, &sampler->tracker.groups) {
		const struct plan_group *planned =
			&sampler->tracker.opener->plan->groups.items[*at];
		size_t fitting = planned->count;

		if (!err && !sampler->options.will_multiplex && sampler->tracker.groups.count > 1 &&
		    group_may_multiplex(sampler->tracker.opener, planned))
			err = fit_test_add(&fit_test, planned, &fitting);
		sampler->options.will_multiplex |= fitting < planned->count;
	}
	fit_test_release(&fit_test);
	return err;
}

static size_t count_descriptors(const struct sampler *sampler)
{
	const size_t by_name = sampler->tracker.target->programs.count ? 1 : 0;
	/* On each CPU: the records, the first sample, the paths of execs, and the groups. */
	const size_t each =
		2 + by_name +
		(1 + by_name + sampler->options.will_multiplex) * sampler->tracker.groups.count +
		tracker_count_events(&sampler->tracker);

	return each * sampler->tracker.context->online->cpus.count + by_name;
}

static int open_events(struct sampler *sampler)
{
	int err;

	log_line(sampler->tracker.opener->log, "sampling the counters of each CPU at every switch");

	err = predict_multiplexing(sampler);
	if (err)
		return err;
	err = open_decoder(sampler);
	if (open_error_is_shortage(err))
		return err;
	if (err)
		refuse_all(sampler, err);
	err = find_tracepoints(sampler);
	if (!err)
		err = open_cpus(sampler);
	if (!err && sampler->tracker.target->programs.count) {
		sampler->timer_fd = timer_open(sampler->tracker.context->epoll_fd);
		err = sampler->timer_fd < 0 ? sampler->timer_fd : 0;
	}
	if (err)
		return err;

	/* Records cover the tasks that are created from here on, and procfs the earlier ones. */
	proc_scan_all(&sampler->tracker.scan, false);
	if (sampler->tracker.target->kind == TARGET_ATTACHED)
		proc_scan_all(&sampler->tracker.scan, true);
	return 0;
}

static void release(void *state)
{
	struct sampler *sampler = state;

	for (size_t i = 0; i < sampler->count; i++)
		cpu_sampler_close(&sampler->cpus[i]);
	if (sampler->timer_fd >= 0)
		close(sampler->timer_fd);
	idmap_free(&sampler->by_cpu);
	free(sampler->cpus);
	free(sampler->is_multiplexed);
	tracker_release(&sampler->tracker);
}

static void on_new_thread(void *context, struct thread_entry *thread,
			  struct thread_entry *creator UNUSED)
{
	struct sampler *sampler = context;

	tracker_add_thread(&sampler->tracker, thread);
}

static int open_sampler(void *state, struct count_context *context)
{
	const unsigned int mark = shortage_mark();
	struct sampler *sampler = state;
	size_t descriptors;
	int err;

	sampler->by_cpu = IDMAP_OF(size_t);
	sampler->timer_fd = -1;
	sampler->awaits_exec = context->target.kind == TARGET_WORKLOAD;
	err = tracker_init(&sampler->tracker, context, on_new_thread, sampler);
	if (!err)
		err = open_events(sampler) ?: tracker_finish_open(&sampler->tracker, mark);
	if (!err)
		return 0;
	descriptors = count_descriptors(sampler);
	release(sampler);
	return tracker_explain_shortage(context, err, descriptors);
}

const struct backend_ops switch_sampling_backend = {
	.state_size = sizeof(struct sampler),
	.open = open_sampler,
	.service = service,
	.enable = enable,
	.read = read_threads,
	.release = release,
};
