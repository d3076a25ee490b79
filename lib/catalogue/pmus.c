/* SPDX-License-Identifier: MIT */
/* The PMUs themselves: their counters, and the terms that they take. */
#include "catalogue/sources.h"

static bool has_member(const pmu_vec *pmus, const struct pmu *pmu)
{
	vec_for_each(member, pmus) {
		if (*member == pmu)
			return true;
	}
	return false;
}

int find_family(struct machine *machine, const struct pmu *pmu, pmu_vec *family, const char **name)
{
	int err;

	family->count = 0;
	*name = arena_strndup(&machine->arena, pmu->name, pmu_family_length(pmu->name));
	err = *name ? pmu_match(machine, *name, family) : -ENOMEM;
	/* Kinds of core may share a name, but not their events or counters. */
	if (err || (family->count > 1 && pmu->kind != PMU_CORE && has_member(family, pmu)))
		return err;
	family->count = 0;
	*name = pmu->name;
	return vec_push(family, pmu);
}

static bool is_busy(const struct catalogue *catalogue, const pmu_vec *family)
{
	vec_for_each(pmu, &catalogue->busy_pmus) {
		if (*pmu ? has_member(family, *pmu) : family->items[0]->kind == PMU_CORE)
			return true;
	}
	return false;
}

static int join_terms(struct catalogue *catalogue, const struct pmu *pmu, const char **terms)
{
	const string_vec *names;
	struct text text = { 0 };
	int err = pmu_field_names(pmu, &names);

	if (err || !names->count)
		return err;
	vec_for_each(name, names)
		text_printf(&text, "%s%s", text.length ? "," : "", *name);
	*terms = catalogue_keep(catalogue, &text);
	return *terms ? 0 : -ENOMEM;
}

static int add_family(struct catalogue *catalogue, const pmu_vec *family, const char *name)
{
	struct machine *machine = &catalogue->events->machine;
	const struct pmu *pmu = family->items[0];
	struct hwt_entry entry = { .kind = ENTRY_COUNTERS,
				   .name = name,
				   .instances = family->count };
	int err;

	if (!is_busy(catalogue, family) &&
	    !catalogue_selects(catalogue, &entry, pmu_short_name(name)))
		return 0;
	err = join_terms(catalogue, pmu, &entry.terms);
	/* The kernel's own sources, such as `software`, have nothing to tell. */
	if (err || (pmu->kind == PMU_OTHER && !entry.terms))
		return err;
	entry.capacity = capacity_of(machine, pmu);
	entry.source = capacity_source_name(entry.capacity.source);
	entry.description = entry.capacity.note;
	return vec_push(&catalogue->entries, entry);
}

int catalogue_add_pmus(struct catalogue *catalogue)
{
	struct machine *machine = &catalogue->events->machine;
	pmu_vec family = { 0 };
	const struct pmu *pmus;
	const char *name;
	size_t count;
	int err;

	if (!catalogue_wants(catalogue, ENTRY_COUNTERS) && !catalogue->busy_pmus.count)
		return 0;
	err = pmu_all(machine, &pmus, &count);
	for (size_t i = 0; !err && i < count; i++) {
		err = find_family(machine, &pmus[i], &family, &name);
		if (!err && family.items[0] == &pmus[i])
			err = add_family(catalogue, &family, name);
	}
	vec_free(&family);
	return err;
}
