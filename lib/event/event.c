/* SPDX-License-Identifier: MIT */
#include "event/event.h"

#include <string.h>

#include "frame/evaluation.h"

static void exclude_levels(unsigned int levels, struct perf_event_attr *attr)
{
	if (!levels)
		return;
	attr->exclude_user = !(levels & LEVEL_USER);
	attr->exclude_kernel = !(levels & LEVEL_KERNEL);
	attr->exclude_hv = !(levels & LEVEL_HYPERVISOR);
}

static void exclude_guest_or_host(const struct event_modifiers *modifiers, const struct pmu *pmu,
				  struct perf_event_attr *attr)
{
	if (modifiers->guest || modifiers->host) {
		attr->exclude_guest = !modifiers->guest;
		attr->exclude_host = !modifiers->host;
	} else {
		attr->exclude_guest = !pmu || pmu->kind != PMU_UNCORE;
	}
}

void event_make_attr(const struct event *event, const struct event_instance *instance,
		     union perf_attr *attr)
{
	const struct event_modifiers *modifiers = &event->modifiers;

	memset(attr, 0, sizeof(*attr));
	/* An older kernel accepts a longer attr if the part that it does not know is zero. */
	attr->attr.size = sizeof(*attr);
	attr->attr.type = instance->type;
	attr->attr.bp_type = instance->breakpoint_type;
	attr->attr.config = instance->config[0];
	attr->attr.config1 = instance->config[1];
	attr->attr.config2 = instance->config[2];
	attr->newer.config3 = instance->config[3];

	exclude_levels(modifiers->levels, &attr->attr);
	exclude_guest_or_host(modifiers, instance->pmu, &attr->attr);
	attr->attr.exclude_idle = modifiers->not_idle;
	/* P is ignored: precise_ip is for sampling, and x86 refuses it for a counting event. */
	attr->attr.precise_ip = modifiers->precise & 3;
	attr->attr.pinned = modifiers->pinned;
	attr->attr.exclusive = modifiers->exclusive;
}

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

/* The events keep their indices, so that all ranks of a job agree on them. */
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

int event_set_unsupported(struct event *event, const char *reason)
{
	*event = (struct event){ .unit = "",
				 .kind = EVENT_UNAVAILABLE,
				 .status = HWT_STATUS_UNSUPPORTED,
				 .reason = reason };
	return reason ? 0 : -ENOMEM;
}

const char *event_name_on(struct arena *arena, const char *name, const struct pmu *pmu)
{
	const size_t length = strcspn(name, "/:");

	if (name[length] == '/')
		return arena_printf(arena, "%s%s", pmu->name, name + length);
	return arena_printf(arena, "%s/%.*s/%s", pmu->name, (int)length, name,
			    name + length + (name[length] == ':'));
}

int event_narrow(struct arena *arena, struct event *event, const struct pmu *pmu)
{
	const struct pmu *other = event->instance_count ? event->instances[0].pmu : NULL;

	for (size_t i = 0; i < event->instance_count; i++) {
		if (event->instances[i].pmu != pmu)
			continue;
		event->instances += i;
		event->instance_count = 1;
		event->names_pmu = true;
		event->name = event_name_on(arena, event->name, pmu);
		return event->name ? 0 : -ENOMEM;
	}
	if (other && other->is_hybrid && pmu->is_hybrid && !strchr(event->name, '/'))
		return event_set_unsupported(
			event, arena_printf(arena, "%s has no such event", pmu->name));
	return 0;
}
