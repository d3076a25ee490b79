/* SPDX-License-Identifier: MIT */
#include "trace/export.h"

#include <inttypes.h>
#include <sys/param.h>

#include "format/escape.h"
#include "format/writer.h"
#include "output.h"

int preformat(struct point_stream *stream, size_t count, preformatter *format,
	      struct preformatted_list *list)
{
	struct text text = { 0 };
	int err;

	list->items = arena_alloc(&stream->arena, (count + 1) * sizeof(*list->items));
	err = list->items ? 0 : -ENOMEM;
	for (uint32_t i = 0; !err && i < count; i++) {
		char *bytes;

		text_truncate(&text, 0);
		format(&text, stream->merge, i);
		list->room = MAX(list->room, MAX(text.length, COPY_STEP));
		bytes = arena_alloc(&stream->arena, MAX(text.length, COPY_STEP));
		err = bytes ? text_check(&text) : -ENOMEM;
		if (!err)
			list->items[i] = (struct preformatted){
				memcpy(bytes, text_string(&text), text.length), text.length
			};
	}
	text_free(&text);
	return err;
}

/* Returns the whole seconds. */
static uint64_t split_time(uint64_t time, uint64_t hz, uint32_t *ns)
{
	if (hz == NS_PER_SECOND) {
		*ns = (uint32_t)(time % NS_PER_SECOND);
		return time / NS_PER_SECOND;
	}
	*ns = (uint32_t)((unsigned __int128)(time % hz) * NS_PER_SECOND / hz);
	return time / hz;
}

static char *put_seconds(char *out, uint64_t time, uint64_t hz)
{
	uint32_t ns;

	out = decimal_put_u64(out, split_time(time, hz, &ns));
	return decimal_put_fraction(out, ns, 9);
}

char *put_microseconds(char *out, uint64_t time, uint64_t hz)
{
	uint32_t ns;
	const uint64_t seconds = split_time(time, hz, &ns);

	if (seconds) {
		/* Six digits, with their leading zeros. */
		out = decimal_put_eight(decimal_put_u64(out, seconds), ns / 1000 * 100) - 2;
	} else {
		out = decimal_put_u64(out, ns / 1000);
	}
	return decimal_put_fraction(out, ns % 1000 * 1000000, 3);
}

/* cfa: the JSON of Cforall's process_stat_array.py, to the byte. Rows are [id, TSC, high, low]. */
struct cfa_writer {
	struct preformatted_list sources;
	bool has_rows;
	int64_t least_cpu; /* above most_cpu until a row has a CPU */
	int64_t most_cpu;
	uint64_t first_time;
	uint64_t last_time;
	struct decimal_memo *times;
};

static void format_cfa_source(struct text *text, const struct hwt_merge *merge, uint32_t source)
{
	text_printf(text, "[\"%s\", ", hwt_merge_source_id(merge, source));
}

static inline void note_cpu(struct cfa_writer *cfa, int64_t cpu)
{
	cfa->least_cpu = MIN(cfa->least_cpu, cpu);
	cfa->most_cpu = MAX(cfa->most_cpu, cpu);
}

static inline char *put_cfa_row(char *out, struct cfa_writer *cfa, const struct hwt_point *point,
				enum decode decode, int64_t total)
{
	int64_t high = point->value;
	int64_t low = 0;

	if (decode == DECODE_MIGRATION) {
		high = migration_from(point->value);
		low = migration_to(point->value);
		note_cpu(cfa, high);
		note_cpu(cfa, low);
	} else if (decode == DECODE_NUMBER) {
		high = number_of(point->value);
		low = number_cpu(point->value);
		note_cpu(cfa, low);
	} else if (decode == DECODE_SWITCH) {
		high = !!(point->value & HWT_SWITCH_PREEMPTED);
		low = switch_cpu(point->value);
		note_cpu(cfa, low);
	} else if (decode == DECODE_COUNTER) {
		low = total;
	}

	cfa->last_time = point->time;
	if (cfa->has_rows)
		out = put_literal(out, ", ");
	else
		cfa->first_time = point->time;
	cfa->has_rows = true;

	out = put_preformatted(out, &cfa->sources.items[point->source]);
	out = put_literal(decimal_put_close(out, cfa->last_time, cfa->times), ", ");
	out = put_literal(decimal_put_i64(out, high), ", ");
	return put_literal(decimal_put_i64(out, low), "]");
}

static int write_cfa_batch(struct point_stream *stream, struct cfa_writer *state, int count)
{
	struct destination *destination = writer_destination(stream->writer);
	const size_t row_room = state->sources.room + 3 * (size_t)DECIMAL_ROOM + sizeof(", , , ]");
	char *out = destination_reserve(destination, (size_t)count * row_room);
	/* A local copy stays in registers, since stores through `out` cannot alias it. */
	struct cfa_writer cfa = *state;

	if (!out)
		return destination->err;
	for (int i = 0; i < count; i++) {
		const enum decode decode = stream->decodes[stream->points[i].series];

		if ((decode != DECODE_SWITCH && decode != DECODE_REGION) ||
		    stream->settings->series.names.count)
			out = put_cfa_row(out, &cfa, &stream->points[i], decode, stream->totals[i]);
	}
	destination_commit(destination, out);
	*state = cfa;
	return 0;
}

