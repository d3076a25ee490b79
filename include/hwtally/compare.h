/* SPDX-License-Identifier: MIT */
/*
 * Decides whether contenders differ: commands, or anything that the caller measures. They run in
 * rounds of random order until the answer is clear. docs/guides/compare.md has the method. The
 * rules of <hwtally/hwtally.h> hold, and a comparison belongs to the process that made it.
 */
#ifndef HWTALLY_COMPARE_H
#define HWTALLY_COMPARE_H

#include <hwtally/hwtally.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

struct hwt_comparison;
struct hwt_writer;

/** What commands are compared by, as far as the machine can count it, if no events are given. */
#define HWT_COMPARISON_EVENTS "duration_time,task-clock,peak_memory,page-faults,instructions,cycles"

enum hwt_comparison_flag {
	HWT_COMPARISON_GATE = 1 << 0, /**< `fail_above` is set. */
	HWT_COMPARISON_SEED = 1 << 1, /**< `seed` is set, so the order of the runs repeats. */
	HWT_COMPARISON_STRICT = 1 << 2, /**< Any missing reading is an `error` of the result. */
	HWT_COMPARISON_SHELL = 1 << 3, /**< Commands run through /bin/sh. */
	HWT_COMPARISON_SHOW_OUTPUT = 1 << 4, /**< Their output goes to standard error. */
	HWT_COMPARISON_IGNORE_FAILURE = 1 << 5, /**< A run that fails counts, with a warning. */
};

/** The texts, their arrays and `events` must outlive the comparison. 1 % is written as 0.01. */
struct hwt_comparison_options {
	size_t size;
	size_t count; /**< Contenders. Each is compared with the first, or with the baseline. */
	const char *const *names; /**< One for each. A NULL name is the command, or a letter. */
	/**
	 * NULL, or each one's HWT_LABEL_PARAMETER. Where several have the same, each is compared
	 * with the first of those.
	 */
	const char *const *parameters;
	/** A file of runs: HWT_COMPARISON_RUNS, or any other that hwt_reader_open() takes. */
	const char *baseline;
	/**
	 * Such a file, whose contenders take the place of those that run. `count` is then 0, and
	 * `value_names`, which may hold wildcards, chooses among the readings.
	 */
	const char *saved;
	/** Compare this region of the commands or files, and not the whole. */
	const char *region;
	uint64_t flags; /**< Of enum hwt_comparison_flag. */
	uint32_t runs; /**< Exactly this many rounds. 0: until the answer is clear. */
	uint32_t least_runs; /**< Without `runs`: the minimum, unless `max_time_ns` is up. */
	uint32_t most_runs; /**< Without `runs`: the maximum. 0: no limit. */
	int32_t warmup; /**< Rounds before those, which do not count. 0: one. Negative: none. */
	uint64_t max_time_ns; /**< 0: 10 s, or as long as `runs` or a first verdict need. */
	uint64_t seed;
	double confidence; /**< For all the intervals jointly: 0.5 to 0.99999. 0: 0.95. */
	double tolerance; /**< A smaller change is HWT_CHANGE_SAME. 0: 0.01. Negative: none. */
	double fail_above; /**< The rise that the gate allows. It also caps `tolerance`. */

	/** For hwt_comparison_add(): the plain numbers of a sample, and their units or NULL. */
	size_t value_count;
	const char *const *value_names;
	const char *const *value_units;
	/** The frame of a sample covers this many calls, and its counts are divided by it. 0: 1. */
	uint64_t loops;

