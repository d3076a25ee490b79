/* SPDX-License-Identifier: MIT */
/* APERF and MPERF, from each CPU's MSR device. */
#include "kernel/msr.h"

#include <sys/stat.h>
#include <unistd.h>

#include "freq/sources/tsc.h"

enum {
	MSR_MPERF = 0xe7,
	MSR_APERF = 0xe8,
	/* A pair that took longer was interrupted, and its halves do not belong together. */
	LONGEST_PAIR_US = 500,
	TRIES = 3,
};

struct devices {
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

/* A file that stands in for one may be replaced at any time, so it is not kept open. */
static bool is_device(int fd)
{
	struct stat status;

	return !fstat(fd, &status) && S_ISCHR(status.st_mode);
}

static int read_pair(const struct tsc *tsc, int fd, struct sample *sample)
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

static struct fault read_cpu(struct scene *scene, struct devices *devices, size_t position,
			     struct sample *sample)
{
	const int cpu = scene->cpus.items[position].number;
	int *fd = &devices->fds[position];
	int err;

	if (*fd < 0) {
		const int opened = msr_device_open(scene->dev, cpu, false);
		const bool is_denied = opened == -EACCES || opened == -EPERM;

		if (opened < 0)
			return scene_fault(scene,
					   is_denied ? HWT_STATUS_DENIED : HWT_STATUS_UNSUPPORTED,
					   "%s", error_message());
		*fd = opened;
	}
	err = read_pair(&devices->tsc, *fd, sample);
	if (err || *fd > scene->files.highest_fd || (scene->dev && !is_device(*fd)))
		close_device(fd);
	if (!err)
		return (struct fault){ 0 };
	if (err == -EACCES || err == -EPERM)
		return (struct fault){ HWT_STATUS_DENIED,
				       "msr_safe does not allow APERF and MPERF; "
				       "add 0xE7 and 0xE8 to its allowlist" };
	return scene_fault(scene, HWT_STATUS_NOT_COUNTED,
			   "CPU %d does not give APERF and MPERF: %s", cpu, error_text(-err));
}

static int open_msr(struct scene *scene, struct tap *tap)
{
	struct devices *devices = arena_alloc(&scene->machine.arena,
					      sizeof(*devices) + scene->cpus.count * sizeof(int));

	if (!devices)
		return -ENOMEM;
	if (scene->has_own_sysfs && !scene->dev)
		tap->refusal = (struct fault){ HWT_STATUS_UNSUPPORTED,
					       "a tree stands in for /sys, but none for /dev" };
	else
		tap->refusal = tsc_init(&devices->tsc);
	if (tap->refusal.status)
		return 0;

	tap->state = devices;
	while (devices->count < scene->cpus.count)
		devices->fds[devices->count++] = -1;
	for (size_t i = 0; i < devices->count && (i == 0 || tap->refusal.status); i++) {
		struct sample sample = { 0 };
		struct fault fault = read_cpu(scene, devices, i, &sample);

		if (!fault.status && !scene->dev && !sample.actual && !sample.reference)
			fault = (struct fault){ HWT_STATUS_UNSUPPORTED,
						"APERF and MPERF read 0: a hypervisor hides them" };
		tap_note_cpu(tap, i, fault);
	}
	return 0;
}

static void sample_msr(struct scene *scene, void *state, struct sample *samples)
{
	struct devices *devices = state;

	for (size_t i = 0; i < devices->count; i++) {
		if (!samples[i].fault.status)
			samples[i].fault = read_cpu(scene, devices, i, &samples[i]);
	}
}

static void close_msr(void *state)
{
	struct devices *devices = state;

	for (size_t i = 0; i < devices->count; i++)
		close_device(&devices->fds[i]);
}

const struct source source_msr = {
	.name = "msr",
	.method = METHOD_APERF,
	.has_registers = true,
	.open = open_msr,
	.sample = sample_msr,
	.close = close_msr,
};
