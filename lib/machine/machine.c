/* SPDX-License-Identifier: MIT */
#include "machine/machine.h"

#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/number.h"
#include "kernel/files.h"
#include "kernel/tracefs.h"
#include "machine/cpu_identity.h"
#include "machine/pmu.h"

static int set_root(struct machine *machine, const char **root, const char *directory)
{
	int fd;

	if (!directory)
		return 0;
	fd = *directory ? file_open("%s/.", directory) : -ENOENT;
	if (fd < 0)
		return error_set(-fd, "cannot read the directory '%s' in place of %s: %s",
				 directory, *root, error_text(-fd));
	close(fd);
	*root = arena_strdup(&machine->arena, directory);
	return *root ? 0 : -ENOMEM;
}

/* No file of a real sysfs has the whole identity of an x86 CPU, so a saved tree may add one. */
static int read_saved_cpuid(struct machine *machine)
{
	char cpuid[CPU_IDENTITY_SIZE];

	if (file_read(cpuid, sizeof(cpuid), "%s/hwtally/cpuid", machine->sysfs))
		return 0;
	machine->cpuid = arena_strdup(&machine->arena, cpuid);
	return machine->cpuid ? 0 : -ENOMEM;
}

int machine_init(struct machine *machine, const char *sysfs, const char *procfs)
{
	int err;

	*machine = (struct machine){ .sysfs = "/sys", .procfs = "/proc" };
	err = set_root(machine, &machine->sysfs, sysfs);
	if (!err)
		err = set_root(machine, &machine->procfs, procfs);
	if (!err && sysfs)
		err = read_saved_cpuid(machine);
	if (err)
		machine_release(machine);
	return err;
}

void machine_release(struct machine *machine)
{
	cpuset_free(&machine->online);
	cpuset_free(&machine->possible);
	vec_free(&machine->placed);
	if (machine->pmus)
		pmu_list_free(machine->pmus);
	if (machine->tracefs)
		tracefs_free(machine->tracefs);
	if (machine->tables)
		machine->release_tables(machine->tables);
	strmap_free(&machine->reasons);
	arena_free(&machine->arena);
	memset(machine, 0, sizeof(*machine));
}

struct caveat machine_caveat(struct machine *machine, enum hwt_status status, const char *format,
			     ...)
{
	char reason[PATH_MAX + 512];
	const struct strmap_entry *kept;
	va_list args;

	va_start(args, format);
	vsnprintf(reason, sizeof(reason), format, args);
	va_end(args);
	kept = strmap_add(&machine->reasons, reason);
	return (struct caveat){ status, kept ? kept->key : "there is no memory left to say why" };
}

/* An arm64 kernel gives only the fields of the MIDR register. */
static const struct {
	uint64_t implementer;
	uint64_t part;
	const char *name;
} arm_cores[] = {
	{ 0x41, 0xd03, "Arm Cortex-A53" },	  { 0x41, 0xd05, "Arm Cortex-A55" },
	{ 0x41, 0xd07, "Arm Cortex-A57" },	  { 0x41, 0xd08, "Arm Cortex-A72" },
	{ 0x41, 0xd0b, "Arm Cortex-A76" },	  { 0x41, 0xd0c, "Arm Neoverse N1" },
	{ 0x41, 0xd40, "Arm Neoverse V1" },	  { 0x41, 0xd49, "Arm Neoverse N2" },
	{ 0x41, 0xd4f, "Arm Neoverse V2" },	  { 0x41, 0xd84, "Arm Neoverse V3" },
	{ 0x41, 0xd8e, "Arm Neoverse N3" },	  { 0x46, 0x001, "Fujitsu A64FX" },
	{ 0x48, 0xd01, "HiSilicon Kunpeng 920" }, { 0xc0, 0xac3, "AmpereOne" },
};

