/* SPDX-License-Identifier: MIT */
/* APERF and MPERF, from each CPU's MSR device. */
#include "kernel/msr.h"

#include <sys/stat.h>
#include <unistd.h>

#include "freq/source.h"

enum {
	MSR_MPERF = 0xe7,
	MSR_APERF = 0xe8,
	/* A pair that took longer was interrupted, and its halves do not belong together. */
	LONGEST_PAIR_US = 500,
	TRIES = 3,
};

struct msr_devices {
	struct tsc tsc;
	size_t count;
	int fds[]; /* -1 while one is closed */
};

static void close_device(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

/* A regular file in place of the device may be replaced at any time, so it is not kept open. */
static bool is_device(int fd)
{
	struct stat status;

	return !fstat(fd, &status) && S_ISCHR(status.st_mode);
}

static int read_pair(const struct tsc *tsc, int fd, struct cpu_sample *sample)
{
	for (int tries = 1;; tries++) {
		uint64_t start_ns;
		int err;

		tsc_stamp(tsc, sample);
		start_ns = sample->time_ns;
		err = msr_device_read(fd, MSR_APERF, &sample->actual);
		if (!err)
			err = msr_device_read(fd, MSR_MPERF, &sample->reference);
		tsc_stamp(tsc, sample);
		if (err || tries == TRIES ||
		    sample->time_ns - start_ns < LONGEST_PAIR_US * NS_PER_US)
			return err;
	}
}

static struct caveat read_cpu(struct freq_context *context, struct msr_devices *devices,
			      size_t position, struct cpu_sample *sample)
{
	const int cpu = context->cpus.items[position].number;
	int *fd = &devices->fds[position];
	int err;

	if (*fd < 0) {
		const int opened = msr_device_open(context->dev, cpu, false);
		const bool is_denied = opened == -EACCES || opened == -EPERM;

		if (opened < 0)
			return machine_caveat(&context->machine,
					      is_denied ? HWT_STATUS_DENIED
							: HWT_STATUS_UNSUPPORTED,
					      "%s", error_message());
		*fd = opened;
	}
	err = read_pair(&devices->tsc, *fd, sample);
	if (err || *fd > context->files.highest_fd || (context->dev && !is_device(*fd)))
		close_device(fd);
	if (!err)
		return (struct caveat){ 0 };
	if (err == -EACCES || err == -EPERM)
		return (struct caveat){ HWT_STATUS_DENIED,
					"msr_safe does not allow APERF and MPERF; "
					"add 0xE7 and 0xE8 to its allowlist" };
	return machine_caveat(&context->machine, HWT_STATUS_NOT_COUNTED,
			      "CPU %d does not give APERF and MPERF: %s", cpu, error_text(-err));
}

static int open_msr(struct freq_context *context, struct source_handle *handle)
{
	struct msr_devices *devices = handle->state;

	if (context->has_own_sysfs && !context->dev)
		handle->refusal = (struct caveat){ HWT_STATUS_UNSUPPORTED,
						   "a tree replaces /sys, but none replaces /dev" };
	else
		handle->refusal = tsc_init(&devices->tsc);
	if (handle->refusal.status)
		return 0;

	while (devices->count < context->cpus.count)
		devices->fds[devices->count++] = -1;
	for (size_t i = 0; i < devices->count && (i == 0 || handle->refusal.status); i++) {
		struct cpu_sample sample = { 0 };
		struct caveat caveat = read_cpu(context, devices, i, &sample);

		if (!caveat.status && !context->dev && !sample.actual && !sample.reference)
			caveat = (struct caveat){
				HWT_STATUS_UNSUPPORTED,
				"APERF and MPERF read 0: a hypervisor hides them"
			};
		source_note_cpu(handle, i, caveat);
	}
	return 0;
}

static void sample_msr(struct freq_context *context, void *state, struct cpu_sample *samples)
{
	struct msr_devices *devices = state;

	for (size_t i = 0; i < devices->count; i++) {
		if (!samples[i].caveat.status)
			samples[i].caveat = read_cpu(context, devices, i, &samples[i]);
	}
}

static void close_msr(void *state)
{
	struct msr_devices *devices = state;

	for (size_t i = 0; i < devices->count; i++)
		close_device(&devices->fds[i]);
}

const struct freq_source source_msr = {
	.name = "msr",
	.method = METHOD_APERF,
	.has_registers = true,
	.state_size = sizeof(struct msr_devices),
	.cpu_size = sizeof(int),
	.open = open_msr,
	.sample = sample_msr,
	.close = close_msr,
};
