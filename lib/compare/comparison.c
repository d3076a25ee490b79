/* SPDX-License-Identifier: MIT */
/* Rounds of runs in random order, and the rule that stops them. */
#include "compare/comparison.h"

#include <math.h>
#include <string.h>
#include <sys/mman.h>

#include "base/fork.h"
#include "base/options.h"
#include "kernel/perf.h"

enum {
	KNOWN_FLAGS = 2 * HWT_COMPARISON_SHOW_OUTPUT - 1,
	DEFAULT_SECONDS = 10,
	/* How long a round that began in time may outlast max_time_ns. */
	OVERTIME_SECONDS = 1,
	/* With one contender or a baseline, no sequential verdict says when to stop. */
	UNPAIRED_ROUNDS = 100,
	LEAST_UNPAIRED_ROUNDS = 10,
	/* A look sorts all the runs, so looks become rarer: after a 32nd more rounds. */
	LOOK_SHARE = 32,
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
	if (!options->count)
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

	c->machine.size = sizeof(c->machine);
	c->risk = options->confidence == 0 ? 0.05 : 1 - options->confidence;
	c->random = comparison_has_flag(c, HWT_COMPARISON_SEED) ? options->seed : perf_now_ns();
	c->planned_rounds = options->runs;
	if (!options->runs && (options->baseline || options->count == 1))
		c->planned_rounds = UNPAIRED_ROUNDS;
	c->least_rounds = LEAST_UNPAIRED_ROUNDS;
	options->warmup = options->warmup ? options->warmup : 1;
	if (options->tolerance <= 0)
		options->tolerance = options->tolerance < 0 ? 0 : 0.01;
	return 0;
}

/* Records identify a contender by its name alone, and a command may be compared with itself. */
static const char *unique_name(struct hwt_comparison *c, const char *wanted)
{
	const char *name = wanted;

	for (size_t i = 0, copy = 1; name && i < c->contenders.count; i++) {
		if (!strcmp(c->contenders.items[i].name, name)) {
			name = arena_printf(&c->arena, "%s (%zu)", wanted, ++copy);
			i = SIZE_MAX;
		}
	}
	return name;
}

static int add_contender(struct hwt_comparison *c, size_t i)
{
	const struct hwt_comparison_options *options = &c->options;
	const char *name = options->names ? options->names[i] : NULL;
	const char *tag = i <= 'Z' - 'A' ? arena_printf(&c->arena, "%c", 'A' + (int)i)
					 : arena_printf(&c->arena, "#%zu", i + 1);

	if (!name && options->commands)
		name = options->commands[i];
	name = unique_name(c, name ? name : tag);
	if (options->baseline && options->count == 1)
		tag = "now";
	if (!name || !tag)
		return -ENOMEM;
	return vec_push(&c->contenders, (struct contender){ .name = name, .tag = tag });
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
	for (size_t i = 0; !err && i < c->options.count; i++)
		err = add_contender(c, i);
	if (!err && !(c->order = arena_alloc(&c->arena, c->options.count * sizeof(*c->order))))
		err = -ENOMEM;
	if (!err && c->options.commands)
		err = commands_open(c);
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
	if (!err && c->options.baseline)
		err = baseline_load(c);
	for (size_t i = 1; !err && !c->options.baseline && i < c->options.count; i++)
		err = verdicts_add(c, 0, i);
	if (!c->planned_rounds)
		c->least_rounds = verdicts_least_rounds(c);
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
	return stop(c, err == -EINTR ? "until an interruption" : "until an error", err);
}

static int start(struct hwt_comparison *c)
{
	const struct hwt_frame *frame;
	const int err = c->runner ? commands_start(c, &frame) ?: set_readings(c, frame) : 0;

	c->origin_ns = perf_now_ns();
	if (!err && c->runner)
		noise_open(c);
	return err;
}

static bool is_out_of_time(const struct hwt_comparison *c)
{
	const uint64_t elapsed_ns = perf_now_ns() - c->origin_ns;

	if (c->options.max_time_ns)
		return elapsed_ns >= c->options.max_time_ns;
	return !c->options.runs && c->rounds >= c->least_rounds &&
	       elapsed_ns >= DEFAULT_SECONDS * NS_PER_SECOND;
}

static uint64_t splitmix64(uint64_t *state)
{
	uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);

	bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
	return bits ^ bits >> 31;
}

static void shuffle(struct hwt_comparison *c)
{
	for (size_t i = 0; i < c->options.count; i++) {
		const size_t other = splitmix64(&c->random) % (i + 1);

		c->order[i] = c->order[other];
		c->order[other] = i;
	}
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
		if (is_out_of_time(c))
			return stop(c, out_of_time, 0);
		shuffle(c);
	}
	c->is_run_due = true;

	due.contender = c->order[c->position];
	due.round = c->options.warmup > 0 ? 0 : c->rounds + 1;
	due.verdict_count = c->verdicts.count;
	vec_for_each(verdict, &c->verdicts)
		due.inconclusive_count += verdict->change == HWT_CHANGE_INCONCLUSIVE;
	return (step ? options_fill(step, &due, sizeof(due)) : 0) ?: 1;
}

