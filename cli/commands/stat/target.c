/* SPDX-License-Identifier: MIT */
#include "commands/stat/target.h"

#include "command.h"
#include "run/meta.h"

static bool tracks_tasks(const struct stat_settings *settings)
{
	return settings_split_tasks(settings) || settings_await_names(settings);
}

uint64_t target_split(const struct stat_settings *settings)
{
	const uint64_t package = HWT_BY(HWT_LABEL_PACKAGE);
	/* Cores and dies are numbered within their package. */
	const uint64_t die = package | HWT_BY(HWT_LABEL_DIE);
	const uint64_t core = die | HWT_BY(HWT_LABEL_CORE);

	return (settings->per_cpu ? HWT_BY(HWT_LABEL_CPU) : 0) | (settings->per_core ? core : 0) |
	       (settings->per_die ? die : 0) | (settings->per_socket ? package : 0) |
	       (settings->per_node ? HWT_BY(HWT_LABEL_NODE) : 0) |
	       (tracks_tasks(settings) ? HWT_BY(HWT_LABEL_PID) : 0) |
	       (settings->per_thread ? HWT_BY(HWT_LABEL_TID) : 0) |
	       (settings->per_pmu ? HWT_BY(HWT_LABEL_PMU) : 0);
}

static enum hwt_sharing sharing(const struct stat_settings *settings)
{
	if (settings->no_multiplex)
		return HWT_SHARING_RUNS;
	return settings->chunk ? HWT_SHARING_TURNS : HWT_SHARING_AUTO;
}

static uint64_t flags(const struct stat_settings *settings)
{
	const bool is_read_early = settings->interval_ms || settings->control;
	const bool has_late_total = settings->summary || settings->control;
	uint64_t flags = (settings->delay_ms ? HWT_COUNTERS_STOPPED : 0U) |
			 (settings->no_inherit ? HWT_COUNTERS_NO_INHERIT : 0U);

	if (tracks_tasks(settings))
		flags |= (is_read_early ? HWT_COUNTERS_LIVE : 0U) |
			 (has_late_total ? HWT_COUNTERS_KEEP_EXITED : 0U);
	return flags;
}

struct hwt_counters_options target_options(const struct stat_settings *settings,
					   struct hwt_workload *workload)
{
	return (struct hwt_counters_options){
		.size = sizeof(struct hwt_counters_options),
		.pids = settings->pids.items,
		.pid_count = settings->pids.count,
		.tids = settings->tids.items,
		.tid_count = settings->tids.count,
		.cpus = settings->cpus,
		.workload = workload,
		.split = target_split(settings),
		.programs = settings->programs.items,
		.program_count = settings->programs.count,
		.flags = flags(settings),
		.log = settings->verbose && !settings_reserve_stderr(settings) ? command_log : NULL,
		.sharing = sharing(settings),
		.turn_events = settings->chunk > 0 ? (uint32_t)settings->chunk : 0,
		.turn_ms = (uint32_t)settings->chunk_ms,
		.frame_ms = (uint32_t)(settings->interval_ms ? settings->interval_ms
							     : settings->timeout_ms),
	};
}

static void describe_ids(const int_vec *ids, const char *one, const char *several, struct text *out)
{
	for (size_t i = 0; i < ids->count; i++) {
		if (!i)
			text_add(out, ids->count == 1 ? one : several);
		text_printf(out, "%c%d", i ? ',' : ' ', ids->items[i]);
	}
}

void target_describe(const struct stat_settings *settings, struct text *out)
{
	if (settings->programs.count) {
		text_add(out, settings->programs.count == 1 ? "program " : "programs ");
		for (size_t i = 0; i < settings->programs.count; i++)
			text_printf(out, "%s%s", i ? ", " : "", settings->programs.items[i]);
	} else if (settings_name_tasks(settings)) {
		describe_ids(&settings->pids, "process", "processes", out);
		if (settings->pids.count && settings->tids.count)
			text_add(out, " and ");
		describe_ids(&settings->tids, "thread", "threads", out);
	} else if (settings->cpus) {
		meta_name_cpus(settings->cpus, out);
	} else if (settings->argv) {
		meta_name_command(settings->argv, out);
	} else {
		text_add(out, "this host");
	}
}
