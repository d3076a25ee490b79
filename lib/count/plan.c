/* SPDX-License-Identifier: MIT */
#include "count/plan.h"

#include "base/match.h"
#include "event/instance.h"
#include "frame/derive.h"
#include "machine/topology.h"

enum {
	/*
	 * Software events and tracepoints are grouped so that one read() gets many. The kernel
	 * walks a group for each member that it adds, so very long ones open slowly.
	 */
	LARGEST_SOFTWARE_GROUP = 32,
	BASIC_EVENTS = ROLE_BRANCH_MISSES - ROLE_CYCLES + 1,
	FIRST_ROLE_BIT = METRIC_COUNT + 1,
};

_Static_assert(FIRST_ROLE_BIT + ROLE_METRIC <= 32, "each role of an event needs a bit");

/* A group that later events may join. */
struct joinable_group {
	size_t group;
	const struct event *first_event;
	const struct event *topdown; /* the first member that is `slots` or a metric, or NULL */
};

typedef VEC(struct joinable_group) joinable_vec;

struct planner {
	struct plan *plan;
	struct hwt_events *events;
	const struct cpuset *target;
	joinable_vec asked; /* of the user's group that is being planned */
	joinable_vec implied; /* the newest of each reason, PMU and family */
};

/* The CPUs of the target on which a PMU's events are opened. */
struct pmu_cpus {
	const struct pmu *pmu;
	bool per_package;
	struct cpuset cpus;
};

const struct pmu *plan_binding_pmu(const struct event_instance *instance)
{
	const struct pmu *pmu = instance->pmu;

	return pmu && (pmu->kind == PMU_UNCORE || pmu->is_hybrid) ? pmu : NULL;
}

static int has_cpu_of_die(struct machine *machine, const struct cpuset *cpus, int cpu)
{
	struct cpu_place place;
	int err = topology_place(machine, cpu, &place);

	for (size_t i = 0; !err && i < cpus->cpus.count; i++) {
		struct cpu_place other;

		err = topology_place(machine, cpus->cpus.items[i], &other);
		if (!err && other.package == place.package && other.die == place.die)
			return 1;
	}
	return err;
}

/* Whether the PMU counts anything of @target when it is opened on @cpu. */
static int covers_target(struct machine *machine, const struct pmu *pmu,
			 const struct cpuset *target, int cpu)
{
	struct cpuset scope = { 0 };
	int result;

	if (!pmu || !target)
		return 1;
	if (pmu->kind != PMU_UNCORE)
		return cpuset_has(&pmu->cpus, cpu);
	if (cpuset_has(target, cpu))
		return 1;
	result = pmu_scope(machine, pmu, cpu, &scope);
	if (!result)
		result = !scope.cpus.count;
	for (size_t i = 0; !result && i < scope.cpus.count; i++)
		result = cpuset_has(target, scope.cpus.items[i]);
	cpuset_free(&scope);
	return result;
}

static int fill_pmu_cpus(struct machine *machine, struct pmu_cpus *entry, const struct cpuset *from,
			 const struct cpuset *target)
{
	vec_for_each(cpu, &from->cpus) {
		const int is_wanted = covers_target(machine, entry->pmu, target, *cpu);
		int repeats = 0;

		if (is_wanted < 0)
			return is_wanted;
		if (!is_wanted)
			continue;
		if (entry->per_package)
			repeats = has_cpu_of_die(machine, &entry->cpus, *cpu);
		if (repeats < 0)
			return repeats;
		if (!repeats && cpuset_add(&entry->cpus, *cpu))
			return -ENOMEM;
	}
	return 0;
}

/* Sets *@cpus to NULL if the instance is opened on threads. */
static int find_pmu_cpus(struct planner *planner, const struct event_instance *instance,
			 const struct cpuset **cpus)
{
	const struct cpuset *target = planner->target;
	const struct pmu *pmu = plan_binding_pmu(instance);
	const bool is_uncore = pmu && pmu->kind == PMU_UNCORE;
	const struct cpuset *from = is_uncore ? &pmu->cpus : target;
	struct pmu_cpus *entry;

	*cpus = from;
	if (!from || (!instance->per_package && (!target || !pmu)))
		return 0;

	vec_for_each(earlier, &planner->plan->pmu_cpus) {
		if ((*earlier)->pmu == pmu && (*earlier)->per_package == instance->per_package) {
			*cpus = &(*earlier)->cpus;
			return 0;
		}
	}
	entry = calloc(1, sizeof(*entry));
	if (!entry || vec_push(&planner->plan->pmu_cpus, entry)) {
		free(entry);
		return error_no_memory();
	}
	entry->pmu = pmu;
	entry->per_package = instance->per_package;
	*cpus = &entry->cpus;
	return fill_pmu_cpus(&planner->events->machine, entry, from, target);
}

