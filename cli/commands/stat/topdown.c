/* SPDX-License-Identifier: MIT */
/* hwtally topdown: `stat` for the nodes of the top-down tree, with options of its own. */
#include "commands/stat/stat.h"
#include "output.h"

#define FIELD(name) offsetof(struct stat_settings, name)

static const struct option tree_options[] = {
	{ "level", 'l', "N",
	  "count the tree down to level N, in one run; by default 2 where that takes no more "
	  "counters, and else 1",
	  option_set_positive, FIELD(tree_level) },
	{ "drill", 0, NULL,
	  "run again for the children of the bottleneck, level by level, down to --level",
	  option_set_flag, FIELD(drill) },
	{ 0 },
};

static const struct option_group option_groups[] = {
	{ "The tree", tree_options, 0 },
	{ NULL, tree_output_options, FIELD(output) },
	{ NULL, stat_mode_options, 0 },
	{ "More events than counters; by default they take turns of 4 ms", stat_sharing_options,
	  0 },
	{ "Targets, in place of the command", stat_target_options, 0 },
	{ "Rows; each gets a tree", stat_row_options, 0 },
	{ "Time", stat_time_options, 0 },
	{ "Output", count_output_options, FIELD(output) },
	{ NULL, verbose_option_table, FIELD(verbose) },
	{ "Machine", machine_option_table, FIELD(machine) },
	{ 0 },
};

static int topdown_main(char **argv)
{
	return stat_main_as(&topdown_command, false, argv);
}

const struct command topdown_command = {
	.syntax = { .command = "topdown", .groups = option_groups, .operands_end_options = true },
	.summary = "Find out where a program's cycles go, and name the bottleneck",
	.operands = "[--] [COMMAND [ARGUMENT...]]",
	.examples = "  hwtally topdown -- ./program\n"
		    "  hwtally topdown --drill -- ./program\n"
		    "  hwtally topdown --level 3 -p 1234 --timeout 10s\n"
		    "  hwtally topdown -a -I 1000 --format html -o topdown.html\n",
	.run = topdown_main,
};
