/* SPDX-License-Identifier: MIT */
#include "commands/list/catalogue.h"

#include <string.h>

#include "base/match.h"
#include "event/generic.h"
#include "event/known.h"
#include "event/tracepoint.h"

/* The name in records, and perf's other word for the kind. */
static const char *const kind_words[ENTRY_KIND_COUNT][2] = {
	[ENTRY_SOFTWARE] = { "software", "sw" },
	[ENTRY_TOOL] = { "tool", "tool" },
	[ENTRY_HARDWARE] = { "hardware", "hw" },
	[ENTRY_CACHE] = { "cache", "hwcache" },
	[ENTRY_PMU] = { "pmu", "pmu" },
	[ENTRY_TRACEPOINT] = { "tracepoint", "tracepoints" },
};

const char *entry_kind_name(enum entry_kind kind)
{
	return kind_words[kind][0];
}

int catalogue_add_word(struct catalogue *catalogue, const char *word)
{
	for (unsigned int kind = 0; kind < ENTRY_KIND_COUNT; kind++) {
		if (!strcmp(word, kind_words[kind][0]) || !strcmp(word, kind_words[kind][1])) {
			catalogue->kinds |= 1U << kind;
			/* perf lists its tool events with the software events. */
			catalogue->kinds |= kind == ENTRY_SOFTWARE ? 1U << ENTRY_TOOL : 0;
			return 0;
		}
	}
	if (!catalogue->patterns.count)
		suggest_begin(&catalogue->near, word, strlen(word));
	return vec_push(&catalogue->patterns, word);
}

bool catalogue_wants(const struct catalogue *catalogue, enum entry_kind kind)
{
	return !catalogue->kinds || catalogue->kinds >> kind & 1;
}

/* @short_name is the name without its PMU or subsystem, so that a glob need not spell those. */
static bool is_selected(struct catalogue *catalogue, const struct entry *entry,
			const char *short_name)
{
	const char *texts[] = { entry->name, short_name, entry->other_name, entry->description };

	if (!catalogue_wants(catalogue, entry->kind))
		return false;
	vec_for_each(pattern, &catalogue->patterns) {
		for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
			if (texts[i] && match_search(*pattern, texts[i]))
				return true;
		}
	}
	if (catalogue->patterns.count && !catalogue->entries.count) {
		suggest_offer(&catalogue->near, entry->name);
		suggest_offer(&catalogue->near, entry->other_name ? entry->other_name : short_name);
	}
	return !catalogue->patterns.count;
}

/* Tries the event @text, and appends @entry with the outcome. */
static int add_entry(struct catalogue *catalogue, struct entry *entry, const char *text)
{
	struct hwt_events *events = catalogue->events;
	int err = hwt_events_add(events, text);

	/* One of ftrace's own records, which has no id. */
	if (err == -ENOENT && entry->kind == ENTRY_TRACEPOINT)
		return 0;
	if (err) {
		entry->unit = "";
		entry->trial.status = HWT_STATUS_UNSUPPORTED;
		entry->trial.reason = arena_strdup(&events->machine.arena, error_message());
		if (err == -ENOMEM || !entry->trial.reason)
			return -ENOMEM;
	} else {
		entry->unit = vec_last(&events->list)->unit;
		entry->trial = trial_open(&events->machine, vec_last(&events->list));
	}
	return vec_push(&catalogue->entries, *entry);
}

static enum entry_kind kind_of_generic(const struct generic_event *event)
{
	if (event->kind != EVENT_COUNTER)
		return ENTRY_TOOL;
	if (event->type == PERF_TYPE_SOFTWARE)
		return ENTRY_SOFTWARE;
	return event->type == PERF_TYPE_HARDWARE ? ENTRY_HARDWARE : ENTRY_CACHE;
}

