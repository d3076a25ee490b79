/* SPDX-License-Identifier: MIT */
/* The sentences that open a table say what the readings support, and no more. */
#include <string.h>

#include "unit.h"
#include "written.h"

static const struct hwt_writer_options table = { .format = "table" };

static struct hwt_reading thread_time(int tid, uint64_t ms)
{
	struct hwt_reading reading = sample_clock();

	reading.index = 0;
	reading_set_whole(&reading, ms * NS_PER_MS);
	labels_set_number(&reading.labels, HWT_LABEL_PID, 1);
	labels_set_number(&reading.labels, HWT_LABEL_TID, tid);
	labels_set_text(&reading.labels, HWT_LABEL_COMM, "cc\n1");
	return reading;
}

TEST(only_an_exact_cpu_time_shows_that_a_task_did_not_run)
{
	struct hwt_reading readings[] = { sample_clock() };
	struct hwt_frame frame = FRAME_OF(readings);

	reading_set_whole(readings, 101 * NS_PER_MS);
	assert_contains(written(table, &frame),
			"It used 101 ms of CPU time in 500 ms, so it was not "
			"running for at least 79%");
	readings->status = HWT_STATUS_PARTIAL;
	assert_contains(written(table, &frame),
			"at least 101 ms of CPU time in 500 ms, and so kept at least 0.20 CPUs");
	readings->status = HWT_STATUS_SCALED;
	assert_contains(written(table, &frame), "It used about 101 ms");
	frame.elapsed.ns = 0;
	assert_contains(written(table, &frame), "101 ms of CPU time.\n");
}

TEST(the_clock_of_a_cpu_is_not_called_cpu_time)
{
	struct hwt_reading readings[] = { sample_clock(), sample_count("cs", 1234) };
	struct hwt_frame frame = FRAME_OF(readings);

	readings->cpus = 2;
	assert_contains(written(table, &frame), "It counted 1,234 cs in 500 ms.\n\n");
}

TEST(threads_are_added_up_over_the_whole_time_and_the_largest_are_drawn)
{
	struct hwt_reading readings[11];
	struct hwt_frame frame = FRAME_OF(readings);
	const char *text;

	frame.split = BY(PID) | BY(TID);
	for (int i = 0; i < 11; i++) {
		readings[i] = thread_time(1 + i, i == 7 ? 500 : 50);
		readings[i].elapsed_ns = 100 * NS_PER_MS;
	}
	text = written(table, &frame);
	assert_contains(text, "It used 1 s of CPU time in 500 ms, and so kept 2.00 CPUs busy.\n"
			      "The largest share was that of cc\\n1 8, 50%.\n\n"
			      "  50.0%  ########################################  cc\\n1 8\n"
			      "   5.0%  ####                                      cc\\n1 1\n");
	readings[7] = thread_time(8, 51);
	assert_contains(written(table, &frame), "Each thread had about the same share.\n\n");
	readings[7].status = HWT_STATUS_DENIED;
	text = written(table, &frame);
	assert_contains(text, "It used at least 500 ms");
	assert_contains(text, "share of what was counted.");
}

TEST(counts_that_overlap_are_not_added)
{
	struct hwt_reading readings[] = { sample_count("cs", 7), sample_count("cs", 5),
					  sample_count("cs", 3) };
	struct hwt_frame frame = FRAME_OF(readings);

	readings[0].index = readings[1].index = readings[2].index = 0;
	labels_set_text(&readings[0].labels, HWT_LABEL_CGROUP, "web");
	labels_set_text(&readings[1].labels, HWT_LABEL_CGROUP, "web/a");
	labels_set_text(&readings[2].labels, HWT_LABEL_FUNCTION, "main");
	assert_contains(written(table, &frame), "It counted 7 cs [cgroup web] in 500 ms.\n\n");
}

TEST(a_metric_is_quoted_rather_than_the_ipc)
{
	struct hwt_reading readings[] = { sample_count("instructions", 9),
					  sample_count("mpki", 0) };
	struct hwt_frame frame = FRAME_OF(readings);

	readings[0].role = ROLE_INSTRUCTIONS;
	readings[0].derived = (struct derived){ .unit = "insn per cycle", .value = 1.5 };
	assert_contains(written(table, &frame), "\nIts IPC was 1.5.\n");
	readings[1].role = ROLE_METRIC;
	readings[1].kind = HWT_READING_RATIO;
	reading_set_value(&readings[1], 0.25);
	assert_contains(written(table, &frame), "\nIts mpki was 0.25.\n");
}

