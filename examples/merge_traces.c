/* SPDX-License-Identifier: MIT */
/*
 * Prints the points of stat arrays and recordings in time order.
 *
 * Build: cc merge_traces.c $(pkg-config --cflags --libs hwtally) -o merge_traces
 * Run:   ./merge_traces .cfadata
 */
#include <inttypes.h>
#include <stdio.h>

#include <hwtally/hwtally.h>

int main(int argc, char **argv)
{
	struct hwt_point points[256];
	struct hwt_merge *merge;
	int result = hwt_merge_new(NULL, &merge);

	for (int i = 1; i < argc && !result; i++)
		result = hwt_merge_add(merge, argv[i]);
	if (!result)
		result = hwt_merge_load(merge);

	while (result >= 0 && (result = hwt_merge_next(merge, points, 256)) > 0) {
		for (const struct hwt_point *point = points; point < points + result; point++)
			printf("%" PRIu64 " %s %s %" PRId64 "\n", point->time,
			       hwt_merge_source_name(merge, point->source),
			       hwt_merge_series_name(merge, point->series), point->value);
	}

	if (result < 0)
		fprintf(stderr, "%s\n", hwt_error_message());
	else if (hwt_merge_damaged(merge))
		fprintf(stderr, "damaged and left out: %" PRIu64 "\n", hwt_merge_damaged(merge));
	hwt_merge_free(merge);
	return result < 0;
}
