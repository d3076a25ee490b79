/* SPDX-License-Identifier: MIT */
/* Rounds of runs in random order, and the rule that stops them. */
#include "compare/comparison.h"

#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "base/fork.h"
#include "base/match.h"
#include "base/options.h"
#include "base/shuffle.h"
#include "event/event.h"
#include "kernel/perf.h"

enum {
	KNOWN_FLAGS = 2 * HWT_COMPARISON_IGNORE_FAILURE - 1,
	DEFAULT_SECONDS = 10,
	/* How long a round that began in time may outlast max_time_ns. */
	OVERTIME_SECONDS = 1,
	/* With one contender, a baseline or several blocks, there is no sequential test. */
	UNPAIRED_ROUNDS = 100,
	LEAST_UNPAIRED_ROUNDS = 10,
	/* The stopping rule sorts all the runs, so it waits for 1/32 more of them each time. */
	LOOK_SHARE = 32,
	/* A longer command is given a letter, so that the table fits a terminal. */
	LONGEST_TAG = 28,
};

static const char out_of_time[] = "until the time was up";

static int set_options(struct hwt_comparison *c, const struct hwt_comparison_options *given)
{
	struct hwt_comparison_options *options = &c->options;
	const int err = options_copy(options, sizeof(*options), given)
				?: options_copy(&c->machine, sizeof(c->machine), options->machine);

	if (err)
		return err;
	if (options->flags & ~(uint64_t)KNOWN_FLAGS)
		return error_set(EINVAL, "the comparison's options have an unknown flag");
	if (options->saved && (options->count || options->commands))
		return error_set(EINVAL, "`saved` has its own contenders; leave `count` at 0");
	if (!options->count && !options->saved)
		return error_set(EINVAL, "a comparison needs contenders; set `count`");
	if (options->value_count && (!options->value_names || options->commands))
		return error_set(EINVAL, "plain numbers need `value_names`, and no `commands`");
	if (options->confidence != 0 &&
	    !(options->confidence >= 0.5 && options->confidence <= 0.99999))
		return error_set(ERANGE, "the confidence is out of range; give 0.5 to 0.99999");
	if (isnan(options->tolerance) || !(options->fail_above >= 0))
		return error_set(ERANGE, "`tolerance` and `fail_above` are shares, such as 0.05");
	if (options->fail_above > 0 && !comparison_has_flag(c, HWT_COMPARISON_GATE))
		return error_set(EINVAL, "`fail_above` needs the flag HWT_COMPARISON_GATE");

	if (options->most_runs && options->least_runs > options->most_runs)
		return error_set(ERANGE, "the least number of runs is above the most");

	c->machine.size = sizeof(c->machine);
	c->risk = options->confidence == 0 ? 0.05 : 1 - options->confidence;
	c->random = comparison_has_flag(c, HWT_COMPARISON_SEED) ? options->seed : perf_now_ns();
	c->simulates = options->events ? options->events->simulates
				       : c->machine.flags & HWT_EVENTS_SIMULATE;
	options->warmup = options->warmup ? MAX(options->warmup, 0) : !c->simulates;
	if (options->tolerance == 0)
		options->tolerance = c->simulates ? 0.001 : 0.01;
	options->tolerance = MAX(options->tolerance, 0);
	/* Otherwise a change could be "the same" and fail the gate. */
	if (comparison_has_flag(c, HWT_COMPARISON_GATE))
		options->tolerance = MIN(options->tolerance, options->fail_above);
	return 0;
}

static const char *text_at(const char *const *texts, size_t position)
{
	return texts ? texts[position] : NULL;
}

/* Records identify a contender by its name and parameter, and one may be compared with itself. */
static const char *unique_name(struct hwt_comparison *c, const char *wanted, const char *parameter)
{
	const char *name = wanted;

	for (size_t i = 0, copy = 1; name && i < c->contenders.count; i++) {
		const struct contender *other = &c->contenders.items[i];

		if (!strcmp(other->name, name) && match_equal(other->parameter, parameter)) {
			name = arena_printf(&c->arena, "%s (%zu)", wanted, ++copy);
			i = SIZE_MAX;
		}
	}
	return name;
}

