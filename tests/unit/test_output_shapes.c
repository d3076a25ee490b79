/* SPDX-License-Identifier: MIT */
/* Frames as saved results bring them: of several hosts, runs and ranks, and of any size. */
#include <stdio.h>
#include <string.h>
#include <time.h>

#include <hwtally/instrument.h>

#include "unit.h"
#include "written.h"

static const struct hwt_writer_options table = { .format = "table" };
static const struct hwt_writer_options prometheus = { .format = "prometheus" };

static void set_thread(struct hwt_reading *reading, int tid)
{
	labels_set_number(&reading->labels, HWT_LABEL_PID, 5);
	labels_set_number(&reading->labels, HWT_LABEL_TID, tid);
}

static struct hwt_reading sensor(const char *name, int cpu, double value)
{
	struct hwt_reading reading = {
		.name = name, .unit = "MHz", .kind = HWT_READING_LEVEL, .role = ROLE_SENSOR
	};

	reading_set_value(&reading, value);
	labels_set_number(&reading.labels, HWT_LABEL_CPU, cpu);
	return reading;
}

TEST(labels_without_a_column_follow_the_name_and_a_ratio_keeps_its_decimals)
{
	struct hwt_reading readings[] = { sample_count("cs", 7), sample_count("cost", 0) };
	struct hwt_frame frame = FRAME_OF(readings);
	const char *text;

	labels_set_text(&readings[0].labels, HWT_LABEL_HOST, "b2");
	labels_set_number(&readings[0].labels, HWT_LABEL_RANK, 3);
	labels_set_text(&readings[1].labels, HWT_LABEL_HOST, sample_meta.host);
	readings[1].kind = HWT_READING_RATIO;
	reading_set_value(&readings[1], 0.25);
	text = written(table, &frame);
	assert_contains(text, " 7  cs [host b2, rank 3]\n");
	assert_contains(text, " 0.2500  cost\n");
}

TEST(each_host_has_its_own_sensors_wherever_they_stand)
{
	struct hwt_reading readings[] = { sensor("avg_mhz", 0, 3000), sensor("avg_mhz", 0, 2000),
					  sample_count("cs", 7) };
	struct hwt_frame frame = FRAME_OF(readings);
	const char *text;

	for (size_t i = 0; i < ARRAY_SIZE(readings); i++)
		labels_set_text(&readings[i].labels, HWT_LABEL_HOST, i ? "b" : "c");
	text = written(table, &frame);
	assert_contains(text, "host b\n\nCounts for 'make -j8':\n\nIt counted 7 cs in 500 ms.\n\n"
			      "             7  cs\n\nPkg  Core "
			      " CPU  Avg_MHz\n  0     0    0     2000\n");
	assert_contains(text, "host c\n\nFrequency for 'make -j8':\n\nPkg  Core  CPU  Avg_MHz\n  0 "
			      "    0    0     3000\n");
}

TEST(statistics_over_ranks_are_columns)
{
	static const char *const statistics[] = { "sum", "min", "mean", "max", "imbalance" };
	struct hwt_reading readings[] = { sample_count("cs", 4000), sample_count("cs", 1000),
					  sample_count("cs", 2000), sample_count("cs", 3000),
					  sample_count("cs", 50) };
	struct hwt_frame frame = FRAME_OF(readings);

	frame.ranks = 2;
	for (size_t i = 0; i < ARRAY_SIZE(readings); i++) {
		readings[i].index = 0;
		labels_set_text(&readings[i].labels, HWT_LABEL_STATISTIC, statistics[i]);
		reading_degrade(&readings[i], HWT_STATUS_PARTIAL, "rank 2 is missing");
	}
	labels_set_number(&readings[3].labels, HWT_LABEL_RANK, 1);
	assert_string_equal(
		written(table, &frame),
		"Counts for 2 ranks:\n\n"
		"The highest cs is that of rank 1, with 3,000: 50% above the mean (partial).\n\n"
		"event             sum    min   mean    max  imbalance  rank\n"
		"cs partial [1]  4,000  1,000  2,000  3,000        50%     1\n\n"
		"[1] rank 2 is missing\n");
}

