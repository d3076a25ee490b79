/* SPDX-License-Identifier: MIT */
/* A requested event, resolved to what the kernel must be asked for. */
#pragma once

#include "event/simulator_protocol.h"
#include "frame/frame.h"
#include "kernel/perf.h"
#include "machine/pmu.h"

/* The fixed rate that turns a machine's time into cycles. */
struct nominal_rate {
	double hz; /* 0 if it is unknown */
	const char *name; /* "the TSC's rate" */
};

enum event_kind {
	EVENT_COUNTER,
	EVENT_DURATION_TIME,
	EVENT_USER_TIME,
	EVENT_SYSTEM_TIME,
	EVENT_PEAK_MEMORY,
	/* A valid name with nothing to open, such as a tracepoint without access to tracefs. */
	EVENT_UNAVAILABLE,
	EVENT_METRIC,
	EVENT_SIMULATED,
};

enum event_level {
	LEVEL_USER = 1 << 0,
	LEVEL_KERNEL = 1 << 1,
	LEVEL_HYPERVISOR = 1 << 2,
};

/* An event's own modifiers, joined with those of its group and the list's default level. */
struct event_modifiers {
	unsigned int levels; /* of enum event_level; 0 if nothing chose any */
	bool level_is_default; /* the levels come from the list's options, not from the text */
	unsigned int precise; /* p to ppp */
	bool most_precise; /* P */
	bool not_idle; /* I */
	bool guest; /* G */
	bool host; /* H */
	bool pinned; /* D */
	bool exclusive; /* e */
	bool weak; /* W */
};

/* Which kind of its PMU's counters an event takes. */
enum counter_need {
	NEED_NONE, /* it competes for nothing: software, tracepoints, MSRs, energy */
	NEED_FIXED, /* a counter is set aside for it; a second such event may need a general one */
	NEED_GENERAL,
};

/* The event on one PMU. Hybrid cores, uncore boxes and meshes give an event several. */
struct event_instance {
	const struct pmu *pmu; /* NULL if the type alone names it, so that sysfs was not read */
	uint32_t type;
	uint32_t breakpoint_type;
	uint64_t config[4]; /* a breakpoint's address and length are [1] and [2], as in the attr */
	double scale; /* from a raw count to the event's unit; 1 for a plain count */
	bool snapshot; /* a level: take no differences */
	bool per_package; /* count it on one CPU of each package or die */
	bool is_clock; /* of a mesh, so it is never added to another PMU's */
	enum counter_need need;
	size_t addend; /* its place in a sum on one PMU, whose instances are neighbours; else 0 */
	const char *absence; /* why the PMU cannot count it, where the kernel would not refuse it */
};

struct event {
	const char *name; /* as typed, with its group's modifiers; or its name= term */
	const char *unit; /* never NULL */
	const char *cgroup; /* NULL if it has none */
	const char *filter; /* of a tracepoint, or NULL */
	enum event_kind kind;
	enum role role;
	size_t group; /* the same number in all events of one {group}; 0 outside any */
	struct event_modifiers modifiers;
	bool per_core; /* the percore term */
	bool names_pmu; /* as cpu_atom/cycles/ does, so no other kind of core is missed */
	bool is_metric_input; /* the user asked for a metric, and not for the event itself */
	bool is_hidden; /* it is counted for a metric's sake, and gets no row */
	bool takes_no_turns; /* it is the `slots` that a whole top-down tree shares, or a part of it
			      */
	bool is_omitted; /* by events_omit_uncore() */
	bool fires_in_user_mode; /* a tracepoint that still counts under exclude_kernel */

	const struct event_instance *instances;
	size_t instance_count; /* at least 1 for EVENT_COUNTER, else 0 */

	enum hwt_status status; /* of EVENT_UNAVAILABLE, or of a counter that is an estimate */
	const char *reason;
	const char *source; /* the counter that is scaled to estimate the event; else NULL */
	const struct formula *formula; /* of EVENT_METRIC */
	enum simulated_event simulated; /* of EVENT_SIMULATED */
};

/* An event's index is its position in `list`. */
struct hwt_events {
	struct machine machine;
	enum hwt_level level;
	bool keep_going;
	bool hides_inputs;
	bool omits_uncore;
	bool needs_inputs; /* metrics of which no input can be counted are a failure */
	bool simulates;
	bool ungroups_metrics;
	const struct pmu *cputype; /* the one kind of core to count on, or NULL */
	size_t bad_count; /* of the events that were kept in spite of an error */
	bool knows_pfm_model;
	const char *pfm_model; /* from pfm_choose_model() */
	struct nominal_rate nominal_rate; /* once it is needed, so that all events have the same */
	size_t group_count;
	VEC(struct event) list;
	int_vec keepalive_fds;
	VEC(struct table_metric) own_metrics; /* the user's, in the form of imported ones */
	size_t definition_count; /* of calls of hwt_events_define_metric() */
	struct metric_cache *metric_cache; /* of hwt_events_compute_metrics(), or NULL */
};

/* "cycles:u" becomes "cpu_atom/cycles/u", and "arm_cmn/dtc_cycles/" "arm_cmn_1/dtc_cycles/". */
const char *event_name_on(struct arena *arena, const char *name, const struct pmu *pmu);

/* Keeps only the instance of @event on @pmu, if that is one of several PMUs that could count it. */
int event_narrow(struct arena *arena, struct event *event, const struct pmu *pmu);

/* Replaces @event with a nameless one that is unsupported. A NULL @reason means no memory. */
int event_set_unsupported(struct event *event, const char *reason);

/* Makes uncore events, and the metrics that need them, unavailable and hidden. */
void events_omit_uncore(struct hwt_events *events);

/*
 * Fills in the type, the configs and what the modifiers ask for, and zeroes the rest. It sets
 * exclude_guest by default, as perf does, except for uncore PMUs.
 */
void event_make_attr(const struct event *event, const struct event_instance *instance,
		     union perf_attr *attr);
