/* SPDX-License-Identifier: MIT */
#include "count/simulator_exec.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/number.h"
#include "event/simulator_protocol.h"
#include "kernel/files.h"

#define SIMULATOR "hwtally-simulator"

enum {
	OPTION_SIZE = 32
};

static const char *const valgrind_options[] = {
	"--tool=hwtally",
	"--command-line-only=yes", /* no .valgrindrc */
	"--quiet",
	"--vgdb=no",
	"--trace-children=yes",
	"--fair-sched=try", /* a thread that spins must not starve the one that it waits for */
	"--max-threads=1024",
	"--show-below-main=yes",
};

/* Each is added to the command's environment, unless the user has chosen its value. */
static const char *const seeds[] = { "PYTHONHASHSEED=0", "PERL_HASH_SEED=0" };

/* The directory of the program or library that holds this code, within @maps. NULL if unknown. */
static const char *find_own_directory(struct text *maps)
{
	const uintptr_t own = (uintptr_t)find_own_directory;
	char *rest;

	if (file_read_all(maps, "/proc/self/maps") || !(rest = maps->bytes))
		return NULL;
	for (char *line; (line = strsep(&rest, "\n"));) {
		const char *at = line;
		uint64_t start;
		uint64_t end;

		if (!number_scan_u64(&at, 16, &start) && *at++ == '-' &&
		    !number_scan_u64(&at, 16, &end) && start <= own && own < end &&
		    strchr(line, '/')) {
			strrchr(line, '/')[1] = '\0';
			return strchr(line, '/');
		}
	}
	return NULL;
}

static bool try_path(struct simulator_command *simulator, const char *start, const char *end)
{
	return start && snprintf(simulator->path, PATH_MAX, "%s%s", start, end) < PATH_MAX &&
	       !access(simulator->path, X_OK);
}

int simulator_find(struct simulator_command *simulator)
{
	const char *chosen = secure_getenv("HWTALLY_SIMULATOR");
	const unsigned int mark = shortage_mark();
	struct text maps = { 0 };
	const char *directory;
	bool is_found;

	if (chosen && *chosen)
		return chosen[0] == '/' && try_path(simulator, chosen, "")
			       ? 0
			       : error_set(ENOPKG,
					   "HWTALLY_SIMULATOR is '%s', which is not the whole path "
					   "of a program; unset it, or name " SIMULATOR,
					   chosen);
	directory = find_own_directory(&maps);
	is_found = try_path(simulator, directory, SIMULATOR) ||
		   try_path(simulator, directory, "../libexec/hwtally/" SIMULATOR) ||
		   try_path(simulator, HWTALLY_LIBEXEC_DIR, "/hwtally/" SIMULATOR);
	text_free(&maps);
	if (is_found)
		return 0;
	return shortage_check(
		mark,
		error_set(ENOPKG, "cannot simulate without " SIMULATOR
				  ", which is built only where Valgrind is installed\n"
				  "run 'sudo apt install valgrind' (Fedora: valgrind-tools-devel) "
				  "and build hwtally again, or install the package " SIMULATOR));
}

/* snprintf() is not async-signal-safe. */
static const char *number_option(char option[OPTION_SIZE], const char *name, unsigned int number)
{
	char *start = option + OPTION_SIZE - 1;

	*start = '\0';
	do
		*--start = (char)('0' + number % 10);
	while (number /= 10);
	return memcpy(start - strlen(name), name, strlen(name));
}

static size_t count_words(const char *const *words)
{
	size_t count = 0;

	while (words && words[count])
		count++;
	return count;
}

static bool is_set(const char *assignment)
{
	for (char **variable = environ; variable && *variable; variable++) {
		if (!strncmp(*variable, assignment, strcspn(assignment, "=") + 1))
			return true;
	}
	return false;
}

void simulator_exec(const struct simulator_command *simulator, int log_fd, const char *program,
		    const char *const *argv)
{
	enum {
		OWN_WORDS = 8
	};
	const size_t word_count = OWN_WORDS + ARRAY_SIZE(valgrind_options) + count_words(argv);
	const size_t variable_count = count_words((const char *const *)environ);
	const size_t pointer_count = word_count + variable_count + ARRAY_SIZE(seeds) + 1;
	const size_t size =
		pointer_count * sizeof(*argv) + sizeof(SIMULATOR_ARGV0_OPTION) + strlen(argv[0]);
	const char **words =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char options[2][OPTION_SIZE];
	const char **next = words;
	char *argv0_option;

	if (words == MAP_FAILED)
		return;
	argv0_option = (char *)(words + pointer_count);
	stpcpy(stpcpy(argv0_option, SIMULATOR_ARGV0_OPTION), argv[0]);
	*next++ = simulator->path;
	next = mempcpy(next, valgrind_options, sizeof(valgrind_options));
	*next++ = number_option(options[0], SIMULATOR_LOG_OPTION, (unsigned int)log_fd);
	*next++ = number_option(options[1], SIMULATOR_EVENTS_OPTION, simulator->events);
	*next++ = argv0_option;
	if (simulator->counts_functions)
		*next++ = SIMULATOR_FUNCTIONS_OPTION;
	*next++ = "--";
	*next++ = program;
	memcpy(next, argv + 1, count_words(argv + 1) * sizeof(*argv));

	next = words + word_count;
	for (size_t i = 0; i < variable_count; i++)
		*next++ = environ[i];
	for (size_t i = 0; i < ARRAY_SIZE(seeds); i++) {
		if (!is_set(seeds[i]))
			*next++ = seeds[i];
	}
	execve(words[0], (char *const *)words, (char *const *)words + word_count);
}
