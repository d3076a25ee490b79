/* SPDX-License-Identifier: MIT */
/*
 * RAPL: energy and power, through the power PMUs or else through powercap, and the long-term power
 * limit of each powercap zone that has one.
 */
#include <limits.h>
#include <string.h>

#include "base/match.h"
#include "freq/sensor.h"
#include "kernel/files.h"

#define POWERCAP "%s/class/powercap"

enum {
	/* The highest limit that RAPL's registers can express. No zone draws as much. */
	MOST_WATTS = 4096,
	/* No wrap is suspected between samples this close, however small the range. */
	TIMELY_MS = 2000,
	/* How often the hardware updates its counters, and the span in which that is 5 %. */
	UPDATE_MS = 1,
	COARSE_MS = 20,
	COARSE_JOULES = 20, /* the same, for a counter whose unit is a whole joule */
	ZONE_NAME_SIZE = 64,
};

enum {
	DOMAIN_PACKAGE,
	DOMAIN_CORES,
	DOMAIN_UNCORE,
	DOMAIN_DRAM,
	DOMAIN_PSYS, /* the whole platform, which is listed under its first package */
	DOMAIN_COUNT
};

static const struct rapl_domain domains[DOMAIN_COUNT] = {
	[DOMAIN_PACKAGE] = { "package", "package", "energy-pkg" },
	[DOMAIN_CORES] = { "cores", "core", "energy-cores" },
	[DOMAIN_UNCORE] = { "uncore", "uncore", "energy-gpu" },
	[DOMAIN_DRAM] = { "dram", "dram", "energy-ram" },
	[DOMAIN_PSYS] = { "psys", "psys", "energy-psys" },
};

/* Of the CPUs with RAPL, AMD's and Hygon's have an energy counter in each core. */
static bool is_per_core(struct freq_context *context)
{
	return pmu_has_core(&context->machine) && pmu_core_design(&context->machine) != CORE_INTEL;
}

/* powercap's zones */

/* The names are package-N, package-N-die-M, psys and psys-N; and those of subzones, bare. */
static bool read_name(const struct freq_context *context, const char *entry, int length,
		      char name[ZONE_NAME_SIZE], struct sensor_channel *zone)
{
	if (file_read(name, ZONE_NAME_SIZE, POWERCAP "/%.*s/name", context->machine.sysfs, length,
		      entry))
		return false;
	for (zone->domain = domains; zone->domain < domains + DOMAIN_COUNT; zone->domain++) {
		const char *rest;

		if (!match_has_prefix(name, zone->domain->zone))
			continue;
		rest = name + strlen(zone->domain->zone);
		if (place_scan_id(&rest, "-", &zone->place.package))
			place_scan_id(&rest, "-die-", &zone->place.die);
		return !*rest;
	}
	return false;
}

/* That of the first CPU, where the power PMU reads psys too. */
static int first_package(struct freq_context *context)
{
	struct cpu_place place = { 0 };
	const struct cpuset *online;

	if (!topology_online(&context->machine, &online))
		topology_place(&context->machine, online->cpus.items[0], &place);
	return place.package;
}

/* The numbers of intel-rapl:A:B only count zones: the package is in the name of intel-rapl:A. */
static int add_zone(struct freq_context *context, const char *entry, const char *const files[2],
		    channel_vec *zones)
{
	const char *sysfs = context->machine.sysfs;
	const int top_length = (int)(strchrnul(strchr(entry, ':') + 1, ':') - entry);
	struct sensor_channel zone = {
		.source = "powercap",
		.place = { .package = first_package(context), .core = PLACE_WHOLE },
		.scale = 1e-6,
	};
	char top_name[ZONE_NAME_SIZE];
	char name[ZONE_NAME_SIZE];
	const char *label;

	if (!read_name(context, entry, top_length, top_name, &zone) ||
	    (entry[top_length] && !read_name(context, entry, INT_MAX, name, &zone)) ||
	    !place_is_wanted(context, &zone.place))
		return 0;
	if (zone.domain == &domains[DOMAIN_CORES] && is_per_core(context)) {
		log_line(&context->log, "the zone %s covers just one core, and is left out", entry);
		return 0;
	}
	vec_for_each(known, zones) {
		if (known->domain == zone.domain && !place_compare(&known->place, &zone.place))
			return 0;
	}
	zone.file = kept_files_add(&context->files, POWERCAP "/%s/%s", sysfs, entry, files[0]);
	zone.second_file =
		kept_files_add(&context->files, POWERCAP "/%s/%s", sysfs, entry, files[1]);
	/* After a hot-plug, the file must not be mistaken for another package's. */
	label = arena_printf(&context->machine.arena, POWERCAP "/%.*s/name", sysfs, top_length,
			     entry);
	if (!zone.file || !zone.second_file || !label ||
	    kept_file_add_label(zone.file, label, top_name))
		return -ENOMEM;
	return vec_push(zones, zone);
}

