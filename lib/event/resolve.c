/* SPDX-License-Identifier: MIT */
/* From an event's syntax to its instances: who is asked about a name, and in which order. */
#include "base/number.h"
#include "event/encode.h"
#include "event/inspector.h"
#include "event/recovery.h"
#include "event/terms.h"
#include "event/unknown.h"

static bool is_for_cores(const struct generic_event *generic)
{
	return generic->kind == EVENT_COUNTER &&
	       (generic->type == PERF_TYPE_HARDWARE || generic->type == PERF_TYPE_HW_CACHE ||
		generic->type == PERF_TYPE_RAW);
}

int resolve_generic(struct draft *draft, const struct generic_event *generic)
{
	pmu_vec cores = { 0 };
	int err = terms_refuse_others(draft);

	if (!err && is_for_cores(generic))
		err = pmu_hybrid_cores(draft->machine, &cores);
	if (!err && !cores.count)
		err = draft_add_generic(draft, NULL, generic);
	for (size_t i = 0; !err && i < cores.count; i++) {
		const struct pmu *core = cores.items[i];

		if (generic->type == PERF_TYPE_RAW)
			err = draft_add_instance(draft, core, core->type, generic->config);
		else
			err = draft_add_generic(draft, core, generic);
	}
	vec_free(&cores);
	return err;
}

static int resolve_raw(struct draft *draft)
{
	struct generic_event raw = { .kind = EVENT_COUNTER, .type = PERF_TYPE_RAW };
	struct token name = draft->syntax->head;

	if (number_parse_u64(name.text + 1, 16, &raw.config))
		return draft_fault(draft, ERANGE, name, "this number does not fit in 64 bits");
	return resolve_generic(draft, &raw);
}

/* An event must be opened on the CPUs of its PMU, even if only a number names that PMU. */
static int find_pmu_of_type(struct machine *machine, uint64_t type, const struct pmu **pmu)
{
	const struct pmu *pmus;
	size_t count;
	int err = pmu_all(machine, &pmus, &count);

	for (size_t i = 0; i < count; i++) {
		if (pmus[i].type == type)
			*pmu = &pmus[i];
	}
	return err;
}

static int resolve_numeric(struct draft *draft)
{
	struct generic_event event = { .kind = EVENT_COUNTER };
	const struct pmu *pmu = NULL;
	uint64_t type;
	int err = draft_read_number(draft, draft->syntax->head, &type);

	if (!err)
		err = draft_read_number(draft, draft->syntax->tail, &event.config);
	if (!err)
		err = terms_refuse_others(draft);
	if (err)
		return err;
	if (type > UINT32_MAX)
		return draft_fault(draft, ERANGE, draft->syntax->head, "a type has 32 bits");
	event.type = (uint32_t)type;

	if (type == PERF_TYPE_RAW || type >= PERF_TYPE_MAX)
		err = find_pmu_of_type(draft->machine, type, &pmu);
	else if (is_for_cores(&event) && event.config >> 32)
		err = find_pmu_of_type(draft->machine, event.config >> 32, &pmu);
	else
		return resolve_generic(draft, &event);
	return err ? err : draft_add_instance(draft, pmu, event.type, event.config);
}

/* How an event starts on one PMU: from its terms alone, or from what its name means there. */
typedef int encoder(struct draft *draft, const struct pmu *pmu, const struct term **unknown);

static int from_terms(struct draft *draft, const struct pmu *pmu, const struct term **unknown)
{
	return encode_instance(draft, pmu, NULL, unknown);
}

static int from_alias(struct draft *draft, const struct pmu *pmu, const struct term **unknown)
{
	const struct pmu_alias *alias;
	int err = pmu_find_alias(pmu, draft->syntax->head.text, &alias);

	return err ? err : encode_instance(draft, pmu, alias, unknown);
}

static int from_vendor(struct draft *draft, const struct pmu *pmu, const struct term **unknown)
{
	struct vendor_event vendor;
	int found = vendor_find_on(draft, pmu, draft->syntax->head.text, &vendor);

	return found <= 0 ? found : encode_vendor_instance(draft, pmu, &vendor, unknown);
}

