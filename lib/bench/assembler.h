/* SPDX-License-Identifier: MIT */
/* From assembly text or an ELF object file to machine code. */
#pragma once

#include "base/text.h"
#include "bench/codegen.h"
#include "count/log.h"

/* Reading all of a file or pipe, byte for byte. */

enum {
	WHOLE_FILE_LONGEST = 64 << 20
};

/* These append to @contents. @name is for messages. */
int whole_file_read(int fd, const char *name, struct text *contents);
int whole_file_load(const char *path, struct text *contents);

/* The machine code in an ELF object file. Pure; the file may be anything. */

/*
 * Points @code at the .text within @file. A relocation is refused, since nothing is linked. If its
 * symbol is undefined, *@undefined points to the name; else it is NULL.
 */
int object_find_code(const struct isa *isa, struct code file, struct code *code,
		     const char **undefined);

/* nanoBench's macros: "|n" is one NOP of n bytes, and "n*|x|" is x, n times. Pure. */

enum {
	MACROS_LONGEST = 64 << 20, /* bytes, after expanding */
	MACROS_DEEPEST = 32,
};

/* Appends @source to @out, without its macros and comments. Each line keeps its number. */
int macros_expand(const struct isa *isa, const char *source, struct text *out);

struct assembler {
	const struct isa *isa;
	const char *program; /* with any arguments; NULL for $AS, or else "as" */
	int timeout_ms; /* -1 for none */
	const struct log *log; /* for warnings */
};

/* Appends the machine code of @source to @code. An error quotes the line of @source. */
int assemble(const struct assembler *assembler, const char *source, struct text *code);
