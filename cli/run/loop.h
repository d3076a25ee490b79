/* SPDX-License-Identifier: MIT */
/*
 * Waiting while a measurement goes on. The loop itself forwards signals, enforces the timeout and
 * services the counters. It hands the command only what the command must act on.
 */
#pragma once

#include <poll.h>

#include "run/process.h"

enum loop_event {
	LOOP_NOTHING, /* never returned */
	LOOP_ENDED, /* the workload ended; without one: the targets did, a timeout, or a signal */
	LOOP_TICK,
	LOOP_ALARM,
	LOOP_INPUT, /* the descriptor of loop_watch_input() is readable */
	LOOP_REPORT, /* SIGUSR1 */
	LOOP_REOPEN, /* SIGHUP, if hangup_reopens is set */
};

enum loop_source {
	LOOP_SOURCE_SIGNALS,
	LOOP_SOURCE_COUNTERS,
	LOOP_SOURCE_FREQ,
	LOOP_SOURCE_INPUT,
	LOOP_SOURCE_TICKER,
	LOOP_SOURCE_COUNT,
};

struct loop {
	/* The command may set these. Deadlines are on the ticker's clock, and 0 means none. */
	bool hangup_reopens;
	uint64_t alarm_at_ns;
	uint64_t timeout_at_ns;

	/* The outcome */
	bool ended;
	int status; /* the workload's, as a shell gives it; 0 without one, or after a timeout */
	int interruption; /* the last signal that asked us to end, or 0 */

	const struct process *process;
	struct hwt_workload *workload;
	struct hwt_counters *counters;
	struct hwt_freq *freq;
	struct pollfd sources[LOOP_SOURCE_COUNT];
	bool terminating;
	uint64_t kill_at_ns;
};

/* @workload and @counters may each be NULL. */
void loop_init(struct loop *loop, const struct process *process, struct hwt_workload *workload,
	       struct hwt_counters *counters);

int loop_start_ticks(struct loop *loop, uint64_t origin_ns, uint64_t period_ns);

/* Services @freq too, unless it is NULL. */
void loop_watch_freq(struct loop *loop, struct hwt_freq *freq);

/* -1 ends the watch. */
void loop_watch_input(struct loop *loop, int fd);

/* Blocks, and returns an enum loop_event or an error. */
int loop_next(struct loop *loop);

/* Asks the workload to end, and kills it if it has not after a grace period. */
void loop_terminate(struct loop *loop);

/* Waits for the workload alone, if there is one. Signals and the timeout still reach it. */
int loop_await_workload(struct loop *loop);

void loop_release(struct loop *loop);

/* Takes the signals that came between two loops. Returns one that asks us to end, or 0. */
int loop_pending_interruption(const struct process *process);
