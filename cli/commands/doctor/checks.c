/* SPDX-License-Identifier: MIT */
/* The checks of the machine, and of what this user may count on it. */
#include <sched.h>
#include <string.h>
#include <sys/resource.h>

#include "commands/doctor/doctor.h"
#include "count/capacity.h"
#include "event/pfm.h"
#include "event/table.h"
#include "event/table_index.h"
#include "freq/sensor.h"
#include "freq/source.h"
#include "kernel/files.h"
#include "kernel/tracefs.h"
#include "machine/cpu_identity.h"
#include "machine/permissions.h"
#include "machine/topology.h"

enum {
	SPARE_FILES = 16, /* for all that is not a counter */
	USUAL_EVENTS = 20, /* about what `stat -ddd` opens */
	DEFAULT_RING_KIB = 516, /* the kernel's own perf_event_mlock_kb */
};

static void set_limited(struct check_finding *finding, const char *detail, const char *remedy)
{
	finding_set(finding, RESULT_LIMITED, "%s", detail);
	text_add(&finding->remedy, remedy);
}

static void check_pmu(struct machine *machine, struct check_finding *finding)
{
	struct text *detail = &finding->detail;
	pmu_vec cores = { 0 };

	pmu_cores(machine, &cores);
	vec_for_each(pmu, &cores) {
		text_printf(detail, "%s%s", detail->length ? ", " : "", (*pmu)->name);
		if ((*pmu)->is_hybrid) {
			text_add(detail, " on CPUs ");
			cpuset_format(&(*pmu)->cpus, detail);
		}
	}
	vec_free(&cores);
	if (pmu_has_core(machine))
		return;
	finding_set(finding, RESULT_LIMITED,
		    "%s, so cycles, instructions and cache events cannot be counted",
		    refusal_no_pmu(machine));
	text_add(
		&finding->remedy,
		machine_hypervisor(machine)
			? "give the guest a virtual PMU (QEMU: -cpu host,pmu=on), or use bare metal"
			: "run 'sudo dmesg | grep -i -e pmu -e \"performance events\"' to see why; "
			  "a new CPU may need a newer kernel");
}

static void check_hypervisor(struct machine *machine, struct check_finding *finding)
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

