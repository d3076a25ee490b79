/* SPDX-License-Identifier: MIT */
#include "event/metric_registry.h"

#include <stdio.h>
#include <string.h>

#include "base/match.h"
#include "base/number.h"
#include "base/options.h"
#include "event/metric_literal.h"
#include "event/table.h"
#include "frame/expr.h"
#include "machine/cpu_identity.h"

/* Built-in metrics */

/* Returns 1 or 0, or a negative errno. */
static int fits(struct machine *machine, const struct metric_hardware *hardware,
		const struct pmu *pmu)
{
	const struct pmu_alias *alias = NULL;
	int result = hardware->alias ? pmu_find_alias(pmu, hardware->alias, &alias) : 0;

	if (hardware->alias && !alias)
		return result;
	result = hardware->cpuid
			 ? cpu_matches(machine, pmu, (const char *[]){ hardware->cpuid, NULL })
			 : 1;
	if (result > 0 && hardware->needs_nmi_watchdog)
		return machine_has_nmi_watchdog(machine);
	return result;
}

static const char *remark_on(struct machine *machine, const struct metric_hardware *hardware)
{
	if (hardware->is_for_whole_cores && metric_literal(machine, NULL, "smt_on").number != 0)
		return "with SMT on, this CPU's shares hold only for whole cores, as with -a or "
		       "--per-core";
	if (!hardware->clock_may_stop)
		return hardware->remark;
	if (machine_has_linux(machine, "6.12"))
		return NULL;
	return "before Linux 6.12 the clock of an idle mesh can be gated, so this is a lower bound";
}

/* Parses perf's ScaleUnit, such as "100%". @text may be NULL. */
static void set_scale_unit(struct metric_definition *definition, const char *text)
{
	definition->unit = text ? text : "";
	if (number_scan_double(&definition->unit, &definition->scale))
		definition->scale = 1;
	definition->unit += strspn(definition->unit, " ");
}

struct metric_definition metric_define_builtin(const struct builtin_metric *metric,
					       const struct metric_variant *variant)
{
	const struct metric_hardware *hardware = variant ? variant->hardware : NULL;
	struct metric_definition definition = {
		.name = metric->name,
		.groups = metric->groups,
		.description = metric->description,
		.expression = variant ? variant->expression : NULL,
		.missing = { HWT_STATUS_UNSUPPORTED, metric->requirement },
		.remark = hardware ? hardware->remark : NULL,
		.origin = METRIC_BUILT_IN,
		.builtin = metric,
		.is_ungrouped = hardware && hardware->is_ungrouped,
		.takes_units = hardware && hardware->takes_units,
	};

	set_scale_unit(&definition, metric->scale_unit);
	return definition;
}

static bool is_defined_for(const metric_vec *definitions, const struct pmu *pmu)
{
	vec_for_each(definition, definitions) {
		if (!definition->pmu || definition->pmu == pmu)
			return true;
	}
	return false;
}

/* Appends a definition for each PMU that @variant fits, and that has none yet. */
static int try_variant(struct machine *machine, const struct builtin_metric *metric,
		       const struct metric_variant *variant, metric_vec *definitions)
{
	struct metric_definition definition = metric_define_builtin(metric, variant);
	pmu_vec pmus = { 0 };
	int result;

	if (!variant->hardware)
		return definitions->count ? 0 : vec_push(definitions, definition);

	result = variant->hardware->pmus ? pmu_match(machine, variant->hardware->pmus, &pmus)
					 : pmu_cores(machine, &pmus);
	for (size_t i = 0; result >= 0 && i < pmus.count; i++) {
		const struct pmu *pmu = pmus.items[i];

		result = is_defined_for(definitions, pmu) ? 0
							  : fits(machine, variant->hardware, pmu);
		if (result <= 0)
			continue;
		if (metric->for_each_pmu && (pmu->is_hybrid || pmu->kind != PMU_CORE))
			definition.pmu = pmu;
		definition.remark = remark_on(machine, variant->hardware);
		result = vec_push(definitions, definition);
	}
	vec_free(&pmus);
	return result;
}

/* The user's own */

static int check_definition(const char *name, const char *expression,
			    const struct hwt_metric_options *options)
{
	struct expr expr = { 0 };
	int err;

	if (!name || !*name)
		return error_set(EINVAL, "a metric needs a name");
	if (strchr(name, ',') || name[0] == ' ' || name[strlen(name) - 1] == ' ')
		return error_set(EINVAL,
				 "the metric '%.64s' could not be asked for; give it a name "
				 "with no comma, and no space at either end",
				 name);
	if (options->flags & ~(uint64_t)HWT_METRIC_UNGROUPED)
		return error_set(EINVAL, "unknown flags; give those of enum hwt_metric_flag");
	err = expr_parse(expression ? expression : "", &expr);
	expr_free(&expr);
	return err == -EINVAL ? error_set(EINVAL, "%s (metric %.64s)", error_message(), name) : err;
}

