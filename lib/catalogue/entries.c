/* SPDX-License-Identifier: MIT */
/* Fills a catalogue with the entries of each kind: PMUs, events, metrics and their groups. */
#include <string.h>

#include "catalogue/search.h"
#include "event/generic.h"
#include "event/known.h"
#include "event/metric_bind.h"
#include "event/table.h"
#include "event/tracepoint.h"

static bool has_member(const pmu_vec *pmus, const struct pmu *pmu)
{
	vec_for_each(member, pmus) {
		if (*member == pmu)
			return true;
	}
	return false;
}

/* Gives @entry the last error as the reason why it cannot be counted. Fails only for memory. */
static int catalogue_set_unsupported(struct hwt_catalogue *catalogue, struct hwt_entry *entry,
				     int err)
{
	entry->caveat.status = HWT_STATUS_UNSUPPORTED;
	entry->caveat.reason = arena_strdup(&catalogue->events->machine.arena, error_message());
	return err == -ENOMEM || !entry->caveat.reason ? -ENOMEM : 0;
}

/* Notes in @entry that it takes such a counter, unless it has a greater need already. */
static void entry_note_need(struct hwt_entry *entry, enum counter_need need)
{
	static const char *const names[] = {
		[NEED_NONE] = "none",
		[NEED_FIXED] = "fixed",
		[NEED_GENERAL] = "general",
	};

	if (!entry->counter || entry->counter == names[NEED_NONE] || need == NEED_GENERAL)
		entry->counter = names[need];
}

/* Notes in @entry, and for the table of PMUs, which counter @instance takes. */
static int catalogue_note_need(struct hwt_catalogue *catalogue, struct hwt_entry *entry,
			       const struct event_instance *instance)
{
	entry_note_need(entry, instance->need);
	if (instance->need == NEED_NONE || has_member(&catalogue->used_pmus, instance->pmu))
		return 0;
	return vec_push(&catalogue->used_pmus, instance->pmu);
}

/* Notes that @what, such as "tracepoints", could not be searched. */
static int catalogue_omit(struct hwt_catalogue *catalogue, const char *what, const char *why)
{
	const char *sentence = arena_printf(&catalogue->events->machine.arena,
					    "%s were not searched: %s", what, why);

	return sentence ? vec_push(&catalogue->omissions, sentence) : -ENOMEM;
}

/* PMUs */

/*
 * Gets the PMUs that are listed as one with @pmu, and the name that means them all: boxes and
 * meshes repeat the same events. @family is emptied first.
 */
static int find_family(struct machine *machine, const struct pmu *pmu, pmu_vec *family,
		       const char **name)
{
	int err;

	family->count = 0;
	*name = arena_strndup(&machine->arena, pmu->name, pmu_family_length(pmu->name));
	err = *name ? pmu_match(machine, *name, family) : -ENOMEM;
	/* Kinds of core may share a name, but not their events or counters. */
	if (err || (family->count > 1 && pmu->kind != PMU_CORE && has_member(family, pmu)))
		return err;
	family->count = 0;
	*name = pmu->name;
	return vec_push(family, pmu);
}

static bool is_used(const struct hwt_catalogue *catalogue, const pmu_vec *family)
{
	vec_for_each(pmu, &catalogue->used_pmus) {
		if (*pmu ? has_member(family, *pmu) : family->items[0]->kind == PMU_CORE)
			return true;
	}
	return false;
}

static int join_terms(struct hwt_catalogue *catalogue, const struct pmu *pmu, const char **terms)
{
	const string_vec *names;
	struct text text = { 0 };
	int err = pmu_field_names(pmu, &names);

	if (err || !names->count)
		return err;
	vec_for_each(name, names)
		text_printf(&text, "%s%s", text.length ? "," : "", *name);
	*terms = arena_take_text(&catalogue->events->machine.arena, &text);
	return *terms ? 0 : -ENOMEM;
}

static int add_family(struct hwt_catalogue *catalogue, const pmu_vec *family, const char *name)
{
	struct machine *machine = &catalogue->events->machine;
	const struct pmu *pmu = family->items[0];
	struct hwt_entry entry = { .kind = ENTRY_COUNTERS,
				   .name = name,
				   .instances = family->count };
	int err;

	if (!is_used(catalogue, family) &&
	    !catalogue_selects(catalogue, &entry, pmu_short_name(name)))
		return 0;
	err = join_terms(catalogue, pmu, &entry.terms);
	/* The kernel's own sources, such as `software`, have nothing to show. */
	if (err || (pmu->kind == PMU_OTHER && !entry.terms))
		return err;
	entry.capacity = capacity_of(machine, pmu);
	entry.source = capacity_source_name(entry.capacity.source);
	entry.description = entry.capacity.note;
	return vec_push(&catalogue->entries, entry);
}

