/* SPDX-License-Identifier: MIT */
#include "format/record.h"

#include <string.h>
#include <sys/utsname.h>
#include <time.h>

#include "base/number.h"
#include "machine/machine.h"

static const char *const names[RECORD_FIELD_COUNT] = {
	[RECORD_TIME] = "time",
	[RECORD_ELAPSED] = "elapsed",
	[RECORD_UNIX_TIME] = "unix_time",
	[RECORD_SPAN] = "span",
	[RECORD_INDEX] = "index",
	[RECORD_NAME] = "name",
	[RECORD_VALUE] = "value",
	[RECORD_UNIT] = "unit",
	[RECORD_STATUS] = "status",
	[RECORD_REASON] = "reason",
	[RECORD_SOURCE] = "source",
	[RECORD_RAW] = "raw",
	[RECORD_ENABLED] = "enabled_ns",
	[RECORD_RUNNING] = "running_ns",
	[RECORD_RATE] = "rate",
	[RECORD_RUNS] = "runs",
	[RECORD_STDDEV] = "stddev",
	[RECORD_LOW] = "low",
	[RECORD_HIGH] = "high",
	[RECORD_DERIVED] = "derived",
	[RECORD_DERIVED_UNIT] = "derived_unit",
	[RECORD_REMARK] = "remark",
	[RECORD_RUN] = "run",
	[RECORD_KIND] = "kind",
	[RECORD_ROLE] = "role",
	[RECORD_START] = "start",
	[RECORD_REMARK_CODES] = "remark_codes",
	[RECORD_TEXT] = "text",
	[RECORD_PARENT] = "parent",
	[RECORD_DEPTH] = "depth",
	[RECORD_ABOVE_THRESHOLD] = "above_threshold",
};

struct listing record_describe(struct listing_column columns[RECORD_FIELD_COUNT])
{
	for (size_t i = 0; i < RECORD_FIELD_COUNT; i++)
		columns[i] = (struct listing_column){ .name = names[i] };
	for (size_t i = 0; i < LABEL_COUNT; i++)
		columns[record_label_field((enum hwt_label)i)] =
			(struct listing_column){ .name = hwt_label_name((enum hwt_label)i) };
	return (struct listing){ .record = "reading",
				 .columns = columns,
				 .column_count = RECORD_FIELD_COUNT };
}

static void fill_value(struct field *row, const struct hwt_record *record)
{
	row[RECORD_VALUE] =
		record->is_whole ? field_whole(record->whole) : field_number(record->value);
	row[RECORD_RATE] = field_ratio(record->rate);
	row[RECORD_STDDEV] = field_ratio(record->stddev);
	if (!isnan(record->low) || !isnan(record->high)) {
		row[RECORD_LOW] = field_number(record->low);
		row[RECORD_HIGH] = field_number(record->high);
	}
	row[RECORD_DERIVED] = field_ratio(record->derived);
	row[RECORD_DERIVED_UNIT] = field_text(record->derived_unit);
}

static void fill_labels(struct field *row, const struct labels *labels)
{
	for (size_t i = 0; labels->present >> i; i++) {
		enum hwt_label label = (enum hwt_label)i;

		if (labels_have(labels, label))
			row[record_label_field(label)] =
				label_is_text(label) ? field_text(labels->values[i].text)
						     : field_signed(labels->values[i].number);
	}
}

