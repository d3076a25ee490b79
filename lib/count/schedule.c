/* SPDX-License-Identifier: MIT */
#include "count/schedule.h"

#include <string.h>

#include "count/group_set.h"
#include "frame/evaluation.h"
#include "machine/process.h"

#define NO_LINK SIZE_MAX

/* A union-find forest of the plan's groups. Each tree becomes one struct linked_groups. */
struct link_node {
	size_t parent;
	size_t linked; /* of a root: its position in the result */
};

static struct link_node *root_of(struct link_node *nodes, size_t group)
{
	while (nodes[group].parent != group)
		group = nodes[group].parent = nodes[nodes[group].parent].parent;
	return &nodes[group];
}

static bool continues_event(const struct plan *plan, size_t counter)
{
	return counter &&
	       plan->counters.items[counter - 1].event == plan->counters.items[counter].event;
}

/* The group of the event at @index, if that group needs no counter. */
static size_t find_free_group(const struct plan *plan, size_t index)
{
	const struct plan_counter *counter;
	size_t low = 0;

	for (size_t high = plan->asked_count; low < high;) {
		const size_t middle = low + (high - low) / 2;

		if (plan->counters.items[middle].event < index)
			low = middle + 1;
		else
			high = middle;
	}
	counter = &plan->counters.items[low];
	if (!counter->instance || plan_takes_counter(counter->instance) || counter->spec->group)
		return PLAN_NO_GROUP;
	return counter->group;
}

/* The inputs that compete for counters are in a group already. */
static void join_inputs(const struct plan *plan, const struct formula *formula,
			struct link_node *nodes)
{
	size_t first = PLAN_NO_GROUP;

	for (size_t i = 0; i < formula->input_count; i++) {
		const size_t group = find_free_group(plan, formula->inputs[i].index);

		if (first == PLAN_NO_GROUP)
			first = group;
		else if (group != PLAN_NO_GROUP)
			root_of(nodes, group)->parent = root_of(nodes, first)->parent;
	}
}

static void join_groups(const struct plan *plan, bool keeps_metrics, struct link_node *nodes)
{
	const struct plan_counter *counters = plan->counters.items;

	for (size_t i = 0; i < plan->groups.count; i++)
		nodes[i] = (struct link_node){ i, NO_LINK };
	for (size_t i = 0; i < plan->asked_count; i++) {
		if (continues_event(plan, i))
			root_of(nodes, counters[i].group)->parent =
				root_of(nodes, counters[i - 1].group)->parent;
		for (const struct formula *formula = counters[i].spec->formula;
		     keeps_metrics && formula; formula = formula->next)
			join_inputs(plan, formula, nodes);
	}
}

static int number_links(linked_groups_vec *links, const struct plan *plan, struct link_node *nodes)
{
	const struct plan_counter *counters = plan->counters.items;

	for (size_t i = 0; i < plan->asked_count; i++) {
		struct link_node *root;

		if (!counters[i].instance || continues_event(plan, i))
			continue;
		root = root_of(nodes, counters[i].group);
		if (root->linked == NO_LINK) {
			root->linked = links->count;
			if (vec_push(links, (struct linked_groups){ 0 }))
				return -ENOMEM;
		}
		links->items[root->linked].event_count++;
	}
	return 0;
}

int linked_groups_find(linked_groups_vec *links, const struct plan *plan, bool keeps_metrics)
{
	struct link_node *nodes = calloc(plan->groups.count, sizeof(*nodes));
	int err;

	*links = (linked_groups_vec){ 0 };
	if (!nodes)
		return error_no_memory();
	join_groups(plan, keeps_metrics, nodes);
	err = number_links(links, plan, nodes);
	for (size_t i = 0; !err && i < plan->groups.count; i++) {
		if (i != plan->clock_group)
			err = vec_push(&links->items[root_of(nodes, i)->linked].groups, i);
	}
	free(nodes);
	return err;
}

void linked_groups_release(linked_groups_vec *links)
{
	vec_for_each(linked, links)
		vec_free(&linked->groups);
	vec_free(links);
}

enum {
	/* Every CPU has this many. A breakpoint holds one from its open to its close. */
	MIN_DEBUG_REGISTERS = 2,
	/* The kernel multiplexes by one group a tick, so it would need seconds for more. */
	MOST_MULTIPLEXED = 256,
	/* For our timers, rings and the like, and for the caller's output. */
	SPARE_DESCRIPTORS = 16,
};

/* What linked groups compete for. */
struct counter_resource {
	const char *name; /* a family of PMUs, or NULL if it needs no counter */
	size_t length;
};

static const char breakpoints[] = "breakpoint";
static const char everything[] = "*";

