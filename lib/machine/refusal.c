/* SPDX-License-Identifier: MIT */
#include "machine/refusal.h"

#include <inttypes.h>
#include <linux/hw_breakpoint.h>
#include <string.h>

#include "kernel/files.h"
#include "machine/permissions.h"
#include "machine/topology.h"

static struct caveat unsupported(const char *reason)
{
	return (struct caveat){ HWT_STATUS_UNSUPPORTED, reason };
}

static struct caveat denied(const char *reason)
{
	return (struct caveat){ HWT_STATUS_DENIED, reason };
}

static struct caveat not_counted(const char *reason)
{
	return (struct caveat){ HWT_STATUS_NOT_COUNTED, reason };
}

static struct caveat gone(const char *reason)
{
	return (struct caveat){ HWT_STATUS_GONE, reason };
}

/* What was asked for */

static bool is_type(const struct refused_open *open, uint32_t type)
{
	return open->attr->attr.type == type;
}

static bool is_pmu(const struct refused_open *open, const char *name)
{
	return open->pmu && strcmp(open->pmu->name, name) == 0;
}

static bool is_core_event(const struct refused_open *open)
{
	if (open->pmu)
		return open->pmu->kind == PMU_CORE;
	return is_type(open, PERF_TYPE_HARDWARE) || is_type(open, PERF_TYPE_HW_CACHE) ||
	       is_type(open, PERF_TYPE_RAW);
}

static bool is_kernel_breakpoint(const struct refused_open *open)
{
	return is_type(open, PERF_TYPE_BREAKPOINT) && open->attr->attr.bp_addr >> 63;
}

static bool excludes_a_mode(const struct perf_event_attr *attr)
{
	return attr->exclude_user || attr->exclude_kernel || attr->exclude_hv ||
	       attr->exclude_idle || attr->exclude_host || attr->exclude_guest;
}

/* msr, RAPL and the PMUs outside the cores refuse every exclude bit. */
static bool counts_all_modes_only(const struct refused_open *open)
{
	return open->pmu && open->pmu->kind != PMU_CORE && open->attr->attr.type >= PERF_TYPE_MAX &&
	       !is_pmu(open, "kprobe") && !is_pmu(open, "uprobe");
}

static enum access access_needed(const struct refused_open *open)
{
	if (open->pid == -1)
		return ACCESS_WHOLE_CPUS;
	if (!open->attr->attr.exclude_kernel || counts_all_modes_only(open))
		return ACCESS_KERNEL_MODE;
	return ACCESS_OWN_TASKS;
}

/* The causes behind each errno */

static struct caveat with_remedy(struct machine *machine, const struct refused_open *open,
				 struct caveat cause, const char *remedy)
{
	if (!open->remedy)
		return machine_caveat(machine, cause.status, "%s; %s", cause.reason, remedy);
	text_add(open->remedy, remedy);
	return cause;
}

static struct caveat forbidden(struct machine *machine, const struct refused_open *open,
			       enum access access, const char *what)
{
	const struct permissions *permissions = permissions_of(machine);
	struct text remedy = { 0 };
	struct caveat refusal;

	permissions_add_remedy(permissions, access, &remedy);
	refusal = machine_caveat(machine, HWT_STATUS_DENIED,
				 "perf_event_paranoid is %d, which forbids %s",
				 permissions->paranoid, what);
	refusal = with_remedy(machine, open, refusal, text_string(&remedy));
	text_free(&remedy);
	return refusal;
}

static struct caveat too_paranoid(struct machine *machine, const struct refused_open *open,
				  enum access access)
{
	if (access == ACCESS_RAW_TRACEPOINTS)
		return forbidden(machine, open, access, "this tracepoint");
	if (access == ACCESS_WHOLE_CPUS)
		return forbidden(machine, open, access, "counting whole CPUs");
	if (access == ACCESS_KERNEL_MODE && permissions_of(machine)->paranoid <= ACCESS_OWN_TASKS)
		return forbidden(machine, open, access, "counting in kernel mode");
	return forbidden(machine, open, access, "counting without CAP_SYS_ADMIN");
}

static struct caveat blocked_by_seccomp(struct machine *machine, const struct refused_open *open)
{
	return with_remedy(machine, open, denied("a seccomp filter blocks perf_event_open"),
			   "allow that call, as 'docker run --cap-add PERFMON' does");
}

/* Intel's AnyThread bit shows the work of the core's other thread, whoever runs there. */
static bool counts_any_thread(struct machine *machine, const struct refused_open *open)
{
	const uint64_t any_thread = UINT64_C(1) << 21;

	return is_core_event(open) && !is_type(open, PERF_TYPE_HARDWARE) &&
	       !is_type(open, PERF_TYPE_HW_CACHE) && open->attr->attr.config & any_thread &&
	       pmu_core_design(machine) == CORE_INTEL;
}

