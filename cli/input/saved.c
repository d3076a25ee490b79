/* SPDX-License-Identifier: MIT */
#include "input/saved.h"

#include <string.h>

#include "base/line_reader.h"
#include "base/number.h"
#include "input/json.h"

/* A record on its way to being a reading. The first fault sticks. */
struct record {
	const struct json_object *object;
	struct arena *arena;
	int err;
};

static void blame(struct record *record, const char *field)
{
	if (!record->err)
		record->err =
			error_set(EINVAL, "the reading's \"%s\" is missing or malformed", field);
}

/* NULL if it is absent. */
static const char *get_text(struct record *record, const char *field)
{
	const char *text = json_text(record->object, field);
	const char *copy = text ? arena_strdup(record->arena, text) : NULL;

	if (text && !copy)
		record->err = -ENOMEM;
	return copy;
}

/* These return whether the field is there. */
static bool get_whole(struct record *record, const char *field, uint64_t *value)
{
	const char *text = json_text(record->object, field);

	if (text && number_parse_u64(text, 10, value))
		blame(record, field);
	return text;
}

static bool get_number(struct record *record, const char *field, double *value)
{
	const char *text = json_text(record->object, field);

	if (text && number_parse_double(text, value))
		blame(record, field);
	return text;
}

static uint64_t get_seconds_as_ns(struct record *record, const char *field)
{
	double seconds = 0;

	get_number(record, field, &seconds);
	if (seconds >= 0 && seconds < (double)(UINT64_MAX / NS_PER_SECOND))
		return (uint64_t)(seconds * (double)NS_PER_SECOND + 0.5);
	blame(record, field);
	return 0;
}

static enum hwt_status get_status(struct record *record)
{
	const char *text = json_text(record->object, "status");

	for (enum hwt_status status = 0; text && hwt_status_name(status); status++) {
		if (!strcmp(text, hwt_status_name(status)))
			return status;
	}
	blame(record, "status");
	return HWT_STATUS_NOT_COUNTED;
}

static void get_value(struct record *record, struct hwt_reading *reading)
{
	const char *text = json_text(record->object, "value");
	uint64_t whole;
	double number;

	if (text && !number_parse_u64(text, 10, &whole))
		reading_set_whole(reading, whole);
	else if (text && !number_parse_double(text, &number))
		reading_set_value(reading, number);
	else
		blame(record, "value");
	reading->is_snapshot = !json_text(record->object, "rate");
	reading->has_bounds = get_number(record, "low", &reading->low) &&
			      get_number(record, "high", &reading->high);
	if (get_number(record, "derived", &reading->derived.value))
		reading->derived.unit = get_text(record, "derived_unit");
}

static void get_labels(struct record *record, struct labels *labels)
{
	for (enum hwt_label label = 0; label < (enum hwt_label)LABEL_COUNT; label++) {
		uint64_t number = 0;

		if (label_is_text(label))
			labels_set_text(labels, label, get_text(record, label_name(label)));
		else if (get_whole(record, label_name(label), &number))
			labels_set_number(labels, label, (int64_t)number);
	}
}

/* Records do not say what an event measures, but the table's units depend on this much of it. */
static void infer_role(struct hwt_reading *reading)
{
	const char *unit = reading->derived.unit ? reading->derived.unit : "";

	if (reading->source && !strcmp(reading->source, "metric"))
		reading->role = ROLE_METRIC;
	else if (!strcmp(unit, "CPUs utilized"))
		reading->role = ROLE_CLOCK;
	reading->derived.is_percent = strstr(unit, "of all ") || strstr(unit, " idle");
}

static void add_remark(struct saved *saved, const char *remark)
{
	if (!remark || strstr(text_string(&saved->remarks), remark))
		return;
	text_printf(&saved->remarks, "%s%s", saved->remarks.length ? "; " : "", remark);
	saved->frame.remark = text_string(&saved->remarks);
}

static int add_reading(struct saved *saved, const struct json_object *object)
{
	struct record record = { object, &saved->arena, 0 };
	struct hwt_reading reading = { .name = get_text(&record, "name") };
	const uint64_t time_ns = get_seconds_as_ns(&record, "time");
	struct hwt_frame *frame = &saved->frame;
	uint64_t index = 0;

	reading.unit = get_text(&record, "unit");
	if (!reading.name || !reading.unit)
		blame(&record, reading.name ? "unit" : "name");
	reading.status = get_status(&record);
	reading.reason = get_text(&record, "reason");
	reading.source = get_text(&record, "source");
	reading.elapsed_ns = get_seconds_as_ns(&record, "elapsed");
	get_whole(&record, "index", &index);
	reading.index = index;
	reading.has_count = get_whole(&record, "raw", &reading.count.raw);
	get_whole(&record, "enabled_ns", &reading.count.enabled_ns);
	get_whole(&record, "running_ns", &reading.count.running_ns);
	if (reading_has_value(&reading))
		get_value(&record, &reading);
	get_labels(&record, &reading.labels);
	infer_role(&reading);
	if (record.err)
		return record.err;

	if (time_ns > frame->time_ns)
		frame->time_ns = frame->elapsed.ns = time_ns;
	add_remark(saved, json_text(object, "remark"));
	return text_check(&saved->remarks) ? -ENOMEM : vec_push(&frame->readings, reading);
}

static int add_line(struct saved *saved, const char *line)
{
	struct json_object *object;
	const char *kind;
	int err = json_read_line(line, &object);

	if (err)
		return err;
	kind = json_text(object, "record");
	if (!kind)
		err = error_set(EINVAL,
				"this is no record of hwtally's, since it has no \"record\"");
	else if (!strcmp(kind, "reading"))
		err = add_reading(saved, object);
	json_free(object);
	return err;
}

int saved_read(struct saved *saved, const char *path)
{
	struct line_reader reader = { .stream = fopen(path, "re"), .name = path };
	const char *line;
	int result;

	if (!reader.stream)
		return error_from_errno("cannot read '%s'", path);
	while ((result = line_reader_next_content(&reader, &line)) > 0) {
		result = add_line(saved, line);
		if (result) {
			result = line_reader_blame(&reader, result);
			break;
		}
	}
	line_reader_release(&reader);
	fclose(reader.stream);
	return result;
}

void saved_free(struct saved *saved)
{
	vec_free(&saved->frame.readings);
	text_free(&saved->remarks);
	arena_free(&saved->arena);
}
