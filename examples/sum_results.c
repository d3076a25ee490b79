/* SPDX-License-Identifier: MIT */
/* Adds up saved results over time and places, and prints a table: sum_results FILE... */
#include <errno.h>
#include <stdio.h>

#include <hwtally/hwtally.h>

static int add_file(struct hwt_accumulator *accumulator, const char *path)
{
	struct hwt_reader *reader = NULL;
	const struct hwt_frame *frame;
	int result = hwt_reader_open(path, NULL, &reader);

	while (result >= 0 && (result = hwt_reader_next(reader, &frame))) {
		if (result > 0)
			result = hwt_accumulator_add(accumulator, frame, reader);
		/* A line or a frame was left out. The sums that it may belong to become partial. */
		if (result == -EBADMSG || result == -EEXIST) {
			fprintf(stderr, "%s\n", hwt_error_message());
			result = 0;
		}
	}
	if (!result)
		result = hwt_accumulator_add(accumulator, NULL, reader);
	hwt_reader_close(reader);
	return result;
}

static int print_sums(struct hwt_accumulator *accumulator)
{
	struct hwt_writer *writer = NULL;
	const struct hwt_frame *frame;
	int result = hwt_writer_open(NULL, &writer);
	int close_result;

	while (!result && (result = hwt_accumulator_next(accumulator, &frame)) > 0)
		result = hwt_writer_write(writer, frame);
	close_result = hwt_writer_close(writer, result);
	return result ? result : close_result;
}

int main(int argc, char **argv)
{
	/* With no label in `by`, each count is added up over all its CPUs, threads and hosts. */
	const struct hwt_accumulator_options options = { .size = sizeof(options),
							 .flags = HWT_ACCUMULATOR_GROUP };
	struct hwt_accumulator *accumulator = NULL;
	int err = hwt_accumulator_new(&options, &accumulator);

	for (int i = 1; !err && i < argc; i++)
		err = add_file(accumulator, argv[i]);
	if (!err)
		err = print_sums(accumulator);
	if (err)
		fprintf(stderr, "%s\n", hwt_error_message());
	hwt_accumulator_free(accumulator);
	return err ? 1 : 0;
}
