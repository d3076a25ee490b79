/* SPDX-License-Identifier: MIT */
/* The sampler's counters on one CPU. */
#include <string.h>
#include <sys/ioctl.h>

#include "count/track/sampler.h"

enum {
	KNOCK_AFTER_NS = 20 * 1000,
	/* The kernel gives a multiplexed group the counters for 1 to 10 ms at a time. */
	MULTIPLEXED_SAMPLE_NS = 500 * 1000,
};

static union perf_attr software_attr(uint64_t id, uint64_t period)
{
	union perf_attr made = { .attr = { .type = PERF_TYPE_SOFTWARE,
					   .config = id,
					   .sample_period = period,
					   .disabled = 1 } };

	record_prepare_attr(&made.attr);
	return made;
}

/* Each time that the event occurs, it takes a sample of its group. */
static union perf_attr sampling_attr(uint32_t type, uint64_t id)
{
	union perf_attr made = software_attr(id, 1);

	made.attr.type = type;
	made.attr.sample_type |= PERF_SAMPLE_READ;
	made.attr.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID |
				PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	return made;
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

static int open_exec_paths(const struct sampler *sampler, const struct record_ring *ring)
{
	union perf_attr made =
		sampling_attr(PERF_TYPE_TRACEPOINT, (uint64_t)sampler->exec_tracepoint);

	made.attr.disabled = 0;
	made.attr.sample_type |= PERF_SAMPLE_RAW;
	return sampler->exec_tracepoint ? open_sampling(&made, ring, -1, -1) : -1;
}

const char *station_exec_path(const struct sampled_group *sample)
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

bool sampler_is_permitted(const struct cpuset *online)
{
	const union perf_attr attr =
		sampling_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES);
	const int fd = online->cpus.count ? perf_open(&attr, -1, online->cpus.items[0], -1, 0) : -1;

	if (fd >= 0)
		perf_close(fd);
	return fd >= 0;
}

static size_t size_of(const struct probe *probe)
{
	return sizeof(*probe->latest) + probe->members.count * sizeof(probe->latest->members[0]);
}

static int leader_of(const struct probe *probe)
{
	return probe->members.count ? probe->members.items[0].fd : -1;
}

/* Any member gives the whole group, in its own read_format. */
static bool read_probe(struct probe *probe)
{
	return perf_read(probe->members.items[probe->at_switch].fd, probe->latest,
			 size_of(probe)) == (ssize_t)size_of(probe);
}

static void close_probe(struct probe *probe)
{
	while (probe->members.count)
		perf_close(probe->members.items[--probe->members.count].fd);
	vec_free(&probe->members);
	free(probe->latest);
}

static int keep_member(struct probe *probe, int fd, size_t counter)
{
	if (!vec_push(&probe->members, (struct probe_member){ fd, counter, 0 }))
		return 0;
	perf_close(fd);
	return -ENOMEM;
}

static int add_trigger(struct probe *probe, union perf_attr attr, const struct record_ring *ring,
		       int cgroup_fd)
{
	int fd;

	attr.attr.disabled = !probe->members.count;
	fd = open_sampling(&attr, ring, leader_of(probe), cgroup_fd);
	return fd < 0 ? fd : keep_member(probe, fd, PROBE_TRIGGER);
}

/*
 * A thread's count is wrong without those of one CPU, so a refusal holds for the whole series.
 * @refusal is that of the event that samples the group, or 0.
 */
static int open_member(struct opener *opener, struct probe *probe, size_t counter, int cpu,
		       int refusal)
{
	const struct placement placement = {
		.tid = -1, .cpu = cpu, .leader_fd = leader_of(probe), .uses_record_clock = true
	};
	struct counter_info *info = opener->requests[counter].info;
	int fd;

	if (!status_has_value(info->caveat.status))
		return 0;
	fd = refusal ? refusal : opener_open(opener, counter, &placement);
	if (open_error_is_shortage(fd))
		return fd;
	if (fd >= 0)
		return keep_member(probe, fd, counter);
	info->caveat = opener_explain(opener, counter, &placement, fd);
	return 0;
}

/* Leaves the probe empty if nothing of the group can be counted. */
static int open_members(struct probe *probe, struct opener *opener, const struct plan_group *group,
			const struct record_ring *ring, int cgroup_fd)
{
	const union perf_attr switches =
		sampling_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES);
	size_t next = 0;
	int refusal;
	int err = 0;

	/* Top-down events open only under `slots`, so that must lead. */
	while (!err && next < group->unsplittable_count)
		err = open_member(opener, probe, plan_member(opener->plan, group, next++),
				  ring->cpu, 0);
	probe->at_switch = probe->members.count;
	refusal = err ? err : add_trigger(probe, switches, ring, cgroup_fd);
	for (next = refusal ? 0 : next; !err && next < group->count; next++)
		err = open_member(opener, probe, plan_member(opener->plan, group, next), ring->cpu,
				  refusal);
	if (refusal || probe->members.count == 1) {
		close_probe(probe);
		*probe = (struct probe){ 0 };
	}
	return err;
}

