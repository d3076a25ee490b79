/* SPDX-License-Identifier: MIT */
/* An event on its way from its syntax into the list. Each form of event has a resolver. */
#pragma once

#include "event/generic.h"
#include "event/syntax.h"

struct draft {
	struct hwt_events *events;
	struct machine *machine;
	const char *text; /* the whole list, to which the tokens point */
	const struct event_syntax *syntax;
	const struct term *terms; /* syntax->term_count of them */

	struct event event; /* its name stays NULL unless a term gives one */
	VEC(struct event_instance) instances;
};

#define draft_fault(draft, code, token, ...) error_at(code, (draft)->text, (token).at, __VA_ARGS__)

/* Makes @draft ready for @syntax, an event of @list. */
void draft_begin(struct draft *draft, const struct event_list_syntax *list,
		 const struct event_syntax *syntax);

/* Adds an instance that is a plain count. @pmu may be NULL. */
int draft_add_instance(struct draft *draft, const struct pmu *pmu, uint32_t type, uint64_t config);

/* Adds an instance of a generic event. On a hybrid machine, @core says which cores count it. */
int draft_add_generic(struct draft *draft, const struct pmu *core,
		      const struct generic_event *generic);

/* Makes it an event that has nothing to open. A NULL @reason means that memory ran out. */
int draft_set_unavailable(struct draft *draft, enum hwt_status status, const char *reason);

/* Whether to look for the names nearest to a wrong one. That is too slow to do for thousands. */
bool draft_may_suggest(const struct draft *draft);

int draft_read_number(const struct draft *draft, struct token token, uint64_t *number);

/* Appends the event to the list, as @name or with NULL as it was typed, and drops the instances. */
int draft_commit(struct draft *draft, const char *name);

/* Adds an event of one of the kernel's fixed types. Each kind of core gets an instance of it. */
int resolve_generic(struct draft *draft, const struct generic_event *generic);

/* Each resolver commits one event, or for a glob of tracepoints, several. */
int resolve_event(struct draft *draft);
int resolve_tracepoint(struct draft *draft);
int resolve_breakpoint(struct draft *draft);
