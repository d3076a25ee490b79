/* SPDX-License-Identifier: MIT */
#include "event/unknown.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/match.h"
#include "event/generic.h"
#include "event/inspector.h"
#include "event/known.h"
#include "event/terms.h"
#include "event/vendor.h"
#include "machine/refusal.h"

static int set_unsupported(struct event_builder *builder, const char *reason)
{
	return builder_set_unavailable(builder, HWT_STATUS_UNSUPPORTED, reason);
}

static int lacks_alias(struct event_builder *builder, const struct known_alias *alias)
{
	if (!alias->family && !pmu_has_core(builder->machine))
		return set_unsupported(builder, refusal_no_pmu(builder->machine));
	return set_unsupported(
		builder, arena_printf(&builder->machine->arena,
				      "no %s PMU of this machine offers %s; see 'hwtally list pmu'",
				      alias->family ? alias->family : "core", alias->name));
}

/* A vendor's event whose PMU is absent, or with @named, is not the one that the user named. */
static int lacks_scope(struct event_builder *builder, const struct table_scope *scope,
		       const struct pmu *named)
{
	const char *owner = scope->pmu ? scope->pmu : "core";
	const struct known_pmu *known = known_pmu(owner);
	struct arena *arena = &builder->machine->arena;
	bool is_core = !scope->pmu || (known && known->kind == PMU_CORE);

	if (is_core && !pmu_has_core(builder->machine))
		return set_unsupported(builder, refusal_no_pmu(builder->machine));
	if (scope->compat)
		return set_unsupported(
			builder,
			arena_printf(arena, "it needs an %s PMU whose identifier matches %s", owner,
				     scope->compat));
	if (named)
		return set_unsupported(
			builder, arena_printf(arena, "it is an event of the %s PMU, not of %s",
					      owner, named->name));
	return set_unsupported(
		builder,
		arena_printf(arena, "this %smachine has no %s PMU; see 'hwtally list pmu'",
			     machine_hypervisor(builder->machine) ? "virtual " : "", owner));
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

static void offer_generic_events(struct suggestions *suggestions)
{
	struct generic_entry entry;

	for (size_t cursor = 0; generic_next(&cursor, &entry);) {
		suggest_offer(suggestions, entry.name);
		if (entry.other_name)
			suggest_offer(suggestions, entry.other_name);
	}
}

/* They would crowd out the generic names that they resemble, unless the user wrote capitals. */
static void offer_inspector_names(struct suggestions *suggestions)
{
	if (suggestions->wanted[0] < 'A' || suggestions->wanted[0] > 'Z')
		return;
	for (size_t i = 0; i < inspector_name_count; i++)
		suggest_offer(suggestions, inspector_names[i].name);
}

static void offer_aliases(struct machine *machine, struct suggestions *suggestions)
{
	const string_vec *names;
	const struct pmu *pmus;
	size_t count;

	pmu_all(machine, &pmus, &count);
	for (size_t i = 0; i < count; i++) {
		if (pmu_alias_names(&pmus[i], &names))
			continue;
		for (size_t n = 0; n < names->count; n++)
			suggest_offer(suggestions, names->items[n]);
	}
	known_offer_aliases(NULL, suggestions);
}

int unknown_event(struct event_builder *builder)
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
		offer_generic_events(&suggestions);
		offer_aliases(builder->machine, &suggestions);
		offer_inspector_names(&suggestions);
		vendor_offer_names(builder->machine, NULL, &suggestions);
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

static int lacks_pmu(struct event_builder *builder, const struct known_pmu *known)
{
	if (known->kind == PMU_CORE && !pmu_has_core(builder->machine))
		return set_unsupported(builder, refusal_no_pmu(builder->machine));
	return set_unsupported(builder,
			       arena_printf(&builder->machine->arena,
					    "this machine has no %s PMU, which belongs to %s; see "
					    "'hwtally list pmu'",
					    known->family, known->owners));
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
		offer_generic_events(&suggestions);
	}
	return builder_error(builder, ENOENT, name, "unknown PMU '%s'; %s", name.text,
			     suggest_sentence(&suggestions, "see 'hwtally list pmu'"));
}

int unknown_pmu(struct event_builder *builder)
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
	if (!relative)
		return lacks_pmu(builder, known);
	if (relative->is_hybrid && !strcmp(name.text, "cpu"))
		return builder_error(
			builder, ENOENT, name,
			"this machine's cores differ in their events; name cpu_core or cpu_atom");
	return builder_error(builder, ENOENT, name, "unknown PMU '%s'; did you mean %s?", name.text,
			     relative->name);
}

int unknown_term(struct event_builder *builder, const struct pmu *pmu, const struct term *term)
{
	const struct known_alias *known = known_alias(pmu, term->name.text);
	int explained =
		known || term->value.text ? 0 : explain_vendor_name(builder, term->name.text, pmu);

	if (explained)
		return MIN(explained, 0);
	if (!known || term->value.text)
		return terms_fail_unknown(builder, pmu, term);
	return set_unsupported(builder,
			       arena_printf(&builder->machine->arena,
					    "the PMU %s does not offer %s on this machine; see "
					    "'hwtally list pmu'",
					    pmu->name, known->name));
}
