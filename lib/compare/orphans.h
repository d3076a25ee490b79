/* SPDX-License-Identifier: MIT */
/* The processes that a spawner's command left running. */
#pragma once

#include <hwtally/hwtally.h>

/*
 * Returns 0 once they have all ended, and 1 once they are idle, as a server is between requests.
 * If they stay busy, it kills them and fails with -EBUSY, or with -ETIMEDOUT at a @deadline_ns that
 * is not 0. Fails with -EINTR when @interrupt_fd, which may be -1, is readable.
 */
int orphans_await(const struct hwt_workload *spawner, int interrupt_fd, uint64_t deadline_ns);
