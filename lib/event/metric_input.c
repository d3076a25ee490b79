/* SPDX-License-Identifier: MIT */
#include "event/metric_input.h"

#include <string.h>

#define NOWHERE SIZE_MAX

enum {
	/* A weak group with more members is likely to be split, which would part a ratio. */
	USUAL_COUNTERS = 6,
	/* Many of Intel's events can use only the first four general counters. */
	INTEL_SURE_COUNTERS = 4,
};

/* Resolving */

const char *metric_keep_complaint(struct hwt_events *events)
{
	const char *message = error_message();
	const char *second = strchr(message, '\n');
	char *copy;

	if (second)
		second += strspn(second, "\n ");
	copy = arena_strdup(&events->machine.arena,
			    second && !strncmp(second, "^ ", 2) ? second + 2 : message);
	for (char *at = copy; at && (at = strchr(at, '\n'));)
		*at = ' ';
	return copy;
}

static int set_unavailable(struct event *event, const char *reason)
{
	*event = (struct event){ .kind = EVENT_UNAVAILABLE,
				 .status = HWT_STATUS_UNSUPPORTED,
				 .reason = reason };
	return reason ? 0 : -ENOMEM;
}

/* "cycles:u" becomes "cpu_atom/cycles/u", and "arm_cmn/dtc_cycles/" "arm_cmn_1/dtc_cycles/". */
static const char *name_on(struct arena *arena, const char *name, const struct pmu *pmu)
{
	const size_t length = strcspn(name, "/:");

	if (name[length] == '/')
		return arena_printf(arena, "%s%s", pmu->name, name + length);
	return arena_printf(arena, "%s/%.*s/%s", pmu->name, (int)length, name,
			    name + length + (name[length] == ':'));
}

static int narrow(struct arena *arena, struct event *event, const struct pmu *pmu)
{
	const struct pmu *other = event->instance_count ? event->instances[0].pmu : NULL;

	for (size_t i = 0; i < event->instance_count; i++) {
		if (event->instances[i].pmu != pmu)
			continue;
		event->instances += i;
		event->instance_count = 1;
		event->names_pmu = true;
		event->name = name_on(arena, event->name, pmu);
		return event->name ? 0 : -ENOMEM;
	}
	if (other && other->is_hybrid && pmu->is_hybrid && !strchr(event->name, '/'))
		return set_unavailable(event,
				       arena_printf(arena, "%s has no such event", pmu->name));
	return 0;
}

int metric_resolve_input(struct hwt_events *events, const char *text, const struct pmu *pmu,
			 struct event *event)
{
	const bool keeps_going = events->keep_going;
	const size_t before = events->list.count;
	size_t count;
	int err;

	events->keep_going = false;
	err = hwt_events_add(events, text);
	events->keep_going = keeps_going;
	count = events->list.count - before;
	events->list.count = before;
	if (err)
		return err == -ENOMEM ? err : set_unavailable(event, metric_keep_complaint(events));
	if (count != 1)
		return set_unavailable(event, "it stands for several events; name one");
	*event = events->list.items[before];
	return pmu ? narrow(&events->machine.arena, event, pmu) : 0;
}

/* Sharing */

static bool is_same_instance(const struct event_instance *a, const struct event_instance *b)
{
	return a->type == b->type && a->breakpoint_type == b->breakpoint_type &&
	       !memcmp(a->config, b->config, sizeof(a->config)) && a->scale == b->scale &&
	       a->snapshot == b->snapshot && a->per_package == b->per_package &&
	       (a->pmu == b->pmu || ((!a->pmu || a->pmu->kind != PMU_UNCORE) &&
				     (!b->pmu || b->pmu->kind != PMU_UNCORE)));
}

static bool has_same_modifiers(const struct event_modifiers *a, const struct event_modifiers *b)
{
	return a->levels == b->levels && a->precise == b->precise &&
	       a->most_precise == b->most_precise && a->not_idle == b->not_idle &&
	       a->guest == b->guest && a->host == b->host && a->pinned == b->pinned &&
	       a->exclusive == b->exclusive;
}

bool metric_is_same_input(const struct event *a, const struct event *b)
{
	if (a->kind != b->kind || a->instance_count != b->instance_count || a->cgroup ||
	    b->cgroup || a->per_core != b->per_core ||
	    !has_same_modifiers(&a->modifiers, &b->modifiers))
		return false;
	for (size_t i = 0; i < a->instance_count; i++) {
		if (!is_same_instance(&a->instances[i], &b->instances[i]))
			return false;
	}
	return true;
}

/* Whether it may have to take turns. Any other event is counted all the time, wherever it is. */
static bool competes(const struct event *event)
{
	const struct event_instance *first = event->instances;

	return event->instance_count &&
	       (first->need != NEED_NONE || (first->pmu && first->pmu->kind == PMU_CORE));
}

static size_t find_in_group(const struct hwt_events *events, const struct event *wanted,
			    size_t group)
{
	for (size_t i = 0; i < events->list.count; i++) {
		const struct event *event = &events->list.items[i];

		if (event->group == group && metric_is_same_input(event, wanted))
			return i;
	}
	return NOWHERE;
}

static size_t find_anywhere(const struct hwt_events *events, const struct event *wanted)
{
	for (size_t i = 0; i < events->list.count; i++) {
		const struct event *event = &events->list.items[i];

		if (metric_is_same_input(event, wanted))
			return i;
	}
	return NOWHERE;
}

