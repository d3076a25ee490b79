/* SPDX-License-Identifier: MIT */
/*
 * What the two backends with rows for threads share: a table of the target's tasks, the totals of
 * each thread, and the choice of those that a frame shows.
 */
#pragma once

#include "count/backends/backend.h"
#include "count/group_set.h"
#include "task/proc_scan.h"

struct tracker {
	struct count_context *context;
	struct opener *opener; /* the context's */
	const struct target *target; /* likewise */
	struct task_table tasks;
	struct proc_scan scan;
	group_list groups; /* those of the plan that threads have: all but the uncore's */
	bool is_counting;

	string_vec cgroups; /* of the events; NULL among them is for events without one */
	size_t *cgroup_of; /* for each counter, its position there; SIZE_MAX if no thread has it */
	size_t *slot_of; /* for each counter, its position in a thread's totals */

	struct thread_entry *absent; /* is shown, with a reason, if no other entry is */
	struct thread_entry
		*missed; /* the row for tasks that polling may not have found, or NULL */
	struct text absence;

	uint64_t lost; /* the sum of PERF_RECORD_LOST */
	bool has_lost;
	bool has_lost_recently; /* in this interval */
	bool was_short; /* of memory or descriptors, while it looked for tasks */
	bool was_short_recently;
	bool needs_scan;
	char loss[160];
	struct caveat permanent_caveat;
};

/*
 * A backend's open, service and read each take a shortage_mark() at their start, and pass it to
 * tracker_finish_open(), _service() or _read() at their end.
 */

/* @on_new_thread gets @backend, and must call tracker_add_thread(). */
int tracker_init(struct tracker *tracker, struct count_context *context,
		 new_thread_handler *on_new_thread, void *backend);

/* Returns false if memory runs out. */
bool tracker_add_thread(struct tracker *tracker, struct thread_entry *thread);

/* Checks that each task that was named has been found. */
int tracker_finish_open(struct tracker *tracker, unsigned int mark);

/* Sets the message for an open that lacked memory or @descriptors, and has been released. */
int tracker_explain_shortage(const struct count_context *context, int err, size_t descriptors);

/* Scans procfs if records were lost. */
void tracker_finish_service(struct tracker *tracker, unsigned int mark);

/* Labels the totals that the frame shows, hides the others, and sets the request's caveat. */
int tracker_finish_read(struct tracker *tracker, unsigned int mark, struct frame_request *request);

/* Whether a read of @span starts by removing the threads whose exit an interval has shown. */
static inline bool tracker_merges_exited(const struct tracker *tracker, enum hwt_span span)
{
	return span == HWT_SPAN_INTERVAL && !(tracker->context->flags & HWT_COUNTERS_KEEP_EXITED);
}

/* Adds each such thread to an "(exited)" row, and frees it. The last frame becomes invalid. */
void tracker_merge_exited(struct tracker *tracker);

/* The totals of @thread for a cgroup, which the first call adds. NULL if memory runs out. */
struct place_totals *tracker_totals(struct tracker *tracker, struct thread_entry *thread,
				    size_t cgroup);

/* Totals like a thread's that get no rows. */
struct place_totals *tracker_hidden_totals(struct tracker *tracker);

/* How many events one set of a thread's counters has. */
size_t tracker_count_events(const struct tracker *tracker);

/* @records is 0 if their number is unknown. */
void tracker_note_loss(struct tracker *tracker, uint64_t records);

void tracker_release(struct tracker *tracker);