/* Appends a channel with these two @files for each zone of the chosen packages. */
static int find_zones(struct freq_context *context, const char *const files[2], channel_vec *zones)
{
	/* The second shows the same counters again, through memory in place of MSRs. */
	static const char *const drivers[] = { "intel-rapl:", "intel-rapl-mmio:" };
	string_vec entries = { 0 };
	int err =
		directory_list(&context->machine.arena, &entries, POWERCAP, context->machine.sysfs);

	for (size_t i = 0; i < ARRAY_SIZE(drivers); i++) {
		vec_for_each(entry, &entries) {
			if (!err && match_has_prefix(*entry, drivers[i]))
				err = add_zone(context, *entry, files, zones);
		}
	}
	vec_free(&entries);
	return err == -ENOMEM ? err : 0;
}

/* Energy and power */

static int add_events(struct freq_context *context, channel_vec *counters, const char *pmu_name,
		      const char *event, const struct rapl_domain *domain)
{
	struct sensor_channel counter = { "perf-power", .domain = domain,
					  .pmu = freq_find_pmu(context, pmu_name) };
	int err = counter.pmu ? pmu_find_alias(counter.pmu, event, &counter.alias) : 0;

	for (size_t i = 0; !err && counter.alias && i < counter.pmu->cpus.cpus.count; i++) {
		/* Each package shows the platform's one counter. */
		if (domain == &domains[DOMAIN_PSYS] && i > 0)
			break;
		counter.scale = counter.alias->scale;
		counter.cpu = counter.pmu->cpus.cpus.items[i];
		err = topology_place(&context->machine, counter.cpu, &counter.place);
		counter.place.core = PLACE_WHOLE;
		if (!err && place_is_wanted(context, &counter.place))
			err = vec_push(counters, counter);
	}
	return err == -ENOMEM ? err : 0;
}

static int find_energy(struct freq_context *context, struct open_sensor *open)
{
	static const char *const files[] = { "energy_uj", "max_energy_range_uj" };
	channel_vec zones = { 0 };
	int err = 0;

	for (size_t i = 0; !err && i < DOMAIN_COUNT; i++)
		err = add_events(context, &open->channels, "power", domains[i].event, &domains[i]);
	if (!err && open->channels.count && is_per_core(context))
		err = add_events(context, &open->channels, "power_core", "energy-core",
				 &domains[DOMAIN_CORES]);
	if (!err)
		err = sensor_open_events(open, context);
	if (!err && !open->perf.counters)
		err = find_zones(context, files, &zones);
	vec_for_each(zone, &zones)
		log_line(&context->log, "energy is read from %s", zone->file->path);
	/* If powercap has no zone, the refused events are kept, so that readings say why. */
	if (zones.count) {
		vec_free(&open->channels);
		open->channels = zones;
	}
	return err;
}

/* With a second to spare, since the counter is not read at the very moment of the clock. */
static double most_joules(uint64_t ns)
{
	return MOST_WATTS * (1 + (double)ns / (double)NS_PER_SECOND);
}

/* A reset looks like a wrap, to the kernel too. It shows as an impossible amount. */
static void add_if_possible(const struct freq_context *context, struct sensor_channel *counter,
			    uint64_t amount, uint64_t ns)
{
	if (context->was_suspended)
		sensor_total_note_loss(&counter->total, CAVEAT_SUSPENDED);
	else if ((double)amount * counter->scale > most_joules(ns))
		sensor_total_note_loss(
			&counter->total,
			(struct caveat){ HWT_STATUS_NOT_COUNTED,
					 "the energy counter was reset, or jumped, in this span" });
	else
		sensor_total_add(&counter->total, amount, ns);
}

static int read_file(struct sensor_channel *counter, uint64_t *value)
{
	const int err = kept_file_read_u64(counter->file, value);

	if (err)
		return err;
	if (!counter->range && !kept_file_read_u64(counter->second_file, &counter->range))
		kept_file_close(counter->second_file);
	return counter->range && *value > counter->range ? -EBADMSG : 0;
}

static struct caveat file_caveat(struct freq_context *context, const struct kept_file *file,
				 int err)
{
	if (err != -EACCES)
		return freq_file_caveat(context, file, err);
	return machine_caveat(
		&context->machine, HWT_STATUS_DENIED,
		"only root may read RAPL's energy; run as root, or run 'sudo chmod a+r "
		"%s/class/powercap/*/energy_uj'",
		context->machine.sysfs);
}

