/* SPDX-License-Identifier: MIT */
/* Saved results with known answers, through the public API. */
#include "unit.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "frame/frame.h"
#include "written.h"

#define META "{\"record\":\"meta\",\"schema\":1,\"command\":\"stat\"}\n"
#define RECORD(members) "{\"record\":\"reading\",\"status\":\"ok\"," members "}\n"
#define TITLE " Performance counter stats for 'x':\n\n"

static void describe_reading(struct text *text, const struct hwt_record *record)
{
	text_printf(text, " %s=", record->name);
	if (!isnan(record->value))
		text_printf(text, "%.15g%s", record->value, record->unit);
	if (record->status)
		text_printf(text, "(%s)", hwt_status_name(record->status));
	if (record->kind)
		text_printf(text, ":%s", reading_kind_name(record->kind));
	if (record->depth)
		text_printf(text, "^%s,%u,%d", record->parent, record->depth,
			    record->above_threshold);
	for (enum hwt_label label = 0; hwt_label_name(label); label++) {
		if (!(record->labels & HWT_BY(label)))
			continue;
		text_printf(text, ",%s:", hwt_label_name(label));
		if (label_is_text(label))
			text_add(text, record->label_values[label].text);
		else
			text_add_i64(text, record->label_values[label].number);
	}
}

/* "[START..END#RUN NAME=VALUE(STATUS):KIND,LABEL:VALUE CODE<REMARK> NAME!FINDING!]" */
static void describe_frame(struct text *text, const struct hwt_frame *frame)
{
	struct hwt_frame_info info = { .size = sizeof(info) };
	struct hwt_record record;
	const char *remark;
	const char *code;

	assert_ok(hwt_frame_get_info(frame, &info));
	text_printf(text, "[%g..%g", (double)info.start_ns / 1e9,
		    (double)hwt_frame_time_ns(frame) / 1e9);
	if (info.run)
		text_printf(text, "#%u", info.run);
	for (size_t i = 0; hwt_frame_export(frame, i, &record, 1, sizeof(record)); i++)
		describe_reading(text, &record);
	for (size_t i = 0; (remark = hwt_frame_remark(frame, i, &code)); i++)
		text_printf(text, " %s<%s>", code, remark);
	for (size_t i = 0; (remark = hwt_frame_finding(frame, i, &code)); i++)
		text_printf(text, " %s!%s!", code, remark);
	text_add_char(text, ']');
}

static int describe_record(void *text, const char *type, const struct hwt_saved_field *fields,
			   size_t count)
{
	text_printf(text, "{%s", type);
	for (size_t i = 0; i < count; i++)
		text_printf(text, fields[i].is_text ? " %s='%s'" : " %s=%s", fields[i].name,
			    fields[i].value ? fields[i].value : "null");
	text_add_char(text, '}');
	return 0;
}

/* A damaged line is "!", and a failure its message. */
static const char *read_text(const char *contents)
{
	static struct text text;
	struct hwt_reader_options options = { .size = sizeof(options),
					      .record = describe_record,
					      .record_data = &text,
					      .fd = memfd_create("saved", MFD_CLOEXEC) };
	const struct hwt_frame *frame;
	struct hwt_reader *reader;
	int result;

	text_truncate(&text, 0);
	assert_int_equal(pwrite(options.fd, contents, strlen(contents), 0), strlen(contents));
	assert_ok(hwt_reader_open(NULL, &options, &reader));
	while ((result = hwt_reader_next(reader, &frame)) > 0 || result == -EBADMSG) {
		if (result > 0)
			describe_frame(&text, frame);
		else
			text_add_char(&text, '!');
	}
	if (result)
		text_add(&text, hwt_error_message());
	hwt_reader_close(reader);
	assert_ok(close(options.fd));
	return text_string(&text);
}

#define expect(contents, wanted) assert_string_equal(read_text(contents), wanted)

