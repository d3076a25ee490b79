/* SPDX-License-Identifier: MIT */
/* Finds each line's format, and gathers the readings of one moment into a frame. */
#include <string.h>
#include <time.h>

#include "base/match.h"
#include "input/saved_line.h"

#define PERF_STARTED "# started on "

enum {
	MOST_STRANGE_LINES = 1000
};

int saved_open(struct saved_file *file, const char *path, struct pool *pool)
{
	const bool is_input = !strcmp(path, "-");

	*file = (struct saved_file){
		.name = is_input ? "standard input" : path,
		.pool = pool,
		.natures = IDMAP_OF(struct nature),
		.perf = { .seen = IDMAP_OF(size_t), .indices = IDMAP_OF(size_t) },
	};
	record_describe(file->columns);
	file->reader.name = file->name;
	file->reader.stream = is_input ? stdin : fopen(path, "re");
	return file->reader.stream ? 0 : error_from_errno("cannot read '%s'", path);
}

char *saved_copy_line(struct saved_file *file, size_t skip)
{
	const struct text *line = &file->reader.line;

	text_truncate(&file->line, 0);
	text_add_bytes(&file->line, text_string(line) + skip, line->length - skip + 1);
	return text_check(&file->line) ? NULL : file->line.bytes;
}

static int read_object(struct saved_file *file, struct saved_row *row, bool *is_perf)
{
	char *copy = saved_copy_line(file, 0);
	const int err = copy ? split_object(copy, &file->members) : -ENOMEM;

	if (err == -ENOMEM)
		return err;
	*is_perf = !member_text(&file->members, "record") &&
		   (member_text(&file->members, "pcnt-running") ||
		    member_text(&file->members, "metric-value"));
	/* perf leaves an object open if it has no comment for the event. */
	if (*is_perf)
		return saved_read_perf_members(file, row);
	file->is_recognised |= member_text(&file->members, "record") != NULL;
	return err ? err : saved_read_members(file, row);
}

static int read_line(struct saved_file *file, struct saved_row *row, bool *is_perf)
{
	const char *line = text_string(&file->reader.line);
	int result;

	file->members.count = 0;
	if (match_has_prefix(line, PERF_STARTED))
		return LINE_START;
	if (!line[strspn(line, " \t,;|\"\x1a")] || *line == '#' || match_has_prefix(line, "sep="))
		return LINE_NOTHING;
	if (line[strspn(line, " \t")] == '{')
		return read_object(file, row, is_perf);
	result = saved_read_header(file);
	if (result)
		return result < 0 ? result : LINE_START;
	if (*file->header.separator)
		return saved_read_csv(file, row);
	if (file->meta.command)
		return error_set(EBADMSG, "the line is not a JSON object");
	*is_perf = true;
	return saved_read_perf_cells(file, row);
}

static int start_measurement(struct saved_file *file)
{
	const char *line = text_string(&file->reader.line);
	struct tm date = { .tm_isdst = -1 };
	const int err = saved_take_meta(file);

	file->meta.number++;
	file->perf.time_ns = 0;
	if (!match_has_prefix(line, PERF_STARTED))
		return err;
	file->perf.separator[0] = file->header.separator[0] = '\0';
	if (strptime(line + strlen(PERF_STARTED), "%a %b %d %T %Y", &date) && mktime(&date) > 0)
		file->meta.started_unix_ns = (uint64_t)mktime(&date) * NS_PER_SECOND;
	return err;
}

static bool joins_frame(const struct saved_file *file, const struct saved_row *row)
{
	const struct saved_row *first = &file->first;
	const struct labels *a = &first->reading.labels;
	const struct labels *b = &row->reading.labels;
	const label_set origin = HWT_BY(HWT_LABEL_HOST) | HWT_BY(HWT_LABEL_RANK);

	if (row->time_ns != first->time_ns || row->unix_ns != first->unix_ns ||
	    row->span != first->span || row->remark != first->remark)
		return false;
	/* A statistic's rank is that of its extreme. */
	return (a->present | b->present) & HWT_BY(HWT_LABEL_STATISTIC) ||
	       !labels_compare(a, b, origin & a->present & b->present);
}

