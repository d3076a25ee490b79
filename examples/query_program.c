/* SPDX-License-Identifier: MIT */
/*
 * Starts counting every program, and answers questions about them while counting goes on:
 *
 *	query_program task-clock,page-faults user
 *	processes chrome		what each of its processes has used so far
 *	threads chrome			the same for each thread
 *	value chrome page-faults 1234	one metric of one process
 *	stop
 *
 * Build: cc query_program.c $(pkg-config --cflags --libs hwtally) -o query_program
 */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <hwtally/hwtally.h>

#define BY_PROCESS HWT_BY(HWT_LABEL_PID)
#define BY_THREAD (BY_PROCESS | HWT_BY(HWT_LABEL_TID))

static int start(const char *names, enum hwt_level level, struct hwt_events **events,
		 struct hwt_counters **counters)
{
	const struct hwt_events_options what = { .size = sizeof(what), .level = level };
	const struct hwt_counters_options how = {
		.size = sizeof(how),
		.split = BY_THREAD,
		/* The library's own thread keeps up with the kernel while we wait for input. */
		.flags = HWT_COUNTERS_ALL_PROGRAMS | HWT_COUNTERS_KEEP_EXITED |
			 HWT_COUNTERS_BACKGROUND,
	};
	int err = hwt_events_new(&what, events);

	if (err >= 0)
		err = hwt_events_add(*events, names);
	return err < 0 ? err : hwt_counters_open(*events, &how, counters);
}

static void print_reading(const struct hwt_reading *reading)
{
	const char *reason = hwt_reading_reason(reading);
	const char *state = hwt_reading_label_text(reading, HWT_LABEL_STATE);
	double value;
	int64_t id;

	if (hwt_reading_label_number(reading, HWT_LABEL_PID, &id) == 0)
		printf("pid %" PRId64 " ", id);
	if (hwt_reading_label_number(reading, HWT_LABEL_TID, &id) == 0)
		printf("tid %" PRId64 " ", id);
	printf("%s %s", hwt_reading_name(reading), hwt_status_name(hwt_reading_status(reading)));
	if (hwt_reading_value(reading, &value) == 0)
		printf(" %.0f%s", value, hwt_reading_unit(reading));
	if (state)
		printf(" %s", state);
	if (reason)
		printf(" (%s)", reason);
	printf("\n");
}

static int print_all(struct hwt_counters *counters, const char *program, uint64_t split)
{
	const struct hwt_frame *frame;
	int err = hwt_counters_query(counters, program, split, &frame);

	for (size_t i = 0; err >= 0 && i < hwt_frame_size(frame); i++)
		print_reading(hwt_frame_reading(frame, i));
	return err;
}

static int print_one(struct hwt_counters *counters, const char *program, const char *metric,
		     int pid)
{
	const struct hwt_reading *reading;
	const struct hwt_frame *frame;
	int err = hwt_counters_query(counters, program, BY_PROCESS, &frame);

	if (err >= 0)
		err = hwt_frame_find(frame, metric, pid, &reading);
	if (err >= 0)
		print_reading(reading);
	return err;
}

/* Each mistake has an errno of its own. */
static const char *kind_of(int err)
{
	switch (err) {
	case -ESHUTDOWN:
		return "stopped";
	case -ENOENT:
		return "unknown metric";
	case -ESRCH:
		return "unknown process";
	default:
		return "failed";
	}
}

static void answer(struct hwt_counters *counters, const char *line)
{
	char verb[16] = "";
	char program[256];
	char metric[256];
	char pid[16];
	int words = sscanf(line, "%15s %255s %255s %15s", verb, program, metric, pid);
	int err = 0;

	if (words == 2 && strcmp(verb, "processes") == 0)
		err = print_all(counters, program, BY_PROCESS);
	else if (words == 2 && strcmp(verb, "threads") == 0)
		err = print_all(counters, program, BY_THREAD);
	else if (words == 4 && strcmp(verb, "value") == 0)
		err = print_one(counters, program, metric, (int)strtol(pid, NULL, 10));
	else if (words == 1 && strcmp(verb, "stop") == 0)
		err = hwt_counters_stop(counters);
	else
		printf("say processes NAME, threads NAME, value NAME METRIC PID, or stop\n");
	if (err < 0)
		printf("%s: %s\n", kind_of(err), hwt_error_message());
}

int main(int argc, char **argv)
{
	static const char *const levels[] = {
		[HWT_LEVEL_ALL] = "both", [HWT_LEVEL_USER] = "user", [HWT_LEVEL_KERNEL] = "kernel"
	};
	struct hwt_counters *counters = NULL;
	struct hwt_events *events = NULL;
	enum hwt_level level = HWT_LEVEL_ALL;
	char line[1024];
	int err;

	while (argc == 3 && level <= HWT_LEVEL_KERNEL && strcmp(argv[2], levels[level]) != 0)
		level++;
	if (argc != 3 || level > HWT_LEVEL_KERNEL) {
		fprintf(stderr, "usage: %s EVENTS user|kernel|both\n", argv[0]);
		return 2;
	}

	err = start(argv[1], level, &events, &counters);
	if (err < 0)
		fprintf(stderr, "%s\n", hwt_error_message());
	while (err >= 0 && puts("ready") >= 0 && fflush(stdout) == 0 &&
	       fgets(line, sizeof(line), stdin))
		answer(counters, line);

	hwt_counters_close(counters);
	hwt_events_free(events);
	return err < 0 ? 2 : 0;
}
