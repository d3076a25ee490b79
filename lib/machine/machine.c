/* SPDX-License-Identifier: MIT */
#include "machine/machine.h"

#include <string.h>
#include <unistd.h>

#include "kernel/files.h"
#include "kernel/tracefs.h"
#include "machine/cpu_identity.h"
#include "machine/pmu.h"
#include "machine/topology.h"

static int set_root(struct machine *machine, const char **root, const char *folder)
{
	int fd;

	if (!folder)
		return 0;
	fd = *folder ? file_open("%s/.", folder) : -ENOENT;
	if (fd < 0)
		return error_set(-fd, "cannot read the folder '%s' in place of %s: %s", folder,
				 *root, error_text(-fd));
	close(fd);
	*root = arena_strdup(&machine->arena, folder);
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
	topology_free(machine->topology);
	if (machine->pmus)
		pmu_list_free(machine->pmus);
	if (machine->tracefs)
		tracefs_free(machine->tracefs);
	if (machine->tables)
		machine->release_tables(machine->tables);
	vec_free(&machine->refusals);
	arena_free(&machine->arena);
	memset(machine, 0, sizeof(*machine));
}
