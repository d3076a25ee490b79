/* SPDX-License-Identifier: MIT */
#include "count/reach.h"

#include "machine/topology.h"

const struct pmu *reach_binding_pmu(const struct event_instance *instance)
{
	const struct pmu *pmu = instance->pmu;

	return pmu && (pmu->kind == PMU_UNCORE || pmu->is_hybrid) ? pmu : NULL;
}

static int has_cpu_of_die(struct machine *machine, const struct cpuset *cpus, int cpu)
{
	struct cpu_place place;
	int err = topology_place(machine, cpu, &place);

	for (size_t i = 0; !err && i < cpus->cpus.count; i++) {
		struct cpu_place other;

		err = topology_place(machine, cpus->cpus.items[i], &other);
		if (!err && other.package == place.package && other.die == place.die)
			return 1;
	}
	return err;
}

/* Whether the PMU counts anything of @target when it is opened on @cpu. */
static int serves(struct machine *machine, const struct pmu *pmu, const struct cpuset *target,
		  int cpu)
{
	struct cpuset scope = { 0 };
	int result;

	if (!pmu || !target)
		return 1;
	if (pmu->kind != PMU_UNCORE)
		return cpuset_has(&pmu->cpus, cpu);
	if (cpuset_has(target, cpu))
		return 1;
	result = pmu_scope(machine, pmu, cpu, &scope);
	if (!result)
		result = !scope.cpus.count;
	for (size_t i = 0; !result && i < scope.cpus.count; i++)
		result = cpuset_has(target, scope.cpus.items[i]);
	cpuset_free(&scope);
	return result;
}

static int fill(struct machine *machine, struct reach *reach, const struct cpuset *from,
		const struct cpuset *target)
{
	vec_for_each(cpu, &from->cpus) {
		const int is_wanted = serves(machine, reach->pmu, target, *cpu);
		int repeats = 0;

		if (is_wanted < 0)
			return is_wanted;
		if (!is_wanted)
			continue;
		if (reach->per_package)
			repeats = has_cpu_of_die(machine, &reach->cpus, *cpu);
		if (repeats < 0)
			return repeats;
		if (!repeats && cpuset_add(&reach->cpus, *cpu))
			return -ENOMEM;
	}
	return 0;
}

int reach_find(reach_vec *known, struct machine *machine, const struct cpuset *target,
	       const struct event_instance *instance, const struct cpuset **cpus)
{
	const struct pmu *pmu = reach_binding_pmu(instance);
	const bool is_uncore = pmu && pmu->kind == PMU_UNCORE;
	const struct cpuset *from = is_uncore ? &pmu->cpus : target;
	struct reach *reach;

	*cpus = from;
	if (!from || (!instance->per_package && (!target || !pmu)))
		return 0;

	vec_for_each(earlier, known) {
		if ((*earlier)->pmu == pmu && (*earlier)->per_package == instance->per_package) {
			*cpus = &(*earlier)->cpus;
			return 0;
		}
	}
	reach = calloc(1, sizeof(*reach));
	if (!reach || vec_push(known, reach)) {
		free(reach);
		return error_no_memory();
	}
	reach->pmu = pmu;
	reach->per_package = instance->per_package;
	*cpus = &reach->cpus;
	return fill(machine, reach, from, target);
}

void reach_free(reach_vec *known)
{
	vec_for_each(reach, known) {
		cpuset_free(&(*reach)->cpus);
		free(*reach);
	}
	vec_free(known);
}
