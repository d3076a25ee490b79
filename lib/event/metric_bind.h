/* SPDX-License-Identifier: MIT */
/* Compiles a metric's definition, with the metrics that it names, into one formula. */
#pragma once

#include "event/metric_registry.h"
#include "frame/evaluation.h"

enum {
	METRIC_MAX_DEPTH = 32 /* of metrics nested in metrics */
};

/* What the names in an expression refer to: this machine's events, or a frame's readings. */
struct metric_lookup {
	void *data;
	struct arena *arena; /* for the formula */

	/* As metric_find(). */
	int (*find_metric)(void *data, const char *name, metric_vec *found);

	/*
	 * Resolves @leaf by changing it to an EXPR_NUMBER or an EXPR_NO_VALUE. An EXPR_NAME may
	 * instead get FORMULA_ELAPSED, or stay and have @input filled in; inputs with equal index
	 * and factor are merged. An EXPR_SOURCE_COUNT may instead get its number.
	 */
	int (*resolve)(void *data, const struct metric_definition *definition,
		       struct expr_node *leaf, struct formula_input *input);
};

struct bound_metric {
	struct formula *formula; /* its index is not set */
	struct formula_input *inputs; /* the formula's, for the caller to change */
	bool is_ungrouped;
};

/* A missing input is not an error: it becomes an EXPR_NO_VALUE. A cycle is -ELOOP. */
int metric_bind(const struct metric_lookup *lookup, const struct metric_definition *definition,
		struct bound_metric *bound);

/* The first EXPR_NO_VALUE of @formula, or NULL. */
const struct expr_node *formula_find_missing(const struct formula *formula);
