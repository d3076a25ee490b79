/* SPDX-License-Identifier: MIT */
#include "count/plan.h"

#include <string.h>

#include "machine/topology.h"

/* The kernel walks a group for each member that it adds, so very long ones open slowly. */
enum {
	LARGEST_SOFTWARE_GROUP = 32
};

struct planner {
	struct plan *plan;
	struct hwt_events *events;
	const struct cpuset *target;
	size_t software_group; /* the one that is being filled */
	size_t asked; /* the number of the user's group that is being planned */
	size_t first_of_asked; /* the first plan group that was made for it */
};

/* The PMU whose counters cannot share a group with any other's. */
static const struct pmu *binding_pmu(const struct event_instance *instance)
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

static int fill_reach(struct planner *planner, struct plan_reach *reach, const struct cpuset *from)
{
	const struct pmu *pmu = reach->pmu;

	vec_for_each(cpu, &from->cpus) {
		int repeats = 0;

		if (pmu && !cpuset_has(&pmu->cpus, *cpu))
			continue;
		if (reach->per_package)
			repeats = has_cpu_of_die(&planner->events->machine, &reach->cpus, *cpu);
		if (repeats < 0)
			return repeats;
		if (!repeats && cpuset_add(&reach->cpus, *cpu))
			return -ENOMEM;
	}
	return 0;
}

static int find_cpus(struct planner *planner, const struct event_instance *instance,
		     const struct cpuset **cpus)
{
	const struct pmu *pmu = binding_pmu(instance);
	const bool is_uncore = pmu && pmu->kind == PMU_UNCORE;
	struct plan_reach *reach;

	*cpus = is_uncore ? &pmu->cpus : planner->target;
	if (!*cpus || (!instance->per_package && (is_uncore || !pmu)))
		return 0;

	vec_for_each(known, &planner->plan->reaches) {
		if ((*known)->pmu == pmu && (*known)->per_package == instance->per_package) {
			*cpus = &(*known)->cpus;
			return 0;
		}
	}
	reach = calloc(1, sizeof(*reach));
	if (!reach || vec_push(&planner->plan->reaches, reach)) {
		free(reach);
		return error_no_memory();
	}
	reach->pmu = pmu;
	reach->per_package = instance->per_package;
	const struct cpuset *from = *cpus;

	*cpus = &reach->cpus;
	return fill_reach(planner, reach, from);
}

static bool can_join(const struct plan_group *group, const struct plan_group *wanted)
{
	if (group->cpus != wanted->cpus || group->pmu != wanted->pmu)
		return false;
	if (!group->cgroup || !wanted->cgroup)
		return group->cgroup == wanted->cgroup;
	return !strcmp(group->cgroup, wanted->cgroup);
}

/* These take no counter, so any number of them can be read together at no risk. */
static bool is_plain_software(const struct event *event, const struct event_instance *instance)
{
	return (instance->type == PERF_TYPE_SOFTWARE || instance->type == PERF_TYPE_TRACEPOINT) &&
	       !binding_pmu(instance) && !event->modifiers.pinned && !event->modifiers.exclusive;
}

/* Returns the number of groups if a new one is needed. */
static size_t choose_group(struct planner *planner, const struct event *event,
			   const struct event_instance *instance, const struct plan_group *wanted)
{
	const struct plan_group *groups = planner->plan->groups.items;
	const size_t count = planner->plan->groups.count;
	size_t at;

	if (event->group) {
		if (event->group != planner->asked) {
			planner->asked = event->group;
			planner->first_of_asked = count;
		}
		for (at = planner->first_of_asked; at < count && !can_join(&groups[at], wanted);)
			at++;
		return at;
	}
	if (!is_plain_software(event, instance))
		return count;

	at = planner->software_group;
	if (at >= count || groups[at].count == LARGEST_SOFTWARE_GROUP ||
	    !can_join(&groups[at], wanted))
		planner->software_group = count;
	return planner->software_group;
}

static int add_counter(struct planner *planner, size_t index, const struct event_instance *instance)
{
	const struct event *event = &planner->events->list.items[index];
	struct plan *plan = planner->plan;
	struct plan_group wanted = {
		.pmu = binding_pmu(instance),
		.cgroup = event->cgroup,
		.is_asked = event->group && !event->modifiers.weak,
	};
	size_t group;
	int err = find_cpus(planner, instance, &wanted.cpus);

	if (err)
		return err;
	if (event->cgroup && !planner->target)
		return error_set(EINVAL, "%s is bound to a cgroup, so its target must be CPUs",
				 event->name);

	group = choose_group(planner, event, instance, &wanted);
	if (group == plan->groups.count && vec_push(&plan->groups, wanted))
		return -ENOMEM;
	plan->groups.items[group].count++;
	return vec_push(&plan->counters, (struct plan_counter){ index, instance, group });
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

	for (size_t i = 0; i < plan->counters.count; i++) {
		size_t at = plan->counters.items[i].group;

		if (at != PLAN_NO_GROUP) {
			struct plan_group *group = &plan->groups.items[at];

			plan->members.items[group->first + group->count++] = i;
		}
	}
	return 0;
}

int plan_make(struct plan *plan, struct hwt_events *events, const struct cpuset *cpus)
{
	struct planner planner = { plan, events, cpus, .software_group = PLAN_NO_GROUP };
	int err = 0;

	*plan = (struct plan){ 0 };
	for (size_t index = 0; !err && index < events->list.count; index++) {
		const struct event *event = &events->list.items[index];

		if (event->kind != EVENT_COUNTER)
			err = vec_push(&plan->counters,
				       (struct plan_counter){ index, NULL, PLAN_NO_GROUP });
		for (size_t i = 0; !err && i < event->instance_count; i++)
			err = add_counter(&planner, index, &event->instances[i]);
	}
	return err ? err : list_members(plan);
}

bool plan_group_is_on(const struct plan_group *group, int cpu)
{
	return group->cpus ? cpuset_has(group->cpus, cpu) : cpu < 0;
}

void plan_release(struct plan *plan)
{
	vec_for_each(reach, &plan->reaches) {
		cpuset_free(&(*reach)->cpus);
		free(*reach);
	}
	vec_free(&plan->reaches);
	vec_free(&plan->counters);
	vec_free(&plan->groups);
	vec_free(&plan->members);
}
