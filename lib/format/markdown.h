/* SPDX-License-Identifier: MIT */
/* GitHub's Markdown. A user's text stays text: it makes no link, tag, mention or cell. */
#pragma once

#include "format/listing.h"

/* Adds @string between two pieces of markup. */
void markdown_add_line(struct text *text, const char *before, const char *string,
		       const char *after);

/* Adds @string as a span of code, outside a table. */
void markdown_add_code(struct text *text, const char *string);

/* Adds the columns of @listing that have a heading. */
void markdown_add_table(struct text *text, const struct listing *listing);
