/* SPDX-License-Identifier: MIT */
/* Which tables of the index serve a machine. */
#pragma once

#include "event/table.h"
#include "event/table_index.h"

struct chosen_table {
	struct chosen_table *next; /* of lower precedence */
	struct index_part part;
	struct index_fields fields;
	const struct pmu *core; /* on big.LITTLE, the kind of core that it was chosen for */
};

struct table_choice {
	enum table_state state;
	const char *why;
	int err;
	struct index_file file;
	struct chosen_table *first;
	struct chosen_table **end;
};

/* Chooses once, and repeats a failure. Only if memory runs out is *@choice NULL. */
int table_choose(struct machine *machine, const struct table_choice **choice);
