/* SPDX-License-Identifier: MIT */
#include "format/record.h"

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
	for (size_t i = 0; i < RECORD_FIELD_COUNT; i++)
		row[i] = field_absent();

	row[RECORD_TIME] = field_seconds(frame->time_ns);
	row[RECORD_ELAPSED] = field_seconds(record.elapsed_ns);
	/* What was read from perf's files may lack these times. */
	if (!record.elapsed_ns && reading_has_value(reading))
		row[RECORD_ELAPSED].type = FIELD_NULL;
	if (in_stream && frame->unix_ns)
		row[RECORD_UNIX_TIME] = field_seconds(frame->unix_ns);
	else if (in_stream)
		row[RECORD_SPAN] = field_text("interval");
	/* Whoever adds up a stream must be able to leave out its totals. */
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

	fill_value(row, &record);
	fill_labels(row, &reading->labels);
}

void record_join_remarks(struct record_remarks *remarks, const struct hwt_frame *frame)
{
	text_truncate(&remarks->texts, 0);
	text_truncate(&remarks->codes, 0);
	vec_for_each(remark, &frame->remarks) {
		if (remark != frame->remarks.items) {
			text_add_char(&remarks->texts, '\n');
			text_add_char(&remarks->codes, ',');
		}
		/* Readers pair each line with a code. */
		for (const char *at = remark->text; *at; at++)
			text_add_char(&remarks->texts, (char)(*at == '\n' ? ' ' : *at));
		text_add(&remarks->codes, remark->code);
	}
}

void record_fill_remarks(struct field row[RECORD_FIELD_COUNT], const struct record_remarks *remarks)
{
	if (!remarks->codes.length)
		return;
	row[RECORD_REMARK] = field_text(text_string(&remarks->texts));
	row[RECORD_REMARK_CODES] = field_text(text_string(&remarks->codes));
}

int record_check_remarks(const struct record_remarks *remarks)
{
	return text_check(&remarks->texts) ?: text_check(&remarks->codes);
}

void record_free_remarks(void *remarks)
{
	text_free(&((struct record_remarks *)remarks)->texts);
	text_free(&((struct record_remarks *)remarks)->codes);
}
