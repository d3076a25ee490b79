/* SPDX-License-Identifier: MIT */
/* All but the read in user space are measured through the public API, as any program would. */
#include "commands/doctor/doctor.h"

#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "count/capacity.h"
#include "event/event.h"
#include "kernel/affinity.h"
#include "kernel/timer.h"
#include "kernel/user_counter.h"

enum {
	STORES = 1000,
	PAGES = 1000,
	SHORT_LOOP_ITERATIONS = 1000000,
	LOOP_ITERATIONS = 10000000,
	THREADS = 4,
	/* More than can run at once, as instructions may also have up to two fixed counters. */
	EVENTS_BEYOND_GENERAL_COUNTERS = 4,
	GENERAL_COUNTERS_IF_UNKNOWN = 20,
	/* The kernel rotates the events every 1 to 10 ms, and each needs several time slices. */
	MULTIPLEXED_MS = 400,
	/* The first try also pages in the code that it runs. A wrong counter is wrong each time. */
	TRIES = 3,
};

/* One test, on one kind of core or on any. */
struct self_test {
	const struct self_test_case *test;
	struct machine *machine;
	const pmu_vec *cores; /* the PMU of each kind of core */
	const struct cpuset *allowed_cpus;
	const struct pmu *pmu; /* or NULL */
	struct hwt_events *events;
	uint64_t work_done; /* stores, pages or iterations of the loop */
	struct self_test_result result;
};

struct self_test_case {
	const char *name;
	const char *unit; /* what is counted, for people */
	const char *events; /* see name_events() */
	int (*work)(struct self_test *run);
	/* Counts the work once, and passes each count to note_count(). */
	int (*measure)(struct self_test *run);
	unsigned int per_work; /* the count for each store, page or iteration */
	size_t first_checked; /* the events before this one have no known answer */
	bool is_multiplexed;
	/*
	 * How far above the answer a count may be. It includes the code that starts and stops the
	 * counter, and many chips add one for each interrupt and page fault. None of that can lower
	 * a count, so only a multiplexed one, which is an estimate, may be as far below.
	 */
	double tolerance;
};

/* The work */

static volatile uint64_t watched;

static int store(struct self_test *run)
{
	for (uint64_t i = 0; i < STORES; i++)
		watched = i;
	run->work_done = STORES;
	return 0;
}

/* AddressSanitizer's checks would fault in pages of their own. */
__attribute__((no_sanitize("address"))) static int touch_pages(struct self_test *run)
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
	run->work_done = PAGES;
	return 0;
}

/* Each iteration is two instructions, of which one is a branch. */
static uint64_t loop(uint64_t iterations)
{
	uint64_t left = iterations;

#if defined(__x86_64__)
	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(left) : : "cc");
#elif defined(__aarch64__)
	__asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(left) : : "cc");
#else
#error "hwtally supports x86-64 and arm64"
#endif
	return iterations;
}

static int loop_briefly(struct self_test *run)
{
	run->work_done = loop(SHORT_LOOP_ITERATIONS);
	return 0;
}

static int loop_once(struct self_test *run)
{
	run->work_done = loop(LOOP_ITERATIONS);
	return 0;
}

static int loop_for_a_while(struct self_test *run)
{
	const uint64_t end_ns = timer_thread_cpu_ns() + MULTIPLEXED_MS * NS_PER_MS;

	for (run->work_done = 0; timer_thread_cpu_ns() < end_ns;)
		run->work_done += loop(LOOP_ITERATIONS);
	return 0;
}

static void *run_thread(void *unused UNUSED)
{
	loop(LOOP_ITERATIONS);
	return NULL;
}

static int loop_in_threads(struct self_test *run)
{
	pthread_t threads[THREADS];
	size_t started = 0;
	int code = 0;

	while (started < THREADS &&
	       !(code = pthread_create(&threads[started], NULL, run_thread, NULL)))
		started++;
	while (started)
		pthread_join(threads[--started], NULL);
	run->work_done = (uint64_t)THREADS * LOOP_ITERATIONS;
	return code ? error_set(code, "cannot start a thread: %s", error_text(code)) : 0;
}

