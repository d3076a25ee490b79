/* SPDX-License-Identifier: MIT */
/*
 * A user's table, read a row at a time: TSV or CSV, whose header shows the separator. Cells may be
 * quoted as in RFC 4180; between tabs, only if the header starts with a quote. Spaces around a
 * cell, empty rows and lines that start with '#' are skipped. A bad row loses only itself.
 */
#pragma once

#include "base/arena.h"
#include "base/text_input.h"

struct table {
	const char *name; /* the path, or "standard input" */
	string_vec columns;
	struct cells cells; /* of the last row, which may end before the last column */
	size_t line; /* on which that row begins */

	struct text_input input;
	struct arena header;
	/* The lines of the row, kept so that those after a stray quote can be read again. */
	struct text lines;
	size_t next_at; /* in `lines` */
	size_t next_number;
};

/* Reads the header of @path, which must outlive the table. "-" is standard input. */
int table_open(struct table *table, const char *path);

/*
 * Returns 1 for a row and 0 at the end. Fails with -EBADMSG for a bad row, after which the next
 * call goes on with the next row. It waits for no input beyond the row's end.
 */
int table_next(struct table *table);

/* The position of the column called @name, in any letter case, or -1. */
int table_column(const struct table *table, const char *name);

/* A cell of the last row; "" if the row ends before it, or @column is -1. */
const char *table_cell(const struct table *table, int column);

/* Puts "NAME:LINE: " of the last row before the last error's message, and returns @err. */
int table_blame(const struct table *table, int err);

/* Also for a table that failed to open. */
void table_close(struct table *table);
