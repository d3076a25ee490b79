/* SPDX-License-Identifier: MIT */
/* The heart of a benchmark harness: read the counters, do the work, read again and subtract. */
#include <stdio.h>
#include <string.h>

#include <hwtally/hwtally.h>

static char buffer[1 << 22];

static void print(const struct hwt_frame *frame)
{
	for (size_t i = 0; i < hwt_frame_size(frame); i++) {
		const struct hwt_reading *reading = hwt_frame_reading(frame, i);
		double value;

		if (hwt_reading_value(reading, &value))
			printf("  %s: %s\n", hwt_reading_name(reading),
			       hwt_reading_reason(reading));
		else
			printf("  %s: %.0f\n", hwt_reading_name(reading), value);
	}
}

int main(void)
{
	struct hwt_events *events = NULL;
	struct hwt_meter *meter = NULL;
	struct hwt_sample *before = NULL;
	struct hwt_sample *after = NULL;
	int failed = hwt_events_new(NULL, &events) ||
		     hwt_events_add(events, "task-clock,page-faults,instructions") ||
		     hwt_meter_open(events, NULL, &meter) || hwt_sample_new(meter, &before) ||
		     hwt_sample_new(meter, &after);

	for (int round = 1; !failed && round <= 2; round++) {
		const struct hwt_frame *frame;

		hwt_meter_read(meter, before);
		memset(buffer, round, sizeof(buffer));
		hwt_meter_read(meter, after);

		failed = hwt_meter_subtract(meter, after, before, &frame);
		if (!failed) {
			printf("round %d\n", buffer[round]);
			print(frame);
		}
	}
	if (failed)
		fprintf(stderr, "%s\n", hwt_error_message());
	hwt_sample_free(before);
	hwt_sample_free(after);
	hwt_meter_close(meter);
	hwt_events_free(events);
	return failed ? 1 : 0;
}
