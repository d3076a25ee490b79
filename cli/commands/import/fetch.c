/* SPDX-License-Identifier: MIT */
#include "commands/import/fetch.h"

#include <stdlib.h>
#include <string.h>

#include "base/match.h"
#include "commands/import/mapfile.h"
#include "kernel/files.h"

#define INTEL_URL "https://github.com/intel/perfmon"
#define ARM_URL "https://gitlab.arm.com/telemetry-solution/telemetry-solution.git"
#define LINUX_URL "https://github.com/torvalds/linux"

const char *const *fetch_repositories(const struct cpu_identity *cpu)
{
	static const char *const for_intel[] = { INTEL_URL, LINUX_URL, NULL };
	static const char *const for_arm[] = { ARM_URL, LINUX_URL, NULL };
	static const char *const for_others[] = { LINUX_URL, NULL };

	if (cpu_identity_matches(cpu, "GenuineIntel-*"))
		return for_intel;
	return cpu_identity_matches(cpu, "0x0000000041*") ? for_arm : for_others;
}

const char *fetch_public_url(struct arena *arena, const char *url)
{
	const char *host = strstr(url, "://");
	const char *at_sign;

	if (!host)
		return url;
	host += strlen("://");
	at_sign = memrchr(host, '@', strcspn(host, "/"));
	return at_sign ? arena_printf(arena, "%.*s%s", (int)(host - url), url, at_sign + 1) : url;
}

struct clone {
	struct temp_dir *temp_dir;
	const char *directory;
	const char *activity;
	string_vec patterns; /* of the files to check out, as in .gitignore */
};

/* With no blobs in the clone, this is what downloads the files. */
static int check_out(struct clone *clone)
{
	const char *const words[] = { "git", "-C",	 clone->directory, "sparse-checkout",
				      "set", "--no-cone" };
	string_vec argv = { 0 };
	int err = 0;

	for (size_t i = 0; !err && i < ARRAY_SIZE(words); i++)
		err = vec_push(&argv, words[i]);
	for (size_t i = 0; !err && i < clone->patterns.count; i++)
		err = vec_push(&argv, clone->patterns.items[i]);
	err = err ?: vec_push(&argv, NULL) ?: temp_dir_run(clone->temp_dir, clone->activity, argv.items);
	vec_free(&argv);
	return err;
}

/* @path starts from the mapfile of @source. */
static int want(struct clone *clone, const struct source *source, const char *path)
{
	const char *pattern = path ? arena_printf(clone->temp_dir->arena, "%s/%s",
						  source->path + strlen(clone->directory), path)
				   : NULL;

	return pattern ? vec_push(&clone->patterns, pattern) : -ENOMEM;
}

static int want_tables(struct clone *clone, const struct source *source,
		       const cpu_identity_vec *cpus)
{
	struct arena *arena = clone->temp_dir->arena;
	const char *mapfile = arena_printf(arena, "%s/mapfile.csv", source->path);
	const size_t before = clone->patterns.count;
	mapfile_rows rows = { 0 };
	int err = mapfile ? mapfile_read(mapfile, arena, &rows) : -ENOMEM;

	for (size_t i = 0; !err && i < rows.count; i++) {
		const struct mapfile_row *row = &rows.items[i];

		if (!mapfile_serves(&rows, row, cpus))
			continue;
		err = want(clone, source, row->path);
		if (!err && !strcmp(row->type, "metrics"))
			err = want(clone, source, mapfile_perf_metrics(row, arena));
	}
	/* These are what ArchStdEvent names, and the tables of uncore PMUs that serve any CPU. */
	if (!err && clone->patterns.count > before && mapfile_dialect(&rows) != DIALECT_INTEL)
		err = want(clone, source, "*.json") ?: want(clone, source, "**/sys/");
	vec_free(&rows);
	return err;
}

