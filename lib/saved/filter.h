/* SPDX-License-Identifier: MIT */
/* Selects readings by their names and labels. A zeroed filter selects all. */
#pragma once

#include "frame/frame.h"

struct filter {
	string_vec name_lists;
	VEC(struct label_condition) conditions;
	label_set labels; /* that have a condition */
	struct arena texts;
};

/* @list has names or globs, with commas between them. */
int filter_add_names(struct filter *filter, const char *list);

/* @text is LABEL=LIST or LABEL!=LIST. */
int filter_add_condition(struct filter *filter, const char *text);

bool filter_matches_name(const struct filter *filter, const char *name);

/* Whether @labels meet the conditions on the labels in @which. */
bool filter_matches_labels(const struct filter *filter, const struct labels *labels,
			   label_set which);

void filter_free(struct filter *filter);
