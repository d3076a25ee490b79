/* SPDX-License-Identifier: MIT */
#include "bench/assembler.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/number.h"
#include "base/vec.h"
#include "bench/macros.h"
#include "bench/object.h"
#include "bench/whole_file.h"
#include "kernel/descriptor.h"

/* Each is the assembler's descriptor of that number. */
enum file {
	FILE_SOURCE,
	FILE_PRINTED,
	FILE_MESSAGES,
	FILE_OBJECT,
	FILE_COUNT,
};

#define OBJECT_PATH "/proc/self/fd/3"
#define MOST_MEMORY ((rlim_t)1 << 30)

enum {
	LONGEST_QUOTE = 200,
	STATUS_FILE_TOO_LARGE = 128 + SIGXFSZ,
};

static int open_files(int fds[FILE_COUNT])
{
	for (size_t i = 0; i < FILE_COUNT; i++) {
		const int fd = memfd_create("hwtally-as", MFD_CLOEXEC);

		/* Out of the way of the numbers that they will get. */
		fds[i] = fd < 0 ? -errno : descriptor_move_up(fd, FILE_COUNT);
		if (fds[i] < 0)
			return error_set(-fds[i], "cannot make a file for the assembler: %s",
					 error_text(-fds[i]));
	}
	return 0;
}

static int write_source(const struct isa *isa, const char *source, int fd)
{
	struct text input = { 0 };
	int err;

	/* On the first line, so that the numbers of the lines stay. */
	text_printf(&input, "%s; ", isa->prelude);
	err = macros_expand(isa, source, &input);
	/* Snippets written for nanoBench's Python interface jump to this label. */
	text_add(&input, "\n1:\n");
	if (!err)
		err = text_check(&input);
	if (!err && pwrite(fd, input.bytes, input.length, 0) != (ssize_t)input.length)
		err = error_set(ENOMEM, "there is no memory for the assembler's input");
	text_free(&input);
	return err;
}

/* A ".rept" or ".skip" can ask for any amount of memory. */
static void prepare_process(void *data)
{
	const int *fds = data;

	for (int i = 0; i < FILE_COUNT; i++)
		dup2(fds[i], i);
	signal(SIGXFSZ, SIG_DFL);
	setrlimit(RLIMIT_DATA, &(struct rlimit){ MOST_MEMORY, MOST_MEMORY });
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ WHOLE_FILE_LONGEST, WHOLE_FILE_LONGEST });
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
}

static int make_arguments(const char *program, struct arena *arena, string_vec *argv)
{
	const char *separators = access(program, F_OK) ? " \t" : "";
	char *words = arena_strdup(arena, program);
	char *rest;

	if (!words)
		return -ENOMEM;
	for (char *word = strtok_r(words, separators, &rest); word;
	     word = strtok_r(NULL, separators, &rest)) {
		if (vec_push(argv, word))
			return -ENOMEM;
	}
	return vec_push(argv, "-o") || vec_push(argv, OBJECT_PATH) || vec_push(argv, NULL) ? -ENOMEM
											   : 0;
}

static int run(const char *program, int timeout_ms, int fds[FILE_COUNT], int *status)
{
	const struct hwt_workload_options options = { .size = sizeof(options),
						      .prepare = prepare_process,
						      .prepare_data = fds };
	struct hwt_workload *process = NULL;
	struct arena arena = { 0 };
	string_vec argv = { 0 };
	int err = make_arguments(program, &arena, &argv);

	if (!err)
		err = hwt_workload_new(argv.items, &options, &process);
	if (!err && hwt_workload_start(process))
		err = error_set(ENOEXEC,
				"%s\ninstall binutils, or name an assembler with "
				"--assembler or $AS",
				error_message());
	if (!err)
		err = hwt_workload_wait(process, timeout_ms, status);
	if (err == -ETIMEDOUT)
		err = error_set(ETIMEDOUT, "the assembler timed out; raise --timeout");
	/* The caller ignores SIGCHLD. The assembler's messages and output still tell. */
	if (err == -ECHILD) {
		*status = -1;
		err = 0;
	}
	hwt_workload_free(process);
	vec_free(&argv);
	arena_free(&arena);
	return err;
}

static int quotable(const char *text)
{
	const size_t length = strcspn(text, "\r\n");

	return length < LONGEST_QUOTE ? (int)length : LONGEST_QUOTE;
}

