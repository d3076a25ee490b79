/* SPDX-License-Identifier: MIT */
/* A machine whose sysfs and procfs a test writes, file by file. */
#pragma once

#include "machine/machine.h"

/* Writes a file, whose path starts with "sys/" or "proc/". */
void mock_write(const char *contents, const char *path_format, ...) PRINTF_LIKE(2, 3);

/* The folder that holds both trees. */
const char *mock_root(void);

/* The machine, which forgets what it has read whenever a file is written. */
struct machine *mock_machine(void);

/* A cmocka teardown. The next test starts with empty trees. */
int mock_release(void **state);
