/* SPDX-License-Identifier: MIT */
/* A snippet in machine code, and its parameters. */
#pragma once

#include <hwtally/bench.h>
#include <stdbool.h>

#include "base/text.h"

enum {
	PIECE_COUNT = HWT_BENCH_ONE_TIME_INIT + 1,
	NUMBER_COUNT = HWT_BENCH_ALLOW_MSR_WRITES + 1,
};

/* Machine code that someone else owns. */
struct code {
	const uint8_t *bytes;
	size_t size;
};

static inline struct code code_of(const struct text *text)
{
	return (struct code){ (const uint8_t *)text_string(text), text->length };
}

struct snippet {
	struct code pieces[PIECE_COUNT]; /* by enum hwt_bench_piece */
	const int64_t *numbers; /* by enum hwt_bench_number */
	bool has_unroll_count;
};
