/* SPDX-License-Identifier: MIT */
/* A timer that makes an epoll descriptor readable, and the clocks that perf.h lacks. */
#pragma once

#include <stdint.h>

/* Returns its descriptor, which has been added to @epoll_fd. */
int timer_open(int epoll_fd);

/* Clears a pending expiry, and arms the timer for @delay_ns. 0 disarms it. */
void timer_set(int fd, uint64_t delay_ns);

/* The CPU time of the calling thread. */
uint64_t timer_thread_cpu_ns(void);

/* CLOCK_REALTIME */
uint64_t timer_unix_ns(void);
