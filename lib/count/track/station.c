/* SPDX-License-Identifier: MIT */
/* The sampler's counters on one CPU. */
#include <string.h>
#include <sys/ioctl.h>

#include "count/track/sampler.h"

enum {
	KNOCK_AFTER_NS = 20 * 1000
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

static int open_leader(int cpu, int cgroup_fd)
{
	const union perf_attr leader =
		sampling_attr(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES);

	return perf_open(&leader, cgroup_fd, cpu, -1, cgroup_fd < 0 ? 0 : PERF_FLAG_PID_CGROUP);
}

/* Returns -1 if it is refused. The census is told, and doubts the rows that needed it. */
static int open_tracepoint(int id, const struct feed_ring *ring, int leader_fd, uint64_t fields)
{
	union perf_attr tracepoint = sampling_attr(PERF_TYPE_TRACEPOINT, (uint64_t)id);
	int fd;

	tracepoint.attr.disabled = 0;
	tracepoint.attr.sample_type |= fields;
	fd = id ? perf_open(&tracepoint, -1, ring->cpu, leader_fd, 0) : -1;
	if (fd < 0)
		return -1;
	if (!perf_ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, (unsigned long)ring->fds.items[0]))
		return fd;
	perf_close(fd);
	return -1;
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
	const int fd = online->cpus.count ? open_leader(online->cpus.items[0], -1) : -1;

	if (fd >= 0)
		perf_close(fd);
	return fd >= 0;
}

static bool ends_the_open(int err)
{
	return err == -EMFILE || err == -ENFILE || err == -ENOMEM;
}

static size_t size_of(const struct probe *probe)
{
	return sizeof(*probe->latest) + probe_values(probe) * sizeof(probe->latest->members[0]);
}

static bool read_probe(struct probe *probe)
{
	return perf_read(probe->fd, probe->latest, size_of(probe)) == (ssize_t)size_of(probe);
}

static void close_probe(struct probe *probe)
{
	if (probe->exec_fd >= 0)
		perf_close(probe->exec_fd);
	while (probe->members.count)
		perf_close(probe->members.items[--probe->members.count].fd);
	if (probe->fd >= 0)
		perf_close(probe->fd);
	vec_free(&probe->members);
	free(probe->latest);
}

/* A thread's count is wrong without those of one CPU, so a refusal holds for the whole series. */
static int open_member(struct opener *opener, struct probe *probe, size_t counter, int cpu)
{
	const struct placement placement = {
		.tid = -1, .cpu = cpu, .leader_fd = probe->fd, .has_records_clock = true
	};
	struct series *series = opener->requests[counter].series;
	int fd = probe->fd;

	if (!status_has_value(series->doubt.status))
		return 0;
	if (fd >= 0)
		fd = opener_open(opener, counter, &placement);
	if (ends_the_open(fd))
		return fd;
	if (fd < 0) {
		series->doubt = opener_explain(opener, counter, &placement, fd);
		return 0;
	}
	if (!vec_push(&probe->members, (struct probe_member){ fd, counter, 0 }))
		return 0;
	perf_close(fd);
	return -ENOMEM;
}

static int connect_probe(struct probe *probe, const struct feed_ring *ring)
{
	int err;

	probe->latest = malloc(size_of(probe));
	if (!probe->latest)
		return -ENOMEM;
	err = perf_ioctl(probe->fd, PERF_EVENT_IOC_SET_OUTPUT, (unsigned long)ring->fds.items[0]);
	if (err || !read_probe(probe))
		return error_set(EIO, "the kernel refuses to sample CPU %d at its switches",
				 ring->cpu);
	probe->id = probe->latest->members[0].id;
	return 0;
}

static int open_probe(struct station *station, struct tracker *tracker,
		      const struct plan_group *group, const struct feed_ring *ring)
{
	const struct sampler *sampler = tracker->state;
	struct opener *opener = tracker->opener;
	const size_t first = plan_member(opener->plan, group, 0);
	struct probe probe = {
		.fd = open_leader(station->cpu, opener->requests[first].cgroup_fd),
		.exec_fd = -1,
		.cgroup = tracker->roster.cgroup_of[first],
		.is_in_cgroup = group->cgroup,
	};
	int err = 0;

	for (size_t i = 0; !err && i < group->count; i++)
		err = open_member(opener, &probe, plan_member(opener->plan, group, i),
				  station->cpu);
	if (!err && probe.members.count) {
		/* An exec renames its task just before the kernel records it. */
		probe.exec_fd = open_tracepoint(sampler->rename_tracepoint, ring, probe.fd, 0);
		tracker->census.blurs_execs |= probe.exec_fd < 0;
		err = connect_probe(&probe, ring);
		if (!err)
			err = vec_push(&station->probes, probe);
		if (!err)
			return 0;
	}
	close_probe(&probe);
	return err;
}

/* Without it, a thread that has had a CPU to itself since before the open would stay unknown. */
static void knock(struct station *station, const struct feed_ring *ring)
{
	const union perf_attr timer = software_attr(PERF_COUNT_SW_CPU_CLOCK, KNOCK_AFTER_NS);
	const int fd = perf_open(&timer, -1, station->cpu, -1, 0);

	station->knock_fd = fd;
	if (fd >= 0 &&
	    !perf_ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, (unsigned long)ring->fds.items[0]))
		perf_ioctl(fd, PERF_EVENT_IOC_REFRESH, 1);
}

static void refuse_group(struct opener *opener, const struct plan_group *group)
{
	for (size_t i = 0; i < group->count; i++)
		opener_series_at(opener, group, i)->doubt =
			(struct doubt){ HWT_STATUS_NOT_COUNTED,
					"top-down events cannot be sampled for each thread of a "
					"CPU; name the processes instead" };
}

int station_open(struct station *station, struct tracker *tracker, const struct feed_ring *ring)
{
	const struct sampler *sampler = tracker->state;
	int err = 0;

	*station = (struct station){
		.cpu = ring->cpu,
		.knock_fd = -1,
		.exec_path_fd =
			open_tracepoint(sampler->exec_tracepoint, ring, -1, PERF_SAMPLE_RAW),
		.current = { NO_ID, NO_ID },
		.last_exited = { NO_ID, NO_ID },
	};
	tracker->census.gets_exec_paths &= station->exec_path_fd >= 0;
	for (size_t i = 0; !err && i < tracker->groups.count; i++) {
		const struct plan_group *group =
			&tracker->opener->plan->groups.items[tracker->groups.items[i]];

		if (!sampler_can_lead(group))
			refuse_group(tracker->opener, group);
		else if (cpuset_has(group->cpus, station->cpu))
			err = open_probe(station, tracker, group, ring);
	}
	if (!err && station->probes.count)
		knock(station, ring);
	return err;
}

bool station_enable(const struct station *station, bool enabled)
{
	const unsigned long request = enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE;
	bool has_obeyed = true;

	vec_for_each(probe, &station->probes)
		has_obeyed &= !perf_ioctl(probe->fd, request, 0);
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
