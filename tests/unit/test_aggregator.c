/* SPDX-License-Identifier: MIT */
#include "unit.h"

#include "count/stopwatch.h"
#include "frame/aggregator.h"

static struct aggregator aggregator;

static bool wants_all(const void *context UNUSED, size_t info UNUSED)
{
	return true;
}

/* Each digit of @indices is a counter, and says which event it belongs to. */
static void begin(const char *indices, label_set split)
{
	size_t count = 0;

	while (indices[count])
		count++;
	assert_ok(aggregator_init(&aggregator, count, split));
	for (size_t i = 0; i < count; i++) {
		aggregator.infos[i] = (struct counter_info){
			.name = "event",
			.unit = "",
			.pmu = i % 2 ? "odd" : "even",
			.index = (size_t)(indices[i] - '0'),
			.scale = 1,
		};
	}
}

static int end(void **state UNUSED)
{
	aggregator_release(&aggregator);
	return 0;
}

static struct counter_total *add_cpu(int cpu, int package)
{
	struct labels labels = { 0 };

	labels_set_number(&labels, HWT_LABEL_CPU, cpu);
	labels_set_number(&labels, HWT_LABEL_CORE, cpu / 2);
	labels_set_number(&labels, HWT_LABEL_PACKAGE, package);
	return aggregator_add_place(&aggregator, &labels, wants_all, NULL)->counters;
}

static void say(struct counter_total *total, uint64_t raw, uint64_t enabled, uint64_t running)
{
	counter_total_update(total, &(struct count){ raw, enabled, running });
}

static const struct hwt_reading *rows(enum hwt_span span)
{
	aggregator.frame.span = span;
	assert_ok(aggregator_read(&aggregator, (struct caveat){ 0 }));
	return aggregator.frame.readings.items;
}

#define assert_row(row, wanted_status, wanted_value)           \
	do {                                                   \
		const struct hwt_reading *seen = (row);        \
		assert_int_equal(seen->status, wanted_status); \
		assert_true(seen->is_whole);                   \
		assert_int_equal(seen->whole, wanted_value);   \
	} while (0)

static void set_kind(size_t info, kind_set kind)
{
	aggregator.infos[info].core_kind = kind;
	aggregator.infos[info].idle_cause = IDLE_OTHER_CORE_KIND;
}

TEST(an_idle_task_reads_zero_and_a_starved_counter_nothing)
{
	begin("01", 0);
	say(add_cpu(0, 0) + 1, 0, 100, 0);

	assert_row(rows(HWT_SPAN_TOTAL), HWT_STATUS_OK, 0);
	assert_int_equal(rows(HWT_SPAN_TOTAL)[1].status, HWT_STATUS_NOT_COUNTED);
	assert_contains(rows(HWT_SPAN_TOTAL)[1].reason, "never got a counter");
}

TEST(an_interval_is_scaled_by_its_own_times)
{
	begin("0", 0);
	struct counter_total *total = add_cpu(0, 0);

	say(total, 100, 1000, 1000);
	assert_row(rows(HWT_SPAN_INTERVAL), HWT_STATUS_OK, 100);
	say(total, 150, 2000, 1250);
	assert_row(rows(HWT_SPAN_TOTAL), HWT_STATUS_SCALED, 240);
	assert_row(rows(HWT_SPAN_INTERVAL), HWT_STATUS_SCALED, 200);
	assert_row(rows(HWT_SPAN_INTERVAL), HWT_STATUS_OK, 0);
}

TEST(scaling_keeps_all_64_bits)
{
	begin("0", 0);
	say(add_cpu(0, 0), (UINT64_C(1) << 62) + 1, UINT64_C(3) << 60, UINT64_C(1) << 60);
	assert_row(rows(HWT_SPAN_TOTAL), HWT_STATUS_SCALED, (UINT64_C(3) << 62) + 3);
}

TEST(a_count_that_dips_gives_no_huge_interval)
{
	begin("0", 0);
	struct counter_total *total = add_cpu(0, 0);

	say(total, 100, 10, 10);
	rows(HWT_SPAN_INTERVAL);
	say(total, 90, 9, 9);
	assert_row(rows(HWT_SPAN_INTERVAL), HWT_STATUS_OK, 0);
	say(total, 130, 20, 20);
	assert_row(rows(HWT_SPAN_INTERVAL), HWT_STATUS_OK, 30);
}

TEST(a_snapshot_takes_no_difference_and_may_fall)
{
	begin("0", 0);
	aggregator.infos[0].kind = HWT_READING_LEVEL;
	aggregator.infos[0].scale = 0.5;
	struct counter_total *total = add_cpu(0, 0);

	say(total, 100, 10, 10);
	rows(HWT_SPAN_INTERVAL);
	say(total, 41, 20, 15);
	assert_near(rows(HWT_SPAN_INTERVAL)->value, 20.5, 0);
}

