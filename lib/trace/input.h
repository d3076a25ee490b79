/* SPDX-License-Identifier: MIT */
/*
 * What a kind of input provides, and what it is given. A reader goes through its file once and
 * hands what it finds to the intake, in any order: sorting is the merge's job.
 */
#pragma once

#include <stdbool.h>

#include <hwtally/hwtally.h>

#include "base/macros.h"
#include "machine/topology.h"

enum {
	INPUT_HEAD_SIZE = 16
};

struct intake;

struct input_file {
	const char *path; /* for messages */
	const char *name; /* the last part of the path */
	int fd; /* at the file's start, and closed by the merge */
	uint64_t size; /* 0 for a pipe, which is always taken for a stat array */
};

struct input_kind {
	enum hwt_clock clock;
	/* @head holds the file's first bytes: INPUT_HEAD_SIZE of them, unless it is shorter. */
	bool (*recognises)(const char *name, const void *head, size_t length);
	/* An error ends the whole merge. Damage is told to the intake, and is no error. */
	int (*read)(const struct input_file *file, struct intake *intake);
};

/* Each is listed in the table of inputs.c. */
extern const struct input_kind stat_array_input;
extern const struct input_kind recording_input;

/* These get the number that points carry. Texts are copied. */
int intake_add_series(struct intake *intake, enum hwt_series_kind kind, const char *name,
		      uint32_t *series);
int intake_add_stat_array(struct intake *intake, const char *id, const char *name,
			  uint32_t *source);

/*
 * Says where the threads that this file adds from now on ran. @rank is -1 outside a parallel job.
 * Returns 1 if another host came first.
 */
int intake_set_origin(struct intake *intake, const char *host, int rank);

/* What to add to the times of another host, whose anchor this is, for the wall clocks to agree. */
int64_t intake_clock_shift(const struct intake *intake, uint64_t time, uint64_t unix_ns);

/* The same pid and tid of a host are one source. A @comm that is not NULL renames it. */
int intake_add_thread(struct intake *intake, int pid, int tid, const char *comm, uint32_t *source);

/* Points of equal time keep the order in which they are added. Batches are faster. */
int intake_add_points(struct intake *intake, const struct hwt_point *points, size_t count);

/* Of these two, the first word on each matter stands. */
int intake_add_cpu(struct intake *intake, int cpu, const struct cpu_place *place);
void intake_set_anchor(struct intake *intake, uint64_t time, uint64_t unix_ns);

void intake_add_lost(struct intake *intake, uint64_t records);

/* One line, which starts with the file's path. Damage is counted, and makes the status 1. */
void intake_notice(struct intake *intake, enum hwt_notice kind, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* Says how many bytes of the file have been read so far. */
void intake_progress(struct intake *intake, uint64_t offset);