TEST(a_region_of_one_thread_is_written_once)
{
	struct hwt_reading readings[] = { sample_count("cs", 7), sample_count("cs", 7) };
	struct hwt_frame frame = FRAME_OF(readings);

	frame.split = BY(REGION);
	labels_set_number(&readings[0].labels, HWT_LABEL_PID, 5);
	set_thread(&readings[1], 6);
	for (size_t i = 0; i < ARRAY_SIZE(readings); i++)
		labels_set_text(&readings[i].labels, HWT_LABEL_REGION, "solve");
	assert_null(strstr(written(table, &frame), "thread"));
	assert_string_equal(written((struct hwt_writer_options){ .format = "perf-csv" }, &frame),
			    "7,,cs [solve],400000000,100.00,,\n");

	/* In the order of a sum of files, the row after a sum may be of something else. */
	readings[1].name = "calls";
	assert_contains(written(table, &frame), "(thread 6)");
}

TEST(a_sensor_that_fits_no_column_gets_a_line)
{
	struct hwt_reading readings[] = { sensor("avg_mhz", 0, 3000), sensor("avg_mhz", 0, 2000),
					  sensor("bus_mhz", 0, 100), sensor("power_cap", 0, 35),
					  sensor("temperature", 0, 50) };
	struct hwt_frame frame = FRAME_OF(readings);
	const char *text;

	labels_set_text(&readings[3].labels, HWT_LABEL_DOMAIN, "dram");
	readings[4].labels.present = 0;
	labels_set_number(&readings[4].labels, HWT_LABEL_NODE, 1);
	text = written(table, &frame);
	assert_contains(text, "Avg_MHz\n  0     0    0     3000\n");
	assert_contains(text, " 2,000.00 MHz  avg_mhz [cpu 0]\n");
	assert_contains(text, " 100.00 MHz  bus_mhz [cpu 0]\n");
	assert_contains(text, " 35.00 MHz  power_cap [cpu 0, domain dram]\n");
	assert_contains(text, " 50.00 MHz  temperature [node 1]\n");
}

TEST(the_energy_of_coolr_goes_on_when_another_row_disappears)
{
	struct hwt_reading readings[] = { sensor("energy", 0, 2), sensor("avg_mhz", 0, 3000) };
	struct hwt_frame frame = FRAME_OF(readings);
	struct hwt_writer *writer = written_open((struct hwt_writer_options){ .format = "coolr" });

	readings[0].labels.present = 0;
	labels_set_number(&readings[0].labels, HWT_LABEL_PACKAGE, 1);
	assert_ok(hwt_writer_write(writer, &frame));
	frame.readings.count = 1;
	assert_ok(hwt_writer_write(writer, &frame));
	assert_contains(written_close(writer), "\"energy\":{\"p1\":4000000}");
}

TEST(sorting_keeps_the_wall_time_of_each_host)
{
	struct hwt_reading readings[] = { sample_count("cs", 7), sample_count("duration_time", 11),
					  sample_count("duration_time", 22) };
	struct hwt_frame frame = FRAME_OF(readings);
	const char *text;

	frame.split = BY(PID) | BY(TID);
	set_thread(&readings[0], 6);
	readings[1].index = readings[2].index = 1;
	labels_set_text(&readings[1].labels, HWT_LABEL_HOST, "a");
	labels_set_text(&readings[2].labels, HWT_LABEL_HOST, "b");
	text = written((struct hwt_writer_options){ .format = "csv", .sort_key = "" }, &frame);
	assert_contains(text, ",duration_time,11,");
	assert_contains(text, ",duration_time,22,");
}

TEST(the_calls_of_a_region_are_a_count_without_a_rate)
{
	const struct hwt_frame *frame;
	const char *calls;

	assert_ok(hwt_regions_enable("task-clock", NULL));
	assert_ok(hwt_region_begin("solve"));
	assert_ok(hwt_region_end("solve"));
	assert_ok(hwt_regions_read(&frame));
	calls = strstr(written((struct hwt_writer_options){ .format = "jsonl" }, frame),
		       "\"calls\"");
	assert_contains(calls, "\"source\":\"region\",\"pid\":");
	assert_contains(calls, "\"region\":\"solve\",\"kind\":\"count\",\"role\":\"region\"");
	assert_contains(written(prometheus, frame), "# TYPE hwtally_calls gauge\n");
}

TEST(an_atomic_stream_is_one_prometheus_document)
{
	struct hwt_reading readings[] = { sample_count("cs", 7) };
	struct hwt_frame frame = FRAME_OF(readings);
	struct hwt_writer *writer = written_open((struct hwt_writer_options){
		.format = "prometheus", .flags = HWT_WRITER_STREAM | HWT_WRITER_ATOMIC });
	const char *text;

	frame.span = HWT_SPAN_INTERVAL;
	assert_ok(hwt_writer_write(writer, &frame));
	assert_ok(hwt_writer_write(writer, &frame));
	/* It is refused at once, so that the close does not fail and lose the document. */
	assert_int_equal(hwt_writer_add_record(writer, "verdict", NULL, 0), -EINVAL);
	text = written_close(writer);
	assert_contains(text, "} 14\n");
	assert_null(strstr(text, "} 7\n"));
}

