/* SPDX-License-Identifier: MIT */
/*
 * Counts a command with its children: count_command task-clock,cycles ls -l
 *
 * Build: cc count_command.c $(pkg-config --cflags --libs hwtally) -o count_command
 */
#include <stdio.h>

#include <hwtally/hwtally.h>

static void print_reading(const struct hwt_reading *reading)
{
	const char *reason = hwt_reading_reason(reading);
	double value;

	printf("%s: %s", hwt_reading_name(reading), hwt_status_name(hwt_reading_status(reading)));
	if (hwt_reading_value(reading, &value) == 0)
		printf(" %.0f%s", value, hwt_reading_unit(reading));
	if (reason)
		printf(" (%s)", reason);
	printf("\n");
}

int main(int argc, char **argv)
{
	/* A thread of the library reads the kernel's records while this one waits for the command.
	 */
	struct hwt_counters_options options = { .size = sizeof(options),
						.flags = HWT_COUNTERS_BACKGROUND };
	struct hwt_counters *counters = NULL;
	struct hwt_events *events = NULL;
	const struct hwt_frame *frame;
	int status;

	if (argc < 3) {
		fprintf(stderr, "usage: %s EVENTS COMMAND [ARGUMENT...]\n", argv[0]);
		return 125;
	}

	/* The workload waits before its exec, so the counters miss nothing of it. */
	if (hwt_events_new(NULL, &events) < 0 || hwt_events_add(events, argv[1]) < 0 ||
	    hwt_workload_new((const char *const *)argv + 2, NULL, &options.workload) < 0 ||
	    hwt_counters_open(events, &options, &counters) < 0 ||
	    hwt_workload_start(options.workload) < 0 ||
	    hwt_workload_wait(options.workload, -1, &status) < 0 ||
	    hwt_counters_read(counters, HWT_SPAN_TOTAL, &frame) < 0) {
		fprintf(stderr, "%s\n", hwt_error_message());
		status = 125;
	} else {
		for (size_t i = 0; i < hwt_frame_size(frame); i++)
			print_reading(hwt_frame_reading(frame, i));
	}

	hwt_counters_close(counters);
	hwt_workload_free(options.workload);
	hwt_events_free(events);
	return status;
}
