/* SPDX-License-Identifier: MIT */
/* hwtally stat: counts events for a command, processes, threads, cgroups or CPUs. */
#include <limits.h>
#include <string.h>

#include "base/number.h"
#include "commands/stat/stat.h"
#include "output.h"

#define FIELD(name) offsetof(struct stat_settings, name)

/* As in perf, 0 is the same as leaving the option out. */
static int set_ms_or_none(void *field, const char *value)
{
	uint64_t ns;

	*(int *)field = 0;
	return !number_parse_duration(value, NS_PER_MS, &ns) && !ns ? 0
								    : option_set_ms(field, value);
}

static int set_delay(void *field, const char *value)
{
	if (!number_parse_int(value, DELAY_UNTIL_ENABLED, 0, field))
		return 0;
	if (*value == '-')
		return error_set(EINVAL, "expected milliseconds, or -1 to await 'enable', not '%s'",
				 value);
	return set_ms_or_none(field, value);
}

static int set_chunk(void *field, const char *value)
{
	*(int *)field = CHUNK_AUTO;
	if (strcmp(value, "auto") != 0 && number_parse_int(value, 1, INT_MAX, field))
		return error_set(EINVAL, "expected a number of events, or 'auto', not '%s'", value);
	return 0;
}

static int set_separator(void *field, const char *value)
{
	if (!*value)
		return error_set(EINVAL, "the separator is empty; give one, as in -x,");
	return option_set_text(field, strcmp(value, "\\t") ? value : "\t");
}

/* For an option of perf's that asks for what is always done here. */
static int accept_default(void *field UNUSED, const char *value UNUSED)
{
	return 0;
}

static int set_freq(void *field, const char *value UNUSED)
{
	return *(const char **)field ? 0 : option_set_text(field, "auto");
}

static int clear_plain_digits(void *field, const char *value UNUSED)
{
	*(uint64_t *)field &= ~(uint64_t)HWT_WRITER_PLAIN_DIGITS;
	return 0;
}

static int add_filter(void *field, const char *value)
{
	struct event_options *options = field;

	if (!options->events.count)
		return error_set(EINVAL,
				 "it is for the tracepoints of the -e before it; put one there");
	return vec_push(&options->filters,
			(struct event_filter){ options->events.count - 1, value });
}

#define ROWS_SETTER(name, kind)                                \
	static int name(void *field, const char *value UNUSED) \
	{                                                      \
		*(enum stat_rows *)field = ROWS_PER_##kind;    \
		return 0;                                      \
	}

ROWS_SETTER(set_per_cpu, CPU)
ROWS_SETTER(set_per_core, CORE)
ROWS_SETTER(set_per_cluster, CLUSTER)
ROWS_SETTER(set_per_die, DIE)
ROWS_SETTER(set_per_socket, SOCKET)
ROWS_SETTER(set_per_node, NODE)
ROWS_SETTER(set_per_thread, THREAD)

static int set_per_cache(void *field, const char *value)
{
	struct stat_settings *settings = field;
	int level = 0;

	if (value &&
	    ((*value != 'L' && *value != 'l') || number_parse_int(value + 1, 1, 9, &level)))
		return error_set(EINVAL, "expected a level such as L2 or L3, not '%s'", value);
	settings->rows = ROWS_PER_CACHE;
	settings->counters.cache_level = (uint64_t)level;
	return 0;
}

OPTION_FLAG_SETTER(set_no_scale, HWT_COUNTERS_NO_SCALE)
OPTION_FLAG_SETTER(set_ungrouped_metrics, HWT_EVENTS_UNGROUPED_METRICS)
OPTION_FLAG_SETTER(set_clear, HWT_WRITER_CLEAR)
OPTION_FLAG_SETTER(set_plain_digits, HWT_WRITER_PLAIN_DIGITS)
OPTION_FLAG_SETTER(set_no_csv_summary, HWT_WRITER_NO_CSV_SUMMARY)
OPTION_FLAG_SETTER(set_hide_inputs, HWT_EVENTS_HIDE_INPUTS)
OPTION_FLAG_SETTER(set_keep_going, HWT_EVENTS_KEEP_GOING)
OPTION_FLAG_SETTER(set_simulate, HWT_EVENTS_SIMULATE)
OPTION_FLAG_SETTER(set_no_inherit, HWT_COUNTERS_NO_INHERIT)
OPTION_FLAG_SETTER(set_per_pmu, HWT_BY(HWT_LABEL_PMU))

