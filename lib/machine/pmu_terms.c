/* SPDX-License-Identifier: MIT */
/* The words that a PMU understands: the fields in format/ and the aliases in events/. */
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/match.h"
#include "base/number.h"
#include "kernel/files.h"
#include "machine/pmu_cache.h"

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

static bool describes_alias(const char *name)
{
	const char *dot = strrchr(name, '.');

	return dot && (!strcmp(dot, ".scale") || !strcmp(dot, ".unit") ||
		       !strcmp(dot, ".snapshot") || !strcmp(dot, ".per-pkg"));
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

static int list_folder(const struct pmu *pmu, struct pmu_folder *folder, const char *name)
{
	struct pmu_cache *cache = pmu->cache;
	int err;

	if (folder->is_listed)
		return 0;
	folder->names.count = 0;
	err = folder_list(cache->arena, &folder->names, "%s/%s", pmu->folder, name);
	if (err && err != -ENOENT)
		return error_set(-err, "cannot list %s/%s: %s", pmu->folder, name,
				 error_text(-err));
	vec_sort(&folder->names, compare_names);
	if (folder == &cache->aliases && set_attributes_apart(&folder->names, &cache->attributes))
		return -ENOMEM;
	folder->parsed = arena_alloc(cache->arena, (folder->names.count + 1) * sizeof(void *));
	folder->is_listed = folder->parsed != NULL;
	return folder->is_listed ? 0 : -ENOMEM;
}

int pmu_field_names(const struct pmu *pmu, const string_vec **names)
{
	*names = &pmu->cache->fields.names;
	return list_folder(pmu, &pmu->cache->fields, "format");
}

int pmu_alias_names(const struct pmu *pmu, const string_vec **names)
{
	*names = &pmu->cache->aliases.names;
	return list_folder(pmu, &pmu->cache->aliases, "events");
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
	err = file_read(text, sizeof(text), "%s/format/%s", pmu->folder, name);
	if (err)
		return error_set(EIO, "cannot read %s/format/%s: %s", pmu->folder, name,
				 error_text(-err));
	if (!parse_field(text, field))
		return error_set(EIO, "%s/format/%s holds '%.40s', not bits of config to config3",
				 pmu->folder, name, text);
	*parsed = field;
	return 0;
}

/* Reads the alias's own file, or with a @suffix one beside it. @text is empty if there is none. */
static int read_alias_file(const struct pmu *pmu, const char *alias, const char *suffix,
			   char text[static ATTRIBUTE_SIZE])
{
	char name[2 * NAME_MAX];
	int err;

	text[0] = '\0';
	snprintf(name, sizeof(name), "%s%s", alias, suffix);
	if (*suffix && !find_name(&pmu->cache->attributes, name))
		return 0;
	err = file_read(text, ATTRIBUTE_SIZE, "%s/events/%s", pmu->folder, name);
	if (err)
		return error_set(EIO, "cannot read %s/events/%s: %s", pmu->folder, name,
				 error_text(-err));
	return 0;
}

static int read_alias_text(const struct pmu *pmu, const char *alias, const char *suffix,
			   const char **copy)
{
	char text[ATTRIBUTE_SIZE];
	int err = read_alias_file(pmu, alias, suffix, text);

	if (err)
		return err;
	*copy = *text ? arena_strdup(pmu->cache->arena, text) : "";
	return *copy ? 0 : -ENOMEM;
}

static int read_alias_flag(const struct pmu *pmu, const char *alias, const char *suffix, bool *flag)
{
	char text[ATTRIBUTE_SIZE];
	int err = read_alias_file(pmu, alias, suffix, text);

	*flag = *text && strcmp(text, "0") != 0;
	return err;
}

static int read_alias_scale(const struct pmu *pmu, const char *alias, double *scale)
{
	char text[ATTRIBUTE_SIZE];
	int err = read_alias_file(pmu, alias, ".scale", text);

	*scale = 1;
	if (!err && *text && (number_parse_double(text, scale) || *scale <= 0))
		return error_set(EIO, "%s/events/%s.scale holds '%.40s', not a positive number",
				 pmu->folder, alias, text);
	return err;
}

static int read_alias(const struct pmu *pmu, const char *name, void **parsed)
{
	struct pmu_alias *alias = arena_alloc(pmu->cache->arena, sizeof(*alias));
	int err;

	if (!alias)
		return -ENOMEM;
	alias->name = name;
	err = read_alias_text(pmu, name, "", &alias->terms);
	if (!err)
		err = read_alias_text(pmu, name, ".unit", &alias->unit);
	if (!err)
		err = read_alias_scale(pmu, name, &alias->scale);
	if (!err)
		err = read_alias_flag(pmu, name, ".snapshot", &alias->snapshot);
	if (!err)
		err = read_alias_flag(pmu, name, ".per-pkg", &alias->per_package);
	if (!err)
		*parsed = alias;
	return err;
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
