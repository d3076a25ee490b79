/* SPDX-License-Identifier: MIT */
/* What may have disturbed the runs: steal time, a moving frequency, different kinds of core. */
#pragma once

#include "commands/compare/study.h"

/* A zeroed one has seen nothing. A machine that tells neither gives no warning. */
struct weather {
	struct hwt_freq *freq;
	uint64_t due_ns;
	double most_steal_percent;
	double least_mhz, most_mhz;
	bool is_estimate;
};

void weather_open(struct weather *weather, const struct hwt_events_options *roots);

/* Takes a sample if one is due. Call it between rounds. */
void weather_check(struct weather *weather);

/* Adds the warnings to @study. */
int weather_close(struct weather *weather, struct study *study);
