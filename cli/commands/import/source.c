/* SPDX-License-Identifier: MIT */
#include "commands/import/source.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/match.h"
#include "commands/import/arm_telemetry.h"
#include "commands/import/intel_metrics.h"
#include "commands/import/mapfile.h"
#include "kernel/files.h"

enum {
	DEEPEST_SYS_DIRECTORY = 4, /* Linux has them at VENDOR/SOC/sys */
	DEEPEST_TELEMETRY_FILE = 4,
};

/* Many rows of a mapfile name the same table. */
struct known_table {
	const char *path;
	const char *core_pmu;
	uint32_t place; /* 0 if it is absent */
};

struct table_source {
	const char *directory;
	const cpu_identity_vec *cpus; /* as in struct source */
	bool serves_cpus;
	struct table_reader reader;
	mapfile_rows rows;
	VEC(struct known_table) tables;
	struct arena arena;
};

static const char *const source_names[] = {
	[DIALECT_INTEL] = "intel-perfmon",
	[DIALECT_LINUX_X86] = "linux-x86",
	[DIALECT_LINUX_ARM64] = "linux-arm64",
};

static const struct {
	const char *role;
	const char *pmu;
} core_roles[] = {
	{ "Core", "cpu_core" },
	{ "Atom", "cpu_atom" },
	{ "LowPower_Atom", "cpu_lowpower" },
};

static bool is_json(const char *name)
{
	return match_glob("*.json", name);
}

/* Appends the paths of a directory's tables. One that is absent has none. */
static int list_files(struct table_source *source, const char *directory, string_vec *paths)
{
	string_vec names = { 0 };
	int err = directory_list(&source->arena, &names, "%s/%s", source->directory, directory);

	if (err == -ENOENT || err == -ENOTDIR)
		err = 0;
	else if (err)
		err = error_set(-err, "cannot read the directory '%s/%s': %s", source->directory,
				directory, error_text(-err));
	for (size_t i = 0; !err && i < names.count; i++) {
		const char *name = names.items[i];

		/* That file only describes the names of groups. */
		if (!is_json(name) || !strcmp(name, "metricgroups.json"))
			continue;
		name = arena_printf(&source->arena, "%s/%s%s%s", source->directory, directory,
				    *directory ? "/" : "", name);
		err = name ? vec_push(paths, name) : -ENOMEM;
	}
	vec_free(&names);
	return err;
}

/* Linux names its files after their topics: "virtual-memory.json". */
static int add_topic_file(struct table_source *source, const char *path, const char *core_pmu)
{
	char *topic = arena_strdup(&source->arena, strrchr(path, '/') + 1);

	if (!topic)
		return -ENOMEM;
	*strrchr(topic, '.') = '\0';
	for (char *dash = topic; (dash = strchr(dash, '-'));)
		*dash = ' ';
	return table_reader_add_file(&source->reader, path, topic, core_pmu);
}

static int read_directory(struct table_source *source, struct known_table *table)
{
	string_vec paths = { 0 };
	int err = list_files(source, table->path, &paths);

	for (size_t i = 0; !err && i < paths.count; i++)
		err = add_topic_file(source, paths.items[i], table->core_pmu);
	if (!err && paths.count)
		table->place = table_reader_end_table(&source->reader, table->path);
	vec_free(&paths);
	return err;
}

static int read_file(struct table_source *source, struct known_table *table, const char *type)
{
	const char *path = arena_printf(&source->arena, "%s/%s", source->directory, table->path);
	struct table_reader *reader = &source->reader;
	struct json_object *root = NULL;
	int err;

	if (!path)
		err = -ENOMEM;
	else if (!strcmp(type, "metrics"))
		err = table_reader_parse(path, &root)
			      ?: intel_metrics_add(reader, path, root, table->core_pmu);
	else if (!strcmp(type, "retire latency"))
		err = table_reader_parse(path, &root)
			      ?: intel_latencies_add(reader, path, root, table->core_pmu);
	else
		err = table_reader_add_file(reader, path,
					    strcmp(type, "hybridcore") != 0 ? type : "core",
					    table->core_pmu);
	json_free(root);
	if (!err)
		table->place = table_reader_end_table(reader, table->path);
	return err == -ENOENT ? 0 : err;
}

