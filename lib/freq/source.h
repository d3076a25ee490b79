/* SPDX-License-Identifier: MIT */
/* A source of frequency reads each CPU's counters, or its clock at this moment. */
#pragma once

#include "freq/scene.h"

/* What a source says of one CPU. Which fields it fills depends on its method. */
struct sample {
	struct fault fault;
	uint64_t time_ns; /* of the counters, on any clock that is the same for each sample */
	uint64_t actual; /* APERF, cycles, or delivered performance */
	uint64_t reference; /* MPERF, ref-cycles, or reference performance */
	uint64_t tsc;
	double mhz; /* METHOD_SPOT: now. Else: between the last sample and this, if it is not 0 */
	bool is_scaled; /* the counters were multiplexed since the last sample */
};

enum method {
	METHOD_APERF, /* cycles, and ticks of the TSC while not idle */
	METHOD_CYCLES, /* cycles alone */
	METHOD_FEEDBACK, /* the mean clock between two samples, from counters */
	METHOD_SPOT, /* the clock at one moment */
};

/* A source that is open. */
struct tap {
	void *state;
	enum method method;
	bool has_tsc; /* else the time and the TSC's rate stand in for it */
	struct fault refusal; /* set by open() if the source does not work at all */
};

struct source {
	const char *name;
	bool is_live; /* it measures the real machine, whatever tree is read */
	bool has_registers; /* its counters are APERF and MPERF themselves */

	/* Fails only for lack of memory. In any case, close() follows if it has set the state. */
	int (*open)(struct scene *scene, struct tap *tap);
	/* Fills in the zeroed @samples, one for each CPU of the scene. */
	void (*sample)(struct scene *scene, void *state, struct sample *samples);
	void (*close)(void *state);
};
