/* SPDX-License-Identifier: MIT */
#include "freq/sensors/sensors.h"

const struct sensor *const sensors[] = {
	&energy_sensor,	  &power_cap_sensor, &temperature_sensor,
	&throttle_sensor, &mesh_sensor,	     NULL,
};
