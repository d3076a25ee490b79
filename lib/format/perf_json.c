/* SPDX-License-Identifier: MIT */
/* The layout of perf stat -j, key for key, and always valid JSON. */
#include "format/cell.h"
#include "format/escape.h"
#include "format/perf_style.h"

enum {
	DECIMALS = 6
};

static void add_place(struct text *text, struct perf_site site)
{
	const struct place *place = site.place;
	const struct labels *labels = site.labels;

	escape_json_quoted(text, place->key);
	text_add(text, " : \"");
	if (place->label == HWT_LABEL_CPU && labels_have(labels, HWT_LABEL_CPU))
		text_add_i64(text, labels->values[HWT_LABEL_CPU].number);
	else
		place_add(text, place, labels, escape_json);
	text_add(text, "\", ");
	if (place->counts_cpus) {
		text_add(text, "\"aggregate-number\" : ");
		text_add_u64(text, site.cpus);
		text_add(text, ", ");
	}
}

static void add_count(struct text *text, const struct hwt_reading *reading)
{
	const char *missing = perf_missing_value(reading);

	text_add(text, "\"counter-value\" : \"");
	if (missing)
		text_add(text, missing);
	else
		perf_add_value(text, reading, DECIMALS, DECIMALS);
	text_add(text, "\", \"unit\" : \"");
	escape_json(text, perf_unit(reading));
	text_add(text, "\", \"event\" : \"");
	perf_add_event(text, reading, escape_json);
	text_add_char(text, '"');
}

static void add_figures(struct text *text, const struct hwt_frame *frame,
			const struct hwt_reading *reading)
{
	bool has_derived = perf_has_derived(reading);

	if (frame->runs > 1) {
		text_add(text, ", \"variance\" : ");
		text_add_fixed(text, perf_reading_error_percent(reading), 2);
	}
	text_add(text, ", \"event-runtime\" : ");
	text_add_u64(text, perf_running_ns(frame, reading));
	text_add(text, ", \"pcnt-running\" : ");
	text_add_fixed(text, perf_running_percent(reading), 2);
	text_add(text, ", \"metric-value\" : ");
	if (reading->role == ROLE_METRIC && reading_has_value(reading)) {
		perf_add_value(text, reading, DECIMALS, DECIMALS);
		text_add(text, ", \"metric-unit\" : \"");
		perf_add_metric_unit(text, reading, escape_json);
		text_add_char(text, '"');
		return;
	}
	text_add_fixed(text, has_derived ? reading->derived.value : 0, DECIMALS);
	text_add(text, ", \"metric-unit\" : ");
	escape_json_quoted(text, has_derived ? reading->derived.unit : "");
}

static int perf_json_frame(struct write_buffer *page, const struct hwt_frame *frame)
{
	const struct place *place = place_of(frame->split);
	bool has_cgroups = perf_has_cgroups(frame);
	struct text *text = &page->text;
	size_t figures_start = 0;
	size_t figures_end = 0;

	for (size_t at = 0; at < frame->readings.count; at++) {
		const struct hwt_reading *reading = &frame->readings.items[at];
		const char *cgroup = labels_text(&reading->labels, HWT_LABEL_CGROUP);

		text_add_char(text, '{');
		if (frame->span == HWT_SPAN_INTERVAL) {
			text_add(text, "\"interval\" : ");
			digits_add_seconds(text, frame->time_ns, 9);
			text_add(text, ", ");
		}
		if (place)
			add_place(text, perf_site_of(frame, place, reading));
		if (at && perf_same_figures(reading, reading - 1)) {
			text_add_again(text, figures_start, figures_end);
			continue;
		}
		figures_start = text->length;
		add_count(text, reading);
		if (has_cgroups) {
			text_add(text, ", \"cgroup\" : ");
			escape_json_quoted(text, cgroup ? cgroup : "");
		}
		add_figures(text, frame, reading);
		text_add(text, "}\n");
		figures_end = text->length;
	}
	return 0;
}

const struct format perf_json_format = {
	.name = "perf-json",
	.frame = perf_json_frame,
};
