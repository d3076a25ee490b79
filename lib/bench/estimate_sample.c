/* SPDX-License-Identifier: MIT */
/*
 * A loop of the right length is the best sample, but it runs more or fewer copies after each init
 * than the user asked for. A snippet may mind: it walks a pointer out of its area, or out of the
 * cache. So a loop is resized only if the snippet survives that, and a copy costs the same.
 * Otherwise the user's run is repeated, and the counter's steps average out.
 */
#include "bench/estimate_sample.h"

#include <math.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/statistics.h"
#include "bench/crash.h"
#include "bench/stage.h"

/* How much resizing may seem to change a copy's cost. It allows for noise, as no gate is used. */
#define RESIZING_MISMATCH 0.15
/* Likewise for a loop of the user's, which is long enough to be surveyed well. */
#define SHORTENING_MISMATCH 0.03
/* What the edges of a run may add to one sample and not to the other. */
#define EDGE_CYCLES 1.0
/* Likewise for a short loop, whose end may be mispredicted. */
#define LOOP_EXIT_CYCLES 100.0
/* Bounds the loop around a snippet that seems to cost nothing. */
#define LEAST_COPY_CYCLES 0.05

enum {
	LARGEST_RELOCATED = 1 << 20,
	/* Twice this fits the micro-op cache of every core. */
	MOST_BODY_BYTES = 400,
	/* Whole cycles on cores that are 4, 6, 8 or 12 wide. */
	BODY_MULTIPLE = 24,
	MOST_REPEATS = 256,
	TRIES = 9,
	SNIPPET_MINDS = 1,
	/* A run is never shortened to less. */
	LONG_RUN_CYCLES = 100000,
	/* The inits of a sample's repeats may take this many times the ticks that it aims at. */
	MOST_WALL_FACTOR = 8,
	TRIAL_SECONDS = 1,
	TRIAL_SURVIVED = 42, /* an exit status that a snippet is unlikely to use */
};

static double copies_in(const struct routine_shape *shape)
{
	return (double)shape->copies * (double)MAX(shape->loops, 1);
}

double samples_time(const struct samples *samples, int kind)
{
	uint64_t ticks = 0;

	for (uint64_t i = 0; i < samples->repeats; i++)
		ticks += routine_ticks(&samples->routines[kind]);
	return (double)ticks / (double)samples->repeats / copies_in(&samples->shape);
}

double samples_resolution(const struct samples *samples, const struct calibrator *calibrator,
			  double cycle)
{
	const double ticks = calibrator->step / (double)samples->repeats;

	return (ticks / cycle + EDGE_CYCLES) / copies_in(&samples->shape);
}

void samples_free(struct samples *samples)
{
	for (int kind = 0; kind < SAMPLE_KINDS; kind++)
		routine_free(&samples->routines[kind]);
	vec_for_each(routine, &samples->retired)
		routine_free(routine);
	vec_free(&samples->retired);
	*samples = (struct samples){ 0 };
}

static int build(struct samples *samples, const struct estimate_request *request,
		 struct routine_shape shape)
{
	const uint64_t copies = shape.copies;
	int err = 0;

	samples->shape = shape;
	samples->repeats = 1;
	for (int kind = 0; !err && kind < SAMPLE_KINDS; kind++) {
		shape.copies = copies * (uint64_t)(request->basic ? kind : kind + 1);
		err = routine_build(&samples->routines[kind], request->stage, &shape, NULL);
	}
	return err;
}

/* Returns roughly the ticks of a copy, and sets wall_ticks. Slow samples get fewer tries. */
static double survey(struct samples *samples, const struct calibrator *calibrator)
{
	const double enough = calibrator->tick_hz / 200;
	const uint64_t start = ticks_now();
	double copies[TRIES];
	size_t count = 0;
	uint64_t now = start;

	samples->wall_ticks = INFINITY;
	while (count < TRIES && (double)(now - start) < (count < 3 ? 20 * enough : enough)) {
		const uint64_t before = now;
		const double once = samples_time(samples, SAMPLE_ONCE);

		copies[count++] = samples_time(samples, SAMPLE_TWICE) - once;
		now = ticks_now();
		samples->wall_ticks = MIN(samples->wall_ticks, (double)MAX(now - before, 1));
	}
	values_sort(copies, count);
	return sorted_median(copies, count);
}

/* Returns roughly the ticks of a copy. */
static double repeat_to_fill(struct samples *samples, const struct calibrator *calibrator,
			     double ticks)
{
	const double copy = survey(samples, calibrator);
	const double needed = ticks / MAX(copy * copies_in(&samples->shape), 1);
	const double affordable = MOST_WALL_FACTOR * ticks / samples->wall_ticks;

	samples->repeats = (uint64_t)MAX(MIN(MIN(needed, affordable), MOST_REPEATS), 1);
	return samples->repeats > 1 ? survey(samples, calibrator) : copy;
}

static _Noreturn void run_trial(struct stage *stage, const struct routine_shape *shape)
{
	struct crash crash = { 0 };
	struct routine routine;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	alarm(TRIAL_SECONDS);
	stage->pid = getpid();
	if (crash_watch(&crash, stage) || routine_build(&routine, stage, shape, NULL))
		_exit(1);
	routine_ticks(&routine);
	_exit(TRIAL_SURVIVED);
}

