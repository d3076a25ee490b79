/* SPDX-License-Identifier: MIT */
/* The counting API on the real kernel. */
#include "unit.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <hwtally/hwtally.h>

#include "kernel/perf.h"
#include "kernel/timer.h"

static volatile uint64_t watched;
static struct hwt_events *events;
static struct hwt_counters *counters;
static struct hwt_workload *workload;

static int clean_up(void **state UNUSED)
{
	hwt_counters_close(counters);
	hwt_workload_free(workload);
	hwt_events_free(events);
	counters = NULL;
	workload = NULL;
	events = NULL;
	return 0;
}

/* Opens "task-clock", then a counter of the stores to `watched`. */
static int try_open(struct hwt_counters_options options)
{
	char text[64];

	snprintf(text, sizeof(text), "task-clock,mem:%p/8:w:u", (const volatile void *)&watched);
	options.size = sizeof(options);
	options.workload = workload;
	if (!events) {
		assert_ok(hwt_events_new(NULL, &events));
		assert_ok(hwt_events_add(events, text));
	}
	return hwt_counters_open(events, &options, &counters);
}

static void open_or_skip(uint64_t flags)
{
	int err = try_open((struct hwt_counters_options){ .flags = flags });

	if (err == -EACCES || err == -EOPNOTSUPP) {
		print_message("%s\n", hwt_error_message());
		skip();
	}
	assert_ok(err);
}

static void store(int times)
{
	while (times--)
		watched = 1;
}

static const struct hwt_reading *reading_at(enum hwt_span span, size_t position)
{
	const struct hwt_frame *frame = NULL;

	assert_ok(hwt_counters_read(counters, span, &frame));
	return hwt_frame_reading(frame, position);
}

static double stores(enum hwt_span span)
{
	const struct hwt_reading *reading = reading_at(span, 1);
	double value = -1;

	if (hwt_reading_status(reading) == HWT_STATUS_UNSUPPORTED) {
		print_message("%s\n", hwt_reading_reason(reading));
		skip();
	}
	assert_ok(hwt_reading_value(reading, &value));
	return value;
}

static void make_workload(const char *script)
{
	assert_ok(hwt_workload_new((const char *[]){ "sh", "-c", script, NULL }, NULL, &workload));
}

TEST(intervals_add_up_and_stopped_time_is_left_out)
{
	open_or_skip(0);
	store(100);
	assert_near(stores(HWT_SPAN_INTERVAL), 100, 0);
	store(20);
	assert_ok(hwt_counters_stop(counters));
	store(5000);
	assert_ok(hwt_counters_start(counters));
	assert_ok(hwt_counters_start(counters));
	store(3);
	assert_near(stores(HWT_SPAN_TOTAL), 123, 0);
	assert_near(stores(HWT_SPAN_INTERVAL), 23, 0);
}

TEST(a_span_without_counting_has_no_value)
{
	double value = 42;

	open_or_skip(HWT_COUNTERS_STOPPED);
	assert_int_equal(hwt_reading_status(reading_at(HWT_SPAN_TOTAL, 0)), HWT_STATUS_NOT_COUNTED);
	assert_int_equal(hwt_reading_value(reading_at(HWT_SPAN_TOTAL, 0), &value), -ENODATA);
	assert_near(value, 42, 0);
}

static void store_in_child(int times)
{
	pid_t child = fork();

	if (!child) {
		store(times);
		_exit(0);
	}
	assert_int_equal(waitpid(child, NULL, 0), child);
}

static void *store_once(void *unused)
{
	store(1);
	return unused;
}

static void overflow_the_rings(void)
{
	for (int i = 0; i < 10000; i++) {
		pthread_t thread;

		assert_int_equal(pthread_create(&thread, NULL, store_once, NULL), 0);
		assert_int_equal(pthread_join(thread, NULL), 0);
	}
}

/* It must come before any test that has a child. */
TEST(lost_records_matter_only_once_there_has_been_a_child_process)
{
	struct rusage children;

	getrusage(RUSAGE_CHILDREN, &children);
	if (children.ru_minflt) {
		print_message("this process had children before its exec\n");
		skip();
	}
	open_or_skip(0);
	overflow_the_rings();
	assert_near(stores(HWT_SPAN_TOTAL), 10000, 0);
	assert_int_equal(hwt_reading_status(reading_at(HWT_SPAN_TOTAL, 1)), HWT_STATUS_OK);
	overflow_the_rings();
	store_in_child(1);
	assert_int_equal(hwt_reading_status(reading_at(HWT_SPAN_TOTAL, 1)), HWT_STATUS_PARTIAL);
}

TEST(children_count_unless_they_are_left_out)
{
	open_or_skip(0);
	store_in_child(70);
	assert_near(stores(HWT_SPAN_TOTAL), 70, 0);

	clean_up(NULL);
	open_or_skip(HWT_COUNTERS_NO_INHERIT);
	store_in_child(70);
	assert_near(stores(HWT_SPAN_TOTAL), 0, 0);
}

/* The clock that a start is checked against is the last event to be opened. */
static void disable_all_but_the_reference(void)
{
	int previous = -1;
	uint64_t id;

	for (int fd = 3; fd < 4096; fd++) {
		if (ioctl(fd, PERF_EVENT_IOC_ID, &id))
			continue;
		if (previous >= 0)
			assert_ok(ioctl(previous, PERF_EVENT_IOC_DISABLE, 0));
		previous = fd;
	}
}