	/** For hwt_comparison_run(): one for each contender, split into words as by a shell. */
	const char *const *commands;
	/** NULL, or one for each contender: a script that /bin/sh runs before each of its runs. */
	const char *const *preparations;
	/**
	 * The same, but run once, before the first run and after the last. If adjacent contenders
	 * have different scripts, all the runs of one end before the next is set up.
	 */
	const char *const *setups;
	const char *const *cleanups;
	/** NULL, or one for each contender: a file that is opened as the input of each run. */
	const char *const *inputs;
	const char *shell; /**< Runs the commands and scripts in place of /bin/sh: "bash -e". */
	const char *cpus; /**< The commands, but not the scripts, are pinned to these: "2,4-7". */
	/** It may still grow until the first hwt_comparison_next(). NULL: the defaults. */
	struct hwt_events *events;
	/**
	 * For the defaults and the warnings. With HWT_EVENTS_SIMULATE here or in `events`, the
	 * defaults are "instructions", no warm-up and a tolerance of 0.001, and two rounds are
	 * enough if they count the same.
	 */
	const struct hwt_events_options *machine;
	/** Without its `stdio`, the commands have /dev/null. Its `interrupt_fd` ends a run. */
	const struct hwt_workload_options *workload;
	/**
	 * Waits for a command in the caller's own loop, and services @counters unless they are
	 * NULL. It returns 0 once hwt_workload_wait() has, -ETIMEDOUT at @deadline_ns of
	 * CLOCK_MONOTONIC unless that is 0, -EINTR to stop the runs, or another error. It is not
	 * always called for a command that succeeds at once.
	 */
	int (*wait)(void *data, struct hwt_workload *workload, struct hwt_counters *counters,
		    uint64_t deadline_ns);
	void *wait_data;
	void (*log)(void *data, const char *line); /**< As in struct hwt_counters_options. */
	void *log_data;
};

/**
 * For commands, this forks the process that will start them. Their peak_memory cannot be measured
 * below the caller's own size at that time, so call it early.
 */
int hwt_comparison_new(const struct hwt_comparison_options *options,
		       struct hwt_comparison **comparison);

/** The run that is due, and how far the comparison has come. */
struct hwt_comparison_step {
	size_t size; /**< Set by the caller. */
	size_t contender; /**< Its position. */
	size_t round; /**< From 1; 0 while warming up. */
	size_t planned_rounds; /**< 0: until the answer is clear. */
	size_t verdict_count;
	size_t inconclusive_count;
};

/**
 * Returns 1 and the run that is due, or 0 if no more are wanted. @step may be NULL. Follow it with
 * hwt_comparison_run() or hwt_comparison_add(). A round that is left unfinished does not count.
 */
int hwt_comparison_next(struct hwt_comparison *comparison, struct hwt_comparison_step *step);

/**
 * Runs and measures the command that is due. Fails with -EINTR if that is interrupted, and with
 * -ECHILD if the command fails. Any failure ends the runs, and kills what is left of the command.
 */
int hwt_comparison_run(struct hwt_comparison *comparison);

/**
 * Takes the caller's own sample of the run that is due: the readings of @frame, which may be NULL,
 * and then `value_count` @values, where NaN means missing. A sample whose readings are not those of
 * the first fails with -EINVAL, and the run stays due. The first also loads the baseline.
 */
int hwt_comparison_add(struct hwt_comparison *comparison, const struct hwt_frame *frame,
		       const double *values);

/** Where the whole interval of a ratio lies: below, within or above the tolerance. */
enum hwt_change {
	HWT_CHANGE_INCONCLUSIVE,
	HWT_CHANGE_LOWER,
	HWT_CHANGE_SAME,
	HWT_CHANGE_HIGHER,
};

/** Whether a rise is over `fail_above`. If readings differ, the highest value here wins. */
enum hwt_gate {
	HWT_GATE_NONE,
	HWT_GATE_PASS,
	HWT_GATE_UNDECIDED,
	HWT_GATE_FAIL,
	HWT_GATE_UNMEASURED,
};

