/* SPDX-License-Identifier: MIT */
/* The mean and deviation of each reading over repeated runs. */
#pragma once

#include "frame/frame.h"

struct summary;

int summary_new(struct summary **summary);

/* Adds one run. Readings are matched by index and labels, and their texts are copied. */
int summary_add(struct summary *summary, const struct hwt_frame *run);

/* The runs so far, with the derived column taken from the means. Valid until the next call. */
int summary_frame(struct summary *summary, const struct hwt_frame **frame);

void summary_free(struct summary *summary);
