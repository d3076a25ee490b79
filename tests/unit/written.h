/* SPDX-License-Identifier: MIT */
/* Frames with known contents, and what the writers make of them. */
#pragma once

#include "format/listing.h"

/* A frame of these readings over half a second, which borrows the array. */
#define FRAME_OF(array) sample_frame(array, ARRAY_SIZE(array))

extern const struct output_meta sample_meta;

struct hwt_frame sample_frame(struct hwt_reading *readings, size_t count);

/* A count that ran for 400 ms. */
struct hwt_reading sample_count(const char *name, uint64_t value);

/* A task-clock of 400 ms, with its derived figure. */
struct hwt_reading sample_clock(void);

struct hwt_reading sample_missing(const char *name, enum hwt_status status, const char *reason);

/* Opens an output in memory, and begins it with sample_meta. */
struct output *written_open(struct output_options options);

/* Closes that output, and returns its text, which is valid until the next call. */
const char *written_close(struct output *output);

/* The text of an output with one frame. */
const char *written(struct output_options options, const struct hwt_frame *frame);