static void check_paranoid(struct machine *machine, struct check_finding *finding)
{
	const struct permissions *permissions = permissions_of(machine);

	if (!permissions->knows_paranoid) {
		finding_set(finding, RESULT_LIMITED,
			    "%s/sys/kernel/perf_event_paranoid cannot be read", machine->procfs);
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

static void check_capabilities(struct machine *machine, struct check_finding *finding)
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

/* Only an open shows what a filter blocks, and that is the job of the access checks. */
static void check_seccomp(struct machine *machine, struct check_finding *finding)
{
	text_add(&finding->detail,
		 permissions_of(machine)->has_seccomp ? "a filter is installed" : "no filter");
}

static void check_lockdown(struct machine *machine, struct check_finding *finding)
{
	const char *mode = permissions_lockdown(machine);

	if (mode)
		text_printf(&finding->detail, "the kernel is locked down for %s", mode);
	else
		text_add(&finding->detail, "none found");
}

static void check_watchdog(struct machine *machine, struct check_finding *finding)
{
	const bool is_on = machine_has_nmi_watchdog(machine);

	text_add(&finding->detail, is_on ? "on" : "off");
	if (!is_on || !pmu_has_core(machine))
		return;
	set_limited(finding, ": it holds a counter, so a group that needs them all never runs",
		    "run 'sudo sysctl kernel.nmi_watchdog=0'");
}

/* The command raises its soft limit by itself, so the hard one is what matters. */
static void check_open_files(struct machine *machine, struct check_finding *finding)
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
static void check_locked_memory(struct machine *machine, struct check_finding *finding)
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
		finding_set(finding, RESULT_SKIPPED,
			    "%s/sys/kernel/perf_event_mlock_kb cannot be read", machine->procfs);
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

/* The cores' counters, and the sources of the vendor's names for their events. */

static void add_capacity(struct text *out, const struct pmu *pmu, struct capacity capacity)
{
	text_printf(out, "%s%s: ", out->length ? "; " : "", pmu->name);
	if (!capacity.source) {
		text_add(out, "not known");
		return;
	}
	text_printf(out, "%d general", capacity.general);
	if (capacity.fixed >= 0)
		text_printf(out, " and %d fixed", capacity.fixed);
	text_printf(out, ", %s", capacity_source_phrase(capacity.source));
}

static void check_counters(struct machine *machine, struct check_finding *finding)
{
	pmu_vec cores = { 0 };
	bool knows_any = false;

	if (pmu_cores(machine, &cores))
		text_add(&finding->detail, error_message());
	vec_for_each(pmu, &cores) {
		const struct capacity capacity = capacity_of(machine, *pmu);

		add_capacity(&finding->detail, *pmu, capacity);
		knows_any |= capacity.source != CAPACITY_UNKNOWN;
	}
	vec_free(&cores);
	if (!finding->detail.length)
		text_add(&finding->detail, "there is no core PMU");
	finding->result = knows_any ? RESULT_OK : RESULT_SKIPPED;
}

/* Adds where each part of the index came from. No other command reads all of it for damage. */
static int add_imports(const struct index_file *file, struct text *out)
{
	struct index_part part = { 0 };
	const char *field;
	int result;

	while ((result = index_next_part(file, &part)) > 0) {
		result = index_check_part(&part);
		if (!result)
			result = index_record(&part, part.head, &field);
		if (result)
			break;
		text_add(out, out->length ? " and" : "imported");
		for (; *field; field = index_next_field(field)) {
			if (*field == HEAD_SOURCE)
				text_printf(out, " %s", field + 1);
			else if (*field == HEAD_ORIGIN)
				text_printf(out, " from %s", field + 1);
		}
	}
	return result;
}

void add_cpu_identities(struct machine *machine, struct text *out)
{
	cpu_identity_vec identities = { 0 };

	cpu_identities(machine, &identities);
	for (size_t i = 0; i < identities.count; i++)
		text_printf(out, "%s%s", i ? " and " : "", identities.items[i].text);
	vec_free(&identities);
}

static void check_tables(struct machine *machine, struct check_finding *finding)
{
	struct text *detail = &finding->detail;
	const struct index_file *indexes;
	size_t count;
	const enum table_state state = table_state(machine, NULL);
	int err = table_index_files(machine, &indexes, &count);

	for (size_t i = 0; !err && i < count; i++)
		err = add_imports(&indexes[i], detail);
	if (err) {
		text_truncate(detail, 0);
		finding_set(finding, RESULT_LIMITED, "%s", error_message());
		return;
	}
	if (state == TABLE_NOTHING_IMPORTED) {
		set_limited(finding,
			    "no vendor tables are imported that this user may read. This CPU is ",
			    "run 'hwtally import --fetch'");
	} else if (state == TABLE_READY) {
		text_add(detail, ". They cover this CPU, ");
	} else {
		set_limited(finding, ". They do not cover this CPU, ",
			    "run 'hwtally import --fetch'");
	}
	const size_t length = detail->length;

	add_cpu_identities(machine, detail);
	if (detail->length == length)
		text_add(detail, "of unknown identity");
}

/* It is only the fallback, so the remedy for its absence is that of the tables. */
static void check_libpfm(struct machine *machine, struct check_finding *finding)
{
	const char *reason = pfm_find_obstacle();
	const char *model;

	if (!reason && (pfm_choose_model(machine, &model) || !model))
		reason = "installed, but none of its models is known to fit this CPU";
	text_add(&finding->detail, reason ? reason : "installed");
	if (!reason)
		return;
	if (table_state(machine, NULL) == TABLE_READY)
		text_add(&finding->detail, "; the imported tables make up for it");
	else
		finding->result = RESULT_LIMITED;
}

/* What this user can count. Each check asks the kernel, since a policy may overrule a setting. */

static void try_open(struct machine *machine, struct perf_event_attr attr, pid_t pid, int cpu,
		     enum check_result if_refused, struct check_finding *finding)
{
	union perf_attr whole = { 0 };
	struct refused_open refused = {
		.attr = &whole, .pid = pid, .cpu = cpu, .remedy = &finding->remedy
	};
	int fd;

	whole.attr = attr;
	whole.attr.size = sizeof(attr);
	whole.attr.disabled = true;
	fd = perf_open(&whole, pid, cpu, -1, 0);
	refused.code = -fd;
	if (fd < 0) {
		finding_set(finding, if_refused, "%s", refusal_diagnose(machine, &refused).reason);
		return;
	}
	perf_close(fd);
	text_add(&finding->detail, "can be counted");
}

static const struct perf_event_attr page_faults = {
	.type = PERF_TYPE_SOFTWARE,
	.config = PERF_COUNT_SW_PAGE_FAULTS,
};

static void check_own_commands(struct machine *machine, struct check_finding *finding)
{
	struct perf_event_attr attr = page_faults;

	attr.exclude_kernel = attr.exclude_hv = true;
	try_open(machine, attr, 0, -1, RESULT_FAILED, finding);
}

static void check_kernel_mode(struct machine *machine, struct check_finding *finding)
{
	try_open(machine, page_faults, 0, -1, RESULT_LIMITED, finding);
}

static void check_whole_cpus(struct machine *machine, struct check_finding *finding)
{
	int cpu = sched_getcpu(); /* one that is surely online */

	try_open(machine, page_faults, -1, cpu < 0 ? 0 : cpu, RESULT_LIMITED, finding);
}

/* Gets the id of a tracepoint that every kernel with tracing has. */
static int find_tracepoint(struct machine *machine, int *id)
{
	const int err = machine->tracefs
				? 0
				: tracefs_new(machine->sysfs, machine->procfs, &machine->tracefs);

	return err ? err : tracefs_read_id(machine->tracefs, "sched", "sched_process_exec", id);
}

static void check_tracefs(struct machine *machine, struct check_finding *finding)
{
	int id;
	const int err = find_tracepoint(machine, &id);

	if (!err)
		text_add(&finding->detail, "can be read");
	else if (err == -EACCES)
		set_limited(finding, "this user may not read tracefs",
			    "run as root, or run "
			    "'sudo mount -o remount,mode=750,gid=$(id -g) /sys/kernel/tracing'");
	else if (err == -EPERM)
		set_limited(finding, "tracefs is not mounted, and this user may not mount it",
			    "run as root, or run 'sudo mount -t tracefs "
			    "-o mode=750,gid=$(id -g) none /sys/kernel/tracing'");
	else if (err == -ENODEV || err == -ENOENT)
		set_limited(finding, "this kernel has no tracepoints",
			    "boot one with CONFIG_EVENT_TRACING");
	else
		finding_set(finding, RESULT_LIMITED, "%s", error_text(-err));
}

static void check_tracepoints(struct machine *machine, struct check_finding *finding)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT };
	int id = 0;

	if (find_tracepoint(machine, &id)) {
		finding_set(finding, RESULT_LIMITED, "cannot be counted without tracefs");
		return;
	}
	attr.config = (unsigned int)id;
	try_open(machine, attr, 0, -1, RESULT_LIMITED, finding);
}

