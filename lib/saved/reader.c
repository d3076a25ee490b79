/* SPDX-License-Identifier: MIT */
#include "saved/reader.h"

#include <sys/param.h>
#include <time.h>

#include "base/fork.h"
#include "base/match.h"
#include "base/options.h"

#define PERF_STARTED "# started on "

enum {
	MOST_UNKNOWN_LINES = 1000
};

int hwt_reader_open(const char *path, const struct hwt_reader_options *options,
		    struct hwt_reader **reader)
{
	struct hwt_reader *new = calloc(1, sizeof(*new));
	int err = new ? options_copy(&new->options, sizeof(new->options), options)
		      : error_no_memory();

	if (!err && path)
		err = strmap_add(&new->texts, path)
			      ? text_input_open(&new->input, reader_intern(new, path))
			      : -ENOMEM;
	else if (!err)
		new->input = (struct text_input){ .name = "the input", .fd = new->options.fd };
	if (err) {
		hwt_reader_close(new);
		return err;
	}
	new->input.is_interruptible = true;
	new->generation = fork_generation();
	new->meta = (struct hwt_meta){ .size = sizeof(new->meta), .flags = HWT_META_SAVED };
	record_describe(new->columns);
	new->repeats = new->indices = IDMAP_OF(size_t);
	*reader = new;
	return 0;
}

/* Lines */

static int parse_json(struct hwt_reader *reader)
{
	const int err = json_line_split(reader);

	if (err == -ENOMEM)
		return err;
	if (reader_member(reader, "record")) {
		reader->is_recognised = true;
		return err ? err : records_parse_json(reader);
	}
	/* perf leaves an object open if the event has no metric. */
	if (reader_member(reader, "pcnt-running") || reader_member(reader, "metric-unit") ||
	    (reader->span.is_perf && reader_member(reader, "metricgroup")))
		return perf_parse_json(reader);
	if (!err && !reader->meta.command && perf_is_metric_object(reader))
		return perf_parse_metric_object(reader);
	return err ? err : error_set(EBADMSG, "this is not a record of hwtally's or perf's");
}

static int parse_line(struct hwt_reader *reader)
{
	const char *line = reader->input.line;
	int result;

	reader->members.count = reader->readings.count = 0;
	if (line[strspn(line, " \t")] == '{')
		return parse_json(reader);
	if (match_has_prefix(line, PERF_STARTED))
		return SAVED_HEADING;
	/* ^Z ends a file from DOS. */
	if (!line[strspn(line, " \t,;|\"\x1a")] || cells_is_separator_hint(line))
		return SAVED_NOTHING;
	if (*line == '#')
		return reader->header.names.count ? SAVED_NOTHING : perf_parse_text(reader);
	result = records_parse_header(reader);
	if (result)
		return result;
	if (reader->header.names.count)
		return records_parse_csv(reader);
	if (reader->meta.command)
		return error_set(EBADMSG, "the line is not a JSON object");
	return perf_parse_text(reader);
}

static int start_measurement(struct hwt_reader *reader)
{
	const char *line = reader->input.line;
	struct tm date = { .tm_isdst = -1 };
	const int err = records_take_meta(reader);

	reader->measurement++;
	reader->totals = TOTALS_UNEXAMINED;
	if (!match_has_prefix(line, PERF_STARTED))
		return err;
	reader->header.names.count = 0;
	reader->cells.trims = false;
	reader->perf = (struct saved_perf_state){ .has_heading = true, .percent = 100 };
	if (strptime(line + strlen(PERF_STARTED), "%a %b %d %T %Y", &date) && mktime(&date) > 0)
		reader->meta.started_unix_ns = (uint64_t)mktime(&date) * NS_PER_SECOND;
	return err;
}

/* Frames */

static bool joins_frame(const struct hwt_reader *reader)
{
	const struct saved_span *first = &reader->frame_span;
	const struct saved_span *next = &reader->span;
	const struct labels *a = &reader->frame.readings.items[0].labels;
	const struct labels *b = &reader->readings.items[0].labels;

	if (next->time_ns != first->time_ns || next->unix_ns != first->unix_ns ||
	    next->start_ns != first->start_ns || next->span != first->span ||
	    next->run != first->run || next->remark != first->remark)
		return false;
	/* The rank of a statistic is only that of its extreme. */
	return (a->present | b->present) & BY(STATISTIC) ||
	       !(BY_ORIGIN & a->present & b->present) ||
	       !labels_compare(a, b, BY_ORIGIN & a->present & b->present);
}

