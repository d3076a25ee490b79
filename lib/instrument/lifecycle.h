/* SPDX-License-Identifier: MIT */
/*
 * The instrumented program: its environment, and hooks for thread exit, fork, exit and dlclose().
 * A client keeps its state for a thread behind a _Thread_local pointer, which its hooks clear.
 */
#pragma once

#include <stdbool.h>

#include "base/text.h"

/* Each hook runs under the lock, may change errno, and may be NULL. */
struct lifecycle_client {
	/* In a thread that is ending, if any client has watched it. Never for exit(). */
	void (*end_thread)(void);
	/* In the only thread of a forked child. Other threads' states may be half changed. */
	void (*begin_child)(void);
	/* After the program's exit handlers, or at dlclose(). Other threads may run on. */
	void (*end_process)(void);

	struct lifecycle_client *next;
	bool has_joined;
};

/*
 * One lock for all the slow paths. It is held across a fork, and its holder cannot be cancelled.
 * Unlocking gives errno the value that it had before the lock.
 */
void lifecycle_lock(void);
void lifecycle_unlock(void);

/* Under the lock: registers @client's hooks, also for this thread's exit. It may be repeated. */
int lifecycle_watch(struct lifecycle_client *client);

/* NULL if it is unset or empty, or if the program has privileges that its caller lacks. */
const char *environment_get(const char *name);

/*
 * Appends @path, made absolute by the directory that the program was in when the library was
 * loaded, so that a later chdir() moves nothing. If @is_pattern, a "%" of that directory's is
 * doubled.
 */
int environment_anchor(struct text *absolute, const char *path, bool is_pattern);
