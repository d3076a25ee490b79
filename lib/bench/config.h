/* SPDX-License-Identifier: MIT */
/* nanoBench's config files, which name events by their numbers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/vec.h"

/* An event of the core PMU. */
struct config_line {
	const char *name;
	uint64_t config; /* as in perf_event_attr */
	uint64_t config1; /* ldlat, frontend or offcore_rsp */
	bool taken_alone;
	const char *unsupported; /* why it cannot be counted as it is written, or NULL */
};

/* A zeroed one is empty. */
struct config {
	VEC(struct config_line) lines;
	struct arena arena;
};

/* @origin is the file's name, for messages. @config is zeroed, and to be freed in any case. */
int config_parse(struct config *config, const char *text, const char *origin);
void config_free(struct config *config);