/* perf saves no index. A name that comes again in one place is another event, as in {a,b},{a,c}. */
static int assign_index(struct hwt_reader *reader, struct hwt_reading *reading)
{
	const uintptr_t name = (uintptr_t)reading->name;
	size_t *repeats = idmap_add(&reader->repeats,
				    labels_hash_interned(name, &reading->labels, ALL_LABELS));
	size_t *index =
		repeats ? idmap_add(&reader->indices, hash_mix(hash_mix(0, name), (*repeats)++))
			: NULL;

	if (!index)
		return -ENOMEM;
	if (!*index)
		*index = reader->indices.count;
	reading->index = *index - 1;
	return 0;
}

static int add_readings(struct hwt_reader *reader)
{
	struct hwt_frame *frame = &reader->frame;

	if (!frame->readings.count) {
		reader->frame_span = reader->span;
		frame_reset(frame, NULL);
		/* Clearing costs the map's capacity, which one large frame would leave large. */
		if (reader->repeats.capacity > 16 * reader->repeats.count)
			idmap_free(&reader->repeats);
		idmap_clear(&reader->repeats);
	}
	vec_for_each(reading, &reader->readings) {
		if (frame->readings.count == SAVED_MOST_READINGS)
			return error_set(E2BIG, "one moment has over %d readings; split the file",
					 SAVED_MOST_READINGS);
		if ((reader->span.is_perf && assign_index(reader, reading)) ||
		    vec_push(&frame->readings, *reading))
			return -ENOMEM;
		frame->elapsed.ns = MAX(frame->elapsed.ns, reading->elapsed_ns);
		frame->runs = MAX(frame->runs, reading->runs);
	}
	return 0;
}

/* Each line of the text has a code. A file without codes has one remark. */
static int add_remarks(struct hwt_reader *reader)
{
	const struct saved_span *span = &reader->frame_span;
	const bool has_regions = reader->frame.split & BY(REGION);
	struct arena copies = { 0 };
	char *texts = arena_strdup(&copies, span->remark);
	char *codes = arena_strdup(&copies, span->remark_codes ? span->remark_codes
					    : has_regions      ? "regions_incomplete"
							       : "other");
	const int err = texts && codes ? 0 : -ENOMEM;

	while (texts && codes) {
		const char *code = reader_intern(reader, strsep(&codes, ","));
		const char *text = reader_intern(reader, strsep(&texts, codes ? "\n" : ""));

		remarks_add(&reader->frame.remarks, code, text);
	}
	arena_free(&copies);
	return err || reader->texts.failed ? -ENOMEM : 0;
}

static int finish_frame(struct hwt_reader *reader)
{
	const struct saved_span *span = &reader->frame_span;
	struct hwt_frame *frame = &reader->frame;
	const int err = (span->remark ? add_remarks(reader) : 0) ?: runs_number_frame(reader);

	vec_for_each(reading, &frame->readings) {
		if (reading->elapsed_ns == frame->elapsed.ns)
			reading->elapsed_ns = 0;
	}
	frame->span = span->span;
	frame->time_ns = span->time_ns ? span->time_ns : frame->elapsed.ns;
	frame->unix_ns = span->unix_ns;
	if (!frame->unix_ns && reader->meta.started_unix_ns && (span->is_perf || !span->is_stream))
		frame->unix_ns = reader->meta.started_unix_ns + frame->time_ns;
	reader->was_returned = true;
	return err ? err : 1;
}

/* The file */

static int finish_file(struct hwt_reader *reader)
{
	const char *name = reader->input.name;
	const size_t count = reader->unknown_lines;

	if (reader->frame.readings.count)
		return 1;
	if (!reader->is_recognised)
		return error_set(
			ENODATA,
			"%s is %s%s; give what hwtally's --format jsonl or csv, or perf stat, "
			"wrote",
			name,
			reader->other_format ? reader->other_format
			: count		     ? "in no known format, or lacks its header"
					     : "empty",
			reader->other_format ? ", which cannot be read" : "");
	reader->unknown_lines = 0;
	if (!count)
		return 0;
	return error_set(EBADMSG, "%s:%zu: skipped %zu unknown line%s before the first record",
			 name, reader->first_unknown_line, count, count == 1 ? "" : "s");
}

