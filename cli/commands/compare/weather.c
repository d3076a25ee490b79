/* SPDX-License-Identifier: MIT */
#include "commands/compare/weather.h"

#include <string.h>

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
	return err;
}
