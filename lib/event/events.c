/* SPDX-License-Identifier: MIT */
/* The public list of events. */
#include <string.h>

#include "base/match.h"
#include "base/options.h"
#include "event/metric_frame.h"
#include "machine/cpu_identity.h"

enum {
	MOST_KEEPALIVE_FDS = 64,
};

static int choose_cputype(struct hwt_events *events, const char *name)
{
	struct text kinds = { 0 };
	pmu_vec cores = { 0 };
	bool is_found = false;
	int err = pmu_cores(&events->machine, &cores);

	vec_for_each(core, &cores) {
		const char *whole = (*core)->name;

		text_printf(&kinds, "%s%s", kinds.length ? " or " : "choose ", whole);
		if (strcmp(name, whole) != 0 &&
		    !(match_has_prefix(whole, "cpu_") && !strcmp(name, whole + strlen("cpu_"))))
			continue;
		is_found = true;
		events->cputype = (*core)->is_hybrid ? *core : NULL;
	}
	if (!err && !is_found)
		err = error_set(ENOENT, "this machine has no cputype '%s'; %s", name,
				cores.count ? text_string(&kinds)
					    : "its cores have no PMU, so leave it out");
	text_free(&kinds);
	vec_free(&cores);
	return err;
}

int hwt_events_new(const struct hwt_events_options *options, struct hwt_events **events)
{
	struct hwt_events_options chosen = { 0 };
	struct cpu_identity identity;
	struct hwt_events *fresh;
	int err = options_copy(&chosen, sizeof(chosen), options);

	*events = NULL;
	if (!err && chosen.cpuid)
		err = cpu_identity_parse(chosen.cpuid, &identity);
	if (err)
		return err;
	if ((unsigned int)chosen.level > HWT_LEVEL_KERNEL)
		return error_set(EINVAL, "unknown level %u; give one of enum hwt_level",
				 (unsigned int)chosen.level);
	if (chosen.flags & ~((uint32_t)HWT_EVENTS_UNGROUPED_METRICS * 2 - 1))
		return error_set(EINVAL, "unknown flags %#x; give those of enum hwt_events_flag",
				 chosen.flags);
	fresh = calloc(1, sizeof(*fresh));
	if (!fresh)
		return error_no_memory();
	fresh->level = chosen.level;
	fresh->keep_going = chosen.flags & HWT_EVENTS_KEEP_GOING;
	fresh->omits_uncore = chosen.flags & HWT_EVENTS_NO_UNCORE;
	fresh->simulates = chosen.flags & HWT_EVENTS_SIMULATE;
	fresh->ungroups_metrics = chosen.flags & HWT_EVENTS_UNGROUPED_METRICS;
	fresh->hides_inputs = chosen.flags & HWT_EVENTS_HIDE_INPUTS;
	err = machine_init(&fresh->machine, chosen.sysfs, chosen.procfs);
	if (!err && chosen.cpuid) {
		fresh->machine.cpuid = arena_strdup(&fresh->machine.arena, chosen.cpuid);
		err = fresh->machine.cpuid ? 0 : -ENOMEM;
	}
	if (!err && chosen.cputype)
		err = choose_cputype(fresh, chosen.cputype);
	if (err)
		hwt_events_free(fresh);
	else
		*events = fresh;
	return err;
}

size_t hwt_events_size(const struct hwt_events *events)
{
	return events->list.count;
}

static int check_index(const struct hwt_events *events, size_t index)
{
	if (index < events->list.count)
		return 0;
	return error_set(EINVAL, "there is no event at index %zu; the list has %zu", index,
			 events->list.count);
}

int hwt_events_add_filter(struct hwt_events *events, size_t index, const char *filter)
{
	struct arena *arena = &events->machine.arena;
	struct event *event;

	if (check_index(events, index))
		return -EINVAL;
	event = &events->list.items[index];
	if (!filter || !*filter)
		return error_set(EINVAL, "the filter is empty; give one such as 'fd == 1'");
	if (event->kind == EVENT_UNAVAILABLE)
		return 0;
	if (!event->instance_count || event->instances->type != PERF_TYPE_TRACEPOINT ||
	    event->is_metric_input)
		return error_set(EINVAL,
				 "%s cannot have a filter, which is for tracepoints; give those "
				 "in a list of their own",
				 event->name);
	filter = event->filter ? arena_printf(arena, "(%s) && (%s)", event->filter, filter)
			       : arena_strdup(arena, filter);
	event->filter = filter ?: event->filter;
	return filter ? 0 : -ENOMEM;
}

int hwt_events_set_cgroup(struct hwt_events *events, size_t index, const char *cgroup)
{
	const char *copy;

	if (check_index(events, index))
		return -EINVAL;
	if (!cgroup || !*cgroup)
		return error_set(EINVAL, "the cgroup's name is empty; the root cgroup is '/'");
	copy = arena_strdup(&events->machine.arena, cgroup);
	if (!copy)
		return -ENOMEM;
	events->list.items[index].cgroup = copy;
	for (const struct formula *formula = events->list.items[index].formula; formula;
	     formula = formula->next) {
		for (size_t i = 0; i < formula->input_count; i++)
			events->list.items[formula->inputs[i].index].cgroup = copy;
	}
	return 0;
}

static void open_keepalive(struct hwt_events *events, union perf_attr *attr)
{
	int_vec *fds = &events->keepalive_fds;
	int fd;

	if (fds->count == MOST_KEEPALIVE_FDS || vec_reserve(fds, fds->count + 1))
		return;
	attr->attr.disabled = attr->attr.exclude_kernel = attr->attr.exclude_hv = 1;
	fd = perf_open(attr, 0, -1, -1, 0);
	if (fd >= 0)
		fds->items[fds->count++] = fd;
}

void hwt_events_keep_alive(struct hwt_events *events)
{
	union perf_attr attr = { .newer = { { 0 }, 0 } };

	if (events->keepalive_fds.count || events->simulates)
		return;
	attr.attr.type = PERF_TYPE_SOFTWARE;
	attr.attr.config = PERF_COUNT_SW_DUMMY;
	open_keepalive(events, &attr);
	vec_for_each(event, &events->list) {
		/* A breakpoint takes its slot even while it is disabled. */
		if (!event->instance_count || event->instances->type >= PERF_TYPE_BREAKPOINT)
			continue;
		event_make_attr(event, event->instances, &attr);
		open_keepalive(events, &attr);
	}
}

void hwt_events_free(struct hwt_events *events)
{
	if (!events)
		return;
	vec_for_each(fd, &events->keepalive_fds)
		perf_close(*fd);
	vec_free(&events->keepalive_fds);
	vec_free(&events->list);
	metric_cache_free(events->metric_cache);
	vec_free(&events->own_metrics);
	machine_release(&events->machine);
	free(events);
}
