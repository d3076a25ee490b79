/* SPDX-License-Identifier: MIT */
/* Workloads and spawners in a program that has signal handlers and descriptors of its own. */
#include "unit.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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

/* Runs @argv to its end, and returns its status or the library's error. */
static int run(bool is_spawner, const char *const *argv, struct hwt_workload_options options)
{
	struct hwt_workload *workload = NULL;
	int status = -1;
	int err;

	options.size = sizeof(options);
	if (is_spawner)
		err = hwt_workload_new_spawner(&options, &workload)
			      ?: hwt_workload_spawn(workload, argv);
	else
		err = hwt_workload_new(argv, &options, &workload) ?: hwt_workload_start(workload);
	if (!err)
		err = hwt_workload_wait(workload, PATIENCE_MS, &status);
	hwt_workload_free(workload);
	return err ? err : status;
}

/* Both kinds of workload must print @expected. */
static void assert_prints(const char *const *argv, struct hwt_workload_options options,
			  const char *expected)
{
	for (int is_spawner = 0; is_spawner < 2; is_spawner++) {
		char output[256] = "";

		options.stdio = (const int[]){ -1, input[1], -1 };
		assert_int_equal(run(is_spawner, argv, options), 0);
		assert_true(read(input[0], output, sizeof(output) - 1) > 0);
		assert_string_equal(output, expected);
	}
}

TEST(the_standard_streams_can_be_swapped_and_zero_is_a_descriptor)
{
	const char *const argv[] = { "sh", "-c", "read word; echo $word >&2", NULL };
	const int saved[] = { dup(0), dup(2) };

	for (int is_spawner = 0; is_spawner < 2; is_spawner++) {
		char output[8] = "";
		int status;

		assert_int_equal(write(input[1], "abc\n", 4), 4);
		dup2(input[1], 0);
		dup2(input[0], 2);
		status = run(is_spawner, argv,
			     (struct hwt_workload_options){ .stdio = (const int[]){ 2, -1, 0 } });
		dup2(saved[0], 0);
		dup2(saved[1], 2);
		assert_int_equal(status, 0);
		assert_int_equal(read(input[0], output, sizeof(output) - 1), 4);
		assert_string_equal(output, "abc\n");
	}
	close(saved[0]);
	close(saved[1]);
	assert_int_equal(
		run(false, argv,
		    (struct hwt_workload_options){ .stdio = (const int[]){ 0, saved[0], -1 } }),
		-EBADF);
	assert_non_null(strstr(hwt_error_message(), "output, is not open"));
}

TEST(the_environment_is_replaced_and_its_path_finds_the_program)
{
	const char *const env[] = { "env", NULL };
	const char *const two[] = { "A=1", "PATH=/nowhere:/usr/bin:/bin", NULL };
	const char *const lost[] = { "PATH=/nowhere", NULL };

	assert_prints(env, (struct hwt_workload_options){ .environment = two },
		      "A=1\nPATH=/nowhere:/usr/bin:/bin\n");
	assert_prints(
		env,
		(struct hwt_workload_options){ .environment = (const char *[]){ "B=2", NULL } },
		"B=2\n");
	for (int is_spawner = 0; is_spawner < 2; is_spawner++) {
		assert_int_equal(
			run(is_spawner, env, (struct hwt_workload_options){ .environment = lost }),
			-ENOENT);
		assert_non_null(strstr(hwt_error_message(), "command not found"));
	}
}

TEST(a_command_runs_in_its_directory_or_not_at_all)
{
	const char *const pwd[] = { "./pwd", "-P", NULL };
	char *bin = realpath("/bin", NULL);
	char expected[64];

	snprintf(expected, sizeof(expected), "%s\n", bin);
	assert_prints(pwd, (struct hwt_workload_options){ .directory = "/bin" }, expected);
	free(bin);
	for (int is_spawner = 0; is_spawner < 2; is_spawner++) {
		assert_int_equal(run(is_spawner, pwd,
				     (struct hwt_workload_options){ .directory = "/nowhere" }),
				 -ENOENT);
		assert_non_null(strstr(hwt_error_message(), "'/nowhere' as the working directory"));
		assert_int_equal(run(is_spawner, pwd,
				     (struct hwt_workload_options){ .directory = "/dev/null" }),
				 -ENOTDIR);
	}
}

static void ignore_sigusr2(void *data UNUSED)
{
	signal(SIGUSR2, SIG_IGN);
}

