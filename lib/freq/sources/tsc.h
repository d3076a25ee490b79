/* SPDX-License-Identifier: MIT */
/* The time stamp counter, at whose rate MPERF and ref-cycles tick. It is always the real CPU's. */
#pragma once

#include "freq/source.h"

struct tsc {
	double ns_per_tick;
	uint64_t origin;
};

/* Returns why there is none. */
struct fault tsc_init(struct tsc *tsc);

/* Gives @sample the counter and the time of this moment. */
void tsc_stamp(const struct tsc *tsc, struct sample *sample);
