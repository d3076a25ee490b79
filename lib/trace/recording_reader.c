/* SPDX-License-Identifier: MIT */
/* Reads a recording into a merge. Damage costs only the blocks that it touches. */
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/cpuset.h"
#include "base/number.h"
#include "trace/merge_index.h"
#include "trace/recording.h"

enum {
	SEARCH_WINDOW = 4096,
	/* Each false marker costs a block's checksum, so the search gives up after this many. */
	MOST_FALSE_MARKERS = 256,
	BATCH = 512,
};

/* What one of the file's sources or series is in the merge. */
struct merge_id {
	uint32_t number;
	bool has_first_switch; /* a thread was given its first switch-in */
};

struct recording_reader {
	const struct input_file *file;
	struct merge_index *index;
	uint64_t next; /* the offset at which a block is expected */
	uint64_t end; /* of the blocks */
	struct recorded_area *area; /* a copy, or NULL. Its points come as the last block */

	/* The current block */
	uint64_t offset;
	struct block_header header;
	void *payload; /* with a NUL after it */

	struct idmap sources; /* of struct merge_id */
	struct idmap series;
	uint32_t switch_in; /* the merge's series */
	uint64_t start_ns;
	uint64_t unix_ns; /* of the start */
	uint64_t latest_ns; /* of a packed point */
	const char *host; /* in the index's arena, or NULL */
	int rank;
	bool is_of_other_host;
	bool has_switches;
	bool has_gap;
	bool has_end_block;
};

/* Returns whether the file has that many bytes there, or an error. */
static int read_at(const struct recording_reader *reader, void *buffer, size_t size,
		   uint64_t offset)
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

/* The program may still be writing. The area's points are valid unless the blocks' end moves. */
static int read_area(struct recording_reader *reader, const struct recording_header *header)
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
		merge_index_notice(
			reader->index, HWT_NOTICE_DAMAGE,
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

static int read_header(struct recording_reader *reader)
{
	const struct input_file *file = reader->file;
	struct recording_header header;
	int result = read_at(reader, &header, sizeof(header), 0);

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
	return result ? read_area(reader, &header) : 0;
}

/* Returns whether an intact block starts at @offset, or an error. */
static int read_block(struct recording_reader *reader, uint64_t offset)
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
static int find_block(struct recording_reader *reader, uint64_t from)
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
		result = read_block(reader, from++);
		if (result)
			return result;
		misses++;
	}
	return 0;
}

static int next_written_block(struct recording_reader *reader)
{
	const uint64_t expected = reader->next;
	int result = merge_index_progress(
		reader->index, expected < reader->file->size ? expected : reader->file->size);

	if (result || expected >= reader->end)
		return result;
	result = read_block(reader, expected);
	if (result)
		return result;

	result = find_block(reader, expected + 1);
	if (result > 0)
		merge_index_notice(reader->index, HWT_NOTICE_DAMAGE,
				   "%s: bytes %" PRIu64 " to %" PRIu64
				   " are damaged, and were left out",
				   reader->file->path, expected, reader->offset - 1);
	else if (!result)
		merge_index_notice(reader->index, HWT_NOTICE_DAMAGE,
				   "%s: the block at byte %" PRIu64
				   " is cut short or damaged; all before "
				   "it was read",
				   reader->file->path, expected);
	return result;
}

/* Returns 1 for a block, 0 at the end, or an error. */
static int next_block(struct recording_reader *reader)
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

#define for_each_entry(type, entry, reader)                           \
	for (const type *(entry) = (reader)->payload;                 \
	     (const char *)((entry) + 1) <=                           \
	     (const char *)(reader)->payload + (reader)->header.size; \
	     (entry)++)

