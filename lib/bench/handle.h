/* SPDX-License-Identifier: MIT */
/* What a benchmark's handle keeps between runs. */
#pragma once

#include "bench/config.h"
#include "bench/msr_config.h"
#include "bench/results.h"
#include "bench/snippet.h"
#include "count/log.h"

enum {
	TEXT_COUNT = HWT_BENCH_MSR_DEVICE + 1
};

struct piece {
	struct text assembly; /* empty if it was given in another form */
	struct text code;
	bool needs_assembling;
};

struct hwt_bench {
	struct piece pieces[PIECE_COUNT];
	int64_t numbers[NUMBER_COUNT];
	bool has_unroll_count; /* it was chosen, even if it is the usual one */
	char *texts[TEXT_COUNT];
	struct config config;
	struct msr_config msr_config;
	struct hwt_events *events; /* the caller's, or NULL */
	struct log log;
	struct results results;
};

/* For messages: "the init code". */
const char *piece_name(enum hwt_bench_piece piece);
