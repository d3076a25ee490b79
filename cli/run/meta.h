/* SPDX-License-Identifier: MIT */
/* Says where and when a measurement was taken. */
#pragma once

#include <sys/utsname.h>

#include "machine/machine.h"
#include "output/output.h"

/* The texts of a struct output_meta. A zeroed one is empty. */
struct meta_texts {
	struct utsname system;
	struct machine machine;
	bool has_machine;
};

/* Sets the start to now, and what @format shows of the host, the kernel and the CPU. */
int meta_describe(struct output_meta *meta, struct meta_texts *texts, enum output_format format,
		  const struct hwt_events_options *roots);

void meta_texts_release(struct meta_texts *texts);
