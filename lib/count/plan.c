/* SPDX-License-Identifier: MIT */
#include "count/plan.h"

#include <string.h>

#include "frame/derive.h"

enum {
	/* The kernel walks a group for each member that it adds, so very long ones open slowly. */
	LARGEST_SOFTWARE_GROUP = 32,
	BASIC_EVENTS = ROLE_BRANCH_MISSES - ROLE_CYCLES + 1,

	/* Intel's pseudo-events: the slots, and their shares, which the kernel reads with them. */
	SLOTS_CONFIG = 0x400,
	FIRST_SHARE_CONFIG = 0x8000,
	SHARE_STEP = 0x100,
	SHARE_COUNT = 8,
	SLOTS_SEAT = 1 << SHARE_COUNT,
	SHARE_SEATS = SLOTS_SEAT - 1,
	FIRST_ROLE_SEAT = SHARE_COUNT + 1,
};

_Static_assert(FIRST_ROLE_SEAT + ROLE_COUNT <= 32, "each role needs a seat");

/* A group that later events may join. */
struct vacancy {
	size_t group;
	const struct event *founder;
	const struct event *topdown; /* the first member that is slots or a share, or NULL */
};

typedef VEC(struct vacancy) vacancy_vec;

struct planner {
	struct plan *plan;
	struct hwt_events *events;
	const struct cpuset *target;
	vacancy_vec asked; /* of the user's group that is being planned */
	vacancy_vec implied; /* the newest of each sort */
};

bool plan_takes_counter(const struct event_instance *instance)
{
	if (instance->type == PERF_TYPE_SOFTWARE || instance->type == PERF_TYPE_TRACEPOINT)
		return false;
	return instance->type == PERF_TYPE_BREAKPOINT || !instance->pmu ||
	       instance->pmu->kind != PMU_OTHER;
}

/* 0 unless the instance is `slots` or one of its shares. */
static uint32_t topdown_seat(const struct event_instance *instance)
{
	const uint64_t config = instance->config[0];
	const uint64_t share = (config - FIRST_SHARE_CONFIG) / SHARE_STEP;
	const struct pmu_alias *slots = NULL;

	if (config != SLOTS_CONFIG && (config % SHARE_STEP || share >= SHARE_COUNT))
		return 0;
	if (!instance->pmu || instance->pmu->kind != PMU_CORE ||
	    pmu_find_alias(instance->pmu, "slots", &slots) || !slots)
		return 0;
	return config == SLOTS_CONFIG ? SLOTS_SEAT : 1U << share;
}

bool plan_is_topdown(const struct event_instance *instance)
{
	return topdown_seat(instance);
}

bool plan_find_slots(const struct event_instance *instance, struct event_instance *slots)
{
	*slots = *instance;
	slots->config[0] = SLOTS_CONFIG;
	return topdown_seat(instance) & SHARE_SEATS;
}

/* Sets the bond of the group that the instance looks for, and the seat that it takes there. */
static void choose_bond(const struct event *event, const struct event_instance *instance,
			struct plan_group *wanted)
{
	const struct event_modifiers *modifiers = &event->modifiers;

	wanted->seats = topdown_seat(instance);
	if (event->group) {
		wanted->bond = modifiers->weak ? BOND_WEAK : BOND_ASKED;
	} else if (wanted->seats) {
		wanted->bond = BOND_TOPDOWN;
	} else if (modifiers->pinned || modifiers->exclusive) {
		wanted->bond = BOND_NONE;
	} else if (instance->type == PERF_TYPE_SOFTWARE || instance->type == PERF_TYPE_TRACEPOINT) {
		wanted->bond = wanted->pmu ? BOND_NONE : BOND_SOFTWARE;
	} else if (role_family(event->role) != ROLE_NONE) {
		wanted->bond = BOND_RATIO;
		wanted->seats = 1U << (FIRST_ROLE_SEAT + event->role);
	}
}

static bool same_cgroup(const char *a, const char *b)
{
	return a && b ? !strcmp(a, b) : a == b;
}

static bool count_the_same_time(const struct event_modifiers *a, const struct event_modifiers *b)
{
	return a->levels == b->levels && a->not_idle == b->not_idle && a->guest == b->guest &&
	       a->host == b->host && a->pinned == b->pinned && a->exclusive == b->exclusive;
}

