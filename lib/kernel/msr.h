/* SPDX-License-Identifier: MIT */
/* The model-specific registers of an x86 CPU, through its device. An address is an offset in it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/*
 * Returns a close-on-exec descriptor of @dev/cpu/@cpu/msr, or else of msr_safe beside it. NULL
 * means /dev, and a @dev that is a file is taken as the device itself. A failure has a message.
 */
int msr_device_open(const char *dev, int cpu, bool for_writing);

/* These are async-signal-safe, and set no message. -EIO means that the CPU refuses. */
int msr_device_read(int fd, uint32_t address, uint64_t *value);
int msr_device_write(int fd, uint32_t address, uint64_t value);