TEST(kinds_of_core_are_scaled_once)
{
	begin("00", 0);
	set_kind(0, 1);
	set_kind(1, 2);
	struct counter_total *kinds = add_cpu(0, 0);

	/* The second kind is read a little later, while the task runs on the first. */
	say(&kinds[0], 300, 428, 314);
	say(&kinds[1], 100, 430, 114);
	assert_row(rows(HWT_SPAN_INTERVAL), HWT_STATUS_OK, 400);
	assert_int_equal(rows(HWT_SPAN_TOTAL)->count.enabled_ns, 428);

	say(&kinds[0], 300 + 30, 428 + 800, 314 + 300);
	say(&kinds[1], 100 + 5, 428 + 800, 114 + 100);
	assert_row(rows(HWT_SPAN_INTERVAL), HWT_STATUS_SCALED, 70);
}

TEST(a_kind_of_core_that_does_not_count_is_not_made_up_for)
{
	begin("001", 0);
	set_kind(0, 1);
	set_kind(1, 2);
	set_kind(2, 1);
	aggregator.infos[2].lacks_core_kind = true;
	struct counter_total *kinds = add_cpu(0, 0);

	say(&kinds[0], 300, 400, 100);
	counter_total_add_caveat(&kinds[1], HWT_STATUS_UNSUPPORTED, "no such event");
	say(&kinds[2], 7, 400, 100);
	assert_row(&rows(HWT_SPAN_TOTAL)[0], HWT_STATUS_PARTIAL, 300);
	assert_row(&rows(HWT_SPAN_TOTAL)[1], HWT_STATUS_PARTIAL, 7);
}

TEST(a_lapse_marks_its_interval_and_the_total)
{
	begin("0", 0);
	counter_total_add_past_caveat(add_cpu(0, 0), HWT_STATUS_PARTIAL, "lost");

	assert_int_equal(rows(HWT_SPAN_INTERVAL)->status, HWT_STATUS_PARTIAL);
	assert_int_equal(rows(HWT_SPAN_INTERVAL)->status, HWT_STATUS_OK);
	assert_string_equal(rows(HWT_SPAN_TOTAL)->reason, "lost");
}

TEST(a_sum_with_a_missing_part_is_partial)
{
	begin("0", 0);
	counter_total_add_caveat(add_cpu(0, 0), HWT_STATUS_DENIED, "not yours");
	say(add_cpu(1, 0), 5, 1, 1);

	assert_row(rows(HWT_SPAN_TOTAL), HWT_STATUS_PARTIAL, 5);
	assert_string_equal(rows(HWT_SPAN_TOTAL)->reason, "not yours");
}

TEST(a_package_has_its_events_together_and_counts_its_cpus)
{
	begin("001", HWT_BY(HWT_LABEL_PACKAGE));
	for (int cpu = 4; cpu >= 0; cpu--) {
		struct counter_total *counters = add_cpu(cpu, cpu % 2 ? 8442 : 36);

		for (uint64_t i = 0; i < 3; i++)
			say(&counters[i], i + 1, 1, 1);
	}
	const struct hwt_reading *row = rows(HWT_SPAN_TOTAL);

	assert_int_equal(aggregator.frame.readings.count, 4);
	assert_row(&row[0], HWT_STATUS_OK, 9);
	assert_row(&row[3], HWT_STATUS_OK, 6);
	assert_int_equal(row[1].index, 1);
	assert_int_equal(row[1].cpus, 3);
	assert_int_equal(row[2].cpus, 2);
	assert_int_equal(row[2].labels.values[HWT_LABEL_PACKAGE].number, 8442);
	assert_int_equal(row[2].labels.present, HWT_BY(HWT_LABEL_PACKAGE));
}

TEST(the_percore_term_joins_siblings)
{
	begin("01", HWT_BY(HWT_LABEL_CPU));
	aggregator.infos[0].per_core = true;
	for (int cpu = 0; cpu < 4; cpu++)
		say(add_cpu(cpu, 0), 10, 1, 1);

	assert_row(&rows(HWT_SPAN_TOTAL)[1], HWT_STATUS_OK, 20);
	assert_int_equal(aggregator.frame.readings.count, 2 + 4);
}

TEST(any_split_adds_up_to_the_same_totals)
{
	uint64_t seed = 7;

	for (int round = 0; round < 200; round++) {
		uint64_t owed[3] = { 0 };

		begin("00122", random_next(&seed) & (HWT_BY(LABEL_COUNT) - 1));
		for (uint64_t cpus = 1 + random_below(&seed, 9); cpus--;) {
			struct counter_total *counters =
				add_cpu((int)cpus, (int)random_below(&seed, 3));

			for (size_t i = 0; i < aggregator.info_count; i++) {
				say(&counters[i], random_next(&seed) >> 8, 5, 5);
				owed[aggregator.infos[i].index] += counters[i].count.raw;
			}
		}
		rows(HWT_SPAN_TOTAL);
		vec_for_each(row, &aggregator.frame.readings)
			owed[row->index] -= row->whole;
		assert_int_equal(owed[0] | owed[1] | owed[2], 0);
		aggregator_release(&aggregator);
	}
	begin("", 0);
}

