/* SPDX-License-Identifier: MIT */
/* The events that have the same name on every machine: software, tool, hardware and cache. */
#pragma once

#include "event/name_source.h"

enum {
	GENERIC_NAME_SIZE = 32
};

struct generic_event {
	enum event_kind kind;
	uint32_t type; /* these two are 0 except for EVENT_COUNTER */
	uint64_t config;
};

bool generic_find(const char *name, struct generic_event *event);
bool generic_equal(const struct generic_event *a, const struct generic_event *b);

/* Whether @name is "r" and hexadecimal digits. */
bool generic_is_raw(const char *name);

/* Whether a core PMU counts it, so that each kind of core needs an instance. */
bool generic_is_for_cores(const struct generic_event *generic);

enum role generic_role(const struct generic_event *event);

/* NULL for a cache event, or an unknown name. */
const char *generic_description(const char *name);

int generic_for_each(struct machine *machine, name_visitor *visit, void *data);

/* Parses the name of a cache event, CACHE[-OPERATION][-RESULT], even one that no cache has. */
bool cache_parse(const char *name, uint64_t *config);
