/* SPDX-License-Identifier: MIT */
/* The metrics that need no vendor's table. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The hardware that an expression is written for. Each part that is not NULL must hold. */
struct metric_hardware {
	const char *pmus; /* a family, for pmu_match(); NULL for the core PMUs */
	const char *alias; /* that the PMU has */
	const char *cpuid; /* a glob for cpu_matches() */
	const char *remark;
	bool needs_nmi_watchdog;
	bool takes_units; /* this and the next are as in struct metric_definition */
	bool is_ungrouped;
	bool is_for_whole_cores; /* with SMT, some of its events count both threads */
	bool clock_may_stop; /* before Linux 6.12, the driver lets an idle mesh gate it */
};

struct metric_variant {
	const struct metric_hardware *hardware; /* NULL for any machine */
	const char *expression;
};

struct builtin_metric {
	const char *name;
	const char *groups;
	const char *scale_unit;
	const char *description;
	const struct metric_variant *variants; /* the first that fits is used; { 0 } ends them */
	const char *requirement; /* the reason, if none fits */
	bool for_each_pmu; /* each kind of core or mesh gets its own variant and rows */
};

extern const struct builtin_metric builtin_metrics[];
extern const size_t builtin_metric_count;