static int add_row(struct saved_file *file, struct saved_row *row, bool is_perf)
{
	struct hwt_frame *frame = &file->frame;
	int err = is_perf ? saved_place_perf_row(file, row) : 0;

	if (frame->readings.count == SAVED_MOST_READINGS)
		return error_set(E2BIG, "one moment has over %d readings; split the file",
				 SAVED_MOST_READINGS);
	if (!err)
		err = saved_infer(file, &row->reading);
	if (!frame->readings.count) {
		file->first = *row;
		file->in_stream = row->in_stream;
		*frame = (struct hwt_frame){ .span = row->span,
					     .time_ns = row->time_ns,
					     .unix_ns = row->unix_ns,
					     .readings = frame->readings };
		remarks_add(&frame->remarks, "other", row->remark);
	}
	if (row->reading.elapsed_ns > frame->elapsed.ns)
		frame->elapsed.ns = row->reading.elapsed_ns;
	if (row->reading.runs > frame->runs)
		frame->runs = row->reading.runs;
	return err ? err : vec_push(&frame->readings, row->reading);
}

label_set saved_split(const struct hwt_frame *frame)
{
	label_set split = 0;

	vec_for_each(reading, &frame->readings)
		split |= reading->role == ROLE_SENSOR ? 0 : reading->labels.present;
	return split & HWT_BY(HWT_LABEL_REGION) ? HWT_BY(HWT_LABEL_REGION) : split;
}

static int give_frame(struct saved_file *file)
{
	struct hwt_frame *frame = &file->frame;

	vec_for_each(reading, &frame->readings) {
		if (reading->elapsed_ns == frame->elapsed.ns)
			reading->elapsed_ns = 0;
	}
	if (!frame->time_ns)
		frame->time_ns = frame->elapsed.ns;
	if (!frame->unix_ns && file->meta.started_unix_ns && !file->in_stream)
		frame->unix_ns = file->meta.started_unix_ns + frame->time_ns;
	frame->split = saved_split(frame);
	file->is_frame_given = true;
	return SAVED_FRAME;
}

static int finish(struct saved_file *file)
{
	const size_t count = file->strange_count;

	if (file->frame.readings.count)
		return give_frame(file);
	if (!file->is_recognised)
		return error_set(ENODATA,
				 "%s %s; give it what --format jsonl or csv, or perf stat "
				 "-x or -j, wrote",
				 file->name,
				 count ? "is in no known format, or lacks its header" : "is empty");
	file->strange_count = 0;
	if (!count)
		return SAVED_END;
	return error_set(EBADMSG, "%s:%zu: %zu %s before the first record", file->name,
			 file->strange_line, count,
			 count == 1 ? "unknown line stands" : "unknown lines stand");
}

/* Returns 0 to go on with the next line. */
static int take_line(struct saved_file *file)
{
	struct saved_row row = { 0 };
	bool is_perf = false;
	const int kind = read_line(file, &row, &is_perf);

	if (file->pool->failed)
		return error_no_memory();
	if (kind <= LINE_NOTHING)
		return kind;
	file->is_recognised = true;
	if (file->frame.readings.count && (kind != LINE_READING || !joins_frame(file, &row))) {
		file->is_line_due = true;
		return give_frame(file);
	}
	if (kind == LINE_RECORD)
		return SAVED_RECORD;
	return kind == LINE_START ? start_measurement(file) : add_row(file, &row, is_perf);
}

int saved_next(struct saved_file *file)
{
	if (file->is_frame_given)
		file->frame.readings.count = 0;
	file->is_frame_given = false;
	while (file->is_recognised || file->strange_count < MOST_STRANGE_LINES) {
		int result = file->is_line_due ? 1 : line_reader_next(&file->reader);

		file->is_line_due = false;
		if (!result)
			break;
		if (result > 0) {
			result = take_line(file);
			if (result < 0)
				result = line_reader_blame(&file->reader, result);
		} else if (!file->is_recognised && file->reader.number == 1) {
			/* The reader's message tells UTF-16 and other binary files. */
			return result == -EBADMSG ? -ENODATA : result;
		}
		if (result == -EBADMSG && !file->is_recognised) {
			if (!file->strange_count++)
				file->strange_line = file->reader.number;
		} else if (result) {
			return result;
		}
	}
	return finish(file);
}

void saved_close(struct saved_file *file)
{
	if (file->reader.stream && file->reader.stream != stdin)
		fclose(file->reader.stream);
	line_reader_release(&file->reader);
	text_free(&file->line);
	vec_free(&file->meta.argv);
	vec_free(&file->frame.readings);
	vec_free(&file->members);
	vec_free(&file->cells);
	vec_free(&file->header.names);
	vec_free(&file->header.fields);
	idmap_free(&file->perf.seen);
	idmap_free(&file->perf.indices);
	idmap_free(&file->natures);
}
