/* SPDX-License-Identifier: MIT */
#include "input/saved_metrics.h"

#include <string.h>

#include "base/match.h"
#include "event/generic.h"
#include "event/metric_bind.h"
#include "event/metric_choice.h"
#include "input/pool.h"

enum {
	MOST_NODES = 1 << 20
};

struct binder {
	struct saved_metrics *metrics;
	const struct hwt_frame *frame;
	VEC(struct expr_node) nodes;
	VEC(struct formula_input) inputs;
	size_t depth;
};

bool saved_stays_apart(const struct hwt_reading *reading)
{
	const char *pmu = labels_text(&reading->labels, HWT_LABEL_PMU);

	return pmu && match_has_prefix(pmu, "arm_cmn") &&
	       (strstr(reading->name, "dtc_cycles") || strstr(reading->name, "type=3") ||
		strstr(reading->name, "type=0x3"));
}

/* Whether @saved is @wanted under another name, or with the ":u" that perf adds by itself. */
static bool is_synonym(const char *saved, const char *wanted)
{
	const size_t length = strlen(saved) - (match_glob("*:u", saved) ? strlen(":u") : 0);
	char bare[GENERIC_NAME_SIZE] = { 0 };
	struct generic_event a;
	struct generic_event b;

	if (strlen(wanted) == length && !strncmp(saved, wanted, length))
		return true;
	if (length >= sizeof(bare))
		return false;
	memcpy(bare, saved, length);
	bare[length] = '\0';
	return generic_find(bare, &a) && generic_find(wanted, &b) && a.kind == b.kind &&
	       (a.kind != EVENT_COUNTER || (a.type == b.type && a.config == b.config));
}

static const struct hwt_reading *find_saved(const struct hwt_frame *frame, const char *name)
{
	vec_for_each(reading, &frame->readings) {
		if (!match_compare_folded(reading->name, name))
			return reading;
	}
	vec_for_each(reading, &frame->readings) {
		if (is_synonym(reading->name, name))
			return reading;
	}
	return NULL;
}

/* How many of the names in @expression were not saved. */
static int count_lacking(const struct hwt_frame *frame, const char *expression)
{
	struct expr expr = { 0 };
	int lacking = 0;

	if (!expr_parse(expression, &expr)) {
		vec_for_each(node, &expr.nodes) {
			if (node->op == EXPR_NAME && strcmp(node->name, "duration_time") != 0)
				lacking += !find_saved(frame, node->name);
		}
	}
	expr_free(&expr);
	return lacking;
}

/* A built-in metric takes the way whose events were saved. Returns whether @name is a metric. */
static int define(struct binder *binder, const char *name, struct metric_definition *definition)
{
	metric_vec found = { 0 };
	const int err = metric_find(binder->metrics->catalogue, name, &found);
	const bool is_known = found.count;

	if (is_known)
		*definition = found.items[0];
	vec_free(&found);
	for (size_t i = 0;
	     is_known && definition->origin == METRIC_BUILT_IN && i < builtin_metric_count; i++) {
		const struct builtin_metric *metric = &builtin_metrics[i];

		if (match_compare_folded(metric->name, name))
			continue;
		*definition = metric_outline(metric);
		definition->lacking =
			"its events were not saved, or it depends on the CPU's model; "
			"give -M to stat, or write the formula as NAME=EXPRESSION";
		for (const struct metric_way *way = metric->ways; way->expression; way++) {
			if (way->hardware &&
			    (way->hardware->cpuid || count_lacking(binder->frame, way->expression)))
				continue;
			definition->expression = way->expression;
			definition->takes_units = way->hardware && way->hardware->takes_units;
			definition->remark = way->hardware ? way->hardware->remark : NULL;
			break;
		}
	}
	return err ? err : is_known;
}

static struct expr_node missing(const char *name, const char *reason)
{
	return (struct expr_node){ .op = EXPR_NO_VALUE,
				   .name = name,
				   .status = HWT_STATUS_NOT_COUNTED,
				   .reason = reason };
}

