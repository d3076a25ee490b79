/* SPDX-License-Identifier: MIT */
/* Reading all of a file or pipe, byte for byte. */
#pragma once

#include "base/text.h"

enum {
	WHOLE_FILE_LONGEST = 64 << 20
};

/* These append to @contents. @name is for messages. */
int whole_file_read(int fd, const char *name, struct text *contents);
int whole_file_load(const char *path, struct text *contents);