TEST(the_stopwatch_leaves_out_the_time_it_was_stopped)
{
	struct stopwatch watch;
	struct hwt_frame frame;

	stopwatch_begin(&watch, 1000, true);
	stopwatch_set_running(&watch, 1010, false);
	stopwatch_stamp(&watch, 1050, HWT_SPAN_INTERVAL, &frame);
	assert_int_equal(frame.time_ns, 50);
	assert_int_equal(frame.elapsed.ns, 10);

	stopwatch_set_running(&watch, 1100, true);
	stopwatch_stamp(&watch, 1107, HWT_SPAN_TOTAL, &frame);
	assert_int_equal(frame.elapsed.ns, 17);
	stopwatch_stamp(&watch, 1109, HWT_SPAN_INTERVAL, &frame);
	assert_int_equal(frame.elapsed.ns, 9);
}

#define aggregator_test(test) cmocka_unit_test_teardown(test, end)

static bool wants_first(const void *context UNUSED, size_t info)
{
	return info == 0;
}

static bool wants_rest(const void *context UNUSED, size_t info)
{
	return info > 0;
}

TEST(a_metric_divides_the_sums_of_each_place)
{
	static const struct formula_input inputs[] = { { "a", .index = 1, .factor = 1 },
						       { "b", .index = 2, .factor = 1 } };
	static const struct expr_node nodes[] = { { EXPR_NAME, .input = 0 },
						  { EXPR_NAME, .input = 1 },
						  { EXPR_DIVIDE, .operands = { 0, 1 } } };
	static const struct formula ratio = { "ratio",	       "",
					      .scale = 1,      .nodes = nodes,
					      .node_count = 3, .inputs = inputs,
					      .input_count = 2 };
	const struct hwt_reading *row;
	struct counter_total *cpus[3];

	begin("012", HWT_BY(HWT_LABEL_PACKAGE));
	aggregator.infos[0].formula = &ratio;
	aggregator.infos[2].hidden = true;
	aggregator_add_place(&aggregator, &(struct labels){ 0 }, wants_first, NULL);
	for (int cpu = 0; cpu < 3; cpu++) {
		struct labels labels = { 0 };

		labels_set_number(&labels, HWT_LABEL_PACKAGE, cpu / 2);
		cpus[cpu] = aggregator_add_place(&aggregator, &labels, wants_rest, NULL)->counters;
	}
	say(&cpus[0][0], 10, 8, 8);
	say(&cpus[0][1], 1, 8, 8);
	say(&cpus[1][0], 10, 8, 8);
	say(&cpus[1][1], 9, 8, 8);
	say(&cpus[2][0], 6, 8, 8);
	say(&cpus[2][1], 1, 8, 4);

	row = rows(HWT_SPAN_INTERVAL);
	assert_int_equal(aggregator.frame.readings.count, 4);
	assert_near(row[0].value, 2, 0);
	assert_row(&row[1], HWT_STATUS_OK, 20);
	assert_near(row[2].value, 3, 0);
	assert_int_equal(row[2].status, HWT_STATUS_SCALED);
	assert_string_equal(rows(HWT_SPAN_INTERVAL)->reason,
			    "b: it is zero, and the formula divides by it");
	assert_near(rows(HWT_SPAN_TOTAL)->value, 2, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		aggregator_test(an_idle_task_reads_zero_and_a_starved_counter_nothing),
		aggregator_test(an_interval_is_scaled_by_its_own_times),
		aggregator_test(scaling_keeps_all_64_bits),
		aggregator_test(a_count_that_dips_gives_no_huge_interval),
		aggregator_test(a_snapshot_takes_no_difference_and_may_fall),
		aggregator_test(kinds_of_core_are_scaled_once),
		aggregator_test(a_kind_of_core_that_does_not_count_is_not_made_up_for),
		aggregator_test(a_lapse_marks_its_interval_and_the_total),
		aggregator_test(a_sum_with_a_missing_part_is_partial),
		aggregator_test(a_package_has_its_events_together_and_counts_its_cpus),
		aggregator_test(the_percore_term_joins_siblings),
		aggregator_test(any_split_adds_up_to_the_same_totals),
		cmocka_unit_test(the_stopwatch_leaves_out_the_time_it_was_stopped),
		cmocka_unit_test_teardown(a_metric_divides_the_sums_of_each_place, end),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
