/* SPDX-License-Identifier: MIT */
/* hwtally trace, and the options of "trace merge" and "trace report". cli/trace does the work. */
#include "commands/trace/trace.h"

#include <math.h>
#include <string.h>

#include "base/cpuset.h"
#include "base/number.h"
#include "output.h"
#include "trace/report.h"

static int set_bound(void *field, const char *value)
{
	struct stream_bound *bound = field;

	bound->given = true;
	bound->from_start = number_parse_u64(value, 10, &bound->value) != 0;
	if (bound->from_start && number_parse_duration(value, 0, &bound->value))
		return error_set(EINVAL,
				 "expected a timestamp, or a time since the start such as 1.5s or "
				 "20ms, not '%s'",
				 value);
	return 0;
}

static int set_rate(void *field, const char *value)
{
	static const char *const units[][2] = {
		{ "", "Hz" }, { "k", "kHz" }, { "M", "MHz" }, { "G", "GHz" }
	};
	const char *unit = value;
	uint64_t *hz = field;
	double number = 0;

	*hz = 0;
	if (!number_scan_double(&unit, &number))
		unit += strspn(unit, " ");
	for (size_t i = 0; i < ARRAY_SIZE(units) && number > 0 && number < 0x1p64; i++) {
		if (!strcasecmp(unit, units[i][0]) || !strcasecmp(unit, units[i][1]))
			*hz = (uint64_t)(number + 0.5);
		number *= 1000;
	}
	/* "2.5" is gigahertz without their unit, and never a rate. */
	if (!*hz || (*hz < 1000 && strchr(value, '.')))
		return error_set(EINVAL, "expected a rate such as 2500000000 or 2.5GHz, not '%s'",
				 value);
	return 0;
}

/* In the order of enum decode. */
static const char *decode_name(size_t position)
{
	static const char *const names[] = { "migration", "number", "counter", "raw" };

	return position < ARRAY_SIZE(names) ? names[position] : NULL;
}

static int set_decode(void *field, const char *value)
{
	size_t position = 0;

	while (strcmp(value, decode_name(position)) != 0)
		position++;
	*(enum decode *)field = (enum decode)(DECODE_MIGRATION + position);
	return 0;
}

#define STREAM_FIELD(name) offsetof(struct stream_settings, name)

static const struct option input_options[] = {
	{ "path", 0, "DIR", "read DIR, as an operand does (default: .cfadata)", option_add_text,
	  STREAM_FIELD(paths) },
	{ "decode", 0, "MODE",
	  "what values mean (default: migration for stat arrays, raw for trace points)", set_decode,
	  STREAM_FIELD(decode), decode_name },
	{ "from", 0, "TIME",
	  "leave out what is before TIME: a timestamp, or a time since the start such as 1.5s or "
	  "20ms",
	  set_bound, STREAM_FIELD(from) },
	{ "to", 0, "TIME", "leave out what is after TIME", set_bound, STREAM_FIELD(to) },
	{ "series", 0, "NAMES",
	  "keep only these series, or stat arrays by name or id; commas and globs work",
	  option_add_names, STREAM_FIELD(series) },
	{ "tsc-hz", 0, "RATE", "the rate of stat arrays' ticks, as in 2.5GHz", set_rate,
	  STREAM_FIELD(tsc_hz) },
	{ "verbose", 'v', NULL, "name each file that is read", option_set_flag,
	  STREAM_FIELD(verbose) },
	{ 0 },
};

/* As in Cforall's process_stat_array.py. */
static const struct option out_option[] = {
	{ "out", 0, "FILE", "the same as -o", option_set_text, STREAM_FIELD(output.path) },
	{ 0 },
};

static const struct option_group merge_groups[] = {
	{ "Input", input_options, 0 },
	{ "Output", trace_point_output_options, STREAM_FIELD(output) },
	{ NULL, out_option, 0 },
	{ 0 },
};

static int export(struct point_stream *stream)
{
	if (output_is_format(&stream->settings->output, "cfa"))
		return export_cfa(stream);
	if (output_is_format(&stream->settings->output, "chrome"))
		return export_chrome(stream);
	return export_rows(stream);
}