/* Reads @table unless an earlier row named it. Returns 1 if it is new. */
static int read_once(struct table_source *source, struct known_table *table, const char *type)
{
	if (!table->path)
		return -ENOMEM;
	vec_for_each(known, &source->tables) {
		if (!strcmp(known->path, table->path) && known->core_pmu == table->core_pmu) {
			table->place = known->place;
			return 0;
		}
	}
	return (is_json(table->path) ? read_file(source, table, type) : read_directory(source, table))
		       ?: vec_push(&source->tables, *table) ?: 1;
}

/* Gets the places of a row's tables. Each is 0 if there is none to import. */
static int tables_of(struct table_source *source, const struct mapfile_row *row,
		     uint32_t places[static 2])
{
	struct import_notes *notes = source->reader.notes;
	struct known_table table = { .path = row->path };
	struct known_table in_perf;
	int result = 0;

	/* That file only explains the bits of events that the core's file has. */
	if (!strcmp(row->type, "fp_arith_inst"))
		return 0;
	if (!strstr(row->type, "core") && !match_list("metrics,retire latency", row->type, false)) {
		import_notes_add(notes, NOTE_UNKNOWN_TYPE, "%s/%s (%s)", source->directory,
				 row->path, row->type);
		return 0;
	}
	for (size_t i = 0; i < ARRAY_SIZE(core_roles); i++) {
		if (!strcmp(row->role, core_roles[i].role))
			table.core_pmu = core_roles[i].pmu;
	}
	if (*row->role && !table.core_pmu) {
		import_notes_add(notes, NOTE_DAMAGED,
				 "%s/mapfile.csv: %s is for an unknown kind of core, '%s'",
				 source->directory, row->path, row->role);
		return 0;
	}
	/* No row names those in perf's language. They take precedence, and only servers have them.
	 */
	in_perf = table;
	if (!strcmp(row->type, "metrics")) {
		in_perf.path = mapfile_perf_metrics(row, &source->arena);
		result = read_once(source, &in_perf, row->type);
	}
	if (result >= 0)
		result = read_once(source, &table, row->type);
	if (result > 0 && !table.place)
		import_notes_add(notes, NOTE_ABSENT, "%s/%s", source->directory, table.path);
	places[0] = in_perf.place;
	places[1] = table.place;
	return result < 0 ? result : 0;
}

static int read_rows(struct table_source *source)
{
	struct part_writer *writer = &source->reader.writer;
	/* In Linux the first matching row wins, even if its table is absent. */
	bool stops_at_first = source->reader.dialect != DIALECT_INTEL;
	const char *pattern = "";

	part_add_head_field(writer, HEAD_FIRST_MATCH, stops_at_first ? "" : NULL);
	vec_for_each(row, &source->rows) {
		const bool is_fetched =
			!source->cpus || mapfile_serves(&source->rows, row, source->cpus);
		uint32_t places[2] = { 0 };
		int err = is_fetched ? tables_of(source, row, places) : 0;

		if (err)
			return err;
		if ((places[0] || places[1] || stops_at_first) &&
		    strcmp(pattern, row->pattern) != 0) {
			pattern = row->pattern;
			part_add_head_field(writer, HEAD_PATTERN, pattern);
		}
		for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
			if (places[i])
				part_add_head_table(writer, HEAD_TABLE, places[i]);
			source->serves_cpus |= places[i] != 0;
		}
	}
	return 0;
}

static int read_standards(struct table_source *source)
{
	string_vec paths = { 0 };
	int err = list_files(source, "", &paths);

	for (size_t i = 0; !err && i < paths.count; i++)
		err = table_reader_add_standards(&source->reader, paths.items[i]);
	vec_free(&paths);
	return err;
}