/* A setup may build the program or fill a database, so another's runs must not come in between. */
static bool starts_block(const struct hwt_comparison_options *options, size_t i)
{
	return !i || !match_equal(text_at(options->setups, i), text_at(options->setups, i - 1)) ||
	       !match_equal(text_at(options->cleanups, i), text_at(options->cleanups, i - 1));
}

static int add_contender(struct hwt_comparison *c, size_t i, bool has_long_command)
{
	const struct hwt_comparison_options *options = &c->options;
	const char *name = text_at(options->names, i);
	const char *letter = i <= 'Z' - 'A' ? arena_printf(&c->arena, "%c", 'A' + (int)i)
					    : arena_printf(&c->arena, "#%zu", i + 1);
	struct contender contender = { .parameter = text_at(options->parameters, i) };

	c->block_count += starts_block(options, i);
	contender.block = c->block_count - 1;
	contender.name = unique_name(c, name ?: text_at(options->commands, i) ?: letter,
				     contender.parameter);
	contender.tag = !name && has_long_command ? letter : contender.name;
	if (options->baseline && options->count == 1)
		contender.tag = "now";
	return contender.name && letter ? vec_push(&c->contenders, contender) : -ENOMEM;
}

static int add_contenders(struct hwt_comparison *c)
{
	const struct hwt_comparison_options *options = &c->options;
	bool has_long_command = false;
	int err = 0;

	for (size_t i = 0; options->count > 1 && !options->parameters && i < options->count; i++)
		has_long_command |= !text_at(options->names, i) &&
				    strlen(text_at(options->commands, i) ?: "") > LONGEST_TAG;
	for (size_t i = 0; !err && i < options->count; i++)
		err = add_contender(c, i, has_long_command);
	if (!err && !(c->order = arena_alloc(&c->arena, options->count * sizeof(*c->order))))
		err = -ENOMEM;

	c->planned_rounds = options->runs;
	if (!options->runs && (options->baseline || options->count == 1 || c->block_count > 1))
		c->planned_rounds = MIN(MAX(UNPAIRED_ROUNDS, options->least_runs),
					options->most_runs ?: UINT32_MAX);
	return err;
}

static int add_verdicts(struct hwt_comparison *c)
{
	return c->options.baseline ? baseline_load(c) : verdicts_add_all(c);
}

int hwt_comparison_new(const struct hwt_comparison_options *options,
		       struct hwt_comparison **comparison)
{
	struct hwt_comparison *c = calloc(1, sizeof(*c));
	int err;

	if (!c)
		return error_no_memory();
	c->generation = fork_generation();
	err = set_options(c, options);
	if (!err && c->options.saved) {
		c->stop_reason = "";
		err = baseline_load_saved(c) ?: add_verdicts(c);
	} else if (!err) {
		err = add_contenders(c) ?: c->options.commands ? commands_open(c) : 0;
	}
	if (err)
		hwt_comparison_free(c);
	else
		*comparison = c;
	return err;
}

/* The baseline and the verdicts have to wait for this. */
static int set_readings(struct hwt_comparison *c, const struct hwt_frame *frame)
{
	int err = 0;

	c->reading_count = frame->readings.count;
	if (!c->reading_count)
		return error_set(EINVAL, "there is nothing to compare: a run has no readings");
	for (size_t i = 0; !err && i < c->options.count; i++)
		err = contender_set_readings(c, &c->contenders.items[i], frame->readings.items);
	err = err ?: add_verdicts(c);
	c->least_rounds = c->planned_rounds ? LEAST_UNPAIRED_ROUNDS : 0;
	if (!c->options.baseline && c->options.count > 1)
		c->least_rounds = MAX(c->least_rounds, verdicts_least_rounds(c));
	if (comparison_has_flag(c, HWT_COMPARISON_GATE))
		c->least_rounds = MAX(c->least_rounds, ROUNDS_TO_SEE_TAIL);
	/* Half-built contenders must not be looked at. */
	if (err) {
		c->reading_count = 0;
		c->verdicts.count = 0;
	}
	return err;
}

