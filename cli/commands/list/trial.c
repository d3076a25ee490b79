/* SPDX-License-Identifier: MIT */
#include "commands/list/trial.h"

#include "machine/refusal.h"

static bool is_software(const struct event_instance *instance, uint64_t id)
{
	return instance->type == PERF_TYPE_SOFTWARE && instance->config[0] == id;
}

/* The clocks ignore the mode, and switches and migrations are then counted from switch records. */
static bool is_whole_without_kernel(const struct event_instance *instance)
{
	return is_software(instance, PERF_COUNT_SW_TASK_CLOCK) ||
	       is_software(instance, PERF_COUNT_SW_CPU_CLOCK) ||
	       is_software(instance, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
	       is_software(instance, PERF_COUNT_SW_CPU_MIGRATIONS);
}

static bool happens_in_user_mode(const struct event *event, const struct event_instance *instance)
{
	if (instance->type == PERF_TYPE_TRACEPOINT)
		return event->fires_in_user_mode;
	return !is_software(instance, PERF_COUNT_SW_CGROUP_SWITCHES);
}

/* Returns 0 or a positive errno. */
static int open_and_close(union perf_attr *attr, pid_t pid, int cpu)
{
	int fd = perf_open(attr, pid, cpu, -1, 0);

	if ((fd == -EINVAL || fd == -EOPNOTSUPP) && attr->attr.exclude_guest) {
		attr->attr.exclude_guest = 0;
		fd = perf_open(attr, pid, cpu, -1, 0);
	}
	if (fd < 0)
		return -fd;
	perf_close(fd);
	return 0;
}

static struct trial try_instance(struct machine *machine, const struct event *event,
				 const struct event_instance *instance)
{
	union perf_attr attr;
	struct refused_open open = { .attr = &attr, .pmu = instance->pmu, .cpu = -1 };
	struct refusal refusal;

	event_make_attr(event, instance, &attr);
	attr.attr.disabled = 1;
	if (instance->pmu && instance->pmu->kind == PMU_UNCORE) {
		open.pid = -1;
		open.cpu = instance->pmu->cpus.cpus.items[0];
	}
	/* Closing a tracepoint takes 75 ms. The dummy event needs the same permission. */
	if (instance->type == PERF_TYPE_TRACEPOINT) {
		attr.attr.type = PERF_TYPE_SOFTWARE;
		attr.attr.config = PERF_COUNT_SW_DUMMY;
	}

	open.code = open_and_close(&attr, open.pid, open.cpu);
	if (open.code == EACCES && !open.pid && happens_in_user_mode(event, instance)) {
		attr.attr.exclude_kernel = attr.attr.exclude_hv = 1;
		open.code = open_and_close(&attr, open.pid, open.cpu);
	}
	if (!open.code)
		return (struct trial){ .user_mode_only = attr.attr.exclude_kernel &&
							 !is_whole_without_kernel(instance) };
	refusal = refusal_diagnose(machine, &open);
	return (struct trial){ .status = refusal.status, .reason = refusal.reason };
}

struct trial trial_open(struct machine *machine, const struct event *event)
{
	struct trial trial = { .status = event->status, .reason = event->reason };

	for (size_t i = 0; i < event->instance_count; i++) {
		trial = try_instance(machine, event, &event->instances[i]);
		if (trial.status == HWT_STATUS_OK)
			break;
	}
	return trial;
}
