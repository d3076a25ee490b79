/* SPDX-License-Identifier: MIT */
#include "commands/compare/weather.h"

#include <sched.h>
#include <string.h>

#include "machine/pmu.h"
#include "run/ticker.h"

enum {
	/* Steal time comes in steps of 10 ms, so a shorter span would exaggerate it. */
	SPAN_MS = 400,
	STEAL_LIMIT_PERCENT = 3,
	SWING_LIMIT_PERCENT = 5,
	ESTIMATED_SWING_LIMIT_PERCENT = 15,
};

void weather_open(struct weather *weather, const struct hwt_events_options *roots)
{
	struct hwt_freq_options options = {
		.size = sizeof(options),
		.sysfs = roots->sysfs,
		.procfs = roots->procfs,
		.flags = HWT_FREQ_NO_CPUS | HWT_FREQ_NO_STATISTICS | HWT_FREQ_NO_SENSORS,
		.frame_ms = SPAN_MS,
	};
	const char *source;

	*weather = (struct weather){ .due_ns = ticker_now_ns() + SPAN_MS * NS_PER_MS };
	if (hwt_freq_open(&options, &weather->freq))
		return;
	/* That source would take a counter from the commands. */
	source = hwt_freq_source(weather->freq);
	if (source && !strcmp(source, "cycles")) {
		hwt_freq_close(weather->freq);
		weather->freq = NULL;
		options.source = "probe";
		(void)hwt_freq_open(&options, &weather->freq);
	}
}

static void note(struct weather *weather, const struct hwt_reading *reading)
{
	const double value = reading->value;

	if (!strcmp(reading->name, "steal_percent") && value > weather->most_steal_percent)
		weather->most_steal_percent = value;
	if (strcmp(reading->name, "busy_mhz") != 0)
		return;
	weather->is_estimate |= reading->status == HWT_STATUS_ESTIMATED;
	if (weather->most_mhz == 0 || value < weather->least_mhz)
		weather->least_mhz = value;
	if (value > weather->most_mhz)
		weather->most_mhz = value;
}

void weather_check(struct weather *weather)
{
	const uint64_t now_ns = ticker_now_ns();
	const struct hwt_frame *frame;

	if (!weather->freq || now_ns < weather->due_ns)
		return;
	weather->due_ns = now_ns + SPAN_MS * NS_PER_MS;
	if (hwt_freq_read(weather->freq, HWT_SPAN_INTERVAL, &frame))
		return;
	vec_for_each(reading, &frame->readings) {
		if (reading_has_value(reading) && !labels_have(&reading->labels, HWT_LABEL_PACKAGE))
			note(weather, reading);
	}
}

static bool may_run_on(const cpu_set_t *allowed, const struct pmu *pmu)
{
	vec_for_each(cpu, &pmu->cpus.cpus) {
		if (CPU_ISSET((size_t)*cpu, allowed))
			return true;
	}
	return false;
}

/* On a hybrid chip, where a run lands can change its cycles and time more than the code does. */
static int warn_of_core_kinds(struct study *study)
{
	const struct hwt_events_options *roots = &study->settings->machine;
	const struct pmu *last = NULL;
	struct text cpus = { 0 };
	struct machine machine;
	pmu_vec kinds = { 0 };
	size_t usable = 0;
	cpu_set_t allowed;
	int err = machine_init(&machine, roots->sysfs, roots->procfs);

	if (err)
		return err;
	err = pmu_hybrid_cores(&machine, &kinds) == -ENOMEM ? -ENOMEM : 0;
	if (kinds.count && !sched_getaffinity(0, sizeof(allowed), &allowed)) {
		vec_for_each(kind, &kinds) {
			if (may_run_on(&allowed, *kind)) {
				last = *kind;
				usable++;
			}
		}
	}
	if (!err && usable > 1) {
		cpuset_format(&last->cpus, &cpus);
		err = study_warn(study,
				 "the runs were free to use different kinds of core, whose cycles "
				 "and times differ; to keep them on %s, put 'taskset -c %s' before "
				 "hwtally",
				 last->name, text_string(&cpus));
	}
	text_free(&cpus);
	vec_free(&kinds);
	machine_release(&machine);
	return err;
}

int weather_close(struct weather *weather, struct study *study)
{
	const int limit =
		weather->is_estimate ? ESTIMATED_SWING_LIMIT_PERCENT : SWING_LIMIT_PERCENT;
	int err = 0;

	hwt_freq_close(weather->freq);
	if (weather->most_steal_percent > STEAL_LIMIT_PERCENT)
		err = study_warn(study,
				 "steal time reached %.0f%%: the hypervisor held the CPUs back, so "
				 "trust counts more than times",
				 weather->most_steal_percent);
	if (!err && weather->most_mhz > weather->least_mhz * (100 + limit) / 100)
		err = study_warn(study,
				 "the frequency moved between %s%.0f and %.0f MHz, so trust counts "
				 "more than times",
				 weather->is_estimate ? "an estimated " : "", weather->least_mhz,
				 weather->most_mhz);
	return err ? err : warn_of_core_kinds(study);
}
