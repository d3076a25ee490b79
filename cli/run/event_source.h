/* SPDX-License-Identifier: MIT */
/* The value of -e: events, or @FILE with events on each line. */
#pragma once

#include <hwtally/hwtally.h>

#include "base/arena.h"
#include "base/vec.h"

struct event_line {
	const char *text;
	const char *file; /* NULL on the command line */
	size_t number;
};

/* The lines are kept because standard input can be read only once. A zeroed source is empty. */
struct event_source {
	VEC(struct event_line) lines;
	struct arena arena;
};

/* Takes in one value of -e, which must outlive the source. "@-" is standard input. */
int event_source_add(struct event_source *source, const char *value);

/* Appends the events of all the lines to @events. An error names the file and the line. */
int event_source_resolve(const struct event_source *source, struct hwt_events *events);

void event_source_free(struct event_source *source);
