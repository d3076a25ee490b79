/* SPDX-License-Identifier: MIT */
/*
 * Rebuilds every field of every JSON record from the public API alone. A field that the writer
 * gains fails this test until it has a public accessor. It must include no inner header.
 */
#include <hwtally/hwtally.h>
#include <inttypes.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

enum {
	MOST_FIELDS = 64,
	TEXT_SIZE = 1024,
};

struct json_field {
	char name[32];
	char value[TEXT_SIZE];
	bool is_text;
	bool is_rebuilt;
};

struct json_record {
	struct json_field fields[MOST_FIELDS];
	size_t count;
};

static struct json_record parsed;

/* ",name," for each field that some record had, and that was rebuilt. */
static char rebuilt_names[4096] = ",";

static int add_to_stream(void *stream, const char *bytes, size_t length)
{
	return fwrite(bytes, 1, length, stream) == length ? 0 : -1;
}

/* The caller frees it. */
static char *write_frame(const char *format, uint64_t flags, const struct hwt_frame *frame)
{
	char *text = NULL;
	size_t length;
	FILE *stream = open_memstream(&text, &length);
	const struct hwt_writer_options options = { .size = sizeof(options),
						    .format = format,
						    .flags = flags,
						    .write = add_to_stream,
						    .write_data = stream };
	struct hwt_writer *writer;

	assert_int_equal(hwt_writer_open(&options, &writer), 0);
	assert_int_equal(hwt_writer_write(writer, frame), 0);
	assert_int_equal(hwt_writer_close(writer, 0), 0);
	fclose(stream);
	return text;
}

/* Copies a JSON string or literal, and returns what follows it. */
static const char *parse_token(const char *at, char *out, size_t size)
{
	const bool is_quoted = *at == '"';
	size_t length = 0;

	for (at += is_quoted; is_quoted ? *at != '"' : !strchr(",}", *at); at++) {
		const bool is_escape = *at == '\\';

		at += is_escape;
		assert_in_range(length, 0, size - 2);
		out[length++] = (char)(is_escape && *at == 'n' ? '\n' : *at);
	}
	out[length] = '\0';
	return at + is_quoted;
}

static const char *parse_line(const char *at)
{
	for (parsed.count = 0; *at != '}'; parsed.count++) {
		struct json_field *field = &parsed.fields[parsed.count];

		assert_in_range(parsed.count, 0, MOST_FIELDS - 1);
		at = parse_token(at + 1, field->name, sizeof(field->name)) + 1;
		field->is_text = *at == '"';
		field->is_rebuilt = false;
		at = parse_token(at, field->value, sizeof(field->value));
	}
	assert_int_equal(at[1], '\n');
	return at + 2;
}

static bool was_rebuilt(const char *name)
{
	char key[64];

	snprintf(key, sizeof(key), ",%s,", name);
	return strstr(rebuilt_names, key);
}

/* The value of a field that must be there. */
static const char *take(const char *name, bool is_text)
{
	const size_t used = strlen(rebuilt_names);

	for (size_t i = 0; i < parsed.count; i++) {
		if (strcmp(parsed.fields[i].name, name) != 0)
			continue;
		assert_int_equal(parsed.fields[i].is_text, is_text);
		parsed.fields[i].is_rebuilt = true;
		if (!was_rebuilt(name))
			snprintf(rebuilt_names + used, sizeof(rebuilt_names) - used, "%s,", name);
		return parsed.fields[i].value;
	}
	fail_msg("the record lacks '%s'", name);
	return "";
}

static void expect_text(const char *name, const char *text)
{
	if (text)
		assert_string_equal(take(name, true), text);
}

static void expect_whole(const char *name, uint64_t whole)
{
	char digits[32];

	snprintf(digits, sizeof(digits), "%" PRIu64, whole);
	assert_string_equal(take(name, false), digits);
}

static void expect_seconds(const char *name, uint64_t ns)
{
	char digits[32];

	snprintf(digits, sizeof(digits), "%" PRIu64 ".%09" PRIu64, ns / 1000000000,
		 ns % 1000000000);
	assert_string_equal(take(name, false), digits);
}

/* Records have at least 10 digits. NaN is a field that is absent. */
static void expect_number(const char *name, double number)
{
	if (!isnan(number))
		assert_true(fabs(strtod(take(name, false), NULL) - number) <= 1e-9 * fabs(number));
}

