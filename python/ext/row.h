/* SPDX-License-Identifier: MIT */
/* A reading as a row of cells, named as the fields of a record in JSON Lines. */
#pragma once

#include "frame.h"

enum {
	/* With a field for each bit of a set of labels */
	MOST_FIELDS = 128
};

/* hwtally/_pandas.py has these numbers too. */
enum cell_type {
	CELL_ABSENT,
	CELL_WHOLE,
	CELL_SIGNED,
	CELL_REAL,
	CELL_TEXT,
	CELL_BOOLEAN,
};

struct cell {
	const char *name;
	unsigned int field; /* the same for this name in every row; below MOST_FIELDS */
	enum cell_type type;
	union {
		uint64_t whole;
		int64_t number;
		double real;
		const char *text;
	};
};

/* It has a cell for each field that applies. */
struct row {
	size_t count;
	unsigned int next_field;
	struct cell cells[MOST_FIELDS];
};

/* How a reading stands to the others of its result. hwtally/_pandas.py has these numbers too. */
enum scope {
	SCOPE_PART, /* nothing finer was saved */
	SCOPE_SUM, /* of parts that are there too */
	SCOPE_STATISTIC,
};

/*
 * Calls @visit for each reading in a tuple of @frames, until it returns other than 0. Returns that,
 * or ERROR_RAISED.
 */
int rows_for_each(PyObject *frames,
		  int (*visit)(void *data, const struct row *row, enum scope scope), void *data);
