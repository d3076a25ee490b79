/* SPDX-License-Identifier: MIT */
/* hwtally freq: the frequency, load, power and temperature of each CPU and package. */
#include "measurement.h"
#include "output.h"

enum {
	DEFAULT_INTERVAL_MS = 500,
	PAGE_INTERVAL_MS = 250,
};

struct freq_settings {
	struct measurement_options measurement;
	struct hwt_freq_options sensors;
	struct hwt_writer_options output;
	struct hwt_events_options machine;
	bool every_rank;
	bool verbose;
};

#define FIELD(name) offsetof(struct freq_settings, name)

OPTION_FLAG_SETTER(set_raw, HWT_FREQ_RAW)
OPTION_FLAG_SETTER(set_no_cpus, HWT_FREQ_NO_CPUS)
OPTION_FLAG_SETTER(set_no_sensors, HWT_FREQ_NO_SENSORS)
OPTION_FLAG_SETTER(set_idle, HWT_FREQ_IDLE_STATES)
OPTION_FLAG_SETTER(set_interrupts, HWT_FREQ_INTERRUPTS)
OPTION_FLAG_SETTER(set_all_cpus, HWT_WRITER_ALL_CPUS)

static const struct option reading_options[] = {
	{ "cpu", 'C', "CPUS", "these CPUs, such as 0,4-7; the default is all", option_set_text,
	  FIELD(sensors.cpus) },
	{ "source", 0, "SOURCE", "by default the first that works", option_set_text,
	  FIELD(sensors.source), option_freq_source },
	{ "raw", 0, NULL, "add the counters' own differences: aperf, mperf and tsc", set_raw,
	  FIELD(sensors.flags) },
	{ "idle-states", 0, NULL, "add the share of the time in each idle state", set_idle,
	  FIELD(sensors.flags) },
	{ "irq", 0, NULL, "add the number of interrupts that each CPU served", set_interrupts,
	  FIELD(sensors.flags) },
	{ "per-socket", 0, NULL, "leave out the rows of CPUs and cores", set_no_cpus,
	  FIELD(sensors.flags) },
	{ "no-aggr", 'A', NULL, "give every CPU a line in the table, even if there are over 32",
	  set_all_cpus, FIELD(output.flags) },
	{ "no-sensors", 0, NULL, "leave out energy, temperature, throttle counts and uncore clocks",
	  set_no_sensors, FIELD(sensors.flags) },
	{ "every-rank", 0, NULL, "under mpirun or srun, read in each rank, not in one on each host",
	  option_set_flag, FIELD(every_rank) },
	{ "strict", 0, NULL, "fail if any reading is missing", option_set_flag,
	  FIELD(measurement.strict) },
	{ 0 },
};

static const struct option time_options[] = {
	{ "interval-print", 'I', "MS",
	  "print every MS milliseconds; the default is 500, or once for a command", option_set_ms,
	  FIELD(measurement.interval_ms) },
	{ "interval-count", 0, "N", "stop sampling after N intervals", option_set_positive,
	  FIELD(measurement.interval_count) },
	{ "summary", 0, NULL, "print the whole span after the intervals", option_set_flag,
	  FIELD(measurement.summary) },
	{ "timeout", 0, "MS", "end the sampling, and the command, after MS milliseconds",
	  option_set_ms, FIELD(measurement.timeout_ms) },
	{ 0 },
};

static const struct option_group option_groups[] = {
	{ "Readings", reading_options, 0 },
	{ "Time", time_options, 0 },
	{ "Output, to standard output by default", sensor_output_options, FIELD(output) },
	{ NULL, verbose_option_table, FIELD(verbose) },
	{ "Machine", machine_option_table, FIELD(machine) },
	{ 0 },
};

#define CHOOSE_COLUMNS "choose readings from --format jsonl or csv by their name"

static const struct lacking_option turbostat_options[] = {
	{ "interval", 'i', "give milliseconds with -I" },
	{ "num_iterations", 'n', "use --interval-count" },
	{ "Summary", 'S', "use --per-socket" },
	{ "Joules", 'J', "a total shows joules: add --summary, or give a command" },
	{ "out", 0, "use -o" },
	{ "cpu", 'c', "use -C" },
	{ "debug", 'd', "-v says where the readings come from" },
	{ "quiet", 'q', "no system information is printed, so leave it out" },
	{ "show", 's', CHOOSE_COLUMNS },
	{ "hide", 0, CHOOSE_COLUMNS },
	{ "" },
};

