/* SPDX-License-Identifier: MIT */
#pragma once

#include <stdint.h>

/* The rate of x86's time stamp counter in Hz, as the CPU itself reports it; 0 if it does not. */
uint64_t tsc_reported_frequency(void);

/* The same, timed against the kernel's clock for half a millisecond; 0 on other CPUs. */
uint64_t tsc_measured_frequency(void);
