/* SPDX-License-Identifier: MIT */
#include "model/frame.h"

#include <string.h>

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

int hwt_frame_find(const struct hwt_frame *frame, const char *name, int pid,
		   const struct hwt_reading **reading)
{
	bool is_known = false;

	vec_for_each(row, &frame->readings) {
		if (strcmp(row->name, name) != 0)
			continue;
		is_known = true;
		if (pid == -1 || (labels_have(&row->labels, HWT_LABEL_PID) &&
				  row->labels.values[HWT_LABEL_PID].number == pid)) {
			*reading = row;
			return 0;
		}
	}
	if (is_known)
		return error_set(ESRCH, "%s has no reading of process %d", name, pid);
	return error_set(ENOENT, "'%s' is not being counted; add it to the events first", name);
}
