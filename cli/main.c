/* SPDX-License-Identifier: MIT */
/* Finds the command that the first word names, and runs it. */
#include <string.h>

#include <hwtally/hwtally.h>

#include "command.h"

static const struct command *const commands[] = {
	&stat_command,	&topdown_command, &top_command,	    &freq_command,
	&bench_command, &trace_command,	  &compare_command, &report_command,
	&list_command,	&import_command,  &doctor_command,
};

static const struct command program = {
	.summary = "hwtally: performance counts that are right, or say why they are missing",
	.examples = "  hwtally stat -- make -j8\n"
		    "  hwtally doctor\n",
	.commands = commands,
	.command_count = ARRAY_SIZE(commands),
};

static int print_version(void)
{
	struct text version = { 0 };

	text_printf(&version, "hwtally %s\n", hwt_version());
	return command_print(&version) ? command_fail(STATUS_ERROR) : STATUS_DONE;
}

int main(int argc, char **argv)
{
	if (argc && !strcmp(basename(argv[0]), "perf"))
		return perf_main(argv);
	if (argc < 2) {
		command_say("name a command, as in 'hwtally stat -- ls'; see 'hwtally --help'");
		return STATUS_ERROR;
	}
	if (!strcmp(argv[1], "--version") || !strcmp(argv[1], "version"))
		return print_version();
	if (!strcmp(argv[1], "--complete"))
		return complete_line(&program, argv + 2);
	return command_dispatch(&program, argv + 1);
}