/* As in stat, a name stands for the raw count, and for seconds if it is a time of the tool's. */
static bool find_factor(const struct binder *binder, const struct hwt_reading *saved,
			bool takes_units, double *factor)
{
	struct generic_event event;

	*factor = 1;
	if (generic_find(saved->name, &event) && event.kind != EVENT_COUNTER)
		*factor = 1 / (double)NS_PER_SECOND;
	if (takes_units || !*saved->unit || !strcmp(saved->unit, "ns") || saved->source)
		return true;
	vec_for_each(row, &binder->frame->readings) {
		if (row->index != saved->index || !reading_has_value(row) || row->value == 0)
			continue;
		if (!row->has_count || !row->count.running_ns)
			return false;
		*factor = (double)row->count.raw / row->value;
		if (row->status == HWT_STATUS_SCALED)
			*factor *= (double)row->count.enabled_ns / (double)row->count.running_ns;
		break;
	}
	return true;
}

static int bind_saved(struct binder *binder, const struct hwt_reading *saved, bool takes_units,
		      struct expr_node *node)
{
	struct formula_input input = { .name = saved->name,
				       .index = saved->index,
				       .stays_apart = saved_stays_apart(saved) };

	if (!find_factor(binder, saved, takes_units, &input.factor)) {
		*node = missing(saved->name, "a formula needs its raw count, which was not saved");
		return 0;
	}
	node->input = binder->inputs.count;
	return vec_push(&binder->inputs, input);
}

/* NOLINTBEGIN(misc-no-recursion): METRIC_DEEPEST bounds it. */
static int add_definition(struct binder *binder, const struct metric_definition *definition);

/* Leaves the value of @node in the binder's last node. */
static int add_leaf(struct binder *binder, const struct metric_definition *within,
		    struct expr_node node)
{
	const struct hwt_reading *saved = find_saved(binder->frame, node.name);
	struct metric_definition inner = { 0 };
	int err = 0;

	node.name = arena_strdup(&binder->metrics->arena, node.name);
	if (!node.name)
		return -ENOMEM;
	if (node.op == EXPR_NAME && within->origin != METRIC_BUILT_IN &&
	    (!saved || saved->role == ROLE_METRIC)) {
		err = define(binder, node.name, &inner);
		if (err)
			return err < 0 ? err : add_definition(binder, &inner);
	}
	if (node.op == EXPR_HAS_EVENT)
		node = (struct expr_node){ .op = EXPR_NUMBER, .number = saved != NULL };
	else if (node.op != EXPR_NAME)
		node = missing(node.name,
			       "this fact of the machine is not saved; write its number");
	else if (!strcmp(node.name, "duration_time") && binder->frame->elapsed.ns)
		node.input = FORMULA_ELAPSED;
	else if (saved)
		err = bind_saved(binder, saved, within->takes_units, &node);
	else
		node = missing(node.name,
			       "no reading of this name was saved; in a name, write '-' as '\\-'");
	return err ? err : vec_push(&binder->nodes, node);
}

static int add_definition(struct binder *binder, const struct metric_definition *definition)
{
	struct expr expr = { 0 };
	int err;

	if (!definition->expression)
		return vec_push(&binder->nodes, missing(NULL, definition->lacking));
	if (binder->depth == METRIC_DEEPEST || binder->nodes.count > MOST_NODES)
		return error_set(ELOOP,
				 "the metric %.64s is in a cycle, or goes through too many others; "
				 "define it from events",
				 definition->name);
	binder->depth++;
	err = expr_parse(definition->expression, &expr);
	for (size_t at = 0; !err && at < expr.nodes.count; at++) {
		struct expr_node node = expr.nodes.items[at];

		for (unsigned int i = 0; i < expr_operand_count(node.op); i++)
			node.operands[i] = (unsigned int)expr.nodes.items[node.operands[i]].input;
		if (node.op >= EXPR_NAME && node.op <= EXPR_CPUID_IS)
			err = add_leaf(binder, definition, node);
		else
			err = vec_push(&binder->nodes, node);
		expr.nodes.items[at].input = binder->nodes.count - 1;
	}
	binder->depth--;
	expr_free(&expr);
	return err;
}
/* NOLINTEND(misc-no-recursion) */

static void *keep(struct arena *arena, const void *items, size_t size)
{
	void *copy = arena_alloc(arena, size + 1);

	return copy && size ? memcpy(copy, items, size) : copy;
}

