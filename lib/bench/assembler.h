/* SPDX-License-Identifier: MIT */
/* From assembly to machine code, by GNU as. Its files are in memory, and have no names. */
#pragma once

#include "bench/isa.h"
#include "count/log.h"

struct assembler {
	const struct isa *isa;
	const char *program; /* with any arguments; NULL for $AS, or else "as" */
	int timeout_ms; /* -1 for none */
	const struct log *log; /* is told of warnings */
};

/* Appends the machine code of @source to @code. An error quotes the line of @source. */
int assemble(const struct assembler *assembler, const char *source, struct text *code);
