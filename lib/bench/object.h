/* SPDX-License-Identifier: MIT */
/* The machine code in an ELF object file. Pure; the file may be anything. */
#pragma once

#include "bench/isa.h"

/*
 * Points @code at the .text within @file. A relocation is refused, since nothing is linked. If its
 * symbol is undefined, *@undefined points to the name; else it is NULL.
 */
int object_find_code(const struct isa *isa, struct code file, struct code *code,
		     const char **undefined);
