/* SPDX-License-Identifier: MIT */
#include "count/schedule.h"

#include <string.h>

#include "count/kind_clock.h"
#include "count/unit.h"
#include "machine/process.h"

enum {
	/* Every CPU has this many debug registers. The kernel takes one at the open, for good. */
	SURE_BREAKPOINTS = 2,
	/* The kernel moves on by one group a tick, so it would need seconds for more than these. */
	MOST_MULTIPLEXED = 256,
	/* For our timers, rings and the like, and for the caller's output. */
	SPARE_DESCRIPTORS = 16,
};

/* What a unit competes for. */
struct resource {
	const char *name; /* a family of PMUs, or NULL if it needs no counter */
	size_t length;
};

static const char breakpoints[] = "breakpoint";
static const char everything[] = "*";

struct scheduler {
	struct schedule *schedule;
	struct plan *plan;
	struct fit_test *fit_test;
	const struct schedule_wishes *wishes;
	size_t budget; /* of descriptors; SIZE_MAX unless they are short */
	struct units units;
	struct resource *resources; /* for each unit; one that is placed has none */
	size_t kept; /* descriptors of the trial that stay for every turn */
};

size_t schedule_descriptors(const struct plan_group *group, size_t threads)
{
	return group->count * (group->cpus ? group->cpus->cpus.count : threads);
}

static const struct request *request_at(const struct scheduler *scheduler, size_t group,
					size_t position)
{
	const struct plan *plan = scheduler->plan;

	return &scheduler->fit_test->opener
			->requests[plan_member(plan, &plan->groups.items[group], position)];
}

static bool is_alive(const struct request *request)
{
	return status_has_value(request->info->caveat.status);
}

static size_t descriptors_of(const struct scheduler *scheduler, size_t group)
{
	struct plan_group alive = scheduler->plan->groups.items[group];
	const size_t count = alive.count;

	for (size_t i = 0; i < count; i++)
		alive.count -= !is_alive(request_at(scheduler, group, i));
	return schedule_descriptors(&alive, scheduler->wishes->threads);
}

static void set_budget(struct scheduler *scheduler, bool with_clock)
{
	const struct plan *plan = scheduler->plan;
	size_t needed = SPARE_DESCRIPTORS;
	size_t clocks = 0;
	size_t available;
	size_t reserved;

	for (size_t i = 0; i < plan->groups.count; i++) {
		if (i == plan->clock_group)
			clocks = descriptors_of(scheduler, i);
		else
			needed += descriptors_of(scheduler, i);
		with_clock |= plan->groups.items[i].cgroup != NULL;
	}
	needed += with_clock ? clocks : 0;
	available = process_free_descriptors(needed);
	scheduler->budget = SIZE_MAX;
	if (available < needed) {
		/* At least a quarter is left for the clocks, and the rings that follow tasks. */
		reserved = SPARE_DESCRIPTORS + (clocks > available / 4 ? clocks : available / 4);
		scheduler->budget = available > reserved ? available - reserved : 0;
	}
}

/* Whether the kernel can be left to hold all the groups, and to multiplex them. */
static bool kernel_copes(const struct scheduler *scheduler)
{
	const struct plan *plan = scheduler->plan;
	size_t breakpoint_count = 0;
	size_t taker_count = 0;

	for (size_t i = 0; i < plan->asked_count; i++) {
		const struct event_instance *instance = plan->counters.items[i].instance;

		if (instance && instance == plan->counters.items[i].spec->instances) {
			breakpoint_count += instance->type == PERF_TYPE_BREAKPOINT;
			taker_count += plan_takes_counter(instance);
		}
	}
	return scheduler->budget == SIZE_MAX && breakpoint_count <= SURE_BREAKPOINTS &&
	       taker_count <= MOST_MULTIPLEXED;
}

/* Takes apart the groups that we made ourselves, where they would make a turn too large. */
static int loosen_groups(struct scheduler *scheduler)
{
	const size_t most = scheduler->wishes->turn_events;
	struct plan *plan = scheduler->plan;
	int err = 0;

	for (size_t i = 0; !err && i < plan->groups.count; i++) {
		const struct plan_group *group = &plan->groups.items[i];
		const size_t welded = group->welded ? group->welded : 1;

		if (group->count <= welded || group->bond == BOND_ASKED)
			continue;
		if (group->bond == BOND_SOFTWARE ||
		    descriptors_of(scheduler, i) > scheduler->budget)
			err = plan_cut(plan, i, welded);
		else if (most && group->count > most)
			err = plan_cut(plan, i, most > welded ? most : welded);
	}
	return err;
}

static struct resource resource_of(const struct event_instance *instance)
{
	const char *name = instance->type == PERF_TYPE_BREAKPOINT ? breakpoints : "cpu";

