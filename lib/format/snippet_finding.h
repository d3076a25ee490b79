/* SPDX-License-Identifier: MIT */
/* What the snippets of `bench` cost, in a sentence for its table and its page. */
#pragma once

#include "format/format.h"

struct snippet_cost {
	struct text name;
	double value;
	bool is_exact;
};

/* A zeroed one is empty. */
struct snippet_finding {
	struct text event, unit; /* the cycles if the first result has them, else its first event */
	struct snippet_cost least, most;
	size_t count;
	size_t measured; /* those that have a value of the event */
	size_t contended;
};

bool frame_is_of_snippet(const struct hwt_meta *meta, const struct hwt_frame *frame);

/* Returns the reading of the event, or NULL if it has no value in @frame. */
const struct hwt_reading *snippet_finding_add(struct snippet_finding *finding,
					      const struct hwt_frame *frame);

void snippet_finding_write(struct text *text, const struct snippet_finding *finding);

void snippet_finding_free(struct snippet_finding *finding);
