/* SPDX-License-Identifier: MIT */
/* Takes one line apart in place: a flat JSON object, or cells between separators. */
#pragma once

#include <stdbool.h>

#include "base/vec.h"

struct member {
	const char *name;
	char *text; /* NULL for null and for an object; an array's strings each have their NUL */
	size_t items; /* how many strings an array has */
	bool is_quoted;
};

typedef VEC(struct member) member_vec;
typedef VEC(char *) cell_vec;

/*
 * Several times faster than a parser that builds a tree. It takes perf's decimal commas. After
 * -EBADMSG, @members has those that were whole.
 */
int split_object(char *line, member_vec *members);

/* NULL if it is absent. */
char *member_text(const member_vec *members, const char *name);

/* Cells may be quoted as in RFC 4180, and keep their spaces. */
int split_cells(char *line, const char *separator, cell_vec *cells);
