/* SPDX-License-Identifier: MIT */
/* hyperfine's --export-json: the wall time of each run. Of CPU times it keeps only the means. */
#include "format/cell.h"
#include "saved/reader.h"

enum {
	MOST_MIB = 256,
	/* {"results": [{"command": "...", "times": [...], "parameters": {...}}]} */
	RESULT_DEPTH = 2,
};

struct hyperfine_run {
	const char *command;
	const char *parameter;
	unsigned int number;
	uint64_t ns;
};

struct hyperfine_parser {
	struct hwt_reader *reader;
	size_t depth; /* of brackets and braces, from the array of results on */
	const char *member; /* of the result */
	const char *command;
	struct text parameter;
	size_t first_run; /* of the result */
};

static const char blanks[] = " \t";

bool hyperfine_starts_at(const char *line)
{
	static const char name[] = "\"results\"";

	line += strspn(line, " \t{");
	return !strncmp(line, name, strlen(name)) && strchr(line, '[');
}

static void take_string(struct hyperfine_parser *parser, const char *string, bool is_name)
{
	struct text *parameter = &parser->parameter;

	if (parser->depth == RESULT_DEPTH && is_name)
		parser->member = string;
	else if (parser->depth == RESULT_DEPTH && !strcmp(parser->member, "command"))
		parser->command = reader_intern(parser->reader, string);
	if (parser->depth != RESULT_DEPTH + 1 || strcmp(parser->member, "parameters") != 0)
		return;
	text_add(parameter, is_name && parameter->length ? "," : "");
	cell_add_parameter(parameter, string);
	text_add(parameter, is_name ? "=" : "");
}

static int take_time(struct hyperfine_parser *parser, char **at)
{
	struct hyperfine_export *export = &parser->reader->hyperfine;
	struct hyperfine_run run = { .number = (unsigned int)(export->runs.count -
							      parser->first_run + 1) };
	double seconds;

	if (number_scan_double((const char **)at, &seconds) || seconds < 0 || seconds > 1e9)
		return -EINVAL;
	run.ns = (uint64_t)(seconds * NS_PER_SECOND + 0.5);
	return vec_push(&export->runs, run);
}

static int end_result(struct hyperfine_parser *parser)
{
	struct hyperfine_export *export = &parser->reader->hyperfine;
	const char *parameter = parser->parameter.length
					? reader_intern(parser->reader, parser->parameter.bytes)
					: NULL;

	if (!parser->command || export->runs.count == parser->first_run)
		return -EINVAL;
	for (; parser->first_run < export->runs.count; parser->first_run++) {
		export->runs.items[parser->first_run].command = parser->command;
		export->runs.items[parser->first_run].parameter = parameter;
	}
	parser->command = NULL;
	text_truncate(&parser->parameter, 0);
	return text_check(&parser->parameter);
}

/* Returns -EINVAL, without a message, if the text is not what hyperfine writes. */
static int parse_results(struct hyperfine_parser *parser, char *at)
{
	int err = 0;

	do {
		char *string = at;

		if (*at == '"') {
			at = json_take_string(at, &(char *){ at });
			if (at)
				take_string(parser, string, at[strspn(at, blanks)] == ':');
		} else if (parser->depth == RESULT_DEPTH + 1 && !strcmp(parser->member, "times") &&
			   !strchr(" \t,]", *at)) {
			err = take_time(parser, &at);
		} else {
			err = *at == '}' && parser->depth == RESULT_DEPTH ? end_result(parser) : 0;
			parser->depth += *at == '[' || *at == '{';
			parser->depth -= *at == ']' || *at == '}';
			at++;
		}
	} while (!err && parser->depth && at && *at);
	if (!err && (parser->depth || !at || at[strspn(at, " \t}\x1a")]))
		return -EINVAL;
	return err;
}

static int read_export(struct hwt_reader *reader)
{
	struct hyperfine_export *export = &reader->hyperfine;
	struct hyperfine_parser parser = { .reader = reader, .member = "" };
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
	result = parse_results(&parser, strchr(export->text.bytes, '['));
	text_free(&parser.parameter);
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
