/* SPDX-License-Identifier: MIT */
/* The events that need no table: generic ones, Inspector's names, aliases and tracepoints. */
#include <string.h>

#include "catalogue/sources.h"
#include "event/generic.h"
#include "event/inspector.h"
#include "event/known.h"
#include "event/tracepoint.h"

/* Tries the event @text, and appends @entry with the outcome. */
static int add_entry(struct catalogue *catalogue, struct hwt_entry *entry, const char *text)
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
		err = catalogue_refuse(catalogue, entry, err);
		return err ? err : vec_push(&catalogue->entries, *entry);
	}
	event = vec_last(&events->list);
	entry->unit = event->unit;
	entry->trial = trial_of_event(&catalogue->trials, event, &only_on);
	if (!entry->pmu)
		entry->pmu = only_on;
	if (entry->kind == ENTRY_TOOL || entry->kind == ENTRY_TRACEPOINT)
		entry->counter = "none";
	for (size_t i = 0; !err && i < event->instance_count; i++)
		err = catalogue_note_need(catalogue, entry, &event->instances[i]);
	return err ? err : vec_push(&catalogue->entries, *entry);
}

static enum entry_kind kind_of_generic(const struct generic_event *event)
{
	if (event->kind != EVENT_COUNTER)
		return ENTRY_TOOL;
	if (event->type == PERF_TYPE_SOFTWARE)
		return ENTRY_SOFTWARE;
	return event->type == PERF_TYPE_HARDWARE ? ENTRY_HARDWARE : ENTRY_CACHE;
}

int add_generic_events(struct catalogue *catalogue)
{
	struct arena *arena = &catalogue->events->machine.arena;
	struct generic_entry generic;
	int err = 0;

	for (size_t cursor = 0; !err && generic_next(&cursor, &generic);) {
		struct hwt_entry entry = {
			.kind = kind_of_generic(&generic.event),
			.name = arena_strdup(arena, generic.name),
			.other_name = generic.other_name,
			.description = arena_strdup(arena, generic.description),
		};

		if (!entry.name || !entry.description)
			return -ENOMEM;
		if (catalogue_selects(catalogue, &entry, entry.name))
			err = add_entry(catalogue, &entry, entry.name);
	}
	return err;
}

int add_inspector_names(struct catalogue *catalogue)
{
	int err = 0;

	for (size_t i = 0; !err && i < inspector_name_count; i++) {
		const struct inspector_name *name = &inspector_names[i];
		struct hwt_entry entry = {
			.kind = ENTRY_INSPECTOR,
			.name = name->name,
			.description = name->description,
			.terms = name->generic,
		};

		/* These hold even on a machine that cannot count the event. */
		if (name->method != INSPECTOR_GENERIC)
			entry_note_need(&entry,
					name->method == INSPECTOR_CORE ? NEED_GENERAL : NEED_NONE);
		if (catalogue_selects(catalogue, &entry, entry.name) &&
		    inspector_find(&catalogue->events->machine, entry.name))
			err = add_entry(catalogue, &entry, entry.name);
	}
	return err;
}

static const char *describe_alias(struct arena *arena, const struct pmu *pmu, const char *name)
{
	const struct known_alias *known = known_alias(pmu, name);
	struct generic_entry generic;

	if (known)
		return known->description;
	for (size_t cursor = 0; pmu->kind == PMU_CORE && generic_next(&cursor, &generic);) {
		if (!strcmp(name, generic.name) ||
		    (generic.other_name && !strcmp(name, generic.other_name)))
			return arena_strdup(arena, generic.description);
	}
	return NULL;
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

static int add_alias(struct catalogue *catalogue, const struct pmu *pmu, const char *prefix,
		     const char *name)
{
	struct arena *arena = &catalogue->events->machine.arena;
	struct hwt_entry entry = {
		.kind = ENTRY_PMU,
		.name = arena_printf(arena, "%s/%s/", prefix, name),
		.description = describe_alias(arena, pmu, name),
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

static int add_aliases_of(struct catalogue *catalogue, const struct pmu *pmu, pmu_vec *family)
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

int add_aliases(struct catalogue *catalogue)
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
	struct catalogue *catalogue = data;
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

int add_tracepoints(struct catalogue *catalogue)
{
	static const struct tracepoint all = { "*", "*" };
	struct hwt_entry unlisted = { .kind = ENTRY_TRACEPOINT, .name = "*:*", .unit = "" };
	int err = tracepoint_for_each(&catalogue->events->machine, &all, add_tracepoint, catalogue);

	unlisted.trial.reason = tracepoint_obstacle(err, &unlisted.trial.status);
	if (!unlisted.trial.reason)
		return err ? error_set(-err, "cannot list tracepoints: %s", error_text(-err)) : 0;
	if (!catalogue->patterns.count)
		return vec_push(&catalogue->entries, unlisted);
	return catalogue_omit(catalogue, "tracepoints", unlisted.trial.reason);
}
