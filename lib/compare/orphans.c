/* SPDX-License-Identifier: MIT */
#include "compare/orphans.h"

#include <poll.h>
#include <signal.h>

#include "kernel/perf.h"
#include "machine/process.h"

enum {
	POLL_MS = 5,
	/* Many times the tick in which procfs gives CPU time. */
	IDLE_MS = 100,
	MOST_BUSY_SECONDS = 10,
};

struct orphans {
	int_vec pids; /* of those that have not ended */
	uint64_t cpu_ns;
	bool is_active; /* one of them is runnable, or waits for a disk */
};

static int list_orphans(const struct hwt_workload *spawner, struct orphans *orphans)
{
	int_vec *pids = &orphans->pids;
	size_t count = 0;

	pids->count = orphans->cpu_ns = 0;
	orphans->is_active = false;
	if (vec_push(pids, hwt_workload_pid(spawner)) ||
	    process_add_descendants("/proc", pids) == -ENOMEM)
		return error_no_memory();
	for (size_t i = 1; i < pids->count; i++) {
		struct task_info info;

		if (process_info("/proc", pids->items[i], &info) || info.has_ended)
			continue;
		pids->items[count++] = pids->items[i];
		orphans->is_active |= !info.is_sleeping;
		orphans->cpu_ns += info.user_ns + info.system_ns + info.children_user_ns +
				   info.children_system_ns;
	}
	pids->count = count;
	return 0;
}

int orphans_await(const struct hwt_workload *spawner, int interrupt_fd, uint64_t deadline_ns)
{
	const uint64_t start_ns = perf_now_ns();
	uint64_t busy_ns = start_ns;
	struct orphans orphans = { 0 };
	int result = 0;

	for (uint64_t cpu_ns = 0; !result; cpu_ns = orphans.cpu_ns) {
		const uint64_t now_ns = perf_now_ns();

		result = list_orphans(spawner, &orphans);
		if (result || !orphans.pids.count)
			break;
		if (orphans.is_active || orphans.cpu_ns != cpu_ns)
			busy_ns = now_ns;
		if (now_ns - busy_ns >= IDLE_MS * NS_PER_MS)
			result = 1;
		else if (deadline_ns && now_ns >= deadline_ns)
			result = error_set(ETIMEDOUT, "the time is up");
		else if (busy_ns - start_ns >= MOST_BUSY_SECONDS * NS_PER_SECOND)
			result = error_set(EBUSY,
					   "left processes that were still busy after %d s, and "
					   "would slow the other runs; make it wait for them",
					   MOST_BUSY_SECONDS);
		else if (poll(&(struct pollfd){ .fd = interrupt_fd, .events = POLLIN }, 1,
			      POLL_MS) > 0)
			result = error_set(EINTR, "the runs were interrupted");
	}
	for (size_t i = 0; result < 0 && result != -ENOMEM && i < orphans.pids.count; i++)
		kill(orphans.pids.items[i], SIGKILL);
	vec_free(&orphans.pids);
	return result;
}
