/* SPDX-License-Identifier: MIT */
#include "catalogue/search.h"

#include <string.h>

#include "count/opener.h"

#define KIND(name) (1U << ENTRY_##name)

/* As in perf, tool events go with the software events, and vendors' events with the PMUs'. */
static const struct {
	const char *name;
	const char *other_name;
	unsigned int also; /* the other kinds that a search for it selects */
} kinds[ENTRY_KIND_COUNT] = {
	[ENTRY_SOFTWARE] = { "software", "sw", KIND(TOOL) },
	[ENTRY_TOOL] = { "tool", "tools", 0 },
	[ENTRY_HARDWARE] = { "hardware", "hw", 0 },
	[ENTRY_CACHE] = { "cache", "hwcache", 0 },
	[ENTRY_INSPECTOR] = { "inspector", "pi", 0 },
	[ENTRY_PMU] = { "pmu", "pmus", KIND(VENDOR) | KIND(COUNTERS) },
	[ENTRY_VENDOR] = { "vendor", "vendors", 0 },
	[ENTRY_TRACEPOINT] = { "tracepoint", "tracepoints", 0 },
	[ENTRY_METRIC] = { "metric", "metrics", 0 },
	[ENTRY_METRIC_GROUP] = { "metricgroup", "metricgroups", 0 },
	[ENTRY_COUNTERS] = { "counters", "counter", 0 },
};

const char *entry_kind_name(enum entry_kind kind)
{
	return kinds[kind].name;
}

int catalogue_add_word(struct hwt_catalogue *catalogue, const char *word)
{
	for (size_t i = 0; i < ENTRY_KIND_COUNT; i++) {
		if (!match_compare_folded(word, kinds[i].name) ||
		    !match_compare_folded(word, kinds[i].other_name)) {
			catalogue->kinds |= 1U << i | kinds[i].also;
			return 0;
		}
	}
	if (!catalogue->patterns.count)
		suggest_begin(&catalogue->near, word, strlen(word));
	return vec_push(&catalogue->patterns, word);
}

bool catalogue_wants(const struct hwt_catalogue *catalogue, enum entry_kind kind)
{
	return !catalogue->kinds || catalogue->kinds >> kind & 1;
}

static bool entry_matches(const struct hwt_entry *entry, const char *short_name,
			  const char *pattern)
{
	const char *texts[] = { entry->name,  short_name, entry->other_name,
				entry->topic, entry->pmu, entry->groups };

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		if (texts[i] && match_search(pattern, texts[i]))
			return true;
	}
	/* "instructions*" asks for names, and not for sentences that start so. */
	return entry->description && !match_is_glob(pattern) &&
	       match_search(pattern, entry->description);
}

static bool is_called(const struct hwt_entry *entry, const char *short_name, const char *name)
{
	return !match_compare_folded(name, entry->name) ||
	       !match_compare_folded(name, entry->other_name ?: entry->name) ||
	       !match_compare_folded(name, short_name ?: entry->name);
}

bool catalogue_selects(struct hwt_catalogue *catalogue, const struct hwt_entry *entry,
		       const char *short_name)
{
	size_t words = 0;
	size_t found = 0;

	if (!catalogue_wants(catalogue, entry->kind))
		return false;
	vec_for_each(pattern, &catalogue->patterns) {
		const bool matches = entry_matches(entry, short_name, *pattern);
		const bool is_glob = match_is_glob(*pattern);

		if (matches && (is_glob || is_called(entry, short_name, *pattern)))
			return true;
		words += !is_glob;
		found += matches;
	}
	if (words && found == words)
		return true;
	if (catalogue->patterns.count && !catalogue->entries.count) {
		suggest_offer(&catalogue->near, entry->name);
		suggest_offer(&catalogue->near, entry->other_name ? entry->other_name : short_name);
	}
	return !catalogue->patterns.count;
}

void catalogue_free(struct hwt_catalogue *catalogue)
{
	vec_free(&catalogue->patterns);
	vec_free(&catalogue->entries);
	vec_free(&catalogue->omissions);
	vec_free(&catalogue->used_pmus);
	hwt_events_free(catalogue->events);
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

/* Whether this kernel lacks an event only because it was encoded for another machine's PMU. */
static bool is_of_other_machine(const struct machine *machine,
				const struct event_instance *instance, struct caveat caveat)
{
	return caveat.status == HWT_STATUS_UNSUPPORTED &&
	       (machine->cpuid || strcmp(machine->sysfs, "/sys") != 0) &&
	       (instance->pmu || strstr(caveat.reason, "PMU has no such event"));
}

struct caveat catalogue_try_instance(struct hwt_catalogue *catalogue, const struct event *event,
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
	if (is_of_other_machine(&catalogue->events->machine, instance, caveat))
		caveat.reason = "the running kernel cannot count it, which says nothing about the "
				"machine that --sysfs or --cpuid describes";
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

struct caveat catalogue_try_event(struct hwt_catalogue *catalogue, const struct event *event,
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
