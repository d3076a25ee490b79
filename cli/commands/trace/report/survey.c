/* SPDX-License-Identifier: MIT */
/* Which points are selected, passes over them, and the first pass. */
#include <string.h>

#include "base/match.h"
#include "commands/trace/report/report.h"

static bool has_id(const int_vec *ids, int id)
{
	vec_for_each(item, ids) {
		if (*item == id)
			return true;
	}
	return false;
}

/* A name may hold a comma or a bracket itself, so a list is first tried as one plain name. */
static bool is_listed(struct sheet *sheet, const char *list, const char *name)
{
	if (!strcmp(list, name))
		return true;
	for (;;) {
		const size_t length = strcspn(list, ",");

		if (match_glob(sheet_text(sheet, "%.*s", (int)length, list), name))
			return true;
		if (!list[length])
			return false;
		list += length + 1;
	}
}

static bool is_wanted(struct report *report, uint32_t source)
{
	const struct report_settings *settings = report->settings;
	const struct hwt_merge *merge = report->stream.merge;

	if (!settings->pids.count && !settings->tids.count && !settings->comms.count)
		return true;
	if (hwt_merge_source_kind(merge, source) != HWT_SOURCE_THREAD)
		return false;
	vec_for_each(list, &settings->comms) {
		if (is_listed(&report->sheet, *list, hwt_merge_source_name(merge, source)))
			return true;
	}
	return has_id(&settings->pids, hwt_merge_source_pid(merge, source)) ||
	       has_id(&settings->tids, hwt_merge_source_tid(merge, source));
}

static bool is_possible(const struct report *report, enum decode decode, int64_t value)
{
	const int64_t count = (int64_t)report->cpu_count;

	switch (decode) {
	case DECODE_MIGRATION:
		return value >= 0 && migration_from(value) < count && migration_to(value) < count;
	case DECODE_NUMBER:
		return number_cpu(value) < count;
	case DECODE_SWITCH:
		return switch_cpu(value) < count;
	default:
		return true;
	}
}

int report_walk(struct report *report, unsigned int which, point_visitor *visit, void *context)
{
	struct stream *stream = &report->stream;
	const bool with_context = which & WALK_CONTEXT;
	uint64_t impossible = 0;
	int count;

	stream->gives_past = with_context;
	count = stream_rewind(stream);
	while (count >= 0 && (count = stream_next(stream)) > 0) {
		for (const struct hwt_point *point = stream->points; point < stream->points + count;
		     point++) {
			const enum decode decode = stream->decodes[point->series];
			int err = 0;

			if (!(which & DECODED_AS(decode)) ||
			    !(with_context || report->sources[point->source].is_selected))
				continue;
			if (is_possible(report, decode, point->value))
				err = visit(context, point);
			else
				impossible++;
			if (err)
				return err;
		}
	}
	if (which == WALK_ALL)
		report->impossible = impossible;
	return count;
}

static int survey_point(void *context, const struct hwt_point *point)
{
	struct report *report = context;
	struct series_facts *series = &report->series[point->series];
	const enum decode decode = report->stream.decodes[point->series];
	const int64_t value = report_value(report, point);

	report->points++;
	report->sources[point->source].is_active = true;
	if (decode == DECODE_MIGRATION) {
		report->cpus[migration_from(value)].is_seen = true;
		report->cpus[migration_to(value)].is_seen = true;
	}
	if (!series->moments.count || value < series->least)
		series->least = value;
	if (!series->moments.count || value > series->most)
		series->most = value;
	if (value > 0 && (!series->least_positive || value < series->least_positive))
		series->least_positive = value;
	moments_add(&series->moments, (double)value);
	return 0;
}

/* A thread may run through the whole selection without a point in it. */
static int survey_runs(void *context, const struct closed_bin *bin)
{
	struct report *report = context;

	for (size_t i = 0; i < bin->cell_count; i++) {
		report->cpus[run_cpu(bin->cells[i].key)].is_seen = true;
		report->sources[run_source(bin->cells[i].key)].is_active = true;
		report->runners[run_source(bin->cells[i].key)].weight +=
			(uint64_t)bin->cells[i].sum;
	}
	return 0;
}

int report_survey(struct report *report)
{
	const struct stream *stream = &report->stream;
	int err = report_place_cpus(report);

	if (err)
		return err;
	report->hz = hwt_merge_clock_hz(stream->merge);
	report->source_count = hwt_merge_source_count(stream->merge);
	report->series_count = hwt_merge_series_count(stream->merge);
	report->sources =
		sheet_array(&report->sheet, report->source_count, sizeof(*report->sources));
	report->series = sheet_array(&report->sheet, report->series_count, sizeof(*report->series));
	report->runners =
		sheet_array(&report->sheet, report->source_count, sizeof(*report->runners));
	if (!report->sources || !report->series || !report->runners)
		return -ENOMEM;
	for (uint32_t source = 0; source < report->source_count; source++) {
		report->sources[source].is_selected = is_wanted(report, source);
		report->runners[source].index = source;
	}
	if (stream->to < stream->from)
		return 0;

	report->whole = (struct time_bins){ stream->from, stream->to, UINT64_MAX };
	err = report_walk(report, WALK_ALL, survey_point, report);
	if (!err)
		err = report_runs(report, &report->whole, survey_runs, report);
	report->runner_count = ranking_sort(report->runners, report->source_count);
	return err;
}

uint64_t report_size(const struct report *report, enum decode decode)
{
	uint64_t size = 0;

	for (size_t i = 0; i < report->series_count; i++)
		if (report->stream.decodes[i] == decode)
			size += report->series[i].moments.count;
	return size;
}
