/* SPDX-License-Identifier: MIT */
#include "bench/config_text.h"

#include <string.h>

#include "base/error.h"
#include "base/line_reader.h"
#include "base/number.h"

enum {
	MOST_LINES = 1 << 16
};

int config_text_each(const char *text, const char *origin,
		     int (*parse)(void *config, const char *line), void *config)
{
	struct line_reader reader = { .name = origin ? origin : "config" };
	size_t count = 0;
	const char *line;
	int result;

	if (!text || !*text)
		return 0;
	/* A stream for reading never writes to its buffer. */
	reader.stream = fmemopen((void *)(uintptr_t)text, strlen(text), "r");
	if (!reader.stream)
		return error_no_memory();
	while ((result = line_reader_next_content(&reader, &line)) > 0) {
		if (++count > MOST_LINES)
			result = error_set(E2BIG, "a config may have at most %d lines; split it",
					   MOST_LINES);
		else
			result = parse(config, line);
		if (result) {
			line_reader_blame(&reader, result);
			break;
		}
	}
	fclose(reader.stream);
	line_reader_release(&reader);
	return result;
}

static bool has_hex_prefix(const char *text)
{
	return text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
}

int config_text_number(const char **cursor, uint64_t *value)
{
	const bool is_octal = **cursor == '0' && !has_hex_prefix(*cursor);

	return number_scan_u64(cursor, is_octal ? 8 : NUMBER_DECIMAL_OR_HEX, value);
}

int config_text_hex(const char **cursor, uint64_t *value)
{
	return number_scan_u64(cursor, has_hex_prefix(*cursor) ? NUMBER_DECIMAL_OR_HEX : 16, value);
}

const char *config_text_name(struct arena *arena, const char *start, const char *end)
{
	const char *name = end + strspn(end, " \t");

	return *name && *name != '#' ? arena_strdup(arena, name)
				     : arena_strndup(arena, start, (size_t)(end - start));
}
