/* SPDX-License-Identifier: MIT */
/* The top-down trees of a frame as bar charts: the roots, and the children of each large node. */
#pragma once

#include "draw/page.h"
#include "frame/frame.h"

int tree_charts_add(struct chart_page *page, const struct hwt_frame *frame);
