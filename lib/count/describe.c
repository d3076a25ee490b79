/* SPDX-License-Identifier: MIT */
#include "count/describe.h"

static bool has_cpu_of(const struct cpuset *cpus, const struct pmu *pmu)
{
	vec_for_each(cpu, &pmu->cpus.cpus) {
		if (cpuset_has(cpus, *cpu))
			return true;
	}
	return false;
}

static void describe_kind(const struct plan *plan, const struct plan_counter *counter,
			  struct counter_info *info)
{
	const struct cpuset *target = plan->groups.items[plan->clock_group].cpus;
	const struct event *event = counter->spec;
	kind_set counted = 0;

	for (size_t i = 0; i < event->instance_count; i++) {
		if (event->instances[i].addend == info->addend)
			counted |= plan_kind_of(plan, event->instances[i].pmu);
	}
	info->core_kind = plan_kind_of(plan, counter->instance->pmu);
	info->names_kind = event->names_pmu;
	info->is_optional = event->names_pmu && event->is_metric_input;
	info->has_no_cpus = target && !plan->groups.items[counter->group].cpus->cpus.count;
	if (!target)
		info->idle_cause = IDLE_OTHER_KIND;
	vec_for_each(pmu, &plan->kinds) {
		if (!(counted & plan_kind_of(plan, *pmu)))
			info->lacks_kind |= !target || has_cpu_of(target, *pmu);
	}
}

static enum hwt_reading_kind reading_kind_of(const struct plan_counter *counter)
{
	const struct event_instance *instance = counter->instance;

	if (instance ? instance->snapshot : counter->spec->kind == EVENT_PEAK_MEMORY)
		return HWT_READING_LEVEL;
	if (instance ? instance->is_clock : counter->spec->kind == EVENT_DURATION_TIME)
		return HWT_READING_CLOCK;
	return HWT_READING_COUNT;
}

int describe_counter(struct hwt_events *events, const struct plan *plan,
		     const struct plan_counter *counter, struct counter_info *info)
{
	const struct event *event = &events->list.items[counter->event];
	const struct event_instance *instance = counter->instance;

	*info = (struct counter_info){
		.name = event->name,
		.unit = event->unit,
		.cgroup = event->cgroup,
		.index = counter->event,
		.role = event->role,
		.scale = instance ? instance->scale : 1,
		.kind = reading_kind_of(counter),
		.counts_slots = instance && plan_is_topdown(instance),
		.per_core = event->per_core,
		.hidden = event->is_hidden,
		.formula = event->formula,
		.source = event->source,
		.addend = instance ? instance->addend : 0,
		.stands_in = event->source != NULL,
		.caveat = { event->status, event->reason },
	};
	if (instance && instance->pmu)
		info->pmu = instance->pmu->name;
	if (instance && plan_kind_of(plan, instance->pmu))
		describe_kind(plan, counter, info);
	return 0;
}
