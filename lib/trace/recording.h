/* SPDX-License-Identifier: MIT */
/*
 * The file format of a recording (docs/internals/recording-format.md), and the encoding of its
 * blocks. Users store these files, so the format may only be extended.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/text.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "recordings are little-endian, and are read and written without byte swapping"
#endif

#define RECORDING_MAGIC "\x89HWT\r\n\x1a\n"

enum {
	RECORDING_VERSION = 1,
	BLOCK_MARKER = 0x4b4c4289, /* "\x89" "BLK" */
	AREA_MARKER = 0x45524189, /* "\x89" "ARE" */
	BLOCK_ALIGNMENT = 8,
	LARGEST_BLOCK = 1 << 20, /* of its payload */
	LONGEST_SERIES_NAME = 65535,
};

struct recording_header {
	char magic[8];
	uint32_t version;
	uint32_t size; /* the first block starts here */
};

/* A reader skips blocks of unknown type. */
enum block_type {
	BLOCK_ANCHOR = 1,
	BLOCK_ABOUT, /* keys and values, each ended by a NUL */
	BLOCK_CPUS,
	BLOCK_THREADS,
	BLOCK_SERIES,
	BLOCK_POINTS,
	BLOCK_LOSS,
	BLOCK_END, /* empty; without it, the recording was cut short */
	BLOCK_PACKED_POINTS,
	BLOCK_SLEEPERS,
};

struct block_header {
	uint32_t marker;
	uint32_t type;
	uint32_t size; /* of the payload: a multiple of BLOCK_ALIGNMENT */
	uint32_t checksum;
};

/* Three clocks, read at the same instant. */
struct recorded_anchor {
	uint64_t ns; /* CLOCK_MONOTONIC */
	uint64_t ticks;
	uint64_t unix_ns;
};

struct recorded_cpu {
	int32_t cpu;
	int32_t core;
	int32_t die;
	int32_t package;
	int32_t node;
	int32_t reserved;
};

/* A later entry replaces an earlier one. */
struct recorded_thread {
	uint32_t source;
	int32_t pid;
	int32_t tid;
	int32_t first_cpu; /* where it ran when the recording began, or -1 */
	char comm[16];
};

enum recorded_kind {
	RECORDED_VALUE,
	RECORDED_SWITCH_IN,
	RECORDED_SWITCH_OUT,
	RECORDED_MIGRATION,
	RECORDED_REGION,
};

/* One to a block. */
struct recorded_series {
	uint32_t series;
	uint32_t kind;
	char name[]; /* ends with a NUL */
};

/* Those of one source and series are in time order. */
struct recorded_point {
	uint64_t ns;
	uint32_t source;
	uint32_t series;
	int64_t value;
};

/* A thread that was off its CPU when the recording began, or when it ended. */
struct recorded_sleeper {
	uint64_t ns;
	uint32_t source;
	uint32_t is_at_end;
};

struct recorded_loss {
	uint64_t ns;
	uint64_t records; /* 0 if their number is unknown */
};

/*
 * One 8-byte word of a BLOCK_PACKED_POINTS, which starts with an anchor. The store is much of a
 * trace point's cost, so the usual point takes a single word. The code in `head` gives the layout:
 *
 *	code		low bits	body		next word
 *	a series	ticks		value
 *	PACKED_WIDE	ticks		series		value
 *	PACKED_ANCHOR	source		ns_per_tick	CLOCK_MONOTONIC in ns
 *
 * Ticks count from the latest anchor.
 */
union packed_point {
	struct {
		uint32_t head;
		union {
			int32_t value;
			uint32_t series;
			float ns_per_tick;
		};
	};
	int64_t wide_value;
	uint64_t ns;
};

enum {
	PACKED_LOW_BITS = 22,
	PACKED_LOW_MASK = (1 << PACKED_LOW_BITS) - 1,
	PACKED_WIDE = 1022,
	PACKED_ANCHOR = 1023,
};

#define PACKED_HEAD(code, low) ((uint32_t)(code) << PACKED_LOW_BITS | (uint32_t)(low))

/*
 * An optional buffer between the header and the first block. A traced program mmaps it and stores
 * packed points there, so that they survive a crash. When it is full they are appended as a block.
 */
struct recorded_area {
	uint32_t marker;
	int32_t cause; /* the errno for which the latest point was dropped */
	uint64_t dropped;
	/* The end offset of the blocks and the number of words here, updated in one store. */
	uint64_t state;
	uint64_t reserved;
	struct block_header next_block; /* scratch space of the writer */
	union packed_point words[];
};

#define AREA_STATE(end, count) ((uint64_t)(end) << 16 | (count))
#define AREA_END(state) ((state) >> 16)
#define AREA_COUNT(state) ((uint16_t)(state))

/* The message for recorded_area.cause. */
const char *recording_explain_drop(int cause);

/* @size is a multiple of BLOCK_ALIGNMENT. */
uint32_t recording_checksum(uint32_t type, const void *payload, size_t size);

/* These append to @out. text_check() reports ENOMEM afterwards. */

void recording_add_header(struct text *out);

/* The payload is padded with zeros. */
void recording_add_block(struct text *out, enum block_type type, const void *payload, size_t size);

/* As many blocks as @count entries of @size bytes need, which may be none. */
void recording_add_entries(struct text *out, enum block_type type, const void *entries,
			   size_t count, size_t size);

struct recorded_anchor recording_anchor_now(void);

void recording_add_anchor(struct text *out);

/* @pairs has keys and values in turn, and ends with NULL. A key whose value is NULL is left out. */
void recording_add_about(struct text *out, const char *const *pairs);

/* Adds nothing if sysfs has no topology. */
struct machine;
void recording_add_cpus(struct text *out, struct machine *machine);

void recording_add_series(struct text *out, uint32_t series, enum recorded_kind kind,
			  const char *name);