TEST(stated_facts_are_not_guessed)
{
	expect(RECORD("\"name\":\"duration_time\",\"value\":1,\"kind\":\"count\",\"time\":3,"
		      "\"start\":1,\"elapsed\":1,\"run\":4,\"span\":\"interval\","
		      "\"remark\":\"x, y\\nz\",\"remark_codes\":\"a,b\""),
	       "[1..3#4 duration_time=1 a<x, y> b<z>]");
	expect("record,name,value,status,kind,remark,remark_codes\n"
	       "reading,ticks,1,ok,clock,x\\nz,\"a,b\"\n",
	       "[0..0 ticks=1:clock a<x> b<z>]");
	expect(RECORD("\"name\":\"a\",\"value\":1,\"kind\":\"novel\""), "[0..0 a=1:level]");
	expect("{\"record\":\"Reading \",\"name\":\"a\",\"value\":1,\"status\":\" OK\"}\n"
	       "{\"record\":\"reading.\"}\n",
	       "![0..0 a=1]");
}

TEST(findings_and_trees_survive_copies_and_both_formats)
{
	static const char *const formats[] = { "jsonl", "csv" };
	struct finding findings[] = { { .name = "a", .text = "It is \"a\", mostly." },
				      { .name = "b", .text = "=b" } };
	struct hwt_reading leaf = { .name = "a",
				    .unit = "%",
				    .node = { "top", 2, THRESHOLD_BELOW } };
	const struct hwt_frame frame = { .readings = { &leaf, 1, 1 }, .findings = { findings, 2 } };
	struct hwt_frame *copy;

	labels_set_text(&findings[1].labels, HWT_LABEL_PMU, "cpu_atom");
	assert_ok(hwt_frame_copy(&frame, &copy));
	memset(findings, 0, sizeof(findings));
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		expect(written((struct hwt_writer_options){ .format = formats[i] }, copy),
		       "[0..0 a=0%^top,2,-1 a!It is \"a\", mostly.! b!=b!]");
	assert_non_null(strstr(written((struct hwt_writer_options){ 0 }, copy),
			       "\nIt is \"a\", mostly.\n=b\n\n"));
	hwt_frame_free(copy);
	expect("{\"record\":\"finding\",\"name\":\"a\",\"text\":\"Alone.\"}\n"
	       "{\"record\":\"finding\",\"name\":\"a\"}\n",
	       "{finding name='a' text='Alone.'}!");
}

