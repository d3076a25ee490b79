/* SPDX-License-Identifier: MIT */
/* One run: start the workload and the counters, wait, and hand on what was counted. */
#pragma once

#include "commands/stat/job.h"

/* Returns whether another run may follow. It reports its own failures. */
bool run_once(struct job *job);

/* Delivers what the runs of --no-multiplex have counted, if they ended before the last. */
void run_abandon(struct job *job);
