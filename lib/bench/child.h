/* SPDX-License-Identifier: MIT */
/* The process in which a snippet runs, so that nothing it does can harm the caller. */
#pragma once

#include "bench/measure.h"

/* Does @job in a child, and leaves no process behind. Returns 0 if the report is whole. */
int child_run(struct job *job);