/* What `freq` would read: its source of frequency, why no better one, and the sensors. */

struct source_search {
	const char *chosen;
	struct text reasons;
};

/* Given any root, even the default one, freq would leave out the sources that need the real CPU. */
static struct hwt_freq_options options_for(const struct machine *machine)
{
	return (struct hwt_freq_options){
		.size = sizeof(struct hwt_freq_options),
		.sysfs = strcmp(machine->sysfs, "/sys") ? machine->sysfs : NULL,
		.procfs = strcmp(machine->procfs, "/proc") ? machine->procfs : NULL,
	};
}

static void note_source(void *data, const char *source, enum hwt_status status, const char *reason)
{
	struct source_search *search = data;

	if (search->chosen)
		return;
	if (status == HWT_STATUS_OK)
		search->chosen = source;
	else
		text_printf(&search->reasons, "\nNot %s: %s", source, reason);
}

static void check_frequency(struct machine *machine, struct check_finding *finding)
{
	const struct hwt_freq_options options = options_for(machine);
	struct source_search search = { 0 };

	if (freq_try_each(&options, source_try, note_source, &search)) {
		finding_set(finding, RESULT_SKIPPED, "%s", error_message());
	} else if (!search.chosen) {
		finding_set(finding, RESULT_LIMITED, "no source works");
	} else {
		text_printf(&finding->detail, "from %s", search.chosen);
		if (freq_source_gives_estimates(search.chosen))
			finding_set(finding, RESULT_LIMITED, ", which gives estimates");
	}
	text_add(&finding->detail, text_string(&search.reasons));
	text_free(&search.reasons);
}

struct sensor_search {
	struct check_finding *finding;
	struct text reasons;
};

/* A sensor that the machine lacks is no limit that its user could lift. */
static void note_sensor(void *data, const char *name, enum hwt_status status, const char *reason)
{
	struct sensor_search *search = data;
	struct check_finding *finding = search->finding;

	if (status == HWT_STATUS_OK)
		text_printf(&finding->detail, "%s%s", finding->detail.length ? ", " : "", name);
	else
		text_printf(&search->reasons, "\nNo %s: %s", name, reason);
	if (status == HWT_STATUS_DENIED)
		finding->result = RESULT_LIMITED;
}

static void check_sensors(struct machine *machine, struct check_finding *finding)
{
	const struct hwt_freq_options options = options_for(machine);
	struct sensor_search search = { .finding = finding };

	if (freq_try_each(&options, sensor_try, note_sensor, &search)) {
		finding_set(finding, RESULT_SKIPPED, "%s", error_message());
	} else if (!finding->detail.length) {
		text_add(&finding->detail, "none");
		if (finding->result == RESULT_OK)
			finding->result = RESULT_SKIPPED;
	}
	if (finding->result == RESULT_SKIPPED && !options.sysfs && machine_hypervisor(machine))
		text_add(&finding->detail, ", as is usual on a virtual machine");
	else
		text_add(&finding->detail, text_string(&search.reasons));
	text_free(&search.reasons);
}

/* clang-format off */
const struct doctor_check machine_checks[] = {
	{ "pmu", check_pmu },
	{ "hypervisor", check_hypervisor },
	{ "paranoid", check_paranoid },
	{ "capabilities", check_capabilities },
	{ "seccomp", check_seccomp },
	{ "lockdown", check_lockdown },
	{ "nmi-watchdog", check_watchdog },
	{ "fd-limit", check_open_files },
	{ "locked-memory", check_locked_memory },
	{ "counters", check_counters },
	{ "vendor-tables", check_tables },
	{ "libpfm4", check_libpfm },
	{ "own-commands", check_own_commands },
	{ "kernel-mode", check_kernel_mode },
	{ "whole-cpus", check_whole_cpus },
	{ "tracefs", check_tracefs },
	{ "tracepoints", check_tracepoints },
	{ "frequency", check_frequency },
	{ "sensors", check_sensors },
	{ 0 },
};
/* clang-format on */
