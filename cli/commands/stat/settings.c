/* SPDX-License-Identifier: MIT */
#include "commands/stat/settings.h"

#include <string.h>
#include <unistd.h>

#include "shared_options.h"

/* An option, and whether it was given. */
struct choice {
	const char *name;
	bool given;
};

#define AT_MOST_ONE(...) at_most_one((const struct choice[]){ __VA_ARGS__, { 0 } })

void settings_init(struct stat_settings *settings)
{
	*settings = (struct stat_settings){
		.machine.size = sizeof(settings->machine),
		.repeat = 1,
		.log_fd = -1,
	};
}

bool settings_name_tasks(const struct stat_settings *settings)
{
	return settings->pids.count || settings->tids.count;
}

bool settings_split_tasks(const struct stat_settings *settings)
{
	return settings->per_thread || settings->per_process || settings->name_lists.count;
}

/*
 * That costs every context switch, so it is only for a count of the whole machine that does nothing
 * but wait for commands. Scripts that were written for perf have a command, -D or -I.
 */
bool settings_await_names(const struct stat_settings *s)
{
	const bool has_own_timing = s->argv || s->delay_ms || s->interval_ms || s->repeat != 1;
	const bool has_own_rows = settings_split_tasks(s) || s->per_cpu || s->per_core ||
				  s->per_die || s->per_socket || s->per_node || s->cgroups.count ||
				  s->each_cgroup;
	const bool is_plain = !s->chunk && !s->metrics.count && !s->topdown && !s->no_events;

	return s->control && s->cpus && !has_own_timing && !has_own_rows && is_plain;
}

bool settings_reserve_stderr(const struct stat_settings *settings)
{
	const struct output_options *output = &settings->output;

	return output->format != OUTPUT_TABLE && !output->path && output->fd == STDERR_FILENO;
}

static int at_most_one(const struct choice *choice)
{
	const char *first = NULL;

	for (; choice->name; choice++) {
		if (choice->given && first)
			return error_set(EINVAL, "%s and %s contradict each other; leave one out",
					 first, choice->name);
		if (choice->given)
			first = choice->name;
	}
	return 0;
}

static const char *task_rows_option(const struct stat_settings *settings)
{
	if (settings->per_thread)
		return "--per-thread";
	return settings->per_process ? "--per-process" : "--name";
}

static bool has_contradiction(const struct stat_settings *s)
{
	const struct choice tasks = { s->pids.count ? "-p" : "-t", settings_name_tasks(s) };
	const struct choice each_cgroup = { "--for-each-cgroup", s->each_cgroup };
	const struct choice reruns = { "--no-multiplex", s->no_multiplex };
	const struct choice names = { "--name", s->name_lists.count };
	const struct choice task_rows = { task_rows_option(s), settings_split_tasks(s) };
	const struct choice regions = { "--regions", s->regions };
	const struct choice null = { "-n", s->no_events };

	return AT_MOST_ONE(null, { "-e", s->events.count }) ||
	       AT_MOST_ONE(null, { "-d", s->detail }) ||
	       AT_MOST_ONE(null, { "-M", s->metrics.count || s->topdown }) ||
	       AT_MOST_ONE(null, { "-G", s->cgroups.count }, each_cgroup) ||
	       AT_MOST_ONE({ "--all-user", s->all_user }, { "--all-kernel", s->all_kernel }) ||
	       AT_MOST_ONE(tasks, { s->cpus ? "-C" : "-a", s->cpus || s->all_cpus }) ||
	       AT_MOST_ONE(tasks, { "-G", s->cgroups.count }, each_cgroup) ||
	       AT_MOST_ONE({ "-A", s->per_cpu }, { "--per-core", s->per_core },
			   { "--per-die", s->per_die }, { "--per-socket", s->per_socket },
			   { "--per-node", s->per_node }, task_rows) ||
	       AT_MOST_ONE({ "--per-thread", s->per_thread },
			   { "--per-process", s->per_process }) ||
	       AT_MOST_ONE(names, tasks) || AT_MOST_ONE(names, { "-C", s->cpus }) ||
	       AT_MOST_ONE(names, { "-G", s->cgroups.count }, each_cgroup) ||
	       AT_MOST_ONE(names, { "-i", s->no_inherit }) || AT_MOST_ONE(null, task_rows) ||
	       AT_MOST_ONE(reruns, { "-I", s->interval_ms }) || AT_MOST_ONE(reruns, tasks) ||
	       AT_MOST_ONE(regions, reruns) || AT_MOST_ONE(regions, { "-r", s->repeat != 1 }) ||
	       AT_MOST_ONE(regions, null) || AT_MOST_ONE(reruns, { "--chunk-time", s->chunk_ms }) ||
	       AT_MOST_ONE({ "--dry-run", s->dry_run }, { "-q", s->quiet }) ||
	       AT_MOST_ONE({ "-I", s->interval_ms }, { "-r", s->repeat != 1 }) ||
	       AT_MOST_ONE({ "-x", s->output.separator }, { "-j", s->perf_json },
			   { "--format", s->output.format != OUTPUT_TABLE }) ||
	       AT_MOST_ONE({ "-o", s->output.path }, { "--log-fd", s->log_fd >= 0 },
			   { "-q", s->quiet });
}

