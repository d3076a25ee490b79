/* SPDX-License-Identifier: MIT */
#include "event/nominal_rate.h"

#include <string.h>

#include "kernel/files.h"
#include "kernel/ticks.h"
#include "machine/topology.h"

static const struct {
	const char *path;
	double hz; /* of the file's unit */
	const char *name;
} files[] = {
	{ "acpi_cppc/nominal_freq", 1e6, "the CPU's nominal frequency" },
	{ "cpufreq/base_frequency", 1e3, "the CPU's nominal frequency" },
	{ "cpufreq/cpuinfo_max_freq", 1e3, "the CPU's highest frequency" },
};

struct nominal_rate nominal_rate_find(struct machine *machine)
{
	const struct cpuset *online;
	int value;

	if (!strcmp(machine->sysfs, "/sys")) {
		const uint64_t reported = tsc_reported_frequency();
		const uint64_t hz = reported ? reported : tsc_measured_frequency();

		if (hz)
			return (struct nominal_rate){ (double)hz, "the TSC's rate" };
	}
	if (topology_online(machine, &online) || !online->cpus.count)
		return (struct nominal_rate){ 0 };
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		if (!file_read_int(&value, "%s/devices/system/cpu/cpu%d/%s", machine->sysfs,
				   online->cpus.items[0], files[i].path) &&
		    value > 0)
			return (struct nominal_rate){ value * files[i].hz, files[i].name };
	}
	return (struct nominal_rate){ 0 };
}
