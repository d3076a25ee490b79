/* SPDX-License-Identifier: MIT */
/* Work whose counts are known, measured through the public API as any program would. */
#include <inttypes.h>
#include <linux/hw_breakpoint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "check.h"

enum {
	STORES = 1000,
	PAGES = 1000,
	LOOP_TURNS = 1000000,
	/* The first try also faults in the code that it runs. A wrong counter is wrong each time.
	 */
	TRIES = 3,
};

struct known_answer {
	const char *event;
	struct perf_event_attr attr; /* the same event, to learn whether it can be opened at all */
	int (*work)(void);
	const char *work_done; /* "stores" */
	double answer;
	double excess; /* what starting and stopping the counter may add */
};

static volatile uint64_t watched;

static int store(void)
{
	for (uint64_t i = 0; i < STORES; i++)
		watched = i;
	return 0;
}

/* AddressSanitizer's checks would fault in pages of their own. */
__attribute__((no_sanitize("address"))) static int touch_pages(void)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	char *memory = mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0);

	if (memory == MAP_FAILED)
		return error_from_errno("cannot map %d pages", PAGES);
	madvise(memory, PAGES * page, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < PAGES; i++)
		((volatile char *)memory)[i * page] = 1;
	munmap(memory, PAGES * page);
	return 0;
}

/* Two instructions in each turn. */
static int loop(void)
{
	uint64_t turns = LOOP_TURNS;

#if defined(__x86_64__)
	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc");
#elif defined(__aarch64__)
	__asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(turns) : : "cc");
#else
#error "hwtally supports x86-64 and arm64"
#endif
	return 0;
}

static bool is_right(const struct known_answer *test, double count)
{
	return count >= test->answer && count <= test->answer + test->excess;
}

static int count_once(struct hwt_counters *counters, const struct known_answer *test, double *count)
{
	const struct hwt_frame *frame;
	int err = hwt_counters_start(counters);

	if (!err)
		err = test->work();
	if (!err)
		err = hwt_counters_stop(counters);
	if (!err)
		err = hwt_counters_read(counters, HWT_SPAN_INTERVAL, &frame);
	return err ? err : hwt_reading_value(hwt_frame_reading(frame, 0), count);
}

static int count_work(const struct machine *machine, const struct known_answer *test, double *count)
{
	const struct hwt_events_options roots = { .size = sizeof(roots),
						  .sysfs = machine->sysfs,
						  .procfs = machine->procfs };
	const struct hwt_counters_options stopped = { .size = sizeof(stopped),
						      .flags = HWT_COUNTERS_STOPPED };
	struct hwt_counters *counters = NULL;
	struct hwt_events *events = NULL;
	int err = hwt_events_new(&roots, &events);

	if (!err)
		err = hwt_events_add(events, test->event);
	if (!err)
		err = hwt_counters_open(events, &stopped, &counters);
	for (int i = 0; !err && i < TRIES && !is_right(test, *count); i++)
		err = count_once(counters, test, count);
	hwt_counters_close(counters);
	hwt_events_free(events);
	return err;
}

static void run_test(struct machine *machine, const struct known_answer *test,
		     struct finding *finding)
{
	const char *refusal = probe_own_event(machine, test->attr);
	double count = 0;

	if (refusal) {
		finding_from_reason(finding, RESULT_SKIPPED, refusal);
		return;
	}
	if (count_work(machine, test, &count)) {
		finding_from_reason(finding, RESULT_FAILED, hwt_error_message());
		return;
	}
	text_printf(&finding->detail, "%.0f %s were counted as %.0f", test->answer, test->work_done,
		    count);
	if (is_right(test, count))
		return;
	finding->result = RESULT_FAILED;
	text_add(&finding->remedy,
		 "stop any debugger or profiler and try again; if the count stays "
		 "wrong, do not trust such events on this kernel or hypervisor");
}

static void test_breakpoint(struct machine *machine, struct finding *finding)
{
	char event[64];
	const struct known_answer test = {
		.event = event,
		.attr = { .type = PERF_TYPE_BREAKPOINT,
			  .bp_type = HW_BREAKPOINT_W,
			  .bp_addr = (uintptr_t)&watched,
			  .bp_len = sizeof(watched) },
		.work = store,
		.work_done = "stores",
		.answer = STORES,
	};

	snprintf(event, sizeof(event), "mem:0x%" PRIxPTR "/8:w:u", (uintptr_t)&watched);
	run_test(machine, &test, finding);
}

static void test_page_faults(struct machine *machine, struct finding *finding)
{
	static const struct known_answer test = {
		.event = "page-faults:u",
		.attr = { .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS },
		.work = touch_pages,
		.work_done = "faults on fresh pages",
		.answer = PAGES,
		.excess = 10,
	};

	run_test(machine, &test, finding);
}

static void test_instructions(struct machine *machine, struct finding *finding)
{
	static const struct known_answer test = {
		.event = "instructions:u",
		.attr = { .type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_INSTRUCTIONS },
		.work = loop,
		.work_done = "instructions",
		.answer = 2 * LOOP_TURNS,
		.excess = 20000,
	};

	run_test(machine, &test, finding);
}

const struct check self_test_checks[] = {
	{ "test-breakpoint", test_breakpoint },
	{ "test-page-faults", test_page_faults },
	{ "test-instructions", test_instructions },
	{ 0 },
};
