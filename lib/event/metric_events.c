/* SPDX-License-Identifier: MIT */
/* Adds metrics to a list of events: resolves their inputs on this machine, and groups them. */
#include <string.h>

#include "base/match.h"
#include "event/instance.h"
#include "event/metric_bind.h"
#include "event/metric_literal.h"
#include "event/metric_tree.h"
#include "event/retire_latency.h"
#include "event/syntax.h"

#define NOWHERE SIZE_MAX
#define ANY_GROUP SIZE_MAX

enum {
	/* A larger weak group is likely to be split, which separates the inputs of a ratio. */
	USUAL_COUNTERS = 6,
	/* Many of Intel's events can use only the first four general counters. */
	INTEL_SURE_COUNTERS = 4,
};

/* A formula whose inputs are resolved, but have no place in the list yet. */
struct pending_metric {
	struct formula *formula;
	struct formula_input *inputs;
	struct event *events; /* one for each input */
	bool is_ungrouped;
	bool comes_last; /* it takes what it can from the groups of the others */
};

/* One call of hwt_events_add_metrics(). */
struct metric_request {
	struct hwt_events *events;
	size_t first; /* the index of its first metric */
	VEC(struct pending_metric) pending;
	VEC(struct event) resolved; /* the distinct inputs of the metric that is being bound */
	metric_vec found;
};

/* Resolving */

/*
 * Resolves @text, on @pmu alone if that is one of several that count it, and leaves the list as it
 * was. A text that does not resolve gives an EVENT_UNAVAILABLE.
 */
static int resolve_input(struct hwt_events *events, const char *text, const struct pmu *pmu,
			 struct event *event)
{
	const bool keeps_going = events->keep_going;
	const struct pmu *cputype = events->cputype;
	const size_t before = events->list.count;
	size_t count;
	int err;

	events->keep_going = false;
	events->cputype = pmu ? NULL : cputype;
	err = hwt_events_add(events, text);
	events->cputype = cputype;
	events->keep_going = keeps_going;
	count = events->list.count - before;
	events->list.count = before;
	if (err)
		return err == -ENOMEM ? err
				      : event_set_unsupported(
						event, syntax_copy_error(&events->machine.arena));
	if (count != 1)
		return event_set_unsupported(event, "it matches several events; name one");
	*event = events->list.items[before];
	return pmu ? event_narrow(&events->machine.arena, event, pmu) : 0;
}

/* Grouping */

static bool is_same_instance(const struct event_instance *a, const struct event_instance *b)
{
	return a->type == b->type && a->breakpoint_type == b->breakpoint_type &&
	       !memcmp(a->config, b->config, sizeof(a->config)) && a->scale == b->scale &&
	       a->snapshot == b->snapshot && a->per_package == b->per_package &&
	       (a->pmu == b->pmu || ((!a->pmu || a->pmu->kind != PMU_UNCORE) &&
				     (!b->pmu || b->pmu->kind != PMU_UNCORE)));
}

static bool has_same_modifiers(const struct event_modifiers *a, const struct event_modifiers *b)
{
	return a->levels == b->levels && a->precise == b->precise &&
	       a->most_precise == b->most_precise && a->not_idle == b->not_idle &&
	       a->guest == b->guest && a->host == b->host && a->pinned == b->pinned &&
	       a->exclusive == b->exclusive;
}

static bool is_same_input(const struct event *a, const struct event *b)
{
	if (a->kind != b->kind || a->simulated != b->simulated ||
	    a->instance_count != b->instance_count || a->cgroup || b->cgroup || a->filter ||
	    b->filter || a->per_core != b->per_core ||
	    !has_same_modifiers(&a->modifiers, &b->modifiers))
		return false;
	for (size_t i = 0; i < a->instance_count; i++) {
		if (!is_same_instance(&a->instances[i], &b->instances[i]))
			return false;
	}
	return true;
}

/* Whether it may be multiplexed. Any other event is counted all the time, wherever it is. */
static bool needs_counter(const struct event *event)
{
	const struct event_instance *first = event->instances;

	return event->instance_count && !event->takes_no_turns &&
	       (first->need != NEED_NONE || (first->pmu && first->pmu->kind == PMU_CORE));
}

static size_t find_in_group(const struct hwt_events *events, const struct event *wanted,
			    size_t group)
{
	for (size_t i = 0; i < events->list.count; i++) {
		const struct event *event = &events->list.items[i];

		if ((group == ANY_GROUP || event->group == group) && is_same_input(event, wanted))
			return i;
	}
	return NOWHERE;
}

