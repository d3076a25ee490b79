/* SPDX-License-Identifier: MIT */
/* What a table of regions leaves unsaid. */
#pragma once

#include "frame/frame.h"

/*
 * Drops the rows of a thread that alone makes up its region's sums, and the pids if there is only
 * one. Each sum must stand before its threads.
 */
void region_table_prune(struct hwt_frame *frame);