bool plan_takes_counter(const struct event_instance *instance)
{
	if (instance->type == PERF_TYPE_SOFTWARE || instance->type == PERF_TYPE_TRACEPOINT)
		return false;
	return instance->type == PERF_TYPE_BREAKPOINT || !instance->pmu ||
	       instance->pmu->kind != PMU_OTHER;
}

bool plan_is_topdown(const struct event_instance *instance)
{
	return instance_topdown_bit(instance);
}

bool plan_find_slots(const struct event_instance *instance, struct event_instance *slots)
{
	*slots = *instance;
	slots->config[0] = SLOTS_CONFIG;
	return instance_topdown_bit(instance) & METRIC_BITS;
}

/* Sets why the instance needs a group, and which unique member of it it would be. */
static void choose_reason(const struct event *event, const struct event_instance *instance,
			  struct plan_group *wanted)
{
	const struct event_modifiers *modifiers = &event->modifiers;

	wanted->unique_members = instance_topdown_bit(instance);
	if (event->group) {
		wanted->reason = modifiers->weak ? GROUP_WEAK : GROUP_EXPLICIT;
	} else if (wanted->unique_members) {
		wanted->reason = GROUP_TOPDOWN;
	} else if (modifiers->pinned || modifiers->exclusive) {
		wanted->reason = GROUP_SINGLE;
	} else if (instance->type == PERF_TYPE_SOFTWARE || instance->type == PERF_TYPE_TRACEPOINT) {
		wanted->reason = wanted->pmu ? GROUP_SINGLE : GROUP_SOFTWARE;
	} else if (role_family(event->role) != ROLE_NONE) {
		wanted->reason = GROUP_RATIO;
		wanted->unique_members = 1U << (FIRST_ROLE_BIT + event->role);
	}
}

static bool count_the_same_time(const struct event_modifiers *a, const struct event_modifiers *b)
{
	return a->levels == b->levels && a->not_idle == b->not_idle && a->guest == b->guest &&
	       a->host == b->host && a->pinned == b->pinned && a->exclusive == b->exclusive;
}

static bool is_compatible(const struct plan *plan, const struct joinable_group *joinable,
			  const struct event *event, const struct plan_group *wanted)
{
	const struct plan_group *group = &plan->groups.items[joinable->group];

	if (group->cpus != wanted->cpus || group->pmu != wanted->pmu ||
	    !match_equal(group->cgroup, wanted->cgroup))
		return false;
	if (event->group)
		return true;
	if (group->reason != wanted->reason)
		return false;
	if (group->reason == GROUP_RATIO &&
	    role_family(joinable->first_event->role) != role_family(event->role))
		return false;
	return group->reason == GROUP_SOFTWARE ||
	       count_the_same_time(&joinable->first_event->modifiers, &event->modifiers);
}

/* The levels that x86 tells apart. */
static unsigned int x86_levels(const struct event_modifiers *modifiers)
{
	const unsigned int both = LEVEL_USER | LEVEL_KERNEL;

	return modifiers->levels ? modifiers->levels & both : both;
}

/* The metrics are fractions of `slots`, so the kernel ignores their own exclude bits. */
static bool can_share_slots(const struct event_modifiers *a, const struct event_modifiers *b)
{
	return x86_levels(a) == x86_levels(b) && a->guest == b->guest &&
	       (!a->guest || a->host == b->host);
}

static bool has_room(const struct plan_group *group, const struct joinable_group *joinable,
		     const struct joinable_group *fresh, const struct plan_group *wanted)
{
	if (joinable->topdown && fresh->topdown &&
	    !can_share_slots(&joinable->topdown->modifiers, &fresh->topdown->modifiers))
		return false;
	return !(group->unique_members & wanted->unique_members) &&
	       (group->reason != GROUP_SOFTWARE || group->count < LARGEST_SOFTWARE_GROUP);
}

/* Sets *@group to the number of groups if a new one is needed. */
static int choose_group(struct planner *planner, const struct event *event,
			struct plan_group *wanted, size_t *group)
{
	struct plan *plan = planner->plan;
	joinable_vec *open = event->group ? &planner->asked : &planner->implied;
	const struct joinable_group fresh = { plan->groups.count, event,
					      wanted->unique_members & (SLOTS_BIT | METRIC_BITS)
						      ? event
						      : NULL };

	*group = fresh.group;
	if (wanted->reason == GROUP_SINGLE)
		return 0;
	/* Dropping those that cannot match keeps the search short with many groups or cgroups. */
	if (open->count &&
	    (event->group ? open->items[0].first_event->group != event->group
			  : !match_equal(open->items[0].first_event->cgroup, event->cgroup)))
		open->count = 0;

