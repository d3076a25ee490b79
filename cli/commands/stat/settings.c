/* SPDX-License-Identifier: MIT */
/* The rules among the options of `stat`, and what the options imply. */
#include <string.h>
#include <unistd.h>

#include "commands/stat/stat.h"
#include "output.h"

#define BY(label) HWT_BY(HWT_LABEL_##label)

enum {
	/* A deep tree has twenty turns, and each needs several rounds for its error bars. */
	TOPDOWN_TURN_MS = 4
};

/* Cores and dies are numbered within their package. */
static const struct {
	char option[16];
	uint64_t split;
} row_kinds[] = {
	[ROWS_PER_CPU] = { "-A", BY(CPU) },
	[ROWS_PER_CORE] = { "--per-core", BY(PACKAGE) | BY(DIE) | BY(CORE) },
	[ROWS_PER_CLUSTER] = { "--per-cluster", BY(PACKAGE) | BY(DIE) | BY(CLUSTER) },
	[ROWS_PER_CACHE] = { "--per-cache", BY(PACKAGE) | BY(DIE) | BY(CACHE) },
	[ROWS_PER_DIE] = { "--per-die", BY(PACKAGE) | BY(DIE) },
	[ROWS_PER_SOCKET] = { "--per-socket", BY(PACKAGE) },
	[ROWS_PER_NODE] = { "--per-node", BY(NODE) },
	[ROWS_PER_THREAD] = { "--per-thread", BY(PID) | BY(TID) },
	[ROWS_PER_PROCESS] = { "--per-process", BY(PID) },
};

struct given_option {
	const char *name;
	bool is_given;
};

#define AT_MOST_ONE(...) at_most_one((const struct given_option[]){ __VA_ARGS__, { 0 } })

static int at_most_one(const struct given_option *option)
{
	const char *first = NULL;

	for (; option->name; option++) {
		if (option->is_given && first)
			return error_set(EINVAL, "%s and %s contradict each other; leave one out",
					 first, option->name);
		if (option->is_given)
			first = option->name;
	}
	return 0;
}

static int choose_rows(struct stat_settings *s)
{
	if (AT_MOST_ONE({ row_kinds[s->rows].option, s->rows },
			{ "--per-process", s->per_process }))
		return -EINVAL;
	if (s->per_process)
		s->rows = ROWS_PER_PROCESS;
	return 0;
}

static bool names_tasks(const struct stat_settings *s)
{
	return s->pids.count || s->tids.count;
}

static bool has_cgroups(const struct stat_settings *s)
{
	return s->cgroups.names.count || s->each_cgroup;
}

/* The option that gives each thread or process its own rows. */
static struct given_option task_rows(const struct stat_settings *s)
{
	if (row_kinds[s->rows].split & BY(PID))
		return (struct given_option){ row_kinds[s->rows].option, true };
	return (struct given_option){ "--name", s->programs.names.count };
}

/* The same for each CPU, core, die, socket or node. */
static struct given_option place_rows(const struct stat_settings *s)
{
	const bool is_given = row_kinds[s->rows].split & ~(BY(PID) | BY(TID));

	return (struct given_option){ is_given ? row_kinds[s->rows].option : "-A", is_given };
}

static bool is_table(const struct hwt_writer_options *output)
{
	return output_is_format(output, "table") || output_is_format(output, "perf");
}