static int check_task_rows(const struct stat_settings *s)
{
	const bool of_command = !s->cpus && !settings_name_tasks(s) && !s->programs.count;
	const char *option = task_rows_option(s);

	if (!settings_split_tasks(s))
		return !s->sort_key ? 0
				    : error_set(EINVAL, "--sort orders threads or processes; add "
							"--per-thread, --per-process or --name");
	if (s->chunk)
		return error_set(EINVAL,
				 "%s cannot take turns, which a short thread would fall between; "
				 "leave out --chunk and --chunk-time, and count fewer events",
				 option);
	if (s->no_multiplex)
		return error_set(EINVAL,
				 "%s cannot join the runs of --no-multiplex, which have other "
				 "threads each time; count fewer events",
				 option);
	if (s->repeat > 1 && of_command)
		return error_set(EINVAL,
				 "%s has no mean over -r %d, since each run has other threads; "
				 "leave one out, or see each run with -r 0",
				 option, s->repeat);
	return 0;
}

static int check_needs(const struct stat_settings *s)
{
	bool by_place = s->per_cpu || s->per_core || s->per_die || s->per_socket || s->per_node;

	if (by_place && !s->cpus)
		return error_set(EINVAL, "rows for each CPU, core, die, socket or node need CPUs "
					 "as the target; use -a or -C");
	if (s->interval_count && !s->interval_ms)
		return error_set(EINVAL, "--interval-count needs intervals; add -I MS");
	if (s->delay_ms == DELAY_UNTIL_ENABLED && !s->control)
		return error_set(EINVAL, "-D -1 waits for 'enable'; add --control to send it");
	if (s->no_multiplex && !s->argv && !s->dry_run)
		return error_set(EINVAL, "--no-multiplex needs a command to run again and again; "
					 "give one, or use --chunk auto");
	if (s->regions && !s->argv)
		return error_set(EINVAL, "--regions needs a command, whose processes count them; "
					 "give one after --");
	if (s->regions && (s->all_user || s->all_kernel))
		return error_set(EINVAL, "--regions cannot hand on --all-user or --all-kernel; put "
					 ":u or :k after each event");
	if (s->dry_run && (s->output.separator || s->perf_json))
		return error_set(EINVAL, "perf's layouts have no plan; use --format jsonl or csv");
	if (s->repeat != 1 && !s->argv && !s->timeout_ms)
		return error_set(EINVAL, "-r needs runs that end; add a command or --timeout MS");
	return check_task_rows(s);
}

static void resolve_output(struct stat_settings *settings)
{
	struct output_options *output = &settings->output;

	if (output->separator)
		output->format = OUTPUT_PERF_CSV;
	if (settings->perf_json)
		output->format = OUTPUT_PERF_JSON;
	output->rank = rank_from_environment();
	output->lists_every_cpu = settings->per_cpu;
	output->fd = settings->log_fd >= 0 ? settings->log_fd : STDERR_FILENO;
	/* perf's CSV has a column for the word "summary" even where there are no intervals. */
	output->stream = settings->interval_ms || (settings->summary && output->separator);
}

static bool implies_all_cpus(const struct stat_settings *settings)
{
	if (settings->programs.count)
		return false;
	return settings->all_cpus || settings->cgroups.count || settings->each_cgroup ||
	       (!settings->argv && !settings_name_tasks(settings));
}

/* Each rank that counted what they all share would add it to the job's sum once more. */
static void leave_host_to_first_rank(struct stat_settings *s)
{
	s->freq = false;
	s->machine.flags |= HWT_EVENTS_NO_UNCORE;
	if (!s->cpus && !s->programs.count)
		return;
	s->output.is_bystander = true;
	s->cpus = s->sort_key = NULL;
	s->programs.count = s->name_lists.count = 0;
	s->per_cpu = s->per_core = s->per_die = s->per_socket = s->per_node = false;
	s->per_thread = s->per_process = false;
}

int settings_resolve(struct stat_settings *settings)
{
	int err = has_contradiction(settings)
			  ? -EINVAL
			  : options_split_programs(&settings->name_lists, &settings->arena,
						   &settings->programs);

	if (err)
		return err;
	if (!settings->cpus && implies_all_cpus(settings))
		settings->cpus = "all";
	if (settings->chunk_ms && !settings->chunk)
		settings->chunk = CHUNK_AUTO;
	if (settings->freq_source)
		settings->freq = true;
	if (settings->all_user)
		settings->machine.level = HWT_LEVEL_USER;
	if (settings->all_kernel)
		settings->machine.level = HWT_LEVEL_KERNEL;
	if (settings->keep_going)
		settings->machine.flags |= HWT_EVENTS_KEEP_GOING;
	resolve_output(settings);
	err = check_needs(settings);
	if (!rank_leads_host(&settings->output.rank) && !settings->every_rank)
		leave_host_to_first_rank(settings);
	return err;
}

void settings_free(struct stat_settings *settings)
{
	vec_free(&settings->events);
	vec_free(&settings->metrics);
	vec_free(&settings->metric_files);
	vec_free(&settings->pids);
	vec_free(&settings->tids);
	vec_free(&settings->cgroups);
	vec_free(&settings->name_lists);
	vec_free(&settings->programs);
	arena_free(&settings->arena);
}
