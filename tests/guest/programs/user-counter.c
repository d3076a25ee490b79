/* SPDX-License-Identifier: MIT */
/* Succeeds if each counter, read in user space, lies between what two calls of read() give. */
#include <stdio.h>

#include "kernel/user_counter.h"

enum {
	COUNTERS = 7 /* the cycle counter, and QEMU's six others */
};

int main(void)
{
	const union perf_attr attr = { .attr = { .config = PERF_COUNT_HW_CPU_CYCLES,
						 .config1 = USER_COUNTER_CONFIG1,
						 .exclude_kernel = 1 } };

	for (int i = 0; i < COUNTERS; i++) {
		const int fd = perf_open(&attr, 0, -1, -1, 0);
		const struct perf_event_mmap_page *page = user_counter_map(fd);
		uint64_t before;
		uint64_t count;
		uint64_t after;

		if (!page || perf_read(fd, &before, sizeof(before)) < 0 ||
		    !user_counter_read(page, &count) || perf_read(fd, &after, sizeof(after)) < 0 ||
		    count <= before || count >= after) {
			fprintf(stderr, "counter %d is wrong, or cannot be read\n", i);
			return 1;
		}
	}
	return 0;
}
