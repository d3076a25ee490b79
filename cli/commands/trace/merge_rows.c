/* SPDX-License-Identifier: MIT */
/* CSV and JSON Lines: the same fields, in a row for each point. */
#include "commands/trace/merge_writer.h"
#include "format/escape.h"
#include "format/format.h"
#include "run/meta.h"

/* The parts of a value. */
enum part {
	PART_FROM,
	PART_TO,
	PART_NUMBER,
	PART_CPU,
	PART_TOTAL,
	PART_PREEMPTED,
	PART_COUNT,
};

#define HAS(part) (1U << (part))

static const char *const part_names[PART_COUNT] = {
	"from", "to", "number", "cpu", "total", "preempted",
};

struct rows {
	bool is_json;
	uint64_t hz;
	unsigned int columns; /* the parts that any series has */
	struct phrases opening; /* one, up to the timestamp */
	struct phrases sources;
	struct phrases series;
	struct phrases keys; /* of each part */
};

static unsigned int parts_of(const struct stream *stream, uint32_t series)
{
	static const unsigned int parts[] = {
		[DECODE_MIGRATION] = HAS(PART_FROM) | HAS(PART_TO),
		[DECODE_NUMBER] = HAS(PART_NUMBER) | HAS(PART_CPU),
		[DECODE_COUNTER] = HAS(PART_TOTAL),
		[DECODE_SWITCH] = HAS(PART_CPU),
	};

	if (hwt_merge_series_kind(stream->merge, series) == HWT_SERIES_SWITCH_OUT)
		return HAS(PART_CPU) | HAS(PART_PREEMPTED);
	return parts[stream->decodes[series]];
}

static const char *clock_name(const struct hwt_merge *merge)
{
	return hwt_merge_clock(merge) == HWT_CLOCK_TICKS ? "ticks" : "ns";
}

static bool is_thread(const struct hwt_merge *merge, uint32_t source)
{
	return hwt_merge_source_kind(merge, source) == HWT_SOURCE_THREAD;
}

static void spell_json_opening(struct text *text, const struct hwt_merge *merge,
			       uint32_t index UNUSED)
{
	text_printf(text, "{\"record\":\"point\",\"%s\":", clock_name(merge));
}

static void spell_json_source(struct text *text, const struct hwt_merge *merge, uint32_t source)
{
	const char *host = hwt_merge_source_host(merge, source);
	const int rank = hwt_merge_source_rank(merge, source);

	text_printf(text, ",\"id\":\"%s\"", hwt_merge_source_id(merge, source));
	if (host) {
		text_add(text, ",\"host\":");
		escape_json_quoted(text, host);
	}
	if (rank >= 0)
		text_printf(text, ",\"rank\":%d", rank);
	if (is_thread(merge, source))
		text_printf(text,
			    ",\"pid\":%d,\"tid\":%d,\"comm\":", hwt_merge_source_pid(merge, source),
			    hwt_merge_source_tid(merge, source));
	else
		text_add(text, ",\"source\":");
	escape_json_quoted(text, hwt_merge_source_name(merge, source));
}

static void spell_json_series(struct text *text, const struct hwt_merge *merge, uint32_t series)
{
	text_add(text, ",\"series\":");
	escape_json_quoted(text, hwt_merge_series_name(merge, series));
	text_add(text, ",\"value\":");
}

static void spell_json_key(struct text *text, const struct hwt_merge *merge UNUSED, uint32_t part)
{
	text_printf(text, ",\"%s\":", part_names[part]);
}

static void spell_csv_source(struct text *text, const struct hwt_merge *merge, uint32_t source)
{
	text_printf(text, ",%s,", hwt_merge_source_id(merge, source));
	if (is_thread(merge, source))
		text_printf(text, ",%d,%d,", hwt_merge_source_pid(merge, source),
			    hwt_merge_source_tid(merge, source));
	escape_csv(text, hwt_merge_source_name(merge, source));
	if (!is_thread(merge, source))
		text_add(text, ",,,");
}

static void spell_csv_source_with_host(struct text *text, const struct hwt_merge *merge,
				       uint32_t source)
{
	const int rank = hwt_merge_source_rank(merge, source);

	spell_csv_source(text, merge, source);
	text_add_char(text, ',');
	escape_csv(text, hwt_merge_source_host(merge, source) ?: "");
	text_add_char(text, ',');
	if (rank >= 0)
		text_add_i64(text, rank);
}

static void spell_csv_series(struct text *text, const struct hwt_merge *merge, uint32_t series)
{
	text_add_char(text, ',');
	escape_csv(text, hwt_merge_series_name(merge, series));
	text_add_char(text, ',');
}

