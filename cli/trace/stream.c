/* SPDX-License-Identifier: MIT */
#include "trace/stream.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "format/writer.h"
#include "output.h"
#include "trace/merge_index.h"

enum {
	MOST_NOTICES = 20 /* of each kind */
};

static const char default_path[] = ".cfadata";

static void print_notice(void *data, enum hwt_notice kind, const char *message)
{
	struct point_stream *stream = data;

	if (++stream->notices[kind] > MOST_NOTICES)
		return;
	progress_erase(&stream->progress);
	command_say("%s", message);
}

static void print_progress(void *data, uint64_t done, uint64_t total)
{
	struct point_stream *stream = data;

	progress_show(&stream->progress, "reading: %" PRIu64 " of %" PRIu64 " MiB", done >> 20,
		      total >> 20);
}

static int add_paths(struct hwt_merge *merge, const string_vec *paths, char **operands)
{
	int err = 0;

	if (!paths->count && !*operands) {
		err = hwt_merge_add(merge, default_path);
		if (err == -ENOENT)
			error_describe("%s; name a recording or a directory of stat arrays",
				       error_message());
	}
	for (size_t i = 0; !err && i < paths->count; i++)
		err = hwt_merge_add(merge, paths->items[i]);
	for (; !err && *operands; operands++)
		err = hwt_merge_add(merge, strcmp(*operands, "-") ? *operands : "/dev/stdin");
	return err;
}

/* Leaves @time alone if the bound was not given. */
static int resolve_bound(const struct point_stream *stream, const struct stream_bound *bound,
			 bool round_up, uint64_t *time)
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

static void include_time(struct point_stream *stream, uint64_t ns, uint64_t *last)
{
	if (!ns)
		return;
	stream->start = *last ? MIN(stream->start, ns) : ns;
	*last = MAX(*last, ns);
	stream->has_sleeps = true;
}

static int select_times(struct point_stream *stream, const struct stream_settings *settings)
{
	uint64_t from = 0;
	uint64_t to = UINT64_MAX;
	uint64_t last = 0;
	int err;

	/* An empty recording is a valid result, but stat arrays without any point are an error. */
	if (hwt_merge_span(stream->merge, &stream->start, &last) &&
	    hwt_merge_clock(stream->merge) == HWT_CLOCK_TICKS)
		return error_set(ENODATA, "no input: no file has a line of the form 'TSC, value'");
	for (uint32_t i = 0; settings->spans_sleeps && i < hwt_merge_source_count(stream->merge);
	     i++) {
		include_time(stream, merge_sleep(stream->merge, i).first_ns, &last);
		include_time(stream, merge_sleep(stream->merge, i).last_ns, &last);
	}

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
	case HWT_SERIES_REGION:
		return DECODE_REGION;
	case HWT_SERIES_STAT_ARRAY:
		return asked ?: DECODE_MIGRATION;
	default:
		return asked ?: DECODE_RAW;
	}
}

static int choose_decodes(struct point_stream *stream, enum decode asked)
{
	const size_t count = hwt_merge_series_count(stream->merge);

	stream->decodes = arena_alloc(&stream->arena, (count + 1) * sizeof(*stream->decodes));
	if (asked == DECODE_COUNTER)
		stream->sums = arena_alloc(&stream->arena, (count + 1) * sizeof(*stream->sums));
	if (!stream->decodes || (asked == DECODE_COUNTER && !stream->sums))
		return -ENOMEM;
	for (uint32_t i = 0; i < count; i++)
		stream->decodes[i] = decode_of(hwt_merge_series_kind(stream->merge, i), asked);
	return 0;
}

static int open_writer(struct point_stream *stream, const char *command)
{
	struct hwt_writer_options options = stream->settings->output;

	/* EFBIG is reported like any other error. */
	signal(SIGXFSZ, SIG_IGN);
	options.flags |= HWT_WRITER_ATOMIC | HWT_WRITER_STREAM;
	return output_open_writer(&options, command, &(struct hwt_events_options){ 0 },
				  &stream->writer);
}

/* Fails if the output would overwrite one of the inputs. */
static int check_output(struct point_stream *stream)
{
	const struct destination *destination = writer_destination(stream->writer);
	const char *path = text_string(&destination->name);
	struct stat output;
	struct stat input;
	const char *file;

	stream->hides_progress = isatty(destination->fd);
	if (!destination->is_file || stat(path, &output))
		return 0;
	for (size_t i = 0; (file = hwt_merge_file(stream->merge, i)); i++) {
		if (!stat(file, &input) && input.st_dev == output.st_dev &&
		    input.st_ino == output.st_ino)
			return error_set(EINVAL, "%s is one of the inputs; write to another file",
					 path);
	}
	return 0;
}