static const struct option event_options[] = {
	{ "event", 'e', "EVENTS", "count these; @FILE reads one from each line, @- standard input",
	  option_add_text, FIELD(events.events) },
	{ "pfm-events", 0, "EVENTS", NULL, option_add_text, FIELD(events.events) },
	{ "metrics", 'M', "METRICS", "compute these metrics or groups; @FILE takes all in FILE",
	  option_add_text, FIELD(events.metrics) },
	{ "metric-file", 0, "FILE", "let -M choose among the metrics that FILE defines",
	  option_add_text, FIELD(events.metric_files) },
	{ "metric-only", 0, NULL,
	  "leave out the events that only the metrics need; in perf's table, give each metric a "
	  "column",
	  set_hide_inputs, FIELD(event_flags) },
	{ "topdown", 0, NULL, "the same as -M TopdownL1", option_set_flag, FIELD(topdown) },
	{ "td-level", 0, "N", "add the top-down tree down to level N; see 'hwtally topdown'",
	  option_set_natural, FIELD(tree_level) },
	{ "freq", 0, NULL, "add the CPUs' frequency, load, power and temperature", set_freq,
	  FIELD(freq_source) },
	{ "freq-source", 0, "SOURCE", "the same, from this source", option_set_text,
	  FIELD(freq_source), option_freq_source },
	{ "regions", 0, NULL, "add the regions that the command marks with hwt_region_begin()",
	  option_set_flag, FIELD(regions) },
	{ "simulate", 0, NULL,
	  "count instructions, or with -e also branches, loads and stores, on a simulated CPU",
	  set_simulate, FIELD(event_flags) },
	{ "keep-going", 0, NULL, "give a bad event an empty row, and count the rest",
	  set_keep_going, FIELD(event_flags) },
	{ "detailed", 'd', NULL, "add cache events; -dd and -ddd add more", option_count,
	  FIELD(detail) },
	{ "null", 'n', NULL, "count nothing, and only take the time", option_set_flag,
	  FIELD(no_events) },
	{ "no-scale", 0, NULL, "do not extrapolate multiplexed counts, which are then partial",
	  set_no_scale, FIELD(counters.flags) },
	{ "filter", 0, "FILTER",
	  "count only the hits of the last -e's tracepoints that match, as in 'fd == 1'",
	  add_filter, FIELD(events) },
	{ "group", 'g', NULL, "count all the events as one group", option_set_flag,
	  FIELD(one_group) },
	{ "metric-no-group", 0, NULL, "do not group the events of a metric", set_ungrouped_metrics,
	  FIELD(event_flags) },
	{ "metric-no-merge", 0, NULL, NULL, accept_default, 0 },
	{ "metric-no-threshold", 0, NULL, NULL, accept_default, 0 },
	{ "cputype", 0, "KIND",
	  "on a hybrid chip, count on this kind of core alone, such as core or atom",
	  option_set_text, FIELD(machine.cputype) },
	{ 0 },
};

const struct option stat_mode_options[] = {
	{ "all-user", 0, NULL, "count user mode only", option_set_flag, FIELD(all_user) },
	{ "all-kernel", 0, NULL, "count kernel mode only", option_set_flag, FIELD(all_kernel) },
	{ "strict", 0, NULL, "fail if any reading is missing", option_set_flag,
	  FIELD(measurement.strict) },
	{ 0 },
};

const struct option stat_sharing_options[] = {
	{ "chunk", 0, "N|auto", "count N events at a time, or as many as fit, in turns", set_chunk,
	  FIELD(chunk) },
	{ "chunk-time", 0, "MS",
	  "the length of a turn; by default 10, in topdown 4, or what suits -I", option_set_ms,
	  FIELD(counters.turn_ms) },
	{ "no-multiplex", 0, NULL, "run the command once for each set of events that fits",
	  option_set_flag, FIELD(no_multiplex) },
	{ "dry-run", 0, NULL, "write the plan of groups, and open nothing", option_set_flag,
	  FIELD(dry_run) },
	{ 0 },
};

const struct option stat_target_options[] = {
	{ "pid", 'p', "PIDS", "these processes, with all their threads", option_add_ids,
	  FIELD(pids) },
	{ "tid", 't', "TIDS", "these threads", option_add_ids, FIELD(tids) },
	{ "name", 0, "NAMES", "every process of these programs, now or later", option_add_programs,
	  FIELD(programs) },
	{ "all-cpus", 'a', NULL, "all CPUs; the default without a command", option_set_flag,
	  FIELD(all_cpus) },
	{ "cpu", 'C', "CPUS", "these CPUs, such as 0,4-7", option_set_text, FIELD(counters.cpus) },
	{ "cgroup", 'G', "NAMES", "a cgroup for all events, or one for each event in turn",
	  option_add_names, FIELD(cgroups) },
	{ "for-each-cgroup", 0, "NAMES", "all events in each of these cgroups", option_set_text,
	  FIELD(each_cgroup) },
	{ "no-inherit", 'i', NULL, "leave out new threads and child processes", set_no_inherit,
	  FIELD(counters.flags) },
	{ "every-rank", 0, NULL,
	  "under mpirun or srun, count CPUs, uncore events and --freq in each rank, not in one on "
	  "each host",
	  option_set_flag, FIELD(every_rank) },
	{ 0 },
};

