/* SPDX-License-Identifier: MIT */
/* The derived column: CPUs utilized, instructions per cycle, miss ratios and rates, as in perf. */
#pragma once

#include "frame/frame.h"

/* Which reading each reading is divided by. It is valid while a frame keeps its rows. */
struct derivation {
	VEC(size_t) divisors;
};

/* The divisor that @role is, or has, other than CPU time. ROLE_NONE if it is in no such ratio. */
enum role role_family(enum role role);

/* The unit of the ratio that is derived for @role, or NULL if it gets only a rate. */
const char *role_ratio_unit(enum role role);

/* Whether a derived value with this unit is a percentage. Records do not store that. */
bool derived_unit_is_percent(const char *unit);

/* Finds the divisors among the readings of the same place. It looks at no value. */
int derivation_prepare(struct derivation *derivation, const struct hwt_frame *frame);

/* Sets `derived` in each reading, and allocates nothing. */
void derivation_apply(const struct derivation *derivation, struct hwt_frame *frame);

void derivation_free(struct derivation *derivation);
