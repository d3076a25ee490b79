/* SPDX-License-Identifier: MIT */
/*
 * count-self EVENT ROUNDS...: counts a loop of two instructions with the library, once for each
 * number of rounds, and prints the counts. A longer loop runs between them, with counting stopped.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include <hwtally/hwtally.h>

#include "loop.h"

enum {
	FAILED = 99,
	UNCOUNTED_ROUNDS = 10000000
};

static void check(int result)
{
	if (result < 0)
		errx(FAILED, "%s", hwt_error_message());
}

int main(int argc, char **argv)
{
	struct hwt_counters_options options = { .size = sizeof(options),
						.flags = HWT_COUNTERS_STOPPED };
	struct hwt_counters *counters;
	struct hwt_events *events;

	if (argc < 3)
		errx(FAILED, "name an event and some numbers of rounds");
	check(hwt_events_new(NULL, &events));
	check(hwt_events_add(events, argv[1]));
	check(hwt_counters_open(events, &options, &counters));

	for (int i = 2; i < argc; i++) {
		unsigned long rounds = strtoul(argv[i], NULL, 10);
		const struct hwt_frame *frame;
		double value;

		check(hwt_counters_start(counters));
		loop(rounds);
		check(hwt_counters_stop(counters));
		loop(UNCOUNTED_ROUNDS);
		check(hwt_counters_read(counters, HWT_SPAN_INTERVAL, &frame));
		check(hwt_reading_value(hwt_frame_reading(frame, 0), &value));
		printf("%.0f\n", value);
	}
	hwt_counters_close(counters);
	hwt_events_free(events);
	return 0;
}
