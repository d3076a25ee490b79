/* SPDX-License-Identifier: MIT */
/* Collects the instances of one event while it is resolved, and appends it to the list. */
#pragma once

#include "event/generic.h"
#include "event/syntax.h"
#include "machine/refusal.h"

struct event_builder {
	struct hwt_events *events;
	struct machine *machine;
	const char *text; /* the whole list, to which the tokens point */
	const struct event_syntax *syntax;
	const struct term *terms; /* syntax->term_count of them */

	struct event event; /* its name stays NULL unless a term gives one */
	VEC(struct event_instance) instances;
	const struct term *unknown_term; /* set by encode_instance() */
};

#define builder_error(builder, code, token, ...) \
	error_at(code, (builder)->text, (token).at, __VA_ARGS__)

/* Makes @builder ready for @syntax, an event of @list. */
void builder_begin(struct event_builder *builder, const struct event_list_syntax *list,
		   const struct event_syntax *syntax);

/* Adds an instance that is a plain count. @pmu may be NULL. */
int builder_add_instance(struct event_builder *builder, const struct pmu *pmu, uint32_t type,
			 uint64_t config);

/* Adds an instance of a generic event. On a hybrid machine, @core says which cores count it. */
int builder_add_generic(struct event_builder *builder, const struct pmu *core,
			const struct generic_event *generic);

/* Makes it an event that has nothing to open. A NULL @reason means that memory ran out. */
int builder_set_unavailable(struct event_builder *builder, enum hwt_status status,
			    const char *reason);

#define builder_set_unsupported(builder, ...)                    \
	builder_set_unavailable(builder, HWT_STATUS_UNSUPPORTED, \
				arena_printf(&(builder)->machine->arena, __VA_ARGS__))

/* The same, because the machine has no core PMU. */
#define builder_set_no_pmu(builder) \
	builder_set_unsupported(builder, "%s", refusal_no_pmu((builder)->machine))

/* Whether to look for the names nearest to a wrong one. That is too slow to do for thousands. */
bool builder_may_suggest(const struct event_builder *builder);

int builder_read_number(const struct event_builder *builder, struct token token, uint64_t *number);

/* Appends the event to the list, as @name or with NULL as it was typed, and drops the instances. */
int builder_commit(struct event_builder *builder, const char *name);
