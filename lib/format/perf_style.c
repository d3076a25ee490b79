/* SPDX-License-Identifier: MIT */
#include "format/perf_style.h"

#include <math.h>
#include <string.h>
#include <time.h>

struct perf_site perf_site_of(const struct hwt_frame *frame, const struct place *place,
			      const struct hwt_reading *reading)
{
	const struct labels *own = &reading->labels;

	place = place_of_row(place, reading);
	/* A row with only a name is a task's, and must not pass for another task. */
	if (labels_have(own, place->label) || labels_have(own, HWT_LABEL_COMM))
		return (struct perf_site){ place, own, reading->cpus };
	for (size_t i = 0; i < frame->readings.count; i++)
		if (labels_have(&frame->readings.items[i].labels, place->label))
			return (struct perf_site){ place, &frame->readings.items[i].labels, 1 };
	return (struct perf_site){ place, own, reading->cpus };
}

void perf_add_started(struct write_buffer *page)
{
	time_t seconds = (time_t)(page->meta.started_unix_ns / NS_PER_SECOND);
	char date[32];

	/* ctime_r() is English in every locale, and ends with a newline. */
	if (page->options.path && page->meta.command && seconds && ctime_r(&seconds, date))
		text_printf(&page->text, "# started on %s\n", date);
}

/* perf tells no PMU for an event that has only one to go to. */
static bool is_only_pmu(const char *pmu)
{
	static const char *const names[] = { "software", "tracepoint", "breakpoint", "tool",
					     "cpu" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (strcmp(pmu, names[i]) == 0)
			return true;
	return false;
}

/* perf's layouts have no field for a sensor's labels: "power [S0 dram]", "busy_mhz [CPU3]". */
static void add_sensor(struct text *text, const struct hwt_reading *reading,
		       escape_function *escape)
{
	static const enum hwt_label words[] = { HWT_LABEL_PMU, HWT_LABEL_DOMAIN,
						HWT_LABEL_STATISTIC };
	const struct place *place = place_of(reading->labels.present);
	size_t start;

	escape(text, reading->name);
	text_add(text, " [");
	start = text->length;
	if (place)
		place_add(text, place, &reading->labels, escape);
	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (labels_have(&reading->labels, words[i])) {
			text_add(text, text->length > start ? " " : "");
			escape(text, labels_text(&reading->labels, words[i]));
		}
	}
	if (text->length > start)
		text_add_char(text, ']');
	else if (!text->failed)
		text_truncate(text, start - strlen(" ["));
}

void perf_add_event(struct text *text, const struct hwt_reading *reading, escape_function *escape)
{
	const char *pmu = labels_text(&reading->labels, HWT_LABEL_PMU);
	const char *terms;

	if (reading->role == ROLE_SENSOR) {
		add_sensor(text, reading, escape);
		return;
	}
	if (!pmu || is_only_pmu(pmu)) {
		escape(text, reading->name);
		return;
	}
	terms = reading->role == ROLE_METRIC ? NULL : strchr(reading->name, '/');
	if (terms) {
		escape(text, pmu);
		escape(text, terms);
	} else {
		escape(text, reading->name);
		text_add(text, " [");
		escape(text, pmu);
		text_add_char(text, ']');
	}
}

const char *perf_missing_value(const struct hwt_reading *reading)
{
	if (reading_has_value(reading) && (reading->is_whole || isfinite(reading->value)))
		return NULL;
	return reading->status == HWT_STATUS_UNSUPPORTED ? "<not supported>" : "<not counted>";
}

bool perf_same_figures(const struct hwt_reading *a, const struct hwt_reading *b)
{
	const label_set shown = HWT_BY(HWT_LABEL_PMU) | HWT_BY(HWT_LABEL_CGROUP);

	return a->role != ROLE_SENSOR && a->name == b->name && a->index == b->index &&
	       a->status == b->status && a->is_whole && b->is_whole && a->whole == b->whole &&
	       !a->runs && !b->runs && a->has_count == b->has_count &&
	       a->count.enabled_ns == b->count.enabled_ns &&
	       a->count.running_ns == b->count.running_ns && a->derived.unit == b->derived.unit &&
	       a->derived.value == b->derived.value &&
	       !((a->labels.present | b->labels.present) & shown);
}

bool perf_has_cgroups(const struct hwt_frame *frame)
{
	for (size_t i = 0; i < frame->readings.count; i++)
		if (labels_have(&frame->readings.items[i].labels, HWT_LABEL_CGROUP))
			return true;
	return false;
}

uint64_t perf_running_ns(const struct hwt_frame *frame, const struct hwt_reading *reading)
{
	if (reading->has_count)
		return reading->count.running_ns;
	return reading_has_value(reading) ? frame->elapsed.ns : 0;
}

double perf_reading_error_percent(const struct hwt_reading *reading)
{
	if (!reading_has_value(reading))
		return 0;
	return perf_error_percent(reading->value, reading->stddev, reading->runs);
}

bool perf_has_derived(const struct hwt_reading *reading)
{
	return reading->derived.unit && reading_has_value(reading) &&
	       isfinite(reading->derived.value);
}

void perf_add_metric_unit(struct text *text, const struct hwt_reading *metric,
			  escape_function *escape)
{
	escape(text, metric->unit);
	text_add(text, *metric->unit ? "  " : "");
	escape(text, metric->name);
}
