/* SPDX-License-Identifier: MIT */
/* Core cycles without a PMU, from timed rounds that agree. See docs/reference/bench-cycles.md. */
#include <inttypes.h>
#include <math.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/statistics.h"
#include "bench/job.h"
#include "bench/round_filter.h"
#include "count/calibrator.h"
#include "kernel/cpuid.h"
#include "kernel/perf.h"
#include "kernel/timer.h"

/*
 * A loop of the right length is the best sample, but it runs more or fewer copies after each init
 * than the user asked for. That can matter: the snippet may walk a pointer out of its area, or out
 * of the cache. So a loop is resized only if the snippet survives that, and a copy costs the same.
 * Otherwise the user's run is repeated, and the counter's steps average out.
 */

/* How much resizing may seem to change a copy's cost. It allows for unfiltered noise. */
#define RESIZING_MISMATCH 0.15
/* Likewise for a loop of the user's, which is long enough to be measured well. */
#define SHORTENING_MISMATCH 0.03
/* What the start and end of a run may add to one sample and not to the other. */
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
	RESIZE_REJECTED = 1,
	/* A run is never shortened to less. */
	LONG_RUN_CYCLES = 100000,
	/* The inits of a sample's repeats may take this many times the ticks that it aims at. */
	MOST_WALL_FACTOR = 8,
	TEST_RUN_SECONDS = 1,
	TEST_RUN_SURVIVED = 42, /* an exit status that a snippet is unlikely to use */
};

enum {
	SAMPLE_ONCE, /* U copies */
	SAMPLE_TWICE, /* 2U */
	SAMPLE_KINDS
};

/* The two routines whose difference is the snippet's time, sized for the tick counter. */
struct sample_pair {
	struct routine routines[SAMPLE_KINDS];
	struct routine_shape shape; /* of the first, unless the mode is basic */
	VEC(struct routine) retired; /* they keep their addresses from being used again */
	uint64_t repeats; /* the runs of a routine that make one sample */
	double wall_ticks; /* that both samples take, with their inits */
};

struct estimator {
	const struct bench_job *job;
	const struct run_context *context; /* the one-time init has run on its memory */
	/* The user's pieces and parameters, with U for `copies`. No marker is in the code. */
	struct routine_shape shape;
	bool basic; /* the series have no copy and U copies */
	uint64_t deadline_ns; /* as perf_now_ns(): there is a result by then */

	struct calibrator calibrator;
	struct sample_pair samples;
	struct round_filter filter;
	double cycle; /* in ticks, roughly */
	bool is_slow;
	unsigned long core_kind;
	size_t rounds;
	size_t moves;
	double cpu_share; /* of the time that the rounds took */
	int failure;
};

static double copies_in(const struct routine_shape *shape)
{
	return (double)shape->copies * (double)MAX(shape->loops, 1);
}

/* Takes one sample, and returns its ticks over the copies by which the two differ. */
static double samples_time(const struct sample_pair *samples, int kind)
{
	uint64_t ticks = 0;

	for (uint64_t i = 0; i < samples->repeats; i++)
		ticks += routine_run(&samples->routines[kind])[0];
	return (double)ticks / (double)samples->repeats / copies_in(&samples->shape);
}

/* The resolution of the samples in cycles for a copy, if a cycle has @cycle ticks. */
static double samples_resolution(const struct sample_pair *samples,
				 const struct calibrator *calibrator, double cycle)
{
	const double ticks = calibrator->step / (double)samples->repeats;

	return (ticks / cycle + EDGE_CYCLES) / copies_in(&samples->shape);
}

static void samples_free(struct sample_pair *samples)
{
	for (int kind = 0; kind < SAMPLE_KINDS; kind++)
		routine_free(&samples->routines[kind]);
	vec_for_each(routine, &samples->retired)
		routine_free(routine);
	vec_free(&samples->retired);
	*samples = (struct sample_pair){ 0 };
}

static int build(struct sample_pair *samples, const struct estimator *estimator,
		 struct routine_shape shape)
{
	const uint64_t copies = shape.copies;
	int err = 0;

