/* SPDX-License-Identifier: MIT */
/* The kinds of reading that a frame of frequencies and sensors may hold. */
#pragma once

#include "frame/frame.h"

/* Each is also the index of its readings. */
enum column {
	COLUMN_AVG_MHZ,
	COLUMN_BUSY_MHZ,
	COLUMN_BUSY_PERCENT,
	COLUMN_STEAL_PERCENT,
	COLUMN_APERF,
	COLUMN_MPERF,
	COLUMN_TSC,
	COLUMN_ENERGY,
	COLUMN_POWER,
	COLUMN_POWER_CAP,
	COLUMN_TEMPERATURE,
	COLUMN_THROTTLE_COUNT,
	COLUMN_MESH_MHZ,
	COLUMN_COUNT
};

/* A reading of @column that is OK, and has no value or label yet. */
struct hwt_reading column_reading(enum column column, const char *source);
