/* SPDX-License-Identifier: MIT */
/*
 * The system calls of perf events, and the clock that times them. Tests link a simulated kernel
 * in place of perf.c, so it holds nothing else. Failures are negative errnos, with no message.
 */
#pragma once

#include <linux/perf_event.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum {
	/* A CPU's time_enabled stops when it goes offline. A smaller lag is read()'s jitter. */
	SUSPICIOUS_LAG_NS = 200 * 1000
};

/* perf_event_attr up to config3, which the headers lack before Linux 6.3. */
union perf_attr {
	struct perf_event_attr attr;
	struct {
		uint8_t before[128];
		uint64_t config3;
	} newer;
};

/* Returns a close-on-exec descriptor. */
int perf_open(const union perf_attr *attr, pid_t pid, int cpu, int group_fd, unsigned long flags);
ssize_t perf_read(int fd, void *buffer, size_t size);
int perf_ioctl(int fd, unsigned long request, unsigned long argument);
int perf_map(int fd, size_t size, void **address);
void perf_unmap(void *address, size_t size);
void perf_close(int fd);

/* Closes @first to @last, which must all be perf events, for less than the cost of a call each. */
void perf_close_range(int first, int last);

/* CLOCK_MONOTONIC */
uint64_t perf_now_ns(void);
