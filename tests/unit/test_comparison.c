/* SPDX-License-Identifier: MIT */
/* Comparisons through the public API, with known answers. */
#include "unit.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <hwtally/hwtally.h>

#include "frame/frame.h"

static const char *const value_names[] = { "cost" };
static struct hwt_comparison_result result;

static struct hwt_comparison *new_comparison(struct hwt_comparison_options options)
{
	struct hwt_comparison *comparison = NULL;

	options.size = sizeof(options);
	options.count = options.count ? options.count : 2;
	options.flags |= HWT_COMPARISON_SEED;
	assert_ok(hwt_comparison_new(&options, &comparison));
	return comparison;
}

static struct hwt_comparison *of_numbers(struct hwt_comparison_options options)
{
	options.value_count = 1;
	options.value_names = value_names;
	return new_comparison(options);
}

static struct hwt_verdict finish(struct hwt_comparison *comparison)
{
	struct hwt_verdict verdict = { .size = sizeof(verdict) };

	result.size = sizeof(result);
	assert_ok(hwt_comparison_finish(comparison, &result));
	assert_int_equal(hwt_comparison_verdict(comparison, 0, &verdict),
			 result.contender_count > 1);
	return verdict;
}

/* Supplies each contender's cost for up to 200 rounds. A @seed adds drift, noise and outliers. */
static struct hwt_verdict supply(struct hwt_comparison *comparison, const double *costs,
				 uint64_t *seed)
{
	struct hwt_comparison_step step = { .size = sizeof(step) };

	for (int run = 0; hwt_comparison_next(comparison, &step) == 1 && step.round <= 200; run++) {
		double value = costs[step.contender];

		if (seed)
			value *= (1 + run / 500.0) * (1 + (double)random_below(seed, 1000) / 5000) *
				 (random_below(seed, 20) ? 1 : 8);
		assert_ok(hwt_comparison_add(comparison, NULL, &value));
	}
	return finish(comparison);
}

static const struct hwt_reading *reading_of(struct hwt_comparison *comparison, size_t contender,
					    size_t run)
{
	const struct hwt_frame *frame = NULL;

	assert_int_equal(hwt_comparison_frame(comparison, contender, run, &frame), 1);
	return hwt_frame_reading(frame, 0);
}

static double value_of(struct hwt_comparison *comparison, size_t contender, size_t run)
{
	double value = NAN;

	assert_ok(hwt_reading_value(reading_of(comparison, contender, run), &value));
	return value;
}

TEST(exact_numbers_give_the_exact_ratio_after_the_fewest_rounds)
{
	struct hwt_comparison *comparison = of_numbers((struct hwt_comparison_options){ 0 });
	const struct hwt_verdict verdict = supply(comparison, (double[]){ 100, 125 }, NULL);
	const char *const row[] = { "cost", "100", "125", "+25.0%", "+25.0% to +25.0%", "higher" };
	const struct hwt_frame *frame;

	assert_true(verdict.low == 1.25 && verdict.ratio == 1.25 && verdict.high == 1.25);
	assert_int_equal(verdict.change, HWT_CHANGE_HIGHER);
	assert_string_equal(verdict.method, "sequential");
	assert_true(value_of(comparison, 0, 0) == 100 && value_of(comparison, 1, 8) == 125);
	assert_int_equal(hwt_comparison_frame(comparison, 1, 9, &frame), 0);
	assert_int_equal(hwt_comparison_frame(comparison, 2, 0, &frame), 0);
	assert_true(result.has_answer && !result.error && !result.warnings[0]);
	assert_int_equal(result.row_count * result.column_count, 12);
	for (size_t i = 0; i < ARRAY_SIZE(row); i++)
		assert_string_equal(result.cells[6 + i], row[i]);
	hwt_comparison_free(comparison);
}

TEST(false_alarms_stay_within_the_risk)
{
	uint64_t seed = 1;
	int alarms = 0;

	for (uint64_t i = 0; i < 400; i++) {
		struct hwt_comparison *comparison =
			of_numbers((struct hwt_comparison_options){ .seed = i, .tolerance = -1 });

		alarms += supply(comparison, (double[]){ 1, 1 }, &seed).change !=
			  HWT_CHANGE_INCONCLUSIVE;
		hwt_comparison_free(comparison);
	}
	assert_in_range(alarms, 0, 400 / 20);
}

