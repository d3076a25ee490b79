/* SPDX-License-Identifier: MIT */
/* What `freq` would read: its source of frequency, why no better one, and the sensors. */
#include <string.h>

#include "check.h"
#include "freq/sensor.h"
#include "freq/source.h"

struct survey {
	const char *chosen;
	struct text obstacles;
};

/* The machine's own roots must not pass for a user's trees, which keep live sources out. */
static struct hwt_freq_options options_for(const struct machine *machine)
{
	return (struct hwt_freq_options){
		.size = sizeof(struct hwt_freq_options),
		.sysfs = strcmp(machine->sysfs, "/sys") ? machine->sysfs : NULL,
		.procfs = strcmp(machine->procfs, "/proc") ? machine->procfs : NULL,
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
	const struct hwt_freq_options options = options_for(machine);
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

struct inventory {
	struct finding *finding;
	struct text obstacles;
};

/* A sensor that the machine lacks is no limit that its user could lift. */
static void note_sensor(void *data, const char *name, enum hwt_status status, const char *reason)
{
	struct inventory *inventory = data;
	struct finding *finding = inventory->finding;

	if (status == HWT_STATUS_OK)
		text_printf(&finding->detail, "%s%s", finding->detail.length ? ", " : "", name);
	else
		text_printf(&inventory->obstacles, "\nNo %s: %s", name, reason);
	if (status == HWT_STATUS_DENIED)
		finding->result = RESULT_LIMITED;
}

static void check_sensors(struct machine *machine, struct finding *finding)
{
	const struct hwt_freq_options options = options_for(machine);
	struct inventory inventory = { .finding = finding };

	if (sensors_survey(&options, note_sensor, &inventory)) {
		finding_from_reason(finding, RESULT_SKIPPED, error_message());
	} else if (!finding->detail.length) {
		text_add(&finding->detail, "none");
		if (finding->result == RESULT_OK)
			finding->result = RESULT_SKIPPED;
	}
	if (finding->result == RESULT_SKIPPED && !options.sysfs && machine_hypervisor(machine))
		text_add(&finding->detail, ", as is usual on a virtual machine");
	else
		text_add(&finding->detail, text_string(&inventory.obstacles));
	text_free(&inventory.obstacles);
}

const struct check frequency_checks[] = {
	{ "frequency", check_frequency },
	{ "sensors", check_sensors },
	{ 0 },
};
