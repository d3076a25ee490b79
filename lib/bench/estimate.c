/* SPDX-License-Identifier: MIT */
/* Times rounds until the judge is content, or patience runs out. docs/bench-cycles.md says why. */
#include "bench/estimate.h"

#include <inttypes.h>
#include <math.h>
#include <sched.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "bench/estimate_judge.h"
#include "bench/estimate_sample.h"
#include "kernel/affinity.h"
#include "kernel/cpuid.h"
#include "kernel/perf.h"

#ifdef __x86_64__
#define SOURCE "tsc"
#define NOP_CAP 0.30 /* cores with SMT are at least 4 wide */
#else
#define SOURCE "cntvct"
#define NOP_CAP 0.55 /* small cores are 2 wide */
#endif

/* Quiet rounds can vanish for seconds. */
#define PATIENCE_NS (3 * NS_PER_SECOND)
#define FALLBACK_NS (20 * NS_PER_MS)
/* Rounds of this length are often preempted, and a whole batch of them takes long. */
#define SLOW_ROUND_SECONDS 0.0005
/* A share of nothing is nothing, but an empty snippet's batches must agree too. */
#define FINEST_CYCLES 0.0002

enum {
	/* One sample alone may mispredict the end of its loop, which must not matter. */
	SAMPLE_CYCLES = 16000,
	LONG_ROUND_CYCLES = 100000,
	FALLBACK_CYCLES = 1300,
	/* Zen 3 misreads short samples with every gate passed, so a coarse counter gets long ones.
	 */
	COARSE_STEP_CYCLES = 8,
	COARSE_SAMPLE_STEPS = 2000,
	FALLBACK_STEPS = 100,
};

struct estimator {
	const struct estimate_request *request;
	struct calibrator calibrator;
	struct samples samples;
	struct judge judge;
	double cycle; /* in ticks, roughly */
	bool is_slow;
	unsigned long core_kind;
	size_t rounds;
	size_t moves;
	int failure;
};

static int prepare(struct estimator *estimator)
{
	const struct calibrator *calibrator = &estimator->calibrator;
	struct rules *rules = &estimator->judge.rules;
	const struct samples *samples = &estimator->samples;
	double cycle;
	bool is_coarse;
	int err;

	calibrator_init(&estimator->calibrator);
	estimator->core_kind = cpuid_core_kind();
	estimator->cycle = cycle = calibrator->tick_hz / calibrator_core_hz(calibrator);
	is_coarse = calibrator->step > COARSE_STEP_CYCLES * cycle;
	err = samples_build(&estimator->samples, estimator->request, calibrator,
			    is_coarse ? COARSE_SAMPLE_STEPS * calibrator->step
				      : SAMPLE_CYCLES * cycle);
	if (err)
		return err;

	estimator->is_slow = samples->wall_ticks > SLOW_ROUND_SECONDS * calibrator->tick_hz;
	*rules = (struct rules){
		.chain_resolution = calibrator_resolution(calibrator, TICKS_ADD, cycle),
		.nop_cap = NOP_CAP,
		.resolution = MAX(samples_resolution(samples, calibrator, cycle), FINEST_CYCLES),
		.batch_rounds = samples->wall_ticks > LONG_ROUND_CYCLES * cycle ? 50 : 200,
		.batch_kept = 31,
	};
	if (estimator->is_slow) {
		rules->batch_rounds = 15;
		rules->batch_kept = 7;
	}
	log_line(estimator->request->log,
		 "cycles: %.0f MHz counter with a step of %.0f, core at %.0f MHz, multiplication "
		 "%u; "
		 "a sample is %" PRIu64 " runs of %" PRIu64 " turns of %" PRIu64 " copies",
		 calibrator->tick_hz / 1e6, calibrator->step, calibrator->tick_hz / cycle / 1e6,
		 calibrator->multiply_cycles, samples->repeats, MAX(samples->shape.loops, 1),
		 samples->shape.copies);
	return 0;
}

static double time_cycle(const struct calibrator *calibrator)
{
	return calibrator_time(calibrator, TICKS_MULTIPLY) / calibrator->multiply_cycles;
}

static void time_nops(const struct calibrator *calibrator, struct round *round)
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

/* Returns false if the thread lost its CPU meanwhile. For fast rounds the median sees to that. */
static bool time_round(const struct estimator *estimator, struct round *round)
{
	const struct calibrator *calibrator = &estimator->calibrator;
	const long switches = estimator->is_slow ? context_switches() : 0;
	double once;

	*round = (struct round){ .fastest_nop = INFINITY, .before = time_cycle(calibrator) };
	time_nops(calibrator, round);
	once = samples_time(&estimator->samples, SAMPLE_ONCE);
	time_nops(calibrator, round);
	round->copy = samples_time(&estimator->samples, SAMPLE_TWICE) - once;
	time_nops(calibrator, round);
	round->added = calibrator_time(calibrator, TICKS_ADD);
	round->after = time_cycle(calibrator);
	return !estimator->is_slow || context_switches() == switches;
}

static bool pin(int cpu)
{
	struct cpuset one = { 0 };
	const bool pinned = !cpuset_add(&one, cpu) && !affinity_set(&one);

	cpuset_free(&one);
	return pinned;
}

