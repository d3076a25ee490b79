/* SPDX-License-Identifier: MIT */
/* The sources of frequency that read files, on trees that change between samples. */
#include <fcntl.h>
#include <limits.h>
#include <malloc.h>
#include <poll.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"
#include "frequencies.h"
#include "kernel/ticks.h"
#include "mock_machine.h"
#include "unit.h"

#define CPUS "sys/devices/system/cpu"

static struct hwt_freq *freq;
static time_t seconds_asleep;

/* Takes the place of libc's, so that a test can suspend the machine. */
int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
	const int result = (int)syscall(SYS_clock_gettime, clock_id, tp);

	if (clock_id == CLOCK_BOOTTIME)
		tp->tv_sec += seconds_asleep;
	return result;
}

static int clean_up(void **state)
{
	hwt_freq_close(freq);
	freq = NULL;
	return mock_release(state);
}

/* Valid until the next call but one. */
static const char *path_of(const char *name)
{
	static char paths[2][PATH_MAX];
	static size_t turn;

	turn = !turn;
	snprintf(paths[turn], PATH_MAX, "%s/%s", mock_root(), name);
	return paths[turn];
}

static int try_open(struct hwt_freq_options options)
{
	options.size = sizeof(options);
	options.sysfs = path_of("sys");
	options.flags |= HWT_FREQ_NO_SENSORS;
	return hwt_freq_open(&options, &freq);
}

static void open_with_load(void)
{
	assert_ok(try_open((struct hwt_freq_options){ .procfs = path_of("proc") }));
}

static void set_cpu(int cpu, const char *file, const char *contents)
{
	mock_write(contents, CPUS "/cpu%d/%s", cpu, file);
}

/* CPUs 0 and 2 are in package 36, and CPU 5 is in package 8442. */
static void set_all(const char *file, const char *contents)
{
	mock_write("0,2,5\n", CPUS "/online");
	set_cpu(0, "topology/physical_package_id", "36\n");
	set_cpu(2, "topology/physical_package_id", "36\n");
	set_cpu(5, "topology/physical_package_id", "8442\n");
	set_cpu(0, file, contents);
	set_cpu(2, file, contents);
	set_cpu(5, file, contents);
}

/* Each is user, nice, system, idle, iowait, irq, softirq and steal. */
static void set_load(const char *cpu0, const char *cpu2, const char *cpu5)
{
	char text[512];

	snprintf(text, sizeof(text), "cpu  1 1 1 1\ncpu0 %s\ncpu2 %s\ncpu5 %s\nintr 5 6\n", cpu0,
		 cpu2, cpu5);
	mock_write(text, "proc/stat");
}

static double tsc_mhz(void)
{
	const uint64_t hz = tsc_measured_frequency();

	if (!hz) {
		print_message("only x86 has a TSC\n");
		skip();
	}
	return (double)hz / 1e6;
}

static double open_amperf(void)
{
	const double mhz = tsc_mhz();

	set_all("amperf", "1000 1000\n");
	assert_ok(try_open((struct hwt_freq_options){ .flags = HWT_FREQ_RAW }));
	return mhz;
}

static void open_cppc(const char *counters, const char *lowest_freq)
{
	set_all("acpi_cppc/feedback_ctrs", counters);
	set_all("acpi_cppc/reference_perf", "100\n");
	set_all("acpi_cppc/highest_perf", "300\n");
	set_all("acpi_cppc/lowest_perf", "50\n");
	set_all("acpi_cppc/lowest_freq", lowest_freq);
	set_all("acpi_cppc/nominal_perf", "250\n");
	set_all("acpi_cppc/nominal_freq", "3000\n");
	set_load("0 0 0 0", "0 0 0 0", "0 0 0 0");
	open_with_load();
}

static void open_cpufreq(void)
{
	set_all("cpufreq/scaling_cur_freq", "1000000\n");
	set_load("9 0 0 9 9 0 0 0", "9 0 0 9 9 0 0 0", "9 0 0 9 9 0 0 0");
	open_with_load();
}

