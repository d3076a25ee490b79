/* SPDX-License-Identifier: MIT */
/*
 * hop [-r] [-w FIFO] CPU:N...: moves to each CPU in turn, and executes N instructions there.
 *
 *	-r	inside the region "all", and each step inside a region of its own name
 *	-w	first it moves to the first CPU, says "ready", and waits for a byte from FIFO
 */
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <hwtally/hwtally.h>

#include "loop.h"

enum {
	FAILED = 99
};

/* Returns the step's N. */
static unsigned long move(const char *step)
{
	cpu_set_t cpus;
	char *end;

	CPU_ZERO(&cpus);
	CPU_SET(strtoul(step, &end, 10), &cpus);
	if (*end != ':' || sched_setaffinity(0, sizeof(cpus), &cpus))
		errx(FAILED, "cannot take the step '%s'", step);
	return strtoul(end + 1, NULL, 10);
}

static void await(const char *path)
{
	int fd = open(path, O_RDWR);
	char byte;

	if (fd < 0 || write(STDOUT_FILENO, "ready\n", 6) != 6 || read(fd, &byte, 1) != 1)
		err(FAILED, "%s", path);
}

int main(int argc, char **argv)
{
	const char *fifo = NULL;
	bool regions = false;
	int option;

	while ((option = getopt(argc, argv, "rw:")) == 'r' || option == 'w') {
		regions |= option == 'r';
		fifo = option == 'w' ? optarg : fifo;
	}
	if (option != -1 || optind == argc)
		errx(FAILED, "usage: hop [-r] [-w FIFO] CPU:N...");
	move(argv[optind]);
	if (fifo)
		await(fifo);

	if (regions)
		hwt_region_begin("all");
	for (char **step = argv + optind; *step; step++) {
		const unsigned long rounds = move(*step) / 2;

		if (regions)
			hwt_region_begin(*step);
		loop(rounds);
		if (regions)
			hwt_region_end(*step);
	}
	if (regions)
		hwt_region_end("all");
	return 0;
}
