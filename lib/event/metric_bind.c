/* SPDX-License-Identifier: MIT */
#include "event/metric_bind.h"

#include <string.h>

#include "base/match.h"
#include "event/retire_latency.h"

/* A nested metric is compiled once, so that a formula cannot grow exponentially. */
struct compiled_metric {
	const char *name;
	unsigned int result;
};

struct binder {
	const struct metric_lookup *lookup;
	VEC(struct expr_node) nodes;
	VEC(struct formula_input) inputs;
	VEC(struct compiled_metric) compiled;
	const char *path[METRIC_MAX_DEPTH]; /* the metrics that are being bound */
	size_t depth;
	bool counts_machine;
	bool is_ungrouped;
};

/* One definition that is being compiled. The arrays have an item for each of its nodes. */
struct subexpr {
	struct binder *binder;
	const struct metric_definition *definition;
	struct expr expr;
	struct expr_value *known; /* the values that are constant */
	bool *is_needed;
	unsigned int *position; /* in the formula */
	int err; /* of resolve_constant(), which cannot return it */
};

/* Constant folding. The events of a branch that is never taken are not counted. */

static bool is_known(const struct subexpr *sub, unsigned int node)
{
	return status_has_value(sub->known[node].status);
}

static struct expr_value resolve_constant(void *context, const struct expr_node *leaf)
{
	struct subexpr *sub = context;
	const struct metric_lookup *lookup = sub->binder->lookup;
	struct expr_node node = *leaf;

	if (sub->err || leaf->op == EXPR_NAME || leaf->op == EXPR_SOURCE_COUNT)
		return (struct expr_value){ .status = HWT_STATUS_NOT_COUNTED };
	sub->binder->counts_machine |=
		leaf->op == EXPR_LITERAL && match_search("num_*", leaf->name);
	sub->err = lookup->resolve(lookup->data, sub->definition, &node, NULL);
	return (struct expr_value){ node.number, node.status, node.reason, node.name };
}

static unsigned int branch_taken(const struct subexpr *sub, const struct expr_node *choice)
{
	return choice->operands[sub->known[choice->operands[0]].number != 0 ? 1 : 2];
}

static bool is_decided(const struct subexpr *sub, const struct expr_node *node)
{
	return node->op == EXPR_IF && is_known(sub, node->operands[0]);
}

static void mark_needed(struct subexpr *sub)
{
	sub->is_needed[sub->expr.nodes.count - 1] = true;
	for (unsigned int i = (unsigned int)sub->expr.nodes.count; i--;) {
		const struct expr_node *node = &sub->expr.nodes.items[i];

		if (!sub->is_needed[i] || is_known(sub, i))
			continue;
		if (is_decided(sub, node)) {
			sub->is_needed[branch_taken(sub, node)] = true;
			continue;
		}
		for (unsigned int at = 0; at < expr_operand_count(node->op); at++)
			sub->is_needed[node->operands[at]] = true;
	}
}

/* Leaves */

static int add_node(struct binder *binder, struct expr_node node, unsigned int *position)
{
	*position = (unsigned int)binder->nodes.count;
	if (node.name) {
		node.name = arena_strdup(binder->lookup->arena, node.name);
		if (!node.name)
			return -ENOMEM;
	}
	return vec_push(&binder->nodes, node);
}

static int add_input(struct binder *binder, const struct formula_input *input, size_t *number)
{
	for (*number = 0; *number < binder->inputs.count; ++*number) {
		if (binder->inputs.items[*number].index == input->index &&
		    binder->inputs.items[*number].factor == input->factor)
			return 0;
	}
	return vec_push(&binder->inputs, *input);
}

static int add_event(struct subexpr *sub, struct expr_node leaf, unsigned int *position)
{
	const struct metric_lookup *lookup = sub->binder->lookup;
	struct formula_input input = { 0 };
	int err = lookup->resolve(lookup->data, sub->definition, &leaf, &input);

	if (!err && leaf.op == EXPR_NAME && leaf.input != FORMULA_ELAPSED)
		err = add_input(sub->binder, &input, &leaf.input);
	return err ? err : add_node(sub->binder, leaf, position);
}

/* Nested metrics */

/* NOLINTBEGIN(misc-no-recursion): METRIC_MAX_DEPTH bounds it. */
static int add_definition(struct binder *binder, const struct metric_definition *definition,
			  unsigned int *position);

/* The definition for @pmu, or else one for the whole machine, or else the only one. */
static struct metric_definition *choose(const metric_vec *found, const struct pmu *pmu)
{
	struct metric_definition *chosen = !pmu && found->count == 1 ? found->items : NULL;

	vec_for_each(definition, found) {
		if (definition->pmu == pmu)
			return definition;
		if (!definition->pmu)
			chosen = definition;
	}
	if (chosen && !chosen->pmu)
		chosen->pmu = pmu;
	return chosen;
}

static int add_name(struct subexpr *sub, const struct expr_node *leaf, unsigned int *position)
{
	struct binder *binder = sub->binder;
	const struct metric_definition *chosen;
	metric_vec found = { 0 };
	int err = 0;

	/* A built-in metric names only events, whatever a user has defined. */
	if (sub->definition->origin != METRIC_BUILT_IN)
		err = binder->lookup->find_metric(binder->lookup->data, leaf->name, &found);
	chosen = choose(&found, sub->definition->pmu);
	if (!err && chosen)
		err = add_definition(binder, chosen, position);
	else if (!err && found.count)
		err = add_node(
			binder,
			expr_missing(
				leaf->name, HWT_STATUS_UNSUPPORTED,
				"it is defined for certain PMUs alone; give this metric one of "
				"them as its Unit"),
			position);
	else if (!err)
		err = add_event(sub, *leaf, position);
	vec_free(&found);
	return err;
}