static bool has_contradiction(const struct stat_settings *s)
{
	const char *cpus = s->counters.cpus;
	const struct given_option tasks = { s->pids.count ? "-p" : "-t", names_tasks(s) };
	const struct given_option cgroups = { "-G", s->cgroups.names.count };
	const struct given_option each_cgroup = { "--for-each-cgroup", s->each_cgroup };
	const struct given_option reruns = { "--no-multiplex", s->no_multiplex };
	const struct given_option names = { "--name", s->programs.names.count };
	const struct given_option regions = { "--regions", s->regions };
	const struct given_option null = { "-n", s->no_events };
	const struct given_option intervals = { "-I", s->measurement.interval_ms };
	const struct given_option repeats = { "-r", s->repeat != 1 };
	const struct given_option filter = { "--filter", s->events.filters.count };
	const struct given_option group = { "-g", s->one_group };
	const struct given_option quiet = { "-q", s->quiet };
	const struct given_option drill = { "--drill", s->drill };

	return AT_MOST_ONE(null, { "-e", s->events.events.count }) ||
	       AT_MOST_ONE(null, { "-d", s->detail }) ||
	       AT_MOST_ONE(null, { "-M", s->events.metrics.count }) ||
	       AT_MOST_ONE(null, { "--td-level", s->tree_level != NO_TREE }) ||
	       AT_MOST_ONE(drill, intervals) || AT_MOST_ONE(drill, repeats) ||
	       AT_MOST_ONE(drill, task_rows(s)) || AT_MOST_ONE(null, cgroups, each_cgroup) ||
	       AT_MOST_ONE({ "--all-user", s->all_user }, { "--all-kernel", s->all_kernel }) ||
	       AT_MOST_ONE(tasks, { cpus ? "-C" : "-a", cpus || s->all_cpus }) ||
	       AT_MOST_ONE(tasks, cgroups, each_cgroup) || AT_MOST_ONE(place_rows(s), names) ||
	       AT_MOST_ONE(names, tasks) || AT_MOST_ONE(names, { "-C", cpus }) ||
	       AT_MOST_ONE(names, cgroups, each_cgroup) ||
	       AT_MOST_ONE(names, { "-i", s->counters.flags & HWT_COUNTERS_NO_INHERIT }) ||
	       AT_MOST_ONE(null, task_rows(s)) || AT_MOST_ONE(reruns, intervals) ||
	       AT_MOST_ONE(reruns, tasks) || AT_MOST_ONE(regions, reruns) ||
	       AT_MOST_ONE(regions, filter) ||
	       AT_MOST_ONE(regions, { "--cputype", s->machine.cputype }) ||
	       AT_MOST_ONE(regions, { "--no-scale", s->counters.flags & HWT_COUNTERS_NO_SCALE }) ||
	       AT_MOST_ONE(group, filter) ||
	       AT_MOST_ONE(group, { "-M", s->events.metrics.count }) ||
	       AT_MOST_ONE(regions, repeats) || AT_MOST_ONE(regions, null) ||
	       AT_MOST_ONE(reruns, { "--chunk-time", s->counters.turn_ms }) ||
	       AT_MOST_ONE({ "--dry-run", s->dry_run }, quiet) || AT_MOST_ONE(intervals, repeats) ||
	       AT_MOST_ONE({ "-x", s->output.separator }, { "-j", s->perf_json },
			   { "--format", !is_table(&s->output) }) ||
	       AT_MOST_ONE({ "-o", s->output.path }, { "--log-fd", s->log_fd >= 0 }, quiet);
}

static int check_task_rows(const struct stat_settings *s)
{
	const bool of_command = !s->counters.cpus && !names_tasks(s) && !s->programs.names.count;
	const struct given_option option = task_rows(s);

	if (!option.is_given && s->output.sort_key)
		return error_set(EINVAL, "--sort orders threads or processes; add --per-thread, "
					 "--per-process or --name");
	if (!option.is_given)
		return 0;
	if (s->chunk)
		return error_set(EINVAL,
				 "%s cannot take turns, which a short thread would fall between; "
				 "leave out --chunk and --chunk-time, and count fewer events",
				 option.name);
	if (s->no_multiplex)
		return error_set(EINVAL,
				 "%s cannot join the runs of --no-multiplex, which have other "
				 "threads each time; count fewer events",
				 option.name);
	if (s->repeat > 1 && of_command)
		return error_set(EINVAL,
				 "%s has no mean over -r %d, since each run has other threads; "
				 "leave one out, or see each run with -r 0",
				 option.name, s->repeat);
	return 0;
}

