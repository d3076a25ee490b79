/* SPDX-License-Identifier: MIT */
/* A search among a machine's events, metrics and PMUs, and whether each can be counted. */
#pragma once

#include "base/match.h"
#include "count/capacity.h"
#include "event/name_source.h"

/* What does not apply to an entry, or is not known, is NULL. */
struct hwt_entry {
	enum entry_kind kind;
	const char *name;
	const char *other_name;
	const char *description;
	const char *details;
	const char *unit;
	const char *pmu;
	const char *source; /* of a metric's definition, or of a PMU's numbers */
	struct caveat caveat; /* why the event, or an input of the metric, cannot be counted */
	bool user_mode_only;
	const char *counter; /* "none", "fixed" or "general"; likewise */

	/* Events */
	const char *counter_numbers; /* "0-3" */
	const char *terms; /* an alias's encoding, or all the terms that a PMU takes */
	const char *topic;
	bool is_deprecated;

	/* Metrics and their groups. Lists have ";" between the names. */
	const char *expression;
	const char *missing; /* the first input that cannot be counted */
	const char *groups;
	const char *metrics;

	/* PMUs */
	size_t instances;
	struct capacity capacity;
};

/* Set `events`, zero the rest, and add the words of the search. */
struct hwt_catalogue {
	struct hwt_events
		*events; /* it is freed with this, and its machine owns the entries' texts */
	unsigned int kinds; /* a bit for each that was asked for; 0 for all */
	string_vec patterns;

	VEC(struct hwt_entry) entries; /* kind after kind */
	string_vec omissions; /* a sentence for each source that could not be searched */
	struct suggestions near; /* to the first pattern */

	/* x86 sets up every CPU for the first hardware event, so one stays open until the end. */
	bool holds_counter;
	int held_fd;
	pmu_vec used_pmus; /* those whose counters a listed event takes; NULL for the cores' */
};

/* The kind's name in records: "software". */
const char *entry_kind_name(enum entry_kind kind);

/*
 * A word names a kind, or else is a pattern. An entry must be of one of the kinds. It must also
 * hold all the plain words, or be named by one, or match one of the globs.
 */
int catalogue_add_word(struct hwt_catalogue *catalogue, const char *word);

bool catalogue_wants(const struct hwt_catalogue *catalogue, enum entry_kind kind);

int catalogue_fill(struct hwt_catalogue *catalogue);

/* Appends the PMUs that are searched for, and those whose counters the entries take. */
int catalogue_add_pmus(struct hwt_catalogue *catalogue);

void catalogue_free(struct hwt_catalogue *catalogue);
