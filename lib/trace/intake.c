/* SPDX-License-Identifier: MIT */
#include "trace/intake.h"

#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/match.h"

enum {
	BATCH = 256,
	MOST_SERIES_NAMED = 8,
	OTHER_HOST_STEP = 1 << 22, /* above any tid, so that hosts keep off each other's keys */
};

int intake_init(struct intake *intake, const struct hwt_merge_options *options)
{
	const char *folder = options->temporary_folder ?: secure_getenv("TMPDIR");

	*intake = (struct intake){
		.options = *options,
		.threads = IDMAP_OF(uint32_t),
		.series_names = IDMAP_OF(uint32_t),
		.cpus = IDMAP_OF(struct cpu_place),
		.first_time = UINT64_MAX,
	};
	folder = arena_strdup(&intake->arena, folder && *folder ? folder : "/tmp");
	sorter_init(&intake->sorter, &sorter_usual_limits, folder);
	return folder ? 0 : -ENOMEM;
}

int intake_select(struct intake *intake, const char *glob)
{
	const struct series_pattern pattern = { .glob = arena_strdup(&intake->arena, glob) };

	return pattern.glob ? vec_push(&intake->patterns, pattern) : -ENOMEM;
}

static bool selects(struct intake *intake, const char *name)
{
	bool selected = !intake->patterns.count;

	vec_for_each(pattern, &intake->patterns) {
		if (!strcmp(pattern->glob, name) || match_glob(pattern->glob, name))
			selected = pattern->has_matched = true;
	}
	return selected;
}

int intake_check_selection(const struct intake *intake)
{
	vec_for_each(pattern, &intake->patterns) {
		struct text names = { 0 };

		if (pattern->has_matched)
			continue;
		for (size_t i = 0; i < MIN(intake->series.count, MOST_SERIES_NAMED); i++)
			text_printf(&names, "%s%s", i ? ", " : "", intake->series.items[i].name);
		error_describe("no series matches '%s'; the trace has %s%s", pattern->glob,
			       names.length ? text_string(&names) : "none",
			       intake->series.count > MOST_SERIES_NAMED ? " and more" : "");
		text_free(&names);
		return -EINVAL;
	}
	return 0;
}

/* FNV-1a, with room above it for the keys that follow a collision. */
static int64_t hash_name(const char *name)
{
	uint64_t hash = UINT64_C(0xcbf29ce484222325);

	for (; *name; name++)
		hash = (hash ^ (uint8_t)*name) * UINT64_C(0x100000001b3);
	return (int64_t)(hash >> 2);
}

int intake_add_series(struct intake *intake, enum hwt_series_kind kind, const char *name,
		      uint32_t *series)
{
	struct trace_series added = { .kind = kind };
	uint32_t *known;

	for (int64_t key = hash_name(name);
	     (known = idmap_add(&intake->series_names, key)) && *known; key++) {
		const struct trace_series *other = &intake->series.items[*known - 1];

		*series = *known - 1;
		if (other->kind == kind && !strcmp(other->name, name))
			return 0;
	}
	added.name = arena_strdup(&intake->arena, name);
	added.selected = selects(intake, name);
	if (!known || !added.name || vec_push(&intake->series, added))
		return error_no_memory();
	*known = (uint32_t)intake->series.count;
	*series = *known - 1;
	return 0;
}

int intake_add_stat_array(struct intake *intake, const char *id, const char *name, uint32_t *source)
{
	struct trace_source added = {
		.kind = HWT_SOURCE_STAT_ARRAY,
		.id = arena_strdup(&intake->arena, id),
		.name = arena_strdup(&intake->arena, name),
	};
	char spelling[NAME_MAX + sizeof(".data")];

	added.selected = selects(intake, id);
	added.selected |= selects(intake, name);
	snprintf(spelling, sizeof(spelling), "0x%s", id);
	added.selected |= selects(intake, spelling);
	snprintf(spelling, sizeof(spelling), "%s.data", name);
	added.selected |= selects(intake, spelling);

	*source = (uint32_t)intake->sources.count;
	return added.id && added.name ? vec_push(&intake->sources, added) : -ENOMEM;
}

int intake_set_origin(struct intake *intake, const char *host, int rank)
{
	intake->rank = rank;
	intake->host = host ? arena_strdup(&intake->arena, host) : NULL;
	if (!intake->host)
		return host ? -ENOMEM : 0;
	if (!intake->first_host)
		intake->first_host = intake->host;
	if (!strcmp(intake->first_host, host))
		return 0;
	intake->spans_hosts = true;
	return 1;
}

int64_t intake_clock_shift(const struct intake *intake, uint64_t time, uint64_t unix_ns)
{
	if (!intake->has_anchor)
		return 0;
	return (int64_t)((unix_ns - time) - (intake->anchor_unix_ns - intake->anchor_time));
}

/* A file of trace points names no host, and belongs to the first thread that has its ids. */
static uint32_t *find_thread(struct intake *intake, int pid, int tid)
{
	uint32_t *known;

	for (uint64_t key = (uint64_t)pid << 32 | (uint32_t)tid;
	     (known = idmap_add(&intake->threads, (int64_t)(key & INT64_MAX))) && *known;
	     key += OTHER_HOST_STEP) {
		const struct trace_source *other = &intake->sources.items[*known - 1];

		if (other->pid == pid && other->tid == tid &&
		    (!other->host || !intake->host || !strcmp(other->host, intake->host)))
			break;
	}
	return known;
}

