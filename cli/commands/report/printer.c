/* SPDX-License-Identifier: MIT */
#include "commands/report/printer.h"

#include <string.h>

#include "commands/report/rank_table.h"
#include "commands/report/settings.h"
#include "format/perf_style.h"
#include "format/table_regions.h"
#include "frame/pivot.h"
#include "input/numeral.h"

int printer_open(struct printer *printer, const struct output_options *options,
		 const struct saved_meta *meta, const char *subject)
{
	vec_for_each(word, &meta->argv) {
		if (vec_push(&printer->argv, *word))
			return -ENOMEM;
	}
	if (vec_push(&printer->argv, NULL))
		return -ENOMEM;
	printer->options = *options;
	printer->meta = (struct output_meta){
		.command = meta->command ? meta->command : "report",
		.subject = subject,
		.argv = printer->argv.items,
		.host = meta->host,
		.kernel = meta->kernel,
		.cpu_model = meta->cpu_model,
		.started_unix_ns = meta->started_unix_ns,
	};
	printer->verdicts = (struct listing){ .record = "verdict",
					      .columns = printer->columns,
					      .column_count = VERDICT_MOST_FIELDS };
	return output_open(options, &printer->output);
}

/* Not before there is something to print, so that a failure leaves the file alone. */
static int begin(struct printer *printer)
{
	if (printer->has_begun)
		return 0;
	printer->has_begun = true;
	return output_begin(printer->output, &printer->meta);
}

/* "cycles [host a1, rank 3]" */
static int add_to_name(struct printer *printer, struct hwt_reading *reading, label_set which)
{
	struct text *name = &printer->name;

	if (!(reading->labels.present & which))
		return 0;
	text_truncate(name, 0);
	text_printf(name, "%s [", reading->name);
	rank_table_add_labels(name, &reading->labels, which);
	text_add_char(name, ']');
	reading->name = pool_keep(printer->pool, text_string(name));
	return text_check(name);
}

/* The labels that the table of counts shows by itself. */
static label_set shown_labels(const struct hwt_frame *frame, const struct hwt_reading *reading)
{
	const label_set tasks = BY(PID) | BY(TID) | BY(COMM) | BY(STATE);
	const label_set topology = BY(CPU) | BY(CORE) | BY(DIE) | BY(PACKAGE) | BY(NODE);
	const struct place *place = place_of(frame->split);
	label_set shown = BY(PMU) | BY(CGROUP) | BY(LEVEL) | BY(STATE);

	if (reading->role == ROLE_SENSOR)
		return ~(label_set)0;
	if (place && (place->label == HWT_LABEL_REGION || HWT_BY(place->label) & tasks))
		return shown | tasks | BY(REGION);
	return shown | topology;
}

static int print_part(struct printer *printer, struct hwt_frame *frame, label_set told)
{
	if (frame->split & BY(REGION))
		region_table_prune(frame);
	vec_for_each(reading, &frame->readings) {
		/* A benchmark's cost is a fraction, which the table would round like a count. */
		if (!reading_is_cumulative(reading) && !reading->is_whole && !*reading->unit)
			reading->role = ROLE_METRIC;
		if (add_to_name(printer, reading, ~(told | shown_labels(frame, reading))))
			return -ENOMEM;
	}
	return output_frame(printer->output, frame);
}

/* Tables of threads and of sensors are of one machine, so each origin gets its own. */
static int print_by_origin(struct printer *printer, struct hwt_frame *frame)
{
	struct hwt_frame *part = &printer->part;
	int err = 0;

	while (!err && frame->readings.count) {
		const struct labels origin = frame->readings.items[0].labels;
		struct hwt_frame fresh = *frame;
		size_t left = 0;

		fresh.readings = part->readings;
		*part = fresh;
		part->readings.count = 0;
		vec_for_each(reading, &frame->readings) {
			if (labels_compare(&reading->labels, &origin, BY_ORIGIN))
				frame->readings.items[left++] = *reading;
			else if (vec_push(&part->readings, *reading))
				return -ENOMEM;
		}
		frame->readings.count = left;
		text_truncate(&printer->name, 0);
		rank_table_add_labels(&printer->name, &origin, BY_ORIGIN);
		if (printer->name.length)
			err = output_note(printer->output, text_string(&printer->name));
		if (!err)
			err = print_part(printer, part, BY_ORIGIN);
	}
	return err;
}