int stream_open(struct point_stream *stream, const struct stream_settings *settings,
		const char *command, char **operands)
{
	const struct hwt_merge_options options = {
		.size = sizeof(options),
		.tsc_hz = settings->tsc_hz,
		.notice = print_notice,
		.progress = print_progress,
		.data = stream,
	};
	int err;

	*stream = (struct point_stream){ .settings = settings, .counters = IDMAP_OF(int64_t) };
	progress_begin(&stream->progress);
	err = open_writer(stream, command) ?: hwt_merge_new(&options, &stream->merge);
	if (!err)
		err = add_paths(stream->merge, &settings->paths, operands);
	for (size_t i = 0; !err && i < settings->series.names.count; i++)
		err = hwt_merge_select(stream->merge, settings->series.names.items[i]);
	if (!err)
		err = hwt_merge_load(stream->merge);
	progress_erase(&stream->progress);
	for (size_t i = 0; !err && settings->verbose && hwt_merge_file(stream->merge, i); i++)
		command_say("read %s", hwt_merge_file(stream->merge, i));
	if (!err)
		err = select_times(stream, settings) ?: choose_decodes(stream, settings->decode);
	return err ?: check_output(stream) ?: stream_rewind(stream);
}

int stream_rewind(struct point_stream *stream)
{
	const bool needs_earlier = stream->sums || stream->includes_earlier;

	if (stream->sums)
		memset(stream->sums, 0,
		       (hwt_merge_series_count(stream->merge) + 1) * sizeof(*stream->sums));
	idmap_clear(&stream->counters);
	stream->batches = 0;
	return hwt_merge_rewind(stream->merge, needs_earlier ? 0 : stream->from, stream->to);
}

/* All stat arrays add up to one total. Each series of trace points has its own. */
static int add_up(struct point_stream *stream, int count)
{
	for (int i = 0; i < count; i++) {
		const struct hwt_point *point = &stream->points[i];
		const bool is_stat_array = hwt_merge_series_kind(stream->merge, point->series) ==
					   HWT_SERIES_STAT_ARRAY;
		int64_t *sum = &stream->sums[is_stat_array ? 0 : point->series + 1];
		int64_t *last;

		if (stream->decodes[point->series] != DECODE_COUNTER ||
		    (stream->selected_sources && !stream->selected_sources[point->source]))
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
static int drop_earlier(struct point_stream *stream, int count)
{
	int earlier = 0;

	while (earlier < count && stream->points[earlier].time < stream->from)
		earlier++;
	count -= earlier;
	if (earlier) {
		memmove(stream->points, stream->points + earlier,
			(size_t)count * sizeof(*stream->points));
		memmove(stream->totals, stream->totals + earlier,
			(size_t)count * sizeof(*stream->totals));
	}
	return count;
}

int stream_next(struct point_stream *stream)
{
	int count;

	while ((count = hwt_merge_next(stream->merge, stream->points, STREAM_BATCH)) > 0) {
		int err = stream->sums ? add_up(stream, count) : 0;

		if (err)
			return err;
		if (++stream->batches % 64 == 0 && !stream->hides_progress)
			progress_show(
				&stream->progress, "merging: %" PRIu64 " of %" PRIu64 " points",
				stream->batches * STREAM_BATCH, hwt_merge_size(stream->merge));
		if (!stream->includes_earlier)
			count = drop_earlier(stream, count);
		if (count)
			return count;
	}
	progress_erase(&stream->progress);
	return count;
}

static void print_totals(const struct point_stream *stream)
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

int stream_close(struct point_stream *stream, int err)
{
	int status = stream->notices[HWT_NOTICE_DAMAGE] ? STATUS_NO : STATUS_DONE;

	err = hwt_writer_close(stream->writer, err) ?: err;
	progress_erase(&stream->progress);
	if (stream->merge)
		print_totals(stream);
	if (err < 0)
		status = command_fail(STATUS_ERROR);
	hwt_merge_free(stream->merge);
	idmap_free(&stream->counters);
	arena_free(&stream->arena);
	return status;
}