static bool holds_all(const struct hwt_events *events, const struct pending_metric *metric,
		      size_t group)
{
	for (size_t i = 0; i < metric->formula->input_count; i++) {
		if (needs_counter(&metric->events[i]) &&
		    find_in_group(events, &metric->events[i], group) == NOWHERE)
			return false;
	}
	return true;
}

/* Whether a core is sure to have @needed general counters free. */
static bool core_has_counters(struct machine *machine, size_t needed)
{
	const enum core_design design = pmu_core_design(machine);

	if (design == CORE_INTEL)
		return needed <= INTEL_SURE_COUNTERS;
	/* Without a fixed counter for cycles, the watchdog takes a general one. */
	return needed < USUAL_COUNTERS ||
	       (needed == USUAL_COUNTERS &&
		(design == CORE_ARM || !machine_has_nmi_watchdog(machine)));
}

/* An uncore event that needs a counter never fits into a group of core events. */
static size_t general_counters_of(const struct event *event)
{
	const struct pmu *pmu = event->instances[0].pmu;

	if (pmu && pmu->kind != PMU_CORE)
		return USUAL_COUNTERS + 1;
	for (size_t i = 0; i < event->instance_count; i++) {
		if (event->instances[i].need == NEED_GENERAL)
			return 1;
	}
	return 0;
}

/* Whether @group, one of a metric's, would fit a core with the inputs of @metric added. */
static bool fits_with(struct hwt_events *events, size_t group, const struct pending_metric *metric)
{
	size_t needed = 0;

	vec_for_each(event, &events->list) {
		if (event->group == group && needs_counter(event))
			needed += general_counters_of(event);
	}
	for (size_t i = 0; i < metric->formula->input_count; i++) {
		const struct event *input = &metric->events[i];

		if (needs_counter(input) && find_in_group(events, input, group) == NOWHERE)
			needed += general_counters_of(input);
	}
	return core_has_counters(&events->machine, needed);
}

static bool keeps_together(struct hwt_events *events, const struct event *member,
			   const struct pending_metric *metric, size_t wanted)
{
	size_t size = 0;

	vec_for_each(event, &events->list)
		size += event->group == member->group;
	return !member->modifiers.weak || size == wanted || size <= USUAL_COUNTERS ||
	       fits_with(events, member->group, metric);
}

/* A group with all the inputs that need counters; 0 if no group is needed; or NOWHERE. */
static size_t find_group(struct hwt_events *events, const struct pending_metric *metric)
{
	const struct event *member = NULL;
	size_t members = 0;

	for (size_t i = 0; i < metric->formula->input_count; i++) {
		if (needs_counter(&metric->events[i])) {
			member = &metric->events[i];
			members++;
		}
	}
	if (members < 2 || metric->is_ungrouped)
		return 0;
	vec_for_each(event, &events->list) {
		if (event->group && is_same_input(event, member) &&
		    holds_all(events, metric, event->group) &&
		    keeps_together(events, event, metric, members))
			return event->group;
	}
	return NOWHERE;
}

/* Whether @metric saves a counter by joining @group, and leaves it small enough to run. */
static bool should_join(struct hwt_events *events, const struct pending_metric *metric,
			size_t group)
{
	bool overlaps = false;

	for (size_t i = 0; !overlaps && i < metric->formula->input_count; i++)
		overlaps = needs_counter(&metric->events[i]) &&
			   find_in_group(events, &metric->events[i], group) != NOWHERE;
	return overlaps && fits_with(events, group, metric) &&
	       find_group(events, metric) == NOWHERE;
}

static int place_input(struct hwt_events *events, struct event event, size_t group, size_t *index)
{
	const size_t existing = find_in_group(events, &event, ANY_GROUP);

	*index = group ? find_in_group(events, &event, group) : existing;
	if (*index != NOWHERE)
		return 0;
	event.is_metric_input = true;
	event.group = group;
	event.modifiers.weak = group;
	/* An event that is counted again, for another ratio, needs no second row. */
	event.is_hidden = events->hides_inputs || existing != NOWHERE;
	*index = events->list.count;
	return vec_push(&events->list, event);
}

static int place_inputs(struct hwt_events *events, const struct pending_metric *metric,
			bool with_counter, size_t group)
{
	int err = 0;

	for (size_t i = 0; !err && i < metric->formula->input_count; i++) {
		if (needs_counter(&metric->events[i]) == with_counter)
			err = place_input(events, metric->events[i], group,
					  &metric->inputs[i].index);
	}
	return err;
}

