/* SPDX-License-Identifier: MIT */
/*
 * region_cost reads|checked|region|meter|papi: prints the CPU time in ns of an empty measurement,
 * with the four software events that regions.sh names, or several times those. `reads` is the
 * floor: two reads of one group. `checked` adds to each the cheapest call that can tell whose
 * descriptor it is.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <hwtally/hwtally.h>

#include "base/macros.h"
#include "kernel/perf.h"
#include "kernel/timer.h"

#ifdef HAVE_PAPI
#include <papi.h>
#endif

enum {
	PAIRS = 20000,
	MOST_EVENTS = 64,
	HEADER_WORDS = 3,
};

static int leader = -1;
static size_t members = 1;
static struct hwt_meter *meter;
static struct hwt_sample *samples[2];

static int open_group(void)
{
	static const uint64_t configs[] = { PERF_COUNT_SW_TASK_CLOCK, PERF_COUNT_SW_PAGE_FAULTS,
					    PERF_COUNT_SW_PAGE_FAULTS_MIN,
					    PERF_COUNT_SW_PAGE_FAULTS_MAJ };

	for (const char *at = getenv("HWTALLY_EVENTS"); at && *at; at++)
		members += *at == ',' && members < MOST_EVENTS;
	for (size_t i = 0; i < members; i++) {
		const union perf_attr attr = { .attr = {
						       .type = PERF_TYPE_SOFTWARE,
						       .config = configs[i % ARRAY_SIZE(configs)],
						       .read_format =
							       PERF_FORMAT_GROUP |
							       PERF_FORMAT_TOTAL_TIME_ENABLED |
							       PERF_FORMAT_TOTAL_TIME_RUNNING,
						       .disabled = !i,
						       .exclude_kernel = 1,
					       } };
		const int fd = perf_open(&attr, 0, -1, leader, 0);

		if (fd < 0)
			return fd;
		if (!i)
			leader = fd;
	}
	return perf_ioctl(leader, PERF_EVENT_IOC_ENABLE, 0);
}

static int read_twice(void)
{
	const size_t size = (HEADER_WORDS + members) * sizeof(uint64_t);
	uint64_t words[2][HEADER_WORDS + MOST_EVENTS];

	return read(leader, words[0], size) != (ssize_t)size ||
	       read(leader, words[1], size) != (ssize_t)size;
}

static int check_and_read_twice(void)
{
	const int first = fcntl(leader, F_GETSIG);

	return first || fcntl(leader, F_GETSIG) || read_twice();
}

static int mark_region(void)
{
	return hwt_region_begin("empty") || hwt_region_end("empty");
}

static int open_meter(void)
{
	const char *names = getenv("HWTALLY_EVENTS");
	static struct hwt_events *events;

	return !names || hwt_events_new(NULL, &events) || hwt_events_add(events, names) ||
	       hwt_meter_open(events, NULL, &meter) || hwt_sample_new(meter, &samples[0]) ||
	       hwt_sample_new(meter, &samples[1]);
}

static int read_meter(void)
{
	return hwt_meter_read(meter, samples[0]) || hwt_meter_read(meter, samples[1]);
}

#ifdef HAVE_PAPI
/* Its regions go on without a word where they cannot count. */
static int open_papi(void)
{
	return PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT ||
	       PAPI_query_named_event("perf::TASK-CLOCK") != PAPI_OK;
}

static int mark_papi_region(void)
{
	return PAPI_hl_region_begin("empty") || PAPI_hl_region_end("empty");
}
#endif

static const struct way {
	const char *name;
	int (*open)(void);
	int (*measure)(void);
} ways[] = {
	{ "reads", open_group, read_twice },	 { "checked", open_group, check_and_read_twice },
	{ "region", mark_region, mark_region },	 { "meter", open_meter, read_meter },
#ifdef HAVE_PAPI
	{ "papi", open_papi, mark_papi_region },
#endif
};

int main(int argc, char **argv)
{
	for (const struct way *way = ways; argc == 2 && way < ways + ARRAY_SIZE(ways); way++) {
		if (strcmp(way->name, argv[1]) != 0)
			continue;
		int failed = way->open() || way->measure();
		const uint64_t start_ns = timer_thread_cpu_ns();

		for (int i = 0; !failed && i < PAIRS; i++)
			failed = way->measure();
		if (failed)
			errx(1, "%s cannot count here. %s", way->name, hwt_error_message());
		printf("%.1f\n", (double)(timer_thread_cpu_ns() - start_ns) / PAIRS);
		return 0;
	}
	errx(2, "name one of reads, checked, region, meter and, if it was built with PAPI, papi");
}
