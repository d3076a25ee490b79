/* SPDX-License-Identifier: MIT */
#include "trace/recording_blocks.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum {
	SEARCH_WINDOW = 4096,
	/* Each false marker costs the checksum of a block, so a file that is full of them is left.
	 */
	MOST_FALSE_MARKERS = 256,
};

/* Returns whether the file has that many bytes there, or an error. */
static int read_at(const struct block_reader *reader, void *buffer, size_t size, uint64_t offset)
{
	for (size_t done = 0; done < size;) {
		const ssize_t length = pread(reader->file->fd, (char *)buffer + done, size - done,
					     (off_t)(offset + done));

		if (length < 0 && errno != EINTR)
			return error_from_errno("cannot read %s", reader->file->path);
		if (!length)
			return 0;
		done += length > 0 ? (size_t)length : 0;
	}
	return 1;
}

/* Its writer may be at work: stamps stay as they are until the blocks' end moves. */
static int take_area(struct block_reader *reader, const struct recording_header *header)
{
	const uint64_t start = sizeof(*header);
	struct recorded_area head;
	struct recorded_area after;
	size_t size;
	int result;

	if (header->size < start + sizeof(head))
		return 0;
	result = read_at(reader, &head, sizeof(head), start);
	if (result <= 0 || head.marker != AREA_MARKER)
		return result < 0 ? result : 0;
	size = sizeof(head) + AREA_COUNT(head.state) * sizeof(head.words[0]);
	reader->area = malloc(size);
	if (!reader->area)
		return error_no_memory();
	result = read_at(reader, reader->area, size, start);
	if (result > 0)
		result = read_at(reader, &after, sizeof(after), start);
	if (result < 0)
		return result;

	*reader->area = head;
	if (!result || start + size > header->size || AREA_END(after.state) < header->size) {
		intake_notice(reader->intake, HWT_NOTICE_DAMAGE,
			      "%s: the latest points are cut short or damaged, and were left out",
			      reader->file->path);
		reader->area->state = 0;
		if (!result)
			reader->next = reader->end;
		return 0;
	}
	if (AREA_END(after.state) != AREA_END(head.state))
		reader->area->state = 0;
	reader->next = header->size;
	reader->end = AREA_END(after.state);
	return 0;
}

int block_reader_open(struct block_reader *reader, const struct input_file *file,
		      struct intake *intake)
{
	struct recording_header header;
	int result;

	*reader = (struct block_reader){ .file = file, .intake = intake, .end = file->size };
	result = read_at(reader, &header, sizeof(header), 0);
	if (result < 0)
		return result;
	if (result && header.version > RECORDING_VERSION)
		return error_set(ENOTSUP,
				 "%s is a recording of version %" PRIu32 ", and this hwtally reads "
				 "up to version %d; use a newer one",
				 file->path, header.version, RECORDING_VERSION);
	/* If the size is damaged, the search for the first block starts right after the header. */
	reader->next = result && header.size > sizeof(header) && header.size <= file->size &&
				       !(header.size % BLOCK_ALIGNMENT)
			       ? header.size
			       : sizeof(header);
	reader->payload = malloc(LARGEST_BLOCK + 1);
	if (!reader->payload)
		return error_no_memory();
	return result ? take_area(reader, &header) : 0;
}

/* Returns whether a sound block starts at @offset, or an error. */
static int take_block(struct block_reader *reader, uint64_t offset)
{
	struct block_header *header = &reader->header;
	int result = read_at(reader, header, sizeof(*header), offset);

	if (result <= 0)
		return result;
	if (header->marker != BLOCK_MARKER || header->size > LARGEST_BLOCK ||
	    header->size % BLOCK_ALIGNMENT)
		return 0;
	result = read_at(reader, reader->payload, header->size, offset + sizeof(*header));
	if (result <= 0)
		return result;
	if (recording_checksum(header->type, reader->payload, header->size) != header->checksum)
		return 0;
	((char *)reader->payload)[header->size] = '\0';
	reader->offset = offset;
	reader->next = offset + sizeof(*header) + header->size;
	return 1;
}

/* Bytes may be missing, so the next block need not be aligned. */
static int find_block(struct block_reader *reader, uint64_t from)
{
	static const uint32_t marker = BLOCK_MARKER;
	const uint64_t end = reader->end;
	char window[SEARCH_WINDOW];

	for (int misses = 0;
	     from + sizeof(struct block_header) <= end && misses < MOST_FALSE_MARKERS;) {
		const size_t size = end - from < sizeof(window) ? end - from : sizeof(window);
		int result = read_at(reader, window, size, from);
		const char *at;

		if (result <= 0)
			return result;
		at = memmem(window, size, &marker, sizeof(marker));
		if (!at) {
			from += size - (sizeof(marker) - 1);
			continue;
		}
		from += (size_t)(at - window);
		result = take_block(reader, from++);
		if (result)
			return result;
		misses++;
	}
	return 0;
}

static int next_written_block(struct block_reader *reader)
{
	const uint64_t expected = reader->next;
	int result;

	intake_progress(reader->intake,
			expected < reader->file->size ? expected : reader->file->size);
	if (expected >= reader->end)
		return 0;
	result = take_block(reader, expected);
	if (result)
		return result;

	result = find_block(reader, expected + 1);
	if (result > 0)
		intake_notice(reader->intake, HWT_NOTICE_DAMAGE,
			      "%s: bytes %" PRIu64 " to %" PRIu64 " are damaged, and were left out",
			      reader->file->path, expected, reader->offset - 1);
	else if (!result)
		intake_notice(reader->intake, HWT_NOTICE_DAMAGE,
			      "%s: the block at byte %" PRIu64
			      " is cut short or damaged; all before "
			      "it was read",
			      reader->file->path, expected);
	return result;
}

int block_reader_next(struct block_reader *reader)
{
	struct recorded_area *area = reader->area;
	const int result = next_written_block(reader);

	if (result || !area || !AREA_COUNT(area->state))
		return result;
	reader->header = (struct block_header){
		.type = BLOCK_PACKED_POINTS,
		.size = AREA_COUNT(area->state) * (uint32_t)sizeof(area->words[0]),
	};
	memcpy(reader->payload, area->words, reader->header.size);
	reader->offset = sizeof(struct recording_header);
	reader->next = reader->end;
	area->state = 0;
	return 1;
}

void block_reader_close(struct block_reader *reader)
{
	free(reader->area);
	free(reader->payload);
}
