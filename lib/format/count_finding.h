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
	bool follows_regions; /* so that "it" would mean a region */
};

/* The least and the greatest rate of the lead over the intervals. A zeroed one is empty. */
struct rate_range {
	struct text name, unit; /* of the first interval's lead */
	bool is_cpu_time;
	bool is_estimate;
	size_t count;
	bool has_gaps; /* intervals without a whole count */
	bool has_short_outlier; /* an interval that was cut short lies outside the range */
	double last_seconds;
	struct rate_at {
		double rate; /* for each second */
		uint64_t time_ns; /* at which its interval ends */
	} least, most;
};

/* Adds an interval of @seconds that ends at @time_ns, unless it is partial or was cut short. */
void rate_range_add(struct rate_range *range, const struct hwt_reading *lead, double seconds,
		    uint64_t time_ns);
void rate_range_add_frame(struct rate_range *range, const struct hwt_frame *frame);

/* Adds a sentence, if there were several intervals. */
void rate_range_write(struct text *text, const struct rate_range *range);
void rate_range_free(struct rate_range *range);

/* Adds the total of one event in one place. @place names that, if the labels do not. */
void count_finding_add(struct count_finding *finding, const struct hwt_reading *reading,
		       const char *noun, const char *place);

/* The time of which a finding speaks. A task's own span may be only a part of that. */
uint64_t count_finding_span_ns(const struct hwt_frame *frame, const struct hwt_reading *reading);

void count_finding_add_frame(struct count_finding *finding, const struct hwt_frame *frame);

/* Adds a line on the lead, and one with the @rates and the rest; without counts, nothing. */
void count_finding_write(struct text *text, const struct count_finding *finding,
			 const struct rate_range *rates);

/* Whether the lead is the time for which tasks ran. A CPU's own clock also runs when it is idle. */
bool count_finding_has_cpu_time(const struct count_finding *finding);

bool count_finding_is_uneven(const struct count_finding *finding);

/* Adds the name of `largest[position]`. Returns its percentage of the lead. */
double count_finding_add_place(struct text *text, const struct count_finding *finding,
			       size_t position);

void count_finding_free(struct count_finding *finding);