static bool is_same_sort(const struct plan *plan, const struct vacancy *vacancy,
			 const struct event *event, const struct plan_group *wanted)
{
	const struct plan_group *group = &plan->groups.items[vacancy->group];

	if (group->cpus != wanted->cpus || group->pmu != wanted->pmu ||
	    !same_cgroup(group->cgroup, wanted->cgroup))
		return false;
	if (event->group)
		return true;
	if (group->bond != wanted->bond)
		return false;
	if (group->bond == BOND_RATIO &&
	    role_family(vacancy->founder->role) != role_family(event->role))
		return false;
	return group->bond == BOND_SOFTWARE ||
	       count_the_same_time(&vacancy->founder->modifiers, &event->modifiers);
}

/* The levels that x86 tells apart. */
static unsigned int x86_levels(const struct event_modifiers *modifiers)
{
	const unsigned int both = LEVEL_USER | LEVEL_KERNEL;

	return modifiers->levels ? modifiers->levels & both : both;
}

/* The CPU divides up whatever `slots` counts, so the kernel ignores a share's own exclude bits. */
static bool can_share_slots(const struct event_modifiers *a, const struct event_modifiers *b)
{
	return x86_levels(a) == x86_levels(b) && a->guest == b->guest &&
	       (!a->guest || a->host == b->host);
}

static bool has_room(const struct plan_group *group, const struct vacancy *vacancy,
		     const struct vacancy *fresh, const struct plan_group *wanted)
{
	if (vacancy->topdown && fresh->topdown &&
	    !can_share_slots(&vacancy->topdown->modifiers, &fresh->topdown->modifiers))
		return false;
	return !(group->seats & wanted->seats) &&
	       (group->bond != BOND_SOFTWARE || group->count < LARGEST_SOFTWARE_GROUP);
}

/* Sets *@group to the number of groups if a new one is needed. */
static int choose_group(struct planner *planner, const struct event *event,
			struct plan_group *wanted, size_t *group)
{
	struct plan *plan = planner->plan;
	vacancy_vec *open = event->group ? &planner->asked : &planner->implied;
	const struct vacancy fresh = { plan->groups.count, event,
				       wanted->seats & (SLOTS_SEAT | SHARE_SEATS) ? event : NULL };

	*group = fresh.group;
	if (wanted->bond == BOND_NONE)
		return 0;
	/* Forgetting keeps the search short, however many groups and cgroups there are. */
	if (open->count &&
	    (event->group ? open->items[0].founder->group != event->group
			  : !same_cgroup(open->items[0].founder->cgroup, event->cgroup)))
		open->count = 0;

	vec_for_each(vacancy, open) {
		if (!is_same_sort(plan, vacancy, event, wanted))
			continue;
		struct plan_group *candidate = &plan->groups.items[vacancy->group];

		if (!has_room(candidate, vacancy, &fresh, wanted)) {
			candidate->is_part = wanted->is_part = true;
			*vacancy = fresh;
		}
		if (!vacancy->topdown)
			vacancy->topdown = fresh.topdown;
		*group = vacancy->group;
		return 0;
	}
	return vec_push(open, fresh);
}

