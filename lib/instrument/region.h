/* SPDX-License-Identifier: MIT */
/*
 * The state behind regions. A thread changes its own log without a lock, and a report may read it
 * meanwhile: fields marked "shared" are written with SHARE() and read with SHARED().
 */
#pragma once

#include "base/strmap.h"
#include "instrument/thread_reader.h"

#define SHARE(field, value) __atomic_store_n(&(field), value, __ATOMIC_RELEASE)
#define SHARED(field) __atomic_load_n(&(field), __ATOMIC_ACQUIRE)

enum {
	/* It keeps a loop that forgets its end from exhausting memory. */
	REGION_MOST_DEPTH = 1 << 20,
	REGION_CACHE_BITS = 6,
};

enum misuse {
	MISUSE_NO_NAME,
	MISUSE_NO_BEGIN,
	MISUSE_CROSSED,
	MISUSE_NO_ROOM,
	MISUSE_KINDS
};

/* One name in one thread. */
struct region {
	const char *name;
	const char *literal; /* the executable's string literal, or else `name` */
	struct region *older;
	/* Shared: the innermost region that was open at each of its begins, or one without a name.
	 */
	const struct region *parent;
	uint64_t *start; /* the sample of its outermost open call */
	uint64_t depth; /* shared: how many of its calls are open */
	unsigned int misuses; /* shared: a bit for each kind */

	/* All shared. The version is odd while the totals change, and grows by 2 with each call. */
	uint64_t version;
	uint64_t totals[];
};

/* What one thread has counted. It outlives the thread. */
struct region_log {
	struct thread_reader reader;
	VEC(struct region *) open; /* the innermost is last */
	uint64_t *sample; /* scratch for an end */
	int begin_errno; /* what each begin returns, since not all can be counted or written */
	const char *begin_error;
	size_t refused; /* begins that found no room, and whose ends are still to come */
	/* What was last found, by the name's address. It is only a hint: a buffer may be reused. */
	struct region *cache[1 << REGION_CACHE_BITS];
	struct strmap by_name; /* its arena holds the regions too */

	struct region *newest; /* shared */
	uint64_t misuses[MISUSE_KINDS]; /* shared */
	pid_t tid;
	char comm[16];
	struct region_log *older;
};

/* The process's regions. All of it is under region.c's lock. */
struct region_registry {
	struct hwt_events *events;
	struct thread_plan thread_plan;
	bool has_default_events;
	struct region_log *newest;
	uint64_t started_ns;
	uint64_t started_unix_ns;
	uint64_t unlogged; /* calls of threads that could not be given a log */
	struct text variable_error; /* of an environment variable; empty if there is none */
	int variable_errno;
};

/* region_report.c */

/* A frame of totals, with the texts that it alone needs. A zeroed one is empty. */
struct region_report {
	struct hwt_frame frame;
	struct text remark;
	struct text dropped_points;
};

/*
 * Without a @writer, the report's frame gets all the readings. Otherwise they are written some
 * whole regions at a time, since readings take twenty times the memory of the totals behind them.
 */
int region_report_make(struct region_report *report, struct region_registry *registry,
		       struct hwt_writer *writer);
void region_report_free(struct region_report *report);

/* region_output.c */

/* Reads $HWTALLY_OUTPUT, if it is set, and checks that it can be written. */
int region_output_prepare(void);

/* Does nothing if no output was named. */
int region_output_write(struct region_registry *registry);
