/* SPDX-License-Identifier: MIT */
#include "frame/sensor.h"

#include <string.h>

#include "base/match.h"

const struct sensor_kind sensor_kinds[SENSOR_COUNT] = {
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
	[SENSOR_BASE_MHZ] = { "base_mhz", "MHz", HWT_READING_LEVEL },
	[SENSOR_MAX_MHZ] = { "max_mhz", "MHz", HWT_READING_LEVEL },
	[SENSOR_UNCORE_MHZ] = { "uncore_mhz", "MHz", HWT_READING_LEVEL },
	[SENSOR_INTERRUPTS] = { "interrupts", "", HWT_READING_COUNT },
	[SENSOR_IDLE_PERCENT] = { "idle_states", "%", HWT_READING_LEVEL },
};

struct hwt_reading sensor_reading(enum sensor_id sensor, const char *source)
{
	return (struct hwt_reading){
		.name = sensor_kinds[sensor].name,
		.unit = sensor_kinds[sensor].unit,
		.kind = sensor_kinds[sensor].kind,
		.role = ROLE_SENSOR,
		.index = sensor,
		.source = source,
	};
}

enum sensor_id sensor_find(const char *name)
{
	enum sensor_id sensor = 0;

	while (sensor < SENSOR_COUNT && strcmp(sensor_kinds[sensor].name, name) != 0)
		sensor++;
	if (sensor == SENSOR_COUNT && match_has_prefix(name, IDLE_PREFIX) &&
	    strlen(name) > strlen(IDLE_PREFIX IDLE_SUFFIX) &&
	    !strcmp(name + strlen(name) - strlen(IDLE_SUFFIX), IDLE_SUFFIX))
		return SENSOR_IDLE_PERCENT;
	return sensor;
}

bool sensor_is_estimate(const struct hwt_reading *reading)
{
	enum sensor_id sensor;

	if (reading->status != HWT_STATUS_PARTIAL)
		return reading->status == HWT_STATUS_ESTIMATED ||
		       reading->status == HWT_STATUS_SCALED;
	sensor = sensor_find(reading->name);
	if (sensor > SENSOR_BUSY_MHZ)
		return sensor == SENSOR_UNCORE_MHZ || match_equal(reading->source, "cpuidle");
	return match_equal(reading->source, "cpufreq") || match_equal(reading->source, "probe") ||
	       (sensor == SENSOR_AVG_MHZ && match_equal(reading->source, "cppc"));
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
