/* SPDX-License-Identifier: MIT */
/*
 * Detects, without a system call, that a handle has been inherited by a forked child. The child
 * shares the handle's descriptors with its parent, but has neither its perf rings nor its threads.
 */
#pragma once

#include <stdbool.h>

/* A number for the calling process that none of its ancestors has. A handle stores it. */
unsigned int fork_generation(void);

bool fork_is_child_of(unsigned int generation);

/* Fails with -ECHILD in a child of the process of @generation. @handle is for the message. */
int fork_check(unsigned int generation, const char *handle);
