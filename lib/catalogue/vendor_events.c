/* SPDX-License-Identifier: MIT */
/* The events of the imported tables. */
#include "catalogue/sources.h"
#include "event/table.h"

static const char *const counter_names[] = {
	[TABLE_COUNTER_UNKNOWN] = NULL,
	[TABLE_COUNTER_NONE] = "none",
	[TABLE_COUNTER_FIXED] = "fixed",
	[TABLE_COUNTER_GENERAL] = "general",
};

/* An event for one model of a mesh, say, is no event of a machine that lacks that model. */
static int is_for_machine(struct machine *machine, const struct table_scope *scope)
{
	const struct pmu *pmus;
	size_t count;
	int err;

	if (!scope->compat)
		return true;
	err = pmu_all(machine, &pmus, &count);
	for (size_t i = 0; !err && i < count; i++) {
		if (table_scope_has(scope, &pmus[i]))
			return true;
	}
	return err;
}

static int format_mask(struct catalogue *catalogue, uint64_t mask, const char **list)
{
	struct cpuset numbers = { 0 };
	struct text text = { 0 };
	int err = 0;

	for (; !err && mask; mask &= mask - 1)
		err = cpuset_add(&numbers, __builtin_ctzll(mask));
	cpuset_format(&numbers, &text);
	*list = catalogue_keep(catalogue, &text);
	cpuset_free(&numbers);
	return *list && !err ? 0 : -ENOMEM;
}

/* A name may mean an event on each kind of core. Each has its own entry, and its own trial. */
static int try_in_scope(struct catalogue *catalogue, const struct table_scope *scope,
			struct hwt_entry *entry)
{
	const struct event *event = vec_last(&catalogue->events->list);

	entry->trial = (struct trial){ .status = event->status, .reason = event->reason };
	for (size_t i = 0; i < event->instance_count; i++) {
		const struct event_instance *instance = &event->instances[i];

		if (instance->pmu && !table_scope_has(scope, instance->pmu))
			continue;
		entry->trial = trial_of_instance(&catalogue->trials, event, instance);
		entry->counter = NULL;
		return catalogue_note_need(catalogue, entry, instance);
	}
	if (entry->trial.reason)
		return 0;
	return catalogue_refuse(
		catalogue, entry,
		error_set(ENOENT, "this machine has no %s PMU", scope->pmu ? scope->pmu : "core"));
}

static int try_event(struct catalogue *catalogue, const struct table_event *event,
		     struct hwt_entry *entry)
{
	int err;

	if (event->unavailable) {
		entry->trial.status = HWT_STATUS_UNSUPPORTED;
		entry->trial.reason = event->unavailable;
		return 0;
	}
	err = hwt_events_add(catalogue->events, event->name);
	return err ? catalogue_refuse(catalogue, entry, err)
		   : try_in_scope(catalogue, &event->scope, entry);
}

static int add_event(struct catalogue *catalogue, const struct table_event *event)
{
	struct machine *machine = &catalogue->events->machine;
	struct hwt_entry entry = {
		.kind = ENTRY_VENDOR,
		.name = event->name,
		.description = *event->description ? event->description : NULL,
		.details = event->details,
		.unit = event->unit,
		.pmu = event->scope.pmu,
		.counter = counter_names[event->counter],
		.terms = *event->terms ? event->terms : NULL,
		.topic = *event->topic ? event->topic : NULL,
		.is_deprecated = event->deprecated,
	};
	int result = is_for_machine(machine, &event->scope);

	if (result <= 0 || !catalogue_selects(catalogue, &entry, entry.name))
		return result < 0 ? result : 0;
	result = try_event(catalogue, event, &entry);
	if (!result && event->counter_mask && event->counter == TABLE_COUNTER_GENERAL)
		result = format_mask(catalogue, event->counter_mask, &entry.counter_numbers);
	return result ? result : vec_push(&catalogue->entries, entry);
}

int add_vendor_events(struct catalogue *catalogue)
{
	struct machine *machine = &catalogue->events->machine;
	table_event_vec events = { 0 };
	const char *why;
	int err = table_all_events(machine, &events);

	if (!err && table_state(machine, &why) != TABLE_READY)
		err = catalogue_omit(catalogue, "the vendor's events for this CPU", why);
	for (size_t i = 0; !err && i < events.count; i++)
		err = add_event(catalogue, &events.items[i]);
	vec_free(&events);
	return err;
}
