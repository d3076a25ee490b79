/* SPDX-License-Identifier: MIT */
/* The metric names of IBM's Performance Inspector, and the events that each means. */
#pragma once

#include "event/builder.h"

enum inspector_method {
	INSPECTOR_GENERIC, /* one of the kernel's generic events */
	INSPECTOR_CORE, /* each kind of core takes the first variant that it has */
	INSPECTOR_TIME_STAMP,
	INSPECTOR_INTERRUPTS,
};

struct inspector_name {
	const char *name;
	const char *description;
	enum inspector_method method;
	const char *generic;
	const struct inspector_variant *variants; /* one without events ends them */
};

extern const struct inspector_name inspector_names[];
extern const size_t inspector_name_count;

/* NULL unless @name is one of them, in capitals, and no core event of the imported tables. */
const struct inspector_name *inspector_find(struct machine *machine, const char *name);

/* A name that the machine cannot count makes the event unavailable. */
int inspector_resolve(struct event_builder *builder, const struct inspector_name *name);
