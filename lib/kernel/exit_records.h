/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdbool.h>

/*
 * Whether the kernel is seen to ignore inherit_stat, and to write no record of a task's counts when
 * it exits. Linux 6.1 does. It is found by trial, with an event on @cpu, which must be online.
 */
bool exit_records_are_missing(int cpu);