const struct option stat_row_options[] = {
	{ "no-aggr", 'A', NULL, "a row for each CPU", set_per_cpu, FIELD(rows) },
	{ "per-core", 0, NULL, "a row for each core", set_per_core, FIELD(rows) },
	{ "per-cluster", 0, NULL, "a row for each cluster of cores", set_per_cluster, FIELD(rows) },
	{ "per-cache", 0, "[=LEVEL]",
	  "a row for each last-level cache, or each of a level such as L2", set_per_cache, 0 },
	{ "per-die", 0, NULL, "a row for each die", set_per_die, FIELD(rows) },
	{ "per-socket", 0, NULL, "a row for each package", set_per_socket, FIELD(rows) },
	{ "per-node", 0, NULL, "a row for each NUMA node", set_per_node, FIELD(rows) },
	{ "per-thread", 0, NULL, "a row for each thread", set_per_thread, FIELD(rows) },
	{ "per-process", 0, NULL, "a row for each process; the default with --name",
	  option_set_flag, FIELD(per_process) },
	{ "sort", 0, "KEY", "order those by an event or metric, pid, tid or comm", option_set_text,
	  FIELD(output.sort_key) },
	{ "no-merge", 0, NULL, "a row for each PMU", set_per_pmu, FIELD(counters.split) },
	{ "hybrid-merge", 0, NULL, NULL, option_set_flag, FIELD(hybrid_merge) },
	{ 0 },
};

const struct option stat_time_options[] = {
	{ "interval-print", 'I', "MS", "print the counts of every MS milliseconds", set_ms_or_none,
	  FIELD(measurement.interval_ms) },
	{ "interval-count", 0, "N", "stop counting after N intervals", option_set_natural,
	  FIELD(measurement.interval_count) },
	{ "summary", 0, NULL, "print the total after the intervals", option_set_flag,
	  FIELD(measurement.summary) },
	{ "timeout", 0, "MS", "end the count, and the command, after MS milliseconds",
	  set_ms_or_none, FIELD(measurement.timeout_ms) },
	{ "delay", 'D', "MS", "start counting after MS milliseconds; -1 waits for 'enable'",
	  set_delay, FIELD(delay_ms) },
	{ "repeat", 'r', "N", "print the mean of N runs; 0 prints each run until interrupted",
	  option_set_natural, FIELD(repeat) },
	{ "control", 0, "CHANNEL",
	  "obey enable, disable, ping, query [NAME] and stop from fifo:CTL[,ACK] or fd:CTL[,ACK]",
	  option_set_text, FIELD(control) },
	{ "pre", 0, "COMMAND", "run this shell command before each run", option_set_text,
	  FIELD(pre) },
	{ "post", 0, "COMMAND", "run this shell command after each run", option_set_text,
	  FIELD(post) },
	{ "sync", 'S', NULL, "flush the file systems before each run", option_set_flag,
	  FIELD(sync) },
	{ 0 },
};

static const struct option layout_options[] = {
	{ "log-fd", 0, "FD", "write to this descriptor", option_set_natural, FIELD(log_fd) },
	{ "field-separator", 'x', "SEP", "write perf's CSV layout", set_separator,
	  FIELD(output.separator) },
	{ "json-output", 'j', NULL, "write perf's JSON layout", option_set_flag, FIELD(perf_json) },
	{ "no-csv-summary", 0, NULL, "with -x, leave out the word 'summary'", set_no_csv_summary,
	  FIELD(output.flags) },
	{ "big-num", 'B', NULL, "group the table's digits in thousands; the default",
	  clear_plain_digits, FIELD(output.flags) },
	{ "no-big-num", 0, NULL, "do not group digits", set_plain_digits, FIELD(output.flags) },
	{ "table", 0, NULL, "with -r, show each run too", option_set_flag, FIELD(shows_runs) },
	{ "interval-clear", 0, NULL, "clear the terminal before each interval", set_clear,
	  FIELD(output.flags) },
	{ "quiet", 'q', NULL, "print no counts", option_set_flag, FIELD(quiet) },
	{ 0 },
};

static const struct option_group option_groups[] = {
	{ "Events", event_options, 0 },
	{ NULL, stat_mode_options, 0 },
	{ "More events than counters; by default the kernel multiplexes them", stat_sharing_options,
	  0 },
	{ "Targets, in place of the command", stat_target_options, 0 },
	{ "Rows", stat_row_options, 0 },
	{ "Time", stat_time_options, 0 },
	{ "Output, to standard error by default", count_output_options, FIELD(output) },
	{ NULL, layout_options, 0 },
	{ NULL, verbose_option_table, FIELD(verbose) },
	{ "Machine", machine_option_table, FIELD(machine) },
	{ 0 },
};

