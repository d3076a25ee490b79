/* SPDX-License-Identifier: MIT */
/* What a forked child can do with the handles that it inherits, and that the parent's go on. */
#include "unit.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <hwtally/hwtally.h>

/* cmocka's assertions would go on with the other tests in the child. */
#define EXPECT(call, wanted)          \
	((call) == (wanted) ? (void)0 \
			    : (dprintf(STDERR_FILENO, "in the child: %s\n", #call), _exit(1)))

enum {
	MOST_FDS = 256,
	PATIENCE_S = 20,
};

static volatile uint64_t watched;
static struct hwt_events *events;
static struct hwt_counters *counters;
static struct hwt_meter *meter;
static struct hwt_sample *samples[2];
static struct hwt_freq *freq;
static struct hwt_recorder *recorder;
static struct hwt_workload *workload;
static struct hwt_workload *spawner;
static const char *const exit_7[] = { "sh", "-c", "exit 7", NULL };
static const struct hwt_frame *frame;

static int discard(void *data UNUSED, const void *bytes UNUSED, size_t size UNUSED)
{
	return 0;
}

static void store(int times)
{
	while (times--)
		watched = 1;
}

static double first_value(void)
{
	double value = -1;

	hwt_reading_value(hwt_frame_reading(frame, 0), &value);
	return value;
}

static void open_all(uint64_t flags, uint64_t split)
{
	const struct hwt_counters_options options = { .size = sizeof(options),
						      .flags = flags,
						      .split = split };
	const struct hwt_recorder_options recording = { .size = sizeof(recording),
							.write = discard };
	const struct hwt_freq_options sampling = { .size = sizeof(sampling),
						   .flags = HWT_FREQ_BACKGROUND };
	char text[64];
	int err;

	snprintf(text, sizeof(text), "mem:%p/8:w:u,task-clock", (const volatile void *)&watched);
	assert_ok(hwt_events_new(NULL, &events));
	assert_ok(hwt_events_add(events, text));
	err = hwt_meter_open(events, NULL, &meter);
	if (err == -EACCES || err == -EOPNOTSUPP) {
		print_message("%s\n", hwt_error_message());
		skip();
	}
	assert_ok(err);
	assert_ok(hwt_workload_new(exit_7, NULL, &workload));
	assert_ok(hwt_workload_new_spawner(NULL, &spawner));
	assert_ok(hwt_freq_open(&sampling, &freq));
	assert_ok(hwt_counters_open(events, &options, &counters));
	assert_ok(hwt_recorder_open(&recording, &recorder));
	for (size_t i = 0; i < ARRAY_SIZE(samples); i++) {
		assert_ok(hwt_sample_new(meter, &samples[i]));
		assert_ok(hwt_meter_read(meter, samples[i]));
	}
}

static void close_all(void)
{
	hwt_recorder_close(recorder);
	hwt_counters_close(counters);
	hwt_freq_close(freq);
	hwt_workload_free(spawner);
	hwt_workload_free(workload);
	hwt_sample_free(samples[0]);
	hwt_sample_free(samples[1]);
	hwt_meter_close(meter);
	hwt_events_free(events);
}

static void expect_refusals(void)
{
	const struct hwt_counters_options counting = { .size = sizeof(counting),
						       .workload = workload };
	const struct hwt_recorder_options recording = { .size = sizeof(recording),
							.workload = workload,
							.write = discard };

	EXPECT(hwt_counters_read(counters, HWT_SPAN_TOTAL, &frame), -ECHILD);
	EXPECT(hwt_counters_query(counters, NULL, 0, &frame), -ECHILD);
	EXPECT(hwt_counters_start(counters), -ECHILD);
	EXPECT(hwt_counters_stop(counters), -ECHILD);
	EXPECT(hwt_counters_service(counters), -ECHILD);
	EXPECT(hwt_counters_fd(counters), -ECHILD);
	EXPECT(hwt_counters_next_run(counters, NULL), -ECHILD);
	EXPECT(hwt_counters_open(events, &counting, &counters), -ECHILD);
	EXPECT(hwt_meter_read(meter, samples[1]), -ECHILD);
	EXPECT(hwt_meter_subtract(meter, samples[1], samples[0], &frame), -ECHILD);
	EXPECT(hwt_freq_read(freq, HWT_SPAN_TOTAL, &frame), -ECHILD);
	EXPECT(hwt_freq_service(freq), -ECHILD);
	EXPECT(hwt_freq_fd(freq), -ECHILD);
	EXPECT(hwt_recorder_service(recorder), -ECHILD);
	EXPECT(hwt_recorder_finish(recorder), -ECHILD);
	EXPECT(hwt_recorder_fd(recorder), -ECHILD);
	EXPECT(hwt_recorder_open(&recording, &recorder), -ECHILD);
	EXPECT(hwt_workload_start(workload), -ECHILD);
	EXPECT(hwt_workload_signal(workload, SIGKILL), -ECHILD);
	EXPECT(hwt_workload_wait(workload, 0, NULL), -ECHILD);
	EXPECT(hwt_workload_spawn(spawner, exit_7), -ECHILD);
}

/* As a daemon does, the child takes the inherited numbers for files of its own. */
static void expect_closing_to_spare_files(void)
{
	for (int fd = STDERR_FILENO + 1; fd < MOST_FDS; fd++)
		dup2(STDERR_FILENO, fd);
	close_all();
	for (int fd = STDERR_FILENO + 1; fd < MOST_FDS; fd++)
		EXPECT(fcntl(fd, F_GETFD), 0);
}

static void refuse_and_close(void)
{
	expect_refusals();
	close_all();
}

/* Its own handles work, and do not make the inherited ones look like its own. */
static void count_for_itself(void)
{
	struct hwt_counters *own = NULL;

	EXPECT(hwt_counters_open(events, NULL, &own), 0);
	store(30);
	EXPECT(hwt_counters_read(own, HWT_SPAN_TOTAL, &frame), 0);
	EXPECT(first_value(), 30);
	expect_refusals();
}

static pid_t fork_without_handlers(void)
{
	return (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
}

static void run_in_child(pid_t (*make_child)(void), void (*work)(void))
{
	const pid_t child = make_child();
	int status = -1;

	if (!child) {
		signal(SIGSEGV, SIG_DFL);
		alarm(PATIENCE_S);
		work();
		_exit(0);
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
}

static void check_parent(double counted_before)
{
	int status = 0;

	store(100);
	assert_ok(hwt_counters_read(counters, HWT_SPAN_TOTAL, &frame));
	assert_near(first_value(), counted_before + 100, 0);
	assert_ok(hwt_meter_read(meter, samples[1]));
	assert_ok(hwt_meter_subtract(meter, samples[1], samples[0], &frame));
	assert_near(first_value(), 100, 0);
	assert_ok(hwt_freq_read(freq, HWT_SPAN_TOTAL, &frame));
	assert_ok(hwt_recorder_finish(recorder));
	assert_ok(hwt_workload_start(workload));
	assert_ok(hwt_workload_wait(workload, -1, &status));
	assert_int_equal(status, 7);
	assert_ok(hwt_workload_spawn(spawner, exit_7));
	assert_ok(hwt_workload_wait(spawner, -1, &status));
	assert_int_equal(status, 7);
	close_all();
}

TEST(a_child_is_refused_and_may_close)
{
	open_all(0, 0);
	run_in_child(fork, refuse_and_close);
	run_in_child(fork, expect_closing_to_spare_files);
	run_in_child(fork_without_handlers, expect_refusals);
	check_parent(0);
}

TEST(the_same_with_a_background_thread)
{
	open_all(HWT_COUNTERS_BACKGROUND, 0);
	run_in_child(fork, refuse_and_close);
	check_parent(0);
}

TEST(the_same_with_rows_for_threads)
{
	open_all(0, HWT_BY(HWT_LABEL_TID));
	run_in_child(fork, refuse_and_close);
	check_parent(0);
}

TEST(a_child_counts_for_itself_with_inherited_events)
{
	open_all(0, 0);
	run_in_child(fork, count_for_itself);
	check_parent(30);
}

static struct hwt_bench *bench;

static void run_bench(void)
{
	EXPECT(hwt_bench_run(bench, &frame), 0);
	hwt_bench_free(bench);
}

TEST(a_child_runs_an_inherited_benchmark)
{
	assert_ok(hwt_bench_new(&bench));
	assert_ok(hwt_events_new(NULL, &events));
	assert_ok(hwt_events_add(events, "page-faults"));
	hwt_bench_set_events(bench, events);
	assert_ok(hwt_bench_set_code(bench, HWT_BENCH_CODE, HWT_BENCH_ASSEMBLY, "nop", 3));
	assert_ok(hwt_bench_run(bench, &frame));
	run_in_child(fork, run_bench);
	assert_ok(hwt_bench_run(bench, &frame));
	hwt_bench_free(bench);
	hwt_events_free(events);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_child_is_refused_and_may_close),
		cmocka_unit_test(the_same_with_a_background_thread),
		cmocka_unit_test(the_same_with_rows_for_threads),
		cmocka_unit_test(a_child_counts_for_itself_with_inherited_events),
		cmocka_unit_test(a_child_runs_an_inherited_benchmark),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
