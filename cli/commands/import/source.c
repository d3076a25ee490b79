/* SPDX-License-Identifier: MIT */
#include "commands/import/source.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/match.h"
#include "base/text_input.h"
#include "event/table_pattern.h"
#include "kernel/files.h"
#include "machine/cpu_identity.h"

enum {
	MOST_ROWS = 10000
};

enum mapfile_column {
	COLUMN_PATTERN,
	COLUMN_VERSION,
	COLUMN_PATH,
	COLUMN_TYPE,
	COLUMN_ROLE = 6,
	COLUMN_COUNT,
};

static bool leaves_directory(const char *path)
{
	for (const char *at = path; (at = strstr(at, "..")); at++) {
		if ((at == path || at[-1] == '/') && (!at[2] || at[2] == '/'))
			return true;
	}
	return false;
}

static bool is_header(const struct mapfile_row *row)
{
	return !match_compare_folded(row->pattern, "Family-model") ||
	       !match_compare_folded(row->path, "Filename");
}

static int add_row(const struct cells *line, struct arena *arena, mapfile_rows *rows)
{
	char *cells[COLUMN_COUNT];
	struct cpu_identity midr;
	struct mapfile_row row;

	for (size_t i = 0; i < COLUMN_COUNT; i++) {
		cells[i] = arena_strdup(arena, i < line->count ? line->items[i] : "");
		if (!cells[i])
			return -ENOMEM;
	}
	row = (struct mapfile_row){ .pattern = cells[COLUMN_PATTERN],
				    .path = cells[COLUMN_PATH] + strspn(cells[COLUMN_PATH], "/"),
				    .type = text_lower(cells[COLUMN_TYPE]),
				    .role = cells[COLUMN_ROLE] };
	if ((!*row.pattern && !*row.path) || *row.pattern == '#' || is_header(&row))
		return 0;
	if (!*row.pattern || !*row.path || !*row.type)
		return error_set(EINVAL, "a row must be CPU,VERSION,PATH,TYPE, with commas");
	if (rows->count == MOST_ROWS)
		return error_set(E2BIG, "a mapfile may have at most %d rows", MOST_ROWS);
	if (!pattern_is_valid(row.pattern))
		return error_set(EINVAL, "'%.60s' is not a valid pattern of x86 or arm64 CPUs",
				 row.pattern);
	if (leaves_directory(row.path))
		return error_set(EINVAL, "the path '%.200s' leaves the directory", row.path);
	if (match_has_prefix(row.pattern, "0x") && !cpu_identity_parse(row.pattern, &midr))
		row.pattern = arena_strdup(arena, midr.text);
	return row.pattern ? vec_push(rows, row) : -ENOMEM;
}

int mapfile_read(const char *path, struct arena *arena, mapfile_rows *rows)
{
	struct cells cells = { .separator = ",", .trims = true };
	struct text_input input;
	int result = text_input_open(&input, path);

	while (!result && (result = text_input_next_content(&input)) > 0) {
		result = cells_split(&cells, input.line) ?: add_row(&cells, arena, rows);
		if (result)
			error_describe("%s:%zu: %s; fix the file or fetch it again", path,
				       input.number, error_message());
	}
	text_input_close(&input);
	cells_free(&cells);
	if (!result && !rows->count)
		return error_set(EINVAL, "'%s' names no table; fetch it again", path);
	return result;
}

enum {
	DEEPEST_SYS_DIRECTORY = 4 /* Linux has them at VENDOR/SOC/sys */
};

/* Many rows of a mapfile name the same table. */
struct known_table {
	const char *path;
	const char *core_pmu;
	uint32_t place; /* 0 if it is absent */
};

