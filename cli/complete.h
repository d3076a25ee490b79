/* SPDX-License-Identifier: MIT */
/*
 * hwtally --complete WORD...: what the scripts in completions/ ask. The words are those after
 * "hwtally", up to the one that is being typed. The answer's first line is one of:
 *
 *   words N    The lines that follow, "word TAB description", may replace all but the first N
 *              characters of the last word.
 *   files N, folders N, programs N, pids N
 *              The shell knows what may replace them.
 *   command N  Another program's command line starts after N of the words.
 */
#pragma once

#include "command.h"

/* Returns the exit status. */
int complete_line(const struct command *program, char **words);
