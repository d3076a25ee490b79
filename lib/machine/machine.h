/* SPDX-License-Identifier: MIT */
/* One machine, as a sysfs and a procfs show it. Each part is read when it is first needed. */
#pragma once

#include <stdbool.h>

#include "base/cpuset.h"
#include "base/strmap.h"

struct machine {
	const char *sysfs;
	const char *procfs;
	const char *cpuid; /* replaces the CPU's own identity, unless it is NULL */
	struct arena arena; /* for whatever lives as long as the machine */

	struct cpuset online;
	struct cpuset possible;
	VEC(struct placed_cpu) placed; /* the online CPUs, ascending */
	bool cores_named_by_cpu; /* since core ids repeat within a die */
	struct pmu_list *pmus;
	struct tracefs *tracefs;
	struct permissions *permissions;
	const char *cpuinfo;
	const char *hypervisor;
	bool knows_hypervisor;
	struct table_choice *tables;
	void (*release_tables)(struct table_choice *tables); /* they belong to a layer above */
	struct strmap reasons; /* of machine_caveat() */
};

/* NULL means /sys or /proc. Any other root must be a directory. */
int machine_init(struct machine *machine, const char *sysfs, const char *procfs);

void machine_release(struct machine *machine);

/*
 * Formats a reason that lives as long as the machine. It never fails. Equal reasons share one text,
 * so memory stays flat if changing values are left out of them.
 */
struct caveat machine_caveat(struct machine *machine, enum hwt_status status, const char *format,
			     ...) PRINTF_LIKE(3, 4);

/* The start of cpuinfo, or "" if that cannot be read. */
const char *machine_cpuinfo(struct machine *machine);

/* The CPU's name for people, or NULL if it is unknown. */
const char *machine_cpu_model(struct machine *machine);

/* Whether the kernel is known to be Linux @version, such as "6.6", or later. */
bool machine_has_linux(const struct machine *machine, const char *version);

/* Whether the NMI watchdog is on. It counts cycles on each CPU, and so holds a counter. */
bool machine_has_nmi_watchdog(const struct machine *machine);

/* The hypervisor's name, "" if it has none that we know, or NULL on bare metal. */
const char *machine_hypervisor(struct machine *machine);
