/* SPDX-License-Identifier: MIT */
/*
 * Core cycles without a PMU. A chain of dependent multiplications takes a known number of cycles,
 * so its time in ticks gives the core's frequency at that moment.
 *
 * All of it describes the core that the caller runs on: pin the thread first.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "kernel/ticks.h"

struct calibrator {
	double tick_hz; /* measured, since a hypervisor may state another rate or none */
	double step; /* the counter moves by this many ticks at once */
	double overhead; /* the ticks that a timing adds to its loop */
	unsigned int multiply_cycles; /* 3 on most cores, 2 to 6 on others */
	uint64_t iterations[TICKS_LOOPS]; /* enough that a step is at most 0.4 % of a loop's time */
};

/* Measures all of the above, in about 0.3 ms; longer if the counter is coarse, as on arm64. */
void calibrator_init(struct calibrator *calibrator);

/* Measures multiply_cycles again, after a migration or if a busy sibling may have skewed it. */
void calibrator_learn_latency(struct calibrator *calibrator);

/* Times @loop once, and returns the ticks for each of its instructions. */
double calibrator_time(const struct calibrator *calibrator, enum ticks_loop loop);

/* The share of @loop's time that one step of the counter is, if an instruction takes @ticks. */
double calibrator_resolution(const struct calibrator *calibrator, enum ticks_loop loop,
			     double ticks);

/* The core's clock now, in Hz. It takes 15 chains: about 40 us, or 0.2 ms with a 25 MHz counter. */
double calibrator_core_hz(const struct calibrator *calibrator);

/*
 * The step of a counter that gave @durations for evenly growing delays, which it sorts. It is 0 if
 * they differ too little.
 */
double calibrator_find_step(double *durations, size_t count);