static int add_generic_events(struct catalogue *catalogue)
{
	struct arena *arena = &catalogue->events->machine.arena;
	struct generic_entry generic;
	int err = 0;

	for (size_t cursor = 0; !err && generic_next(&cursor, &generic);) {
		struct entry entry = {
			.kind = kind_of_generic(&generic.event),
			.name = arena_strdup(arena, generic.name),
			.other_name = generic.other_name,
			.description = arena_strdup(arena, generic.description),
		};

		if (!entry.name || !entry.description)
			return -ENOMEM;
		if (is_selected(catalogue, &entry, entry.name))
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
	struct entry entry = {
		.kind = ENTRY_PMU,
		.name = arena_printf(arena, "%s/%s/", prefix, name),
		.description = describe_alias(arena, pmu, name),
	};
	const struct pmu_alias *alias;
	struct text text = { 0 };
	int err;

	if (!entry.name)
		return -ENOMEM;
	if (!is_selected(catalogue, &entry, name))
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

static bool is_listed_before(const pmu_vec *family, size_t position, const char *name)
{
	const struct pmu_alias *alias;

	for (size_t i = 0; i < position; i++) {
		if (pmu_find_alias(family->items[i], name, &alias) || alias)
			return true;
	}
	return false;
}

/* Boxes and meshes repeat the same aliases. Each is listed once, under the name that means all. */
static int add_aliases_of(struct catalogue *catalogue, const struct pmu *pmu, pmu_vec *family)
{
	struct machine *machine = &catalogue->events->machine;
	const char *prefix =
		arena_strndup(&machine->arena, pmu->name, pmu_family_length(pmu->name));
	const string_vec *names = NULL;
	size_t position = 0;
	int err = prefix ? pmu_match(machine, prefix, family) : -ENOMEM;

	while (position < family->count && family->items[position] != pmu)
		position++;
	if (family->count < 2 || position == family->count) {
		prefix = pmu->name;
		position = 0;
	}
	if (!err)
		err = pmu_alias_names(pmu, &names);
	for (size_t i = 0; !err && i < names->count; i++) {
		if (!is_listed_before(family, position, names->items[i]))
			err = add_alias(catalogue, pmu, prefix, names->items[i]);
	}
	return err;
}

static int add_aliases(struct catalogue *catalogue)
{
	pmu_vec family = { 0 };
	const struct pmu *pmus;
	size_t count;
	int err = pmu_all(&catalogue->events->machine, &pmus, &count);

	for (size_t i = 0; !err && i < count; i++) {
		family.count = 0;
		err = add_aliases_of(catalogue, &pmus[i], &family);
	}
	vec_free(&family);
	return err;
}

static int add_tracepoint(void *data, const struct tracepoint *tracepoint)
{
	struct catalogue *catalogue = data;
	struct entry entry = {
		.kind = ENTRY_TRACEPOINT,
		.name = arena_printf(&catalogue->events->machine.arena, "%s:%s", tracepoint->system,
				     tracepoint->name),
	};

	if (!entry.name)
		return -ENOMEM;
	if (!is_selected(catalogue, &entry, tracepoint->name))
		return 0;
	return add_entry(catalogue, &entry, entry.name);
}

static int add_tracepoints(struct catalogue *catalogue)
{
	static const struct tracepoint all = { "*", "*" };
	struct entry unlisted = { .kind = ENTRY_TRACEPOINT, .name = "*:*", .unit = "" };
	int err = tracepoint_for_each(&catalogue->events->machine, &all, add_tracepoint, catalogue);

	unlisted.trial.reason = tracepoint_obstacle(err, &unlisted.trial.status);
	if (!unlisted.trial.reason)
		return err ? error_set(-err, "cannot list tracepoints: %s", error_text(-err)) : 0;
	if (!catalogue->patterns.count)
		return vec_push(&catalogue->entries, unlisted);
	catalogue->tracefs_obstacle = unlisted.trial.reason;
	return 0;
}

int catalogue_fill(struct catalogue *catalogue)
{
	int err = add_generic_events(catalogue);

	if (!err && catalogue_wants(catalogue, ENTRY_PMU))
		err = add_aliases(catalogue);
	if (!err && catalogue_wants(catalogue, ENTRY_TRACEPOINT))
		err = add_tracepoints(catalogue);
	return err;
}

void catalogue_free(struct catalogue *catalogue)
{
	vec_free(&catalogue->patterns);
	vec_free(&catalogue->entries);
}
