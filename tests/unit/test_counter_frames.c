/* SPDX-License-Identifier: MIT */
/* The spans, kinds and remarks of the frames that counters make, through the public API alone. */
#include "unit.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <hwtally/hwtally.h>

#define LEAVES_A_PROCESS "sleep 2 >/dev/null 2>&1 &"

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

static void open_or_skip(const char *names, struct hwt_counters_options options)
{
	int err;

	options.size = sizeof(options);
	options.workload = workload;
	assert_ok(hwt_events_new(NULL, &events));
	assert_ok(hwt_events_add(events, names));
	err = hwt_counters_open(events, &options, &counters);
	if (err == -EACCES || err == -EOPNOTSUPP) {
		print_message("%s\n", hwt_error_message());
		skip();
	}
	assert_ok(err);
}

/* With more CPUs, descendants are followed only at need. */
static void skip_on_a_large_machine(void)
{
	if (sysconf(_SC_NPROCESSORS_ONLN) > 16)
		skip();
}

static void make_workload(const char *script)
{
	assert_ok(hwt_workload_new((const char *[]){ "sh", "-c", script, NULL }, NULL, &workload));
}

static void wait_for_workload(void)
{
	int status = -1;

	assert_ok(hwt_workload_wait(workload, -1, &status));
	assert_int_equal(status, 0);
}

static void run_workload(void)
{
	assert_ok(hwt_workload_start(workload));
	wait_for_workload();
}

static const struct hwt_frame *read_frame(enum hwt_span span)
{
	const struct hwt_frame *frame = NULL;

	assert_ok(hwt_counters_read(counters, span, &frame));
	return frame;
}

static uint64_t start_of(const struct hwt_frame *frame)
{
	struct hwt_frame_info info = { .size = sizeof(info) };

	assert_ok(hwt_frame_get_info(frame, &info));
	return info.start_ns;
}

/* Each is followed by a space. */
static const char *codes_of(const struct hwt_frame *frame)
{
	static char codes[256];
	const char *code;
	const char *text;
	int length = 0;

	*codes = '\0';
	for (size_t i = 0; (text = hwt_frame_remark(frame, i, &code)); i++) {
		assert_true(*text);
		length += snprintf(codes + length, sizeof(codes) - (size_t)length, "%s ", code);
	}
	return codes;
}

TEST(a_process_that_is_left_running_gets_a_remark_however_the_rows_are_split)
{
	const struct hwt_counters_options ways[] = {
		{ 0 },
		{ .split = HWT_BY(HWT_LABEL_TID) },
		{ .split = HWT_BY(HWT_LABEL_PID), .flags = HWT_COUNTERS_LIVE },
	};

	skip_on_a_large_machine();
	for (size_t i = 0; i < 2 * ARRAY_SIZE(ways); i++) {
		const char *expected = i % 2 ? "processes_left " : "";
		const struct hwt_frame *frame = NULL;

		make_workload(i % 2 ? LEAVES_A_PROCESS : "sleep 0 & wait");
		open_or_skip("task-clock", ways[i / 2]);
		run_workload();
		assert_string_equal(codes_of(read_frame(HWT_SPAN_INTERVAL)), expected);
		assert_string_equal(codes_of(read_frame(HWT_SPAN_TOTAL)), expected);
		assert_ok(hwt_counters_query(counters, NULL, 0, &frame));
		assert_string_equal(codes_of(frame), expected);
		assert_int_equal(start_of(frame), 0);
		clean_up(NULL);
	}
}

TEST(the_remark_of_any_run_is_kept_beside_that_of_several_runs)
{
	skip_on_a_large_machine();
	for (int leaving_run = 0; leaving_run < 2; leaving_run++) {
		struct hwt_workload *first;

		make_workload(leaving_run == 0 ? LEAVES_A_PROCESS : "true");
		open_or_skip("task-clock,faults",
			     (struct hwt_counters_options){ .sharing = HWT_SHARING_RUNS,
							    .turn_events = 1 });
		run_workload();
		first = workload;
		make_workload(leaving_run == 1 ? LEAVES_A_PROCESS : "true");
		assert_ok(hwt_counters_next_run(counters, workload));
		hwt_workload_free(first);
		run_workload();
		assert_string_equal(codes_of(read_frame(HWT_SPAN_TOTAL)),
				    "processes_left several_runs ");
		assert_int_equal(start_of(read_frame(HWT_SPAN_TOTAL)), 0);
		clean_up(NULL);
	}
}

TEST(each_run_of_a_spawner_starts_where_the_last_one_ended)
{
	uint64_t end_ns = 0;

	assert_ok(hwt_workload_new_spawner(NULL, &workload));
	open_or_skip("task-clock", (struct hwt_counters_options){ 0 });
	for (int run = 0; run < 3; run++) {
		const char *argv[] = { "sh", "-c", run < 2 ? "true" : LEAVES_A_PROCESS, NULL };
		const struct hwt_frame *frame;

		assert_ok(hwt_workload_spawn(workload, argv));
		wait_for_workload();
		frame = read_frame(HWT_SPAN_INTERVAL);
		assert_string_equal(codes_of(frame), run < 2 ? "" : "processes_left ");
		assert_int_equal(start_of(frame), end_ns);
		assert_int_equal(hwt_frame_time_ns(frame), end_ns + hwt_frame_elapsed_ns(frame));
		end_ns = hwt_frame_time_ns(frame);
	}
}

TEST(intervals_leave_no_gap_at_a_stop_or_a_query)
{
	const struct hwt_frame *frame = NULL;
	uint64_t end_ns;

	open_or_skip("task-clock", (struct hwt_counters_options){ 0 });
	end_ns = hwt_frame_time_ns(read_frame(HWT_SPAN_INTERVAL));
	assert_ok(hwt_counters_query(counters, NULL, 0, &frame));
	assert_int_equal(start_of(frame), 0);

	assert_ok(hwt_counters_stop(counters));
	usleep(2000);
	frame = read_frame(HWT_SPAN_INTERVAL);
	assert_int_equal(start_of(frame), end_ns);
	assert_true(end_ns + hwt_frame_elapsed_ns(frame) + 2000000 <= hwt_frame_time_ns(frame));
	end_ns = hwt_frame_time_ns(frame);

	frame = read_frame(HWT_SPAN_INTERVAL);
	assert_int_equal(start_of(frame), end_ns);
	assert_int_equal(hwt_frame_elapsed_ns(frame), 0);
}

TEST(each_reading_has_the_kind_of_its_event)
{
	struct hwt_record records[3];

	make_workload("true");
	open_or_skip("task-clock,duration_time,peak_memory", (struct hwt_counters_options){ 0 });
	run_workload();
	assert_int_equal(
		hwt_frame_export(read_frame(HWT_SPAN_TOTAL), 0, records, 3, sizeof(*records)), 3);
	assert_int_equal(records[0].kind, HWT_READING_COUNT);
	assert_int_equal(records[1].kind, HWT_READING_CLOCK);
	assert_int_equal(records[2].kind, HWT_READING_LEVEL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(
			a_process_that_is_left_running_gets_a_remark_however_the_rows_are_split,
			clean_up),
		cmocka_unit_test_teardown(the_remark_of_any_run_is_kept_beside_that_of_several_runs,
					  clean_up),
		cmocka_unit_test_teardown(each_run_of_a_spawner_starts_where_the_last_one_ended,
					  clean_up),
		cmocka_unit_test_teardown(intervals_leave_no_gap_at_a_stop_or_a_query, clean_up),
		cmocka_unit_test_teardown(each_reading_has_the_kind_of_its_event, clean_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
