/* SPDX-License-Identifier: MIT */
/* From an event's syntax to its instances: which sources of names are searched, in which order. */
#include <linux/hw_breakpoint.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/number.h"
#include "event/encode.h"
#include "event/known.h"
#include "event/terms.h"
#include "event/tracepoint.h"

enum {
	/* No machine can count so many. It only keeps a list of globs from exhausting memory. */
	MOST_EVENTS = 1 << 18
};

/*
 * A name that this machine lacks. If other machines are known to have it, the event becomes
 * unavailable. Otherwise it is an error, which suggests the nearest names.
 */

static int lacks_alias(struct event_builder *builder, const struct known_alias *alias)
{
	if (!alias->family && !pmu_has_core(builder->machine))
		return builder_set_no_pmu(builder);
	return builder_set_unsupported(
		builder, "no %s PMU of this machine offers %s; see 'hwtally list pmu'",
		alias->family ? alias->family : "core", alias->name);
}

/* A vendor's event whose PMU is absent, or with @named, is not the one that the user named. */
static int lacks_scope(struct event_builder *builder, const struct table_scope *scope,
		       const struct pmu *named)
{
	const char *owner = scope->pmu ? scope->pmu : "core";
	const struct known_pmu *known = known_pmu(owner);
	bool is_core = !scope->pmu || (known && known->kind == PMU_CORE);

	if (is_core && !pmu_has_core(builder->machine))
		return builder_set_no_pmu(builder);
	if (scope->compat)
		return builder_set_unsupported(builder,
					       "it needs an %s PMU whose identifier matches %s",
					       owner, scope->compat);
	if (named)
		return builder_set_unsupported(builder, "it is an event of the %s PMU, not of %s",
					       owner, named->name);
	return builder_set_unsupported(
		builder, "this %smachine has no %s PMU; see 'hwtally list pmu'",
		machine_hypervisor(builder->machine) ? "virtual " : "", owner);
}

/* Returns 1 if @name is a vendor's, and then makes the event unavailable. */
static int explain_vendor_name(struct event_builder *builder, const char *name,
			       const struct pmu *named)
{
	struct table_scope scope;
	int found = vendor_find_scope(builder, name, &scope);
	int err = found > 0 ? lacks_scope(builder, &scope, named) : 0;

	return err ? err : found;
}

static int offer_name(void *data, const struct event_name *name)
{
	struct suggestions *suggestions = data;
	const char first = suggestions->wanted[0];

	/* They would crowd out the generic names that they resemble, unless capitals were typed. */
	if (name->kind == ENTRY_INSPECTOR && (first < 'A' || first > 'Z'))
		return 0;
	suggest_offer(suggestions, name->name);
	if (name->other_name)
		suggest_offer(suggestions, name->other_name);
	return 0;
}

static int unknown_event(struct event_builder *builder)
{
	struct token name = builder->syntax->head;
	const struct known_alias *known = known_alias(NULL, name.text);
	struct suggestions suggestions;
	uint64_t config;
	int explained;

	if (known)
		return lacks_alias(builder, known);
	explained = explain_vendor_name(builder, name.text, NULL);
	if (explained)
		return MIN(explained, 0);
	if (cache_parse(name.text, &config))
		return builder_error(builder, EINVAL, name,
				     "this cache has no such operation; see 'hwtally list cache'");
	if (match_has_prefix(name.text, "r0x"))
		return builder_error(builder, EINVAL, name, "a raw event has no 0x; write r%s",
				     name.text + strlen("r0x"));
	suggest_begin(&suggestions, name.text, strlen(name.text));
	if (builder_may_suggest(builder)) {
		for (size_t i = 0; name_sources[i]; i++) {
			if (name_sources[i]->for_each)
				name_sources[i]->for_each(builder->machine, offer_name,
							  &suggestions);
		}
		known_offer_aliases(NULL, &suggestions);
	}
	return builder_error(builder, ENOENT, name, "unknown event '%s'; %s", name.text,
			     vendor_advice(builder->machine, &suggestions, "see 'hwtally list'"));
}

/* A PMU of this machine that the user must have meant: arm_cmn_0 for arm_cmn_7. */
static const struct pmu *find_relative(const struct known_pmu *known, const struct pmu *pmus,
				       size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (known_pmu(pmus[i].name) == known ||
		    (!strcmp(known->family, "cpu") && !strcmp(pmus[i].name, "cpu_core")))
			return &pmus[i];
	}
	return NULL;
}

static void offer_pmus(const struct pmu *pmus, size_t count, struct suggestions *suggestions)
{
	for (size_t i = 0; i < count; i++) {
		char family[SUGGEST_NAME_SIZE];

		snprintf(family, sizeof(family), "%.*s", (int)pmu_family_length(pmus[i].name),
			 pmus[i].name);
		suggest_offer(suggestions, family);
		suggest_offer(suggestions, pmus[i].name);
	}
	known_offer_pmus(suggestions);
}