TEST(a_known_ratio_is_found_and_lies_inside_the_interval)
{
	uint64_t seed = 2;
	int misses = 0;

	for (uint64_t i = 0; i < 400; i++) {
		struct hwt_comparison *comparison =
			of_numbers((struct hwt_comparison_options){ .seed = i });
		const struct hwt_verdict verdict = supply(comparison, (double[]){ 10, 8.5 }, &seed);

		assert_int_equal(verdict.change, HWT_CHANGE_LOWER);
		misses += verdict.low > 0.85 || verdict.high < 0.85;
		hwt_comparison_free(comparison);
	}
	assert_in_range(misses, 0, 400 / 20);
}

TEST(the_gate_passes_fails_and_never_passes_a_missing_value)
{
	static const struct {
		double cost;
		enum hwt_gate gate;
	} cases[] = { { 104, HWT_GATE_PASS },
		      { 106, HWT_GATE_FAIL },
		      { NAN, HWT_GATE_UNMEASURED } };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct hwt_comparison *comparison = of_numbers((struct hwt_comparison_options){
			.flags = HWT_COMPARISON_GATE, .fail_above = 0.05 });

		assert_int_equal(supply(comparison, (double[]){ 100, cases[i].cost }, NULL).gate,
				 cases[i].gate);
		assert_int_equal(result.gate, cases[i].gate);
		assert_int_equal(!!result.error, !!isnan(cases[i].cost));
		hwt_comparison_free(comparison);
	}
}

/* Each cost with up to 10 % of noise, and times its slowdown in one run of @one_in. */
static struct hwt_verdict gate_noisy(const double *costs, uint64_t one_in, const double *slowdowns,
				     uint64_t *seed)
{
	struct hwt_comparison *comparison =
		of_numbers((struct hwt_comparison_options){ .flags = HWT_COMPARISON_GATE,
							    .fail_above = 0.005,
							    .most_runs = 300,
							    .seed = *seed });
	struct hwt_comparison_step step = { .size = sizeof(step) };
	struct hwt_verdict verdict;

	while (hwt_comparison_next(comparison, &step) == 1) {
		const double value = costs[step.contender] *
				     (1 + (double)random_below(seed, 1000) / 10000) *
				     (random_below(seed, one_in) ? 1 : slowdowns[step.contender]);

		assert_ok(hwt_comparison_add(comparison, NULL, &value));
	}
	verdict = finish(comparison);
	/* The verdict, the gate and the reason to stop agree. */
	assert_int_equal(verdict.gate == HWT_GATE_FAIL, verdict.change == HWT_CHANGE_HIGHER);
	assert_true(verdict.gate != HWT_GATE_UNDECIDED || !strstr(result.method_text, "decided"));
	hwt_comparison_free(comparison);
	return verdict;
}

TEST(a_rise_over_the_limit_passes_no_gate_early)
{
	uint64_t seed = 3;

	for (int i = 0; i < 200; i++)
		assert_int_not_equal(
			gate_noisy((double[]){ 1, 1.013 }, 1, (double[]){ 1, 1 }, &seed).gate,
			HWT_GATE_PASS);
}

TEST(a_slow_tail_is_seen_and_equal_tails_are_not)
{
	uint64_t seed = 4;
	int passes = 0;
	int alarms = 0;

	for (int i = 0; i < 200; i++) {
		passes += gate_noisy((double[]){ 1, 0.9 }, 10, (double[]){ 1, 30 }, &seed).gate ==
			  HWT_GATE_PASS;
		alarms += gate_noisy((double[]){ 1, 0.9 }, 10, (double[]){ 30, 30 }, &seed).gate !=
			  HWT_GATE_PASS;
	}
	/* All of 30 runs miss the tail once in 24 times. */
	assert_in_range(passes, 0, 200 / 12);
	assert_in_range(alarms, 0, 200 / 20);
}