static struct caveat explain_eacces(struct machine *machine, const struct refused_open *open)
{
	const struct permissions *permissions = permissions_of(machine);
	bool is_privileged = permissions->has_perfmon || permissions->has_sys_admin;
	bool needs_ptrace = open->pid > 0 && !is_privileged && !permissions->has_sys_ptrace;

	/* These come first, since no paranoid level fixes them. */
	if (needs_ptrace && permissions_task_is_foreign(machine, open->pid))
		return denied("the process belongs to another user; run as that user or as root");
	if ((is_pmu(open, "kprobe") || is_pmu(open, "uprobe")) && !permissions->has_sys_admin)
		return denied("only a privileged user may create probes; run as root");

	if (counts_any_thread(machine, open) && !permissions_allow(permissions, ACCESS_WHOLE_CPUS))
		return forbidden(machine, open, ACCESS_WHOLE_CPUS,
				 "counting both threads of a core, as any=1 does");
	if (!permissions_allow(permissions, access_needed(open)))
		return too_paranoid(machine, open, access_needed(open));
	if (needs_ptrace)
		return denied("the process may not be inspected, as after a setuid exec or "
			      "PR_SET_DUMPABLE; run as root or get CAP_PERFMON");
	if (!permissions->knows_paranoid)
		return with_remedy(
			machine, open,
			denied("permission was denied, and perf_event_paranoid cannot be read"),
			"lower it or run as root");
	return with_remedy(machine, open,
			   denied("a security module such as SELinux forbids perf events"),
			   "see the audit log for its rule");
}

static struct caveat explain_eperm(struct machine *machine, const struct refused_open *open)
{
	const struct permissions *permissions = permissions_of(machine);
	const struct perf_event_attr *attr = &open->attr->attr;

	if (is_kernel_breakpoint(open) && !permissions->has_sys_admin)
		return denied("a breakpoint on a kernel address needs CAP_SYS_ADMIN; run as root");
	if ((attr->sample_type & PERF_SAMPLE_REGS_INTR) && permissions_lockdown(machine))
		return denied("kernel lockdown forbids sampling registers; "
			      "boot without lockdown=confidentiality");
	if (permissions->has_seccomp)
		return blocked_by_seccomp(machine, open);
	if (is_type(open, PERF_TYPE_TRACEPOINT) &&
	    !permissions_allow(permissions, ACCESS_RAW_TRACEPOINTS))
		return too_paranoid(machine, open, ACCESS_RAW_TRACEPOINTS);
	if (is_core_event(open) && excludes_a_mode(attr))
		return denied("this PMU does not permit counting some modes alone; "
			      "remove the modifiers, and run as root");
	return with_remedy(machine, open,
			   denied("a sandbox or security policy forbids perf_event_open"),
			   "allow that call, or run outside the sandbox");
}

static struct caveat explain_enosys(struct machine *machine, const struct refused_open *open)
{
	const struct permissions *permissions = permissions_of(machine);

	if (open->attr->attr.sample_type & PERF_SAMPLE_STACK_USER)
		return unsupported("this kernel cannot dump user stacks");
	if (permissions->has_seccomp)
		return blocked_by_seccomp(machine, open);
	if (!permissions->knows_paranoid)
		return with_remedy(machine, open, unsupported("this kernel has no perf events"),
				   "boot one that is built with CONFIG_PERF_EVENTS");
	return with_remedy(machine, open,
			   unsupported("perf_event_open is not implemented here, as in some "
				       "sandboxes and emulators"),
			   "run directly on the kernel");
}

static struct caveat explain_enoent(struct machine *machine, const struct refused_open *open)
{
	const struct perf_event_attr *attr = &open->attr->attr;

	if (is_core_event(open))
		return unsupported("this CPU's PMU has no such event; see 'hwtally list'");
	if (is_type(open, PERF_TYPE_SOFTWARE) && attr->config > PERF_COUNT_SW_DUMMY)
		return unsupported("this kernel has no such software event; see 'hwtally list'");
	/* Every kernel has the other software events, so it is the target that is missing. */
	if (is_type(open, PERF_TYPE_SOFTWARE) && open->pid == -1)
		return gone("the cgroup was removed, or its hierarchy lacks perf_event");
	if (is_type(open, PERF_TYPE_BREAKPOINT))
		return unsupported("this machine has no hardware breakpoints");
	if (open->pmu)
		return machine_caveat(machine, HWT_STATUS_UNSUPPORTED,
				      "the %s PMU has no such event; see 'hwtally list'",
				      open->pmu->name);
	return machine_caveat(machine, HWT_STATUS_UNSUPPORTED,
			      "no PMU of type %" PRIu32 " has this event; see 'hwtally list'",
			      attr->type);
}

