/* SPDX-License-Identifier: MIT */
#include "count/backends/cpu_sampler.h"

#include <string.h>
#include <sys/ioctl.h>

#include "count/group_set.h"

enum {
	FIRST_SAMPLE_NS = 20 * 1000,
	/* The kernel gives a multiplexed group the counters for 1 to 10 ms at a time. */
	MULTIPLEXED_SAMPLE_NS = 500 * 1000,
};

static union perf_attr software_attr(uint64_t id, uint64_t period)
{
	union perf_attr result = { .attr = { .type = PERF_TYPE_SOFTWARE,
					     .config = id,
					     .sample_period = period,
					     .disabled = 1 } };

	record_prepare_attr(&result.attr);
	return result;
}

/* Each time that the event occurs, it takes a sample of its group. */
static union perf_attr sampling_attr(uint32_t type, uint64_t id)
{
	union perf_attr result = software_attr(id, 1);

	result.attr.type = type;
	result.attr.sample_type |= PERF_SAMPLE_READ;
	result.attr.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID |
				  PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	return result;
}

/* Its samples go to @ring. With a @leader_fd of -1 it leads a group. */
static int open_sampling(const union perf_attr *attr, const struct record_ring *ring, int leader_fd,
			 int cgroup_fd)
{
	const int fd = perf_open(attr, cgroup_fd, ring->cpu, leader_fd,
				 cgroup_fd < 0 ? 0 : PERF_FLAG_PID_CGROUP);
	const int err = fd < 0 ? 0
			       : perf_ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT,
					    (unsigned long)ring->fds.items[0]);

	if (err)
		perf_close(fd);
	return err ? err : fd;
}

static int open_exec_paths(const struct sampling_options *options, const struct record_ring *ring)
{
	union perf_attr result =
		sampling_attr(PERF_TYPE_TRACEPOINT, (uint64_t)options->exec_tracepoint);

	result.attr.disabled = 0;
	result.attr.sample_type |= PERF_SAMPLE_RAW;
	return options->exec_tracepoint ? open_sampling(&result, ring, -1, -1) : -1;
}

const char *cpu_sampler_exec_path(const struct group_counts *sample)
{
	const struct {
		uint32_t size; /* of the rest */
		char common_fields[8];
		uint16_t path_offset; /* from the common fields */
		uint16_t path_size;
	} *raw = (const void *)(sample->members + 1);
	const char *path = (const char *)raw + sizeof(raw->size) + raw->path_offset;

	if (!raw->path_size || (uint32_t)raw->path_offset + raw->path_size > raw->size)
		return NULL;
	return strnlen(path, raw->path_size) == raw->path_size - 1U ? path : NULL;
}

bool switch_sampling_is_permitted(const struct cpuset *online)
{
	const union perf_attr attr =
		sampling_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES);
	const int fd = online->cpus.count ? perf_open(&attr, -1, online->cpus.items[0], -1, 0) : -1;

	if (fd >= 0)
		perf_close(fd);
	return fd >= 0;
}

bool group_may_multiplex(const struct opener *opener, const struct plan_group *planned)
{
	for (size_t i = 0; i < planned->count; i++) {
		const struct event_instance *event =
			opener->requests[plan_member(opener->plan, planned, i)].instance;

		if (plan_may_multiplex(event))
			return true;
	}
	return false;
}

static size_t size_of(const struct sampled_group *group)
{
	return sizeof(*group->latest) + group->members.count * sizeof(group->latest->members[0]);
}

static int leader_of(const struct sampled_group *group)
{
	return group->members.count ? group->members.items[0].fd : -1;
}

/* Any member gives the whole group, in its own read_format. */
static bool read_group(struct sampled_group *group)
{
	return perf_read(group->members.items[group->switch_event].fd, group->latest,
			 size_of(group)) == (ssize_t)size_of(group);
}

static void close_group(struct sampled_group *group)
{
	while (group->members.count)
		perf_close(group->members.items[--group->members.count].fd);
	vec_free(&group->members);
	free(group->latest);
}

