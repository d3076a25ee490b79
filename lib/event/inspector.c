/* SPDX-License-Identifier: MIT */
#include "event/inspector.h"

#include <stdio.h>
#include <string.h>

#include "base/match.h"
#include "event/encode.h"
#include "event/terms.h"
#include "event/tracepoint.h"
#include "kernel/tracefs.h"
#include "machine/cpu_identity.h"
#include "machine/permissions.h"
#include "machine/refusal.h"

static bool is_vendors_core_event(struct machine *machine, const char *name)
{
	table_event_vec entries = { 0 };
	bool is_found = false;

	/* A damaged index is reported by whatever needs an event from it. */
	(void)table_find_events(machine, name, &entries);
	vec_for_each(entry, &entries)
		is_found |= !entry->scope.pmu;
	vec_free(&entries);
	return is_found;
}

const struct inspector_name *inspector_find(struct machine *machine, const char *name)
{
	for (size_t i = 0; i < inspector_name_count; i++) {
		if (!strcmp(name, inspector_names[i].name))
			return is_vendors_core_event(machine, name) ? NULL : &inspector_names[i];
	}
	return NULL;
}

static int set_unsupported(struct draft *draft, const char *reason)
{
	return draft_set_unavailable(draft, HWT_STATUS_UNSUPPORTED, reason);
}

/* With a level, the TSC would be refused, and the interrupts would read a certain 0. */
static void drop_levels(struct event *event)
{
	const unsigned int levels = event->modifiers.levels;

	if (levels && !(levels & LEVEL_USER && levels & LEVEL_KERNEL))
		event->reason = "this event knows no privilege level, so all of it is counted";
	event->modifiers.levels = 0;
	event->modifiers.level_is_default = false;
}

static int add_interrupt(void *data, const struct tracepoint *tracepoint)
{
	struct draft *draft = data;
	int id;
	int err =
		tracefs_read_id(draft->machine->tracefs, tracepoint->system, tracepoint->name, &id);

	if (!err)
		err = draft_add_instance(draft, NULL, PERF_TYPE_TRACEPOINT, (uint64_t)id);
	if (!err)
		vec_last(&draft->instances)->addend = draft->instances.count - 1;
	return err;
}

static int resolve_interrupts(struct draft *draft)
{
	/* x86's timer and its interrupts between CPUs bypass the handlers. arm64 has no vectors. */
	static const struct tracepoint entries[] = { { "irq", "irq_handler_entry" },
						     { "irq_vectors", "*_entry" } };
	enum hwt_status status;
	const char *obstacle;
	int err = 0;

	drop_levels(&draft->event);
	for (size_t i = 0; !err && i < ARRAY_SIZE(entries); i++)
		err = tracepoint_for_each(draft->machine, &entries[i], add_interrupt, draft);
	obstacle = tracepoint_obstacle(err, &status);
	if (obstacle)
		return draft_set_unavailable(draft, status, obstacle);
	if (err)
		return draft_fault(draft, -err, draft->syntax->head,
				   "cannot read the interrupts' tracepoints from tracefs: %s",
				   error_text(-err));
	if (draft->instances.count)
		return 0;
	return set_unsupported(draft, "this kernel has no tracepoints for interrupts");
}

static int estimate_time_stamp(struct draft *draft)
{
	struct nominal_rate *rate = &draft->events->nominal_rate;
	struct event *event = &draft->event;
	int err;

	if (rate->hz == 0)
		*rate = nominal_rate_find(draft->machine);
	if (rate->hz == 0)
		return set_unsupported(draft,
				       "this machine tells neither a TSC's rate nor a nominal "
				       "frequency; count task-clock or NONHALTED_CYCLES");
	err = draft_add_instance(draft, NULL, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);
	if (err)
		return err;
	vec_last(&draft->instances)->scale = rate->hz / (double)NS_PER_SECOND;
	event->source = "task-clock";
	event->status = HWT_STATUS_ESTIMATED;
	event->reason = arena_printf(&draft->machine->arena,
				     "the time in user and kernel mode, times %s of %.0f MHz",
				     rate->name, rate->hz / 1e6);
	return event->reason ? 0 : -ENOMEM;
}

static int resolve_time_stamp(struct draft *draft)
{
	const struct pmu_alias *tsc = NULL;
	const struct term *unknown;
	pmu_vec msr = { 0 };
	int err = 0;

	drop_levels(&draft->event);
	/* The msr PMU cannot leave out kernel mode. */
	if (permissions_allow(permissions_of(draft->machine), ACCESS_KERNEL_MODE))
		err = pmu_match(draft->machine, "msr", &msr);
	if (!err && msr.count)
		err = pmu_find_alias(msr.items[0], "tsc", &tsc);
	if (!err)
		err = tsc ? encode_instance(draft, msr.items[0], tsc, &unknown)
			  : estimate_time_stamp(draft);
	vec_free(&msr);
	return err;
}

