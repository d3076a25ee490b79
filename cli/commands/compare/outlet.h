/* SPDX-License-Identifier: MIT */
/* Where a study goes: the results in their format, and the file of --save. */
#pragma once

#include "commands/compare/study.h"
#include "format/destination.h"

struct outlet {
	struct output *output; /* NULL for a document */
	struct destination document;
	bool has_document;
	struct output *saved;
};

/* Checks both places, and changes nothing. A zeroed @outlet must be closed even after a failure.
 */
int outlet_open(struct outlet *outlet, const struct compare_settings *settings);

int outlet_write(struct outlet *outlet, struct study *study);
int outlet_close(struct outlet *outlet);
