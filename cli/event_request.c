/* SPDX-License-Identifier: MIT */
#include "event_request.h"

#include <string.h>
#include <unistd.h>

#include "base/match.h"
#include "base/text_input.h"
#include "input/metric_file.h"
#include "machine/permissions.h"
#include "machine/pmu.h"

enum {
	MOST_FILE_MIB = 8 /* without comments and blank lines */
};

static int read_event_lines(struct event_request *request, struct text_input *input)
{
	const size_t count_before = request->lines.count;
	size_t size = 0;
	int result;

	while ((result = text_input_next_content(input)) > 0) {
		const struct event_line line = { .text = arena_strdup(&request->arena, input->line),
						 .file = input->name,
						 .number = input->number };

		if (!line.text || vec_push(&request->lines, line))
			return -ENOMEM;
		size += strlen(line.text) + 1;
		if (size > MOST_FILE_MIB << 20)
			return error_set(E2BIG,
					 "%s holds over %d MiB of events; count fewer at a time",
					 input->name, MOST_FILE_MIB);
	}
	if (!result && request->lines.count == count_before)
		return error_set(EINVAL, "%s holds no events; write one on each line", input->name);
	return result;
}

static int read_events(struct event_request *request, const char *value)
{
	struct text_input input;
	int err;

	if (value[0] != '@')
		return vec_push(&request->lines, (struct event_line){ .text = value });
	err = text_input_open(&input, value + 1);
	if (err)
		error_describe("cannot read events from '%s': %s", value + 1, error_text(-err));
	else
		err = read_event_lines(request, &input);
	text_input_close(&input);
	return err;
}

/* @value is NAME=EXPRESSION. */
static int define_metric(struct text *names, struct hwt_events *events, const char *value)
{
	const char *name = value + strspn(value, " ");
	const char *sign = strchr(name, '=');
	size_t length = (size_t)(sign - name);
	size_t start;

	while (length && name[length - 1] == ' ')
		length--;
	text_add_char(names, ',');
	start = names->length;
	text_add_bytes(names, name, length);
	if (text_check(names))
		return -ENOMEM;
	return hwt_events_define_metric(events, text_string(names) + start, sign + 1, NULL);
}

static int read_metrics(struct text *names, struct hwt_events *events, const char *value)
{
	const bool is_definition = strchr(value, '=');

	if (value[0] == '@')
		return metric_file_define(strcmp(value, "@-") != 0 ? value + 1 : "/dev/stdin",
					  events, names);
	if (match_glob("*.json", value) && (!is_definition || !access(value, F_OK)))
		return metric_file_define(value, events, names);
	if (is_definition)
		return define_metric(names, events, value);
	text_printf(names, ",%s", value);
	return 0;
}

int event_request_read(struct event_request *request, const struct event_options *options,
		       struct hwt_events *events)
{
	int err = 0;

	request->options = options;
	for (size_t i = 0; !err && i < options->events.count; i++) {
		size_t line = request->lines.count;

		err = read_events(request, options->events.items[i]);
		for (; line < request->lines.count; line++)
			request->lines.items[line].list = i;
	}
	for (size_t i = 0; !err && i < options->metric_files.count; i++)
		err = metric_file_define(options->metric_files.items[i], events, NULL);
	for (size_t i = 0; !err && i < options->metrics.count; i++)
		err = read_metrics(&request->metric_names, events, options->metrics.items[i]);
	return err ? err : text_check(&request->metric_names);
}

static int add_line(const struct event_request *request, const struct event_line *line,
		    struct hwt_events *events)
{
	const size_t first = hwt_events_size(events);
	int err = hwt_events_add(events, line->text);

	vec_for_each(filter, &request->options->filters) {
		for (size_t i = first;
		     !err && filter->list == line->list && i < hwt_events_size(events); i++)
			err = hwt_events_add_filter(events, i, filter->text);
	}
	return err;
}

int event_request_add_events(const struct event_request *request, struct hwt_events *events)
{
	vec_for_each(line, &request->lines) {
		const int err = add_line(request, line, events);

		/* The place goes last, where it does not push the text away from its caret. */
		if (err && line->file)
			error_describe("%s (%s:%zu)", error_message(), line->file, line->number);
		if (err)
			return err;
	}
	return 0;
}

int event_request_add_metrics(const struct event_request *request, struct hwt_events *events)
{
	const struct text *names = &request->metric_names;
	const int err = names->length ? hwt_events_add_metrics(events, text_string(names) + 1) : 0;

	return err || !request->topdown ? err : hwt_topdown_add_nodes(request->topdown, events);
}

void event_request_free(struct event_request *request)
{
	vec_free(&request->lines);
	text_free(&request->metric_names);
	arena_free(&request->arena);
}

int event_options_check(const struct event_options *options)
{
	if (options->metric_files.count && !options->metrics.count)
		return error_set(EINVAL, "--metric-file only defines metrics; choose among them "
					 "with -M NAME, or take them all with -M @FILE");
	return 0;
}

int event_options_add(const struct event_options *options, struct hwt_events *events)
{
	struct event_request request = { 0 };
	int err = event_request_read(&request, options, events);

	if (!err)
		err = event_request_add_events(&request, events)
			      ?: event_request_add_metrics(&request, events);
	event_request_free(&request);
	return err;
}

int event_options_resolve(const struct event_options *options,
			  const struct hwt_events_options *machine, struct hwt_events **events)
{
	return hwt_events_new(machine, events) ?: event_options_add(options, *events);
}

void event_options_free(struct event_options *options)
{
	vec_free(&options->events);
	vec_free(&options->metrics);
	vec_free(&options->metric_files);
	vec_free(&options->filters);
}

bool event_machine_denies_kernel_mode(const struct hwt_events_options *machine)
{
	struct machine own;
	bool is_denied;

	if (machine_init(&own, machine->sysfs, machine->procfs))
		return false;
	is_denied = !permissions_allow(permissions_of(&own), ACCESS_KERNEL_MODE);
	machine_release(&own);
	return is_denied;
}

int event_machine_has_pmu(const struct hwt_events_options *machine)
{
	struct machine own;
	int result = machine_init(&own, machine->sysfs, machine->procfs);

	if (result)
		return result;
	result = pmu_has_core(&own);
	machine_release(&own);
	return result;
}