static int fail_misspelt_pmu(struct event_builder *builder, const struct pmu *pmus, size_t count)
{
	struct token name = builder->syntax->head;
	struct suggestions suggestions;

	suggest_begin(&suggestions, name.text, strlen(name.text));
	if (builder_may_suggest(builder)) {
		offer_pmus(pmus, count, &suggestions);
		generic_for_each(builder->machine, offer_name, &suggestions);
	}
	return builder_error(builder, ENOENT, name, "unknown PMU '%s'; %s", name.text,
			     suggest_sentence(&suggestions, "see 'hwtally list pmu'"));
}

static int unknown_pmu(struct event_builder *builder)
{
	struct token name = builder->syntax->head;
	const struct known_pmu *known = known_pmu(name.text);
	const struct pmu *relative;
	const struct pmu *pmus;
	size_t count;
	int err = pmu_all(builder->machine, &pmus, &count);

	if (err)
		return err;
	/* No PMU has a dot in its name. */
	if (!known && (known_alias(NULL, name.text) || strchr(name.text, '.')))
		return unknown_event(builder);
	if (!known) {
		int explained = explain_vendor_name(builder, name.text, NULL);

		return explained ? MIN(explained, 0) : fail_misspelt_pmu(builder, pmus, count);
	}
	relative = find_relative(known, pmus, count);
	if (!relative && known->kind == PMU_CORE && !pmu_has_core(builder->machine))
		return builder_set_no_pmu(builder);
	if (!relative)
		return builder_set_unsupported(
			builder,
			"this machine has no %s PMU, which belongs to %s; see 'hwtally list pmu'",
			known->family, known->owners);
	if (relative->is_hybrid && !strcmp(name.text, "cpu"))
		return builder_error(
			builder, ENOENT, name,
			"this machine's cores differ in their events; name cpu_core or cpu_atom");
	return builder_error(builder, ENOENT, name, "unknown PMU '%s'; did you mean %s?", name.text,
			     relative->name);
}

static int unknown_term(struct event_builder *builder, const struct pmu *pmu,
			const struct term *term)
{
	const struct known_alias *known = known_alias(pmu, term->name.text);
	int explained =
		known || term->value.text ? 0 : explain_vendor_name(builder, term->name.text, pmu);

	if (explained)
		return MIN(explained, 0);
	if (!known || term->value.text)
		return terms_fail_unknown(builder, pmu, term);
	return builder_set_unsupported(builder,
				       "the PMU %s does not offer %s on this machine; see "
				       "'hwtally list pmu'",
				       pmu->name, known->name);
}

/* The forms of an event */

