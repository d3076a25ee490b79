/* SPDX-License-Identifier: MIT */
/*
 * error_bars steady|phased|bursty|periodic RUNS STEPS
 *
 * Makes page faults in a pattern, and counts them four times over, in turns of 1 ms. A pinned event
 * gives the true count. Prints, in percent: how many intervals cover it, the mean error, and the
 * mean error that a fixed order of the turns would have had on the same faults.
 */
#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <hwtally/hwtally.h>

#include "base/macros.h"
#include "base/number.h"
#include "kernel/perf.h"

enum {
	TURNS = 4,
	MOST_FAULTS = 120, /* of a step, which must take less than a turn */
};

static int steps;

struct errors {
	double covered;
	double shuffled;
	double fixed;
};

static void check(int result)
{
	if (result < 0)
		errx(1, "%s", hwt_error_message());
}

static size_t faults_in(const char *pattern, size_t step)
{
	if (!strcmp(pattern, "phased"))
		return (step / ((size_t)steps / 3) % 2 ? 100 : 10) + (size_t)lrand48() % 10;
	if (!strcmp(pattern, "bursty"))
		return lrand48() % 50 ? 2 : MOST_FAULTS;
	if (!strcmp(pattern, "periodic"))
		return step % TURNS ? 10 : 100;
	return 45 + (size_t)lrand48() % 10;
}

/* Each step lasts for one turn, so that the periodic pattern keeps in step with the rounds. */
static void run_steps(const char *pattern, struct hwt_counters *counters, size_t by_turn[TURNS])
{
	static char *pages;
	const size_t page = (size_t)getpagesize();

	pages = pages
			?: mmap(NULL, MOST_FAULTS * page, PROT_READ | PROT_WRITE,
				MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (pages == MAP_FAILED)
		err(1, "mmap");
	check(hwt_counters_start(counters));
	for (size_t step = 0; step < (size_t)steps; step++) {
		const uint64_t end_ns = perf_now_ns() + NS_PER_MS;
		const size_t faults = faults_in(pattern, step);

		for (size_t i = 0; i < faults; i++)
			((volatile char *)pages)[i * page] = 1;
		madvise(pages, faults * page, MADV_DONTNEED);
		by_turn[step % TURNS] += faults;
		while (perf_now_ns() < end_ns)
			continue;
		check(hwt_counters_service(counters));
	}
}

static void run_once(const char *pattern, struct hwt_events *events, struct errors *sums)
{
	const struct hwt_counters_options options = { .size = sizeof(options),
						      .flags = HWT_COUNTERS_STOPPED,
						      .sharing = HWT_SHARING_TURNS,
						      .turn_events = 1,
						      .turn_ms = 1 };
	struct hwt_record records[TURNS + 1];
	size_t by_turn[TURNS] = { 0 };
	struct hwt_counters *counters;
	const struct hwt_frame *frame;
	double truth;

	check(hwt_counters_open(events, &options, &counters));
	run_steps(pattern, counters, by_turn);
	check(hwt_counters_read(counters, HWT_SPAN_TOTAL, &frame));
	hwt_frame_export(frame, 0, records, TURNS + 1, sizeof(*records));
	truth = records[TURNS].value;
	for (size_t i = 0; i < TURNS; i++) {
		sums->covered += records[i].low <= truth && truth <= records[i].high;
		sums->shuffled += fabs(records[i].value - truth) / truth;
		sums->fixed += fabs((double)(TURNS * by_turn[i]) - truth) / truth;
	}
	hwt_counters_close(counters);
}

int main(int argc, char **argv)
{
	struct errors sums = { 0 };
	struct hwt_events *events;
	double percent;
	int runs;

	if (argc != 4 || number_parse_int(argv[2], 1, 10000, &runs) ||
	    number_parse_int(argv[3], TURNS, 100000, &steps))
		errx(2, "usage: error_bars steady|phased|bursty|periodic RUNS STEPS");
	check(hwt_events_new(NULL, &events));
	check(hwt_events_add(events, "faults,faults,faults,faults,faults:D"));
	for (int run = 0; run < runs; run++)
		run_once(argv[1], events, &sums);
	hwt_events_free(events);
	percent = 100.0 / (runs * TURNS);
	printf("%.1f %.2f %.2f\n", sums.covered * percent, sums.shuffled * percent,
	       sums.fixed * percent);
	return 0;
}
