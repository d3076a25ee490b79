/* SPDX-License-Identifier: MIT */
#pragma once

#include <hwtally/hwtally.h>

/*
 * A stable sort by time, which is linear where points are only a little out of place.
 * @scratch has room for @count / 2 points.
 */
void point_sort(struct hwt_point *points, size_t count, struct hwt_point *scratch);
