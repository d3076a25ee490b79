/* SPDX-License-Identifier: MIT */
/*
 * The formats of "trace merge". A writer spells what it says of each source and series once, and
 * then makes each row from those phrases and bare digits.
 */
#pragma once

#include "base/arena.h"
#include "commands/trace/stream.h"
#include "format/bulk.h"
#include "format/decimal.h"

struct merge_job {
	struct stream stream;
	struct bulk out;
	bool series_were_named;
};

/* Each writes the whole stream. */
int write_cfa(struct merge_job *job);
int write_csv(struct merge_job *job);
int write_jsonl(struct merge_job *job);
int write_chrome(struct merge_job *job);

enum {
	PHRASE_STEP = 32, /* so many bytes are copied at once */
	ROW_ROOM = 512, /* holds the numbers and fixed words of any row */
};

struct phrase {
	const char *bytes;
	size_t length;
};

/* A zeroed one is empty. */
struct phrases {
	struct phrase *items;
	size_t room; /* that any of them takes */
	struct arena arena;
};

typedef void phrase_speller(struct text *text, const struct hwt_merge *merge, uint32_t index);

int phrases_make(struct phrases *phrases, const struct hwt_merge *merge, size_t count,
		 phrase_speller *spell);
void phrases_free(struct phrases *phrases);

static inline char *put_phrase(char *out, const struct phrase *phrase)
{
	const size_t length = phrase->length;

	memcpy(out, phrase->bytes, PHRASE_STEP);
	if (length > PHRASE_STEP)
		memcpy(out, phrase->bytes, length);
	return out + length;
}

#define put_literal(out, literal) ((char *)mempcpy(out, "" literal, sizeof(literal) - 1))

/* A span of @time, on a clock of @hz, with nine decimals. */
char *put_seconds(char *out, uint64_t time, uint64_t hz);

/* The same in microseconds, with three. */
char *put_microseconds(char *out, uint64_t time, uint64_t hz);
