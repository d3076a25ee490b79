/* SPDX-License-Identifier: MIT */
/* Files of rows: users' tables, and results that were saved. */
#include <math.h>

#include "fuzz.h"
#include "input/saved_file.h"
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
	vec_for_each(reading, &frame->readings) {
		double value;
		double low;
		double high;

		CHECK(reading->name && reading->unit && hwt_status_name(reading->status));
		CHECK(hwt_reading_value(reading, &value) || isfinite(value));
		CHECK(hwt_reading_bounds(reading, &low, &high) ||
		      (isfinite(low) && isfinite(high)));
		touch(reading->name);
		touch(reading->reason);
	}
}

void fuzz_saved(const struct input *input)
{
	struct pool pool = { 0 };
	struct saved_file file;
	int item;

	CHECK(!saved_open(&file, write_file("saved", input->bytes, input->size), &pool));
	for (size_t calls = 0; (item = saved_next(&file)) != SAVED_END; calls++) {
		CHECK(calls <= input->size + 1);
		if (!accepted(item) && item != -EBADMSG)
			break;
		if (item == SAVED_FRAME)
			check_frame(&file.frame);
	}
	saved_close(&file);
	pool_free(&pool);
}
