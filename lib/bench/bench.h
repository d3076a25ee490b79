/* SPDX-License-Identifier: MIT */
/* What a benchmark's handle keeps between runs. */
#pragma once

#include "base/log.h"
#include "bench/codegen.h"
#include "bench/config.h"
#include "bench/snippet_memory.h"

enum {
	TEXT_COUNT = HWT_BENCH_PARAMETER + 1
};

struct code_piece {
	struct text assembly; /* empty if it was given in another form */
	struct text code;
	bool needs_assembling;
};

struct hwt_bench {
	struct code_piece pieces[PIECE_COUNT];
	int64_t numbers[NUMBER_COUNT];
	bool has_unroll_count; /* it was set, even if to the default */
	char *texts[TEXT_COUNT];
	struct event_config config;
	struct msr_config msr_config;
	struct hwt_events *events; /* the caller's, or NULL */
	struct log log;
	int interrupt_fd; /* or -1 */
	struct snippet_memory memory; /* open only for HWT_BENCH_KEEP_MEMORY */
	struct hwt_frame *frame; /* of the last run, or NULL */
};
