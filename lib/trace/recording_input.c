/* SPDX-License-Identifier: MIT */
/* Hands what the blocks of a recording hold to a merge. */
#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "base/cpuset.h"
#include "base/idmap.h"
#include "base/number.h"
#include "trace/recording_blocks.h"

enum {
	BATCH = 512
};

/* What the merge calls one of the file's sources or series. */
struct number {
	uint32_t in_merge;
	bool was_placed; /* a thread was given its first switch-in */
};

struct reading {
	struct block_reader blocks;
	struct intake *intake;
	struct idmap sources;
	struct idmap series;
	uint32_t switch_in; /* the merge's series */
	uint64_t start_ns;
	uint64_t unix_ns; /* of the start */
	uint64_t latest_ns; /* of a stamp */
	bool is_of_other_host;
	bool has_switches;
	bool has_gap;
	bool is_whole;
};

#define for_each_entry(type, entry, reading)                                          \
	for (const type *(entry) = (reading)->blocks.payload;                         \
	     (const char *)((entry) + 1) <=                                           \
	     (const char *)(reading)->blocks.payload + (reading)->blocks.header.size; \
	     (entry)++)

static int take_about(struct reading *reading)
{
	const char *key = reading->blocks.payload;
	const char *end = key + reading->blocks.header.size;
	const char *host = NULL;
	int rank = -1;
	int result;

	for (const char *value, *next;
	     (value = memchr(key, 0, (size_t)(end - key))) && ++value < end &&
	     (next = memchr(value, 0, (size_t)(end - value)));
	     key = next + 1) {
		if (!strcmp(key, "host"))
			host = value;
		if (!strcmp(key, "rank") && number_parse_int(value, 0, INT_MAX, &rank))
			rank = -1;
	}
	result = intake_set_origin(reading->intake, host, rank);
	reading->is_of_other_host = result > 0;
	return result < 0 ? result : 0;
}

/* Each host's clock counts from its own boot. */
static uint64_t shifted(const struct reading *reading, uint64_t ns)
{
	const int64_t shift =
		reading->is_of_other_host && reading->start_ns
			? intake_clock_shift(reading->intake, reading->start_ns, reading->unix_ns)
			: 0;
	const uint64_t moved = ns + (uint64_t)shift;

	return shift < 0 && moved > ns ? 0 : moved;
}

static int take_anchor(struct reading *reading)
{
	for_each_entry(struct recorded_anchor, anchor, reading) {
		intake_set_anchor(reading->intake, anchor->ns, anchor->unix_ns);
		if (reading->start_ns)
			continue;
		reading->start_ns = anchor->ns;
		reading->unix_ns = anchor->unix_ns;
	}
	return 0;
}

static int take_cpus(struct reading *reading)
{
	int err = 0;

	for_each_entry(struct recorded_cpu, cpu, reading) {
		const struct cpu_place place = { cpu->core, cpu->die, cpu->package, cpu->node };

		if (!err && cpu->cpu >= 0 && cpu->cpu <= CPUSET_HIGHEST_CPU)
			err = intake_add_cpu(reading->intake, cpu->cpu, &place);
	}
	return err;
}

static int take_thread(struct reading *reading, const struct recorded_thread *thread)
{
	struct number *source = idmap_add(&reading->sources, thread->source);
	char comm[sizeof(thread->comm) + 1] = { 0 };
	int err;

	if (!source)
		return error_no_memory();
	memcpy(comm, thread->comm, sizeof(thread->comm));
	err = intake_add_thread(reading->intake, thread->pid, thread->tid, comm, &source->in_merge);
	if (err || thread->first_cpu < 0 || source->was_placed || !reading->has_switches ||
	    !reading->start_ns)
		return err;
	source->was_placed = true;
	return intake_add_points(reading->intake,
				 &(struct hwt_point){ shifted(reading, reading->start_ns),
						      thread->first_cpu, source->in_merge,
						      reading->switch_in },
				 1);
}

static int take_threads(struct reading *reading)
{
	int err = 0;

	for_each_entry(struct recorded_thread, thread, reading) {
		if (!err && thread->pid >= 0 && thread->tid >= 0)
			err = take_thread(reading, thread);
	}
	return err;
}

static int take_series(struct reading *reading)
{
	static const enum hwt_series_kind kinds[] = {
		[RECORDED_VALUE] = HWT_SERIES_VALUE,
		[RECORDED_SWITCH_IN] = HWT_SERIES_SWITCH_IN,
		[RECORDED_SWITCH_OUT] = HWT_SERIES_SWITCH_OUT,
		[RECORDED_MIGRATION] = HWT_SERIES_MIGRATION,
	};
	const struct recorded_series *entry = reading->blocks.payload;
	struct number *series;
	int err;

	if (reading->blocks.header.size <= sizeof(*entry))
		return 0;
	series = idmap_add(&reading->series, entry->series);
	if (!series)
		return error_no_memory();
	err = intake_add_series(reading->intake,
				entry->kind < ARRAY_SIZE(kinds) ? kinds[entry->kind]
								: HWT_SERIES_VALUE,
				entry->name, &series->in_merge);
	if (entry->kind == RECORDED_SWITCH_IN) {
		reading->switch_in = series->in_merge;
		reading->has_switches = true;
	}
	return err;
}

/* The points of one block, on their way to the merge. */
struct batch {
	struct hwt_point points[BATCH];
	size_t count;
	size_t orphans;
	int err;
};