static int check_simulation(const struct stat_settings *s)
{
	const struct given_option obstacles[] = {
		{ "-p", s->pids.count },
		{ "-t", s->tids.count },
		{ "--name", s->programs.names.count },
		{ "a cgroup", has_cgroups(s) },
		{ s->all_cpus ? "-a" : "-C", s->counters.cpus },
		{ "-i", s->counters.flags & HWT_COUNTERS_NO_INHERIT },
		{ "-I", s->measurement.interval_ms },
		{ "-D", s->delay_ms },
		{ "--control", s->control },
		{ "--freq", s->freq_source },
		{ "--chunk", s->chunk },
		{ "--no-multiplex", s->no_multiplex },
		{ "--no-merge", s->counters.split & BY(PMU) },
		{ "-n", s->no_events },
	};

	if (!(s->event_flags & HWT_EVENTS_SIMULATE))
		return 0;
	if (!s->measurement.argv)
		return error_set(EINVAL, "--simulate needs a command to run; give one after --");
	for (size_t i = 0; i < ARRAY_SIZE(obstacles); i++) {
		if (obstacles[i].is_given)
			return error_set(
				EINVAL,
				"--simulate counts one whole command, and measures no time, "
				"so it cannot go with %s; leave one out",
				obstacles[i].name);
	}
	return 0;
}

static int check_needs(const struct stat_settings *s)
{
	const struct measurement_options *m = &s->measurement;

	if (place_rows(s).is_given && !s->counters.cpus)
		return error_set(EINVAL, "rows for each CPU, core, cache, die, socket or node need "
					 "CPUs as the target; use -a or -C");
	if (m->interval_count && !m->interval_ms)
		return error_set(EINVAL, "--interval-count needs intervals; add -I MS");
	if (s->delay_ms == DELAY_UNTIL_ENABLED && !s->control)
		return error_set(EINVAL, "-D -1 waits for 'enable'; add --control to send it");
	if (s->no_multiplex && !m->argv && !s->dry_run)
		return error_set(EINVAL, "--no-multiplex needs a command to run again and again; "
					 "give one, or use --chunk auto");
	if (s->regions && !m->argv)
		return error_set(EINVAL, "--regions needs a command, whose processes count them; "
					 "give one after --");
	if (s->regions && (s->all_user || s->all_kernel))
		return error_set(EINVAL, "--regions cannot hand on --all-user or --all-kernel; put "
					 ":u or :k after each event");
	if (s->dry_run &&
	    (s->output.separator || s->perf_json || output_is_format(&s->output, "perf")))
		return error_set(EINVAL, "perf's layouts have no plan; use --format jsonl or csv");
	if (s->repeat != 1 && !m->argv && !m->timeout_ms)
		return error_set(EINVAL, "-r needs runs that end; add a command or --timeout MS");
	if (s->drill && !m->argv && !m->timeout_ms && !s->dry_run)
		return error_set(EINVAL,
				 "--drill needs runs that end; add a command or --timeout MS");
	if (s->drill && output_is_rank())
		return error_set(EINVAL, "--drill would run each rank a different number of times; "
					 "use --level N");
	if (s->shows_runs && (s->repeat < 2 || !is_table(&s->output)))
		return error_set(EINVAL, "--table adds the runs to the table of their mean; add -r "
					 "N, or use -r 0 for records of each run");
	return check_task_rows(s) ?: event_options_check(&s->events);
}

static bool implies_all_cpus(const struct stat_settings *s)
{
	return !s->programs.names.count &&
	       (s->all_cpus || has_cgroups(s) || (!s->measurement.argv && !names_tasks(s)));
}