/* The writers expect sensors after the counts. */
static int put_sensors_last(struct printer *printer, struct hwt_frame *frame, bool *has_sensors)
{
	size_t kept = 0;

	printer->part.readings.count = 0;
	vec_for_each(reading, &frame->readings) {
		if (reading->role != ROLE_SENSOR)
			frame->readings.items[kept++] = *reading;
		else if (vec_push(&printer->part.readings, *reading))
			return -ENOMEM;
	}
	vec_for_each(reading, &printer->part.readings)
		frame->readings.items[kept++] = *reading;
	*has_sensors = printer->part.readings.count;
	return 0;
}

int printer_frame(struct printer *printer, struct hwt_frame *frame)
{
	bool has_sensors;
	int err;

	if (!frame->readings.count)
		return 0;
	printer->printed += frame->readings.count;
	vec_for_each(reading, &frame->readings)
		printer->missing += !reading_has_value(reading);
	frame->split = saved_split(frame);
	err = begin(printer);
	if (!err)
		err = put_sensors_last(printer, frame, &has_sensors);
	if (err)
		return err;
	if (printer->options.format != OUTPUT_TABLE)
		return output_frame(printer->output, frame);
	if (!printer->hidden && (has_sensors || frame_is_of_tasks(frame)))
		return print_by_origin(printer, frame);
	return print_part(printer, frame, printer->hidden);
}

int printer_statistics(struct printer *printer, struct hwt_frame *frame)
{
	int err;

	if (printer->options.format != OUTPUT_TABLE || !frame->readings.count)
		return printer_frame(printer, frame);
	printer->printed += frame->readings.count;
	err = begin(printer);
	return err ? err
		   : rank_table_print(printer->output, frame,
				      printer->options.stream ? NULL : printer->meta.subject);
}

/* CSV has no types, so there a field is a number if it reads as one. */
static struct field type_field(const struct member *member, char mark)
{
	struct hwt_reading number = { 0 };
	struct numeral numeral;

	if (!member->text)
		return (struct field){ .type = FIELD_NULL };
	if (member->is_quoted || !strcmp(member->name, "name"))
		return field_text(member->text);
	if (!strcmp(member->text, "true") || !strcmp(member->text, "false"))
		return field_boolean(*member->text == 't');
	if (!numeral_read(member->text, mark, &numeral) || !numeral_set_value(&numeral, &number))
		return field_text(member->text);
	return number.is_whole ? field_whole(number.whole) : field_number(number.value);
}

static const char *heading_of(const char *name)
{
	static const char *const shown[] = {
		"name", "benchmark", "verdict", "ratio", "low", "high"
	};

	for (size_t i = 0; i < ARRAY_SIZE(shown); i++) {
		if (!strcmp(name, shown[i]))
			return name;
	}
	return NULL;
}

int printer_keep_verdict(struct printer *printer, const member_vec *members, char mark)
{
	struct field row[VERDICT_MOST_FIELDS] = { 0 };

	vec_for_each(member, members) {
		const char *name = pool_keep(printer->pool, member->name);
		size_t at = 0;

		while (at < VERDICT_MOST_FIELDS && printer->columns[at].name &&
		       printer->columns[at].name != name)
			at++;
		if (at == VERDICT_MOST_FIELDS || member->items || !strcmp(name, "record"))
			continue;
		printer->columns[at] = (struct listing_column){ name, heading_of(name) };
		row[at] = type_field(member, mark);
		/* People read a ratio to three decimals. */
		if (printer->options.format == OUTPUT_TABLE && row[at].type == FIELD_NUMBER &&
		    row[at].number > 0.01 && row[at].number < 1e9)
			row[at].number = (double)(uint64_t)(row[at].number * 1000 + 0.5) / 1000;
	}
	printer->printed++;
	return listing_add(&printer->verdicts, row);
}

int printer_close(struct printer *printer, int err)
{
	int close_err;

	if (!err && printer->verdicts.fields.count) {
		err = begin(printer);
		if (!err)
			err = output_listing(printer->output, &printer->verdicts);
	}
	if (err)
		output_abandon(printer->output);
	close_err = output_close(printer->output);
	listing_free(&printer->verdicts);
	vec_free(&printer->argv);
	vec_free(&printer->part.readings);
	text_free(&printer->name);
	return err ? err : close_err;
}
