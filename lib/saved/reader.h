/* SPDX-License-Identifier: MIT */
/*
 * The inside of struct hwt_reader. reader.c finds each line's format and gathers readings into
 * frames. read_records.c parses a line of ours and read_perf.c one of perf's. For files that do not
 * state them, guess.c infers kinds and roles from names, and runs.c infers runs.
 */
#pragma once

#include <string.h>

#include "base/number.h"
#include "base/numeral.h"
#include "base/strmap.h"
#include "base/text_input.h"
#include "format/record.h"
#include "frame/accumulator.h"

#define REMARK_RUNS_AMBIGUOUS "runs_ambiguous"

enum {
	SAVED_MOST_READINGS = 1 << 20 /* in one frame */
};

/* A parser returns one of these, or an error whose message lacks the file and line. */
enum saved_line {
	SAVED_NOTHING,
	SAVED_READINGS, /* in `readings` and `span` */
	SAVED_FINDING, /* in `finding`, and in `members` */
	SAVED_RECORD, /* in `members` */
	SAVED_HEADING, /* a new measurement starts; its meta record, if any, is in `members` */
};

/* What a line says of its frame. Times that are unknown are 0. */
struct saved_span {
	enum hwt_span span;
	uint64_t start_ns;
	uint64_t time_ns;
	uint64_t unix_ns;
	unsigned int run;
	bool has_start;
	bool is_stream;
	bool is_perf;
	const char *remark;
	const char *remark_codes;
};

/* A member of a JSON object, or a cell of a CSV row with its column's name. */
struct saved_member {
	const char *name;
	char *text; /* NULL for null, an array and an object */
	char *nested; /* an array or an object, for json_enter() */
	bool is_quoted;
};

/* The last header of a CSV of ours. */
struct saved_header {
	string_vec names;
	int_vec fields; /* for each column, an enum record_field or -1 */
	char mark; /* the decimal mark; 0 until a number shows it */
	size_t rows;
	bool has_short_rows;
};

enum perf_layout {
	PERF_LAYOUT_UNKNOWN,
	PERF_LAYOUT_CSV,
	PERF_LAYOUT_OLD_CSV, /* without the running time */
	PERF_LAYOUT_METRIC_ONLY,
	PERF_LAYOUT_TABLE,
	PERF_LAYOUT_INTERVAL_TABLE,
	PERF_LAYOUT_TABLE_END, /* the elapsed time has come */
};

/* What the lines so far of a measurement of perf's have shown. */
struct saved_perf_state {
	enum perf_layout layout;
	bool has_heading; /* "# started on" */
	uint64_t time_ns; /* of the last interval */
	double percent; /* running, of the last event */
	size_t row_readings; /* of the table's lines so far that belong to the last event */
	const char *pmu; /* that the last group of metrics names */
};

/* How the totals of a measurement are related, if the file does not number its runs. */
enum saved_totals {
	TOTALS_UNEXAMINED,
	TOTALS_OF_ONE_RUN, /* each contains the one before, as after a query */
	TOTALS_OF_RUNS, /* as of stat -r 0, although some may be queries */
	TOTALS_PERHAPS_OF_ONE_RUN,
};

/* A frame that was read ahead, with the reader's members of these names at that time. */
struct held_frame {
	struct hwt_frame frame;
	struct saved_span frame_span;
	size_t damaged_lines;
};

/* hyperfine's --export-json, which is one value and not a record on each line. */
struct hyperfine_export {
	struct text text; /* as one line; empty for any other file */
	bool is_parsed;
	VEC(struct hyperfine_run) runs;
	size_t next;
};

struct hwt_reader {
	struct hwt_reader_options options;
	unsigned int generation;
	struct text_input input;
	struct strmap texts; /* owns the frames' texts; the number of a name is guess.c's */
	struct hwt_meta meta;
	const char *job; /* of a rank's meta record; or NULL */
	string_vec argv;
	uint64_t measurement;
	size_t damaged_lines;

	/* The frame that is being gathered or was returned. The caller may change the latter. */
	struct hwt_frame frame;
	struct saved_span frame_span;
	VEC(struct finding) findings; /* those that have followed its readings so far */
	bool was_returned;
	enum saved_totals totals;
	VEC(struct held_frame) held;
	struct idmap runs; /* by host, rank and benchmark */
	/* How often a frame has had each of perf's names in each place, or hyperfine each command.
	 */
	struct idmap repeats;
	struct idmap indices;

