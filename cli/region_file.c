/* SPDX-License-Identifier: MIT */
#include "region_file.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/temp_path.h"
#include "frame/frame.h"
#include "output.h"

enum {
	/* The kernel's limit on one variable is 128 KiB, with its name. */
	MOST_VARIABLE_BYTES = 127 << 10,
	MOST_READINGS = 1 << 20,
};

/* An empty @value removes the variable. */
static int set_variable(struct region_file *file, const char *name, const char *value)
{
	const char *const *before =
		file->environment.count ? file->environment.items : (const char *const *)environ;
	const char *entry = arena_printf(&file->arena, "%s=%s", name, value);
	string_vec after = { 0 };
	int err = entry ? 0 : -ENOMEM;

	for (; !err && *before; before++) {
		if (strncmp(*before, entry, strlen(name) + 1) != 0)
			err = vec_push(&after, *before);
	}
	if (!err && *value)
		err = vec_push(&after, entry);
	vec_free(&file->environment);
	file->environment = after;
	return err ? err : vec_push(&file->environment, NULL);
}

int region_file_request(struct region_file *file, const struct event_request *request,
			bool passes_events)
{
	const struct text *metrics = &request->metric_names;
	struct text events = { 0 };
	int err;

	/* With neither, the library chooses. */
	if (!passes_events && !metrics->length)
		return 0;
	for (size_t i = 0; passes_events && i < request->lines.count; i++)
		text_printf(&events, "%s%s", i ? "," : "", request->lines.items[i].text);
	err = text_check(&events);
	if (!err && events.length > MOST_VARIABLE_BYTES)
		err = error_set(E2BIG, "--regions can hand on %d KiB of events; count fewer",
				MOST_VARIABLE_BYTES >> 10);
	if (!err)
		err = set_variable(file, "HWTALLY_EVENTS", text_string(&events));
	text_free(&events);
	return err ? err
		   : set_variable(file, "HWTALLY_METRICS",
				  metrics->length ? metrics->bytes + 1 : "");
}

static int make_directory(struct region_file *file)
{
	const char *parent = temp_path_parent();
	char *template = arena_printf(&file->arena, "%s/hwtally-XXXXXX", parent);

	if (!template)
		return -ENOMEM;
	file->directory = mkdtemp(template);
	if (!file->directory) {
		const int code = errno;

		return error_set(code, "--regions cannot make a directory in %s: %s; set TMPDIR",
				 parent, error_text(code));
	}
	return 0;
}

int region_file_create_trace(struct region_file *file)
{
	return make_directory(file) ?: set_variable(file, "HWTALLY_TRACE", file->directory);
}

int region_file_create(struct region_file *file)
{
	const int err = make_directory(file);

	if (err)
		return err;
	file->path = arena_printf(&file->arena, "%s/regions.jsonl", file->directory);
	if (!file->path)
		return -ENOMEM;
	/* A process replaces only a file older than this start time, so with 1 all append. */
	return set_variable(file, "HWTALLY_STARTED", "1")
		       ?: set_variable(file, "HWTALLY_OUTPUT", file->path);
}

/* A frame has one remark for each code, so the processes' texts are joined in @remarks. */
static int add_process(struct hwt_frame *frame, struct text *remarks, const struct hwt_frame *part)
{
	if (frame->readings.count + part->readings.count > MOST_READINGS)
		return error_set(E2BIG, "the regions have over %d readings; mark fewer",
				 MOST_READINGS);
	vec_for_each(reading, &part->readings) {
		if (vec_push(&frame->readings, *reading))
			return -ENOMEM;
		vec_last(&frame->readings)->elapsed_ns = frame_span_ns(part, reading);
	}
	if (part->time_ns > frame->time_ns)
		frame->time_ns = part->time_ns;
	/* A simulated process has no times. */
	if (part->elapsed.ns)
		frame->elapsed.ns = frame->time_ns;
	vec_for_each(remark, &part->remarks) {
		size_t at = 0;

		while (at < frame->remarks.count &&
		       strcmp(frame->remarks.items[at].code, remark->code) != 0)
			at++;
		if (at == ARRAY_SIZE(frame->remarks.items) ||
		    strstr(text_string(&remarks[at]), remark->text))
			continue;
		text_printf(&remarks[at], "%s%s", remarks[at].length ? "; " : "", remark->text);
		if (text_check(&remarks[at]))
			return -ENOMEM;
		remarks_add(&frame->remarks, remark->code, text_string(&remarks[at]));
	}
	return 0;
}

int region_file_print(const struct region_file *file, struct measurement *m)
{
	const struct hwt_reading no_regions = {
		.name = "calls",
		.unit = "",
		.source = "region",
		.status = HWT_STATUS_NOT_COUNTED,
		.reason = "no process reported a region; one must call hwt_region_begin(), keep "
			  "its user and environment, and end by exit() while $TMPDIR has room",
	};
	struct hwt_frame frame = { .split = HWT_BY(HWT_LABEL_REGION) };
	struct hwt_reader *reader = NULL;
	const struct hwt_frame *part;
	struct text remarks[ARRAY_SIZE(frame.remarks.items)] = { 0 };
	struct stat status;
	int result = 0;

	if (stat(file->path, &status) ? errno != ENOENT : status.st_size)
		result = hwt_reader_open(file->path, NULL, &reader);
	while (reader && !result && (result = hwt_reader_next(reader, &part)) > 0)
		result = add_process(&frame, remarks, part);
	if (!result && !frame.readings.count)
		result = vec_push(&frame.readings, no_regions);
	if (!result)
		measurement_check(m, &frame);
	if (!result && m->writer) {
		frame.unix_ns = output_get_meta(m->writer)->started_unix_ns + frame.time_ns;
		result = hwt_writer_begin(m->writer, "its regions") ?: measurement_write(m, &frame);
	}
	vec_free(&frame.readings);
	for (size_t i = 0; i < ARRAY_SIZE(remarks); i++)
		text_free(&remarks[i]);
	hwt_reader_close(reader);
	return result;
}

void region_file_free(struct region_file *file)
{
	if (file->directory)
		temp_path_remove(file->directory);
	vec_free(&file->environment);
	arena_free(&file->arena);
}
