/* SPDX-License-Identifier: MIT */
/* Expressions in the language of perf's MetricExpr. Nothing here knows of a machine. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"
#include "frame/reading.h"

enum {
	EXPR_LONGEST = 1 << 16, /* bytes */
	EXPR_DEEPEST = 100, /* nested brackets, calls, signs and conditions */
};

#define EXPR_TOO_LARGE "the formula's result is too large for a number"

enum expr_op {
	EXPR_NUMBER,
	EXPR_NO_VALUE, /* NaN, or an input that is known to be missing */

	/* The leaves whose values the caller gives. */
	EXPR_NAME, /* an event or a metric */
	EXPR_LITERAL, /* #name */
	EXPR_SOURCE_COUNT,
	EXPR_HAS_EVENT,
	EXPR_CPUID_IS, /* strcmp_cpuid_str() */

	EXPR_NEGATE,
	EXPR_OR,
	EXPR_XOR,
	EXPR_AND,
	EXPR_LESS,
	EXPR_GREATER,
	EXPR_ADD,
	EXPR_SUBTRACT,
	EXPR_MULTIPLY,
	EXPR_DIVIDE,
	EXPR_REMAINDER,
	EXPR_MIN,
	EXPR_MAX,
	EXPR_RATIO, /* d_ratio() */
	EXPR_IF, /* the condition, then the two branches */
};

struct expr_node {
	enum expr_op op;
	unsigned int operands[3]; /* the positions of earlier nodes */
	double number;
	const char *name; /* of a leaf, with "/" for "@", and with no backslash or "#" */
	enum hwt_status status; /* of EXPR_NO_VALUE, or of an EXPR_NUMBER that is an estimate */
	const char *reason; /* likewise */
	size_t input; /* for the caller: what a leaf is bound to */
};

/* The last node is the result. A zeroed expression is empty. */
struct expr {
	VEC(struct expr_node) nodes;
	struct arena names;
};

struct expr_value {
	double number; /* finite, if the status has a value */
	enum hwt_status status;
	const char *reason;
	const char *input; /* the name of the leaf that the reason is about, or NULL */
};

static inline struct expr_node expr_number(double number)
{
	return (struct expr_node){ .op = EXPR_NUMBER, .number = number };
}

static inline struct expr_node expr_missing(const char *name, enum hwt_status status,
					    const char *reason)
{
	return (struct expr_node){
		.op = EXPR_NO_VALUE, .name = name, .status = status, .reason = reason
	};
}

typedef struct expr_value expr_leaf_function(void *context, const struct expr_node *leaf);

/* @expr must be zeroed, and is to be freed after a failure too. The message has a caret. */
int expr_parse(const char *text, struct expr *expr);

void expr_free(struct expr *expr);

unsigned int expr_operand_count(enum expr_op op);

/*
 * Sets @values, which has room for one for each node, and returns the last. A result has the
 * worst status of the operands that it depends on. A branch that is not taken has no effect.
 */
struct expr_value expr_evaluate(const struct expr_node *nodes, size_t count,
				expr_leaf_function *leaf, void *context, struct expr_value *values);
