/* SPDX-License-Identifier: MIT */
/* Workloads and spawners in a program that has signal handlers and descriptors of its own. */
#include "unit.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <hwtally/hwtally.h>

#include "kernel/perf.h"

enum {
	PATIENCE_MS = 20000,
	SIGNALS = 5,
};

static const char *const read_a_line[] = { "sh", "-c", "read line; exit 7", NULL };
static int input[2];
static volatile sig_atomic_t signals_left;

static void redirect(void *data UNUSED)
{
	dup2(input[0], STDIN_FILENO);
	for (int fd = 1; fd <= 9; fd++)
		dup2(STDIN_FILENO, fd);
}

static int start(bool is_spawner, struct hwt_workload **workload)
{
	const struct hwt_workload_options options = { .size = sizeof(options),
						      .prepare = redirect };

	if (is_spawner)
		return hwt_workload_new_spawner(&options, workload)
			       ?: hwt_workload_spawn(*workload, read_a_line);
	return hwt_workload_new(read_a_line, &options, workload) ?: hwt_workload_start(*workload);
}

static int open_input(void **state UNUSED)
{
	return pipe2(input, O_CLOEXEC);
}

static int close_input(void **state UNUSED)
{
	close(input[0]);
	close(input[1]);
	return setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
}

static void end_command_at_last_signal(int number UNUSED)
{
	if (signals_left && !--signals_left && write(input[1], "\n", 1) != 1)
		_exit(1);
}

TEST(handled_signals_neither_end_a_wait_nor_prolong_it)
{
	const struct sigaction action = { .sa_handler = end_command_at_last_signal };
	const struct itimerval often = { { .tv_usec = 5000 }, { .tv_usec = 5000 } };

	sigaction(SIGALRM, &action, NULL);
	setitimer(ITIMER_REAL, &often, NULL);
	for (int kind = 0; kind < 4; kind++) {
		struct hwt_workload *workload = NULL;
		uint64_t began_ns;
		int status = 0;

		assert_ok(start(kind % 2, &workload));
		began_ns = perf_now_ns();
		assert_int_equal(hwt_workload_wait(workload, 50, &status), -ETIMEDOUT);
		assert_true(perf_now_ns() - began_ns >= 50 * NS_PER_MS);
		signals_left = SIGNALS;
		assert_ok(hwt_workload_wait(workload, kind / 2 ? -1 : PATIENCE_MS, &status));
		assert_int_equal(status, 7);
		hwt_workload_free(workload);
	}
}

TEST(a_spawner_closes_what_an_exec_would_and_no_more)
{
	const char *const argv[] = { "sh", "-c", "echo >&9", NULL };
	struct hwt_workload *spawner = NULL;
	struct pollfd end = { .events = POLLIN };
	int status = -1;
	int ends[2];

	assert_ok(pipe2(ends, O_CLOEXEC));
	assert_int_equal(dup2(input[1], 9), 9);
	assert_ok(hwt_workload_new_spawner(NULL, &spawner));
	close(ends[1]);
	end.fd = ends[0];
	assert_int_equal(poll(&end, 1, PATIENCE_MS), 1);
	assert_true(end.revents & POLLHUP);
	assert_ok(hwt_workload_spawn(spawner, argv));
	assert_ok(hwt_workload_wait(spawner, -1, &status));
	assert_int_equal(status, 0);
	hwt_workload_free(spawner);
	close(ends[0]);
	close(9);
}

/* Returns 0 if both kinds of workload run, and a snippet is assembled and measured. */
static int spawn_everything(void)
{
	const struct hwt_frame *frame;
	struct hwt_events *events;
	struct hwt_bench *bench;

	for (int is_spawner = 0; is_spawner < 2; is_spawner++) {
		struct hwt_workload *workload;
		int status = 0;

		if (start(is_spawner, &workload) || write(input[1], "\n", 1) != 1 ||
		    hwt_workload_wait(workload, PATIENCE_MS, &status) || status != 7)
			return 1;
		hwt_workload_free(workload);
	}
	if (hwt_bench_new(&bench) || hwt_events_new(NULL, &events) ||
	    hwt_events_add(events, "page-faults") ||
	    hwt_bench_set_code(bench, HWT_BENCH_CODE, HWT_BENCH_ASSEMBLY, "nop", 3))
		return 2;
	hwt_bench_set_events(bench, events);
	return hwt_bench_run(bench, &frame) ? 3 : 0;
}

TEST(any_of_the_standard_streams_may_be_closed)
{
	for (int closed = 0; closed < 8; closed++) {
		const pid_t child = fork();
		int status = -1;

		if (!child) {
			for (int fd = 0; fd <= STDERR_FILENO; fd++) {
				if (closed & 1 << fd)
					close(fd);
			}
			_exit(spawn_everything());
		}
		waitpid(child, &status, 0);
		assert_int_equal(status, 0);
	}
}

int main(void)
{
#define CASE(name) cmocka_unit_test_setup_teardown(name, open_input, close_input)
	const struct CMUnitTest tests[] = {
		CASE(handled_signals_neither_end_a_wait_nor_prolong_it),
		CASE(a_spawner_closes_what_an_exec_would_and_no_more),
		CASE(any_of_the_standard_streams_may_be_closed),
	};

	/* Whatever ran the test may have left descriptors under the numbers that it uses. */
	for (int fd = STDERR_FILENO + 1; fd <= 9; fd++)
		close(fd);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
