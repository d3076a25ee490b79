/* SPDX-License-Identifier: MIT */
#include "run/verdict.h"

#include "command.h"

void verdict_fail(struct verdict *verdict)
{
	command_say("%s", error_message());
	verdict->failed = true;
}

void verdict_note_status(struct verdict *verdict, int workload_status)
{
	if (!verdict->workload_status)
		verdict->workload_status = workload_status;
}

bool verdict_start_workload(struct verdict *verdict, struct hwt_workload *workload)
{
	int err = workload ? hwt_workload_start(workload) : 0;

	if (err)
		verdict_note_status(verdict, command_fail(err == -ENOENT ? STATUS_NOT_FOUND
									 : STATUS_NOT_EXECUTABLE));
	return !err;
}

void verdict_require_values(struct verdict *verdict, const struct hwt_frame *frame)
{
	vec_for_each(reading, &frame->readings) {
		if (verdict->first_missing.length)
			return;
		if (!reading_has_value(reading) && !reading_is_dispensable(reading))
			text_printf(&verdict->first_missing, "%s has no value: %s", reading->name,
				    reading->reason ? reading->reason
						    : hwt_status_name(reading->status));
	}
}

int verdict_finish(struct verdict *verdict)
{
	if (verdict->first_missing.length || verdict->first_missing.failed) {
		command_say("--strict: %s", text_string(&verdict->first_missing));
		verdict->failed = true;
	}
	text_free(&verdict->first_missing);
	return verdict->failed ? STATUS_TOOL_FAILED : verdict->workload_status;
}