/* No mapfile names the directories called "sys". Compat selects their PMUs, on any CPU. */
/* NOLINTNEXTLINE(misc-no-recursion): DEEPEST_SYS_DIRECTORY bounds it */
static int read_sys_directories(struct table_source *source, const char *parent, int depth)
{
	string_vec names = { 0 };
	int err = directory_list(&source->arena, &names, "%s/%s", source->directory, parent);

	if (err != -ENOMEM)
		err = 0;
	for (size_t i = 0; !err && i < names.count; i++) {
		struct known_table table = { .path = arena_printf(&source->arena, "%s%s%s", parent,
								  *parent ? "/" : "",
								  names.items[i]) };

		if (!table.path)
			err = -ENOMEM;
		else if (!strcmp(names.items[i], "sys"))
			err = read_directory(source, &table);
		else if (depth < DEEPEST_SYS_DIRECTORY && !is_json(table.path))
			err = read_sys_directories(source, table.path, depth + 1);
		if (table.place)
			part_add_head_table(&source->reader.writer, HEAD_COMMON_TABLE, table.place);
	}
	vec_free(&names);
	return err;
}

static int read_mapped_tables(struct table_source *source)
{
	const char *mapfile = arena_printf(&source->arena, "%s/mapfile.csv", source->directory);
	struct table_reader *reader = &source->reader;
	const int err = mapfile ? mapfile_read(mapfile, &source->arena, &source->rows) : -ENOMEM;

	if (err)
		return err;
	reader->dialect = mapfile_dialect(&source->rows);
	part_add_head_field(&reader->writer, HEAD_SOURCE, source_names[reader->dialect]);
	if (reader->dialect == DIALECT_INTEL)
		return read_rows(source);
	return read_standards(source) ?: read_rows(source) ?: read_sys_directories(source, "", 1);
}

/* Arm's telemetry files, which name their own CPUs */

/* Appends the files that are at @path, or in it. */
/* NOLINTNEXTLINE(misc-no-recursion): @depth bounds it */
static int find_telemetry(const char *path, int depth, struct arena *arena, string_vec *files)
{
	string_vec names = { 0 };
	int err = path ? directory_list(arena, &names, "%s", path) : -ENOMEM;

	if (err == -ENOTDIR && is_json(path) && arm_telemetry_is_file(path))
		return vec_push(files, path);
	if (err != -ENOMEM)
		err = 0;
	for (size_t i = 0; !err && depth < DEEPEST_TELEMETRY_FILE && i < names.count; i++)
		err = find_telemetry(arena_printf(arena, "%s/%s", path, names.items[i]), depth + 1,
				     arena, files);
	vec_free(&names);
	return err;
}

/* Arm's repository also has made-up files, for its tests. */
static int list_telemetry(const char *path, struct arena *arena, string_vec *files)
{
	if (file_exists("%s/data/pmu/cpu", path))
		path = arena_printf(arena, "%s/data/pmu/cpu", path);
	return find_telemetry(path, 0, arena, files);
}

struct telemetry_table {
	struct cpu_identity cpu;
	uint32_t place;
};

typedef VEC(struct telemetry_table) telemetry_table_vec;

static bool is_wanted(const struct table_source *source, const struct cpu_identity *core)
{
	for (size_t i = 0; source->cpus && i < source->cpus->count; i++) {
		if (!strcmp(source->cpus->items[i].text, core->text))
			return true;
	}
	return !source->cpus;
}

static int read_telemetry_file(struct table_source *source, const char *path,
			       telemetry_table_vec *tables)
{
	struct telemetry_table table;
	struct json_object *root;
	int err = table_reader_parse(path, &root);
	/* The schema of these files mentions the member, and has none. */
	const bool is_table = !err && json_member(root, "product_configuration");

	if (is_table && !arm_telemetry_identify(root, &table.cpu)) {
		import_notes_add(source->reader.notes, NOTE_DAMAGED,
				 "%s: its product_configuration names no core", path);
	} else if (is_table && is_wanted(source, &table.cpu)) {
		err = arm_telemetry_add(&source->reader, path, root);
		table.place = table_reader_end_table(&source->reader, strrchr(path, '/') + 1);
		source->serves_cpus = true;
		err = err ?: vec_push(tables, table);
	}
	json_free(root);
	return err;
}

/* Of one core, the latest revision comes first. */
static int compare_cores(const void *left, const void *right)
{
	const struct cpu_identity *a = &((const struct telemetry_table *)left)->cpu;
	const struct cpu_identity *b = &((const struct telemetry_table *)right)->cpu;

	return strcmp(a->text, b->text)
		       ?: (a->revision < b->revision) - (a->revision > b->revision);
}