TEST(old_records_get_their_kinds)
{
	static const char *const cases[][2] = {
		{ "\"name\":\"arm_cmn/dtc_cycles/\",\"rate\":1", ":clock]" },
		{ "\"name\":\"arm_cmn/type=0x03/\",\"rate\":1", ":clock]" },
		{ "\"name\":\"arm_cmn_1/type=0x30/\",\"rate\":1", "=1]" },
		{ "\"name\":\"duration_time\",\"rate\":1", ":clock]" },
		{ "\"name\":\"ipc\",\"source\":\"metric\"", ":ratio]" },
		{ "\"name\":\"occupancy\"", ":level]" },
		{ "\"name\":\"calls\",\"source\":\"region\",\"region\":\"r\"", "=1,region:r]" },
		{ "\"name\":\"power\",\"raw\":1,\"rate\":1", "=1]" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char line[200];

		snprintf(line, sizeof(line), RECORD("\"value\":1,\"elapsed\":1,%s"), cases[i][0]);
		assert_contains(read_text(line), cases[i][1]);
	}
	expect("0.5,CPUs,cpus_utilized,9,100.00,0.5,CPUs  cpus_utilized\n2,,x,9,100.00,2,x\n"
	       "3000.00,MHz,avg_mhz [S0],9,100.00,,\n",
	       "[0..0 cpus_utilized=0.5CPUs:ratio x=2:ratio avg_mhz [S0]=3000MHz:level]");
	expect(" 1.000000000,2,,x,9,100.00,2,x\n 2.000000000,<not counted>,,x,0,100.00,,\n",
	       "[0..1 x=2:ratio][1..2 x=(not_counted):ratio]");
}

#define TIMED(time) RECORD("\"name\":\"a\",\"value\":1,\"rate\":1,\"elapsed\":1,\"time\":" #time)

TEST(appended_runs_are_numbered)
{
	expect(META TIMED(1) TIMED(2) META TIMED(3) TIMED(1),
	       "[0..1#1 a=1][0..2#1 a=1][0..3#2 a=1][0..1#3 a=1]");
	/* A later fall shows that the totals before it are runs too. */
	expect(META TIMED(2) TIMED(3) "{\n" TIMED(4) TIMED(1),
	       "![0..2 a=1][0..3#2 a=1][0..4#3 a=1][0..1#4 a=1]");
	expect(META RECORD("\"name\":\"a\",\"value\":2,\"time\":1") TIMED(2) TIMED(3),
	       "[0..1 a=2][0..2#2 a=1][0..3#3 a=1]");
	expect("record,time,name,value,status,run\nreading,1,a,1,ok,\nreading,2,a,1,ok,\n"
	       "reading,3,a,1,ok,1\nreading,4,a,2,ok,1\nreading,1,a,1,ok,2\nreading,2,a,1,ok,1\n",
	       "[0..1 a=1][0..2#2 a=1][0..3#3 a=1][0..4#3 a=2][0..1#4 a=1][0..2#5 a=1]");
	expect("record,time,name,value,status,rank\nreading,2,a,1,ok,0\nreading,1,a,1,ok,1\n",
	       "[0..2 a=1,rank:0][0..1 a=1,rank:1]");
	expect(" 1.000000000,1,,cs,9,100.00,,\n 2.500000000,2,,cs,9,100.00,,\n"
	       " summary,3,,cs,9,100.00,,\n 1.000000000,4,,cs,9,100.00,,\n",
	       "[0..1 cs=1][1..2.5 cs=2][0..2.5 cs=3][0..1#2 cs=4]");
}

TEST(an_ambiguous_number_is_not_guessed)
{
	expect("record;name;value;unit;status\nreading;a;3.002;;ok\n", "!");
	assert_contains(hwt_error_message(), "'3.002', which is ambiguous");
	expect("record\tname\tvalue\tstatus\nreading\ta\t3,002\tok\n", "!");
	expect("record,name,value,status\nreading,a,3.002,ok\n", "[0..0 a=3.002]");
	expect("record;name;value;status\nreading;a;0.5;ok\nreading;b;3.002;ok\n",
	       "[0..0 a=0.5 b=3.002]");
	expect("record;name;value;status\nreading;a;0,5;ok\nreading;b;3.002;ok\n",
	       "[0..0 a=0.5 b=3002]");
	expect("record;name;value;status;raw\nreading;a;3.002;ok;3.002\n", "[0..0 a=3002]");
}

TEST(names_stay_text_through_csv)
{
	expect("record;name;benchmark;baseline;ratio;verdict\nverdict;1e3;1.10;007;1,50;higher\n",
	       "{verdict name='1e3' benchmark='1.10' baseline='007' ratio=1.5 verdict='higher'}");
	expect(TIMED(1) "{\"record\":\"verdict\",\"a\":\"1\",\"b\":null,\"c\":true}\n",
	       "[0..1 a=1]{verdict a='1' b=null c=true}");
}

TEST(a_clock_without_a_unit_gets_it_from_the_running_time)
{
	expect("250.000000,,task-clock,250000000,100.00,0.990,CPUs utilized\n",
	       "[0..0 task-clock=250000000ns]");
	expect("250000000,,task-clock:u,250000000,100.00,,\n", "[0..0 task-clock:u=250000000ns]");
}

TEST(metrics_on_lines_of_their_own_are_readings)
{
	expect("2000,,cycles,1000000,100.00,,\n,1000000,100.00,,,,TopdownL1\n"
	       ",,,,,60.0,%  tma_backend_bound\n,900000,90.00,,,25.0,%  tma_retiring\n"
	       ",,,,,0.50,stalled cycles per insn\n",
	       "[0..0 cycles=2000 tma_backend_bound=60%:ratio tma_retiring=25%(scaled):ratio]");
	expect(" 1.000000000,S0,4,8,,slots,9,100.00,40.0,%  tma_a\n"
	       " 1.000000000,S0,4,,9,100.00,,,,TopdownL1 (cpu_core)\n"
	       " 1.000000000,S0,4,,,,,60,5,%  tma_b\n",
	       "[0..1 slots=8,package:0 tma_a=40%:ratio,package:0 "
	       "tma_b=60.5%:ratio,package:0,pmu:cpu_core]");
	expect("{\"counter-value\" : \"2.000000\", \"unit\" : \"\", \"event\" : \"cycles\", "
	       "\"event-runtime\" : 9, \"pcnt-running\" : 100.00}\n"
	       "{\"event-runtime\" : 9, \"pcnt-running\" : 100.00, \"metricgroup\" : "
	       "\"TopdownL1\"}\n"
	       "{\"metric-value\" : \"60.000000\", \"metric-unit\" : \"%  tma_backend_bound\"}\n",
	       "[0..0 cycles=2 tma_backend_bound=60%:ratio]");
}

TEST(caches_and_clusters_are_labels)
{
	expect("S0-D0-L3-ID1,16,5,,cycles,9,100.00,,\nS0-D0-CLS2,4,6,,cycles,9,100.00,,\n",
	       "[0..0 cycles=5,die:0,package:0,cache:L3-ID1 cycles=6,die:0,package:0,cluster:2]");
	expect("{\"cache\" : \"S1-D0-L2-ID7\", \"counter-value\" : \"4.0\", \"unit\" : \"\", "
	       "\"event\" : \"cycles\", \"pcnt-running\" : 100.00}\n",
	       "[0..0 cycles=4,die:0,package:1,cache:L2-ID7]");
}

TEST(perfs_old_and_metric_only_layouts_are_read)
{
	expect(" 0.100000000,5000,,cycles\n 0.100000000,1.50,Joules,power/energy-pkg/\n"
	       " 0.200000000,6000,,cycles\n 0.200000000,7,,cyc",
	       "[0..0.1 cycles=5000 power/energy-pkg/=1.5Joules]![0.1..0.2 cycles=6000]");
	expect("1,,cycles,9,100.00,,\n2,,cycles\n", "![0..0 cycles=1]");
	expect("socket,cpus,retiring,backend bound\nS0,4,40.0,35.0\nS1,4,,1,2\n",
	       "![0..0 retiring=40:ratio,package:0 backend bound=35:ratio,package:0]");
	expect(" time,%  tma_a,GHz,\n 1.000000000,,2.5,\n",
	       "[0..1 tma_a=(not_counted):ratio GHz=2.5:ratio]");
}

TEST(perfs_table_is_read_in_any_locale)
{
	static const char *const counts[] = { "1,234,567",	     "1.234.567",
					      "1 234 567",	     "12,34,567",
					      "1\u202f234\u202f567", "1\u2019234\u2019567" };

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		char text[300];

		snprintf(text, sizeof(text),
			 TITLE "  1.012,50 msec task-clock   # 0,980 CPUs utilized\n"
			       "  %s      cycles   # 0,099 GHz  ( +- 1,00%% )  (50,00%%)\n\n"
			       "  1,500000000 seconds time elapsed\n\nSome advice: 1 more\n",
			 counts[i]);
		expect(text, "[0..1.5 task-clock=1012500000ns cycles=1234567(scaled)]");
	}
	expect(TITLE "CPU1  <not supported>      cycles    /a\n"
		     "CPU1    2.000000      task-clock (msec)\n"
		     "CPU1       TopdownL1   #  40.0 %  tma_a\n 1.0 seconds time elapsed\n" TITLE
		     "  a b-7    3      cs\n",
	       "[0..1 cycles=(unsupported),cpu:1,cgroup:/a task-clock=2000000ns,cpu:1 "
	       "tma_a=40%:ratio,cpu:1][0..0#2 cs=3,tid:7,comm:a b]");
	expect("#   time socket cpus   counts unit events\n 0.500000000 S0   2    123      cs\n"
	       "5 apples\n",
	       "![0..0.5 cs=123,package:0]");
}

