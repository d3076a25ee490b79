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
		int result = line_reader_next(&table->reader);

		if (result <= 0)
			return result;
		table->next_number = table->reader.number;
		text_add_bytes(lines, text_string(&table->reader.line),
			       table->reader.line.length + 1);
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
	table->line = result > 0 ? table->next_number - 1 : table->reader.number;
	return result;
}

/* Adds the cell whose opening quote is at *@at, and moves past its closing quote. */
static int add_quoted(struct table *table, const char **at)
{
	for (++*at;;) {
		const size_t length = strcspn(*at, "\"");
		int result;

		text_add_bytes(&table->row, *at, length);
		*at += length;
		if (**at) {
			if (*++*at != '"')
				return 0;
			text_add_char(&table->row, *(*at)++);
			continue;
		}
		text_add_char(&table->row, '\n');
		result = table->row.length > LINE_MOST_BYTES ? 0 : next_line(table, at);
		if (!result || result == -EBADMSG)
			return table_blame(table, error_set(EBADMSG, "a quote is never closed"));
		if (result < 0)
			return result;
	}
}

static int add_cell(struct table *table, const char **at)
{
	const char *blanks = table->separator == '\t' ? " " : " \t";
	const char *end;
	size_t length;

	*at += strspn(*at, blanks);
	if (**at == '"' && table->has_quotes) {
		int err = add_quoted(table, at);

		if (err)
			return err;
		*at += strspn(*at, blanks);
		if (!**at || **at == table->separator)
			return 0;
		error_describe("a quote is not closed at the end of its cell; write \"\" for a "
			       "quote inside a cell");
		return table_blame(table, -EBADMSG);
	}
	end = strchrnul(*at, table->separator);
	length = (size_t)(end - *at);
	while (length && strchr(blanks, (*at)[length - 1]))
		length--;
	text_add_bytes(&table->row, *at, length);
	*at = end;
	return 0;
}

/* Splits the row that begins with the line @at. Returns whether any cell holds something. */
static int split(struct table *table, const char *at)
{
	const size_t second_at = table->next_at;
	struct text *row = &table->row;
	int err;

	text_truncate(row, 0);
	table->cells.count = 0;
	do {
		err = add_cell(table, &at);
		text_add_char(row, '\0');
	} while (!err && *at++);
	if (err) {
		table->next_at = second_at;
		table->next_number = table->line + 1;
		return err;
	}

	err = text_check(row);
	for (size_t i = 0; !err && i < row->length; i += strlen(row->bytes + i) + 1)
		err = vec_push(&table->cells, row->bytes + i);
	return err ? err : row->length > table->cells.count;
}

/* Tabs if there are any, or else whichever of the two others is more frequent outside quotes. */
static char find_separator(const char *header)
{
	size_t semicolons = 0;
	size_t commas = 0;
	size_t length = strlen(header);
	bool quoted = false;

	while (length && strchr(" \t", header[length - 1]))
		length--;
	for (size_t i = 0; i < length; i++) {
		quoted ^= header[i] == '"';
		if (!quoted && header[i] == '\t')
			return '\t';
		semicolons += !quoted && header[i] == ';';
		commas += !quoted && header[i] == ',';
	}
	/* With one column there is nothing to part, and its cells may hold commas. */
	return (char)(semicolons > commas ? ';' : commas ? ',' : '\t');
}

/* Excel's way to name the separator, on a line above the header. */
static bool is_separator_hint(const char *line)
{
	return match_has_prefix(line, "sep=") && strlen(line) == strlen("sep=;");
}

static int read_header(struct table *table)
{
	const char *line;
	int result;

	do {
		result = first_line(table, &line);
		if (!result)
			return error_set(EINVAL,
					 "%s is empty; start it with a line of column names",
					 table->name);
		if (result < 0)
			return result;
		table->separator = find_separator(line);
		table->has_quotes = table->separator != '\t' || *line == '"';
		result = is_separator_hint(line) ? 0 : split(table, line);
	} while (!result);

	for (size_t i = 0; result >= 0 && i < table->cells.count; i++) {
		const char *name = arena_strdup(&table->header, table->cells.items[i]);

		if (name && *name && table_column(table, name) >= 0)
			return table_blame(table,
					   error_set(EINVAL, "two columns are called '%s'", name));
		result = name ? vec_push(&table->columns, name) : -ENOMEM;
	}
	return result;
}

int table_open(struct table *table, const char *path)
{
	const bool is_input = !strcmp(path, "-");

	*table = (struct table){ .name = is_input ? "standard input" : path };
	table->reader.name = table->name;
	table->reader.stream = is_input ? stdin : fopen(path, "re");
	if (!table->reader.stream)
		return error_from_errno("cannot read '%s'", path);
	return read_header(table);
}

static int check_width(const struct table *table)
{
	size_t count = table->cells.count;

	while (count > table->columns.count && !*table->cells.items[count - 1])
		count--;
	if (count <= table->columns.count)
		return 1;
	error_describe("the row has %zu cells, but the header has %zu; %s", count,
		       table->columns.count,
		       table->separator == '\t' ? "put one tab between cells"
						: "quote each cell that holds the separator");
	return table_blame(table, -EBADMSG);
}

int table_next(struct table *table)
{
	const char *line;
	int result;

	do {
		result = first_line(table, &line);
		if (result <= 0)
			return result;
		result = split(table, line);
	} while (!result);
	return result < 0 ? result : check_width(table);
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
	if (table->reader.stream && table->reader.stream != stdin)
		fclose(table->reader.stream);
	line_reader_release(&table->reader);
	vec_free(&table->columns);
	vec_free(&table->cells);
	arena_free(&table->header);
	text_free(&table->row);
	text_free(&table->lines);
}
