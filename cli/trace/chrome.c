/* SPDX-License-Identifier: MIT */
/*
 * Chrome's trace JSON, for Perfetto. Its "processes" only group tracks: one has a track for each
 * CPU, one the totals of counters, and each source with values or regions has its own.
 */
#include <sys/param.h>

#include "base/strmap.h"
#include "format/escape.h"
#include "format/writer.h"
#include "trace/export.h"
#include "trace/spans.h"

enum {
	GROUP_CPUS = 1,
	GROUP_TOTALS,
	GROUP_FIRST_SOURCE,
	TRACKS_OF_HOST = 100000,
};

/* A thread's time on a CPU. */
struct cpu_slice {
	bool is_open;
	bool start_is_known;
	uint32_t source;
	uint64_t since;
};

struct source_state {
	bool is_named;
	bool has_switched;
	int64_t cpu; /* the track of its last switch */
	int64_t first_track; /* that of its host's CPU 0 */
};

struct chrome_writer {
	struct point_stream *stream;
	struct destination *destination;
	uint64_t hz;
	struct preformatted_list names; /* of sources, as JSON strings */
	struct preformatted_list threads; /* their pid and tid, as members */
	struct preformatted_list hosts; /* what follows the number of a CPU in its name */
	struct preformatted_list series;
	struct source_state *sources;
	struct idmap cpus; /* of struct cpu_slice, for each CPU that has a track */
	struct idmap spans; /* of struct region_span */
	bool has_events;
	bool has_totals;
	char *out; /* within the room of the current point */
};

/* A point makes at most so many events: names of tracks, slices that it ends, and itself. */
enum {
	MOST_EVENTS = 6
};

#define ADD(chrome, literal) ((chrome)->out = put_literal((chrome)->out, literal))

static void format_name(struct text *text, const struct hwt_merge *merge, uint32_t source)
{
	const char *name = hwt_merge_source_name(merge, source);

	text_add_char(text, '"');
	escape_json(text, name);
	if (!*name)
		text_printf(text, "thread %d", hwt_merge_source_tid(merge, source));
	text_add_char(text, '"');
}

static void format_host(struct text *text, const struct hwt_merge *merge, uint32_t source)
{
	const char *host = hwt_merge_source_host(merge, source);

	if (host) {
		text_add(text, " of ");
		escape_json(text, host);
	}
}

/* Each host has tracks of its own, since all of them have a CPU 0. */
static int number_hosts(struct chrome_writer *chrome, const struct hwt_merge *merge)
{
	struct strmap hosts = { 0 }; /* their numbers, from 1 */
	int err;

	for (uint32_t source = 0; source < hwt_merge_source_count(merge); source++) {
		const char *name = hwt_merge_source_host(merge, source);
		struct strmap_entry *host = name ? strmap_add(&hosts, name) : NULL;

		if (!host)
			continue;
		host->number = host->number ?: hosts.entries.count;
		chrome->sources[source].first_track = (int64_t)(host->number - 1) * TRACKS_OF_HOST;
	}
	err = hosts.failed ? error_no_memory() : 0;
	strmap_free(&hosts);
	return err;
}

static void format_series(struct text *text, const struct hwt_merge *merge, uint32_t series)
{
	escape_json_quoted(text, hwt_merge_series_name(merge, series));
}

static void add_number(struct chrome_writer *chrome, int64_t number)
{
	chrome->out = decimal_put_i64(chrome->out, number);
}

static void add_preformatted(struct chrome_writer *chrome, const struct preformatted_list *list,
			     uint32_t index)
{
	chrome->out = put_preformatted(chrome->out, &list->items[index]);
}

/* Ends before the event's name. */
static void begin_event(struct chrome_writer *chrome, char phase, int64_t group, int64_t track)
{
	if (chrome->has_events)
		ADD(chrome, ",");
	chrome->has_events = true;
	ADD(chrome, "\n{\"ph\":\"");
	*chrome->out++ = phase;
	ADD(chrome, "\",\"pid\":");
	add_number(chrome, group);
	ADD(chrome, ",\"tid\":");
	add_number(chrome, track);
	ADD(chrome, ",\"name\":");
}

