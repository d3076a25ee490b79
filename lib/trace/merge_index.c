/* SPDX-License-Identifier: MIT */
#include "trace/merge_index.h"

#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/match.h"

enum {
	MOST_SERIES_NAMED = 8,
	OTHER_HOST_STEP = 1 << 22, /* above any tid, so that probing hits no other thread's key */
};

int merge_index_init(struct merge_index *index, const struct hwt_merge_options *options)
{
	const char *directory = options->temporary_folder ?: secure_getenv("TMPDIR");

	*index = (struct merge_index){
		.options = *options,
		.threads = IDMAP_OF(uint32_t),
		.cpus = IDMAP_OF(struct cpu_place),
		.first_time = UINT64_MAX,
	};
	directory = arena_strdup(&index->arena, directory && *directory ? directory : "/tmp");
	sorter_init(&index->sorter, &sorter_default_limits, directory);
	return directory ? 0 : -ENOMEM;
}

static bool selects(struct merge_index *index, const char *name)
{
	bool selected = !index->patterns.count;

	vec_for_each(pattern, &index->patterns) {
		if (!strcmp(pattern->glob, name) || match_glob(pattern->glob, name))
			selected = pattern->has_matched = true;
	}
	return selected;
}

int merge_index_check_selection(const struct merge_index *index)
{
	vec_for_each(pattern, &index->patterns) {
		struct text names = { 0 };

		if (pattern->has_matched)
			continue;
		for (size_t i = 0; i < MIN(index->series.count, MOST_SERIES_NAMED); i++)
			text_printf(&names, "%s%s", i ? ", " : "", index->series.items[i].name);
		error_describe("no series matches '%s'; the trace has %s%s", pattern->glob,
			       names.length ? text_string(&names) : "none",
			       index->series.count > MOST_SERIES_NAMED ? " and more" : "");
		text_free(&names);
		return -EINVAL;
	}
	return 0;
}

int merge_index_add_series(struct merge_index *index, enum hwt_series_kind kind, const char *name,
			   uint32_t *series)
{
	struct strmap_entry *entry = strmap_add(&index->series_names[kind], name);

	if (!entry)
		return error_no_memory();
	if (!entry->number) {
		if (vec_push(&index->series,
			     (struct merge_series){ kind, entry->key, selects(index, name), 0 }))
			return -ENOMEM;
		entry->number = index->series.count;
	}
	*series = (uint32_t)entry->number - 1;
	return 0;
}

int merge_index_add_stat_array(struct merge_index *index, const char *id, const char *name,
			       uint32_t *source)
{
	struct merge_source added = {
		.kind = HWT_SOURCE_STAT_ARRAY,
		.id = arena_strdup(&index->arena, id),
		.name = arena_strdup(&index->arena, name),
	};
	char spelling[NAME_MAX + sizeof(".data")];

	added.selected = selects(index, id);
	added.selected |= selects(index, name);
	snprintf(spelling, sizeof(spelling), "0x%s", id);
	added.selected |= selects(index, spelling);
	snprintf(spelling, sizeof(spelling), "%s.data", name);
	added.selected |= selects(index, spelling);

	*source = (uint32_t)index->sources.count;
	return added.id && added.name ? vec_push(&index->sources, added) : -ENOMEM;
}

/* A file of trace points names no host, so its thread is the first one with the same ids. */
static uint32_t *find_thread(struct merge_index *index, const struct merge_source *thread)
{
	uint32_t *known;

	for (uint64_t key = (uint64_t)thread->pid << 32 | (uint32_t)thread->tid;
	     (known = idmap_add(&index->threads, (int64_t)(key & INT64_MAX))) && *known;
	     key += OTHER_HOST_STEP) {
		const struct merge_source *other = &index->sources.items[*known - 1];

		if (other->pid == thread->pid && other->tid == thread->tid &&
		    (!other->host || !thread->host || !strcmp(other->host, thread->host)))
			break;
	}
	return known;
}

