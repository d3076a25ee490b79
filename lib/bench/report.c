/* SPDX-License-Identifier: MIT */
#include "bench/report.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "base/error.h"

static size_t size_of(size_t outcome_count)
{
	return sizeof(struct report) + outcome_count * sizeof(struct outcome);
}

int report_new(size_t outcome_count, struct report **report)
{
	struct report *made = mmap(NULL, size_of(outcome_count), PROT_READ | PROT_WRITE,
				   MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (made == MAP_FAILED)
		return error_no_memory();
	made->outcome_count = outcome_count;
	*report = made;
	return 0;
}

void report_free(struct report *report)
{
	if (report)
		munmap(report, size_of(report->outcome_count));
}

void report_add(struct report *report, size_t index, const struct figure *figure,
		struct caveat caveat)
{
	struct outcome *outcome = &report->outcomes[index];

	if (outcome->is_known && status_has_value(outcome->status) != (figure != NULL))
		outcome->status = HWT_STATUS_PARTIAL;
	else if (!outcome->is_known || status_is_worse(caveat.status, outcome->status))
		outcome->status = caveat.status;
	outcome->is_known = true;
	if (caveat.reason && (!figure || !*outcome->reason))
		snprintf(outcome->reason, sizeof(outcome->reason), "%s", caveat.reason);
	if (figure) {
		outcome->figure.value += figure->value;
		outcome->figure.low += figure->low;
		outcome->figure.high += figure->high;
	}
}

void report_log(void *data, const char *line)
{
	static const char full[] = "the rest of the log is left out, as it has over 1 MiB";
	struct report *report = data;
	const size_t room = REPORT_LOG_SIZE - report->log_length;

	if (room < sizeof(full))
		return;
	if (strlen(line) + 1 > room - sizeof(full)) {
		memcpy(report->log + report->log_length, full, sizeof(full));
		report->log_length = REPORT_LOG_SIZE;
		return;
	}
	memcpy(report->log + report->log_length, line, strlen(line) + 1);
	report->log_length += strlen(line) + 1;
}

void report_replay_log(const struct report *report, const struct log *log)
{
	for (const char *line = report->log; line < report->log + report->log_length && *line;
	     line += strlen(line) + 1)
		log->write(log->data, line);
}
