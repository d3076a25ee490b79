/* SPDX-License-Identifier: MIT */
/* Runs one command under the counters. */
#pragma once

#include "commands/compare/study.h"
#include "run/process.h"

struct launcher {
	struct study *study;
	struct process process;
	int null_fd;
	struct hwt_events *events;
	/* Idle counters of our own. The kernel patches its code for the first and last of a kind.
	 */
	struct hwt_counters *keeper;
	/* These serve all the runs. Where they cannot, they are NULL and each run has its own. */
	struct hwt_workload *spawner;
	struct hwt_counters *counters;
	uint64_t origin_ns;
	uint64_t timeout_at_ns; /* a command that still runs then is ended; 0 for never */
	unsigned int repeats; /* of runs whose counts were partial */
	bool was_interrupted;
	bool has_timed_out;
};

/* Sets the study's measures, and takes over the signals. Close it even after a failure. */
int launcher_open(struct launcher *launcher, struct study *study);

/*
 * Prepares and runs @side, and puts what it measured after the side's last run, without counting
 * it. A command that fails is an error. Fails with -ECANCELED after a signal or the timeout.
 */
int launcher_run(struct launcher *launcher, struct side *side);

void launcher_close(struct launcher *launcher);

/* Adds what -e and -M ask for, or else all the defaults, countable here or not. */
int launcher_add_request(const struct compare_settings *settings, struct hwt_events *events);
