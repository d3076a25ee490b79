/* SPDX-License-Identifier: MIT */
#include "command.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/error.h"
#include "base/match.h"
#include "format/destination.h"

enum {
	LONGEST_MESSAGE = 2048
};

#define ERASE_LINE "\r\033[K"

static const char prefix[] = "hwtally: ";

static int print_help(const struct command *command)
{
	struct text help = { 0 };

	text_printf(&help, "%s\n\nExamples:\n%s\nUsage: hwtally %s [OPTIONS]%s%s\n",
		    command->summary, command->examples, command->syntax.command,
		    *command->operands ? " " : "", command->operands);
	options_describe(&command->syntax, &help);
	return command_print(&help);
}

int command_parse(const struct command *command, char **argv, void *settings)
{
	int result = options_parse(&command->syntax, argv, settings);
	int err = result == OPTIONS_WANT_HELP ? print_help(command) : 0;

	return err ? err : result;
}

const char *command_word(const struct command *command)
{
	const char *space = strrchr(command->syntax.command, ' ');

	return space ? space + 1 : command->syntax.command;
}

/* @typed is what comes before the name of one of @commands: "hwtally trace". */
static int print_commands(const struct command *parent, const char *typed)
{
	const struct command *const *commands = parent->commands;
	struct text help = { 0 };

	text_printf(&help, "%s\n\nExamples:\n%s\nUsage: %s COMMAND [OPTIONS]\n\nCommands:\n",
		    parent->summary, parent->examples, typed);
	for (size_t i = 0; i < parent->command_count; i++)
		text_printf(&help, "  %-9s%s\n", command_word(commands[i]), commands[i]->summary);
	text_printf(&help, "\n'%s COMMAND --help' shows a command's examples and options.\n",
		    typed);
	return command_print(&help) ? command_fail(STATUS_ERROR) : STATUS_DONE;
}

static bool asks_for_help(const char *word)
{
	return !strcmp(word, "help") || !strcmp(word, "--help") || !strcmp(word, "-h");
}

int command_dispatch(const struct command *parent, char **argv)
{
	const struct command *const *commands = parent->commands;
	const size_t count = parent->command_count;
	const char *name = argv[0];
	char typed[32] = "hwtally";
	char advice[64];
	struct suggestions near;

	if (parent->syntax.command)
		snprintf(typed, sizeof(typed), "hwtally %s", parent->syntax.command);
	if (name && asks_for_help(name)) {
		static char help_option[] = "--help";

		if (!argv[1])
			return print_commands(parent, typed);
		/* "help trace merge" becomes "trace --help merge", and that "merge --help". */
		name = argv[1];
		argv[1] = help_option;
	}
	for (size_t i = 0; name && i < count; i++) {
		if (!strcmp(name, command_word(commands[i])))
			return commands[i]->run(argv + 1);
	}

	snprintf(advice, sizeof(advice), "see '%s --help'", typed);
	if (!name) {
		command_say("name a command, as in '%s %s'; %s", typed, command_word(commands[0]),
			    advice);
		return STATUS_ERROR;
	}
	suggest_begin(&near, name, strlen(name));
	for (size_t i = 0; i < count; i++)
		suggest_offer(&near, command_word(commands[i]));
	command_say("'%s' is not a command; %s", name, suggest_sentence(&near, advice));
	return STATUS_ERROR;
}

/* It allocates nothing, since it also has to print "out of memory". */
void command_say(const char *format, ...)
{
	const size_t indent = sizeof(prefix) - 1;
	char message[LONGEST_MESSAGE];
	char shown[2 * LONGEST_MESSAGE];
	size_t length = indent;
	bool first_line = true;
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);

	memcpy(shown, prefix, indent);
	for (const unsigned char *at = (const unsigned char *)message; *at; at++) {
		bool is_c1_control = at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0;

		if (*at == '\n' && first_line) {
			/* The second line may hold a caret, which must stay under the error. */
			shown[length++] = '\n';
			memset(shown + length, ' ', indent);
			length += indent;
			first_line = false;
		} else {
			shown[length++] =
				(char)(*at < ' ' || *at == 0x7f || is_c1_control ? '?' : *at);
			at += is_c1_control;
		}
	}
	shown[length++] = '\n';
	destination_write_all(STDERR_FILENO, shown, length);
}

void command_log(void *data UNUSED, const char *line)
{
	command_say("%s", line);
}

int command_fail(int status)
{
	command_say("%s", error_message());
	return status;
}

int command_print(struct text *text)
{
	const int err =
		text_check(text)
			?: destination_write_all(STDOUT_FILENO, text_string(text), text->length);

	text_free(text);
	return err ? error_set(-err, "cannot write to standard output: %s", error_text(-err)) : 0;
}

uint64_t command_now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

void progress_begin(struct progress *progress)
{
	*progress = (struct progress){ .due_ns = command_now_ns() + PROGRESS_DELAY_NS };
}

bool progress_show(struct progress *progress, const char *format, ...)
{
	char line[80];
	va_list args;
	pid_t foreground;

	if (command_now_ns() < progress->due_ns)
		return true;

	/* A job in the background would write over the shell's prompt. */
	foreground = tcgetpgrp(STDERR_FILENO);
	if (foreground != getpgrp())
		return foreground >= 0;

	va_start(args, format);
	vsnprintf(line, sizeof(line), format, args);
	va_end(args);
	dprintf(STDERR_FILENO, ERASE_LINE "%s\r", line);
	progress->shown = true;
	return true;
}

void progress_erase(struct progress *progress)
{
	if (progress->shown)
		dprintf(STDERR_FILENO, ERASE_LINE);
	progress->shown = false;
}
