/* SPDX-License-Identifier: MIT */
/* The names that a process's program goes by. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

enum {
	COMM_SIZE = 16
};

/* A zeroed program has no name. The base names are NULL where they are unknown. */
struct program {
	char comm[COMM_SIZE]; /* of the file that was run, cut to 15 bytes; or what it chose since
			       */
	char *executable; /* after symbolic links; of a script, the interpreter */
	char *invoked; /* argv[0]; of a script, the script */
};

void program_set_comm(struct program *program, const char *comm);

/* These keep what they had if memory runs out, or procfs no longer shows this program. */
void program_set_executable(struct program *program, const char *path);
void program_read_executable(struct program *program, const char *procfs, pid_t pid);
void program_read_invoked(struct program *program, const char *procfs, pid_t pid);
void program_copy(struct program *copy, const struct program *program);

/* Whether the program is called @name, or the base name of that path. */
bool program_is(const struct program *program, const char *name);

void program_free(struct program *program);
