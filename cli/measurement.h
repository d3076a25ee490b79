/* SPDX-License-Identifier: MIT */
/*
 * The one loop of a measuring command. It runs the workload, forwards signals, enforces the
 * timeout, services the counters and sensors, writes their frames, and works out the exit status.
 *
 * A command sets `options`, calls measurement_open_writer(), process_set_up() and
 * measurement_new_workload(), opens `counters` or `freq`, and then calls measurement_run() and
 * measurement_finish().
 */
#pragma once

#include <poll.h>

#include "command.h"
#include "process.h"

struct measurement;

/* What the command line asks for. A zero means that the option was not given. */
struct measurement_options {
	const char *const *argv;
	int interval_ms;
	int interval_count;
	int timeout_ms;
	bool summary; /* a total follows the intervals */
	bool strict;
};

/* What a command does on each event of the loop. Any may be NULL. A result of 1 ends the counting.
 */
struct measurement_ops {
	int (*start)(struct measurement *m); /* in place of measurement_start_clocks() */
	int (*tick)(struct measurement *m);
	int (*alarm)(struct measurement *m); /* `alarm_at_ns` has come */
	int (*input)(struct measurement *m); /* the descriptor of measurement_watch() is readable */
	int (*report)(struct measurement *m); /* SIGUSR1 */
	int (*finish)(struct measurement *m); /* counting ends; the workload may still run */
	/* In place of hwt_counters_read() */
	int (*read)(struct measurement *m, enum hwt_span span, const struct hwt_frame **frame);
};

enum poll_source {
	LOOP_FD_SIGNALS,
	LOOP_FD_COUNTERS,
	LOOP_FD_FREQ,
	LOOP_FD_INPUT,
	LOOP_FD_TICKS,
	LOOP_FD_COUNT,
};

/* The state of the loop, which starts anew with each run. */
struct measurement_loop {
	struct pollfd sources[LOOP_FD_COUNT];
	uint64_t origin_ns; /* of the intervals and the timeout */
	uint64_t kill_at_ns;
	int intervals_left; /* of --interval-count; 0 without it */
	bool has_ended; /* the workload exited; without one, the targets did or we were stopped */
	bool is_terminating; /* after the timeout or an error */
	int status; /* the workload's, as a shell gives it; 0 without one, or if we terminated it */
};

/* A zeroed one has nothing open. */
struct measurement {
	struct measurement_options options;
	const struct measurement_ops *ops;
	void *data; /* for the ops */
	struct process process;
	struct progress progress;
	struct text subject; /* for titles */

	/* Each may be NULL. measurement_finish() frees them. */
	struct hwt_events *events;
	struct hwt_workload *workload;
	struct hwt_counters *counters;
	struct hwt_freq *freq;
	struct hwt_writer *writer;

	/* Deadlines on the clock of command_now_ns(). 0 means none. */
	uint64_t alarm_at_ns;
	uint64_t timeout_at_ns;
	struct measurement_loop loop;

	unsigned int run; /* the number that totals get, or 0 */
	bool labels_host; /* the sensors' readings get the label host */
	bool counts_probe; /* the counters include the threads that probe the frequency */
	bool hangup_reopens;
	bool has_begun; /* hwt_writer_begin() was called */
	struct joined_frame *with_sensors;

	int interruption; /* the last signal that asked us to end, or 0 */
	int exit_status; /* of the first workload that failed */
	bool has_failed; /* an error of ours was printed */
	struct text first_missing; /* for --strict */
};

/*
 * Opens the writer for @command, with `subject` and the workload's argv. It changes no file
 * until a run has started, so a workload that cannot start costs no file its contents.
 */
int measurement_open_writer(struct measurement *m, const struct hwt_writer_options *options,
			    const char *command);

/* Forks the workload, if there is one. A NULL @environment is ours. */
int measurement_new_workload(struct measurement *m, const char *const *environment);

/*
 * Starts the workload, counts, and waits for the workload: as in perf, it runs on after
 * --interval-count. It reports its own errors, and returns whether the counting had none.
 */
bool measurement_run(struct measurement *m);

/* Only the counting, for a command without a workload. It returns an error, and prints none. */
int measurement_count(struct measurement *m);

/*
 * Waits for a workload that was started. It forwards signals, services the counters and enforces
 * `timeout_at_ns`, and calls no ops.
 */
int measurement_wait(struct measurement *m);

/* Takes the signals that came between two runs, and returns whether we were asked to end. */
bool measurement_is_interrupted(struct measurement *m);

/* Starts the intervals and the timeout. */
int measurement_start_clocks(struct measurement *m);

/* Calls the op `input` whenever @fd is readable, until the run ends or this is called with -1. */
void measurement_watch(struct measurement *m, int fd);

/* Reads the counters and then the sensors into one frame, which is valid until the next read. */
int measurement_read(struct measurement *m, enum hwt_span span, const struct hwt_frame **frame);

/* With --strict, makes the exit status say so if a reading of @frame has no value. */
void measurement_check(struct measurement *m, const struct hwt_frame *frame);

int measurement_write(struct measurement *m, const struct hwt_frame *frame);

/* Reads, checks and writes. */
int measurement_print(struct measurement *m, enum hwt_span span);

/* The usual ops `tick`, `report` and `finish`. */
int measurement_print_interval(struct measurement *m);
int measurement_print_so_far(struct measurement *m);
int measurement_print_last(struct measurement *m);

/* Prints the last error, and makes the exit status say that we failed. */
void measurement_fail(struct measurement *m);

/* Closes the sensors and the counters, and frees the workload. Another run may follow. */
void measurement_end_run(struct measurement *m);

/* Closes the writer, frees everything, and returns the exit status. */
int measurement_finish(struct measurement *m);
