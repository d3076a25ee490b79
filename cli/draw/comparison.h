/* SPDX-License-Identifier: MIT */
#pragma once

#include <hwtally/hwtally.h>

/* Writes an HTML page: the verdicts, their intervals, and the distribution of each reading. */
int draw_comparison(struct hwt_comparison *comparison, const struct hwt_comparison_result *result,
		    struct hwt_writer *writer);
