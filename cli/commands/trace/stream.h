/* SPDX-License-Identifier: MIT */
/* What "trace merge" and "trace report" share: their inputs, the selection, and values' meaning. */
#pragma once

#include <hwtally/hwtally.h>

#include "base/idmap.h"
#include "base/vec.h"
#include "options.h"
#include "run/progress.h"

enum decode {
	DECODE_DEFAULT, /* never that of a series */
	DECODE_MIGRATION,
	DECODE_NUMBER,
	DECODE_COUNTER,
	DECODE_RAW,
	DECODE_SWITCH, /* of a recording's switch-in and switch-out, whatever was asked for */
};

/* --from or --to. */
struct time_bound {
	bool given;
	bool from_start; /* nanoseconds since the first point, and not a time of the trace's clock
			  */
	uint64_t value;
};

/* A zeroed one holds the defaults. */
struct stream_settings {
	string_vec paths;
	string_vec series;
	struct time_bound from;
	struct time_bound to;
	uint64_t tsc_hz;
	enum decode decode;
	bool verbose;
};

/* --path, --decode, --from, --to, --series, --tsc-hz and -v, for a struct stream_settings. */
extern const struct option stream_option_table[];

void stream_settings_free(struct stream_settings *settings);

enum {
	STREAM_BATCH = 1024
};

struct stream {
	struct hwt_merge *merge; /* ask it about sources, series, the clock and CPUs */
	enum decode *decodes; /* of each series */
	uint64_t start; /* the time of the trace's first point, selected or not */
	uint64_t from; /* the selected times, both included, within those of the trace */
	uint64_t to; /* below `from` if no time is selected */

	bool gives_past; /* set it and rewind, to get the points before `from` too */
	bool hides_progress; /* set it while results go to the terminal */

	/* What stream_next() got. */
	struct hwt_point points[STREAM_BATCH];
	/* For a point of a counter: the sum over all sources, with what came before --from. */
	int64_t totals[STREAM_BATCH];

	/* The rest is private. */
	int64_t *sums; /* of each total; NULL without counters */
	struct idmap counters; /* the last value of each source in each series */
	uint64_t taken; /* batches */
	uint64_t notices[HWT_NOTICE_DAMAGE + 1];
	struct progress progress;
};

/*
 * Loads the paths of @settings and @operands, or else .cfadata, and tells of damage on standard
 * error. The stream must be closed even after a failure.
 */
int stream_open(struct stream *stream, const struct stream_settings *settings, char **operands);

/* Fails if writing to @path would destroy one of the inputs. */
int stream_check_output(const struct stream *stream, const char *path);

/* Gets the next selected points into `points` and `totals`. Returns how many; 0 at the end. */
int stream_next(struct stream *stream);

/* Starts again, for another pass. */
int stream_rewind(struct stream *stream);

/* Tells of @err, or of the total of the damage, and frees the stream. Returns the exit status. */
int stream_close(struct stream *stream, int err);

/* The two parts of a value. A stat array's may be impossible as CPUs. */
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