	if (!plan_takes_counter(instance))
		return (struct resource){ 0 };
	if (instance->pmu && instance->pmu->kind == PMU_UNCORE)
		return (struct resource){ instance->pmu->name,
					  pmu_family_length(instance->pmu->name) };
	return (struct resource){ name, strlen(name) };
}

static bool same_resource(struct resource a, struct resource b)
{
	return a.name && b.name && a.length == b.length && !memcmp(a.name, b.name, a.length);
}

/* What is known of a unit's members. */
struct needs {
	struct resource resource;
	size_t descriptors;
	bool is_mixed; /* it needs other resources too */
	bool has_breakpoint;
	bool is_pinned;
	bool is_recorded; /* it is counted from switch records, which know no turns */
};

static struct needs needs_of(const struct scheduler *scheduler, const struct unit *unit)
{
	struct needs needs = { 0 };

	for (const size_t *group = unit->groups; group < unit->groups + unit->group_count;
	     group++) {
		needs.descriptors += descriptors_of(scheduler, *group);
		for (size_t i = 0; i < scheduler->plan->groups.items[*group].count; i++) {
			const struct request *request = request_at(scheduler, *group, i);
			const struct resource resource = resource_of(request->instance);

			if (!is_alive(request))
				continue;
			needs.is_pinned |= request->event->modifiers.pinned;
			needs.is_recorded |= request->needs_records;
			needs.has_breakpoint |= resource.name == breakpoints;
			if (!needs.resource.name)
				needs.resource = resource;
			needs.is_mixed |= resource.name && !same_resource(needs.resource, resource);
		}
	}
	return needs;
}

static int append_unit(group_list *list, const struct unit *unit)
{
	int err = 0;

	for (size_t i = 0; !err && i < unit->group_count; i++)
		err = vec_push(list, unit->groups[i]);
	return err;
}

/* Returns 1 if the unit runs beside what the trial holds, else 0 or an error. */
static int try_unit(struct scheduler *scheduler, const struct unit *unit, const struct needs *needs)
{
	const struct schedule_wishes *wishes = scheduler->wishes;

	/* Whoever names a number of events gets that many, and the kernel multiplexes them. */
	if (!needs->resource.name || (wishes->turn_events && !needs->has_breakpoint))
		return 1;
	for (size_t i = 0; i < unit->group_count; i++) {
		const struct plan_group *group = &scheduler->plan->groups.items[unit->groups[i]];
		size_t fitting;
		int err = fit_test_add(scheduler->fit_test, group, &fitting);

		if (err || fitting < group->count)
			return err;
	}
	return 1;
}

/* Gives each unit the resource of its lane, or makes it stand. */
static int sort_units(struct scheduler *scheduler)
{
	bool needs_one_lane = scheduler->wishes->turn_events || scheduler->budget != SIZE_MAX;
	int err = 0;

	vec_for_each(unit, &scheduler->units.list)
		needs_one_lane |= needs_of(scheduler, unit).is_mixed;

	for (size_t i = 0; err >= 0 && i < scheduler->units.list.count; i++) {
		const struct unit *unit = &scheduler->units.list.items[i];
		const struct needs needs = needs_of(scheduler, unit);
		struct resource *resource = &scheduler->resources[i];

		if (needs.descriptors && !needs.is_pinned && !needs.is_recorded)
			*resource = needs_one_lane ? (struct resource){ everything, 1 }
						   : needs.resource;
		if (resource->name)
			continue;
		err = append_unit(&scheduler->schedule->standing, unit);
		if (!err && needs.is_pinned)
			err = try_unit(scheduler, unit, &needs);
	}
	scheduler->kept = scheduler->fit_test->fds.count;
	return err < 0 ? err : 0;
}

static bool is_left_to_kernel(const struct scheduler *scheduler, struct resource resource)
{
	size_t events = 0;

	if (scheduler->wishes->sharing != HWT_SHARING_AUTO || resource.name == everything ||
	    resource.name == breakpoints)
		return false;
	for (size_t i = 0; i < scheduler->units.list.count; i++) {
		if (same_resource(scheduler->resources[i], resource))
			events += scheduler->units.list.items[i].event_count;
	}
	return events <= MOST_MULTIPLEXED;
}

