/* SPDX-License-Identifier: MIT */
/* The floor of `stat`: floor_stat -e EVENT,EVENT... COMMAND... opens, runs, reads and prints. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "floor.h"

struct counter {
	const char *name;
	int fd;
};

int main(int argc, char **argv)
{
	char **command = argv + 1;
	size_t length = 0;
	size_t count = 0;
	struct counter *counters;
	pid_t child;
	int status;
	int gate;

	for (; command + 2 < argv + argc && strcmp(*command, "-e") == 0; command += 2)
		length += strlen(command[1]) + 1;
	if (!length)
		errx(1, "usage: floor_stat -e EVENTS [-e EVENTS]... COMMAND...");
	child = fork_waiting(command, &gate);

	/* More than enough, and a page that is never touched costs nothing. */
	counters = malloc(length * sizeof(*counters));
	if (!counters)
		err(1, "malloc");
	for (char **list = argv + 2; list < command; list += 2) {
		for (char *rest = *list; rest; count++) {
			counters[count].name = strsep(&rest, ",");
			counters[count].fd = open_event(counters[count].name, child);
		}
	}
	close(gate);
	if (waitpid(child, &status, 0) < 0)
		err(1, "waitpid");

	for (size_t i = 0; i < count; i++)
		printf("%" PRIu64 " %s\n", read_event(counters[i].fd).value, counters[i].name);
	free(counters);
	return status != 0;
}
