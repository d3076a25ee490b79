/* SPDX-License-Identifier: MIT */
/*
 * A recording that a program writes of itself, one thread at a time. All here is safe in a signal
 * handler, so failures are negative errnos with no message. They leave the file as it was.
 */
#pragma once

#include <limits.h>
#include <stdbool.h>

#include "kernel/descriptor.h"
#include "trace/recording.h"

struct trace_file {
	struct recorded_area *area; /* NULL until the file has been made */
	uint32_t capacity; /* of the area, in words */
	int fd; /* or -1. The program may have closed it, and got the number again */
	struct file_identity identity;
	char path[PATH_MAX];
};

/* Makes a file with a new name, and @directory too if need be, which is absolute. */
int trace_file_create(struct trace_file *file, const char *directory);

/* @block has its type and size, and the payload follows it. */
int trace_file_append(struct trace_file *file, struct block_header *block);

/* Empties the area into a block. */
int trace_file_drain(struct trace_file *file);

/* For a forked child: whatever is stored or appended from now on does not reach the file. */
void trace_file_disown(struct trace_file *file);
