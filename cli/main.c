/* SPDX-License-Identifier: MIT */
/* Finds the command that the first word names, and runs it. */
#include <string.h>

#include <hwtally/hwtally.h>

#include "base/error.h"
#include "base/suggest.h"
#include "command.h"

static const struct command *const commands[] = {
	&stat_command,
	&top_command,
	&bench_command,
	&list_command,
	&import_command,
	&doctor_command,
};

static int print_and_free(struct text *text)
{
	int err = command_print(text);

	text_free(text);
	return err ? command_fail(STATUS_ERROR) : STATUS_DONE;
}

static int print_version(void)
{
	struct text version = { 0 };

	text_printf(&version, "hwtally %s\n", hwt_version());
	return print_and_free(&version);
}

static int print_help(void)
{
	struct text help = { 0 };

	text_add(&help, "hwtally: performance counts that are right, or say why they are missing\n"
			"\nExamples:\n"
			"  hwtally stat -- make -j8\n"
			"  hwtally doctor\n"
			"\nUsage: hwtally COMMAND [OPTIONS]\n"
			"\nCommands:\n");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		text_printf(&help, "  %-9s%s\n", commands[i]->syntax.command, commands[i]->summary);
	text_add(&help, "\n'hwtally COMMAND --help' shows a command's examples and options.\n");
	return print_and_free(&help);
}

static int run_command(const char *name, char **argv)
{
	struct suggestions near;

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (!strcmp(name, commands[i]->syntax.command))
			return commands[i]->run(argv);
	}

	suggest_begin(&near, name, strlen(name));
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		suggest_offer(&near, commands[i]->syntax.command);
	command_say("'%s' is not a command; %s", name,
		    suggest_sentence(&near, "see 'hwtally --help'"));
	return STATUS_ERROR;
}

static bool asks_for_help(const char *word)
{
	return !strcmp(word, "help") || !strcmp(word, "--help") || !strcmp(word, "-h");
}

int main(int argc, char **argv)
{
	char help_option[] = "--help";
	char *help_words[] = { help_option, NULL };

	if (argc < 2) {
		command_say("name a command, as in 'hwtally stat -- ls'; see 'hwtally --help'");
		return STATUS_ERROR;
	}
	if (!strcmp(argv[1], "--version") || !strcmp(argv[1], "version"))
		return print_version();
	if (asks_for_help(argv[1]))
		return argc > 2 ? run_command(argv[2], help_words) : print_help();
	return run_command(argv[1], argv + 2);
}
