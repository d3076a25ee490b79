/* SPDX-License-Identifier: MIT */
/* The ring buffer into which the kernel writes an event's records. */
#pragma once

#include <stdbool.h>

#include "kernel/perf.h"

/* A record's size has 16 bits. */
enum {
	RING_LARGEST_RECORD = 1 << 16
};

struct ring {
	struct perf_event_mmap_page *control; /* NULL until it is mapped */
	const uint8_t *data;
	size_t size; /* of the data: a power of two */
	uint64_t head; /* how far the kernel had written at ring_begin() */
	uint64_t tail; /* the oldest record that was not consumed */
};

size_t ring_page_size(void);

/* @size is a power of two, and at least a page. Fails with a negative errno and no message. */
int ring_map(struct ring *ring, int fd, size_t size);
void ring_unmap(struct ring *ring);

/* Looks at what was written so far. Returns how many bytes were left for the kernel to use. */
size_t ring_begin(struct ring *ring);

static inline bool ring_is_empty(const struct ring *ring)
{
	return ring->tail == ring->head;
}

/* The oldest record's header. Records are made of 8-byte words, so a header never wraps. */
static inline const struct perf_event_header *ring_header(const struct ring *ring)
{
	return (const void *)(ring->data + (ring->tail & (ring->size - 1)));
}

/* The word at byte @offset of the oldest record. */
static inline uint64_t ring_word(const struct ring *ring, size_t offset)
{
	return *(const uint64_t *)(const void *)(ring->data +
						 ((ring->tail + offset) & (ring->size - 1)));
}

/* Consumes the oldest record, which stays valid until ring_end(). One that wraps goes to @spare. */
const struct perf_event_header *ring_take(struct ring *ring, void *spare);

/* Hands the consumed records' room back to the kernel. */
void ring_end(struct ring *ring);

/* PERF_RECORD_FORK, _EXIT, _COMM, _MMAP, _SWITCH, _SAMPLE and _LOST, decoded. */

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

struct task_record {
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
void record_decode(const struct perf_event_header *raw, struct task_record *record);
