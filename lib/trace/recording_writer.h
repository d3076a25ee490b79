/* SPDX-License-Identifier: MIT */
/* Puts the blocks of a recording together in memory. Running out of it shows in text_check(). */
#pragma once

#include "base/text.h"
#include "machine/machine.h"
#include "trace/recording.h"

void recording_add_header(struct text *out);

/* The payload is padded with zeros. */
void recording_add_block(struct text *out, enum block_type type, const void *payload, size_t size);

/* As many blocks as @count entries of @size bytes need, which may be none. */
void recording_add_entries(struct text *out, enum block_type type, const void *entries,
			   size_t count, size_t size);

struct recorded_anchor recording_anchor_now(void);

/* An anchor for this moment. */
void recording_add_anchor(struct text *out);

/* @pairs has keys and values in turn, and ends with NULL. A key whose value is NULL is left out. */
void recording_add_about(struct text *out, const char *const *pairs);

/* Nothing, if the machine does not show its topology. */
void recording_add_cpus(struct text *out, struct machine *machine);

void recording_add_series(struct text *out, uint32_t series, enum recorded_kind kind,
			  const char *name);
