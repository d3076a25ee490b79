/* SPDX-License-Identifier: MIT */
#include "event/table.h"

enum table_state table_state(UNUSED struct machine *machine, const char **why)
{
	if (why)
		*why = "no vendor tables are imported; see 'hwtally import --help'";
	return TABLE_NOTHING_IMPORTED;
}

int table_find_events(UNUSED struct machine *machine, UNUSED const char *name,
		      UNUSED table_event_vec *events)
{
	return 0;
}

int table_find_metrics(UNUSED struct machine *machine, UNUSED const char *name,
		       UNUSED table_metric_vec *metrics)
{
	return 0;
}

int table_all_events(UNUSED struct machine *machine, UNUSED table_event_vec *events)
{
	return 0;
}

int table_all_metrics(UNUSED struct machine *machine, UNUSED table_metric_vec *metrics)
{
	return 0;
}

bool table_scope_has(UNUSED const struct table_scope *scope, UNUSED const struct pmu *pmu)
{
	return false;
}

int table_count_counters(UNUSED struct machine *machine, UNUSED const struct pmu *pmu,
			 struct table_counters *counters)
{
	*counters = (struct table_counters){ -1, -1 };
	return 0;
}