int catalogue_add_pmus(struct hwt_catalogue *catalogue)
{
	struct machine *machine = &catalogue->events->machine;
	pmu_vec family = { 0 };
	const struct pmu *pmus;
	const char *name;
	size_t count;
	int err;

	if (!catalogue_wants(catalogue, ENTRY_COUNTERS) && !catalogue->used_pmus.count)
		return 0;
	err = pmu_all(machine, &pmus, &count);
	for (size_t i = 0; !err && i < count; i++) {
		err = find_family(machine, &pmus[i], &family, &name);
		if (!err && family.items[0] == &pmus[i])
			err = add_family(catalogue, &family, name);
	}
	vec_free(&family);
	return err;
}

/* The events that need no vendor's table: plain names, aliases and tracepoints. */

/* Tries the event @text, and appends @entry with the result. */
static int add_entry(struct hwt_catalogue *catalogue, struct hwt_entry *entry, const char *text)
{
	struct hwt_events *events = catalogue->events;
	const struct event *event;
	const char *only_on;
	int err = hwt_events_add(events, text);

	/* One of ftrace's own records, which has no id. */
	if (err == -ENOENT && entry->kind == ENTRY_TRACEPOINT)
		return 0;
	if (err) {
		entry->unit = "";
		err = catalogue_set_unsupported(catalogue, entry, err);
		return err ? err : vec_push(&catalogue->entries, *entry);
	}
	event = vec_last(&events->list);
	entry->unit = event->unit;
	entry->caveat = catalogue_try_event(catalogue, event, &only_on, &entry->user_mode_only);
	if (!entry->pmu)
		entry->pmu = only_on;
	if (entry->kind == ENTRY_TOOL || entry->kind == ENTRY_TRACEPOINT)
		entry->counter = "none";
	for (size_t i = 0; !err && i < event->instance_count; i++)
		err = catalogue_note_need(catalogue, entry, &event->instances[i]);
	return err ? err : vec_push(&catalogue->entries, *entry);
}

static int add_name(void *data, const struct event_name *name)
{
	struct hwt_catalogue *catalogue = data;
	struct arena *arena = &catalogue->events->machine.arena;
	struct hwt_entry entry = {
		.kind = name->kind,
		.name = arena_strdup(arena, name->name),
		.other_name = name->other_name,
		.description = arena_strdup(arena, name->description),
		.terms = name->terms,
	};

	if (!entry.name || !entry.description)
		return -ENOMEM;
	if (name->knows_need)
		entry_note_need(&entry, name->need);
	return catalogue_selects(catalogue, &entry, entry.name)
		       ? add_entry(catalogue, &entry, entry.name)
		       : 0;
}

static const char *describe_alias(const struct pmu *pmu, const char *name)
{
	const struct known_alias *known = known_alias(pmu, name);

	if (known)
		return known->description;
	return pmu->kind == PMU_CORE ? generic_description(name) : NULL;
}

/* Appends ",TERM=0" for each "TERM=?" of an alias. */
static void fill_open_terms(struct text *text, const char *terms)
{
	while (*terms) {
		size_t length = strcspn(terms, ",");

		if (length && terms[length - 1] == '?')
			text_printf(text, ",%.*s0", (int)length - 1, terms);
		terms += length + (terms[length] == ',');
	}
}

static int add_alias(struct hwt_catalogue *catalogue, const struct pmu *pmu, const char *prefix,
		     const char *name)
{
	struct arena *arena = &catalogue->events->machine.arena;
	struct hwt_entry entry = {
		.kind = ENTRY_PMU,
		.name = arena_printf(arena, "%s/%s/", prefix, name),
		.description = describe_alias(pmu, name),
		.pmu = prefix,
	};
	const struct pmu_alias *alias;
	struct text text = { 0 };
	int err;

	if (!entry.name)
		return -ENOMEM;
	if (!catalogue_selects(catalogue, &entry, name))
		return 0;
	text_printf(&text, "%s/%s", prefix, name);
	/* A damaged alias fails again in add_entry(), which makes that its reason. */
	if (!pmu_find_alias(pmu, name, &alias) && alias) {
		entry.terms = alias->terms;
		fill_open_terms(&text, alias->terms);
	}
	text_add_char(&text, '/');
	err = text_check(&text);
	if (!err)
		err = add_entry(catalogue, &entry, text_string(&text));
	text_free(&text);
	return err;
}

static bool is_listed_before(const pmu_vec *family, const struct pmu *pmu, const char *name)
{
	const struct pmu_alias *alias;

	for (size_t i = 0; family->items[i] != pmu; i++) {
		if (pmu_find_alias(family->items[i], name, &alias) || alias)
			return true;
	}
	return false;
}