/* Each rank that counted what they all share would add it to the job's sum once more. */
static void leave_host_to_first_rank(struct stat_settings *s)
{
	s->freq_source = NULL;
	s->event_flags |= HWT_EVENTS_NO_UNCORE;
	s->is_idle_rank = s->counters.cpus || s->programs.names.count;
	if (!s->is_idle_rank)
		return;
	s->counters.cpus = s->output.sort_key = NULL;
	s->programs.names.count = 0;
	s->rows = ROWS_MERGED;
}

static void resolve_perf_layout(struct stat_settings *s)
{
	const bool is_perf_table = output_is_format(&s->output, "perf");
	const bool has_metrics = s->events.metrics.count || s->tree_level != NO_TREE;

	if (is_perf_table && s->shows_runs)
		s->output.flags |= HWT_WRITER_RUN_TABLE;
	/* -x and -j have no place for the runs, as in perf. */
	s->shows_runs &= is_perf_table;
	/* Under our own name, -x and -j give each metric of -M a row, as they always have. */
	if (s->event_flags & HWT_EVENTS_HIDE_INPUTS &&
	    (s->is_perf || is_perf_table || !has_metrics))
		s->output.flags |= HWT_WRITER_METRIC_ONLY;
}

static void resolve_output(struct stat_settings *s)
{
	struct hwt_writer_options *output = &s->output;

	if (output->separator || s->perf_json)
		output->format = s->perf_json ? "perf-json" : "perf-csv";
	else if (s->is_perf)
		output->format = "perf";
	s->has_perf_layout = output->separator || s->perf_json || output_is_format(output, "perf");
	if (s->has_perf_layout)
		resolve_perf_layout(s);
	output->fd = s->log_fd >= 0 ? s->log_fd : STDERR_FILENO;
	if (s->is_topdown)
		output->fd = STDOUT_FILENO;
	else
		output->flags |= HWT_WRITER_ALL_NODES;
	output->procfs = s->machine.procfs;
	/* perf's CSV has a column for the word "summary" even where there are no intervals. */
	if (s->measurement.interval_ms || (s->measurement.summary && output->separator))
		output->flags |= HWT_WRITER_STREAM;
	if (s->rows == ROWS_PER_CPU)
		output->flags |= HWT_WRITER_ALL_CPUS;
	if (s->counters.cpus)
		output->flags |= HWT_WRITER_DROP_IDLE;
	s->reserves_stderr = !is_table(output) && !output->path && output->fd == STDERR_FILENO;
}

/*
 * Counting processes apart costs every context switch, so it is only for a count of the whole
 * machine that does nothing but wait for commands. Scripts for perf have a command, -D or -I.
 */
static bool awaits_names(const struct stat_settings *s)
{
	const bool has_own_timing =
		s->measurement.argv || s->delay_ms || s->measurement.interval_ms || s->repeat != 1;
	const bool has_own_rows = s->rows || s->programs.names.count || has_cgroups(s);
	const bool is_plain =
		!s->chunk && !s->events.metrics.count && !s->no_events && s->tree_level == NO_TREE;

	return s->control && s->counters.cpus && !has_own_timing && !has_own_rows && is_plain;
}

static void resolve_counters(struct stat_settings *s)
{
	const struct measurement_options *m = &s->measurement;
	struct hwt_counters_options *counters = &s->counters;

	counters->pids = s->pids.items;
	counters->pid_count = s->pids.count;
	counters->tids = s->tids.items;
	counters->tid_count = s->tids.count;
	counters->programs = s->programs.names.items;
	counters->program_count = s->programs.names.count;
	counters->log = s->verbose && !s->reserves_stderr ? command_log : NULL;
	counters->frame_ms = (uint32_t)(m->interval_ms ? m->interval_ms : m->timeout_ms);
	counters->turn_events = s->chunk > 0 ? (uint32_t)s->chunk : 0;
	if (s->no_multiplex || s->chunk)
		counters->sharing = s->no_multiplex ? HWT_SHARING_RUNS : HWT_SHARING_TURNS;
	if (s->delay_ms)
		counters->flags |= HWT_COUNTERS_STOPPED;

	s->awaits_names = awaits_names(s);
	counters->split |= row_kinds[s->rows].split;
	if (s->awaits_names || counters->program_count)
		counters->split |= BY(PID);
	if (counters->split & BY(PID) && (m->interval_ms || s->control))
		counters->flags |= HWT_COUNTERS_LIVE;
	if (counters->split & BY(PID) && (m->summary || s->control))
		counters->flags |= HWT_COUNTERS_KEEP_EXITED;
}

