/* SPDX-License-Identifier: MIT */
#include "input/saved.h"

#include <string.h>

#include "input/saved_file.h"

static int add_frame(struct saved *saved, const struct hwt_frame *part)
{
	struct hwt_frame *frame = &saved->frame;

	if (frame->readings.count + part->readings.count > SAVED_MOST_READINGS)
		return error_set(E2BIG, "the saved results have over %d readings; save fewer",
				 SAVED_MOST_READINGS);
	vec_for_each(reading, &part->readings) {
		if (!reading->elapsed_ns)
			reading->elapsed_ns = part->elapsed.ns;
		if (vec_push(&frame->readings, *reading))
			return -ENOMEM;
	}
	if (part->time_ns > frame->time_ns)
		frame->time_ns = frame->elapsed.ns = part->time_ns;
	if (part->remarks.count &&
	    !strstr(text_string(&saved->remarks), part->remarks.items[0].text)) {
		text_printf(&saved->remarks, "%s%s", saved->remarks.length ? "; " : "",
			    part->remarks.items[0].text);
		remarks_add(&frame->remarks, "regions_incomplete", text_string(&saved->remarks));
	}
	return text_check(&saved->remarks);
}

int saved_read(struct saved *saved, const char *path)
{
	struct saved_file file;
	int result = saved_open(&file, path, &saved->pool);

	while (!result && (result = saved_next(&file)) > SAVED_END)
		result = result == SAVED_FRAME ? add_frame(saved, &file.frame) : 0;
	if (result == -ENODATA && !file.reader.number)
		result = 0;
	saved_close(&file);
	return result;
}

void saved_free(struct saved *saved)
{
	vec_free(&saved->frame.readings);
	text_free(&saved->remarks);
	pool_free(&saved->pool);
	arena_free(&saved->arena);
}
