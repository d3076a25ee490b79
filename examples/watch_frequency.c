/* SPDX-License-Identifier: MIT */
/*
 * Prints the clock of each CPU over a fifth of a second, or why it is unknown.
 *
 * Build: cc watch_frequency.c $(pkg-config --cflags --libs hwtally) -o watch_frequency
 */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <hwtally/hwtally.h>

static void print_clock(const struct hwt_reading *reading)
{
	int64_t cpu;
	double mhz;

	if (strcmp(hwt_reading_name(reading), "busy_mhz") != 0 ||
	    hwt_reading_label_number(reading, HWT_LABEL_CPU, &cpu) < 0)
		return;
	if (hwt_reading_value(reading, &mhz) < 0)
		printf("CPU %d: %s\n", (int)cpu, hwt_reading_reason(reading));
	else
		printf("CPU %d: %.0f MHz (%s)\n", (int)cpu, mhz,
		       hwt_status_name(hwt_reading_status(reading)));
}

int main(void)
{
	const struct hwt_frame *frame;
	struct hwt_freq *freq = NULL;
	int err = hwt_freq_open(NULL, &freq);

	if (!err) {
		usleep(200000); /* Your work goes here. Beyond a second, see HWT_FREQ_BACKGROUND. */
		err = hwt_freq_read(freq, HWT_SPAN_TOTAL, &frame);
	}
	if (err) {
		fprintf(stderr, "%s\n", hwt_error_message());
	} else {
		printf("Source: %s\n", hwt_freq_source(freq) ? hwt_freq_source(freq) : "none");
		for (size_t i = 0; i < hwt_frame_size(frame); i++)
			print_clock(hwt_frame_reading(frame, i));
	}
	hwt_freq_close(freq);
	return err ? 1 : 0;
}
