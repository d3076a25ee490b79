/* SPDX-License-Identifier: MIT */
/* The public accessors of a frame, and its copy. */
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "frame/frame.h"
#include "unit.h"

static struct hwt_reading readings[2];
static struct hwt_frame frame;

static int make_frame(void **state UNUSED)
{
	readings[0] = (struct hwt_reading){ .name = "cycles",
					    .unit = "",
					    .role = ROLE_CYCLES,
					    .has_count = true,
					    .count = { 7, 8, 9 },
					    .derived = { "GHz", 2.5, false } };
	reading_set_whole(&readings[0], UINT64_MAX);
	labels_set_text(&readings[0].labels, HWT_LABEL_COMM, "make");
	readings[1] = (struct hwt_reading){ .name = "temperature",
					    .unit = "C",
					    .index = 1,
					    .kind = HWT_READING_LEVEL,
					    .status = HWT_STATUS_DENIED,
					    .reason = "only root may",
					    .value = 40,
					    .elapsed_ns = 5 };
	frame = (struct hwt_frame){ .span = HWT_SPAN_INTERVAL,
				    .start_ns = NS_PER_SECOND,
				    .time_ns = 3 * NS_PER_SECOND,
				    .elapsed.ns = 2 * NS_PER_SECOND,
				    .run = 4,
				    .ranks = 6,
				    .readings = { readings, 2, 2 } };
	remarks_add(&frame.remarks, "first", "one");
	remarks_add(&frame.remarks, "second", "two");
	return 0;
}

TEST(an_export_has_exact_values_and_nan_for_missing_ones)
{
	struct hwt_record records[3];

	assert_int_equal(hwt_frame_export(&frame, 0, records, 3, sizeof(*records)), 2);
	assert_true(records[0].is_whole && records[0].has_raw);
	assert_int_equal(records[0].whole, UINT64_MAX);
	assert_int_equal(records[0].running_ns, 9);
	assert_near(records[0].rate, (double)UINT64_MAX / 2, 0);
	assert_near(records[0].derived, 2.5, 0);
	assert_string_equal(records[0].role, "cycles");
	assert_int_equal(records[0].labels, HWT_BY(HWT_LABEL_COMM));
	assert_string_equal(records[0].label_values[HWT_LABEL_COMM].text, "make");
	assert_true(isnan(records[0].stddev) && isnan(records[0].low) && isnan(records[0].high));
	assert_true(isnan(records[1].value) && isnan(records[1].rate) && !records[1].is_whole);
	assert_int_equal(records[1].kind, HWT_READING_LEVEL);
	assert_int_equal(records[1].elapsed_ns, 5);
	assert_null(records[1].role);

	assert_int_equal(hwt_frame_export(&frame, 1, records, 1, sizeof(*records)), 1);
	assert_string_equal(records[0].reason, "only root may");
	assert_int_equal(hwt_frame_export(&frame, 2, records, 3, sizeof(*records)), 0);
	assert_int_equal(hwt_frame_export(&frame, SIZE_MAX, records, 3, sizeof(*records)), 0);
	assert_int_equal(hwt_frame_export(&frame, 0, NULL, 0, sizeof(*records)), 0);
}

TEST(an_export_fits_the_records_of_older_and_newer_programs)
{
	struct {
		const char *name;
		const char *unit;
	} older[3] = { [2] = { "guard", "guard" } };
	struct {
		struct hwt_record known;
		uint64_t added;
	} newer[2];

	assert_int_equal(hwt_frame_export(&frame, 0, (void *)older, 3, sizeof(*older)), 2);
	assert_string_equal(older[1].name, "temperature");
	assert_string_equal(older[1].unit, "C");
	assert_string_equal(older[2].name, "guard");

	memset(newer, 0xff, sizeof(newer));
	assert_int_equal(hwt_frame_export(&frame, 0, (void *)newer, 2, sizeof(*newer)), 2);
	assert_string_equal(newer[1].known.name, "temperature");
	assert_int_equal(newer[0].added | newer[1].added, 0);
}

