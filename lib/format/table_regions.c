/* SPDX-License-Identifier: MIT */
#include "format/table_regions.h"

static bool is_thread(const struct hwt_reading *row)
{
	return labels_have(&row->labels, HWT_LABEL_TID);
}

void region_table_prune(struct hwt_frame *frame)
{
	struct hwt_reading *rows = frame->readings.items;
	const size_t count = frame->readings.count;
	bool is_one_process = true;
	size_t kept = 0;

	for (size_t first = 0, end = 0; first < count; first = end) {
		size_t sums;

		while (end < count && !is_thread(&rows[end]))
			end++;
		sums = end - first;
		while (end < count && is_thread(&rows[end]))
			end++;
		for (size_t i = first; i < (end - first == 2 * sums ? first + sums : end); i++)
			rows[kept++] = rows[i];
	}
	frame->readings.count = kept;

	for (size_t i = 1; i < kept; i++)
		is_one_process &=
			!labels_compare(&rows[0].labels, &rows[i].labels, HWT_BY(HWT_LABEL_PID));
	for (size_t i = 0; is_one_process && i < kept; i++)
		rows[i].labels.present &= ~HWT_BY(HWT_LABEL_PID);
}
