/* SPDX-License-Identifier: MIT */
#include "commands/top/request.h"

#include "machine/pmu.h"
#include "run/event_source.h"
#include "run/metric_source.h"

static const char default_events[] = "task-clock,context-switches,cpu-migrations,page-faults";

/* Six hardware events, which most cores hold at once. GHz follows ipc, to share its cycles. */
static const char *const default_metrics[] = {
	"ipc",
	"GHz=cycles / task\\-clock",
	"branch_miss_rate,cache_miss_rate",
};

static int add_default_metrics(const struct top_settings *settings, struct metric_source *source,
			       struct hwt_events *events)
{
	struct machine machine;
	int err = machine_init(&machine, settings->machine.sysfs, settings->machine.procfs);
	bool has_pmu;

	if (err)
		return err;
	has_pmu = pmu_has_core(&machine);
	machine_release(&machine);
	for (size_t i = 0; has_pmu && !err && i < ARRAY_SIZE(default_metrics); i++)
		err = metric_source_add(source, events, default_metrics[i]);
	return err;
}

static int add_events(const struct top_settings *settings, struct hwt_events *events)
{
	struct event_source source = { 0 };
	int err = 0;

	if (!settings->events.count)
		err = event_source_add(&source,
				       settings->metrics.count ? "task-clock" : default_events);
	for (size_t i = 0; !err && i < settings->events.count; i++)
		err = event_source_add(&source, settings->events.items[i]);
	if (!err)
		err = event_source_resolve(&source, events);
	event_source_free(&source);
	return err;
}

static int add_metrics(const struct top_settings *settings, struct hwt_events *events)
{
	struct metric_source source = { 0 };
	int err = 0;

	if (!settings->events.count && !settings->metrics.count)
		err = add_default_metrics(settings, &source, events);
	if (!err)
		err = metric_source_add_options(&source, events, &settings->metric_files,
						&settings->metrics);
	if (!err)
		err = metric_source_resolve(&source, events);
	metric_source_free(&source);
	return err;
}

int request_events(const struct top_settings *settings, struct hwt_events **events)
{
	int err = hwt_events_new(&settings->machine, events);

	if (!err)
		err = add_events(settings, *events);
	return err ? err : add_metrics(settings, *events);
}

int request_counters(const struct top_settings *settings, struct hwt_events *events,
		     void (*log)(void *data, const char *line), void *log_data,
		     struct hwt_counters **counters)
{
	const bool has_target = settings->pids.count || settings->programs.count;
	const struct hwt_counters_options options = {
		.size = sizeof(options),
		.pids = settings->pids.items,
		.pid_count = settings->pids.count,
		.programs = settings->programs.items,
		.program_count = settings->programs.count,
		.split = HWT_BY(HWT_LABEL_PID) | HWT_BY(HWT_LABEL_TID),
		.flags = has_target ? 0U : HWT_COUNTERS_ALL_PROGRAMS,
		.log = settings->verbose ? log : NULL,
		.log_data = log_data,
		.frame_ms = (uint32_t)settings->interval_ms,
	};

	return hwt_counters_open(events, &options, counters);
}
