/* SPDX-License-Identifier: MIT */
/* A study for programs: JSON Lines and CSV. */
#pragma once

#include "commands/compare/study.h"

/* The median of each command's readings, the verdicts and the warnings. */
int records_write_results(const struct study *study, struct output *output);

/* A reading for each measure of each run, in one write, so that a file is replaced whole. */
int records_write_runs(const struct study *study, struct output *output);