static void add_summary(struct text *text, const struct cfa_writer *cfa)
{
	if (cfa->least_cpu <= cfa->most_cpu)
		text_printf(text, "], \"max-cpu\": %" PRId64 ", \"min-cpu\": %" PRId64,
			    cfa->most_cpu, cfa->least_cpu);
	else
		text_add(text, "], \"max-cpu\": null, \"min-cpu\": null");
	if (cfa->has_rows)
		text_printf(text, ", \"max-tsc\": %" PRIu64 ", \"min-tsc\": %" PRIu64 "}\n",
			    cfa->last_time, cfa->first_time);
	else
		text_add(text, ", \"max-tsc\": null, \"min-tsc\": null}\n");
}

int export_cfa(struct point_stream *stream)
{
	struct decimal_memo times = { 0 };
	struct cfa_writer cfa = { .least_cpu = INT64_MAX, .most_cpu = INT64_MIN, .times = &times };
	struct text text = { 0 };
	int result = preformat(stream, hwt_merge_source_count(stream->merge), format_cfa_source,
			       &cfa.sources);

	text_add(&text, "{\"values\": [");
	result = result ?: writer_text(stream->writer, &text);
	while (!result && (result = stream_next(stream)) > 0)
		result = write_cfa_batch(stream, &cfa, result);

	text_truncate(&text, 0);
	add_summary(&text, &cfa);
	result = result ?: writer_text(stream->writer, &text);
	text_free(&text);
	return result;
}

