/* SPDX-License-Identifier: MIT */
/* An account holds what one counter has said, and turns a span of it into a reading. */
#pragma once

#include "model/reading.h"

/* A reason to trust a value less. A zeroed doubt is none. */
struct doubt {
	enum hwt_status status;
	const char *reason;
};

/* What it means that a counter ran for less time than it was enabled. */
enum idle_cause {
	IDLE_MULTIPLEXED, /* it had to wait for its turn */
	IDLE_OTHER_KIND, /* or the task was on another kind of core */
};

/* One event on one PMU, wherever it is counted. Its texts are borrowed. */
struct series {
	const char *name;
	const char *unit;
	const char *source;
	const char *pmu;
	const char *cgroup;
	const char *level;
	size_t index;
	size_t addend; /* how many series before it are parts of the same sum on the same PMU */
	enum role role;
	enum idle_cause idle_cause;
	kind_set kind; /* of core, on a hybrid machine */
	bool names_kind; /* the event asks for this kind alone */
	bool is_optional; /* as in struct core_kinds */
	bool lacks_kind; /* the target may run on a kind for which the event has no series */
	bool has_no_cpus; /* the target is CPUs, and none is of this kind */
	bool is_merged; /* its rows are sums over the event's PMUs; the ledger sets this */
	double scale;
	bool stands_in; /* for a count that cannot be read, which the scale turns it into */
	bool snapshot;
	bool counts_slots; /* it is Intel's `slots`, or a share of them */
	bool per_core;
	bool is_recorded; /* its count comes from no counter, and shares no sheet's doubt */
	bool hidden; /* it gets no row, though a metric may use it */
	bool apart; /* it is never added to the event's other series */
	const struct formula *formula; /* of a metric, whose account says nothing */
	const char *unreached; /* set if it takes turns: why a span may have no value */
	uint64_t elapsed_ns; /* of its run, if that was not the last */
	const char *awaited; /* why it has none as yet, if its counter is still to be opened */
	struct doubt doubt;
};

/* How much of the target's time the turns of a series have seen. */
struct coverage {
	uint64_t seen_ns;
	uint64_t whole_ns;
};

/* A task's groups are started, stopped and read one after the other, within about this time. */
enum {
	START_SKEW_NS = 50 * 1000
};

/* Where a task ran while a counter was enabled, by the clocks of count/kind_clock.h. */
struct kind_time {
	uint64_t own_ns; /* on the counter's kind of core */
	uint64_t all_ns;
	uint64_t skew_ns; /* by which the spans of the task's counters may be shifted */
};

struct account {
	const struct series *series;
	struct count total;
	struct count mark; /* the total at the end of the last interval */
	struct doubt lasting; /* about every span from now on */
	struct doubt lapse; /* about the total */
	struct doubt recent; /* about the present interval */
	unsigned int unread; /* how many of its counters failed their last read */
	struct coverage coverage;
	struct coverage coverage_mark;
	struct kind_time kind_time;
	struct kind_time kind_time_mark;
};

/* The accounts of one CPU or task, in the order of their series. */
struct sheet {
	struct labels labels;
	struct doubt doubt; /* about all its counters, in the frame in hand */
	bool is_hidden; /* it has no part in that frame */
	size_t position; /* in its ledger */
	char comm[16]; /* for that label to point to */
	size_t count;
	struct account accounts[];
};

/* Takes a counter's newest word. Only a snapshot may fall. */
void account_update(struct account *account, const struct count *total);

/* The same for one of several counters, of which the account has had *@seen so far. */
void account_advance(struct account *account, struct count *seen, const struct count *total);

void kind_time_add(struct kind_time *sum, const struct kind_time *part);

/* The task has run for @ns more on a core of @kind. */
void account_add_kind_time(struct account *account, kind_set kind, uint64_t ns);

void account_doubt(struct account *account, enum hwt_status status, const char *reason);
void account_lapse(struct account *account, enum hwt_status status, const char *reason);

/* A counter's reads begin or cease to fail. The next good one mends the total, not its interval. */
void account_set_unread(struct account *account, bool is_unread);

/* The counter was away for a while: this interval has no value, and the total is partial. */
void account_gap(struct account *account, const char *reason);

/* Adds all that @part has counted, and the doubts about it, to the total of @sum. */
void account_absorb(struct account *sum, const struct account *part, struct doubt about_part);

/* Whether nothing rules out a value yet. */
bool account_can_count(const struct account *account);

/* Sets the value, count, status and reason of @reading. @account is one of @sheet. */
void account_read(const struct sheet *sheet, const struct account *account, enum hwt_span span,
		  struct hwt_reading *reading);

/* Begins a new interval. */
void account_mark(struct account *account);

/* NULL if the sheet has no account of @series. */
struct account *sheet_find(struct sheet *sheet, const struct series *series);

void sheet_set_comm(struct sheet *sheet, const char *comm);