/* The members of a group must be adjacent, so the later metrics join it at once. */
static int start_group(struct hwt_events *events, const struct pending_metric *metrics,
		       size_t count)
{
	const size_t group = ++events->group_count;
	int err = place_inputs(events, metrics, true, group);

	for (size_t i = 1; !err && i < count; i++) {
		if (should_join(events, &metrics[i], group))
			err = place_inputs(events, &metrics[i], true, group);
	}
	return err;
}

/* Whether the list ends with a group from @first_group on that has room for another event. */
static bool ends_with_room(const struct hwt_events *events, size_t first_group)
{
	const size_t group = events->list.count ? vec_last(&events->list)->group : 0;
	size_t size = 0;

	vec_for_each(event, &events->list)
		size += event->group == group;
	return group >= first_group && size < INTEL_SURE_COUNTERS;
}

/* Takes the inputs from any group, and packs those that none has into groups from @first_group on.
 */
static int place_leftovers(struct hwt_events *events, const struct pending_metric *metric,
			   size_t first_group)
{
	int err = 0;

	for (size_t i = 0; !err && i < metric->formula->input_count; i++) {
		const struct event *input = &metric->events[i];
		size_t group = 0;

		if (needs_counter(input) && general_counters_of(input) <= 1 &&
		    find_in_group(events, input, ANY_GROUP) == NOWHERE)
			group = ends_with_room(events, first_group) ? events->group_count
								    : ++events->group_count;
		err = place_input(events, *input, group, &metric->inputs[i].index);
	}
	return err;
}

/* Sets the index of each input, and appends those that are not in the list yet. */
static int place_all_inputs(struct hwt_events *events, const struct pending_metric *metrics,
			    size_t count)
{
	size_t first_leftovers;
	size_t i = 0;
	int err = 0;

	for (; !err && i < count && !metrics[i].comes_last; i++) {
		const size_t group = find_group(events, &metrics[i]);

		err = group == NOWHERE ? start_group(events, &metrics[i], count - i)
				       : place_inputs(events, &metrics[i], true, group);
		if (!err)
			err = place_inputs(events, &metrics[i], false, 0);
	}
	first_leftovers = events->group_count + 1;
	for (; !err && i < count; i++)
		err = place_leftovers(events, &metrics[i], first_leftovers);
	return err;
}

/* Binding */

static bool is_available(struct hwt_events *events, const struct event *event)
{
	const struct event_instance *first = event->instance_count ? event->instances : NULL;

	if (event->kind == EVENT_UNAVAILABLE || (first && first->absence))
		return false;
	/* The kernel's generic names resolve on any machine. */
	return !first || first->pmu || first->need == NEED_NONE || pmu_has_core(&events->machine);
}

/* As in perf, a name means the raw count, or seconds for a tool event such as user_time. */
static double factor_of(const struct event *event, const struct metric_definition *definition)
{
	if (event->kind == EVENT_SIMULATED)
		return 1;
	if (event->kind != EVENT_COUNTER)
		return 1 / (double)NS_PER_SECOND;
	return definition->takes_units || event->source || event->instances[0].scale == 0
		       ? 1
		       : 1 / event->instances[0].scale;
}

static int describe_input(struct metric_request *request,
			  const struct metric_definition *definition, const struct event *event,
			  struct formula_input *input)
{
	const struct pmu *pmu = event->instance_count ? event->instances[0].pmu : NULL;

	*input = (struct formula_input){
		.name = event->name,
		.is_tsc = pmu && !strcmp(pmu->name, "msr") && !event->instances[0].config[0],
		.is_residency = pmu && match_search("cstate_*", pmu->name),
		.factor = factor_of(event, definition),
		.stays_apart = event->instance_count && event->instances[0].is_clock,
		.names_pmu = event->names_pmu,
		.names_level = event->modifiers.levels && !event->modifiers.level_is_default,
	};
	for (; input->index < request->resolved.count; input->index++) {
		if (is_same_input(&request->resolved.items[input->index], event))
			return 0;
	}
	return vec_push(&request->resolved, *event);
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

/* Linux's hybrid tables write "msr/tsc,cpu=cpu_core/" for the TSC of one kind of core. */
static bool is_tsc_of(const char *name, const struct pmu *pmu)
{
	static const char prefix[] = "msr/tsc,cpu=";

	return match_has_prefix(name, prefix) &&
	       match_has_prefix(name + strlen(prefix), pmu->name) &&
	       !strcmp(name + strlen(prefix) + strlen(pmu->name), "/");
}

static int resolve_leaf(void *data, const struct metric_definition *definition,
			struct expr_node *leaf, struct formula_input *input)
{
	struct metric_request *request = data;
	struct machine *machine = &request->events->machine;
	const bool is_tsc_of_kind = definition->pmu && is_tsc_of(leaf->name, definition->pmu);
	struct event event;
	int err;

