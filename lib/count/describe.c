/* SPDX-License-Identifier: MIT */
#include "count/describe.h"

static int find_idle_cause(struct machine *machine, const struct event *event, size_t addend,
			   enum idle_cause *cause)
{
	const struct pmu *pmus;
	size_t count;
	size_t kinds = 0;
	size_t counted = 0;
	int err = pmu_all(machine, &pmus, &count);

	for (size_t i = 0; !err && i < count; i++)
		kinds += pmus[i].is_hybrid;
	for (size_t i = 0; i < event->instance_count; i++)
		counted += event->instances[i].addend == addend;
	*cause = counted < kinds ? IDLE_UNCOUNTED_KIND : IDLE_OTHER_KIND;
	return err;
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
		.per_core = event->per_core,
		.hidden = event->is_hidden,
		.apart = instance && instance->stays_apart,
		.formula = event->formula,
		.source = event->source,
		.addend = instance ? instance->addend : 0,
		.stands_in = event->source != NULL,
		.doubt = { event->status, event->reason },
	};
	if (!instance || !instance->pmu)
		return 0;

	series->pmu = instance->pmu->name;
	if (instance->pmu->is_hybrid && !plan->groups.items[counter->group].cpus)
		return find_idle_cause(&events->machine, event, instance->addend,
				       &series->idle_cause);
	return 0;
}
