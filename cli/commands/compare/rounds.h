/* SPDX-License-Identifier: MIT */
/* Runs the commands in rounds of random order, until the answer is clear or a limit is reached. */
#pragma once

#include "commands/compare/study.h"

/* Leaves the runs and the findings in @study. */
int rounds_run(struct study *study);
