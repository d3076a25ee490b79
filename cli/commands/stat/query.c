/* SPDX-License-Identifier: MIT */
#include "commands/stat/query.h"

#include <string.h>

#include "commands/stat/target.h"

static bool is_whole_target(const struct stat_settings *settings, const char *program)
{
	return !program || (settings->programs.count == 1 &&
			    !strcmp(basename(settings->programs.items[0]), basename(program)));
}

static int read_program(const struct stat_settings *settings, struct hwt_counters *counters,
			const char *program, const struct hwt_frame **frame)
{
	const uint64_t split = target_split(settings);
	int err;

	if (!(split & HWT_BY(HWT_LABEL_PID)))
		return error_set(EINVAL,
				 "--control: 'query %.80s' needs the counts of each process; start "
				 "stat with --per-process, --per-thread or --name",
				 program);
	err = hwt_counters_query(counters, program, split, frame);
	if (err == -ESHUTDOWN)
		return error_set(ESHUTDOWN,
				 "--control: 'query %.80s' came while counting was disabled; send "
				 "it before 'disable', or send 'query' alone",
				 program);
	return err;
}

int query_print(struct job *job, struct hwt_counters *counters, const char *program)
{
	const struct hwt_frame *frame;
	int err = is_whole_target(job->settings, program)
			  ? job_read(job, counters, HWT_SPAN_TOTAL, &frame)
			  : read_program(job->settings, counters, program, &frame);

	return err ? err : job_print(job, frame);
}
