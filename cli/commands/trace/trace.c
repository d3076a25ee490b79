/* SPDX-License-Identifier: MIT */
#include "commands/trace/trace.h"

static const struct command *const commands[] = {
	&trace_record_command,
	&trace_merge_command,
	&trace_report_command,
};

static int run(char **argv)
{
	return command_dispatch(&trace_command, argv);
}

const struct command trace_command = {
	.syntax = { .command = "trace" },
	.summary = "Record, merge and draw timestamped traces",
	.examples = "  hwtally trace record -o run.hwt -- make -j8\n"
		    "  hwtally trace report run.hwt\n"
		    "  hwtally trace merge --format chrome -o run.json run.hwt\n",
	.run = run,
	.commands = commands,
	.command_count = ARRAY_SIZE(commands),
};