TEST(amperf_adds_counters_before_it_divides)
{
	const double tsc = open_amperf();
	double ticks;

	set_cpu(0, "amperf", "3001000 2001000\n");
	set_cpu(2, "amperf", "501000 1001000\n");
	usleep(10000);
	take_interval(freq);
	assert_figure(of_cpu("aperf", 0), OK, 3000000, 0);
	assert_figure(of_package("mperf", 36, NULL), OK, 3000000, 0);
	assert_figure(of_cpu("busy_mhz", 0), OK, 1.5 * tsc, tsc / 100);
	assert_figure(of_package("busy_mhz", 36, NULL), OK, 3.5 / 3 * tsc, tsc / 100);
	assert_figure(of_package("busy_mhz", 36, "mean"), OK, tsc, tsc / 100);
	assert_figure(of_package("busy_mhz", 36, "std"), OK, tsc / 2, tsc / 100);
	assert_figure(of_package("busy_mhz", 36, "min"), OK, tsc / 2, tsc / 100);
	assert_figure(of_package("busy_mhz", 36, "max"), OK, 1.5 * tsc, tsc / 100);
	ticks = of_cpu("tsc", 0)->value;
	assert_figure(of_cpu("busy_percent", 0), OK, 2e8 / ticks, 1e-3);
	assert_figure(of_cpu("avg_mhz", 0), OK, 3e6 / ticks * tsc, 3);

	/* An idle CPU has no busy clock, and the machine does not miss it. */
	assert_figure(of_cpu("avg_mhz", 5), OK, 0, 0);
	assert_lacking(of_cpu("busy_mhz", 5), NOT_COUNTED, "idle");
	assert_figure(of_machine("busy_mhz"), OK, 3.5 / 3 * tsc, tsc / 100);
}

TEST(a_counter_that_falls_or_leaps_costs_one_span_of_one_cpu)
{
	open_amperf();
	set_cpu(0, "amperf", "10 2000\n");
	set_cpu(2, "amperf", "1500 2000\n");
	set_cpu(5, "amperf", "18446744073709551615 2000\n");
	take_interval(freq);
	assert_lacking(of_cpu("avg_mhz", 0), NOT_COUNTED, "fell");
	assert_lacking(of_cpu("aperf", 0), NOT_COUNTED, "fell");
	assert_lacking(of_cpu("busy_mhz", 5), NOT_COUNTED, "no CPU's clock");
	assert_figure(of_package("aperf", 36, NULL), PARTIAL, 500, 0);
	assert_int_equal(of_package("busy_mhz", 36, "mean")->status, HWT_STATUS_PARTIAL);
	set_cpu(0, "amperf", "30 2010\n");
	take_interval(freq);
	assert_figure(of_cpu("aperf", 0), OK, 20, 0);
}

TEST(the_next_good_read_makes_up_for_a_bad_one)
{
	static const char *const bad[] = { "", "\n", "12", "a b", "-5 6", "1 2 3", "1 2x" };

	open_amperf();
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		set_cpu(0, "amperf", bad[i]);
		take_interval(freq);
		assert_lacking(of_cpu("avg_mhz", 0), NOT_COUNTED, "cpu0/amperf");
		assert_figure(of_cpu("avg_mhz", 2), OK, 0, 0);
	}
	set_cpu(0, "amperf", "1700 1500\r\n");
	take_interval(freq);
	assert_figure(of_cpu("aperf", 0), OK, 700, 0);
	assert_true(of_cpu("aperf", 0)->elapsed_ns > taken_frame()->elapsed.ns);
	take_total(freq);
	assert_figure(of_machine("aperf"), OK, 700, 0);
}

TEST(an_offline_cpu_is_gone_until_it_has_been_back_for_a_span)
{
	open_amperf();
	mock_write("0,5\n", CPUS "/online");
	take_interval(freq);
	assert_lacking(of_cpu("avg_mhz", 2), GONE, "offline");
	assert_figure(of_machine("avg_mhz"), PARTIAL, 0, 0);
	mock_write("0-5\n", CPUS "/online");
	take_interval(freq);
	assert_lacking(of_cpu("avg_mhz", 2), GONE, "offline");
	set_cpu(2, "amperf", "1001 1001\n");
	take_interval(freq);
	assert_figure(of_machine("aperf"), OK, 1, 0);
}

TEST(a_suspend_costs_its_span)
{
	open_amperf();
	seconds_asleep += 60;
	take_interval(freq);
	assert_lacking(of_machine("avg_mhz"), NOT_COUNTED, "suspended");
	take_interval(freq);
	assert_figure(of_machine("avg_mhz"), OK, 0, 0);
}

