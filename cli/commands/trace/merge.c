/* SPDX-License-Identifier: MIT */
#include "commands/trace/stream.h"
#include "commands/trace/trace.h"

static const struct option_group option_groups[] = {
	{ "Input", stream_option_table, 0 },
	{ 0 },
};

static int run(char **argv)
{
	struct stream_settings settings = { 0 };
	int result = command_parse(&trace_merge_command, argv, &settings);

	stream_settings_free(&settings);
	if (!result)
		result = error_set(ENOSYS, "trace merge cannot write yet");
	return result < 0 ? command_fail(STATUS_ERROR) : STATUS_DONE;
}

const struct command trace_merge_command = {
	.syntax = { .command = "trace merge", .groups = option_groups },
	.summary = "Merge stat arrays and recordings into one stream in time order",
	.operands = "[PATH...]",
	.examples = "  hwtally trace merge\n",
	.run = run,
};