static int keep_member(struct sampled_group *group, int fd, size_t counter)
{
	if (!vec_push(&group->members, (struct sampled_member){ fd, counter, 0 }))
		return 0;
	perf_close(fd);
	return -ENOMEM;
}

static int add_sampling_event(struct sampled_group *group, union perf_attr attr,
			      const struct record_ring *ring, int cgroup_fd)
{
	int fd;

	attr.attr.disabled = !group->members.count;
	fd = open_sampling(&attr, ring, leader_of(group), cgroup_fd);
	return fd < 0 ? fd : keep_member(group, fd, SAMPLING_EVENT);
}

/*
 * A thread's count is wrong if one CPU's is missing, so a refusal applies on all CPUs. @refusal is
 * the error of the event that samples the group, or 0.
 */
static int open_member(struct opener *opener, struct sampled_group *group, size_t counter, int cpu,
		       int refusal)
{
	const struct placement placement = {
		.tid = -1, .cpu = cpu, .leader_fd = leader_of(group), .uses_record_clock = true
	};
	struct counter_info *info = opener->requests[counter].info;
	int fd;

	if (!status_has_value(info->caveat.status))
		return 0;
	fd = refusal ? refusal : opener_open(opener, counter, &placement);
	if (open_error_is_shortage(fd))
		return fd;
	if (fd >= 0)
		return keep_member(group, fd, counter);
	info->caveat = opener_explain(opener, counter, &placement, fd);
	return 0;
}

/* Leaves the group empty if none of its events can be counted. */
static int open_members(struct sampled_group *group, struct opener *opener,
			const struct plan_group *planned, const struct record_ring *ring,
			int cgroup_fd)
{
	const union perf_attr switches =
		sampling_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES);
	size_t next = 0;
	int refusal;
	int err = 0;

	/* Top-down events open only under `slots`, so that must lead. */
	while (!err && next < planned->unsplittable_count)
		err = open_member(opener, group, plan_member(opener->plan, planned, next++),
				  ring->cpu, 0);
	group->switch_event = group->members.count;
	refusal = err ? err : add_sampling_event(group, switches, ring, cgroup_fd);
	for (next = refusal ? 0 : next; !err && next < planned->count; next++)
		err = open_member(opener, group, plan_member(opener->plan, planned, next),
				  ring->cpu, refusal);
	if (refusal || group->members.count == 1) {
		close_group(group);
		*group = (struct sampled_group){ 0 };
	}
	return err;
}

static int add_other_sampling_events(struct sampled_group *group, struct tracker *tracker,
				     const struct sampling_options *options,
				     const struct plan_group *planned,
				     const struct record_ring *ring, int cgroup_fd)
{
	const union perf_attr rename =
		sampling_attr(PERF_TYPE_TRACEPOINT, (uint64_t)options->rename_tracepoint);
	union perf_attr timer = sampling_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);

	/* At an exec, task_rename fires just before PERF_RECORD_COMM is written. */
	if (!options->rename_tracepoint || add_sampling_event(group, rename, ring, cgroup_fd))
		tracker->tasks.mixes_counts_at_exec = true;
	if (!options->will_multiplex || !group_may_multiplex(tracker->opener, planned))
		return 0;
	/* A multiplexed group misses switches, so it needs samples while a thread runs. */
	timer.attr.sample_period = MULTIPLEXED_SAMPLE_NS;
	return add_sampling_event(group, timer, ring, cgroup_fd);
}

static int open_group(struct cpu_sampler *sampler, struct tracker *tracker,
		      const struct sampling_options *options, const struct plan_group *planned,
		      const struct record_ring *ring)
{
	struct opener *opener = tracker->opener;
	/* The first member may be a helper, which has no cgroup position. */
	const size_t last = plan_member(opener->plan, planned, planned->count - 1);
	const int cgroup_fd = opener->requests[last].cgroup_fd;
	struct sampled_group group = { .is_in_cgroup = planned->cgroup };
	int err = open_members(&group, opener, planned, ring, cgroup_fd);

	if (!err && !group.members.count)
		return 0;
	group.cgroup = tracker->cgroup_of[last];
	if (!err)
		err = add_other_sampling_events(&group, tracker, options, planned, ring, cgroup_fd);
	if (!err && !(group.latest = malloc(size_of(&group))))
		err = -ENOMEM;
	if (!open_error_is_shortage(err) && (err || !read_group(&group)))
		err = error_set(EIO, "the kernel refuses to sample CPU %d at its switches",
				ring->cpu);
	if (!err) {
		group.id = group.latest->members[0].id;
		err = vec_push(&sampler->groups, group);
	}
	if (err)
		close_group(&group);
	return err;
}

