/* SPDX-License-Identifier: MIT */
/* What is inferred from names and units: for perf's files, and for records without a `kind`. */
#include "base/match.h"
#include "base/number.h"
#include "event/generic.h"
#include "frame/sensor.h"
#include "saved/reader.h"

/* What a name implies, kept as its number in the reader's texts. The role is in the low byte. */
enum name_trait {
	NAME_ROLE = 0xff,
	NAME_IS_EXAMINED = 1 << 8,
	NAME_IS_SENSOR = 1 << 9,
	NAME_IS_LEVEL = 1 << 10,
	NAME_IS_CLOCK = 1 << 11,
	/* What the last value showed, for readings that have none. */
	NAME_WAS_LEVEL = 1 << 12,
	NAME_WAS_METRIC = 1 << 13,
};

/* It may have modifiers: "cycles:u". */
static bool find_generic(const char *name, struct generic_event *event, bool *is_raw)
{
	const size_t length = strcspn(name, ":");
	char bare[GENERIC_NAME_SIZE] = { 0 };

	if (length >= sizeof(bare))
		return false;
	*is_raw = generic_is_raw(memcpy(bare, name, length)) && strpbrk(bare, "0123456789");
	return generic_find(bare, event);
}

bool guess_is_event(const char *name)
{
	struct generic_event event;
	bool is_raw = false;
	const char *slash = strchr(name, '/');
	const char *last = strrchr(name, '/');

	if (slash && slash > name && last > slash + 1 && strchr(slash + 1, '/') == last)
		return !last[1 + strspn(last + 1, "ukhGHpPDSW")];
	return find_generic(name, &event, &is_raw) || is_raw;
}

/* The only event of a mesh's debug and trace controller, which is node type 3, is its clock. */
static bool is_mesh_clock(const char *name)
{
	const char *term = strstr(name, "type=");
	uint64_t type;

	if (strstr(name, "dtc_cycles"))
		return true;
	if (!term || !match_has_prefix(name, "arm_cmn") || !strchr("/,", term[-1]))
		return false;
	term += strlen("type=");
	return !number_scan_u64(&term, NUMBER_DECIMAL_OR_HEX, &type) && type == 3;
}

static size_t examine_name(const char *name)
{
	const enum sensor_id sensor = sensor_find(name);
	struct generic_event event;
	bool is_raw;
	const enum role role =
		find_generic(name, &event, &is_raw) ? generic_role(&event) : ROLE_NONE;
	size_t traits = NAME_IS_EXAMINED | role;

	if (sensor != SENSOR_COUNT)
		traits |= NAME_IS_SENSOR;
	if (sensor != SENSOR_COUNT && sensor_reading(sensor, NULL).kind == HWT_READING_LEVEL)
		traits |= NAME_IS_LEVEL;
	if (!strcmp(name, "peak_memory") || strstr(name, "llc_occupancy"))
		traits |= NAME_IS_LEVEL;
	if (role == ROLE_WALL_TIME || is_mesh_clock(name))
		traits |= NAME_IS_CLOCK;
	return traits;
}

static enum role guess_role(const struct hwt_reading *reading, size_t traits)
{
	const enum role role = (enum role)(traits & NAME_ROLE);

	if (traits & NAME_WAS_METRIC || match_equal(reading->source, "metric"))
		return ROLE_METRIC;
	if (match_equal(reading->source, "region") &&
	    labels_have(&reading->labels, HWT_LABEL_REGION))
		return ROLE_REGION;
	/* A counter may be given a sensor's name, but has a raw count, and no source. */
	if (traits & NAME_IS_SENSOR && !reading->has_count &&
	    (reading->source || !reading_has_value(reading)))
		return ROLE_SENSOR;
	if (role == ROLE_CPU_TIME || match_equal(reading->derived.unit, "CPUs utilized"))
		return strcmp(reading->unit, "ns") != 0 ? ROLE_NONE : ROLE_CPU_TIME;
	return role;
}

static enum hwt_reading_kind guess_kind(const struct hwt_reader *reader,
					const struct hwt_reading *reading, size_t traits)
{
	if (reading->role == ROLE_METRIC || match_equal(reader->meta.command, "bench"))
		return HWT_READING_RATIO;
	if (reading->role == ROLE_REGION)
		return HWT_READING_COUNT;
	if (reading->kind == HWT_READING_LEVEL || traits & NAME_WAS_LEVEL ||
	    (traits & NAME_IS_LEVEL &&
	     (!(traits & NAME_IS_SENSOR) || reading->role == ROLE_SENSOR)) ||
	    (reader->span.is_perf && *reading->unit &&
	     match_list("%,MHz,W,C,'C,V,A,rpm", reading->unit, false)))
		return HWT_READING_LEVEL;
	return traits & NAME_IS_CLOCK ? HWT_READING_CLOCK : HWT_READING_COUNT;
}

void guess_role_and_kind(struct hwt_reader *reader, struct hwt_reading *reading)
{
	struct strmap_entry *name = strmap_add(&reader->texts, reading->name);
	const char *derived = reading->derived.unit;

	if (!name)
		return;
	if (!name->number)
		name->number = examine_name(name->key);
	if (reading_has_value(reading))
		name->number &= ~(size_t)(NAME_WAS_LEVEL | NAME_WAS_METRIC);
	reading->derived.is_percent =
		derived && (strstr(derived, "of all ") || strstr(derived, " idle"));
	reading->role = guess_role(reading, name->number);
	reading->kind = guess_kind(reader, reading, name->number);
	name->number |= reading->kind == HWT_READING_LEVEL ? NAME_WAS_LEVEL : 0;
	name->number |= reading->role == ROLE_METRIC ? NAME_WAS_METRIC : 0;
}

const char *guess_other_format(const char *line)
{
	/* A line of the format has both texts. */
	static const char *const formats[][3] = {
		{ "Counts for ", ":", "hwtally's table for people" },
		{ "\"record\":", "", "JSON that is not one record to a line" },
		{ "# TYPE ", "", "Prometheus's text format" },
		{ "PERFILE2", "", "a perf.data file" },
		{ "# Samples: ", " of event", "perf report's output" },
		{ " cycles", "([kernel.kallsyms])", "perf script's output" },
		{ " cpu-clock", "+0x", "perf script's output" },
		{ "#           time ", "%  ", "perf stat's table of --metric-only" },
		{ "Avg_MHz", "Bzy_MHz", "turbostat's output" },
		{ "command,mean,stddev", "", "hyperfine's CSV" },
		{ "Time (mean ", "", "hyperfine's output" },
		{ "\"mhz_per_cpu\":", "", "Google Benchmark's JSON" },
		{ "name,iterations,real_time", "", "Google Benchmark's CSV" },
		{ "Run on (", " CPU", "Google Benchmark's output" },
		{ "EVENTSET", "", "a LIKWID performance group" },
		{ "Event", "HWThread", "likwid-perfctr's output" },
		{ "CPU name:", "", "likwid-perfctr's output" },
		{ "IPC", "L3MISS", "Intel PCM's output" },
		{ "%nice", "%iowait", "the output of sar, mpstat or iostat" },
		{ "procs ", "-memory-", "vmstat's output" },
		{ "elapsed ", "maxresident)", "GNU time's output" },
		{ "Command being timed:", "", "GNU time's output" },
		{ "\x1f\x8b", "", "compressed with gzip" },
		{ "PK\x03\x04", "", "a zip archive or a spreadsheet's own file" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (strstr(line, formats[i][0]) && strstr(line, formats[i][1]))
			return formats[i][2];
	}
	return NULL;
}
