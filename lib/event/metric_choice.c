/* SPDX-License-Identifier: MIT */
#include "event/metric_choice.h"

#include "base/match.h"
#include "event/metric_facts.h"
#include "machine/cpu_identity.h"

static int find_pmus(struct machine *machine, const char *family, pmu_vec *found)
{
	const struct pmu *pmus;
	size_t count = 0;
	int err = family ? pmu_match(machine, family, found) : pmu_all(machine, &pmus, &count);

	for (size_t i = 0; !err && i < count; i++) {
		if (pmus[i].kind == PMU_CORE)
			err = vec_push(found, &pmus[i]);
	}
	return err;
}

/* Returns 1 or 0, or a negative errno. */
static int fits(struct machine *machine, const struct metric_hardware *hardware,
		const struct pmu *pmu)
{
	const struct pmu_alias *alias = NULL;
	cpu_identity_vec cpus = { 0 };
	int result;

	if (hardware->alias) {
		result = pmu_find_alias(pmu, hardware->alias, &alias);
		if (result || !alias)
			return result;
	}
	if (!hardware->cpuid)
		return 1;
	result = cpu_identities(machine, &cpus);
	if (!result && cpus.count)
		result = match_glob(hardware->cpuid, cpus.items[0].text);
	vec_free(&cpus);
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

struct metric_definition metric_outline(const struct builtin_metric *metric)
{
	struct metric_definition definition = {
		.name = metric->name,
		.groups = metric->groups,
		.description = metric->description,
		.lacking = metric->lacking,
		.origin = METRIC_BUILT_IN,
	};

	metric_set_scale_unit(&definition, metric->scale_unit);
	return definition;
}

static bool is_served(const metric_vec *definitions, const struct pmu *pmu)
{
	vec_for_each(definition, definitions) {
		if (!definition->pmu || definition->pmu == pmu)
			return true;
	}
	return false;
}

static int try_way(struct machine *machine, const struct builtin_metric *metric,
		   const struct metric_way *way, metric_vec *definitions)
{
	struct metric_definition definition = metric_outline(metric);
	pmu_vec pmus = { 0 };
	int result;

	definition.expression = way->expression;
	if (!way->hardware)
		return definitions->count ? 0 : vec_push(definitions, definition);
	definition.takes_units = way->hardware->takes_units;
	definition.is_ungrouped = way->hardware->is_ungrouped;

	result = find_pmus(machine, way->hardware->pmus, &pmus);
	for (size_t i = 0; result >= 0 && i < pmus.count; i++) {
		const struct pmu *pmu = pmus.items[i];

		result = is_served(definitions, pmu) ? 0 : fits(machine, way->hardware, pmu);
		if (result <= 0)
			continue;
		if (metric->for_each_pmu && (pmu->is_hybrid || pmu->kind != PMU_CORE))
			definition.pmu = pmu;
		definition.remark = remark_on(machine, way->hardware);
		result = vec_push(definitions, definition);
	}
	vec_free(&pmus);
	return result;
}

int metric_choose(struct machine *machine, const struct builtin_metric *metric,
		  metric_vec *definitions)
{
	int err = 0;

	for (const struct metric_way *way = metric->ways; !err && way->expression; way++)
		err = try_way(machine, metric, way, definitions);
	return err;
}
