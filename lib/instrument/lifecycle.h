/* SPDX-License-Identifier: MIT */
/*
 * What happens to the host program: threads end, it forks, it exits or unloads us. A client keeps
 * its state for a thread behind a _Thread_local pointer of its own, which its hooks clear.
 */
#pragma once

#include <stdbool.h>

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
 * One lock for all that is rare. It is held across a fork, and its holder cannot be cancelled.
 * Unlocking gives errno the value that it had before the lock.
 */
void lifecycle_lock(void);
void lifecycle_unlock(void);

/* Under the lock: from now on @client is told, also of this thread's end. It may be repeated. */
int lifecycle_watch(struct lifecycle_client *client);
