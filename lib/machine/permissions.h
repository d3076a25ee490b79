/* SPDX-License-Identifier: MIT */
/* What this process may count: the paranoid level, capabilities and the policies above them. */
#pragma once

#include <sys/types.h>

#include "base/text.h"
#include "machine/machine.h"

/* Each is the highest kernel.perf_event_paranoid at which anyone may do it. */
enum access {
	ACCESS_RAW_TRACEPOINTS = -1,
	ACCESS_WHOLE_CPUS = 0,
	ACCESS_KERNEL_MODE = 1,
	ACCESS_OWN_TASKS = 2,
};

struct permissions {
	bool knows_paranoid; /* not without procfs, nor on a kernel without perf events */
	int paranoid;

	/* Only capabilities in the initial user namespace count for perf events. */
	bool in_user_namespace;
	bool has_perfmon;
	bool has_sys_admin;
	bool has_sys_ptrace;
	bool has_ipc_lock;

	bool has_seccomp; /* a filter is installed, which may or may not block perf events */
};

/* Never fails: what cannot be read is taken to be absent. */
const struct permissions *permissions_of(struct machine *machine);

/*
 * Whether the paranoid level and the capabilities allow @access. Levels above 2 are taken in
 * Debian's sense: nothing without CAP_SYS_ADMIN. Other kernels treat them as 2.
 */
bool permissions_allow(const struct permissions *permissions, enum access access);

/* Appends what to do to gain @access: "run 'sudo sysctl ...'". */
void permissions_add_remedy(const struct permissions *permissions, enum access access,
			    struct text *out);

/* Whether the task @pid is known to run as another user than this process. */
bool permissions_task_is_foreign(const struct machine *machine, pid_t pid);

/* The lockdown mode, "integrity" or "confidentiality", or NULL if the kernel is not locked down. */
const char *permissions_lockdown(const struct machine *machine);
