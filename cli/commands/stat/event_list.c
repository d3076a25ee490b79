/* SPDX-License-Identifier: MIT */
#include "commands/stat/event_list.h"

#include <string.h>

#include "commands/stat/regions.h"
#include "run/event_source.h"
#include "run/metric_source.h"

#define DEFAULTS_AFTER_CLOCK \
	"context-switches,cpu-migrations,page-faults,cycles,instructions,branches,branch-misses"

/* What each -d adds. */
static const char *const details[] = {
	"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
	("L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,"
	 "iTLB-loads,iTLB-load-misses"),
	"L1-dcache-prefetches,L1-dcache-prefetch-misses",
};

/* What was asked for. It is resolved once for each cgroup. */
struct request {
	struct event_source source;
	struct metric_source metrics;
};

static bool wants_metrics(const struct stat_settings *settings)
{
	return settings->metrics.count || settings->topdown;
}

static int gather_metrics(const struct stat_settings *settings, struct metric_source *source,
			  struct hwt_events *events)
{
	int err;

	if (!wants_metrics(settings) && settings->metric_files.count)
		return error_set(EINVAL, "--metric-file only defines metrics; choose among them "
					 "with -M NAME, or take them all with -M @FILE");
	if (!wants_metrics(settings) && settings->metrics_only)
		return error_set(EINVAL, "--metric-only needs metrics; name some with -M");
	err = metric_source_add_options(source, events, &settings->metric_files,
					&settings->metrics);
	return !err && settings->topdown ? metric_source_add(source, events, "TopdownL1") : err;
}

static bool wants_defaults(const struct stat_settings *settings)
{
	return !settings->events.count && !settings->no_events && !wants_metrics(settings);
}

static int gather_defaults(const struct stat_settings *settings, struct event_source *source)
{
	int err = event_source_add(source, settings->cpus ? "cpu-clock" : "task-clock");

	return err ? err : event_source_add(source, DEFAULTS_AFTER_CLOCK);
}

static bool is_mentioned(const struct stat_settings *settings, const char *name)
{
	vec_for_each(list, &settings->events) {
		if (strstr(*list, name))
			return true;
	}
	return false;
}

/* Sorting by one of Performance Inspector's two columns asks for it, so it needs no -e. */
static int gather_sort_column(const struct stat_settings *settings, struct event_source *source)
{
	static const char *const columns[] = { "DISP", "INTR" };

	for (size_t i = 0; settings->sort_key && i < ARRAY_SIZE(columns); i++) {
		if (!strcasecmp(settings->sort_key, columns[i]) &&
		    !is_mentioned(settings, columns[i]))
			return event_source_add(source, columns[i]);
	}
	return 0;
}

static int gather(const struct stat_settings *settings, struct event_source *source)
{
	int err = wants_defaults(settings) ? gather_defaults(settings, source) : 0;

	for (size_t i = 0; !err && i < settings->events.count; i++)
		err = event_source_add(source, settings->events.items[i]);
	for (size_t i = 0; !err && i < (size_t)settings->detail && i < ARRAY_SIZE(details); i++)
		err = event_source_add(source, details[i]);
	return err ? err : gather_sort_column(settings, source);
}

/* Empty names are kept. */
static int split_names(const char *list, struct arena *arena, string_vec *names)
{
	char *rest = arena_strdup(arena, list);
	int err = rest ? 0 : -ENOMEM;

	while (!err && rest)
		err = vec_push(names, strsep(&rest, ","));
	return err;
}

static int set_cgroup_from(struct hwt_events *events, size_t first, const char *name)
{
	int err = 0;

	for (size_t i = first; !err && i < hwt_events_size(events); i++)
		err = hwt_events_set_cgroup(events, i, name);
	return err;
}