/* Viewers hold times as doubles, so they count from the trace's start. */
static void add_time(struct chrome_writer *chrome, uint64_t time)
{
	ADD(chrome, ",\"ts\":");
	chrome->out = put_microseconds(chrome->out, time - chrome->stream->start, chrome->hz);
}

/* A complete event, up to its duration. */
static void begin_complete(struct chrome_writer *chrome, int64_t group, int64_t track,
			   const struct preformatted *name, uint64_t since, uint64_t until)
{
	begin_event(chrome, 'X', group, track);
	chrome->out = put_preformatted(chrome->out, name);
	add_time(chrome, since);
	ADD(chrome, ",\"dur\":");
	chrome->out = put_microseconds(chrome->out, until - since, chrome->hz);
}

/* Ends before the name. */
static void begin_group(struct chrome_writer *chrome, int64_t group)
{
	begin_event(chrome, 'M', group, 0);
	ADD(chrome, "\"process_name\",\"args\":{\"name\":");
}

static int64_t group_of(struct chrome_writer *chrome, uint32_t source)
{
	const int64_t group = GROUP_FIRST_SOURCE + (int64_t)source;

	if (chrome->sources[source].is_named)
		return group;
	chrome->sources[source].is_named = true;
	begin_group(chrome, group);
	add_preformatted(chrome, &chrome->names, source);
	if (chrome->threads.items[source].length) {
		chrome->out[-1] = '-';
		add_number(chrome, hwt_merge_source_tid(chrome->stream->merge, source));
		ADD(chrome, "\"");
	}
	ADD(chrome, "}}");
	return group;
}

/* NULL if memory runs out. */
static struct cpu_slice *track_of(struct chrome_writer *chrome, uint32_t source, int64_t cpu,
				  bool *is_new)
{
	struct cpu_slice *slice = idmap_find(&chrome->cpus, cpu);

	*is_new = !slice;
	if (slice)
		return slice;
	if (!chrome->cpus.count) {
		begin_group(chrome, GROUP_CPUS);
		ADD(chrome, "\"CPUs\"}}");
	}
	begin_event(chrome, 'M', GROUP_CPUS, cpu);
	ADD(chrome, "\"thread_name\",\"args\":{\"name\":\"CPU ");
	add_number(chrome, cpu - chrome->sources[source].first_track);
	add_preformatted(chrome, &chrome->hosts, source);
	ADD(chrome, "\"}}");
	return idmap_add(&chrome->cpus, cpu);
}

/* @reason is why it ended, if that is known. A slice is cut at --from. */
static void end_slice(struct chrome_writer *chrome, int64_t cpu, struct cpu_slice *slice,
		      uint64_t time, const char *reason)
{
	const uint64_t since = MAX(slice->since, chrome->stream->from);
	char *members;

	slice->is_open = false;
	if (time < since)
		return;
	begin_complete(chrome, GROUP_CPUS, cpu, &chrome->names.items[slice->source], since, time);
	ADD(chrome, ",\"args\":");
	members = chrome->out;
	add_preformatted(chrome, &chrome->threads, slice->source);
	*members = '{'; /* in place of their first comma */
	if (!slice->start_is_known)
		ADD(chrome, ",\"start\":\"unknown\"");
	ADD(chrome, ",\"end\":\"");
	chrome->out = stpcpy(chrome->out, reason ?: "unknown");
	ADD(chrome, "\"}}");
}

