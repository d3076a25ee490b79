/* SPDX-License-Identifier: MIT */
#include "frame/join.h"

static void add_sensor(struct join *join, const struct hwt_frame *sensors,
		       const struct hwt_reading *reading)
{
	struct hwt_frame *frame = &join->frame;
	struct hwt_reading *copy = &frame->readings.items[frame->readings.count++];

	*copy = *reading;
	copy->index += join->first_index;
	/* The two were not read at the same instant, and a rate needs its own span. */
	if (!copy->elapsed_ns && sensors->elapsed.ns != frame->elapsed.ns)
		copy->elapsed_ns = sensors->elapsed.ns;
	labels_set_text(&copy->labels, HWT_LABEL_HOST, join->host);
}

int join_frames(struct join *join, const struct hwt_frame *counts, const struct hwt_frame *sensors,
		const struct hwt_frame **joined)
{
	const size_t count = counts ? counts->readings.count : 0;
	struct hwt_frame empty = counts ? *counts : *sensors;
	struct hwt_frame *frame = &join->frame;

	if (vec_reserve(&frame->readings, count + sensors->readings.count))
		return -ENOMEM;
	empty.readings = frame->readings;
	empty.readings.count = 0;
	remarks_add_all(&empty.remarks, &sensors->remarks);
	remarks_add_all(&empty.remarks, &join->remarks);
	*frame = empty;

	for (size_t i = 0; i < count; i++)
		frame->readings.items[frame->readings.count++] = counts->readings.items[i];
	vec_for_each(reading, &sensors->readings)
		add_sensor(join, sensors, reading);
	*joined = frame;
	return 0;
}

void join_free(struct join *join)
{
	vec_free(&join->frame.readings);
}