TEST(the_last_line_of_a_row_says_whether_it_was_scaled)
{
	expect(TITLE "  200   instructions   #  1.00  insn per cycle\n"
		     "                       #  1.00  stalled cycles per insn   (50.00%)\n"
		     "  7     cs\n"
		     "        TopdownL1      #  25.0 %  tma_a\n"
		     "                       #  35.0 %  tma_b     (50.00%)\n"
		     "                       #   nan %  tma_c\n"
		     "                       #  40.0 %  tma_d\n",
	       "[0..0 instructions=200(scaled) cs=7 tma_a=25%(scaled):ratio "
	       "tma_b=35%(scaled):ratio "
	       "tma_c=(not_counted):ratio tma_d=40%:ratio]");
}

TEST(the_layouts_of_perf_6_12_are_read)
{
	expect("Events disabled\nEvents enabled\nCPU0,4.16,msec,task-clock [software],9,100.00,,\n"
	       "CPU0,8,,INST_RETIRED.ANY,9,100.00,1.25,IPC\nCPU0,,,,,,,%  tma_a\n",
	       "[0..0 task-clock=4160000ns,cpu:0 INST_RETIRED.ANY=8,cpu:0 IPC=1.25:ratio,cpu:0 "
	       "tma_a=(not_counted):ratio,cpu:0]");
	expect("#   time   counts unit events\n 0.500000000    3      cs\n 1.000000000    4      "
	       "cs\n"
	       "    7      cs\n\n 1.000000000 seconds time elapsed\n",
	       "[0..0.5 cs=3][0.5..1 cs=4][0..1 cs=7]");
	expect(TITLE "S0    2        TopdownL1   #  25.0 %  tma_a\n",
	       "[0..0 tma_a=25%:ratio,package:0]");
	expect("time,%  tma_a,ipc,\n0.500000000,25.0,1.50,\n",
	       "[0..0.5 tma_a=25%:ratio ipc=1.5:ratio]");
	expect("time;socket;cpus;ipc;\n0.500000000;S1;2;1.50;\n",
	       "[0..0.5 ipc=1.5:ratio,package:1]");
	expect("{\"interval\" : 0.500000000, \"cpu\" : \"3\", \"%  tma_a\" : \"25.0\", "
	       "\"ipc\" : \"1.50\"}\n{\"interval\" : 1.000000000, \"metric-value\" : \"none\"}\n",
	       "[0..0.5 tma_a=25%:ratio,cpu:3 ipc=1.5:ratio,cpu:3]");
}

