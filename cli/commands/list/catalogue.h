/* SPDX-License-Identifier: MIT */
/* The events of a machine that a search selects, each with the outcome of its trial. */
#pragma once

#include "base/suggest.h"
#include "commands/list/trial.h"

enum entry_kind {
	ENTRY_SOFTWARE,
	ENTRY_TOOL,
	ENTRY_HARDWARE,
	ENTRY_CACHE,
	ENTRY_PMU,
	ENTRY_TRACEPOINT,
	ENTRY_KIND_COUNT,
};

struct entry {
	enum entry_kind kind;
	const char *name;
	const char *other_name; /* may be NULL */
	const char *description; /* may be NULL */
	const char *terms; /* of a PMU's alias, else NULL */
	const char *unit;
	struct trial trial;
};

/* Set `events`, zero the rest, and add the words of the search. */
struct catalogue {
	struct hwt_events *events; /* its machine owns the entries' texts */
	unsigned int kinds; /* a bit for each that was asked for; 0 for all */
	string_vec patterns;

	VEC(struct entry) entries; /* kind after kind */
	const char *tracefs_obstacle; /* why tracepoints could not be searched, or NULL */
	struct suggestions near; /* to the first pattern */
};

/* The kind's name in records: "software". */
const char *entry_kind_name(enum entry_kind kind);

/* A word names a kind, or else is a pattern. An entry must match one of each that is given. */
int catalogue_add_word(struct catalogue *catalogue, const char *word);

bool catalogue_wants(const struct catalogue *catalogue, enum entry_kind kind);

int catalogue_fill(struct catalogue *catalogue);
void catalogue_free(struct catalogue *catalogue);
