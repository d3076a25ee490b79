/* SPDX-License-Identifier: MIT */
/* `doctor --capture`: an archive of what --sysfs and --procfs need to plan for a machine. */
#pragma once

#include "machine/machine.h"

/* Writes a .tar.gz to @path, which may be anything that --output takes. */
int capture_write(struct machine *machine, const char *path);
