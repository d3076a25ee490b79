/* SPDX-License-Identifier: MIT */
/* JSON Lines and CSV, for frames and for listings. */
#include <math.h>
#include <string.h>

#include "unit.h"
#include "written.h"

#define META                                                                             \
	"{\"record\":\"meta\",\"schema\":1,\"command\":\"stat\","                        \
	"\"started\":\"2026-01-05T10:00:00.012Z\",\"host\":\"a1\",\"kernel\":\"6.1.0\"," \
	"\"cpu_model\":\"Z80\",\"argv\":[\"make\",\"-j8\"]}\n"
#define READING "{\"record\":\"reading\",\"time\":0.500000000,\"elapsed\":0.500000000,"

static const struct hwt_writer_options jsonl = { .format = "jsonl" };
static const struct hwt_writer_options csv = { .format = "csv" };

TEST(jsonl_starts_with_meta_and_has_null_for_a_missing_value)
{
	struct hwt_reading readings[] = {
		sample_clock(), sample_missing("cycles", HWT_STATUS_UNSUPPORTED, "no PMU")
	};
	struct hwt_frame frame = FRAME_OF(readings);

	assert_string_equal(
		written(jsonl, &frame), META READING
		"\"index\":0,\"name\":\"task-clock\",\"value\":400000000,\"unit\":\"ns\","
		"\"status\":\"ok\",\"raw\":400000000,\"enabled_ns\":400000000,"
		"\"running_ns\":400000000,\"rate\":800000000,\"derived\":0.8,"
		"\"derived_unit\":\"CPUs utilized\",\"kind\":\"count\",\"role\":\"cpu_time\","
		"\"start\":0.000000000}\n" READING
		"\"index\":1,\"name\":\"cycles\",\"value\":null,\"unit\":\"\","
		"\"status\":\"unsupported\",\"reason\":\"no PMU\",\"kind\":\"count\","
		"\"start\":0.000000000}\n");
}

TEST(csv_has_the_full_header_and_guards_text)
{
	struct hwt_reading readings[] = { sample_count("a,b", UINT64_MAX),
					  sample_missing("cs", HWT_STATUS_DENIED,
							 "say \"please\"") };
	struct hwt_frame frame = FRAME_OF(readings);

	readings[0].kind = HWT_READING_LEVEL;
	labels_set_number(&readings[0].labels, HWT_LABEL_PACKAGE, -1);
	labels_set_text(&readings[0].labels, HWT_LABEL_COMM, "=1+1");
	assert_string_equal(
		written(csv, &frame),
		"record,time,elapsed,unix_time,span,index,name,value,unit,status,reason,source,"
		"raw,enabled_ns,running_ns,rate,runs,stddev,low,high,derived,derived_unit,remark,"
		"cpu,core,die,package,node,pid,tid,comm,pmu,cgroup,level,"
		"state,domain,statistic,region,benchmark,host,rank,run,kind,role,start,remark_"
		"codes,cache,cluster,parameter,function,text,parent,depth,above_threshold\n"
		"reading,0.500000000,0.500000000,,,0,\"a,b\",18446744073709551615,,ok,,,"
		"18446744073709551615,400000000,400000000,,,,,,,,,,,,-1,,,,'=1+1,,,,,,,,,,"
		",,level,,0.000000000,,,,,,,,,\n"
		"reading,0.500000000,0.500000000,,,1,cs,,,denied,\"say \"\"please\"\"\","
		",,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,count,,0.000000000,,,,,,,,,\n");
}

TEST(every_status_is_named)
{
	struct hwt_reading readings[] = { sample_count("cs", 7) };
	struct hwt_frame frame = FRAME_OF(readings);

	for (enum hwt_status status = HWT_STATUS_OK; status <= HWT_STATUS_GONE; status++) {
		const char *text;

		readings[0].status = status;
		text = written(jsonl, &frame);
		assert_contains(text, hwt_status_name(status));
		assert_contains(text,
				status_has_value(status) ? "\"value\":7," : "\"value\":null,");
		assert_int_equal(strstr(text, "\"rate\":14") != NULL, status_has_value(status));
	}
}

TEST(a_stream_has_the_wall_clock_and_marks_its_totals)
{
	struct hwt_writer_options stream = { .format = "jsonl", .flags = HWT_WRITER_STREAM };
	struct hwt_reading readings[] = { sample_count("cs", 7) };
	struct hwt_frame frame = FRAME_OF(readings);

	assert_string_equal(written_close(written_open(stream)), META);
	assert_contains(written(stream, &frame), "\"span\":\"total\"");
	frame.span = HWT_SPAN_INTERVAL;
	assert_contains(written(stream, &frame),
			READING "\"unix_time\":1767607200.512000000,\"index\":0");
}

