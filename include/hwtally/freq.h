/* SPDX-License-Identifier: MIT */
/*
 * The frequency and load of each CPU, and the machine's energy, power and temperature.
 *
 *   avg_mhz        Cycles for each microsecond of the span, idle time included.
 *   busy_mhz       The clock while the CPU was not idle.
 *   busy_percent   The share of the span for which it was not idle.
 *   steal_percent  The share that a hypervisor took, on a machine that has lost any since boot.
 *
 * A CPU's readings have the labels CPU, CORE and PACKAGE, a package's have PACKAGE, and the
 * machine's have none. Those of a package or the machine are computed from summed counters, and are
 * partial if a CPU is missing. A package also has avg_mhz and busy_mhz with a STATISTIC over its
 * CPUs: "mean", "std" (the population's), "min" and "max". Every frame has the same readings in the
 * same order, except that steal_percent is added once any steal is seen. The load that /proc/stat
 * gives has the source "proc-stat".
 *
 * A total has one finding, for hwt_frame_finding(): "throttled", "not_throttled" or
 * "throttling_unknown". It rests on the intervals that were read, or else on the samples of
 * hwt_freq_service(). See docs/guides/freq.md for its rules, and docs/reference/sensors.md.
 *
 * The sources of frequency, best first:
 *
 *   perf-msr  APERF, MPERF and the TSC, from the msr PMU. x86; needs the permission for whole CPUs.
 *   msr       The same registers, from /dev/cpu/N/msr or msr_safe. x86; usually needs root.
 *   amperf    APERF and MPERF, from the file of the coolrfreq driver.
 *   cppc      ACPI's feedback counters, which give busy_mhz. Load is from /proc/stat.
 *   cycles    The cycles event on each CPU, with ref-cycles or else the load from /proc/stat.
 *             It needs the permission for whole CPUs, and takes a counter.
 *   cpufreq   What the cpufreq driver says at each sample. Load is from /proc/stat.
 *   probe     A chain of multiplications, timed at each sample by a thread on each CPU that the
 *             caller may run on. It needs no permission. Load is from /proc/stat.
 *
 * The last two look at moments, not at the whole span. So they are estimates, and give busy_mhz for
 * an idle CPU too; each moment counts as much as the CPU was busy before it. The others give an
 * idle CPU no busy_mhz. /proc/stat counts in steps of 10 ms, and a shorter span may have no load.
 *
 * A counter that falls, a CPU that is offline, a file that cannot be read and a suspend each leave
 * the intervals that they touch without a value. A total is then partial, if most of its time was
 * measured. Counters run on while their file is unreadable, so the next good read makes up for it:
 * that interval's readings reach back to the last good read, and the total is whole.
 */
#ifndef HWTALLY_FREQ_H
#define HWTALLY_FREQ_H

#include <hwtally/hwtally.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/** CPUs and sensors that are being watched. */
struct hwt_freq;

enum hwt_freq_flag {
	/** Add the counters' own differences, where the source has them: aperf, mperf and tsc. */
	HWT_FREQ_RAW = 1 << 0,
	/** Leave out the readings of single CPUs and cores. */
	HWT_FREQ_NO_CPUS = 1 << 1,
	/** Leave out the readings that have a STATISTIC. */
	HWT_FREQ_NO_STATISTICS = 1 << 2,
	/** Leave out energy, power, temperature, throttle counts, meshes and the uncore clock. */
	HWT_FREQ_NO_SENSORS = 1 << 3,
	/** The library calls hwt_freq_service() for you, from a thread of its own. */
	HWT_FREQ_BACKGROUND = 1 << 4,
	/** Add the share of the time in each idle state, such as idle_c6_percent. */
	HWT_FREQ_IDLE_STATES = 1 << 5,
	/** Add `interrupts`, the number that each CPU served. */
	HWT_FREQ_INTERRUPTS = 1 << 6,
};

struct hwt_freq_options {
	size_t size;
	/**
	 * Read this in place of /sys. Nothing of the real machine is then mixed in but the TSC's
	 * rate: perf-msr, cycles and probe are used only if `source` names them, msr only with
	 * `dev`, and /proc/stat only with `procfs`.
	 */
	const char *sysfs;
	const char *procfs; /**< Read this in place of /proc. */
	const char *dev; /**< Look for cpu/N/msr here in place of /dev. */
	const char *cpus; /**< "0,4-7". The default is "all": those that are online at the start. */
	const char *source; /**< The name of one. The default is "auto": the best that works. */
	uint64_t flags; /**< Of enum hwt_freq_flag. */
	/** Is called with a line about each thing that is opened, and why. */
	void (*log)(void *data, const char *line);
	void *log_data;
	/** How long a frame will last, if known. Else cpufreq and probe sample every 100 ms. */
	uint64_t frame_ms;
};

/**
 * Chooses a source, finds the sensors, and takes the first sample. Fails with -EINVAL if `source`
 * is unknown, and with -ENODEV if it does not work here. With "auto", the call succeeds even if
 * no source works, and the readings of frequency say why.
 */
int hwt_freq_open(const struct hwt_freq_options *options, struct hwt_freq **freq);

/** The name of the source of frequency that was chosen, or NULL if none works. */
const char *hwt_freq_source(const struct hwt_freq *freq);

/** Takes a sample, and gets a frame that is valid until the next read or the close. */
int hwt_freq_read(struct hwt_freq *freq, enum hwt_span span, const struct hwt_frame **frame);

/**
 * A descriptor to poll between reads. When it is readable, call hwt_freq_service(). You need not if
 * you read at least once a second, unless the source is cppc, whose counters may wrap sooner.
 */
int hwt_freq_fd(const struct hwt_freq *freq);

/** Takes a sample if one is due, so that no wrap is missed and estimates have enough samples. */
int hwt_freq_service(struct hwt_freq *freq);

void hwt_freq_close(struct hwt_freq *freq);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif /* HWTALLY_FREQ_H */
