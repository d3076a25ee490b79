/* SPDX-License-Identifier: MIT */
/* A parameter sweep: the values that -P and -L give to each {NAME}, in every combination. */
#pragma once

#include "options.h"

enum {
	SWEEP_MOST_POINTS = 1000
};

struct sweep_parameter {
	const char *name;
	string_vec values;
	bool is_used;
};

/* A point is one value of each parameter. The first parameter varies fastest. */
struct sweep {
	string_vec scans; /* the words of each -P: NAME, MIN and MAX */
	string_vec lists; /* of each -L: NAME and its values */
	const char *step;

	VEC(struct sweep_parameter) parameters;
	size_t point_count; /* 1 without parameters */
	struct arena arena; /* holds the texts that the functions below give */
};

/* -P, -D and -L. Their group's struct is a zeroed struct sweep. */
extern const struct option sweep_option_table[];

/* Checks the options, and sets `parameters` and `point_count` from them. */
int sweep_resolve(struct sweep *sweep);

/* Replaces each {NAME} in *@text, which may be NULL. Other braces are left as they are. */
int sweep_expand(struct sweep *sweep, size_t point, const char **text);

/* Fails if no text that was expanded so far holds some {NAME}. */
int sweep_check_used(const struct sweep *sweep);

/* The HWT_LABEL_PARAMETER of @point; NULL without parameters. */
int sweep_label(struct sweep *sweep, size_t point, const char **label);

void sweep_free(struct sweep *sweep);
