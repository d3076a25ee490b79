/* SPDX-License-Identifier: MIT */
#include "freq/sensor.h"

const struct sensor *const sensors[] = {
	NULL,
};