int merge_index_add_thread(struct merge_index *index, const struct merge_source *thread,
			   uint32_t *source)
{
	uint32_t *known = find_thread(index, thread);
	struct merge_source *own;

	if (!known)
		return error_no_memory();
	if (!*known) {
		const char *id = arena_printf(&index->arena, "%x", (unsigned int)thread->tid);

		if (!id || vec_push(&index->sources, (struct merge_source){ HWT_SOURCE_THREAD, id,
									    "", .pid = thread->pid,
									    .tid = thread->tid }))
			return -ENOMEM;
		*known = (uint32_t)index->sources.count;
	}
	*source = *known - 1;
	own = &index->sources.items[*source];
	if (!own->host) {
		own->host = thread->host;
		own->rank = thread->host ? thread->rank : -1;
	}
	if (*thread->name && strcmp(thread->name, own->name) != 0)
		own->name = arena_strdup(&index->arena, thread->name);
	return own->name ? 0 : -ENOMEM;
}

static int convert_ticks(const struct merge_index *index, struct hwt_point *points, size_t count)
{
	const uint64_t hz = index->options.tsc_hz;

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

/* The selection is tested once for each stretch of points of one source and series. */
int merge_index_add_points(struct merge_index *index, struct hwt_point *points, size_t count)
{
	const struct hwt_point *const end = points + count;
	const struct hwt_point *kept = points; /* from here on, all are selected */

	if (index->converts_ticks && convert_ticks(index, points, count))
		return -ERANGE;
	while (points < end) {
		const struct hwt_point *stretch = points;
		struct merge_series *series = &index->series.items[stretch->series];
		uint64_t first = index->first_time;
		uint64_t last = index->last_time;
		int err;

		do {
			first = MIN(first, points->time);
			last = MAX(last, points->time);
		} while (++points < end && points->source == stretch->source &&
			 points->series == stretch->series);
		index->first_time = first;
		index->last_time = last;

		if (series->selected || index->sources.items[stretch->source].selected) {
			series->size += (size_t)(points - stretch);
			continue;
		}
		err = sorter_add(&index->sorter, kept, (size_t)(stretch - kept));
		if (err)
			return err;
		kept = points;
	}
	return count ? sorter_add(&index->sorter, kept, (size_t)(end - kept)) : 0;
}

void merge_index_notice(struct merge_index *index, enum hwt_notice kind, const char *format, ...)
{
	char message[PATH_MAX + 256];
	va_list args;

	index->damaged += kind == HWT_NOTICE_DAMAGE;
	if (!index->options.notice)
		return;
	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	index->options.notice(index->options.data, kind, message);
}

int merge_index_await_input(const struct merge_index *index, int fd)
{
	const int *interrupt_fd = index->options.interrupt_fd;
	struct pollfd fds[] = { { .fd = interrupt_fd ? *interrupt_fd : -1, .events = POLLIN },
				{ .fd = fd, .events = POLLIN } };

	while (poll(fds, ARRAY_SIZE(fds), -1) < 0) {
		if (errno != EINTR)
			return error_from_errno("cannot wait for input");
	}
	return fds[0].revents ? error_set(EINTR, "the merge was interrupted") : 0;
}

int merge_index_progress(struct merge_index *index, uint64_t offset)
{
	const int *fd = index->options.interrupt_fd;
	const uint64_t done = index->bytes_done + offset;

	/* A pipe has no size, and a file may have grown. */
	if (index->options.progress)
		index->options.progress(index->options.data, done, MAX(done, index->total_bytes));
	if (!fd || done < index->next_poll)
		return 0;
	index->next_poll = done + (1 << 20);
	if (poll(&(struct pollfd){ .fd = *fd, .events = POLLIN }, 1, 0) > 0)
		return error_set(EINTR, "the merge was interrupted");
	return 0;
}

void merge_index_free(struct merge_index *index)
{
	sorter_free(&index->sorter);
	idmap_free(&index->threads);
	for (size_t i = 0; i < ARRAY_SIZE(index->series_names); i++)
		strmap_free(&index->series_names[i]);
	idmap_free(&index->cpus);
	vec_free(&index->patterns);
	vec_free(&index->sources);
	vec_free(&index->series);
	arena_free(&index->arena);
}
