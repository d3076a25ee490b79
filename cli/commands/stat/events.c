/* SPDX-License-Identifier: MIT */
/* The list of events of `stat`. */
#include <string.h>

#include "commands/stat/stat.h"
#include "region_file.h"

/* What each -d adds. */
static const char *const details[] = {
	"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
	("L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,"
	 "iTLB-loads,iTLB-load-misses"),
	"L1-dcache-prefetches,L1-dcache-prefetch-misses",
};

static bool is_mentioned(const string_vec *lists, const char *name)
{
	vec_for_each(list, lists) {
		if (strstr(*list, name))
			return true;
	}
	return false;
}

/* Adds the events that other options imply to those of -e. */
static int add_implied(struct stat_settings *settings, bool wants_defaults)
{
	static const char *const sort_columns[] = { "DISP", "INTR" };
	const char *sort_key = settings->output.sort_key;
	string_vec *lists = &settings->events.events;
	int err = 0;

	if (wants_defaults && settings->event_flags & HWT_EVENTS_SIMULATE)
		err = vec_push(lists, "instructions");
	else if (wants_defaults)
		err = vec_push(lists, settings->counters.cpus ? "cpu-clock" : "task-clock")
			      ?: vec_push(lists, HWT_DEFAULT_EVENTS);
	for (size_t i = 0; !err && i < (size_t)settings->detail && i < ARRAY_SIZE(details); i++)
		err = vec_push(lists, details[i]);
	/* Sorting by one of Performance Inspector's two columns asks for it, so it needs no -e. */
	for (size_t i = 0; !err && sort_key && i < ARRAY_SIZE(sort_columns); i++) {
		if (!strcasecmp(sort_key, sort_columns[i]) && !is_mentioned(lists, sort_columns[i]))
			err = vec_push(lists, sort_columns[i]);
	}
	return err;
}

/* For -g: replaces the lines with one that has them all in braces. */
static int join_in_group(struct event_request *request)
{
	struct text group = { 0 };
	int err = 0;

	vec_for_each(line, &request->lines) {
		if (strchr(line->text, '{'))
			err = error_set(EINVAL, "-g makes one group of all the events, and a group "
						"cannot hold another; leave out -g or the braces");
		text_printf(&group, "%c%s", group.length ? ',' : '{', line->text);
	}
	text_add_char(&group, '}');
	if (!err && request->lines.count) {
		request->lines.count = 1;
		*request->lines.items =
			(struct event_line){ .text = arena_strdup(&request->arena,
								  text_string(&group)) };
		err = request->lines.items->text ? text_check(&group) : -ENOMEM;
	}
	text_free(&group);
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

static bool is_first_mention(const string_vec *names, size_t at)
{
	for (size_t i = 0; i < at; i++) {
		if (!strcmp(names->items[i], names->items[at]))
			return false;
	}
	return true;
}

/* The names go to the events by position, and each cgroup gets all the metrics. */
static int add_metrics_in_each(const string_vec *names, const struct event_request *request,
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
		const size_t first = hwt_events_size(events);

		if (is_first_mention(names, i))
			err = event_request_add_metrics(request, events)
				      ?: set_cgroup_from(events, first, names->items[i]);
	}
	return err;
}

static int add_with_cgroups(const string_vec *names, const struct event_request *request,
			    struct hwt_events *events)
{
	int err = event_request_add_events(request, events);

	if (!err && names->count > 1 && (request->metric_names.length || request->topdown))
		return add_metrics_in_each(names, request, events);
	if (!err)
		err = event_request_add_metrics(request, events);
	return err ? err : assign_cgroups(events, names);
}

static int add_for_each_cgroup(const char *list, const struct event_request *request,
			       struct hwt_events *events)
{
	struct option_names cgroups = { 0 };
	int err = option_add_names(&cgroups, list);

	for (size_t i = 0; !err && i < cgroups.names.count; i++) {
		const size_t first = hwt_events_size(events);
		const char *name = cgroups.names.items[i];

		if (!*name)
			err = error_set(EINVAL,
					"--for-each-cgroup: a name is empty; the root is /");
		if (!err)
			err = event_request_add_events(request, events)
				      ?: event_request_add_metrics(request, events);
		if (!err)
			err = set_cgroup_from(events, first, name);
	}
	option_names_free(&cgroups);
	return err;
}

int stat_list_events(struct stat_settings *settings, struct region_file *regions,
		     struct hwt_topdown *topdown, struct hwt_events **events)
{
	const bool wants_defaults = !settings->events.events.count &&
				    !settings->events.metrics.count && !settings->no_events &&
				    !topdown;
	struct event_request request = { .topdown = topdown };
	int err =
		add_implied(settings, wants_defaults) ?: hwt_events_new(&settings->machine, events);

	if (!err)
		err = event_request_read(&request, &settings->events, *events);
	if (!err && settings->one_group)
		err = join_in_group(&request);
	if (!err && settings->each_cgroup)
		err = add_for_each_cgroup(settings->each_cgroup, &request, *events);
	else if (!err)
		err = add_with_cgroups(&settings->cgroups.names, &request, *events);
	if (!err && settings->regions)
		err = region_file_request(regions, &request, !wants_defaults || settings->detail);
	event_request_free(&request);
	if (err || !settings->is_idle_rank)
		return err;

	/* Such a rank counts nothing, but refuses what the first one does. */
	hwt_events_free(*events);
	*events = NULL;
	return hwt_events_new(&settings->machine, events);
}