int intake_add_thread(struct intake *intake, int pid, int tid, const char *comm, uint32_t *source)
{
	uint32_t *known = find_thread(intake, pid & INT_MAX, tid & INT_MAX);
	struct trace_source *thread;

	if (!known)
		return error_no_memory();
	if (!*known) {
		const struct trace_source added = {
			.kind = HWT_SOURCE_THREAD,
			.id = arena_printf(&intake->arena, "%x", (unsigned int)tid),
			.name = "",
			.pid = pid & INT_MAX,
			.tid = tid & INT_MAX,
			.rank = -1,
		};

		if (!added.id || vec_push(&intake->sources, added))
			return -ENOMEM;
		*known = (uint32_t)intake->sources.count;
	}
	*source = *known - 1;
	thread = &intake->sources.items[*source];
	if (!thread->host) {
		thread->host = intake->host;
		thread->rank = intake->host ? intake->rank : -1;
	}
	if (comm && strcmp(comm, thread->name) != 0)
		thread->name = arena_strdup(&intake->arena, comm);
	return thread->name ? 0 : -ENOMEM;
}

static int convert_ticks(const struct intake *intake, struct hwt_point *points, size_t count)
{
	const uint64_t hz = intake->options.tsc_hz;

	for (size_t i = 0; i < count; i++) {
		const unsigned __int128 ns = (unsigned __int128)points[i].time * NS_PER_SECOND / hz;

		if (ns > UINT64_MAX)
			return error_set(ERANGE,
					 "%" PRIu64 " ticks at %" PRIu64
					 " Hz do not fit in 64 bits "
					 "of nanoseconds; check --tsc-hz",
					 points[i].time, hz);
		points[i].time = (uint64_t)ns;
	}
	return 0;
}

/* Takes the points a stretch of one source and series at a time. */
static int sift(struct intake *intake, const struct hwt_point *points, size_t count)
{
	const struct hwt_point *const end = points + count;
	const struct hwt_point *kept = points; /* from here on, all are selected */

	while (points < end) {
		const struct hwt_point *stretch = points;
		struct trace_series *series = &intake->series.items[stretch->series];
		uint64_t first = intake->first_time;
		uint64_t last = intake->last_time;
		int err;

		do {
			first = MIN(first, points->time);
			last = MAX(last, points->time);
		} while (++points < end && points->source == stretch->source &&
			 points->series == stretch->series);
		intake->first_time = first;
		intake->last_time = last;

		if (series->selected || intake->sources.items[stretch->source].selected) {
			series->size += (size_t)(points - stretch);
			continue;
		}
		err = sorter_add(&intake->sorter, kept, (size_t)(stretch - kept));
		if (err)
			return err;
		kept = points;
	}
	return sorter_add(&intake->sorter, kept, (size_t)(end - kept));
}

int intake_add_points(struct intake *intake, const struct hwt_point *points, size_t count)
{
	struct hwt_point converted[BATCH];
	int err = 0;

	if (!intake->converts_ticks)
		return count ? sift(intake, points, count) : 0;
	for (size_t at = 0; !err && at < count; at += BATCH) {
		const size_t part = MIN(BATCH, count - at);

		memcpy(converted, points + at, part * sizeof(*points));
		err = convert_ticks(intake, converted, part);
		if (!err)
			err = sift(intake, converted, part);
	}
	return err;
}

int intake_add_cpu(struct intake *intake, int cpu, const struct cpu_place *place)
{
	struct cpu_place *added;

	if (cpu < 0 || cpu > CPUSET_HIGHEST_CPU || idmap_find(&intake->cpus, cpu))
		return 0;
	added = idmap_add(&intake->cpus, cpu);
	if (!added)
		return error_no_memory();
	*added = *place;
	intake->cpu_count = MAX(intake->cpu_count, (size_t)cpu + 1);
	return 0;
}

void intake_set_anchor(struct intake *intake, uint64_t time, uint64_t unix_ns)
{
	if (intake->has_anchor)
		return;
	intake->has_anchor = true;
	intake->anchor_time = time;
	intake->anchor_unix_ns = unix_ns;
}

void intake_add_lost(struct intake *intake, uint64_t records)
{
	if (__builtin_add_overflow(intake->lost, records, &intake->lost))
		intake->lost = UINT64_MAX;
}

void intake_notice(struct intake *intake, enum hwt_notice kind, const char *format, ...)
{
	char message[PATH_MAX + 256];
	va_list args;

	intake->damaged += kind == HWT_NOTICE_DAMAGE;
	if (!intake->options.notice)
		return;
	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	intake->options.notice(intake->options.data, kind, message);
}

void intake_progress(struct intake *intake, uint64_t offset)
{
	const uint64_t done = intake->bytes_done + offset;

	/* A pipe has no size, and a file may have grown. */
	if (intake->options.progress)
		intake->options.progress(intake->options.data, done,
					 MAX(done, intake->bytes_in_all));
}

void intake_free(struct intake *intake)
{
	sorter_free(&intake->sorter);
	idmap_free(&intake->threads);
	idmap_free(&intake->series_names);
	idmap_free(&intake->cpus);
	vec_free(&intake->patterns);
	vec_free(&intake->sources);
	vec_free(&intake->series);
	arena_free(&intake->arena);
}