void record_fill(struct field row[RECORD_FIELD_COUNT], const struct hwt_frame *frame,
		 const struct hwt_reading *reading, bool in_stream)
{
	struct hwt_record record;

	frame_fill_record(frame, reading, &record);
	memset(row, 0, RECORD_FIELD_COUNT * sizeof(*row));

	row[RECORD_TIME] = field_seconds(frame->time_ns);
	row[RECORD_ELAPSED] = field_seconds(record.elapsed_ns);
	/* A frame from one of perf's files may lack these times. */
	if (!record.elapsed_ns && reading_has_value(reading))
		row[RECORD_ELAPSED].type = FIELD_NULL;
	if (in_stream && frame->unix_ns)
		row[RECORD_UNIX_TIME] = field_seconds(frame->unix_ns);
	else if (in_stream)
		row[RECORD_SPAN] = field_text("interval");
	/* A script that adds up a stream must be able to leave out its totals. */
	if (in_stream && frame->span == HWT_SPAN_TOTAL)
		row[RECORD_SPAN] = field_text("total");
	row[RECORD_START] = field_seconds(frame->start_ns);
	if (frame->run)
		row[RECORD_RUN] = field_whole(frame->run);

	row[RECORD_INDEX] = field_whole(reading->index);
	row[RECORD_NAME] = field_text(reading->name);
	row[RECORD_UNIT] = field_text(reading->unit);
	row[RECORD_KIND] = field_text(reading_kind_name(reading->kind));
	row[RECORD_ROLE] = field_text(record.role);
	row[RECORD_STATUS] = field_text(hwt_status_name(reading->status));
	row[RECORD_REASON] = field_text(reading->reason);
	row[RECORD_SOURCE] = field_text(reading->source);
	if (reading->has_count) {
		row[RECORD_RAW] = field_whole(reading->count.raw);
		row[RECORD_ENABLED] = field_whole(reading->count.enabled_ns);
		row[RECORD_RUNNING] = field_whole(reading->count.running_ns);
	}
	if (frame->runs || reading->runs)
		row[RECORD_RUNS] = field_whole(reading->runs);
	row[RECORD_PARENT] = field_text(record.parent);
	if (record.depth)
		row[RECORD_DEPTH] = field_whole(record.depth);
	if (record.above_threshold)
		row[RECORD_ABOVE_THRESHOLD] = field_boolean(record.above_threshold > 0);

	fill_value(row, &record);
	fill_labels(row, &reading->labels);
}

void record_fill_finding(struct field row[RECORD_FIELD_COUNT], const struct hwt_frame *frame,
			 const struct finding *finding)
{
	memset(row, 0, RECORD_FIELD_COUNT * sizeof(*row));
	row[RECORD_TIME] = field_seconds(frame->time_ns);
	row[RECORD_NAME] = field_text(finding->name);
	row[RECORD_TEXT] = field_text(finding->text);
	fill_labels(row, &finding->labels);
}

int record_join_remarks(struct write_buffer *buffer, const struct hwt_frame *frame)
{
	text_truncate(&buffer->remarks, 0);
	text_truncate(&buffer->remark_codes, 0);
	vec_for_each(remark, &frame->remarks) {
		if (remark != frame->remarks.items) {
			text_add_char(&buffer->remarks, '\n');
			text_add_char(&buffer->remark_codes, ',');
		}
		/* Readers pair each line with a code. */
		for (const char *at = remark->text; *at; at++)
			text_add_char(&buffer->remarks, (char)(*at == '\n' ? ' ' : *at));
		text_add(&buffer->remark_codes, remark->code);
	}
	return text_check(&buffer->remarks) ?: text_check(&buffer->remark_codes);
}

void record_fill_all(struct field row[RECORD_FIELD_COUNT], const struct write_buffer *buffer,
		     const struct hwt_frame *frame, const struct hwt_reading *reading)
{
	record_fill(row, frame, reading, buffer_has_flag(buffer, HWT_WRITER_STREAM));
	if (frame->remarks.count) {
		row[RECORD_REMARK] = field_text(text_string(&buffer->remarks));
		row[RECORD_REMARK_CODES] = field_text(text_string(&buffer->remark_codes));
	}
}

/* Replaces *@text, or @fallback if that is NULL, with a copy. */
static int keep_text(const char **text, const char *fallback, struct arena *arena)
{
	return arena_copy(arena, *text ?: fallback, text);
}

static int keep_argv(struct hwt_meta *meta, struct arena *arena)
{
	const char **argv;
	size_t count = 0;
	int err = 0;

	if (!meta->argv)
		return 0;
	while (meta->argv[count])
		count++;
	argv = arena_alloc(arena, (count + 1) * sizeof(*argv));
	if (!argv)
		return -ENOMEM;
	for (size_t i = 0; !err && i < count; i++)
		err = keep_text(&argv[i], meta->argv[i], arena);
	meta->argv = argv;
	return err;
}

static int keep_cpu_model(struct hwt_meta *meta, const char *procfs, struct arena *arena)
{
	struct machine machine;
	int err;

	if (meta->cpu_model || !procfs)
		return keep_text(&meta->cpu_model, NULL, arena);
	err = machine_init(&machine, NULL, strcmp(procfs, "/proc") ? procfs : NULL);
	if (err)
		return err;
	err = keep_text(&meta->cpu_model, machine_cpu_model(&machine), arena);
	machine_release(&machine);
	return err;
}

