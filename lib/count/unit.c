/* SPDX-License-Identifier: MIT */
#include "count/unit.h"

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

static int number_units(struct units *units, const struct plan *plan, struct node *nodes)
{
	const struct plan_counter *counters = plan->counters.items;

	for (size_t i = 0; i < plan->groups.count; i++)
		nodes[i] = (struct node){ i, NO_UNIT };
	for (size_t i = 0; i < plan->asked_count; i++) {
		if (continues_event(plan, i))
			root_of(nodes, counters[i].group)->parent =
				root_of(nodes, counters[i - 1].group)->parent;
	}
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

int units_find(struct units *units, const struct plan *plan)
{
	struct node *nodes = calloc(plan->groups.count, sizeof(*nodes));
	int err;

	*units = (struct units){ .groups = calloc(plan->groups.count, sizeof(*units->groups)) };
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
