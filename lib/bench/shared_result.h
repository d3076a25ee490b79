/* SPDX-License-Identifier: MIT */
/* The child's results for its parent, in shared memory. It holds no pointer. */
#pragma once

#include "base/log.h"
#include "bench/routine.h"
#include "frame/reading.h"

enum {
	SHARED_TEXT_SIZE = 640,
	SHARED_LOG_SIZE = 1 << 20,
};

struct bounded_value {
	double value;
	double low;
	double high;
};

static inline struct bounded_value bounded_scale(struct bounded_value x, double factor)
{
	return (struct bounded_value){ x.value * factor, x.low * factor, x.high * factor };
}

/* The result for one index of the event layout. */
struct event_result {
	bool is_known;
	enum hwt_status status;
	struct bounded_value cost;
	char level[8];
	char source[64];
	char reason[SHARED_TEXT_SIZE];
};

struct shared_result {
	size_t result_count;
	struct crash crash;
	bool is_scattered; /* as in struct snippet_memory */
	bool is_done;
	int err;
	char message[SHARED_TEXT_SIZE];
	size_t log_length;
	char log[SHARED_LOG_SIZE]; /* lines that each end with a NUL */
	struct event_result results[];
};

int shared_result_new(size_t result_count, struct shared_result **shared);
void shared_result_free(struct shared_result *shared);

/* Adds one counter's result to that of @index. @cost is NULL if @caveat says why it has none. */
void shared_result_add(struct shared_result *shared, size_t index, const struct bounded_value *cost,
		       struct caveat caveat);

/* The `write` of a log whose `data` is the shared result. */
void shared_result_log(void *data, const char *line);
void shared_result_replay_log(const struct shared_result *shared, const struct log *log);
