/* SPDX-License-Identifier: MIT */
/*
 * Each group is opened on each CPU, with an event that takes a sample of it at every switch. The
 * difference between two samples belongs to the thread that is switched out.
 */
#pragma once

#include "count/track/tracker.h"

/* The layout of a group's counts, in a sample and from read(). */
struct sampled_group {
	uint64_t count;
	uint64_t enabled_ns;
	uint64_t running_ns;
	struct {
		uint64_t value;
		uint64_t id;
	} members[]; /* the leader first */
};

struct probe_member {
	int fd;
	size_t counter; /* PROBE_TRIGGER for an event that only takes samples */
	uint64_t seen;
};

#define PROBE_TRIGGER SIZE_MAX

/* A group on one CPU. */
struct probe {
	VEC(struct probe_member) members; /* the leader first */
	size_t at_switch; /* the member that counts and samples switches */
	uint64_t id;
	size_t cgroup;
	bool is_in_cgroup;
	uint64_t enabled_ns;
	uint64_t running_ns;
	struct sampled_group *latest; /* what read() gave for the frame in hand */
	bool was_read;
	bool is_tainted; /* samples were lost since the last one */
	bool has_sampled_switch; /* the one whose record comes next */
	bool has_missed_switch; /* since its last sample */
};

struct station {
	int cpu;
	bool is_counted; /* it is part of the target, even if it can count none of the events */
	kind_set kind; /* of core, on a hybrid machine */
	VEC(struct probe) probes;
	int knock_fd; /* takes one sample, which tells who has been running all along */
	int exec_path_fd; /* takes a sample of the path that each exec was given; or -1 */
	struct thread_id current; /* NO_ID while that is unknown */
	struct thread_id last_exited;
	uint64_t since_ns; /* up to here, the time on this CPU has been credited */
	bool has_overflowed;
};

struct sampler {
	struct station *stations; /* in the order of the feed's rings */
	size_t count;
	struct idmap by_cpu; /* positions there */
	bool *is_multiplexed; /* for each counter */
	struct thread_entry *rest;
	int timer_fd;
	int rename_tracepoint; /* the ids of task_rename and sched_process_exec, or 0 if unused */
	int exec_tracepoint;
	bool will_multiplex;
	bool awaits_exec; /* the workload's */
};

bool sampler_is_permitted(const struct cpuset *online);

/* Whether the group has an event that the kernel may take off its counter. */
bool sampler_may_multiplex(const struct opener *opener, const struct plan_group *group);

/* station.c */

/* The path in a sample of `exec_path_fd`, or NULL if the tracepoint has an unknown layout. */
const char *station_exec_path(const struct sampled_group *sample);

/* Opens the tracker's groups on the CPU of @ring, disabled, and sends their samples there. */
int station_open(struct station *station, struct tracker *tracker, const struct record_ring *ring);
/* Returns whether the kernel obeyed. */
bool station_enable(const struct station *station, bool enabled);

/* Fills in `latest`. Returns false if the CPU's counters have stopped since the last call. */
bool station_read(struct station *station);

void station_close(struct station *station);
