/* SPDX-License-Identifier: MIT */
/* HWT_EVENTS_NO_UNCORE. The events keep their indices, so that all ranks of a job agree on them. */
#include "event/event.h"
#include "frame/evaluation.h"

static bool is_uncore(const struct event *event)
{
	for (size_t i = 0; i < event->instance_count; i++) {
		const struct pmu *pmu = event->instances[i].pmu;

		if (pmu && pmu->kind == PMU_UNCORE)
			return true;
	}
	return false;
}

static bool needs_omitted(const struct hwt_events *events, const struct formula *formula)
{
	for (; formula; formula = formula->next) {
		for (size_t i = 0; i < formula->input_count; i++) {
			if (events->list.items[formula->inputs[i].index].is_omitted)
				return true;
		}
	}
	return false;
}

static void omit(struct event *event)
{
	*event = (struct event){
		.name = event->name,
		.unit = event->unit,
		.kind = EVENT_UNAVAILABLE,
		.is_hidden = true,
		.is_omitted = true,
		.status = HWT_STATUS_NOT_COUNTED,
		.reason = "uncore events are left to another process",
	};
}

void events_omit_uncore(struct hwt_events *events)
{
	vec_for_each(event, &events->list) {
		if (is_uncore(event))
			omit(event);
	}
	vec_for_each(event, &events->list) {
		if (needs_omitted(events, event->formula))
			omit(event);
	}
}
