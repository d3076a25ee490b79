/* SPDX-License-Identifier: MIT */
/*
 * A backend opens the groups of a plan on a target, and writes their counts into the aggregator's
 * totals. hwt_counters usually opens only plain_backend. If threads or processes need rows, it
 * opens uncore_backend instead, and one of switch_sampling_backend and per_thread_backend.
 * Simulated events have simulated_backend alone.
 */
#pragma once

#include "count/schedule.h"
#include "count/stopwatch.h"
#include "count/workload.h"
#include "frame/aggregator.h"
#include "task/target.h"

/* What hwt_counters shares with its backends. */
struct count_context {
	struct hwt_events *events;
	struct target target;
	struct plan plan;
	struct opener opener;
	struct schedule schedule;
	struct aggregator aggregator;
	struct stopwatch stopwatch;
	group_list run_groups; /* those that are open throughout this run */
	size_t runs; /* how many the events need */
	int epoll_fd;

	uint64_t flags; /* these three are from hwt_counters_options */
	uint64_t cache_level;
	uint32_t turn_ms;
	uint32_t frame_ms;

	bool starts_at_exec;
	bool waits_for_start; /* the stopwatch is yet to be set to the workload's start */
	bool was_stopped; /* during this run */
	bool has_cpu_sets; /* some groups are open on CPUs; set by the first backend */

	/* Only if threads or processes need rows. */
	struct machine host; /* rings belong to the real CPUs, whatever --sysfs shows */
	const struct cpuset *online;
	bool has_exit_records; /* the workload's threads write PERF_RECORD_READ at their exit */
};

struct frame_request {
	enum hwt_span span;
	const char *program; /* the only one to show, or NULL */
	uint64_t now_ns;
	struct caveat caveat; /* a backend may set this, about the whole frame */
};

struct backend_ops {
	size_t state_size; /* the caller allocates the state, zeroed */

	/* Opens the counters, not yet counting. If it fails, nothing is left to release. */
	int (*open)(void *state, struct count_context *context);
	/* Handles the records and timers that are due. */
	void (*service)(void *state);
	/* With @is_run_start, counters that have enable_on_exec are left to the exec. */
	void (*enable)(void *state, bool enabled, bool is_run_start);
	/* Updates the totals for a frame, and adds the backend's remarks to it. */
	int (*read)(void *state, struct frame_request *request);
	void (*release)(void *state);

	/* These may be NULL. */
	void (*prepare_enable)(void *state, bool enabled); /* before the stopwatch is toggled */
	int (*begin_run)(void *state); /* after open(), and after each end_run() */
	void (*end_run)(void *state); /* closes what depends on the run's groups or workload */
};

extern const struct backend_ops plain_backend; /* counters on the target's threads or CPUs */
extern const struct backend_ops uncore_backend; /* the same, for uncore events only */
extern const struct backend_ops switch_sampling_backend;
extern const struct backend_ops per_thread_backend;
extern const struct backend_ops simulated_backend;

/* Fails if simulated_backend cannot do what the options ask for. */
int simulated_check_options(const struct target *target,
			    const struct hwt_counters_options *options);

/* Whether this user may open the events that switch_sampling_backend needs. */
bool switch_sampling_is_permitted(const struct cpuset *online);

static inline bool context_has_spawner(const struct count_context *context)
{
	return context->target.workload && context->target.workload->spawner;
}

/* Whether the target is a workload that we have reaped, so that its rusage is known. */
static inline bool context_workload_has_ended(const struct count_context *context)
{
	const struct hwt_workload *workload = context->target.workload;

	return context->target.kind == TARGET_WORKLOAD && workload->has_ended &&
	       workload->status >= 0;
}

#define DROPPED_AT_EXEC                                                           \
	"the kernel dropped the counters at the exec of a setuid, privileged or " \
	"unreadable program; count its CPUs with -a, or attach with -p as root"

/* The remark of code "processes_left". */
#define PROCESSES_LEFT "the command left processes running; their later work is not counted"