/* Lost records leave switches without a partner. Such a slice says which end is not known. */
static int add_switch(struct chrome_writer *chrome, const struct hwt_point *point, bool is_in)
{
	struct source_state *source = &chrome->sources[point->source];
	const int64_t cpu = source->first_track + switch_cpu(point->value);
	struct cpu_slice *slice =
		source->has_switched ? idmap_find(&chrome->cpus, source->cpu) : NULL;
	bool is_new;

	if (slice && slice->is_open && slice->source == point->source && source->cpu != cpu)
		end_slice(chrome, source->cpu, slice, point->time, NULL);
	slice = track_of(chrome, point->source, cpu, &is_new);
	if (!slice)
		return error_no_memory();
	if (slice->is_open && (is_in || slice->source != point->source))
		end_slice(chrome, cpu, slice, point->time, NULL);

	if (!slice->is_open) {
		const bool ran_from_start = !is_in && is_new && !source->has_switched;

		*slice = (struct cpu_slice){
			.is_open = true,
			.start_is_known = is_in,
			.source = point->source,
			.since = ran_from_start ? chrome->stream->start : point->time,
		};
	}
	if (!is_in)
		end_slice(chrome, cpu, slice, point->time,
			  point->value & HWT_SWITCH_PREEMPTED ? "preempted" : "voluntary");
	source->has_switched = true;
	source->cpu = cpu;
	return 0;
}

/* A recorded migration goes on its new CPU's track. A stat array's CPUs may be any numbers. */
static int add_migration(struct chrome_writer *chrome, const struct hwt_point *point,
			 bool is_recorded)
{
	const int64_t group = is_recorded ? GROUP_CPUS : group_of(chrome, point->source);
	const int64_t track =
		chrome->sources[point->source].first_track + migration_to(point->value);
	bool is_new;

	if (is_recorded && !track_of(chrome, point->source, track, &is_new))
		return error_no_memory();
	begin_event(chrome, 'i', group, is_recorded ? track : group);
	ADD(chrome, "\"migration\",\"s\":\"t\"");
	add_time(chrome, point->time);
	ADD(chrome, ",\"args\":{\"from\":");
	add_number(chrome, migration_from(point->value));
	ADD(chrome, ",\"to\":");
	add_number(chrome, migration_to(point->value));
	if (is_recorded)
		add_preformatted(chrome, &chrome->threads, point->source);
	ADD(chrome, "}}");
	return 0;
}

/* A span is cut at --from and --to. */
static void add_span(struct chrome_writer *chrome, const struct region_span *span, uint64_t time)
{
	const uint64_t since = MAX(span->since, chrome->stream->from);
	int64_t group;

	if (time < since)
		return;
	group = group_of(chrome, span->source);
	begin_complete(chrome, group, group, &chrome->series.items[span->series], since, time);
	ADD(chrome, ",\"cat\":\"region\"");
	if (span->depth)
		ADD(chrome, ",\"args\":{\"end\":\"unknown\"}");
	ADD(chrome, "}");
}

static int add_region(struct chrome_writer *chrome, const struct hwt_point *point)
{
	struct region_span *span;
	const int has_ended = spans_add(&chrome->spans, point, &span);

	if (has_ended > 0)
		add_span(chrome, span, point->time);
	return has_ended < 0 ? has_ended : 0;
}

/* Follows the counter's name. */
static void end_counter(struct chrome_writer *chrome, uint64_t time, int64_t value)
{
	add_time(chrome, time);
	ADD(chrome, ",\"args\":{\"value\":");
	add_number(chrome, value);
	ADD(chrome, "}}");
}

static void add_total(struct chrome_writer *chrome, const struct hwt_point *point, int kind,
		      int64_t total)
{
	if (!chrome->has_totals) {
		begin_group(chrome, GROUP_TOTALS);
		ADD(chrome, "\"Totals\"}}");
	}
	chrome->has_totals = true;
	begin_event(chrome, 'C', GROUP_TOTALS, GROUP_TOTALS);
	if (kind == HWT_SERIES_STAT_ARRAY)
		ADD(chrome, "\"total\"");
	else
		add_preformatted(chrome, &chrome->series, point->series);
	end_counter(chrome, point->time, total);
}

