/* SPDX-License-Identifier: MIT */
/* Finding a cgroup in the hierarchy that perf events use. */
#pragma once

#include "machine/machine.h"

/* Opens the cgroup's directory. @name is relative to the mount, or a path in it. */
int cgroup_open(struct machine *machine, const char *name);
