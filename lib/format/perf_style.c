/* SPDX-License-Identifier: MIT */
#include "format/perf_style.h"

#include <math.h>
#include <string.h>
#include <time.h>

static const struct place places[] = {
	{ HWT_LABEL_TID, "thread", false },    { HWT_LABEL_PID, "thread", false },
	{ HWT_LABEL_COMM, "thread", false },   { HWT_LABEL_CPU, "cpu", false },
	{ HWT_LABEL_CORE, "core", true },      { HWT_LABEL_DIE, "die", true },
	{ HWT_LABEL_PACKAGE, "socket", true }, { HWT_LABEL_NODE, "node", true },
	{ HWT_LABEL_REGION, "region", false },
};

const struct place *place_of(label_set split)
{
	for (size_t i = 0; i < ARRAY_SIZE(places); i++)
		if (split & HWT_BY(places[i].label))
			return &places[i];
	return NULL;
}

const struct place *place_of_row(const struct place *place, const struct hwt_reading *reading)
{
	static const struct place percore = { HWT_LABEL_CORE, "core", false };

	if (place->label == HWT_LABEL_CPU && !labels_have(&reading->labels, HWT_LABEL_CPU) &&
	    labels_have(&reading->labels, HWT_LABEL_CORE) && reading->role != ROLE_SENSOR)
		return &percore;
	return place;
}

/* A machine that names no dies has one in each package. */
static void add_part(struct text *text, const char *prefix, const struct labels *labels,
		     enum hwt_label label)
{
	text_add(text, prefix);
	text_add_i64(text, labels_have(labels, label) ? labels->values[label].number : 0);
}

static void add_task(struct text *text, enum hwt_label id, const struct labels *labels,
		     escape_function *escape)
{
	const char *comm = labels_text(labels, HWT_LABEL_COMM);

	escape(text, comm ? comm : "unknown");
	/* What no thread is credited with goes by its process. Readers need a number in any case.
	 */
	if (id != HWT_LABEL_COMM)
		add_part(text, "-", labels, labels_have(labels, id) ? id : HWT_LABEL_PID);
}

static void add_region(struct text *text, const struct labels *labels, escape_function *escape)
{
	escape(text, labels_text(labels, HWT_LABEL_REGION));
	if (labels_have(labels, HWT_LABEL_TID))
		add_part(text, ", thread ", labels, HWT_LABEL_TID);
	else if (labels_have(labels, HWT_LABEL_PID))
		add_part(text, ", process ", labels, HWT_LABEL_PID);
}

void place_add(struct text *text, const struct place *place, const struct labels *labels,
	       escape_function *escape)
{
	enum hwt_label label = place->label;

	if (label == HWT_LABEL_TID || label == HWT_LABEL_PID || label == HWT_LABEL_COMM) {
		add_task(text, label, labels, escape);
	} else if (!labels_have(labels, label)) {
		return;
	} else if (label == HWT_LABEL_REGION) {
		add_region(text, labels, escape);
	} else if (label == HWT_LABEL_CPU || label == HWT_LABEL_NODE) {
		add_part(text, label == HWT_LABEL_CPU ? "CPU" : "N", labels, label);
	} else {
		add_part(text, "S", labels, HWT_LABEL_PACKAGE);
		if (label != HWT_LABEL_PACKAGE)
			add_part(text, "-D", labels, HWT_LABEL_DIE);
		if (label == HWT_LABEL_CORE)
			add_part(text, "-C", labels, HWT_LABEL_CORE);
	}
}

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

/* A percentage gets two decimals, and anything else about four digits that tell something. */
static void add_metric_value(struct text *text, const struct hwt_reading *reading)
{
	const double size = fabs(reading->value);
	unsigned int decimals = 0;

	if (reading->unit[0] == '%') {
		decimals = 2;
	} else if (size >= 1e15 || (size != 0 && size < 1e-5)) {
		text_printf(text, "%.3e", reading->value);
		return;
	} else if (size != (double)(uint64_t)size) {
		for (uint64_t scale = 1; size * (double)scale < 1000; scale *= 10)
			decimals++;
	}
	text_add_fixed(text, reading->value, decimals);
}

void perf_add_value(struct text *text, const struct hwt_reading *reading, unsigned int decimals,
		    unsigned int whole_decimals)
{
	if (reading->role == ROLE_METRIC) {
		if (whole_decimals && (reading->value == 0 || fabs(reading->value) >= 1e-3))
			text_add_fixed(text, reading->value, decimals);
		else
			add_metric_value(text, reading);
	} else if (reading->role == ROLE_CPU_TIME) {
		text_add_fixed(text, reading->value / (double)NS_PER_MS, decimals);
	} else if (!reading->is_whole) {
		/* A mean or an estimate of a plain count, or of nanoseconds, is shown as one. */
		bool is_count = !*reading->unit || strcmp(reading->unit, "ns") == 0;

		text_add_fixed(text, reading->value, is_count ? whole_decimals : decimals);
	} else {
		text_add_u64(text, reading->whole);
		if (whole_decimals) {
			text_add_char(text, '.');
			text_add_repeated(text, '0', whole_decimals);
		}
	}
}

const char *perf_unit(const struct hwt_reading *reading)
{
	return reading->role == ROLE_CPU_TIME ? "msec" : reading->unit;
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

double perf_running_percent(const struct hwt_reading *reading)
{
	const struct count *count = &reading->count;

	if (!reading->has_count || count->running_ns >= count->enabled_ns)
		return 100;
	return 100 * (double)count->running_ns / (double)count->enabled_ns;
}

double perf_error_percent(double mean, double stddev, unsigned int runs)
{
	double percent = runs > 1 && mean != 0 ? 100 * stddev / sqrt(runs) / fabs(mean) : 0;

	return isfinite(percent) ? percent : 0;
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

unsigned int perf_derived_decimals(const struct hwt_reading *reading)
{
	const struct derived *derived = &reading->derived;

	return derived->is_percent || strcmp(derived->unit, "insn per cycle") == 0 ? 2 : 3;
}

void perf_add_metric_unit(struct text *text, const struct hwt_reading *metric,
			  escape_function *escape)
{
	escape(text, metric->unit);
	text_add(text, *metric->unit ? "  " : "");
	escape(text, metric->name);
}