/** Its texts belong to the comparison. */
struct hwt_comparison_result {
	size_t size; /**< Set by the caller. */
	size_t contender_count; /**< Those of the options, and then those of the baseline. */
	const char *const *names; /**< Made unique. They are the label "benchmark" of readings. */
	const char *const *tags; /**< What the table calls them: a name, "A" or "saved". */
	size_t damaged_lines; /**< Of the baseline, which were skipped. */
	enum hwt_gate gate;
	uint32_t has_answer; /**< A verdict is conclusive, or a lone contender has run. */
	const char *error; /**< Why too much is missing for any answer, or NULL. */
	const char *const *warnings; /**< Up to a NULL. Show them with the verdicts. */

	/** The result for people, whose words may change. */
	const char *finding_text;
	const char *method_text;
	const char *gate_text; /**< NULL without a gate. */
	const char *const *cells; /**< The table, row by row, from its headings. NULL is blank. */
	size_t row_count;
	size_t column_count;
};

/**
 * Ends the runs, at any time, and evaluates the finished rounds. No child process is left. It may
 * be called again, and @result may be NULL. The calls below fail with -EINVAL until it has
 * succeeded.
 */
int hwt_comparison_finish(struct hwt_comparison *comparison, struct hwt_comparison_result *result);

/** One reading of contender `b` against that of `a`. */
struct hwt_verdict {
	size_t size; /**< Set by the caller. */
	size_t a;
	size_t b;
	size_t reading; /**< Its position in their frames. */
	const char *name; /**< Of the reading. */
	double ratio; /**< B over A; NaN if it is unknown. */
	double low; /**< The interval. With too few runs, it is from 0 to infinity. */
	double high;
	double tolerance;
	enum hwt_change change;
	enum hwt_gate gate;
	const char *change_name; /**< As records spell it: "higher". */
	/** "sequential", "paired", "unpaired", "means" or "exact"; NULL with a `reason`. */
	const char *method;
	const char *reason; /**< Why no number of runs could compare them, or NULL. */
	double mean_ratio; /**< B's mean over A's; NaN if it is unknown. */
	/**
	 * HIGHER or LOWER if the greatest values moved the mean further than the median, and
	 * INCONCLUSIVE if they seem to. With HIGHER, the gate does not pass.
	 */
	enum hwt_change tail;
};

/** Returns 1 and the verdict at @position, or 0 past the last. */
int hwt_comparison_verdict(const struct hwt_comparison *comparison, size_t position,
			   struct hwt_verdict *verdict);

/** A function whose own simulated count differs between the contenders `a` and `b`. */
struct hwt_function_change {
	size_t size; /**< Set by the caller. */
	size_t a;
	size_t b;
	size_t reading; /**< As in struct hwt_verdict. */
	const char *name; /**< Of the reading. */
	const char *function;
	uint64_t before; /**< In the first run of `a`. */
	uint64_t after;
};

/** Returns 1 and the @change at @position, or 0 past the last. Each pair's largest is first. */
int hwt_comparison_function(const struct hwt_comparison *comparison, size_t position,
			    struct hwt_function_change *change);

/**
 * Returns 1 and the @frame of a contender's @run, from 1, or 0 past the last. Run 0 has the
 * medians, with the extremes as their bounds. A reading has its worst status of all the contender's
 * runs. The medians last as long as the comparison, and a run until the next call on it. The first
 * run of a simulated command ends with the readings of its functions.
 */
int hwt_comparison_frame(struct hwt_comparison *comparison, size_t contender, size_t run,
			 const struct hwt_frame **frame);

enum hwt_comparison_part {
	HWT_COMPARISON_RESULT, /**< For the formats "table", "markdown", "jsonl" and "csv". */
	/** In "jsonl" with HWT_WRITER_ATOMIC, a baseline. Without runs, -ENODATA. */
	HWT_COMPARISON_RUNS,
};

int hwt_comparison_write(struct hwt_comparison *comparison, enum hwt_comparison_part part,
			 struct hwt_writer *writer);

void hwt_comparison_free(struct hwt_comparison *comparison);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif /* HWTALLY_COMPARE_H */
