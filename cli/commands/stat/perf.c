/* SPDX-License-Identifier: MIT */
/* The program under the name `perf`. It does `stat`, and leaves the rest to the real perf. */
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/match.h"
#include "base/number.h"
#include "commands/stat/stat.h"

/*
 * "N WORDS": how many programs called perf have been tried for these words. The next one in $PATH
 * may be another hwtally, or a script that runs this one, and must not start from the first again.
 */
#define TRIED "HWTALLY_PERF_TRIED"

enum {
	LONGEST_WORDS = 200
};

static bool is_other_program(const char *path)
{
	struct stat self;
	struct stat other;

	return !stat(path, &other) && S_ISREG(other.st_mode) && !access(path, X_OK) &&
	       (stat("/proc/self/exe", &self) || self.st_dev != other.st_dev ||
		self.st_ino != other.st_ino);
}

static uint64_t count_tried(const char *words)
{
	const char *at = getenv(TRIED);
	uint64_t count;

	return at && !number_scan_u64(&at, 10, &count) && !strcmp(at, words) ? count : 0;
}

/* Returns only if there is no other perf, with 0, or if that cannot be run. */
static int exec_real_perf(char **argv)
{
	char words[LONGEST_WORDS] = "";
	char value[LONGEST_WORDS + sizeof("18446744073709551615")];
	char path[PATH_MAX];
	uint64_t position = 0;
	uint64_t tried;

	for (char **word = argv + 1; *word; word++)
		snprintf(words + strlen(words), sizeof(words) - strlen(words), " %s", *word);
	tried = count_tried(words);
	for (const char *at = getenv("PATH") ?: "/usr/bin:/bin";; at++) {
		const int length = (int)strcspn(at, ":");

		/* An empty entry is the current directory. */
		if (snprintf(path, sizeof(path), "%.*s/perf", length ?: 1, length ? at : ".") <
			    PATH_MAX &&
		    !access(path, F_OK) && ++position > tried && is_other_program(path))
			break;
		at += length;
		if (!*at)
			return 0;
	}
	snprintf(value, sizeof(value), "%llu%s", (unsigned long long)position, words);
	if (!setenv(TRIED, value, true))
		execv(path, argv);
	return error_from_errno("cannot run %s", path);
}

static bool is_one_of(const char *word, const char *list)
{
	return word && match_list(list, word, false);
}

int perf_main(char **argv)
{
	const bool is_stat = argv[1] && !strcmp(argv[1], "stat");
	struct text version = { 0 };

	if ((!is_stat || is_one_of(argv[2], "record,report")) && exec_real_perf(argv))
		return command_fail(STATUS_NOT_EXECUTABLE);
	if (is_stat)
		return stat_main_as(&stat_command, true, argv + 2);
	if (!is_one_of(argv[1], "--version,version,-v")) {
		command_say("this perf is hwtally, which stands in only for 'perf stat', and $PATH "
			    "has no other; install perf, or see 'hwtally --help'");
		return STATUS_NOT_FOUND;
	}
	/* Scripts ask for it to see whether perf is installed, and which layouts it writes. */
	text_printf(&version, "perf version 6.1 (hwtally %s)\n", hwt_version());
	return command_print(&version) ? command_fail(STATUS_ERROR) : STATUS_DONE;
}