static void expect_remarks(const struct hwt_frame *frame)
{
	char texts[TEXT_SIZE] = "";
	char codes[TEXT_SIZE] = "";
	const char *text;
	const char *code;

	for (size_t i = 0; (text = hwt_frame_remark(frame, i, &code)); i++) {
		snprintf(texts + strlen(texts), TEXT_SIZE - strlen(texts), "%s%s", i ? "\n" : "",
			 text);
		snprintf(codes + strlen(codes), TEXT_SIZE - strlen(codes), "%s%s", i ? "," : "",
			 code);
	}
	expect_text("remark", *texts ? texts : NULL);
	expect_text("remark_codes", *codes ? codes : NULL);
}

static void expect_frame(const struct hwt_frame *frame, const struct hwt_record *record,
			 bool in_stream)
{
	struct hwt_frame_info info = { .size = sizeof(info) };

	assert_int_equal(hwt_frame_get_info(frame, &info), 0);
	expect_seconds("start", info.start_ns);
	expect_seconds("time", hwt_frame_time_ns(frame));
	if (record->elapsed_ns || isnan(record->value))
		expect_seconds("elapsed", record->elapsed_ns);
	else
		assert_string_equal(take("elapsed", false), "null");
	if (in_stream && info.unix_ns)
		expect_seconds("unix_time", info.unix_ns);
	if (in_stream && (info.span == HWT_SPAN_TOTAL || !info.unix_ns))
		expect_text("span", info.span == HWT_SPAN_TOTAL ? "total" : "interval");
	if (info.run)
		expect_whole("run", info.run);
	if (info.runs || record->runs)
		expect_whole("runs", record->runs);
	expect_remarks(frame);
}

static void expect_labels(const struct hwt_frame *frame, size_t position,
			  const struct hwt_record *record)
{
	for (enum hwt_label label = 0; hwt_label_name(label); label++) {
		if (!(record->labels & HWT_BY(label)))
			continue;
		if (hwt_reading_label_text(hwt_frame_reading(frame, position), label))
			expect_text(hwt_label_name(label), record->label_values[label].text);
		else
			expect_number(hwt_label_name(label),
				      (double)record->label_values[label].number);
	}
}

static void expect_reading(const struct hwt_record *record)
{
	static const char *const kinds[] = { "count", "level", "ratio", "clock" };

	expect_text("record", "reading");
	expect_whole("index", record->index);
	expect_text("name", record->name);
	expect_text("unit", record->unit);
	expect_text("status", hwt_status_name(record->status));
	expect_text("reason", record->reason);
	expect_text("source", record->source);
	expect_text("kind", kinds[record->kind]);
	expect_text("role", record->role);
	if (record->is_whole)
		expect_whole("value", record->whole);
	else if (isnan(record->value))
		assert_string_equal(take("value", false), "null");
	else
		expect_number("value", record->value);
	if (record->has_raw) {
		expect_whole("raw", record->raw);
		expect_whole("enabled_ns", record->enabled_ns);
		expect_whole("running_ns", record->running_ns);
	}
	expect_number("rate", record->rate);
	expect_number("stddev", record->stddev);
	expect_number("low", record->low);
	expect_number("high", record->high);
	expect_number("derived", record->derived);
	expect_text("derived_unit", record->derived_unit);
	expect_text("parent", record->parent);
	if (record->depth)
		expect_whole("depth", record->depth);
	if (record->above_threshold)
		assert_string_equal(take("above_threshold", false),
				    record->above_threshold > 0 ? "true" : "false");
}

static void rebuild_as(const struct hwt_frame *frame, bool in_stream)
{
	char *text = write_frame("jsonl", in_stream ? HWT_WRITER_STREAM : 0, frame);
	const char *line = strchr(text, '\n') + 1;
	struct hwt_record record;
	const char *finding;
	const char *name;

	assert_true(hwt_frame_size(frame) > 0);
	for (size_t i = 0; hwt_frame_export(frame, i, &record, 1, sizeof(record)); i++) {
		line = parse_line(line);
		expect_frame(frame, &record, in_stream);
		expect_reading(&record);
		expect_labels(frame, i, &record);
		for (size_t j = 0; j < parsed.count; j++) {
			if (!parsed.fields[j].is_rebuilt)
				fail_msg("the public API does not give '%s'",
					 parsed.fields[j].name);
		}
	}
	for (size_t i = 0; (finding = hwt_frame_finding(frame, i, &name)); i++) {
		line = parse_line(line);
		expect_text("name", name);
		expect_text("text", finding);
	}
	assert_string_equal(line, "");
	free(text);
}

static void rebuild(const struct hwt_frame *frame)
{
	rebuild_as(frame, false);
	rebuild_as(frame, true);
}