	samples->shape = shape;
	samples->repeats = 1;
	for (int kind = 0; !err && kind < SAMPLE_KINDS; kind++) {
		shape.copies = copies * (uint64_t)(estimator->basic ? kind : kind + 1);
		err = routine_build(&samples->routines[kind], estimator->context->memory, &shape,
				    NULL);
	}
	return err;
}

/* Returns roughly the ticks of a copy, and sets wall_ticks. Slow samples get fewer tries. */
static double measure_roughly(struct sample_pair *samples, const struct calibrator *calibrator)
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
static double repeat_to_fill(struct sample_pair *samples, const struct calibrator *calibrator,
			     double ticks)
{
	const double copy = measure_roughly(samples, calibrator);
	const double needed = ticks / MAX(copy * copies_in(&samples->shape), 1);
	const double affordable = MOST_WALL_FACTOR * ticks / samples->wall_ticks;

	samples->repeats = (uint64_t)MAX(MIN(MIN(needed, affordable), MOST_REPEATS), 1);
	return samples->repeats > 1 ? measure_roughly(samples, calibrator) : copy;
}

static _Noreturn void run_in_test_child(struct snippet_memory *memory,
					const struct routine_shape *shape)
{
	struct crash crash = { 0 };
	struct routine routine;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	alarm(TEST_RUN_SECONDS);
	memory->pid = getpid();
	if (crash_watch(&crash, memory) || routine_build(&routine, memory, shape, NULL))
		_exit(1);
	routine_run(&routine);
	_exit(TEST_RUN_SURVIVED);
}

/* Whether twice @shape's copies run without a crash. A fork keeps the snippet's memory as it is. */
static bool survives(struct snippet_memory *memory, struct routine_shape shape)
{
	struct sigaction watcher;
	int status = 0;
	pid_t pid;

	/* A fork would share such memory, so there is no harmless way to try. */
	if (is_in_ring_0(memory) || memory->is_kept)
		return false;
	shape.copies *= 2;
	/* The crash handler would take this SIGCHLD for a fork by the snippet. */
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &watcher);
	pid = fork();
	if (pid == 0)
		run_in_test_child(memory, &shape);
	while (pid > 0 && waitpid(pid, &status, 0) < 0 && errno == EINTR)
		continue;
	sigaction(SIGCHLD, &watcher, NULL);
	return WIFEXITED(status) && WEXITSTATUS(status) == TEST_RUN_SURVIVED;
}

/* As many as the front end keeps up with. An iteration costs a cycle or two, but unevenly. */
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

/* Replaces the samples by ones of @shape, or returns RESIZE_REJECTED if a copy's ticks then differ.
 */
static int replace(struct estimator *estimator, struct routine_shape shape, double copy)
{
	const struct calibrator *calibrator = &estimator->calibrator;
	struct sample_pair *samples = &estimator->samples;
	const double mismatch = estimator->shape.loops ? SHORTENING_MISMATCH : RESIZING_MISMATCH;
	const double cycle = calibrator_time(calibrator, TICKS_ADD);
	const double loop_error =
		samples->shape.loops ? LOOP_EXIT_CYCLES / copies_in(&samples->shape) : 0;
	const double slack =
		(2 * samples_resolution(samples, calibrator, cycle) + loop_error) * cycle;
	/* An SMT sibling that starts or stops between two measurements makes them differ too. */
	const int most_tries = samples->wall_ticks < calibrator->tick_hz / 20 ? 5 : 1;
	struct sample_pair other = { 0 };
	const int err = build(&other, estimator, shape);

	for (int tries = 0; !err && tries < most_tries; tries++) {
		if (tries)
			copy = measure_roughly(samples, calibrator);
		if (fabs(measure_roughly(&other, calibrator) - copy) <=
		    fabs(copy) * mismatch + slack) {
			samples_free(samples);
			*samples = other;
			return 0;
		}
	}
	samples_free(&other);
	return err ? err : RESIZE_REJECTED;
}

