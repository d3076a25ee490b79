/* SPDX-License-Identifier: MIT */
/*
 * Decides which of two functions is faster, and prints the table of `hwtally compare`.
 *
 * Build: cc compare_sorts.c $(pkg-config --cflags --libs hwtally) -o compare_sorts
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <hwtally/hwtally.h>

enum {
	COUNT = 5000
};

static int numbers[COUNT];

static int order(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static void library_sort(void)
{
	qsort(numbers, COUNT, sizeof(*numbers), order);
}

static void insertion_sort(void)
{
	for (int i = 1; i < COUNT; i++) {
		const int number = numbers[i];
		int place = i;

		for (; place && numbers[place - 1] > number; place--)
			numbers[place] = numbers[place - 1];
		numbers[place] = number;
	}
}

static double cpu_ns(void (*sort)(void))
{
	struct timespec start;
	struct timespec end;

	for (int i = 0; i < COUNT; i++)
		numbers[i] = COUNT - i;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
	sort();
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &end);
	return 1e9 * (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec);
}

int main(void)
{
	void (*const sorts[])(void) = { library_sort, insertion_sort };
	const struct hwt_comparison_options options = {
		.size = sizeof(options),
		.count = 2,
		.names = (const char *[]){ "qsort", "insertion sort" },
		.value_count = 1,
		.value_names = (const char *[]){ "CPU time" },
		.value_units = (const char *[]){ "ns" },
	};
	struct hwt_comparison_step step = { .size = sizeof(step) };
	struct hwt_comparison *comparison = NULL;
	struct hwt_writer *writer = NULL;
	int err = hwt_comparison_new(&options, &comparison);

	/* The library chooses the order of the runs, and says when there have been enough. */
	while (!err && (err = hwt_comparison_next(comparison, &step)) > 0) {
		const double value = cpu_ns(sorts[step.contender]);

		err = hwt_comparison_add(comparison, NULL, &value);
	}
	if (err || hwt_comparison_finish(comparison, NULL) < 0 ||
	    hwt_writer_open(NULL, &writer) < 0 ||
	    hwt_comparison_write(comparison, HWT_COMPARISON_RESULT, writer) < 0) {
		fprintf(stderr, "%s\n", hwt_error_message());
		err = 1;
	}
	hwt_writer_close(writer, err);
	hwt_comparison_free(comparison);
	return err;
}