TEST(comments_and_columns_of_metrics_are_not_taken_for_events)
{
	expect(TITLE
	       "  9   topdown-heavy-ops   #  25.0% Heavy Operations   #  5.0% Light Operations\n",
	       "[0..0 topdown-heavy-ops=9]");
	expect(TITLE "      0.997      0.01%\n", "!");
	assert_contains(read_text("{\"size\" : \"3\"}\n"), "no known format");
}

TEST(files_of_other_tools_are_refused)
{
	static const char *const cases[][2] = {
		{ "Package\tCore\tCPU\tAvg_MHz\tBusy%\tBzy_MHz\n0\t0\t0\t120\t4.00\t3000\n",
		  "turbostat" },
		{ "{\"results\":[{\"command\":\"true\",\"mean\":0.001}]}\n", "hyperfine's JSON" },
		{ "{\n  \"context\": {\n    \"mhz_per_cpu\": 3000,\n", "Google Benchmark" },
		{ "name,iterations,real_time,cpu_time,time_unit\n\"BM_a\",1000,12.50,12.50,ns\n",
		  "Google Benchmark's CSV" },
		{ "Running ./a\nRun on (8 X 3000 MHz CPU s)\nBM_a   12.5 ns   12.5 ns   1000\n",
		  "Google Benchmark's output" },
		{ " Core (SKT) | EXEC | IPC  | FREQ  | L3MISS\n   0    0     0.01   0.50   0.02   "
		  "12 K\n",
		  "PCM" },
		{ " Core (SKT) | UTIL | IPC  | CFREQ | L3MISS\n", "PCM" },
		{ "System,,,,,\nDate,Time,EXEC,IPC,FREQ,L3MISS\n2026-01-05,10:00:00,1,1,100.00,2\n",
		  "PCM" },
		{ "--------\nCPU name:\tA CPU\n--------\n| INSTR_RETIRED_ANY | FIXC0 | 1000 |\n",
		  "likwid-perfctr" },
		{ "TABLE,Group 1 Raw,CLOCK,4\nEvent,Counter,HWThread "
		  "0\nINSTR_RETIRED_ANY,FIXC0,1000\n",
		  "likwid-perfctr" },
		{ "# Samples: 5  of event 'cycles'\n  50.00%  sh  libc  [.] f\n", "perf report" },
		{ "sh 12 [000] 1.000001: 250000 cpu-clock: ffff f+0x1 (a)\n", "perf script" },
		{ "12:00:01 CPU %user %nice %iowait\n12:00:02 all 1 0.50 0.00\n", "sar" },
		{ "0.00user 0.00system 0:00.01elapsed 9%CPU (0avgtext 12maxresident)k\n",
		  "GNU time" },
		{ "\nCounts for 'true':\n\n   5  cs  partial\n", "table for people" },
		{ "1,2,3,4,5.00,6,7\n1,,3,4,100.00,,\n", "no known format" },
		{ "5,kg,apples,100,12.50\n5,kg,apples,100,12.50,,\n5,,pears\n", "no known format" },
		{ "time,load\n0.100000000,5\n", "no known format" },
		{ "[\n {\n  \"record\": \"reading\",\n", "one record to a line" },
		{ "", "is empty" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const char *result = read_text(cases[i][0]);

		assert_contains(result, cases[i][1]);
		assert_memory_equal(result, "the input is ", strlen("the input is "));
	}
}

#define HYPERFINE(members) "{\"results\":[{\"command\":\"a ]\\\"\"," members "}]}"

TEST(hyperfines_export_is_read_whole_or_not_at_all)
{
	static const char *const damaged[] = {
		HYPERFINE("\"times\":[]"),
		HYPERFINE("\"times\":[1 2]"),
		HYPERFINE("\"times\":[1,,2]"),
		HYPERFINE("\"times\":[1,null]"),
		HYPERFINE("\"times\":[1,-2]"),
		HYPERFINE("\"times\":[1}"),
		HYPERFINE("\"times\":[1],\"parameters\":{\"n\"}"),
		HYPERFINE("\"times\":[1]") HYPERFINE("\"times\":[1]"),
	};

	expect(HYPERFINE("\"times\":[1,2.5],\"exit_codes\":[0,0],\"parameters\":{\"n\":8}"),
	       "[0..1#1 duration_time=1000000000ns:clock,benchmark:a ]\",parameter:n=8]"
	       "[0..2.5#2 duration_time=2500000000ns:clock,benchmark:a ]\",parameter:n=8]");
	expect("{\n\"results\": [\n{\n\"times\": [\n1e-3\n],\n\"command\": \"a\"\n}\n],\n\"x\": "
	       "1\n}\n",
	       "[0..0.001#1 duration_time=1000000ns:clock,benchmark:a]");
	expect("{\"results\":[{\"command\":\"a\",\"times\":[1]},{\"command\":\"a\",\"times\":[2]}]"
	       "}",
	       "[0..1#1 duration_time=1000000000ns:clock,benchmark:a]"
	       "[0..2#1 duration_time=2000000000ns:clock,benchmark:a (2)]");
	for (size_t i = 0; i < ARRAY_SIZE(damaged); i++)
		assert_non_null(strstr(read_text(damaged[i]), "hyperfine's JSON, but damaged"));
}

TEST(the_meta_record_is_that_of_the_frame)
{
	struct hwt_reader_info info = { .size = sizeof(info) };
	const struct hwt_frame *frame;
	struct hwt_reader *reader;
	const char *directory = scratch_folder();
	char path[4096];

	scratch_write(directory, "two",
		      "{\"record\":\"meta\",\"host\":\"a\",\"rank\":3,\"argv\":[\"x\",\"y\"],"
		      "\"started\":\"1970-01-01T00:00:02Z\"}\n" TIMED(1) META TIMED(1));
	snprintf(path, sizeof(path), "%s/two", directory);
	assert_ok(hwt_reader_open(path, NULL, &reader));
	assert_int_equal(hwt_reader_next(reader, &frame), 1);
	assert_ok(hwt_reader_get_info(reader, &info));
	assert_string_equal(info.name, path);
	assert_string_equal(info.meta->host, "a");
	assert_string_equal(info.meta->argv[1], "y");
	assert_null(info.meta->argv[2]);
	assert_int_equal(info.meta->rank, 3);
	assert_int_equal(info.meta->started_unix_ns, 2 * NS_PER_SECOND);
	assert_int_equal(hwt_reader_next(reader, &frame), 1);
	assert_ok(hwt_reader_get_info(reader, &info));
	assert_int_equal(info.measurement, 2);
	assert_int_equal(info.meta->flags, HWT_META_SAVED);
	assert_int_equal(hwt_reader_next(reader, &frame), 0);
	hwt_reader_close(reader);
	assert_int_equal(hwt_reader_open("/nonexistent", NULL, &reader), -ENOENT);
}

static void do_nothing(int number UNUSED)
{
}

static void an_interrupted_read_goes_on_where_it_stopped(void **state UNUSED)
{
	static const char contents[] =
		META RECORD("\"name\":\"a\",\"value\":12") "bad\0line\r\n" RECORD(
			"\"name\":\"b\",\"value\":34");
	const struct sigaction action = { .sa_handler = do_nothing };
	const struct itimerval often = { { 0, 500 }, { 0, 500 } };
	struct hwt_reader_options options = { .size = sizeof(options) };
	const struct hwt_frame *frame;
	struct hwt_reader *reader;
	size_t damaged = 0;
	int fds[2];

	assert_ok(pipe(fds));
	options.fd = fds[0];
	assert_ok(hwt_reader_open(NULL, &options, &reader));
	assert_ok(sigaction(SIGALRM, &action, NULL));
	assert_ok(setitimer(ITIMER_REAL, &often, NULL));
	for (size_t i = 0; i < sizeof(contents) - 1; i++) {
		int result;

		assert_int_equal(write(fds[1], &contents[i], 1), 1);
		while ((result = hwt_reader_next(reader, &frame)) == -EBADMSG)
			damaged++;
		assert_int_equal(result, -EINTR);
	}
	assert_ok(setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL));
	close(fds[1]);
	assert_int_equal(damaged, 1);
	assert_int_equal(hwt_reader_next(reader, &frame), 1);
	assert_int_equal(hwt_frame_size(frame), 2);
	assert_int_equal(hwt_frame_reading(frame, 0)->whole, 12);
	assert_int_equal(hwt_frame_reading(frame, 1)->whole, 34);
	hwt_reader_close(reader);
	close(fds[0]);
}

