/* SPDX-License-Identifier: MIT */
/* The state of a comparison, and the interfaces between its parts. comparison.c drives them. */
#pragma once

#include <hwtally/compare.h>

#include "base/cpuset.h"
#include "base/strmap.h"
#include "base/text.h"
#include "compare/ratio.h"
#include "format/listing.h"
#include "frame/frame.h"

enum {
	RESULT_MOST_COLUMNS = 7,
	RESULT_DIGITS = 4, /* significant ones */
	/* If a tenth of all runs are slow, this many include one with a probability of 95 %. */
	ROUNDS_TO_SEE_TAIL = 30,
};

/* With its name and unit, these say what a reading measures. */
#define IDENTITY_LABELS (BY(LEVEL) | BY(PMU) | BY(REGION) | BY(CGROUP) | BY(DOMAIN))

/* What one run measured. */
struct run_sample {
	uint64_t time_ns; /* its end, since the comparison started */
	uint64_t elapsed_ns;
	double values[]; /* for each reading; NAN if it is missing */
};

struct function_count {
	const char *name;
	size_t reading; /* its position among those of a run */
	uint64_t value;
};

/* A command, something that the caller measures, or the runs of either in a file. */
struct contender {
	const char *name;
	const char *tag; /* a short name, for tables */
	const char *parameter; /* or NULL */
	size_t block; /* contenders of one block share their rounds; NO_BLOCK if it is saved */
	string_vec argv;
	char shell_character; /* the first of its command that a shell would have acted on, or 0 */
	/*
	 * Without values: the name, unit and labels of each, and its worst status in any run. Where
	 * a file has only a summary, that is the one run, and its `runs`, `stddev` and bounds are
	 * here.
	 */
	struct hwt_reading *readings;
	struct strmap remark_codes; /* that have become warnings */
	size_t run_count;
	void *samples;
	size_t mapped_size;
	VEC(struct function_count) functions; /* of its first run, if that was simulated */
	struct hwt_frame *second_run; /* if that was made at the same time as the first */
	struct hwt_frame medians; /* once the comparison is finished */
};

#define NO_BLOCK SIZE_MAX

/* The extremes of steal time and frequency during the runs. A zeroed one measures nothing. */
struct noise_monitor {
	struct hwt_freq *freq;
	uint64_t due_ns;
	double most_steal_percent;
	double least_mhz, most_mhz;
	bool is_estimate;
};

struct hwt_comparison {
	unsigned int generation;
	struct hwt_comparison_options options; /* with the defaults filled in */
	struct hwt_events_options machine;
	struct hwt_meta meta; /* the machine that the baseline is held against */
	double risk;
	bool simulates; /* the commands */
	struct command_runner *runner; /* NULL without commands, and once the runs have ended */
	struct noise_monitor noise;
	struct cpuset cpus; /* that the commands are pinned to; empty if they are not */

	VEC(struct contender) contenders; /* `options.count` that run, then those of a baseline */
	size_t reading_count; /* 0 until the readings are known */
	VEC(struct hwt_verdict) verdicts;
	VEC(struct hwt_function_change) function_changes;
	string_vec warnings;

	uint64_t origin_ns; /* 0 before the first run. Setups take no time on this clock. */
	uint64_t random;
	size_t block_count;
	size_t block; /* whose turn it is */
	size_t block_start; /* the position of its first contender */
	size_t block_size;
	uint64_t block_start_ns; /* since `origin_ns` */
	size_t *order; /* of its contenders in this round */
	size_t position; /* in that order */
	bool is_run_due;
	size_t warmups_left;
	size_t rounds; /* of this block that are finished, without the warm-up */
	size_t planned_rounds; /* 0: until the answer is clear */
	size_t least_rounds; /* however long they take, unless there is a `max_time_ns` */
	size_t next_look; /* the round after which the stopping rule is next applied */
	const char *stop_reason; /* NULL while the runs go on */
	bool is_cut_short; /* by an interruption or an error */

	struct hwt_comparison_result result; /* its size is 0 until it is complete */
	size_t record_warnings; /* how many of the warnings are not also a reading's reason */
	struct hwt_frame frame;
	struct arena arena;
};

static inline bool comparison_has_flag(const struct hwt_comparison *c,
				       enum hwt_comparison_flag flag)
{
	return c->options.flags & flag;
}

/* Yields 0 or -ENOMEM. */
#define comparison_warn(c, ...) comparison_add_warning(c, arena_printf(&(c)->arena, __VA_ARGS__))

/* samples.c */

int comparison_add_warning(struct hwt_comparison *c, const char *warning);
int comparison_check_finished(const struct hwt_comparison *c);

/* As arena_take_text(), but an empty text gives NULL. */
const char *comparison_take_text(struct hwt_comparison *c, struct text *text);

/* Adds the warning that @remark is, unless the contender has had one of that code. */
int contender_warn_once(struct hwt_comparison *c, struct contender *contender,
			const struct remark *remark);