static void add_point(struct reading *reading, struct batch *batch, const struct number *source,
		      uint32_t series_in_file, uint64_t ns, int64_t value)
{
	const struct number *series = idmap_find(&reading->series, series_in_file);

	if (source && series)
		batch->points[batch->count++] =
			(struct hwt_point){ shifted(reading, ns), value, source->in_merge,
					    series->in_merge };
	else
		batch->orphans++;
	if (batch->count == BATCH) {
		if (!batch->err)
			batch->err = intake_add_points(reading->intake, batch->points, BATCH);
		batch->count = 0;
	}
}

static int end_batch(struct reading *reading, const struct batch *batch)
{
	if (batch->orphans)
		intake_notice(reading->intake, HWT_NOTICE_DAMAGE,
			      "%s: %zu points at byte %" PRIu64 " were left out, as the block that "
			      "names their thread or series is missing",
			      reading->blocks.file->path, batch->orphans, reading->blocks.offset);
	return batch->err ? batch->err
			  : intake_add_points(reading->intake, batch->points, batch->count);
}

static int take_points(struct reading *reading)
{
	struct batch batch = { 0 };

	for_each_entry(struct recorded_point, point, reading)
		add_point(reading, &batch, idmap_find(&reading->sources, point->source),
			  point->series, point->ns, point->value);
	return end_batch(reading, &batch);
}

/* What an anchor says about the stamps after it. */
struct anchor_clock {
	const struct number *source;
	double ns_per_tick;
	uint64_t ns;
};

static struct anchor_clock clock_of(struct reading *reading, const union packed_point anchor[2])
{
	const double rate = anchor->ns_per_tick;

	if (rate >= 0 && rate <= (double)NS_PER_SECOND)
		return (struct anchor_clock){ idmap_find(&reading->sources,
							 anchor->head & PACKED_LOW_MASK),
					      rate, anchor[1].ns };
	return (struct anchor_clock){ 0 };
}

static int read_packed_points(struct reading *reading)
{
	const union packed_point *packed = reading->blocks.payload;
	const union packed_point *end = packed + reading->blocks.header.size / sizeof(*packed);
	struct anchor_clock clock = { 0 };
	struct batch batch = { 0 };

	for (; packed < end; packed++) {
		const uint32_t code = packed->head >> PACKED_LOW_BITS;
		const uint32_t ticks = packed->head & PACKED_LOW_MASK;
		uint64_t ns;

		if (code >= PACKED_WIDE && packed + 1 == end)
			break;
		if (code == PACKED_ANCHOR) {
			clock = clock_of(reading, packed++);
			continue;
		}
		/* Clocks are read a few ns amiss, which must not change the order of the calls. */
		ns = clock.ns + (uint64_t)(int64_t)(ticks * clock.ns_per_tick);
		if (ns < reading->latest_ns)
			ns = reading->latest_ns;
		reading->latest_ns = ns;
		if (code == PACKED_WIDE)
			add_point(reading, &batch, clock.source, packed->series, ns,
				  packed[1].wide_value);
		else
			add_point(reading, &batch, clock.source, code, ns, packed->value);
		packed += code == PACKED_WIDE;
	}
	return end_batch(reading, &batch);
}

static void take_drops(struct reading *reading, const struct recorded_area *area)
{
	if (!area->dropped)
		return;
	intake_add_lost(reading->intake, area->dropped);
	intake_notice(reading->intake, HWT_NOTICE_NOTE,
		      "%s: the program dropped %" PRIu64 " trace point%s: %s",
		      reading->blocks.file->path, area->dropped, area->dropped == 1 ? "" : "s",
		      recording_explain_drop(area->cause));
}

static int take_losses(struct reading *reading)
{
	for_each_entry(struct recorded_loss, loss, reading) {
		intake_add_lost(reading->intake, loss->records);
		/* The kernel gives the number after the warning, if there is time. */
		reading->has_gap = !loss->records;
	}
	return 0;
}

static int take_end(struct reading *reading)
{
	reading->is_whole = true;
	return 0;
}

static int (*const takers[])(struct reading *reading) = {
	[BLOCK_ANCHOR] = take_anchor,	[BLOCK_CPUS] = take_cpus,
	[BLOCK_THREADS] = take_threads, [BLOCK_SERIES] = take_series,
	[BLOCK_POINTS] = take_points,	[BLOCK_LOSS] = take_losses,
	[BLOCK_END] = take_end,		[BLOCK_PACKED_POINTS] = read_packed_points,
	[BLOCK_ABOUT] = take_about,
};

static int read_recording(const struct input_file *file, struct intake *intake)
{
	struct reading reading = {
		.intake = intake,
		.sources = IDMAP_OF(struct number),
		.series = IDMAP_OF(struct number),
	};
	int err = block_reader_open(&reading.blocks, file, intake);

	intake_set_origin(intake, NULL, -1);
	while (!err && (err = block_reader_next(&reading.blocks)) > 0) {
		const uint32_t type = reading.blocks.header.type;

		err = type < ARRAY_SIZE(takers) && takers[type] ? takers[type](&reading) : 0;
	}
	if (!err && reading.has_gap)
		intake_notice(intake, HWT_NOTICE_NOTE,
			      "%s: a ring was full, so some more records may have been lost",
			      file->path);
	if (!err && reading.blocks.area)
		take_drops(&reading, reading.blocks.area);
	else if (!err && !reading.is_whole)
		intake_notice(intake, HWT_NOTICE_NOTE,
			      "%s: the recording has no end; its writer was killed, ran out of "
			      "space, or is still at work",
			      file->path);
	block_reader_close(&reading.blocks);
	idmap_free(&reading.sources);
	idmap_free(&reading.series);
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
