/* SPDX-License-Identifier: MIT */
#include "machine/permissions.h"

#include <linux/capability.h>
#include <string.h>

#include "base/number.h"
#include "kernel/files.h"

#ifndef CAP_PERFMON
#define CAP_PERFMON 38 /* since Linux 5.8 */
#endif

/* Only the initial namespace maps every id to itself: "0 0 4294967295". */
static bool in_user_namespace(const struct machine *machine)
{
	static const uint64_t whole_map[] = { 0, 0, UINT32_MAX };
	char map[128];
	const char *at = map;

	if (file_read(map, sizeof(map), "%s/self/uid_map", machine->procfs))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(whole_map); i++) {
		uint64_t number;

		at += strspn(at, " \t");
		if (number_scan_u64(&at, 10, &number) || number != whole_map[i])
			return true;
	}
	return false;
}

static void read_status(const struct machine *machine, struct permissions *permissions)
{
	struct text status = { 0 };
	uint64_t capabilities = 0;
	uint64_t seccomp = 0;

	file_read_all(&status, "%s/self/status", machine->procfs);
	if (!permissions->in_user_namespace)
		line_scan_value(text_string(&status), "CapEff", 16, &capabilities);
	line_scan_value(text_string(&status), "Seccomp", 10, &seccomp);
	text_free(&status);

	permissions->has_perfmon = capabilities >> CAP_PERFMON & 1;
	permissions->has_sys_admin = capabilities >> CAP_SYS_ADMIN & 1;
	permissions->has_sys_ptrace = capabilities >> CAP_SYS_PTRACE & 1;
	permissions->has_ipc_lock = capabilities >> CAP_IPC_LOCK & 1;
	permissions->has_seccomp = seccomp != 0;
}

const struct permissions *permissions_of(struct machine *machine)
{
	static const struct permissions unknown;
	struct permissions *permissions = machine->permissions;

	if (permissions)
		return permissions;
	permissions = machine->permissions = arena_alloc(&machine->arena, sizeof(*permissions));
	if (!permissions)
		return &unknown;
	permissions->knows_paranoid = !file_read_int(
		&permissions->paranoid, "%s/sys/kernel/perf_event_paranoid", machine->procfs);
	permissions->in_user_namespace = in_user_namespace(machine);
	read_status(machine, permissions);
	return permissions;
}

bool permissions_allow(const struct permissions *permissions, enum access access)
{
	if (permissions->has_sys_admin || !permissions->knows_paranoid)
		return true;
	if (permissions->paranoid > ACCESS_OWN_TASKS)
		return false;
	return permissions->has_perfmon || permissions->paranoid <= access;
}

void permissions_add_remedy(const struct permissions *permissions, enum access access,
			    struct text *out)
{
	text_printf(out, "run 'sudo sysctl kernel.perf_event_paranoid=%d'", access);
	if (permissions->in_user_namespace)
		text_add(out, " on the host, since capabilities in a user namespace do not count");
	else if (permissions->paranoid <= ACCESS_OWN_TASKS)
		text_add(out, " or get CAP_PERFMON");
	else if (permissions->has_perfmon)
		text_add(out, ", since CAP_PERFMON does not help above 2");
}

/* The real user id comes first on its line, and the effective one second. */
static bool read_uids(const struct machine *machine, pid_t pid, uint64_t uids[static 2])
{
	char status[1024];
	const char *at;

	if (pid)
		file_read(status, sizeof(status), "%s/%d/status", machine->procfs, pid);
	else
		file_read(status, sizeof(status), "%s/self/status", machine->procfs);
	at = line_value(status, "Uid");
	if (!at || number_scan_u64(&at, 10, &uids[0]))
		return false;
	at += strspn(at, " \t");
	return number_scan_u64(&at, 10, &uids[1]) == 0;
}

bool permissions_task_is_foreign(const struct machine *machine, pid_t pid)
{
	uint64_t theirs[2];
	uint64_t ours[2];

	return read_uids(machine, pid, theirs) && read_uids(machine, 0, ours) &&
	       (theirs[0] != ours[0] || theirs[1] != ours[0]);
}

const char *permissions_lockdown(const struct machine *machine)
{
	char modes[128];

	file_read(modes, sizeof(modes), "%s/kernel/security/lockdown", machine->sysfs);
	if (strstr(modes, "[confidentiality]"))
		return "confidentiality";
	return strstr(modes, "[integrity]") ? "integrity" : NULL;
}