/* The mapfiles come first, and say which files to get. Arm's repository has none. */
static int check_out_tables(struct clone *clone, const cpu_identity_vec *cpus)
{
	source_vec found = { 0 };
	int err = vec_push(&clone->patterns, "mapfile.csv") ?: check_out(clone);
	bool has_mapfile = false;

	if (!err && source_find(clone->directory, NULL, clone->temp_dir->arena, &found) == -ENOMEM)
		err = -ENOMEM;
	for (size_t i = 0; !err && i < found.count && found.items[i].has_mapfile; i++) {
		has_mapfile = true;
		err = want_tables(clone, &found.items[i], cpus);
	}
	vec_free(&found);
	if (!err && !has_mapfile)
		err = vec_push(&clone->patterns, "*.json");
	return err ?: check_out(clone);
}

/* A hook that runs hwtally has these set, and they would turn git to the hook's repository. */
static void leave_callers_repository(void)
{
	static const char *const variables[] = { "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE",
						 "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR" };

	for (size_t i = 0; i < ARRAY_SIZE(variables); i++)
		unsetenv(variables[i]);
}

int fetch_from_git(struct temp_dir *temp_dir, const char *url, const cpu_identity_vec *cpus,
		   source_vec *sources)
{
	struct arena *arena = temp_dir->arena;
	const char *shown = fetch_public_url(arena, url);
	const char *origin =
		shown ? arena_printf(arena, "%s for %s", shown, cpus->items[0].text) : NULL;
	struct clone clone = { .temp_dir = temp_dir };
	size_t first = sources->count;
	int err = origin ? temp_dir_add_directory(temp_dir, &clone.directory) : -ENOMEM;

	if (err)
		return err;
	clone.activity = arena_printf(arena, "fetching from %s", shown) ?: "fetching";
	leave_callers_repository();
	/* Without --no-local, git would ignore the depth and the filter for a path. */
	err = temp_dir_run(temp_dir, clone.activity,
			   (const char *[]){ "git", "clone", "--quiet", "--no-local", "--depth",
					     "1", "--filter=blob:none", "--sparse", "--config",
					     "core.symlinks=false", "--", url, clone.directory,
					     NULL });
	err = err ?: check_out_tables(&clone, cpus);
	vec_free(&clone.patterns);
	if (!err)
		err = source_find(clone.directory, origin, arena, sources);
	for (; first < sources->count; first++)
		sources->items[first].cpus = cpus;
	/* A repository without tables is like one without any for these CPUs. */
	return err == -ENOENT ? 0 : err;
}

int fetch_from_archive(struct temp_dir *temp_dir, const char *path, source_vec *sources)
{
	const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
	const char *directory;
	string_vec tops = { 0 };
	int err = temp_dir_add_directory(temp_dir, &directory);

	if (err)
		return err;
	err = temp_dir_run(temp_dir, "unpacking the archive",
			   (const char *[]){ "tar", "--extract", "--force-local", "--file", path,
					     "--directory", directory, "--no-same-owner",
					     "--no-same-permissions", "--wildcards", "*.json",
					     "*mapfile.csv", NULL });
	if (err == -EIO || err == -ENOEXEC)
		return error_set(-err,
				 "cannot unpack tables from '%s': %s; name a directory, a tar "
				 "archive of Linux's source, or one of Arm's telemetry files",
				 path, error_message());
	if (!err)
		err = source_find(directory, name, temp_dir->arena, sources);
	/* Most archives have everything in one directory. */
	if (err == -ENOENT && !directory_list(temp_dir->arena, &tops, "%s", directory) &&
	    tops.count == 1) {
		directory = arena_printf(temp_dir->arena, "%s/%s", directory, tops.items[0]);
		err = directory ? source_find(directory, name, temp_dir->arena, sources) : -ENOMEM;
	}
	vec_free(&tops);
	if (err == -ENOENT)
		return error_set(ENOENT, "'%s' holds no tables; name an archive of Linux's source",
				 path);
	return err;
}
