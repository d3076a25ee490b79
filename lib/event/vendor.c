/* SPDX-License-Identifier: MIT */
#include "event/vendor.h"

#include <inttypes.h>
#include <string.h>

#include "base/match.h"
#include "event/pfm.h"

static const struct {
	const char *name;
	enum role role;
} roles[] = {
	{ "CPU_CLK_UNHALTED.THREAD", ROLE_CYCLES },
	{ "CPU_CLK_UNHALTED.THREAD_P", ROLE_CYCLES },
	{ "CPU_CLK_UNHALTED.CORE", ROLE_CYCLES },
	{ "CPU_CLK_UNHALTED.CORE_P", ROLE_CYCLES },
	{ "INST_RETIRED.ANY", ROLE_INSTRUCTIONS },
	{ "INST_RETIRED.ANY_P", ROLE_INSTRUCTIONS },
	{ "BR_INST_RETIRED.ALL_BRANCHES", ROLE_BRANCHES },
	{ "BR_MISP_RETIRED.ALL_BRANCHES", ROLE_BRANCH_MISSES },
	{ "ls_not_halted_cyc", ROLE_CYCLES },
	{ "ex_ret_instr", ROLE_INSTRUCTIONS },
	{ "ex_ret_brn", ROLE_BRANCHES },
	{ "ex_ret_brn_misp", ROLE_BRANCH_MISSES },
};

/* libpfm4's users write NAME:UMASK for the tables' NAME.UMASK. */
static int find_in_tables(struct machine *machine, const char *name, table_event_vec *entries)
{
	const char *colon = strchr(name, ':');
	int err = table_find_events(machine, name, entries);
	char *dotted;

	if (err || entries->count || !colon)
		return err;
	dotted = strdup(name);
	if (!dotted)
		return error_no_memory();
	dotted[colon - name] = '.';
	err = table_find_events(machine, dotted, entries);
	free(dotted);
	return err;
}

/* For an uncore name, libpfm4 picks the first box alone, which would pass for the whole. */
static int find_in_pfm(struct event_builder *builder, const char *name, table_event_vec *entries)
{
	struct table_event entry = { .name = name, .unit = "", .scale = 1 };
	struct event_modifiers *modifiers = &builder->event.modifiers;
	struct pfm_event found;
	const struct pmu *pmu;
	int result = pfm_find(builder->events, name, &found);

	if (result <= 0)
		return result;
	result = pmu_of_type(builder->machine, found.type, &pmu);
	if (result || (pmu ? pmu->kind != PMU_CORE : found.type != PERF_TYPE_RAW))
		return result;
	if (found.levels) {
		modifiers->levels =
			found.levels | (modifiers->level_is_default ? 0 : modifiers->levels);
		modifiers->level_is_default = false;
	}
	entry.terms =
		arena_printf(&builder->machine->arena, "config=%#" PRIx64 ",config1=%#" PRIx64,
			     found.config[0], found.config[1]);
	return entry.terms ? vec_push(entries, entry) : -ENOMEM;
}

static int find_entries(struct event_builder *builder, const char *name, bool may_be_core,
			table_event_vec *entries)
{
	int err = find_in_tables(builder->machine, name, entries);

	return err || entries->count || !may_be_core ? err : find_in_pfm(builder, name, entries);
}

static const struct table_event *entry_for(const table_event_vec *entries, const struct pmu *pmu)
{
	vec_for_each(entry, entries) {
		if (table_scope_has(&entry->scope, pmu))
			return entry;
	}
	return NULL;
}

int vendor_find_owners(struct event_builder *builder, const char *name, pmu_vec *owners)
{
	table_event_vec entries = { 0 };
	const struct pmu *pmus;
	size_t count = 0;
	int err = find_entries(builder, name, true, &entries);

	if (!err && entries.count)
		err = pmu_all(builder->machine, &pmus, &count);
	for (size_t i = 0; !err && i < count; i++) {
		if (entry_for(&entries, &pmus[i]))
			err = vec_push(owners, &pmus[i]);
	}
	vec_free(&entries);
	return err;
}

int vendor_find_on(struct event_builder *builder, const struct pmu *pmu, const char *name,
		   struct vendor_event *event)
{
	table_event_vec entries = { 0 };
	int err = find_entries(builder, name, pmu->kind == PMU_CORE, &entries);
	const struct table_event *entry = err ? NULL : entry_for(&entries, pmu);
	const bool is_found = entry != NULL;

	if (entry)
		*event = (struct vendor_event){
			.alias = {
				.name = entry->name,
				.terms = entry->terms,
				.unit = entry->unit,
				.scale = entry->scale,
				/* A cpumask names each domain once, and a package may have many. */
				.per_package = entry->per_package && pmu->kind != PMU_UNCORE,
			},
			.unavailable = entry->unavailable,
			.knows_need = entry->knows_need,
			.need = entry->need,
		};
	vec_free(&entries);
	return err ? err : is_found;
}

int vendor_find_scope(struct event_builder *builder, const char *name, struct table_scope *scope)
{
	table_event_vec entries = { 0 };
	int err = find_entries(builder, name, true, &entries);
	const bool is_found = entries.count > 0;

	if (is_found)
		*scope = entries.items[0].scope;
	vec_free(&entries);
	return err ? err : is_found;
}

enum role vendor_role(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(roles); i++) {
		if (!match_compare_folded(roles[i].name, name))
			return roles[i].role;
	}
	return ROLE_NONE;
}

void vendor_offer_names(struct machine *machine, const struct pmu *pmu,
			struct suggestions *suggestions)
{
	table_event_vec entries = { 0 };

	table_find_events(machine, NULL, &entries);
	vec_for_each(entry, &entries) {
		if (table_scope_has(&entry->scope, pmu))
			suggest_offer(suggestions, entry->name);
	}
	vec_free(&entries);
}

const char *vendor_advice(struct machine *machine, struct suggestions *suggestions,
			  const char *otherwise)
{
	/* Vendors join words with '_', and only they use a dot. */
	return strpbrk(suggestions->wanted, "._") ? table_advice(machine, suggestions, otherwise)
						  : suggest_sentence(suggestions, otherwise);
}
