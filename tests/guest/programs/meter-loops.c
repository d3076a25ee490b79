/* SPDX-License-Identifier: MIT */
/*
 * meter-loops [-r] EVENT ROUNDS...: measures a loop of two instructions with a meter, once for each
 * number of rounds, and prints the counts. With -r, the meter must use read().
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <hwtally/hwtally.h>

#include "loop.h"

enum {
	FAILED = 99
};

static void check(int result)
{
	if (result < 0)
		errx(FAILED, "%s", hwt_error_message());
}

int main(int argc, char **argv)
{
	const int uses_read = argc > 1 && strcmp(argv[1], "-r") == 0;
	const struct hwt_meter_options options = {
		.size = sizeof(options),
		.flags = uses_read ? HWT_METER_NO_USER_READS : 0,
	};
	struct hwt_events *events;
	struct hwt_meter *meter;
	struct hwt_sample *before;
	struct hwt_sample *after;

	if (argc < 3 + uses_read)
		errx(FAILED, "name an event and some numbers of rounds");
	check(hwt_events_new(NULL, &events));
	check(hwt_events_add(events, argv[1 + uses_read]));
	check(hwt_meter_open(events, &options, &meter));
	check(hwt_sample_new(meter, &before));
	check(hwt_sample_new(meter, &after));

	for (int i = 2 + uses_read; i < argc; i++) {
		const unsigned long rounds = strtoul(argv[i], NULL, 10);
		const struct hwt_frame *frame;
		double value;

		check(hwt_meter_read(meter, before));
		loop(rounds);
		check(hwt_meter_read(meter, after));
		check(hwt_meter_subtract(meter, after, before, &frame));
		check(hwt_reading_value(hwt_frame_reading(frame, 0), &value));
		printf("%.0f\n", value);
	}
	hwt_sample_free(before);
	hwt_sample_free(after);
	hwt_meter_close(meter);
	hwt_events_free(events);
	return 0;
}
