/* SPDX-License-Identifier: MIT */
/* One measurement at a time through the public API, on the simulated machine. */
#pragma once

#include <hwtally/hwtally.h>

#include "sim.h"
#include "unit.h"

/* A test that ends with everything closed. */
#define SIM_TEST(name) cmocka_unit_test_teardown(name, tally_halt)

struct tally {
	uint32_t event_flags; /* for the next open */
	const char *metric; /* likewise: the expression of one that follows the events */
	struct hwt_events *events;
	struct hwt_counters *counters;
	const struct hwt_frame *frame; /* the last that was read */
};

extern struct tally tally;

/*
 * Opens @events, with the fields of struct hwt_counters_options that follow. Calls then cost no
 * more time, so that answers are exact but for the microseconds that the open took to start them.
 */
#define tally_try(events, ...)                          \
	tally_open_with(events,                         \
			&(struct hwt_counters_options){ \
				.size = sizeof(struct hwt_counters_options), __VA_ARGS__ })
#define tally_open(...) assert_ok(tally_try(__VA_ARGS__))
int tally_open_with(const char *events, const struct hwt_counters_options *options);

/* Lets @ms pass, and services the counters after each one. */
void tally_run(uint64_t ms);

/* Counts for @ms in each run of counters that were opened stopped. Returns the number of runs. */
size_t tally_rerun(uint64_t ms);

/* Returns the number of readings. */
size_t tally_read(enum hwt_span span);

/* Lets @ms pass, and reads a frame that covers exactly those. */
size_t tally_measure(uint64_t ms);

/* Of SIM_HYBRID */
enum {
	BIG_CPU = 1,
	SMALL_CPU = 5,
};

/* Likewise, while the caller runs on the one and then on the other. */
size_t tally_measure_on_both(uint64_t big_ms, uint64_t small_ms);

const struct hwt_reading *tally_reading(size_t position);
const char *tally_reason(size_t position);
int64_t tally_label(size_t position, enum hwt_label label);

/* The share of its enabled time in which the counter ran. */
double tally_share(size_t position);

void tally_close(void);
int tally_halt(void **state);

/* What an event truly counts on one CPU in @ms. */
double true_count(const char *pmu, uint64_t config, uint64_t ms);

/* "@pmu/config=N/" for @count configs that need a general counter, from nth_config(0) on. */
const char *raw_events(const char *pmu, size_t count);
uint64_t nth_config(size_t n);

/* The value must be within a millionth of @wanted, or within the share @slack of it. */
#define assert_reading(position, status, wanted) assert_about(position, status, wanted, 1e-6)
#define assert_about(position, status, wanted, slack) \
	check_reading(position, HWT_STATUS_##status, wanted, slack, __FILE__, __LINE__)

/* The same, whether it is exact or scaled. */
#define assert_right(position, wanted, slack)                                                  \
	check_reading(position, tally_share(position) < 1 ? HWT_STATUS_SCALED : HWT_STATUS_OK, \
		      wanted, slack, __FILE__, __LINE__)

/* There must be no value, and a reason that holds @why. */
#define assert_missing(position, status, why) \
	check_missing(position, HWT_STATUS_##status, why, __FILE__, __LINE__)

void check_reading(size_t position, enum hwt_status status, double wanted, double slack,
		   const char *file, int line);
void check_missing(size_t position, enum hwt_status status, const char *why, const char *file,
		   int line);