static int run_merge(char **argv)
{
	struct stream_settings settings = { .output.format = "cfa" };
	int result = command_parse(&trace_merge_command, argv, &settings);
	int status = result < 0 ? command_fail(STATUS_ERROR) : STATUS_DONE;
	struct point_stream stream;

	if (!result)
		status = stream_close(&stream, stream_open(&stream, &settings, "trace merge", argv)
						       ?: export(&stream));
	vec_free(&settings.paths);
	option_names_free(&settings.series);
	return status;
}

const struct command trace_merge_command = {
	.syntax = { .command = "trace merge", .groups = merge_groups },
	.summary = "Merge stat arrays and recordings into one stream in time order",
	.operands = "[PATH...]",
	.examples = "  hwtally trace merge --path .cfadata --out merged.json   # --format cfa\n"
		    "  hwtally trace merge --format chrome -o run.json run.hwt\n"
		    "  hwtally trace merge --format csv --decode counter --tsc-hz 2.5GHz --to 1s\n",
	.run = run_merge,
};

static int set_bin(void *field, const char *value)
{
	struct bin_width *bin = field;
	const char *rest = value;
	uint64_t ns;

	*bin = (struct bin_width){ 0 };
	if (!number_scan_u64(&rest, 10, &bin->ticks) && bin->ticks && !strcmp(rest, "ticks"))
		return 0;
	bin->ticks = 0;
	if (number_parse_duration(value, NS_PER_MS, &ns) || !ns)
		return error_set(
			EINVAL,
			"expected milliseconds, or a width such as 50us, 2s or 5000ticks, not '%s'",
			value);
	bin->ms = (double)ns / (double)NS_PER_MS;
	return 0;
}

static int set_up_to(int *field, const char *value, int most)
{
	if (number_parse_int(value, 1, most, field))
		return error_set(EINVAL, "expected a number from 1 to %d, not '%s'", most, value);
	return 0;
}

static int set_value_bins(void *field, const char *value)
{
	return set_up_to(field, value, MOST_VALUE_BINS);
}

static int set_cpu_count(void *field, const char *value)
{
	return set_up_to(field, value, CPUSET_HIGHEST_CPU + 1);
}

static int set_edges(void *field, const char *value)
{
	edge_vec *edges = field;
	const char *rest = value;
	double edge;

	edges->count = 0;
	for (;;) {
		rest += strspn(rest, " ");
		if (edges->count > MOST_VALUE_BINS || number_scan_double(&rest, &edge) ||
		    fabs(edge) > 0x1p63 || (edges->count && edge <= *vec_last(edges)))
			break;
		if (vec_push(edges, edge))
			return -ENOMEM;
		if (!*rest && edges->count > 1)
			return 0;
		if (*rest++ != ',')
			break;
	}
	return error_set(
		EINVAL,
		"expected 2 to %d ascending numbers of 64 bits, as in 0,10,100, not '%.60s'",
		MOST_VALUE_BINS + 1, value);
}

static bool scan_percent(const char **cursor, uint32_t *ppm)
{
	double percent;

	if (number_scan_double(cursor, &percent) || percent < 0 || percent > 100)
		return false;
	*cursor += **cursor == '%';
	*ppm = (uint32_t)(percent * PPM_PER_PERCENT + 0.5);
	return true;
}

static int set_trim(void *field, const char *value)
{
	struct trim *trim = field;
	const char *rest = value;
	bool is_valid = scan_percent(&rest, &trim->low_ppm);

	trim->high_ppm = trim->low_ppm;
	if (is_valid && *rest == ',') {
		rest++;
		is_valid = scan_percent(&rest, &trim->high_ppm);
	}
	if (!is_valid || *rest || trim->low_ppm + trim->high_ppm >= 100 * PPM_PER_PERCENT)
		return error_set(EINVAL,
				 "expected percentages that leave something, as in 1 for both ends "
				 "or 0,5 for the top alone, not '%s'",
				 value);
	return 0;
}

#define FIELD(name) offsetof(struct analysis_settings, name)

static const struct option thread_options[] = {
	{ "pid", 'p', "PIDS", "keep the threads of these processes", option_add_ids, FIELD(pids) },
	{ "tid", 't', "TIDS", "keep these threads", option_add_ids, FIELD(tids) },
	{ "comm", 0, "NAMES", "keep the threads with these names; commas and globs work",
	  option_add_text, FIELD(comms) },
	{ 0 },
};