static void measured_frames(void **state)
{
	const struct hwt_events_options lenient = { .size = sizeof(lenient),
						    .flags = HWT_EVENTS_KEEP_GOING };
	const uint64_t splits[] = { 0, HWT_BY(HWT_LABEL_PID) | HWT_BY(HWT_LABEL_TID) };
	const int pid = getpid();
	const struct hwt_frame *frame;
	struct hwt_events *events;

	(void)state;
	assert_int_equal(hwt_events_new(&lenient, &events), 0);
	assert_int_equal(
		hwt_events_add(events, "task-clock,page-faults:u,duration_time,no-such-event"), 0);
	assert_int_equal(hwt_events_add_metrics(events, "cpus_utilized"), 0);
	for (size_t i = 0; i < 2; i++) {
		const struct hwt_counters_options options = {
			.size = sizeof(options), .pids = &pid, .pid_count = 1, .split = splits[i]
		};
		struct hwt_counters *counters;

		assert_int_equal(hwt_counters_open(events, &options, &counters), 0);
		for (int read = 0; read < 3; read++) {
			assert_int_equal(
				hwt_counters_read(counters,
						  read < 2 ? HWT_SPAN_INTERVAL : HWT_SPAN_TOTAL,
						  &frame),
				0);
			rebuild(frame);
		}
		hwt_counters_close(counters);
	}
	hwt_events_free(events);

	assert_int_equal(hwt_regions_enable("task-clock", NULL), 0);
	assert_int_equal(hwt_region_begin("solve"), 0);
	assert_int_equal(hwt_region_end("solve"), 0);
	assert_int_equal(hwt_regions_read(&frame), 0);
	rebuild(frame);
}

#define READING "{\"record\":\"reading\",\"status\":\"ok\",\"start\":0,"

/* What not every machine can measure: sensors, a benchmark, runs, remarks and each label. */
static const char saved[] = READING
	"\"time\":1,\"elapsed\":1,\"index\":0,\"name\":\"power\",\"value\":12.5,\"unit\":\"W\","
	"\"kind\":\"level\",\"role\":\"sensor\",\"source\":\"rapl\",\"package\":1,\"die\":0,"
	"\"domain\":\"dram\","
	"\"statistic\":\"mean\",\"host\":\"a1\",\"rank\":3}\n" READING
	"\"time\":2,\"elapsed\":2,\"index\":0,\"name\":\"Core "
	"cycles\",\"value\":3.002,\"unit\":\"\","
	"\"kind\":\"ratio\",\"low\":2.99,\"high\":3.01,\"benchmark\":\"imul\",\"run\":2,"
	"\"remark\":\"one\\ntwo\",\"remark_codes\":\"processes_left,cpu_added\",\"parent\":\"a\","
	"\"depth\":2,\"above_threshold\":true}\n"
	"{\"record\":\"finding\",\"name\":\"a\",\"text\":\"It is a.\"}\n" READING
	"\"time\":3,\"elapsed\":3,\"index\":0,\"name\":\"cs\",\"value\":18446744073709551615,"
	"\"unit\":\"\","
	"\"kind\":\"count\",\"runs\":4,\"stddev\":0.5,\"cpu\":1,\"core\":2,\"node\":0,\"pmu\":"
	"\"cpu_atom\","
	"\"cgroup\":\"web\",\"state\":\"exited\",\"cache\":\"L3-ID0\",\"cluster\":1,"
	"\"parameter\":\"n=1\",\"function\":\"main\"}\n";

static void saved_frames_have_the_other_fields(void **state)
{
	const struct hwt_reader_options options = { .size = sizeof(options),
						    .fd = memfd_create("saved", MFD_CLOEXEC) };
	const struct hwt_frame *frame;
	struct hwt_reader *reader;
	char *header = NULL;
	size_t frames = 0;

	(void)state;
	assert_int_equal(pwrite(options.fd, saved, strlen(saved), 0), strlen(saved));
	assert_int_equal(hwt_reader_open(NULL, &options, &reader), 0);
	for (; hwt_reader_next(reader, &frame) == 1; frames++) {
		rebuild(frame);
		header = header ? header : write_frame("csv", 0, frame);
	}
	assert_int_equal(frames, 3);
	hwt_reader_close(reader);
	close(options.fd);

	/* A CSV's header names all the fields, also any that no frame above happens to have. */
	for (char *rest = header, *names = strsep(&rest, "\n"); names;) {
		const char *name = strsep(&names, ",");

		if (!was_rebuilt(name))
			fail_msg("no frame of this test has '%s'", name);
	}
	free(header);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(measured_frames),
		cmocka_unit_test(saved_frames_have_the_other_fields),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
