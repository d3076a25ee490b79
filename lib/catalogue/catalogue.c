/* SPDX-License-Identifier: MIT */
/* The catalogue in the public API. */
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "catalogue/catalogue.h"
#include "machine/refusal.h"

int hwt_catalogue_new(const struct hwt_events_options *options, struct hwt_catalogue **catalogue)
{
	struct hwt_catalogue *fresh = calloc(1, sizeof(*fresh));
	int err;

	*catalogue = NULL;
	if (!fresh)
		return error_no_memory();
	fresh->kinds = ~(1U << ENTRY_TRACEPOINT | 1U << ENTRY_METRIC_GROUP | 1U << ENTRY_COUNTERS);
	err = hwt_events_new(options, &fresh->events);
	if (!err)
		err = catalogue_fill(fresh);
	if (err)
		hwt_catalogue_free(fresh);
	else
		*catalogue = fresh;
	return err;
}

size_t hwt_catalogue_size(const struct hwt_catalogue *catalogue)
{
	return catalogue->entries.count;
}

const struct hwt_entry *hwt_catalogue_entry(const struct hwt_catalogue *catalogue, size_t position)
{
	return position < catalogue->entries.count ? &catalogue->entries.items[position] : NULL;
}

static bool is_called(const struct hwt_entry *entry, const char *name)
{
	return !strcmp(entry->name, name) || match_equal(entry->other_name, name);
}

static bool is_called_loosely(const struct hwt_entry *entry, const char *name)
{
	const char *alias = entry->kind == ENTRY_PMU ? strchr(entry->name, '/') + 1 : NULL;
	char bare[NAME_MAX + 1];

	if (!alias && entry->kind != ENTRY_VENDOR && entry->kind != ENTRY_METRIC)
		return false;
	if (!match_compare_folded(entry->name, name))
		return true;
	if (!alias)
		return false;
	snprintf(bare, sizeof(bare), "%.*s", (int)strcspn(alias, "/"), alias);
	return !match_compare_folded(bare, name);
}

int hwt_catalogue_find(const struct hwt_catalogue *catalogue, const char *name,
		       const struct hwt_entry **entry)
{
	struct suggestions near;

	*entry = NULL;
	name = name ? name : "";
	suggest_begin(&near, name, strlen(name));
	vec_for_each(each, &catalogue->entries) {
		if (is_called(each, name)) {
			*entry = each;
			return 0;
		}
		if (!*entry && is_called_loosely(each, name))
			*entry = each;
	}
	if (*entry)
		return 0;
	vec_for_each(each, &catalogue->entries)
		suggest_offer(&near, each->name);
	return error_set(ENOENT, "unknown event or metric '%s'; %s", name,
			 suggest_sentence(&near, "see 'hwtally list'"));
}

static int find_pmus(struct machine *machine, const char *name, pmu_vec *found)
{
	const int err = name ? pmu_match(machine, name, found) : pmu_cores(machine, found);
	size_t kept = 0;

	vec_for_each(pmu, found) {
		if (name || !(*pmu)->is_offline)
			found->items[kept++] = *pmu;
	}
	found->count = kept;
	if (err || found->count)
		return err;
	if (name)
		return error_set(ENODEV,
				 "this machine has no PMU '%s'; see 'hwtally list counters'", name);
	return error_set(ENODEV, "%s", refusal_no_pmu(machine));
}

static int count_fewest(struct hwt_catalogue *catalogue, const char *name, bool fixed)
{
	struct machine *machine = &catalogue->events->machine;
	pmu_vec pmus = { 0 };
	int fewest = INT_MAX;
	int err = find_pmus(machine, name, &pmus);

	for (size_t i = 0; !err && i < pmus.count; i++) {
		const struct capacity capacity = capacity_of(machine, pmus.items[i]);
		const int count = fixed ? capacity.fixed : capacity.general;

		if (!capacity.source || count < 0)
			err = error_set(
				ENODATA,
				"it is not known how many counters %s has; see 'hwtally doctor'",
				pmus.items[i]->name);
		else if (count < fewest)
			fewest = count;
	}
	vec_free(&pmus);
	return err ? err : fewest;
}

int hwt_catalogue_counters(struct hwt_catalogue *catalogue, const char *pmu)
{
	return count_fewest(catalogue, pmu, false);
}

int hwt_catalogue_fixed_counters(struct hwt_catalogue *catalogue, const char *pmu)
{
	return count_fewest(catalogue, pmu, true);
}

void hwt_catalogue_free(struct hwt_catalogue *catalogue)
{
	if (!catalogue)
		return;
	catalogue_free(catalogue);
	free(catalogue);
}

const char *hwt_entry_name(const struct hwt_entry *entry)
{
	return entry->name;
}

enum hwt_kind hwt_entry_kind(const struct hwt_entry *entry)
{
	return entry->kind == ENTRY_METRIC ? HWT_KIND_METRIC : HWT_KIND_EVENT;
}

const char *hwt_entry_description(const struct hwt_entry *entry)
{
	return entry->description ? entry->description : "";
}

int hwt_entry_takes_counter(const struct hwt_entry *entry)
{
	if (!entry->counter)
		return error_set(
			ENODATA, "it is not known whether %s takes a counter: %s", entry->name,
			entry->caveat.reason ? entry->caveat.reason : "an input is missing");
	return strcmp(entry->counter, "none") != 0;
}

enum hwt_status hwt_entry_status(const struct hwt_entry *entry)
{
	return entry->caveat.status;
}

const char *hwt_entry_reason(const struct hwt_entry *entry)
{
	return entry->caveat.reason;
}
