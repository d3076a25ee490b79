/* SPDX-License-Identifier: MIT */
/* Says where and when a measurement was taken. */
#pragma once

#include <sys/utsname.h>

#include "base/text.h"
#include "format/output.h"
#include "machine/machine.h"

/* The texts of a struct output_meta. A zeroed one is empty. */
struct meta_texts {
	struct utsname system;
	struct machine machine;
	bool has_machine;
};

/* Sets the start to now, the host and the kernel, and the CPU if @format shows it. */
int meta_describe(struct output_meta *meta, struct meta_texts *texts, enum output_format format,
		  const struct hwt_events_options *roots);

/* These add a subject: "'make -j8'", "all CPUs". */
void meta_name_command(const char *const *argv, struct text *subject);
void meta_name_cpus(const char *list, struct text *subject);

/* Adds ", rank 3 of 4" to a subject, and that it leaves readings to another rank if it does. */
void meta_name_rank(const struct output_options *output, struct text *subject);

void meta_texts_release(struct meta_texts *texts);
