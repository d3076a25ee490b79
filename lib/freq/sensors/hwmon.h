/* SPDX-License-Identifier: MIT */
/* Finds the CPUs' thermometers in hwmon, and works out where each of them sits. */
#pragma once

#include "freq/sensors/places.h"

struct thermometer {
	struct cpu_place place;
	const char *driver;
	struct kept_file *file; /* in millidegrees */
};

typedef VEC(struct thermometer) thermometer_vec;

/* Appends those of the chosen packages and cores, in the order of their places. */
int hwmon_find(struct scene *scene, thermometer_vec *found);
