/* SPDX-License-Identifier: MIT */
/* Finds what the word that is being typed stands for, by the tables that the parser uses. */
#include "complete.h"

#include <string.h>

#include "base/match.h"
#include "commands/complete/offers.h"

/* An option that takes a value. */
struct taker {
	const struct option *option; /* NULL if the word holds none */
	const char *value; /* NULL if that is the next word */
};

/* By its name of @length bytes, or with a @length of 0 by its letter. */
static struct taker find_option(const struct option_syntax *syntax, const char *name, size_t length)
{
	for (const struct option_group *group = syntax->groups; group->options; group++) {
		for (const struct option *option = group->options; option->name; option++) {
			if (length ? !strncmp(option->name, name, length) && !option->name[length]
				   : option->letter == *name)
				return (struct taker){ .option = option };
		}
	}
	return (struct taker){ 0 };
}

/* Reads "--name", "--name=value", "-abc" or "-abcvalue". */
static struct taker read_option(const struct option_syntax *syntax, const char *word)
{
	const bool has_two_dashes = word[1] == '-';
	const char *name = word + 1 + has_two_dashes;
	const size_t length = strcspn(name, "=");
	struct taker taker = { 0 };

	if (length && (has_two_dashes || syntax->one_dash_groups))
		taker = find_option(syntax, name, length);
	if (taker.option) {
		taker.value = name[length] ? name + length + 1 : NULL;
	} else if (!has_two_dashes && (!syntax->one_dash_groups || length == 1)) {
		for (; *name; name++) {
			taker = find_option(syntax, name, 0);
			taker.value = name[1] ? name + 1 : NULL;
			if (!taker.option || taker.option->value_name)
				break;
		}
	}
	return taker.option && taker.option->value_name ? taker : (struct taker){ 0 };
}

static void note_machine(struct offers *offers, const struct taker *taker)
{
	if (!strcmp(taker->option->name, "sysfs"))
		offers->machine.sysfs = taker->value;
	else if (!strcmp(taker->option->name, "procfs"))
		offers->machine.procfs = taker->value;
	else if (!strcmp(taker->option->name, "cpuid"))
		offers->machine.cpuid = taker->value;
}

static void offer_options(struct offers *offers, const struct option_syntax *syntax)
{
	const bool has_two_dashes = match_has_prefix(offers->word, "--");
	struct text word = { 0 };

	offers_begin(offers, "words", offers->word);
	for (const struct option_group *group = syntax->groups; group->options; group++) {
		const bool one_dash =
			!has_two_dashes && group < syntax->groups + syntax->one_dash_groups;

		for (const struct option *option = group->options; option->name; option++) {
			if (!option->help)
				continue;
			text_truncate(&word, 0);
			text_printf(&word, "%s%s", one_dash ? "-" : "--", option->name);
			offers_add(offers, text_string(&word), option->help);
			if (option->letter)
				offers_add(offers, (char[]){ '-', option->letter, 0 },
					   option->help);
		}
	}
	offers_add(offers, "--help", "show examples and options");
	text_free(&word);
}

static void offer_operands(struct offers *offers, const struct command *command)
{
	const char *operands = command->operands;
	const char *kind = "words";

	if (strstr(operands, "COMMAND"))
		kind = "programs";
	else if (match_has_prefix(operands, "DIR"))
		kind = "folders";
	else if (strstr(operands, "PATH") || strstr(operands, "FILE"))
		kind = "files";
	offers_begin(offers, kind, offers->word);
}

/* @words[@at] is the first after the command's name. */
static void complete_arguments(struct offers *offers, const struct command *command, char **words,
			       size_t at)
{
	const struct option_syntax *syntax = &command->syntax;
	bool options_ended = false;

	for (; words[at]; at++) {
		const bool is_last = !words[at + 1];
		struct taker taker;

		if (options_ended || words[at][0] != '-') {
			if (syntax->operands_end_options) {
				text_printf(&offers->answer, "command %zu\n", at);
				return;
			}
			if (is_last)
				offer_operands(offers, command);
			continue;
		}
		options_ended = !strcmp(words[at], "--");
		taker = read_option(syntax, words[at]);
		if (is_last && !taker.value) {
			offer_options(offers, syntax);
		} else if (taker.option) {
			if (!taker.value)
				taker.value = words[++at];
			if (words[at + 1])
				note_machine(offers, &taker);
			else
				offers_add_values(offers, taker.option, taker.value);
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

static void offer_commands(struct offers *offers, const struct command *parent)
{
	offers_begin(offers, "words", offers->word);
	for (size_t i = 0; i < parent->command_count; i++)
		offers_add(offers, command_word(parent->commands[i]), parent->commands[i]->summary);
	if (*offers->word == '-') {
		offers_add(offers, "--help", "list the commands");
		if (!parent->syntax.command)
			offers_add(offers, "--version", "print the version");
	}
}

int complete_line(const struct command *program, char **words)
{
	struct offers offers = { .machine.size = sizeof(offers.machine) };
	const struct command *command = program;
	size_t at = 0;
	int err;

	for (char **word = words; *word; word++)
		offers.word = *word;
	if (!offers.word) {
		command_say("--complete is for shells, which give it the words typed so far");
		return STATUS_ERROR;
	}
	for (; command && command->commands && words[at + 1]; at++) {
		if (strcmp(words[at], "help") != 0)
			command = find_command(command, words[at]);
	}

	if (!command)
		offers_begin(&offers, "words", offers.word);
	else if (command->commands)
		offer_commands(&offers, command);
	else
		complete_arguments(&offers, command, words, at);
	err = command_print(&offers.answer);
	text_free(&offers.answer);
	return err ? command_fail(STATUS_ERROR) : STATUS_DONE;
}
