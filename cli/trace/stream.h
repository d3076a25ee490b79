/* SPDX-License-Identifier: MIT */
/* What "trace merge" and "trace report" share: the selected points, their meaning, and a writer. */
#pragma once

#include "base/idmap.h"
#include "command.h"

enum decode {
	DECODE_DEFAULT, /* never that of a series */
	DECODE_MIGRATION,
	DECODE_NUMBER,
	DECODE_COUNTER,
	DECODE_RAW,
	DECODE_SWITCH, /* of a recording's switch-in and switch-out, whatever was asked for */
	DECODE_REGION, /* likewise, of the begins and ends of a region */
};

/* --from or --to. */
struct stream_bound {
	bool given;
	bool from_start; /* in ns since the first point, and not a timestamp */
	uint64_t value;
};

/* A zeroed one holds the defaults. */
struct stream_settings {
	string_vec paths;
	struct option_names series;
	struct stream_bound from;
	struct stream_bound to;
	uint64_t tsc_hz;
	enum decode decode;
	bool verbose;
	bool spans_sleeps; /* the trace also covers the sleeps before and after its points */
	struct hwt_writer_options output;
};

enum {
	STREAM_BATCH = 1024
};

struct point_stream {
	const struct stream_settings *settings;
	struct hwt_merge *merge; /* ask it about sources, series, the clock and CPUs */
	struct hwt_writer *writer; /* replaces its file only when the stream is closed */
	struct arena arena; /* freed with the stream */
	enum decode *decodes; /* of each series */
	uint64_t start; /* the time of the trace's first point, selected or not */
	uint64_t from; /* the selected times, both included, within those of the trace */
	uint64_t to; /* below `from` if no time is selected */
	bool has_sleeps;

	/* The caller may set these, and rewind. */
	bool includes_earlier; /* the points before `from` too */
	const bool *selected_sources; /* those that count in `totals`; NULL for all */
	bool hides_progress;

	/* What stream_next() got. */
	struct hwt_point points[STREAM_BATCH];
	/* For a point of a counter: the sum over the sources, with what came before --from. */
	int64_t totals[STREAM_BATCH];

	/* The rest is private. */
	int64_t *sums; /* of each total; NULL without counters */
	struct idmap counters; /* the last value of each source in each series */
	uint64_t batches;
	uint64_t notices[HWT_NOTICE_DAMAGE + 1];
	struct progress progress;
};

/*
 * Opens the writer, and loads the paths of @settings and @operands, or else .cfadata. Damage is
 * reported on standard error. The stream must be closed even after a failure.
 */
int stream_open(struct point_stream *stream, const struct stream_settings *settings,
		const char *command, char **operands);

/* Gets the next selected points into `points` and `totals`. Returns how many; 0 at the end. */
int stream_next(struct point_stream *stream);

/* Starts again, for another pass. */
int stream_rewind(struct point_stream *stream);

/* Finishes the output unless @err is an error, reports any damage, and returns the exit status. */
int stream_close(struct point_stream *stream, int err);

/* The formats of "trace merge". Each writes the whole stream. */
int export_cfa(struct point_stream *stream);
int export_rows(struct point_stream *stream); /* CSV or JSON Lines */
int export_chrome(struct point_stream *stream);

/* The two parts of a value. In a stat array, they may be out of range for a CPU. */
static inline int64_t migration_from(int64_t value)
{
	return value >> 32;
}

static inline int64_t migration_to(int64_t value)
{
	return value & UINT32_MAX;
}

static inline int64_t number_of(int64_t value)
{
	return value >> 8;
}

static inline int64_t number_cpu(int64_t value)
{
	return value & UINT8_MAX;
}

static inline int64_t switch_cpu(int64_t value)
{
	return value & UINT32_MAX;
}
