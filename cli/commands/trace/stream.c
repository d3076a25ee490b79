/* SPDX-License-Identifier: MIT */
#include "commands/trace/stream.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "command.h"

enum {
	MOST_NOTICES = 20 /* of each kind */
};

static const char default_path[] = ".cfadata";

static void tell_notice(void *data, enum hwt_notice kind, const char *message)
{
	struct stream *stream = data;

	if (++stream->notices[kind] > MOST_NOTICES)
		return;
	progress_erase(&stream->progress);
	command_say("%s", message);
}

static void tell_progress(void *data, uint64_t done, uint64_t total)
{
	struct stream *stream = data;

	progress_show(&stream->progress, "reading: %" PRIu64 " of %" PRIu64 " MiB", done >> 20,
		      total >> 20);
}

static int add_paths(struct hwt_merge *merge, const string_vec *paths, char **operands)
{
	int err = 0;

	if (!paths->count && !*operands) {
		err = hwt_merge_add(merge, default_path);
		if (err == -ENOENT)
			error_describe("%s; name a recording or a folder of stat arrays",
				       error_message());
	}
	for (size_t i = 0; !err && i < paths->count; i++)
		err = hwt_merge_add(merge, paths->items[i]);
	for (; !err && *operands; operands++)
		err = hwt_merge_add(merge, strcmp(*operands, "-") ? *operands : "/dev/stdin");
	return err;
}

static int select_series(struct hwt_merge *merge, const char *list)
{
	struct text name = { 0 };
	int err;

	do {
		text_truncate(&name, 0);
		text_add_bytes(&name, list, strcspn(list, ","));
		list += name.length;
		err = text_check(&name) ?: hwt_merge_select(merge, text_string(&name));
	} while (!err && *list++);
	text_free(&name);
	return err;
}

/* Leaves @time alone if the bound was not given. */
static int resolve_bound(const struct stream *stream, const struct time_bound *bound, bool round_up,
			 uint64_t *time)
{
	const uint64_t hz = hwt_merge_clock_hz(stream->merge);
	unsigned __int128 ticks = (unsigned __int128)bound->value * hz;

	if (!bound->given)
		return 0;
	if (bound->from_start && !hz)
		return error_set(EINVAL, "this trace counts in ticks of unknown rate; give --from "
					 "and --to as timestamps, or add --tsc-hz");
	ticks = stream->start + (ticks + (round_up ? NS_PER_SECOND - 1 : 0)) / NS_PER_SECOND;
	*time = bound->from_start ? (uint64_t)MIN(ticks, UINT64_MAX) : bound->value;
	return 0;
}

static int select_times(struct stream *stream, const struct stream_settings *settings)
{
	uint64_t from = 0;
	uint64_t to = UINT64_MAX;
	uint64_t last = 0;
	int err;

	/* A recording of nothing is a result, but stat arrays without a line are no input. */
	if (hwt_merge_span(stream->merge, &stream->start, &last) &&
	    hwt_merge_clock(stream->merge) == HWT_CLOCK_TICKS)
		return error_set(ENODATA, "no input: no file has a line of the form 'TSC, value'");

	err = resolve_bound(stream, &settings->from, true, &from)
		      ?: resolve_bound(stream, &settings->to, false, &to);
	if (err)
		return err;
	if (from > to)
		return error_set(EINVAL, "--from is after --to; swap them");
	stream->from = MAX(from, stream->start);
	stream->to = MIN(to, last);
	if (stream->from > stream->to)
		command_say("--from and --to select nothing: the timestamps go from %" PRIu64
			    " to %" PRIu64,
			    stream->start, last);
	return 0;
}

static enum decode decode_of(int kind, enum decode asked)
{
	switch (kind) {
	case HWT_SERIES_MIGRATION:
		return DECODE_MIGRATION;
	case HWT_SERIES_SWITCH_IN:
	case HWT_SERIES_SWITCH_OUT:
		return DECODE_SWITCH;
	case HWT_SERIES_STAT_ARRAY:
		return asked ?: DECODE_MIGRATION;
	default:
		return asked ?: DECODE_RAW;
	}
}

static int choose_decodes(struct stream *stream, enum decode asked)
{
	const size_t count = hwt_merge_series_count(stream->merge);

	stream->decodes = calloc(count + 1, sizeof(*stream->decodes));
	if (asked == DECODE_COUNTER)
		stream->sums = calloc(count + 1, sizeof(*stream->sums));
	if (!stream->decodes || (asked == DECODE_COUNTER && !stream->sums))
		return error_no_memory();
	for (uint32_t i = 0; i < count; i++)
		stream->decodes[i] = decode_of(hwt_merge_series_kind(stream->merge, i), asked);
	return 0;
}

