/* SPDX-License-Identifier: MIT */
#include "event/metric_bind.h"

#include <string.h>

#include "base/match.h"
#include "event/metric_facts.h"

/* A metric that was met before. Its nodes are shared, so a formula cannot grow exponentially. */
struct met {
	const char *name;
	unsigned int result;
};

struct binder {
	struct hwt_events *events;
	VEC(struct expr_node) nodes;
	VEC(struct formula_input) inputs;
	VEC(struct event) needed; /* one for each input */
	VEC(struct met) met;
	const char *path[METRIC_DEEPEST]; /* the metrics that are being bound */
	size_t depth;
	bool counts_machine;
	bool is_ungrouped;
};

/* One definition on its way into the formula. The arrays have an item for each of its nodes. */
struct part {
	struct binder *binder;
	const struct metric_definition *definition;
	struct expr expr;
	struct expr_value *known; /* what the machine alone decides */
	bool *is_needed;
	unsigned int *position; /* in the formula */
	int err; /* of a leaf, which has no way to return it */
};

/* What is known before counting */

static bool is_known(const struct part *part, unsigned int node)
{
	return status_has_value(part->known[node].status);
}

static struct expr_value ask_for_event(struct part *part, const char *name)
{
	struct hwt_events *events = part->binder->events;
	struct event event;
	int err = metric_resolve_input(events, name, part->definition->pmu, &event);
	bool is_there = !err && event.kind != EVENT_UNAVAILABLE;

	if (err)
		part->err = err;
	/* The kernel's generic names resolve on any machine. */
	if (is_there && event.instance_count && !event.instances[0].pmu &&
	    event.instances[0].need != NEED_NONE)
		is_there = pmu_has_core(&events->machine);
	if (is_there && event.instance_count && event.instances[0].absence)
		is_there = false;
	return (struct expr_value){ .number = is_there };
}

static struct expr_value ask_machine(void *context, const struct expr_node *leaf)
{
	struct part *part = context;
	struct machine *machine = &part->binder->events->machine;

	switch (leaf->op) {
	case EXPR_LITERAL:
		part->binder->counts_machine |= match_search("num_*", leaf->name);
		return metric_literal(machine, part->definition->pmu, leaf->name);
	case EXPR_CPUID_IS:
		return metric_cpu_is(machine, part->definition->pmu, leaf->name);
	case EXPR_HAS_EVENT:
		return ask_for_event(part, leaf->name);
	default:
		return (struct expr_value){ .status = HWT_STATUS_NOT_COUNTED };
	}
}

static unsigned int branch_taken(const struct part *part, const struct expr_node *choice)
{
	return choice->operands[part->known[choice->operands[0]].number != 0 ? 1 : 2];
}

static bool is_decided(const struct part *part, const struct expr_node *node)
{
	return node->op == EXPR_IF && is_known(part, node->operands[0]);
}

static void mark_needed(struct part *part)
{
	part->is_needed[part->expr.nodes.count - 1] = true;
	for (unsigned int i = (unsigned int)part->expr.nodes.count; i--;) {
		const struct expr_node *node = &part->expr.nodes.items[i];

		if (!part->is_needed[i] || is_known(part, i))
			continue;
		if (is_decided(part, node)) {
			part->is_needed[branch_taken(part, node)] = true;
			continue;
		}
		for (unsigned int at = 0; at < expr_operand_count(node->op); at++)
			part->is_needed[node->operands[at]] = true;
	}
}

/* Leaves */

static int add_node(struct binder *binder, struct expr_node node, unsigned int *position)
{
	*position = (unsigned int)binder->nodes.count;
	if (node.name) {
		node.name = arena_strdup(&binder->events->machine.arena, node.name);
		if (!node.name)
			return -ENOMEM;
	}
	return vec_push(&binder->nodes, node);
}

