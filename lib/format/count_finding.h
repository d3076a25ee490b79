/* SPDX-License-Identifier: MIT */
/*
 * The sentences that open a table or a page of counts. They are for people only, and are derived
 * from the readings on the way out, so no record holds them.
 */
#pragma once

#include "base/strmap.h"
#include "base/text.h"
#include "frame/frame.h"

enum {
	LARGEST_PLACES = 5
};

struct place_share {
	const char *name; /* or NULL, and then the labels name it */
	struct labels labels;
	double value;
};

/* A zeroed one is empty. It borrows the texts of its readings. */
struct count_finding {
	/* The count that says most about the cost, added up over its places; nameless if none. */
	struct hwt_reading lead;
	const char *noun; /* what those places are */
	size_t place_count;
	struct place_share largest[LARGEST_PLACES];
	double least;

	struct hwt_reading ratio; /* of the whole: the first metric, or else the IPC */
	struct strmap statuses; /* for each event, a bit for each status that its readings have */
	bool has_metrics;
};

/* Adds the total of one event in one place. @place names that, if the labels do not. */
void count_finding_add(struct count_finding *finding, const struct hwt_reading *reading,
		       const char *noun, const char *place);

/* The time of which a finding speaks. A task's own span may be only a part of that. */
uint64_t count_finding_span_ns(const struct hwt_frame *frame, const struct hwt_reading *reading);

void count_finding_add_frame(struct count_finding *finding, const struct hwt_frame *frame);

/* Adds a line on the lead, and one with @more and the rest. Without counts it adds nothing. */
void count_finding_write(struct text *text, const struct count_finding *finding, const char *more);

/* Whether the lead is the time for which tasks ran. A CPU's own clock also runs when it is idle. */
bool count_finding_has_cpu_time(const struct count_finding *finding);

bool count_finding_is_uneven(const struct count_finding *finding);

/* Adds the name of `largest[position]`. Returns its percentage of the lead. */
double count_finding_add_place(struct text *text, const struct count_finding *finding,
			       size_t position);

void count_finding_free(struct count_finding *finding);
