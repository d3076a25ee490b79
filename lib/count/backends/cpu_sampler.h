/* SPDX-License-Identifier: MIT */
/* The events of switch_sampling.c on one CPU. */
#pragma once

#include "count/backends/tracker.h"

/* The layout of a group's counts, in a sample and from read(). */
struct group_counts {
	uint64_t count;
	uint64_t enabled_ns;
	uint64_t running_ns;
	struct {
		uint64_t value;
		uint64_t id;
	} members[]; /* the leader first */
};

struct sampled_member {
	int fd;
	size_t counter; /* SAMPLING_EVENT for an event that only takes samples */
	uint64_t seen;
};

#define SAMPLING_EVENT SIZE_MAX

/* A group on one CPU. */
struct sampled_group {
	VEC(struct sampled_member) members; /* the leader first */
	size_t switch_event; /* the member that counts and samples switches */
	uint64_t id;
	size_t cgroup;
	bool is_in_cgroup;
	uint64_t enabled_ns;
	uint64_t running_ns;
	struct group_counts *latest; /* what read() gave for the current frame */
	bool was_read;
	bool has_lost_samples; /* samples were lost since the last one */
	bool has_sampled_switch; /* the one whose record comes next */
	bool has_missed_switch; /* since its last sample */
};

struct cpu_sampler {
	struct opener *opener;
	int cpu;
	bool is_counted; /* it is part of the target, even if it can count none of the events */
	kind_set core_kind; /* on a hybrid machine */
	VEC(struct sampled_group) groups;
	int first_sample_fd; /* takes one sample, which identifies the running thread */
	int exec_path_fd; /* takes a sample of the path that each exec was given; or -1 */
	struct thread_id current; /* NO_ID while that is unknown */
	struct thread_id last_exited;
	uint64_t since_ns; /* up to here, this CPU's time has been attributed */
	bool has_overflowed;
};

/* What each group is sampled at, beside switches. */
struct sampling_options {
	int rename_tracepoint; /* the ids of task_rename and sched_process_exec, or 0 if unused */
	int exec_tracepoint;
	bool will_multiplex; /* so a timer must sample too */
};

/* Whether the group has an event that the kernel may multiplex. */
bool group_may_multiplex(const struct opener *opener, const struct plan_group *planned);

/* The path in a sample of `exec_path_fd`, or NULL if the tracepoint has an unknown layout. */
const char *cpu_sampler_exec_path(const struct group_counts *sample);

/* Opens the tracker's groups on the CPU of @ring, disabled, and sends their samples there. */
int cpu_sampler_open(struct cpu_sampler *cpu_sampler, struct tracker *tracker,
		     const struct sampling_options *options, const struct record_ring *ring);

/* Returns false if an ioctl failed. */
bool cpu_sampler_enable(const struct cpu_sampler *cpu_sampler, bool enabled);

/* Fills in `latest`. Returns false if the CPU's counters have stopped since the last call. */
bool cpu_sampler_read(struct cpu_sampler *cpu_sampler);

void cpu_sampler_close(struct cpu_sampler *cpu_sampler);