/* Without it, a thread that has had a CPU to itself since before the open would be unknown. */
static void request_first_sample(struct cpu_sampler *sampler, const struct record_ring *ring)
{
	const union perf_attr timer = software_attr(PERF_COUNT_SW_CPU_CLOCK, FIRST_SAMPLE_NS);

	sampler->first_sample_fd = open_sampling(&timer, ring, -1, -1);
	if (sampler->first_sample_fd >= 0)
		perf_ioctl(sampler->first_sample_fd, PERF_EVENT_IOC_REFRESH, 1);
}

int cpu_sampler_open(struct cpu_sampler *sampler, struct tracker *tracker,
		     const struct sampling_options *options, const struct record_ring *ring)
{
	int err = 0;

	*sampler = (struct cpu_sampler){
		.opener = tracker->opener,
		.cpu = ring->cpu,
		.is_counted = tracker->target->kind != TARGET_CPUS ||
			      cpuset_has(&tracker->target->cpus, ring->cpu),
		.first_sample_fd = -1,
		.exec_path_fd = open_exec_paths(options, ring),
		.current = { NO_ID, NO_ID },
		.last_exited = { NO_ID, NO_ID },
	};
	vec_for_each(pmu, &tracker->opener->plan->core_pmus) {
		if (cpuset_has(&(*pmu)->cpus, sampler->cpu))
			sampler->core_kind = plan_core_kind(tracker->opener->plan, *pmu);
	}
	tracker->tasks.gets_exec_paths &= sampler->exec_path_fd >= 0;
	for (size_t i = 0; !err && i < tracker->groups.count; i++) {
		const struct plan_group *planned =
			&tracker->opener->plan->groups.items[tracker->groups.items[i]];

		if (cpuset_has(planned->cpus, sampler->cpu))
			err = open_group(sampler, tracker, options, planned, ring);
	}
	if (!err && sampler->is_counted)
		request_first_sample(sampler, ring);
	return err;
}

bool cpu_sampler_enable(const struct cpu_sampler *sampler, bool enabled)
{
	const unsigned long request = enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE;
	bool has_succeeded = true;

	vec_for_each(group, &sampler->groups)
		has_succeeded &= !perf_ioctl(leader_of(group), request, 0);
	return has_succeeded;
}

/*
 * A group that `slots` leads can be pinned. If it finds no counter, it goes into the error state
 * and takes no samples. Its members then read 0, and only the leader's read() gives end-of-file.
 */
static void check_pinned(struct opener *opener, const struct sampled_group *group)
{
	uint64_t word;

	if (!group->switch_event || perf_read(leader_of(group), &word, sizeof(word)))
		return;
	vec_for_each(member, &group->members) {
		if (member->counter != SAMPLING_EVENT)
			opener->requests[member->counter].info->caveat =
				(struct caveat){ HWT_STATUS_NOT_COUNTED, NO_COUNTER_TO_PIN };
	}
}

bool cpu_sampler_read(struct cpu_sampler *sampler)
{
	bool is_whole = true;

	/* The kernel breaks up the groups of a CPU when it goes offline. */
	vec_for_each(group, &sampler->groups) {
		group->was_read = read_group(group);
		is_whole &= group->was_read;
		check_pinned(sampler->opener, group);
	}
	return is_whole;
}

void cpu_sampler_close(struct cpu_sampler *sampler)
{
	vec_for_each(group, &sampler->groups)
		close_group(group);
	vec_free(&sampler->groups);
	if (sampler->first_sample_fd >= 0)
		perf_close(sampler->first_sample_fd);
	if (sampler->exec_path_fd >= 0)
		perf_close(sampler->exec_path_fd);
}
