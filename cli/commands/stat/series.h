/* SPDX-License-Identifier: MIT */
/* The runs of -r, each between its --pre and --post, and their mean. */
#pragma once

#include "commands/stat/job.h"

/* Without -r, the series has one run. It reports its own failures. */
void series_run(struct job *job);