static int read_access(const struct event_builder *builder, uint32_t *access)
{
	struct token letter = builder->syntax->access;

	*access = letter.text ? 0 : HW_BREAKPOINT_RW;
	for (; letter.text && *letter.text; letter.text++, letter.at++) {
		const uint32_t bit = *letter.text == 'r'   ? HW_BREAKPOINT_R
				     : *letter.text == 'w' ? HW_BREAKPOINT_W
				     : *letter.text == 'x' ? HW_BREAKPOINT_X
							   : 0;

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

	/* An event must be opened on the CPUs of its PMU, even if only a number names that PMU. */
	if (type == PERF_TYPE_RAW || type >= PERF_TYPE_MAX)
		err = pmu_of_type(builder->machine, type, &pmu);
	else if (generic_is_for_cores(&event) && event.config >> 32)
		err = pmu_of_type(builder->machine, event.config >> 32, &pmu);
	else
		return encode_generic(builder, &event);
	return err ? err : builder_add_instance(builder, pmu, event.type, event.config);
}

/* The sources of names */

static int resolve_generic(struct event_builder *builder)
{
	struct generic_event generic;

	return generic_find(builder->syntax->head.text, &generic)
		       ? encode_generic(builder, &generic)
		       : NAME_UNKNOWN;
}

static int resolve_raw(struct event_builder *builder)
{
	struct generic_event raw = { .kind = EVENT_COUNTER, .type = PERF_TYPE_RAW };
	struct token name = builder->syntax->head;

	if (!generic_is_raw(name.text))
		return NAME_UNKNOWN;
	if (number_parse_u64(name.text + 1, 16, &raw.config))
		return builder_error(builder, ERANGE, name, "this number does not fit in 64 bits");
	return encode_generic(builder, &raw);
}

/* How an event starts on one PMU: from its terms alone, or from what its name means there. */
typedef int encoder(struct event_builder *builder, const struct pmu *pmu);

/* Of several PMUs, those that know all the terms count the event. It is an error if none does. */
static int encode_on_pmus(struct event_builder *builder, const pmu_vec *pmus, encoder *encode)
{
	const struct term *furthest = NULL;
	const struct pmu *nearest = NULL;

	for (size_t i = 0; i < pmus->count; i++) {
		int err;

		builder->unknown_term = NULL;
		err = encode(builder, pmus->items[i]);
		if ((err && !builder->unknown_term) || builder->event.kind == EVENT_UNAVAILABLE)
			return err;
		if (err && (!furthest || builder->unknown_term > furthest)) {
			furthest = builder->unknown_term;
			nearest = pmus->items[i];
		}
	}
	return furthest && !builder->instances.count ? unknown_term(builder, nearest, furthest) : 0;
}

static int resolve_on_pmus(struct event_builder *builder,
			   int (*find)(struct event_builder *builder, const char *name,
				       pmu_vec *owners),
			   encoder *encode)
{
	pmu_vec pmus = { 0 };
	int result = find(builder, builder->syntax->head.text, &pmus);

	if (!result)
		result = pmus.count ? encode_on_pmus(builder, &pmus, encode) : NAME_UNKNOWN;
	vec_free(&pmus);
	return result;
}

static int find_named_pmus(struct event_builder *builder, const char *name, pmu_vec *owners)
{
	return builder->syntax->has_slashes ? pmu_match(builder->machine, name, owners) : 0;
}

static int from_terms(struct event_builder *builder, const struct pmu *pmu)
{
	return encode_instance(builder, pmu, NULL);
}

static int resolve_pmu(struct event_builder *builder)
{
	return resolve_on_pmus(builder, find_named_pmus, from_terms);
}

/* Arm's cores share names such as l3d_cache with PMUs around them. The cores' is the one meant. */
static int find_alias_owners(struct event_builder *builder, const char *name, pmu_vec *owners)
{
	const struct pmu *pmus;
	size_t count;
	int err = pmu_all(builder->machine, &pmus, &count);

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

static int from_alias(struct event_builder *builder, const struct pmu *pmu)
{
	const struct pmu_alias *alias;
	int err = pmu_find_alias(pmu, builder->syntax->head.text, &alias);

	return err ? err : encode_instance(builder, pmu, alias);
}

static int resolve_alias(struct event_builder *builder)
{
	return resolve_on_pmus(builder, find_alias_owners, from_alias);
}

static int for_each_alias(struct machine *machine, name_visitor *visit, void *data)
{
	const string_vec *names;
	const struct pmu *pmus;
	size_t count;
	int err = pmu_all(machine, &pmus, &count);

	for (size_t i = 0; !err && i < count; i++) {
		if (pmu_alias_names(&pmus[i], &names))
			continue;
		for (size_t n = 0; !err && n < names->count; n++)
			err = visit(data,
				    &(struct event_name){ ENTRY_PMU, .name = names->items[n] });
	}
	return err;
}

static int from_vendor(struct event_builder *builder, const struct pmu *pmu)
{
	struct vendor_event vendor;
	int found = vendor_find_on(builder, pmu, builder->syntax->head.text, &vendor);

	return found <= 0 ? found : encode_vendor_instance(builder, pmu, &vendor);
}

static int resolve_vendor(struct event_builder *builder)
{
	return resolve_on_pmus(builder, vendor_find_owners, from_vendor);
}

static int for_each_vendor_name(struct machine *machine, name_visitor *visit, void *data)
{
	table_event_vec events = { 0 };
	int err = table_find_events(machine, NULL, &events);

	for (size_t i = 0; !err && i < events.count; i++)
		err = visit(data,
			    &(struct event_name){ ENTRY_VENDOR, .name = events.items[i].name });
	vec_free(&events);
	return err;
}

extern const struct name_source inspector_source;
extern const struct name_source simulated_source;

const struct name_source *const name_sources[] = {
	&simulated_source,
	&(const struct name_source){ resolve_generic, generic_for_each, false },
	&(const struct name_source){ resolve_raw, NULL, false },
	&inspector_source,
	&(const struct name_source){ resolve_pmu, NULL, false },
	&(const struct name_source){ resolve_alias, for_each_alias, true },
	&(const struct name_source){ resolve_vendor, for_each_vendor_name, true },
	NULL,
};

static int resolve_name(struct event_builder *builder)
{
	for (size_t i = 0; name_sources[i]; i++) {
		const int result = name_sources[i]->resolve(builder);

		if (result != NAME_UNKNOWN)
			return result;
	}
	return builder->syntax->has_slashes ? unknown_pmu(builder) : unknown_event(builder);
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

/* Appends one event to the list, or several for a glob of tracepoints. */
static int resolve_event(struct event_builder *builder)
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

int hwt_events_add(struct hwt_events *events, const char *text)
{
	struct event_list_syntax parsed = { .keeps_going = events->keep_going };
	struct event_builder builder = { .events = events };
	const unsigned int mark = shortage_mark();
	size_t before = events->list.count;
	int err = syntax_parse(text ? text : "", &parsed);

	for (size_t i = 0; !err && i < parsed.events.count; i++) {
		builder_begin(&builder, &parsed, &parsed.events.items[i]);
		err = resolve_event(&builder);
		if (!err && events->list.count > MOST_EVENTS)
			err = error_set(E2BIG, "there are over %d events; count fewer at a time",
					MOST_EVENTS);
	}
	err = shortage_check(mark, err);
	if (err)
		events->list.count = before;
	else
		events->group_count += parsed.group_count;
	vec_free(&builder.instances);
	syntax_free(&parsed);
	return err;
}