/* Files in sysfs, and what they hold under each hypervisor. */
static const struct {
	const char *path;
	const char *sign;
	const char *name;
} hypervisors[] = {
	{ "hypervisor/type", "xen", "Xen" },
	{ "class/dmi/id/product_name", "KVM", "KVM" },
	{ "class/dmi/id/product_name", "VirtualBox", "VirtualBox" },
	{ "class/dmi/id/product_name", "Virtual Machine", "Hyper-V" },
	{ "class/dmi/id/product_name", "Google Compute Engine", "Google Compute Engine" },
	{ "class/dmi/id/product_name", "Apple Virtualization", "Apple Virtualization" },
	{ "class/dmi/id/sys_vendor", "QEMU", "QEMU" },
	{ "class/dmi/id/sys_vendor", "VMware", "VMware" },
	{ "class/dmi/id/sys_vendor", "Parallels", "Parallels" },
	{ "class/dmi/id/sys_vendor", "Amazon EC2", "Amazon EC2" },
	{ "firmware/devicetree/base/compatible", "linux,dummy-virt", "" },
};

const char *machine_cpuinfo(struct machine *machine)
{
	char start[4096]; /* The kernel formats each CPU as it is read, and one is enough. */

	if (!machine->cpuinfo && !file_read(start, sizeof(start), "%s/cpuinfo", machine->procfs))
		machine->cpuinfo = arena_strdup(&machine->arena, start);
	return machine->cpuinfo ? machine->cpuinfo : "";
}

const char *machine_cpu_model(struct machine *machine)
{
	const char *cpuinfo = machine_cpuinfo(machine);
	const char *name = line_value(cpuinfo, "model name");
	uint64_t implementer;
	uint64_t part;

	if (name && strcspn(name, "\n") > 0)
		return arena_strndup(&machine->arena, name, strcspn(name, "\n"));
	if (!line_scan_value(cpuinfo, "CPU implementer", NUMBER_DECIMAL_OR_HEX, &implementer) ||
	    !line_scan_value(cpuinfo, "CPU part", NUMBER_DECIMAL_OR_HEX, &part))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(arm_cores); i++) {
		if (arm_cores[i].implementer == implementer && arm_cores[i].part == part)
			return arm_cores[i].name;
	}
	return arena_printf(&machine->arena, "arm64 implementer 0x%02" PRIx64 " part 0x%03" PRIx64,
			    implementer, part);
}

static bool file_mentions(const struct machine *machine, const char *path, const char *sign)
{
	char contents[128];

	return file_read(contents, sizeof(contents), "%s/%s", machine->sysfs, path) == 0 &&
	       strstr(contents, sign);
}

static const char *hypervisor_in_firmware(const struct machine *machine)
{
	for (size_t i = 0; i < ARRAY_SIZE(hypervisors); i++) {
		if (!file_mentions(machine, hypervisors[i].path, hypervisors[i].sign))
			continue;
		/* A cloud's bare machines have the same vendor as its virtual ones. */
		if (file_mentions(machine, "class/dmi/id/product_name", ".metal"))
			return NULL;
		return hypervisors[i].name;
	}
	return NULL;
}

/* x86 has a CPUID bit that decides it. On arm64 only the firmware shows it. */
const char *machine_hypervisor(struct machine *machine)
{
	const char *flags;

	if (machine->knows_hypervisor)
		return machine->hypervisor;
	machine->knows_hypervisor = true;
	flags = line_value(machine_cpuinfo(machine), "flags");
	if (!flags || list_has_word(flags, ' ', "hypervisor"))
		machine->hypervisor = hypervisor_in_firmware(machine) ?: flags ? "" : NULL;
	return machine->hypervisor;
}

bool machine_has_linux(const struct machine *machine, const char *version)
{
	char release[80];

	return !file_read(release, sizeof(release), "%s/sys/kernel/osrelease", machine->procfs) &&
	       strverscmp(release, version) >= 0;
}

bool machine_has_nmi_watchdog(const struct machine *machine)
{
	int is_on = 0;

	file_read_int(&is_on, "%s/sys/kernel/nmi_watchdog", machine->procfs);
	return is_on;
}
