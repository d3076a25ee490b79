/* SPDX-License-Identifier: MIT */
/*
 * Fills the current folder with the stat arrays of migrations among 32 CPUs:
 *
 *	stat_arrays FILES LINES sorted|jittered|shuffled
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"

enum {
	CPUS = 32,
	MEAN_STEP = 50000, /* ticks between the lines of a file */
};

/* A few weeks of uptime. */
#define FIRST_TICK UINT64_C(4000000000000000)

/* xorshift64, since random() would take longer than all the rest. */
static uint64_t random_below(uint64_t limit)
{
	static uint64_t state = FIRST_TICK;

	state ^= state << 13;
	state ^= state >> 7;
	state ^= state << 17;
	return (state >> 11) % limit;
}

/* Each line's time is late by up to @disorder. */
static void write_file(int index, uint64_t lines, uint64_t step, uint64_t disorder)
{
	uint64_t time = FIRST_TICK;
	char name[64];
	FILE *file;

	snprintf(name, sizeof(name), "Processor0x7f00aa%03x000.data", index);
	file = fopen(name, "we");
	if (!file)
		err(1, "%s", name);
	for (uint64_t i = 0; i < lines; i++) {
		time += random_below(2 * step + 1);
		fprintf(file, "%" PRIu64 ", %" PRIu64 "\n", time + random_below(disorder + 1),
			random_below(CPUS) << 32 | random_below(CPUS));
	}
	if (fclose(file))
		err(1, "%s", name);
}

int main(int argc, char **argv)
{
	uint64_t lines;
	uint64_t step = MEAN_STEP;
	uint64_t disorder = 0;
	int files;

	if (argc != 4 || number_parse_int(argv[1], 1, 4096, &files) ||
	    number_parse_u64(argv[2], 10, &lines))
		errx(2, "usage: stat_arrays FILES LINES sorted|jittered|shuffled");
	lines /= (uint64_t)files;
	if (!strcmp(argv[3], "jittered")) {
		disorder = 2 * step;
	} else if (!strcmp(argv[3], "shuffled")) {
		disorder = lines * step;
		step = 0;
	}
	for (int i = 0; i < files; i++)
		write_file(i, lines, step, disorder);
	return 0;
}
