/* SPDX-License-Identifier: MIT */
/* The answer to a shell, and the values that options take. */
#pragma once

#include <hwtally/hwtally.h>

#include "options.h"

struct offers {
	struct text answer;
	const char *word; /* that is being typed */
	const char *stem; /* the end of it, which an offer replaces */
	struct hwt_events_options machine; /* as the line so far chooses it */
};

/* Starts the answer with @kind, for the part of the word from @stem on. */
void offers_begin(struct offers *offers, const char *kind, const char *stem);

/* Offers @word if the stem starts it. @description may be NULL. */
void offers_add(struct offers *offers, const char *word, const char *description);

/* Offers what @option takes. The value starts at @value, within the word. */
void offers_add_values(struct offers *offers, const struct option *option, const char *value);