static int check(const struct freq_settings *settings)
{
	const uint64_t flags = settings->sensors.flags;
	const char *beyond_coolr = flags & HWT_FREQ_RAW		   ? "--raw"
				   : flags & HWT_FREQ_IDLE_STATES  ? "--idle-states"
				   : flags & HWT_FREQ_INTERRUPTS   ? "--irq"
				   : settings->measurement.summary ? "--summary"
								   : NULL;

	if (settings->measurement.interval_count && !settings->measurement.interval_ms)
		return error_set(EINVAL, "--interval-count needs intervals; add -I MS");
	if (settings->sensors.flags & HWT_FREQ_NO_CPUS &&
	    settings->output.flags & HWT_WRITER_ALL_CPUS)
		return error_set(EINVAL,
				 "-A and --per-socket contradict each other; leave one out");
	if (output_is_format(&settings->output, "coolr") && beyond_coolr)
		return error_set(EINVAL, "coolr's lines have no place for %s; use --format jsonl",
				 beyond_coolr);
	return 0;
}

static int resolve(struct freq_settings *settings, char **argv)
{
	struct measurement_options *measurement = &settings->measurement;

	if (argv[0])
		measurement->argv = (const char *const *)argv;
	else if (!measurement->interval_ms)
		measurement->interval_ms = DEFAULT_INTERVAL_MS;
	/* A command's total has no time axis on which to show when it was throttled. */
	if (!measurement->interval_ms && output_is_format(&settings->output, "html"))
		measurement->interval_ms = PAGE_INTERVAL_MS;
	if (measurement->interval_ms)
		settings->output.flags |= HWT_WRITER_STREAM;
	settings->sensors.sysfs = settings->machine.sysfs;
	settings->sensors.procfs = settings->output.procfs = settings->machine.procfs;
	settings->sensors.frame_ms = (uint64_t)measurement->interval_ms;
	settings->sensors.log = settings->verbose ? command_log : NULL;
	return check(settings);
}

/* The child is forked before a source starts threads, and execs right after the first sample. */
static int prepare(struct measurement *m, struct freq_settings *settings)
{
	const bool is_idle_rank = !settings->every_rank && !output_is_first_rank();
	const struct hwt_counters_options target = { .cpus = m->options.argv
								     ? NULL
								     : settings->sensors.cpus };
	int err;

	output_describe_target(&target, m->options.argv, &m->subject);
	output_add_rank(&settings->output, is_idle_rank, &m->subject);
	err = process_reserve_standard_fds()
		      ?: measurement_open_writer(m, &settings->output, "freq");
	if (!err)
		err = process_set_up(&m->process);
	if (!err)
		err = measurement_new_workload(m, NULL);
	return err || is_idle_rank ? err : hwt_freq_open(&settings->sensors, &m->freq);
}

static int freq_main(char **argv)
{
	static const struct measurement_ops ops = {
		.tick = measurement_print_interval,
		.report = measurement_print_so_far,
		.finish = measurement_print_last,
	};
	struct freq_settings settings = {
		.sensors = { .size = sizeof(settings.sensors), .cpus = "all" },
		.output = { .size = sizeof(settings.output), .flags = HWT_WRITER_ONLY_SENSORS },
	};
	struct measurement m = { .ops = &ops };
	const int result =
		command_parse(&freq_command, argv, &settings) ?: resolve(&settings, argv);

	if (result == OPTIONS_WANT_HELP)
		return STATUS_DONE;
	/* With the host on each reading, the logs of many nodes can simply be put together. */
	m.labels_host = !output_is_format(&settings.output, "html");
	m.options = settings.measurement;
	if (result || prepare(&m, &settings))
		measurement_fail(&m);
	else
		measurement_run(&m);
	return measurement_finish(&m);
}

const struct command freq_command = {
	.syntax = {
		.command = "freq",
		.groups = option_groups,
		.lacking = turbostat_options,
		.peer = "turbostat",
		.operands_end_options = true,
	},
	.summary = "Show frequency, load, power and temperature, and find throttling",
	.operands = "[--] [COMMAND [ARGUMENT...]]",
	.examples = "  hwtally freq\n"
		    "  hwtally freq -- ./benchmark\n"
		    "  hwtally freq -C 0-3 -I 100 --interval-count 20 --format csv\n"
		    "  hwtally freq --per-socket -I 10000 --format jsonl -o freq-%h.jsonl --append\n",
	.run = freq_main,
};
