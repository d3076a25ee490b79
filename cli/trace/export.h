/* SPDX-License-Identifier: MIT */
/*
 * For speed, a format of "trace merge" makes the text of each source and series once, and then
 * builds each row from those texts and bare digits, in the output's own buffer.
 */
#pragma once

#include "trace/decimal.h"
#include "trace/stream.h"

enum {
	COPY_STEP = 32, /* so many bytes are copied at once */
	ROW_ROOM = 512, /* holds the numbers and literals of any row */
};

struct preformatted {
	const char *bytes;
	size_t length;
};

struct preformatted_list {
	struct preformatted *items;
	size_t room; /* that any of them takes */
};

typedef void preformatter(struct text *text, const struct hwt_merge *merge, uint32_t index);

/* The @list lives as long as the stream. */
int preformat(struct point_stream *stream, size_t count, preformatter *format,
	      struct preformatted_list *list);

/* The JSON members host, rank, pid and tid, where they are known, each after a comma. */
void format_thread_members(struct text *text, const struct hwt_merge *merge, uint32_t source);

static inline char *put_preformatted(char *out, const struct preformatted *text)
{
	const size_t length = text->length;

	memcpy(out, text->bytes, COPY_STEP);
	if (length > COPY_STEP)
		memcpy(out, text->bytes, length);
	return out + length;
}

#define put_literal(out, literal) ((char *)mempcpy(out, "" literal, sizeof(literal) - 1))

/* A duration of @time on a clock of @hz, with three decimals. */
char *put_microseconds(char *out, uint64_t time, uint64_t hz);
