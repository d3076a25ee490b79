/* SPDX-License-Identifier: MIT */
/*
 * Sorted runs of points, delta-encoded in about 8 bytes each. They stay in memory while they are
 * few, and then go to an unlinked file.
 */
#pragma once

#include <stdbool.h>

#include <hwtally/hwtally.h>

struct sorted_run {
	uint64_t start; /* offsets in the spool */
	uint64_t end;
	uint64_t first_time;
	struct hwt_point last; /* the base of the next point's delta */
};

/* Set `directory`, `capacity`, and `fd` to -1, and zero the rest. */
struct spool {
	const char *directory;
	size_t capacity; /* of the buffer */
	int fd;
	uint8_t *buffer;
	size_t buffered;
	uint64_t written;
};

/* Gives an empty run at the spool's end. */
struct sorted_run spool_start_run(const struct spool *spool);

/* Adds at least one point, in order, to the run that was started last. */
int spool_append(struct spool *spool, struct sorted_run *run, const struct hwt_point *points,
		 size_t count);

/* Makes all that was appended readable. */
int spool_flush(struct spool *spool);

/* Punches a hole in place of a run that is no longer needed. */
void spool_discard(struct spool *spool, const struct sorted_run *run);

void spool_free(struct spool *spool);

struct run_reader {
	const struct spool *spool;
	uint64_t offset; /* of what is not yet in the buffer */
	uint64_t end;
	uint8_t *buffer;
	size_t capacity;
	size_t at;
	size_t filled;
	struct hwt_point last;
};

/* @capacity is the size of its buffer. It must be closed even after a failure. */
int run_reader_open(struct run_reader *reader, const struct spool *spool,
		    const struct sorted_run *run, size_t capacity);

/* Returns how many points it stored, and 0 at the run's end. */
int run_reader_next(struct run_reader *reader, struct hwt_point *points, int most);

void run_reader_close(struct run_reader *reader);
