/* SPDX-License-Identifier: MIT */
/* hyperfine's --export-json: the wall time of each run. Of CPU times it keeps only the means. */
#include "format/cell.h"
#include "saved/reader.h"

enum {
	MOST_MIB = 256
};

struct hyperfine_run {
	const char *command;
	const char *parameter;
	unsigned int number;
	uint64_t ns;
};

bool hyperfine_starts_at(const char *line)
{
	static const char name[] = "\"results\"";

	line += strspn(line, " \t{");
	return !strncmp(line, name, strlen(name)) && strchr(line, '[');
}

/* These return -EINVAL, without a message, if the text is not what hyperfine writes. */

static int parse_parameters(struct hwt_reader *reader, char *nested, const char **label)
{
	struct json_cursor parameters = json_enter(nested, '{');
	struct text text = { 0 };
	int err;

	for (struct saved_member parameter; json_next(&parameters, &parameter);) {
		text_add(&text, text.length ? "," : "");
		cell_add_parameter(&text, parameter.name);
		text_add_char(&text, '=');
		cell_add_parameter(&text, parameter.text ?: "");
	}
	*label = reader_intern(reader, text.length ? text.bytes : NULL);
	err = json_has_ended(&parameters) ? text_check(&text) : -EINVAL;
	text_free(&text);
	return err;
}

static int parse_times(struct hwt_reader *reader, char *nested, struct hyperfine_run run)
{
	struct json_cursor times = json_enter(nested, '[');

	for (struct saved_member time; json_next(&times, &time);) {
		double seconds;

		if (!time.text || number_parse_double(time.text, &seconds) || seconds < 0 ||
		    seconds > 1e9)
			return -EINVAL;
		run.number++;
		run.ns = (uint64_t)(seconds * NS_PER_SECOND + 0.5);
		if (vec_push(&reader->hyperfine.runs, run))
			return -ENOMEM;
	}
	return json_has_ended(&times) && run.number ? 0 : -EINVAL;
}

/* One command may be measured twice, as after two --prepare scripts. Its runs must stay apart. */
static int number_repeat(struct hwt_reader *reader, struct hyperfine_run *run)
{
	const int64_t id =
		hash_mix(hash_mix(0, (uintptr_t)run->command), (uintptr_t)run->parameter);
	size_t *count = idmap_add(&reader->repeats, id);

	if (count && ++*count > 1)
		run->command = reader_intern(reader, arena_printf(&reader->texts.arena, "%s (%zu)",
								  run->command, *count));
	return count && run->command ? 0 : -ENOMEM;
}

/* {"command": "...", "times": [...], "parameters": {...}} */
static int parse_result(struct hwt_reader *reader, char *nested)
{
	struct json_cursor result = json_enter(nested, '{');
	struct hyperfine_run run = { 0 };
	char *times = NULL;
	int err = 0;

	for (struct saved_member member; !err && json_next(&result, &member);) {
		if (!strcmp(member.name, "command"))
			run.command = reader_intern(reader, member.text);
		else if (!strcmp(member.name, "times"))
			times = member.nested;
		else if (!strcmp(member.name, "parameters") && member.nested)
			err = parse_parameters(reader, member.nested, &run.parameter);
	}
	if (err || !run.command || !json_has_ended(&result))
		return err ?: -EINVAL;
	return number_repeat(reader, &run) ?: parse_times(reader, times, run);
}

/* {"results": [...]} */
static int parse_export(struct hwt_reader *reader)
{
	struct json_cursor export = json_enter(reader->hyperfine.text.bytes, '{');
	struct json_cursor results = { 0 };
	struct saved_member member;
	int err = 0;

	while (json_next(&export, &member)) {
		if (!strcmp(member.name, "results"))
			results = json_enter(member.nested, '[');
	}
	/* ^Z ends a file from DOS. */
	if (!json_has_ended(&export) || export.at[1 + strspn(export.at + 1, " \t\x1a")])
		return -EINVAL;
	while (!err && json_next(&results, &member))
		err = parse_result(reader, member.nested);
	return err ?: json_has_ended(&results) ? 0 : -EINVAL;
}

static int read_export(struct hwt_reader *reader)
{
	struct hyperfine_export *export = &reader->hyperfine;
	bool has_commands;
	int result;

	while ((result = text_input_next_line(&reader->input)) > 0) {
		if (export->text.length >> 20 >= MOST_MIB)
			return error_set(E2BIG, "%s is JSON of over %d MiB; export fewer runs",
					 reader->input.name, MOST_MIB);
		text_add_char(&export->text, ' ');
		text_add(&export->text, reader->input.line);
	}
	if (result || text_check(&export->text))
		return result ?: -ENOMEM;
	export->is_parsed = true;
	has_commands = strstr(export->text.bytes, "\"command\"");
	result = parse_export(reader);
	reader->is_recognised = !result && export->runs.count;
	if (reader->is_recognised)
		reader->unknown_lines = 0;
	else
		reader->unknown_lines++;
	if (result == -EINVAL && has_commands)
		reader->other_format = "hyperfine's JSON, but damaged or without its \"times\"";
	return reader->texts.failed || result == -ENOMEM ? error_no_memory() : 0;
}

int hyperfine_next_run(struct hwt_reader *reader)
{
	struct hyperfine_export *export = &reader->hyperfine;
	const int err = export->is_parsed ? 0 : read_export(reader);
	const struct hyperfine_run *run;
	struct hwt_reading *reading;

	if (err || !reader->is_recognised || export->next == export->runs.count)
		return err;
	run = &export->runs.items[export->next++];
	reader->readings.count = 0;
	reading = reader_add_reading(reader, "duration_time", "ns");
	if (!reading)
		return -ENOMEM;
	reading_set_whole(reading, run->ns);
	reading->source = "hyperfine";
	reading->kind = HWT_READING_CLOCK;
	reading->role = ROLE_WALL_TIME;
	reading->elapsed_ns = run->ns;
	labels_set_text(&reading->labels, HWT_LABEL_BENCHMARK, run->command);
	labels_set_text(&reading->labels, HWT_LABEL_PARAMETER, run->parameter);
	reader->span =
		(struct saved_span){ .run = run->number, .time_ns = run->ns, .has_start = true };
	reader->pending = SAVED_READINGS;
	return 1;
}
