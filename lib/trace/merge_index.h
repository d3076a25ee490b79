/* SPDX-License-Identifier: MIT */
/*
 * What a merge has read from its inputs: the sources, the series and the CPUs, and the selected
 * points. A reader goes through its file once and adds what it finds, in any order.
 */
#pragma once

#include <sys/types.h>

#include "base/strmap.h"
#include "machine/topology.h"
#include "trace/sorter.h"

struct thread_sleep {
	/* When its recording began and ended, if the thread was off its CPU then. Otherwise 0. */
	uint64_t first_ns;
	uint64_t last_ns;
	uint64_t recording_ns; /* the start of the last recording that has its switches */
	bool has_gaps; /* several recordings have, and none shows what it did between them */
};

struct merge_source {
	enum hwt_source_kind kind;
	const char *id;
	const char *name;
	int pid;
	int tid;
	const char *host; /* NULL if it is unknown */
	int rank; /* or -1 */
	bool selected; /* by name, whatever its series */
	struct thread_sleep sleep;
};

struct merge_series {
	enum hwt_series_kind kind;
	const char *name;
	bool selected;
	uint64_t size;
};

struct series_pattern {
	const char *glob;
	bool has_matched;
};

struct merge_index {
	struct hwt_merge_options options;
	struct arena arena;
	VEC(struct series_pattern) patterns;

	VEC(struct merge_source) sources;
	VEC(struct merge_series) series;
	/* These two give the number of a source or series, plus one. */
	struct idmap threads; /* by pid and tid; those of another host probe further */
	struct strmap series_names[HWT_SERIES_REGION + 1]; /* by kind */
	struct idmap cpus; /* of struct cpu_place */
	size_t cpu_count;

	bool has_anchor;
	uint64_t anchor_time;
	uint64_t anchor_unix_ns;
	uint64_t first_time; /* above last_time while there is no point */
	uint64_t last_time;
	uint64_t damaged;
	uint64_t lost;
	bool lacks_preemptions; /* a recording's kernel did not mark them */

	const char *first_host;
	bool spans_hosts;

	bool converts_ticks; /* of the file that is being read */
	uint64_t bytes_done; /* in the files before it */
	uint64_t total_bytes;
	uint64_t next_poll; /* of `interrupt_fd`, in bytes done */
	struct sorter sorter;
};

struct input_file {
	const struct input_kind *kind;
	const char *path;
	const char *name; /* the last component of the path */
	uint64_t size; /* 0 for a pipe, which is always read as a stat array */
	dev_t device;
	ino_t inode;
	int fd; /* while it is being read */
};

struct input_kind {
	enum hwt_clock clock;
	/* @head holds the file's first 16 bytes, unless it is shorter. */
	bool (*recognises)(const char *name, const void *head, size_t length);
	/* An error ends the whole merge. Damage is only a notice. */
	int (*read)(const struct input_file *file, struct merge_index *index);
};

/* Each is listed in the table of merge.c. */
extern const struct input_kind stat_array_input;
extern const struct input_kind recording_input;

/* It must be freed even after a failure. */
int merge_index_init(struct merge_index *index, const struct hwt_merge_options *options);
void merge_index_free(struct merge_index *index);

/* Fails if a pattern has matched nothing. */
int merge_index_check_selection(const struct merge_index *index);

/* These get the number that points carry. Texts are copied. */
int merge_index_add_series(struct merge_index *index, enum hwt_series_kind kind, const char *name,
			   uint32_t *series);
int merge_index_add_stat_array(struct merge_index *index, const char *id, const char *name,
			       uint32_t *source);

/* Takes the pid, tid, name, host and rank of @thread. A known thread gets the new name, if any. */
int merge_index_add_thread(struct merge_index *index, const struct merge_source *thread,
			   uint32_t *source);

/* Points of equal time keep their order. Batches are faster. It may change their times. */
int merge_index_add_points(struct merge_index *index, struct hwt_point *points, size_t count);

/* One line, which starts with the file's path. Damage is counted, and makes the status 1. */
void merge_index_notice(struct merge_index *index, enum hwt_notice kind, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* Waits until @fd, such as a pipe, can be read. Fails if the load is to end. */
int merge_index_await_input(const struct merge_index *index, int fd);

/* Says how many bytes of the file have been read so far. Fails if the load is to end. */
int merge_index_progress(struct merge_index *index, uint64_t offset);

struct thread_sleep merge_sleep(const struct hwt_merge *merge, uint32_t source);

/* Whether a switch-out without HWT_SWITCH_PREEMPTED is known to be voluntary. */
bool merge_marks_preemptions(const struct hwt_merge *merge);
