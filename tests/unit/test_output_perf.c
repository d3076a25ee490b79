/* SPDX-License-Identifier: MIT */
/* The layouts of -x and -j. The known answers have the shape of perf 6.1's. */
#include <string.h>

#include "unit.h"
#include "written.h"

#define CS_X "7,,cs,400000000,100.00,,\n"
#define CS_J_COUNT "\"counter-value\" : \"7.000000\", \"unit\" : \"\", \"event\" : \"cs\", "
#define CS_J_REST                                                    \
	"\"event-runtime\" : 400000000, \"pcnt-running\" : 100.00, " \
	"\"metric-value\" : 0.000000, \"metric-unit\" : \"\"}\n"

static const struct hwt_writer_options x = { .format = "perf-csv", .separator = "," };
static const struct hwt_writer_options j = { .format = "perf-json" };

TEST(plain_rows_for_every_status)
{
	struct hwt_reading readings[] = {
		sample_clock(),
		sample_count("big", UINT64_MAX),
		sample_count("branch-misses", 10),
		sample_count("power/energy-pkg/", 3),
		sample_missing("a", HWT_STATUS_UNSUPPORTED, "why"),
		sample_missing("b", HWT_STATUS_NOT_COUNTED, "why"),
		sample_missing("c", HWT_STATUS_DENIED, "why"),
		sample_missing("d", HWT_STATUS_GONE, "why"),
	};
	struct hwt_frame frame = FRAME_OF(readings);

	readings[2].status = HWT_STATUS_SCALED;
	readings[2].count.running_ns = 100000000;
	readings[2].derived = (struct derived){ "of all branches", 1.234, true };
	readings[3].unit = "Joules";
	reading_set_value(&readings[3], 1.5);
	assert_string_equal(written(x, &frame),
			    "400.00,msec,task-clock,400000000,100.00,0.800,CPUs utilized\n"
			    "18446744073709551615,,big,400000000,100.00,,\n"
			    "10,,branch-misses,100000000,25.00,1.23,of all branches\n"
			    "1.50,Joules,power/energy-pkg/,400000000,100.00,,\n"
			    "<not supported>,,a,0,100.00,,\n"
			    "<not counted>,,b,0,100.00,,\n"
			    "<not counted>,,c,0,100.00,,\n"
			    "<not counted>,,d,0,100.00,,\n");
	assert_contains(written(j, &frame),
			"{\"counter-value\" : \"400.000000\", \"unit\" : \"msec\", "
			"\"event\" : \"task-clock\", \"event-runtime\" : 400000000, "
			"\"pcnt-running\" : 100.00, \"metric-value\" : 0.800000, "
			"\"metric-unit\" : \"CPUs utilized\"}\n"
			"{\"counter-value\" : \"18446744073709551615.000000\", ");
	assert_contains(written(j, &frame), "{\"counter-value\" : \"<not supported>\", ");
}

TEST(places)
{
	static const struct {
		enum hwt_label label;
		const char *x;
		const char *j;
	} cases[] = {
		{ HWT_LABEL_CPU, "CPU10," CS_X, "{\"cpu\" : \"10\", " CS_J_COUNT CS_J_REST },
		{ HWT_LABEL_CORE, "S13-D12-C11,2," CS_X,
		  "{\"core\" : \"S13-D12-C11\", \"aggregate-number\" : 2, " CS_J_COUNT },
		{ HWT_LABEL_DIE, "S13-D12,2," CS_X,
		  "{\"die\" : \"S13-D12\", \"aggregate-number\" : 2, " CS_J_COUNT },
		{ HWT_LABEL_PACKAGE, "S13,2," CS_X,
		  "{\"socket\" : \"S13\", \"aggregate-number\" : 2, " CS_J_COUNT },
		{ HWT_LABEL_NODE, "N14,2," CS_X,
		  "{\"node\" : \"N14\", \"aggregate-number\" : 2, " CS_J_COUNT },
		{ HWT_LABEL_PID, "sh-15," CS_X, "{\"thread\" : \"sh-15\", " CS_J_COUNT },
		{ HWT_LABEL_TID, "sh-16," CS_X, "{\"thread\" : \"sh-16\", " CS_J_COUNT },
	};
	struct hwt_reading readings[] = { sample_count("cs", 7) };
	struct hwt_frame frame = FRAME_OF(readings);

	readings[0].cpus = 2;
	for (enum hwt_label label = HWT_LABEL_CPU; label <= HWT_LABEL_TID; label++)
		labels_set_number(&readings[0].labels, label, 10 + label);
	labels_set_text(&readings[0].labels, HWT_LABEL_COMM, "sh");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		frame.split = HWT_BY(cases[i].label);
		assert_string_equal(written(x, &frame), cases[i].x);
		assert_contains(written(j, &frame), cases[i].j);
	}
}

TEST(a_reading_of_the_whole_run_stands_at_the_first_place)
{
	struct hwt_reading readings[] = { sample_count("duration_time", 9), sample_count("cs", 7) };
	struct hwt_frame frame = FRAME_OF(readings);

	frame.split = HWT_BY(HWT_LABEL_PACKAGE);
	readings[1].cpus = 2;
	labels_set_number(&readings[1].labels, HWT_LABEL_PACKAGE, 3);
	assert_string_equal(written(x, &frame),
			    "S3,1,9,,duration_time,400000000,100.00,,\nS3,2," CS_X);
}

