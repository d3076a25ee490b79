/* SPDX-License-Identifier: MIT */
#pragma once

#include "draw/page.h"
#include "frame/frame.h"

/* Adds a chart and the table for the totals of a parallel job. */
int rank_charts_add(struct chart_page *page, const struct hwt_frame *frame);
