/* SPDX-License-Identifier: MIT */
#include "freq/column.h"

static const struct {
	const char *name;
	const char *unit;
	bool is_sum; /* over the span, so that it has a rate */
} columns[COLUMN_COUNT] = {
	[COLUMN_AVG_MHZ] = { "avg_mhz", "MHz", false },
	[COLUMN_BUSY_MHZ] = { "busy_mhz", "MHz", false },
	[COLUMN_BUSY_PERCENT] = { "busy_percent", "%", false },
	[COLUMN_STEAL_PERCENT] = { "steal_percent", "%", false },
	[COLUMN_APERF] = { "aperf", "", true },
	[COLUMN_MPERF] = { "mperf", "", true },
	[COLUMN_TSC] = { "tsc", "", true },
	[COLUMN_ENERGY] = { "energy", "J", true },
	[COLUMN_POWER] = { "power", "W", false },
	[COLUMN_POWER_CAP] = { "power_cap", "W", false },
	[COLUMN_TEMPERATURE] = { "temperature", "C", false },
	[COLUMN_THROTTLE_COUNT] = { "throttle_count", "", true },
	[COLUMN_MESH_MHZ] = { "mesh_mhz", "MHz", false },
};

struct hwt_reading column_reading(enum column column, const char *source)
{
	return (struct hwt_reading){
		.name = columns[column].name,
		.unit = columns[column].unit,
		.kind = columns[column].is_sum ? HWT_READING_COUNT : HWT_READING_LEVEL,
		.role = ROLE_SENSOR,
		.index = column,
		.source = source,
	};
}
