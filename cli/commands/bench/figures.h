/* SPDX-License-Identifier: MIT */
/* --format table. The table of counts would round a quarter of a cycle to 0, and has no bounds. */
#pragma once

#include "format/output.h"

int figures_write(struct output *output, const struct hwt_frame *frame);