TEST(info_is_filled_up_to_its_size)
{
	struct hwt_frame_info info = { .size = offsetof(struct hwt_frame_info, start_ns),
				       .start_ns = 99 };

	assert_ok(hwt_frame_get_info(&frame, &info));
	assert_int_equal(info.span, HWT_SPAN_INTERVAL);
	assert_int_equal(info.run, 4);
	assert_int_equal(info.start_ns, 99);
	info.size = sizeof(info);
	assert_ok(hwt_frame_get_info(&frame, &info));
	assert_int_equal(info.size, sizeof(info));
	assert_int_equal(info.start_ns, NS_PER_SECOND);
	assert_int_equal(info.ranks, 6);
	info.size = 0;
	assert_int_equal(hwt_frame_get_info(&frame, &info), -EINVAL);
}

TEST(a_remark_replaces_only_the_one_with_its_code)
{
	const char *code = NULL;

	remarks_add(&frame.remarks, "first", "again");
	remarks_add(&frame.remarks, "third", NULL);
	assert_string_equal(hwt_frame_remark(&frame, 0, NULL), "again");
	assert_string_equal(hwt_frame_remark(&frame, 1, &code), "two");
	assert_string_equal(code, "second");
	assert_null(hwt_frame_remark(&frame, 2, &code));
}

static int keep_text(void *text, const char *bytes, size_t length)
{
	text_add_bytes(text, bytes, length);
	return 0;
}

static void print(const struct hwt_frame *printed, struct text *text)
{
	const char *const formats[] = { "table", "csv" };

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		const struct hwt_writer_options options = { .size = sizeof(options),
							    .format = formats[i],
							    .width = 200,
							    .write = keep_text,
							    .write_data = text };
		struct hwt_writer *writer;

		assert_ok(hwt_writer_open(&options, &writer));
		assert_ok(hwt_writer_write(writer, printed));
		assert_ok(hwt_writer_close(writer, 0));
	}
}

/* Only the formula gives the total line its 42, and the formula's input has no column. */
TEST(a_copy_outlives_its_counters_and_prints_the_same)
{
	const char *const argv[] = { "sh", "-c", "/bin/true; /bin/true; :", NULL };
	const struct hwt_events_options hidden = { sizeof(hidden),
						   .flags = HWT_EVENTS_HIDE_INPUTS };
	struct hwt_counters_options options = { .size = sizeof(options),
						.split = BY(PID) | BY(TID),
						.flags = HWT_COUNTERS_BACKGROUND };
	struct text texts[2] = { 0 };
	const struct hwt_frame *original;
	struct hwt_counters *counters;
	struct hwt_events *events;
	struct hwt_frame *copy;
	int status;

	assert_ok(hwt_events_new(&hidden, &events));
	assert_ok(hwt_events_define_metric(events, "answer", "42 * faults / faults", NULL));
	assert_ok(hwt_events_add_metrics(events, "answer"));
	assert_ok(hwt_workload_new(argv, NULL, &options.workload));
	if (hwt_counters_open(events, &options, &counters) == -EACCES)
		skip();
	assert_ok(hwt_workload_start(options.workload));
	assert_ok(hwt_workload_wait(options.workload, -1, &status));
	assert_ok(hwt_counters_read(counters, HWT_SPAN_TOTAL, &original));
	print(original, &texts[0]);
	assert_ok(hwt_frame_copy(original, &copy));
	hwt_counters_close(counters);
	hwt_workload_free(options.workload);
	hwt_events_free(events);

	print(copy, &texts[1]);
	hwt_frame_free(copy);
	hwt_frame_free(NULL);
	assert_string_equal(text_string(&texts[1]), text_string(&texts[0]));
	assert_contains(strstr(text_string(&texts[1]), "otal"), " 42");
	text_free(&texts[0]);
	text_free(&texts[1]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(an_export_has_exact_values_and_nan_for_missing_ones,
				       make_frame),
		cmocka_unit_test_setup(an_export_fits_the_records_of_older_and_newer_programs,
				       make_frame),
		cmocka_unit_test_setup(info_is_filled_up_to_its_size, make_frame),
		cmocka_unit_test_setup(a_remark_replaces_only_the_one_with_its_code, make_frame),
		cmocka_unit_test(a_copy_outlives_its_counters_and_prints_the_same),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