static int add_missing(struct binder *binder, const char *name, enum hwt_status status,
		       const char *reason, unsigned int *position)
{
	const struct expr_node node = {
		.op = EXPR_NO_VALUE, .name = name, .status = status, .reason = reason
	};

	return add_node(binder, node, position);
}

/* As in perf, a name stands for the raw count, and for seconds if it is a time of the tool's. */
static double factor_of(const struct event *event, const struct metric_definition *definition)
{
	if (event->kind != EVENT_COUNTER)
		return 1 / (double)NS_PER_SECOND;
	return definition->takes_units || event->source || event->instances[0].scale == 0
		       ? 1
		       : 1 / event->instances[0].scale;
}

static int find_input(struct part *part, const struct event *event, size_t *number)
{
	struct binder *binder = part->binder;
	const struct pmu *pmu = event->instance_count ? event->instances[0].pmu : NULL;
	const struct formula_input input = {
		.name = event->name,
		.is_tsc = pmu && !strcmp(pmu->name, "msr") && !event->instances[0].config[0],
		.is_residency = pmu && match_search("cstate_*", pmu->name),
		.factor = factor_of(event, part->definition),
		.stays_apart = event->instance_count && event->instances[0].is_clock,
		.names_pmu = event->names_pmu,
		.names_level = event->modifiers.levels && !event->modifiers.level_is_default,
	};

	for (*number = 0; *number < binder->inputs.count; ++*number) {
		if (metric_is_same_input(&binder->needed.items[*number], event) &&
		    binder->inputs.items[*number].factor == input.factor)
			return 0;
	}
	return vec_push(&binder->needed, *event) ? -ENOMEM : vec_push(&binder->inputs, input);
}

/* Whether @name is the start of a longer word, such as "page" in "page-faults". */
static bool lacks_backslash(const char *expression, const char *name)
{
	const size_t length = strlen(name);

	for (const char *at = expression; (at = strstr(at, name)); at++) {
		if (at[length] == '-' && at[length + 1] >= 'A')
			return true;
	}
	return false;
}

static int add_event(struct part *part, struct expr_node leaf, unsigned int *position)
{
	struct binder *binder = part->binder;
	struct event event;
	int err = metric_resolve_input(binder->events, leaf.name, part->definition->pmu, &event);

	if (err)
		return err;
	if (event.kind == EVENT_UNAVAILABLE &&
	    lacks_backslash(part->definition->expression, leaf.name))
		event.reason = "unknown event; '-' subtracts, so in a name write it as '\\-'";
	if (event.kind == EVENT_UNAVAILABLE)
		return add_missing(binder, leaf.name, event.status, event.reason, position);
	if (leaf.op == EXPR_SOURCE_COUNT)
		leaf.number = event.instance_count ? (double)event.instance_count : 1;
	else if (event.kind == EVENT_DURATION_TIME)
		leaf.input = FORMULA_ELAPSED;
	else
		err = find_input(part, &event, &leaf.input);
	return err ? err : add_node(binder, leaf, position);
}

/* Metrics within metrics */

/* NOLINTBEGIN(misc-no-recursion): METRIC_DEEPEST bounds it. */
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

static int add_name(struct part *part, const struct expr_node *leaf, unsigned int *position)
{
	struct binder *binder = part->binder;
	const struct metric_definition *chosen;
	metric_vec found = { 0 };
	int err = 0;

	/* A built-in metric names only events, whatever a user has defined. */
	if (part->definition->origin != METRIC_BUILT_IN)
		err = metric_find(binder->events, leaf->name, &found);
	chosen = choose(&found, part->definition->pmu);
	if (!err && chosen)
		err = add_definition(binder, chosen, position);
	else if (!err && found.count)
		err = add_missing(binder, leaf->name, HWT_STATUS_UNSUPPORTED,
				  "it is defined for certain PMUs alone; give this metric one of "
				  "them as its Unit",
				  position);
	else if (!err)
		err = add_event(part, *leaf, position);
	vec_free(&found);
	return err;
}