/* Returns @err. */
static int stop(struct hwt_comparison *c, const char *reason, int err)
{
	if (!c->stop_reason)
		c->stop_reason = reason;
	c->is_run_due = false;
	commands_close(c);
	return err;
}

static int fail(struct hwt_comparison *c, int err)
{
	c->is_cut_short |= !c->stop_reason;
	return stop(c, err == -EINTR ? "until an interruption" : "until an error", err);
}

static void begin_block(struct hwt_comparison *c)
{
	c->block_start += c->block_size;
	c->block = c->contenders.items[c->block_start].block;
	c->block_size = 1;
	while (c->block_start + c->block_size < c->options.count &&
	       c->contenders.items[c->block_start + c->block_size].block == c->block)
		c->block_size++;
	c->block_start_ns = perf_now_ns() - c->origin_ns;
	c->warmups_left = (size_t)c->options.warmup;
	c->rounds = c->next_look = 0;
}

static int end_block(struct hwt_comparison *c, const char *reason)
{
	if (c->block + 1 == c->block_count)
		return stop(c, reason, 0);
	begin_block(c);
	return 0;
}

static int start(struct hwt_comparison *c)
{
	const struct hwt_frame *frame = NULL;
	int err = c->runner ? commands_start(c, &frame) : 0;

	if (!err && frame)
		err = set_readings(c, frame);
	c->origin_ns = perf_now_ns();
	begin_block(c);
	if (!err && c->runner && !c->simulates)
		noise_open(c);
	return err;
}

/* Each block has an equal share of the time. */
static bool is_out_of_time(const struct hwt_comparison *c)
{
	const uint64_t limit_ns = c->options.max_time_ns;
	const uint64_t elapsed_ns = perf_now_ns() - c->origin_ns;
	const uint64_t block_ns = elapsed_ns - c->block_start_ns;

	if (limit_ns)
		return elapsed_ns >= limit_ns ||
		       (c->rounds && block_ns >= limit_ns / c->block_count);
	return !c->options.runs && c->rounds &&
	       c->rounds >= MAX(c->least_rounds, c->options.least_runs) &&
	       block_ns >= DEFAULT_SECONDS * NS_PER_SECOND / c->block_count;
}

static size_t due_contender(const struct hwt_comparison *c)
{
	return c->block_start + c->order[c->position];
}

int hwt_comparison_next(struct hwt_comparison *c, struct hwt_comparison_step *step)
{
	struct hwt_comparison_step due = { .planned_rounds = c->planned_rounds };
	int err = fork_check(c->generation, "comparison");

	if (err || c->stop_reason)
		return err;
	err = c->origin_ns ? 0 : start(c);
	if (err)
		return fail(c, err);
	if (!c->is_run_due && !c->position) {
		while (!c->stop_reason && is_out_of_time(c))
			end_block(c, out_of_time);
		if (c->stop_reason)
			return 0;
		shuffle_order(c->order, c->block_size, &c->random);
	}
	c->is_run_due = true;

	due.contender = due_contender(c);
	due.round = c->warmups_left ? 0 : c->rounds + 1;
	due.verdict_count = c->verdicts.count;
	vec_for_each(verdict, &c->verdicts)
		due.inconclusive_count += verdict->change == HWT_CHANGE_INCONCLUSIVE;
	return (step ? options_fill(step, &due, sizeof(due)) : 0) ?: 1;
}

/* Whether each simulated count of the block has come out the same in all its runs. */
static bool block_repeats(const struct hwt_comparison *c)
{
	bool repeats = c->simulates && c->rounds >= MAX(2, c->options.least_runs);

	for (size_t i = 0; repeats && i < c->block_size * c->reading_count; i++) {
		const struct contender *contender =
			&c->contenders.items[c->block_start + i / c->reading_count];

		repeats = !reading_has_value(&contender->readings[i % c->reading_count]) ||
			  contender_is_exact(c, contender, i % c->reading_count);
	}
	return repeats;
}

