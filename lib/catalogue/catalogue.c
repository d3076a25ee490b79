/* SPDX-License-Identifier: MIT */
#include "catalogue/catalogue.h"

#include <string.h>

#include "base/match.h"
#include "catalogue/sources.h"

#define KIND(name) (1U << ENTRY_##name)

static const char *const kind_names[ENTRY_KIND_COUNT] = {
	[ENTRY_SOFTWARE] = "software",	 [ENTRY_TOOL] = "tool",
	[ENTRY_HARDWARE] = "hardware",	 [ENTRY_CACHE] = "cache",
	[ENTRY_INSPECTOR] = "inspector", [ENTRY_PMU] = "pmu",
	[ENTRY_VENDOR] = "vendor",	 [ENTRY_TRACEPOINT] = "tracepoint",
	[ENTRY_METRIC] = "metric",	 [ENTRY_METRIC_GROUP] = "metricgroup",
	[ENTRY_COUNTERS] = "counters",
};

/* As in perf, tool events go with the software events, and vendors' events with the PMUs'. */
static const struct {
	const char *words[2];
	unsigned int kinds;
} kind_words[] = {
	{ { "software", "sw" }, KIND(SOFTWARE) | KIND(TOOL) },
	{ { "tool", "tools" }, KIND(TOOL) },
	{ { "hardware", "hw" }, KIND(HARDWARE) },
	{ { "cache", "hwcache" }, KIND(CACHE) },
	{ { "inspector", "pi" }, KIND(INSPECTOR) },
	{ { "pmu", "pmus" }, KIND(PMU) | KIND(VENDOR) | KIND(COUNTERS) },
	{ { "vendor", "vendors" }, KIND(VENDOR) },
	{ { "tracepoint", "tracepoints" }, KIND(TRACEPOINT) },
	{ { "metric", "metrics" }, KIND(METRIC) },
	{ { "metricgroup", "metricgroups" }, KIND(METRIC_GROUP) },
	{ { "counter", "counters" }, KIND(COUNTERS) },
};

const char *entry_kind_name(enum entry_kind kind)
{
	return kind_names[kind];
}

int catalogue_add_word(struct catalogue *catalogue, const char *word)
{
	for (size_t i = 0; i < ARRAY_SIZE(kind_words); i++) {
		if (!match_compare_folded(word, kind_words[i].words[0]) ||
		    !match_compare_folded(word, kind_words[i].words[1])) {
			catalogue->kinds |= kind_words[i].kinds;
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

bool catalogue_selects(struct catalogue *catalogue, const struct hwt_entry *entry,
		       const char *short_name)
{
	const char *texts[] = { entry->name,  short_name, entry->other_name,
				entry->topic, entry->pmu, entry->groups };

	if (!catalogue_wants(catalogue, entry->kind))
		return false;
	vec_for_each(pattern, &catalogue->patterns) {
		for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
			if (texts[i] && match_search(*pattern, texts[i]))
				return true;
		}
		/* "instructions*" asks for names, and not for sentences that start so. */
		if (entry->description && !match_is_glob(*pattern) &&
		    match_search(*pattern, entry->description))
			return true;
	}
	if (catalogue->patterns.count && !catalogue->entries.count) {
		suggest_offer(&catalogue->near, entry->name);
		suggest_offer(&catalogue->near, entry->other_name ? entry->other_name : short_name);
	}
	return !catalogue->patterns.count;
}

int catalogue_refuse(struct catalogue *catalogue, struct hwt_entry *entry, int err)
{
	entry->trial.status = HWT_STATUS_UNSUPPORTED;
	entry->trial.reason = arena_strdup(&catalogue->events->machine.arena, error_message());
	return err == -ENOMEM || !entry->trial.reason ? -ENOMEM : 0;
}

void entry_note_need(struct hwt_entry *entry, enum counter_need need)
{
	static const char *const names[] = {
		[NEED_NONE] = "none",
		[NEED_FIXED] = "fixed",
		[NEED_GENERAL] = "general",
	};

	if (!entry->counter || entry->counter == names[NEED_NONE] || need == NEED_GENERAL)
		entry->counter = names[need];
}

int catalogue_note_need(struct catalogue *catalogue, struct hwt_entry *entry,
			const struct event_instance *instance)
{
	entry_note_need(entry, instance->need);
	if (instance->need == NEED_NONE)
		return 0;
	vec_for_each(pmu, &catalogue->busy_pmus) {
		if (*pmu == instance->pmu)
			return 0;
	}
	return vec_push(&catalogue->busy_pmus, instance->pmu);
}

const char *catalogue_keep(struct catalogue *catalogue, struct text *text)
{
	struct arena *arena = &catalogue->events->machine.arena;
	const char *copy = text_check(text) ? NULL : arena_strdup(arena, text_string(text));

	text_free(text);
	return copy;
}

int catalogue_omit(struct catalogue *catalogue, const char *what, const char *why)
{
	const char *sentence = arena_printf(&catalogue->events->machine.arena,
					    "%s were not searched: %s", what, why);

	return sentence ? vec_push(&catalogue->omissions, sentence) : -ENOMEM;
}

int catalogue_fill(struct catalogue *catalogue)
{
	static const struct {
		enum entry_kind kind;
		int (*add)(struct catalogue *catalogue);
	} sources[] = {
		{ ENTRY_INSPECTOR, add_inspector_names },
		{ ENTRY_PMU, add_aliases },
		{ ENTRY_VENDOR, add_vendor_events },
		{ ENTRY_TRACEPOINT, add_tracepoints },
		{ ENTRY_METRIC, add_metrics },
		{ ENTRY_METRIC_GROUP, add_metric_groups },
	};
	int err;

	catalogue->trials.machine = &catalogue->events->machine;
	err = add_generic_events(catalogue);
	for (size_t i = 0; !err && i < ARRAY_SIZE(sources); i++) {
		if (catalogue_wants(catalogue, sources[i].kind))
			err = sources[i].add(catalogue);
	}
	/* A program may keep its catalogue for long, and should hold no counter open for it. */
	trials_release(&catalogue->trials);
	return err;
}

void catalogue_free(struct catalogue *catalogue)
{
	vec_free(&catalogue->patterns);
	vec_free(&catalogue->entries);
	vec_free(&catalogue->omissions);
	vec_free(&catalogue->busy_pmus);
}
