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
			  struct series *series)
{
	const struct cpuset *target = plan->groups.items[plan->clock_group].cpus;
	const struct event *event = counter->spec;
	kind_set counted = 0;

	for (size_t i = 0; i < event->instance_count; i++) {
		if (event->instances[i].addend == series->addend)
			counted |= plan_kind_of(plan, event->instances[i].pmu);
	}
	series->kind = plan_kind_of(plan, counter->instance->pmu);
	series->names_kind = event->names_pmu;
	series->is_optional = event->names_pmu && event->is_metric_input;
	series->has_no_cpus = target && !plan->groups.items[counter->group].cpus->cpus.count;
	if (!target)
		series->idle_cause = IDLE_OTHER_KIND;
	vec_for_each(pmu, &plan->kinds) {
		if (!(counted & plan_kind_of(plan, *pmu)))
			series->lacks_kind |= !target || has_cpu_of(target, *pmu);
	}
}

int describe_series(struct hwt_events *events, const struct plan *plan,
		    const struct plan_counter *counter, struct series *series)
{
	const struct event *event = &events->list.items[counter->event];
	const struct event_instance *instance = counter->instance;

	*series = (struct series){
		.name = event->name,
		.unit = event->unit,
		.cgroup = event->cgroup,
		.index = counter->event,
		.role = event->role,
		.scale = instance ? instance->scale : 1,
		.snapshot =
			instance ? instance->snapshot : counter->spec->kind == EVENT_PEAK_MEMORY,
		.counts_slots = instance && plan_is_topdown(instance),
		.per_core = event->per_core,
		.hidden = event->is_hidden,
		.apart = instance && instance->stays_apart,
		.formula = event->formula,
		.source = event->source,
		.addend = instance ? instance->addend : 0,
		.stands_in = event->source != NULL,
		.doubt = { event->status, event->reason },
	};
	if (instance && instance->pmu)
		series->pmu = instance->pmu->name;
	if (instance && plan_kind_of(plan, instance->pmu))
		describe_kind(plan, counter, series);
	return 0;
}
