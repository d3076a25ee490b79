/* SPDX-License-Identifier: MIT */
#include "commands/bench/runner.h"

#include <elf.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "command.h"
#include "run/event_source.h"
#include "run/metric_source.h"

int runner_open(struct runner *runner, struct bench_settings *settings)
{
	int err = hwt_bench_new(&runner->bench);

	runner->settings = settings;
	for (size_t i = 0; !err && i < BENCH_NUMBERS; i++)
		err = hwt_bench_get_number(runner->bench, (enum hwt_bench_number)i,
					   &settings->request.numbers[i]);
	settings->request.numbers[HWT_BENCH_UNROLL_COUNT] = BENCH_NOT_GIVEN;
	return err;
}

static int build_events(const struct runner *runner, const struct bench_request *request,
			struct hwt_events **events)
{
	struct metric_source metrics = { 0 };
	struct event_source source = { 0 };
	int err = hwt_events_new(&runner->settings->machine, events);

	for (size_t i = 0; !err && i < request->events.count; i++)
		err = event_source_add(&source, request->events.items[i]);
	if (!err)
		err = metric_source_add_options(&metrics, *events, &runner->settings->metric_files,
						&request->metrics);
	if (!err)
		err = event_source_resolve(&source, *events);
	if (!err)
		err = metric_source_resolve(&metrics, *events);
	event_source_free(&source);
	metric_source_free(&metrics);
	return err;
}

static int set_events(struct runner *runner, const struct bench_request *request)
{
	const struct bench_request *common = &runner->settings->request;
	int err;

	hwt_bench_set_events(runner->bench, runner->events);
	hwt_events_free(runner->row_events);
	runner->row_events = NULL;
	if (request->events.items == common->events.items &&
	    request->metrics.items == common->metrics.items)
		return 0;
	err = build_events(runner, request, &runner->row_events);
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

static int set_piece(struct runner *runner, enum hwt_bench_piece which,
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

static int set_config(struct runner *runner, enum hwt_bench_text which, const char *path)
{
	const struct bench_request *common = &runner->settings->request;
	const bool of_events = which == HWT_BENCH_CONFIG;
	const bool is_common = path == (of_events ? common->config : common->msr_config);
	bool *has_common = of_events ? &runner->has_config : &runner->has_msr_config;
	int err;

	if (is_common && *has_common)
		return 0;
	err = path ? hwt_bench_load_text(runner->bench, which, path)
		   : hwt_bench_set_text(runner->bench, which, NULL);
	*has_common = is_common && !err;
	return err;
}

static int set_request(struct runner *runner, const struct bench_request *request)
{
	struct hwt_bench *bench = runner->bench;
	int err = set_events(runner, request);

	hwt_bench_set_log(bench, request->verbose ? command_log : NULL, NULL);
	for (size_t i = 0; !err && i < BENCH_NUMBERS; i++)
		err = hwt_bench_set_number(bench, (enum hwt_bench_number)i, request->numbers[i]);
	if (!err)
		err = hwt_bench_set_number(bench, HWT_BENCH_ALLOW_MSR_WRITES,
					   runner->settings->allow_msr_writes);
	for (size_t i = 0; !err && i < BENCH_PIECES; i++)
		err = set_piece(runner, (enum hwt_bench_piece)i, &request->pieces[i]);
	if (!err)
		err = set_config(runner, HWT_BENCH_CONFIG, request->config);
	if (!err)
		err = set_config(runner, HWT_BENCH_MSR_CONFIG, request->msr_config);
	if (!err)
		err = hwt_bench_set_text(bench, HWT_BENCH_ASSEMBLER, request->assembler);
	return err ? err : hwt_bench_set_text(bench, HWT_BENCH_NAME, request->name);
}

int runner_prepare(struct runner *runner)
{
	const struct bench_settings *settings = runner->settings;
	int err = build_events(runner, &settings->request, &runner->events);

	if (!err)
		err = hwt_bench_set_text(runner->bench, HWT_BENCH_MSR_DEVICE, settings->dev);
	return err ? err : set_request(runner, &settings->request);
}

int runner_run(struct runner *runner, const struct bench_request *request,
	       const struct hwt_frame **frame)
{
	int err = set_request(runner, request);

	return err ? err : hwt_bench_run(runner->bench, frame);
}

void runner_close(struct runner *runner)
{
	hwt_bench_free(runner->bench);
	hwt_events_free(runner->row_events);
	hwt_events_free(runner->events);
}