/* CSV and JSON Lines have the same fields, in a row for each point. These follow its value. */
enum value_part {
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

struct row_writer {
	bool is_json;
	bool is_in_ticks;
	uint64_t hz;
	unsigned int columns; /* the parts that any series has */
	struct preformatted_list sources;
	struct preformatted_list series;
	struct preformatted_list keys; /* of each part */
};

static unsigned int parts_of(const struct point_stream *stream, uint32_t series)
{
	static const unsigned int parts[] = {
		[DECODE_MIGRATION] = HAS(PART_FROM) | HAS(PART_TO),
		[DECODE_NUMBER] = HAS(PART_NUMBER) | HAS(PART_CPU),
		[DECODE_COUNTER] = HAS(PART_TOTAL),
		[DECODE_SWITCH] = HAS(PART_CPU),
		[DECODE_REGION] = 0,
	};

	if (hwt_merge_series_kind(stream->merge, series) == HWT_SERIES_SWITCH_OUT)
		return HAS(PART_CPU) | HAS(PART_PREEMPTED);
	return parts[stream->decodes[series]];
}

static bool is_thread(const struct hwt_merge *merge, uint32_t source)
{
	return hwt_merge_source_kind(merge, source) == HWT_SOURCE_THREAD;
}

void format_thread_members(struct text *text, const struct hwt_merge *merge, uint32_t source)
{
	const char *host = hwt_merge_source_host(merge, source);
	const int rank = hwt_merge_source_rank(merge, source);

	if (host) {
		text_add(text, ",\"host\":");
		escape_json_quoted(text, host);
	}
	if (rank >= 0)
		text_printf(text, ",\"rank\":%d", rank);
	if (is_thread(merge, source))
		text_printf(text, ",\"pid\":%d,\"tid\":%d", hwt_merge_source_pid(merge, source),
			    hwt_merge_source_tid(merge, source));
}

static void format_json_source(struct text *text, const struct hwt_merge *merge, uint32_t source)
{
	text_printf(text, ",\"id\":\"%s\"", hwt_merge_source_id(merge, source));
	format_thread_members(text, merge, source);
	text_add(text, is_thread(merge, source) ? ",\"comm\":" : ",\"source\":");
	escape_json_quoted(text, hwt_merge_source_name(merge, source));
}

static void format_json_series(struct text *text, const struct hwt_merge *merge, uint32_t series)
{
	text_add(text, ",\"series\":");
	escape_json_quoted(text, hwt_merge_series_name(merge, series));
	text_add(text, ",\"value\":");
}

static void format_json_key(struct text *text, const struct hwt_merge *merge UNUSED, uint32_t part)
{
	text_printf(text, ",\"%s\":", part_names[part]);
}

static void format_csv_source(struct text *text, const struct hwt_merge *merge, uint32_t source)
{
	text_printf(text, ",%s,", hwt_merge_source_id(merge, source));
	if (is_thread(merge, source))
		text_printf(text, ",%d,%d,", hwt_merge_source_pid(merge, source),
			    hwt_merge_source_tid(merge, source));
	escape_csv(text, hwt_merge_source_name(merge, source));
	if (!is_thread(merge, source))
		text_add(text, ",,,");
}

static void format_csv_source_with_host(struct text *text, const struct hwt_merge *merge,
					uint32_t source)
{
	const int rank = hwt_merge_source_rank(merge, source);

	format_csv_source(text, merge, source);
	text_add_char(text, ',');
	escape_csv(text, hwt_merge_source_host(merge, source) ?: "");
	text_add_char(text, ',');
	if (rank >= 0)
		text_add_i64(text, rank);
}

static void format_csv_series(struct text *text, const struct hwt_merge *merge, uint32_t series)
{
	text_add_char(text, ',');
	escape_csv(text, hwt_merge_series_name(merge, series));
	text_add_char(text, ',');
}

static char *put_part(char *out, const struct point_stream *stream, int index, enum value_part part)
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

static char *put_row(char *out, const struct row_writer *rows, const struct point_stream *stream,
		     int index)
{
	const struct hwt_point *point = &stream->points[index];
	const unsigned int parts = parts_of(stream, point->series);

	if (rows->is_json)
		out = rows->is_in_ticks ? put_literal(out, "{\"record\":\"point\",\"ticks\":")
					: put_literal(out, "{\"record\":\"point\",\"ns\":");
	out = decimal_put_u64(out, point->time);
	if (!rows->is_json)
		*out++ = ',';
	else if (rows->hz)
		out = put_literal(out, ",\"time\":");
	if (rows->hz)
		out = put_seconds(out, point->time - stream->start, rows->hz);
	out = put_preformatted(out, &rows->sources.items[point->source]);
	out = put_preformatted(out, &rows->series.items[point->series]);
	out = decimal_put_i64(out, point->value);

	for (unsigned int left = rows->is_json ? parts : rows->columns; left; left &= left - 1) {
		const enum value_part part = (enum value_part)__builtin_ctz(left);

		out = rows->is_json ? put_preformatted(out, &rows->keys.items[part])
				    : put_literal(out, ",");
		if (parts & HAS(part))
			out = put_part(out, stream, index, part);
	}
	return rows->is_json ? put_literal(out, "}\n") : put_literal(out, "\n");
}

static int write_csv_header(struct point_stream *stream, struct row_writer *rows, bool has_hosts)
{
	struct text header = { 0 };
	int err = 0;

	for (uint32_t i = 0; i < hwt_merge_series_count(stream->merge); i++)
		rows->columns |= parts_of(stream, i);
	text_printf(&header, "%s,time,id,source,pid,tid,comm,%sseries,value",
		    rows->is_in_ticks ? "ticks" : "ns", has_hosts ? "host,rank," : "");
	for (enum value_part part = 0; part < PART_COUNT; part++) {
		if (rows->columns & HAS(part))
			text_printf(&header, ",%s", part_names[part]);
	}
	text_add_char(&header, '\n');
	if (!destination_has_contents(writer_destination(stream->writer)))
		err = writer_text(stream->writer, &header);
	text_free(&header);
	return err;
}

/* Writes the CSV header or the meta record, and formats what repeats in the rows. */
static int begin_rows(struct point_stream *stream, struct row_writer *rows)
{
	const size_t sources = hwt_merge_source_count(stream->merge);
	const size_t series = hwt_merge_series_count(stream->merge);
	preformatter *format_source;
	bool has_hosts = false;
	int err;

	for (uint32_t i = 0; i < sources; i++)
		has_hosts |= hwt_merge_source_host(stream->merge, i) != NULL;
	if (rows->is_json) {
		format_source = format_json_source;
		err = hwt_writer_begin(stream->writer, NULL)
			      ?: preformat(stream, PART_COUNT, format_json_key, &rows->keys);
	} else {
		format_source = has_hosts ? format_csv_source_with_host : format_csv_source;
		err = write_csv_header(stream, rows, has_hosts);
	}
	err = err ?: preformat(stream, sources, format_source, &rows->sources);
	return err
		       ?: preformat(stream, series,
				    rows->is_json ? format_json_series : format_csv_series,
				    &rows->series);
}

int export_rows(struct point_stream *stream)
{
	struct destination *destination = writer_destination(stream->writer);
	struct row_writer rows = {
		.is_json = output_is_format(&stream->settings->output, "jsonl"),
		.is_in_ticks = hwt_merge_clock(stream->merge) == HWT_CLOCK_TICKS,
		.hz = hwt_merge_clock_hz(stream->merge),
	};
	const int err = begin_rows(stream, &rows);
	const size_t room = ROW_ROOM + rows.sources.room + rows.series.room;
	int count;

	if (err)
		return err;
	while ((count = stream_next(stream)) > 0) {
		for (int i = 0; i < count; i++) {
			char *out = destination_reserve(destination, room);

			if (!out)
				return destination->err;
			destination_commit(destination, put_row(out, &rows, stream, i));
		}
	}
	return count;
}
