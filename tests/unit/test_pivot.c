/* SPDX-License-Identifier: MIT */
/* Frames of threads: their pivot, their selection and their table. */
#include <string.h>

#include "frame/evaluation.h"
#include "frame/pivot.h"
#include "unit.h"
#include "written.h"

static struct hwt_reading of_thread(size_t index, int pid, int tid, const char *comm,
				    uint64_t value)
{
	struct hwt_reading reading = sample_count(index ? "faults" : "cs", value);

	reading.index = index;
	labels_set_number(&reading.labels, HWT_LABEL_PID, pid);
	labels_set_number(&reading.labels, HWT_LABEL_TID, tid);
	labels_set_text(&reading.labels, HWT_LABEL_COMM, comm);
	return reading;
}

#define THREADS_OF(array) of_threads(array, ARRAY_SIZE(array))

static struct hwt_frame of_threads(struct hwt_reading *readings, size_t count)
{
	return (struct hwt_frame){ .split = HWT_BY(HWT_LABEL_PID) | HWT_BY(HWT_LABEL_TID),
				   .readings = { .items = readings, .count = count } };
}

TEST(the_table_has_subtotals_marks_and_names_that_stay_text)
{
	struct hwt_reading readings[] = {
		of_thread(0, 5, 5, "\xe6\x97\xa5", 7),
		of_thread(0, 5, 6, "\033[J", 1000),
		of_thread(0, 9, 9, "sh", 0),
		sample_missing("cycles", HWT_STATUS_UNSUPPORTED, "no PMU"),
	};
	struct hwt_frame frame = THREADS_OF(readings);
	const char *text;

	readings[3].index = 1;
	labels_set_text(&readings[1].labels, HWT_LABEL_STATE, "exited");
	reading_degrade(&readings[2], HWT_STATUS_DENIED, "not yours");
	text = written((struct hwt_writer_options){ .format = "table" }, &frame);
	assert_contains(text, "PID    TID  Name        cs\n"
			      "  5      5  \xe6\x97\xa5           7\n"
			      "  5      6  \\x1b[J   1,000  exited\n"
			      "  5  total  \xe6\x97\xa5       1,007\n"
			      "  9      9  sh           -  denied [1]\n"
			      "            Total   ~1,007  partial [1]\n");
	assert_contains(text, "cycles: unsupported [2]\n");
}

TEST(a_reused_pid_is_another_process_even_where_a_row_is_absent)
{
	struct hwt_reading readings[] = {
		of_thread(0, 3, 3, "a", 1),  of_thread(0, 5, 5, "b", 2),
		of_thread(0, 5, 5, "b", 4),  of_thread(1, 5, 5, "b", 20),
		of_thread(1, 5, 5, "b", 40),
	};
	struct hwt_frame frame = THREADS_OF(readings);
	struct pivot pivot = { 0 };

	for (int again = 0; again < 2; again++) {
		assert_ok(pivot_build(&pivot, &frame));
		assert_ok(pivot_add_up(&pivot, &frame));
		assert_int_equal(pivot.processes.count, 3);
		assert_null(pivot_cell(&pivot, &pivot.processes.items[0].sum, 1));
		assert_int_equal(pivot_cell(&pivot, &pivot.processes.items[1].sum, 1)->whole, 20);
		assert_int_equal(pivot_cell(&pivot, &pivot.processes.items[2].sum, 1)->whole, 40);
		assert_int_equal(pivot_cell(&pivot, &pivot.total, 0)->whole, 7);
	}
	pivot_free(&pivot);
}

TEST(the_subtotal_of_a_ratio_is_the_ratio_of_the_subtotals)
{
	const struct formula_input inputs[] = { { .index = 1, .factor = 1 },
						{ .index = 0, .factor = 1 } };
	const struct expr_node nodes[] = {
		{ .op = EXPR_NAME, .input = 0 },
		{ .op = EXPR_NAME, .input = 1 },
		{ .op = EXPR_DIVIDE, .operands = { 0, 1 } },
	};
	const struct formula ratio = {
		.scale = 1, .nodes = nodes, .node_count = 3, .inputs = inputs, .input_count = 2
	};
	struct hwt_reading readings[] = {
		of_thread(2, 5, 5, "a", 10), of_thread(2, 5, 6, "b", 2),
		of_thread(0, 5, 5, "a", 1),  of_thread(0, 5, 6, "b", 3),
		of_thread(1, 5, 5, "a", 10), of_thread(1, 5, 6, "b", 6),
	};
	struct hwt_frame frame = THREADS_OF(readings);
	struct pivot pivot = { 0 };

	readings[0].role = readings[1].role = ROLE_METRIC;
	readings[0].formula = readings[1].formula = &ratio;
	assert_ok(pivot_build(&pivot, &frame));
	assert_ok(pivot_add_up(&pivot, &frame));
	assert_true(pivot_cell(&pivot, &pivot.total, 0)->value == 4);

	/* Without its inputs it cannot be known. */
	frame.readings.count = 2;
	assert_ok(pivot_build(&pivot, &frame));
	assert_ok(pivot_add_up(&pivot, &frame));
	assert_null(pivot_cell(&pivot, &pivot.total, 0));
	pivot_free(&pivot);
}

TEST(a_writer_sorts_every_event_alike_and_drops_only_what_is_known_to_be_idle)
{
	struct hwt_reading readings[] = {
		of_thread(0, 1, 1, "denied", 0), of_thread(0, 2, 2, "idle", 0),
		of_thread(0, 3, 3, "less", 9),	 of_thread(0, 4, 4, "more", 0),
		of_thread(1, 1, 1, "denied", 0), of_thread(1, 2, 2, "idle", 0),
		of_thread(1, 3, 3, "less", 1),	 of_thread(1, 4, 4, "more", 2),
	};
	const struct hwt_writer_options options = { .format = "perf-csv",
						    .sort_key = "faults",
						    .flags = HWT_WRITER_DROP_IDLE };
	struct hwt_frame frame = THREADS_OF(readings);

	frame.span = HWT_SPAN_INTERVAL;
	readings[0].status = readings[4].status = HWT_STATUS_DENIED;
	assert_string_equal(written(options, &frame),
			    "     0.000000000,more-4,0,,cs,400000000,100.00,,\n"
			    "     0.000000000,less-3,9,,cs,400000000,100.00,,\n"
			    "     0.000000000,denied-1,<not counted>,,cs,400000000,100.00,,\n"
			    "     0.000000000,more-4,2,,faults,400000000,100.00,,\n"
			    "     0.000000000,less-3,1,,faults,400000000,100.00,,\n"
			    "     0.000000000,denied-1,<not counted>,,faults,400000000,100.00,,\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_table_has_subtotals_marks_and_names_that_stay_text),
		cmocka_unit_test(a_reused_pid_is_another_process_even_where_a_row_is_absent),
		cmocka_unit_test(the_subtotal_of_a_ratio_is_the_ratio_of_the_subtotals),
		cmocka_unit_test(
			a_writer_sorts_every_event_alike_and_drops_only_what_is_known_to_be_idle),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
