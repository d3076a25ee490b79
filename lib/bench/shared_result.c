/* SPDX-License-Identifier: MIT */
#include "bench/shared_result.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "base/error.h"

static size_t size_of(size_t result_count)
{
	return sizeof(struct shared_result) + result_count * sizeof(struct event_result);
}

int shared_result_new(size_t result_count, struct shared_result **shared)
{
	struct shared_result *made = mmap(NULL, size_of(result_count), PROT_READ | PROT_WRITE,
					  MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (made == MAP_FAILED)
		return error_no_memory();
	made->result_count = result_count;
	*shared = made;
	return 0;
}

void shared_result_free(struct shared_result *shared)
{
	if (shared)
		munmap(shared, size_of(shared->result_count));
}

void shared_result_add(struct shared_result *shared, size_t index, const struct bounded_value *cost,
		       struct caveat caveat)
{
	struct event_result *result = &shared->results[index];

	if (result->is_known && status_has_value(result->status) != (cost != NULL))
		result->status = HWT_STATUS_PARTIAL;
	else if (!result->is_known || status_is_worse(caveat.status, result->status))
		result->status = caveat.status;
	result->is_known = true;
	if (caveat.reason && (!cost || !*result->reason))
		snprintf(result->reason, sizeof(result->reason), "%s", caveat.reason);
	if (cost) {
		result->cost.value += cost->value;
		result->cost.low += cost->low;
		result->cost.high += cost->high;
	}
}

void shared_result_log(void *data, const char *line)
{
	static const char full[] = "the rest of the log is left out, as it has over 1 MiB";
	struct shared_result *shared = data;
	const size_t room = SHARED_LOG_SIZE - shared->log_length;

	if (room < sizeof(full))
		return;
	if (strlen(line) + 1 > room - sizeof(full)) {
		memcpy(shared->log + shared->log_length, full, sizeof(full));
		shared->log_length = SHARED_LOG_SIZE;
		return;
	}
	memcpy(shared->log + shared->log_length, line, strlen(line) + 1);
	shared->log_length += strlen(line) + 1;
}

void shared_result_replay_log(const struct shared_result *shared, const struct log *log)
{
	for (const char *line = shared->log; line < shared->log + shared->log_length && *line;
	     line += strlen(line) + 1)
		log->write(log->data, line);
}
