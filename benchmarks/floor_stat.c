/* SPDX-License-Identifier: MIT */
/* The floor of `stat`: floor_stat EVENT,EVENT... COMMAND... opens, runs, reads and prints. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/wait.h>

#include "floor.h"

int main(int argc, char **argv)
{
	const char *name = argv[1];
	char *rest = argv[1];
	pid_t child;
	int first;
	int last;
	int status;
	int gate;

	if (argc < 3)
		errx(1, "usage: floor_stat EVENTS COMMAND...");
	child = fork_waiting(argv + 2, &gate);

	/* Nothing else is opened meanwhile, so the descriptors follow each other. */
	first = open_event(strsep(&rest, ","), child);
	for (last = first; rest;)
		last = open_event(strsep(&rest, ","), child);
	close(gate);
	if (waitpid(child, &status, 0) < 0)
		err(1, "waitpid");

	for (int fd = first; fd <= last; fd++, name += strlen(name) + 1)
		printf("%" PRIu64 " %s\n", read_event(fd).value, name);
	return status != 0;
}
