/* SPDX-License-Identifier: MIT */
/* Ticks at absolute deadlines, so that a late one does not delay the next. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/* The clock of all deadlines: CLOCK_MONOTONIC. */
uint64_t ticker_now_ns(void);

struct timespec ticker_timespec(uint64_t ns);

/* Returns a descriptor that becomes readable at each @period_ns after @origin_ns. */
int ticker_open(uint64_t origin_ns, uint64_t period_ns);

/* Whether a tick was due. Ticks that were missed count as one. */
bool ticker_take(int fd);
