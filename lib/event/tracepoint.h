/* SPDX-License-Identifier: MIT */
/* The machine's tracepoints. */
#pragma once

#include "event/builder.h"

struct tracepoint {
	const char *system;
	const char *name;
};

typedef int tracepoint_visitor(void *data, const struct tracepoint *tracepoint);

/*
 * Visits each tracepoint that the two globs match, in the order of their names. Returns the
 * visitor's first failure, or tracefs's with no message.
 */
int tracepoint_for_each(struct machine *machine, const struct tracepoint *pattern,
			tracepoint_visitor *visit, void *data);

/* It has a reason only if the failure @err means that tracefs cannot be reached. */
struct caveat tracepoint_obstacle(int err);

/* Appends an event to the list for each tracepoint that matches. */
int resolve_tracepoint(struct event_builder *builder);