/* Whether they have the same name, unit and IDENTITY_LABELS, and both or neither is simulated. */
bool readings_are_comparable(const struct hwt_reading *a, const struct hwt_reading *b);

/* Gives @contender the names, units and labels of @readings, each with the status OK. */
int contender_set_readings(struct hwt_comparison *c, struct contender *contender,
			   const struct hwt_reading *readings);

/* Stores @reading as the value at @position of @run, from 0. It counts once run_count covers it. */
int contender_store(struct hwt_comparison *c, struct contender *contender, size_t run,
		    size_t position, const struct hwt_reading *reading);

struct run_sample *contender_sample(const struct hwt_comparison *c,
				    const struct contender *contender, size_t run);

/* The @count values that the reading at @position has, in their order. The caller frees them. */
double *contender_values(const struct hwt_comparison *c, const struct contender *contender,
			 size_t position, size_t *count);

/* Whether the reading at @position is simulated, and has one value in all of the runs. */
bool contender_is_exact(const struct hwt_comparison *c, const struct contender *contender,
			size_t position);

int contender_set_medians(const struct hwt_comparison *c, struct contender *contender);

/* verdict.c */

/* Adds a verdict for each reading of the contender @b against @a. */
int verdicts_add(struct hwt_comparison *c, size_t a, size_t b);

/* Adds those of a comparison without a baseline. */
int verdicts_add_all(struct hwt_comparison *c);

/* @is_final says that the runs have ended. */
int verdicts_update(struct hwt_comparison *c, bool is_final);

/* Whether some contenders have the same parameter, and others another. */
bool comparison_has_shared_parameters(const struct hwt_comparison *c);

/* The fewest rounds after which a sequential verdict can come. */
size_t verdicts_least_rounds(const struct hwt_comparison *c);

/* The verdict that decides the gate; NULL if there is none. */
const struct hwt_verdict *verdicts_worst(const struct hwt_comparison *c);
enum hwt_gate verdicts_gate(const struct hwt_comparison *c);

/* Whether more runs would add nothing to the answer. */
bool verdicts_are_clear(const struct hwt_comparison *c);

/* baseline.c */

/* Makes the contenders and the readings from the file `saved`. */
int baseline_load_saved(struct hwt_comparison *c);

/* Adds the baseline's contenders, verdicts and warnings, once the readings are known. */
int baseline_load(struct hwt_comparison *c);

/* shell_words.c */

/* Appends the words of @command. *@special gets a character that needs a shell, or 0. */
int shell_words_split(const char *command, struct arena *arena, string_vec *words, char *special);

/* commands.c */

int commands_open(struct hwt_comparison *c);

/*
 * Opens the counters. The @frame has their readings, and is valid until the first run. It stays
 * NULL for a region and for a simulation, whose readings are known only after a run.
 */
int commands_start(struct hwt_comparison *c, const struct hwt_frame **frame);

/* Cleans up after the last block and sets up that of @contender, if that is another. */
int commands_set_up(struct hwt_comparison *c, size_t contender);

/* The @frame is valid until the next run. Fails with -ETIMEDOUT at @deadline_ns, unless it is 0. */
int commands_run(struct hwt_comparison *c, size_t contender, uint64_t deadline_ns,
		 const struct hwt_frame **frame);
void commands_close(struct hwt_comparison *c);

/* Gives @contender the functions of the run that has just ended, if there are any. */
int commands_take_functions(struct hwt_comparison *c, struct contender *contender);

/* functions.c */

/* Keeps @reading, which is of a function, if it is a part of one of the contender's counts. */
int functions_add(struct hwt_comparison *c, struct contender *contender,
		  const struct hwt_reading *reading);

/* Fills in `function_changes` from the final verdicts. */
int functions_find_changes(struct hwt_comparison *c);

/* Appends ", most in parse (+48,000)", if it is known in which function the reading rose. */
void functions_add_cause(struct text *text, const struct hwt_comparison *c,
			 const struct hwt_verdict *verdict);

/* The caller frees @table, after a failure too. */
int functions_make_table(const struct hwt_comparison *c, struct listing *table);

/* noise.c */

void noise_open(struct hwt_comparison *c);

/* Takes a sample if one is due. Call it between rounds. */
void noise_check(struct noise_monitor *noise);
int noise_add_warnings(struct hwt_comparison *c);

/* wording.c */

/* "page-faults [region fill] (user)" */
void wording_add_name(struct text *text, const struct hwt_reading *reading);

/* "12.35 ms", with the mark of its status. */
void wording_add_value(struct text *text, const struct hwt_reading *reading);

/* Sets the texts of `result`, and adds the warnings about its verdicts. */
int wording_describe(struct hwt_comparison *c);

/* result.c: fills in `result` from the final verdicts. */
int result_build(struct hwt_comparison *c);
