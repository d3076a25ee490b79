/* SPDX-License-Identifier: MIT */
/* Metrics over frames that were not measured with them. */
#include "unit.h"

#include <string.h>

#include "event/metric_frame.h"

static struct hwt_events *events;
static struct hwt_frame frame;
static struct frame_metrics metrics;

static int begin(void **state UNUSED)
{
	frame = (struct hwt_frame){ .elapsed.ns = 2 * NS_PER_SECOND };
	assert_ok(hwt_events_new(NULL, &events));
	metrics = (struct frame_metrics){ .events = events };
	return 0;
}

static int end(void **state UNUSED)
{
	frame_metrics_free(&metrics);
	hwt_events_free(events);
	vec_free(&frame.readings);
	return 0;
}

static struct hwt_reading *add(size_t index, const char *name, double value, const char *pmu)
{
	struct hwt_reading reading = { .name = name, .unit = "", .index = index, .value = value };

	labels_set_text(&reading.labels, HWT_LABEL_PMU, pmu);
	assert_ok(vec_push(&frame.readings, reading));
	return vec_last(&frame.readings);
}

/* The readings that @names adds, of which there must be @count. */
static const struct hwt_reading *compute(const char *names, size_t count)
{
	const struct hwt_frame *result;

	assert_ok(hwt_events_compute_metrics(events, names, &frame, &result));
	assert_int_equal(hwt_frame_size(result), frame.readings.count + count);
	return hwt_frame_reading(result, frame.readings.count);
}

static void assert_row(const struct hwt_reading *reading, double value, const char *pmu)
{
	const char *label = labels_text(&reading->labels, HWT_LABEL_PMU);

	if (reading->status != HWT_STATUS_OK)
		fail_msg("%s: %s", reading->name, reading->reason);
	assert_near(reading->value, value, 1e-9);
	assert_string_equal(label ? label : "", pmu);
}

static void assert_missing(const struct hwt_reading *reading, const char *reason)
{
	assert_int_equal(reading->status, HWT_STATUS_NOT_COUNTED);
	assert_contains(reading->reason, reason);
}

TEST(kinds_of_core_in_names_are_added_up)
{
	add(0, "cpu_atom/cycles/u", 1000, NULL);
	add(1, "cpu_core/cpu-cycles:u/", 3000, NULL);
	add(2, "cpu_core/instructions/", 7000, NULL);
	assert_missing(compute("ipc", 1), "not every kind of core");
	add(3, "cpu_atom/instructions/", 1000, NULL);
	assert_row(compute("ipc", 1), 2, "");
	frame.readings.items[0].status = HWT_STATUS_SCALED;
	assert_int_equal(compute("ipc", 1)->status, HWT_STATUS_ESTIMATED);
}

TEST(one_kind_of_core_is_not_taken_for_all)
{
	add(0, "cpu_core/cycles/", 3000, NULL);
	add(1, "instructions", 8000, NULL);
	assert_missing(compute("ipc", 1), "not every kind of core");
	frame.readings.items[1].name = "cpu_core/instructions/";
	assert_row(compute("cpi", 1), 0.375, "cpu_core");
}

TEST(rows_for_each_pmu_give_the_kinds_that_count_all_inputs)
{
	add(0, "branches", 100, "cpu_atom");
	add(0, "branches", 200, "cpu_core");
	add(1, "branch-misses", 10, "cpu_core");
	assert_row(compute("branch_miss_rate", 1), 5, "cpu_core");
}

TEST(a_sum_remembers_its_kinds_of_core)
{
	add(0, "branch-misses", 10, "cpu_core");
	add(1, "branches", 100, "cpu_atom");
	add(1, "branches", 200, "cpu_core");
	vec_for_each(reading, &frame.readings) {
		assert_ok(frame_metrics_mark_core_kind(&metrics, reading));
		reading->labels.present = 0;
	}
	reading_add(&frame.readings.items[1], &frame.readings.items[2]);
	frame.readings.count--;
	assert_missing(compute("branch_miss_rate", 1), "not every kind of core");
}

