/* SPDX-License-Identifier: MIT */
#include "trace/point_sort.h"

#include <stdbool.h>
#include <string.h>
#include <sys/param.h>

enum {
	SHORT_STRETCH = 16
};

static void sort_by_insertion(struct hwt_point *points, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		const struct hwt_point point = points[i];
		size_t place = i;

		for (; place && points[place - 1].time > point.time; place--)
			points[place] = points[place - 1];
		points[place] = point;
	}
}

/*
 * Joins the sorted stretches on both sides of @middle, from the back. Only where they overlap in
 * time does anything move. The second is never the longer, so it is the one to be set aside.
 */
static void join(struct hwt_point *start, struct hwt_point *middle, struct hwt_point *end,
		 struct hwt_point *scratch)
{
	struct hwt_point *left = middle;
	struct hwt_point *right;

	if (middle[-1].time <= middle->time)
		return;
	while (end[-1].time >= middle[-1].time)
		end--;
	memcpy(scratch, middle, (size_t)(end - middle) * sizeof(*scratch));
	right = scratch + (end - middle);

	while (right > scratch && left > start) {
		const bool left_is_later = left[-1].time > right[-1].time;

		*--end = (left_is_later ? left : right)[-1];
		left -= left_is_later;
		right -= !left_is_later;
	}
	memcpy(start, scratch, (size_t)(right - scratch) * sizeof(*scratch));
}

void point_sort(struct hwt_point *points, size_t count, struct hwt_point *scratch)
{
	for (size_t at = 0; at < count; at += SHORT_STRETCH)
		sort_by_insertion(points + at, MIN(SHORT_STRETCH, count - at));
	for (size_t width = SHORT_STRETCH; width < count; width *= 2) {
		for (size_t at = 0; at + width < count; at += 2 * width)
			join(points + at, points + at + width, points + MIN(at + 2 * width, count),
			     scratch);
	}
}