#define NO_BPF "counters are read without BPF, so leave it out"

static const struct lacking_option perf_options[] = {
	{ "bpf-attr-map", 0, NO_BPF },
	{ "bpf-counters", 0, NO_BPF },
	{ "bpf-prog", 'b', "BPF programs cannot be counted; 'bpftool prog profile' does that" },
	{ "iostat", 0, "PCIe ports are not mapped; name the uncore_iio events with -e" },
	{ "percore-show-thread", 0,
	  "it would repeat a core's count for each CPU; use --per-core or -A" },
	{ "record-tpebs", 0, "nothing is sampled; retire latencies come from the vendor's tables" },
	{ "smi-cost", 0, "it changes the whole machine's PMUs; count SMIs with -a -e msr/smi/" },
	{ "transaction", 'T', "run 'hwtally import --fetch', and use -M transaction" },
	{ "" },
};

/* Those of perf 6.1, and then those up to 6.12 and of builds with more libraries. */
static const char perf_names[] =
	"all-cpus all-kernel all-user append cgroup control cpu cputype delay detailed "
	"event field-separator filter for-each-cgroup group hybrid-merge interval-clear "
	"interval-count interval-print iostat json-output log-fd metric-no-group metric-no-merge "
	"metric-only metrics no-aggr no-big-num no-csv-summary no-inherit no-merge no-scale null "
	"output per-core per-die per-node per-socket per-thread percore-show-thread pid post pre "
	"quiet "
	"repeat smi-cost summary sync table td-level tid timeout topdown transaction verbose | "
	"bpf-attr-map bpf-counters bpf-prog metric-no-threshold per-cache per-cluster pfm-events "
	"record-tpebs ";

static const char *word_after_dashes(char **argv)
{
	while (*argv && strcmp(*argv, "--") != 0)
		argv++;
	return *argv ? argv[1] : NULL;
}

static int refuse_subcommand(const char *word)
{
	if (strcmp(word, "record") != 0 && strcmp(word, "report") != 0)
		return 0;
	return error_set(EINVAL,
			 "stat does not have perf's 'stat %s'; save counts with --format jsonl "
			 "-o FILE\nto count a program named %s, put -- before it",
			 word, word);
}

static int read_settings(const struct command *command, char **argv, struct stat_settings *settings)
{
	const char *surely_a_program = word_after_dashes(argv);
	int result = command_parse(command, argv, settings);

	if (!result && argv[0]) {
		settings->measurement.argv = (const char *const *)argv;
		if (!settings->is_topdown && argv[0] != surely_a_program)
			result = refuse_subcommand(argv[0]);
	}
	return result ? result : stat_resolve(settings);
}

int stat_main_as(const struct command *command, bool is_perf, char **argv)
{
	struct stat_settings settings = {
		.is_topdown = command != &stat_command,
		.is_perf = is_perf,
		.tree_level = command != &stat_command ? 0 : NO_TREE,
		.machine.size = sizeof(settings.machine),
		.counters.size = sizeof(settings.counters),
		.output.size = sizeof(settings.output),
		.repeat = 1,
		.log_fd = -1,
	};
	const int result = read_settings(command, argv, &settings);
	int status = STATUS_DONE;

	if (result < 0)
		status = command_fail(STATUS_TOOL_FAILED);
	else if (result != OPTIONS_WANT_HELP)
		status = stat_run(&settings);
	event_options_free(&settings.events);
	text_free(&settings.escaped_path);
	vec_free(&settings.pids);
	vec_free(&settings.tids);
	option_names_free(&settings.programs);
	option_names_free(&settings.cgroups);
	return status;
}

static int stat_main(char **argv)
{
	return stat_main_as(&stat_command, false, argv);
}

const struct command stat_command = {
	.syntax = {
		.command = "stat",
		.groups = option_groups,
		.lacking = perf_options,
		.perf_names = perf_names,
		.operands_end_options = true,
	},
	.summary = "Count events for a command, processes, a program, a cgroup or CPUs",
	.operands = "[--] [COMMAND [ARGUMENT...]]",
	.examples = "  hwtally stat -- make -j8\n"
		    "  hwtally stat -r 10 -e task-clock,page-faults -- ./program\n"
		    "  hwtally stat -p 1234 --per-thread --timeout 5s\n"
		    "  hwtally stat --name chrome --sort task-clock -- ./benchmark\n"
		    "  hwtally stat -a -I 1000 --format jsonl -o counts.jsonl\n",
	.run = stat_main,
};
