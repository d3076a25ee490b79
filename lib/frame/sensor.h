/* SPDX-License-Identifier: MIT */
/* The names of the readings with ROLE_SENSOR, for those who make them and those who show them. */
#pragma once

#include "frame/frame.h"

/* The readings that a frame of frequencies and sensors may hold. Each is also their index. */
enum sensor_id {
	SENSOR_AVG_MHZ,
	SENSOR_BUSY_MHZ,
	SENSOR_BUSY_PERCENT,
	SENSOR_STEAL_PERCENT,
	SENSOR_APERF,
	SENSOR_MPERF,
	SENSOR_TSC,
	SENSOR_ENERGY,
	SENSOR_POWER,
	SENSOR_POWER_CAP,
	SENSOR_TEMPERATURE,
	SENSOR_THROTTLE_COUNT,
	SENSOR_MESH_MHZ,
	SENSOR_BASE_MHZ,
	SENSOR_MAX_MHZ,
	SENSOR_UNCORE_MHZ,
	SENSOR_INTERRUPTS,
	SENSOR_IDLE_PERCENT,
	SENSOR_COUNT
};

/* Each idle state has a reading with its name between these: idle_c1e_percent. */
#define IDLE_PREFIX "idle_"
#define IDLE_SUFFIX "_percent"

extern const struct sensor_kind {
	const char *name;
	const char *unit;
	enum hwt_reading_kind kind;
} sensor_kinds[SENSOR_COUNT];

/* A reading of @sensor that is OK, and has no value or label yet. */
struct hwt_reading sensor_reading(enum sensor_id sensor, const char *source);

/* SENSOR_COUNT if no sensor has @name. */
enum sensor_id sensor_find(const char *name);

/* A sum of estimates that lacks a part has only the worse status, but its source tells. */
bool sensor_is_estimate(const struct hwt_reading *reading);

/* The readings before the sensors that end @frame, and those sensors. Both borrow from it. */
struct hwt_frame frame_counts(const struct hwt_frame *frame);
struct hwt_frame frame_sensors(const struct hwt_frame *frame);