/* Confines this thread, and those that it starts, to the CPUs of @pmu that are among @allowed. */
static int move_to_cores(const struct pmu *pmu, const struct cpuset *allowed)
{
	struct cpuset cpus = { 0 };
	int err = 0;

	vec_for_each(cpu, &allowed->cpus) {
		if (!err && (!pmu->is_hybrid || cpuset_has(&pmu->cpus, *cpu)))
			err = cpuset_add(&cpus, *cpu);
	}
	if (!err && (!cpus.cpus.count || affinity_set(&cpus)))
		err = error_set(EINVAL,
				"this process may run on no CPU of %s; bring one online, or run it "
				"outside taskset and cpusets",
				pmu->name);
	cpuset_free(&cpus);
	return err;
}

static int loop_on_each_kind_of_core(struct self_test *run)
{
	int err = 0;

	run->work_done = 0;
	for (size_t i = 0; !err && i < run->cores->count; i++) {
		err = move_to_cores(run->cores->items[i], run->allowed_cpus);
		run->work_done += loop(LOOP_ITERATIONS);
	}
	return err;
}

/* In a test's events, '@' is the core's PMU and '&' the address of `watched`. */
static void name_events(const struct self_test *run, struct text *names)
{
	int copies = 1;

	if (run->test->is_multiplexed) {
		const struct capacity capacity = capacity_of(run->machine, run->pmu);

		copies = EVENTS_BEYOND_GENERAL_COUNTERS +
			 (capacity.source ? capacity.general : GENERAL_COUNTERS_IF_UNKNOWN);
	}
	while (copies--) {
		for (const char *at = run->test->events; *at; at++) {
			if (*at == '@')
				text_add(names, run->pmu->name);
			else if (*at == '&')
				text_printf(names, "0x%" PRIxPTR, (uintptr_t)&watched);
			else
				text_add_char(names, *at);
		}
		text_add(names, copies ? "," : "");
	}
}

/* The ways to count */

static void note_count(struct self_test *run, double count)
{
	struct self_test_result *result = &run->result;
	const uint64_t expected = run->work_done * run->test->per_work;
	const uint64_t slack = (uint64_t)((double)expected * run->test->tolerance);

	if (result->has_count &&
	    fabs(count - (double)expected) <= fabs((double)result->got - (double)expected))
		return;
	result->has_count = true;
	result->expected = expected;
	result->low = run->test->is_multiplexed ? expected - slack : expected;
	result->high = expected + slack;
	result->got = count < (double)UINT64_MAX ? (uint64_t)count : UINT64_MAX;
}

/* A reading that is marked as inexact is not wrong, but it verifies nothing. */
static int note_frame(struct self_test *run, const struct hwt_frame *frame)
{
	bool was_multiplexed = false;

	for (size_t i = run->test->first_checked; i < hwt_frame_size(frame); i++) {
		const struct hwt_reading *reading = hwt_frame_reading(frame, i);
		const enum hwt_status status = hwt_reading_status(reading);
		const bool is_scaled = status == HWT_STATUS_SCALED;
		double count;

		if (is_scaled && !run->test->is_multiplexed)
			return error_set(EBUSY, "the counter was shared with another program; stop "
						"any profiler, and try again");
		if ((status != HWT_STATUS_OK && !is_scaled) || hwt_reading_value(reading, &count))
			return error_set(ENODATA, "%s",
					 hwt_reading_reason(reading) ?: hwt_status_name(status));
		was_multiplexed |= is_scaled;
		note_count(run, count);
	}
	if (run->test->is_multiplexed && !was_multiplexed)
		return error_set(ENODATA, "all %zu events found a counter, so none was multiplexed",
				 hwt_frame_size(frame));
	return 0;
}

static int measure_by_counters(struct self_test *run)
{
	const struct hwt_counters_options stopped = { .size = sizeof(stopped),
						      .flags = HWT_COUNTERS_STOPPED };
	struct hwt_counters *counters = NULL;
	const struct hwt_frame *frame = NULL;
	int err = hwt_counters_open(run->events, &stopped, &counters);

	if (!err)
		err = hwt_counters_start(counters);
	if (!err)
		err = run->test->work(run);
	if (!err)
		err = hwt_counters_stop(counters);
	if (!err)
		err = hwt_counters_read(counters, HWT_SPAN_TOTAL, &frame);
	if (!err)
		err = note_frame(run, frame);
	hwt_counters_close(counters);
	return err;
}

