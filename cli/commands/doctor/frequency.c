/* SPDX-License-Identifier: MIT */
/* What `freq` would read: its source of frequency, why no better one, and the sensors. */
#include <string.h>

#include "check.h"
#include "freq/survey.h"
#include "model/frame.h"

struct survey {
	const char *chosen;
	struct text obstacles;
};

/* The sensors, by the reading that stands for each. */
static const struct {
	const char *name;
	const char *phrase;
} kinds[] = {
	{ "energy", "energy" },
	{ "temperature", "temperature" },
	{ "throttle_count", "throttle counts" },
	{ "mesh_mhz", "mesh clocks" },
};

/* The machine's own roots must not pass for a user's trees, which keep live sources out. */
static struct hwt_freq_options options_for(const struct machine *machine, uint64_t flags)
{
	return (struct hwt_freq_options){
		.size = sizeof(struct hwt_freq_options),
		.sysfs = strcmp(machine->sysfs, "/sys") ? machine->sysfs : NULL,
		.procfs = strcmp(machine->procfs, "/proc") ? machine->procfs : NULL,
		.flags = flags,
	};
}

static void note_source(void *data, const char *source, enum hwt_status status, const char *reason)
{
	struct survey *survey = data;

	if (survey->chosen)
		return;
	if (status == HWT_STATUS_OK)
		survey->chosen = source;
	else
		text_printf(&survey->obstacles, "\nNot %s: %s", source, reason);
}

static void check_frequency(struct machine *machine, struct finding *finding)
{
	const struct hwt_freq_options options = options_for(machine, 0);
	struct survey survey = { 0 };

	if (freq_survey(&options, note_source, &survey)) {
		finding_from_reason(finding, RESULT_SKIPPED, error_message());
	} else if (!survey.chosen) {
		finding->result = RESULT_LIMITED;
		text_add(&finding->detail, "no source works");
	} else {
		text_printf(&finding->detail, "from %s", survey.chosen);
		if (!strcmp(survey.chosen, "cpufreq") || !strcmp(survey.chosen, "probe")) {
			finding->result = RESULT_LIMITED;
			text_add(&finding->detail, ", which gives estimates");
		}
	}
	text_add(&finding->detail, text_string(&survey.obstacles));
	text_free(&survey.obstacles);
}

/* A first frame is too short for some values, so only a refusal counts against a sensor. */
static const struct hwt_reading *best_reading(const struct hwt_frame *frame, const char *name)
{
	const struct hwt_reading *best = NULL;

	vec_for_each(reading, &frame->readings) {
		if (!strcmp(reading->name, name) &&
		    (!best || status_is_worse(best->status, reading->status)))
			best = reading;
	}
	return best;
}

static void describe_sensors(const struct hwt_frame *frame, struct finding *finding)
{
	struct text *detail = &finding->detail;
	bool has_any = false;

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		const struct hwt_reading *reading = best_reading(frame, kinds[i].name);

		text_printf(detail, "%s%s%s", i ? ", " : "", reading ? "" : "no ", kinds[i].phrase);
		if (!reading)
			continue;
		has_any = true;
		if (reading->source)
			text_printf(detail, " from %s", reading->source);
		if (reading->status < HWT_STATUS_UNSUPPORTED || reading->status == HWT_STATUS_GONE)
			continue;
		finding->result = RESULT_LIMITED;
		text_printf(detail, " (%s)", hwt_status_name(reading->status));
		if (!finding->remedy.length && reading->reason)
			text_add(&finding->remedy, reading->reason);
	}
	if (!has_any)
		finding->result = RESULT_SKIPPED;
}

static void check_sensors(struct machine *machine, struct finding *finding)
{
	const struct hwt_freq_options options = options_for(machine, HWT_FREQ_NO_STATISTICS);
	const struct hwt_frame *frame;
	struct hwt_freq *freq = NULL;

	if (hwt_freq_open(&options, &freq) || hwt_freq_read(freq, HWT_SPAN_TOTAL, &frame))
		finding_from_reason(finding, RESULT_SKIPPED, error_message());
	else
		describe_sensors(frame, finding);
	hwt_freq_close(freq);
}

const struct check frequency_checks[] = {
	{ "frequency", check_frequency },
	{ "sensors", check_sensors },
	{ 0 },
};
