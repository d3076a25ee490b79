/* SPDX-License-Identifier: MIT */
/* floor_files ROUNDS FILE...: prints the microseconds of CPU time that reading them all takes. */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	static char buffer[1 << 18];
	const long rounds = argc > 2 ? strtol(argv[1], NULL, 10) : 0;
	int *fds = calloc((size_t)argc, sizeof(*fds));
	clock_t start;

	if (rounds < 1 || !fds)
		errx(2, "usage: floor_files ROUNDS FILE...");
	for (int i = 2; i < argc; i++) {
		fds[i] = open(argv[i], O_RDONLY | O_CLOEXEC);
		if (fds[i] < 0)
			err(1, "%s", argv[i]);
	}
	start = clock();
	for (long round = 0; round < rounds; round++) {
		for (int i = 2; i < argc; i++) {
			if (pread(fds[i], buffer, sizeof(buffer), 0) <= 0)
				err(1, "%s", argv[i]);
		}
	}
	printf("%.2f\n", (double)(clock() - start) / (double)rounds);
	free(fds);
	return 0;
}