TEST(the_warm_up_and_an_unfinished_round_do_not_count)
{
	struct hwt_comparison *comparison =
		of_numbers((struct hwt_comparison_options){ .warmup = 2 });
	struct hwt_comparison_step step = { .size = sizeof(step) };
	double low = 0;
	double high = 0;

	for (size_t run = 0; run < 11; run++) {
		assert_int_equal(hwt_comparison_next(comparison, NULL), 1);
		assert_int_equal(hwt_comparison_next(comparison, &step), 1);
		assert_int_equal(step.round, run < 4 ? 0 : run / 2 - 1);
		assert_ok(hwt_comparison_add(comparison, NULL,
					     &(double){ run ? (double)step.round : NAN }));
	}
	assert_int_equal(finish(comparison).change, HWT_CHANGE_INCONCLUSIVE);
	for (size_t contender = 0; contender < 2; contender++) {
		assert_ok(hwt_reading_bounds(reading_of(comparison, contender, 0), &low, &high));
		assert_true(low == 1 && value_of(comparison, contender, 0) == 2 && high == 3);
	}
	assert_false(result.has_answer);
	assert_int_equal(hwt_comparison_next(comparison, &step), 0);
	hwt_comparison_free(comparison);
}

TEST(frames_are_samples_and_each_remark_is_one_warning)
{
	struct hwt_comparison *comparison =
		of_numbers((struct hwt_comparison_options){ .count = 1, .runs = 3 });
	struct hwt_reading reading = { .name = "page-faults", .unit = "", .value = 7 };
	struct hwt_frame frame = { .readings = { &reading, 1, 1 } };
	const struct hwt_frame *medians;

	remarks_add(&frame.remarks, "throttled", "the CPU was throttled");
	for (int run = 0; hwt_comparison_next(comparison, NULL) == 1; run++) {
		reading.name = "cycles";
		if (run)
			assert_int_equal(hwt_comparison_add(comparison, &frame, &(double){ 5 }),
					 -EINVAL);
		if (run)
			assert_int_equal(hwt_comparison_add(comparison, NULL, &(double){ 5 }),
					 -EINVAL);
		reading.name = "page-faults";
		assert_ok(hwt_comparison_add(comparison, &frame, &(double){ 5 }));
	}
	finish(comparison);
	assert_string_equal(result.warnings[0], "A: the CPU was throttled");
	assert_null(result.warnings[1]);
	assert_int_equal(hwt_comparison_frame(comparison, 0, 0, &medians), 1);
	assert_true(medians->readings.items[0].value == 7 && medians->readings.items[1].value == 5);
	assert_int_equal(medians->readings.items[1].index, 1);
	hwt_comparison_free(comparison);
}

TEST(saved_runs_are_a_baseline)
{
	char path[256];
	const struct hwt_writer_options file = {
		.size = sizeof(file), .format = "jsonl", .path = path, .flags = HWT_WRITER_ATOMIC
	};
	struct hwt_comparison_options options = { .count = 1, .runs = 10 };
	struct hwt_comparison *comparison = of_numbers(options);
	struct hwt_writer *writer = NULL;
	struct hwt_verdict verdict;

	snprintf(path, sizeof(path), "%s/main.jsonl", scratch_folder());
	supply(comparison, (double[]){ 0.25 }, NULL);
	assert_ok(hwt_writer_open(&file, &writer));
	assert_ok(hwt_comparison_write(comparison, HWT_COMPARISON_RUNS, writer));
	assert_ok(hwt_writer_close(writer, false));
	hwt_comparison_free(comparison);

	options.baseline = path;
	comparison = of_numbers(options);
	verdict = supply(comparison, (double[]){ 0.375 }, NULL);
	assert_true(verdict.low == 1.5 && verdict.high == 1.5 && verdict.a == 1 && verdict.b == 0);
	assert_string_equal(verdict.method, "unpaired");
	assert_true(value_of(comparison, 1, 10) == 0.25);
	assert_contains(result.warnings[0], "unpaired");
	assert_null(result.warnings[1]);
	hwt_comparison_free(comparison);
}