TEST(clocks_stay_apart_by_their_kind)
{
	const struct hwt_reading *rows;

	add(0, "ticks", 4e9, "mesh_0")->kind = HWT_READING_CLOCK;
	add(0, "ticks", 6e9, "mesh_1")->kind = HWT_READING_CLOCK;
	add(1, "cs", 1e9, NULL);
	assert_ok(hwt_events_define_metric(events, "x", "ticks / cs", NULL));
	rows = compute("x", 2);
	assert_row(&rows[0], 4, "mesh_0");
	assert_row(&rows[1], 6, "mesh_1");
}

TEST(each_cgroup_gets_a_row_and_a_repeated_event_counts_once)
{
	const struct hwt_reading *rows;

	labels_set_text(&add(0, "cs", 10, NULL)->labels, HWT_LABEL_CGROUP, "a");
	labels_set_text(&add(1, "cs", 30, NULL)->labels, HWT_LABEL_CGROUP, "b");
	labels_set_text(&add(2, "cs", 31, NULL)->labels, HWT_LABEL_CGROUP, "b");
	rows = compute("context_switches_per_second", 2);
	assert_row(&rows[0], 5, "");
	assert_row(&rows[1], 15, "");
	assert_string_equal(labels_text(&rows[1].labels, HWT_LABEL_CGROUP), "b");
}

TEST(a_reading_with_its_own_span_gives_the_duration)
{
	add(0, "task-clock", 1e8, NULL)->elapsed_ns = 100000000;
	assert_row(compute("cpus_utilized", 1), 1, "");
}

TEST(a_name_means_the_raw_count)
{
	struct hwt_reading *reading = add(0, "lines", 2, NULL);

	reading->unit = "MiB";
	assert_ok(hwt_events_define_metric(events, "x", "lines", NULL));
	assert_missing(compute("x", 1), "raw count");
	reading->has_count = true;
	reading->count = (struct count){ 32768, 5, 5 };
	assert_row(compute("x", 1), 32768, "");
}

TEST(a_new_definition_is_used_and_errors_are_reported)
{
	add(0, "cs", 10, NULL);
	assert_int_equal(hwt_events_compute_metrics(events, "x", NULL, NULL), -ENOENT);
	assert_ok(hwt_events_define_metric(events, "x", "cs", NULL));
	assert_row(compute("x", 1), 10, "");
	assert_ok(
		hwt_events_define_metric(events, "x", "2 * cs if has_event(cs) else #slots", NULL));
	assert_row(compute("x", 1), 20, "");
	assert_ok(hwt_events_define_metric(events, "x", "x + 1", NULL));
	assert_int_equal(
		hwt_events_compute_metrics(events, "x", &frame, &(const struct hwt_frame *){ 0 }),
		-ELOOP);
}

static void add_saved_metric(size_t index, const char *name, const char *unit)
{
	struct hwt_reading *reading = add(index, name, 7, NULL);

	reading->unit = unit;
	reading->role = ROLE_METRIC;
	reading->kind = HWT_READING_RATIO;
}

TEST(a_saved_metric_is_computed_again_from_sums_if_it_is_surely_ours)
{
	add_saved_metric(0, "cpus_utilized", "CPUs");
	add_saved_metric(1, "page_faults_per_second", "/sec");
	add_saved_metric(2, "context_switches_per_second", "another unit");
	add(3, "task-clock", 1e9, NULL);
	add(4, "cs", 10, NULL);
	assert_ok(frame_metrics_apply(&metrics, &frame, true));
	assert_int_equal(frame.readings.count, 5);
	assert_row(&frame.readings.items[0], 0.5, "");
	assert_int_equal(frame.readings.items[0].index, 0);
	assert_row(&frame.readings.items[1], 7, "");
	assert_row(&frame.readings.items[2], 7, "");
}

