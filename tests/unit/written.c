/* SPDX-License-Identifier: MIT */
#include "written.h"

#include <sys/mman.h>
#include <unistd.h>

#include "unit.h"

static const char *const sample_argv[] = { "make", "-j8", NULL };
static int memory_fd;

const struct output_meta sample_meta = {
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

struct output *written_open(struct output_options options)
{
	struct output *output = NULL;

	memory_fd = memfd_create("written", MFD_CLOEXEC);
	options.fd = memory_fd;
	assert_ok(output_open(&options, &output));
	assert_ok(output_begin(output, &sample_meta));
	return output;
}

const char *written_close(struct output *output)
{
	static char text[1 << 14];
	ssize_t length;

	assert_ok(output_close(output));
	length = pread(memory_fd, text, sizeof(text) - 1, 0);
	assert_in_range(length, 0, sizeof(text) - 2);
	text[length] = '\0';
	close(memory_fd);
	return text;
}

const char *written(struct output_options options, const struct hwt_frame *frame)
{
	struct output *output = written_open(options);

	assert_ok(output_frame(output, frame));
	return written_close(output);
}
