/* SPDX-License-Identifier: MIT */
/* The message behind hwt_error_message(). The function that detects an error describes it, once. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>

#include <hwtally/hwtally.h>

#include "base/macros.h"

/* Why a value is missing, or is to be read with care. A zeroed one says that all is well. */
struct caveat {
	enum hwt_status status;
	const char *reason;
};

/* Sets the message. An argument may be the former message, which adds context to it. */
void error_describe(const char *format, ...) PRINTF_LIKE(1, 2);

/* Sets a message of two lines: @text, then a caret under its byte @offset with the message. */
void error_describe_at(const char *text, size_t offset, const char *format, ...) PRINTF_LIKE(3, 4);

/*
 * Each of these sets the message and yields -@code. They are macros so that the compiler and the
 * analyser see a failure. @code is evaluated last: copy errno to a variable first.
 */
#define error_set(code, ...) (error_describe(__VA_ARGS__), -(code))
#define error_at(code, text, offset, ...) (error_describe_at(text, offset, __VA_ARGS__), -(code))
#define error_no_memory() error_set(ENOMEM, "out of memory")

/* Sets the message to "WHAT: strerror(errno)", and returns -errno. */
int error_from_errno(const char *format, ...) PRINTF_LIKE(1, 2);

/* strerror() in the C locale. */
const char *error_text(int code);

const char *error_message(void);

/*
 * Much of sysfs and procfs is optional, so its readers skip a file that they cannot read. But
 * a lack of memory or descriptors says nothing about the file, and what was built without it may be
 * wrong. Each thread therefore counts its shortages, and a job asks once whether it met any.
 */

/* Counts @result if it is -ENOMEM, -EMFILE or -ENFILE, and returns it. */
int shortage_note(int result);

/* The start of a job. */
unsigned int shortage_mark(void);

bool shortage_since(unsigned int mark);

/* Returns the latest shortage since @mark, with a message. If there was none, returns @result. */
int shortage_check(unsigned int mark, int result);
