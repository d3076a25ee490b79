/* SPDX-License-Identifier: MIT */
/* The sensors, and which of them work here. */
#pragma once

#include "freq/sensor.h"

extern const struct sensor energy_sensor;
extern const struct sensor power_cap_sensor;
extern const struct sensor temperature_sensor;
extern const struct sensor throttle_sensor;
extern const struct sensor mesh_sensor;

/*
 * As freq_survey(), for each kind of sensor, which goes by the name of its reading. One that the
 * machine lacks is HWT_STATUS_UNSUPPORTED.
 */
int sensors_survey(const struct hwt_freq_options *options,
		   void (*tell)(void *data, const char *name, enum hwt_status status,
				const char *reason),
		   void *data);
