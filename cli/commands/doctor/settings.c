/* SPDX-License-Identifier: MIT */
/* The settings of the machine and of this process that bear on counting. */
#include <sys/resource.h>

#include "check.h"
#include "kernel/files.h"
#include "machine/permissions.h"
#include "machine/topology.h"

enum {
	SPARE_FILES = 16, /* for all that is not a counter */
	USUAL_EVENTS = 20, /* about what `stat -ddd` opens */
	DEFAULT_RING_KIB = 516, /* the kernel's own perf_event_mlock_kb */
};

static void add_core_pmus(struct machine *machine, struct text *out)
{
	const struct pmu *pmus;
	size_t count;

	if (pmu_all(machine, &pmus, &count))
		count = 0;
	for (size_t i = 0; i < count; i++) {
		if (pmus[i].kind != PMU_CORE)
			continue;
		text_printf(out, "%s%s", out->length ? ", " : "", pmus[i].name);
		if (pmus[i].is_hybrid) {
			text_add(out, " on CPUs ");
			cpuset_format(&pmus[i].cpus, out);
		}
	}
}

static void check_pmu(struct machine *machine, struct finding *finding)
{
	if (pmu_has_core(machine)) {
		add_core_pmus(machine, &finding->detail);
		return;
	}
	finding->result = RESULT_LIMITED;
	text_printf(&finding->detail,
		    "%s, so cycles, instructions and cache events cannot be counted",
		    refusal_no_pmu(machine));
	text_add(
		&finding->remedy,
		machine_hypervisor(machine)
			? "give the guest a virtual PMU (QEMU: -cpu host,pmu=on), or use bare metal"
			: "run 'sudo dmesg | grep -i -e pmu -e \"performance events\"' to see why; "
			  "a new CPU may need a newer kernel");
}

static void check_hypervisor(struct machine *machine, struct finding *finding)
{
	const char *name = machine_hypervisor(machine);

	if (!name)
		text_add(&finding->detail, "none found");
	else
		text_printf(&finding->detail, "this is a virtual machine%s%s", *name ? " on " : "",
			    name);
}

static const char *paranoid_meaning(int level)
{
	if (level > ACCESS_OWN_TASKS)
		return "nothing on Debian and Ubuntu, and as at 2 elsewhere";
	if (level == ACCESS_OWN_TASKS)
		return "their own processes, in user mode";
	if (level == ACCESS_KERNEL_MODE)
		return "their own processes, in user and kernel mode";
	return "their own processes and whole CPUs";
}

static void check_paranoid(struct machine *machine, struct finding *finding)
{
	const struct permissions *permissions = permissions_of(machine);

	if (!permissions->knows_paranoid) {
		finding->result = RESULT_LIMITED;
		text_printf(&finding->detail, "%s/sys/kernel/perf_event_paranoid cannot be read",
			    machine->procfs);
		text_add(&finding->remedy,
			 "mount procfs, or boot a kernel with CONFIG_PERF_EVENTS");
		return;
	}
	text_printf(&finding->detail, "%d: ordinary users may count %s", permissions->paranoid,
		    paranoid_meaning(permissions->paranoid));

	/* The remedy is the smallest step down that gains something. */
	for (int access = ACCESS_OWN_TASKS; access >= ACCESS_WHOLE_CPUS; access--) {
		if (!permissions_allow(permissions, (enum access)access)) {
			finding->result = RESULT_LIMITED;
			permissions_add_remedy(permissions, (enum access)access, &finding->remedy);
			return;
		}
	}
}

static void check_capabilities(struct machine *machine, struct finding *finding)
{
	const struct permissions *permissions = permissions_of(machine);
	const struct {
		bool is_held;
		const char *name;
	} capabilities[] = {
		{ permissions->has_perfmon, "CAP_PERFMON" },
		{ permissions->has_sys_admin, "CAP_SYS_ADMIN" },
		{ permissions->has_sys_ptrace, "CAP_SYS_PTRACE" },
		{ permissions->has_ipc_lock, "CAP_IPC_LOCK" },
	};
	struct text *detail = &finding->detail;

	for (size_t i = 0; i < ARRAY_SIZE(capabilities); i++) {
		if (capabilities[i].is_held)
			text_printf(detail, "%s%s", detail->length ? ", " : "",
				    capabilities[i].name);
	}
	if (permissions->in_user_namespace)
		text_add(detail, "none that count, since this is a user namespace");
	else if (!detail->length)
		text_add(detail, "none");

	if (permissions_allow(permissions, ACCESS_WHOLE_CPUS))
		return;
	finding->result = RESULT_LIMITED;
	if (permissions->in_user_namespace)
		text_add(&finding->remedy, "run outside the user namespace");
	else if (permissions->paranoid > ACCESS_OWN_TASKS)
		text_add(&finding->remedy,
			 "run as root, since CAP_PERFMON does not help above level 2");
	else
		text_add(&finding->remedy, "run as root, or run 'sudo setcap cap_perfmon=ep "
					   "\"$(command -v hwtally)\"'");
}

