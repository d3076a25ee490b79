/* SPDX-License-Identifier: MIT */
/* hwtally freq: the frequency, load, power and temperature of each CPU and package. */
#include <unistd.h>

#include "command.h"
#include "commands/freq/watch.h"
#include "shared_options.h"

#define FIELD(name) offsetof(struct freq_settings, name)

enum {
	DEFAULT_INTERVAL_MS = 500
};

static const struct option reading_options[] = {
	{ "cpu", 'C', "CPUS", "these CPUs, such as 0,4-7; the default is all", option_set_text,
	  FIELD(sensors.cpus) },
	{ "source", 0, "SOURCE",
	  "perf-msr, msr, amperf, cppc, cycles, cpufreq or probe; the default is the first that "
	  "works",
	  option_set_text, FIELD(sensors.source) },
	{ "raw", 0, NULL, "add the counters' own differences: aperf, mperf and tsc",
	  option_set_flag, FIELD(raw) },
	{ "per-socket", 0, NULL, "leave out the rows of CPUs and cores", option_set_flag,
	  FIELD(per_socket) },
	{ "no-aggr", 'A', NULL, "give every CPU a line in the table, even if there are over 32",
	  option_set_flag, FIELD(output.lists_every_cpu) },
	{ "no-sensors", 0, NULL, "leave out energy, temperature, throttling and meshes",
	  option_set_flag, FIELD(no_sensors) },
	{ "every-rank", 0, NULL, "under mpirun or srun, read in each rank, not in one on each host",
	  option_set_flag, FIELD(every_rank) },
	{ "strict", 0, NULL, "fail if any reading is missing", option_set_flag, FIELD(strict) },
	{ 0 },
};

static const struct option time_options[] = {
	{ "interval-print", 'I', "MS",
	  "print every MS milliseconds; the default is 500, or once for a command", option_set_ms,
	  FIELD(interval_ms) },
	{ "interval-count", 0, "N", "stop sampling after N intervals", option_set_positive,
	  FIELD(interval_count) },
	{ "summary", 0, NULL, "print the whole span after the intervals", option_set_flag,
	  FIELD(summary) },
	{ "timeout", 0, "MS", "end the sampling, and the command, after MS milliseconds",
	  option_set_ms, FIELD(timeout_ms) },
	{ 0 },
};

static const struct option more_output_options[] = {
	{ "verbose", 'v', NULL, "say what is opened, and why", option_count, FIELD(verbose) },
	{ 0 },
};

static const struct option_group option_groups[] = {
	{ "Readings", reading_options, 0 },
	{ "Time", time_options, 0 },
	{ "Output, to standard output by default", sensor_output_option_table, FIELD(output) },
	{ NULL, more_output_options, 0 },
	{ "Machine", machine_option_table, FIELD(machine) },
	{ 0 },
};

static const char choose_columns[] = "choose readings from --format jsonl or csv by their name";

static const struct lacking_option turbostat_options[] = {
	{ "interval", 'i', "give milliseconds with -I" },
	{ "num_iterations", 'n', "use --interval-count" },
	{ "Summary", 'S', "use --per-socket" },
	{ "Joules", 'J', "a total shows joules: add --summary, or give a command" },
	{ "out", 0, "use -o" },
	{ "quiet", 'q', "no system information is printed, so leave it out" },
	{ "show", 's', choose_columns },
	{ "hide", 0, choose_columns },
	{ 0 },
};

static int check(const struct freq_settings *settings)
{
	if (settings->interval_count && !settings->interval_ms)
		return error_set(EINVAL, "--interval-count needs intervals; add -I MS");
	if (settings->per_socket && settings->output.lists_every_cpu)
		return error_set(EINVAL,
				 "-A and --per-socket contradict each other; leave one out");
	if (settings->output.format == OUTPUT_COOLR && (settings->raw || settings->summary))
		return error_set(EINVAL, "coolr's lines have no place for %s; use --format jsonl",
				 settings->raw ? "--raw" : "--summary");
	return 0;
}

static int resolve(struct freq_settings *settings)
{
	struct hwt_freq_options *sensors = &settings->sensors;

	if (!settings->argv && !settings->interval_ms)
		settings->interval_ms = DEFAULT_INTERVAL_MS;
	settings->output.stream = settings->interval_ms;
	settings->output.rank = rank_from_environment();
	settings->output.is_bystander =
		!rank_leads_host(&settings->output.rank) && !settings->every_rank;
	sensors->sysfs = settings->machine.sysfs;
	sensors->procfs = settings->machine.procfs;
	sensors->frame_ms = (uint64_t)settings->interval_ms;
	sensors->log = settings->verbose ? command_log : NULL;
	sensors->flags = (settings->raw ? HWT_FREQ_RAW : 0U) |
			 (settings->per_socket ? HWT_FREQ_NO_CPUS : 0U) |
			 (settings->no_sensors ? HWT_FREQ_NO_SENSORS : 0U);
	return check(settings);
}

static int freq_main(char **argv)
{
	struct freq_settings settings = {
		.machine.size = sizeof(settings.machine),
		.sensors = { .size = sizeof(settings.sensors), .cpus = "all" },
		.output = { .fd = STDOUT_FILENO, .only_sensors = true },
	};
	int result = command_parse(&freq_command, argv, &settings);

	if (result == OPTIONS_WANT_HELP)
		return STATUS_DONE;
	if (!result) {
		settings.argv = argv[0] ? (const char *const *)argv : NULL;
		result = resolve(&settings);
	}
	return result ? command_fail(STATUS_TOOL_FAILED) : freq_watch(&settings);
}

const struct command freq_command = {
	.syntax = {
		.command = "freq",
		.groups = option_groups,
		.lacking = turbostat_options,
		.peer = "turbostat",
		.operands_end_options = true,
	},
	.summary = "Show frequency, load, power and temperature by CPU and package",
	.operands = "[--] [COMMAND [ARGUMENT...]]",
	.examples = "  hwtally freq\n"
		    "  hwtally freq -- ./benchmark\n"
		    "  hwtally freq -C 0-3 -I 100 --interval-count 20 --format csv\n"
		    "  hwtally freq --per-socket -I 10000 --format jsonl -o freq-%h.jsonl --append\n",
	.run = freq_main,
};
