/* SPDX-License-Identifier: MIT */
/*
 * Records the switches and migrations of a command: record_command run.hwt make -j8
 *
 * Build: cc record_command.c $(pkg-config --cflags --libs hwtally) -o record_command
 */
#include <errno.h>
#include <poll.h>
#include <stdio.h>

#include <hwtally/hwtally.h>

static int write_blocks(void *file, const void *bytes, size_t size)
{
	return fwrite(bytes, 1, size, file) == size ? 0 : -errno;
}

static int serve(struct hwt_recorder *recorder, struct hwt_workload *workload, int *status)
{
	struct pollfd news = { .fd = hwt_recorder_fd(recorder), .events = POLLIN };
	int result;

	while ((result = hwt_workload_wait(workload, 0, status)) == -ETIMEDOUT) {
		poll(&news, 1, 100);
		result = hwt_recorder_service(recorder);
		if (result < 0)
			break;
	}
	return result;
}

int main(int argc, char **argv)
{
	struct hwt_recorder_options options = { .size = sizeof(options), .write = write_blocks };
	struct hwt_recorder *recorder = NULL;
	int status = 0;

	if (argc < 3) {
		fprintf(stderr, "usage: %s FILE COMMAND [ARGUMENT...]\n", argv[0]);
		return 125;
	}
	options.write_data = fopen(argv[1], "we");
	if (!options.write_data) {
		perror(argv[1]);
		return 125;
	}

	if (hwt_workload_new((const char *const *)argv + 2, NULL, &options.workload) < 0 ||
	    hwt_recorder_open(&options, &recorder) < 0 ||
	    hwt_workload_start(options.workload) < 0 ||
	    serve(recorder, options.workload, &status) < 0 || hwt_recorder_finish(recorder) < 0) {
		fprintf(stderr, "%s\n", hwt_error_message());
		status = 125;
	}

	hwt_recorder_close(recorder);
	hwt_workload_free(options.workload);
	if (fclose(options.write_data)) {
		perror(argv[1]);
		status = 125;
	}
	return status;
}
