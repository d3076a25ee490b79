/* SPDX-License-Identifier: MIT */
#include "kernel/record.h"

#include <time.h>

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

struct birth_or_death {
	uint32_t pid;
	uint32_t parent_pid;
	uint32_t tid;
	uint32_t parent_tid;
};

struct naming {
	struct task_ids task;
	char comm[];
};

struct mapping {
	struct task_ids task;
	uint64_t address;
	uint64_t length;
	uint64_t offset;
	char path[];
};

struct loss {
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

static void decode_birth_or_death(const struct birth_or_death *body, struct record *record)
{
	record->pid = (pid_t)body->pid;
	record->tid = (pid_t)body->tid;
	record->creator = (pid_t)body->parent_tid;
	record->creator_pid = (pid_t)body->parent_pid;
}

/* One thread may rename another, so the trailer is no guide here. */
static void decode_naming(const struct naming *body, struct record *record)
{
	record->pid = (pid_t)body->task.pid;
	record->tid = (pid_t)body->task.tid;
	record->name = body->comm;
}

void record_decode(const struct perf_event_header *raw, struct record *record)
{
	const void *body = raw + 1;
	const struct trailer *trailer =
		raw->type == PERF_RECORD_SAMPLE
			? body
			: (const void *)((const char *)raw + raw->size - sizeof(*trailer));

	*record = (struct record){
		.time_ns = trailer->time_ns,
		.pid = (pid_t)trailer->task.pid,
		.tid = (pid_t)trailer->task.tid,
	};

	switch (raw->type) {
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		record->kind = raw->type == PERF_RECORD_FORK ? RECORD_FORK : RECORD_EXIT;
		decode_birth_or_death(body, record);
		break;
	case PERF_RECORD_COMM:
		record->kind = raw->misc & PERF_RECORD_MISC_COMM_EXEC ? RECORD_EXEC : RECORD_RENAME;
		decode_naming(body, record);
		break;
	case PERF_RECORD_MMAP:
		record->kind = RECORD_MAP;
		record->name = ((const struct mapping *)body)->path;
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
		record->lost = ((const struct loss *)body)->records;
		break;
	default:
		record->kind = RECORD_OTHER;
		break;
	}
}
