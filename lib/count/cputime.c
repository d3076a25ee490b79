/* SPDX-License-Identifier: MIT */
#include "count/cputime.h"

#include <limits.h>
#include <string.h>

#include "base/number.h"
#include "count/workload.h"
#include "kernel/files.h"
#include "machine/process.h"

static struct cpu_time from_usage(const struct rusage *usage)
{
	return (struct cpu_time){ workload_time_ns(usage->ru_utime),
				  workload_time_ns(usage->ru_stime) };
}

static int sample_task(const struct cputime *times, const struct named_task *task,
		       struct cpu_time *now)
{
	struct task_info info;
	int err = task->thread_alone ? thread_info(times->procfs, task->id.tid, &info)
				     : process_info(times->procfs, task->id.pid, &info);

	if (err)
		return err;
	*now = (struct cpu_time){ info.user_ns, info.system_ns };
	if (!task->thread_alone) {
		now->user_ns += info.children_user_ns;
		now->system_ns += info.children_system_ns;
	}
	return 0;
}

/* A CPU's line in /proc/stat starts with its number, then user, nice and system ticks. */
static void add_cpu_line(const struct cpuset *cpus, const char *line, struct cpu_time *now)
{
	uint64_t fields[4];

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		if (number_scan_u64(&line, 10, &fields[i]))
			return;
		line += strspn(line, " ");
	}
	if (fields[0] <= INT_MAX && cpuset_has(cpus, (int)fields[0])) {
		now->user_ns += process_ticks_ns(fields[1] + fields[2]);
		now->system_ns += process_ticks_ns(fields[3]);
	}
}

static int sample_cpus(struct cputime *times, struct cpu_time *now)
{
	static const char key[] = "\ncpu";
	int err = file_read_all(&times->scratch, "%s/stat", times->procfs);

	*now = (struct cpu_time){ 0 };
	for (const char *at = text_string(&times->scratch); !err && (at = strstr(at, key));) {
		at += strlen(key);
		add_cpu_line(&times->target->cpus, at, now);
	}
	return err;
}

static int sample_part(struct cputime *times, size_t part, struct cpu_time *now, bool *is_exact)
{
	const struct target *target = times->target;
	const struct hwt_workload *workload = target->workload;
	struct rusage usage;

	*is_exact = target->kind == TARGET_SELF ||
		    (target->kind == TARGET_WORKLOAD && workload->has_ended);
	switch (target->kind) {
	case TARGET_SELF:
		if (getrusage(RUSAGE_THREAD, &usage))
			return -errno;
		*now = from_usage(&usage);
		return 0;
	case TARGET_WORKLOAD:
		if (!workload->has_ended)
			return sample_task(times,
					   &(struct named_task){ target->threads.items[0], false },
					   now);
		*now = from_usage(&workload->usage);
		return workload->status < 0 ? -ESRCH : 0;
	case TARGET_ATTACHED:
		return sample_task(times, &target->named.items[part], now);
	default:
		return sample_cpus(times, now);
	}
}

static void advance(uint64_t *total, uint64_t *latest, uint64_t now, bool count)
{
	if (now <= *latest)
		return;
	if (count)
		*total += now - *latest;
	*latest = now;
}

void cputime_sample(struct cputime *times, bool count)
{
	size_t failures = 0;
	bool is_exact = false;

	for (size_t i = 0; i < times->latest.count; i++) {
		struct cpu_time *latest = &times->latest.items[i];
		struct cpu_time now = { 0 };

		if (sample_part(times, i, &now, &is_exact)) {
			failures++;
			continue;
		}
		advance(&times->total.user_ns, &latest->user_ns, now.user_ns, count);
		advance(&times->total.system_ns, &latest->system_ns, now.system_ns, count);
	}

	times->caveat = (struct caveat){ HWT_STATUS_OK, NULL };
	if (failures)
		times->caveat = (struct caveat){
			failures < times->latest.count ? HWT_STATUS_PARTIAL : HWT_STATUS_GONE,
			"a task ended, and its times went with it; count task-clock instead"
		};
	else if (!is_exact)
		times->caveat = (struct caveat){ HWT_STATUS_ESTIMATED,
						 "procfs gives this time in whole clock ticks" };
}

int cputime_open(struct cputime *times, const struct target *target, const char *procfs)
{
	size_t parts = target->kind == TARGET_ATTACHED ? target->named.count : 1;

	*times = (struct cputime){ .target = target, .procfs = procfs };
	while (times->latest.count < parts) {
		if (vec_push(&times->latest, (struct cpu_time){ 0 }))
			return -ENOMEM;
	}
	return 0;
}

void cputime_release(struct cputime *times)
{
	vec_free(&times->latest);
	text_free(&times->scratch);
}
