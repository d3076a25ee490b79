/* SPDX-License-Identifier: MIT */
/* Files of rows: users' tables, and results that were saved. */
#include <math.h>

#include "fuzz.h"
#include "input/saved.h"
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

void fuzz_saved(const struct input *input)
{
	struct saved saved = { 0 };

	accepted(saved_read(&saved, write_file("saved", input->bytes, input->size)));
	vec_for_each(reading, &saved.frame.readings) {
		double value;

		CHECK(reading->name && reading->unit && hwt_status_name(reading->status));
		CHECK(hwt_reading_value(reading, &value) || isfinite(value));
		touch(reading->name);
		touch(reading->reason);
	}
	saved_free(&saved);
}
