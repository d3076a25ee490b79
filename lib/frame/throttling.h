/* SPDX-License-Identifier: MIT */
/*
 * Finds out from frames of frequencies and sensors whether a machine was throttled. Memory grows
 * with the CPUs, and not with the frames. docs/guides/freq.md has the rules.
 */
#pragma once

#include "base/text.h"
#include "frame/sensor.h"

enum slowdown_cause {
	CAUSE_HEAT,
	CAUSE_POWER_CAP,
	CAUSE_UNSEEN, /* no sensor shows one, but no governor takes a busy CPU below its base */
	CAUSE_STEAL,
	CAUSE_DOUBTFUL, /* it may be the governor, or turbo */
	CAUSE_COUNT,
};

/* What a slow clock is compared with. */
enum clock_reference {
	REFERENCE_BASE,
	REFERENCE_EARLIER,
	REFERENCE_HIGHEST,
	REFERENCE_COUNT,
};

/* Sums that are weighted by seconds. */
struct clock_sum {
	double seconds;
	double value;
	double reference;
};

/* The spans in which one CPU, or several, were slow. A zeroed one has none. */
struct slowdown {
	uint64_t start_ns;
	uint64_t end_ns;
	uint64_t duration_ns; /* less than the time between those, if it came and went */
	size_t spans;
	size_t places;
	struct clock_sum sums[REFERENCE_COUNT]; /* of steal, the first has the percentage */
};

/* What is known of one run on one host. A zeroed one has had no frame. */
struct throttling {
	VEC(struct throttling_place) places; /* CPUs and packages */
	struct idmap positions;
	VEC(struct throttling_input) inputs; /* of throttling_add() */
	size_t frame_size; /* for which they were found */
	bool has_cpus; /* otherwise the packages are judged */

	struct throttling_evidence {
		uint64_t end_ns;
		uint64_t start_unix_ns;
		struct slowdown slowdowns[CAUSE_COUNT];
		struct slowdown thermal_events; /* only its times */
		double event_count;
		struct clock_sum busy; /* the clocks of busy CPUs, and their base clocks */
		struct clock_sum busy_highest; /* the same with their highest clocks */
		bool is_mean[REFERENCE_COUNT]; /* CPUs differ in that clock, as on a hybrid chip */
		double working_seconds; /* summed over the CPUs that were at least half busy */
		double low_seconds; /* the part of that below the base clock */
		double busy_celsius; /* the most while a CPU was busy */
		double most_load;
		double hottest; /* this and the next two are of slowdowns */
		double watts;
		double cap_watts;
		bool was_at_cap;
		bool is_estimate;
		bool has[SENSOR_COUNT]; /* a reading with a value */
	} seen;
};

/* Takes in one reading of the span that throttling_end_span() will end. */
int throttling_add_reading(struct throttling *throttling, const struct hwt_reading *reading);

/* Judges those readings, for the part of @frame's span that no earlier one has covered. */
void throttling_end_span(struct throttling *throttling, const struct hwt_frame *frame);

/* Both, for live frames, whose names and labels stay the same for as long as their size does. */
int throttling_add(struct throttling *throttling, const struct hwt_frame *frame);

void throttling_free(struct throttling *throttling);

/* throttling_text.c */

/* Appends the finding's text, and returns its name. */
const char *throttling_describe(const struct throttling *throttling, struct text *text);

bool finding_is_of_throttling(const struct finding *finding);

/* A clock counts as lower than another only beyond this share. Spot samples are noisy. */
static inline double throttling_margin(bool is_estimate)
{
	return is_estimate ? 0.10 : 0.05;
}

/* From this temperature on, heat may lower a clock. */
#define THROTTLING_HOT_CELSIUS 90

/* Below this load, in percent, a governor lowers the clock by design. */
#define THROTTLING_BUSY_PERCENT 90
