/* SPDX-License-Identifier: MIT */
/* A metric whose names are bound to the events of a request. It owns nothing. */
#pragma once

#include "model/expr.h"

/* In place of an input's number: the span's length in seconds. */
#define FORMULA_ELAPSED SIZE_MAX

struct formula_input {
	const char *name;
	size_t index; /* that of its readings */
	double factor; /* from a reading's value to what the expression means by it */
	bool stays_apart; /* its PMUs' readings must not be added */
	bool is_tsc; /* msr/tsc/, which each CPU counts */
	bool is_residency; /* of a C-state, in ticks of the TSC, which each core or package counts
			    */
	bool names_pmu; /* its author chose the kind of core that it is counted on */
	bool names_level; /* as "cycles:k" does, whose level is then not the metric's */
};

struct formula {
	const char *name;
	const char *unit;
	const char *pmu; /* the label of its readings, or NULL */
	const char *remark; /* or NULL */
	size_t index;
	double scale;
	bool counts_machine; /* it holds the number of the machine's CPUs, cores or packages */

	/*
	 * Two kinds of leaves are left. EXPR_NAME has the number of one of the inputs, and
	 * EXPR_SOURCE_COUNT has its value for a sum over PMUs.
	 */
	const struct expr_node *nodes;
	size_t node_count;
	const struct formula_input *inputs;
	size_t input_count;

	const struct formula *next; /* the same metric for another PMU, or NULL */
};

typedef VEC(const struct formula *) formula_vec;
