/* SPDX-License-Identifier: MIT */
/* What becomes of a name that nothing on this machine knows. */
#pragma once

#include "event/draft.h"

/*
 * Each makes the draft an unavailable event if other machines are known to have that name, and
 * otherwise fails with the nearest names.
 */
int unknown_event(struct draft *draft);
int unknown_pmu(struct draft *draft);
int unknown_term(struct draft *draft, const struct pmu *pmu, const struct term *term);
