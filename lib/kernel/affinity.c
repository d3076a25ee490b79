/* SPDX-License-Identifier: MIT */
#include "kernel/affinity.h"

#include <errno.h>
#include <sched.h>

enum {
	FIRST_GUESS = 1024,
	MOST_CPUS = 1 << 20,
};

static int get_within(size_t room, struct cpuset *cpus)
{
	const size_t size = CPU_ALLOC_SIZE(room);
	cpu_set_t *mask = CPU_ALLOC(room);
	int err;

	if (!mask)
		return -ENOMEM;
	err = sched_getaffinity(0, size, mask) ? -errno : 0;
	for (size_t cpu = 0; !err && cpu < room; cpu++) {
		if (CPU_ISSET_S(cpu, size, mask))
			err = cpuset_add(cpus, (int)cpu);
	}
	CPU_FREE(mask);
	return err;
}

int affinity_get(struct cpuset *cpus)
{
	int err = -EINVAL;

	/* The kernel refuses a mask that is smaller than its own, and does not report the size. */
	for (size_t room = FIRST_GUESS; err == -EINVAL && room <= MOST_CPUS; room *= 2)
		err = get_within(room, cpus);
	return err;
}

int affinity_set(const struct cpuset *cpus)
{
	const size_t room = cpus->cpus.count ? (size_t)*vec_last(&cpus->cpus) + 1 : 1;
	const size_t size = CPU_ALLOC_SIZE(room);
	cpu_set_t *mask = CPU_ALLOC(room);
	int err;

	if (!mask)
		return -ENOMEM;
	CPU_ZERO_S(size, mask);
	vec_for_each(cpu, &cpus->cpus)
		CPU_SET_S((size_t)*cpu, size, mask);
	err = sched_setaffinity(0, size, mask) ? -errno : 0;
	CPU_FREE(mask);
	return err;
}