static const struct option view_options[] = {
	{ "bin", 0, "MS", "the width of a bin of time (default: 100), or ticks as in 5000ticks",
	  set_bin, FIELD(bin) },
	{ "top", 0, "N", "draw the N threads that migrate or run most (default: 10)",
	  option_set_positive, FIELD(top) },
	{ "sysfs", 0, "DIR",
	  "take the CPUs' cores, packages and nodes from DIR; /sys is this machine",
	  option_set_text, FIELD(sysfs) },
	{ "cpu-count", 0, "N",
	  "CPU numbers from N up are impossible (default: by the topology, or else 8192)",
	  set_cpu_count, FIELD(cpu_count) },
	{ 0 },
};

static const struct option histogram_options[] = {
	{ "bins", 0, "N", "the number of bins (default: 50)", set_value_bins, FIELD(value_bins) },
	{ "edges", 0, "LIST", "the bins' edges, as in 0,10,100", set_edges, FIELD(edges) },
	{ "trim", 0, "PERCENT", "leave out this share at each end, or LOW,HIGH", set_trim,
	  FIELD(trim) },
	{ "density", 0, NULL, "draw densities in place of counts", option_set_flag,
	  FIELD(density) },
	{ "log", 0, NULL, "put the values on a logarithmic scale", option_set_flag, FIELD(log) },
	{ "log-counts", 0, NULL, "put the counts on a logarithmic scale, in heat maps too",
	  option_set_flag, FIELD(log_counts) },
	{ 0 },
};

static const struct option_group report_groups[] = {
	{ "Input", input_options, FIELD(stream) },
	{ "Threads", thread_options, 0 },
	{ "Views", view_options, 0 },
	{ "Histograms", histogram_options, 0 },
	{ "Output", trace_report_output_options, FIELD(stream.output) },
	{ NULL, out_option, FIELD(stream) },
	{ 0 },
};

static int check_report(const struct analysis_settings *settings)
{
	const struct hwt_writer_options *output = &settings->stream.output;
	const edge_vec *edges = &settings->edges;

	if (edges->count &&
	    (settings->value_bins || settings->trim.low_ppm || settings->trim.high_ppm))
		return error_set(EINVAL, "--edges fixes the bins and their range; drop %s",
				 settings->value_bins ? "--bins" : "--trim");
	if (edges->count && settings->log && edges->items[0] <= 0)
		return error_set(EINVAL, "--log has no place for 0 or less; start --edges above 0");
	if (output->flags & HWT_WRITER_APPEND &&
	    (output_is_format(output, "svg") || output_is_format(output, "html")))
		return error_set(EINVAL, "a picture cannot be added to a file; drop --append");
	return 0;
}

static int run_report(char **argv)
{
	struct analysis_settings settings = { .stream.spans_sleeps = true };
	int result =
		command_parse(&trace_report_command, argv, &settings) ?: check_report(&settings);
	int status = result < 0 ? command_fail(STATUS_ERROR) : STATUS_DONE;
	struct point_stream stream;

	if (!result) {
		result = stream_open(&stream, &settings.stream, "trace report", argv);
		status = stream_close(&stream, result ?: trace_report(&stream, &settings, argv));
	}
	vec_free(&settings.stream.paths);
	option_names_free(&settings.stream.series);
	vec_free(&settings.pids);
	vec_free(&settings.tids);
	vec_free(&settings.comms);
	vec_free(&settings.edges);
	return status;
}

const struct command trace_report_command = {
	.syntax = { .command = "trace report", .groups = report_groups },
	.summary = "Draw the timeline, migrations, histograms and counters of a trace",
	.operands = "[PATH...]",
	.examples = "  hwtally trace report --bin 10 --comm 'worker*' run.hwt\n"
		    "  hwtally trace report --format html -o run.html run.hwt\n"
		    "  hwtally trace report --decode number --log --trim 0,0.1 .cfadata\n",
	.run = run_report,
};

static const struct command *const commands[] = {
	&trace_record_command,
	&trace_merge_command,
	&trace_report_command,
};

static int run(char **argv)
{
	return command_dispatch(&trace_command, argv);
}

const struct command trace_command = {
	.syntax = { .command = "trace" },
	.summary = "Record, merge and draw timestamped traces",
	.examples = "  hwtally trace record -o run.hwt -- make -j8\n"
		    "  hwtally trace report run.hwt\n"
		    "  hwtally trace merge --format chrome -o run.json run.hwt\n",
	.run = run,
	.commands = commands,
	.command_count = ARRAY_SIZE(commands),
};