/* In a file the registers overlap: byte 0xe8 is APERF's lowest, and MPERF's second. */
TEST(msr_reads_the_two_registers)
{
	const unsigned char byte = 3;
	int fd;

	tsc_mhz();
	mock_write("0-1\n", CPUS "/online");
	mock_write("", "dev/cpu/0/msr_safe");
	fd = open(path_of("dev/cpu/0/msr_safe"), O_WRONLY | O_CLOEXEC);
	assert_ok(ftruncate(fd, 4096));
	assert_ok(try_open(
		(struct hwt_freq_options){ .dev = path_of("dev"), .flags = HWT_FREQ_RAW }));
	assert_string_equal(hwt_freq_source(freq), "msr");
	assert_int_equal(pwrite(fd, &byte, 1, 0xe8), 1);
	close(fd);
	take_interval(freq);
	assert_figure(of_cpu("aperf", 0), OK, 3, 0);
	assert_figure(of_cpu("mperf", 0), OK, 3 << 8, 0);
	assert_lacking(of_cpu("aperf", 1), UNSUPPORTED, "cpu/1/msr");
}

TEST(cppc_maps_performance_along_the_firmwares_line)
{
	open_cppc("ref:1000 del:1000\n", "1000\n");
	set_cpu(0, "acpi_cppc/feedback_ctrs", "ref:4000 del:5500\n");
	set_cpu(2, "acpi_cppc/feedback_ctrs", "ref:2000 del:3500\n");
	set_load("25 0 0 75", "100 0 0 0", "0 0 0 100");
	take_interval(freq);
	assert_figure(of_cpu("busy_mhz", 0), OK, 2000, 0);
	assert_figure(of_cpu("busy_mhz", 2), OK, 3000, 0);
	assert_figure(of_package("busy_mhz", 36, NULL), OK, 2250, 0);
	assert_figure(of_cpu("avg_mhz", 0), ESTIMATED, 500, 0);
	assert_figure(of_cpu("avg_mhz", 5), ESTIMATED, 0, 0);
}

TEST(cppc_tells_a_wrap_from_a_reset)
{
	open_cppc("ref:4294967000 del:4294966000\n", "0\n");
	set_cpu(0, "acpi_cppc/feedback_ctrs", "ref:704 del:704\n");
	set_cpu(2, "acpi_cppc/feedback_ctrs", "ref:4294966000 del:4294966000\n");
	set_cpu(5, "acpi_cppc/feedback_ctrs", "ref:4294967100 del:5\n");
	take_interval(freq);
	assert_figure(of_cpu("busy_mhz", 0), OK, 2400, 0);
	assert_lacking(of_cpu("busy_mhz", 2), NOT_COUNTED, "fell");
	assert_lacking(of_cpu("busy_mhz", 5), NOT_COUNTED, "fell");
}

TEST(cpufreq_is_an_estimate_that_an_idle_cpu_has_too)
{
	open_cpufreq();
	take_interval(freq);
	assert_null(of_machine("steal_percent"));
	set_cpu(0, "cpufreq/scaling_cur_freq", "3000000\n");
	set_load("39 10 10 19 19 5 5 20", "29 0 0 89 9 0 0 0", "9 0 0 109 9 0 0 0");
	take_interval(freq);
	assert_figure(of_cpu("busy_mhz", 0), ESTIMATED, 3000, 0);
	assert_figure(of_cpu("busy_percent", 0), OK, 60, 0);
	assert_figure(of_cpu("steal_percent", 0), OK, 20, 0);
	assert_figure(of_cpu("avg_mhz", 0), ESTIMATED, 1800, 0);
	assert_figure(of_cpu("busy_mhz", 5), ESTIMATED, 1000, 0);
	assert_figure(of_package("avg_mhz", 36, NULL), ESTIMATED, 1000, 0);
	assert_figure(of_package("avg_mhz", 36, "std"), ESTIMATED, 800, 0);
	assert_figure(of_machine("busy_mhz"), ESTIMATED, 2500, 0);
}