static bool has_identity(const struct inspector_cores *cores, const struct cpu_identity *identity)
{
	char text[CPU_IDENTITY_SIZE + 1];

	snprintf(text, sizeof(text), "%s-", identity->text);
	for (size_t i = 0; i < ARRAY_SIZE(cores->identities) && cores->identities[i]; i++) {
		if (match_glob(cores->identities[i], text))
			return true;
	}
	return false;
}

static int is_among(struct machine *machine, const struct pmu *pmu,
		    const struct inspector_cores *cores)
{
	cpu_identity_vec identities = { 0 };
	bool is_found = false;
	int err;

	if (cores->pmu && strcmp(cores->pmu, pmu->name) != 0)
		return false;
	err = cpu_identities(machine, &identities);
	vec_for_each(identity, &identities)
		is_found |=
			(!identity->pmu || identity->pmu == pmu) && has_identity(cores, identity);
	vec_free(&identities);
	return err ? err : is_found;
}

/* Returns 1 if @pmu has what @text, an event of @way, stands for. */
static int find_addend(struct draft *draft, const struct pmu *pmu, const struct inspector_way *way,
		       const char *text, struct vendor_event *event)
{
	const struct pmu_alias *alias;
	int found;

	*event = (struct vendor_event){
		.alias = { .name = draft->syntax->head.text, .terms = text, .unit = "", .scale = 1 }
	};
	if (way->cores)
		return is_among(draft->machine, pmu, way->cores);
	found = pmu_find_alias(pmu, text, &alias);
	if (found)
		return found;
	if (alias)
		event->alias = *alias;
	found = alias ? 1 : vendor_find_on(draft, pmu, text, event);
	if (found <= 0 || !way->more_terms)
		return found;
	event->alias.terms =
		arena_printf(&draft->machine->arena, "%s,%s", event->alias.terms, way->more_terms);
	return event->alias.terms ? 1 : -ENOMEM;
}

/* Returns 1 if @pmu has all the events of @way, and then adds them. */
static int take_way(struct draft *draft, const struct pmu *pmu, const struct inspector_way *way)
{
	struct vendor_event addends[INSPECTOR_MOST_ADDENDS];
	const struct term *unknown;
	size_t count = 0;

	for (; count < ARRAY_SIZE(addends) && way->events[count]; count++) {
		int found = find_addend(draft, pmu, way, way->events[count], &addends[count]);

		if (found <= 0 || addends[count].unavailable)
			return found < 0 ? found : 0;
	}
	if (way->approximation) {
		draft->event.status = HWT_STATUS_ESTIMATED;
		draft->event.reason = way->approximation;
	}
	for (size_t i = 0; i < count; i++) {
		int err = encode_vendor_instance(draft, pmu, &addends[i], &unknown);

		if (err || draft->event.kind == EVENT_UNAVAILABLE)
			return err ? err : 1;
		vec_last(&draft->instances)->addend = i;
	}
	return 1;
}

static int lacks_way(struct draft *draft)
{
	const char *why;

	if (!pmu_has_core(draft->machine))
		return set_unsupported(draft, refusal_no_pmu(draft->machine));
	if (table_state(draft->machine, &why) == TABLE_READY)
		why = "pick one from 'hwtally list vendor'";
	return set_unsupported(draft,
			       arena_printf(&draft->machine->arena,
					    "no known event of this CPU fits the name; %s", why));
}

static int resolve_on_cores(struct draft *draft, const struct inspector_way *ways)
{
	const struct pmu *pmus;
	size_t count;
	int err = pmu_all(draft->machine, &pmus, &count);

	for (size_t i = 0; !err && i < count; i++) {
		int taken = 0;

		if (pmus[i].kind != PMU_CORE)
			continue;
		for (const struct inspector_way *way = ways; !taken && way->events[0]; way++)
			taken = take_way(draft, &pmus[i], way);
		if (taken < 0 || draft->event.kind == EVENT_UNAVAILABLE)
			return taken < 0 ? taken : 0;
	}
	return err || draft->instances.count ? err : lacks_way(draft);
}

int inspector_resolve(struct draft *draft, const struct inspector_name *name)
{
	struct generic_event generic;
	int err = terms_refuse_others(draft);

	if (err)
		return err;
	switch (name->method) {
	case INSPECTOR_GENERIC:
		generic_find(name->generic, &generic);
		return resolve_generic(draft, &generic);
	case INSPECTOR_CORE:
		return resolve_on_cores(draft, name->ways);
	case INSPECTOR_TIME_STAMP:
		return resolve_time_stamp(draft);
	default:
		return resolve_interrupts(draft);
	}
}
