/* SPDX-License-Identifier: MIT */
/* The two routines whose difference is the snippet's time, sized for the tick counter. */
#pragma once

#include "bench/estimate.h"
#include "count/calibrator.h"

enum {
	SAMPLE_ONCE, /* U copies */
	SAMPLE_TWICE, /* 2U */
	SAMPLE_KINDS
};

struct samples {
	struct routine routines[SAMPLE_KINDS];
	struct routine_shape shape; /* of the first, unless the mode is basic */
	VEC(struct routine) retired; /* they keep their addresses from being used again */
	uint64_t repeats; /* the runs of a routine that make one sample */
	double wall_ticks; /* that both samples take, with their inits */
};

/* Builds samples that differ by about @ticks. @samples is zeroed, and to be freed in any case. */
int samples_build(struct samples *samples, const struct estimate_request *request,
		  const struct calibrator *calibrator, double ticks);

/*
 * Builds the routines again at new addresses. A few places cost a loop some cycles in each turn,
 * on Zen 5 at least, which no number of samples from that place would show.
 */
int samples_relocate(struct samples *samples, const struct estimate_request *request);

/* Takes one sample, and returns its ticks over the copies by which the two differ. */
double samples_time(const struct samples *samples, int kind);

/* The cycles of a copy that the samples cannot tell apart, if a cycle has @cycle ticks. */
double samples_resolution(const struct samples *samples, const struct calibrator *calibrator,
			  double cycle);

void samples_free(struct samples *samples);
