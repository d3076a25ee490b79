/* SPDX-License-Identifier: MIT */
/* What the sources and the sensors share: the machine, the chosen CPUs, open files, the time. */
#pragma once

#include "base/log.h"
#include "frame/sensor.h"
#include "kernel/kept_file.h"
#include "machine/refusal.h"
#include "machine/topology.h"

/*
 * A span of the library's own: the time that has not been examined for throttling yet. It gives
 * the finding of a long total its times, and leaves the caller's intervals alone.
 */
#define SPAN_STEP ((enum hwt_span)(HWT_SPAN_INTERVAL + 1))

struct freq_cpu {
	int number;
	struct cpu_place place;
};

struct freq_context {
	struct machine machine; /* its arena is for whatever lives as long as the context */
	struct kept_files files;
	struct log log;
	VEC(struct freq_cpu) cpus; /* ascending */
	uint64_t flags; /* of enum hwt_freq_flag */
	const char *dev; /* NULL for /dev */
	bool has_own_sysfs; /* the user's tree: nothing of the real machine may be mixed in */
	bool has_own_procfs;
	bool has_dies; /* a CPU's readings have the label */

	/* Of the sample that is being taken. */
	uint64_t now_ns; /* as perf_now_ns() */
	bool was_suspended; /* since the sample before */
	uint64_t asleep_ns;
};

#define CAVEAT_OFFLINE ((struct caveat){ HWT_STATUS_GONE, "a CPU was offline during this span" })
#define CAVEAT_SUSPENDED \
	((struct caveat){ HWT_STATUS_NOT_COUNTED, "the machine was suspended during this span" })

/* After a failure there is nothing to release. */
int freq_context_init(struct freq_context *context, const struct hwt_freq_options *options);

/* Starts a round of samples: reads the clocks, and notices files that were replaced. */
void freq_context_advance(struct freq_context *context);

void freq_context_release(struct freq_context *context);

/* Explains the @err of a kept_file_read...(). */
struct caveat freq_file_caveat(struct freq_context *context, const struct kept_file *file, int err);

/* The first PMU that @name matches, or NULL. */
const struct pmu *freq_find_pmu(struct freq_context *context, const char *name);

/* Counters of the context's machine, with a reading for each event and CPU. Zeroed is closed. */
struct freq_counters {
	struct hwt_events *events;
	struct hwt_counters *counters; /* NULL unless they are open */
};

/* After a failure they are closed. */
int freq_open_counters(const struct freq_context *context, const char *events,
		       const struct cpuset *cpus, struct freq_counters *opened);
void freq_close_counters(struct freq_counters *opened);

/* Makes a caveat of the last error, which was @err. */
struct caveat freq_error_caveat(struct freq_context *context, int err);

/* Tries the source or sensor at @position. Returns 1, or 0 past the last, or -ENOMEM. */
typedef int freq_attempt(struct freq_context *context, size_t position, const char **name,
			 struct caveat *outcome);

/*
 * Calls @report for each source or sensor. @status is OK and @reason NULL if it works; else they
 * give cause and remedy, for the length of the call.
 */
int freq_try_each(const struct hwt_freq_options *options, freq_attempt *attempt,
		  void (*report)(void *data, const char *name, enum hwt_status status,
				 const char *reason),
		  void *data);
