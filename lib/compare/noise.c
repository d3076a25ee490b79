/* SPDX-License-Identifier: MIT */
/* What may have disturbed the runs: steal time, a changing frequency, different kinds of core. */
#include <string.h>

#include "compare/comparison.h"
#include "kernel/affinity.h"
#include "kernel/perf.h"
#include "machine/pmu.h"

enum {
	/* Steal time comes in steps of 10 ms, so a shorter span would exaggerate it. */
	SPAN_MS = 400,
	STEAL_LIMIT_PERCENT = 3,
	SWING_LIMIT_PERCENT = 5,
	ESTIMATED_SWING_LIMIT_PERCENT = 15,
};

void noise_open(struct hwt_comparison *c)
{
	struct noise_monitor *noise = &c->noise;
	struct hwt_freq_options options = {
		.size = sizeof(options),
		.sysfs = c->machine.sysfs,
		.procfs = c->machine.procfs,
		.flags = HWT_FREQ_NO_CPUS | HWT_FREQ_NO_STATISTICS | HWT_FREQ_NO_SENSORS,
		.frame_ms = SPAN_MS,
	};
	const char *source;

	noise->due_ns = perf_now_ns() + SPAN_MS * NS_PER_MS;
	if (hwt_freq_open(&options, &noise->freq))
		return;
	/* The source "cycles" would take a hardware counter from the commands. */
	source = hwt_freq_source(noise->freq);
	if (source && !strcmp(source, "cycles")) {
		hwt_freq_close(noise->freq);
		noise->freq = NULL;
		options.source = "probe";
		(void)hwt_freq_open(&options, &noise->freq);
	}
}

static void update_extremes(struct noise_monitor *noise, const struct hwt_reading *reading)
{
	const double value = reading->value;

	if (!strcmp(reading->name, "steal_percent") && value > noise->most_steal_percent)
		noise->most_steal_percent = value;
	if (strcmp(reading->name, "busy_mhz") != 0)
		return;
	noise->is_estimate |= reading->status == HWT_STATUS_ESTIMATED;
	if (noise->most_mhz == 0 || value < noise->least_mhz)
		noise->least_mhz = value;
	if (value > noise->most_mhz)
		noise->most_mhz = value;
}

void noise_check(struct noise_monitor *noise)
{
	const uint64_t now_ns = perf_now_ns();
	const struct hwt_frame *frame;

	if (!noise->freq || now_ns < noise->due_ns)
		return;
	noise->due_ns = now_ns + SPAN_MS * NS_PER_MS;
	if (hwt_freq_read(noise->freq, HWT_SPAN_INTERVAL, &frame))
		return;
	vec_for_each(reading, &frame->readings) {
		if (reading_has_value(reading) && !labels_have(&reading->labels, HWT_LABEL_PACKAGE))
			update_extremes(noise, reading);
	}
}

static bool may_run_on(const struct cpuset *allowed, const struct pmu *pmu)
{
	vec_for_each(cpu, &pmu->cpus.cpus) {
		if (cpuset_has(allowed, *cpu))
			return true;
	}
	return false;
}

/* On a hybrid chip, where a run lands can change its cycles and time more than the code does. */
static int warn_of_core_kinds(struct hwt_comparison *c)
{
	const struct pmu *last = NULL;
	struct text cpus = { 0 };
	struct machine machine;
	pmu_vec kinds = { 0 };
	size_t usable = 0;
	struct cpuset allowed = { 0 };
	int err = machine_init(&machine, c->machine.sysfs, c->machine.procfs);

	if (err)
		return err;
	err = pmu_hybrid_cores(&machine, &kinds) == -ENOMEM ? -ENOMEM : 0;
	if (kinds.count && (c->cpus.cpus.count || !affinity_get(&allowed))) {
		vec_for_each(kind, &kinds) {
			if (may_run_on(c->cpus.cpus.count ? &c->cpus : &allowed, *kind)) {
				last = *kind;
				usable++;
			}
		}
	}
	if (!err && usable > 1) {
		cpuset_format(&last->cpus, &cpus);
		err = comparison_warn(
			c,
			"the runs were free to use different kinds of core, whose cycles "
			"and times differ; to keep them on %s, add --cpu %s",
			last->name, text_string(&cpus));
	}
	text_free(&cpus);
	cpuset_free(&allowed);
	vec_free(&kinds);
	machine_release(&machine);
	return err;
}

int noise_add_warnings(struct hwt_comparison *c)
{
	struct noise_monitor *noise = &c->noise;
	const int limit = noise->is_estimate ? ESTIMATED_SWING_LIMIT_PERCENT : SWING_LIMIT_PERCENT;
	int err = 0;

	hwt_freq_close(noise->freq);
	noise->freq = NULL;
	if (noise->most_steal_percent > STEAL_LIMIT_PERCENT)
		err = comparison_warn(
			c,
			"steal time reached %.0f%%: the hypervisor held the CPUs back, so "
			"trust counts more than times",
			noise->most_steal_percent);
	if (!err && noise->most_mhz > noise->least_mhz * (100 + limit) / 100)
		err = comparison_warn(
			c,
			"the frequency moved between %s%.0f and %.0f MHz, so trust counts "
			"more than times",
			noise->is_estimate ? "an estimated " : "", noise->least_mhz,
			noise->most_mhz);
	return err || !c->options.commands ? err : warn_of_core_kinds(c);
}
