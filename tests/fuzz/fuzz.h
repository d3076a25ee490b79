/* SPDX-License-Identifier: MIT */
/* What the fuzz targets share. A target parses one input, and aborts if a promise is broken. */
#pragma once

#include <hwtally/hwtally.h>
#include <stdbool.h>

#include "base/macros.h"

struct input {
	const char *bytes; /* an overrun of these is caught */
	size_t size;
	const char *text; /* a copy, as a string */
};

#define CHECK(condition) ((condition) ? (void)0 : fuzz_fail(#condition, __FILE__, __LINE__))

_Noreturn void fuzz_fail(const char *condition, const char *file, int line);

/* Whether @result is no failure. A failure must have set a message of one or two lines. */
bool accepted(int result);

/* Makes ASan check a string that a parser handed out. It may be NULL. */
void touch(const char *text);

/* Replaces a file in the directory of the index. The path that it returns lasts until the next. */
const char *write_file(const char *name, const void *bytes, size_t size);

/* A copy to change and to free. */
char *copy_input(const struct input *input);

/* An empty list for one of the saved machines. Any number picks one, and a set of flags. */
struct hwt_events *new_events(size_t choice);

typedef void fuzz_target(const struct input *input);

fuzz_target fuzz_events, fuzz_expressions, fuzz_metric_files, fuzz_cpu_lists;
fuzz_target fuzz_bench_configs, fuzz_msr_configs, fuzz_macros, fuzz_elf;
fuzz_target fuzz_stat_arrays, fuzz_recordings;
fuzz_target fuzz_index, fuzz_mapfiles, fuzz_vendor_files;
fuzz_target fuzz_user_tables, fuzz_saved, fuzz_simulator_logs, fuzz_sweeps;
