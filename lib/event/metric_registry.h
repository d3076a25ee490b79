/* SPDX-License-Identifier: MIT */
/* The metrics that are known by name: built in, imported, and the user's own. */
#pragma once

#include "event/event.h"
#include "event/metric_builtin.h"

/* Of two definitions of a name, that of the later origin is used. */
enum metric_origin {
	METRIC_BUILT_IN,
	METRIC_IMPORTED,
	METRIC_USER,
};

/* A metric has one definition for the whole machine, or one for each of several PMUs. */
struct metric_definition {
	const char *name;
	const char *groups; /* with ";" between them; never NULL */
	const char *description; /* never NULL */
	const char *details; /* the long description, or NULL */
	/*
	 * An expression that is true where the value deserves attention, or NULL. As in any
	 * expression, a metric's name means its value before the scale: 0.2 for 20 %.
	 */
	const char *threshold;
	const char *expression; /* NULL if this machine has nothing to compute it from */
	struct caveat missing; /* why it has no expression */
	const char *unit; /* never NULL */
	double scale; /* from the expression's value to the unit */
	const struct pmu *pmu; /* the kind of core or the mesh that it is for, or NULL */
	const char *remark; /* for its readings, or NULL */
	enum metric_origin origin;
	const void *source; /* the same in all definitions of one import; else NULL */
	const struct builtin_metric *builtin; /* if that is its origin */
	bool is_ungrouped; /* its events must not be counted as a group */
	bool takes_units; /* its events mean their scaled values, and not their raw counts */
};

typedef VEC(struct metric_definition) metric_vec;

/* The definition that @variant gives, for no particular PMU. With NULL it has no expression. */
struct metric_definition metric_define_builtin(const struct builtin_metric *metric,
					       const struct metric_variant *variant);

/* Replaces @found with the definitions of @name, in any letter case; with none if it is unknown. */
int metric_find(struct hwt_events *events, const char *name, metric_vec *found);

/* Whether @wanted is one of @groups, in any letter case. */
bool metric_has_group(const char *groups, const char *wanted);

/* Appends the names in @group, in any letter case. A name may come more than once. */
int metric_find_group(struct hwt_events *events, const char *group, string_vec *names);

/* Fails with -ENOENT, and suggests the metrics and groups that are nearest to @name. */
int metric_unknown(struct hwt_events *events, const char *name);

/* Appends the definitions that apply on this machine, in the order of their names. */
int metric_list_all(struct hwt_events *events, metric_vec *definitions);