struct scheduler {
	struct schedule *schedule;
	struct plan *plan;
	struct fit_test *fit_test;
	const struct schedule_options *options;
	size_t budget; /* of descriptors; SIZE_MAX unless they are short */
	linked_groups_vec links;
	struct counter_resource *resources; /* for each of `links`; cleared once scheduled */
	size_t kept; /* the fit test's descriptors of pinned groups, which stay for every slice */
};

size_t schedule_descriptors(const struct plan_group *group, size_t threads)
{
	return group->count * (group->cpus ? group->cpus->cpus.count : threads);
}

static const struct counter_request *request_at(const struct scheduler *scheduler, size_t group,
						size_t position)
{
	const struct plan *plan = scheduler->plan;

	return &scheduler->fit_test->opener
			->requests[plan_member(plan, &plan->groups.items[group], position)];
}

static bool can_count(const struct counter_request *request)
{
	return status_has_value(request->info->caveat.status);
}

static size_t descriptors_of(const struct scheduler *scheduler, size_t group)
{
	struct plan_group countable = scheduler->plan->groups.items[group];
	const size_t count = countable.count;

	for (size_t i = 0; i < count; i++)
		countable.count -= !can_count(request_at(scheduler, group, i));
	return schedule_descriptors(&countable, scheduler->options->threads);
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
static bool kernel_can_multiplex(const struct scheduler *scheduler)
{
	const struct plan *plan = scheduler->plan;
	size_t breakpoint_count = 0;
	size_t hardware_count = 0;

	for (size_t i = 0; i < plan->asked_count; i++) {
		const struct event_instance *instance = plan->counters.items[i].instance;

		if (instance && instance == plan->counters.items[i].spec->instances) {
			breakpoint_count += instance->type == PERF_TYPE_BREAKPOINT;
			hardware_count += plan_takes_counter(instance);
		}
	}
	return scheduler->budget == SIZE_MAX && breakpoint_count <= MIN_DEBUG_REGISTERS &&
	       hardware_count <= MOST_MULTIPLEXED;
}

/* Splits the groups that the user did not write, where they would make a time slice too large. */
static int split_implicit_groups(struct scheduler *scheduler)
{
	const size_t most = scheduler->options->turn_events;
	struct plan *plan = scheduler->plan;
	int err = 0;

	for (size_t i = 0; !err && i < plan->groups.count; i++) {
		const struct plan_group *group = &plan->groups.items[i];
		const size_t unsplittable_count =
			group->unsplittable_count ? group->unsplittable_count : 1;

		if (group->count <= unsplittable_count || group->reason == GROUP_EXPLICIT)
			continue;
		if (group->reason == GROUP_SOFTWARE ||
		    descriptors_of(scheduler, i) > scheduler->budget)
			err = plan_split_group(plan, i, unsplittable_count);
		else if (most && group->count > most)
			err = plan_split_group(
				plan, i, most > unsplittable_count ? most : unsplittable_count);
	}
	return err;
}

static struct counter_resource resource_of(const struct event_instance *instance)
{
	const char *name = instance->type == PERF_TYPE_BREAKPOINT ? breakpoints : "cpu";

	if (!plan_takes_counter(instance))
		return (struct counter_resource){ 0 };
	if (instance->pmu && instance->pmu->kind == PMU_UNCORE)
		return (struct counter_resource){ instance->pmu->name,
						  pmu_family_length(instance->pmu->name) };
	return (struct counter_resource){ name, strlen(name) };
}

static bool same_resource(struct counter_resource a, struct counter_resource b)
{
	return a.name && b.name && a.length == b.length && !memcmp(a.name, b.name, a.length);
}

/* What the members of linked groups need. */
struct group_needs {
	struct counter_resource resource;
	size_t descriptors;
	bool is_mixed; /* it needs other resources too */
	bool has_breakpoint;
	bool is_pinned;
	bool from_switch_records; /* which cannot be divided into time slices */
};

static struct group_needs needs_of(const struct scheduler *scheduler,
				   const struct linked_groups *linked)
{
	struct group_needs needs = { 0 };

	vec_for_each(group, &linked->groups) {
		needs.descriptors += descriptors_of(scheduler, *group);
		for (size_t i = 0; i < scheduler->plan->groups.items[*group].count; i++) {
			const struct counter_request *request = request_at(scheduler, *group, i);
			const struct counter_resource resource = resource_of(request->instance);

			if (!can_count(request))
				continue;
			needs.is_pinned |=
				request->event->modifiers.pinned || request->event->takes_no_turns;
			needs.from_switch_records |= request->needs_switch_records;
			needs.has_breakpoint |= resource.name == breakpoints;
			if (!needs.resource.name)
				needs.resource = resource;
			needs.is_mixed |= resource.name && !same_resource(needs.resource, resource);
		}
	}
	return needs;
}

static int append_groups(group_list *list, const group_list *groups)
{
	int err = 0;

	for (size_t i = 0; !err && i < groups->count; i++)
		err = vec_push(list, groups->items[i]);
	return err;
}

/* Returns 1 if the groups run beside those in the fit test, else 0 or an error. */
static int try_linked(struct scheduler *scheduler, const struct linked_groups *linked,
		      const struct group_needs *needs)
{
	const struct schedule_options *options = scheduler->options;

	/* With turn_events, a slice gets that many events, and the kernel multiplexes them. */
	if (!needs->resource.name || (options->turn_events && !needs->has_breakpoint))
		return 1;
	for (size_t i = 0; i < linked->groups.count; i++) {
		const struct plan_group *group =
			&scheduler->plan->groups.items[linked->groups.items[i]];
		size_t fitting;
		int err = fit_test_add(scheduler->fit_test, group, &fitting);

		if (err || fitting < group->count)
			return err;
	}
	return 1;
}

/* Gives linked groups the resource that they compete for, or adds them to always_on. */
static int assign_resources(struct scheduler *scheduler)
{
	bool needs_one_set = scheduler->options->turn_events || scheduler->budget != SIZE_MAX;
	int err = 0;

	for (size_t i = 0; i < scheduler->links.count; i++)
		needs_one_set |= needs_of(scheduler, &scheduler->links.items[i]).is_mixed;

	for (size_t i = 0; err >= 0 && i < scheduler->links.count; i++) {
		const struct linked_groups *linked = &scheduler->links.items[i];
		const struct group_needs needs = needs_of(scheduler, linked);
		struct counter_resource *resource = &scheduler->resources[i];

		if (needs.descriptors && !needs.is_pinned && !needs.from_switch_records)
			*resource = needs_one_set ? (struct counter_resource){ everything, 1 }
						  : needs.resource;
		if (resource->name)
			continue;
		err = append_groups(&scheduler->schedule->always_on, &linked->groups);
		if (!err && needs.is_pinned)
			err = try_linked(scheduler, linked, &needs);
	}
	scheduler->kept = scheduler->fit_test->fds.count;
	return err < 0 ? err : 0;
}

static bool is_left_to_kernel(const struct scheduler *scheduler, struct counter_resource resource)
{
	size_t events = 0;

	if (scheduler->options->sharing != HWT_SHARING_AUTO || resource.name == everything ||
	    resource.name == breakpoints)
		return false;
	for (size_t i = 0; i < scheduler->links.count; i++) {
		if (same_resource(scheduler->resources[i], resource))
			events += scheduler->links.items[i].event_count;
	}
	return events <= MOST_MULTIPLEXED;
}

/* Fills one time slice after another with the groups that need @resource. */
static int pack_slices(struct scheduler *scheduler, struct counter_resource resource,
		       struct contention_set *contention)
{
	const size_t limit = scheduler->options->turn_events;
	const size_t most_events = limit ? limit : SIZE_MAX;
	const bool is_one_slice = is_left_to_kernel(scheduler, resource);
	size_t events = 0;
	size_t descriptors = 0;

	for (size_t i = 0; i < scheduler->links.count; i++) {
		const struct linked_groups *linked = &scheduler->links.items[i];
		int fits = contention->slices.count > 0;

		if (!same_resource(scheduler->resources[i], resource))
			continue;
		const struct group_needs needs = needs_of(scheduler, linked);

		scheduler->resources[i].name = NULL;
		contention->has_breakpoint |= needs.has_breakpoint;
		events += linked->event_count;
		descriptors += needs.descriptors;
		if (fits && !is_one_slice)
			fits = events <= most_events && descriptors <= scheduler->budget
				       ? try_linked(scheduler, linked, &needs)
				       : 0;
		if (!fits) {
			events = linked->event_count;
			descriptors = needs.descriptors;
			fit_test_clear(scheduler->fit_test, scheduler->kept);
			if (vec_push(&contention->slices, (group_list){ 0 }))
				return -ENOMEM;
			fits = is_one_slice ? 1 : try_linked(scheduler, linked, &needs);
		}
		if (fits < 0 || append_groups(vec_last(&contention->slices), &linked->groups))
			return -ENOMEM;
	}
	fit_test_clear(scheduler->fit_test, scheduler->kept);
	if (contention->slices.count > 1 &&
	    (contention->has_breakpoint || scheduler->budget != SIZE_MAX))
		scheduler->schedule->reopens = true;
	return 0;
}

static void free_contention_set(struct contention_set *contention)
{
	vec_for_each(slice, &contention->slices)
		vec_free(slice);
	vec_free(&contention->slices);
}

static int add_contention_set(struct scheduler *scheduler, struct counter_resource resource)
{
	struct schedule *schedule = scheduler->schedule;
	struct contention_set contention = { 0 };
	int err = pack_slices(scheduler, resource, &contention);

	if (!err && contention.slices.count > 1) {
		if (contention.slices.count > schedule->max_slices)
			schedule->max_slices = contention.slices.count;
		err = vec_push(&schedule->contention_sets, contention);
		if (!err)
			return 0;
	}
	if (!err && contention.slices.count)
		err = append_groups(&schedule->always_on, contention.slices.items);
	free_contention_set(&contention);
	return err;
}

static int make_contention_sets(struct scheduler *scheduler)
{
	int err = fit_test_open_each(scheduler->fit_test);

	set_budget(scheduler, true);
	scheduler->schedule->lacks_descriptors = scheduler->budget != SIZE_MAX;
	if (!err && (scheduler->options->turn_events || scheduler->budget != SIZE_MAX))
		err = split_implicit_groups(scheduler);
	if (!err)
		err = linked_groups_find(&scheduler->links, scheduler->plan,
					 scheduler->budget == SIZE_MAX);
	if (!err) {
		scheduler->resources =
			calloc(scheduler->links.count + 1, sizeof(*scheduler->resources));
		err = scheduler->resources ? assign_resources(scheduler) : error_no_memory();
	}
	for (size_t i = 0; !err && i < scheduler->links.count; i++) {
		if (scheduler->resources[i].name)
			err = add_contention_set(scheduler, scheduler->resources[i]);
	}
	fit_test_clear(scheduler->fit_test, 0);
	linked_groups_release(&scheduler->links);
	free(scheduler->resources);
	return err;
}

static int count_all_at_once(struct schedule *schedule, const struct plan *plan)
{
	int err = 0;

	for (size_t i = 0; !err && i < plan->groups.count; i++) {
		if (i != plan->clock_group)
			err = vec_push(&schedule->always_on, i);
	}
	return err;
}

/* Does without the core clocks if descriptors are short: a partial count is better than none. */
static void check_core_clock_descriptors(struct scheduler *scheduler)
{
	struct plan *plan = scheduler->plan;
	size_t needed = core_clocks_count_descriptors(plan) * scheduler->options->threads *
			(scheduler->schedule->max_slices + 1);

	for (size_t i = 0; i < plan->groups.count; i++)
		needed += descriptors_of(scheduler, i);
	needed += needed / 4 + SPARE_DESCRIPTORS;
	plan->has_core_clocks = process_free_descriptors(needed) >= needed;
}

int schedule_make(struct schedule *schedule, struct plan *plan, struct fit_test *fit_test,
		  const struct schedule_options *options)
{
	struct scheduler scheduler = { schedule, plan, fit_test, options, .budget = SIZE_MAX };
	int err;

	*schedule = (struct schedule){ 0 };
	set_budget(&scheduler, false);
	if (!options->has_no_slices &&
	    (options->sharing != HWT_SHARING_AUTO || !kernel_can_multiplex(&scheduler)))
		err = make_contention_sets(&scheduler);
	else
		err = count_all_at_once(schedule, plan);
	if (plan->has_core_clocks)
		check_core_clock_descriptors(&scheduler);
	return err;
}

/*
 * Time slices are scaled by the clock, and a pinned group is checked against it. It also shows that
 * a CPU is online, which groups that are bound to cgroups cannot.
 */
static bool needs_clock(const struct schedule *schedule, const struct plan *plan, size_t runs)
{
	bool is_needed = plan->has_pinned || (runs == 1 && schedule->contention_sets.count);

	vec_for_each(group, &plan->groups)
		is_needed |= group->cgroup != NULL;
	return is_needed;
}

int schedule_list_run(const struct schedule *schedule, const struct plan *plan, size_t run,
		      size_t runs, group_list *groups)
{
	int err = 0;

	groups->count = 0;
	if (needs_clock(schedule, plan, runs))
		err = vec_push(groups, plan->clock_group);
	if (!err && run + 1 == runs)
		err = append_groups(groups, &schedule->always_on);
	vec_for_each(contention, &schedule->contention_sets) {
		const size_t first_run = runs - contention->slices.count;

		if (!err && runs > 1 && run >= first_run)
			err = append_groups(groups, &contention->slices.items[run - first_run]);
	}
	return err;
}

void schedule_release(struct schedule *schedule)
{
	vec_for_each(contention, &schedule->contention_sets)
		free_contention_set(contention);
	vec_free(&schedule->contention_sets);
	vec_free(&schedule->always_on);
}
