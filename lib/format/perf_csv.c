/* SPDX-License-Identifier: MIT */
/* The layout of perf stat -x, field for field, with quotes where perf would add a field. */
#include <string.h>

#include "format/cell.h"
#include "format/escape.h"
#include "format/perf_style.h"

/* perf pads the seconds of an interval to six digits. */
enum {
	SECONDS_WIDTH = 6
};

struct line {
	struct text *text;
	const char *separator;
	size_t separator_length;
	bool splits_numbers; /* the separator could be found inside a number */
	size_t field_start;
};

/* Some of the page, which later lines repeat. */
struct stretch {
	size_t start;
	size_t end;
};

static void end_number(struct line *line)
{
	if (line->splits_numbers)
		escape_quote_field(line->text, line->field_start, line->separator);
	text_add_bytes(line->text, line->separator, line->separator_length);
	line->field_start = line->text->length;
}

static void end_text(struct line *line)
{
	if (!line->splits_numbers)
		escape_quote_field(line->text, line->field_start, line->separator);
	end_number(line);
}

static void add_time(struct line *line, const struct write_buffer *page,
		     const struct hwt_frame *frame)
{
	/* Spaces that pad would be taken for separators. */
	bool pads = line->separator[0] != ' ';
	size_t padding = SECONDS_WIDTH - 1;

	if (frame->span == HWT_SPAN_INTERVAL) {
		for (uint64_t rest = frame->time_ns / NS_PER_SECOND; rest > 9 && padding;
		     rest /= 10)
			padding--;
		text_add_repeated(line->text, ' ', pads ? padding : 0);
		digits_add_seconds(line->text, frame->time_ns, 9);
		end_number(line);
	} else if (buffer_has_flag(page, HWT_WRITER_STREAM) &&
		   !buffer_has_flag(page, HWT_WRITER_NO_CSV_SUMMARY)) {
		text_add(line->text, pads ? "         summary" : "summary");
		end_text(line);
	}
}

static void add_place(struct line *line, struct perf_site site)
{
	place_add(line->text, site.place, site.labels, escape_plain);
	end_text(line);
	if (site.place->counts_cpus) {
		text_add_u64(line->text, site.cpus);
		end_number(line);
	}
}

static void add_count(struct line *line, const struct hwt_reading *reading)
{
	const char *missing = perf_missing_value(reading);

	if (missing)
		text_add(line->text, missing);
	else
		perf_add_value(line->text, reading, 2, 0);
	end_text(line);
	escape_plain(line->text, perf_unit(reading));
	end_text(line);
	perf_add_event(line->text, reading, escape_plain);
	end_text(line);
}

static void add_cgroup(struct line *line, const struct hwt_reading *reading)
{
	const char *cgroup = labels_text(&reading->labels, HWT_LABEL_CGROUP);

	escape_plain(line->text, cgroup ? cgroup : "");
	end_text(line);
}

static void add_figures(struct line *line, const struct hwt_frame *frame,
			const struct hwt_reading *reading)
{
	bool has_derived = perf_has_derived(reading);
	struct text *text = line->text;

	if (frame->runs > 1) {
		text_add_fixed(text, perf_reading_error_percent(reading), 2);
		text_add_char(text, '%');
		end_number(line);
	}
	text_add_u64(text, perf_running_ns(frame, reading));
	end_number(line);
	text_add_fixed(text, perf_running_percent(reading), 2);
	end_number(line);

	if (has_derived)
		text_add_fixed(text, reading->derived.value, perf_derived_decimals(reading));
	else if (reading->role == ROLE_METRIC && reading_has_value(reading))
		perf_add_value(text, reading, 2, 0);
	end_number(line);
	if (has_derived)
		escape_plain(text, reading->derived.unit);
	else if (reading->role == ROLE_METRIC && reading_has_value(reading))
		perf_add_metric_unit(text, reading, escape_plain);
	escape_quote_field(text, line->field_start, line->separator);
	text_add_char(text, '\n');
}

static int perf_csv_frame(struct write_buffer *page, const struct hwt_frame *frame)
{
	const char *separator = page->options.separator ? page->options.separator : ",";
	const struct place *place = place_of(frame->split);
	bool has_cgroups = perf_has_cgroups(frame);
	struct line line = {
		.text = &page->text,
		.separator = separator,
		.separator_length = strlen(separator),
		.splits_numbers = strpbrk(separator, "0123456789.-%") != NULL,
	};
	struct text *text = &page->text;
	struct stretch time = { 0 };
	struct stretch figures = { 0 };

	for (size_t at = 0; at < frame->readings.count; at++) {
		const struct hwt_reading *reading = &frame->readings.items[at];

		line.field_start = text->length;
		if (at) {
			text_add_again(text, time.start, time.end);
		} else {
			time.start = text->length;
			add_time(&line, page, frame);
			time.end = text->length;
		}
		line.field_start = text->length;
		if (place)
			add_place(&line, perf_site_of(frame, place, reading));
		if (at && perf_same_figures(reading, reading - 1)) {
			text_add_again(text, figures.start, figures.end);
			continue;
		}
		figures.start = text->length;
		add_count(&line, reading);
		if (has_cgroups)
			add_cgroup(&line, reading);
		add_figures(&line, frame, reading);
		figures.end = text->length;
	}
	return 0;
}

const struct format perf_csv_format = {
	.name = "perf-csv",
	.heading = perf_add_started,
	.frame = perf_csv_frame,
};