/* To the next allowed CPU of the same kind, which in the end is this one. */
static void move_on(struct estimator *estimator)
{
	const int_vec *cpus = &estimator->request->cpus->cpus;
	const int here = sched_getcpu();
	size_t next = 0;

	while (next < cpus->count && cpus->items[next] <= here)
		next++;
	for (size_t i = 0; cpus->count > 1 && i < cpus->count; i++) {
		if (pin(cpus->items[(next + i) % cpus->count]) &&
		    cpuid_core_kind() == estimator->core_kind)
			break;
	}
	estimator->moves += sched_getcpu() != here;
	calibrator_learn_latency(&estimator->calibrator);
}

static enum verdict run_rounds(struct estimator *estimator, uint64_t until_ns)
{
	struct judge *judge = &estimator->judge;
	enum verdict verdict;

	do {
		struct round round;
		const bool whole = time_round(estimator, &round);

		judge->rules.nop_resolution =
			calibrator_resolution(&estimator->calibrator, TICKS_NOP,
					      judge_nop_floor(judge) * estimator->cycle);
		verdict = judge_round(judge, whole ? &round : NULL);
		estimator->rounds++;
		if (verdict == VERDICT_NOISY)
			move_on(estimator);
		else if (verdict == VERDICT_OPEN && !judge->rounds)
			estimator->failure =
				samples_relocate(&estimator->samples, estimator->request);
	} while (!estimator->failure && verdict != VERDICT_AGREED && verdict != VERDICT_UNSTEADY &&
		 perf_now_ns() < until_ns);
	return verdict;
}

/* With no quiet round, the least times of short samples come nearest: they fit between the noise.
 */
static int fall_back(struct estimator *estimator, struct bounded *result)
{
	const struct calibrator *calibrator = &estimator->calibrator;
	struct samples *samples = &estimator->samples;
	double least[SAMPLE_KINDS] = { INFINITY, INFINITY };
	double cycle = INFINITY;
	uint64_t until_ns;
	double margin;
	int err = 0;

	if (!estimator->is_slow) {
		samples_free(samples);
		err = samples_build(
			samples, estimator->request, calibrator,
			MAX(FALLBACK_CYCLES * estimator->cycle, FALLBACK_STEPS * calibrator->step));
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
	/* A sibling that never pauses takes up to half the core. The minima may err the other way.
	 */
	result->value = (least[SAMPLE_TWICE] - least[SAMPLE_ONCE]) / cycle;
	margin = 2 * samples_resolution(samples, calibrator, cycle);
	result->low = result->value - fabs(result->value) / 2 - margin;
	result->high = result->value + fabs(result->value) / 4 + margin;
	return 0;
}

/* Returns why the result is not to be relied on, or NULL. */
static const char *caveat_of(const struct estimator *estimator, enum verdict verdict,
			     const struct bounded *result)
{
	if (verdict == VERDICT_AGREED)
		return NULL;
	if (verdict != VERDICT_UNSTEADY)
		return "the core was never quiet for long enough; try again, or on another CPU";
	if (8 * estimator->judge.rules.resolution > result->high - result->low)
		return "the run is too short for the tick counter; raise the unroll or loop count";
	return "the snippet's time kept changing although the core was quiet";
}

/* Leaves time for the fallback, and for a few more rounds than planned. */
static uint64_t patience_end(const struct estimator *estimator)
{
	const uint64_t deadline = estimator->request->deadline_ns;
	const uint64_t now = perf_now_ns();
	const double round_ns = estimator->samples.wall_ticks / estimator->calibrator.tick_hz * 1e9;
	const double wanted = MAX((double)PATIENCE_NS, 100 * round_ns);
	const double left = deadline > now ? (double)(deadline - now) : 0;

	return now + (uint64_t)MIN(wanted, left * 3 / 4);
}

static int measure(struct estimator *estimator, struct estimate *estimate)
{
	const struct judge *judge = &estimator->judge;
	const enum verdict verdict = run_rounds(estimator, patience_end(estimator));
	struct bounded result;
	int err = estimator->failure;

	if (err)
		return err;
	log_line(estimator->request->log,
		 "cycles: %zu rounds gave %zu quiet batches, with %zu moves; a NOP takes %.3f",
		 estimator->rounds, judge->batch_count, estimator->moves, judge_nop_floor(judge));
	if (judge->batch_count >= 2)
		result = judge_result(judge);
	else
		err = fall_back(estimator, &result);
	if (err)
		return err;
	*estimate = (struct estimate){ .status = HWT_STATUS_CONTENDED,
				       .reason = caveat_of(estimator, verdict, &result),
				       .source = SOURCE,
				       .cycles = result.value,
				       .low = result.low,
				       .high = result.high };
	if (estimator->samples.shape.loops && !estimator->request->shape.loops) {
		/* Our own loop's turn may cost a cycle more in one sample than in the other. */
		estimate->low -= 1 / (double)estimator->samples.shape.copies;
		estimate->high += 1 / (double)estimator->samples.shape.copies;
	}
	if (estimate->cycles < 0 && estimate->high >= 0)
		estimate->cycles = 0;
	if (!estimate->reason) {
		estimate->status = HWT_STATUS_ESTIMATED;
		estimate->reason = "timed against instructions of known latency, not counted";
	}
	return 0;
}

int estimate_cycles(const struct estimate_request *request, struct estimate *estimate)
{
	struct estimator estimator = { .request = request };
	const int first_cpu = sched_getcpu();
	int err = prepare(&estimator);

	if (!err)
		err = measure(&estimator, estimate);
	samples_free(&estimator.samples);
	if (estimator.moves)
		pin(first_cpu);
	return err;
}