TEST(intervals_and_their_summary)
{
	struct hwt_reading readings[] = { sample_count("cs", 7) };
	struct hwt_frame frame = FRAME_OF(readings);
	struct hwt_writer_options stream = x;

	stream.flags = HWT_WRITER_STREAM;
	assert_string_equal(written(stream, &frame), "         summary," CS_X);
	stream.flags |= HWT_WRITER_NO_CSV_SUMMARY;
	assert_string_equal(written(stream, &frame), CS_X);

	frame.span = HWT_SPAN_INTERVAL;
	assert_string_equal(written(stream, &frame), "     0.500000000," CS_X);
	assert_string_equal(written(j, &frame),
			    "{\"interval\" : 0.500000000, " CS_J_COUNT CS_J_REST);
	frame.time_ns = 120000000001;
	assert_string_equal(written(stream, &frame), "   120.000000001," CS_X);
}

TEST(cgroup_and_standard_error_follow_the_event)
{
	struct hwt_reading readings[] = { sample_count("cs", 7), sample_count("cs", 0) };
	struct hwt_frame frame = FRAME_OF(readings);

	frame.runs = readings[0].runs = readings[1].runs = 4;
	readings[0].stddev = 1.4;
	labels_set_text(&readings[0].labels, HWT_LABEL_CGROUP, "/");
	assert_string_equal(written(x, &frame), "7,,cs,/,10.00%,400000000,100.00,,\n"
						"0,,cs,,0.00%,400000000,100.00,,\n");
	assert_contains(written(j, &frame),
			CS_J_COUNT "\"cgroup\" : \"/\", \"variance\" : 10.00, " CS_J_REST);
}

TEST(unmerged_events_name_their_pmu)
{
	struct hwt_reading readings[] = { sample_count("imc/reads/", 1), sample_count("tsc", 2),
					  sample_count("cs", 7) };
	struct hwt_frame frame = FRAME_OF(readings);

	frame.split = HWT_BY(HWT_LABEL_PMU);
	labels_set_text(&readings[0].labels, HWT_LABEL_PMU, "uncore_imc_1");
	labels_set_text(&readings[1].labels, HWT_LABEL_PMU, "msr");
	labels_set_text(&readings[2].labels, HWT_LABEL_PMU, "software");
	assert_string_equal(written(x, &frame), "1,,uncore_imc_1/reads/,400000000,100.00,,\n"
						"2,,tsc [msr],400000000,100.00,,\n" CS_X);
}

TEST(fields_are_quoted_only_when_they_must_be)
{
	struct hwt_reading readings[] = { sample_count("cpu/a=1,b=2/", 7) };
	struct hwt_frame frame = FRAME_OF(readings);
	struct hwt_writer_options other = x;

	assert_string_equal(written(x, &frame), "7,,\"cpu/a=1,b=2/\",400000000,100.00,,\n");
	other.separator = "::";
	assert_string_equal(written(other, &frame), "7::::cpu/a=1,b=2/::400000000::100.00::::\n");
	other.separator = ".";
	assert_string_equal(written(other, &frame), "7..cpu/a=1,b=2/.400000000.\"100.00\"..\n");

	frame.split = HWT_BY(HWT_LABEL_TID);
	labels_set_number(&readings[0].labels, HWT_LABEL_TID, 9);
	labels_set_text(&readings[0].labels, HWT_LABEL_COMM, "a\"\n\xff");
	assert_contains(written(x, &frame), "\"a\"\"\\n\\xff-9\",7,");
	assert_contains(written(j, &frame), "{\"thread\" : \"a\\\"\\n\\\\xff-9\", ");
}

TEST(the_table_has_notes_that_no_interval_repeats)
{
	struct hwt_reading readings[] = { sample_missing("a", HWT_STATUS_DENIED, "why\nand how") };
	struct hwt_writer *writer = written_open(
		(struct hwt_writer_options){ .format = "perf", .flags = HWT_WRITER_STREAM });
	struct hwt_frame frame = FRAME_OF(readings);
	const char *note;

	frame.span = HWT_SPAN_INTERVAL;
	assert_ok(hwt_writer_write(writer, &frame));
	assert_ok(hwt_writer_write(writer, &frame));
	note = strstr(written_close(writer), "\n# a is denied: why\n# and how\n");
	assert_non_null(note);
	assert_contains(note, "<not counted>");
	assert_null(strstr(note + 1, "\n# a is"));
}

TEST(only_a_share_of_all_is_titled_with_its_event)
{
	struct hwt_reading readings[] = { sample_count("misses", 1), sample_count("stalls", 2) };
	struct hwt_frame frame = FRAME_OF(readings);
	struct hwt_writer_options columns = x;

	columns.flags = HWT_WRITER_METRIC_ONLY;
	readings[0].role = ROLE_BRANCH_MISSES;
	readings[1].role = ROLE_FRONTEND_STALLS;
	assert_string_equal(written(columns, &frame),
			    "misses of all branches,frontend cycles idle,\n,,\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(plain_rows_for_every_status),
		cmocka_unit_test(places),
		cmocka_unit_test(a_reading_of_the_whole_run_stands_at_the_first_place),
		cmocka_unit_test(intervals_and_their_summary),
		cmocka_unit_test(cgroup_and_standard_error_follow_the_event),
		cmocka_unit_test(unmerged_events_name_their_pmu),
		cmocka_unit_test(fields_are_quoted_only_when_they_must_be),
		cmocka_unit_test(the_table_has_notes_that_no_interval_repeats),
		cmocka_unit_test(only_a_share_of_all_is_titled_with_its_event),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
