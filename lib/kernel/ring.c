/* SPDX-License-Identifier: MIT */
#include "kernel/ring.h"

#include <string.h>
#include <time.h>
#include <unistd.h>

size_t ring_page_size(void)
{
	return (size_t)getpagesize();
}

int ring_map(struct ring *ring, int fd, size_t size)
{
	void *address;
	int err = perf_map(fd, ring_page_size() + size, &address);

	if (err)
		return err;
	*ring = (struct ring){
		.control = address,
		.data = (const uint8_t *)address + ring_page_size(),
		.size = size,
	};
	return 0;
}

void ring_unmap(struct ring *ring)
{
	if (ring->control)
		perf_unmap(ring->control, ring_page_size() + ring->size);
	ring->control = NULL;
}

size_t ring_begin(struct ring *ring)
{
	ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	return ring->size - (size_t)(ring->head - ring->tail);
}

const struct perf_event_header *ring_take(struct ring *ring, void *spare)
{
	const struct perf_event_header *record = ring_header(ring);
	size_t before_end = ring->size - (size_t)(ring->tail & (ring->size - 1));

	ring->tail += record->size;
	if (record->size <= before_end)
		return record;
	memcpy(spare, record, before_end);
	memcpy((uint8_t *)spare + before_end, ring->data, record->size - before_end);
	return spare;
}

void ring_end(struct ring *ring)
{
	__atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
}

struct task_ids {
	uint32_t pid;
	uint32_t tid;
};

/*
 * What sample_id_all puts at the end of each record: the task that ran, and the time.
 * A sample starts with the same.
 */
struct trailer {
	struct task_ids task;
	uint64_t time_ns;
};

struct fork_body { /* of PERF_RECORD_EXIT too */
	uint32_t pid;
	uint32_t parent_pid;
	uint32_t tid;
	uint32_t parent_tid;
};

struct comm_body {
	struct task_ids task;
	char comm[];
};

struct mmap_body {
	struct task_ids task;
	uint64_t address;
	uint64_t length;
	uint64_t offset;
	char path[];
};

struct lost_body {
	uint64_t id;
	uint64_t records;
};

void record_prepare_attr(struct perf_event_attr *attr)
{
	attr->sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	attr->sample_id_all = 1;
	/* The kernel's default clock cannot be read from user space, nor compared across CPUs. */
	attr->use_clockid = 1;
	attr->clockid = CLOCK_MONOTONIC;
}

uint64_t record_peek_time(const struct ring *ring)
{
	const struct perf_event_header *header = ring_header(ring);
	const size_t end = header->type == PERF_RECORD_SAMPLE
				   ? sizeof(*header) + sizeof(struct trailer)
				   : header->size;

	return ring_word(ring, end - sizeof(uint64_t));
}

void record_decode(const struct perf_event_header *raw, struct task_record *record)
{
	const void *body = raw + 1;
	const struct fork_body *fork = body;
	const struct comm_body *comm = body;
	const struct trailer *trailer =
		raw->type == PERF_RECORD_SAMPLE
			? body
			: (const void *)((const char *)raw + raw->size - sizeof(*trailer));

	*record = (struct task_record){
		.time_ns = trailer->time_ns,
		.pid = (pid_t)trailer->task.pid,
		.tid = (pid_t)trailer->task.tid,
	};

	switch (raw->type) {
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		record->kind = raw->type == PERF_RECORD_FORK ? RECORD_FORK : RECORD_EXIT;
		record->pid = (pid_t)fork->pid;
		record->tid = (pid_t)fork->tid;
		record->creator = (pid_t)fork->parent_tid;
		record->creator_pid = (pid_t)fork->parent_pid;
		break;
	case PERF_RECORD_COMM:
		record->kind = raw->misc & PERF_RECORD_MISC_COMM_EXEC ? RECORD_EXEC : RECORD_RENAME;
		/* One thread may rename another, so the trailer may name the wrong one. */
		record->pid = (pid_t)comm->task.pid;
		record->tid = (pid_t)comm->task.tid;
		record->name = comm->comm;
		break;
	case PERF_RECORD_MMAP:
		record->kind = RECORD_MAP;
		record->name = ((const struct mmap_body *)body)->path;
		break;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		record->kind = raw->misc & PERF_RECORD_MISC_SWITCH_OUT ? RECORD_SWITCH_OUT
								       : RECORD_SWITCH_IN;
		record->was_preempted = raw->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
		break;
	case PERF_RECORD_SAMPLE:
		record->kind = RECORD_SAMPLE;
		record->body = raw->size > sizeof(*raw) + sizeof(*trailer) ? trailer + 1 : NULL;
		break;
	case PERF_RECORD_LOST:
		record->kind = RECORD_LOST;
		record->lost = ((const struct lost_body *)body)->records;
		break;
	default:
		record->kind = RECORD_OTHER;
		break;
	}
}
