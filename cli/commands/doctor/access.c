/* SPDX-License-Identifier: MIT */
/* What this user can count. Each check asks the kernel, since a policy may overrule a setting. */
#include <sched.h>

#include "check.h"
#include "kernel/tracefs.h"

static const char *probe(struct machine *machine, struct perf_event_attr attr, pid_t pid, int cpu)
{
	union perf_attr whole = { 0 };
	struct refused_open refused = { .attr = &whole, .pid = pid, .cpu = cpu };
	int fd;

	whole.attr = attr;
	whole.attr.size = sizeof(attr);
	whole.attr.disabled = true;
	fd = perf_open(&whole, pid, cpu, -1, 0);
	if (fd >= 0) {
		perf_close(fd);
		return NULL;
	}
	refused.code = -fd;
	return refusal_diagnose(machine, &refused).reason;
}

static const struct perf_event_attr page_faults = {
	.type = PERF_TYPE_SOFTWARE,
	.config = PERF_COUNT_SW_PAGE_FAULTS,
};

static void conclude(struct finding *finding, const char *refusal, enum result if_refused)
{
	if (refusal)
		finding_from_reason(finding, if_refused, refusal);
	else
		text_add(&finding->detail, "can be counted");
}

static void check_own_commands(struct machine *machine, struct finding *finding)
{
	struct perf_event_attr attr = page_faults;

	attr.exclude_kernel = attr.exclude_hv = true;
	conclude(finding, probe(machine, attr, 0, -1), RESULT_FAILED);
}

static void check_kernel_mode(struct machine *machine, struct finding *finding)
{
	conclude(finding, probe(machine, page_faults, 0, -1), RESULT_LIMITED);
}

static void check_whole_cpus(struct machine *machine, struct finding *finding)
{
	int cpu = sched_getcpu(); /* one that is surely online */

	conclude(finding, probe(machine, page_faults, -1, cpu < 0 ? 0 : cpu), RESULT_LIMITED);
}

/* Gets the id of a tracepoint that every kernel with tracing has, or says why it cannot. */
static const char *find_tracepoint(struct machine *machine, int *id)
{
	int err = 0;

	if (!machine->tracefs)
		err = tracefs_new(machine->sysfs, machine->procfs, &machine->tracefs);
	if (!err)
		err = tracefs_read_id(machine->tracefs, "sched", "sched_process_exec", id);

	switch (-err) {
	case 0:
		return NULL;
	case EACCES:
		return "this user may not read tracefs; run as root, or run "
		       "'sudo mount -o remount,mode=750,gid=$(id -g) /sys/kernel/tracing'";
	case EPERM:
		return "tracefs is not mounted, and this user may not mount it; run as root, or "
		       "run "
		       "'sudo mount -t tracefs -o mode=750,gid=$(id -g) none /sys/kernel/tracing'";
	case ENODEV:
	case ENOENT:
		return "this kernel has no tracepoints; boot one with CONFIG_EVENT_TRACING";
	default:
		return error_text(-err);
	}
}

static void check_tracefs(struct machine *machine, struct finding *finding)
{
	int id;
	const char *obstacle = find_tracepoint(machine, &id);

	if (obstacle)
		finding_from_reason(finding, RESULT_LIMITED, obstacle);
	else
		text_add(&finding->detail, "can be read");
}

static void check_tracepoints(struct machine *machine, struct finding *finding)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT };
	int id = 0;

	if (find_tracepoint(machine, &id)) {
		finding_from_reason(finding, RESULT_LIMITED, "cannot be counted without tracefs");
		return;
	}
	attr.config = (unsigned int)id;
	conclude(finding, probe(machine, attr, 0, -1), RESULT_LIMITED);
}

const struct check access_checks[] = {
	{ "own-commands", check_own_commands }, { "kernel-mode", check_kernel_mode },
	{ "whole-cpus", check_whole_cpus },	{ "tracefs", check_tracefs },
	{ "tracepoints", check_tracepoints },	{ 0 },
};