static struct caveat explain_breakpoint(const struct refused_open *open)
{
	const struct perf_event_attr *attr = &open->attr->attr;

	if (is_kernel_breakpoint(open) && attr->exclude_kernel)
		return denied("a breakpoint on a kernel address must count kernel mode; "
			      "run as root, without :u");
	if (attr->bp_type != HW_BREAKPOINT_X && attr->bp_len && attr->bp_addr % attr->bp_len)
		return unsupported("the breakpoint's address is not a multiple of its length; "
				   "align it, or shorten it as in mem:ADDRESS/1");
	if (attr->bp_type == HW_BREAKPOINT_R)
		return unsupported("this CPU cannot watch reads alone; use :rw");
	return unsupported("this CPU has no breakpoint of that kind; "
			   "use a length of 1, 2, 4 or 8, and none with :x");
}

static bool cpu_is_impossible(struct machine *machine, int cpu)
{
	const struct cpuset *possible;

	return cpu >= 0 && !topology_possible(machine, &possible) && !cpuset_has(possible, cpu);
}

/* Intel's top-down metrics are event 0 with a umask from 0x80. */
static bool is_topdown_metric(const struct refused_open *open)
{
	return is_type(open, PERF_TYPE_RAW) && (open->attr->attr.config & 0xf0ff) == 0x8000;
}

static struct caveat explain_modes(struct machine *machine, const struct refused_open *open)
{
	/* Leaving out the kernel was this user's only way past EACCES. */
	if (!permissions_allow(permissions_of(machine), access_needed(open)))
		return too_paranoid(machine, open, access_needed(open));
	return machine_caveat(
		machine, HWT_STATUS_UNSUPPORTED,
		"the %s PMU counts all modes or none; remove modifiers such as u and k",
		open->pmu->name);
}

static struct caveat explain_einval(struct machine *machine, const struct refused_open *open)
{
	const struct perf_event_attr *attr = &open->attr->attr;

	if (open->pid == -1 && open->cpu == -1)
		return unsupported("the event has no target; name a task or a CPU");
	if (cpu_is_impossible(machine, open->cpu))
		return machine_caveat(machine, HWT_STATUS_UNSUPPORTED,
				      "CPU %d does not exist; name one that is online", open->cpu);
	if (open->in_group && (attr->pinned || attr->exclusive))
		return unsupported("only a group's leader can be pinned or exclusive; "
				   "put :D or :e on the group");
	if (is_type(open, PERF_TYPE_BREAKPOINT))
		return explain_breakpoint(open);
	if (is_type(open, PERF_TYPE_TRACEPOINT))
		return unsupported("the kernel has no such tracepoint, or cannot count it; "
				   "see 'hwtally list'");
	if (open->pmu && open->pmu->kind == PMU_UNCORE && open->pid != -1)
		return machine_caveat(
			machine, HWT_STATUS_UNSUPPORTED,
			"the %s PMU counts for the whole machine, not for a task; use -a",
			open->pmu->name);
	if (counts_all_modes_only(open) && excludes_a_mode(attr))
		return explain_modes(machine, open);
	if (is_topdown_metric(open))
		return unsupported("a top-down metric needs a group that slots leads; "
				   "write {slots,topdown-...}");
	if (open->in_group)
		return not_counted("the event does not fit its group, which is too large for the "
				   "PMU or spans two PMUs; split the group");
	if (open->pmu)
		return machine_caveat(
			machine, HWT_STATUS_UNSUPPORTED,
			"the %s PMU does not accept this event here; see 'hwtally list'",
			open->pmu->name);
	if (excludes_a_mode(attr))
		return unsupported("the PMU does not accept this event or its modifiers; "
				   "see 'hwtally list'");
	return unsupported("the PMU does not accept this event; see 'hwtally list'");
}

static struct caveat explain_enodev(struct machine *machine, const struct refused_open *open)
{
	int is_online = 1;

	if (open->cpu >= 0)
		file_read_int(&is_online, "%s/devices/system/cpu/cpu%d/online", machine->sysfs,
			      open->cpu);
	if (!is_online)
		return machine_caveat(machine, HWT_STATUS_GONE,
				      "CPU %d is offline; run 'sudo chcpu -e %d'", open->cpu,
				      open->cpu);
	if (open->in_group && open->pid > 0)
		return gone("the task ended while its group was being opened");
	return unsupported("this CPU lacks a feature that the event needs");
}

