/* SPDX-License-Identifier: MIT */
/* cmocka, and the helpers that unit tests share. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/macros.h"

#define TEST(name) static void name(void **state UNUSED)

#define assert_ok(call) check_ok(call, __FILE__, __LINE__)
#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)
#define assert_near(value, wanted, tolerance) \
	check_near(value, wanted, tolerance, __FILE__, __LINE__)

void check_ok(int result, const char *file, int line);
void check_contains(const char *text, const char *part, const char *file, int line);
void check_near(double value, double wanted, double tolerance, const char *file, int line);

/* The next number of the sequence that @seed stands in. */
uint64_t random_next(uint64_t *seed);
uint64_t random_below(uint64_t *seed, uint64_t limit);

/* An empty folder that is removed at exit. */
const char *scratch_folder(void);

/* Writes @contents to @root/@path, and makes the folders on the way. */
void scratch_write(const char *root, const char *path, const char *contents);
