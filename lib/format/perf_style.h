/* SPDX-License-Identifier: MIT */
/* How perf names places and shows figures. Its two layouts and our table share this. */
#pragma once

#include "format/format.h"

#include "format/cell.h"

#define place aggregation
#define place_of aggregation_of
#define place_of_row aggregation_of_row
#define place_add cell_add_place
#define perf_add_value cell_add_perf_value
#define perf_unit cell_unit
#define perf_running_percent cell_running_percent
#define perf_error_percent cell_error_percent
#define perf_derived_decimals cell_derived_decimals