static int read_about(struct recording_reader *reader)
{
	const char *key = reader->payload;
	const char *end = key + reader->header.size;
	const char *host = NULL;
	struct merge_index *index = reader->index;
	int rank = -1;

	for (const char *value, *next;
	     (value = memchr(key, 0, (size_t)(end - key))) && ++value < end &&
	     (next = memchr(value, 0, (size_t)(end - value)));
	     key = next + 1) {
		if (!strcmp(key, "host"))
			host = value;
		/* PERF_RECORD_MISC_SWITCH_OUT_PREEMPT came with Linux 4.17. */
		if (!strcmp(key, "kernel") && *value && strverscmp(value, "4.17") < 0)
			index->lacks_preemptions = true;
		if (!strcmp(key, "rank") && number_parse_int(value, 0, INT_MAX, &rank))
			rank = -1;
	}
	reader->rank = rank;
	reader->host = host ? arena_strdup(&index->arena, host) : NULL;
	index->first_host = index->first_host ?: reader->host;
	reader->is_of_other_host = reader->host && strcmp(index->first_host, reader->host) != 0;
	index->spans_hosts |= reader->is_of_other_host;
	return host && !reader->host ? -ENOMEM : 0;
}

/* Each host's CLOCK_MONOTONIC counts from its own boot, so hosts are aligned by the wall clock. */
static uint64_t shifted(const struct recording_reader *reader, uint64_t ns)
{
	const struct merge_index *index = reader->index;
	uint64_t shift;

	if (!reader->is_of_other_host || !reader->start_ns)
		return ns;
	shift = (reader->unix_ns - reader->start_ns) - (index->anchor_unix_ns - index->anchor_time);
	return (int64_t)shift < 0 && ns + shift > ns ? 0 : ns + shift;
}

/* The first anchor of a file is its start, and that of the first file is the merge's. */
static int read_anchor(struct recording_reader *reader)
{
	struct merge_index *index = reader->index;

	for_each_entry(struct recorded_anchor, anchor, reader) {
		if (!index->has_anchor) {
			index->has_anchor = true;
			index->anchor_time = anchor->ns;
			index->anchor_unix_ns = anchor->unix_ns;
		}
		if (!reader->start_ns) {
			reader->start_ns = anchor->ns;
			reader->unix_ns = anchor->unix_ns;
		}
	}
	return 0;
}

/* The first file that has a CPU decides its place. */
static int read_cpus(struct recording_reader *reader)
{
	struct merge_index *index = reader->index;

	for_each_entry(struct recorded_cpu, cpu, reader) {
		struct cpu_place *place;

		if (cpu->cpu < 0 || cpu->cpu > CPUSET_HIGHEST_CPU ||
		    idmap_find(&index->cpus, cpu->cpu))
			continue;
		place = idmap_add(&index->cpus, cpu->cpu);
		if (!place)
			return error_no_memory();
		*place = (struct cpu_place){ cpu->core, cpu->die, cpu->package, cpu->node };
		index->cpu_count = MAX(index->cpu_count, (size_t)cpu->cpu + 1);
	}
	return 0;
}

static int read_thread(struct recording_reader *reader, const struct recorded_thread *thread)
{
	struct merge_id *source = idmap_add(&reader->sources, thread->source);
	char comm[sizeof(thread->comm) + 1] = { 0 };
	const struct merge_source entry = { .name = comm,
					    .pid = thread->pid,
					    .tid = thread->tid,
					    .host = reader->host,
					    .rank = reader->rank };
	struct thread_sleep *sleep;
	int err;

	if (!source)
		return error_no_memory();
	memcpy(comm, thread->comm, sizeof(thread->comm));
	err = merge_index_add_thread(reader->index, &entry, &source->number);
	if (err || !reader->has_switches || !reader->start_ns)
		return err;
	sleep = &reader->index->sources.items[source->number].sleep;
	sleep->has_gaps |= sleep->recording_ns && sleep->recording_ns != reader->start_ns;
	sleep->recording_ns = reader->start_ns;
	if (thread->first_cpu < 0 || source->has_first_switch)
		return 0;
	source->has_first_switch = true;
	return merge_index_add_points(reader->index,
				      &(struct hwt_point){ shifted(reader, reader->start_ns),
							   thread->first_cpu, source->number,
							   reader->switch_in },
				      1);
}

static int read_threads(struct recording_reader *reader)
{
	int err = 0;

	for_each_entry(struct recorded_thread, thread, reader) {
		if (!err && thread->pid >= 0 && thread->tid >= 0)
			err = read_thread(reader, thread);
	}
	return err;
}