TEST(a_saved_metric_keeps_the_cgroup_of_each_row)
{
	add_saved_metric(0, "context_switches_per_second", "/sec");
	labels_set_text(&add(1, "cs", 10, NULL)->labels, HWT_LABEL_CGROUP, "a");
	labels_set_text(&add(1, "cs", 30, NULL)->labels, HWT_LABEL_CGROUP, "b");
	assert_ok(frame_metrics_apply(&metrics, &frame, true));
	assert_row(&frame.readings.items[1], 15, "");
	assert_string_equal(labels_text(&frame.readings.items[1].labels, HWT_LABEL_CGROUP), "b");
}

TEST(frames_of_one_shape_are_bound_once)
{
	char name[] = "cs";

	assert_ok(frame_metrics_select(&metrics, "context_switches_per_second"));
	for (int i = 0; i < 3; i++) {
		frame.readings.count = 0;
		add(0, i % 2 ? name : "cs", 2 * i, NULL);
		assert_ok(frame_metrics_apply(&metrics, &frame, false));
		assert_row(vec_last(&frame.readings), i, "");
		/* Binding again would need the definitions. */
		metrics.events = NULL;
	}
}

TEST(a_name_may_hold_spaces_which_otherwise_separate_names)
{
	add(0, "cs", 10, NULL);
	assert_ok(hwt_events_define_metric(events, "twice as many", "2 * cs", NULL));
	assert_ok(hwt_events_define_metric(events, "half", "cs / 2", NULL));
	assert_row(compute(" twice as many , half", 2), 20, "");
	assert_row(compute("half context_switches_per_second", 2), 5, "");
}

TEST(a_result_can_be_given_again_and_a_failure_gives_none)
{
	const struct hwt_frame *result;

	add(0, "cs", 10, NULL);
	assert_ok(hwt_events_define_metric(events, "twice", "2 * cs", NULL));
	assert_ok(hwt_events_define_metric(events, "half", "cs / 2", NULL));
	assert_ok(hwt_events_compute_metrics(events, "twice", &frame, &result));
	assert_ok(hwt_events_compute_metrics(events, "half", result, &result));
	assert_int_equal(hwt_frame_size(result), 3);
	assert_row(hwt_frame_reading(result, 1), 20, "");
	assert_row(hwt_frame_reading(result, 2), 5, "");
	assert_int_equal(hwt_events_compute_metrics(events, "absent", &frame, &result), -ENOENT);
	assert_null(result);
}

TEST(selecting_the_same_name_again_takes_no_more_memory)
{
	const char *first;

	assert_ok(frame_metrics_select(&metrics, "ipc"));
	first = metrics.names.items[0];
	metrics.names.count = 0;
	assert_ok(frame_metrics_select(&metrics, "cpi,ipc"));
	assert_ptr_equal(metrics.names.items[1], first);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, begin, end)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(kinds_of_core_in_names_are_added_up),
		CASE(one_kind_of_core_is_not_taken_for_all),
		CASE(rows_for_each_pmu_give_the_kinds_that_count_all_inputs),
		CASE(a_sum_remembers_its_kinds_of_core),
		CASE(clocks_stay_apart_by_their_kind),
		CASE(each_cgroup_gets_a_row_and_a_repeated_event_counts_once),
		CASE(a_reading_with_its_own_span_gives_the_duration),
		CASE(a_name_means_the_raw_count),
		CASE(a_new_definition_is_used_and_errors_are_reported),
		CASE(a_saved_metric_is_computed_again_from_sums_if_it_is_surely_ours),
		CASE(a_saved_metric_keeps_the_cgroup_of_each_row),
		CASE(frames_of_one_shape_are_bound_once),
		CASE(a_name_may_hold_spaces_which_otherwise_separate_names),
		CASE(a_result_can_be_given_again_and_a_failure_gives_none),
		CASE(selecting_the_same_name_again_takes_no_more_memory),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
