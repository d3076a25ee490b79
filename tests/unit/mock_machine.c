/* SPDX-License-Identifier: MIT */
#include "mock_machine.h"

#include <limits.h>
#include <stdio.h>

#include "unit.h"

static struct machine machine;
static const char *root;

const char *mock_root(void)
{
	if (!root) {
		root = scratch_folder();
		scratch_write(root, "sys/.keep", "");
		scratch_write(root, "proc/.keep", "");
	}
	return root;
}

void mock_write(const char *contents, const char *path_format, ...)
{
	char path[PATH_MAX];
	va_list args;

	va_start(args, path_format);
	vsnprintf(path, sizeof(path), path_format, args);
	va_end(args);
	scratch_write(mock_root(), path, contents);
	machine_release(&machine);
}

struct machine *mock_machine(void)
{
	char sysfs[PATH_MAX];
	char procfs[PATH_MAX];

	if (machine.sysfs)
		return &machine;
	snprintf(sysfs, sizeof(sysfs), "%s/sys", mock_root());
	snprintf(procfs, sizeof(procfs), "%s/proc", mock_root());
	assert_ok(machine_init(&machine, sysfs, procfs));
	return &machine;
}

int mock_release(void **state UNUSED)
{
	machine_release(&machine);
	root = NULL;
	return 0;
}
