/* SPDX-License-Identifier: MIT */
/*
 * libhwtally: measuring a program from inside. Include <hwtally/hwtally.h>, which includes this.
 *
 * A program that is setuid, or has gained capabilities, ignores every variable named here.
 */
#ifndef HWTALLY_INSTRUMENT_H
#define HWTALLY_INSTRUMENT_H

#include <errno.h>

#include <hwtally/hwtally.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

#ifndef HWTALLY_DISABLE

/*
 * Regions
 *
 * They need no set-up, work in any thread, and leave errno alone. They count the events of
 * $HWTALLY_EVENTS and the metrics of $HWTALLY_METRICS. At exit the totals go to the file
 * $HWTALLY_OUTPUT as JSON Lines, or if that is "-" to standard error as a table. Without that
 * variable or hwt_regions_enable(), the calls do nothing and return 0.
 *
 * A failure is safe to ignore, since the totals report it too. No call is async-signal-safe. If the
 * program closes a thread's counters, that thread's calls fail with -EIO, and any file that
 * has reused their descriptors is left alone. A forked child starts with no totals, and counts for
 * itself.
 */

/**
 * Enters the region @name in this thread. Regions nest, and the outer one includes the inner.
 * Names are compared by their text, and are copied. Fails with -EINVAL if it is NULL or empty.
 * If an event cannot be counted the call fails too, but the region is entered, and the other events
 * are counted.
 */
int hwt_region_begin(const char *name);

/**
 * Leaves the region @name, which must be this thread's innermost. Fails with -ENOENT if it is not
 * open, and with -EINVAL if a region inside it is still open, which then stays open.
 */
int hwt_region_end(const char *name);

/**
 * Switches regions on whether or not an output is named. @events and @metrics are lists as for
 * hwt_events_add() and hwt_events_add_metrics(); if both are NULL, the variables choose. Fails with
 * -EBUSY if a list is given and regions are being counted already.
 */
int hwt_regions_enable(const char *events, const char *metrics);

/**
 * Gets the totals of the calls that have ended. Each region has readings for each thread, and sums
 * without HWT_LABEL_TID. "calls" and "time" come after the events. The frame is valid until the
 * next call of this function by any thread. Fails with -ENODATA if regions are off.
 */
int hwt_regions_read(const struct hwt_frame **frame);

/**
 * Writes the totals now in place of at exit, and switches regions off for good. It is for a program
 * that will not reach exit(), or that wants to know whether the output was written.
 */
int hwt_regions_finish(void);

/*
 * Trace points
 */

/**
 * Notes the time, this thread and @value under the name @series, whose text is what matters, in
 * the directory $HWTALLY_TRACE. Without that variable it does nothing. Once it has returned, the
 * point outlives a crash. It takes no lock, leaves errno alone, and may be called in a signal
 * handler. A point that cannot be written is counted, and whoever reads the directory is told.
 */
void hwt_trace_value(const char *series, int64_t value);

#else

/*
 * With HWTALLY_DISABLE defined, the calls above behave as if no variable were set. They leave no
 * code but their arguments' side effects, and need no library.
 */

#define HWT_NOTHING static inline __attribute__((always_inline, unused))

HWT_NOTHING int hwt_region_begin(const char *name)
{
	(void)name;
	return 0;
}

HWT_NOTHING int hwt_region_end(const char *name)
{
	(void)name;
	return 0;
}

HWT_NOTHING int hwt_regions_enable(const char *events, const char *metrics)
{
	(void)events;
	(void)metrics;
	return 0;
}

HWT_NOTHING int hwt_regions_read(const struct hwt_frame **frame)
{
	(void)frame;
	return -ENODATA;
}

HWT_NOTHING int hwt_regions_finish(void)
{
	return 0;
}

HWT_NOTHING void hwt_trace_value(const char *series, int64_t value)
{
	(void)series;
	(void)value;
}

#undef HWT_NOTHING

#endif /* HWTALLY_DISABLE */

/*
 * Meters: explicit counters for one thread. Only opening one and making samples allocates.
 */

/** Events that are being counted for the thread that opened them. */
struct hwt_meter;

/** What a meter's counters said at one moment. */
struct hwt_sample;

enum hwt_meter_flag {
	/** Always read by a system call, as where a hypervisor makes rdpmc the slower way. */
	HWT_METER_NO_USER_READS = 1 << 0,
};

struct hwt_meter_options {
	size_t size;
	uint64_t flags; /**< Of enum hwt_meter_flag. */
};

/**
 * Starts counting for the calling thread alone. @events must outlive the meter, unchanged. An event
 * that cannot be counted gets readings that say why. The call fails if none can be counted.
 */
int hwt_meter_open(struct hwt_events *events, const struct hwt_meter_options *options,
		   struct hwt_meter **meter);

/** Makes room for one read of @meter. */
int hwt_sample_new(const struct hwt_meter *meter, struct hwt_sample **sample);

void hwt_sample_free(struct hwt_sample *sample);

/**
 * Reads the counters into @sample. The meter's own thread needs no system call for that where the
 * hardware and the kernel allow. Fails with -ECHILD in a forked child, which must open its own,
 * and with -EIO if the program has closed the meter's descriptors.
 */
int hwt_meter_read(struct hwt_meter *meter, struct hwt_sample *sample);

/**
 * Gets what was counted between two samples, each event with its status. The frame is valid until
 * the meter's next subtraction. Fails with -EINVAL if @after was not read after @before.
 */
int hwt_meter_subtract(struct hwt_meter *meter, const struct hwt_sample *after,
		       const struct hwt_sample *before, const struct hwt_frame **frame);

void hwt_meter_close(struct hwt_meter *meter);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif /* HWTALLY_INSTRUMENT_H */
