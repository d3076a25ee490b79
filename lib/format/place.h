/* SPDX-License-Identifier: MIT */
/* Where a reading was taken, in words: a host, a rank, a part of the machine or a task. */
#pragma once

#include "base/text.h"
#include "frame/reading.h"

#define TASK_LABELS (BY(PID) | BY(TID) | BY(COMM) | BY(STATE))
#define PLACE_LABELS (BY_ORIGIN | TOPOLOGY_LABELS | TASK_LABELS)

/* "thread", "CPU" or "rank": the narrowest place in @labels. NULL if they name none. */
const char *place_noun(const struct labels *labels, label_set split);

/* Adds "rank 2, CPU 3" or "make 1234", unescaped. */
void place_add_name(struct text *text, const struct labels *labels);
