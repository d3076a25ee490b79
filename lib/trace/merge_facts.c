/* SPDX-License-Identifier: MIT */
/* What a loaded merge tells about its trace. */
#include "trace/merge.h"

const char *hwt_merge_file(const struct hwt_merge *merge, size_t position)
{
	return position < merge->inputs.files.count ? merge->inputs.files.items[position].path
						    : NULL;
}

uint64_t hwt_merge_size(const struct hwt_merge *merge)
{
	uint64_t size = 0;

	vec_for_each(series, &merge->intake.series)
		size += series->size;
	return size;
}

int hwt_merge_span(const struct hwt_merge *merge, uint64_t *first, uint64_t *last)
{
	if (merge->intake.first_time > merge->intake.last_time)
		return error_set(ENODATA, "the trace has no point");
	*first = merge->intake.first_time;
	*last = merge->intake.last_time;
	return 0;
}

uint64_t hwt_merge_damaged(const struct hwt_merge *merge)
{
	return merge->intake.damaged;
}

uint64_t hwt_merge_lost(const struct hwt_merge *merge)
{
	return merge->intake.lost;
}

enum hwt_clock hwt_merge_clock(const struct hwt_merge *merge)
{
	return merge->clock;
}

uint64_t hwt_merge_clock_hz(const struct hwt_merge *merge)
{
	return merge->clock == HWT_CLOCK_NS ? NS_PER_SECOND : merge->intake.options.tsc_hz;
}

int hwt_merge_anchor(const struct hwt_merge *merge, uint64_t *time, uint64_t *unix_ns)
{
	if (!merge->intake.has_anchor)
		return error_set(ENODATA, "the trace does not say when it was made");
	*time = merge->intake.anchor_time;
	*unix_ns = merge->intake.anchor_unix_ns;
	return 0;
}

size_t hwt_merge_cpu_count(const struct hwt_merge *merge)
{
	return merge->intake.cpu_count;
}

int hwt_merge_cpu_place(const struct hwt_merge *merge, int cpu, enum hwt_label label)
{
	const struct cpu_place *place = cpu < 0 ? NULL : idmap_find(&merge->intake.cpus, cpu);
	int number = -1;

	if (label < HWT_LABEL_CORE || label > HWT_LABEL_NODE)
		return error_set(EINVAL, "a CPU's place is its core, die, package or node");
	if (place) {
		const int numbers[] = {
			[HWT_LABEL_CORE] = place->core,
			[HWT_LABEL_DIE] = place->die,
			[HWT_LABEL_PACKAGE] = place->package,
			[HWT_LABEL_NODE] = place->node,
		};

		number = numbers[label];
	}
	return number >= 0 ? number : error_set(ENODATA, "the trace does not place CPU %d", cpu);
}

size_t hwt_merge_source_count(const struct hwt_merge *merge)
{
	return merge->intake.sources.count;
}

static const struct trace_source *find_source(const struct hwt_merge *merge, uint32_t source)
{
	if (source < merge->intake.sources.count)
		return &merge->intake.sources.items[source];
	error_describe("the trace has no source %u", source);
	return NULL;
}

int hwt_merge_source_kind(const struct hwt_merge *merge, uint32_t source)
{
	const struct trace_source *found = find_source(merge, source);

	return found ? (int)found->kind : -EINVAL;
}

const char *hwt_merge_source_id(const struct hwt_merge *merge, uint32_t source)
{
	const struct trace_source *found = find_source(merge, source);

	return found ? found->id : NULL;
}

const char *hwt_merge_source_name(const struct hwt_merge *merge, uint32_t source)
{
	const struct trace_source *found = find_source(merge, source);

	return found ? found->name : NULL;
}

static int check_thread(const struct hwt_merge *merge, uint32_t source)
{
	const struct trace_source *found = find_source(merge, source);

	if (!found)
		return -EINVAL;
	return found->kind == HWT_SOURCE_THREAD
		       ? 0
		       : error_set(ENODATA, "%s is no thread", found->name);
}

int hwt_merge_source_pid(const struct hwt_merge *merge, uint32_t source)
{
	return check_thread(merge, source) ?: merge->intake.sources.items[source].pid;
}

int hwt_merge_source_tid(const struct hwt_merge *merge, uint32_t source)
{
	return check_thread(merge, source) ?: merge->intake.sources.items[source].tid;
}

const char *hwt_merge_source_host(const struct hwt_merge *merge, uint32_t source)
{
	const struct trace_source *found = find_source(merge, source);

	return found && (merge->intake.spans_hosts || found->rank >= 0) ? found->host : NULL;
}

int hwt_merge_source_rank(const struct hwt_merge *merge, uint32_t source)
{
	const int err = check_thread(merge, source);

	if (!err && merge->intake.sources.items[source].rank < 0)
		return error_set(ENODATA, "this thread was not recorded in a parallel job");
	return err ?: merge->intake.sources.items[source].rank;
}

size_t hwt_merge_series_count(const struct hwt_merge *merge)
{
	return merge->intake.series.count;
}

static const struct trace_series *find_series(const struct hwt_merge *merge, uint32_t series)
{
	if (series < merge->intake.series.count)
		return &merge->intake.series.items[series];
	error_describe("the trace has no series %u", series);
	return NULL;
}

int hwt_merge_series_kind(const struct hwt_merge *merge, uint32_t series)
{
	const struct trace_series *found = find_series(merge, series);

	return found ? (int)found->kind : -EINVAL;
}

const char *hwt_merge_series_name(const struct hwt_merge *merge, uint32_t series)
{
	const struct trace_series *found = find_series(merge, series);

	return found ? found->name : NULL;
}

uint64_t hwt_merge_series_size(const struct hwt_merge *merge, uint32_t series)
{
	const struct trace_series *found = find_series(merge, series);

	return found ? found->size : 0;
}