static char *put_part(char *out, const struct stream *stream, int index, enum part part)
{
	const struct hwt_point *point = &stream->points[index];
	const int64_t value = point->value;
	const int64_t numbers[PART_COUNT] = {
		[PART_FROM] = migration_from(value),
		[PART_TO] = migration_to(value),
		[PART_NUMBER] = number_of(value),
		[PART_CPU] = stream->decodes[point->series] == DECODE_NUMBER ? number_cpu(value)
									     : switch_cpu(value),
		[PART_TOTAL] = stream->totals[index],
	};

	if (part != PART_PREEMPTED)
		return decimal_put_i64(out, numbers[part]);
	return value & HWT_SWITCH_PREEMPTED ? put_literal(out, "true") : put_literal(out, "false");
}

static char *put_row(char *out, const struct rows *rows, const struct stream *stream, int index)
{
	const struct hwt_point *point = &stream->points[index];
	const unsigned int parts = parts_of(stream, point->series);

	if (rows->is_json)
		out = put_phrase(out, rows->opening.items);
	out = decimal_put_u64(out, point->time);
	if (!rows->is_json)
		*out++ = ',';
	else if (rows->hz)
		out = put_literal(out, ",\"time\":");
	if (rows->hz)
		out = put_seconds(out, point->time - stream->start, rows->hz);
	out = put_phrase(out, &rows->sources.items[point->source]);
	out = put_phrase(out, &rows->series.items[point->series]);
	out = decimal_put_i64(out, point->value);

	for (unsigned int left = rows->is_json ? parts : rows->columns; left; left &= left - 1) {
		const enum part part = (enum part)__builtin_ctz(left);

		out = rows->is_json ? put_phrase(out, &rows->keys.items[part])
				    : put_literal(out, ",");
		if (parts & HAS(part))
			out = put_part(out, stream, index, part);
	}
	return rows->is_json ? put_literal(out, "}\n") : put_literal(out, "\n");
}

static int write_points(struct merge_job *job, const struct rows *rows)
{
	const size_t room = ROW_ROOM + rows->sources.room + rows->series.room;
	int count;

	while ((count = stream_next(&job->stream)) > 0) {
		for (int i = 0; i < count; i++) {
			char *out = bulk_room(&job->out, room);

			if (!out)
				return job->out.err;
			bulk_keep(&job->out, put_row(out, rows, &job->stream, i));
		}
	}
	return count;
}

static int write_rows(struct merge_job *job, struct rows *rows, phrase_speller *spell_source,
		      phrase_speller *spell_series)
{
	const struct hwt_merge *merge = job->stream.merge;
	int err = phrases_make(&rows->sources, merge, hwt_merge_source_count(merge), spell_source);

	rows->hz = hwt_merge_clock_hz(merge);
	err = err
		      ?: phrases_make(&rows->series, merge, hwt_merge_series_count(merge),
				      spell_series);
	err = err ?: phrases_make(&rows->opening, merge, 1, spell_json_opening);
	err = err ?: phrases_make(&rows->keys, merge, PART_COUNT, spell_json_key);
	err = err ?: write_points(job, rows);
	phrases_free(&rows->opening);
	phrases_free(&rows->sources);
	phrases_free(&rows->series);
	phrases_free(&rows->keys);
	return err;
}

static int write_meta(struct merge_job *job)
{
	struct write_buffer page = { .meta.command = "trace merge" };
	struct meta_texts texts = { 0 };
	int err =
		meta_describe(&page.meta, &texts, OUTPUT_JSONL, &(struct hwt_events_options){ 0 });

	if (!err) {
		jsonl_format.heading(&page);
		err = bulk_add(&job->out, &page.text);
	}
	text_free(&page.text);
	meta_texts_release(&texts);
	return err;
}

int write_jsonl(struct merge_job *job)
{
	return write_meta(job)
		       ?: write_rows(job, &(struct rows){ .is_json = true }, spell_json_source,
				     spell_json_series);
}

int write_csv(struct merge_job *job)
{
	const struct hwt_merge *merge = job->stream.merge;
	struct rows rows = { 0 };
	struct text header = { 0 };
	bool has_hosts = false;
	int err = 0;

	for (uint32_t i = 0; i < hwt_merge_series_count(merge); i++)
		rows.columns |= parts_of(&job->stream, i);
	for (uint32_t i = 0; i < hwt_merge_source_count(merge); i++)
		has_hosts |= hwt_merge_source_host(merge, i) != NULL;
	text_printf(&header, "%s,time,id,source,pid,tid,comm,%sseries,value", clock_name(merge),
		    has_hosts ? "host,rank," : "");
	for (enum part part = 0; part < PART_COUNT; part++) {
		if (rows.columns & HAS(part))
			text_printf(&header, ",%s", part_names[part]);
	}
	text_add_char(&header, '\n');
	if (!destination_has_contents(&job->out.destination))
		err = bulk_add(&job->out, &header);
	text_free(&header);
	return err
		       ?: write_rows(job, &rows,
				     has_hosts ? spell_csv_source_with_host : spell_csv_source,
				     spell_csv_series);
}
