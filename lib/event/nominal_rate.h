/* SPDX-License-Identifier: MIT */
/* The fixed rate that turns a machine's time into cycles. */
#pragma once

#include "machine/machine.h"

struct nominal_rate {
	double hz; /* 0 if nothing tells */
	const char *name; /* "the TSC's rate" */
};

/* The TSC's rate on x86, which may take half a millisecond to measure; else the first CPU's. */
struct nominal_rate nominal_rate_find(struct machine *machine);
