/* SPDX-License-Identifier: MIT */
/*
 * The events that no backend counts: perf's tool events (duration_time, user_time, system_time),
 * peak memory, metrics, and events that none of the target's CPUs has.
 */
#pragma once

#include "base/text.h"
#include "count/backends/backend.h"

struct cpu_time {
	uint64_t user_ns;
	uint64_t system_ns;
};

struct tool_events {
	const struct count_context *context;
	struct place_totals *totals;

	/* For each named task, or one for any other target. Empty if no event needs the times. */
	VEC(struct cpu_time) latest;
	struct cpu_time total; /* over the time in which counting was on */
	struct caveat caveat; /* about the last sample */
	struct text scratch;
};

int tool_events_open(struct tool_events *tools, struct count_context *context);

/* Samples the CPU times. With @count, the time since the last sample is added to the total. */
void tool_events_sample(struct tool_events *tools, bool count);

void tool_events_read(struct tool_events *tools, uint64_t now_ns);

/* Starts from 0, for another run. */
void tool_events_reset(struct tool_events *tools);

void tool_events_release(struct tool_events *tools);
