/* SPDX-License-Identifier: MIT */
/* The terms between an event's slashes. */
#pragma once

#include "event/builder.h"

/* Takes the terms that any event may have, such as name=, and checks that none is given twice. */
int terms_take_common(struct event_builder *builder);

/* Fails at the first term that only a PMU could understand. */
int terms_refuse_others(const struct event_builder *builder);

/* Fails at @term, with the nearest words that @pmu knows. @pmu may be NULL. */
int terms_fail_unknown(const struct event_builder *builder, const struct pmu *pmu,
		       const struct term *term);

/* The user's term of that name, or NULL. */
const struct term *terms_find(const struct event_builder *builder, const char *name);

bool term_is_common(const struct term *term);

/* 0 for "config", up to 3 for "config3", and -1 for any other name. */
int term_config_word(const char *name);

/* A term without a value is 1. */
int term_read_value(const struct event_builder *builder, const struct term *term, uint64_t *value);
