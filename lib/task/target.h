/* SPDX-License-Identifier: MIT */
/* What is counted: some threads, or whatever runs on some CPUs. */
#pragma once

#include <sys/types.h>

#include <hwtally/hwtally.h>

#include "base/cpuset.h"
#include "machine/machine.h"

enum target_kind {
	TARGET_SELF, /* the calling thread */
	TARGET_WORKLOAD,
	TARGET_ATTACHED, /* processes and threads that already run */
	TARGET_CPUS,
	TARGET_PROGRAMS, /* every process, or those of some programs */
};

struct thread_id {
	pid_t pid;
	pid_t tid;
};

/* A process or a single thread that the user named. */
struct named_task {
	struct thread_id id;
	bool thread_alone;
};

struct target {
	enum target_kind kind;
	struct hwt_workload *workload; /* for any kind; NULL if there is none */
	bool inherit; /* the threads' new threads and children count too */
	bool wants_all_cpus;
	pid_t service_tid; /* the thread that serves the counters, which is never listed; or 0 */
	struct cpuset cpus;
	string_vec programs; /* base names; empty for all */
	VEC(struct named_task) named;
	VEC(struct thread_id) threads; /* as they were listed, each once, in rising order of tid */
};

/* @workload_pid is that of options->workload, if any. @target is zeroed but for `service_tid`. */
int target_resolve(struct target *target, struct machine *machine,
		   const struct hwt_counters_options *options, pid_t workload_pid);

/* Whether whole processes were named. */
bool target_has_processes(const struct target *target);

/* Lists the threads of the named processes again. Returns 1 if any may be new, 0, or an error. */
int target_relist(struct target *target, const struct machine *machine);

/* The error for a task that was named, and is not there. */
int target_missing(const struct named_task *task);

void target_release(struct target *target);
