/* SPDX-License-Identifier: MIT */
/* The user and system time that the kernel has charged a target: user_time and system_time. */
#pragma once

#include "base/text.h"
#include "count/target.h"
#include "frame/counter_total.h"

struct cpu_time {
	uint64_t user_ns;
	uint64_t system_ns;
};

struct cputime {
	const struct target *target;
	const char *procfs;
	VEC(struct cpu_time) latest; /* for each named task, or one for any other target */
	struct cpu_time total; /* over the time in which counting was on */
	struct caveat caveat; /* about the last sample */
	struct text scratch;
};

int cputime_open(struct cputime *times, const struct target *target, const char *procfs);

/* Takes a sample. With @count, the time since the last one is added to the total. */
void cputime_sample(struct cputime *times, bool count);

void cputime_release(struct cputime *times);
