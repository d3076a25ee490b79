/* SPDX-License-Identifier: MIT */
/* hwtally list: the events and metrics of this machine, and whether this user can count each. */
#include <unistd.h>

#include "base/error.h"
#include "command.h"
#include "commands/list/show.h"
#include "input/metric_file.h"
#include "run/meta.h"
#include "shared_options.h"

struct settings {
	struct output_options output;
	struct hwt_events_options roots;
	string_vec metric_files;
	bool long_descriptions;
};

static int show(const struct settings *settings, const struct catalogue *catalogue,
		struct output *output)
{
	struct output_meta meta = { .command = "list" };
	const struct table_style style = {
		.long_descriptions = settings->long_descriptions,
		.abridges = !catalogue->kinds && !catalogue->patterns.count &&
			    !settings->output.path && isatty(STDOUT_FILENO),
	};
	struct meta_texts texts = { 0 };
	int err = meta_describe(&meta, &texts, settings->output.format, &settings->roots);

	if (!err)
		err = output_begin(output, &meta);
	if (!err && settings->output.format == OUTPUT_TABLE)
		err = show_tables(catalogue, style, output);
	else if (!err)
		err = show_records(catalogue, output);
	meta_texts_release(&texts);
	return err;
}

static void say_omissions(const struct catalogue *catalogue)
{
	struct text line = { 0 };

	vec_for_each(omission, &catalogue->omissions)
		text_printf(&line, "%s%s", line.length ? ". Also, " : "", *omission);
	command_say("%s", text_string(&line));
	text_free(&line);
}

static int say_nothing_matches(struct catalogue *catalogue)
{
	command_say("nothing matches '%s'%s; %s", catalogue->patterns.items[0],
		    catalogue->patterns.count > 1 ? " or the other patterns" : "",
		    suggest_sentence(&catalogue->near, "'hwtally list' shows all there is"));
	if (catalogue->omissions.count)
		say_omissions(catalogue);
	return STATUS_NO;
}

static int search(const struct settings *settings, struct catalogue *catalogue, char **words,
		  struct output *output)
{
	const unsigned int mark = shortage_mark();

	vec_for_each(path, &settings->metric_files) {
		if (metric_file_define(*path, catalogue->events, NULL))
			return command_fail(STATUS_ERROR);
	}
	for (; *words; words++) {
		if (catalogue_add_word(catalogue, *words))
			return command_fail(STATUS_ERROR);
	}
	if (catalogue_fill(catalogue) || catalogue_add_pmus(catalogue) || shortage_check(mark, 0))
		return command_fail(STATUS_ERROR);
	if (catalogue->patterns.count && !catalogue->entries.count)
		return say_nothing_matches(catalogue);
	return show(settings, catalogue, output) ? command_fail(STATUS_ERROR) : STATUS_DONE;
}

static int list(const struct settings *settings, char **words)
{
	struct catalogue catalogue = { 0 };
	struct output *output;
	int status;

	if (output_open(&settings->output, &output))
		return command_fail(STATUS_ERROR);
	if (hwt_events_new(&settings->roots, &catalogue.events))
		status = command_fail(STATUS_ERROR);
	else
		status = search(settings, &catalogue, words, output);
	if (output_close(output) && status == STATUS_DONE)
		status = command_fail(STATUS_ERROR);
	catalogue_free(&catalogue);
	hwt_events_free(catalogue.events);
	return status;
}

static int run(char **argv)
{
	struct settings settings = { .output.fd = STDOUT_FILENO,
				     .roots.size = sizeof(settings.roots) };
	int status = command_parse(&list_command, argv, &settings);

	if (status)
		status = status < 0 ? command_fail(STATUS_ERROR) : STATUS_DONE;
	else
		status = list(&settings, argv);
	vec_free(&settings.metric_files);
	return status;
}

static const struct option option_table[] = {
	{ "metric-file", 0, "FILE", "also list the metrics that FILE defines", option_add_text,
	  offsetof(struct settings, metric_files) },
	{ "long-desc", 'v', NULL, "show the long descriptions", option_set_flag,
	  offsetof(struct settings, long_descriptions) },
	{ 0 },
};

static const struct option_group option_groups[] = {
	{ "Contents", option_table, 0 },
	{ "Output", listing_output_option_table, offsetof(struct settings, output) },
	{ "Machine", machine_option_table, offsetof(struct settings, roots) },
	{ 0 },
};

const struct command list_command = {
	.syntax = { .command = "list", .groups = option_groups },
	.summary = "Show the events, metrics and counters, and what this user can count",
	.operands = "[KIND]... [PATTERN]...",
	.examples =
		"  hwtally list\n"
		"  hwtally list fault       # in names and descriptions\n"
		"  hwtally list 'mem_load*' # a glob, in any letter case\n"
		"  hwtally list hw cache    # kinds; also sw, pmu, vendor, inspector, tracepoint\n"
		"  hwtally list metrics     # what -M takes; also metricgroups\n"
		"  hwtally list counters    # how many each PMU has\n"
		"  hwtally list --format jsonl sw hw | jq -r 'select(.countable).name'\n",
	.run = run,
};
