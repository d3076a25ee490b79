/* SPDX-License-Identifier: MIT */
/* Calls perf_event_open() for a plan's counters, and falls back to what the kernel allows. */
#pragma once

#include "base/log.h"
#include "count/plan.h"
#include "frame/counter_total.h"
#include "machine/process.h"

/* The layout of read(). Without PERF_FORMAT_GROUP, the value is in place of `nr`. */
enum {
	READ_COUNT = 0,
	READ_ENABLED = 1,
	READ_RUNNING = 2,
	READ_HEADER_WORDS = 3
};

/* How an attr was changed for the kernel to accept it. */
struct fallbacks {
	bool exclude_kernel;
	bool include_guest;
	bool include_all_levels;
	uint8_t precise_ip_decrease;
};

/* A counter of the plan, as the kernel is asked for it. */
struct counter_request {
	const struct event *event;
	const struct event_instance *instance;
	struct counter_info *info;
	int cgroup_fd;
	struct fallbacks fallbacks;
	bool is_filter_refused;
	bool has_opened; /* its fallbacks are now fixed, so that it counts the same everywhere */
	bool needs_switch_records; /* it reads 0 for this user, so PERF_RECORD_SWITCH is counted */
};

struct opener {
	struct machine *machine;
	const struct plan *plan;
	const struct log *log;
	struct counter_request *requests; /* one for each counter of the plan */
	struct counter_info *helper_infos; /* of the plan's helpers, which have no totals */
	uint64_t *buffer; /* scratch for read() of any group */
	int_vec cgroup_fds;
	bool labels_changed; /* an open may have set the label `level`; the caller clears this */
	bool kernel_is_denied; /* saves a failing call for each later counter */
};

/* Where and how a counter is opened. */
struct placement {
	pid_t tid; /* -1 for whatever runs on the CPU */
	int cpu; /* -1 for wherever the thread runs */
	int leader_fd; /* -1 to lead a group, which starts disabled */
	bool reads_group;
	bool inherit;
	bool enable_on_exec;
	bool inherit_thread; /* child processes do not inherit it */
	bool uses_record_clock; /* use_clockid, which must match that of a sampling leader */
	uint32_t exit_watermark; /* unless 0: inherit_stat, with this wakeup_watermark */
	bool is_fit_test; /* the group is pinned, and counts for no cgroup */
};

/* Also fills in @infos, for the counters of @plan that were asked for. */
int opener_init(struct opener *opener, struct hwt_events *events, const struct plan *plan,
		struct counter_info *infos, const struct log *log);

static inline struct counter_info *opener_info_at(const struct opener *opener,
						  const struct plan_group *group, size_t position)
{
	return opener->requests[plan_member(opener->plan, group, position)].info;
}

/* The position in the plan of the counter that @info describes. */
static inline size_t opener_counter_of(const struct opener *opener, const struct counter_info *info)
{
	return (size_t)(info - opener->requests->info);
}

static inline bool open_error_is_shortage(int err)
{
	return err == -EMFILE || err == -ENFILE || err == -ENOMEM;
}

static inline const struct counter_request *opener_request_of(const struct opener *opener,
							      const struct counter_info *info)
{
	return &opener->requests[opener_counter_of(opener, info)];
}

/* For a counter that needs_switch_records: whether it counts migrations, rather than switches. */
static inline bool opener_counts_migrations(const struct opener *opener,
					    const struct counter_info *info)
{
	return opener_request_of(opener, info)->instance->config[0] == PERF_COUNT_SW_CPU_MIGRATIONS;
}

/* Returns a descriptor, or the most informative negative errno. It sets no message. */
int opener_open(struct opener *opener, size_t counter, const struct placement *placement);

/* Why opener_open() failed with @err, and the remedy. */
struct caveat opener_explain(struct opener *opener, size_t counter,
			     const struct placement *placement, int err);

/* Sets the message if @err is a shortage. Of the @needed descriptors, @held are open now. */
int open_error_explain_shortage(int err, size_t needed, size_t held);

/* Whether the plan's dummy event can be opened there. */
bool opener_can_open_clock(struct opener *opener, const struct placement *placement);

/* Sets the source of each counter that needs_switch_records. Returns whether there is one. */
bool opener_set_switch_source(const struct opener *opener, const char *source);

/* Sets the counts of those counters in @totals. */
void opener_store_switches(const struct opener *opener, struct place_totals *totals,
			   const struct task_switches *counted);

/* Makes the counts of each cgroup that has been removed partial. */
void opener_check_cgroups(const struct opener *opener);

void opener_release(struct opener *opener);
