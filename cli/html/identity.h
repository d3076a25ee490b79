/* SPDX-License-Identifier: MIT */
/* Parts a reading's labels into what was measured, and where. */
#pragma once

#include "base/text.h"
#include "frame/frame.h"

bool identity_is_of_task(const struct labels *labels);

/* "thread", "CPU" or "rank": the narrowest place in @labels. NULL if they name none. */
const char *identity_noun(const struct labels *labels, label_set split);

/* "rank 2, CPU 3" or "make 1234" */
void identity_add_place(struct text *text, const struct labels *labels);

/* "dram, mean" */
void identity_add_detail(struct text *text, const struct labels *labels);