int stream_open(struct stream *stream, const struct stream_settings *settings, char **operands)
{
	const struct hwt_merge_options options = {
		.size = sizeof(options),
		.tsc_hz = settings->tsc_hz,
		.notice = tell_notice,
		.progress = tell_progress,
		.data = stream,
	};
	int err;

	*stream = (struct stream){ .counters = IDMAP_OF(int64_t) };
	progress_begin(&stream->progress);
	err = hwt_merge_new(&options, &stream->merge);
	if (!err)
		err = add_paths(stream->merge, &settings->paths, operands);
	for (size_t i = 0; !err && i < settings->series.count; i++)
		err = select_series(stream->merge, settings->series.items[i]);
	if (!err)
		err = hwt_merge_load(stream->merge);
	progress_erase(&stream->progress);
	for (size_t i = 0; !err && settings->verbose && hwt_merge_file(stream->merge, i); i++)
		command_say("read %s", hwt_merge_file(stream->merge, i));
	if (!err)
		err = select_times(stream, settings);
	if (!err)
		err = choose_decodes(stream, settings->decode);
	return err ?: stream_rewind(stream);
}

int stream_check_output(const struct stream *stream, const char *path)
{
	struct stat output;
	struct stat input;
	const char *file;

	if (stat(path, &output))
		return 0;
	for (size_t i = 0; (file = hwt_merge_file(stream->merge, i)); i++) {
		if (!stat(file, &input) && input.st_dev == output.st_dev &&
		    input.st_ino == output.st_ino)
			return error_set(EINVAL, "%s is one of the inputs; write to another file",
					 path);
	}
	return 0;
}

int stream_rewind(struct stream *stream)
{
	const bool needs_past = stream->sums || stream->gives_past;

	if (stream->sums)
		memset(stream->sums, 0,
		       (hwt_merge_series_count(stream->merge) + 1) * sizeof(*stream->sums));
	idmap_clear(&stream->counters);
	stream->taken = 0;
	return hwt_merge_rewind(stream->merge, needs_past ? 0 : stream->from, stream->to);
}

/* All stat arrays add up to one total. Each series of trace points has its own. */
static int add_up(struct stream *stream, int count)
{
	for (int i = 0; i < count; i++) {
		const struct hwt_point *point = &stream->points[i];
		const bool is_stat_array = hwt_merge_series_kind(stream->merge, point->series) ==
					   HWT_SERIES_STAT_ARRAY;
		int64_t *sum = &stream->sums[is_stat_array ? 0 : point->series + 1];
		int64_t *last;

		if (stream->decodes[point->series] != DECODE_COUNTER)
			continue;
		last = idmap_add(&stream->counters, (int64_t)point->source << 32 | point->series);
		if (!last)
			return error_no_memory();
		if (__builtin_add_overflow((__int128)point->value - *last, *sum, sum))
			return error_set(ERANGE,
					 "the counters' total at %" PRIu64
					 " does not fit in 64 bits; "
					 "if these are no counters, choose another --decode",
					 point->time);
		*last = point->value;
		stream->totals[i] = *sum;
	}
	return 0;
}

/* Returns how many are left. */
static int drop_past(struct stream *stream, int count)
{
	int past = 0;

	while (past < count && stream->points[past].time < stream->from)
		past++;
	count -= past;
	if (past) {
		memmove(stream->points, stream->points + past,
			(size_t)count * sizeof(*stream->points));
		memmove(stream->totals, stream->totals + past,
			(size_t)count * sizeof(*stream->totals));
	}
	return count;
}

int stream_next(struct stream *stream)
{
	int count;

	while ((count = hwt_merge_next(stream->merge, stream->points, STREAM_BATCH)) > 0) {
		int err = stream->sums ? add_up(stream, count) : 0;

		if (err)
			return err;
		if (++stream->taken % 64 == 0 && !stream->hides_progress)
			progress_show(&stream->progress,
				      "merging: %" PRIu64 " of %" PRIu64 " points",
				      stream->taken * STREAM_BATCH, hwt_merge_size(stream->merge));
		if (!stream->gives_past)
			count = drop_past(stream, count);
		if (count)
			return count;
	}
	progress_erase(&stream->progress);
	return count;
}

static void tell_totals(const struct stream *stream)
{
	const uint64_t notes = stream->notices[HWT_NOTICE_NOTE];
	const uint64_t damaged = stream->notices[HWT_NOTICE_DAMAGE];
	const uint64_t lost = hwt_merge_lost(stream->merge);
	const bool only_lines = hwt_merge_clock(stream->merge) == HWT_CLOCK_TICKS;

	if (notes > MOST_NOTICES)
		command_say("%" PRIu64 " notes in all; the first %d are shown", notes,
			    MOST_NOTICES);
	if (lost)
		command_say("warning: %" PRIu64 " %s lost while the trace was recorded", lost,
			    lost == 1 ? "record was" : "records were");
	if (damaged)
		command_say("%" PRIu64 " damaged %s left out%s", damaged,
			    damaged == 1 ? (only_lines ? "line was" : "line or block was")
					 : (only_lines ? "lines were" : "lines or blocks were"),
			    damaged > MOST_NOTICES ? "; only the first are shown" : "");
}

int stream_close(struct stream *stream, int err)
{
	int status = stream->notices[HWT_NOTICE_DAMAGE] ? STATUS_NO : STATUS_DONE;

	progress_erase(&stream->progress);
	if (stream->merge)
		tell_totals(stream);
	if (err < 0)
		status = command_fail(STATUS_ERROR);
	hwt_merge_free(stream->merge);
	idmap_free(&stream->counters);
	free(stream->decodes);
	free(stream->sums);
	return status;
}
