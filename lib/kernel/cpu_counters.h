/* SPDX-License-Identifier: MIT */
/* What the CPU itself says of its counters. */
#pragma once

#include <stdbool.h>

/*
 * Asks the core that runs this thread. False if it does not tell: on arm64, where only the kernel
 * may ask; in a guest without a PMU; and on a hybrid chip that describes all its cores alike.
 */
bool cpu_counters(bool is_hybrid, int *general, int *fixed);
