/* SPDX-License-Identifier: MIT */
#include "trace/spool.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/error.h"
#include "base/swar.h"

/*
 * An encoded point is a control byte, its source and series if they differ from the last point's,
 * the time since that point, and the zigzag-encoded value. The two numbers take 1 to 8 bytes each.
 * They are copied as whole words, so every buffer has LONGEST_POINT bytes of slack.
 */
enum {
	LENGTH_BITS = 3,
	LENGTH_MASK = 7,
	NEW_ORIGIN = 1 << 6,
	LONGEST_POINT = 1 + 3 * 8,
	/* Once there is a file, only this much of the buffer is used, so that it stays cached. */
	WRITE_SIZE = 256 << 10,
};

static unsigned int extra_bytes(uint64_t number)
{
	return (unsigned int)(63 ^ __builtin_clzll(number | 1)) / 8;
}

static uint8_t *encode(uint8_t *out, const struct hwt_point *point, const struct hwt_point *last)
{
	const uint64_t step = point->time - last->time;
	const uint64_t value = (uint64_t)point->value << 1 ^ (uint64_t)(point->value >> 63);
	const unsigned int step_extra = extra_bytes(step);
	const unsigned int value_extra = extra_bytes(value);
	unsigned int control = step_extra | value_extra << LENGTH_BITS;
	uint8_t *at = out + 1;

	if (point->source != last->source || point->series != last->series) {
		control |= NEW_ORIGIN;
		word_store(at, (uint64_t)point->series << 32 | point->source);
		at += 8;
	}
	*out = (uint8_t)control;
	word_store(at, step);
	at += step_extra + 1;
	word_store(at, value);
	return at + value_extra + 1;
}

static uint64_t read_number(const uint8_t **at, unsigned int extra)
{
	const uint64_t number = word_load(*at) & UINT64_MAX >> (56 - 8 * extra);

	*at += extra + 1;
	return number;
}

/* @point holds the previous point, and gets the next. */
static const uint8_t *decode(const uint8_t *at, struct hwt_point *point)
{
	const unsigned int control = *at++;
	uint64_t value;

	if (control & NEW_ORIGIN) {
		point->source = (uint32_t)word_load(at);
		point->series = (uint32_t)(word_load(at) >> 32);
		at += 8;
	}
	point->time += read_number(&at, control & LENGTH_MASK);
	value = read_number(&at, control >> LENGTH_BITS & LENGTH_MASK);
	point->value = (int64_t)(value >> 1 ^ -(value & 1));
	return at;
}

static int fail(const struct spool *spool, const char *verb, int code)
{
	return error_set(
		code,
		"cannot %s a temporary file in %s: %s; set TMPDIR to a directory with room "
		"for about 8 bytes a point",
		verb, spool->directory, error_text(code));
}

static int make_file(struct spool *spool)
{
	char path[PATH_MAX];

	spool->fd = open(spool->directory, O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);
	if (spool->fd >= 0)
		return 0;

	/* NFS, for one, has no O_TMPFILE. */
	if (snprintf(path, sizeof(path), "%s/hwtally-XXXXXX", spool->directory) >=
	    (int)sizeof(path))
		return fail(spool, "make", ENAMETOOLONG);
	spool->fd = mkostemp(path, O_CLOEXEC);
	if (spool->fd < 0)
		return fail(spool, "make", errno);
	unlink(path);
	return 0;
}

static int write_buffer(struct spool *spool)
{
	int err = spool->fd < 0 ? make_file(spool) : 0;

	for (size_t done = 0; !err && done < spool->buffered;) {
		ssize_t length = write(spool->fd, spool->buffer + done, spool->buffered - done);

		if (length > 0)
			done += (size_t)length;
		else if (!length || errno != EINTR)
			err = fail(spool, "write", length ? errno : ENOSPC);
	}
	spool->written += spool->buffered;
	spool->buffered = 0;
	spool->capacity = MIN(spool->capacity, WRITE_SIZE);
	return err;
}

struct sorted_run spool_start_run(const struct spool *spool)
{
	const uint64_t end = spool->written + spool->buffered;

	return (struct sorted_run){ .start = end, .end = end };
}

int spool_append(struct spool *spool, struct sorted_run *run, const struct hwt_point *points,
		 size_t count)
{
	const struct hwt_point *const end = points + count;
	struct hwt_point last = run->last;

	if (!spool->buffer && !(spool->buffer = malloc(spool->capacity + LONGEST_POINT)))
		return error_no_memory();
	if (run->start == run->end)
		run->first_time = points->time;

	while (points < end) {
		int err = spool->buffered >= spool->capacity ? write_buffer(spool) : 0;
		const uint8_t *const full = spool->buffer + spool->capacity;
		uint8_t *at = spool->buffer + spool->buffered;

		if (err)
			return err;
		for (; points < end && at < full; points++) {
			const struct hwt_point point = *points;

			at = encode(at, &point, &last);
			last = point;
		}
		spool->buffered = (size_t)(at - spool->buffer);
	}
	run->last = last;
	run->end = spool->written + spool->buffered;
	return 0;
}

int spool_flush(struct spool *spool)
{
	return spool->fd >= 0 ? write_buffer(spool) : 0;
}

void spool_discard(struct spool *spool, const struct sorted_run *run)
{
	if (spool->fd >= 0)
		fallocate(spool->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)run->start,
			  (off_t)(run->end - run->start));
}

void spool_free(struct spool *spool)
{
	if (spool->fd >= 0)
		close(spool->fd);
	free(spool->buffer);
}

int run_reader_open(struct run_reader *reader, const struct spool *spool,
		    const struct sorted_run *run, size_t capacity)
{
	*reader = (struct run_reader){
		.spool = spool,
		.offset = run->start,
		.end = run->end,
		.capacity = MIN(capacity, run->end - run->start) + LONGEST_POINT,
	};
	reader->buffer = calloc(1, reader->capacity + LONGEST_POINT);
	return reader->buffer ? 0 : error_no_memory();
}

static int refill(struct run_reader *reader)
{
	const struct spool *spool = reader->spool;
	size_t wanted;

	reader->filled -= reader->at;
	memmove(reader->buffer, reader->buffer + reader->at, reader->filled);
	reader->at = 0;

	while ((wanted = MIN(reader->capacity - reader->filled, reader->end - reader->offset))) {
		uint8_t *to = reader->buffer + reader->filled;
		ssize_t length = (ssize_t)wanted;

		if (spool->fd < 0)
			memcpy(to, spool->buffer + reader->offset, wanted);
		else
			length = pread(spool->fd, to, wanted, (off_t)reader->offset);
		if (length < 0 && errno == EINTR)
			continue;
		if (length <= 0)
			return fail(spool, "read", length ? errno : EIO);
		reader->filled += (size_t)length;
		reader->offset += (size_t)length;
	}
	return 0;
}

int run_reader_next(struct run_reader *reader, struct hwt_point *points, int most)
{
	int err = reader->filled - reader->at < LONGEST_POINT ? refill(reader) : 0;
	struct hwt_point point = reader->last;
	const uint8_t *at = reader->buffer + reader->at;
	const uint8_t *limit = reader->buffer + reader->filled;
	int count = 0;

	if (err)
		return err;
	/* The buffer may end inside a point. */
	if (reader->offset < reader->end)
		limit -= LONGEST_POINT - 1;
	while (count < most && at < limit) {
		at = decode(at, &point);
		points[count++] = point;
	}
	reader->at = (size_t)(at - reader->buffer);
	reader->last = point;
	return count;
}

void run_reader_close(struct run_reader *reader)
{
	free(reader->buffer);
}
