/* SPDX-License-Identifier: MIT */
/* What the library and the simulator, which is built from simulator/, say to each other. */
#pragma once

enum simulated_event {
	SIMULATED_INSTRUCTIONS,
	SIMULATED_BRANCHES,
	SIMULATED_LOADS,
	SIMULATED_STORES,
	SIMULATED_EVENT_COUNT,
};

/* The simulator's own options. Valgrind's take care of the rest. */
#define SIMULATOR_EVENTS_OPTION "--events=" /* a number, with a bit for each event */
#define SIMULATOR_FUNCTIONS_OPTION "--functions"
#define SIMULATOR_ARGV0_OPTION "--argv0="

/*
 * All processes append to one log, whose descriptor is Valgrind's option. Between Valgrind's own
 * messages it holds records, a line each: "@TYPE PID TID INSTRUCTIONS BRANCHES LOADS STORES TEXT".
 * Counts are those since the last record of the same thread or function.
 */
#define SIMULATOR_LOG_OPTION "--log-fd="

enum simulator_record_type {
	SIMULATOR_THREAD = 't', /* the text is its name */
	SIMULATOR_FUNCTION = 'f', /* the same instructions again; the text is its name */
	SIMULATOR_FORKED = 'p', /* from the parent, since the child may not run for a while */
	SIMULATOR_CHILD = 'c', /* the first record of a forked process; the text is its program */
	SIMULATOR_UNDECODED = 'u', /* the text is the program that has an unknown instruction */

	/* Each of these is the last record of a process. */
	SIMULATOR_EXITED = 'e',
	SIMULATOR_KILLED = 'k',
	SIMULATOR_NATIVE = 'n', /* it went on without the simulator; the text says why */
};

/* The kernel refuses prctl(SIMULATOR_PRCTL, &sample). The simulator fills in the sample. */
enum {
	SIMULATOR_PRCTL = 0x48575453
};

struct simulator_sample {
	unsigned long long events; /* a bit for each that is counted */
	unsigned long long counts[SIMULATED_EVENT_COUNT]; /* of the calling thread */
};
