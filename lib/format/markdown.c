/* SPDX-License-Identifier: MIT */
#include "format/markdown.h"

#include <ctype.h>
#include <string.h>

#include "format/escape.h"

void markdown_add_line(struct text *text, const char *before, const char *string, const char *after)
{
	struct text plain = { 0 };

	escape_plain(&plain, string);
	text_add(text, before);
	for (const char *start = text_string(&plain), *at = start; *at; at++) {
		/* An underscore within a word marks nothing. */
		const bool is_inner = *at == '_' && at > start && isalnum((unsigned char)at[-1]) &&
				      isalnum((unsigned char)at[1]);

		if (!is_inner && strchr("\\`*_[]<>|&~#@$", *at))
			text_add_char(text, '\\');
		text_add_char(text, *at);
	}
	text_add(text, after);
	text->failed |= plain.failed;
	text_free(&plain);
}

void markdown_add_code(struct text *text, const char *string)
{
	size_t fence = 1;

	for (const char *at = string; (at = strchr(at, '`')); at++) {
		if (strspn(at, "`") >= fence)
			fence = strspn(at, "`") + 1;
	}
	text_add_repeated(text, '`', fence);
	text_add_repeated(text, ' ', fence > 1);
	escape_plain(text, string);
	text_add_repeated(text, ' ', fence > 1);
	text_add_repeated(text, '`', fence);
}

static void add_row(struct text *text, const struct listing *listing, const struct field *row)
{
	for (size_t i = 0; i < listing->column_count; i++) {
		if (!listing->columns[i].heading)
			continue;
		markdown_add_line(text, "| ", row[i].type == FIELD_TEXT ? row[i].text : "", "");
		field_add_literal(text, &row[i]);
		text_add_char(text, ' ');
	}
	text_add(text, "|\n");
}

void markdown_add_table(struct text *text, const struct listing *listing)
{
	size_t shown = 0;

	for (size_t i = 0; i < listing->column_count; i++) {
		if (listing->columns[i].heading) {
			markdown_add_line(text, "| ", listing->columns[i].heading, " ");
			shown++;
		}
	}
	text_add(text, "|\n");
	while (shown--)
		text_add(text, "|---");
	text_add(text, "|\n");
	for (size_t at = 0; at < listing->fields.count; at += listing->column_count)
		add_row(text, listing, listing->fields.items + at);
}
