/* SPDX-License-Identifier: MIT */
/*
 * freq_samples ROUNDS SOURCE [SYSFS [PROCFS]]: prints the microseconds of CPU time that a frame
 * takes, in all threads.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <hwtally/hwtally.h>

int main(int argc, char **argv)
{
	const long rounds = argc > 2 ? strtol(argv[1], NULL, 10) : 0;
	struct hwt_freq_options options = { .size = sizeof(options), .flags = HWT_FREQ_NO_SENSORS };
	const struct hwt_frame *frame;
	struct hwt_freq *freq;
	clock_t start;

	if (rounds < 1)
		errx(2, "usage: freq_samples ROUNDS SOURCE [SYSFS [PROCFS]]");
	options.source = argv[2];
	options.sysfs = argv[3];
	options.procfs = argc > 4 ? argv[4] : NULL;
	if (hwt_freq_open(&options, &freq))
		errx(1, "%s", hwt_error_message());
	start = clock();
	for (long round = 0; round < rounds; round++) {
		if (hwt_freq_read(freq, HWT_SPAN_INTERVAL, &frame))
			errx(1, "%s", hwt_error_message());
	}
	printf("%.2f\n", (double)(clock() - start) / (double)rounds);
	hwt_freq_close(freq);
	return 0;
}