static void measurements_that_share_a_writer_are_runs(void **state UNUSED)
{
	struct hwt_reading reading = { .name = "cs", .unit = "" };
	struct hwt_frame frame = { .readings = { .items = &reading, .count = 1 } };
	const int fd = memfd_create("saved", MFD_CLOEXEC);
	const struct hwt_writer_options to = { .size = sizeof(to), .format = "jsonl", .fd = fd };
	const struct hwt_reader_options from = { .size = sizeof(from), .fd = fd };
	struct hwt_accumulator *accumulator;
	const struct hwt_frame *saved;
	struct hwt_writer *writer;
	struct hwt_reader *reader;

	assert_ok(hwt_writer_open(&to, &writer));
	/* Three measurements, with two totals each. */
	for (uint64_t i = 0; i < 6; i++) {
		frame.origin_ns = 1 + i / 2;
		frame.time_ns = frame.elapsed.ns = (i + 1) * NS_PER_SECOND;
		reading_set_whole(&reading, i + 1);
		assert_ok(hwt_writer_write(writer, &frame));
	}
	assert_ok(hwt_writer_close(writer, 0));
	assert_int_equal(lseek(fd, 0, SEEK_SET), 0);
	assert_ok(hwt_reader_open(NULL, &from, &reader));
	assert_ok(hwt_accumulator_new(NULL, &accumulator));
	while (hwt_reader_next(reader, &saved) == 1)
		assert_ok(hwt_accumulator_add(accumulator, saved, reader));
	assert_int_equal(hwt_accumulator_next(accumulator, &saved), 1);
	assert_int_equal(hwt_frame_reading(saved, 0)->whole, 2 + 4 + 6);
	hwt_accumulator_free(accumulator);
	hwt_reader_close(reader);
	close(fd);
}

