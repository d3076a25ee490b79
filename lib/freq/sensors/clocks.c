/* SPDX-License-Identifier: MIT */
/* The CPUs' base and highest clocks, which are read once, and the clock of Intel's uncore. */
#include "freq/sensor.h"
#include "freq/source.h"
#include "kernel/files.h"

#define UNCORE "%s/devices/system/cpu/intel_uncore_frequency"

enum {
	/* Firmware that does not know a clock gives 0, or a small number in some other unit. */
	LEAST_MHZ = 100,
};

struct clock_file {
	const char *name;
	const char *source;
	double units_per_mhz;
};

static bool is_clock(double mhz)
{
	return mhz >= LEAST_MHZ && mhz <= MOST_MHZ;
}

static bool differs_in_package(const channel_vec *cpus, const struct sensor_channel *cpu)
{
	vec_for_each(other, cpus) {
		if (other->place.package == cpu->place.package && other->mhz != cpu->mhz)
			return true;
	}
	return false;
}

/*
 * CPUs have readings of their own only if those of a package differ, as on a hybrid chip. If they
 * agree, one stands for all, so that a frame costs no more for many.
 */
static void drop_repeats(const struct freq_context *context, channel_vec *cpus)
{
	size_t kept = 0;

	vec_for_each(cpu, cpus)
		cpu->is_listed =
			!(context->flags & HWT_FREQ_NO_CPUS) && differs_in_package(cpus, cpu);
	vec_for_each(cpu, cpus) {
		const struct sensor_channel *last = kept ? &cpus->items[kept - 1] : NULL;

		if (cpu->is_listed || !last || last->place.package != cpu->place.package ||
		    last->mhz != cpu->mhz)
			cpus->items[kept++] = *cpu;
	}
	cpus->count = kept;
}

/* Takes the first of the @files that each CPU has. */
static int find_clocks(struct freq_context *context, const struct clock_file *files, size_t count,
		       channel_vec *cpus)
{
	vec_for_each(cpu, &context->cpus) {
		struct sensor_channel channel = sensor_channel_of_cpu(context, cpu);

		for (size_t i = 0; i < count && !is_clock(channel.mhz); i++) {
			int value;

			if (file_read_int(&value, CPU_FILE("%s"), context->machine.sysfs,
					  cpu->number, files[i].name))
				continue;
			channel.mhz = value / files[i].units_per_mhz;
			channel.source = files[i].source;
		}
		if (is_clock(channel.mhz) && vec_push(cpus, channel))
			return -ENOMEM;
	}
	drop_repeats(context, cpus);
	return 0;
}

static int find_base_clocks(struct freq_context *context, struct open_sensor *open)
{
	static const struct clock_file files[] = { { "cpufreq/base_frequency", "cpufreq", 1000 },
						   { "acpi_cppc/nominal_freq", "cppc", 1 } };

	return find_clocks(context, files, ARRAY_SIZE(files), &open->channels);
}

static int find_highest_clocks(struct freq_context *context, struct open_sensor *open)
{
	static const struct clock_file file = { "cpufreq/cpuinfo_max_freq", "cpufreq", 1000 };

	return find_clocks(context, &file, 1, &open->channels);
}

static void read_clock(struct freq_context *context UNUSED, struct sensor_channel *cpu,
		       enum hwt_span span UNUSED, struct hwt_reading *reading)
{
	reading_set_value(reading, cpu->mhz);
}

const struct sensor base_clock_sensor = {
	.column = SENSOR_BASE_MHZ,
	.summary = SUMMARY_LEAST,
	.is_of_frequency = true,
	.absence = "no CPU has cpufreq/base_frequency or acpi_cppc/nominal_freq",
	.remedy = "it takes intel_pstate with HWP, or firmware with CPPC",
	.find = find_base_clocks,
	.read = read_clock,
};

const struct sensor highest_clock_sensor = {
	.column = SENSOR_MAX_MHZ,
	.summary = SUMMARY_MOST,
	.is_of_frequency = true,
	.absence = "no CPU has cpufreq/cpuinfo_max_freq",
	.remedy = "it takes a cpufreq driver",
	.find = find_highest_clocks,
	.read = read_clock,
};

/* The directories are package_NN_die_NN, or with TPMI uncoreNN, one for each clock domain. */
static int add_uncore(struct freq_context *context, const char *entry, channel_vec *domains)
{
	const char *sysfs = context->machine.sysfs;
	struct sensor_channel domain = { "intel_uncore_frequency",
					 .place = { .die = PLACE_WHOLE, .core = PLACE_WHOLE } };
	const char *rest = entry;
	int khz;

	if ((!place_scan_id(&rest, "package_", &domain.place.package) &&
	     file_read_int(&domain.place.package, UNCORE "/%s/package_id", sysfs, entry)) ||
	    !place_is_wanted(context, &domain.place))
		return 0;
	/* Only root may read it, and rows that are denied would make --strict fail for the rest. */
	if (file_read_int(&khz, UNCORE "/%s/current_freq_khz", sysfs, entry))
		return 0;
	domain.file = kept_files_add(&context->files, UNCORE "/%s/current_freq_khz", sysfs, entry);
	return domain.file ? vec_push(domains, domain) : -ENOMEM;
}

static int find_uncores(struct freq_context *context, struct open_sensor *open)
{
	string_vec entries = { 0 };
	int err = directory_list(&context->machine.arena, &entries, UNCORE, context->machine.sysfs);

	vec_for_each(entry, &entries)
		err = err ?: add_uncore(context, *entry, &open->channels);
	vec_free(&entries);
	return err == -ENOMEM ? err : 0;
}

static void read_uncore(struct freq_context *context, struct sensor_channel *domain,
			enum hwt_span span UNUSED, struct hwt_reading *reading)
{
	uint64_t khz;
	const int err = kept_file_read_u64(domain->file, &khz)
				?: (double)khz / 1000 > MOST_MHZ ? -EBADMSG
								 : 0;
	const struct caveat caveat =
		err ? freq_file_caveat(context, domain->file, err)
		    : (struct caveat){ HWT_STATUS_ESTIMATED, "the clock at the end of the span" };

	if (!err)
		reading_set_value(reading, (double)khz / 1000);
	reading_degrade(reading, caveat.status, caveat.reason);
}

const struct sensor uncore_clock_sensor = {
	.column = SENSOR_UNCORE_MHZ,
	.summary = SUMMARY_MEAN,
	.absence = "intel_uncore_frequency has no current_freq_khz that this user may read",
	.remedy = "on Intel, try 'sudo modprobe intel-uncore-frequency', and run as root",
	.find = find_uncores,
	.read = read_uncore,
};
