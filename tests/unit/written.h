/* SPDX-License-Identifier: MIT */
/* Frames with known contents, and what the writers make of them. */
#pragma once

#include "format/writer.h"

/* A frame of these readings over half a second, which borrows the array. */
#define FRAME_OF(array) sample_frame(array, ARRAY_SIZE(array))

extern const struct hwt_meta sample_meta;

struct hwt_frame sample_frame(struct hwt_reading *readings, size_t count);

/* A count that ran for 400 ms. */
struct hwt_reading sample_count(const char *name, uint64_t value);

/* A task-clock of 400 ms, with its derived figure. */
struct hwt_reading sample_clock(void);

struct hwt_reading sample_missing(const char *name, enum hwt_status status, const char *reason);

/* Opens a writer in memory, with sample_meta unless the options have another. */
struct hwt_writer *written_open(struct hwt_writer_options options);

/* Closes that writer, and returns its text, which is valid until the next call. */
const char *written_close(struct hwt_writer *writer);

/* The text of a writer with one frame. */
const char *written(struct hwt_writer_options options, const struct hwt_frame *frame);