static int complain_of_line(const char *source, uint64_t number, const char *complaint)
{
	const char *line = source;

	for (uint64_t i = 1; i < number && line; i++) {
		line = strchr(line, '\n');
		line = line ? line + 1 : NULL;
	}
	if (!line)
		return error_set(ENOEXEC, "at its end: %.*s", quotable(complaint), complaint);
	return error_set(ENOEXEC, "line %zu: %.*s\n    %.*s", (size_t)number, quotable(complaint),
			 complaint, quotable(line), line);
}

/* The assembler says "{standard input}:LINE: Error: COMPLAINT", after a heading. */
static int explain_failure(const char *program, const char *source, const char *messages,
			   int status)
{
	const char *error = strcasestr(messages, "error: ");
	const char *place = error;
	uint64_t number;

	if (status == STATUS_FILE_TOO_LARGE)
		return error_set(E2BIG, "it makes over 64 MiB of code; make it shorter");
	if (!error) {
		messages += strspn(messages, " \n");
		return error_set(ENOEXEC, "'%s' failed with status %d%s%.*s", program, status,
				 *messages ? ": " : "", quotable(messages), messages);
	}
	while (place > messages && place[-1] != '\n')
		place--;
	place += strcspn(place, ":") + 1;
	error += strlen("error: ");
	if (place < error && !number_scan_u64(&place, 10, &number))
		return complain_of_line(source, number, error);
	return error_set(ENOEXEC, "%.*s", quotable(error), error);
}

static bool is_in_name(char c)
{
	return c == '_' || (c >= '0' && c <= '9') || ((c | ' ') >= 'a' && (c | ' ') <= 'z');
}

/* Adds to the message the first line that has @symbol as a word. */
static int quote_use(const char *source, const char *symbol)
{
	const size_t length = strlen(symbol);
	uint64_t number = 1;

	for (const char *at = source; *at; number += *at++ == '\n') {
		if (!strncmp(at, symbol, length) && !is_in_name(at[length]) &&
		    (at == source || !is_in_name(at[-1])))
			return complain_of_line(source, number, error_message());
	}
	return -ENOEXEC;
}

static int take_code(const struct isa *isa, const char *source, int fd, struct text *code)
{
	struct text object = { 0 };
	const char *undefined = NULL;
	struct code found;
	int err = whole_file_read(fd, "the assembler's output", &object);

	if (!err && !object.length)
		err = error_set(ENOEXEC, "the assembler wrote no object file; use GNU as");
	if (!err)
		err = object_find_code(isa, code_of(&object), &found, &undefined);
	if (!err)
		text_add_bytes(code, (const char *)found.bytes, found.size);
	else if (undefined)
		err = quote_use(source, undefined);
	text_free(&object);
	return err ? err : text_check(code);
}

static const char *choose_program(const char *chosen)
{
	if (!chosen)
		chosen = getenv("AS");
	return chosen && chosen[strspn(chosen, " \t")] ? chosen : "as";
}

int assemble(const struct assembler *assembler, const char *source, struct text *code)
{
	const char *program = choose_program(assembler->program);
	int fds[FILE_COUNT] = { -1, -1, -1, -1 };
	struct text messages = { 0 };
	int status = 0;
	int err;

	if (!source[strspn(source, " \t\r\n;")])
		return 0;
	err = open_files(fds);
	if (!err)
		err = write_source(assembler->isa, source, fds[FILE_SOURCE]);
	if (!err)
		err = run(program, assembler->timeout_ms, fds, &status);
	if (!err) {
		lseek(fds[FILE_MESSAGES], 0, SEEK_SET);
		lseek(fds[FILE_OBJECT], 0, SEEK_SET);
		err = whole_file_read(fds[FILE_MESSAGES], "the assembler's messages", &messages);
	}
	if (!err && (status > 0 || (status && strcasestr(text_string(&messages), "error: "))))
		err = explain_failure(program, source, text_string(&messages), status);
	if (!err)
		err = take_code(assembler->isa, source, fds[FILE_OBJECT], code);
	if (!err && strstr(text_string(&messages), "Warning: ")) {
		const char *warning = strstr(text_string(&messages), "Warning: ");

		log_line(assembler->log, "%s: %.*s", program, quotable(warning), warning);
	}
	for (size_t i = 0; i < FILE_COUNT && fds[i] >= 0; i++)
		close(fds[i]);
	text_free(&messages);
	return err;
}
