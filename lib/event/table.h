/* SPDX-License-Identifier: MIT */
/*
 * The vendors' events and metrics for a machine's CPU, as `hwtally import` stored them. The indexes
 * are opened at the first call, and the texts that are handed out live as long as the machine.
 *
 * Where nothing was imported for this CPU, a search finds nothing, which is no error. A call fails
 * if the index is damaged (-EBADMSG), too new (-EPROTONOSUPPORT) or unreadable, or if the machine's
 * cpuid is malformed (-EINVAL). The message then names the place and the remedy.
 */
#pragma once

#include "base/match.h"
#include "event/event.h"

/* The PMUs that an event or a metric is for. table_scope_has() applies it. */
struct table_scope {
	/*
	 * A PMU or a family, for pmu_match(): "cpu_atom", "uncore_imc", "arm_cmn". NULL means the
	 * core PMU. On big.LITTLE, each kind of core has entries that name its own PMU.
	 */
	const char *pmu;
	const char *compat; /* a pattern for the PMU's `identifier` file, or NULL */
};

struct table_event {
	const char *name; /* in the vendor's letter case */
	struct table_scope scope;
	const char *terms; /* "event=0xd1,umask=0x20"; "" if it is unavailable */
	const char *unavailable; /* why it cannot be counted by this name, or NULL */
	const char *description; /* brief; never NULL */
	const char *details; /* the long description, or NULL */
	const char *topic; /* "cache"; never NULL */
	const char *unit; /* never NULL */
	double scale;
	bool knows_need;
	enum counter_need need; /* NEED_NONE for a free-running counter */
	uint64_t counter_mask; /* which counters of that kind can count it; 0 if it is not known */
	bool per_package;
	bool deprecated;
};

struct table_metric {
	const char *name;
	struct table_scope scope;
	const void *source; /* the same in all metrics of one import */
	const char *expression; /* in perf's MetricExpr language */
	const char *groups; /* "TopdownL1;tma_L1_group"; never NULL */
	const char *scale_unit; /* as written, "100%", or NULL */
	const char *constraint; /* "NO_GROUP_EVENTS", or NULL */
	const char *threshold; /* an expression, or NULL */
	const char *description; /* brief; never NULL */
	const char *details; /* the long description, or NULL */
};

/* In a metric's details, this precedes the events that locate it, with ";" between them. */
#define METRIC_SAMPLE_WITH "Sample with: "

typedef VEC(struct table_event) table_event_vec;
typedef VEC(struct table_metric) table_metric_vec;

enum table_state {
	TABLE_NOTHING_IMPORTED,
	TABLE_OTHER_CPUS, /* only entries that depend on no CPU, such as a mesh's, can be found */
	TABLE_READY,
	TABLE_UNUSABLE, /* the other calls fail */
};

/*
 * Unless the state is TABLE_READY, *@why is a clause with the cause and the remedy, such as "no
 * vendor tables are imported; run 'hwtally import --fetch'". @why may be NULL.
 */
enum table_state table_state(struct machine *machine, const char **why);

/*
 * What to say of an unknown name that may be a vendor's: the nearest names or else @otherwise, and
 * the command that gets the tables, unless they are there and have a near name.
 */
const char *table_advice(struct machine *machine, struct suggestions *suggestions,
			 const char *otherwise);

struct index_file;

/* The open indexes, in order of precedence. */
int table_index_files(struct machine *machine, const struct index_file **files, size_t *count);

/*
 * These append what is called @name in any letter case: one entry for each scope that has it, even
 * if the machine lacks those PMUs. A NULL @name gives everything, in the order of the names.
 */
int table_find_events(struct machine *machine, const char *name, table_event_vec *events);
int table_find_metrics(struct machine *machine, const char *name, table_metric_vec *metrics);

/* Gets the mean retirement latency of @event on @pmu, which may be NULL. Returns 1 if it is known.
 */
int table_find_latency(struct machine *machine, const char *event, const struct pmu *pmu,
		       double *cycles);

/* Whether @pmu is in @scope, by its name or kind and by its `identifier`. */
bool table_scope_has(const struct table_scope *scope, const struct pmu *pmu);

/* Each is -1 where the tables do not say. */
struct table_counters {
	int general;
	int fixed;
};

int table_count_counters(struct machine *machine, const struct pmu *pmu,
			 struct table_counters *counters);
