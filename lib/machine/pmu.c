/* SPDX-License-Identifier: MIT */
#include "machine/pmu.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/match.h"
#include "base/number.h"
#include "kernel/files.h"

/* The files of format/ or events/. */
struct pmu_files {
	bool is_listed;
	string_vec names; /* sorted, ignoring case */
	void **parsed; /* for each name; NULL until it is asked for */
};

/* What has been read so far from one PMU's directory. */
struct pmu_cache {
	struct arena *arena;
	bool is_loaded; /* the type, the kind and the CPUs */
	const char *second_name; /* from `alias`; NULL until it is read */
	struct pmu_files fields;
	struct pmu_files aliases;
	string_vec attributes; /* the files of events/ that describe another, sorted likewise */
};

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
		.directory = arena_printf(arena, DEVICES "/%s", machine->sysfs, name),
		.cache = arena_alloc(arena, sizeof(*pmu.cache)),
	};

	if (!pmu.directory || !pmu.cache)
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

/* Learns the PMUs' names and nothing else. A kernel without perf events has no such directory. */
static int list_pmus(struct machine *machine)
{
	string_vec names = { 0 };
	int err = make_list(machine);

	if (err || machine->pmus->is_listed)
		return err;
	err = directory_list(&machine->pmus->arena, &names, DEVICES, machine->sysfs);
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
	return !match_has_prefix(pmu->name, UNCORE_PREFIX) &&
	       file_exists("%s/cpus", pmu->directory);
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
	int err = file_read_all(&list, "%s/%s", pmu->directory, file);

	if (!err)
		err = cpuset_parse(&pmu->cpus, text_string(&list));
	text_free(&list);
	if (err == -ENOENT)
		return 0;
	if (err)
		return error_set(-err, "cannot read a list of CPUs from %s/%s: %s", pmu->directory,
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
	err = file_read_int(&type, "%s/type", pmu->directory);
	if (!err && type < 0)
		err = -ERANGE;
	if (err)
		return error_set(EIO, "cannot read a number from %s/type: %s", pmu->directory,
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

int pmu_cores(struct machine *machine, pmu_vec *cores)
{
	const struct pmu *pmus;
	size_t count = 0;
	int err = pmu_all(machine, &pmus, &count);

	for (size_t i = 0; !err && i < count; i++) {
		if (pmus[i].kind == PMU_CORE)
			err = vec_push(cores, &pmus[i]);
	}
	return err;
}

int pmu_first_core(struct machine *machine, const struct pmu **core)
{
	pmu_vec cores = { 0 };
	const int err = pmu_cores(machine, &cores);

	*core = cores.count ? cores.items[0] : NULL;
	vec_free(&cores);
	return err;
}

int pmu_of_type(struct machine *machine, uint64_t type, const struct pmu **pmu)
{
	const struct pmu *pmus;
	size_t count;
	int err = pmu_all(machine, &pmus, &count);

	*pmu = NULL;
	for (size_t i = 0; i < count; i++) {
		if (pmus[i].type == type)
			*pmu = &pmus[i];
	}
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
	/* sysfs does not give a PMU's scope. The dies of a package are not distinguished. */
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
	/* Some Arm drivers distinguish their instances by a bus address, in hexadecimal. */
	if (length && strspn(suffix + 1, length > 4 ? "0123456789abcdef" : "0123456789") == length)
		return (size_t)(suffix - name);
	return strlen(name);
}

bool pmu_name_matches(const char *pattern, const char *name)
{
	const size_t length = strlen(pattern);

	if (match_is_glob(pattern))
		return match_glob(pattern, name);
	return !strncmp(pattern, name, length) &&
	       (!name[length] || length == pmu_family_length(name));
}

static bool has_exact_name(struct pmu *pmu, const char *name)
{
	return !strcmp(pmu->name, name);
}

static bool is_in_family(struct pmu *pmu, const char *pattern)
{
	return pmu_name_matches(pattern, pmu->name) ||
	       pmu_name_matches(pattern, pmu_short_name(pmu->name));
}

/* Intel's uncore driver keeps the name that a box had before the driver knew it, in `alias`. */
static bool has_second_name(struct pmu *pmu, const char *pattern)
{
	char name[NAME_MAX + 1];

	if (!match_has_prefix(pmu->name, UNCORE_PREFIX))
		return false;
	if (!pmu->cache->second_name) {
		bool exists = !file_read(name, sizeof(name), "%s/alias", pmu->directory);

		pmu->cache->second_name = exists ? arena_strdup(pmu->cache->arena, name) : "";
	}
	return pmu->cache->second_name && *pmu->cache->second_name &&
	       pmu_name_matches(pattern, pmu->cache->second_name);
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

/* The words that a PMU understands: the fields in format/ and the aliases in events/. */

enum {
	/* sysfs shows at most a page of each file. */
	ATTRIBUTE_SIZE = 4096
};

static int compare_names(const void *a, const void *b)
{
	return match_compare_folded(*(const char *const *)a, *(const char *const *)b);
}

static const char **find_name(const string_vec *names, const char *name)
{
	if (!names->count)
		return NULL;
	return bsearch(&name, names->items, names->count, sizeof(name), compare_names);
}

enum {
	ALIAS_TERMS,
	ALIAS_UNIT,
	ALIAS_SCALE,
	ALIAS_SNAPSHOT,
	ALIAS_PER_PKG,
	ALIAS_FILE_COUNT
};

static const char *const alias_suffixes[] = { "", ".unit", ".scale", ".snapshot", ".per-pkg" };

static bool describes_alias(const char *name)
{
	const char *dot = strrchr(name, '.');

	for (size_t i = ALIAS_UNIT; dot && i < ALIAS_FILE_COUNT; i++) {
		if (!strcmp(dot, alias_suffixes[i]))
			return true;
	}
	return false;
}

static int set_attributes_apart(string_vec *names, string_vec *attributes)
{
	size_t kept = 0;

	attributes->count = 0;
	vec_for_each(name, names) {
		if (!describes_alias(*name))
			names->items[kept++] = *name;
		else if (vec_push(attributes, *name))
			return -ENOMEM;
	}
	names->count = kept;
	return 0;
}

static int list_files(const struct pmu *pmu, struct pmu_files *files, const char *name)
{
	struct pmu_cache *cache = pmu->cache;
	int err;

	if (files->is_listed)
		return 0;
	files->names.count = 0;
	err = directory_list(cache->arena, &files->names, "%s/%s", pmu->directory, name);
	if (err && err != -ENOENT)
		return error_set(-err, "cannot list %s/%s: %s", pmu->directory, name,
				 error_text(-err));
	vec_sort(&files->names, compare_names);
	if (files == &cache->aliases && set_attributes_apart(&files->names, &cache->attributes))
		return -ENOMEM;
	files->parsed = arena_alloc(cache->arena, (files->names.count + 1) * sizeof(void *));
	files->is_listed = files->parsed != NULL;
	return files->is_listed ? 0 : -ENOMEM;
}

int pmu_field_names(const struct pmu *pmu, const string_vec **names)
{
	*names = &pmu->cache->fields.names;
	return list_files(pmu, &pmu->cache->fields, "format");
}

int pmu_alias_names(const struct pmu *pmu, const string_vec **names)
{
	*names = &pmu->cache->aliases.names;
	return list_files(pmu, &pmu->cache->aliases, "events");
}

/* "config1:0-7,32-35" */
static bool parse_field(const char *text, struct pmu_field *field)
{
	if (!match_has_prefix(text, "config"))
		return false;
	text += strlen("config");
	if (*text >= '1' && *text <= '3')
		field->word = (unsigned int)(*text++ - '0');
	if (*text != ':')
		return false;
	do {
		uint64_t low;
		uint64_t high;

		text++;
		if (number_scan_u64(&text, 10, &low))
			return false;
		high = low;
		if (*text == '-') {
			text++;
			if (number_scan_u64(&text, 10, &high))
				return false;
		}
		if (low > high || high > 63)
			return false;
		field->mask |= (UINT64_MAX >> (63 - high)) & (UINT64_MAX << low);
	} while (*text == ',');
	return !*text;
}

static int read_field(const struct pmu *pmu, const char *name, void **parsed)
{
	struct pmu_field *field = arena_alloc(pmu->cache->arena, sizeof(*field));
	char text[ATTRIBUTE_SIZE];
	int err;

	if (!field)
		return -ENOMEM;
	err = file_read(text, sizeof(text), "%s/format/%s", pmu->directory, name);
	if (err)
		return error_set(EIO, "cannot read %s/format/%s: %s", pmu->directory, name,
				 error_text(-err));
	if (!parse_field(text, field))
		return error_set(EIO, "%s/format/%s holds '%.40s', not bits of config to config3",
				 pmu->directory, name, text);
	*parsed = field;
	return 0;
}

static int read_alias(const struct pmu *pmu, const char *name, void **parsed)
{
	struct pmu_alias *alias = arena_alloc(pmu->cache->arena, sizeof(*alias));
	const char *texts[ALIAS_FILE_COUNT];

	if (!alias)
		return -ENOMEM;
	for (size_t i = 0; i < ALIAS_FILE_COUNT; i++) {
		char file[2 * NAME_MAX];
		char text[ATTRIBUTE_SIZE];
		int err;

		texts[i] = "";
		snprintf(file, sizeof(file), "%s%s", name, alias_suffixes[i]);
		if (i != ALIAS_TERMS && !find_name(&pmu->cache->attributes, file))
			continue;
		err = file_read(text, sizeof(text), "%s/events/%s", pmu->directory, file);
		if (err)
			return error_set(EIO, "cannot read %s/events/%s: %s", pmu->directory, file,
					 error_text(-err));
		texts[i] = arena_strdup(pmu->cache->arena, text);
		if (!texts[i])
			return -ENOMEM;
	}
	*alias = (struct pmu_alias){
		.name = name,
		.terms = texts[ALIAS_TERMS],
		.unit = texts[ALIAS_UNIT],
		.scale = 1,
		.snapshot = *texts[ALIAS_SNAPSHOT] && strcmp(texts[ALIAS_SNAPSHOT], "0") != 0,
		.per_package = *texts[ALIAS_PER_PKG] && strcmp(texts[ALIAS_PER_PKG], "0") != 0,
	};
	if (*texts[ALIAS_SCALE] &&
	    (number_parse_double(texts[ALIAS_SCALE], &alias->scale) || alias->scale <= 0))
		return error_set(EIO, "%s/events/%s.scale holds '%.40s', not a positive number",
				 pmu->directory, name, texts[ALIAS_SCALE]);
	*parsed = alias;
	return 0;
}

int pmu_find_field(const struct pmu *pmu, const char *name, const struct pmu_field **field)
{
	const string_vec *names;
	int err = pmu_field_names(pmu, &names);
	const char **found = err ? NULL : find_name(names, name);
	void **parsed;

	*field = NULL;
	if (!found || strcmp(*found, name) != 0)
		return err;
	parsed = &pmu->cache->fields.parsed[found - names->items];
	if (!*parsed)
		err = read_field(pmu, *found, parsed);
	*field = *parsed;
	return err;
}

int pmu_find_alias(const struct pmu *pmu, const char *name, const struct pmu_alias **alias)
{
	const string_vec *names;
	int err = pmu_alias_names(pmu, &names);
	const char **found = err ? NULL : find_name(names, name);
	void **parsed;

	*alias = NULL;
	if (!found)
		return err;
	parsed = &pmu->cache->aliases.parsed[found - names->items];
	if (!*parsed)
		err = read_alias(pmu, *found, parsed);
	*alias = *parsed;
	return err;
}