TEST(caches_and_clusters_are_named_as_perf_does)
{
	struct hwt_reading readings[] = { sample_count("cs", 7) };
	struct hwt_frame frame = FRAME_OF(readings);

	labels_set_text(&readings[0].labels, HWT_LABEL_CACHE, "L3-ID1");
	labels_set_number(&readings[0].labels, HWT_LABEL_CLUSTER, 2);
	frame.split = BY(CACHE);
	assert_contains(written(table, &frame), "S0-D0-L3-ID1 ");
	frame.split = BY(CLUSTER);
	assert_contains(written(table, &frame), "S0-D0-CLS2 ");
}

TEST(a_prometheus_counter_adds_runs_but_not_the_totals_of_one_run)
{
	static const struct {
		unsigned int run;
		uint64_t total;
	} totals[] = { { 1, 500 }, { 1, 1000 }, { 2, 10 }, { 2, 20 }, { 3, 3 } };
	struct hwt_reading readings[] = { sample_count("cs", 0) };
	struct hwt_writer *writer = written_open(prometheus);
	struct hwt_frame frame = FRAME_OF(readings);

	for (size_t i = 0; i < ARRAY_SIZE(totals); i++) {
		frame.run = totals[i].run;
		reading_set_whole(&readings[0], totals[i].total);
		assert_ok(hwt_writer_write(writer, &frame));
	}
	assert_contains(written_close(writer), "\nhwtally_cs_total{event=\"cs\"} 1023\n");
}

TEST(a_median_is_a_gauge_with_its_runs)
{
	struct hwt_reading readings[] = { sample_count("cs", 7) };
	struct hwt_frame frame = FRAME_OF(readings);
	const char *text;

	frame.runs = readings[0].runs = 5;
	labels_set_text(&readings[0].labels, HWT_LABEL_STATISTIC, "median");
	text = written(prometheus, &frame);
	assert_contains(text,
			"hwtally_cs gauge\nhwtally_cs{event=\"cs\",statistic=\"median\"} 7\n");
	assert_contains(text, "\nhwtally_reading_runs{event=\"cs\",statistic=\"median\",metric="
			      "\"hwtally_cs\"} 5\n");
	assert_contains(written(table, &frame), "(median of 5 runs)");
	assert_null(strstr(written(table, &frame), "+-"));
}

TEST(saved_records_follow_the_frames_and_text_stays_text)
{
	const struct hwt_saved_field fields[] = { { "name", "007", 1 },
						  { "ratio", "1.23456", 0 },
						  { "high", NULL, 0 } };
	struct hwt_writer *writer = written_open((struct hwt_writer_options){ .format = "jsonl" });

	assert_ok(hwt_writer_add_record(writer, "verdict", fields, 3));
	assert_ok(hwt_writer_add_record(writer, "warning", fields, 1));
	assert_int_equal(hwt_writer_add_record(writer, "a,b", fields, 1), -EINVAL);
	assert_contains(written_close(writer),
			"]}\n{\"record\":\"verdict\",\"name\":\"007\",\"ratio\":1.23456,\"high\":"
			"null}\n{\"record\":\"warning\",\"name\":\"007\"}\n");
	writer = written_open(table);
	assert_ok(hwt_writer_add_record(writer, "verdict", fields, 3));
	assert_string_equal(written_close(writer), "name  ratio\n007   1.235\n");
}

enum shape {
	EVENTS_OF_ONE_THREAD, /* each with a reason of its own */
	EVENT_OF_EACH_THREAD,
	ONE_REUSED_TID,
	NAMES_WITHOUT_IDS,
	CPUS_IN_REVERSE,
	THREADS_OF_EACH_HOST,
	ROWS_WITHOUT_THEIR_CPU, /* all alike */
	SHAPE_COUNT,
};

