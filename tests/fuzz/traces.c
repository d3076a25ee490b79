/* SPDX-License-Identifier: MIT */
/* Stat arrays, recordings and the files of trace points, each through a whole merge. */
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "kernel/perf.h"
#include "trace/recording.h"
#include "trace/stat_line.h"

/* The file with the checksum also writes recordings. The calls of perf events are not linked. */
uint64_t perf_now_ns(void)
{
	abort();
}

static void take_notice(void *data UNUSED, enum hwt_notice kind UNUSED, const char *message)
{
	CHECK(*message && !strchr(message, '\n'));
}

static void check_points(struct hwt_merge *merge)
{
	struct hwt_point points[64];
	uint64_t total = 0;
	uint64_t time = 0;
	int count;

	while ((count = hwt_merge_next(merge, points, ARRAY_SIZE(points))) > 0) {
		for (const struct hwt_point *point = points; point < points + count; point++) {
			CHECK(point->time >= time);
			CHECK(hwt_merge_source_kind(merge, point->source) >= 0);
			CHECK(hwt_merge_series_kind(merge, point->series) >= 0);
			touch(hwt_merge_source_name(merge, point->source));
			touch(hwt_merge_series_name(merge, point->series));
			time = point->time;
			total++;
		}
	}
	CHECK(!count && total == hwt_merge_size(merge));
}

static void merge_file(const char *path)
{
	const struct hwt_merge_options options = { .size = sizeof(options), .notice = take_notice };
	struct hwt_merge *merge;

	CHECK(!hwt_merge_new(&options, &merge));
	if (accepted(hwt_merge_add(merge, path)) && accepted(hwt_merge_load(merge)))
		check_points(merge);
	hwt_merge_free(merge);
}

/* A line that the fast parsers take must mean the same to the careful one. */
static void compare_parsers(char *line, size_t length)
{
	struct hwt_point fast;
	struct hwt_point portable;
	struct hwt_point careful;
	const char *after_fast = line;
	const char *after_portable = line;
	const size_t count = stat_scan(&after_fast, &fast, 1);
	const char *cause;

	CHECK(stat_scan_portable(&after_portable, &portable, 1) == count);
	CHECK(after_fast == after_portable && after_fast == (count ? line + length + 1 : line));
	if (!count)
		return;
	length -= line[length - 1] == '\r';
	line[length] = '\0';
	CHECK(stat_line_parse(line, length, &careful, &cause) == STAT_LINE_POINT);
	CHECK(fast.time == careful.time && fast.value == careful.value);
	CHECK(portable.time == careful.time && portable.value == careful.value);
}

void fuzz_stat_arrays(const struct input *input)
{
	char *padded = calloc(1, input->size + 1 + 2 * STAT_SCAN_MARGIN);
	char *line;
	char *end;

	CHECK(padded);
	line = memcpy(padded + STAT_SCAN_MARGIN, input->bytes, input->size);
	for (end = line + input->size; line < end;) {
		char *line_end = memchr(line, '\n', (size_t)(end - line)) ?: end;

		compare_parsers(line, (size_t)(line_end - line));
		line = line_end + 1;
	}
	free(padded);
	merge_file(write_file("Cluster0x1.data", input->bytes, input->size));
}

/* A checksum of 0 is left, so that damage is tried too. */
static void fix_checksums(char *bytes, size_t size)
{
	struct block_header header;

	for (size_t at = 0; at + sizeof(header) <= size; at += BLOCK_ALIGNMENT) {
		memcpy(&header, bytes + at, sizeof(header));
		if (header.marker != BLOCK_MARKER || !header.checksum ||
		    header.size % BLOCK_ALIGNMENT || header.size > size - at - sizeof(header))
			continue;
		header.checksum =
			recording_checksum(header.type, bytes + at + sizeof(header), header.size);
		memcpy(bytes + at, &header, sizeof(header));
		at += header.size;
	}
}

void fuzz_recordings(const struct input *input)
{
	char *bytes = copy_input(input);

	fix_checksums(bytes, input->size);
	merge_file(write_file("trace.hwt", bytes, input->size));
	free(bytes);
}
