/* SPDX-License-Identifier: MIT */
#include "input/table.h"

#include <string.h>

#include "base/match.h"

int table_blame(const struct table *table, int err)
{
	error_describe("%s:%zu: %s", table->name, table->line, error_message());
	return err;
}

/* Gets the next line, from those that were kept or else from the file. */
static int next_line(struct table *table, const char **line)
{
	struct text *lines = &table->lines;

	if (table->next_at == lines->length) {
		int result = text_input_next_line(&table->input);

		if (result <= 0)
			return result;
		table->next_number = table->input.number;
		text_add_bytes(lines, table->input.line, table->input.length + 1);
		if (text_check(lines))
			return -ENOMEM;
	}
	*line = lines->bytes + table->next_at;
	table->next_at += strlen(*line) + 1;
	table->next_number++;
	return 1;
}

/* Gets the first line of a row. */
static int first_line(struct table *table, const char **line)
{
	int result;

	do {
		if (table->next_at == table->lines.length) {
			text_truncate(&table->lines, 0);
			table->next_at = 0;
		}
		result = next_line(table, line);
	} while (result > 0 && (**line == '#' || !(*line)[strspn(*line, " \t")]));
	table->line = result > 0 ? table->next_number - 1 : table->input.number;
	return result;
}

/* Splits the row that begins with @line. Returns whether any cell holds something. */
static int split(struct table *table, const char *line)
{
	const size_t second_at = table->next_at;
	struct cells *cells = &table->cells;
	int err = cells_split(cells, line);

	while (cells->is_open && cells->bytes.count <= TEXT_LINE_MOST_BYTES) {
		const int result = next_line(table, &line);

		if (result < 0 && result != -EBADMSG)
			return result;
		if (result <= 0)
			break;
		err = cells_continue(cells, line);
	}
	if (!err)
		return cells_width(cells, 0) > 0;
	if (cells->is_open)
		error_describe("a quote is never closed");
	table->next_at = second_at;
	table->next_number = table->line + 1;
	return table_blame(table, err);
}

/* Returns 1 for a row and 0 at the end. Until there is a header, each line shows the separator. */
static int next_row(struct table *table)
{
	struct cells *cells = &table->cells;
	const char *line;
	int result;

	while ((result = first_line(table, &line)) > 0) {
		if (!table->columns.count) {
			if (cells_is_separator_hint(line))
				continue;
			cells_guess_separator(cells, line);
			cells->ignores_quotes = *cells->separator == '\t' && *line != '"';
		}
		result = split(table, line);
		if (result)
			break;
	}
	return result;
}

int table_open(struct table *table, const char *path)
{
	int result;

	*table = (struct table){ .cells.trims = true };
	result = text_input_open(&table->input, path);
	table->name = table->input.name;
	result = result ? result : next_row(table);
	if (!result)
		return error_set(EINVAL, "%s is empty; start it with a line of column names",
				 table->name);
	for (size_t i = 0; result >= 0 && i < table->cells.count; i++) {
		const char *name = arena_strdup(&table->header, table->cells.items[i]);

		if (name && *name && table_column(table, name) >= 0)
			return table_blame(table,
					   error_set(EINVAL, "two columns are called '%s'", name));
		result = name ? vec_push(&table->columns, name) : -ENOMEM;
	}
	return result;
}

int table_next(struct table *table)
{
	const int result = next_row(table);
	const size_t width = result > 0 ? cells_width(&table->cells, 0) : 0;

	if (width <= table->columns.count)
		return result;
	error_describe(
		"the row has %zu cells, but the header has %zu; %s", width, table->columns.count,
		*table->cells.separator == '\t' ? "put one tab between cells"
						: "quote each cell that holds the separator");
	return table_blame(table, -EBADMSG);
}

int table_column(const struct table *table, const char *name)
{
	for (size_t i = 0; i < table->columns.count; i++) {
		if (!match_compare_folded(table->columns.items[i], name))
			return (int)i;
	}
	return -1;
}

const char *table_cell(const struct table *table, int column)
{
	return column >= 0 && (size_t)column < table->cells.count ? table->cells.items[column] : "";
}

void table_close(struct table *table)
{
	text_input_close(&table->input);
	cells_free(&table->cells);
	vec_free(&table->columns);
	arena_free(&table->header);
	text_free(&table->lines);
}