static bool holds_all(const struct hwt_events *events, const struct bound_metric *metric,
		      size_t group)
{
	for (size_t i = 0; i < metric->formula->input_count; i++) {
		if (competes(&metric->events[i]) &&
		    find_in_group(events, &metric->events[i], group) == NOWHERE)
			return false;
	}
	return true;
}

/* Whether a core is sure to have @needed general counters free. */
static bool core_has_counters(struct machine *machine, size_t needed)
{
	const enum core_design design = pmu_core_design(machine);

	if (design == CORE_INTEL)
		return needed <= INTEL_SURE_COUNTERS;
	/* Without a fixed counter for cycles, the watchdog takes a general one. */
	return needed < USUAL_COUNTERS ||
	       (needed == USUAL_COUNTERS &&
		(design == CORE_ARM || !machine_has_nmi_watchdog(machine)));
}

/* Any event that competes outside the cores counts as more than a core has. */
static size_t general_counters_of(const struct event *event)
{
	const struct pmu *pmu = event->instances[0].pmu;

	if (pmu && pmu->kind != PMU_CORE)
		return USUAL_COUNTERS + 1;
	for (size_t i = 0; i < event->instance_count; i++) {
		if (event->instances[i].need == NEED_GENERAL)
			return 1;
	}
	return 0;
}

/* Whether @group, one of a metric's, would fit a core with the inputs of @metric added. */
static bool fits_with(struct hwt_events *events, size_t group, const struct bound_metric *metric)
{
	size_t needed = 0;

	vec_for_each(event, &events->list) {
		if (event->group == group && competes(event))
			needed += general_counters_of(event);
	}
	for (size_t i = 0; i < metric->formula->input_count; i++) {
		const struct event *input = &metric->events[i];

		if (competes(input) && find_in_group(events, input, group) == NOWHERE)
			needed += general_counters_of(input);
	}
	return core_has_counters(&events->machine, needed);
}

static bool keeps_together(struct hwt_events *events, const struct event *member,
			   const struct bound_metric *metric, size_t wanted)
{
	size_t size = 0;

	vec_for_each(event, &events->list)
		size += event->group == member->group;
	return !member->modifiers.weak || size == wanted || size <= USUAL_COUNTERS ||
	       fits_with(events, member->group, metric);
}

/* The group for the inputs that compete: one that has them all, 0 if none is due, or NOWHERE. */
static size_t find_group(struct hwt_events *events, const struct bound_metric *metric)
{
	const struct event *member = NULL;
	size_t members = 0;

	for (size_t i = 0; i < metric->formula->input_count; i++) {
		if (competes(&metric->events[i])) {
			member = &metric->events[i];
			members++;
		}
	}
	if (members < 2 || metric->is_ungrouped)
		return 0;
	vec_for_each(event, &events->list) {
		if (event->group && metric_is_same_input(event, member) &&
		    holds_all(events, metric, event->group) &&
		    keeps_together(events, event, metric, members))
			return event->group;
	}
	return NOWHERE;
}

/* Whether @metric saves a counter by joining @group, and leaves it small enough to run. */
static bool should_join(struct hwt_events *events, const struct bound_metric *metric, size_t group)
{
	bool overlaps = false;

	for (size_t i = 0; !overlaps && i < metric->formula->input_count; i++)
		overlaps = competes(&metric->events[i]) &&
			   find_in_group(events, &metric->events[i], group) != NOWHERE;
	return overlaps && fits_with(events, group, metric) &&
	       find_group(events, metric) == NOWHERE;
}

static int place_input(struct hwt_events *events, struct event event, size_t group, size_t *index)
{
	const size_t twin = find_anywhere(events, &event);

	*index = group ? find_in_group(events, &event, group) : twin;
	if (*index != NOWHERE)
		return 0;
	event.is_metric_input = true;
	event.group = group;
	event.modifiers.weak = group;
	/* An event that is counted again, for another ratio, needs no second row. */
	event.is_hidden = events->hides_inputs || twin != NOWHERE;
	*index = events->list.count;
	return vec_push(&events->list, event);
}

static int place_inputs(struct hwt_events *events, const struct bound_metric *metric,
			bool competing, size_t group)
{
	int err = 0;

	for (size_t i = 0; !err && i < metric->formula->input_count; i++) {
		if (competes(&metric->events[i]) == competing)
			err = place_input(events, metric->events[i], group,
					  &metric->inputs[i].index);
	}
	return err;
}

/* The members of a group must be neighbours, so the later metrics join it at once. */
static int start_group(struct hwt_events *events, const struct bound_metric *metrics, size_t count)
{
	const size_t group = ++events->group_count;
	int err = place_inputs(events, metrics, true, group);

	for (size_t i = 1; !err && i < count; i++) {
		if (should_join(events, &metrics[i], group))
			err = place_inputs(events, &metrics[i], true, group);
	}
	return err;
}

int metric_place_inputs(struct hwt_events *events, const struct bound_metric *metrics, size_t count)
{
	int err = 0;

	for (size_t i = 0; !err && i < count; i++) {
		const size_t group = find_group(events, &metrics[i]);

		err = group == NOWHERE ? start_group(events, &metrics[i], count - i)
				       : place_inputs(events, &metrics[i], true, group);
		if (!err)
			err = place_inputs(events, &metrics[i], false, 0);
	}
	return err;
}
