/* SPDX-License-Identifier: MIT */
/* Our CSV, as it was written or as a spreadsheet saved it again. A row is always one line. */
#include <string.h>

#include "base/match.h"
#include "base/number.h"
#include "input/saved_line.h"

static char *trim(char *cell)
{
	char *end = cell + strlen(cell);

	while (end > cell && end[-1] == ' ')
		*--end = '\0';
	return cell + strspn(cell, " ");
}

static bool has_cell(const cell_vec *cells, const char *name)
{
	vec_for_each(cell, cells) {
		if (!match_compare_folded(trim(*cell), name))
			return true;
	}
	return false;
}

/* "Unix Time" is unix_time. */
static char fold(char c)
{
	if (c == ' ' || c == '-')
		return '_';
	return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

static int take_header(struct saved_file *file, const char *separator, bool is_padded)
{
	struct saved_header *header = &file->header;

	header->is_padded = is_padded;
	header->separator[0] = *separator;
	header->mark = *separator == ';' ? ',' : '.';
	header->names.count = header->fields.count = header->rows = 0;
	vec_for_each(cell, &file->cells) {
		char *name = trim(*cell);
		int field;

		for (char *at = name; *at; at++)
			*at = fold(*at);
		field = saved_find_field(file, name, 0);
		vec_for_each(known, &header->fields) {
			if (field >= 0 && *known == field)
				return error_set(EINVAL, "two columns are called '%s'", name);
		}
		if (vec_push(&header->names, pool_keep(file->pool, name)) ||
		    vec_push(&header->fields, field))
			return -ENOMEM;
	}
	/* Without it, every count would pass for a level. */
	if (has_cell(&file->cells, "enabled_ns") && !has_cell(&file->cells, "rate"))
		return error_set(EINVAL, "the header lacks the column 'rate', which tells counts "
					 "from levels; keep it");
	return 1;
}

int saved_read_header(struct saved_file *file)
{
	static const char *const separators[] = { ",", ";", "\t", "|" };
	const char *line = text_string(&file->reader.line);

	if (!strncmp(line, "reading", strlen("reading")) || !strcasestr(line, "record"))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(separators); i++) {
		char *copy = saved_copy_line(file, 0);
		const int err = copy ? split_cells(copy, separators[i], &file->cells) : -ENOMEM;
		const bool is_padded =
			!err && file->cells.count > 1 && *file->cells.items[1] == ' ';

		if (err == -ENOMEM)
			return err;
		if (!err && file->cells.count > 1 && has_cell(&file->cells, "record") &&
		    !has_cell(&file->cells, "reading"))
			return take_header(file, separators[i], is_padded);
	}
	return 0;
}

/* The byte that the escape at @at stands for, or 0. Printable ones are never escaped. */
static char unescape(const char *at, size_t *length)
{
	char digits[3] = { 0 };
	uint64_t byte;

	*length = 2;
	if (at[1] == 'n' || at[1] == 'r' || at[1] == 't')
		return (char)(at[1] == 'n' ? '\n' : at[1] == 'r' ? '\r' : '\t');
	*length = 4;
	if (at[1] != 'x' || strspn(at + 2, "0123456789abcdef") < 2 ||
	    number_parse_u64(memcpy(digits, at + 2, 2), 16, &byte))
		return 0;
	return (char)(byte < ' ' || byte > '~' ? byte : 0);
}

/* Undoes escape_csv(). NULL for an empty cell. */
static char *restore(char *cell)
{
	char *out;

	if (*cell == '\'') {
		const char first = cell[1 + strspn(cell + 1, " ")];

		cell += first && strchr("=+-@'", first);
	}
	out = strchr(cell, '\\');
	for (const char *at = out; at && *at;) {
		size_t length = 1;
		const char byte = (char)(*at == '\\' ? unescape(at, &length) : 0);

		*out++ = (char)(byte ? byte : *at);
		at += byte ? length : 1;
	}
	if (out)
		*out = '\0';
	return *cell ? cell : NULL;
}

/* Some spreadsheets leave out the empty cells at the end, but then they do so from the start. */
static int check_width(struct saved_file *file)
{
	struct saved_header *header = &file->header;
	size_t count = file->cells.count;

	while (count > header->names.count && !*file->cells.items[count - 1])
		count--;
	if (!header->rows++)
		header->has_short_rows = count < header->names.count && !feof(file->reader.stream);
	if (count > header->names.count || (count < header->names.count && !header->has_short_rows))
		return error_set(EBADMSG, "the row has %zu cells, but the header has %zu; %s",
				 count, header->names.count,
				 count < header->names.count
					 ? "it is cut short"
					 : "quote each cell that holds the separator");
	file->cells.count = count;
	return 0;
}

/* Times nearly always have decimals, and so show the file's mark: the last in the cell. */
static void learn_mark(struct saved_header *header, const char *seconds)
{
	for (; seconds && *seconds; seconds++) {
		if (*seconds == '.' || *seconds == ',')
			header->mark = *seconds;
	}
}

int saved_read_csv(struct saved_file *file, struct saved_row *row)
{
	struct saved_header *header = &file->header;
	char *fields[RECORD_FIELD_COUNT] = { 0 };
	char *line = saved_copy_line(file, 0);
	int err = line ? split_cells(line, header->separator, &file->cells) : -ENOMEM;
	char *kind;

	if (!err)
		err = check_width(file);
	file->members.count = 0;
	for (size_t i = 0; !err && i < file->cells.count; i++) {
		char *cell = header->is_padded ? trim(file->cells.items[i]) : file->cells.items[i];
		char *text = *cell ? restore(cell) : NULL;

		if (text && header->fields.items[i] >= 0)
			fields[header->fields.items[i]] = text;
		if (text)
			err = vec_push(
				&file->members,
				(struct member){ .name = header->names.items[i], .text = text });
	}
	if (!err)
		err = saved_check_schema(member_text(&file->members, "schema"));
	if (err)
		return err;
	kind = member_text(&file->members, "record");
	if (!kind)
		return error_set(EBADMSG, "the row has nothing in the column 'record'");
	if (match_compare_folded(trim(kind), "reading"))
		return kind[strspn(kind, "abcdefghijklmnopqrstuvwxyz_- ")]
			       ? error_set(EBADMSG, "'%.40s' is no kind of record", kind)
			       : LINE_RECORD;
	if (fields[RECORD_STATUS])
		fields[RECORD_STATUS] = trim(fields[RECORD_STATUS]);
	learn_mark(header, fields[RECORD_ELAPSED]);
	return saved_read_fields(file, fields, header->mark, row);
}
