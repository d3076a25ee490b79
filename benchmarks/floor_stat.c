/* SPDX-License-Identifier: MIT */
/* The floor of `stat`: floor_stat EVENT,EVENT... COMMAND... opens, runs, reads and prints. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "floor.h"

int main(int argc, char **argv)
{
	const char *name = argv[1];
	size_t count = 0;
	pid_t child;
	int status;
	int gate;
	int *fds;

	if (argc < 3)
		errx(1, "usage: floor_stat EVENTS COMMAND...");
	child = fork_waiting(argv + 2, &gate);

	/* More than enough, and a page that is never touched costs nothing. */
	fds = malloc((strlen(argv[1]) + 1) * sizeof(*fds));
	if (!fds)
		err(1, "malloc");
	for (char *rest = argv[1]; rest;)
		fds[count++] = open_event(strsep(&rest, ","), child);
	close(gate);
	if (waitpid(child, &status, 0) < 0)
		err(1, "waitpid");

	for (size_t i = 0; i < count; i++, name += strlen(name) + 1)
		printf("%" PRIu64 " %s\n", read_event(fds[i]).value, name);
	free(fds);
	return status != 0;
}
