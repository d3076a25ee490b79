/* SPDX-License-Identifier: MIT */
#include "machine/cpu_identity.h"

#include <inttypes.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/vfs.h>

#include "base/match.h"
#include "base/number.h"
#include "kernel/cpuid.h"
#include "kernel/files.h"
#include "machine/topology.h"

#define MIDR_VARIANT_AND_REVISION UINT64_C(0x00f0000f)

static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
static const char *const x86_vendors[] = { "GenuineIntel", "AuthenticAMD", "HygonGenuine" };

static void spell_midr(struct cpu_identity *identity, uint64_t midr)
{
	snprintf(identity->text, sizeof(identity->text), "0x%016" PRIx64,
		 midr & ~MIDR_VARIANT_AND_REVISION);
	identity->revision = midr & MIDR_VARIANT_AND_REVISION;
}

static void spell_x86(struct cpu_identity *identity, const struct x86_signature *cpu,
		      bool has_stepping)
{
	snprintf(identity->text, sizeof(identity->text), "%s-%u-%X-%X", cpu->vendor, cpu->family,
		 cpu->model, cpu->stepping);
	if (!has_stepping)
		*strrchr(identity->text, '-') = '\0';
}

static bool scan_vendor(const char **cursor, struct x86_signature *cpu)
{
	size_t length = strspn(*cursor, letters);

	if (!length || length >= sizeof(cpu->vendor))
		return false;
	memcpy(cpu->vendor, *cursor, length);
	cpu->vendor[length] = '\0';
	*cursor += length;
	for (size_t i = 0; i < ARRAY_SIZE(x86_vendors); i++) {
		if (!match_compare_folded(cpu->vendor, x86_vendors[i]))
			memcpy(cpu->vendor, x86_vendors[i], length);
	}
	return true;
}

static bool scan_part(const char **cursor, unsigned int base, uint64_t most, unsigned int *part)
{
	uint64_t value;

	if (**cursor != '-')
		return false;
	++*cursor;
	if (number_scan_u64(cursor, base, &value) || value > most)
		return false;
	*part = (unsigned int)value;
	return true;
}

static bool parse_x86(const char *at, struct cpu_identity *identity)
{
	struct x86_signature cpu = { 0 };
	bool has_stepping;

	if (!scan_vendor(&at, &cpu) || !scan_part(&at, 10, 0xf + 0xff, &cpu.family) ||
	    !scan_part(&at, 16, 0xff, &cpu.model))
		return false;
	has_stepping = *at;
	if (has_stepping && (!scan_part(&at, 16, 0xf, &cpu.stepping) || *at))
		return false;
	spell_x86(identity, &cpu, has_stepping);
	return true;
}

static bool parse_midr(const char *text, struct cpu_identity *identity)
{
	uint64_t midr;

	if ((!match_has_prefix(text, "0x") && !match_has_prefix(text, "0X")) ||
	    number_parse_u64(text + 2, 16, &midr) || midr > UINT32_MAX)
		return false;
	spell_midr(identity, midr);
	return true;
}

int cpu_identity_parse(const char *given, struct cpu_identity *identity)
{
	*identity = (struct cpu_identity){ 0 };
	if (parse_midr(given, identity) || parse_x86(given, identity))
		return 0;
	return error_set(
		EINVAL,
		"the cpuid '%.64s' is malformed; write VENDOR-FAMILY-MODEL[-STEPPING], as in "
		"GenuineIntel-6-8F-8, or a MIDR, as in 0x00000000410fd0c0",
		given);
}

static int add_midr(struct machine *machine, const struct cpuset *cpus, const struct pmu *pmu,
		    cpu_identity_vec *identities)
{
	struct cpu_identity identity = { .pmu = pmu };
	char midr[32];

	if (!cpus->cpus.count ||
	    file_read(midr, sizeof(midr),
		      "%s/devices/system/cpu/cpu%d/regs/identification/midr_el1", machine->sysfs,
		      cpus->cpus.items[0]) ||
	    !parse_midr(midr, &identity))
		return 0;
	return vec_push(identities, identity);
}

