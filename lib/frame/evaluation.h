/* SPDX-License-Identifier: MIT */
/* From a frame's readings and some formulas to a reading of each metric for each place. */
#pragma once

#include "frame/expr.h"
#include "frame/frame.h"

/* In place of an input's number: the span's length in seconds. */
#define FORMULA_ELAPSED SIZE_MAX

struct formula_input {
	const char *name;
	size_t index; /* that of its readings */
	double factor; /* from a reading's value to what the expression means by it */
	bool stays_apart; /* its PMUs' readings must not be added */
	bool is_tsc; /* msr/tsc/, which each CPU counts */
	bool is_tsc_of_kind; /* only the ticks on the formula's kind of core are meant */
	bool is_residency; /* of a C-state, in TSC ticks, for each core or package */
	bool names_pmu; /* its author chose the kind of core that it is counted on */
	bool names_level; /* as "cycles:k" does, whose level is then not the metric's */
};

/* A metric whose names are bound to readings by index. It owns nothing. */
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

/* The readings that add up to an input in one place: a range of the evaluation's `sorted`. */
struct row_range {
	size_t first;
	size_t count;
};

/* What one reading of a metric is computed from. */
struct metric_cell {
	const struct formula *formula;
	size_t first_operand; /* one follows for each input */
	bool is_one_pmu;
	const char *last_reason;
};

/* It is valid until the frame's rows change. A zeroed one is empty. */
struct evaluation {
	VEC(struct hwt_reading) readings;
	VEC(struct metric_cell) cells; /* one for each reading */
	VEC(struct row_range) operands;
	VEC(struct hwt_reading) inputs; /* for tasks only: the sum of each operand */
	VEC(const struct hwt_reading *) sorted; /* the frame's, by index, place and PMU */
	VEC(struct expr_value) values;
	string_vec reasons;
	bool omits_cpus; /* the target is some of the machine's CPUs, and not all of them */
	bool splits_cgroups; /* an input may have rows of several cgroups, each a place */
	struct arena arena;
};

/* The kinds of core that the inputs of one reading of a metric cover. It starts zeroed. */
struct input_kinds {
	struct core_kinds all;
	struct core_kinds unnamed; /* of the first input that names no PMU */
	bool differ; /* among such inputs */
};

/* What an expression gets for @input, which read @sum. */
struct expr_value evaluation_take_input(struct input_kinds *kinds,
					const struct formula_input *input,
					const struct hwt_reading *sum);

/* Makes a metric not_counted if its inputs cover different kinds of core. */
void evaluation_check_kinds(const struct input_kinds *kinds, struct hwt_reading *metric);

/* Finds the places, and which readings each needs. It looks at no value. */
int evaluation_prepare(struct evaluation *evaluation, const struct hwt_frame *frame,
		       const formula_vec *formulas);

/* Sets the values of the readings. It allocates only for a reason that it has not given before. */
void evaluation_apply(struct evaluation *evaluation, const struct hwt_frame *frame);

void evaluation_free(struct evaluation *evaluation);
