/* SPDX-License-Identifier: MIT */
/* "trace record --regions": copies the program's own trace into the recording. */
#pragma once

#include "trace/stream.h"

/* Writes the trace in @directory as blocks of a recording, and adds its points to *@count. */
int append_trace(struct hwt_writer *writer, const char *directory, uint64_t *count,
		 bool *has_losses);