static struct caveat explain_enospc(const struct refused_open *open)
{
	if (is_type(open, PERF_TYPE_BREAKPOINT))
		return not_counted("every breakpoint register is in use (x86 has four); "
				   "watch fewer addresses at once");
	return not_counted("the PMU has no counter left; count fewer events at once");
}

static struct caveat explain_e2big(const struct refused_open *open)
{
	if (open->in_group && !open->attr->newer.config3)
		return not_counted("the group is too large for the kernel to read; split it");
	return unsupported("this kernel is too old for a field of the event, such as config3; "
			   "remove the term, or boot a newer kernel");
}

static struct caveat explain_ebadf(const struct refused_open *open)
{
	if (open->in_group)
		return not_counted("the group's leader is not an open counter");
	return not_counted("the directory is not a cgroup; name one under the cgroup mount");
}

static struct caveat explain_eopnotsupp(const struct refused_open *open)
{
	const struct perf_event_attr *attr = &open->attr->attr;

	if (attr->precise_ip)
		return unsupported("the PMU cannot count this event precisely; remove :p");
	if (is_type(open, PERF_TYPE_BREAKPOINT))
		return explain_breakpoint(open);
	if (attr->sample_period)
		return unsupported("the PMU cannot sample; remove the period");
	if (excludes_a_mode(attr))
		return unsupported("the PMU does not support this event, or not with these "
				   "modifiers; try it without them");
	return unsupported("the PMU does not support this event; see 'hwtally list'");
}

/* The errnos that have one cause. */
static const struct {
	int code;
	struct caveat refusal;
} plain_causes[] = {
	{ ESRCH, { HWT_STATUS_GONE, "the task has ended" } },
	{ EMFILE,
	  { HWT_STATUS_NOT_COUNTED, "too many open files, with one for each event on each CPU or "
				    "thread; raise 'ulimit -n' or count fewer events" } },
	{ ENFILE,
	  { HWT_STATUS_NOT_COUNTED,
	    "the machine has too many open files; raise the sysctl fs.file-max" } },
	{ ENOMEM, { HWT_STATUS_NOT_COUNTED, "the kernel is out of memory; count fewer events" } },
	{ EBUSY,
	  { HWT_STATUS_NOT_COUNTED,
	    "another program has the PMU to itself; stop that profiler and try again" } },
	{ EINTR,
	  { HWT_STATUS_NOT_COUNTED,
	    "the open was interrupted, or met another uprobe; try again" } },
	{ EFAULT,
	  { HWT_STATUS_UNSUPPORTED,
	    "the event holds a pointer that the kernel cannot read; check config1" } },
	{ EOVERFLOW,
	  { HWT_STATUS_UNSUPPORTED,
	    "the stack depth is above the limit; raise the sysctl kernel.perf_event_max_stack" } },
	{ ENXIO,
	  { HWT_STATUS_UNSUPPORTED,
	    "the event needs a register that the hypervisor hides; count it on bare metal" } },
};

static struct caveat explain_other(struct machine *machine, int code)
{
	for (size_t i = 0; i < ARRAY_SIZE(plain_causes); i++) {
		if (plain_causes[i].code == code)
			return plain_causes[i].refusal;
	}
	return machine_caveat(machine, HWT_STATUS_NOT_COUNTED, "perf_event_open failed: %s",
			      error_text(code));
}

const char *refusal_no_pmu(struct machine *machine)
{
	if (machine_hypervisor(machine))
		return "this virtual machine has no hardware PMU";
	return "the kernel found no hardware PMU on this machine";
}

struct caveat refusal_diagnose(struct machine *machine, const struct refused_open *open)
{
	/* Permission is checked before the event is looked up, but none would help here. */
	if (open->code != ESRCH && is_core_event(open) && !pmu_has_core(machine))
		return machine_caveat(machine, HWT_STATUS_UNSUPPORTED,
				      "%s; stat --simulate counts instructions without one",
				      refusal_no_pmu(machine));

	switch (open->code) {
	case EACCES:
		return explain_eacces(machine, open);
	case EPERM:
		return explain_eperm(machine, open);
	case ENOSYS:
		return explain_enosys(machine, open);
	case ENOENT:
		return explain_enoent(machine, open);
	case EINVAL:
		return explain_einval(machine, open);
	case ENODEV:
		return explain_enodev(machine, open);
	case ENOSPC:
		return explain_enospc(open);
	case E2BIG:
		return explain_e2big(open);
	case EBADF:
		return explain_ebadf(open);
	case EOPNOTSUPP:
		return explain_eopnotsupp(open);
	default:
		return explain_other(machine, open->code);
	}
}
