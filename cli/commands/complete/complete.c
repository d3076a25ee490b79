/* SPDX-License-Identifier: MIT */
/* Shell completion for the word that is being typed, from the tables that the parser uses. */
#include <string.h>

#include "base/match.h"
#include "catalogue/catalogue.h"
#include "command.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

struct completion {
	struct text answer;
	const char *word; /* that is being typed */
	const char *stem; /* the end of it, which an offer replaces */
	struct hwt_events_options machine; /* as the line so far chooses it */
};

/* Starts the answer with @kind, for the part of the word from @stem on. */
static void completion_begin(struct completion *completion, const char *kind, const char *stem)
{
	size_t characters = 0;

	for (const char *at = completion->word; at < stem; at++)
		characters += (*at & 0xc0) != 0x80;
	completion->stem = stem;
	text_printf(&completion->answer, "%s %zu\n", kind, characters);
}

/* Offers @word if the stem starts it. @description may be NULL. */
static void completion_add(struct completion *completion, const char *word, const char *description)
{
	/* Names come from files too, and bash puts them on the line without quotes. */
	if (!word || !match_has_prefix(word, completion->stem) ||
	    word[strspn(word, NAME_CHARACTERS "./:")])
		return;
	text_printf(&completion->answer, "%s\t", word);
	for (const char *at = description; at && *at; at++)
		text_add_char(&completion->answer, (char)(*at >= ' ' && *at <= '~' ? *at : ' '));
	text_add_char(&completion->answer, '\n');
}

/* @kinds are words of `hwtally list`. On a machine that cannot be read, nothing is offered. */
static void add_names(struct completion *completion, const char *const *kinds)
{
	struct hwt_catalogue catalogue = { 0 };
	struct text pattern = { 0 };
	int err = hwt_events_new(&completion->machine, &catalogue.events);

	/* Each entry that the search selects is opened, so it pays to narrow it. */
	text_printf(&pattern, "%s*", completion->stem);
	for (; !err && *kinds; kinds++)
		err = catalogue_add_word(&catalogue, *kinds);
	if (!err && !catalogue_add_word(&catalogue, text_string(&pattern)) &&
	    !catalogue_fill(&catalogue)) {
		vec_for_each(entry, &catalogue.entries) {
			completion_add(completion, entry->name, entry->description);
			completion_add(completion, entry->other_name, entry->description);
		}
	}
	catalogue_free(&catalogue);
	text_free(&pattern);
}

static const char *last_of_list(const char *list)
{
	const char *last = list;

	for (; *list; list++) {
		if (*list == ',' || *list == '{')
			last = list + 1;
	}
	return last;
}

/* Offers what @option takes. The value starts at @value, within the word. */
static void completion_add_values(struct completion *completion, const struct option *option,
				  const char *value)
{
	static const char *const events[] = {
		"sw", "hw", "cache", "pi", "pmu", "tracepoint", NULL
	};
	static const char *const metrics[] = { "metrics", "metricgroups", NULL };
	const char *takes = option->value_name;
	const bool takes_events = !strcmp(takes, "EVENTS");

	if (takes_events || !strcmp(takes, "METRICS")) {
		if (*value == '@') {
			completion_begin(completion, "files", value + 1);
			return;
		}
		completion_begin(completion, "words", last_of_list(value));
		add_names(completion, takes_events ? events : metrics);
	} else if (!strcmp(takes, "FILE")) {
		completion_begin(completion, "files", value);
	} else if (!strcmp(takes, "DIR")) {
		completion_begin(completion, "folders", value);
	} else if (!strcmp(takes, "PROGRAM") || !strcmp(takes, "COMMAND")) {
		completion_begin(completion, "programs", value);
	} else if (!strcmp(takes, "PIDS")) {
		completion_begin(completion, "pids", last_of_list(value));
	} else {
		completion_begin(completion, "words", value);
		for (size_t i = 0; option->choices && option->choices(i); i++)
			completion_add(completion, option->choices(i), NULL);
	}
}

/* An option that takes a value. */
struct option_value {
	const struct option *option; /* NULL if the word holds none */
	const char *value; /* NULL if that is the next word */
};

/* By its name of @length bytes, or with a @length of 0 by its letter. */
static struct option_value find_option(const struct option_syntax *syntax, const char *name,
				       size_t length)
{
	for (const struct option_group *group = syntax->groups; group->options; group++) {
		for (const struct option *option = group->options; option->name; option++) {
			if (length ? !strncmp(option->name, name, length) && !option->name[length]
				   : option->letter == *name)
				return (struct option_value){ .option = option };
		}
	}
	return (struct option_value){ 0 };
}

/* Reads "--name", "--name=value", "-abc" or "-abcvalue". */
static struct option_value read_option(const struct option_syntax *syntax, const char *word)
{
	const bool has_two_dashes = word[1] == '-';
	const char *name = word + 1 + has_two_dashes;
	const size_t length = strcspn(name, "=");
	struct option_value parsed = { 0 };

