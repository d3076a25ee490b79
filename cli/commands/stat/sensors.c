/* SPDX-License-Identifier: MIT */
#include "commands/stat/sensors.h"

#include <string.h>

#include "command.h"

int sensors_open(struct sensors *sensors, const struct stat_settings *settings)
{
	const bool logs =
		settings->verbose && !settings_reserve_stderr(settings) && !sensors->has_opened;
	const struct hwt_freq_options options = {
		.size = sizeof(options),
		.sysfs = settings->machine.sysfs,
		.procfs = settings->machine.procfs,
		.cpus = settings->cpus,
		.source = settings->freq_source,
		.flags = settings->per_socket ? HWT_FREQ_NO_CPUS : 0,
		.log = logs ? command_log : NULL,
		.frame_ms = (uint64_t)settings->interval_ms,
	};
	const char *source;
	int err;

	if (!settings->freq)
		return 0;
	sensors_close(sensors);
	err = hwt_freq_open(&options, &sensors->freq);
	if (err)
		return err;
	sensors->has_opened = true;

	/* A task's counters never see the probe, which runs in threads of our own. */
	source = hwt_freq_source(sensors->freq);
	if (settings->cpus && source && strcmp(source, "probe") == 0)
		remarks_add(&sensors->join.remarks, "probe_counted",
			    "counts of whole CPUs include the probe of their frequency");
	return 0;
}

int sensors_read(struct sensors *sensors, enum hwt_span span)
{
	return sensors->freq ? hwt_freq_read(sensors->freq, span, &sensors->frame) : 0;
}

int sensors_add_run(struct sensors *sensors)
{
	int err;

	if (!sensors->frame)
		return 0;
	err = sensors->summary ? 0
			       : hwt_accumulator_new(
					 &(struct hwt_accumulator_options){
						 .size = sizeof(struct hwt_accumulator_options),
						 .mode = HWT_ACCUMULATE_MEAN },
					 &sensors->summary);
	if (!err)
		err = hwt_accumulator_add(sensors->summary, sensors->frame, NULL);
	sensors->frame = NULL;
	return err;
}

int sensors_read_mean(struct sensors *sensors)
{
	return sensors->summary ? hwt_accumulator_next(sensors->summary, &sensors->frame) < 0 : 0;
}

int sensors_join(struct sensors *sensors, size_t first_index, const struct hwt_frame **frame)
{
	const struct hwt_frame *own = sensors->frame;

	sensors->frame = NULL;
	sensors->join.first_index = first_index;
	return own ? join_frames(&sensors->join, *frame, own, frame) : 0;
}

void sensors_close(struct sensors *sensors)
{
	hwt_freq_close(sensors->freq);
	sensors->freq = NULL;
	sensors->frame = NULL;
}

void sensors_free(struct sensors *sensors)
{
	sensors_close(sensors);
	hwt_accumulator_free(sensors->summary);
	join_free(&sensors->join);
}
