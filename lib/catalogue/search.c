/* SPDX-License-Identifier: MIT */
/* What a search selects, and what the sources of entries share. */
#include <string.h>

#include "base/match.h"
#include "catalogue/sources.h"
#include "count/opener.h"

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

int catalogue_set_unsupported(struct catalogue *catalogue, struct hwt_entry *entry, int err)
{
	entry->caveat.status = HWT_STATUS_UNSUPPORTED;
	entry->caveat.reason = arena_strdup(&catalogue->events->machine.arena, error_message());
	return err == -ENOMEM || !entry->caveat.reason ? -ENOMEM : 0;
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
	vec_for_each(pmu, &catalogue->used_pmus) {
		if (*pmu == instance->pmu)
			return 0;
	}
	return vec_push(&catalogue->used_pmus, instance->pmu);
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

void catalogue_free(struct catalogue *catalogue)
{
	vec_free(&catalogue->patterns);
	vec_free(&catalogue->entries);
	vec_free(&catalogue->omissions);
	vec_free(&catalogue->used_pmus);
}

/* Whether this user can count an event is found by opening it as `stat` would. */

static bool is_on_cores(const struct event_instance *instance)
{
	return instance->need != NEED_NONE && (!instance->pmu || instance->pmu->kind == PMU_CORE);
}

/* Sets *@fd to the open counter, or to a negative errno. */
static struct caveat open_counter(struct machine *machine, const struct event *event,
				  const struct event_instance *instance, int leader_fd, int *fd,
				  bool *user_mode_only)
{
	static const struct log silence;
	struct counter_info info = { 0 };
	struct counter_request request = {
		.event = event, .instance = instance, .info = &info, .cgroup_fd = -1
	};
	struct opener opener = { .machine = machine, .log = &silence, .requests = &request };
	struct placement placement = { .cpu = -1, .leader_fd = leader_fd };

	if (instance->pmu && instance->pmu->kind == PMU_UNCORE) {
		placement.tid = -1;
		placement.cpu = instance->pmu->cpus.cpus.items[0];
	}
	*fd = opener_open(&opener, 0, &placement);
	*user_mode_only = *fd >= 0 && request.fallbacks.exclude_kernel && info.level;
	return *fd >= 0 ? (struct caveat){ 0 } : opener_explain(&opener, 0, &placement, *fd);
}

/* A top-down event opens only in a group that slots leads. Returns that leader, or -1. */
static int open_leader(struct machine *machine, const struct event *event,
		       const struct event_instance *instance)
{
	struct event_instance slots;
	bool user_mode_only;
	int fd;

	if (!plan_find_slots(instance, &slots))
		return -1;
	open_counter(machine, event, &slots, -1, &fd, &user_mode_only);
	return fd < 0 ? -1 : fd;
}

/* Closing a tracepoint takes 75 ms. The dummy event needs the same permission. */
static void replace_tracepoint(struct event *event, struct event_instance *instance)
{
	instance->type = PERF_TYPE_SOFTWARE;
	instance->config[0] = PERF_COUNT_SW_DUMMY;
	if (!event->fires_in_user_mode)
		event->modifiers.levels = LEVEL_USER | LEVEL_KERNEL | LEVEL_HYPERVISOR;
}

struct caveat catalogue_try_instance(struct catalogue *catalogue, const struct event *event,
				     const struct event_instance *instance, bool *user_mode_only)
{
	const int leader_fd = open_leader(&catalogue->events->machine, event, instance);
	struct event_instance tried_instance = *instance;
	struct event tried = *event;
	struct caveat caveat;
	int fd;

	if (instance->type == PERF_TYPE_TRACEPOINT)
		replace_tracepoint(&tried, &tried_instance);
	caveat = open_counter(&catalogue->events->machine, &tried, &tried_instance, leader_fd, &fd,
			      user_mode_only);
	if (fd >= 0 && leader_fd < 0 && is_on_cores(instance) && !catalogue->holds_counter) {
		catalogue->holds_counter = true;
		catalogue->held_fd = fd;
	} else if (fd >= 0) {
		perf_close(fd);
	}
	if (leader_fd >= 0)
		perf_close(leader_fd);
	return caveat;
}

struct caveat catalogue_try_event(struct catalogue *catalogue, const struct event *event,
				  const char **only_on, bool *user_mode_only)
{
	struct caveat caveat = { .status = event->status, .reason = event->reason };

	*only_on = NULL;
	*user_mode_only = false;
	for (size_t i = 0; i < event->instance_count; i++) {
		const struct pmu *pmu = event->instances[i].pmu;
		bool is_user_only;
		const struct caveat next = catalogue_try_instance(
			catalogue, event, &event->instances[i], &is_user_only);

		*user_mode_only |= is_user_only;
		if (next.status != HWT_STATUS_OK) {
			if (!*only_on)
				caveat = next;
		} else if (*only_on || !pmu || !pmu->is_hybrid) {
			*only_on = NULL;
			return next;
		} else {
			caveat = next;
			*only_on = pmu->name;
		}
	}
	return caveat;
}