static bool is_same_text(const char *a, const char *b)
{
	return a && b ? !match_compare_folded(a, b) : a == b;
}

static int keep_own(struct hwt_events *events, struct table_metric metric)
{
	const char **texts[] = { &metric.name,	 &metric.scope.pmu,  &metric.expression,
				 &metric.groups, &metric.scale_unit, &metric.description };

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		if (arena_copy(&events->machine.arena, *texts[i], texts[i]))
			return -ENOMEM;
	}
	vec_for_each(known, &events->own_metrics) {
		if (is_same_text(known->name, metric.name) &&
		    is_same_text(known->scope.pmu, metric.scope.pmu)) {
			*known = metric;
			return 0;
		}
	}
	return vec_push(&events->own_metrics, metric);
}

int hwt_events_define_metric(struct hwt_events *events, const char *name, const char *expression,
			     const struct hwt_metric_options *options)
{
	struct hwt_metric_options ours;
	struct table_metric metric = { .name = name, .expression = expression };
	int err = options_copy(&ours, sizeof(ours), options);

	if (!err)
		err = check_definition(name, expression, &ours);
	if (err)
		return err;
	metric.scope.pmu = is_same_text(ours.pmu, "cpu") ? NULL : ours.pmu;
	metric.groups = ours.groups ? ours.groups : "";
	metric.scale_unit = ours.scale_unit;
	metric.constraint = ours.flags & HWT_METRIC_UNGROUPED ? "NO_GROUP_EVENTS" : NULL;
	metric.description = ours.description ? ours.description : "";
	events->definition_count++;
	return keep_own(events, metric);
}

/* Finding by name */

/* Only a kind of core gets a definition of its own. The boxes of an uncore unit are added up. */
static int add_in_scope(struct machine *machine, const struct table_scope *scope,
			struct metric_definition definition, metric_vec *found)
{
	const struct pmu *pmus;
	size_t count;
	int err;

	if (!scope->pmu && !scope->compat)
		return vec_push(found, definition);
	err = pmu_all(machine, &pmus, &count);
	for (size_t i = 0; !err && i < count; i++) {
		if (!table_scope_has(scope, &pmus[i]))
			continue;
		if (!pmus[i].is_hybrid)
			return vec_push(found, definition);
		definition.pmu = &pmus[i];
		err = vec_push(found, definition);
	}
	return err;
}

/* The first that is for another machine is kept in @unsupported. */
static int find_among(struct machine *machine, const struct table_metric *metrics, size_t count,
		      const char *name, enum metric_origin origin, metric_vec *found,
		      struct metric_definition *unsupported)
{
	for (size_t i = 0; i < count; i++) {
		const struct table_metric *metric = &metrics[i];
		struct metric_definition definition = {
			.name = metric->name,
			.groups = metric->groups,
			.description = metric->description,
			.details = metric->details,
			.threshold = metric->threshold,
			.expression = metric->expression,
			.origin = origin,
			.source = metric->source,
		};
		int err;

		if (!is_same_text(metric->name, name))
			continue;
		definition.is_ungrouped =
			metric->constraint && match_has_prefix(metric->constraint, "NO_");
		set_scale_unit(&definition, metric->scale_unit);
		err = add_in_scope(machine, &metric->scope, definition, found);
		if (err)
			return err;
		if (found->count || unsupported->name)
			continue;
		*unsupported = definition;
		unsupported->expression = NULL;
		unsupported->missing.status = HWT_STATUS_UNSUPPORTED;
		unsupported->missing.reason =
			arena_printf(&machine->arena, "it is for a PMU that this machine lacks: %s",
				     metric->scope.pmu ? metric->scope.pmu : metric->scope.compat);
		if (!unsupported->missing.reason)
			return -ENOMEM;
	}
	return 0;
}