static int add_counter(struct planner *planner, size_t index, const struct event_instance *instance)
{
	const struct event *event = &planner->events->list.items[index];
	struct plan *plan = planner->plan;
	struct plan_group wanted = { .pmu = reach_binding_pmu(instance), .cgroup = event->cgroup };
	size_t group;
	int err;

	if (event->cgroup && !planner->target)
		return error_set(EINVAL, "%s is bound to a cgroup, so its target must be CPUs",
				 event->name);
	choose_bond(event, instance, &wanted);
	err = reach_find(&plan->reaches, &planner->events->machine, planner->target, instance,
			 &wanted.cpus);
	if (!err)
		err = choose_group(planner, event, &wanted, &group);
	if (!err && group == plan->groups.count)
		err = vec_push(&plan->groups, wanted);
	if (err)
		return err;
	plan->groups.items[group].count++;
	plan->groups.items[group].seats |= wanted.seats;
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

/* The kernel refuses a share whose leader is not `slots`. */
static int add_slots(struct plan *plan)
{
	for (size_t i = 0; i < plan->asked_count; i++) {
		const struct plan_counter share = plan->counters.items[i];
		struct plan_group *group = share.instance ? &plan->groups.items[share.group] : NULL;
		struct event_instance instance;
		struct event event;

		if (!group || (group->seats & SLOTS_SEAT) ||
		    !plan_find_slots(share.instance, &instance))
			continue;
		event = *share.spec;
		event.name = "slots";
		group->seats |= SLOTS_SEAT;
		if (add_helper(plan, share.group, &event, &instance))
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

/* `slots` leads, its shares follow, and the other members keep their order after them. */
enum rank {
	RANK_SLOTS,
	RANK_SHARE,
	RANK_OTHER,
};

static enum rank rank_of(const struct plan_group *group, const struct event_instance *instance)
{
	const uint32_t seat = group->seats & SHARE_SEATS ? topdown_seat(instance) : 0;

	if (!seat)
		return RANK_OTHER;
	return seat == SLOTS_SEAT ? RANK_SLOTS : RANK_SHARE;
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

	for (enum rank rank = RANK_SLOTS; rank <= RANK_OTHER; rank++) {
		for (size_t i = 0; i < plan->counters.count; i++) {
			const struct plan_counter *counter = &plan->counters.items[i];
			struct plan_group *group =
				counter->instance ? &plan->groups.items[counter->group] : NULL;

			if (!group || rank_of(group, counter->instance) != rank)
				continue;
			plan->members.items[group->first + group->count++] = i;
			group->welded += rank != RANK_OTHER;
		}
	}
	return 0;
}

kind_set plan_kind_of(const struct plan *plan, const struct pmu *pmu)
{
	for (size_t i = 0; i < plan->kinds.count; i++) {
		if (plan->kinds.items[i] == pmu)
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
	       event->instance_count == plan->kinds.count;
}

static int find_kinds(struct plan *plan, struct machine *machine)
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
			err = vec_push(&plan->kinds, &pmus[i]);
	}

	plan->times_kinds = hybrid_count > BASIC_EVENTS * plan->kinds.count;
	vec_for_each(counter, &plan->counters)
		plan->times_kinds |= is_hybrid(counter->instance) && !is_basic(plan, counter->spec);
	/* An exclusive group does not run beside a clock that is bound to its PMU. */
	vec_for_each(counter, &plan->counters)
		plan->times_kinds &= !counter->spec->modifiers.exclusive;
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
		err = find_kinds(plan, &events->machine);
	if (!err)
		err = add_slots(plan);
	if (!err)
		err = add_clock(plan, cpus);
	return err ? err : list_members(plan);
}

static int cut_before(struct plan *plan, size_t counter)
{
	const size_t group = plan->counters.items[counter].group;
	struct plan_group rest = plan->groups.items[group];
	size_t position = 0;

	while (plan_member(plan, &rest, position) != counter)
		position++;
	if (!position || position < rest.welded)
		return 0;

	rest.first += position;
	rest.count -= position;
	rest.welded = 0;
	if (vec_push(&plan->groups, rest))
		return -ENOMEM;
	plan->groups.items[group].count = position;
	for (size_t i = 0; i < rest.count; i++)
		plan->counters.items[plan_member(plan, &rest, i)].group = plan->groups.count - 1;
	return 0;
}

int plan_cut(struct plan *plan, size_t group, size_t position)
{
	const struct plan_counter *counters = plan->counters.items;
	size_t counter = plan_member(plan, &plan->groups.items[group], position);
	const size_t event = counters[counter].event;
	int err = 0;

	while (counter && counters[counter - 1].event == event)
		counter--;
	for (; !err && counter < plan->asked_count && counters[counter].event == event; counter++)
		err = cut_before(plan, counter);
	return err;
}

void plan_release(struct plan *plan)
{
	reach_free(&plan->reaches);
	arena_free(&plan->arena);
	vec_free(&plan->counters);
	vec_free(&plan->groups);
	vec_free(&plan->members);
	vec_free(&plan->kinds);
}