static struct hwt_reading reading_of_shape(enum shape shape, size_t at, size_t count,
					   const char *word)
{
	struct hwt_reading reading = sample_count(shape <= EVENT_OF_EACH_THREAD ? word : "cs", at);

	if (shape == CPUS_IN_REVERSE)
		return sensor("avg_mhz", (int)(count - at), 1000);
	reading.index = shape <= EVENT_OF_EACH_THREAD	  ? at
			: shape == ROWS_WITHOUT_THEIR_CPU ? 0
							  : at % 2;
	if (shape == NAMES_WITHOUT_IDS)
		labels_set_text(&reading.labels, HWT_LABEL_COMM, word);
	else if (shape != ROWS_WITHOUT_THEIR_CPU)
		set_thread(&reading, shape == EVENT_OF_EACH_THREAD ? (int)at : 5);
	if (shape == EVENTS_OF_ONE_THREAD)
		reading_degrade(&reading, HWT_STATUS_PARTIAL, word);
	if (shape == THREADS_OF_EACH_HOST)
		labels_set_text(&reading.labels, HWT_LABEL_HOST, word);
	return reading;
}

/* The CPU time for @count readings, as one frame or as an interval each. */
static double seconds_to_write(const char *format, enum shape shape, size_t count, bool is_stream)
{
	struct hwt_reading *readings = calloc(count, sizeof(*readings));
	struct hwt_frame frame = { .split = shape == ROWS_WITHOUT_THEIR_CPU ? BY(CPU)
									    : BY(PID) | BY(TID),
				   .span = is_stream ? HWT_SPAN_INTERVAL : HWT_SPAN_TOTAL };
	const struct hwt_writer_options options = { .size = sizeof(options),
						    .format = format,
						    .path = "/dev/null",
						    .flags = is_stream ? HWT_WRITER_STREAM : 0 };
	struct arena words = { 0 };
	struct hwt_writer *writer;
	clock_t start;

	for (size_t i = 0; i < count; i++)
		readings[i] = reading_of_shape(shape, i, count, arena_printf(&words, "w%zu", i));
	start = clock();
	assert_ok(hwt_writer_open(&options, &writer));
	frame.readings.count = is_stream ? 1 : count;
	for (size_t i = 0; i < count; i += frame.readings.count) {
		frame.readings.items = &readings[i];
		assert_ok(hwt_writer_write(writer, &frame));
	}
	assert_ok(hwt_writer_close(writer, 0));
	start = clock() - start;
	arena_free(&words);
	free(readings);
	return (double)start / CLOCKS_PER_SEC;
}

/* 16 times the readings would take 256 times as long, if that were quadratic. */
static void assert_linear(const char *format, enum shape shape, bool is_stream)
{
	const double few = seconds_to_write(format, shape, 4000, is_stream);
	const double many = seconds_to_write(format, shape, 64000, is_stream);

	if (many > 64 * few + 0.5)
		fail_msg("%s, shape %d: %.3f s, and %.3f s for a sixteenth", format, shape, many,
			 few);
}

TEST(time_is_in_proportion_to_the_readings)
{
	for (enum shape shape = 0; shape < SHAPE_COUNT; shape++)
		assert_linear("table", shape, false);
	assert_linear("perf-csv", ROWS_WITHOUT_THEIR_CPU, false);
	assert_linear("prometheus", ROWS_WITHOUT_THEIR_CPU, false);
	assert_linear("prometheus", EVENTS_OF_ONE_THREAD, true);
	assert_linear("table", EVENTS_OF_ONE_THREAD, true);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
			labels_without_a_column_follow_the_name_and_a_ratio_keeps_its_decimals),
		cmocka_unit_test(each_host_has_its_own_sensors_wherever_they_stand),
		cmocka_unit_test(statistics_over_ranks_are_columns),
		cmocka_unit_test(a_region_of_one_thread_is_written_once),
		cmocka_unit_test(a_sensor_that_fits_no_column_gets_a_line),
		cmocka_unit_test(the_energy_of_coolr_goes_on_when_another_row_disappears),
		cmocka_unit_test(sorting_keeps_the_wall_time_of_each_host),
		cmocka_unit_test(the_calls_of_a_region_are_a_count_without_a_rate),
		cmocka_unit_test(an_atomic_stream_is_one_prometheus_document),
		cmocka_unit_test(caches_and_clusters_are_named_as_perf_does),
		cmocka_unit_test(a_prometheus_counter_adds_runs_but_not_the_totals_of_one_run),
		cmocka_unit_test(a_median_is_a_gauge_with_its_runs),
		cmocka_unit_test(saved_records_follow_the_frames_and_text_stays_text),
		cmocka_unit_test(time_is_in_proportion_to_the_readings),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