static int copy_node(struct subexpr *sub, unsigned int at)
{
	struct expr_node node = sub->expr.nodes.items[at];
	const struct expr_value *known = &sub->known[at];
	unsigned int *position = &sub->position[at];

	if (is_known(sub, at))
		return add_node(sub->binder, expr_number(known->number), position);
	if (is_decided(sub, &node)) {
		*position = sub->position[branch_taken(sub, &node)];
		return 0;
	}
	if (node.op == EXPR_NAME)
		return add_name(sub, &node, position);
	if (node.op == EXPR_SOURCE_COUNT)
		return add_event(sub, node, position);
	if (!expr_operand_count(node.op))
		return add_node(sub->binder,
				expr_missing(known->input, known->status, known->reason), position);
	for (unsigned int i = 0; i < expr_operand_count(node.op); i++)
		node.operands[i] = sub->position[node.operands[i]];
	retire_latency_use_cap(sub->binder->nodes.items, &node);
	return add_node(sub->binder, node, position);
}

static int copy_nodes(struct subexpr *sub, unsigned int *result)
{
	const size_t count = sub->expr.nodes.count;
	struct arena *scratch = &sub->expr.names;

	sub->known = arena_alloc(scratch, count * sizeof(*sub->known));
	sub->is_needed = arena_alloc(scratch, count * sizeof(*sub->is_needed));
	sub->position = arena_alloc(scratch, count * sizeof(*sub->position));
	if (!sub->known || !sub->is_needed || !sub->position)
		return -ENOMEM;
	expr_evaluate(sub->expr.nodes.items, count, resolve_constant, sub, sub->known);
	mark_needed(sub);
	for (unsigned int i = 0; !sub->err && i < count; i++) {
		if (sub->is_needed[i])
			sub->err = copy_node(sub, i);
	}
	*result = sub->position[count - 1];
	return sub->err;
}

static int check_path(const struct binder *binder, const char *name)
{
	for (size_t first = 0; first < binder->depth; first++) {
		if (match_compare_folded(binder->path[first], name))
			continue;
		error_describe("these metrics form a cycle: ");
		for (size_t i = first; i < binder->depth; i++)
			error_describe("%s%.64s -> ", error_message(), binder->path[i]);
		return error_set(ELOOP, "%s%.64s; define one of them from events", error_message(),
				 name);
	}
	if (binder->depth == METRIC_MAX_DEPTH)
		return error_set(ELOOP,
				 "the metric %.64s goes through over %d others in a row, down to "
				 "%.64s; define it more directly",
				 binder->path[0], METRIC_MAX_DEPTH, name);
	return 0;
}

static int add_definition(struct binder *binder, const struct metric_definition *definition,
			  unsigned int *position)
{
	struct subexpr sub = { .binder = binder, .definition = definition };
	int err = check_path(binder, definition->name);

	if (err)
		return err;
	if (!definition->expression)
		return add_node(binder,
				expr_missing(binder->depth ? definition->name : NULL,
					     definition->missing.status,
					     definition->missing.reason),
				position);
	vec_for_each(compiled, &binder->compiled) {
		if (!strcmp(compiled->name, definition->name)) {
			*position = compiled->result;
			return 0;
		}
	}

	binder->is_ungrouped |= definition->is_ungrouped;
	binder->path[binder->depth++] = definition->name;
	err = expr_parse(definition->expression, &sub.expr);
	if (err == -EINVAL)
		error_describe("%s (metric %.64s)", error_message(), definition->name);
	if (!err)
		err = copy_nodes(&sub, position);
	binder->depth--;
	expr_free(&sub.expr);
	return err ? err
		   : vec_push(&binder->compiled,
			      (struct compiled_metric){ definition->name, *position });
}
/* NOLINTEND(misc-no-recursion) */

/* The result */

static void *keep(struct binder *binder, const void *items, size_t size)
{
	void *copy = arena_alloc(binder->lookup->arena, size + 1);

	return copy && size ? memcpy(copy, items, size) : copy;
}

#define keep_vec(binder, vec) keep(binder, (vec)->items, (vec)->count * sizeof(*(vec)->items))

int metric_bind(const struct metric_lookup *lookup, const struct metric_definition *definition,
		struct bound_metric *bound)
{
	struct binder binder = { .lookup = lookup };
	unsigned int result;
	int err = add_definition(&binder, definition, &result);

	if (!err) {
		struct formula_input *inputs = keep_vec(&binder, &binder.inputs);
		const struct formula formula = {
			.name = definition->name,
			.unit = definition->unit,
			.pmu = definition->pmu ? definition->pmu->name : NULL,
			.remark = definition->remark,
			.scale = definition->scale,
			.counts_machine = binder.counts_machine,
			.nodes = keep_vec(&binder, &binder.nodes),
			.node_count = result + 1,
			.inputs = inputs,
			.input_count = binder.inputs.count,
		};

		*bound = (struct bound_metric){ keep(&binder, &formula, sizeof(formula)), inputs,
						binder.is_ungrouped };
		err = inputs && formula.nodes && bound->formula ? 0 : -ENOMEM;
	}
	vec_free(&binder.nodes);
	vec_free(&binder.inputs);
	vec_free(&binder.compiled);
	return err;
}

const struct expr_node *formula_find_missing(const struct formula *formula)
{
	for (size_t i = 0; i < formula->node_count; i++) {
		if (formula->nodes[i].op == EXPR_NO_VALUE)
			return &formula->nodes[i];
	}
	return NULL;
}
