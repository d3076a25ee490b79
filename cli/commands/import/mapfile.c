/* SPDX-License-Identifier: MIT */
#include "commands/import/mapfile.h"

#include <string.h>

#include "base/match.h"
#include "event/table_pattern.h"
#include "input/json.h"
#include "machine/cpu_identity.h"

enum {
	MOST_ROWS = 10000
};

enum column {
	COLUMN_PATTERN,
	COLUMN_VERSION,
	COLUMN_PATH,
	COLUMN_TYPE,
	COLUMN_ROLE = 6,
	COLUMN_COUNT,
};

/* No cell holds a comma or a quote, so the quotes that a spreadsheet adds are like blanks. */
static char *trim(char *cell)
{
	static const char padding[] = " \t\r\"";
	size_t length;

	cell += strspn(cell, padding);
	for (length = strlen(cell); length && strchr(padding, cell[length - 1]);)
		cell[--length] = '\0';
	return cell;
}

static bool leaves_folder(const char *path)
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

static void lower(char *text)
{
	for (; *text; text++) {
		if (*text >= 'A' && *text <= 'Z')
			*text += 'a' - 'A';
	}
}

static int add_row(char *line, struct arena *arena, mapfile_rows *rows)
{
	const char *cells[COLUMN_COUNT];
	struct cpu_identity midr;
	struct mapfile_row row;

	for (size_t i = 0; i < COLUMN_COUNT; i++) {
		char *cell = line ? trim(strsep(&line, ",")) : NULL;

		if (cell && i == COLUMN_TYPE)
			lower(cell);
		cells[i] = cell ? cell : "";
	}
	row = (struct mapfile_row){ .pattern = cells[COLUMN_PATTERN],
				    .path = cells[COLUMN_PATH] + strspn(cells[COLUMN_PATH], "/"),
				    .type = cells[COLUMN_TYPE],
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
	if (leaves_folder(row.path))
		return error_set(EINVAL, "the path '%.200s' leaves the folder", row.path);
	if (match_has_prefix(row.pattern, "0x") && !cpu_identity_parse(row.pattern, &midr))
		row.pattern = arena_strdup(arena, midr.text);
	return row.pattern ? vec_push(rows, row) : -ENOMEM;
}

int mapfile_read(const char *path, struct arena *arena, mapfile_rows *rows)
{
	struct text contents = { 0 };
	int err = json_read_text(path, &contents);
	char *rest = err ? NULL : arena_strdup(arena, text_string(&contents));

	text_free(&contents);
	if (!rest)
		return err ?: -ENOMEM;
	for (size_t line = 1; rest; line++) {
		err = add_row(strsep(&rest, "\n"), arena, rows);
		if (err)
			return error_set(-err, "%s:%zu: %s; mend the file or fetch it again", path,
					 line, error_message());
	}
	return rows->count ? 0 : error_set(EINVAL, "'%s' names no table; fetch it again", path);
}
