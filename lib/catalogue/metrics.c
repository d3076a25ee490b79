/* SPDX-License-Identifier: MIT */
/* Metrics, whether their inputs can be counted, and the groups that they form. */
#include <string.h>

#include "base/match.h"
#include "catalogue/sources.h"
#include "event/metric_registry.h"
#include "frame/evaluation.h"

struct group_member {
	const char *group;
	const char *metric;
};

typedef VEC(struct group_member) membership_vec;

/* The first input that cannot be counted decides. The reason is its own, so that notes stay few. */
static void try_inputs(struct catalogue *catalogue, const struct formula *formula,
		       struct hwt_entry *entry)
{
	for (size_t i = 0; i < formula->node_count; i++) {
		const struct expr_node *node = &formula->nodes[i];

		/* A name that is no event of this machine. */
		if (node->op == EXPR_NO_VALUE) {
			entry->caveat = (struct caveat){ node->status, node->reason };
			entry->missing = node->name;
			return;
		}
	}
	for (size_t i = 0; i < formula->input_count; i++) {
		const struct formula_input *input = &formula->inputs[i];
		const char *only_on;
		bool user_mode_only;
		const struct caveat caveat =
			catalogue_try_event(catalogue, &catalogue->events->list.items[input->index],
					    &only_on, &user_mode_only);

		if (caveat.status != HWT_STATUS_OK) {
			entry->caveat = caveat;
			entry->user_mode_only = false;
			entry->missing = input->name;
			return;
		}
		entry->user_mode_only |= user_mode_only;
	}
}

/* An input that is missing might take a counter, so the others cannot show that none does. */
static void note_needs(const struct catalogue *catalogue, const struct formula *formula,
		       struct hwt_entry *entry)
{
	bool is_whole = true;

	for (size_t i = 0; i < formula->node_count; i++)
		is_whole &= formula->nodes[i].op != EXPR_NO_VALUE;
	for (size_t i = 0; i < formula->input_count; i++) {
		const struct event *event =
			&catalogue->events->list.items[formula->inputs[i].index];

		is_whole &= event->kind != EVENT_UNAVAILABLE;
		for (size_t n = 0; n < event->instance_count; n++) {
			if (event->instances[n].need != NEED_NONE)
				entry_note_need(entry, event->instances[n].need);
		}
	}
	if (is_whole)
		entry_note_need(entry, NEED_NONE);
}

static int try_metric(struct catalogue *catalogue, struct hwt_entry *entry)
{
	struct hwt_events *events = catalogue->events;
	const struct formula *formula;
	int err;

	/* Inputs are searched for in the list, so keep it short. */
	events->list.count = 0;
	err = hwt_events_add_metrics(events, entry->name);
	if (err)
		return catalogue_set_unsupported(catalogue, entry, err);
	for (formula = events->list.items->formula; formula; formula = formula->next) {
		if (entry->pmu && formula->pmu && strcmp(formula->pmu, entry->pmu) != 0)
			continue;
		note_needs(catalogue, formula, entry);
		if (!entry->caveat.reason)
			try_inputs(catalogue, formula, entry);
	}
	return 0;
}

static int add_metric(struct catalogue *catalogue, const struct metric_definition *definition)
{
	struct hwt_entry entry = {
		.kind = ENTRY_METRIC,
		.name = definition->name,
		.description = *definition->description ? definition->description : NULL,
		.unit = definition->unit,
		.pmu = definition->pmu ? definition->pmu->name : NULL,
		.source = metric_origin_name(definition->origin),
		.expression = definition->expression,
		.groups = *definition->groups ? definition->groups : NULL,
	};
	int err = 0;

	if (!catalogue_selects(catalogue, &entry, entry.name))
		return 0;
	if (!definition->expression)
		entry.caveat = definition->missing;
	else
		err = try_metric(catalogue, &entry);
	return err ? err : vec_push(&catalogue->entries, entry);
}

int add_metrics(struct catalogue *catalogue)
{
	metric_vec definitions = { 0 };
	int err = metric_list_all(catalogue->events, &definitions);

	for (size_t i = 0; !err && i < definitions.count; i++)
		err = add_metric(catalogue, &definitions.items[i]);
	vec_free(&definitions);
	return err;
}

static int join_groups(struct arena *arena, const struct metric_definition *definition,
		       membership_vec *memberships)
{
	for (const char *rest = definition->groups; *(rest += strspn(rest, "; "));) {
		const size_t length = strcspn(rest, ";");
		const struct group_member membership = { arena_strndup(arena, rest, length),
							 definition->name };

		if (!membership.group || vec_push(memberships, membership))
			return -ENOMEM;
		rest += length;
	}
	return 0;
}

static int compare_memberships(const void *left, const void *right)
{
	const struct group_member *a = left;
	const struct group_member *b = right;
	int order = match_compare_folded(a->group, b->group);

	return order ? order : match_compare_folded(a->metric, b->metric);
}

static int add_group(struct catalogue *catalogue, const struct group_member *members, size_t count)
{
	struct hwt_entry entry = { .kind = ENTRY_METRIC_GROUP, .name = members->group };
	struct text names = { 0 };

	if (!catalogue_selects(catalogue, &entry, entry.name))
		return 0;
	for (size_t i = 0; i < count; i++) {
		/* A metric may have a definition for each of several PMUs. */
		if (!i || compare_memberships(&members[i - 1], &members[i]))
			text_printf(&names, "%s%s", i ? ";" : "", members[i].metric);
	}
	entry.metrics = catalogue_keep(catalogue, &names);
	return entry.metrics ? vec_push(&catalogue->entries, entry) : -ENOMEM;
}

int add_metric_groups(struct catalogue *catalogue)
{
	metric_vec definitions = { 0 };
	membership_vec all = { 0 };
	size_t first = 0;
	int err = metric_list_all(catalogue->events, &definitions);

	for (size_t i = 0; !err && i < definitions.count; i++)
		err = join_groups(&catalogue->events->machine.arena, &definitions.items[i], &all);
	vec_free(&definitions);
	vec_sort(&all, compare_memberships);
	for (size_t end = 1; !err && end <= all.count; end++) {
		if (end < all.count &&
		    !match_compare_folded(all.items[end].group, all.items[first].group))
			continue;
		err = add_group(catalogue, &all.items[first], end - first);
		first = end;
	}
	vec_free(&all);
	return err;
}
