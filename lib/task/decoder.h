/* SPDX-License-Identifier: MIT */
/*
 * Reads the kernel's task records from many rings in time order, and keeps the state of each living
 * task that gives them their meaning: which exec changed a tid, which exit is really the loss of a
 * task's events, and which switch is a migration.
 */
#pragma once

#include "base/cpuset.h"
#include "base/idmap.h"
#include "kernel/ring.h"

struct task_decoder_options {
	/*
	 * The kernel maps a ring for an inherited event only if that is bound to a CPU. With no
	 * CPUs, each thread has a ring of its own, and its descendants are not followed.
	 */
	const struct cpuset *cpus;
	size_t ring_size; /* it is reduced if RLIMIT_MEMLOCK demands that */
	bool switches; /* PERF_RECORD_SWITCH is wanted */
	bool wakes_at_once; /* at each record except switches, which then get separate rings */
	bool counts_lost; /* for task_decoder_count_lost() */
	bool inherit;
	bool enable_on_exec;
	int epoll_fd; /* becomes readable when a ring reaches its watermark */
};

struct record_ring {
	struct ring ring;
	int cpu;
	bool has_tasks;
	bool has_switches;
	int_vec fds; /* all events that write to it; the first is mapped */
	size_t polled; /* the position of the one that is in the epoll set */
	uint64_t next_ns; /* the time of its oldest record, during a drain */
};

enum task_run_state {
	TASK_RUN_UNKNOWN, /* it has not switched since task_decoder_add() */
	TASK_ON_CPU,
	TASK_OFF_CPU,
};

/* A consumer may extend this. A new task starts with a copy of its creator's extension. */
struct task_state {
	pid_t pid;
	pid_t tid;
	int cpu; /* where it last ran, or -1 */
	enum task_run_state run_state;
	bool is_in_exec; /* between PERF_RECORD_COMM and the first PERF_RECORD_MMAP of an exec */
};

struct task_event {
	const struct task_record *record;
	/* Both are NULL if unknown, and valid until a task is added or removed. */
	struct task_state *task; /* as it is after the record */
	const struct task_state *creator; /* FORK */

	enum task_run_state previous_state;
	bool is_new; /* FORK, EXEC: the task was unknown. If it still is, memory has run out */
	bool is_duplicate; /* SWITCH_*: a task created during an attach can be followed twice */
	bool dropped_events; /* EXIT: the task lives on, in a setuid or unreadable program */
	pid_t former_tid; /* EXEC: the tid before it became the thread group leader's, or 0 */
	int migrated_from; /* SWITCH_IN, EXEC: the previous CPU if that differs, or -1 */
};

typedef void task_visitor(void *context, const struct task_event *event);

struct task_decoder {
	struct task_decoder_options options; /* set before the first task_decoder_follow() */
	struct idmap tasks; /* by tid */
	bool follows_children;
	VEC(struct record_ring) rings;
	VEC(struct record_ring *) heap; /* the rings that have records, by next_ns */
	void *spare; /* for a record that wraps around the end of its ring */
};

/* @state_size is that of struct task_state, or of a struct that starts with it. */
void task_decoder_init(struct task_decoder *decoder, size_t state_size);

/* A @tid of -1 is whatever runs on the CPUs. Fails with a negative errno, and no message. */
int task_decoder_follow(struct task_decoder *decoder, pid_t tid);

/* Adds a task that no record will announce, unless it is known. NULL if memory runs out. */
struct task_state *task_decoder_add(struct task_decoder *decoder, pid_t pid, pid_t tid);

/* Decodes each record up to now. A ring that may have overflowed gives RECORD_LOST. */
void task_decoder_drain(struct task_decoder *decoder, task_visitor *visit, void *context);

/* Updates the tasks from one record, and calls @visit. */
void task_decoder_decode(struct task_decoder *decoder, const struct task_record *record,
			 task_visitor *visit, void *context);

/* The sum of PERF_FORMAT_LOST over its own events. It is 0 before Linux 6.0. */
uint64_t task_decoder_count_lost(const struct task_decoder *decoder);

/* Stops polling the events whose tasks have all exited, which would give POLLHUP for ever. */
void task_decoder_skip_ended(struct task_decoder *decoder);

void task_decoder_release(struct task_decoder *decoder);
