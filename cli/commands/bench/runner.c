/* SPDX-License-Identifier: MIT */
#include "commands/bench/bench.h"

#include <elf.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "command.h"
#include "output.h"

enum {
	MOST_NAMES_IN_WARNING = 4
};

int runner_open(struct bench_runner *runner, struct bench_settings *settings)
{
	int err = hwt_bench_new(&runner->bench);

	runner->settings = settings;
	for (size_t i = 0; !err && i < BENCH_NUMBERS; i++)
		err = hwt_bench_get_number(runner->bench, (enum hwt_bench_number)i,
					   &settings->request.numbers[i].value);
	settings->request.numbers[HWT_BENCH_UNROLL_COUNT].value = BENCH_NOT_GIVEN;
	return err;
}

static int set_events(struct bench_runner *runner, const struct bench_request *request)
{
	const struct bench_request *common = &runner->settings->request;
	int err;

	hwt_bench_set_events(runner->bench, runner->events);
	hwt_events_free(runner->row_events);
	runner->row_events = NULL;
	if (request->events.events.items == common->events.events.items &&
	    request->events.metrics.items == common->events.metrics.items)
		return 0;
	err = event_options_resolve(&request->events, &runner->settings->machine,
				    &runner->row_events);
	if (!err)
		hwt_bench_set_events(runner->bench, runner->row_events);
	return err;
}

/* No snippet starts with ELF's magic number, which would be a jump out of it. */
static enum hwt_bench_form form_of_file(const char *path)
{
	char magic[SELFMAG];
	struct stat status;
	bool is_object;
	FILE *stream = !stat(path, &status) && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;

	if (!stream)
		return HWT_BENCH_BYTES;
	is_object = fread(magic, SELFMAG, 1, stream) == 1 && !memcmp(magic, ELFMAG, SELFMAG);
	fclose(stream);
	return is_object ? HWT_BENCH_OBJECT : HWT_BENCH_BYTES;
}

static int set_piece(struct bench_runner *runner, enum hwt_bench_piece which,
		     const struct bench_piece *piece)
{
	const bool is_common = piece->source == runner->settings->request.pieces[which].source;
	const char *source = piece->source ? piece->source : "";
	int err = 0;

	if (is_common && runner->has_piece[which])
		return 0;
	if (piece->is_file)
		err = hwt_bench_load_code(runner->bench, which, form_of_file(source), source);
	else
		err = hwt_bench_set_code(runner->bench, which, HWT_BENCH_ASSEMBLY, source,
					 strlen(source));
	runner->has_piece[which] = is_common && !err;
	return err;
}

static int set_config(struct bench_runner *runner, enum hwt_bench_text which, const char *path,
		      const char *common_path)
{
	int err;

	if (path == common_path && runner->has_text[which])
		return 0;
	err = path ? hwt_bench_load_text(runner->bench, which, path)
		   : hwt_bench_set_text(runner->bench, which, NULL);
	runner->has_text[which] = path == common_path && !err;
	return err;
}

static int set_request(struct bench_runner *runner, const struct bench_request *request)
{
	const struct bench_request *common = &runner->settings->request;
	struct hwt_bench *bench = runner->bench;
	int err = set_events(runner, request);

	hwt_bench_set_log(bench, request->verbose.value ? command_log : NULL, NULL);
	for (size_t i = 0; !err && i < BENCH_NUMBERS; i++)
		err = hwt_bench_set_number(bench, (enum hwt_bench_number)i,
					   request->numbers[i].value);
	if (!err)
		err = hwt_bench_set_number(bench, HWT_BENCH_ALLOW_MSR_WRITES,
					   runner->settings->allow_msr_writes);
	for (size_t i = 0; !err && i < BENCH_PIECES; i++)
		err = set_piece(runner, (enum hwt_bench_piece)i, &request->pieces[i]);
	if (!err)
		err = set_config(runner, HWT_BENCH_CONFIG, request->config, common->config);
	if (!err)
		err = set_config(runner, HWT_BENCH_MSR_CONFIG, request->msr_config,
				 common->msr_config);
	if (!err)
		err = hwt_bench_set_text(bench, HWT_BENCH_ASSEMBLER, request->assembler);
	if (!err)
		err = hwt_bench_set_text(bench, HWT_BENCH_PARAMETER, request->parameter);
	return err ? err : hwt_bench_set_text(bench, HWT_BENCH_NAME, request->name);
}

static volatile sig_atomic_t stop_signal;

static void note_signal(int number)
{
	stop_signal = number;
}

/* A table or a page is written at the end, so a signal must not lose it. A second one kills. */
static void catch_signals(void)
{
	static const int numbers[] = { SIGHUP, SIGINT, SIGTERM };
	const struct sigaction action = { .sa_handler = note_signal,
					  .sa_flags = (int)SA_RESETHAND };

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		struct sigaction present;

		if (!sigaction(numbers[i], NULL, &present) && present.sa_handler != SIG_IGN)
			sigaction(numbers[i], &action, NULL);
	}
}

int runner_prepare(struct bench_runner *runner, const struct bench_request *request)
{
	const struct bench_settings *settings = runner->settings;
	int err =
		output_open_writer(&settings->output, "bench", &settings->machine, &runner->writer);

	if (!err)
		err = event_options_resolve(&settings->request.events, &settings->machine,
					    &runner->events);
	if (!err)
		err = hwt_bench_set_text(runner->bench, HWT_BENCH_MSR_DEVICE, settings->dev);
	progress_begin(&runner->progress);
	if (output_is_format(&settings->output, "table") ||
	    output_is_format(&settings->output, "html"))
		catch_signals();
	return err ? err : set_request(runner, request);
}

