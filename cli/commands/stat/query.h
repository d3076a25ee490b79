/* SPDX-License-Identifier: MIT */
/* The control command `query`. */
#pragma once

#include "commands/stat/job.h"

/* Prints the totals so far of the processes of @program, or with NULL of the whole target. */
int query_print(struct job *job, struct hwt_counters *counters, const char *program);
