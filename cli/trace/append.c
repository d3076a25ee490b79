/* SPDX-License-Identifier: MIT */
#include "trace/append.h"

#include "output.h"
#include "trace/recording.h"

/* Above the numbers that the recorder gives to its own sources and series. */
#define FIRST_NUMBER (UINT32_C(1) << 31)

static void print_notice(void *data UNUSED, enum hwt_notice kind UNUSED, const char *message)
{
	command_say("%s", message);
}

/* A thread has no name here, so that it keeps the last one that the recorder saw. */
static void add_names(struct text *out, const struct hwt_merge *merge)
{
	for (uint32_t i = 0; i < hwt_merge_source_count(merge); i++) {
		const struct recorded_thread thread = { FIRST_NUMBER + i,
							hwt_merge_source_pid(merge, i),
							hwt_merge_source_tid(merge, i), -1, "" };

		recording_add_block(out, BLOCK_THREADS, &thread, sizeof(thread));
	}
	for (uint32_t i = 0; i < hwt_merge_series_count(merge); i++)
		recording_add_series(out, FIRST_NUMBER + i,
				     hwt_merge_series_kind(merge, i) == HWT_SERIES_REGION
					     ? RECORDED_REGION
					     : RECORDED_VALUE,
				     hwt_merge_series_name(merge, i));
}

static int write_blocks(struct hwt_writer *writer, struct hwt_merge *merge)
{
	const struct recorded_loss loss = { .records = hwt_merge_lost(merge) };
	struct recorded_point entries[STREAM_BATCH];
	struct hwt_point points[STREAM_BATCH];
	struct text out = { 0 };
	int result;

	add_names(&out, merge);
	recording_add_entries(&out, BLOCK_LOSS, &loss, loss.records > 0, sizeof(loss));
	while (!(result = text_check(&out)) &&
	       !(result = output_write_bytes(writer, text_string(&out), out.length)) &&
	       (result = hwt_merge_next(merge, points, STREAM_BATCH)) > 0) {
		for (int i = 0; i < result; i++)
			entries[i] = (struct recorded_point){ points[i].time,
							      FIRST_NUMBER + points[i].source,
							      FIRST_NUMBER + points[i].series,
							      points[i].value };
		text_truncate(&out, 0);
		recording_add_block(&out, BLOCK_POINTS, entries, (size_t)result * sizeof(*entries));
	}
	text_free(&out);
	return result;
}

int append_trace(struct hwt_writer *writer, const char *directory, uint64_t *count,
		 bool *has_losses)
{
	const struct hwt_merge_options options = { .size = sizeof(options),
						   .notice = print_notice };
	struct hwt_merge *merge;
	int err = hwt_merge_new(&options, &merge) ?: hwt_merge_add(merge, directory);

	if (!err && hwt_merge_file(merge, 0)) {
		err = hwt_merge_load(merge) ?: write_blocks(writer, merge);
		*count += hwt_merge_size(merge);
		*has_losses = hwt_merge_lost(merge) || hwt_merge_damaged(merge);
	}
	hwt_merge_free(merge);
	return err;
}