struct table_source {
	const char *directory;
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

/* Returns 1 if @directory is a source. */
static int add_source(const char *directory, struct arena *arena, string_vec *sources)
{
	char real[PATH_MAX];
	const char *copy;

	if (!directory)
		return -ENOMEM;
	if (!file_exists("%s/mapfile.csv", directory) || !realpath(directory, real))
		return 0;
	vec_for_each(known, sources) {
		if (!strcmp(*known, real))
			return 1;
	}
	copy = arena_strdup(arena, real);
	return !copy || vec_push(sources, copy) ? -ENOMEM : 1;
}

int source_find(const char *directory, struct arena *arena, string_vec *sources)
{
	static const char *const subdirectories[] = { ".", "arch", "pmu-events/arch",
						      "perf/pmu-events/arch",
						      "tools/perf/pmu-events/arch" };
	static const char *const architectures[] = { "x86", "arm64" };
	int fd = *directory ? file_open("%s/.", directory) : -ENOENT;
	int found;

	if (fd < 0)
		return error_set(-fd, "cannot read the directory '%s': %s", directory,
				 error_text(-fd));
	close(fd);
	found = add_source(directory, arena, sources);
	for (size_t i = 0; !found && i < ARRAY_SIZE(subdirectories); i++) {
		for (size_t j = 0; found >= 0 && j < ARRAY_SIZE(architectures); j++)
			found = add_source(arena_printf(arena, "%s/%s/%s", directory,
							subdirectories[i], architectures[j]),
					   arena, sources)
					?: found;
	}
	if (!found)
		return error_set(
			ENOENT,
			"'%s' holds no mapfile.csv; name a copy of Intel's perfmon repository, "
			"or of Linux's tools/perf/pmu-events",
			directory);
	return found < 0 ? found : 0;
}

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
	const char *topic = strcmp(type, "hybridcore") != 0 ? type : "core";
	int err = path ? table_reader_add_file(&source->reader, path, topic, table->core_pmu)
		       : -ENOMEM;

	if (!err)
		table->place = table_reader_end_table(&source->reader, table->path);
	return err == -ENOENT ? 0 : err;
}

/* Gets the place of a row's table, or 0 if there is none to import. */
static int table_of(struct table_source *source, const struct mapfile_row *row, uint32_t *place)
{
	struct known_table table = { .path = row->path };
	const char *slash = strrchr(row->path, '/');
	int err;

	*place = 0;
	for (size_t i = 0; i < ARRAY_SIZE(core_roles); i++) {
		if (!strcmp(row->role, core_roles[i].role))
			table.core_pmu = core_roles[i].pmu;
	}
	/* Intel's rows name metrics in its own language. Those in perf's are in "perf". */
	if (!strcmp(row->type, "metrics"))
		table.path = arena_printf(&source->arena, "%.*sperf",
					  slash ? (int)(slash + 1 - row->path) : 0, row->path);
	else if (!strstr(row->type, "core"))
		return 0;
	if (!table.path)
		return -ENOMEM;
	if (*row->role && !table.core_pmu) {
		import_notes_add(source->reader.notes, NOTE_DAMAGED,
				 "%s/mapfile.csv: %s is for an unknown kind of core, '%s'",
				 source->directory, row->path, row->role);
		return 0;
	}
	vec_for_each(known, &source->tables) {
		if (!strcmp(known->path, table.path) && known->core_pmu == table.core_pmu) {
			*place = known->place;
			return 0;
		}
	}
	err = is_json(table.path) ? read_file(source, &table, row->type)
				  : read_directory(source, &table);
	if (!err && !table.place)
		import_notes_add(source->reader.notes, NOTE_ABSENT, "%s/%s", source->directory,
				 table.path);
	*place = table.place;
	return err ?: vec_push(&source->tables, table);
}

static int read_rows(struct table_source *source)
{
	struct part_writer *writer = &source->reader.writer;
	/* In Linux the first matching row wins, even if its table is absent. */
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

static enum table_dialect dialect_of(const struct mapfile_row *row)
{
	if (is_json(row->path))
		return DIALECT_INTEL;
	return match_has_prefix(row->pattern, "0x") ? DIALECT_LINUX_ARM64 : DIALECT_LINUX_X86;
}

static int read_tables(struct table_source *source)
{
	struct table_reader *reader = &source->reader;

	reader->dialect = dialect_of(&source->rows.items[0]);
	part_add_head_field(&reader->writer, HEAD_SOURCE, source_names[reader->dialect]);
	part_add_head_field(&reader->writer, HEAD_ORIGIN, source->directory);
	if (reader->dialect == DIALECT_INTEL)
		return read_rows(source);
	return read_standards(source) ?: read_rows(source) ?: read_sys_directories(source, "", 1);
}

int source_read(const char *directory, struct import_notes *notes, struct text *index)
{
	struct table_source source = { .directory = directory, .reader.notes = notes };
	const char *mapfile = arena_printf(&source.arena, "%s/mapfile.csv", directory);
	int result = mapfile ? mapfile_read(mapfile, &source.arena, &source.rows) : -ENOMEM;

	if (!result)
		result = read_tables(&source);
	if (!result && source.reader.entry_count)
		result = part_end(&source.reader.writer, index) ?: 1;
	table_reader_free(&source.reader);
	vec_free(&source.rows);
	vec_free(&source.tables);
	arena_free(&source.arena);
	return result;
}