static int bind_metric(struct saved_metrics *metrics, const struct hwt_frame *frame,
		       const char *name, size_t index)
{
	struct binder binder = { .metrics = metrics, .frame = frame };
	struct metric_definition definition = { 0 };
	struct arena *arena = &metrics->arena;
	int err = define(&binder, name, &definition);

	if (err >= 0)
		err = add_definition(&binder, &definition);
	if (!err) {
		const struct formula formula = {
			.name = name,
			.unit = definition.unit,
			.remark = definition.remark,
			.index = index,
			.scale = definition.scale,
			.nodes = keep(arena, binder.nodes.items,
				      binder.nodes.count * sizeof(struct expr_node)),
			.node_count = binder.nodes.count,
			.inputs = keep(arena, binder.inputs.items,
				       binder.inputs.count * sizeof(struct formula_input)),
			.input_count = binder.inputs.count,
		};
		const struct formula *kept = keep(arena, &formula, sizeof(formula));

		err = kept && kept->nodes && kept->inputs ? vec_push(&metrics->formulas, kept)
							  : -ENOMEM;
	}
	vec_free(&binder.nodes);
	vec_free(&binder.inputs);
	return err;
}

static int choose(struct saved_metrics *metrics, const char *name)
{
	metric_vec found = { 0 };
	const size_t before = metrics->names.count;
	int err = metric_find(metrics->catalogue, name, &found);

	if (!err)
		err = found.count ? vec_push(&metrics->names, name)
				  : metric_find_group(metrics->catalogue, name, &metrics->names);
	vec_free(&found);
	return err || metrics->names.count > before ? err
						    : metric_unknown(metrics->catalogue, name);
}

static bool is_among(const char *const *names, size_t count, const char *name)
{
	while (count && match_compare_folded(names[count - 1], name))
		count--;
	return count;
}

int saved_metrics_choose(struct saved_metrics *metrics, struct hwt_events *catalogue,
			 const char *names)
{
	char *rest = arena_strdup(&metrics->names_arena, names);
	size_t kept = 0;
	int err = rest ? 0 : -ENOMEM;

	metrics->catalogue = catalogue;
	for (const char *name; !err && (name = strsep(&rest, ", "));)
		err = *name ? choose(metrics, name) : 0;
	vec_for_each(name, &metrics->names) {
		if (!is_among(metrics->names.items, kept, *name))
			metrics->names.items[kept++] = *name;
	}
	metrics->names.count = kept;
	return err;
}

bool saved_metrics_have(const struct saved_metrics *metrics, const struct hwt_reading *reading)
{
	return reading->role == ROLE_METRIC &&
	       is_among(metrics->names.items, metrics->names.count, reading->name);
}

int saved_metrics_apply(struct saved_metrics *metrics, struct hwt_frame *frame)
{
	uint64_t signature = 1 + !frame->elapsed.ns;
	size_t index = 0;
	size_t kept = 0;
	int err = 0;

	if (!metrics->names.count || !frame->readings.count)
		return 0;
	vec_for_each(reading, &frame->readings) {
		const bool shows_scale = *reading->unit && reading->value != 0;

		if (saved_metrics_have(metrics, reading))
			continue;
		signature = (uint64_t)pool_hash(signature * 3 + (uintptr_t)reading->name +
							(reading->index << 48) + shows_scale,
						&(struct labels){ 0 });
		index = reading->index >= index ? reading->index + 1 : index;
		frame->readings.items[kept++] = *reading;
	}
	frame->readings.count = kept;
	if (signature != metrics->signature) {
		metrics->signature = signature;
		metrics->formulas.count = 0;
		arena_free(&metrics->arena);
		for (size_t i = 0; !err && i < metrics->names.count; i++)
			err = bind_metric(metrics, frame, metrics->names.items[i], index + i);
	}
	if (!err)
		err = evaluation_prepare(&metrics->evaluation, frame, &metrics->formulas);
	if (err)
		return err;
	evaluation_apply(&metrics->evaluation, frame);
	vec_for_each(reading, &metrics->evaluation.readings) {
		/* The formula does not outlive the next binding. */
		reading->formula = NULL;
		if (vec_push(&frame->readings, *reading))
			return -ENOMEM;
	}
	return 0;
}

void saved_metrics_free(struct saved_metrics *metrics)
{
	vec_free(&metrics->names);
	vec_free(&metrics->formulas);
	arena_free(&metrics->names_arena);
	arena_free(&metrics->arena);
	evaluation_free(&metrics->evaluation);
}