/* Only our own turns give error bars. Rows for tasks cannot have them. */
static void resolve_topdown(struct stat_settings *s)
{
	/* A page opens with the finding for the whole time. */
	s->measurement.summary |=
		s->measurement.interval_ms && output_is_format(&s->output, "html");
	if (s->no_multiplex || task_rows(s).is_given)
		return;
	s->chunk = s->chunk ?: CHUNK_AUTO;
	if (!s->counters.turn_ms && !s->measurement.interval_ms)
		s->counters.turn_ms = TOPDOWN_TURN_MS;
}

/* Under perf's name, what perf does differently from hwtally is done in perf's way. */
static int resolve_as_perf(struct stat_settings *s)
{
	if (names_tasks(s)) {
		s->all_cpus = false;
		s->counters.cpus = NULL;
	}
	if (s->topdown) {
		s->event_flags |= HWT_EVENTS_HIDE_INPUTS;
		s->tree_level = s->tree_level == NO_TREE ? 1 : s->tree_level;
	}
	s->every_rank = true;
	s->counters.flags |=
		HWT_COUNTERS_ADD_CLOCKS | (s->hybrid_merge ? 0 : HWT_COUNTERS_PER_CORE_KIND);
	if (!s->all_user && !s->all_kernel && event_machine_denies_kernel_mode(&s->machine))
		s->output.flags |= HWT_WRITER_USER_SUFFIX;

	/* "-o -" and "--log-fd 0" mean standard error, and a '%' in a file's name is itself. */
	if (s->quiet || !s->log_fd)
		s->log_fd = -1;
	if (s->quiet || !s->output.path || !strcmp(s->output.path, "-")) {
		s->output.path = NULL;
		return 0;
	}
	for (const char *at = s->output.path; *at; at++)
		text_add_repeated(&s->escaped_path, *at, *at == '%' ? 2 : 1);
	s->output.path = text_string(&s->escaped_path);
	return text_check(&s->escaped_path);
}

int stat_resolve(struct stat_settings *s)
{
	/* perf has neither, so no script of perf's reads what they write. */
	if (s->dry_run || (s->output.format && !output_is_format(&s->output, "perf")))
		s->is_perf = false;
	if (s->is_perf && resolve_as_perf(s))
		return -ENOMEM;
	if (s->topdown && s->tree_level == NO_TREE && vec_push(&s->events.metrics, "TopdownL1"))
		return -ENOMEM;
	if (choose_rows(s) || has_contradiction(s))
		return -EINVAL;
	if (!s->counters.cpus && implies_all_cpus(s))
		s->counters.cpus = "all";
	if (s->counters.turn_ms && !s->chunk)
		s->chunk = CHUNK_AUTO;
	if (check_simulation(s) || check_needs(s))
		return -EINVAL;

	if (s->is_topdown)
		resolve_topdown(s);
	if (!s->every_rank && !output_is_first_rank())
		leave_host_to_first_rank(s);
	if (s->all_user || s->all_kernel)
		s->machine.level = s->all_user ? HWT_LEVEL_USER : HWT_LEVEL_KERNEL;
	s->machine.flags = (uint32_t)s->event_flags;
	resolve_output(s);
	resolve_counters(s);
	return 0;
}