/* A file serves the revisions from its own on. The earliest file of a core serves all the rest. */
static int read_telemetry(struct table_source *source)
{
	struct part_writer *writer = &source->reader.writer;
	telemetry_table_vec tables = { 0 };
	string_vec files = { 0 };
	int err = list_telemetry(source->directory, &source->arena, &files);

	for (size_t i = 0; !err && i < files.count; i++)
		err = read_telemetry_file(source, files.items[i], &tables);
	vec_sort(&tables, compare_cores);
	part_add_head_field(writer, HEAD_SOURCE, "arm-telemetry");
	part_add_head_field(writer, HEAD_FIRST_MATCH, "");
	vec_for_each(table, &tables) {
		char revision[sizeof("18446744073709551615")];

		snprintf(revision, sizeof(revision), "%" PRIu64, table->cpu.revision);
		part_add_head_field(writer, HEAD_PATTERN, table->cpu.text);
		if (table != vec_last(&tables) && !strcmp(table[1].cpu.text, table->cpu.text))
			part_add_head_field(writer, HEAD_REVISION, revision);
		part_add_head_table(writer, HEAD_TABLE, table->place);
	}
	vec_free(&tables);
	vec_free(&files);
	return err;
}

/* Finding and reading sources */

static int add_source(struct source source, struct arena *arena, source_vec *sources)
{
	char real[PATH_MAX];

	if (!realpath(source.path, real))
		return error_from_errno("cannot read '%s'", source.path);
	vec_for_each(known, sources) {
		if (!strcmp(known->path, real))
			return 1;
	}
	source.path = arena_strdup(arena, real);
	source.origin = source.origin ?: source.path;
	return !source.path || vec_push(sources, source) ? -ENOMEM : 1;
}

/* Returns 1 if @directory has a mapfile. */
static int add_if_mapped(const char *directory, const char *origin, struct arena *arena,
			 source_vec *sources)
{
	if (!directory)
		return -ENOMEM;
	if (!file_exists("%s/mapfile.csv", directory))
		return 0;
	return add_source((struct source){ directory, origin, .has_mapfile = true }, arena,
			  sources);
}

int source_find(const char *path, const char *origin, struct arena *arena, source_vec *sources)
{
	static const char *const subdirectories[] = { ".", "arch", "pmu-events/arch",
						      "perf/pmu-events/arch",
						      "tools/perf/pmu-events/arch" };
	static const char *const architectures[] = { "x86", "arm64" };
	int found = add_if_mapped(path, origin, arena, sources);
	string_vec files = { 0 };

	for (size_t i = 0; !found && i < ARRAY_SIZE(subdirectories); i++) {
		for (size_t j = 0; found >= 0 && j < ARRAY_SIZE(architectures); j++)
			found = add_if_mapped(arena_printf(arena, "%s/%s/%s", path,
							   subdirectories[i], architectures[j]),
					      origin, arena, sources)
					?: found;
	}
	found = found ?: list_telemetry(path, arena, &files);
	if (!found && files.count)
		found = add_source((struct source){ .path = path, .origin = origin }, arena,
				   sources);
	vec_free(&files);
	if (!found)
		return error_set(
			ENOENT,
			"'%s' holds no mapfile.csv; name a copy of Intel's perfmon repository, "
			"of Linux's tools/perf/pmu-events, or of Arm's telemetry files",
			path);
	return found < 0 ? found : 0;
}

int source_read(const struct source *found, struct import_notes *notes, struct text *index)
{
	struct table_source source = { .directory = found->path,
				       .cpus = found->cpus,
				       .reader.notes = notes };
	int result;

	result = found->has_mapfile ? read_mapped_tables(&source) : read_telemetry(&source);
	part_add_head_field(&source.reader.writer, HEAD_ORIGIN, found->origin);
	if (!result && source.reader.entry_count && (source.serves_cpus || !source.cpus))
		result = part_end(&source.reader.writer, index) ?: 1;
	table_reader_free(&source.reader);
	vec_free(&source.rows);
	vec_free(&source.tables);
	arena_free(&source.arena);
	return result;
}