int metric_find(struct hwt_events *events, const char *name, metric_vec *found)
{
	struct machine *machine = &events->machine;
	struct metric_definition unsupported = { 0 };
	table_metric_vec imported = { 0 };
	int err;

	found->count = 0;
	err = find_among(machine, events->own_metrics.items, events->own_metrics.count, name,
			 METRIC_USER, found, &unsupported);
	if (!err && !found->count)
		err = table_find_metrics(machine, name, &imported);
	if (!err)
		err = find_among(machine, imported.items, imported.count, name, METRIC_IMPORTED,
				 found, &unsupported);
	vec_free(&imported);

	for (size_t i = 0; !err && !found->count && i < builtin_metric_count; i++) {
		const struct builtin_metric *metric = &builtin_metrics[i];

		if (!is_same_text(metric->name, name))
			continue;
		unsupported = metric_define_builtin(metric, NULL);
		for (size_t n = 0; !err && metric->variants[n].expression; n++)
			err = try_variant(machine, metric, &metric->variants[n], found);
	}
	return !err && !found->count && unsupported.name ? vec_push(found, unsupported) : err;
}

/* Listing */

/* The name and groups of every metric: the user's, then the imported, then the built-in. */
struct metric_names {
	table_metric_vec metrics;
	size_t first_imported;
	size_t first_built_in;
};

static int list_names(struct hwt_events *events, struct metric_names *all)
{
	int err = 0;

	for (size_t i = 0; !err && i < events->own_metrics.count; i++)
		err = vec_push(&all->metrics, events->own_metrics.items[i]);
	all->first_imported = all->metrics.count;
	if (!err)
		err = table_find_metrics(&events->machine, NULL, &all->metrics);
	all->first_built_in = all->metrics.count;
	for (size_t i = 0; !err && i < builtin_metric_count; i++)
		err = vec_push(&all->metrics,
			       (struct table_metric){ .name = builtin_metrics[i].name,
						      .groups = builtin_metrics[i].groups });
	return err;
}

/* Copies the group at *@cursor, cut if it is very long, and moves on. */
static bool next_group(const char **cursor, char group[static SUGGEST_NAME_SIZE])
{
	size_t length;

	*cursor += strspn(*cursor, "; ");
	length = strcspn(*cursor, ";");
	snprintf(group, SUGGEST_NAME_SIZE, "%.*s", (int)length, *cursor);
	*cursor += length;
	return length;
}

bool metric_has_group(const char *groups, const char *wanted)
{
	char group[SUGGEST_NAME_SIZE];

	while (next_group(&groups, group)) {
		if (is_same_text(group, wanted))
			return true;
	}
	return false;
}

/*
 * A vendor's group replaces the built-in one, which would repeat it under other names. Intel's
 * group Flops is the exception: it has other ratios.
 */
int metric_find_group(struct hwt_events *events, const char *group, string_vec *names)
{
	struct metric_names all = { 0 };
	int err = list_names(events, &all);
	size_t end = all.metrics.count;

	for (size_t i = 0; !err && i < end; i++) {
		if (!metric_has_group(all.metrics.items[i].groups, group))
			continue;
		err = vec_push(names, all.metrics.items[i].name);
		if (i >= all.first_imported && i < all.first_built_in &&
		    !is_same_text(group, "Flops"))
			end = all.first_built_in;
	}
	vec_free(&all.metrics);
	return err;
}

int metric_unknown(struct hwt_events *events, const char *name)
{
	struct suggestions suggestions;
	char group[SUGGEST_NAME_SIZE];
	struct metric_names all = { 0 };
	int err = list_names(events, &all);

	suggest_begin(&suggestions, name, strlen(name));
	vec_for_each(metric, &all.metrics) {
		suggest_offer(&suggestions, metric->name);
		for (const char *groups = metric->groups; next_group(&groups, group);)
			suggest_offer(&suggestions, group);
	}
	vec_free(&all.metrics);
	if (err)
		return err;
	return error_set(
		ENOENT, "unknown metric or group '%.64s'; %s", name,
		table_advice(&events->machine, &suggestions, "see 'hwtally list metrics'"));
}

static int compare_names(const void *a, const void *b)
{
	return match_compare_folded(((const struct table_metric *)a)->name,
				    ((const struct table_metric *)b)->name);
}

int metric_list_all(struct hwt_events *events, metric_vec *definitions)
{
	struct metric_names all = { 0 };
	metric_vec found = { 0 };
	int err = list_names(events, &all);

	vec_sort(&all.metrics, compare_names);
	for (size_t i = 0; !err && i < all.metrics.count; i++) {
		const struct table_metric *metric = &all.metrics.items[i];

		if (i && !compare_names(metric - 1, metric))
			continue;
		err = metric_find(events, metric->name, &found);
		/* Linux's tables have some two hundred metrics for the devices of other machines.
		 */
		if (!err && metric->scope.compat && found.count && !found.items[0].expression)
			continue;
		for (size_t at = 0; !err && at < found.count; at++)
			err = vec_push(definitions, found.items[at]);
	}
	vec_free(&all.metrics);
	vec_free(&found);
	return err;
}
