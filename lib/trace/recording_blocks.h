/* SPDX-License-Identifier: MIT */
/* Goes through the sound blocks of a recording. Damage costs only the blocks that it touches. */
#pragma once

#include "trace/input.h"
#include "trace/recording.h"

struct block_reader {
	const struct input_file *file;
	struct intake *intake;
	uint64_t next; /* the offset at which a block is expected */
	uint64_t end; /* of the blocks */
	struct recorded_area *area; /* a copy, or NULL. Its stamps come as the last block */

	/* The block in hand */
	uint64_t offset;
	struct block_header header;
	void *payload; /* with a NUL after it */
};

/* Fails for a file that is no recording of a version that we know. */
int block_reader_open(struct block_reader *reader, const struct input_file *file,
		      struct intake *intake);

/* Returns 1 for a block, 0 at the file's end, or an error. */
int block_reader_next(struct block_reader *reader);

void block_reader_close(struct block_reader *reader);
