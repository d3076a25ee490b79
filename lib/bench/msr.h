/* SPDX-License-Identifier: MIT */
/*
 * The registers of an MSR config, on one CPU. The parent opens and closes the device, so that the
 * old values come back however the snippet ends. The child gives each line a round, in which the
 * generated code reads the register with pread(fd, 8 bytes, address), or in ring 0 with rdmsr.
 */
#pragma once

#include "bench/config.h"
#include "frame/reading.h"

struct msr_device {
	int fd; /* -1 if it could not be opened */
	struct caveat caveat; /* why not */
	VEC(struct msr_write) saved; /* the old value of each register that a line writes */
	struct arena arena; /* for reasons */
	int restorer_pid; /* of a process that puts them back if this one is killed; 0 if none */
	int restorer_fd;
};

/*
 * Opens the device of @cpu, or @path as in msr_device_open(), and saves the old values. Fails if
 * @config writes and @may_write is false. A device that is absent or forbidden is not an error: it
 * sets the caveat. @device is to be closed in any case.
 */
int msr_open(struct msr_device *device, const struct msr_config *config, const char *path, int cpu,
	     bool may_write);

/* Does the line's writes, and tries its read. The caveat says why it cannot be measured. */
struct caveat msr_prepare(struct msr_device *device, const struct msr_line *line);

/* The caveat for a failure, with the negative errno @err, to @verb the register at @address. */
struct caveat msr_refusal(struct msr_device *device, int err, const char *verb, uint32_t address);

/* Puts all the saved values back. It may be called any number of times, from either process. */
int msr_restore(const struct msr_device *device);

/* Puts the saved values back too; call msr_restore() first to learn of a failure. */
void msr_close(struct msr_device *device);