/* Only a try shows what a filter blocks, and that is the job of the access checks. */
static void check_seccomp(struct machine *machine, struct finding *finding)
{
	text_add(&finding->detail,
		 permissions_of(machine)->has_seccomp ? "a filter is installed" : "no filter");
}

static void check_lockdown(struct machine *machine, struct finding *finding)
{
	const char *mode = permissions_lockdown(machine);

	if (mode)
		text_printf(&finding->detail, "the kernel is locked down for %s", mode);
	else
		text_add(&finding->detail, "none found");
}

static void check_watchdog(struct machine *machine, struct finding *finding)
{
	int is_on = 0;

	file_read_int(&is_on, "%s/sys/kernel/nmi_watchdog", machine->procfs);
	text_add(&finding->detail, is_on ? "on" : "off");
	if (!is_on || !pmu_has_core(machine))
		return;
	finding->result = RESULT_LIMITED;
	text_add(&finding->detail,
		 ": it holds a counter, so a group that needs them all never runs");
	text_add(&finding->remedy, "run 'sudo sysctl kernel.nmi_watchdog=0'");
}

/* The command raises its soft limit by itself, so the hard one is what matters. */
static void check_open_files(struct machine *machine, struct finding *finding)
{
	const struct cpuset *online;
	struct rlimit limit = { 0 };
	size_t cpus = topology_online(machine, &online) ? 1 : online->cpus.count;
	size_t events;

	getrlimit(RLIMIT_NOFILE, &limit);
	events = limit.rlim_max > SPARE_FILES ? (limit.rlim_max - SPARE_FILES) / cpus : 0;
	text_printf(
		&finding->detail, "the hard limit of %zu is enough for %zu event%s on %zu CPU%s",
		(size_t)limit.rlim_max, events, events == 1 ? "" : "s", cpus, cpus == 1 ? "" : "s");
	if (events >= USUAL_EVENTS)
		return;
	finding->result = RESULT_LIMITED;
	text_printf(&finding->remedy, "run 'sudo prlimit --pid $$ --nofile=%zu' in this shell",
		    USUAL_EVENTS * cpus + SPARE_FILES);
}

/* A user's rings are charged to perf_event_mlock_kb for each CPU, and then to RLIMIT_MEMLOCK. */
static void check_locked_memory(struct machine *machine, struct finding *finding)
{
	const struct permissions *permissions = permissions_of(machine);
	struct rlimit limit = { 0 };
	int ring_kib;

	getrlimit(RLIMIT_MEMLOCK, &limit);
	if (permissions->has_ipc_lock || permissions->paranoid < 0 ||
	    limit.rlim_cur == RLIM_INFINITY) {
		text_add(&finding->detail, "no limit for this user's ring buffers");
		return;
	}
	if (file_read_int(&ring_kib, "%s/sys/kernel/perf_event_mlock_kb", machine->procfs)) {
		finding->result = RESULT_SKIPPED;
		text_printf(&finding->detail, "%s/sys/kernel/perf_event_mlock_kb cannot be read",
			    machine->procfs);
		return;
	}
	text_printf(&finding->detail, "ring buffers may take %d KiB for each CPU, and %zu KiB more",
		    ring_kib, (size_t)limit.rlim_cur / 1024);
	if (ring_kib >= DEFAULT_RING_KIB)
		return;
	finding->result = RESULT_LIMITED;
	text_printf(&finding->remedy, "run 'sudo sysctl kernel.perf_event_mlock_kb=%d'",
		    DEFAULT_RING_KIB);
}

const struct check setting_checks[] = {
	{ "pmu", check_pmu },
	{ "hypervisor", check_hypervisor },
	{ "paranoid", check_paranoid },
	{ "capabilities", check_capabilities },
	{ "seccomp", check_seccomp },
	{ "lockdown", check_lockdown },
	{ "nmi-watchdog", check_watchdog },
	{ "fd-limit", check_open_files },
	{ "locked-memory", check_locked_memory },
	{ 0 },
};