/* The stopping rule. Planned rounds get one early look, only to find a missing reading. */
static int look(struct hwt_comparison *c)
{
	const bool has_gate = comparison_has_flag(c, HWT_COMPARISON_GATE);

	if (c->rounds == c->planned_rounds)
		return end_block(c, "as planned");
	if (!c->options.runs && block_repeats(c))
		return end_block(c, "until the counts repeated");
	if (c->rounds == c->options.most_runs && !c->planned_rounds)
		return stop(c, "the most that were allowed", 0);
	if (c->rounds < c->next_look || (c->planned_rounds && (c->rounds > 1 || c->block)))
		return 0;
	c->next_look = c->rounds + 1 + c->rounds / LOOK_SHARE;
	if (verdicts_update(c, false))
		return -ENOMEM;
	if (verdicts_gate(c) == HWT_GATE_UNMEASURED)
		return stop(c, "until a reading was missing", 0);
	if (c->planned_rounds || c->rounds < MAX(c->options.least_runs, 2U * c->simulates) ||
	    !verdicts_are_clear(c))
		return 0;
	if (verdicts_gate(c) == HWT_GATE_UNDECIDED)
		return stop(c, "until the median and the mean clearly disagreed", 0);
	return stop(c, has_gate ? "until the gate was decided" : "until the answer was clear", 0);
}

/* A round counts only once it is whole, so that the runs stay paired. */
static int end_round(struct hwt_comparison *c)
{
	c->position = 0;
	if (c->warmups_left) {
		c->warmups_left--;
		return 0;
	}
	c->rounds++;
	for (size_t i = 0; i < c->block_size; i++)
		c->contenders.items[c->block_start + i].run_count = c->rounds;
	noise_check(&c->noise);
	return look(c);
}

static int check_readings(const struct hwt_comparison *c, const struct hwt_frame *frame)
{
	const struct hwt_reading *known = c->contenders.items[0].readings;

	if (c->reading_count && frame->readings.count != c->reading_count)
		return error_set(EINVAL,
				 "the sample has %zu readings, and the first had %zu; measure the "
				 "same in every run",
				 frame->readings.count, c->reading_count);
	for (size_t i = 0; i < c->reading_count; i++) {
		const struct hwt_reading *reading = &frame->readings.items[i];

		/* A command's counters are the same in each run, but a missing one lacks labels. */
		if (c->runner ? strcmp(reading->name, known[i].name) != 0
			      : !readings_are_comparable(reading, &known[i]))
			return error_set(
				EINVAL,
				"the sample's '%s' is not the first sample's '%s'; measure "
				"the same in every run",
				reading->name, known[i].name);
	}
	return 0;
}

static int add_sample(struct hwt_comparison *c, const struct hwt_frame *frame)
{
	int err = c->reading_count ? 0 : set_readings(c, frame);
	struct contender *contender = &c->contenders.items[due_contender(c)];

	/* A value that is missing in a warm-up must not void the verdict. */
	for (size_t i = 0; !err && !c->warmups_left && i < c->reading_count; i++)
		err = contender_store(c, contender, c->rounds, i, &frame->readings.items[i]);
	for (size_t i = 0; !err && i < frame->remarks.count; i++)
		err = contender_warn_once(c, contender, &frame->remarks.items[i]);
	if (!err && c->runner && !c->warmups_left && !c->rounds)
		err = commands_take_functions(c, contender);
	if (err)
		return err;
	if (!c->warmups_left)
		*contender_sample(c, contender, c->rounds) =
			(struct run_sample){ perf_now_ns() - c->origin_ns, frame->elapsed.ns };
	c->is_run_due = false;
	return ++c->position == c->block_size ? end_round(c) : 0;
}

static int check_due(const struct hwt_comparison *c, bool is_command)
{
	if (fork_check(c->generation, "comparison"))
		return -ECHILD;
	if (is_command != !!c->options.commands)
		return error_set(EINVAL, "a comparison with `commands` takes hwt_comparison_run(), "
					 "and any other hwt_comparison_add()");
	return c->is_run_due ? 0 : error_set(EINVAL, "no run is due; ask hwt_comparison_next()");
}