/* As in perf: one name is for all events, several go by position, and an empty one is none. */
static int assign_cgroups(struct hwt_events *events, const string_vec *names)
{
	int err = 0;

	if (names->count == 1 && !*names->items[0])
		return error_set(EINVAL, "-G: the cgroup's name is empty; the root is /");
	if (names->count == 1)
		return set_cgroup_from(events, 0, names->items[0]);
	if (names->count > hwt_events_size(events))
		return error_set(EINVAL,
				 "-G names more cgroups (%zu) than there are events (%zu); "
				 "--for-each-cgroup counts every event in each",
				 names->count, hwt_events_size(events));
	for (size_t i = 0; !err && i < names->count; i++) {
		if (*names->items[i])
			err = hwt_events_set_cgroup(events, i, names->items[i]);
	}
	return err;
}

static int add_metrics_in(const char *name, const struct request *request,
			  struct hwt_events *events)
{
	const size_t first = hwt_events_size(events);
	int err = metric_source_resolve(&request->metrics, events);

	return err ? err : set_cgroup_from(events, first, name);
}

static bool is_first_mention(const string_vec *names, size_t at)
{
	for (size_t i = 0; i < at; i++) {
		if (!strcmp(names->items[i], names->items[at]))
			return false;
	}
	return true;
}

/* The names go to the events by position, and each cgroup gets all the metrics. */
static int add_metrics_in_each(const string_vec *names, const struct request *request,
			       struct hwt_events *events)
{
	const size_t count = hwt_events_size(events);
	bool has_gap = count > names->count;
	int err;

	vec_for_each(name, names)
		has_gap |= !**name;
	if (has_gap)
		return error_set(EINVAL, "with -M, -G must name one cgroup, or one for each event; "
					 "--for-each-cgroup counts everything in each");
	err = count ? assign_cgroups(events, names) : 0;
	for (size_t i = 0; !err && i < names->count; i++) {
		if (is_first_mention(names, i))
			err = add_metrics_in(names->items[i], request, events);
	}
	return err;
}

static int add_with_cgroups(const struct stat_settings *settings, struct request *request,
			    struct hwt_events *events)
{
	string_vec names = { 0 };
	int err = event_source_resolve(&request->source, events);

	for (size_t i = 0; !err && i < settings->cgroups.count; i++)
		err = split_names(settings->cgroups.items[i], &request->source.arena, &names);
	if (!err && names.count > 1 && wants_metrics(settings)) {
		err = add_metrics_in_each(&names, request, events);
	} else if (!err) {
		err = metric_source_resolve(&request->metrics, events);
		if (!err)
			err = assign_cgroups(events, &names);
	}
	vec_free(&names);
	return err;
}

static int add_for_cgroup(const char *name, const struct request *request,
			  struct hwt_events *events)
{
	const size_t first = hwt_events_size(events);
	int err;

	if (!*name)
		return error_set(EINVAL, "--for-each-cgroup: a name is empty; the root is /");
	err = event_source_resolve(&request->source, events);
	if (!err)
		err = metric_source_resolve(&request->metrics, events);
	return err ? err : set_cgroup_from(events, first, name);
}

static int add_for_each_cgroup(const char *list, struct request *request, struct hwt_events *events)
{
	string_vec names = { 0 };
	int err = split_names(list, &request->source.arena, &names);

	for (size_t i = 0; !err && i < names.count; i++)
		err = add_for_cgroup(names.items[i], request, events);
	vec_free(&names);
	return err;
}

int event_list_build(const struct stat_settings *settings, struct hwt_events **events)
{
	struct hwt_events_options options = settings->machine;
	struct request request = { 0 };
	int err;

	if (settings->metrics_only)
		options.flags |= HWT_EVENTS_HIDE_INPUTS;
	err = hwt_events_new(&options, events);
	if (!err)
		err = gather(settings, &request.source);
	if (!err)
		err = gather_metrics(settings, &request.metrics, *events);
	if (!err && settings->each_cgroup)
		err = add_for_each_cgroup(settings->each_cgroup, &request, *events);
	else if (!err)
		err = add_with_cgroups(settings, &request, *events);
	if (!err && settings->regions)
		err = regions_export_request(
			wants_defaults(settings) && !settings->detail ? NULL : &request.source,
			&request.metrics);
	event_source_free(&request.source);
	metric_source_free(&request.metrics);
	return err;
}
