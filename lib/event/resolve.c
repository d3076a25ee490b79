/* SPDX-License-Identifier: MIT */
#include "event/resolve.h"

#include <linux/hw_breakpoint.h>

#include "base/number.h"
#include "event/encode.h"
#include "event/inspector.h"
#include "event/syntax.h"
#include "event/terms.h"
#include "event/tracepoint.h"
#include "event/unknown.h"

static uint32_t access_bit(char letter)
{
	switch (letter) {
	case 'r':
		return HW_BREAKPOINT_R;
	case 'w':
		return HW_BREAKPOINT_W;
	case 'x':
		return HW_BREAKPOINT_X;
	default:
		return 0;
	}
}

static int read_access(const struct event_builder *builder, uint32_t *access)
{
	struct token letter = builder->syntax->access;

	*access = letter.text ? 0 : HW_BREAKPOINT_RW;
	for (; letter.text && *letter.text; letter.text++, letter.at++) {
		uint32_t bit = access_bit(*letter.text);

		if (!bit || *access & bit)
			return builder_error(
				builder, EINVAL, letter,
				"the access is r, w, rw or x; modifiers follow another ':'");
		*access |= bit;
		if (*access & HW_BREAKPOINT_X && *access != HW_BREAKPOINT_X)
			return builder_error(builder, EINVAL, letter,
					     "x cannot be joined with r or w; use two breakpoints");
	}
	return 0;
}

/* Which lengths the CPU can watch is for the kernel to say. */
static int read_length(const struct event_builder *builder, uint32_t access, uint64_t *length)
{
	struct token token = builder->syntax->length;
	int err;

	*length = access == HW_BREAKPOINT_X ? sizeof(long) : HW_BREAKPOINT_LEN_4;
	if (!token.text)
		return 0;
	err = builder_read_number(builder, token, length);
	if (!err && !*length)
		return builder_error(builder, EINVAL, token,
				     "expected a length, such as 1, 2, 4 or 8");
	return err;
}

/* mem:ADDRESS[/LENGTH][:ACCESS] */
static int resolve_breakpoint(struct event_builder *builder)
{
	struct event_instance instance = { .type = PERF_TYPE_BREAKPOINT, .scale = 1 };
	int err = builder_read_number(builder, builder->syntax->tail, &instance.config[1]);

	if (!err)
		err = read_access(builder, &instance.breakpoint_type);
	if (!err)
		err = read_length(builder, instance.breakpoint_type, &instance.config[2]);
	if (!err)
		err = terms_refuse_others(builder);
	if (!err)
		err = vec_push(&builder->instances, instance);
	return err ? err : builder_commit(builder, NULL);
}