static int measure_by_meter(struct self_test *run)
{
	struct hwt_meter *meter = NULL;
	struct hwt_sample *before = NULL;
	struct hwt_sample *after = NULL;
	const struct hwt_frame *frame = NULL;
	int err = hwt_meter_open(run->events, NULL, &meter);

	if (!err)
		err = hwt_sample_new(meter, &before) ?: hwt_sample_new(meter, &after);
	if (!err)
		err = hwt_meter_read(meter, before);
	if (!err)
		err = run->test->work(run);
	if (!err)
		err = hwt_meter_read(meter, after);
	if (!err)
		err = hwt_meter_subtract(meter, after, before, &frame);
	if (!err)
		err = note_frame(run, frame);
	hwt_sample_free(after);
	hwt_sample_free(before);
	hwt_meter_close(meter);
	return err;
}

static int read_page(const struct perf_event_mmap_page *page, uint64_t *count)
{
	if (!page)
		return error_set(EPERM, "the counter's page cannot be mapped; raise ulimit -l");
	if (user_counter_read(page, count))
		return 0;
	return error_set(EPERM, "reads in user space are off, or no counter is free; %s",
			 USER_COUNTER_CONFIG1 ? "run 'sudo sysctl kernel.perf_user_access=1'"
					      : "write 1 to the PMU's file rdpmc in sysfs");
}

/* A meter silently falls back on read(), so it cannot show that rdpmc or mrs works. */
static int measure_in_user_space(struct self_test *run)
{
	const struct event *event = run->events->list.items;
	union perf_attr attr;
	struct refused_open refused = { .attr = &attr, .pmu = run->pmu, .cpu = -1 };
	const struct perf_event_mmap_page *page;
	uint64_t before = 0;
	uint64_t after = 0;
	int err;
	int fd;

	if (!event->instance_count)
		return error_set(ENODATA, "%s", event->reason);
	event_make_attr(event, event->instances, &attr);
	attr.attr.config1 |= USER_COUNTER_CONFIG1;
	attr.attr.pinned = true;
	fd = perf_open(&attr, 0, -1, -1, 0);
	refused.code = -fd;
	if (fd < 0)
		return error_set(-fd, "%s", refusal_diagnose(run->machine, &refused).reason);
	page = user_counter_map(fd);
	err = read_page(page, &before);
	if (!err)
		err = run->test->work(run);
	if (!err)
		err = read_page(page, &after);
	if (!err)
		note_count(run, (double)(after - before));
	user_counter_unmap(page);
	perf_close(fd);
	return err;
}

/* The tests */

#define INSTRUCTIONS(test_name, list, loops, method)                                    \
	.name = (test_name), .unit = "instructions", .events = (list), .work = (loops), \
	.measure = (method), .per_work = 2

static const struct self_test_case basic_tests[BASIC_TEST_COUNT] = {
	{ .name = "breakpoint",
	  .unit = "stores",
	  .events = "mem:&/8:w:u",
	  .work = store,
	  .measure = measure_by_counters,
	  .per_work = 1 },
	{ .name = "page-faults",
	  .unit = "faults on fresh pages",
	  .events = "page-faults:u",
	  .work = touch_pages,
	  .measure = measure_by_counters,
	  .per_work = 1,
	  .tolerance = 0.01 },
	{ INSTRUCTIONS("instructions", "instructions:u", loop_briefly, measure_by_counters),
	  .tolerance = 0.01 },
};

static const struct self_test_case migration_test = {
	INSTRUCTIONS("migration", "instructions:u", loop_on_each_kind_of_core, measure_by_counters),
	.tolerance = 0.001,
};

static const struct self_test_case core_tests[] = {
	{ INSTRUCTIONS("counting", "@/instructions/u", loop_once, measure_by_counters),
	  .tolerance = 0.001 },
	{ .name = "branches",
	  .unit = "branches",
	  .events = "@/branches/u",
	  .work = loop_once,
	  .measure = measure_by_counters,
	  .per_work = 1,
	  .tolerance = 0.001 },
	{ INSTRUCTIONS("group", "{@/cycles/u,@/instructions/u}", loop_once, measure_by_counters),
	  .first_checked = 1, .tolerance = 0.001 },
	/* The loop's speed changes with the core's frequency, and its SMT sibling's load. */
	{ INSTRUCTIONS("multiplexing", "@/instructions/u", loop_for_a_while, measure_by_counters),
	  .is_multiplexed = true, .tolerance = 0.1 },
	/* Starting the threads is counted too. */
	{ INSTRUCTIONS("threads", "@/instructions/u", loop_in_threads, measure_by_counters),
	  .tolerance = 0.01 },
	{ INSTRUCTIONS("meter", "@/instructions/u", loop_once, measure_by_meter),
	  .tolerance = 0.001 },
	{ INSTRUCTIONS("user-read", "@/instructions/u", loop_once, measure_in_user_space),
	  .tolerance = 0.001 },
};

