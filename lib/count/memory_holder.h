/* SPDX-License-Identifier: MIT */
/*
 * An exec frees the address space that the child got from the fork, and the kernel charges that to
 * the command: some 15 ms for each GiB. A holder is a second process that shares this address
 * space, so that the exec has nothing to free. It exits a second after the exec, since each page
 * that the parent writes meanwhile is copied.
 */
#pragma once

#include <sys/types.h>

/* In the child: starts a holder as a child of its parent. Returns the pid, or -1. */
pid_t memory_holder_start(void);

/* In the parent: kills and reaps it. @pid may be 0 or -1, for none. */
void memory_holder_stop(pid_t pid);