static int read_series(struct recording_reader *reader)
{
	static const enum hwt_series_kind kinds[] = {
		[RECORDED_VALUE] = HWT_SERIES_VALUE,
		[RECORDED_SWITCH_IN] = HWT_SERIES_SWITCH_IN,
		[RECORDED_SWITCH_OUT] = HWT_SERIES_SWITCH_OUT,
		[RECORDED_MIGRATION] = HWT_SERIES_MIGRATION,
		[RECORDED_REGION] = HWT_SERIES_REGION,
	};
	const struct recorded_series *entry = reader->payload;
	struct merge_id *series;
	int err;

	if (reader->header.size <= sizeof(*entry))
		return 0;
	series = idmap_add(&reader->series, entry->series);
	if (!series)
		return error_no_memory();
	err = merge_index_add_series(reader->index,
				     entry->kind < ARRAY_SIZE(kinds) ? kinds[entry->kind]
								     : HWT_SERIES_VALUE,
				     entry->name, &series->number);
	if (entry->kind == RECORDED_SWITCH_IN) {
		reader->switch_in = series->number;
		reader->has_switches = true;
	}
	return err;
}

/* The points of one block, on their way to the merge. */
struct point_batch {
	struct hwt_point points[BATCH];
	size_t count;
	size_t orphans;
	int err;
};

static void add_point(struct recording_reader *reader, struct point_batch *batch,
		      const struct merge_id *source, uint32_t series_in_file, uint64_t ns,
		      int64_t value)
{
	const struct merge_id *series = idmap_find(&reader->series, series_in_file);

	if (source && series)
		batch->points[batch->count++] =
			(struct hwt_point){ shifted(reader, ns), value, source->number,
					    series->number };
	else
		batch->orphans++;
	if (batch->count == BATCH) {
		if (!batch->err)
			batch->err = merge_index_add_points(reader->index, batch->points, BATCH);
		batch->count = 0;
	}
}

static int end_batch(struct recording_reader *reader, struct point_batch *batch)
{
	if (batch->orphans)
		merge_index_notice(reader->index, HWT_NOTICE_DAMAGE,
				   "%s: %zu points at byte %" PRIu64
				   " were left out, as the block that "
				   "names their thread or series is missing",
				   reader->file->path, batch->orphans, reader->offset);
	return batch->err ? batch->err
			  : merge_index_add_points(reader->index, batch->points, batch->count);
}

static int read_points(struct recording_reader *reader)
{
	struct point_batch batch = { 0 };

	for_each_entry(struct recorded_point, point, reader)
		add_point(reader, &batch, idmap_find(&reader->sources, point->source),
			  point->series, point->ns, point->value);
	return end_batch(reader, &batch);
}

/* The source and the clock of the packed points after an anchor. */
struct anchor_clock {
	const struct merge_id *source;
	double ns_per_tick;
	uint64_t ns;
};

static struct anchor_clock clock_of(struct recording_reader *reader,
				    const union packed_point anchor[2])
{
	const double rate = anchor->ns_per_tick;

	if (rate >= 0 && rate <= (double)NS_PER_SECOND)
		return (struct anchor_clock){ idmap_find(&reader->sources,
							 anchor->head & PACKED_LOW_MASK),
					      rate, anchor[1].ns };
	return (struct anchor_clock){ 0 };
}

static int read_packed_points(struct recording_reader *reader)
{
	const union packed_point *packed = reader->payload;
	const union packed_point *end = packed + reader->header.size / sizeof(*packed);
	struct anchor_clock clock = { 0 };
	struct point_batch batch = { 0 };

	for (; packed < end; packed++) {
		const uint32_t code = packed->head >> PACKED_LOW_BITS;
		const uint32_t ticks = packed->head & PACKED_LOW_MASK;
		uint64_t ns;

		if (code >= PACKED_WIDE && packed + 1 == end)
			break;
		if (code == PACKED_ANCHOR) {
			clock = clock_of(reader, packed++);
			continue;
		}
		/* Anchors are a few ns off, which must not reorder the points. */
		ns = clock.ns + (uint64_t)(int64_t)(ticks * clock.ns_per_tick);
		if (ns < reader->latest_ns)
			ns = reader->latest_ns;
		reader->latest_ns = ns;
		if (code == PACKED_WIDE)
			add_point(reader, &batch, clock.source, packed->series, ns,
				  packed[1].wide_value);
		else
			add_point(reader, &batch, clock.source, code, ns, packed->value);
		packed += code == PACKED_WIDE;
	}
	return end_batch(reader, &batch);
}

