/* SPDX-License-Identifier: MIT */
/* What becomes of a name that nothing on this machine knows. */
#pragma once

#include "event/builder.h"

/*
 * Each makes the event an unavailable event if other machines are known to have that name, and
 * otherwise fails with the nearest names.
 */
int unknown_event(struct event_builder *builder);
int unknown_pmu(struct event_builder *builder);
int unknown_term(struct event_builder *builder, const struct pmu *pmu, const struct term *term);