static int copy_node(struct part *part, unsigned int at)
{
	struct expr_node node = part->expr.nodes.items[at];
	const struct expr_value *known = &part->known[at];
	unsigned int *position = &part->position[at];

	if (is_known(part, at))
		return add_node(part->binder,
				(struct expr_node){ .op = EXPR_NUMBER, .number = known->number },
				position);
	if (is_decided(part, &node)) {
		*position = part->position[branch_taken(part, &node)];
		return 0;
	}
	if (node.op == EXPR_NAME)
		return add_name(part, &node, position);
	if (node.op == EXPR_SOURCE_COUNT)
		return add_event(part, node, position);
	if (!expr_operand_count(node.op))
		return add_missing(part->binder, known->input, known->status, known->reason,
				   position);
	for (unsigned int i = 0; i < expr_operand_count(node.op); i++)
		node.operands[i] = part->position[node.operands[i]];
	return add_node(part->binder, node, position);
}

static int copy_nodes(struct part *part, unsigned int *result)
{
	const size_t count = part->expr.nodes.count;
	struct arena *scratch = &part->expr.names;

	part->known = arena_alloc(scratch, count * sizeof(*part->known));
	part->is_needed = arena_alloc(scratch, count * sizeof(*part->is_needed));
	part->position = arena_alloc(scratch, count * sizeof(*part->position));
	if (!part->known || !part->is_needed || !part->position)
		return -ENOMEM;
	expr_evaluate(part->expr.nodes.items, count, ask_machine, part, part->known);
	mark_needed(part);
	for (unsigned int i = 0; !part->err && i < count; i++) {
		if (part->is_needed[i])
			part->err = copy_node(part, i);
	}
	*result = part->position[count - 1];
	return part->err;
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
	if (binder->depth == METRIC_DEEPEST)
		return error_set(ELOOP,
				 "the metric %.64s goes through over %d others in a row, down to "
				 "%.64s; define it more directly",
				 binder->path[0], METRIC_DEEPEST, name);
	return 0;
}

static int add_definition(struct binder *binder, const struct metric_definition *definition,
			  unsigned int *position)
{
	struct part part = { .binder = binder, .definition = definition };
	int err = check_path(binder, definition->name);

	if (err)
		return err;
	if (!definition->expression)
		return add_missing(binder, binder->depth ? definition->name : NULL,
				   HWT_STATUS_UNSUPPORTED, definition->lacking, position);
	vec_for_each(met, &binder->met) {
		if (!strcmp(met->name, definition->name)) {
			*position = met->result;
			return 0;
		}
	}

	binder->is_ungrouped |= definition->is_ungrouped;
	binder->path[binder->depth++] = definition->name;
	err = expr_parse(definition->expression, &part.expr);
	if (err == -EINVAL)
		error_describe("%s (metric %.64s)", error_message(), definition->name);
	if (!err)
		err = copy_nodes(&part, position);
	binder->depth--;
	expr_free(&part.expr);
	return err ? err : vec_push(&binder->met, (struct met){ definition->name, *position });
}
/* NOLINTEND(misc-no-recursion) */

/* The result */

static void *keep(struct binder *binder, const void *items, size_t size)
{
	void *copy = arena_alloc(&binder->events->machine.arena, size + 1);

	return copy && size ? memcpy(copy, items, size) : copy;
}

#define keep_vec(binder, vec) keep(binder, (vec)->items, (vec)->count * sizeof(*(vec)->items))

int metric_bind(struct hwt_events *events, const struct metric_definition *definition,
		struct bound_metric *bound)
{
	struct binder binder = { .events = events };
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
						keep_vec(&binder, &binder.needed),
						binder.is_ungrouped };
		err = inputs && formula.nodes && bound->formula && bound->events ? 0 : -ENOMEM;
	}
	vec_free(&binder.nodes);
	vec_free(&binder.inputs);
	vec_free(&binder.needed);
	vec_free(&binder.met);
	return err;
}