static int add_aliases_of(struct hwt_catalogue *catalogue, const struct pmu *pmu, pmu_vec *family)
{
	const string_vec *names = NULL;
	const char *prefix;
	int err = find_family(&catalogue->events->machine, pmu, family, &prefix);

	if (!err)
		err = pmu_alias_names(pmu, &names);
	for (size_t i = 0; !err && i < names->count; i++) {
		if (!is_listed_before(family, pmu, names->items[i]))
			err = add_alias(catalogue, pmu, prefix, names->items[i]);
	}
	return err;
}

static int add_aliases(struct hwt_catalogue *catalogue)
{
	pmu_vec family = { 0 };
	const struct pmu *pmus;
	size_t count;
	int err = pmu_all(&catalogue->events->machine, &pmus, &count);

	for (size_t i = 0; !err && i < count; i++)
		err = add_aliases_of(catalogue, &pmus[i], &family);
	vec_free(&family);
	return err;
}

static int add_tracepoint(void *data, const struct tracepoint *tracepoint)
{
	struct hwt_catalogue *catalogue = data;
	struct hwt_entry entry = {
		.kind = ENTRY_TRACEPOINT,
		.name = arena_printf(&catalogue->events->machine.arena, "%s:%s", tracepoint->system,
				     tracepoint->name),
	};

	if (!entry.name)
		return -ENOMEM;
	if (!catalogue_selects(catalogue, &entry, tracepoint->name))
		return 0;
	return add_entry(catalogue, &entry, entry.name);
}

static int add_tracepoints(struct hwt_catalogue *catalogue)
{
	static const struct tracepoint all = { "*", "*" };
	struct hwt_entry unlisted = { .kind = ENTRY_TRACEPOINT, .name = "*:*", .unit = "" };
	int err = tracepoint_for_each(&catalogue->events->machine, &all, add_tracepoint, catalogue);

	unlisted.caveat = tracepoint_obstacle(err);
	if (!unlisted.caveat.reason)
		return err ? error_set(-err, "cannot list tracepoints: %s", error_text(-err)) : 0;
	if (!catalogue->patterns.count)
		return vec_push(&catalogue->entries, unlisted);
	return catalogue_omit(catalogue, "tracepoints", unlisted.caveat.reason);
}

/* The events of the imported tables. */

/* An event for one model of a mesh, say, is no event of a machine that lacks that model. */
static int is_for_machine(struct machine *machine, const struct table_scope *scope)
{
	const struct pmu *pmus;
	size_t count;
	int err;

	if (!scope->compat)
		return true;
	err = pmu_all(machine, &pmus, &count);
	for (size_t i = 0; !err && i < count; i++) {
		if (table_scope_has(scope, &pmus[i]))
			return true;
	}
	return err;
}

static int format_mask(struct hwt_catalogue *catalogue, uint64_t mask, const char **list)
{
	struct cpuset numbers = { 0 };
	struct text text = { 0 };
	int err = 0;

	for (; !err && mask; mask &= mask - 1)
		err = cpuset_add(&numbers, __builtin_ctzll(mask));
	cpuset_format(&numbers, &text);
	*list = arena_take_text(&catalogue->events->machine.arena, &text);
	cpuset_free(&numbers);
	return *list && !err ? 0 : -ENOMEM;
}

/* A name may mean an event on each kind of core. Each has its own entry. */
static int try_in_scope(struct hwt_catalogue *catalogue, const struct table_scope *scope,
			struct hwt_entry *entry)
{
	const struct event *event = vec_last(&catalogue->events->list);

	entry->caveat = (struct caveat){ event->status, event->reason };
	for (size_t i = 0; i < event->instance_count; i++) {
		const struct event_instance *instance = &event->instances[i];

		if (instance->pmu && !table_scope_has(scope, instance->pmu))
			continue;
		entry->caveat =
			catalogue_try_instance(catalogue, event, instance, &entry->user_mode_only);
		entry->counter = NULL;
		return catalogue_note_need(catalogue, entry, instance);
	}
	if (entry->caveat.reason)
		return 0;
	return catalogue_set_unsupported(
		catalogue, entry,
		error_set(ENOENT, "this machine has no %s PMU", scope->pmu ? scope->pmu : "core"));
}

static int try_event(struct hwt_catalogue *catalogue, const struct table_event *event,
		     struct hwt_entry *entry)
{
	int err;

	if (event->unavailable) {
		entry->caveat.status = HWT_STATUS_UNSUPPORTED;
		entry->caveat.reason = event->unavailable;
		return 0;
	}
	err = hwt_events_add(catalogue->events, event->name);
	return err ? catalogue_set_unsupported(catalogue, entry, err)
		   : try_in_scope(catalogue, &event->scope, entry);
}

