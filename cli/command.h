/* SPDX-License-Identifier: MIT */
/* What each command gives to main(), and what they all share. */
#pragma once

#include "base/macros.h"
#include "options.h"

enum exit_status {
	STATUS_DONE = 0,
	STATUS_NO = 1,
	STATUS_ERROR = 2,
	STATUS_NO_VERDICT = 3,
	/* Commands that run a workload leave the statuses below these to it. */
	STATUS_TOOL_FAILED = 125,
	STATUS_NOT_EXECUTABLE = 126,
	STATUS_NOT_FOUND = 127,
};

struct command {
	struct option_syntax syntax;
	const char *summary; /* one line */
	const char *operands; /* what follows the options in the usage line */
	const char *examples; /* whole lines, indented */
	/* Gets the words after the command's name, and returns the exit status. */
	int (*run)(char **argv);
	const struct command *const *commands; /* its subcommands, if any */
	size_t command_count;
};

extern const struct command stat_command;
extern const struct command topdown_command;
extern const struct command top_command;
extern const struct command bench_command;
extern const struct command trace_command;
extern const struct command freq_command;
extern const struct command compare_command;
extern const struct command report_command;
extern const struct command list_command;
extern const struct command import_command;
extern const struct command doctor_command;

/*
 * Runs the command under @parent that the first word names, or lists them for --help. @parent may
 * be the program itself, which has no name. Returns the exit status.
 */
int command_dispatch(const struct command *parent, char **argv);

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
int complete_line(const struct command *program, char **words);

/*
 * The program under the name `perf`: `stat` with perf's defaults, and the real perf for any other
 * subcommand. @argv starts with the program's name. Returns the exit status.
 */
int perf_main(char **argv);

/* The word that chooses it: "merge" for "trace merge". */
const char *command_word(const struct command *command);

/* As options_parse(), but it prints the help where that is asked for. */
int command_parse(const struct command *command, char **argv, void *settings);

/* Prints "hwtally: " and a message on standard error, with no control character in it. */
void command_say(const char *format, ...) PRINTF_LIKE(1, 2);

/* The `log` of the library's options, for -v. */
void command_log(void *data, const char *line);

/* Prints the message of the last error, and returns @status. */
int command_fail(int status);

/* Writes @text to standard output, and frees it. */
int command_print(struct text *text);

/* CLOCK_MONOTONIC, which is the clock of all deadlines. */
uint64_t command_now_ns(void);

/* Work that is shorter shows no progress. */
#define PROGRESS_DELAY_NS NS_PER_SECOND

/* One line on standard error that says how far long work has come, on a terminal only. */
struct progress {
	uint64_t due_ns;
	bool shown;
};

void progress_begin(struct progress *progress);

/* Replaces the line. Returns false if standard error is no terminal. */
bool progress_show(struct progress *progress, const char *format, ...) PRINTF_LIKE(2, 3);

/* Call this before anything else is printed. */
void progress_erase(struct progress *progress);
