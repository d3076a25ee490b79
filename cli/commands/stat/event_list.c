/* SPDX-License-Identifier: MIT */
#include "commands/stat/event_list.h"

#include <string.h>

#include "run/event_source.h"

#define DEFAULTS_AFTER_CLOCK \
	"context-switches,cpu-migrations,page-faults,cycles,instructions,branches,branch-misses"

/* What each -d adds. */
static const char *const details[] = {
	"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
	("L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,"
	 "iTLB-loads,iTLB-load-misses"),
	"L1-dcache-prefetches,L1-dcache-prefetch-misses",
};

static int gather(const struct stat_settings *settings, struct event_source *source)
{
	int err = 0;

	if (!settings->events.count && !settings->no_events)
		err = event_source_add(source, settings->cpus ? "cpu-clock," DEFAULTS_AFTER_CLOCK
							      : "task-clock," DEFAULTS_AFTER_CLOCK);
	for (size_t i = 0; !err && i < settings->events.count; i++)
		err = event_source_add(source, settings->events.items[i]);
	for (size_t i = 0; !err && i < (size_t)settings->detail && i < ARRAY_SIZE(details); i++)
		err = event_source_add(source, details[i]);
	return err;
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

static int add_with_cgroups(const struct stat_settings *settings, struct event_source *source,
			    struct hwt_events *events)
{
	string_vec names = { 0 };
	int err = event_source_resolve(source, events);

	for (size_t i = 0; !err && i < settings->cgroups.count; i++)
		err = split_names(settings->cgroups.items[i], &source->arena, &names);
	if (!err)
		err = assign_cgroups(events, &names);
	vec_free(&names);
	return err;
}

static int add_for_cgroup(const char *name, const struct event_source *source,
			  struct hwt_events *events)
{
	const size_t first = hwt_events_size(events);
	int err;

	if (!*name)
		return error_set(EINVAL, "--for-each-cgroup: a name is empty; the root is /");
	err = event_source_resolve(source, events);
	return err ? err : set_cgroup_from(events, first, name);
}

static int add_for_each_cgroup(const char *list, struct event_source *source,
			       struct hwt_events *events)
{
	string_vec names = { 0 };
	int err = split_names(list, &source->arena, &names);

	for (size_t i = 0; !err && i < names.count; i++)
		err = add_for_cgroup(names.items[i], source, events);
	vec_free(&names);
	return err;
}

int event_list_build(const struct stat_settings *settings, struct hwt_events **events)
{
	struct event_source source = { 0 };
	int err = hwt_events_new(&settings->machine, events);

	if (!err)
		err = gather(settings, &source);
	if (!err && settings->each_cgroup)
		err = add_for_each_cgroup(settings->each_cgroup, &source, *events);
	else if (!err)
		err = add_with_cgroups(settings, &source, *events);
	event_source_free(&source);
	return err;
}