static void poll_file(struct freq_context *context, struct sensor_channel *counter)
{
	struct sensor_total *total = &counter->total;
	struct sensor_step step;
	uint64_t value;
	const int err = read_file(counter, &value);

	if (err) {
		total->outage = file_caveat(context, counter->file, err);
		if (context->was_suspended) {
			sensor_total_note_loss(total, CAVEAT_SUSPENDED);
			total->has_last = false;
		}
		return;
	}
	if (!sensor_total_step(total, value, context->now_ns, &step))
		return;
	if (step.to < step.from && step.from > counter->range) {
		sensor_total_note_loss(
			total, machine_caveat(&context->machine, HWT_STATUS_NOT_COUNTED,
					      "the energy counter fell, and %s does not say where "
					      "it wraps",
					      counter->second_file->path));
		return;
	}
	add_if_possible(context, counter,
			step.to - step.from + (step.to < step.from ? counter->range : 0), step.ns);
	if (counter->range && step.ns > TIMELY_MS * NS_PER_MS &&
	    most_joules(step.ns) >= (double)counter->range * counter->scale)
		sensor_total_add_caveat(
			total, (struct caveat){ HWT_STATUS_PARTIAL,
						"the energy counter went unread for so long "
						"that it may have wrapped unseen; sample it "
						"once a second" });
}

static void poll_energy(struct freq_context *context, struct sensor_channel *counter)
{
	if (counter->file)
		poll_file(context, counter);
	else
		add_if_possible(context, counter, counter->count.raw, counter->count.running_ns);
}

static void read_energy(struct freq_context *context UNUSED, struct sensor_channel *counter,
			enum hwt_span span, struct hwt_reading *joules)
{
	const uint64_t ns = sensor_total_read(&counter->total, span, joules);
	struct hwt_reading *watts = joules + 1;

	watts->elapsed_ns = joules->elapsed_ns;
	reading_degrade(watts, joules->status, joules->reason);
	if (!reading_has_value(joules))
		return;

	/* Dividing by a million is exact where multiplying by a millionth is not. */
	reading_set_value(joules, joules->value / (1 / counter->scale));
	if (ns >= UPDATE_MS * NS_PER_MS)
		reading_set_value(watts, joules->value * (double)NS_PER_SECOND / (double)ns);
	if (ns < COARSE_MS * NS_PER_MS)
		reading_degrade(watts,
				ns < UPDATE_MS * NS_PER_MS ? HWT_STATUS_NOT_COUNTED : HWT_STATUS_OK,
				"RAPL's counters move once a millisecond; measure for longer");
	/* Sapphire Rapids and later servers. A finer counter all but never gives a whole number. */
	else if (counter->domain == &domains[DOMAIN_PSYS] && joules->value > 0 &&
		 joules->value < COARSE_JOULES && joules->value == (int)joules->value)
		reading_degrade(watts, HWT_STATUS_OK,
				"this counter moves in whole joules; measure for longer");
}

const struct sensor energy_sensor = {
	.column = SENSOR_ENERGY,
	.has_rate = true,
	.absence = "there is no power PMU and no RAPL zone in powercap",
	.remedy = "on x86, try 'sudo modprobe -a rapl intel_rapl_msr'",
	.find = find_energy,
	.poll = poll_energy,
	.read = read_energy,
};

/* Power limits, which anyone may read */

static int find_caps(struct freq_context *context, struct open_sensor *open)
{
	static const char *const files[] = { "constraint_0_power_limit_uw", "enabled" };
	const int err = find_zones(context, files, &open->channels);
	size_t kept = 0;

	vec_for_each(cap, &open->channels) {
		uint64_t microwatts;
		const int result = kept_file_read_u64(cap->file, &microwatts);

		if (result != -ENOENT && (result || microwatts))
			open->channels.items[kept++] = *cap;
		else
			kept_file_close(cap->file);
	}
	open->channels.count = kept;
	return err;
}

static void read_cap(struct freq_context *context, struct sensor_channel *cap,
		     enum hwt_span span UNUSED, struct hwt_reading *reading)
{
	uint64_t microwatts;
	uint64_t is_enabled;
	const int err = kept_file_read_u64(cap->file, &microwatts);

	if (err) {
		const struct caveat caveat = freq_file_caveat(context, cap->file, err);

		reading_degrade(reading, caveat.status, caveat.reason);
	} else if (!microwatts) {
		reading_degrade(reading, HWT_STATUS_NOT_COUNTED, "the limit has been lifted");
	} else {
		reading_set_value(reading, (double)microwatts / 1e6);
		if (!kept_file_read_u64(cap->second_file, &is_enabled) && !is_enabled)
			reading->reason = "this limit is set, but not enabled";
	}
}

const struct sensor power_cap_sensor = {
	.column = SENSOR_POWER_CAP,
	.absence = "no RAPL zone in powercap has a limit",
	.remedy = "on Intel, try 'sudo modprobe intel_rapl_msr'",
	.find = find_caps,
	.read = read_cap,
};