/* Makes the samples a loop of @ticks, or returns RESIZE_REJECTED. A copy takes @copy ticks. */
static int resize(struct estimator *estimator, double ticks, double copy)
{
	const double cycle = calibrator_time(&estimator->calibrator, TICKS_ADD);
	const double least_copy = MAX(copy, LEAST_COPY_CYCLES * cycle);
	const double had = copies_in(&estimator->samples.shape);
	const bool grows = ticks / least_copy > had;
	/* Fewer copies touch less memory, so only a slow run is worth the risk. */
	const double wanted = (grows ? ticks : MAX(ticks, LONG_RUN_CYCLES * cycle)) / least_copy;
	struct routine_shape shape = estimator->shape;

	if (!grows && 2 * wanted > had)
		return 0;
	if (shape.loops) {
		shape.loops = (uint64_t)MAX(wanted / (double)shape.copies, 1);
		if (shape.loops >= estimator->shape.loops)
			return 0;
	} else {
		shape = rolled_up(shape, wanted);
	}
	/* With kept registers the snippet goes on without end, however long a run is. */
	if (grows && !shape.loads_registers && !survives(estimator->context->memory, shape))
		return RESIZE_REJECTED;
	return replace(estimator, shape, copy);
}

/*
 * Builds the routines again at new addresses. A few places cost a loop some cycles in each
 * iteration, on Zen 5 at least, which no number of samples from that place would show.
 */
static int samples_relocate(struct sample_pair *samples, const struct estimator *estimator)
{
	const uint64_t repeats = samples->repeats;
	int err;

	/* difference_check_memory() allows for only one large pair. */
	if (samples->routines[SAMPLE_TWICE].size > LARGEST_RELOCATED)
		return 0;
	if (vec_reserve(&samples->retired, samples->retired.count + SAMPLE_KINDS))
		return -ENOMEM;
	for (int kind = 0; kind < SAMPLE_KINDS; kind++) {
		samples->retired.items[samples->retired.count++] = samples->routines[kind];
		samples->routines[kind] = (struct routine){ 0 };
	}
	err = build(samples, estimator, samples->shape);
	samples->repeats = repeats;
	return err;
}

/* Builds samples that differ by about @ticks. They start zeroed, and are freed in any case. */
static int samples_build(struct estimator *estimator, double ticks)
{
	struct sample_pair *samples = &estimator->samples;
	/* The user chose U, so it holds wherever the result depends on it. */
	const bool keeps_copies = estimator->job->snippet.has_unroll_count;
	const struct routine_shape *given = &estimator->shape;
	const bool is_chosen = estimator->basic || keeps_copies || given->loops;
	/* Only a U that is larger than a loop's body can have been meant to load the front end. */
	const bool is_unrolled =
		keeps_copies && !given->loops && given->copies > body_copies(given->code);
	int err = build(samples, estimator,
			is_chosen ? *given : rolled_up(*given, (double)given->copies));
	double copy;

	if (err)
		return err;
	copy = repeat_to_fill(samples, &estimator->calibrator, ticks);
	if (estimator->basic || is_unrolled)
		return 0;
	err = resize(estimator, ticks, copy);
	if (err != RESIZE_REJECTED)
		return err;
	if (is_chosen)
		return 0;

	samples_free(samples);
	err = build(samples, estimator, *given);
	if (!err)
		repeat_to_fill(samples, &estimator->calibrator, ticks);
	return err;
}

#ifdef __x86_64__
#define SOURCE "tsc"
#define NOP_CAP 0.30 /* cores with SMT are at least 4 wide */
#else
#define SOURCE "cntvct"
#define NOP_CAP 0.55 /* small cores are 2 wide */
#endif

/* On a busy host there may be no quiet round for seconds. */
#define QUIET_WAIT_NS (3 * NS_PER_SECOND)
#define LONGEST_ESTIMATE_NS (10 * NS_PER_SECOND)
#define FALLBACK_NS (20 * NS_PER_MS)
/* Rounds of this length are often preempted, and a whole batch of them takes long. */
#define SLOW_ROUND_SECONDS 0.0005
/* A walk that is slower than a hit in L2 may be so only because others evicted its lines. */
#define CACHED_LOAD_CYCLES 20.0
#define LEAST_CPU_SHARE 0.9
/* An absolute tolerance, since the relative one is 0 for an empty snippet. */
#define FINEST_CYCLES 0.0002

