/* SPDX-License-Identifier: MIT */
/* The generic cache events, whose names are made of parts: CACHE[-OPERATION][-RESULT]. */
#pragma once

#include "event/generic.h"

bool cache_parse(const char *name, uint64_t *config);

/* False for such as a store to the instruction cache. */
bool cache_is_possible(uint64_t config);

enum role cache_role(uint64_t config);

/* Gets the possible event at @position. False past the last. */
bool cache_entry(size_t position, struct generic_entry *entry);