/* Fills one turn after another with the units that need @resource. */
static int pack_lane(struct scheduler *scheduler, struct resource resource, struct lane *lane)
{
	const size_t wished = scheduler->wishes->turn_events;
	const size_t most_events = wished ? wished : SIZE_MAX;
	const bool is_one_turn = is_left_to_kernel(scheduler, resource);
	size_t events = 0;
	size_t descriptors = 0;

	for (size_t i = 0; i < scheduler->units.list.count; i++) {
		const struct unit *unit = &scheduler->units.list.items[i];
		int fits = lane->turns.count > 0;

		if (!same_resource(scheduler->resources[i], resource))
			continue;
		const struct needs needs = needs_of(scheduler, unit);

		scheduler->resources[i].name = NULL;
		lane->has_breakpoint |= needs.has_breakpoint;
		events += unit->event_count;
		descriptors += needs.descriptors;
		if (fits && !is_one_turn)
			fits = events <= most_events && descriptors <= scheduler->budget
				       ? try_unit(scheduler, unit, &needs)
				       : 0;
		if (!fits) {
			events = unit->event_count;
			descriptors = needs.descriptors;
			fit_test_clear(scheduler->fit_test, scheduler->kept);
			if (vec_push(&lane->turns, (group_list){ 0 }))
				return -ENOMEM;
			fits = is_one_turn ? 1 : try_unit(scheduler, unit, &needs);
		}
		if (fits < 0 || append_unit(vec_last(&lane->turns), unit))
			return -ENOMEM;
	}
	fit_test_clear(scheduler->fit_test, scheduler->kept);
	if (lane->turns.count > 1 && (lane->has_breakpoint || scheduler->budget != SIZE_MAX))
		scheduler->schedule->reopens = true;
	return 0;
}

static void free_lane(struct lane *lane)
{
	vec_for_each(turn, &lane->turns)
		vec_free(turn);
	vec_free(&lane->turns);
}

static int add_lane(struct scheduler *scheduler, struct resource resource)
{
	struct schedule *schedule = scheduler->schedule;
	struct lane lane = { 0 };
	int err = pack_lane(scheduler, resource, &lane);

	if (!err && lane.turns.count > 1) {
		if (lane.turns.count > schedule->most_turns)
			schedule->most_turns = lane.turns.count;
		err = vec_push(&schedule->lanes, lane);
		if (!err)
			return 0;
	}
	for (size_t i = 0; !err && lane.turns.count && i < lane.turns.items[0].count; i++)
		err = vec_push(&schedule->standing, lane.turns.items[0].items[i]);
	free_lane(&lane);
	return err;
}

static int make_lanes(struct scheduler *scheduler)
{
	int err = fit_test_probe(scheduler->fit_test);

	set_budget(scheduler, true);
	scheduler->schedule->lacks_descriptors = scheduler->budget != SIZE_MAX;
	if (!err && (scheduler->wishes->turn_events || scheduler->budget != SIZE_MAX))
		err = loosen_groups(scheduler);
	if (!err)
		err = units_find(&scheduler->units, scheduler->plan, scheduler->budget == SIZE_MAX);
	if (!err) {
		scheduler->resources =
			calloc(scheduler->units.list.count + 1, sizeof(*scheduler->resources));
		err = scheduler->resources ? sort_units(scheduler) : error_no_memory();
	}
	for (size_t i = 0; !err && i < scheduler->units.list.count; i++) {
		if (scheduler->resources[i].name)
			err = add_lane(scheduler, scheduler->resources[i]);
	}
	fit_test_clear(scheduler->fit_test, 0);
	units_release(&scheduler->units);
	free(scheduler->resources);
	return err;
}

static int count_all_at_once(struct schedule *schedule, const struct plan *plan)
{
	int err = 0;

	for (size_t i = 0; !err && i < plan->groups.count; i++) {
		if (i != plan->clock_group)
			err = vec_push(&schedule->standing, i);
	}
	return err;
}

/* Without these clocks a count says that it is partial, which is better than no count. */
static void afford_kind_clocks(struct scheduler *scheduler)
{
	struct plan *plan = scheduler->plan;
	size_t needed = kind_clocks_descriptors(plan) * scheduler->wishes->threads *
			(scheduler->schedule->most_turns + 1);

	for (size_t i = 0; i < plan->groups.count; i++)
		needed += descriptors_of(scheduler, i);
	needed += needed / 4 + SPARE_DESCRIPTORS;
	plan->times_kinds = process_free_descriptors(needed) >= needed;
}

int schedule_make(struct schedule *schedule, struct plan *plan, struct fit_test *fit_test,
		  const struct schedule_wishes *wishes)
{
	struct scheduler scheduler = { schedule, plan, fit_test, wishes, .budget = SIZE_MAX };
	int err;

	*schedule = (struct schedule){ 0 };
	set_budget(&scheduler, false);
	if (!wishes->has_no_turns &&
	    (wishes->sharing != HWT_SHARING_AUTO || !kernel_copes(&scheduler)))
		err = make_lanes(&scheduler);
	else
		err = count_all_at_once(schedule, plan);
	if (plan->times_kinds)
		afford_kind_clocks(&scheduler);
	return err;
}

void schedule_release(struct schedule *schedule)
{
	vec_for_each(lane, &schedule->lanes)
		free_lane(lane);
	vec_free(&schedule->lanes);
	vec_free(&schedule->standing);
}
