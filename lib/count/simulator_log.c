/* SPDX-License-Identifier: MIT */
#include "count/simulator_log.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/number.h"

enum {
	READ_SIZE = 16 << 10
};

static struct simulator_record parse(const char *line)
{
	const struct simulator_record message = { .text = line };
	uint64_t numbers[2 + SIMULATED_EVENT_COUNT];
	struct simulator_record record;
	const char *at = line + 2;

	if (line[0] != '@' || !line[1])
		return message;
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		if (*at++ != ' ' || number_scan_u64(&at, 10, &numbers[i]))
			return message;
	}
	if (*at != ' ' || numbers[0] > INT_MAX || numbers[1] > INT_MAX)
		return message;
	record = (struct simulator_record){ (enum simulator_record_type)line[1], (pid_t)numbers[0],
					    (pid_t)numbers[1], .text = at + 1 };
	memcpy(record.counts, numbers + 2, sizeof(record.counts));
	return record;
}

/* Keeps the start of a line that is not yet whole. Returns 1 if there was more to read. */
static int read_more(struct simulator_log *log)
{
	struct text *buffer = &log->buffer;
	char bytes[READ_SIZE];
	const ssize_t size = pread(log->fd, bytes, sizeof(bytes), log->offset);

	if (size <= 0)
		return size ? error_from_errno("cannot read the simulator's counts") : 0;
	if (log->taken)
		memmove(buffer->bytes, buffer->bytes + log->taken, buffer->length - log->taken);
	text_truncate(buffer, buffer->length - log->taken);
	text_add_bytes(buffer, bytes, (size_t)size);
	log->taken = 0;
	log->offset += size;
	return text_check(buffer) ?: 1;
}

int simulator_log_next(struct simulator_log *log, struct simulator_record *record)
{
	int result = 1;

	while (result > 0) {
		const size_t left = log->buffer.length - log->taken;
		char *line = (char *)text_string(&log->buffer) + log->taken;
		char *end = memchr(line, '\n', left);

		if (!end) {
			result = read_more(log);
			continue;
		}
		*end = '\0';
		log->taken += (size_t)(end - line) + 1;
		*record = parse(line);
		if (*line)
			return 1;
	}
	return result;
}

void simulator_log_release(struct simulator_log *log)
{
	if (log->fd >= 0)
		close(log->fd);
	text_free(&log->buffer);
}
