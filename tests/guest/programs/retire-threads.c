/* SPDX-License-Identifier: MIT */
/*
 * retire-threads FILE N...: starts a thread named N for each, which executes N instructions in a
 * loop, and some hundreds to start and to end. With a FILE other than "-", the threads first say
 * "ready" and then wait until there is a byte to read from it.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "loop.h"

static pthread_barrier_t all_there;

static void *retire(void *length)
{
	unsigned long rounds = strtoul(length, NULL, 10) / 2;

	prctl(PR_SET_NAME, length);
	pthread_barrier_wait(&all_there);
	pthread_barrier_wait(&all_there);
	loop(rounds);
	return NULL;
}

static void await(const char *path)
{
	int fd = open(path, O_RDWR);
	char byte;

	if (fd < 0 || puts("ready") < 0 || fflush(stdout) || read(fd, &byte, 1) != 1)
		err(99, "%s", path);
}

int main(int argc, char **argv)
{
	pthread_t threads[16];
	const int count = argc - 2;

	if (count < 1 || count > 16)
		errx(99, "usage: retire-threads FILE|- N...");
	pthread_barrier_init(&all_there, NULL, (unsigned int)count + 1);
	for (int i = 0; i < count; i++) {
		if (pthread_create(&threads[i], NULL, retire, argv[i + 2]))
			errx(99, "cannot start a thread");
	}
	pthread_barrier_wait(&all_there);
	if (strcmp(argv[1], "-") != 0)
		await(argv[1]);
	pthread_barrier_wait(&all_there);
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
