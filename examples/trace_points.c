/* SPDX-License-Identifier: MIT */
/*
 * Follows a value over time.
 *
 * Build: cc trace_points.c $(pkg-config --cflags --libs hwtally) -o trace_points
 * Run:   HWTALLY_TRACE=trace ./trace_points && hwtally trace report trace
 */
#include <stdio.h>

#include <hwtally/hwtally.h>

int main(void)
{
	int steps = 0;

	for (int64_t height = 27; height != 1; steps++) {
		height = height % 2 ? 3 * height + 1 : height / 2;
		hwt_trace_value("height", height);
	}
	printf("%d steps\n", steps);
	return 0;
}