TEST(signals_are_reset_except_for_nohup_the_flag_and_the_hook)
{
	/* Of the first 28 signals. The rest include libc's own, which it does not let us set. */
	const char *const argv[] = { "sed", "-En", "s/^Sig(Blk|Ign):.*(.{7})$/\\2/p",
				     "/proc/self/status", NULL };
	sigset_t mask;
	sigset_t saved;

	for (int number = 1; number <= SIGWINCH; number++)
		signal(number, number == SIGHUP || number == SIGPIPE || number == SIGXFSZ
				       ? SIG_IGN
				       : SIG_DFL);
	sigemptyset(&mask);
	sigaddset(&mask, SIGTERM);
	sigprocmask(SIG_SETMASK, &mask, &saved);
	assert_prints(argv, (struct hwt_workload_options){ 0 }, "0000000\n0000001\n");
	assert_prints(argv, (struct hwt_workload_options){ .prepare = ignore_sigusr2 },
		      "0000000\n0000801\n");
	assert_prints(argv, (struct hwt_workload_options){ .flags = HWT_WORKLOAD_KEEP_SIGNALS },
		      "0004000\n1001001\n");
	sigprocmask(SIG_SETMASK, &saved, NULL);
}

static int wakeup[2];

static void write_wakeup(int number UNUSED)
{
	if (write(wakeup[1], "", 1) != 1)
		_exit(1);
}

TEST(a_signal_before_or_during_the_wait_interrupts_it_through_a_descriptor)
{
	const struct sigaction action = { .sa_handler = write_wakeup, .sa_flags = SA_RESTART };
	const struct hwt_workload_options options = { .size = sizeof(options),
						      .stdio = (const int[]){ input[0], -1, -1 },
						      .interrupt_fd = &wakeup[0] };

	assert_ok(pipe2(wakeup, O_CLOEXEC));
	sigaction(SIGALRM, &action, NULL);
	for (int is_spawner = 0; is_spawner < 2; is_spawner++) {
		struct hwt_workload *workload = NULL;
		int status = 0;
		char byte;

		assert_ok(is_spawner ? hwt_workload_new_spawner(&options, &workload)
				     : hwt_workload_new(read_a_line, &options, &workload));
		assert_ok(is_spawner ? hwt_workload_spawn(workload, read_a_line)
				     : hwt_workload_start(workload));
		raise(SIGALRM);
		assert_int_equal(hwt_workload_wait(workload, -1, &status), -EINTR);
		assert_int_equal(read(wakeup[0], &byte, 1), 1);
		assert_int_equal(hwt_workload_wait(workload, 0, &status), -ETIMEDOUT);
		setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 20000 }, NULL);
		assert_int_equal(hwt_workload_wait(workload, -1, &status), -EINTR);
		assert_int_equal(read(wakeup[0], &byte, 1), 1);
		assert_int_equal(write(input[1], "\n", 1), 1);
		assert_ok(hwt_workload_wait(workload, -1, &status));
		assert_int_equal(status, 7);
		hwt_workload_free(workload);
	}
	close(wakeup[0]);
	close(wakeup[1]);
}

static int count_descriptors(void)
{
	int count = 0;

	for (int fd = 0; fd < 256; fd++)
		count += fcntl(fd, F_GETFD) >= 0;
	return count;
}

TEST(events_are_kept_alive_once_and_until_they_are_freed)
{
	const int before = count_descriptors();
	struct hwt_counters *counters = NULL;
	struct hwt_events *events = NULL;
	bool may_count;

	assert_ok(hwt_events_new(NULL, &events));
	assert_ok(hwt_events_add(events, "page-faults"));
	may_count = !hwt_counters_open(events, NULL, &counters);
	hwt_counters_close(counters);
	assert_ok(hwt_events_add(events, "duration_time,mem:0x1000"));
	hwt_events_keep_alive(events);
	hwt_events_keep_alive(events);
	assert_int_equal(count_descriptors(), before + (may_count ? 2 : 0));
	hwt_events_free(events);
	assert_int_equal(count_descriptors(), before);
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
		CASE(the_standard_streams_can_be_swapped_and_zero_is_a_descriptor),
		CASE(the_environment_is_replaced_and_its_path_finds_the_program),
		CASE(a_command_runs_in_its_directory_or_not_at_all),
		CASE(signals_are_reset_except_for_nohup_the_flag_and_the_hook),
		CASE(a_signal_before_or_during_the_wait_interrupts_it_through_a_descriptor),
		CASE(events_are_kept_alive_once_and_until_they_are_freed),
		CASE(any_of_the_standard_streams_may_be_closed),
	};

	/* Whatever ran the test may have left descriptors under the numbers that it uses. */
	for (int fd = STDERR_FILENO + 1; fd <= 9; fd++)
		close(fd);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
