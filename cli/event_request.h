/* SPDX-License-Identifier: MIT */
/* The events and metrics that -e, -M and --metric-file ask for. */
#pragma once

#include <hwtally/hwtally.h>

#include "base/arena.h"
#include "base/text.h"
#include "base/vec.h"

/* --filter, which as in perf is for all the events of the -e before it. */
struct event_filter {
	size_t list; /* its position in `events` */
	const char *text;
};

/* The options' values, as option_add_text() collects them. */
struct event_options {
	string_vec events; /* lists of events, or @FILE with some on each line; @- is stdin */
	string_vec metrics; /* lists of names, @FILE, FILE.json or NAME=EXPRESSION */
	string_vec metric_files;
	VEC(struct event_filter) filters;
};

/* Fails if --metric-file came without -M, and so would do nothing. */
int event_options_check(const struct event_options *options);

/* Appends all that @options ask for to @events. */
int event_options_add(const struct event_options *options, struct hwt_events *events);

/* The same for a new list. The caller frees it, after a failure too. */
int event_options_resolve(const struct event_options *options,
			  const struct hwt_events_options *machine, struct hwt_events **events);

void event_options_free(struct event_options *options);

/* For a choice of defaults. Returns 1 if the cores of @machine have a PMU, else 0 or an error. */
int event_machine_has_pmu(const struct hwt_events_options *machine);

/* Whether perf_event_paranoid keeps this user from counting kernel mode. */
bool event_machine_denies_kernel_mode(const struct hwt_events_options *machine);

struct event_line {
	const char *text;
	const char *file; /* NULL on the command line */
	size_t number;
	size_t list; /* the position of its -e */
};

/*
 * The options with their files read, for a command that resolves them more than once or in its own
 * way: standard input can be read only once. A zeroed one is empty.
 */
struct event_request {
	const struct event_options *options;
	VEC(struct event_line) lines;
	struct text metric_names; /* each after a comma */
	struct hwt_topdown *topdown; /* its nodes follow the metrics; borrowed, or NULL */
	struct arena arena;
};

/* Reads the files, and defines their metrics in @events. The options must outlive it. */
int event_request_read(struct event_request *request, const struct event_options *options,
		       struct hwt_events *events);

/* Appends the events to @events. An error names the file and the line. */
int event_request_add_events(const struct event_request *request, struct hwt_events *events);

/* Appends the metrics, if there are any, and their inputs to @events. */
int event_request_add_metrics(const struct event_request *request, struct hwt_events *events);

void event_request_free(struct event_request *request);
