/* SPDX-License-Identifier: MIT */
/* A snippet at each point of a sweep. */
#include <string.h>

#include "commands/bench/bench.h"

/* A text without a {NAME} keeps its address, by which the runner knows that it has read a file. */
static int expand_text(struct sweep *sweep, size_t point, const char **text, bool *varies)
{
	const char *expanded = *text;
	const int err = *text && strchr(*text, '{') ? sweep_expand(sweep, point, &expanded) : 0;

	if (!err && expanded != *text && strcmp(expanded, *text) != 0) {
		*text = expanded;
		*varies = true;
	}
	return err;
}

static int expand_number(struct sweep *sweep, size_t point, struct bench_number *number,
			 bool *varies)
{
	const char *text = number->pattern;
	const int err = expand_text(sweep, point, &text, varies);

	if (err || !text)
		return err;
	if (strchr(text, '{'))
		return error_set(EINVAL, "no parameter gives '%s' a value; add one, as in -P n 1 8",
				 text);
	return number->set(number, text);
}

int sweep_points_expand(struct sweep *sweep, size_t point, const struct bench_request *request,
			struct bench_request *expanded)
{
	const char **texts[] = { &expanded->name, &expanded->config, &expanded->msr_config,
				 &expanded->assembler };
	bool varies = false;
	int err = 0;

	*expanded = *request;
	for (size_t i = 0; !err && i < ARRAY_SIZE(texts); i++)
		err = expand_text(sweep, point, texts[i], &varies);
	for (size_t i = 0; !err && i < BENCH_PIECES; i++)
		err = expand_text(sweep, point, &expanded->pieces[i].source, &varies);
	for (size_t i = 0; !err && i < BENCH_NUMBERS; i++)
		err = expand_number(sweep, point, &expanded->numbers[i], &varies);
	if (!err)
		err = expand_number(sweep, point, &expanded->verbose, &varies);
	return (varies ? sweep_label(sweep, point, &expanded->parameter) : 0) ?: err;
}

int sweep_points_write_failure(struct bench_runner *runner, const struct bench_request *point,
			       const struct table *table, int err)
{
	if (point->parameter)
		error_describe("%s: %s", point->parameter, error_message());
	if (table && *table_cell(table, table_column(table, "name")))
		error_describe("%s: %s", point->name, error_message());
	if (table)
		table_blame(table, err);
	return runner_write_failure(runner, point->name, point->parameter);
}

int sweep_points_run(struct bench_runner *runner, const struct bench_request *request,
		     const struct table *table)
{
	struct sweep *sweep = &runner->settings->sweep;
	int err = 0;

	for (size_t i = 0; !err && i < sweep->point_count; i++) {
		const struct hwt_frame *frame = NULL;
		struct bench_request point;

		err = sweep_points_expand(sweep, i, request, &point);
		if (!err && !point.verbose.value)
			progress_show(&runner->progress, "measuring row %zu", ++runner->runs_done);
		if (!err)
			err = runner_run(runner, &point, &frame);
		progress_erase(&runner->progress);
		err = err ? sweep_points_write_failure(runner, &point, table, err)
			  : runner_write(runner, &point, frame);
		if (!point.parameter)
			break;
	}
	return err;
}