	if (leaf->op == EXPR_LITERAL || leaf->op == EXPR_CPUID_IS) {
		*leaf = leaf->op == EXPR_LITERAL
				? metric_literal(machine, definition->pmu, leaf->name)
				: metric_cpu_is(machine, definition->pmu, leaf->name);
		return 0;
	}
	err = retire_latency_resolve(machine, definition->pmu, leaf);
	if (err)
		return err < 0 ? err : 0;
	err = resolve_input(request->events, is_tsc_of_kind ? "msr/tsc/" : leaf->name,
			    definition->pmu, &event);
	if (err)
		return err;
	if (leaf->op == EXPR_HAS_EVENT)
		*leaf = expr_number(is_available(request->events, &event));
	else if (event.kind == EVENT_UNAVAILABLE)
		*leaf = expr_missing(
			leaf->name, event.status,
			lacks_backslash(definition->expression, leaf->name)
				? "unknown event; '-' subtracts, so in a name write it as '\\-'"
				: event.reason);
	else if (leaf->op == EXPR_SOURCE_COUNT)
		leaf->number = event.instance_count ? (double)event.instance_count : 1;
	else if (event.kind == EVENT_DURATION_TIME)
		leaf->input = FORMULA_ELAPSED;
	else
		err = describe_input(request, definition, &event, input);
	if (input)
		input->is_tsc_of_kind = is_tsc_of_kind;
	return err;
}

static int find_metric(void *data, const char *name, metric_vec *found)
{
	return metric_find(((struct metric_request *)data)->events, name, found);
}

static int add_pending(struct metric_request *request, const struct metric_definition *definition)
{
	struct arena *arena = &request->events->machine.arena;
	const struct metric_lookup lookup = { request, arena, find_metric, resolve_leaf };
	struct bound_metric bound;
	struct event *inputs;
	int err;

	request->resolved.count = 0;
	err = metric_bind(&lookup, definition, &bound);
	if (err)
		return err;
	bound.is_ungrouped |= request->events->ungroups_metrics;
	inputs = arena_alloc(arena, bound.formula->input_count * sizeof(*inputs) + 1);
	if (!inputs)
		return -ENOMEM;
	for (size_t i = 0; i < bound.formula->input_count; i++)
		inputs[i] = request->resolved.items[bound.inputs[i].index];
	return vec_push(&request->pending,
			(struct pending_metric){ bound.formula, bound.inputs, inputs,
						 bound.is_ungrouped, false });
}

/* The list of names */

static bool was_added(const struct metric_request *request, const char *name)
{
	for (size_t i = request->first; i < request->events->list.count; i++) {
		if (!match_compare_folded(request->events->list.items[i].name, name))
			return true;
	}
	return false;
}

/* With keep_going, the error becomes the reason of an empty row. */
static int recover(struct metric_request *request, const char *name, int err)
{
	struct hwt_events *events = request->events;
	struct event event;

	if (!err || err == -ENOMEM || !events->keep_going)
		return err;
	err = event_set_unsupported(&event, syntax_copy_error(&events->machine.arena));
	event.name = name;
	return err ? err : vec_push(&events->list, event);
}

/* Of a metric that has a definition for the chosen kind of core, no other is wanted. */
static void keep_cputype(const struct pmu *cputype, metric_vec *definitions)
{
	for (size_t i = 0; cputype && i < definitions->count; i++) {
		if (definitions->items[i].pmu == cputype) {
			definitions->items[0] = definitions->items[i];
			definitions->count = 1;
		}
	}
}

/* Adds the definitions that were found as one metric, whose rows are called @name. */
static int add_found(struct metric_request *request, const char *name)
{
	struct hwt_events *events = request->events;
	const size_t before = request->pending.count;
	struct event event = { .name = name, .unit = "", .kind = EVENT_METRIC };
	const struct formula **link = &event.formula;

	if (was_added(request, name))
		return 0;
	keep_cputype(events->cputype, &request->found);
	vec_for_each(definition, &request->found) {
		const int err = add_pending(request, definition);
		struct formula *formula;

		if (err) {
			request->pending.count = before;
			return recover(request, name, err);
		}
		formula = vec_last(&request->pending)->formula;
		formula->name = name;
		formula->index = events->list.count;
		*link = formula;
		link = &formula->next;
	}
	return vec_push(&events->list, event);
}

/* Members for other machines are left out, unless the group has no others. */
static int add_members(struct metric_request *request, const string_vec *names)
{
	bool has_any = false;
	int err = 0;

	for (int takes_all = 0; takes_all <= 1 && !has_any; takes_all++) {
		for (size_t i = 0; !err && i < names->count; i++) {
			err = metric_find(request->events, names->items[i], &request->found);
			if (err || !request->found.count ||
			    (!takes_all && !request->found.items[0].expression))
				continue;
			has_any = true;
			err = add_found(request, request->found.items[0].name);
		}
	}
	return err;
}

static int add_named(struct metric_request *request, const char *name)
{
	string_vec members = { 0 };
	int err = metric_find(request->events, name, &request->found);

	if (!err && request->found.count)
		return add_found(request, name);
	if (!err)
		err = metric_find_group(request->events, name, &members);
	if (!err)
		err = members.count ? add_members(request, &members)
				    : metric_unknown(request->events, name);
	vec_free(&members);
	return recover(request, name, err);
}

static int add_list(struct metric_request *request, const char *names)
{
	for (const char *at = names;; at++) {
		size_t length;
		char *name;
		int err;

		at += strspn(at, " ");
		length = strcspn(at, ",");
		if (!length)
			return error_at(EINVAL, names, (size_t)(at - names),
					"expected the name of a metric or of a group");
		name = arena_strndup(&request->events->machine.arena, at, length);
		if (!name)
			return -ENOMEM;
		at += length;
		while (name[length - 1] == ' ')
			name[--length] = '\0';
		err = add_named(request, name);
		if (err || !*at)
			return err;
	}
}

/* Those with the most inputs first, since the others can then often share its group. */
static int compare_widths(const void *left, const void *right)
{
	const struct formula *a = ((const struct pending_metric *)left)->formula;
	const struct formula *b = ((const struct pending_metric *)right)->formula;
	const int lateness = ((const struct pending_metric *)left)->comes_last -
			     ((const struct pending_metric *)right)->comes_last;

	if (lateness)
		return lateness;
	if (a->input_count != b->input_count)
		return a->input_count > b->input_count ? -1 : 1;
	if (a->index != b->index)
		return a->index < b->index ? -1 : 1;
	return strverscmp(a->pmu ? a->pmu : "", b->pmu ? b->pmu : "");
}

/* Places the inputs unless @err is set, and frees the request. */
static int finish_request(struct metric_request *request, unsigned int mark, int err)
{
	struct hwt_events *events = request->events;

	vec_sort(&request->pending, compare_widths);
	if (!err)
		err = place_all_inputs(events, request->pending.items, request->pending.count);
	err = shortage_check(mark, err);
	if (err)
		events->list.count = request->first;
	vec_free(&request->pending);
	vec_free(&request->resolved);
	vec_free(&request->found);
	return err;
}

int hwt_events_add_metrics(struct hwt_events *events, const char *names)
{
	struct metric_request request = { .events = events, .first = events->list.count };
	const unsigned int mark = shortage_mark();

	return finish_request(&request, mark, add_list(&request, names ? names : ""));
}

static void group_as_tree(struct hwt_events *events, struct pending_metric *metric)
{
	for (size_t i = 0; i < metric->formula->input_count; i++) {
		struct event *input = &metric->events[i];

		input->takes_no_turns =
			input->instance_count == 1 && instance_topdown_bit(input->instances);
	}
	metric->comes_last = metric->is_ungrouped || !fits_with(events, NOWHERE, metric);
	metric->is_ungrouped = metric->comes_last;
}

int metric_add_definitions(struct hwt_events *events, const metric_vec *definitions,
			   enum metric_grouping grouping)
{
	struct metric_request request = { .events = events, .first = events->list.count };
	const unsigned int mark = shortage_mark();
	int err = 0;

	for (size_t i = 0; !err && i < definitions->count; i++) {
		const char *name = definitions->items[i].name;

		err = vec_push(&request.found, definitions->items[i]);
		if (i + 1 < definitions->count && !strcmp(definitions->items[i + 1].name, name))
			continue;
		err = err ?: add_found(&request, name);
		request.found.count = 0;
	}
	for (size_t i = 0; !err && grouping == GROUP_AS_TREE && i < request.pending.count; i++)
		group_as_tree(events, &request.pending.items[i]);
	return finish_request(&request, mark, err);
}
