/* SPDX-License-Identifier: MIT */
/* The grammar of event lists. Parsing reads no file, and knows nothing of the machine. */
#pragma once

#include <stdbool.h>

#include "base/arena.h"
#include "base/vec.h"

/* A copy of a part of the text, and where that part began, for the caret under an error. */
struct token {
	const char *text; /* NULL if the part is absent */
	size_t at;
};

/* "name" or "name=value" */
struct term {
	struct token name;
	struct token value;
};

enum event_form {
	FORM_NAME, /* cycles, r1a8, tsc, cpu/event=0x3c/ */
	FORM_NUMERIC, /* 4:0x3c */
	FORM_TRACEPOINT, /* sched:sched_switch */
	FORM_BREAKPOINT, /* mem:0x1000/8:w */
	FORM_MALFORMED, /* what a list that keeps going could not parse */
};

struct event_syntax {
	enum event_form form;
	const char *text; /* the whole event, with its own modifiers */
	struct token head; /* the name, PMU, type or subsystem */
	struct token tail; /* the config, tracepoint or address */
	struct token length; /* of a breakpoint */
	struct token access; /* of a breakpoint */
	const char *error; /* of a malformed event */

	bool has_slashes;
	size_t first_term; /* in the list's terms */
	size_t term_count;

	const char *modifiers; /* valid, and never NULL */
	const char *group_modifiers; /* those of its group that it lacks itself; never NULL */
	size_t group; /* from 1 within this list; 0 outside any */
};

struct event_list_syntax {
	bool keeps_going; /* an error affects only its own event or group */
	const char *text;
	VEC(struct event_syntax) events;
	VEC(struct term) terms;
	size_t group_count;
	struct arena arena;
};

/* @list must be zeroed but for `keeps_going`, and is to be freed after a failure too. */
int syntax_parse(const char *text, struct event_list_syntax *list);

/* Parses "a=1,b" into the terms of @list, on the same conditions. */
int syntax_parse_terms(const char *text, struct event_list_syntax *list);

/* A copy of the last error message as one line, without the quoted text and its caret. */
const char *syntax_copy_error(struct arena *arena);

void syntax_free(struct event_list_syntax *list);
