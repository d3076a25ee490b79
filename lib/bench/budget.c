/* SPDX-License-Identifier: MIT */
#include "bench/budget.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/number.h"
#include "bench/generate.h"
#include "bench/series.h"
#include "kernel/files.h"

#define MIB ((double)(1 << 20))
/* Less than this is not worth reading any file for. */
#define TRIFLE (32 * MIB)

/* The lowest limit of this process's cgroup and those above it, in version 2. */
static double cgroup_limit(double limit)
{
	char groups[PATH_MAX];
	char *path = file_read(groups, sizeof(groups), "/proc/self/cgroup")
			     ? NULL
			     : strstr(groups, "0::/");

	if (!path)
		return limit;
	path += strlen("0::");
	path[strcspn(path, "\n")] = '\0';
	for (char *end = path + strlen(path); end; end = strrchr(path, '/')) {
		char word[32];
		uint64_t bytes;

		*end = '\0';
		if (!file_read(word, sizeof(word), "/sys/fs/cgroup%s/memory.max", path) &&
		    !number_parse_u64(word, 10, &bytes) && (double)bytes < limit)
			limit = (double)bytes;
	}
	return limit;
}

static double available_memory(void)
{
	char lines[1024];
	uint64_t kib;

	if (!file_read(lines, sizeof(lines), "/proc/meminfo") &&
	    line_scan_value(lines, "MemAvailable", 10, &kib))
		return cgroup_limit((double)kib * 1024);
	return cgroup_limit((double)sysconf(_SC_AVPHYS_PAGES) * (double)sysconf(_SC_PAGESIZE));
}

int budget_check(const struct snippet *snippet, size_t gauges)
{
	const struct isa *isa = ISA_NATIVE;
	const struct routine_shape shape = series_shape(snippet, true);
	const double code = generate_size_bound(isa, &shape);
	const double area = (double)snippet->numbers[HWT_BENCH_MEMORY_SIZE];
	/* Two series, and as much as one of them to sort it. */
	const double values = (double)snippet->numbers[HWT_BENCH_MEASUREMENTS] * sizeof(int64_t) *
			      (2 * (double)(gauges < MOST_PROBES ? gauges : MOST_PROBES) + 1);
	/* Code is made in a buffer that doubles, and then copied. */
	const double needed = area + 3 * code + values;
	const char *culprit = area > 3 * code ? "--memory" : "unroll_count";
	double available;

	if (code > (double)isa->longest_routine)
		return error_set(E2BIG,
				 "the copies would take %.0f MiB of memory, and code is limited to "
				 "%zu MiB; lower unroll_count, and use loop_count",
				 code / MIB, isa->longest_routine >> 20);
	if (needed < TRIFLE)
		return 0;
	available = available_memory();
	/* A tenth is left for page tables, and for everyone else. */
	if (needed <= 0.9 * available)
		return 0;
	return error_set(E2BIG,
			 "the benchmark would take %.0f MiB of memory, and %.0f MiB can be spared; "
			 "lower %s",
			 needed / MIB, 0.9 * available / MIB,
			 values > needed / 2 ? "n_measurements" : culprit);
}