int meta_complete(struct hwt_meta *meta, const char *procfs, struct arena *arena)
{
	const bool is_live = !(meta->flags & HWT_META_SAVED);
	struct utsname system;
	struct timespec now;

	if (is_live && uname(&system))
		return error_from_errno("cannot get the host's name");
	if (is_live && !meta->started_unix_ns && !clock_gettime(CLOCK_REALTIME, &now))
		meta->started_unix_ns =
			(uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
	if (keep_text(&meta->command, "library", arena) || keep_text(&meta->subject, NULL, arena) ||
	    keep_text(&meta->host, is_live ? system.nodename : NULL, arena) ||
	    keep_text(&meta->kernel, is_live ? system.release : NULL, arena) ||
	    keep_argv(meta, arena))
		return -ENOMEM;
	return keep_cpu_model(meta, is_live ? procfs : NULL, arena);
}

void meta_add_started(struct write_buffer *buffer)
{
	time_t seconds = (time_t)(buffer->meta.started_unix_ns / NS_PER_SECOND);
	char date[32];

	/* ctime_r() is English in every locale, and ends with a newline. */
	if (buffer->options.path && seconds && ctime_r(&seconds, date))
		text_printf(&buffer->text, "# started on %s\n", date);
}

static struct field parse_field(const struct hwt_saved_field *field, bool for_people)
{
	uint64_t whole;
	double number;

	if (!field->value)
		return (struct field){ .type = FIELD_NULL };
	if (field->is_text)
		return field_text(field->value);
	if (!strcmp(field->value, "true") || !strcmp(field->value, "false"))
		return field_boolean(*field->value == 't');
	if (!number_parse_u64(field->value, 10, &whole))
		return field_whole(whole);
	if (number_parse_double(field->value, &number))
		return field_text(field->value);
	/* A table shows a ratio to three decimals. */
	if (for_people && number > 0.01 && number < 1e9)
		number = (double)(uint64_t)(number * 1000 + 0.5) / 1000;
	return field_number(number);
}

/* The formats write the names of types and of fields without escapes. */
static bool is_word(const char *name)
{
	return *name && !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_")];
}

/* Returns 0 for a field that hwtally cannot have written, which is left out. */
static int find_column(struct saved_records *records, const char *name)
{
	static const char *const in_table[] = { "name",	 "benchmark", "verdict",
						"ratio", "low",	      "high" };
	struct listing_column *columns = records->columns;
	int at = 1;

	if (!is_word(name) || !strcmp(name, "record"))
		return 0;
	for (; at < SAVED_RECORD_COLUMNS && columns[at].name; at++) {
		if (!strcmp(columns[at].name, name))
			return at;
	}
	if (at == SAVED_RECORD_COLUMNS)
		return error_set(E2BIG,
				 "the records have more than %d different fields; report the files "
				 "one at a time",
				 SAVED_RECORD_COLUMNS - 1);
	columns[at].name = arena_strdup(&records->listing.texts, name);
	for (size_t i = 0; i < ARRAY_SIZE(in_table); i++) {
		if (!strcmp(name, in_table[i]))
			columns[at].heading = in_table[i];
	}
	return columns[at].name ? at : -ENOMEM;
}

int saved_records_add(struct saved_records *records, const char *type,
		      const struct hwt_saved_field *fields, size_t count, bool for_people)
{
	struct field row[SAVED_RECORD_COLUMNS] = { field_text(type) };

	if (!is_word(type))
		return error_set(EINVAL, "a record's type must be one word, such as 'verdict'");
	if (!records->columns)
		records->columns = arena_alloc(&records->listing.texts,
					       SAVED_RECORD_COLUMNS * sizeof(*records->columns));
	if (!records->columns)
		return -ENOMEM;
	records->listing.columns = records->columns;
	records->listing.column_count = SAVED_RECORD_COLUMNS;
	for (size_t i = 0; i < count; i++) {
		const int at = find_column(records, fields[i].name);

		if (at < 0)
			return at;
		if (at)
			row[at] = parse_field(&fields[i], for_people);
	}
	return listing_add(&records->listing, row);
}

bool saved_records_next(const struct saved_records *records, size_t *next, struct listing *listing)
{
	const struct listing *all = &records->listing;
	const size_t first = *next;

	if (first == all->fields.count)
		return false;
	*listing = *all;
	listing->record = all->fields.items[first].text;
	while (*next < all->fields.count && !strcmp(all->fields.items[*next].text, listing->record))
		*next += SAVED_RECORD_COLUMNS;
	listing->fields.items += first;
	listing->fields.count = *next - first;
	return true;
}