TEST(a_mean_has_runs_and_deviation)
{
	struct hwt_reading readings[] = { sample_count("cs", 7) };
	struct hwt_frame frame = FRAME_OF(readings);

	frame.runs = readings[0].runs = 4;
	reading_set_value(&readings[0], 7.25);
	readings[0].stddev = 0.5;
	assert_contains(written(jsonl, &frame), "\"value\":7.25,");
	assert_contains(written(jsonl, &frame), "\"rate\":14.5,\"runs\":4,\"stddev\":0.5,");
}

TEST(a_record_has_its_run_its_start_and_every_remark)
{
	struct hwt_reading readings[] = { sample_count("cs", 7) };
	struct hwt_frame frame = FRAME_OF(readings);

	frame.run = 3;
	frame.start_ns = 250000000;
	remarks_add(&frame.remarks, "processes_left", "one\nline");
	remarks_add(&frame.remarks, "cpu_added", "another");
	assert_contains(written(jsonl, &frame),
			"\"remark\":\"one line\\nanother\",\"run\":3,\"kind\":\"count\","
			"\"start\":0.250000000,\"remark_codes\":\"processes_left,cpu_added\"}");
	assert_contains(written(csv, &frame), ",one line\\nanother,");
	assert_contains(written(csv, &frame), ",3,count,,0.250000000,\"processes_left,cpu_added\"");
	assert_contains(written((struct hwt_writer_options){ 0 }, &frame), "line\nNote: another\n");
}

TEST(nothing_is_nan_in_any_format)
{
	static const char *const formats[] = { "table",	    "jsonl",	  "csv", "perf-csv",
					       "perf-json", "prometheus", "perf" };
	struct hwt_reading readings[] = { sample_clock(), sample_count("cs", 0) };
	struct hwt_frame frame = FRAME_OF(readings);

	frame.elapsed.ns = 0;
	frame.runs = readings[0].runs = readings[1].runs = 2;
	readings[0].derived.value = INFINITY;
	readings[0].stddev = NAN;
	readings[1].is_whole = false;
	readings[1].value = NAN;
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		const char *text =
			written((struct hwt_writer_options){ .format = formats[i] }, &frame);

		assert_null(strcasestr(text, "nan"));
		assert_null(strcasestr(text, "inf"));
	}
}

static const char *listed(struct hwt_writer_options options)
{
	static const struct listing_column columns[] = {
		{ "name", "" }, { NULL, "" }, { "n", NULL }, { "ok", "" }, { "share", "" },
	};
	struct listing listing = { .record = "check", .columns = columns, .column_count = 5 };
	const struct field row[] = { field_text("@a"), field_text("for people"), field_whole(3),
				     field_boolean(true), field_text(NULL) };
	struct hwt_writer *writer = written_open(options);

	assert_ok(listing_add(&listing, row));
	assert_ok(writer_note(writer, "for people"));
	assert_ok(writer_listing(writer, &listing));
	assert_ok(writer_listing(writer, &listing));
	listing_free(&listing);
	return written_close(writer);
}

TEST(listings_are_records_too)
{
	assert_string_equal(listed(jsonl),
			    META "{\"record\":\"check\",\"name\":\"@a\",\"n\":3,\"ok\":true}\n"
				 "{\"record\":\"check\",\"name\":\"@a\",\"n\":3,\"ok\":true}\n");
	assert_string_equal(listed(csv),
			    "record,name,n,ok,share\ncheck,'@a,3,true,\ncheck,'@a,3,true,\n");
}

TEST(an_unknown_format_lists_the_known)
{
	const struct format *format;

	assert_ok(format_find("csv", FORMAT_LISTINGS, &format));
	assert_ptr_equal(format, &csv_format);
	assert_int_equal(format_find("prometheus", FORMAT_LISTINGS, &format), -EINVAL);
	assert_contains(error_message(), "choose table, jsonl or csv");
	assert_int_equal(format_find("json", 0, &format), -EINVAL);
	assert_contains(error_message(), "table, jsonl, csv");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(jsonl_starts_with_meta_and_has_null_for_a_missing_value),
		cmocka_unit_test(csv_has_the_full_header_and_guards_text),
		cmocka_unit_test(every_status_is_named),
		cmocka_unit_test(a_stream_has_the_wall_clock_and_marks_its_totals),
		cmocka_unit_test(a_mean_has_runs_and_deviation),
		cmocka_unit_test(a_record_has_its_run_its_start_and_every_remark),
		cmocka_unit_test(nothing_is_nan_in_any_format),
		cmocka_unit_test(listings_are_records_too),
		cmocka_unit_test(an_unknown_format_lists_the_known),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
