/* SPDX-License-Identifier: MIT */
/*
 * Counts for each thread, however late or short its life. There are two mechanisms. The sampler
 * reads counters on each CPU at every switch, and needs the permission for that. The shadows are
 * counters on each thread, held against an inherited total.
 */
#pragma once

#include "count/track/census.h"
#include "task/record_reader.h"

struct tracker;

struct mechanism {
	/* Opens the counters, disabled. */
	int (*open)(struct tracker *tracker);
	/* How many descriptors that takes. It may be asked after an open that failed. */
	size_t (*count_descriptors)(const struct tracker *tracker);
	/* Handles the records so far, or polls if that is due. */
	void (*service)(struct tracker *tracker);
	/* With @is_run_start, what the exec will enable is left alone. */
	void (*enable)(struct tracker *tracker, bool enabled, bool is_run_start);
	/* Brings the accounts up to date for a frame, and sets the doubts of the entries. */
	void (*read)(struct tracker *tracker, enum hwt_span span);
	/* Lets go of the entries that are over. It may be NULL. */
	void (*forget)(struct tracker *tracker);
	void (*release)(struct tracker *tracker);
};

extern const struct mechanism sampler_mechanism;
extern const struct mechanism shadow_mechanism;

struct tracker {
	/* Set by tracker_choose(). NULL if no thread needs a row. */
	const struct mechanism *mechanism;
	struct machine host; /* rings belong to the real CPUs, whatever --sysfs shows */
	const struct cpuset *online;
	bool has_epitaphs; /* the target is a workload, whose threads' exits will be recorded */

	/* Set by the caller before the open. */
	struct opener *opener;
	const struct target *target;
	uint64_t flags; /* of enum hwt_counters_flag */
	uint64_t *buffer; /* for group_set_read() */
	int epoll_fd;
	bool starts_at_exec;

	struct roster roster;
	struct census census;
	struct record_reader reader;
	group_list groups; /* those of the plan that threads have */
	void *state; /* the mechanism's */
	bool is_counting;
	const char *remark;
	size_t descriptors; /* that it needs, once the open has failed for lack of them */

	uint64_t lost; /* records, as far as the kernel has told */
	bool has_lost;
	bool has_lost_recently;
	bool was_short; /* of memory or descriptors, while it looked for tasks */
	bool was_short_recently;
	bool needs_census;
	char loss[160];
	struct caveat permanent_caveat;
};

/* Chooses the cheapest mechanism that answers the question, among those that are permitted. */
int tracker_choose(struct tracker *tracker, const struct target *target,
		   const struct hwt_counters_options *options);

/* The CPUs to plan for, or NULL to plan for threads. */
const struct cpuset *tracker_cpus(const struct tracker *tracker, const struct target *target);

int tracker_open(struct tracker *tracker, struct aggregator *aggregator);
void tracker_service(struct tracker *tracker);
void tracker_enable(struct tracker *tracker, bool enabled, bool is_run_start);

/* Gets the ledger ready for a frame of @program, or of all, and sets the doubt about all of it. */
int tracker_read(struct tracker *tracker, enum hwt_span span, const char *program,
		 struct caveat *about_span);

/* How many events one set of a thread's counters has. */
size_t tracker_count_events(const struct tracker *tracker);

/* For the mechanisms. @records is 0 if their number is unknown. */
void tracker_note_loss(struct tracker *tracker, uint64_t records);

/* Also for one that is zeroed. */
void tracker_release(struct tracker *tracker);
