/* SPDX-License-Identifier: MIT */
/* What the sources and the sensors share: the machine, the chosen CPUs, open files, the time. */
#pragma once

#include "count/log.h"
#include "kernel/kept_file.h"
#include "machine/refusal.h"
#include "machine/topology.h"

struct scene_cpu {
	int number;
	struct cpu_place place;
};

struct scene {
	struct machine machine; /* its arena is for whatever lives as long as the scene */
	struct kept_files files;
	struct log log;
	VEC(struct scene_cpu) cpus; /* ascending */
	uint64_t flags; /* of enum hwt_freq_flag */
	const char *dev; /* NULL for /dev */
	bool has_own_sysfs; /* the user's tree: nothing of the real machine may be mixed in */
	bool has_own_procfs;

	/* Of the sample that is being taken. */
	uint64_t now_ns; /* as perf_now_ns() */
	bool was_suspended; /* since the sample before */
	uint64_t asleep_ns;
};

/* Why something has no value. A zeroed one is no fault. The reason lives as long as the scene. */
struct fault {
	enum hwt_status status;
	const char *reason;
};

#define FAULT_OFFLINE ((struct fault){ HWT_STATUS_GONE, "a CPU was offline during this span" })
#define FAULT_SUSPENDED \
	((struct fault){ HWT_STATUS_NOT_COUNTED, "the machine was suspended during this span" })

/* After a failure there is nothing to release. */
int scene_init(struct scene *scene, const struct hwt_freq_options *options);

/* Begins a sample: reads the clocks, and notices files that were replaced. */
void scene_advance(struct scene *scene);

void scene_release(struct scene *scene);

/* Never fails. Only a text that was not seen before takes memory, so leave values out of it. */
struct fault scene_fault(struct scene *scene, enum hwt_status status, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* The fault of a kept_file_read...() that returned @err. */
struct fault scene_file_fault(struct scene *scene, const struct kept_file *file, int err);