int runner_run(struct bench_runner *runner, const struct bench_request *request,
	       const struct hwt_frame **frame)
{
	int err = stop_signal ? -EINTR : set_request(runner, request);

	return err ? err : hwt_bench_run(runner->bench, frame);
}

/* Results */

static bool has_value(const struct hwt_reading *reading)
{
	return !hwt_reading_value(reading, &(double){ 0 });
}

static const char *reason_of(const struct hwt_reading *reading)
{
	return hwt_reading_reason(reading) ?: hwt_status_name(hwt_reading_status(reading));
}

/* "A, B, C, D and 90 more", or nothing if an earlier reading has the same status and reason. */
static void add_names(struct text *names, const struct hwt_frame *frame, size_t position)
{
	const struct hwt_reading *first = hwt_frame_reading(frame, position);
	const struct hwt_reading *reading;
	size_t count = 0;

	for (size_t i = 0; (reading = hwt_frame_reading(frame, i)); i++) {
		if (hwt_reading_status(reading) != hwt_reading_status(first) ||
		    strcmp(reason_of(reading), reason_of(first)) != 0)
			continue;
		if (i < position)
			return;
		if (count++ < MOST_NAMES_IN_WARNING)
			text_printf(names, "%s%s", count > 1 ? ", " : "",
				    hwt_reading_name(reading));
	}
	if (count > MOST_NAMES_IN_WARNING)
		text_printf(names, " and %zu more", count - MOST_NAMES_IN_WARNING);
}

/* In a batch, a warning about the machine is printed once, and one about a row each time. */
static void warn(struct bench_runner *runner, const struct bench_request *row,
		 const struct hwt_frame *frame, size_t position)
{
	const struct hwt_reading *reading = hwt_frame_reading(frame, position);
	const enum hwt_status status = hwt_reading_status(reading);
	const bool is_of_row = has_value(reading) && status != HWT_STATUS_ESTIMATED;
	struct text line = { 0 };

	text_add_char(&line, '\n');
	add_names(&line, frame, position);
	if (line.length > 1) {
		text_printf(&line, " (%s): %s\n",
			    has_value(reading) ? hwt_status_name(status) : "not counted",
			    reason_of(reading));
		if (is_of_row && row->name) {
			command_say("%s%s%s: %.*s", row->name, row->parameter ? " " : "",
				    row->parameter ?: "", (int)line.length - 2, line.bytes + 1);
		} else if (!strstr(text_string(&runner->warnings), text_string(&line))) {
			command_say("%.*s", (int)line.length - 2, line.bytes + 1);
			text_add(&runner->warnings, is_of_row ? "" : line.bytes);
		}
	}
	text_free(&line);
}

int runner_write(struct bench_runner *runner, const struct bench_request *request,
		 const struct hwt_frame *frame)
{
	const bool is_nanobench = output_is_format(&runner->settings->output, "nanobench");
	const struct hwt_reading *reading;
	const char *remark;
	bool has_any_value = false;

	for (size_t i = 0; (reading = hwt_frame_reading(frame, i)); i++) {
		has_any_value |= has_value(reading);
		runner->is_contended |= hwt_reading_status(reading) == HWT_STATUS_CONTENDED;
		if (!has_value(reading) && !runner->first_missing.length)
			text_printf(&runner->first_missing, "%s has no value: %s",
				    hwt_reading_name(reading), reason_of(reading));
		if (is_nanobench && hwt_reading_status(reading) != HWT_STATUS_OK)
			warn(runner, request, frame, i);
	}
	for (size_t i = 0; is_nanobench && (remark = hwt_frame_remark(frame, i, NULL)); i++)
		command_say("%s%s%s", request->name ?: "", request->name ? ": " : "", remark);
	if (is_nanobench && hwt_frame_size(frame) && !has_any_value && !runner->settings->batch &&
	    !request->parameter && !request->numbers[HWT_BENCH_FIXED_COUNTERS].value)
		command_say("nothing was counted; -fixed_counters gives cycles without a PMU too");
	return output_write_benchmark(runner->writer, request->name, request->parameter,
				      request->numbers[HWT_BENCH_RANGE].value, frame);
}

int runner_write_failure(struct bench_runner *runner, const char *name, const char *parameter)
{
	if (stop_signal)
		return -EINTR;
	runner->has_failed_row = true;
	command_say("%s", error_message());
	return output_write_failed_benchmark(runner->writer, name, parameter);
}

int runner_close(struct bench_runner *runner, int err)
{
	int status = runner->has_failed_row ? STATUS_NO
		     : runner->is_contended ? STATUS_NO_VERDICT
					    : STATUS_DONE;

	if (err && !stop_signal)
		status = command_fail(STATUS_ERROR);
	if (hwt_writer_close(runner->writer, 0) && !err)
		status = command_fail(STATUS_ERROR);
	if (runner->first_missing.length && runner->settings->strict) {
		command_say("--strict: %s", text_string(&runner->first_missing));
		status = STATUS_ERROR;
	}
	hwt_bench_free(runner->bench);
	hwt_events_free(runner->row_events);
	hwt_events_free(runner->events);
	text_free(&runner->warnings);
	text_free(&runner->first_missing);
	if (stop_signal)
		(void)raise(stop_signal);
	return status;
}