enum {
	/* One sample alone may mispredict the end of its loop, which must not matter. */
	SAMPLE_CYCLES = 16000,
	LONG_ROUND_CYCLES = 100000,
	FALLBACK_CYCLES = 1300,
	/* On Zen 3, short samples pass the filter and are wrong, so a coarse TSC gets long ones. */
	COARSE_STEP_CYCLES = 8,
	COARSE_SAMPLE_STEPS = 2000,
	FALLBACK_STEPS = 100,
};

static int prepare(struct estimator *estimator)
{
	const struct calibrator *calibrator = &estimator->calibrator;
	struct filter_limits *limits = &estimator->filter.limits;
	const struct sample_pair *samples = &estimator->samples;
	const bool is_code_long = estimator->shape.code.size > MOST_BODY_BYTES;
	const bool walks_memory = estimator->shape.loads_registers;
	double cycle;
	double ticks;
	int err;

	calibrator_init(&estimator->calibrator);
	estimator->core_kind = cpuid_core_kind();
	estimator->cycle = cycle = calibrator->tick_hz / calibrator_core_hz(calibrator);
	ticks = calibrator->step > COARSE_STEP_CYCLES * cycle
			? COARSE_SAMPLE_STEPS * calibrator->step
			: SAMPLE_CYCLES * cycle;
	/* A cold front end, or the luck of a few cache misses, would weigh in a short sample. */
	if (is_code_long || walks_memory)
		ticks = MAX(ticks, LONG_RUN_CYCLES * cycle);
	err = samples_build(estimator, ticks);
	if (err)
		return err;

	estimator->is_slow = samples->wall_ticks > SLOW_ROUND_SECONDS * calibrator->tick_hz;
	*limits = (struct filter_limits){
		.chain_resolution = calibrator_resolution(calibrator, TICKS_ADD, cycle),
		.nop_cap = NOP_CAP,
		.resolution = MAX(samples_resolution(samples, calibrator, cycle), FINEST_CYCLES),
		.batch_kept = 31,
		.are_rounds_long = samples->wall_ticks > LONG_ROUND_CYCLES * cycle,
		.is_code_long = is_code_long,
		.walks_memory = walks_memory,
	};
	limits->batch_rounds = limits->are_rounds_long ? 50 : 200;
	if (estimator->is_slow) {
		limits->batch_rounds = 15;
		limits->batch_kept = 7;
		limits->are_rounds_long = false;
	}
	log_line(estimator->context->log,
		 "cycles: %.0f MHz counter with a step of %.0f, core at %.0f MHz, multiplication "
		 "%u; a sample is %" PRIu64 " runs of %" PRIu64 " iterations of %" PRIu64 " copies",
		 calibrator->tick_hz / 1e6, calibrator->step, calibrator->tick_hz / cycle / 1e6,
		 calibrator->multiply_cycles, samples->repeats, MAX(samples->shape.loops, 1),
		 samples->shape.copies);
	return 0;
}

static double time_cycle(const struct calibrator *calibrator)
{
	return calibrator_time(calibrator, TICKS_MULTIPLY) / calibrator->multiply_cycles;
}

static void time_nops(const struct calibrator *calibrator, struct timing_round *round)
{
	const double nop = calibrator_time(calibrator, TICKS_NOP);

	round->fastest_nop = MIN(round->fastest_nop, nop);
	round->slowest_nop = MAX(round->slowest_nop, nop);
}

