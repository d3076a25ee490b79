/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdbool.h>

/*
 * Whether the kernel is seen to ignore inherit_stat, and to write no record of a task's counts when
 * it exits. Linux 6.1 and 6.12 do, whatever the event: they mark the task's context as dead before
 * sync_child_event(), which skips a dead one. It is tested with a child, on @cpu, which must be
 * online.
 */
bool exit_records_are_missing(int cpu);