int hwt_comparison_run(struct hwt_comparison *c)
{
	const uint64_t limit_ns = c->options.max_time_ns;
	const struct hwt_frame *frame;
	uint64_t deadline_ns = 0;
	int err = check_due(c, true);

	if (err)
		return err;
	err = commands_set_up(c, due_contender(c));
	if (limit_ns && limit_ns < INT64_MAX)
		deadline_ns = c->origin_ns + limit_ns + OVERTIME_SECONDS * NS_PER_SECOND;
	if (!err)
		err = commands_run(c, due_contender(c), deadline_ns, &frame);
	if (!err)
		err = check_readings(c, frame) ?: add_sample(c, frame);
	if (err == -ETIMEDOUT)
		return stop(c, out_of_time, 0);
	return err ? fail(c, err) : 0;
}

static int push_value(struct hwt_comparison *c, size_t position, double value)
{
	const struct hwt_comparison_options *options = &c->options;
	const char *unit = options->value_units ? options->value_units[position] : NULL;
	/* Nothing says that such numbers may be added up. */
	struct hwt_reading reading = { .name = options->value_names[position],
				       .unit = unit ? unit : "",
				       .kind = HWT_READING_LEVEL };

	if (!reading.name || isinf(value))
		return error_set(EINVAL, "value %zu needs a name, and must be finite", position);
	if (c->frame.readings.count)
		reading.index = vec_last(&c->frame.readings)->index + 1;
	reading_set_value(&reading, value);
	if (isnan(value))
		reading_degrade(&reading, HWT_STATUS_NOT_COUNTED, "a sample had no value");
	return vec_push(&c->frame.readings, reading);
}

static void divide_counts(struct hwt_frame *frame, uint64_t loops)
{
	frame->elapsed.ns /= loops;
	vec_for_each(reading, &frame->readings) {
		if (reading_is_cumulative(reading))
			reading_set_value(reading, reading->value / (double)loops);
	}
}

/* Puts the caller's sample into `c->frame`, and checks it. */
static int join_sample(struct hwt_comparison *c, const struct hwt_frame *frame,
		       const double *values)
{
	int err = 0;

	if (c->options.value_count && !values)
		return error_set(EINVAL, "the sample lacks the values of `value_names`");
	if (frame && frame->split & ~(HWT_BY(HWT_LABEL_PMU) | HWT_BY(HWT_LABEL_LEVEL)))
		return error_set(EINVAL, "a sample's readings must be totals; add up its parts");
	frame_reset(&c->frame, frame);
	for (size_t i = 0; !err && frame && i < frame->readings.count; i++)
		err = vec_push(&c->frame.readings, frame->readings.items[i]);
	if (c->options.loops > 1)
		divide_counts(&c->frame, c->options.loops);
	for (size_t i = 0; !err && i < c->options.value_count; i++)
		err = push_value(c, i, values[i]);
	return err ?: check_readings(c, &c->frame);
}

int hwt_comparison_add(struct hwt_comparison *c, const struct hwt_frame *frame,
		       const double *values)
{
	int err = check_due(c, false) ?: join_sample(c, frame, values);

	if (err)
		return err;
	err = add_sample(c, &c->frame);
	return err ? fail(c, err) : 0;
}

int hwt_comparison_finish(struct hwt_comparison *c, struct hwt_comparison_result *result)
{
	int err = fork_check(c->generation, "comparison");

	if (!err && !c->result.size) {
		fail(c, -EINTR);
		err = verdicts_update(c, true) ?: noise_add_warnings(c) ?: result_build(c);
	}
	return err || !result ? err : options_fill(result, &c->result, sizeof(*result));
}

void hwt_comparison_free(struct hwt_comparison *c)
{
	if (!c || fork_is_child_of(c->generation))
		return;
	commands_close(c);
	hwt_freq_close(c->noise.freq);
	vec_for_each(contender, &c->contenders) {
		vec_free(&contender->argv);
		vec_free(&contender->functions);
		hwt_frame_free(contender->second_run);
		vec_free(&contender->medians.readings);
		strmap_free(&contender->remark_codes);
		if (contender->samples)
			munmap(contender->samples, contender->mapped_size);
	}
	cpuset_free(&c->cpus);
	vec_free(&c->contenders);
	vec_free(&c->verdicts);
	vec_free(&c->function_changes);
	vec_free(&c->warnings);
	vec_free(&c->frame.readings);
	arena_free(&c->arena);
	free(c);
}
