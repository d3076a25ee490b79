/* SPDX-License-Identifier: MIT */
#include "command.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"

enum {
	LONGEST_MESSAGE = 2048
};

static const char prefix[] = "hwtally: ";

static int print_help(const struct command *command)
{
	struct text help = { 0 };
	int err;

	text_printf(&help, "%s\n\nExamples:\n%s\nUsage: hwtally %s [OPTIONS] %s\n",
		    command->summary, command->examples, command->syntax.command,
		    command->operands);
	options_describe(&command->syntax, &help);
	err = command_print(&help);
	text_free(&help);
	return err;
}

int command_parse(const struct command *command, char **argv, void *settings)
{
	int result = options_parse(&command->syntax, argv, settings);
	int err = result == OPTIONS_WANT_HELP ? print_help(command) : 0;

	return err ? err : result;
}

static int write_all(int fd, const char *bytes, size_t length)
{
	while (length) {
		ssize_t written = write(fd, bytes, length);

		if (written < 0 && errno != EINTR)
			return -errno;
		if (written > 0) {
			bytes += written;
			length -= (size_t)written;
		}
	}
	return 0;
}

/* It allocates nothing, since it also has to say "out of memory". */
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
			/* The second line may hold a caret, which must stay under its fault. */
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
	write_all(STDERR_FILENO, shown, length);
}

int command_fail(int status)
{
	command_say("%s", error_message());
	return status;
}

int command_print(const struct text *text)
{
	int err = text_check(text);

	if (err)
		return err;
	err = write_all(STDOUT_FILENO, text_string(text), text->length);
	return err ? error_set(-err, "cannot write to standard output: %s", error_text(-err)) : 0;
}
