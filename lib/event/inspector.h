/* SPDX-License-Identifier: MIT */
/* The metric names of IBM's Performance Inspector, and the events that each stands for. */
#pragma once

#include "event/builder.h"

enum {
	INSPECTOR_MOST_ADDENDS = 2
};

enum inspector_method {
	INSPECTOR_GENERIC, /* one of the kernel's generic events */
	INSPECTOR_CORE, /* each kind of core takes the first way that it has */
	INSPECTOR_TIME_STAMP,
	INSPECTOR_INTERRUPTS,
};

/* The cores for which a code holds. */
struct inspector_cores {
	const char *identities[3]; /* globs for a CPU's identity with a '-' after it */
	const char *pmu; /* the kind of core, or NULL for any */
};

struct inspector_way {
	/* These are added up. They are aliases or vendors' names, or with `cores`, terms. */
	const char *events[INSPECTOR_MOST_ADDENDS];
	const struct inspector_cores *cores;
	const char *more_terms; /* for a name: their bits are set beside its own */
	const char *approximation; /* how it differs from what the name means, or NULL */
};

struct inspector_name {
	const char *name;
	const char *description;
	enum inspector_method method;
	const char *generic;
	const struct inspector_way *ways; /* one without events ends them */
};

extern const struct inspector_name inspector_names[];
extern const size_t inspector_name_count;

/* NULL unless @name is one of them, in capitals, and no core event of the imported tables. */
const struct inspector_name *inspector_find(struct machine *machine, const char *name);

/* A name that the machine cannot count makes the event unavailable. */
int inspector_resolve(struct event_builder *builder, const struct inspector_name *name);