static bool is_right(const struct self_test_result *result)
{
	return result->has_count && result->got >= result->low && result->got <= result->high;
}

static int resolve_events(struct self_test *run)
{
	const struct hwt_events_options roots = { .size = sizeof(roots),
						  .sysfs = run->machine->sysfs,
						  .procfs = run->machine->procfs };
	struct text names = { 0 };
	int err = hwt_events_new(&roots, &run->events);

	name_events(run, &names);
	if (!err)
		err = text_check(&names) ?: hwt_events_add(run->events, text_string(&names));
	text_free(&names);
	return err;
}

static void skip(struct self_test *run)
{
	run->result.has_count = false;
	finding_set(&run->result.finding, RESULT_SKIPPED, "%s", hwt_error_message());
}

/* Returns how many tries it took, or 0 if the test cannot run. */
static int run_test(struct self_test *run)
{
	struct self_test_result *result = &run->result;
	int err = resolve_events(run);
	int tries = 0;

	for (; !err && tries < TRIES && !is_right(result); tries++) {
		result->has_count = false;
		err = run->test->measure(run);
	}
	if (err) {
		skip(run);
	} else if (!is_right(result)) {
		result->finding.result = RESULT_FAILED;
		text_add(&result->finding.remedy,
			 "stop any debugger or profiler and try again; if the count stays "
			 "wrong, do not trust such events on this kernel or hypervisor");
	}
	hwt_events_free(run->events);
	return err ? 0 : tries;
}

/* As checks of plain `doctor` */

const char *self_test_check(struct machine *machine, size_t test, struct check_finding *finding)
{
	struct self_test run = { .test = &basic_tests[test], .machine = machine };

	if (run_test(&run))
		text_printf(&run.result.finding.detail, "%" PRIu64 " %s were counted as %" PRIu64,
			    run.result.expected, run.test->unit, run.result.got);
	*finding = run.result.finding;
	return run.test->name;
}

/* As `doctor --self-test` */

static int report_test(struct self_test run, self_test_handler *handle, void *context)
{
	struct check_finding *finding = &run.result.finding;
	int tries = 0;
	int err;

	run.result.name = run.test->name;
	run.result.pmu = run.pmu ? run.pmu->name : NULL;
	if (run.pmu && move_to_cores(run.pmu, run.allowed_cpus))
		skip(&run);
	else
		tries = run_test(&run);
	affinity_set(run.allowed_cpus);
	if (tries > 1)
		text_printf(&finding->detail, "at try %d", tries);
	err = text_check(&finding->detail) ?: text_check(&finding->remedy);
	if (!err)
		err = handle(context, &run.result);
	text_free(&finding->detail);
	text_free(&finding->remedy);
	return err;
}

int self_test_run(struct machine *machine, self_test_handler *handle, void *context)
{
	struct cpuset allowed_cpus = { 0 };
	pmu_vec cores = { 0 };
	struct self_test run = { .machine = machine,
				 .allowed_cpus = &allowed_cpus,
				 .cores = &cores };
	int err = pmu_cores(machine, &cores);

	if (!err && affinity_get(&allowed_cpus))
		err = error_set(EINVAL, "cannot find out on which CPUs this process may run");
	for (size_t i = 0; !err && i < BASIC_TEST_COUNT; i++) {
		run.test = &basic_tests[i];
		err = report_test(run, handle, context);
	}
	run.test = &migration_test;
	if (!err && cores.count > 1)
		err = report_test(run, handle, context);
	vec_for_each(pmu, &cores) {
		run.pmu = *pmu;
		for (size_t i = 0; !err && i < ARRAY_SIZE(core_tests); i++) {
			run.test = &core_tests[i];
			err = report_test(run, handle, context);
		}
	}
	cpuset_free(&allowed_cpus);
	vec_free(&cores);
	return err;
}