/* The stopping rule. Planned rounds get one early look, only to find a missing reading. */
static int look(struct hwt_comparison *c)
{
	if (c->rounds == c->planned_rounds)
		return stop(c, "as planned", 0);
	if (c->rounds < c->next_look || (c->planned_rounds && c->rounds > 1))
		return 0;
	c->next_look = c->rounds + 1 + c->rounds / LOOK_SHARE;
	if (verdicts_update(c, RATIO_ANY_LOOKS))
		return -ENOMEM;
	if (verdicts_gate(c) == HWT_GATE_UNMEASURED)
		return stop(c, "until a reading was missing", 0);
	if (!c->planned_rounds && verdicts_are_clear(c))
		return stop(c, "until the answer was clear", 0);
	return 0;
}

/* A round counts only once it is whole, so that the runs stay paired. */
static int end_round(struct hwt_comparison *c)
{
	c->position = 0;
	if (c->options.warmup > 0) {
		c->options.warmup--;
		return 0;
	}
	c->rounds++;
	for (size_t i = 0; i < c->options.count; i++)
		c->contenders.items[i].run_count = c->rounds;
	noise_check(&c->noise);
	return look(c);
}

static int warn_once(struct hwt_comparison *c, struct contender *contender,
		     const struct remark *remark)
{
	if (strmap_find(&contender->remark_codes, remark->code))
		return 0;
	if (!strmap_add(&contender->remark_codes, remark->code))
		return -ENOMEM;
	return comparison_warn(c, "%s: %s", contender->tag, remark->text);
}

static int add_sample(struct hwt_comparison *c, const struct hwt_frame *frame)
{
	int err = c->reading_count ? 0 : set_readings(c, frame);
	struct contender *contender = &c->contenders.items[c->order[c->position]];

	if (!err && frame->readings.count != c->reading_count)
		return error_set(EAGAIN, "the set of readings changed between runs; start again");
	/* A value that is missing in a warm-up must not void the verdict. */
	for (size_t i = 0; !err && c->options.warmup <= 0 && i < c->reading_count; i++)
		err = contender_store(c, contender, c->rounds, i, &frame->readings.items[i]);
	for (size_t i = 0; !err && i < frame->remarks.count; i++)
		err = warn_once(c, contender, &frame->remarks.items[i]);
	if (err)
		return err;
	if (c->options.warmup <= 0)
		*contender_sample(c, contender, c->rounds) =
			(struct run_sample){ perf_now_ns() - c->origin_ns, frame->elapsed.ns };
	c->is_run_due = false;
	return ++c->position == c->options.count ? end_round(c) : 0;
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
	if (limit_ns && limit_ns < INT64_MAX)
		deadline_ns = c->origin_ns + limit_ns + OVERTIME_SECONDS * NS_PER_SECOND;
	err = commands_run(c, c->order[c->position], deadline_ns, &frame) ?: add_sample(c, frame);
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
	const struct hwt_reading *known = c->contenders.items[0].readings;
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
	if (!err && c->reading_count && c->frame.readings.count != c->reading_count)
		return error_set(EINVAL,
				 "the sample has %zu readings, and the first had %zu; measure the "
				 "same in every run",
				 c->frame.readings.count, c->reading_count);
	for (size_t i = 0; !err && i < c->reading_count; i++) {
		const struct hwt_reading *reading = &c->frame.readings.items[i];

		if (!readings_are_comparable(reading, &known[i]))
			err = error_set(EINVAL,
					"the sample's '%s' is not the first sample's '%s'; measure "
					"the same in every run",
					reading->name, known[i].name);
	}
	return err;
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
	const bool was_planned = c->planned_rounds && c->rounds == c->planned_rounds;
	int err = fork_check(c->generation, "comparison");

	if (!err && !c->result.size) {
		fail(c, -EINTR);
		err = verdicts_update(c, was_planned ? RATIO_ONE_LOOK : RATIO_ANY_LOOKS)
			?: noise_add_warnings(c) ?: result_build(c);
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
		vec_free(&contender->medians.readings);
		strmap_free(&contender->remark_codes);
		if (contender->samples)
			munmap(contender->samples, contender->mapped_size);
	}
	vec_free(&c->contenders);
	vec_free(&c->verdicts);
	vec_free(&c->warnings);
	vec_free(&c->frame.readings);
	arena_free(&c->arena);
	free(c);
}