static struct hwt_verdict supply_peak(struct hwt_comparison *comparison, double bytes,
				      enum hwt_status status)
{
	struct hwt_reading peak = {
		.name = "peak_memory", .unit = "bytes", .value = bytes, .status = status
	};
	const struct hwt_frame frame = { .readings = { &peak, 1, 1 } };

	while (hwt_comparison_next(comparison, NULL) == 1)
		assert_ok(hwt_comparison_add(comparison, &frame, NULL));
	return finish(comparison);
}

TEST(two_upper_bounds_of_peak_memory_fail_no_gate)
{
	char path[256];
	const struct hwt_writer_options file = { .size = sizeof(file),
						 .format = "jsonl",
						 .path = path };
	struct hwt_comparison_options options = { .count = 1,
						  .runs = 10,
						  .flags = HWT_COMPARISON_GATE };
	struct hwt_comparison *comparison = new_comparison(options);
	struct hwt_writer *writer = NULL;
	struct hwt_verdict verdict;

	snprintf(path, sizeof(path), "%s/peak.jsonl", scratch_folder());
	supply_peak(comparison, 1e6, HWT_STATUS_ESTIMATED);
	assert_ok(hwt_writer_open(&file, &writer));
	assert_ok(hwt_comparison_write(comparison, HWT_COMPARISON_RUNS, writer));
	assert_ok(hwt_writer_close(writer, false));
	hwt_comparison_free(comparison);

	options.baseline = path;
	comparison = new_comparison(options);
	verdict = supply_peak(comparison, 2e6, HWT_STATUS_ESTIMATED);
	assert_true(isnan(verdict.ratio) && verdict.gate == HWT_GATE_UNDECIDED);
	assert_contains(verdict.reason, "upper bounds");
	hwt_comparison_free(comparison);

	comparison = new_comparison(options);
	assert_int_equal(supply_peak(comparison, 2e6, HWT_STATUS_OK).gate, HWT_GATE_FAIL);
	hwt_comparison_free(comparison);
}

TEST(misuse_is_an_error_with_a_cause)
{
	struct hwt_comparison_options options = { .size = sizeof(options),
						  .count = 2,
						  .confidence = 95 };
	struct hwt_verdict verdict = { .size = sizeof(verdict) };
	struct hwt_comparison *comparison = NULL;
	int status = -1;
	pid_t child;

	assert_int_equal(hwt_comparison_new(NULL, &comparison), -EINVAL);
	assert_int_equal(hwt_comparison_new(&options, &comparison), -ERANGE);
	comparison = of_numbers((struct hwt_comparison_options){ .baseline = "/nowhere" });
	assert_int_equal(hwt_comparison_add(comparison, NULL, &(double){ 1 }), -EINVAL);
	assert_contains(hwt_error_message(), "hwt_comparison_next");
	assert_int_equal(hwt_comparison_next(comparison, NULL), 1);
	assert_int_equal(hwt_comparison_run(comparison), -EINVAL);
	assert_int_equal(hwt_comparison_add(comparison, NULL, NULL), -EINVAL);
	assert_int_equal(hwt_comparison_add(comparison, NULL, &(double){ INFINITY }), -EINVAL);
	assert_int_equal(hwt_comparison_verdict(comparison, 0, &verdict), -EINVAL);
	child = fork();
	if (!child)
		_exit(hwt_comparison_finish(comparison, NULL) != -ECHILD);
	waitpid(child, &status, 0);
	assert_int_equal(status, 0);
	assert_int_equal(hwt_comparison_add(comparison, NULL, &(double){ 1 }), -ENOENT);
	assert_int_equal(hwt_comparison_next(comparison, NULL), 0);
	assert_ok(hwt_comparison_finish(comparison, NULL));
	assert_int_equal(hwt_comparison_verdict(comparison, 0, &verdict), 0);
	hwt_comparison_free(comparison);
}

/* Returns the first error. It needs no permission to count. */
static int run_commands(struct hwt_comparison_options options, struct hwt_verdict *verdict)
{
	struct hwt_comparison *comparison;
	int err;

	assert_ok(hwt_events_new(NULL, &options.events));
	comparison = new_comparison(options);
	assert_ok(hwt_events_add(options.events, "duration_time"));
	while ((err = hwt_comparison_next(comparison, NULL)) == 1 &&
	       !(err = hwt_comparison_run(comparison)))
		;
	*verdict = finish(comparison);
	assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
	hwt_comparison_free(comparison);
	hwt_events_free(options.events);
	return err;
}

