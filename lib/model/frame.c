/* SPDX-License-Identifier: MIT */
#include "model/frame.h"

size_t hwt_frame_size(const struct hwt_frame *frame)
{
	return frame->readings.count;
}

const struct hwt_reading *hwt_frame_reading(const struct hwt_frame *frame, size_t position)
{
	return position < frame->readings.count ? &frame->readings.items[position] : NULL;
}

uint64_t hwt_frame_time_ns(const struct hwt_frame *frame)
{
	return frame->time_ns;
}

uint64_t hwt_frame_elapsed_ns(const struct hwt_frame *frame)
{
	return frame->elapsed.ns;
}