static void add_lost(struct merge_index *index, uint64_t records)
{
	if (__builtin_add_overflow(index->lost, records, &index->lost))
		index->lost = UINT64_MAX;
}

static void read_drops(struct recording_reader *reader, const struct recorded_area *area)
{
	if (!area->dropped)
		return;
	add_lost(reader->index, area->dropped);
	merge_index_notice(reader->index, HWT_NOTICE_NOTE,
			   "%s: the program dropped %" PRIu64 " trace point%s: %s",
			   reader->file->path, area->dropped, area->dropped == 1 ? "" : "s",
			   recording_explain_drop(area->cause));
}

static int read_losses(struct recording_reader *reader)
{
	for_each_entry(struct recorded_loss, loss, reader) {
		add_lost(reader->index, loss->records);
		/* 0 means that a ring was full. The count follows if PERF_RECORD_LOST came. */
		reader->has_gap = !loss->records;
	}
	return 0;
}

static int read_sleepers(struct recording_reader *reader)
{
	for_each_entry(struct recorded_sleeper, sleeper, reader) {
		const struct merge_id *source = idmap_find(&reader->sources, sleeper->source);
		const uint64_t ns = shifted(reader, sleeper->ns);
		struct thread_sleep *sleep;

		if (!source)
			continue;
		sleep = &reader->index->sources.items[source->number].sleep;
		*(sleeper->is_at_end ? &sleep->last_ns : &sleep->first_ns) = ns;
	}
	return 0;
}

static int use_block(struct recording_reader *reader)
{
	static int (*const readers[])(struct recording_reader * reader) = {
		[BLOCK_ANCHOR] = read_anchor,	  [BLOCK_ABOUT] = read_about,
		[BLOCK_CPUS] = read_cpus,	  [BLOCK_THREADS] = read_threads,
		[BLOCK_SERIES] = read_series,	  [BLOCK_POINTS] = read_points,
		[BLOCK_LOSS] = read_losses,	  [BLOCK_PACKED_POINTS] = read_packed_points,
		[BLOCK_SLEEPERS] = read_sleepers,
	};
	const uint32_t type = reader->header.type;

	reader->has_end_block |= type == BLOCK_END;
	return type < ARRAY_SIZE(readers) && readers[type] ? readers[type](reader) : 0;
}

static int read_recording(const struct input_file *file, struct merge_index *index)
{
	struct recording_reader reader = {
		.file = file,
		.index = index,
		.end = file->size,
		.sources = IDMAP_OF(struct merge_id),
		.series = IDMAP_OF(struct merge_id),
	};
	int err = read_header(&reader);

	while (!err && (err = next_block(&reader)) > 0)
		err = use_block(&reader);
	if (!err && reader.has_gap)
		merge_index_notice(index, HWT_NOTICE_NOTE,
				   "%s: a ring was full, so some more records may have been lost",
				   file->path);
	if (!err && reader.area)
		read_drops(&reader, reader.area);
	else if (!err && !reader.has_end_block)
		merge_index_notice(
			index, HWT_NOTICE_NOTE,
			"%s: the recording has no end; its writer was killed, ran out of "
			"space, or is still running",
			file->path);
	free(reader.area);
	free(reader.payload);
	idmap_free(&reader.sources);
	idmap_free(&reader.series);
	return err;
}

static bool is_recording(const char *name UNUSED, const void *head, size_t length)
{
	return length >= strlen(RECORDING_MAGIC) &&
	       !memcmp(head, RECORDING_MAGIC, strlen(RECORDING_MAGIC));
}

const struct input_kind recording_input = {
	.clock = HWT_CLOCK_NS,
	.recognises = is_recording,
	.read = read_recording,
};