TEST(cpufreq_prefers_the_average_where_there_is_one)
{
	set_cpu(0, "cpufreq/cpuinfo_avg_freq", "1234567\n");
	set_cpu(2, "cpufreq/cpuinfo_avg_freq", "");
	open_cpufreq();
	set_cpu(5, "cpufreq/scaling_cur_freq", "<unknown>\n");
	take_interval(freq);
	assert_figure(of_cpu("busy_mhz", 0), ESTIMATED, 1234.567, 0);
	assert_figure(of_cpu("busy_mhz", 2), ESTIMATED, 1000, 0);
	assert_lacking(of_cpu("busy_mhz", 5), NOT_COUNTED, "no valid number");
}

TEST(a_total_weighs_each_moment_by_its_load)
{
	struct pollfd due = { .events = POLLIN };

	open_cpufreq();
	set_cpu(0, "cpufreq/scaling_cur_freq", "3000000\n");
	set_load("39 0 0 9 9 0 0 0", "9 0 0 9 9 0 0 0", "9 0 0 9 9 0 0 0");
	due.fd = hwt_freq_fd(freq);
	assert_int_equal(poll(&due, 1, 10000), 1);
	assert_ok(hwt_freq_service(freq));
	set_cpu(0, "cpufreq/scaling_cur_freq", "1000000\n");
	set_load("49 0 0 69 9 0 0 0", "9 0 0 9 9 0 0 0", "9 0 0 9 9 0 0 0");
	take_total(freq);
	assert_figure(of_cpu("busy_mhz", 0), ESTIMATED, 2500, 0);
	assert_figure(of_cpu("avg_mhz", 0), ESTIMATED, 1000, 0);
}

TEST(proc_stat_that_steps_back_costs_the_load_alone)
{
	open_cpufreq();
	set_load("5 0 0 99 9 0 0 0", "59 0 0 9 8 0 0 0", "59 0 0 2 2 0 0 0");
	take_interval(freq);
	assert_lacking(of_cpu("busy_percent", 0), NOT_COUNTED, "stepped back");
	assert_lacking(of_cpu("avg_mhz", 5), NOT_COUNTED, "stepped back");
	assert_figure(of_cpu("busy_percent", 2), OK, 100, 0);
	assert_figure(of_machine("busy_mhz"), ESTIMATED, 1000, 0);
	set_load("15 0 0 109 9 0 0 0", "x", "59 0 0 2 2 0 0 0");
	take_interval(freq);
	assert_figure(of_cpu("busy_percent", 0), OK, 50, 0);
	assert_lacking(of_cpu("busy_percent", 2), NOT_COUNTED, "proc/stat");
	assert_lacking(of_cpu("busy_percent", 5), NOT_COUNTED, "did not move");
}

TEST(a_file_is_followed_when_it_is_replaced_removed_or_moved)
{
	const char *const file = CPUS "/cpu0/cpufreq/scaling_cur_freq";

	open_cpufreq();
	mock_write("2000000\n", "new");
	assert_ok(rename(path_of("new"), path_of(file)));
	take_interval(freq);
	assert_figure(of_cpu("busy_mhz", 0), ESTIMATED, 2000, 0);
	assert_ok(unlink(path_of(file)));
	take_interval(freq);
	assert_lacking(of_cpu("busy_mhz", 0), GONE, "absent");
	assert_ok(rename(path_of(CPUS "/cpu2/cpufreq"), path_of(CPUS "/cpu0/cpufreq")));
	take_interval(freq);
	assert_figure(of_cpu("busy_mhz", 0), ESTIMATED, 1000, 0);
	assert_lacking(of_cpu("busy_mhz", 2), GONE, "absent");
	assert_ok(chmod(path_of(file), 0));
	take_interval(freq);
	if (access(path_of(file), R_OK))
		assert_lacking(of_cpu("busy_mhz", 0), DENIED, "may not read");
}

TEST(a_tree_gets_nothing_of_the_real_machine)
{
	set_all("online", "1\n");
	assert_ok(try_open((struct hwt_freq_options){ 0 }));
	assert_null(hwt_freq_source(freq));
	take_interval(freq);
	assert_lacking(of_cpu("busy_mhz", 0), UNSUPPORTED, "no amperf");
	assert_lacking(of_machine("busy_percent"), UNSUPPORTED, "--procfs");
	assert_int_equal(try_open((struct hwt_freq_options){ .source = "cppc" }), -ENODEV);
	assert_contains(hwt_error_message(), "feedback_ctrs");
	assert_int_equal(try_open((struct hwt_freq_options){ .source = "best" }), -EINVAL);
	assert_contains(hwt_error_message(), "perf-msr, msr, amperf, cppc, cycles, cpufreq, probe");
}

