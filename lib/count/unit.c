/* SPDX-License-Identifier: MIT */
#include "count/unit.h"

#include "frame/evaluation.h"

#define NO_UNIT SIZE_MAX

/* A forest of the groups, in which each tree is a unit. */
struct node {
	size_t parent;
	size_t unit; /* of a root */
};

static struct node *root_of(struct node *nodes, size_t group)
{
	while (nodes[group].parent != group)
		group = nodes[group].parent = nodes[nodes[group].parent].parent;
	return &nodes[group];
}

static bool continues_event(const struct plan *plan, size_t counter)
{
	return counter &&
	       plan->counters.items[counter - 1].event == plan->counters.items[counter].event;
}

/* The group of the event at @index, if that group needs no counter. */
static size_t find_free_group(const struct plan *plan, size_t index)
{
	const struct plan_counter *counter;
	size_t low = 0;

	for (size_t high = plan->asked_count; low < high;) {
		const size_t middle = low + (high - low) / 2;

		if (plan->counters.items[middle].event < index)
			low = middle + 1;
		else
			high = middle;
	}
	counter = &plan->counters.items[low];
	if (!counter->instance || plan_takes_counter(counter->instance) || counter->spec->group)
		return PLAN_NO_GROUP;
	return counter->group;
}

/* The inputs that compete for counters are in a group already. */
static void join_inputs(const struct plan *plan, const struct formula *formula, struct node *nodes)
{
	size_t first = PLAN_NO_GROUP;

	for (size_t i = 0; i < formula->input_count; i++) {
		const size_t group = find_free_group(plan, formula->inputs[i].index);

		if (first == PLAN_NO_GROUP)
			first = group;
		else if (group != PLAN_NO_GROUP)
			root_of(nodes, group)->parent = root_of(nodes, first)->parent;
	}
}

static void join_groups(const struct plan *plan, bool keeps_metrics, struct node *nodes)
{
	const struct plan_counter *counters = plan->counters.items;

	for (size_t i = 0; i < plan->groups.count; i++)
		nodes[i] = (struct node){ i, NO_UNIT };
	for (size_t i = 0; i < plan->asked_count; i++) {
		if (continues_event(plan, i))
			root_of(nodes, counters[i].group)->parent =
				root_of(nodes, counters[i - 1].group)->parent;
		for (const struct formula *formula = counters[i].spec->formula;
		     keeps_metrics && formula; formula = formula->next)
			join_inputs(plan, formula, nodes);
	}
}

static int number_units(struct units *units, const struct plan *plan, struct node *nodes)
{
	const struct plan_counter *counters = plan->counters.items;

	for (size_t i = 0; i < plan->asked_count; i++) {
		struct node *root;

		if (!counters[i].instance || continues_event(plan, i))
			continue;
		root = root_of(nodes, counters[i].group);
		if (root->unit == NO_UNIT) {
			root->unit = units->list.count;
			if (vec_push(&units->list, (struct unit){ 0 }))
				return -ENOMEM;
		}
		units->list.items[root->unit].event_count++;
	}
	return 0;
}

static void list_groups(struct units *units, const struct plan *plan, struct node *nodes)
{
	size_t total = 0;

	for (size_t i = 0; i < plan->groups.count; i++) {
		if (i != plan->clock_group)
			units->list.items[root_of(nodes, i)->unit].group_count++;
	}
	vec_for_each(unit, &units->list) {
		unit->groups = units->groups + total;
		total += unit->group_count;
		unit->group_count = 0;
	}
	for (size_t i = 0; i < plan->groups.count; i++) {
		struct unit *unit;

		if (i == plan->clock_group)
			continue;
		unit = &units->list.items[root_of(nodes, i)->unit];
		units->groups[(size_t)(unit->groups - units->groups) + unit->group_count++] = i;
	}
}

int units_find(struct units *units, const struct plan *plan, bool keeps_metrics)
{
	struct node *nodes = calloc(plan->groups.count, sizeof(*nodes));
	int err;

	*units = (struct units){ .groups = calloc(plan->groups.count, sizeof(*units->groups)) };
	if (nodes)
		join_groups(plan, keeps_metrics, nodes);
	err = nodes && units->groups ? number_units(units, plan, nodes) : error_no_memory();
	if (!err)
		list_groups(units, plan, nodes);
	free(nodes);
	return err;
}

void units_release(struct units *units)
{
	vec_free(&units->list);
	free(units->groups);
}
