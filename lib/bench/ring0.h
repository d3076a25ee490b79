/* SPDX-License-Identifier: MIT */
/* Runs routines in ring 0, through the module hwtally_bench. It is used in the child alone. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "kernel/bench_device.h"

/* How a run ended. */
struct ring0_outcome {
	int err; /* the module's refusal to run it, or 0 */
	struct hwtally_bench_run run;
};

static inline bool ring0_has_returned(const struct ring0_outcome *outcome)
{
	return !outcome->err && outcome->run.vector == HWTALLY_BENCH_RETURNED;
}

/* Whether the address of the instruction is that of the next one, as after #DB and #BP. */
static inline bool ring0_is_trap(const struct ring0_outcome *outcome)
{
	return outcome->run.vector == 1 || outcome->run.vector == 3;
}

/* Returns the device's descriptor, or a negative errno. */
int ring0_open(void);

/* Replaces the pages at @start by zeroed ones that ring 0 has too. It sets errno on failure. */
bool ring0_map(int device, void *start, size_t size, enum hwtally_bench_mapping mapping);

/* A @timeout_ms of 0 leaves the module's own limit. */
struct ring0_outcome ring0_run(int device, const void *entry, uint32_t calls, uint32_t timeout_ms);

/* Sets the message for a run that has not returned, and returns its negative errno. */
int ring0_explain(const struct ring0_outcome *outcome);
