/* SPDX-License-Identifier: MIT */
/* Which PMUs there are, and which of them a name means. */
#include "machine/pmu.h"

#include <limits.h>
#include <string.h>

#include "base/match.h"
#include "kernel/files.h"
#include "machine/pmu_cache.h"

#define DEVICES "%s/bus/event_source/devices"
#define UNCORE_PREFIX "uncore_"

struct pmu_list {
	struct arena arena;
	VEC(struct pmu) all; /* it never grows once it is listed, so pointers into it last */
	bool is_listed;
	bool cores_are_known;
	size_t core_count;
	bool design_is_known;
	enum core_design design;
};

static int add_pmu(struct machine *machine, const char *name)
{
	struct arena *arena = &machine->pmus->arena;
	struct pmu pmu = {
		.name = name,
		.kind = PMU_OTHER,
		.folder = arena_printf(arena, DEVICES "/%s", machine->sysfs, name),
		.cache = arena_alloc(arena, sizeof(*pmu.cache)),
	};

	if (!pmu.folder || !pmu.cache)
		return -ENOMEM;
	pmu.cache->arena = arena;
	return vec_push(&machine->pmus->all, pmu);
}

static int make_list(struct machine *machine)
{
	if (!machine->pmus)
		machine->pmus = calloc(1, sizeof(*machine->pmus));
	return machine->pmus ? 0 : error_no_memory();
}

/* Learns the PMUs' names and nothing else. A kernel without perf events has no such folder. */
static int list_pmus(struct machine *machine)
{
	string_vec names = { 0 };
	int err = make_list(machine);

	if (err || machine->pmus->is_listed)
		return err;
	err = folder_list(&machine->pmus->arena, &names, DEVICES, machine->sysfs);
	if (err == -ENOENT)
		err = 0;
	else if (err)
		error_describe("cannot list " DEVICES ": %s", machine->sysfs, error_text(-err));
	machine->pmus->all.count = 0;
	for (size_t i = 0; !err && i < names.count; i++)
		err = add_pmu(machine, names.items[i]);
	vec_free(&names);
	machine->pmus->is_listed = !err;
	return err;
}

/* x86 calls its core PMU "cpu" if it has only one. Every other core PMU has a file `cpus`. */
static bool is_core(const struct pmu *pmu)
{
	if (!strcmp(pmu->name, "cpu"))
		return true;
	return !match_has_prefix(pmu->name, UNCORE_PREFIX) && file_exists("%s/cpus", pmu->folder);
}

static int count_cores(struct machine *machine)
{
	int err = make_list(machine);
	struct pmu_list *list = machine->pmus;

	if (err || list->cores_are_known)
		return err;
	if (file_exists(DEVICES "/cpu", machine->sysfs)) {
		list->core_count = 1;
		list->cores_are_known = true;
		return 0;
	}
	err = list_pmus(machine);
	if (err)
		return err;
	vec_for_each(pmu, &list->all) {
		if (is_core(pmu)) {
			pmu->kind = PMU_CORE;
			list->core_count++;
		}
	}
	list->cores_are_known = true;
	return 0;
}

/* Returns 1 if the PMU has that file, else 0. */
static int read_cpus(struct pmu *pmu, const char *file)
{
	struct text list = { 0 };
	int err = file_read_all(&list, "%s/%s", pmu->folder, file);

	if (!err)
		err = cpuset_parse(&pmu->cpus, text_string(&list));
	text_free(&list);
	if (err == -ENOENT)
		return 0;
	if (err)
		return error_set(-err, "cannot read a list of CPUs from %s/%s: %s", pmu->folder,
				 file, error_text(-err));
	pmu->is_offline = !pmu->cpus.cpus.count;
	return 1;
}

static int load_kind(struct machine *machine, struct pmu *pmu)
{
	int result = read_cpus(pmu, "cpus");

	if (result > 0 || (!result && !strcmp(pmu->name, "cpu"))) {
		pmu->kind = PMU_CORE;
		result = count_cores(machine);
		pmu->is_hybrid = machine->pmus->core_count > 1;
	} else if (!result) {
		result = read_cpus(pmu, "cpumask");
		pmu->kind = result > 0 ? PMU_UNCORE : PMU_OTHER;
	}
	return result < 0 ? result : 0;
}

static int load(struct machine *machine, struct pmu *pmu)
{
	int type;
	int err;

	if (pmu->cache->is_loaded)
		return 0;
	err = file_read_int(&type, "%s/type", pmu->folder);
	if (!err && type < 0)
		err = -ERANGE;
	if (err)
		return error_set(EIO, "cannot read a number from %s/type: %s", pmu->folder,
				 error_text(-err));
	pmu->type = (uint32_t)type;
	err = load_kind(machine, pmu);
	pmu->cache->is_loaded = !err;
	return err;
}

static int load_and_push(struct machine *machine, struct pmu *pmu, pmu_vec *pmus)
{
	int err = load(machine, pmu);

	return err ? err : vec_push(pmus, pmu);
}

bool pmu_has_core(struct machine *machine)
{
	return !count_cores(machine) && machine->pmus->core_count;
}

static enum core_design find_design(const struct machine *machine)
{
	vec_for_each(pmu, &machine->pmus->all) {
		if (pmu->kind == PMU_CORE && match_has_prefix(pmu->name, "cpu_"))
			return CORE_INTEL;
		if (pmu->kind == PMU_CORE && match_has_prefix(pmu->name, "armv"))
			return CORE_ARM;
	}
	/* AMD's PMU is called "cpu" too, but has no pin control. */
	return file_exists(DEVICES "/cpu/format/pc", machine->sysfs) ? CORE_INTEL : CORE_OTHER;
}