static int resolve_raw(struct event_builder *builder)
{
	struct generic_event raw = { .kind = EVENT_COUNTER, .type = PERF_TYPE_RAW };
	struct token name = builder->syntax->head;

	if (number_parse_u64(name.text + 1, 16, &raw.config))
		return builder_error(builder, ERANGE, name, "this number does not fit in 64 bits");
	return encode_generic(builder, &raw);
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

static int resolve_numeric(struct event_builder *builder)
{
	struct generic_event event = { .kind = EVENT_COUNTER };
	const struct pmu *pmu = NULL;
	uint64_t type;
	int err = builder_read_number(builder, builder->syntax->head, &type);

	if (!err)
		err = builder_read_number(builder, builder->syntax->tail, &event.config);
	if (!err)
		err = terms_refuse_others(builder);
	if (err)
		return err;
	if (type > UINT32_MAX)
		return builder_error(builder, ERANGE, builder->syntax->head, "a type has 32 bits");
	event.type = (uint32_t)type;

	if (type == PERF_TYPE_RAW || type >= PERF_TYPE_MAX)
		err = find_pmu_of_type(builder->machine, type, &pmu);
	else if (generic_is_for_cores(&event) && event.config >> 32)
		err = find_pmu_of_type(builder->machine, event.config >> 32, &pmu);
	else
		return encode_generic(builder, &event);
	return err ? err : builder_add_instance(builder, pmu, event.type, event.config);
}

/* How an event starts on one PMU: from its terms alone, or from what its name means there. */
typedef int encoder(struct event_builder *builder, const struct pmu *pmu,
		    const struct term **unknown);

static int from_terms(struct event_builder *builder, const struct pmu *pmu,
		      const struct term **unknown)
{
	return encode_instance(builder, pmu, NULL, unknown);
}

static int from_alias(struct event_builder *builder, const struct pmu *pmu,
		      const struct term **unknown)
{
	const struct pmu_alias *alias;
	int err = pmu_find_alias(pmu, builder->syntax->head.text, &alias);

	return err ? err : encode_instance(builder, pmu, alias, unknown);
}

static int from_vendor(struct event_builder *builder, const struct pmu *pmu,
		       const struct term **unknown)
{
	struct vendor_event vendor;
	int found = vendor_find_on(builder, pmu, builder->syntax->head.text, &vendor);

	return found <= 0 ? found : encode_vendor_instance(builder, pmu, &vendor, unknown);
}

/* Of several PMUs, those that know all the terms count the event. It is an error if none does. */
static int resolve_on_pmus(struct event_builder *builder, const pmu_vec *pmus, encoder *encode)
{
	const struct term *furthest = NULL;
	const struct pmu *nearest = NULL;

	for (size_t i = 0; i < pmus->count; i++) {
		const struct term *unknown = NULL;
		int err = encode(builder, pmus->items[i], &unknown);

		if ((err && (err != -ENOENT || !unknown)) ||
		    builder->event.kind == EVENT_UNAVAILABLE)
			return err;
		if (err && (!furthest || unknown > furthest)) {
			furthest = unknown;
			nearest = pmus->items[i];
		}
	}
	return furthest && !builder->instances.count ? unknown_term(builder, nearest, furthest) : 0;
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

static int resolve_on_machine(struct event_builder *builder, pmu_vec *pmus)
{
	const char *name = builder->syntax->head.text;
	bool has_slashes = builder->syntax->has_slashes;
	int err = has_slashes ? pmu_match(builder->machine, name, pmus) : 0;

	if (err || pmus->count)
		return err ? err : resolve_on_pmus(builder, pmus, from_terms);
	err = find_alias_owners(builder->machine, name, pmus);
	if (err || pmus->count)
		return err ? err : resolve_on_pmus(builder, pmus, from_alias);
	err = vendor_find_owners(builder, name, pmus);
	if (err || pmus->count)
		return err ? err : resolve_on_pmus(builder, pmus, from_vendor);
	return has_slashes ? unknown_pmu(builder) : unknown_event(builder);
}

static int resolve_name(struct event_builder *builder)
{
	const char *name = builder->syntax->head.text;
	const struct inspector_name *inspectors;
	struct generic_event generic;
	pmu_vec pmus = { 0 };
	int err;

	if (generic_find(name, &generic))
		return encode_generic(builder, &generic);
	if (generic_is_raw(name))
		return resolve_raw(builder);
	inspectors = inspector_find(builder->machine, name);
	if (inspectors)
		return inspector_resolve(builder, inspectors);
	err = resolve_on_machine(builder, &pmus);
	vec_free(&pmus);
	return err;
}

static int resolve_form(struct event_builder *builder)
{
	enum event_form form = builder->syntax->form;
	int err = terms_take_common(builder);

	if (err)
		return err;
	if (form == FORM_TRACEPOINT)
		return resolve_tracepoint(builder);
	if (form == FORM_BREAKPOINT)
		return resolve_breakpoint(builder);
	err = form == FORM_NUMERIC ? resolve_numeric(builder) : resolve_name(builder);
	return err ? err : builder_commit(builder, NULL);
}

static int commit_bad_event(struct event_builder *builder, const char *reason)
{
	int err = builder_set_unavailable(builder, HWT_STATUS_UNSUPPORTED, reason);

	builder->event.unit = "";
	builder->event.role = ROLE_NONE;
	builder->events->bad_count++;
	return err ? err : builder_commit(builder, NULL);
}

int resolve_event(struct event_builder *builder)
{
	struct arena *arena = &builder->machine->arena;
	size_t before = builder->events->list.count;
	int err;

	if (builder->syntax->form == FORM_MALFORMED)
		return commit_bad_event(builder, arena_strdup(arena, builder->syntax->error));
	err = resolve_form(builder);
	if (!err || err == -ENOMEM || !builder->events->keep_going)
		return err;
	builder->events->list.count = before;
	return commit_bad_event(builder, syntax_copy_error(arena));
}