/* Each kind of core has a PMU of its own, so one CPU of each PMU is enough. */
static int add_midrs(struct machine *machine, cpu_identity_vec *identities)
{
	const struct cpuset *online;
	pmu_vec cores = { 0 };
	int err = pmu_hybrid_cores(machine, &cores);

	for (size_t i = 0; !err && i < cores.count; i++)
		err = add_midr(machine, &cores.items[i]->cpus, cores.items[i], identities);
	if (!err && !cores.count && !topology_online(machine, &online))
		err = add_midr(machine, online, NULL, identities);
	vec_free(&cores);
	return err;
}

static bool scan_line(const char *cpuinfo, const char *name, unsigned int *part)
{
	uint64_t value;

	if (!line_scan_value(cpuinfo, name, NUMBER_DECIMAL_OR_HEX, &value) || value > 0xfff)
		return false;
	*part = (unsigned int)value;
	return true;
}

static bool read_cpuinfo(struct machine *machine, struct cpu_identity *identity)
{
	struct x86_signature cpu = { 0 };
	unsigned int implementer;
	unsigned int part;
	const char *cpuinfo = machine_cpuinfo(machine);
	const char *vendor = line_value(cpuinfo, "vendor_id");

	if (vendor && scan_vendor(&vendor, &cpu) && scan_line(cpuinfo, "cpu family", &cpu.family) &&
	    scan_line(cpuinfo, "model", &cpu.model))
		spell_x86(identity, &cpu, scan_line(cpuinfo, "stepping", &cpu.stepping));
	else if (scan_line(cpuinfo, "CPU implementer", &implementer) &&
		 scan_line(cpuinfo, "CPU part", &part))
		spell_midr(identity, (uint64_t)implementer << 24 | MIDR_ARCHITECTURE | part << 4);
	else
		return false;
	return true;
}

/* A container may have the kernel's sysfs elsewhere. Any other tree may be another machine's. */
static bool is_mounted_sysfs(const char *path)
{
	struct statfs system;

	return !statfs(path, &system) && system.f_type == SYSFS_MAGIC;
}

int cpu_identities(struct machine *machine, cpu_identity_vec *identities)
{
	const bool has_own_procfs = !strcmp(machine->procfs, "/proc");
	const bool has_own_sysfs = !strcmp(machine->sysfs, "/sys");
	struct cpu_identity identity = { 0 };
	size_t before = identities->count;
	struct x86_signature cpu;
	bool is_x86;
	int err = 0;

	if (machine->cpuid) {
		err = cpu_identity_parse(machine->cpuid, &identity);
		return err ? err : vec_push(identities, identity);
	}
	is_x86 = has_own_procfs && cpuid_read_signature(&cpu);
	if (!is_x86 || !has_own_sysfs)
		err = add_midrs(machine, identities);
	if (err || identities->count > before)
		return err;
	if (is_x86)
		spell_x86(&identity, &cpu, true);
	else if (!read_cpuinfo(machine, &identity))
		return 0;
	if (has_own_procfs && !has_own_sysfs && !is_mounted_sysfs(machine->sysfs))
		return 0;
	return vec_push(identities, identity);
}

bool cpu_identity_matches(const struct cpu_identity *identity, const char *glob)
{
	char text[CPU_IDENTITY_SIZE + 1];

	snprintf(text, sizeof(text), "%s-", identity->text);
	return match_list(glob, text, false);
}

int cpu_matches(struct machine *machine, const struct pmu *core, const char *const *globs)
{
	cpu_identity_vec identities = { 0 };
	const int err = cpu_identities(machine, &identities);
	bool matches = false;

	vec_for_each(identity, &identities) {
		for (size_t i = 0; globs[i] && (!identity->pmu || identity->pmu == core); i++)
			matches |= cpu_identity_matches(identity, globs[i]);
	}
	vec_free(&identities);
	return err ? err : matches;
}
