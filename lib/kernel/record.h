/* SPDX-License-Identifier: MIT */
/* The records in which the kernel tells what tasks do. */
#pragma once

#include "kernel/ring.h"

enum record_kind {
	RECORD_OTHER,
	RECORD_FORK,
	RECORD_EXIT, /* or the task's events were taken from it */
	RECORD_EXEC,
	RECORD_RENAME,
	RECORD_MAP, /* of executable memory */
	RECORD_SWITCH_IN,
	RECORD_SWITCH_OUT,
	RECORD_SAMPLE,
	RECORD_LOST,
};

struct record {
	enum record_kind kind;
	uint64_t time_ns; /* as perf_now_ns() */
	int cpu; /* of the ring */
	pid_t pid;
	pid_t tid;
	bool was_preempted; /* SWITCH_OUT: it could have run on */
	pid_t creator; /* FORK: the thread that made this one */
	pid_t creator_pid;
	const char *name; /* EXEC and RENAME: the new comm. MAP: the path */
	const void *body; /* SAMPLE: what follows the ids and the time, or NULL */
	uint64_t lost; /* LOST: how many records, or 0 if that is unknown */
};

/* Asks for the fields that the functions below rely on. */
void record_prepare_attr(struct perf_event_attr *attr);

/* The time of a ring's oldest record. */
uint64_t record_peek_time(const struct ring *ring);

/* Fills in all but the CPU. Texts point into @raw. */
void record_decode(const struct perf_event_header *raw, struct record *record);