/* The race is too rare to wait for, so the counters are disabled behind the library's back. */
TEST(a_start_that_a_task_has_missed_makes_the_counts_partial)
{
	int gate[2];
	pid_t child;
	char byte;

	open_or_skip(HWT_COUNTERS_STOPPED);
	assert_ok(pipe(gate));
	child = fork();
	if (!child) {
		close(gate[1]);
		_exit((int)read(gate[0], &byte, 1));
	}
	assert_ok(hwt_counters_start(counters));
	store(7);
	assert_near(stores(HWT_SPAN_INTERVAL), 7, 0);
	assert_int_equal(hwt_reading_status(reading_at(HWT_SPAN_TOTAL, 1)), HWT_STATUS_OK);

	disable_all_but_the_reference();
	for (uint64_t end_ns = timer_thread_cpu_ns() + 50 * NS_PER_MS;
	     timer_thread_cpu_ns() < end_ns;)
		store(1);
	assert_ok(hwt_counters_stop(counters));
	assert_int_equal(hwt_reading_status(reading_at(HWT_SPAN_TOTAL, 1)), HWT_STATUS_PARTIAL);
	close(gate[0]);
	close(gate[1]);
	assert_int_equal(waitpid(child, NULL, 0), child);
}

TEST(a_thread_that_is_named_twice_counts_once)
{
	const int ids[] = { getpid(), getpid() };

	open_or_skip(0);
	clean_up(NULL);
	assert_ok(try_open((struct hwt_counters_options){
		.pids = ids, .pid_count = 2, .tids = ids, .tid_count = 1 }));
	store(9);
	assert_near(stores(HWT_SPAN_TOTAL), 9, 0);
	assert_int_equal(hwt_counters_service(counters), 0);
}

TEST(a_workload_is_counted_from_its_exec_to_its_end)
{
	const struct hwt_frame *frame = NULL;
	uint64_t elapsed;
	int status = 0;

	make_workload("exit 7");
	open_or_skip(0);
	assert_int_equal(hwt_reading_status(reading_at(HWT_SPAN_TOTAL, 0)), HWT_STATUS_NOT_COUNTED);
	assert_int_equal(hwt_counters_stop(counters), -EBUSY);
	assert_int_equal(hwt_workload_wait(workload, -1, &status), -EINVAL);

	assert_ok(hwt_workload_start(workload));
	assert_int_equal(hwt_workload_start(workload), -EALREADY);
	assert_ok(hwt_workload_wait(workload, 60000, &status));
	assert_int_equal(status, 7);

	assert_ok(hwt_counters_read(counters, HWT_SPAN_TOTAL, &frame));
	assert_int_equal(hwt_reading_status(hwt_frame_reading(frame, 0)), HWT_STATUS_OK);
	elapsed = hwt_frame_elapsed_ns(frame);
	assert_true(elapsed > 0);
	assert_ok(hwt_counters_read(counters, HWT_SPAN_TOTAL, &frame));
	assert_int_equal(hwt_frame_elapsed_ns(frame), elapsed);
}

TEST(a_signal_ends_a_workload_with_the_status_of_a_shell)
{
	int status = 0;

	make_workload("exec sleep 60");
	assert_ok(hwt_workload_start(workload));
	assert_int_equal(hwt_workload_wait(workload, 1, &status), -ETIMEDOUT);
	assert_int_equal(hwt_workload_signal(workload, SIGTERM), 1);
	assert_ok(hwt_workload_wait(workload, -1, &status));
	assert_int_equal(status, 128 + SIGTERM);
	assert_int_equal(hwt_workload_signal(workload, SIGTERM), 0);
}

TEST(freeing_a_workload_leaves_no_child)
{
	for (int started = 0; started < 2; started++) {
		make_workload("exec sleep 60");
		if (started)
			assert_ok(hwt_workload_start(workload));
		clean_up(NULL);
		assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
	}
}

TEST(a_missing_program_fails_at_the_start)
{
	assert_ok(hwt_workload_new((const char *[]){ "no-such-program", NULL }, NULL, &workload));
	assert_int_equal(hwt_workload_start(workload), -ENOENT);
	assert_contains(hwt_error_message(), "'no-such-program': command not found");
	assert_int_equal(try_open((struct hwt_counters_options){ 0 }), -EINVAL);
}

TEST(bad_options_are_refused)
{
	const int dead = INT32_MAX;

	assert_int_equal(try_open((struct hwt_counters_options){ .flags = 1U << 31 }), -EINVAL);
	assert_int_equal(try_open((struct hwt_counters_options){ .split = HWT_BY(63) }), -EINVAL);
	assert_int_equal(try_open((struct hwt_counters_options){ .pid_count = 1 }), -EINVAL);
	assert_int_equal(try_open((struct hwt_counters_options){ .pids = &dead, .pid_count = 1 }),
			 -ESRCH);
	assert_contains(hwt_error_message(), "no running process 2147483647");
	assert_null(counters);
}

#define api_test(test) cmocka_unit_test_teardown(test, clean_up)

int main(void)
{
	const struct CMUnitTest tests[] = {
		api_test(intervals_add_up_and_stopped_time_is_left_out),
		api_test(a_span_without_counting_has_no_value),
		api_test(lost_records_matter_only_once_there_has_been_a_child_process),
		api_test(children_count_unless_they_are_left_out),
		api_test(a_start_that_a_task_has_missed_makes_the_counts_partial),
		api_test(a_thread_that_is_named_twice_counts_once),
		api_test(a_workload_is_counted_from_its_exec_to_its_end),
		api_test(a_signal_ends_a_workload_with_the_status_of_a_shell),
		api_test(freeing_a_workload_leaves_no_child),
		api_test(a_missing_program_fails_at_the_start),
		api_test(bad_options_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