/* Reads and parses a line into `pending`. Returns 0 at the end of the file. */
static int read_line(struct hwt_reader *reader)
{
	struct text_input *input = &reader->input;
	int result;

	if (reader->hyperfine.text.length)
		return hyperfine_next_run(reader);
	result = text_input_next_line(input);
	if (result > 0 && !reader->is_recognised && hyperfine_starts_at(input->line)) {
		text_printf(&reader->hyperfine.text, "{%s", strchr(input->line, '"'));
		return text_check(&reader->hyperfine.text) ?: hyperfine_next_run(reader);
	}
	if (!reader->is_recognised && !reader->other_format && (result > 0 || result == -EBADMSG))
		reader->other_format = guess_other_format(input->line);
	/* A binary file is not searched for lines. */
	if (result == -EBADMSG && input->number == 1)
		return reader->other_format ? 0 : -ENODATA;
	if (result > 0) {
		result = parse_line(reader);
		if (reader->texts.failed)
			return error_no_memory();
		if (result >= 0) {
			reader->pending = (enum saved_line)result;
			reader->is_recognised |= result != SAVED_NOTHING;
			return 1;
		}
		text_input_blame(input, result);
	}
	if (result != -EBADMSG || reader->is_recognised)
		return result;
	if (!reader->unknown_lines++)
		reader->first_unknown_line = input->number;
	return reader->unknown_lines < MOST_UNKNOWN_LINES;
}

static int take_line(struct hwt_reader *reader, enum saved_line line)
{
	int err;

	if (line == SAVED_FINDING && reader->frame.readings.count)
		return vec_push(&reader->findings, reader->finding);
	if (line == SAVED_FINDING || line == SAVED_RECORD)
		return records_pass_on(reader);
	err = line == SAVED_HEADING ? start_measurement(reader) : add_readings(reader);
	if (err)
		text_input_blame(&reader->input, err);
	return err;
}

/* Returns 1 when `frame` has all its readings. */
static int gather_frame(struct hwt_reader *reader)
{
	for (;;) {
		int result = reader->pending ? 1 : read_line(reader);
		const enum saved_line line = reader->pending;

		if (result <= 0)
			return result ? result : finish_file(reader);
		if (!line)
			continue;
		if (reader->frame.readings.count && line != SAVED_FINDING &&
		    (line != SAVED_READINGS || !joins_frame(reader)))
			return 1;
		reader->pending = SAVED_NOTHING;
		result = take_line(reader, line);
		if (result < 0)
			return result;
	}
}

static int read_frame(struct hwt_reader *reader)
{
	int is_held;

	if (runs_take_held(reader))
		return finish_frame(reader);
	do {
		const int result = gather_frame(reader);

		if (result <= 0)
			return result;
		reader->frame.findings =
			(struct findings){ reader->findings.items, reader->findings.count };
		reader->findings.count = 0;
		if (findings_copy(&reader->frame.findings, &reader->texts.arena))
			return -ENOMEM;
		frame_find_split(&reader->frame);
		is_held = runs_hold_frame(reader);
	} while (is_held > 0 && !runs_take_held(reader));
	return is_held < 0 ? is_held : finish_frame(reader);
}

int hwt_reader_next(struct hwt_reader *reader, const struct hwt_frame **frame)
{
	/* A child shares the file's offset, so its reads would take lines from the parent. */
	int result = fork_check(reader->generation, "reader");

	if (result)
		return result;
	if (reader->failure)
		return error_set(-reader->failure, "%s cannot be read after a failure; close it",
				 reader->input.name);
	if (reader->was_returned)
		reader->frame.readings.count = 0;
	reader->was_returned = false;
	result = read_frame(reader);
	if (result > 0)
		*frame = &reader->frame;
	else if (result == -EBADMSG)
		reader->damaged_lines++;
	else if (result != -EINTR && result != -EAGAIN)
		reader->failure = result;
	return result;
}

int hwt_reader_get_info(const struct hwt_reader *reader, struct hwt_reader_info *info)
{
	const struct hwt_reader_info all = { .name = reader->input.name,
					     .meta = &reader->meta,
					     .measurement = reader->measurement,
					     .is_stream = reader->frame_span.is_stream };

	return options_fill(info, &all, sizeof(all));
}

void hwt_reader_close(struct hwt_reader *reader)
{
	if (!reader)
		return;
	text_input_close(&reader->input);
	strmap_free(&reader->texts);
	cells_free(&reader->cells);
	vec_free(&reader->argv);
	vec_free(&reader->frame.readings);
	vec_for_each(held, &reader->held)
		vec_free(&held->frame.readings);
	vec_free(&reader->held);
	vec_free(&reader->readings);
	vec_free(&reader->findings);
	vec_free(&reader->members);
	vec_free(&reader->header.names);
	vec_free(&reader->header.fields);
	vec_free(&reader->metric_columns);
	text_free(&reader->hyperfine.text);
	vec_free(&reader->hyperfine.runs);
	idmap_free(&reader->runs);
	idmap_free(&reader->repeats);
	idmap_free(&reader->indices);
	free(reader);
}
