/* SPDX-License-Identifier: MIT */
/* From an event's syntax to its instances: which sources of names are searched, in which order. */
#pragma once

#include "event/builder.h"

/* Appends one event to the list, or several for a glob of tracepoints. */
int resolve_event(struct event_builder *builder);
