/* SPDX-License-Identifier: MIT */
/* From assembly text or an ELF object file to machine code. */
#pragma once

#include "base/log.h"
#include "bench/codegen.h"

enum {
	WHOLE_FILE_LONGEST = 64 << 20,
	MACROS_LONGEST = 64 << 20, /* bytes, after expanding */
	MACROS_DEEPEST = 32,
};

/* Appends all of a file or pipe to @contents, byte for byte. */
int whole_file_load(const char *path, struct text *contents);

/*
 * Points @code at the .text within @file, which may be any bytes. A relocation is refused, since
 * nothing is linked. If its symbol is undefined, *@undefined points to the name; else it is NULL.
 */
int object_find_code(const struct isa *isa, struct code file, struct code *code,
		     const char **undefined);

/*
 * Appends @source to @out without its comments, and with nanoBench's macros expanded: "|n" is one
 * NOP of n bytes, and "n*|x|" is x, n times. Each line keeps its number.
 */
int macros_expand(const struct isa *isa, const char *source, struct text *out);

struct assembler {
	const struct isa *isa;
	const char *program; /* with any arguments; NULL for $AS, or else "as" */
	int timeout_ms; /* -1 for none */
	const struct log *log; /* for warnings */
};

/* One run of the assembler. Several can be under way at once. */
struct assembly {
	const struct assembler *assembler;
	const char *source;
	int fds[4];
	struct hwt_workload *process; /* NULL if the source is blank */
};

/* In any case, end it with assembly_free(). */
int assembly_start(struct assembly *assembly, const struct assembler *assembler,
		   const char *source);

/* Waits, and appends the machine code to @code. An error quotes the line of the source. */
int assembly_finish(struct assembly *assembly, struct text *code);

/* It leaves @assembly zeroed, and takes such a one too. */
void assembly_free(struct assembly *assembly);

/* Appends the statement of @source that made the byte at @offset, or nothing if it is not found. */
void assembler_find_statement(const struct assembler *assembler, const char *source, size_t offset,
			      struct text *statement);
