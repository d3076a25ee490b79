/* SPDX-License-Identifier: MIT */
/* Reads the lines that the simulator's processes append to their log. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/text.h"
#include "event/simulator_protocol.h"

struct simulator_record {
	enum simulator_record_type type; /* 0 for a message of Valgrind's, which has only a text */
	pid_t pid;
	pid_t tid;
	uint64_t counts[SIMULATED_EVENT_COUNT];
	const char *text;
};

/* Zeroed but for `fd` at first. */
struct simulator_log {
	int fd;
	off_t offset; /* of the first byte that is not in the buffer */
	struct text buffer;
	size_t taken; /* bytes of the buffer */
};

/* Returns 1 and the next record, which is valid until the next call; or 0 if there is none yet. */
int simulator_log_next(struct simulator_log *log, struct simulator_record *record);

/* Closes its descriptor too. */
void simulator_log_release(struct simulator_log *log);
