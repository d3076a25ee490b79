/* SPDX-License-Identifier: MIT */
/* The kernel's records about some threads and their descendants, from many rings, in time order. */
#pragma once

#include "base/cpuset.h"
#include "kernel/ring.h"

struct record_reader_options {
	/*
	 * The kernel lets an inherited event have a ring only if it is bound to a CPU. With no
	 * CPUs, each thread has a ring of its own, and its descendants are not followed.
	 */
	const struct cpuset *cpus;
	size_t ring_size; /* less is taken where the limit on locked memory demands it */
	bool switches;
	bool wakes_at_once; /* at each record but those of switches, which get rings of their own */
	bool counts_lost; /* for record_reader_count_lost() */
	bool inherit;
	bool enable_on_exec;
	int epoll_fd; /* is made readable when a ring fills */
};

struct record_ring {
	struct ring ring;
	int cpu;
	bool has_tasks;
	bool has_switches;
	int_vec fds; /* all that write to it; the first is mapped */
	size_t polled; /* the one of them that is in the epoll set */
	uint64_t next_ns; /* the time of its oldest record, during a drain */
};

struct record_reader {
	struct record_reader_options options;
	VEC(struct record_ring) rings;
	VEC(struct record_ring *) heap; /* the rings that have records, by next_ns */
	void *spare;
};

typedef void record_visitor(void *context, const struct task_record *record);

void record_reader_init(struct record_reader *reader, const struct record_reader_options *options);

/* A @tid of -1 is whatever runs on the CPUs. Fails with a negative errno, and no message. */
int record_reader_follow(struct record_reader *reader, pid_t tid);

/* Gives @visit each record up to now. A ring that may have overflowed gives RECORD_LOST. */
void record_reader_drain(struct record_reader *reader, record_visitor *visit, void *context);

/* How many of its own records have not fitted so far. 0 before Linux 6.0, which does not tell. */
uint64_t record_reader_count_lost(const struct record_reader *reader);

/* Stops polling the events whose tasks have all ended, which would be ready for ever. */
void record_reader_skip_ended(struct record_reader *reader);

void record_reader_release(struct record_reader *reader);