static long context_switches(void)
{
	struct rusage usage = { 0 };

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

/* Returns false after a context switch. Fast rounds are not checked: the median drops those. */
static bool time_round(const struct estimator *estimator, struct timing_round *round)
{
	const struct calibrator *calibrator = &estimator->calibrator;
	const long switches = estimator->is_slow ? context_switches() : 0;
	double once;

	*round = (struct timing_round){ .fastest_nop = INFINITY, .before = time_cycle(calibrator) };
	time_nops(calibrator, round);
	once = samples_time(&estimator->samples, SAMPLE_ONCE);
	time_nops(calibrator, round);
	round->copy = samples_time(&estimator->samples, SAMPLE_TWICE) - once;
	time_nops(calibrator, round);
	round->added = calibrator_time(calibrator, TICKS_ADD);
	round->after = time_cycle(calibrator);
	return !estimator->is_slow || context_switches() == switches;
}

/* Moves to the next allowed CPU of the same kind, and stays if there is none. */
static void move_to_next_cpu(struct estimator *estimator)
{
	const int_vec *cpus = &estimator->job->allowed.cpus;
	const int here = sched_getcpu();
	size_t next = 0;

	while (next < cpus->count && cpus->items[next] <= here)
		next++;
	for (size_t i = 0; cpus->count > 1 && i < cpus->count; i++) {
		if (!pin_to_cpu(cpus->items[(next + i) % cpus->count]) &&
		    cpuid_core_kind() == estimator->core_kind)
			break;
	}
	if (sched_getcpu() != here) {
		estimator->moves++;
		estimator->failure = difference_warm_caches(estimator->context);
	}
	calibrator_learn_latency(&estimator->calibrator);
}

static enum filter_state run_rounds(struct estimator *estimator, uint64_t until_ns)
{
	struct round_filter *filter = &estimator->filter;
	enum filter_state state;

	do {
		struct timing_round round;
		const bool whole = time_round(estimator, &round);

		filter->limits.nop_resolution =
			calibrator_resolution(&estimator->calibrator, TICKS_NOP,
					      round_filter_nop_floor(filter) * estimator->cycle);
		state = round_filter_add(filter, whole ? &round : NULL);
		estimator->rounds++;
		if (state == FILTER_NOISY)
			move_to_next_cpu(estimator);
		else if (state == FILTER_UNDECIDED && !filter->rounds)
			estimator->failure = samples_relocate(&estimator->samples, estimator);
	} while (!estimator->failure && state != FILTER_AGREED && state != FILTER_UNSTEADY &&
		 perf_now_ns() < until_ns);
	return state;
}

/* Without quiet rounds, the minima of short samples are best: some fit between interruptions. */
static int fall_back(struct estimator *estimator, struct bounded_value *result)
{
	const struct calibrator *calibrator = &estimator->calibrator;
	struct sample_pair *samples = &estimator->samples;
	double least[SAMPLE_KINDS] = { INFINITY, INFINITY };
	double cycle = INFINITY;
	uint64_t until_ns;
	double margin;
	int err = 0;

	if (!estimator->is_slow) {
		samples_free(samples);
		err = samples_build(estimator, MAX(FALLBACK_CYCLES * estimator->cycle,
						   FALLBACK_STEPS * calibrator->step));
	}
	if (err)
		return err;
	until_ns = perf_now_ns() + FALLBACK_NS;
	for (int tries = 0; tries < 2 || perf_now_ns() < until_ns; tries++) {
		const double now = time_cycle(calibrator);

		cycle = MIN(cycle, now);
		for (int kind = 0; kind < SAMPLE_KINDS; kind++) {
			const double ticks = samples_time(samples, kind);

			least[kind] = MIN(least[kind], ticks);
		}
	}
	/* A busy SMT sibling takes up to half the core. A difference of minima may be too low. */
	result->value = (least[SAMPLE_TWICE] - least[SAMPLE_ONCE]) / cycle;
	margin = 2 * samples_resolution(samples, calibrator, cycle);
	result->low = result->value - fabs(result->value) / 2 - margin;
	result->high = result->value + fabs(result->value) / 4 + margin;
	return 0;
}

/* Returns why the result is not to be relied on, or NULL. */
static const char *caveat_of(const struct estimator *estimator, enum filter_state state,
			     const struct bounded_value *result)
{
	if (estimator->filter.limits.walks_memory && estimator->cpu_share < LEAST_CPU_SHARE &&
	    result->value > CACHED_LOAD_CYCLES)
		return "other processes shared the CPU, and so its caches; try again when it is "
		       "idle";
	if (state == FILTER_AGREED)
		return NULL;
	if (state != FILTER_UNSTEADY)
		return "the core was never quiet for long enough; try again, or on another CPU";
	if (8 * estimator->filter.limits.resolution > result->high - result->low)
		return "the run is too short for the tick counter; raise the unroll or loop count";
	return "the snippet's time kept changing although the core was quiet";
}

/* Leaves time for the fallback, and for a few more rounds than planned. */
static uint64_t quiet_wait_end(const struct estimator *estimator)
{
	const uint64_t deadline = estimator->deadline_ns;
	const uint64_t now = perf_now_ns();
	const double round_ns = estimator->samples.wall_ticks / estimator->calibrator.tick_hz * 1e9;
	const double wanted = MAX((double)QUIET_WAIT_NS, 100 * round_ns);
	const double left = deadline > now ? (double)(deadline - now) : 0;

	return now + (uint64_t)MIN(wanted, left * 3 / 4);
}

static int measure(struct estimator *estimator, struct event_result *estimate)
{
	const struct round_filter *filter = &estimator->filter;
	const uint64_t start_ns = perf_now_ns();
	const uint64_t start_cpu_ns = timer_thread_cpu_ns();
	const enum filter_state state = run_rounds(estimator, quiet_wait_end(estimator));
	struct bounded_value result;
	const char *reason;
	int err = estimator->failure;

	if (err)
		return err;
	estimator->cpu_share = (double)(timer_thread_cpu_ns() - start_cpu_ns) /
			       (double)MAX(perf_now_ns() - start_ns, 1);
	log_line(estimator->context->log,
		 "cycles: %zu rounds gave %zu quiet batches, with %zu moves; a NOP takes %.3f",
		 estimator->rounds, filter->batch_count, estimator->moves,
		 round_filter_nop_floor(filter));
	if (filter->batch_count >= 2)
		result = round_filter_result(filter);
	else
		err = fall_back(estimator, &result);
	if (err)
		return err;
	reason = caveat_of(estimator, state, &result);
	/* An iteration of our own loop may cost a cycle more in one sample than in the other. */
	if (estimator->samples.shape.loops && !estimator->shape.loops) {
		result.low -= 1 / (double)estimator->samples.shape.copies;
		result.high += 1 / (double)estimator->samples.shape.copies;
	}
	if (result.value < 0 && result.high >= 0)
		result.value = 0;
	*estimate = (struct event_result){
		.is_known = true,
		.status = reason ? HWT_STATUS_CONTENDED : HWT_STATUS_ESTIMATED,
		.cost = result,
		.source = SOURCE,
	};
	snprintf(estimate->reason, sizeof(estimate->reason), "%s",
		 reason ? reason : "timed against instructions of known latency, not counted");
	return 0;
}

/* Why cycles cannot be estimated from the tick counter, or NULL. */
static const char *why_no_estimate(const struct snippet *snippet)
{
	if (!snippet->numbers[HWT_BENCH_USER_MODE] && !snippet->numbers[HWT_BENCH_RING_0])
		return "an estimate cannot leave out user mode";
	if (snippet_has_markers(snippet))
		return "an estimate cannot be paused";
	return NULL;
}

int estimate_cycles(const struct bench_job *job, const struct run_context *context)
{
	struct event_result *result = &job->shared->results[job->layout.cycles];
	const struct snippet *snippet = context->snippet;
	const char *reason = why_no_estimate(snippet);
	const uint64_t now_ns = perf_now_ns();
	struct estimator estimator = {
		.job = job,
		.context = context,
		.shape = difference_shape(snippet, true),
		.basic = snippet->numbers[HWT_BENCH_BASIC_MODE],
		.deadline_ns = now_ns + LONGEST_ESTIMATE_NS,
	};
	int err;

	if (reason) {
		error_describe("%s; and %s", result->reason, reason);
		snprintf(result->reason, sizeof(result->reason), "%s", error_message());
		return 0;
	}
	estimator.shape.copies = (uint64_t)snippet->numbers[HWT_BENCH_UNROLL_COUNT];
	/* Half of what is left, so that a noisy machine gives "contended" and not a timeout. */
	if (job->deadline_ns && job->deadline_ns < now_ns + 2 * LONGEST_ESTIMATE_NS)
		estimator.deadline_ns = now_ns / 2 + job->deadline_ns / 2;
	err = prepare(&estimator);
	if (!err)
		err = measure(&estimator, result);
	if (snippet->numbers[HWT_BENCH_NO_NORMALIZATION])
		result->cost = bounded_scale(result->cost, copies_in(&estimator.shape));
	samples_free(&estimator.samples);
	if (estimator.moves)
		pin_to_cpu(job->cpu);
	return err;
}
