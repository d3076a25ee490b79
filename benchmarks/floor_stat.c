/* SPDX-License-Identifier: MIT */
/* The floor of `stat`: floor_stat EVENT,EVENT... COMMAND... opens, runs, reads and prints. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/wait.h>

#include "floor.h"

int main(int argc, char **argv)
{
	int first = -1;
	int last = -1;
	const char *name;
	pid_t child;
	int status;
	int gate;

	if (argc < 3)
		errx(1, "usage: floor_stat EVENTS COMMAND...");
	child = fork_waiting(argv + 2, &gate);

	/* Nothing else is opened meanwhile, so the descriptors follow each other. */
	for (char *rest = argv[1]; rest;) {
		last = open_event(strsep(&rest, ","), child);
		if (first < 0)
			first = last;
	}
	close(gate);
	if (waitpid(child, &status, 0) < 0)
		err(1, "waitpid");

	name = argv[1];
	for (int fd = first; fd <= last; fd++, name += strlen(name) + 1)
		printf("%" PRIu64 " %s\n", read_event(fd).value, name);
	return status != 0;
}