/* Runs twice @shape's copies in a process of its own, which also keeps the memory unharmed. */
static bool survives(struct stage *stage, struct routine_shape shape)
{
	struct sigaction watcher;
	int status = 0;
	pid_t pid;

	shape.copies *= 2;
	/* This child is not the snippet's. */
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &watcher);
	pid = fork();
	if (pid == 0)
		run_trial(stage, &shape);
	while (pid > 0 && waitpid(pid, &status, 0) < 0 && errno == EINTR)
		continue;
	sigaction(SIGCHLD, &watcher, NULL);
	return WIFEXITED(status) && WEXITSTATUS(status) == TRIAL_SURVIVED;
}

/* As many as the front end keeps up with. The turn of a loop costs a cycle or two, but unevenly. */
static uint64_t body_copies(struct code code)
{
	const uint64_t fitting = MAX(MOST_BODY_BYTES / MAX(code.size, 1), 1);

	return fitting < BODY_MULTIPLE ? fitting : fitting - fitting % BODY_MULTIPLE;
}

/* @shape as a loop with about @copies in all. */
static struct routine_shape rolled_up(struct routine_shape shape, double copies)
{
	shape.copies = (uint64_t)MAX(MIN((double)body_copies(shape.code), copies), 1);
	shape.loops = (uint64_t)MAX(copies / (double)shape.copies, 1);
	shape.counts_in_memory = true;
	return shape;
}

/* Replaces @samples by ones of @shape, or returns SNIPPET_MINDS if a copy's ticks then differ. */
static int replace(struct samples *samples, const struct estimate_request *request,
		   const struct calibrator *calibrator, struct routine_shape shape, double copy)
{
	const double mismatch = request->shape.loops ? SHORTENING_MISMATCH : RESIZING_MISMATCH;
	const double cycle = calibrator_time(calibrator, TICKS_ADD);
	const double blur =
		samples->shape.loops ? LOOP_EXIT_CYCLES / copies_in(&samples->shape) : 0;
	const double slack = (2 * samples_resolution(samples, calibrator, cycle) + blur) * cycle;
	/* A sibling that comes or goes between two surveys makes them differ too. */
	const int most_tries = samples->wall_ticks < calibrator->tick_hz / 20 ? 5 : 1;
	struct samples other = { 0 };
	const int err = build(&other, request, shape);

	for (int tries = 0; !err && tries < most_tries; tries++) {
		if (tries)
			copy = survey(samples, calibrator);
		if (fabs(survey(&other, calibrator) - copy) <= fabs(copy) * mismatch + slack) {
			samples_free(samples);
			*samples = other;
			return 0;
		}
	}
	samples_free(&other);
	return err ? err : SNIPPET_MINDS;
}

/* Makes @samples, in which a copy takes @copy ticks, a loop of @ticks, unless SNIPPET_MINDS. */
static int resize(struct samples *samples, const struct estimate_request *request,
		  const struct calibrator *calibrator, double ticks, double copy)
{
	const double cycle = calibrator_time(calibrator, TICKS_ADD);
	const double least_copy = MAX(copy, LEAST_COPY_CYCLES * cycle);
	const double had = copies_in(&samples->shape);
	const bool grows = ticks / least_copy > had;
	/* Fewer copies touch less memory, so only a slow run is worth the risk. */
	const double wanted = (grows ? ticks : MAX(ticks, LONG_RUN_CYCLES * cycle)) / least_copy;
	struct routine_shape shape = request->shape;

	if (!grows && 2 * wanted > had)
		return 0;
	if (shape.loops) {
		shape.loops = (uint64_t)MAX(wanted / (double)shape.copies, 1);
		if (shape.loops >= request->shape.loops)
			return 0;
	} else {
		shape = rolled_up(shape, wanted);
	}
	if (grows && !survives(request->stage, shape))
		return SNIPPET_MINDS;
	return replace(samples, request, calibrator, shape, copy);
}

int samples_relocate(struct samples *samples, const struct estimate_request *request)
{
	const uint64_t repeats = samples->repeats;
	int err;

	/* The budget of memory knows only one pair. */
	if (samples->routines[SAMPLE_TWICE].size > LARGEST_RELOCATED)
		return 0;
	if (vec_reserve(&samples->retired, samples->retired.count + SAMPLE_KINDS))
		return -ENOMEM;
	for (int kind = 0; kind < SAMPLE_KINDS; kind++) {
		samples->retired.items[samples->retired.count++] = samples->routines[kind];
		samples->routines[kind] = (struct routine){ 0 };
	}
	err = build(samples, request, samples->shape);
	samples->repeats = repeats;
	return err;
}

int samples_build(struct samples *samples, const struct estimate_request *request,
		  const struct calibrator *calibrator, double ticks)
{
	const struct routine_shape *given = &request->shape;
	const bool is_chosen = request->basic || request->keeps_copies || given->loops;
	/* Only a U that is larger than a loop's body can have been meant to load the front end. */
	const bool is_unrolled =
		request->keeps_copies && !given->loops && given->copies > body_copies(given->code);
	int err = build(samples, request,
			is_chosen ? *given : rolled_up(*given, (double)given->copies));
	double copy;

	if (err)
		return err;
	copy = repeat_to_fill(samples, calibrator, ticks);
	if (request->basic || is_unrolled)
		return 0;
	err = resize(samples, request, calibrator, ticks, copy);
	if (err != SNIPPET_MINDS)
		return err;
	if (is_chosen)
		return 0;

	samples_free(samples);
	err = build(samples, request, *given);
	if (!err)
		repeat_to_fill(samples, calibrator, ticks);
	return err;
}
