/* SPDX-License-Identifier: MIT */
#include "written.h"

#include "unit.h"

static const char *const sample_argv[] = { "make", "-j8", NULL };
static struct text memory;

const struct hwt_meta sample_meta = {
	.size = sizeof(sample_meta),
	.command = "stat",
	.subject = "'make -j8'",
	.argv = sample_argv,
	.host = "a1",
	.kernel = "6.1.0",
	.cpu_model = "Z80",
	.started_unix_ns = 1767607200012000000,
};

struct hwt_frame sample_frame(struct hwt_reading *readings, size_t count)
{
	for (size_t i = 0; i < count; i++)
		readings[i].index = i;
	return (struct hwt_frame){ .time_ns = 500000000,
				   .unix_ns = sample_meta.started_unix_ns + 500000000,
				   .elapsed.ns = 500000000,
				   .readings = { .items = readings, .count = count } };
}

struct hwt_reading sample_count(const char *name, uint64_t value)
{
	struct hwt_reading reading = { .name = name,
				       .unit = "",
				       .has_count = true,
				       .count = { value, 400000000, 400000000 } };

	reading_set_whole(&reading, value);
	return reading;
}

struct hwt_reading sample_clock(void)
{
	struct hwt_reading reading = sample_count("task-clock", 400000000);

	reading.unit = "ns";
	reading.role = ROLE_CPU_TIME;
	reading.derived = (struct derived){ .unit = "CPUs utilized", .value = 0.8 };
	return reading;
}

struct hwt_reading sample_missing(const char *name, enum hwt_status status, const char *reason)
{
	return (struct hwt_reading){ .name = name, .unit = "", .status = status, .reason = reason };
}

static int add_to_memory(void *text, const char *bytes, size_t length)
{
	text_add_bytes(text, bytes, length);
	return text_check(text);
}

struct hwt_writer *written_open(struct hwt_writer_options options)
{
	struct hwt_writer *writer = NULL;

	text_truncate(&memory, 0);
	options.size = sizeof(options);
	options.write = add_to_memory;
	options.write_data = &memory;
	options.meta = options.meta ? options.meta : &sample_meta;
	assert_ok(hwt_writer_open(&options, &writer));
	assert_ok(hwt_writer_begin(writer, NULL));
	return writer;
}

const char *written_close(struct hwt_writer *writer)
{
	assert_ok(hwt_writer_close(writer, 0));
	return text_string(&memory);
}

const char *written(struct hwt_writer_options options, const struct hwt_frame *frame)
{
	struct hwt_writer *writer = written_open(options);

	assert_ok(hwt_writer_write(writer, frame));
	return written_close(writer);
}
