/* SPDX-License-Identifier: MIT */
#include "frame/sensor.h"

#include <string.h>

static const struct {
	const char *name;
	const char *unit;
	enum hwt_reading_kind kind;
} sensors[SENSOR_COUNT] = {
	[SENSOR_AVG_MHZ] = { "avg_mhz", "MHz", HWT_READING_LEVEL },
	[SENSOR_BUSY_MHZ] = { "busy_mhz", "MHz", HWT_READING_LEVEL },
	[SENSOR_BUSY_PERCENT] = { "busy_percent", "%", HWT_READING_LEVEL },
	[SENSOR_STEAL_PERCENT] = { "steal_percent", "%", HWT_READING_LEVEL },
	[SENSOR_APERF] = { "aperf", "", HWT_READING_COUNT },
	[SENSOR_MPERF] = { "mperf", "", HWT_READING_COUNT },
	[SENSOR_TSC] = { "tsc", "", HWT_READING_COUNT },
	[SENSOR_ENERGY] = { "energy", "J", HWT_READING_COUNT },
	[SENSOR_POWER] = { "power", "W", HWT_READING_LEVEL },
	[SENSOR_POWER_CAP] = { "power_cap", "W", HWT_READING_LEVEL },
	[SENSOR_TEMPERATURE] = { "temperature", "C", HWT_READING_LEVEL },
	[SENSOR_THROTTLE_COUNT] = { "throttle_count", "", HWT_READING_COUNT },
	[SENSOR_MESH_MHZ] = { "mesh_mhz", "MHz", HWT_READING_LEVEL },
};

struct hwt_reading sensor_reading(enum sensor_id sensor, const char *source)
{
	return (struct hwt_reading){
		.name = sensors[sensor].name,
		.unit = sensors[sensor].unit,
		.kind = sensors[sensor].kind,
		.role = ROLE_SENSOR,
		.index = sensor,
		.source = source,
	};
}

enum sensor_id sensor_find(const char *name)
{
	enum sensor_id sensor = 0;

	while (sensor < SENSOR_COUNT && strcmp(sensors[sensor].name, name) != 0)
		sensor++;
	return sensor;
}

struct hwt_frame frame_counts(const struct hwt_frame *frame)
{
	struct hwt_frame part = *frame;

	while (part.readings.count && vec_last(&part.readings)->role == ROLE_SENSOR)
		part.readings.count--;
	return part;
}

struct hwt_frame frame_sensors(const struct hwt_frame *frame)
{
	const size_t first = frame_counts(frame).readings.count;
	struct hwt_frame part = *frame;

	if (first) {
		part.readings.items += first;
		part.readings.count -= first;
	}
	return part;
}