TEST(more_files_than_descriptors_are_read_in_flat_memory)
{
	struct rlimit before;
	size_t used;

	mock_write("0-199\n", CPUS "/online");
	for (int cpu = 0; cpu < 200; cpu++)
		set_cpu(cpu, "cpufreq/scaling_cur_freq", cpu % 2 ? "1000000" : "2000000");
	assert_ok(getrlimit(RLIMIT_NOFILE, &before));
	assert_ok(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 64, before.rlim_max }));
	assert_ok(try_open((struct hwt_freq_options){ 0 }));
	take_interval(freq);
	take_total(freq);
	used = mallinfo2().uordblks;
	take_interval(freq);
	take_total(freq);
	assert_int_equal(mallinfo2().uordblks, used);
	assert_ok(setrlimit(RLIMIT_NOFILE, &before));
	assert_figure(of_machine("busy_mhz"), ESTIMATED, 1500, 0);
	assert_figure(of_package("busy_mhz", 0, "std"), ESTIMATED, 500, 0);
}

/* Taking a frame checks that each reading is in range, or has a reason. */
static void feed_at_random(const char *file, const char *first, const char *second)
{
	uint64_t seed = 6;

	for (int round = 0; round < 200; round++) {
		struct text texts[2] = { { 0 }, { 0 } };
		uint64_t numbers[5];

		for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
			numbers[i] = random_next(&seed) >> random_below(&seed, 64);
		text_add(&texts[0], first);
		text_add_u64(&texts[0], numbers[0]);
		text_add(&texts[0], second);
		text_add_u64(&texts[0], numbers[1]);
		for (size_t i = 0; i < 8; i++) {
			text_add_u64(&texts[1], numbers[2 + i % 3]);
			text_add_char(&texts[1], ' ');
		}
		set_cpu(round % 3 ? 0 : 2, file, text_string(&texts[0]));
		set_load(text_string(&texts[1]), "1 1 1 1", "");
		text_free(&texts[0]);
		text_free(&texts[1]);
		take_interval(freq);
		take_total(freq);
	}
}

TEST(no_feedback_gives_an_absurd_value)
{
	open_cppc("ref:0 del:0", "1000");
	feed_at_random("acpi_cppc/feedback_ctrs", "ref:", " del:");
}

TEST(no_registers_give_an_absurd_value)
{
	open_amperf();
	feed_at_random("amperf", "", " ");
}

int main(void)
{
#define FREQ_TEST(name) cmocka_unit_test_teardown(name, clean_up)
	const struct CMUnitTest tests[] = {
		FREQ_TEST(amperf_adds_counters_before_it_divides),
		FREQ_TEST(a_counter_that_falls_or_leaps_costs_one_span_of_one_cpu),
		FREQ_TEST(the_next_good_read_makes_up_for_a_bad_one),
		FREQ_TEST(an_offline_cpu_is_gone_until_it_has_been_back_for_a_span),
		FREQ_TEST(a_suspend_costs_its_span),
		FREQ_TEST(msr_reads_the_two_registers),
		FREQ_TEST(cppc_maps_performance_along_the_firmwares_line),
		FREQ_TEST(cppc_tells_a_wrap_from_a_reset),
		FREQ_TEST(cpufreq_is_an_estimate_that_an_idle_cpu_has_too),
		FREQ_TEST(cpufreq_prefers_the_average_where_there_is_one),
		FREQ_TEST(a_total_weighs_each_moment_by_its_load),
		FREQ_TEST(proc_stat_that_steps_back_costs_the_load_alone),
		FREQ_TEST(a_file_is_followed_when_it_is_replaced_removed_or_moved),
		FREQ_TEST(a_tree_gets_nothing_of_the_real_machine),
		FREQ_TEST(more_files_than_descriptors_are_read_in_flat_memory),
		FREQ_TEST(no_feedback_gives_an_absurd_value),
		FREQ_TEST(no_registers_give_an_absurd_value),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
