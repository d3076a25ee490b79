/* SPDX-License-Identifier: MIT */
/* A source of event names. Resolution, "did you mean" and the catalogue all walk one table. */
#pragma once

#include "event/event.h"

/* The tables of `hwtally list`. */
enum entry_kind {
	ENTRY_SOFTWARE,
	ENTRY_TOOL,
	ENTRY_HARDWARE,
	ENTRY_CACHE,
	ENTRY_INSPECTOR,
	ENTRY_PMU,
	ENTRY_VENDOR,
	ENTRY_TRACEPOINT,
	ENTRY_METRIC,
	ENTRY_METRIC_GROUP,
	ENTRY_COUNTERS, /* a PMU, or a family of boxes */
	ENTRY_KIND_COUNT,
};

/* Its name and description need only last while it is visited. All else may be zero. */
struct event_name {
	enum entry_kind kind;
	const char *name;
	const char *description;
	const char *other_name;
	const char *terms; /* what it is counted as */
	bool knows_need; /* even on a machine that cannot count it */
	enum counter_need need;
};

typedef int name_visitor(void *data, const struct event_name *name);

struct event_builder;

struct name_source {
	/*
	 * Adds the instances of builder->syntax->head, or makes the event unavailable. Returns
	 * NAME_UNKNOWN to let the next source try.
	 */
	int (*resolve)(struct event_builder *builder);
	/* Visits each name until a visit fails. NULL for a form such as rHEX, which has no list. */
	int (*for_each)(struct machine *machine, name_visitor *visit, void *data);
	bool is_listed_by_pmu; /* the catalogue has an entry for each PMU, and not for each name */
};

enum {
	NAME_UNKNOWN = 1
};

/* In order of precedence, up to a NULL. The table is in resolve.c. */
extern const struct name_source *const name_sources[];
