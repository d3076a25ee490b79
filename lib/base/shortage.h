/* SPDX-License-Identifier: MIT */
/*
 * Much of sysfs and procfs is optional, so its readers pass over a file that they cannot read. But
 * a lack of memory or descriptors says nothing about the file, and what was built without it may be
 * wrong. Each thread therefore counts its shortages, and a job asks once whether it met any.
 */
#pragma once

#include <stdbool.h>

/* Counts @result if it is -ENOMEM, -EMFILE or -ENFILE, and returns it. */
int shortage_note(int result);

/* The start of a job. */
unsigned int shortage_mark(void);

bool shortage_since(unsigned int mark);

/* Returns the latest shortage since @mark, with a message. If there was none, returns @result. */
int shortage_check(unsigned int mark, int result);
