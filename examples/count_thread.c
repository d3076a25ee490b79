/* SPDX-License-Identifier: MIT */
/*
 * Counts a piece of this thread's own work: the page faults of touching 1000 fresh pages.
 *
 * Build: cc count_thread.c $(pkg-config --cflags --libs hwtally) -o count_thread
 */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include <hwtally/hwtally.h>

static int touch_fresh_pages(size_t count)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	char *memory = mmap(NULL, count * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0);

	if (memory == MAP_FAILED)
		return -1;
	/* A huge page would serve hundreds of pages with one fault. */
	madvise(memory, count * page, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < count; i++)
		memory[i * page] = 1;
	return munmap(memory, count * page);
}

/* Returns NULL, or what went wrong. */
static const char *measure(struct hwt_counters *counters)
{
	const struct hwt_reading *reading;
	const struct hwt_frame *frame;
	double faults;

	/* An interval runs from one read to the next. */
	if (hwt_counters_read(counters, HWT_SPAN_INTERVAL, &frame) < 0)
		return hwt_error_message();
	if (touch_fresh_pages(1000) < 0)
		return "out of memory";
	if (hwt_counters_read(counters, HWT_SPAN_INTERVAL, &frame) < 0)
		return hwt_error_message();

	reading = hwt_frame_reading(frame, 0);
	if (hwt_reading_value(reading, &faults) < 0)
		return hwt_reading_reason(reading);
	printf("%.0f page faults\n", faults);
	return NULL;
}

int main(void)
{
	struct hwt_counters *counters = NULL;
	struct hwt_events *events = NULL;
	const char *failure;

	/* With no options, the target is the calling thread. */
	if (hwt_events_new(NULL, &events) < 0 || hwt_events_add(events, "page-faults") < 0 ||
	    hwt_counters_open(events, NULL, &counters) < 0)
		failure = hwt_error_message();
	else
		failure = measure(counters);
	if (failure)
		fprintf(stderr, "%s\n", failure);

	hwt_counters_close(counters);
	hwt_events_free(events);
	return failure ? 1 : 0;
}