	vec_for_each(joinable, open) {
		if (!is_compatible(plan, joinable, event, wanted))
			continue;
		struct plan_group *candidate = &plan->groups.items[joinable->group];

		if (!has_room(candidate, joinable, &fresh, wanted)) {
			candidate->was_split = wanted->was_split = true;
			*joinable = fresh;
		}
		if (!joinable->topdown)
			joinable->topdown = fresh.topdown;
		*group = joinable->group;
		return 0;
	}
	return vec_push(open, fresh);
}

static int add_counter(struct planner *planner, size_t index, const struct event_instance *instance)
{
	const struct event *event = &planner->events->list.items[index];
	struct plan *plan = planner->plan;
	struct plan_group wanted = { .pmu = plan_binding_pmu(instance), .cgroup = event->cgroup };
	size_t group;
	int err;

	if (event->cgroup && !planner->target)
		return error_set(EINVAL, "%s is bound to a cgroup, so its target must be CPUs",
				 event->name);
	choose_reason(event, instance, &wanted);
	err = find_pmu_cpus(planner, instance, &wanted.cpus);
	if (!err)
		err = choose_group(planner, event, &wanted, &group);
	if (!err && group == plan->groups.count)
		err = vec_push(&plan->groups, wanted);
	if (err)
		return err;
	plan->groups.items[group].count++;
	plan->groups.items[group].unique_members |= wanted.unique_members;
	return vec_push(&plan->counters, (struct plan_counter){ index, event, instance, group });
}

static int add_helper(struct plan *plan, size_t group, const struct event *event,
		      const struct event_instance *instance)
{
	struct {
		struct event event;
		struct event_instance instance;
	} *helper = arena_alloc(&plan->arena, sizeof(*helper));

	if (!helper)
		return -ENOMEM;
	helper->event = *event;
	helper->instance = *instance;
	plan->groups.items[group].count++;
	return vec_push(&plan->counters, (struct plan_counter){ SIZE_MAX, &helper->event,
								&helper->instance, group });
}

/* The kernel refuses a top-down metric whose leader is not `slots`. */
static int add_slots(struct plan *plan)
{
	for (size_t i = 0; i < plan->asked_count; i++) {
		const struct plan_counter metric = plan->counters.items[i];
		struct plan_group *group =
			metric.instance ? &plan->groups.items[metric.group] : NULL;
		struct event_instance instance;
		struct event event;

		if (!group || (group->unique_members & SLOTS_BIT) ||
		    !plan_find_slots(metric.instance, &instance))
			continue;
		event = *metric.spec;
		event.name = "slots";
		group->unique_members |= SLOTS_BIT;
		if (add_helper(plan, metric.group, &event, &instance))
			return -ENOMEM;
	}
	return 0;
}

static int add_clock(struct plan *plan, const struct cpuset *cpus)
{
	const struct event event = { .name = "dummy", .unit = "", .modifiers.levels = LEVEL_USER };
	const struct event_instance instance = { .type = PERF_TYPE_SOFTWARE,
						 .config = { PERF_COUNT_SW_DUMMY } };

	plan->clock_group = plan->groups.count;
	if (vec_push(&plan->groups, (struct plan_group){ .cpus = cpus }))
		return -ENOMEM;
	return add_helper(plan, plan->clock_group, &event, &instance);
}

/* `slots` leads, the top-down metrics follow, and the other members keep their order. */
enum member_rank {
	RANK_SLOTS,
	RANK_METRIC,
	RANK_OTHER,
};

static enum member_rank rank_of(const struct plan_group *group,
				const struct event_instance *instance)
{
	const uint32_t bit =
		group->unique_members & METRIC_BITS ? instance_topdown_bit(instance) : 0;

	if (!bit)
		return RANK_OTHER;
	return bit == SLOTS_BIT ? RANK_SLOTS : RANK_METRIC;
}

static int list_members(struct plan *plan)
{
	size_t total = 0;

	vec_for_each(group, &plan->groups) {
		if (group->count > plan->largest_group)
			plan->largest_group = group->count;
		group->first = total;
		total += group->count;
		group->count = 0;
	}
	if (vec_reserve(&plan->members, total))
		return -ENOMEM;
	plan->members.count = total;

	for (enum member_rank rank = RANK_SLOTS; rank <= RANK_OTHER; rank++) {
		for (size_t i = 0; i < plan->counters.count; i++) {
			const struct plan_counter *counter = &plan->counters.items[i];
			struct plan_group *group =
				counter->instance ? &plan->groups.items[counter->group] : NULL;

			if (!group || rank_of(group, counter->instance) != rank)
				continue;
			plan->members.items[group->first + group->count++] = i;
			group->unsplittable_count += rank != RANK_OTHER;
		}
	}
	return 0;
}

