/* SPDX-License-Identifier: MIT */
/* Evaluation: one pass over the nodes, with no recursion and no allocation. */
#include "model/expr.h"

#include <math.h>

unsigned int expr_operand_count(enum expr_op op)
{
	if (op < EXPR_NEGATE)
		return 0;
	if (op == EXPR_NEGATE)
		return 1;
	return op == EXPR_IF ? 3 : 2;
}

static struct expr_value no_value(const char *reason, const char *input)
{
	return (struct expr_value){ 0, HWT_STATUS_NOT_COUNTED, reason, input };
}

/* @number, with the doubt of the worse of two values. */
static struct expr_value with_doubt(double number, const struct expr_value *a,
				    const struct expr_value *b)
{
	const bool is_second =
		status_is_worse(b->status, a->status) || (b->status == a->status && !a->reason);
	const struct expr_value *worse = is_second ? b : a;

	return (struct expr_value){ number, worse->status, worse->reason,
				    worse->reason ? worse->input : NULL };
}

/* As in perf, that of the whole parts. */
static double remainder_of(double a, double b)
{
	if (fabs(a) >= 0x1p63 || fabs(b) >= 0x1p63)
		return NAN;
	return (double)((int64_t)a % (int64_t)b);
}

static double calculate(enum expr_op op, double a, double b)
{
	switch (op) {
	case EXPR_NEGATE:
		return -a;
	case EXPR_OR:
		return a != 0 || b != 0;
	case EXPR_XOR:
		return (a != 0) != (b != 0);
	case EXPR_AND:
		return a != 0 && b != 0;
	case EXPR_LESS:
		return a < b;
	case EXPR_GREATER:
		return a > b;
	case EXPR_ADD:
		return a + b;
	case EXPR_SUBTRACT:
		return a - b;
	case EXPR_MULTIPLY:
		return a * b;
	case EXPR_REMAINDER:
		return remainder_of(a, b);
	case EXPR_MIN:
		return a < b ? a : b;
	case EXPR_MAX:
		return a > b ? a : b;
	default:
		return b == 0 ? 0 : a / b;
	}
}

/* Whether @operand gives the result whatever the other one is. */
static bool decides(enum expr_op op, const struct expr_value *operand)
{
	return status_has_value(operand->status) &&
	       op == (operand->number != 0 ? EXPR_OR : EXPR_AND);
}

static struct expr_value combine(enum expr_op op, const struct expr_value *a,
				 const struct expr_value *b)
{
	struct expr_value result = with_doubt(0, a, b);

	if (decides(op, a))
		return with_doubt(op == EXPR_OR, a, a);
	if (decides(op, b))
		return with_doubt(op == EXPR_OR, b, b);
	if (!status_has_value(result.status))
		return result;

	if ((op == EXPR_DIVIDE && b->number == 0) ||
	    (op == EXPR_REMAINDER && fabs(b->number) < 1)) {
		if (b->input && !b->reason && b->number == 0)
			return no_value("it is zero, and the formula divides by it", b->input);
		return no_value("the formula divides by zero", NULL);
	}
	/* Adding 0 turns -0 into 0. */
	result.number = calculate(op, a->number, b->number) + 0.0;
	if (!isfinite(result.number))
		return no_value(EXPR_TOO_LARGE, NULL);
	return result;
}

static struct expr_value choose(const struct expr_node *node, const struct expr_value *values)
{
	const struct expr_value *condition = &values[node->operands[0]];
	const struct expr_value *branch = &values[node->operands[condition->number != 0 ? 1 : 2]];

	if (!status_has_value(condition->status))
		return *condition;
	return with_doubt(branch->number, branch, condition);
}

struct expr_value expr_evaluate(const struct expr_node *nodes, size_t count,
				expr_leaf_function *leaf, void *context, struct expr_value *values)
{
	for (size_t i = 0; i < count; i++) {
		const struct expr_node *node = &nodes[i];

		if (node->op == EXPR_NUMBER)
			values[i] = (struct expr_value){ .number = node->number };
		else if (node->op == EXPR_NO_VALUE)
			values[i] =
				(struct expr_value){ 0, node->status, node->reason, node->name };
		else if (node->op < EXPR_NEGATE)
			values[i] = leaf(context, node);
		else if (node->op == EXPR_IF)
			values[i] = choose(node, values);
		else
			values[i] = combine(node->op, &values[node->operands[0]],
					    &values[node->operands[node->op != EXPR_NEGATE]]);
	}
	return values[count - 1];
}
