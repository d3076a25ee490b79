/* SPDX-License-Identifier: MIT */
/* Files of rows: users' tables, and results that were saved. */
#include <math.h>

#include "frame/frame.h"
#include "fuzz.h"
#include "input/table.h"

void fuzz_user_tables(const struct input *input)
{
	struct table table = { 0 };
	int result = table_open(&table, write_file("table.csv", input->bytes, input->size));

	for (size_t rows = 0; accepted(result) || (rows && result == -EBADMSG); rows++) {
		/* Even a bad row uses up some of the file. */
		CHECK(rows <= input->size);
		result = table_next(&table);
		if (!result)
			break;
		for (size_t i = 0; result > 0 && i < table.columns.count; i++)
			touch(table_cell(&table, table_column(&table, table.columns.items[i])));
	}
	table_close(&table);
}

static void check_frame(const struct hwt_frame *frame)
{
	CHECK(frame->readings.count);
	vec_for_each(remark, &frame->remarks) {
		touch(remark->code);
		touch(remark->text);
	}
	vec_for_each(reading, &frame->readings) {
		double value;
		double low;
		double high;

		CHECK(reading->name && reading->unit && hwt_status_name(reading->status));
		CHECK(hwt_reading_value(reading, &value) || isfinite(value));
		CHECK(hwt_reading_bounds(reading, &low, &high) ||
		      (isfinite(low) && isfinite(high)));
		CHECK(reading_kind_name(reading->kind));
		touch(labels_text(&reading->labels, HWT_LABEL_CACHE));
		touch(reading->name);
		touch(reading->reason);
	}
}

static int check_record(void *data UNUSED, const char *type, const struct hwt_saved_field *fields,
			size_t count)
{
	touch(type);
	for (size_t i = 0; i < count; i++) {
		touch(fields[i].name);
		touch(fields[i].value);
	}
	return 0;
}

void fuzz_saved(const struct input *input)
{
	const struct hwt_reader_options options = { .size = sizeof(options),
						    .record = check_record };
	const struct hwt_frame *frame;
	struct hwt_reader *reader;
	int result;

	CHECK(!hwt_reader_open(write_file("saved", input->bytes, input->size), &options, &reader));
	for (size_t calls = 0; (result = hwt_reader_next(reader, &frame)); calls++) {
		CHECK(calls <= input->size + 1);
		if (!accepted(result) && result != -EBADMSG)
			break;
		if (result > 0)
			check_frame(frame);
	}
	hwt_reader_close(reader);
}