	/* The last line. */
	VEC(struct hwt_reading) readings;
	struct saved_span span;
	struct finding finding;
	VEC(struct saved_member) members;
	struct cells cells;
	enum saved_line pending; /* it ended a frame, and is still to be taken */

	struct listing_column columns[RECORD_FIELD_COUNT];
	struct saved_header header;
	struct saved_perf_state perf;
	struct hyperfine_export hyperfine;
	string_vec metric_columns; /* of perf's --metric-only */

	bool is_recognised;
	size_t unknown_lines; /* before anything was recognised */
	size_t first_unknown_line;
	const char *other_format; /* that one of those lines belongs to */
	int failure; /* that ends the file */
};

static inline const char *reader_intern(struct hwt_reader *reader, const char *text)
{
	return strmap_intern(&reader->texts, text);
}

/* NULL if the line has no such member. */
static inline char *reader_member(const struct hwt_reader *reader, const char *name)
{
	vec_for_each(member, &reader->members) {
		if (*member->name == *name && !strcmp(member->name, name))
			return member->text;
	}
	return NULL;
}

/* Adds a reading to those of the line. A NULL @unit is "". NULL if memory runs out. */
static inline struct hwt_reading *reader_add_reading(struct hwt_reader *reader, const char *name,
						     const char *unit)
{
	if (vec_push(&reader->readings,
		     (struct hwt_reading){ .name = reader_intern(reader, name),
					   .unit = unit && *unit ? reader_intern(reader, unit)
								 : "" }))
		return NULL;
	return vec_last(&reader->readings);
}

/* A whole number stays exact. False if it is out of range. */
static inline bool reading_set_numeral(struct hwt_reading *reading, const struct numeral *numeral)
{
	uint64_t whole;
	double number;

	if (!number_parse_u64(numeral->plain, 10, &whole))
		reading_set_whole(reading, whole);
	else if (!number_parse_double(numeral->plain, &number))
		reading_set_value(reading, number);
	else
		return false;
	return true;
}

/* json_line.c */

/* Splits the line into `members`, in place. After -EBADMSG they are those that were whole. */
int json_line_split(struct hwt_reader *reader);

/* A position in an array or an object. Its text is changed, so it can be read only once. */
struct json_cursor {
	char *at; /* NULL after a syntax error */
	char closer;
};

/* @opener is '[' or '{'. If @nested is NULL or anything else, that counts as a syntax error. */
struct json_cursor json_enter(char *nested, char opener);

/* Gets the next member, or the next item without a name. False at the end, and at an error. */
bool json_next(struct json_cursor *cursor, struct saved_member *member);

static inline bool json_has_ended(const struct json_cursor *cursor)
{
	return cursor->at && *cursor->at == cursor->closer;
}

/* read_hyperfine.c */

/* Whether @line, before any record, is the one with which hyperfine's results start. */
bool hyperfine_starts_at(const char *line);

/* Puts the next run into `readings`; 0 at the end. The first call reads the rest of the file. */
int hyperfine_next_run(struct hwt_reader *reader);

/* read_records.c */

int records_parse_json(struct hwt_reader *reader);

/* Returns SAVED_NOTHING if the line is no header. */
int records_parse_header(struct hwt_reader *reader);
int records_parse_csv(struct hwt_reader *reader);

/* These act on the `members` of a SAVED_HEADING and of a SAVED_RECORD. */
int records_take_meta(struct hwt_reader *reader);
int records_pass_on(struct hwt_reader *reader);

/* read_perf.c */

int perf_parse_json(struct hwt_reader *reader);
bool perf_is_metric_object(const struct hwt_reader *reader);
int perf_parse_metric_object(struct hwt_reader *reader);
int perf_parse_text(struct hwt_reader *reader);

/* runs.c */

/* Returns 1 if it moved the frame to `held`, since later frames must show which run it is of. */
int runs_hold_frame(struct hwt_reader *reader);

/* Makes the first held frame the current one, once `totals` is decided. */
bool runs_take_held(struct hwt_reader *reader);

/* Sets the run and the start. The runs' numbers go on where the file's start again. */
int runs_number_frame(struct hwt_reader *reader);

/* guess.c */

/* Whether @name is surely an event's: a generic or a raw one, or PMU/TERMS/. */
bool guess_is_event(const char *name);

/* Sets the role and the kind, where a file has no `kind`. A level stays one. */
void guess_role_and_kind(struct hwt_reader *reader, struct hwt_reading *reading);

/* The format of another tool that @line is typical of, as "turbostat's output"; or NULL. */
const char *guess_other_format(const char *line);