	if (length && (has_two_dashes || syntax->one_dash_groups))
		parsed = find_option(syntax, name, length);
	if (parsed.option) {
		parsed.value = name[length] ? name + length + 1 : NULL;
	} else if (!has_two_dashes && (!syntax->one_dash_groups || length == 1)) {
		for (; *name; name++) {
			parsed = find_option(syntax, name, 0);
			parsed.value = name[1] ? name + 1 : NULL;
			if (!parsed.option || parsed.option->value_name)
				break;
		}
	}
	return parsed.option && option_needs_value(parsed.option) ? parsed
								  : (struct option_value){ 0 };
}

static void note_machine(struct completion *completion, const struct option_value *parsed)
{
	if (!strcmp(parsed->option->name, "sysfs"))
		completion->machine.sysfs = parsed->value;
	else if (!strcmp(parsed->option->name, "procfs"))
		completion->machine.procfs = parsed->value;
	else if (!strcmp(parsed->option->name, "cpuid"))
		completion->machine.cpuid = parsed->value;
}

static void offer_options(struct completion *completion, const struct option_syntax *syntax)
{
	const bool has_two_dashes = match_has_prefix(completion->word, "--");
	struct text word = { 0 };

	completion_begin(completion, "words", completion->word);
	for (const struct option_group *group = syntax->groups; group->options; group++) {
		const bool one_dash =
			!has_two_dashes && group < syntax->groups + syntax->one_dash_groups;

		for (const struct option *option = group->options; option->name; option++) {
			if (!option->help)
				continue;
			text_truncate(&word, 0);
			text_printf(&word, "%s%s", one_dash ? "-" : "--", option->name);
			completion_add(completion, text_string(&word), option->help);
			if (option->letter)
				completion_add(completion, (char[]){ '-', option->letter, 0 },
					       option->help);
		}
	}
	completion_add(completion, "--help", "show examples and options");
	text_free(&word);
}

static void offer_operands(struct completion *completion, const struct command *command)
{
	const char *operands = command->operands;
	const char *kind = "words";

	if (strstr(operands, "COMMAND"))
		kind = "programs";
	else if (match_has_prefix(operands, "DIR"))
		kind = "folders";
	else if (strstr(operands, "PATH") || strstr(operands, "FILE"))
		kind = "files";
	completion_begin(completion, kind, completion->word);
}

/* @words[@at] is the first after the command's name. */
static void complete_arguments(struct completion *completion, const struct command *command,
			       char **words, size_t at)
{
	const struct option_syntax *syntax = &command->syntax;
	bool options_ended = false;

	for (; words[at]; at++) {
		const bool is_last = !words[at + 1];
		struct option_value parsed;

		if (options_ended || words[at][0] != '-') {
			if (syntax->operands_end_options) {
				text_printf(&completion->answer, "command %zu\n", at);
				return;
			}
			if (is_last)
				offer_operands(completion, command);
			continue;
		}
		options_ended = !strcmp(words[at], "--");
		parsed = read_option(syntax, words[at]);
		if (is_last && !parsed.value) {
			offer_options(completion, syntax);
		} else if (parsed.option) {
			if (!parsed.value)
				parsed.value = words[++at];
			if (words[at + 1])
				note_machine(completion, &parsed);
			else
				completion_add_values(completion, parsed.option, parsed.value);
		}
	}
}

static const struct command *find_command(const struct command *parent, const char *word)
{
	for (size_t i = 0; i < parent->command_count; i++) {
		if (!strcmp(word, command_word(parent->commands[i])))
			return parent->commands[i];
	}
	return NULL;
}

static void offer_commands(struct completion *completion, const struct command *parent)
{
	completion_begin(completion, "words", completion->word);
	for (size_t i = 0; i < parent->command_count; i++)
		completion_add(completion, command_word(parent->commands[i]),
			       parent->commands[i]->summary);
	if (*completion->word == '-') {
		completion_add(completion, "--help", "list the commands");
		if (!parent->syntax.command)
			completion_add(completion, "--version", "print the version");
	}
}

int complete_line(const struct command *program, char **words)
{
	struct completion completion = { .machine.size = sizeof(completion.machine) };
	const struct command *command = program;
	size_t at = 0;
	int err;

	for (char **word = words; *word; word++)
		completion.word = *word;
	if (!completion.word) {
		command_say("--complete is for shells, which give it the words typed so far");
		return STATUS_ERROR;
	}
	for (; command && command->commands && words[at + 1]; at++) {
		if (strcmp(words[at], "help") != 0)
			command = find_command(command, words[at]);
	}

	if (!command)
		completion_begin(&completion, "words", completion.word);
	else if (command->commands)
		offer_commands(&completion, command);
	else
		complete_arguments(&completion, command, words, at);
	err = command_print(&completion.answer);
	text_free(&completion.answer);
	return err ? command_fail(STATUS_ERROR) : STATUS_DONE;
}
