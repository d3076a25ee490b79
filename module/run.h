/* SPDX-License-Identifier: MIT */
/* Takes a CPU away from Linux for one run of a routine, and gives it back as it was. */
#pragma once

#include "space.h"

/* Fails with -ENODEV if exceptions do not reach this kernel through an IDT of its own. */
int run_init(void);
void run_exit(void);

/* Does HWTALLY_BENCH_RUN. The caller has checked the numbers in @run, but not its address. */
int run_routine(struct snippet_space *space, struct hwtally_bench_run *run);
