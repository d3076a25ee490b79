/* SPDX-License-Identifier: MIT */
/*
 * Tracepoints' names and ids. Failures are negative errnos with no message, since only the caller
 * knows whether an absent or forbidden tracepoint is an error.
 */
#pragma once

#include <stdbool.h>

#include "base/arena.h"
#include "base/vec.h"

struct tracefs;

/*
 * Looks in @sysfs, then among the mounts, and at last makes a mount that is attached nowhere, so
 * that the machine's mounts stay as they were. It fails only for lack of memory: if there is no
 * tracefs to read, each call below fails with -EACCES (forbidden), -EPERM (not mounted, and this
 * user may not mount it) or -ENODEV (the kernel has none).
 */
int tracefs_new(const char *sysfs, const char *procfs, struct tracefs **tracefs);

/* Appends the tracepoints of @system, or with "" the subsystems. Some names are plain files. */
int tracefs_list(struct tracefs *tracefs, const char *system, struct arena *arena,
		 string_vec *names);

/* Fails with -ENOENT if there is no such tracepoint. */
int tracefs_read_id(struct tracefs *tracefs, const char *system, const char *name, int *id);

bool tracefs_is_uprobe(struct tracefs *tracefs, const char *system, const char *name);

void tracefs_free(struct tracefs *tracefs);