/* Of several PMUs, those that know all the terms count the event. It is a fault if none does. */
static int resolve_on_pmus(struct draft *draft, const pmu_vec *pmus, encoder *encode)
{
	const struct term *furthest = NULL;
	const struct pmu *nearest = NULL;

	for (size_t i = 0; i < pmus->count; i++) {
		const struct term *unknown = NULL;
		int err = encode(draft, pmus->items[i], &unknown);

		if ((err && (err != -ENOENT || !unknown)) || draft->event.kind == EVENT_UNAVAILABLE)
			return err;
		if (err && (!furthest || unknown > furthest)) {
			furthest = unknown;
			nearest = pmus->items[i];
		}
	}
	return furthest && !draft->instances.count ? unknown_term(draft, nearest, furthest) : 0;
}

/* Arm's cores share names such as l3d_cache with PMUs around them. The cores' is the one meant. */
static int find_alias_owners(struct machine *machine, const char *name, pmu_vec *owners)
{
	const struct pmu *pmus;
	size_t count;
	int err = pmu_all(machine, &pmus, &count);

	for (int in_cores = 1; in_cores >= 0 && !owners->count; in_cores--) {
		for (size_t i = 0; !err && i < count; i++) {
			const struct pmu_alias *alias = NULL;

			if ((pmus[i].kind == PMU_CORE) == in_cores)
				err = pmu_find_alias(&pmus[i], name, &alias);
			if (alias)
				err = vec_push(owners, &pmus[i]);
		}
	}
	return err;
}

static int resolve_on_machine(struct draft *draft, pmu_vec *pmus)
{
	const char *name = draft->syntax->head.text;
	bool has_slashes = draft->syntax->has_slashes;
	int err = has_slashes ? pmu_match(draft->machine, name, pmus) : 0;

	if (err || pmus->count)
		return err ? err : resolve_on_pmus(draft, pmus, from_terms);
	err = find_alias_owners(draft->machine, name, pmus);
	if (err || pmus->count)
		return err ? err : resolve_on_pmus(draft, pmus, from_alias);
	err = vendor_find_owners(draft, name, pmus);
	if (err || pmus->count)
		return err ? err : resolve_on_pmus(draft, pmus, from_vendor);
	return has_slashes ? unknown_pmu(draft) : unknown_event(draft);
}

static int resolve_name(struct draft *draft)
{
	const char *name = draft->syntax->head.text;
	const struct inspector_name *inspectors;
	struct generic_event generic;
	pmu_vec pmus = { 0 };
	int err;

	if (generic_find(name, &generic))
		return resolve_generic(draft, &generic);
	if (generic_is_raw(name))
		return resolve_raw(draft);
	inspectors = inspector_find(draft->machine, name);
	if (inspectors)
		return inspector_resolve(draft, inspectors);
	err = resolve_on_machine(draft, &pmus);
	vec_free(&pmus);
	return err;
}

static int resolve_form(struct draft *draft)
{
	enum event_form form = draft->syntax->form;
	int err = terms_take_common(draft);

	if (err)
		return err;
	if (form == FORM_TRACEPOINT)
		return resolve_tracepoint(draft);
	if (form == FORM_BREAKPOINT)
		return resolve_breakpoint(draft);
	err = form == FORM_NUMERIC ? resolve_numeric(draft) : resolve_name(draft);
	return err ? err : draft_commit(draft, NULL);
}

static int commit_bad_event(struct draft *draft, const char *reason)
{
	int err = draft_set_unavailable(draft, HWT_STATUS_UNSUPPORTED, reason);

	draft->event.unit = "";
	draft->event.role = ROLE_NONE;
	draft->events->bad_count++;
	return err ? err : draft_commit(draft, NULL);
}

int resolve_event(struct draft *draft)
{
	struct arena *arena = &draft->machine->arena;
	size_t before = draft->events->list.count;
	int err;

	if (draft->syntax->form == FORM_FAULTY)
		return commit_bad_event(draft, arena_strdup(arena, draft->syntax->complaint));
	err = resolve_form(draft);
	if (!err || err == -ENOMEM || !draft->events->keep_going)
		return err;
	draft->events->list.count = before;
	return commit_bad_event(draft, recovery_complaint(arena));
}