static int add_other_triggers(struct probe *probe, struct tracker *tracker,
			      const struct plan_group *group, const struct record_ring *ring,
			      int cgroup_fd)
{
	const struct sampler *sampler = tracker->state;
	const union perf_attr rename =
		sampling_attr(PERF_TYPE_TRACEPOINT, (uint64_t)sampler->rename_tracepoint);
	union perf_attr timer = sampling_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);

	/* An exec renames its task just before the kernel records it. */
	if (!sampler->rename_tracepoint || add_trigger(probe, rename, ring, cgroup_fd))
		tracker->census.blurs_execs = true;
	if (!sampler->will_multiplex || !sampler_may_multiplex(tracker->opener, group))
		return 0;
	/* Such a group misses switches, and then only two samples within a slice tell anything. */
	timer.attr.sample_period = MULTIPLEXED_SAMPLE_NS;
	return add_trigger(probe, timer, ring, cgroup_fd);
}

static int open_probe(struct station *station, struct tracker *tracker,
		      const struct plan_group *group, const struct record_ring *ring)
{
	struct opener *opener = tracker->opener;
	/* The first member may be a helper, which belongs to no sheet. */
	const size_t last = plan_member(opener->plan, group, group->count - 1);
	const int cgroup_fd = opener->requests[last].cgroup_fd;
	struct probe probe = { .is_in_cgroup = group->cgroup };
	int err = open_members(&probe, opener, group, ring, cgroup_fd);

	if (!err && !probe.members.count)
		return 0;
	probe.cgroup = tracker->roster.cgroup_of[last];
	if (!err)
		err = add_other_triggers(&probe, tracker, group, ring, cgroup_fd);
	if (!err && !(probe.latest = malloc(size_of(&probe))))
		err = -ENOMEM;
	if (!open_error_is_shortage(err) && (err || !read_probe(&probe)))
		err = error_set(EIO, "the kernel refuses to sample CPU %d at its switches",
				ring->cpu);
	if (!err) {
		probe.id = probe.latest->members[0].id;
		err = vec_push(&station->probes, probe);
	}
	if (err)
		close_probe(&probe);
	return err;
}

/* Without it, a thread that has had a CPU to itself since before the open would stay unknown. */
static void knock(struct station *station, const struct record_ring *ring)
{
	const union perf_attr timer = software_attr(PERF_COUNT_SW_CPU_CLOCK, KNOCK_AFTER_NS);

	station->knock_fd = open_sampling(&timer, ring, -1, -1);
	if (station->knock_fd >= 0)
		perf_ioctl(station->knock_fd, PERF_EVENT_IOC_REFRESH, 1);
}

int station_open(struct station *station, struct tracker *tracker, const struct record_ring *ring)
{
	const struct sampler *sampler = tracker->state;
	int err = 0;

	*station = (struct station){
		.cpu = ring->cpu,
		.is_counted = cpuset_has(tracker_cpus(tracker, tracker->target), ring->cpu),
		.knock_fd = -1,
		.exec_path_fd = open_exec_paths(sampler, ring),
		.current = { NO_ID, NO_ID },
		.last_exited = { NO_ID, NO_ID },
	};
	vec_for_each(pmu, &tracker->opener->plan->core_pmus) {
		if (cpuset_has(&(*pmu)->cpus, station->cpu))
			station->kind = plan_core_kind(tracker->opener->plan, *pmu);
	}
	tracker->census.gets_exec_paths &= station->exec_path_fd >= 0;
	for (size_t i = 0; !err && i < tracker->groups.count; i++) {
		const struct plan_group *group =
			&tracker->opener->plan->groups.items[tracker->groups.items[i]];

		if (cpuset_has(group->cpus, station->cpu))
			err = open_probe(station, tracker, group, ring);
	}
	if (!err && station->is_counted)
		knock(station, ring);
	return err;
}

bool station_enable(const struct station *station, bool enabled)
{
	const unsigned long request = enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE;
	bool has_obeyed = true;

	vec_for_each(probe, &station->probes)
		has_obeyed &= !perf_ioctl(leader_of(probe), request, 0);
	return has_obeyed;
}

bool station_read(struct station *station)
{
	bool is_whole = true;

	/* The kernel takes the groups of a CPU apart when it goes offline. */
	vec_for_each(probe, &station->probes) {
		probe->was_read = read_probe(probe);
		is_whole &= probe->was_read;
	}
	return is_whole;
}

void station_close(struct station *station)
{
	vec_for_each(probe, &station->probes)
		close_probe(probe);
	vec_free(&station->probes);
	if (station->knock_fd >= 0)
		perf_close(station->knock_fd);
	if (station->exec_path_fd >= 0)
		perf_close(station->exec_path_fd);
}
