/* SPDX-License-Identifier: MIT */
/* The layout of a recording, which docs/recordings.md describes. Users store it: it only grows. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "recordings are little-endian, and are read and written as they lie in memory"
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

/* A reader passes over a type that it does not know. */
enum block_type {
	BLOCK_ANCHOR = 1,
	BLOCK_ABOUT, /* keys and values, each ended by a NUL */
	BLOCK_CPUS,
	BLOCK_THREADS,
	BLOCK_SERIES,
	BLOCK_POINTS,
	BLOCK_LOSS,
	BLOCK_END, /* empty; without it, the recording was cut short */
	BLOCK_STAMPS,
};

struct block_header {
	uint32_t marker;
	uint32_t type;
	uint32_t size; /* of the payload: a multiple of BLOCK_ALIGNMENT */
	uint32_t checksum;
};

/* One moment by three clocks. */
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

/* Sources are numbered from 0 as they first appear. A later entry replaces an earlier one. */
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
};

/* A block has one. Series are numbered as sources are. */
struct recorded_series {
	uint32_t series;
	uint32_t kind;
	char name[]; /* ends with a NUL */
};

/* Their times never fall, within a block or from one to the next. */
struct recorded_point {
	uint64_t ns;
	uint32_t source;
	uint32_t series;
	int64_t value;
};

struct recorded_loss {
	uint64_t ns;
	uint64_t records; /* 0 if their number is unknown */
};

/*
 * A word of a block of trace points, which starts with an anchor. Writing is much of a point's
 * cost, so the usual one takes a single word. By the code in the head:
 *
 *	code		low bits	body		next word
 *	a series	ticks		value
 *	STAMP_WIDE	ticks		series		value
 *	STAMP_ANCHOR	source		ns_per_tick	CLOCK_MONOTONIC in ns
 *
 * Ticks count from the latest anchor.
 */
union recorded_stamp {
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
	STAMP_LOW_BITS = 22,
	STAMP_LOW_MASK = (1 << STAMP_LOW_BITS) - 1,
	STAMP_WIDE = 1022,
	STAMP_ANCHOR = 1023,
};

#define STAMP_HEAD(code, low) ((uint32_t)(code) << STAMP_LOW_BITS | (uint32_t)(low))

/*
 * It may lie between the header and the first block. A program maps it and gathers stamps there,
 * so that they are in the file however the program ends. When it is full they become a block.
 */
struct recorded_area {
	uint32_t marker;
	int32_t cause; /* the errno for which the latest point was dropped */
	uint64_t dropped;
	/* Where the blocks end, and how many stamps are here: they change in one store. */
	uint64_t state;
	uint64_t reserved;
	struct block_header next_block; /* the writer's own */
	union recorded_stamp stamps[];
};

#define AREA_STATE(end, count) ((uint64_t)(end) << 16 | (count))
#define AREA_END(state) ((state) >> 16)
#define AREA_COUNT(state) ((uint16_t)(state))

/* An area's cause, in words. */
const char *recording_explain_drop(int cause);

/* @payload is aligned, as its size is. */
uint32_t recording_checksum(uint32_t type, const void *payload, size_t size);