TEST(a_privilege_level_is_called_a_mode)
{
	struct hwt_reading readings[] = { sample_count("faults", 7) };
	struct hwt_frame frame = FRAME_OF(readings);

	labels_set_text(&readings->labels, HWT_LABEL_LEVEL, "user");
	assert_contains(written(table, &frame), "It counted 7 faults [user mode] in");
}

struct interval {
	uint64_t ms;
	uint64_t count; /* on each of two CPUs */
	enum hwt_status status; /* on the second */
};

static const char *written_intervals(const struct interval *intervals, size_t count)
{
	struct hwt_writer *writer = written_open(table);
	uint64_t time_ns = 0;

	for (const struct interval *at = intervals; at < intervals + count; at++) {
		struct hwt_reading readings[] = { sample_count("cs", at->count),
						  sample_count("cs", at->count) };
		struct hwt_frame frame = FRAME_OF(readings);

		frame.span = HWT_SPAN_INTERVAL;
		frame.split = BY(CPU);
		frame.elapsed.ns = at->ms * NS_PER_MS;
		frame.time_ns = time_ns += frame.elapsed.ns;
		for (int cpu = 0; cpu < 2; cpu++) {
			readings[cpu].index = 0;
			labels_set_number(&readings[cpu].labels, HWT_LABEL_CPU, cpu);
		}
		readings[1].status = at->status;
		assert_int_equal(hwt_writer_write(writer, &frame), 0);
	}
	return written_close(writer);
}

TEST(intervals_end_with_the_range_of_their_rates)
{
	/* The last was cut short, so its rate means little. */
	struct interval intervals[] = { { 500, 10, HWT_STATUS_OK },
					{ 500, 40, HWT_STATUS_OK },
					{ 500, 5, HWT_STATUS_OK },
					{ 1, 3, HWT_STATUS_OK } };

	assert_contains(
		written_intervals(intervals, 3),
		"\n\nThe rate of cs ranged from 20 (at 1.500 s) to 160 a second (at 1.000 s).\n");
	assert_contains(written_intervals(intervals, 4), "160 a second (at 1.000 s), apart");
	assert_null(strstr(written_intervals(intervals, 1), "rate"));
	intervals[2].status = HWT_STATUS_DENIED;
	assert_contains(written_intervals(intervals, 4),
			"Where its count is whole, the rate of cs ranged from 40 (at 0.500 s)");
	intervals[1] = (struct interval){ 500, 10, HWT_STATUS_SCALED };
	assert_contains(written_intervals(intervals, 2), "was steady, at about 40 a second.");
}

TEST(a_program_gets_the_table_of_each_snippet_at_once)
{
	const struct hwt_meta meta = { .size = sizeof(meta), .command = "bench" };
	struct hwt_reading readings[] = { sample_count("uops", 2) };
	struct hwt_frame frame = FRAME_OF(readings);

	readings->kind = HWT_READING_RATIO;
	for (int holds = 0; holds < 2; holds++) {
		struct hwt_writer *writer = written_open(
			(struct hwt_writer_options){ .format = "table", .meta = &meta });

		if (holds)
			writer_hold_snippets(writer);
		assert_int_equal(
			hwt_writer_write(writer, &frame) | hwt_writer_write(writer, &frame), 0);
		assert_contains(written_close(writer),
				holds ? "2 snippets take 2.00 uops." : "2.00\nThe snippet takes");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_an_exact_cpu_time_shows_that_a_task_did_not_run),
		cmocka_unit_test(the_clock_of_a_cpu_is_not_called_cpu_time),
		cmocka_unit_test(
			threads_are_added_up_over_the_whole_time_and_the_largest_are_drawn),
		cmocka_unit_test(counts_that_overlap_are_not_added),
		cmocka_unit_test(a_metric_is_quoted_rather_than_the_ipc),
		cmocka_unit_test(a_privilege_level_is_called_a_mode),
		cmocka_unit_test(intervals_end_with_the_range_of_their_rates),
		cmocka_unit_test(a_program_gets_the_table_of_each_snippet_at_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