TEST(commands_are_run_and_a_failure_or_the_time_limit_ends_them)
{
	struct hwt_comparison_options options = { .commands =
							  (const char *[]){ "true", "sleep 0.2" },
						  .runs = 3 };
	struct hwt_verdict verdict;

	assert_ok(run_commands(options, &verdict));
	assert_true(verdict.ratio > 1);
	options.commands = (const char *[]){ "true", "false" };
	assert_int_equal(run_commands(options, &verdict), -ECHILD);
	options.commands = (const char *[]){ "true", "sleep 100" };
	options.max_time_ns = 200000000;
	assert_ok(run_commands(options, &verdict));
	assert_true(isnan(verdict.ratio));
}

TEST(the_descriptors_of_the_workload_options_are_copied)
{
	int fds[] = { -1, -1, -1, eventfd(0, EFD_CLOEXEC) };
	const int interrupt_fd = fds[3];
	const struct hwt_workload_options workload = { .size = sizeof(workload),
						       .stdio = fds,
						       .interrupt_fd = &fds[3] };
	struct hwt_comparison_options options = { .commands = (const char *[]){ "true", "true" },
						  .preparations =
							  (const char *[]){ "true", "true" },
						  .workload = &workload };
	struct hwt_comparison *comparison;

	assert_ok(hwt_events_new(NULL, &options.events));
	assert_ok(hwt_events_add(options.events, "duration_time"));
	comparison = new_comparison(options);
	fds[1] = fds[3] = 1 << 30;
	assert_int_equal(hwt_comparison_next(comparison, NULL), 1);
	assert_ok(hwt_comparison_run(comparison));
	hwt_comparison_free(comparison);
	hwt_events_free(options.events);
	close(interrupt_fd);
}

TEST(an_interruption_leaves_no_process_behind)
{
	const char *const command = "sleep 100 & echo; wait";
	struct hwt_verdict verdict;
	int output[2];
	char bytes[2];

	/* The command's first output interrupts it, and the pipe ends with its last descendant. */
	assert_ok(pipe2(output, O_CLOEXEC));
	assert_int_equal(
		run_commands(
			(struct hwt_comparison_options){
				.commands = (const char *[]){ command, command },
				.flags = HWT_COMPARISON_SHELL,
				.workload =
					&(struct hwt_workload_options){
						.size = sizeof(struct hwt_workload_options),
						.stdio = (const int[]){ -1, output[1], -1 },
						.interrupt_fd = &output[0] } },
			&verdict),
		-EINTR);
	close(output[1]);
	alarm(20);
	assert_int_equal(read(output[0], bytes, sizeof(bytes)), 1);
	assert_int_equal(read(output[0], bytes, sizeof(bytes)), 0);
	alarm(0);
	close(output[0]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(exact_numbers_give_the_exact_ratio_after_the_fewest_rounds),
		cmocka_unit_test(false_alarms_stay_within_the_risk),
		cmocka_unit_test(a_known_ratio_is_found_and_lies_inside_the_interval),
		cmocka_unit_test(the_gate_passes_fails_and_never_passes_a_missing_value),
		cmocka_unit_test(a_rise_over_the_limit_passes_no_gate_early),
		cmocka_unit_test(a_slow_tail_is_seen_and_equal_tails_are_not),
		cmocka_unit_test(the_warm_up_and_an_unfinished_round_do_not_count),
		cmocka_unit_test(frames_are_samples_and_each_remark_is_one_warning),
		cmocka_unit_test(saved_runs_are_a_baseline),
		cmocka_unit_test(two_upper_bounds_of_peak_memory_fail_no_gate),
		cmocka_unit_test(misuse_is_an_error_with_a_cause),
		cmocka_unit_test(commands_are_run_and_a_failure_or_the_time_limit_ends_them),
		cmocka_unit_test(the_descriptors_of_the_workload_options_are_copied),
		cmocka_unit_test(an_interruption_leaves_no_process_behind),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
