/* SPDX-License-Identifier: MIT */
/* A frame: a span of time and the readings taken over it. */
#pragma once

#include "base/arena.h"
#include "base/idmap.h"
#include "base/vec.h"
#include "frame/reading.h"

/* A time that a frame reports beside its readings. */
struct frame_time {
	uint64_t ns; /* in a summary, the mean */
	double stddev_ns; /* if the frame's runs > 1 */
};

/* A line about a whole frame. docs/reference/output.md lists the codes, which never change. */
struct remark {
	const char *code;
	const char *text;
};

/* At most one for each code. The texts are borrowed. */
struct remarks {
	size_t count;
	struct remark items[12];
};

/* A conclusion from a frame's readings. The texts are borrowed. */
struct finding {
	const char *name; /* what it is about */
	const char *text; /* whole sentences, which name the place if there are several */
	struct labels labels; /* of that place */
};

/* The array is borrowed too, from whatever made the frame. */
struct findings {
	const struct finding *items;
	size_t count;
};

struct hwt_frame {
	enum hwt_span span;
	uint64_t start_ns; /* of the span, since the measurement began; 0 for a total */
	uint64_t time_ns; /* the end of the span, on the same clock */
	uint64_t unix_ns; /* the same moment on the wall clock */
	uint64_t origin_ns; /* of a live measurement, on any clock, which identifies it; or 0 */
	struct frame_time elapsed;

	/* What the kernel charged a workload that has ended. */
	bool has_cpu_times;
	struct frame_time user;
	struct frame_time system;

	unsigned int run; /* which of several runs this is, from 1; or 0 */
	unsigned int runs; /* 0 outside a summary */
	unsigned int ranks; /* how many ranks its readings are statistics over; or 0 */
	label_set split; /* the labels that distinguish an event's readings */
	struct remarks remarks;
	struct findings findings;

	VEC(struct hwt_reading) readings;
};

/* Replaces a remark with the same code. A NULL @text adds nothing. */
void remarks_add(struct remarks *remarks, const char *code, const char *text);

void remarks_add_all(struct remarks *remarks, const struct remarks *more);

/* The text of the remark with @code, or NULL. */
const char *remarks_find(const struct remarks *remarks, const char *code);

/* These replace each borrowed text with a copy in @arena. */
int remarks_copy_texts(struct remarks *remarks, struct arena *arena);
int findings_copy(struct findings *findings, struct arena *arena); /* and the array */
int reading_copy_texts(struct hwt_reading *reading, struct arena *arena);

/* The same for a metric's formula and inputs. @copies, zeroed at first, serves one frame. */
int reading_copy_formula(struct hwt_reading *reading, struct idmap *copies, struct arena *arena);

/* Removes the readings but keeps their memory, and takes the rest from @like. NULL zeroes it. */
void frame_reset(struct hwt_frame *frame, const struct hwt_frame *like);

/* Sets `split` from the labels that the readings have. */
void frame_find_split(struct hwt_frame *frame);

static inline uint64_t frame_span_ns(const struct hwt_frame *frame,
				     const struct hwt_reading *reading)
{
	return reading->elapsed_ns ? reading->elapsed_ns : frame->elapsed.ns;
}

void frame_fill_record(const struct hwt_frame *frame, const struct hwt_reading *reading,
		       struct hwt_record *record);