static void a_forked_child_and_null_arguments_are_refused(void **state UNUSED)
{
	const struct hwt_frame *frame;
	struct hwt_reader *reader;
	struct hwt_writer *writer;
	struct hwt_frame *copy;
	const struct hwt_accumulator_options nameless = { .size = sizeof(nameless),
							  .name_count = 1 };
	struct hwt_accumulator *accumulator;
	int status;
	pid_t child;

	assert_ok(hwt_reader_open("/dev/null", NULL, &reader));
	child = fork();
	if (!child)
		_exit(-hwt_reader_next(reader, &frame));
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(WEXITSTATUS(status), ECHILD);
	assert_int_equal(hwt_reader_get_info(reader, NULL), -EINVAL);
	hwt_reader_close(reader);
	assert_int_equal(hwt_accumulator_new(&nameless, &accumulator), -EINVAL);
	assert_int_equal(hwt_frame_copy(NULL, &copy), -EINVAL);
	assert_ok(hwt_writer_open(NULL, &writer));
	assert_int_equal(hwt_writer_write(writer, NULL), -EINVAL);
	assert_int_equal(hwt_writer_add_record(writer, NULL, NULL, 0), -EINVAL);
	assert_ok(hwt_writer_close(writer, 1));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(stated_facts_are_not_guessed),
		cmocka_unit_test(findings_and_trees_survive_copies_and_both_formats),
		cmocka_unit_test(old_records_get_their_kinds),
		cmocka_unit_test(appended_runs_are_numbered),
		cmocka_unit_test(an_ambiguous_number_is_not_guessed),
		cmocka_unit_test(names_stay_text_through_csv),
		cmocka_unit_test(a_clock_without_a_unit_gets_it_from_the_running_time),
		cmocka_unit_test(metrics_on_lines_of_their_own_are_readings),
		cmocka_unit_test(caches_and_clusters_are_labels),
		cmocka_unit_test(perfs_old_and_metric_only_layouts_are_read),
		cmocka_unit_test(perfs_table_is_read_in_any_locale),
		cmocka_unit_test(the_last_line_of_a_row_says_whether_it_was_scaled),
		cmocka_unit_test(the_layouts_of_perf_6_12_are_read),
		cmocka_unit_test(comments_and_columns_of_metrics_are_not_taken_for_events),
		cmocka_unit_test(files_of_other_tools_are_refused),
		cmocka_unit_test(hyperfines_export_is_read_whole_or_not_at_all),
		cmocka_unit_test(the_meta_record_is_that_of_the_frame),
		cmocka_unit_test(an_interrupted_read_goes_on_where_it_stopped),
		cmocka_unit_test(measurements_that_share_a_writer_are_runs),
		cmocka_unit_test(a_forked_child_and_null_arguments_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
