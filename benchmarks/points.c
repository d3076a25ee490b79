/* SPDX-License-Identifier: MIT */
/*
 * Prints the CPU time in ns of one step, with all page faults and writing:
 *
 *	points ticks|point|wide|names THREADS STEPS
 *
 * "ticks" is a bare read of the timestamp counter. "names" takes 16 series in turn.
 * "wide" has values that need more than 32 bits.
 */
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <hwtally/hwtally.h>

#include "kernel/ticks.h"

enum {
	NAMES = 16,
	MOST_THREADS = 64,
};

static const char *step;
static long steps;

static void *run(void *unused)
{
	const long count = steps;
	char names[NAMES][16];

	for (int i = 0; i < NAMES; i++)
		snprintf(names[i], sizeof(names[i]), "queue-%d", i);
	if (!strcmp(step, "ticks")) {
		for (long i = 0; i < count; i++)
			__asm__ volatile("" : : "r"(ticks_now_unordered()));
	} else if (!strcmp(step, "names")) {
		for (long i = 0; i < count; i++)
			hwt_trace_value(names[i % NAMES], i);
	} else {
		const int64_t first = strcmp(step, "wide") ? 0 : INT64_C(1) << 32;

		for (long i = 0; i < count; i++)
			hwt_trace_value("depth", first + i);
	}
	return unused;
}

static double cpu_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

int main(int argc, char **argv)
{
	const long count = argc == 4 ? strtol(argv[2], NULL, 10) : 0;
	pthread_t threads[MOST_THREADS];
	double start;

	if (count < 1 || count > MOST_THREADS)
		errx(2, "usage: points ticks|point|wide|names THREADS STEPS");
	step = argv[1];
	steps = strtol(argv[3], NULL, 10);

	start = cpu_ns();
	for (long i = 0; i < count; i++) {
		if (pthread_create(&threads[i], NULL, run, NULL))
			errx(2, "cannot start a thread");
	}
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	printf("%.3f\n", (cpu_ns() - start) / (double)(count * steps));
	return 0;
}
