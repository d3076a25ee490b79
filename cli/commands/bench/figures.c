/* SPDX-License-Identifier: MIT */
#include "commands/bench/figures.h"

#include "format/listing.h"

enum column {
	BENCHMARK,
	NAME,
	VALUE,
	UNIT,
	LOW,
	HIGH,
	NOTE,
	COLUMN_COUNT,
};

static const struct listing_column columns[COLUMN_COUNT] = {
	[BENCHMARK] = { NULL, "benchmark" },
	[NAME] = { NULL, "event" },
	[VALUE] = { NULL, "value" },
	[UNIT] = { NULL, "" },
	[LOW] = { NULL, "low" },
	[HIGH] = { NULL, "high" },
	[NOTE] = { NULL, "" },
};

static struct field figure(bool is_known, double value)
{
	const double hundredths = fabs(value) < 1e15
					  ? (double)(int64_t)(value * 100 + copysign(0.5, value))
					  : value * 100;

	return is_known ? field_number(hundredths / 100) : field_absent();
}

static int add_reading(struct listing *listing, const struct hwt_reading *reading)
{
	const bool has_value = reading_has_value(reading);
	struct field row[COLUMN_COUNT] = {
		[BENCHMARK] = field_text(labels_text(&reading->labels, HWT_LABEL_BENCHMARK)),
		[NAME] = field_text(reading->name),
		[VALUE] = figure(has_value, reading->value),
		[UNIT] = field_text(has_value && *reading->unit ? reading->unit : NULL),
		[LOW] = figure(has_value && reading->has_bounds, reading->low),
		[HIGH] = figure(has_value && reading->has_bounds, reading->high),
	};

	if (reading->status != HWT_STATUS_OK) {
		row[NOTE] = field_text(arena_printf(&listing->texts, "%s: %s",
						    hwt_status_name(reading->status),
						    reading->reason ? reading->reason : ""));
		if (!row[NOTE].text)
			return -ENOMEM;
	}
	return listing_add(listing, row);
}

int figures_write(struct output *output, const struct hwt_frame *frame)
{
	struct listing listing = { .record = "reading",
				   .columns = columns,
				   .column_count = COLUMN_COUNT };
	int err = 0;

	for (size_t i = 0; !err && i < frame->readings.count; i++)
		err = add_reading(&listing, &frame->readings.items[i]);
	if (!err)
		err = output_listing(output, &listing);
	listing_free(&listing);
	return err;
}
