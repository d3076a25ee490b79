/* SPDX-License-Identifier: MIT */
#include "commands/trace/report/settings.h"

#include <math.h>
#include <string.h>

#include "base/cpuset.h"
#include "base/number.h"

static int set_format(void *field, const char *value)
{
	static const char *const names[] = {
		[REPORT_TABLE] = "table", [REPORT_SVG] = "svg",	    [REPORT_HTML] = "html",
		[REPORT_CSV] = "csv",	  [REPORT_JSONL] = "jsonl",
	};

	for (enum report_format format = 0; format < ARRAY_SIZE(names); format++) {
		if (!strcmp(value, names[format])) {
			*(enum report_format *)field = format;
			return 0;
		}
	}
	return error_set(EINVAL, "expected table, svg, html, csv or jsonl, not '%s'", value);
}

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
	bool is_sound = scan_percent(&rest, &trim->low_ppm);

	trim->high_ppm = trim->low_ppm;
	if (is_sound && *rest == ',') {
		rest++;
		is_sound = scan_percent(&rest, &trim->high_ppm);
	}
	if (!is_sound || *rest || trim->low_ppm + trim->high_ppm >= 100 * PPM_PER_PERCENT)
		return error_set(EINVAL,
				 "expected percentages that leave something, as in 1 for both ends "
				 "or 0,5 for the top alone, not '%s'",
				 value);
	return 0;
}

#define FIELD(name) offsetof(struct report_settings, name)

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

static const struct option output_options[] = {
	{ "format", 0, "FORMAT", "table, svg or html to draw; csv or jsonl for the numbers",
	  set_format, FIELD(format) },
	{ "output", 'o', "FILE", "write to FILE; %h, %p and %r are the host, pid and MPI rank",
	  option_set_text, FIELD(path) },
	{ "out", 0, "FILE", NULL, option_set_text, FIELD(path) },
	{ "append", 0, NULL, "add to FILE instead of replacing it", option_set_flag,
	  FIELD(append) },
	{ 0 },
};

const struct option_group report_option_groups[] = {
	{ "Input", stream_option_table, FIELD(stream) },
	{ "Threads", thread_options, 0 },
	{ "Views", view_options, 0 },
	{ "Histograms", histogram_options, 0 },
	{ "Output", output_options, 0 },
	{ 0 },
};

int report_settings_check(const struct report_settings *settings)
{
	const edge_vec *edges = &settings->edges;

	if (edges->count &&
	    (settings->value_bins || settings->trim.low_ppm || settings->trim.high_ppm))
		return error_set(EINVAL, "--edges fixes the bins and their range; drop %s",
				 settings->value_bins ? "--bins" : "--trim");
	if (edges->count && settings->log && edges->items[0] <= 0)
		return error_set(EINVAL, "--log has no place for 0 or less; start --edges above 0");
	if (settings->append && (settings->format == REPORT_SVG || settings->format == REPORT_HTML))
		return error_set(EINVAL, "a picture cannot be added to a file; drop --append");
	return 0;
}

void report_settings_free(struct report_settings *settings)
{
	stream_settings_free(&settings->stream);
	vec_free(&settings->pids);
	vec_free(&settings->tids);
	vec_free(&settings->comms);
	vec_free(&settings->edges);
}