static int add_point(struct chrome_writer *chrome, const struct hwt_point *point, int64_t total)
{
	const enum decode decode = chrome->stream->decodes[point->series];
	const int kind = hwt_merge_series_kind(chrome->stream->merge, point->series);
	int64_t group;

	if (decode == DECODE_SWITCH)
		return add_switch(chrome, point, kind == HWT_SERIES_SWITCH_IN);
	if (decode == DECODE_REGION)
		return add_region(chrome, point);
	if (point->time < chrome->stream->from)
		return 0;
	if (decode == DECODE_MIGRATION)
		return add_migration(chrome, point, kind == HWT_SERIES_MIGRATION);

	group = group_of(chrome, point->source);
	begin_event(chrome, 'C', group, group);
	add_preformatted(chrome, &chrome->series, point->series);
	end_counter(chrome, point->time,
		    decode == DECODE_NUMBER ? number_of(point->value) : point->value);
	if (decode == DECODE_COUNTER)
		add_total(chrome, point, kind, total);
	return 0;
}

/* Commits what was added, and reserves room for the events of one more point. */
static int make_room(struct chrome_writer *chrome)
{
	const size_t room = ROW_ROOM + chrome->names.room + chrome->series.room +
			    chrome->threads.room + chrome->hosts.room;

	if (chrome->out)
		destination_commit(chrome->destination, chrome->out);
	chrome->out = destination_reserve(chrome->destination, MOST_EVENTS * room);
	return chrome->out ? 0 : chrome->destination->err ?: -ENOMEM;
}

static int write_events(struct chrome_writer *chrome)
{
	struct point_stream *stream = chrome->stream;
	const struct region_span *span;
	const struct cpu_slice *slice;
	size_t cursor = 0;
	int result = make_room(chrome);

	if (!result)
		ADD(chrome, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
	while (!result && (result = stream_next(stream)) > 0) {
		const int count = result;

		result = 0;
		for (int i = 0; !result && i < count; i++)
			result =
				make_room(chrome)
					?: add_point(chrome, &stream->points[i], stream->totals[i]);
	}
	while (!result && (slice = idmap_next(&chrome->cpus, &cursor))) {
		struct cpu_slice last = *slice;

		if (last.is_open && !(result = make_room(chrome)))
			end_slice(chrome, chrome->sources[last.source].cpu, &last, stream->to,
				  NULL);
	}
	for (cursor = 0; !result && (span = idmap_next(&chrome->spans, &cursor));) {
		if (span->depth && !(result = make_room(chrome)))
			add_span(chrome, span, stream->to);
	}
	if (result || (result = make_room(chrome)))
		return result;
	ADD(chrome, "\n]}\n");
	destination_commit(chrome->destination, chrome->out);
	return 0;
}

int export_chrome(struct point_stream *stream)
{
	const struct hwt_merge *merge = stream->merge;
	const size_t sources = hwt_merge_source_count(merge);
	struct chrome_writer chrome = {
		.stream = stream,
		.destination = writer_destination(stream->writer),
		.hz = hwt_merge_clock_hz(merge) ?: NS_PER_SECOND,
		.sources = arena_alloc(&stream->arena, (sources + 1) * sizeof(*chrome.sources)),
		.cpus = IDMAP_OF(struct cpu_slice),
		.spans = IDMAP_OF(struct region_span),
	};
	int err = chrome.sources ? 0 : -ENOMEM;

	if (!hwt_merge_clock_hz(merge))
		command_say("warning: a tick is shown as a nanosecond; --tsc-hz gives true times");
	/* A thread may have been running since before --from. */
	stream->includes_earlier = true;
	err = err ?: stream_rewind(stream);
	err = err ?: preformat(stream, sources, format_name, &chrome.names);
	err = err ?: preformat(stream, sources, format_thread_members, &chrome.threads);
	err = err ?: preformat(stream, sources, format_host, &chrome.hosts);
	err = err
		      ?: preformat(stream, hwt_merge_series_count(merge), format_series,
				   &chrome.series);
	err = err ?: number_hosts(&chrome, merge) ?: write_events(&chrome);
	idmap_free(&chrome.cpus);
	idmap_free(&chrome.spans);
	return err;
}