enum core_design pmu_core_design(struct machine *machine)
{
	if (!pmu_has_core(machine))
		return CORE_OTHER;
	if (!machine->pmus->design_is_known)
		machine->pmus->design = find_design(machine);
	machine->pmus->design_is_known = true;
	return machine->pmus->design;
}

int pmu_all(struct machine *machine, const struct pmu **pmus, size_t *count)
{
	int err = list_pmus(machine);

	for (size_t i = 0; !err && i < machine->pmus->all.count; i++)
		err = load(machine, &machine->pmus->all.items[i]);
	*pmus = err ? NULL : machine->pmus->all.items;
	*count = err ? 0 : machine->pmus->all.count;
	return err;
}

int pmu_hybrid_cores(struct machine *machine, pmu_vec *cores)
{
	int err = count_cores(machine);

	if (err || machine->pmus->core_count < 2)
		return err;
	vec_for_each(pmu, &machine->pmus->all) {
		if (!err && pmu->kind == PMU_CORE)
			err = load_and_push(machine, pmu, cores);
	}
	return err;
}

int pmu_scope(struct machine *machine, const struct pmu *pmu, int cpu, struct cpuset *scope)
{
	/* sysfs does not tell a PMU's scope. The dies of a package are not told apart. */
	static const struct {
		const char *pmus;
		const char *file;
	} scopes[] = {
		{ "cstate_core", "topology/thread_siblings_list" },
		{ "power_core", "topology/thread_siblings_list" },
		{ "cstate_module", "topology/cluster_cpus_list" },
		{ "amd_l3", "cache/index3/shared_cpu_list" },
		{ "cstate_pkg", "topology/core_siblings_list" },
		{ "power", "topology/core_siblings_list" },
		{ UNCORE_PREFIX "*", "topology/core_siblings_list" },
		{ "amd_df", "topology/core_siblings_list" },
		{ "amd_umc_*", "topology/core_siblings_list" },
	};
	struct text list = { 0 };
	int err = 0;

	for (size_t i = 0; i < ARRAY_SIZE(scopes); i++) {
		if (match_glob(scopes[i].pmus, pmu->name))
			err = file_read_all(&list, "%s/devices/system/cpu/cpu%d/%s", machine->sysfs,
					    cpu, scopes[i].file);
	}
	if (!err && list.length)
		err = cpuset_parse(scope, text_string(&list));
	text_free(&list);
	if (err && err != -ENOENT)
		return error_set(-err, "cannot read which CPUs share %s with CPU %d: %s", pmu->name,
				 cpu, error_text(-err));
	return 0;
}

const char *pmu_short_name(const char *name)
{
	return match_has_prefix(name, UNCORE_PREFIX) ? name + strlen(UNCORE_PREFIX) : name;
}

size_t pmu_family_length(const char *name)
{
	const char *suffix = strrchr(name, '_');
	size_t length;

	if (!suffix)
		return strlen(name);
	length = strlen(suffix + 1);
	/* Some Arm drivers tell their instances apart by a bus address, in hexadecimal. */
	if (length && strspn(suffix + 1, length > 4 ? "0123456789abcdef" : "0123456789") == length)
		return (size_t)(suffix - name);
	return strlen(name);
}

static bool spells(const char *pattern, const char *name)
{
	size_t length;

	if (match_is_glob(pattern))
		return match_glob(pattern, name);
	length = strlen(pattern);
	return !strncmp(pattern, name, length) &&
	       (!name[length] || length == pmu_family_length(name));
}

static bool has_exact_name(struct pmu *pmu, const char *name)
{
	return !strcmp(pmu->name, name);
}

static bool is_in_family(struct pmu *pmu, const char *pattern)
{
	return spells(pattern, pmu->name) || spells(pattern, pmu_short_name(pmu->name));
}

/* Intel's uncore driver keeps the name that a box had before the driver knew it, in `alias`. */
static bool has_second_name(struct pmu *pmu, const char *pattern)
{
	char name[NAME_MAX + 1];

	if (!match_has_prefix(pmu->name, UNCORE_PREFIX))
		return false;
	if (!pmu->cache->second_name) {
		bool exists = !file_read(name, sizeof(name), "%s/alias", pmu->folder);

		pmu->cache->second_name = exists ? arena_strdup(pmu->cache->arena, name) : "";
	}
	return pmu->cache->second_name && *pmu->cache->second_name &&
	       spells(pattern, pmu->cache->second_name);
}

int pmu_match(struct machine *machine, const char *pattern, pmu_vec *matches)
{
	static bool (*const rules[])(struct pmu *, const char *) = {
		has_exact_name,
		is_in_family,
		has_second_name,
	};
	size_t before = matches->count;
	int err = list_pmus(machine);

	for (size_t i = 0; !err && i < ARRAY_SIZE(rules) && matches->count == before; i++) {
		vec_for_each(pmu, &machine->pmus->all) {
			if (!err && rules[i](pmu, pattern))
				err = load_and_push(machine, pmu, matches);
		}
	}
	return err;
}

void pmu_list_free(struct pmu_list *pmus)
{
	if (!pmus)
		return;
	vec_for_each(pmu, &pmus->all) {
		cpuset_free(&pmu->cpus);
		vec_free(&pmu->cache->fields.names);
		vec_free(&pmu->cache->aliases.names);
		vec_free(&pmu->cache->attributes);
	}
	vec_free(&pmus->all);
	arena_free(&pmus->arena);
	free(pmus);
}