static int add_event(struct hwt_catalogue *catalogue, const struct table_event *event)
{
	struct machine *machine = &catalogue->events->machine;
	struct hwt_entry entry = {
		.kind = ENTRY_VENDOR,
		.name = event->name,
		.description = *event->description ? event->description : NULL,
		.details = event->details,
		.unit = event->unit,
		.pmu = event->scope.pmu,
		.terms = *event->terms ? event->terms : NULL,
		.topic = *event->topic ? event->topic : NULL,
		.is_deprecated = event->deprecated,
	};
	int result = is_for_machine(machine, &event->scope);

	if (result <= 0 || !catalogue_selects(catalogue, &entry, entry.name))
		return result < 0 ? result : 0;
	if (event->knows_need)
		entry_note_need(&entry, event->need);
	result = try_event(catalogue, event, &entry);
	if (!result && event->counter_mask && event->need == NEED_GENERAL)
		result = format_mask(catalogue, event->counter_mask, &entry.counter_numbers);
	return result ? result : vec_push(&catalogue->entries, entry);
}

static int add_vendor_events(struct hwt_catalogue *catalogue)
{
	struct machine *machine = &catalogue->events->machine;
	table_event_vec events = { 0 };
	const char *why;
	int err = table_find_events(machine, NULL, &events);

	if (!err && table_state(machine, &why) != TABLE_READY)
		err = catalogue_omit(catalogue, "the vendor's events for this CPU", why);
	for (size_t i = 0; !err && i < events.count; i++)
		err = add_event(catalogue, &events.items[i]);
	vec_free(&events);
	return err;
}

/* Metrics, whether their inputs can be counted, and the groups that they form. */

struct group_member {
	const char *group;
	const char *metric;
};

typedef VEC(struct group_member) membership_vec;

/* The first input that cannot be counted decides. The reason is its own, so that notes stay few. */
static void try_inputs(struct hwt_catalogue *catalogue, const struct formula *formula,
		       struct hwt_entry *entry)
{
	const struct expr_node *missing = formula_find_missing(formula);

	if (missing) {
		entry->caveat = (struct caveat){ missing->status, missing->reason };
		entry->missing = missing->name;
		return;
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
static void note_needs(const struct hwt_catalogue *catalogue, const struct formula *formula,
		       struct hwt_entry *entry)
{
	bool is_whole = !formula_find_missing(formula);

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

static int try_metric(struct hwt_catalogue *catalogue, struct hwt_entry *entry)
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

static int add_metric(struct hwt_catalogue *catalogue, const struct metric_definition *definition)
{
	static const char *const origins[] = { [METRIC_BUILT_IN] = "built-in",
					       [METRIC_IMPORTED] = "imported",
					       [METRIC_USER] = "user" };
	struct hwt_entry entry = {
		.kind = ENTRY_METRIC,
		.name = definition->name,
		.description = *definition->description ? definition->description : NULL,
		.unit = definition->unit,
		.pmu = definition->pmu ? definition->pmu->name : NULL,
		.source = origins[definition->origin],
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

static int add_metrics(struct hwt_catalogue *catalogue)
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

static int add_group(struct hwt_catalogue *catalogue, const struct group_member *members,
		     size_t count)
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
	entry.metrics = arena_take_text(&catalogue->events->machine.arena, &names);
	return entry.metrics ? vec_push(&catalogue->entries, entry) : -ENOMEM;
}

static int add_metric_groups(struct hwt_catalogue *catalogue)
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

int catalogue_fill(struct hwt_catalogue *catalogue)
{
	static const struct {
		enum entry_kind kind;
		int (*add)(struct hwt_catalogue *catalogue);
	} sources[] = {
		{ ENTRY_PMU, add_aliases },
		{ ENTRY_VENDOR, add_vendor_events },
		{ ENTRY_TRACEPOINT, add_tracepoints },
		{ ENTRY_METRIC, add_metrics },
		{ ENTRY_METRIC_GROUP, add_metric_groups },
	};
	int err = 0;

	for (size_t i = 0; !err && name_sources[i]; i++) {
		if (name_sources[i]->for_each && !name_sources[i]->is_listed_by_pmu)
			err = name_sources[i]->for_each(&catalogue->events->machine, add_name,
							catalogue);
	}
	for (size_t i = 0; !err && i < ARRAY_SIZE(sources); i++) {
		if (catalogue_wants(catalogue, sources[i].kind))
			err = sources[i].add(catalogue);
	}
	/* A program may keep its catalogue for long, and should hold no counter open for it. */
	if (catalogue->holds_counter)
		perf_close(catalogue->held_fd);
	catalogue->holds_counter = false;
	return err;
}
