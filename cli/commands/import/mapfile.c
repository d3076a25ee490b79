/* SPDX-License-Identifier: MIT */
#include "commands/import/mapfile.h"

#include <string.h>

#include "base/match.h"
#include "base/text_input.h"
#include "event/table_pattern.h"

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

enum table_dialect mapfile_dialect(const mapfile_rows *rows)
{
	const struct mapfile_row *row = &rows->items[0];

	if (match_glob("*.json", row->path))
		return DIALECT_INTEL;
	return match_has_prefix(row->pattern, "0x") ? DIALECT_LINUX_ARM64 : DIALECT_LINUX_X86;
}

bool mapfile_serves(const mapfile_rows *rows, const struct mapfile_row *row,
		    const cpu_identity_vec *cpus)
{
	vec_for_each(cpu, cpus) {
		const struct mapfile_row *first = row;

		if (!pattern_matches_cpu(row->pattern, cpu->text))
			continue;
		/* In Linux the first matching pattern wins. */
		if (mapfile_dialect(rows) != DIALECT_INTEL) {
			for (first = rows->items; !pattern_matches_cpu(first->pattern, cpu->text);)
				first++;
		}
		if (!strcmp(first->pattern, row->pattern))
			return true;
	}
	return false;
}

const char *mapfile_perf_metrics(const struct mapfile_row *row, struct arena *arena)
{
	const char *slash = strrchr(row->path, '/');

	return arena_printf(arena, "%.*sperf", slash ? (int)(slash + 1 - row->path) : 0, row->path);
}
