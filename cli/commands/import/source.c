/* SPDX-License-Identifier: MIT */
#include "commands/import/source.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/match.h"
#include "commands/import/mapfile.h"
#include "commands/import/table_reader.h"
#include "kernel/files.h"

enum {
	DEEPEST_SYS_FOLDER = 4 /* Linux has them at VENDOR/SOC/sys */
};

/* Many rows of a mapfile name the same table. */
struct known_table {
	const char *path;
	const char *core_pmu;
	uint32_t place; /* 0 if it is absent */
};

struct source {
	const char *folder;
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

/* Returns 1 if @folder is a source. */
static int add_source(const char *folder, struct arena *arena, string_vec *sources)
{
	char real[PATH_MAX];
	const char *copy;

	if (!folder)
		return -ENOMEM;
	if (!file_exists("%s/mapfile.csv", folder) || !realpath(folder, real))
		return 0;
	vec_for_each(known, sources) {
		if (!strcmp(*known, real))
			return 1;
	}
	copy = arena_strdup(arena, real);
	return !copy || vec_push(sources, copy) ? -ENOMEM : 1;
}

int source_find(const char *folder, struct arena *arena, string_vec *sources)
{
	static const char *const ways[] = { ".", "arch", "pmu-events/arch", "perf/pmu-events/arch",
					    "tools/perf/pmu-events/arch" };
	static const char *const architectures[] = { "x86", "arm64" };
	int fd = *folder ? file_open("%s/.", folder) : -ENOENT;
	int found;

	if (fd < 0)
		return error_set(-fd, "cannot read the folder '%s': %s", folder, error_text(-fd));
	close(fd);
	found = add_source(folder, arena, sources);
	for (size_t i = 0; !found && i < ARRAY_SIZE(ways); i++) {
		for (size_t j = 0; found >= 0 && j < ARRAY_SIZE(architectures); j++)
			found = add_source(arena_printf(arena, "%s/%s/%s", folder, ways[i],
							architectures[j]),
					   arena, sources)
					?: found;
	}
	if (!found)
		return error_set(
			ENOENT,
			"'%s' holds no mapfile.csv; name a copy of Intel's perfmon repository, "
			"or of Linux's tools/perf/pmu-events",
			folder);
	return found < 0 ? found : 0;
}

static bool is_json(const char *name)
{
	return match_glob("*.json", name);
}

/* Appends the paths of a folder's tables. One that is absent has none. */
static int list_files(struct source *source, const char *folder, string_vec *paths)
{
	string_vec names = { 0 };
	int err = folder_list(&source->arena, &names, "%s/%s", source->folder, folder);

	if (err == -ENOENT || err == -ENOTDIR)
		err = 0;
	else if (err)
		err = error_set(-err, "cannot read the folder '%s/%s': %s", source->folder, folder,
				error_text(-err));
	for (size_t i = 0; !err && i < names.count; i++) {
		const char *name = names.items[i];

		/* That file only describes the names of groups. */
		if (!is_json(name) || !strcmp(name, "metricgroups.json"))
			continue;
		name = arena_printf(&source->arena, "%s/%s%s%s", source->folder, folder,
				    *folder ? "/" : "", name);
		err = name ? vec_push(paths, name) : -ENOMEM;
	}
	vec_free(&names);
	return err;
}

/* Linux names its files after their topics: "virtual-memory.json". */
static int add_file_of_folder(struct source *source, const char *path, const char *core_pmu)
{
	char *topic = arena_strdup(&source->arena, strrchr(path, '/') + 1);

	if (!topic)
		return -ENOMEM;
	*strrchr(topic, '.') = '\0';
	for (char *dash = topic; (dash = strchr(dash, '-'));)
		*dash = ' ';
	return reader_add_file(&source->reader, path, topic, core_pmu);
}

static int read_folder(struct source *source, struct known_table *table)
{
	string_vec paths = { 0 };
	int err = list_files(source, table->path, &paths);

	for (size_t i = 0; !err && i < paths.count; i++)
		err = add_file_of_folder(source, paths.items[i], table->core_pmu);
	if (!err && paths.count)
		table->place = reader_end_table(&source->reader, table->path);
	vec_free(&paths);
	return err;
}

static int read_file(struct source *source, struct known_table *table, const char *type)
{
	const char *path = arena_printf(&source->arena, "%s/%s", source->folder, table->path);
	const char *topic = strcmp(type, "hybridcore") != 0 ? type : "core";
	int err = path ? reader_add_file(&source->reader, path, topic, table->core_pmu) : -ENOMEM;

	if (!err)
		table->place = reader_end_table(&source->reader, table->path);
	return err == -ENOENT ? 0 : err;
}

/* Gets the place of a row's table, or 0 if there is none to import. */
static int table_of(struct source *source, const struct mapfile_row *row, uint32_t *place)
{
	struct known_table table = { .path = row->path };
	const char *slash = strrchr(row->path, '/');
	int err;

	*place = 0;
	for (size_t i = 0; i < ARRAY_SIZE(core_roles); i++) {
		if (!strcmp(row->role, core_roles[i].role))
			table.core_pmu = core_roles[i].pmu;
	}
	/* Intel's rows name metrics in a language of its own. Those in perf's lie beside them. */
	if (!strcmp(row->type, "metrics"))
		table.path = arena_printf(&source->arena, "%.*sperf",
					  slash ? (int)(slash + 1 - row->path) : 0, row->path);
	else if (!strstr(row->type, "core"))
		return 0;
	if (!table.path)
		return -ENOMEM;
	if (*row->role && !table.core_pmu) {
		notes_add(source->reader.notes, NOTE_DAMAGED,
			  "%s/mapfile.csv: %s is for an unknown kind of core, '%s'", source->folder,
			  row->path, row->role);
		return 0;
	}
	vec_for_each(known, &source->tables) {
		if (!strcmp(known->path, table.path) && known->core_pmu == table.core_pmu) {
			*place = known->place;
			return 0;
		}
	}
	err = is_json(table.path) ? read_file(source, &table, row->type)
				  : read_folder(source, &table);
	if (!err && !table.place)
		notes_add(source->reader.notes, NOTE_ABSENT, "%s/%s", source->folder, table.path);
	*place = table.place;
	return err ?: vec_push(&source->tables, table);
}

static int read_rows(struct source *source)
{
	struct part_writer *writer = &source->reader.writer;
	/* In Linux, a row whose table is absent still keeps its CPUs from a later, wider row. */
	bool stops_at_first = source->reader.dialect != DIALECT_INTEL;
	const char *pattern = "";

	part_add_head_field(writer, HEAD_FIRST_MATCH, stops_at_first ? "" : NULL);
	vec_for_each(row, &source->rows) {
		uint32_t place;
		int err = table_of(source, row, &place);

		if (err)
			return err;
		if ((place || stops_at_first) && strcmp(pattern, row->pattern) != 0) {
			pattern = row->pattern;
			part_add_head_field(writer, HEAD_PATTERN, pattern);
		}
		if (place)
			part_add_head_table(writer, HEAD_TABLE, place);
	}
	return 0;
}

static int read_standards(struct source *source)
{
	string_vec paths = { 0 };
	int err = list_files(source, "", &paths);

	for (size_t i = 0; !err && i < paths.count; i++)
		err = reader_add_standards(&source->reader, paths.items[i]);
	vec_free(&paths);
	return err;
}

/* No mapfile names the folders called "sys". Their PMUs are told by Compat, beside any CPU. */
/* NOLINTNEXTLINE(misc-no-recursion): DEEPEST_SYS_FOLDER bounds it */
static int read_sys_folders(struct source *source, const char *parent, int depth)
{
	string_vec names = { 0 };
	int err = folder_list(&source->arena, &names, "%s/%s", source->folder, parent);

	if (err != -ENOMEM)
		err = 0;
	for (size_t i = 0; !err && i < names.count; i++) {
		struct known_table table = { .path = arena_printf(&source->arena, "%s%s%s", parent,
								  *parent ? "/" : "",
								  names.items[i]) };

		if (!table.path)
			err = -ENOMEM;
		else if (!strcmp(names.items[i], "sys"))
			err = read_folder(source, &table);
		else if (depth < DEEPEST_SYS_FOLDER && !is_json(table.path))
			err = read_sys_folders(source, table.path, depth + 1);
		if (table.place)
			part_add_head_table(&source->reader.writer, HEAD_COMMON_TABLE, table.place);
	}
	vec_free(&names);
	return err;
}

static enum dialect dialect_of(const struct mapfile_row *row)
{
	if (is_json(row->path))
		return DIALECT_INTEL;
	return match_has_prefix(row->pattern, "0x") ? DIALECT_LINUX_ARM64 : DIALECT_LINUX_X86;
}

static int read_tables(struct source *source)
{
	struct table_reader *reader = &source->reader;

	reader->dialect = dialect_of(&source->rows.items[0]);
	part_add_head_field(&reader->writer, HEAD_SOURCE, source_names[reader->dialect]);
	part_add_head_field(&reader->writer, HEAD_FOLDER, source->folder);
	if (reader->dialect == DIALECT_INTEL)
		return read_rows(source);
	return read_standards(source) ?: read_rows(source) ?: read_sys_folders(source, "", 1);
}

int source_read(const char *folder, struct notes *notes, struct text *index)
{
	struct source source = { .folder = folder, .reader.notes = notes };
	const char *mapfile = arena_printf(&source.arena, "%s/mapfile.csv", folder);
	int result = mapfile ? mapfile_read(mapfile, &source.arena, &source.rows) : -ENOMEM;

	if (!result)
		result = read_tables(&source);
	if (!result && source.reader.entry_count)
		result = part_end(&source.reader.writer, index) ?: 1;
	reader_free(&source.reader);
	vec_free(&source.rows);
	vec_free(&source.tables);
	arena_free(&source.arena);
	return result;
}
