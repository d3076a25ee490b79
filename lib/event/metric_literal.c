/* SPDX-License-Identifier: MIT */
#include "event/metric_literal.h"

#include <string.h>

#include "base/match.h"
#include "base/number.h"
#include "kernel/files.h"
#include "kernel/ticks.h"
#include "machine/cpu_identity.h"
#include "machine/topology.h"

#define NO_TOPOLOGY "the machine's CPUs cannot be read from sysfs"

/* Each value is negative if it cannot be found. */
#define UNKNOWN (-1.0)

static double count_online(struct machine *machine, const struct pmu *pmu UNUSED)
{
	const struct cpuset *online;

	return topology_online(machine, &online) ? UNKNOWN : (double)online->cpus.count;
}

static double count_present(struct machine *machine, const struct pmu *pmu)
{
	struct cpuset present = { 0 };
	struct text list = { 0 };
	double count;

	if (file_read_all(&list, "%s/devices/system/cpu/present", machine->sysfs) ||
	    cpuset_parse(&present, text_string(&list)))
		count = count_online(machine, pmu);
	else
		count = (double)present.cpus.count;
	cpuset_free(&present);
	text_free(&list);
	return count;
}

static int compare_places(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct cpu_place));
}

/* How many different places there are, by package and whatever else is asked for. */
static double count_places(struct machine *machine, bool by_die, bool by_core)
{
	VEC(struct cpu_place) places = { 0 };
	const struct cpuset *online;
	size_t count = 0;
	int err = topology_online(machine, &online);

	for (size_t i = 0; !err && i < online->cpus.count; i++) {
		struct cpu_place at;

		err = topology_place(machine, online->cpus.items[i], &at);
		if (!err)
			err = vec_push(&places,
				       (struct cpu_place){ .package = at.package,
							   .die = by_die ? at.die : 0,
							   .core = by_core ? at.core : 0 });
	}
	vec_sort(&places, compare_places);
	vec_for_each(place, &places)
		count += place == places.items || compare_places(place - 1, place);
	vec_free(&places);
	return err ? UNKNOWN : (double)count;
}

static double count_cores(struct machine *machine, const struct pmu *pmu UNUSED)
{
	return count_places(machine, true, true);
}

static double count_dies(struct machine *machine, const struct pmu *pmu UNUSED)
{
	return count_places(machine, true, false);
}

static double count_packages(struct machine *machine, const struct pmu *pmu UNUSED)
{
	return count_places(machine, false, false);
}

static double is_smt_on(struct machine *machine, const struct pmu *pmu)
{
	double cores;
	int active;

	if (!file_read_int(&active, "%s/devices/system/cpu/smt/active", machine->sysfs))
		return active != 0;
	cores = count_cores(machine, pmu);
	return cores < 0 ? UNKNOWN : cores < count_online(machine, pmu);
}

/* The target is not known yet. The vendors' formulas for a single thread hold for any. */
static double is_core_wide(struct machine *machine, const struct pmu *pmu)
{
	const double smt = is_smt_on(machine, pmu);

	return smt < 0 ? UNKNOWN : smt == 0;
}

static double has_pmem(struct machine *machine, const struct pmu *pmu UNUSED)
{
	return file_exists("%s/firmware/acpi/tables/NFIT", machine->sysfs);
}

/* Intel's models that do not report it have it in their names: "... CPU @ 2.10GHz". */
static double find_tsc_frequency(struct machine *machine, const struct pmu *pmu UNUSED)
{
	const uint64_t hz = strcmp(machine->sysfs, "/sys") != 0 ? 0 : tsc_reported_frequency();
	const char *at = hz ? NULL : machine_cpu_model(machine);
	double ghz;

	if (hz)
		return (double)hz;
	at = at ? strstr(at, "@ ") : NULL;
	if (!at)
		return UNKNOWN;
	at += strlen("@ ");
	return !number_scan_double(&at, &ghz) && !strcmp(at, "GHz") ? ghz * 1e9 : UNKNOWN;
}

static double has_tsc_frequency(struct machine *machine, const struct pmu *pmu)
{
	return find_tsc_frequency(machine, pmu) > 0;
}

static double count_slots(struct machine *machine, const struct pmu *pmu)
{
	char text[32];
	uint64_t slots;

	if (!pmu && (pmu_first_core(machine, &pmu) || (pmu && pmu->is_hybrid)))
		return UNKNOWN;
	if (!pmu || file_read(text, sizeof(text), "%s/caps/slots", pmu->directory) ||
	    number_parse_u64(text, NUMBER_DECIMAL_OR_HEX, &slots) || !slots)
		return UNKNOWN;
	return (double)slots;
}

static const struct {
	const char *name;
	double (*find)(struct machine *machine, const struct pmu *pmu);
	const char *missing;
} literals[] = {
	{ "#core_wide", is_core_wide, NO_TOPOLOGY },
	{ "#has_pmem", has_pmem, NULL },
	{ "#has_tsc_freq", has_tsc_frequency, NULL },
	{ "#num_cores", count_cores, NO_TOPOLOGY },
	{ "#num_cpus", count_present, NO_TOPOLOGY },
	{ "#num_cpus_online", count_online, NO_TOPOLOGY },
	{ "#num_dies", count_dies, NO_TOPOLOGY },
	{ "#num_packages", count_packages, NO_TOPOLOGY },
	{ "#slots", count_slots, "no core PMU gives its width in caps/slots" },
	{ "#smt_on", is_smt_on, NO_TOPOLOGY },
	{ "#system_tsc_freq", find_tsc_frequency, "this CPU does not report its TSC's frequency" },
};

struct expr_node metric_literal(struct machine *machine, const struct pmu *pmu, const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(literals); i++) {
		double value;

		if (match_compare_folded(literals[i].name + 1, name))
			continue;
		value = literals[i].find(machine, pmu);
		return value < 0 ? expr_missing(literals[i].name, HWT_STATUS_UNSUPPORTED,
						literals[i].missing)
				 : expr_number(value);
	}
	return expr_missing(arena_printf(&machine->arena, "#%s", name), HWT_STATUS_UNSUPPORTED,
			    "unknown literal; there are #num_cpus, #num_cpus_online, #num_cores, "
			    "#num_dies, #num_packages, #smt_on, #core_wide, #slots, #has_pmem, "
			    "#has_tsc_freq and #system_tsc_freq");
}

/* An x86 identity without a stepping matches every stepping. */
static bool is_model(const char *text, const char *wanted)
{
	return match_has_prefix(text, wanted) &&
	       (!text[strlen(wanted)] || text[strlen(wanted)] == '-');
}

struct expr_node metric_cpu_is(struct machine *machine, const struct pmu *pmu, const char *id)
{
	cpu_identity_vec cpus = { 0 };
	struct cpu_identity wanted;
	bool is_same = false;

	if (cpu_identity_parse(id, &wanted))
		return expr_missing(
			"strcmp_cpuid_str", HWT_STATUS_UNSUPPORTED,
			"it takes a MIDR, or an identity such as GenuineIntel\\-6\\-8F");
	if (cpu_identities(machine, &cpus)) {
		vec_free(&cpus);
		return expr_missing("strcmp_cpuid_str", HWT_STATUS_UNSUPPORTED,
				    "the CPU's identity is malformed");
	}
	vec_for_each(cpu, &cpus)
		is_same |= (!pmu || !cpu->pmu || cpu->pmu == pmu) &&
			   is_model(cpu->text, wanted.text) && cpu->revision >= wanted.revision;
	vec_free(&cpus);
	return expr_number(is_same);
}
