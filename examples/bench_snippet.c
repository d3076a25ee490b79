/* SPDX-License-Identifier: MIT */
/*
 * Measures the snippets on the command line, one after the other: bench_snippet 'imul rax, rax'
 *
 * Build: cc bench_snippet.c $(pkg-config --cflags --libs hwtally) -o bench_snippet
 */
#include <stdio.h>
#include <string.h>

#include <hwtally/hwtally.h>

static int measure(struct hwt_bench *bench, const char *code)
{
	const struct hwt_reading *cycles;
	const struct hwt_frame *frame;
	double value;

	if (hwt_bench_set_code(bench, HWT_BENCH_CODE, HWT_BENCH_ASSEMBLY, code, strlen(code)) < 0 ||
	    hwt_bench_run(bench, &frame) < 0 ||
	    hwt_frame_find(frame, "Core cycles", -1, &cycles) < 0 ||
	    hwt_reading_value(cycles, &value) < 0)
		return -1;
	printf("%.2f cycles (%s): %s\n", value, hwt_status_name(hwt_reading_status(cycles)), code);
	return 0;
}

int main(int argc, char **argv)
{
	struct hwt_bench *bench = NULL;
	int err = hwt_bench_new(&bench);

	for (int i = 1; !err && i < argc; i++)
		err = measure(bench, argv[i]);
	if (err)
		fprintf(stderr, "%s\n", hwt_error_message());
	hwt_bench_free(bench);
	return err ? 1 : 0;
}