kind_set plan_core_kind(const struct plan *plan, const struct pmu *pmu)
{
	for (size_t i = 0; i < plan->core_pmus.count; i++) {
		if (plan->core_pmus.items[i] == pmu)
			return (kind_set)(1U << i);
	}
	return 0;
}

static bool is_hybrid(const struct event_instance *instance)
{
	return instance && instance->pmu && instance->pmu->is_hybrid;
}

/* Every kind of core counts these four, and has the counters for them all at once. */
static bool is_basic(const struct plan *plan, const struct event *event)
{
	return event->role >= ROLE_CYCLES && event->role <= ROLE_BRANCH_MISSES &&
	       event->instance_count == plan->core_pmus.count;
}

static int find_core_pmus(struct plan *plan, struct machine *machine)
{
	const struct pmu *pmus;
	size_t hybrid_count = 0;
	size_t count;
	int err;

	vec_for_each(counter, &plan->counters)
		hybrid_count += is_hybrid(counter->instance);
	if (!hybrid_count)
		return 0;
	err = pmu_all(machine, &pmus, &count);
	for (size_t i = 0; !err && i < count; i++) {
		if (pmus[i].is_hybrid && !pmus[i].is_offline)
			err = vec_push(&plan->core_pmus, &pmus[i]);
	}

	plan->has_core_clocks = hybrid_count > BASIC_EVENTS * plan->core_pmus.count;
	vec_for_each(counter, &plan->counters)
		plan->has_core_clocks |=
			is_hybrid(counter->instance) && !is_basic(plan, counter->spec);
	/* An exclusive group does not run beside a clock that is bound to its PMU. */
	vec_for_each(counter, &plan->counters)
		plan->has_core_clocks &= !counter->spec->modifiers.exclusive;
	return err;
}

int plan_make(struct plan *plan, struct hwt_events *events, const struct cpuset *cpus)
{
	struct planner planner = { .plan = plan, .events = events, .target = cpus };
	int err = 0;

	*plan = (struct plan){ 0 };
	if (events->omits_uncore)
		events_omit_uncore(events);
	for (size_t index = 0; !err && index < events->list.count; index++) {
		const struct event *event = &events->list.items[index];

		plan->has_pinned |= event->modifiers.pinned;
		if (event->kind != EVENT_COUNTER)
			err = vec_push(&plan->counters,
				       (struct plan_counter){ index, event, NULL, PLAN_NO_GROUP });
		for (size_t i = 0; !err && i < event->instance_count; i++)
			err = add_counter(&planner, index, &event->instances[i]);
	}
	vec_free(&planner.asked);
	vec_free(&planner.implied);
	plan->asked_count = plan->counters.count;

	if (!err)
		err = find_core_pmus(plan, &events->machine);
	if (!err)
		err = add_slots(plan);
	if (!err)
		err = add_clock(plan, cpus);
	return err ? err : list_members(plan);
}

static int split_before(struct plan *plan, size_t counter)
{
	const size_t group = plan->counters.items[counter].group;
	struct plan_group rest = plan->groups.items[group];
	size_t position = 0;

	while (plan_member(plan, &rest, position) != counter)
		position++;
	if (!position || position < rest.unsplittable_count)
		return 0;

	rest.first += position;
	rest.count -= position;
	rest.unsplittable_count = 0;
	if (vec_push(&plan->groups, rest))
		return -ENOMEM;
	plan->groups.items[group].count = position;
	for (size_t i = 0; i < rest.count; i++)
		plan->counters.items[plan_member(plan, &rest, i)].group = plan->groups.count - 1;
	return 0;
}

int plan_split_group(struct plan *plan, size_t group, size_t position)
{
	const struct plan_counter *counters = plan->counters.items;
	size_t counter = plan_member(plan, &plan->groups.items[group], position);
	const size_t event = counters[counter].event;
	int err = 0;

	while (counter && counters[counter - 1].event == event)
		counter--;
	for (; !err && counter < plan->asked_count && counters[counter].event == event; counter++)
		err = split_before(plan, counter);
	return err;
}

void plan_release(struct plan *plan)
{
	vec_for_each(entry, &plan->pmu_cpus) {
		cpuset_free(&(*entry)->cpus);
		free(*entry);
	}
	vec_free(&plan->pmu_cpus);
	arena_free(&plan->arena);
	vec_free(&plan->counters);
	vec_free(&plan->groups);
	vec_free(&plan->members);
	vec_free(&plan->core_pmus);
}
