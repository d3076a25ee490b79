/* SPDX-License-Identifier: MIT */
/* Change points: the places at which a noisy series steps to another level, and stays there. */
#pragma once

#include <stdbool.h>

#include "base/vec.h"

struct series {
	const double *values;
	size_t count;
	double least_deviation; /* the noise that each value is known to have, or 0 */
	double least_change; /* as a share of the level; a smaller one is no step */
	bool has_outliers; /* as times do, so that one value alone is no level */
};

struct change_point {
	size_t position; /* of the first value at the new level */
	double before; /* the means of the values near it */
	double after;
};

typedef VEC(struct change_point) change_point_vec;

/* Appends the steps in their order. In normal noise, it finds any with a chance below @risk. */
int change_points_find(const struct series *series, double risk, change_point_vec *steps);
