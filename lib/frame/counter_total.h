/* SPDX-License-Identifier: MIT */
/* The cumulative count of one counter on one CPU or thread, and the scaling of a span of it. */
#pragma once

#include "frame/reading.h"
#include "frame/slice_variance.h"

/* What it means that a counter ran for less time than it was enabled. */
enum idle_cause {
	IDLE_MULTIPLEXED, /* it was multiplexed out */
	IDLE_OTHER_CORE_KIND, /* it was multiplexed out, or the task was on another kind of core */
};

/* Describes one counter of a plan, for all CPUs and threads. It does not own its strings. */
struct counter_info {
	const char *name;
	const char *unit;
	const char *source;
	const char *pmu;
	const char *cgroup;
	const char *level; /* "user" or "kernel", if only that mode is counted */
	size_t index; /* of its event in the list that was asked for */
	size_t addend; /* how many counters before it are terms of the same sum on the same PMU */
	enum role role;
	enum idle_cause idle_cause;
	kind_set core_kind; /* on a hybrid machine */
	bool names_core_kind; /* the event asks for this kind alone */
	bool is_optional; /* a metric's input, which may be missing on an unused kind of core */
	bool lacks_core_kind; /* the target may run on a kind for which the event has no counter */
	bool has_no_cpus; /* the target is CPUs, and none is of this kind */
	bool parts_core_kinds; /* each kind of core has a row, whatever the split */
	bool adds_clocks; /* several PMUs' clocks share a row */
	bool is_unscaled; /* it is never extrapolated */
	bool is_merged; /* its rows are sums over the event's PMUs; the aggregator sets this */
	double scale;
	bool is_substitute; /* `scale` converts it to the count of an event that cannot be read */
	enum hwt_reading_kind kind;
	bool counts_slots; /* it is Intel's `slots`, or a top-down metric */
	bool per_core; /* perf's percore: the SMT siblings of a core share a row */
	bool from_switch_records; /* or from procfs, so place_totals.caveat does not apply */
	bool hidden; /* it gets no row, though a metric may use it */
	const struct formula *formula; /* of a metric, whose total stays empty */
	const char *no_slice_reason; /* if it has time slices: the reason for a span without one */
	uint64_t elapsed_ns; /* the length of the run that counted it; 0 for the last run */
	const char *not_opened_reason; /* set until the run that counts it */
	struct caveat caveat;
};

/* How much of the target's time the time slices of a counter have covered. */
struct coverage {
	uint64_t seen_ns;
	uint64_t whole_ns;
	bool is_stale; /* the read for `whole_ns` failed, so it is that of an earlier one */
	double switching_share; /* of the time, in which no slice was counting */
};

/* A task's groups are started, stopped and read one after the other, within about this time. */
enum {
	START_SKEW_NS = 50 * 1000
};

/* Where a task ran while a counter was enabled, by the core clocks of count/group_set.c. */
struct core_time {
	uint64_t own_ns; /* on the counter's kind of core */
	uint64_t all_ns;
	uint64_t skew_ns; /* by which the spans of the task's counters may be shifted */
};

struct counter_total {
	const struct counter_info *info;
	struct count count;
	struct count at_interval_start; /* the total at the end of the last interval */
	struct caveat permanent_caveat; /* about every span from now on */
	struct caveat past_caveat; /* about HWT_SPAN_TOTAL, and no later interval */
	struct caveat interval_caveat; /* about the current interval */
	unsigned int unread; /* how many of its descriptors failed their last read() */
	struct coverage coverage;
	struct coverage coverage_at_interval_start;
	struct slice_variance slices;
	bool has_dropped_core_time;
	struct core_time core_time;
	struct core_time core_time_at_interval_start;
};

/* The totals of one CPU or task, in the order of their infos. */
struct place_totals {
	struct labels labels;
	struct caveat caveat; /* about all its counters, in the current frame */
	bool is_hidden; /* it is left out of the current frame */
	size_t position; /* in its aggregator */
	char comm[16]; /* the text of HWT_LABEL_COMM */
	size_t count;
	struct counter_total counters[];
};

/* Stores the latest cumulative value. Only that of a HWT_READING_LEVEL can decrease. */
void counter_total_update(struct counter_total *total, const struct count *latest);

/* The same for one of several descriptors, of which *@seen has been added so far. */
void counter_total_advance(struct counter_total *total, struct count *seen,
			   const struct count *latest);

void core_time_add(struct core_time *sum, const struct core_time *part);

/* The task has run for @ns more on a core of @kind. */
void counter_total_add_core_time(struct counter_total *total, kind_set kind, uint64_t ns);

/* A core clock has stopped, so the counter is scaled as if there had never been any. */
void counter_total_drop_core_time(struct counter_total *total);

void counter_total_add_caveat(struct counter_total *total, enum hwt_status status,
			      const char *reason);
void counter_total_add_past_caveat(struct counter_total *total, enum hwt_status status,
				   const char *reason);

/* Call it when read() starts or stops failing. A good read corrects the total, not the interval. */
void counter_total_set_unread(struct counter_total *total, bool is_unread);

/* The counter was off for a while: this interval has no value, and the total is partial. */
void counter_total_note_gap(struct counter_total *total, const char *reason);

/* Adds all that @part has counted, and its caveats, to @sum. */
void counter_total_absorb(struct counter_total *sum, const struct counter_total *part,
			  struct caveat about_part);

/* Whether it can still get a value, which it cannot after a refused open, for example. */
bool counter_total_can_count(const struct counter_total *total);

/* Sets the value, count, status and reason of @reading. @total is one of @totals. */
void counter_total_read(const struct place_totals *totals, const struct counter_total *total,
			enum hwt_span span, struct hwt_reading *reading);

/* Begins a new interval. */
void counter_total_start_interval(struct counter_total *total);

/* NULL if the place does not count @info. */
struct counter_total *place_totals_find(struct place_totals *totals,
					const struct counter_info *info);

void place_totals_add_caveat(struct place_totals *totals, enum hwt_status status,
			     const char *reason);
void place_totals_set_comm(struct place_totals *totals, const char *comm);
