/* SPDX-License-Identifier: MIT */
#include "bench/measure.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "bench/estimate.h"
#include "bench/generate.h"
#include "bench/rounds.h"
#include "kernel/affinity.h"

#define LONGEST_ESTIMATE_NS (10 * NS_PER_SECOND)

static int pin(int cpu)
{
	struct cpuset one = { 0 };
	int err = cpuset_add(&one, cpu);

	if (!err && affinity_set(&one))
		err = error_set(EINVAL,
				"cannot run on CPU %d: it is absent, offline or outside "
				"this process's cpuset; choose another",
				cpu);
	cpuset_free(&one);
	return err;
}

static int run_one_time_init(const struct runner *runner)
{
	const struct routine_shape shape = {
		.init = runner->snippet->pieces[HWT_BENCH_ONE_TIME_INIT]
	};
	struct routine routine = { 0 };
	const int err = shape.init.size ? routine_build(&routine, runner->stage, &shape, NULL) : 0;

	if (routine.text)
		routine_run(&routine);
	routine_free(&routine);
	return err;
}

static int measure_msr(struct job *job, struct runner *runner, size_t position)
{
	const struct msr_line *line = &job->msr_config->lines.items[position];
	struct gauge gauge = { line->name,
			       { PROBE_MSR, job->msr.fd, line->address },
			       .page = NULL };
	struct caveat caveat = msr_prepare(&job->msr, line);
	int err = status_has_value(caveat.status) ? series_measure(runner, &gauge, 1) : 0;

	if (job->msr.fd >= 0 && fcntl(job->msr.fd, F_GETFD) < 0)
		caveat = (struct caveat){ HWT_STATUS_NOT_COUNTED,
					  "the snippet has closed the MSR device's descriptor" };
	else if (!err)
		err = msr_restore(&job->msr);
	report_add(job->report, job->selection.first_msr + position,
		   status_has_value(caveat.status) ? &gauge.figure : NULL, caveat);
	return err;
}

/* Why the clock cannot stand in for the counter, or NULL. */
static const char *find_obstacle(const struct snippet *snippet)
{
	if (!snippet->numbers[HWT_BENCH_USER_MODE])
		return "an estimate cannot leave out user mode";
	if (generate_count_markers(ISA_NATIVE, snippet->pieces[HWT_BENCH_CODE]) ||
	    generate_count_markers(ISA_NATIVE, snippet->pieces[HWT_BENCH_LATE_INIT]))
		return "an estimate cannot be paused";
	return NULL;
}

static int estimate(struct job *job, const struct runner *runner)
{
	const int64_t *numbers = job->snippet.numbers;
	struct outcome *outcome = &job->report->outcomes[job->selection.cycles];
	const char *obstacle = find_obstacle(&job->snippet);
	const uint64_t now_ns = perf_now_ns();
	struct estimate_request request = {
		.stage = runner->stage,
		.shape = series_shape(&job->snippet, false),
		.keeps_copies = job->snippet.has_unroll_count,
		.basic = numbers[HWT_BENCH_BASIC_MODE],
		.cpus = &job->allowed,
		.deadline_ns = now_ns + LONGEST_ESTIMATE_NS,
		.log = runner->log,
	};
	struct estimate found = { 0 };
	double copies = 1;
	int err;

	if (obstacle) {
		error_describe("%s; and %s", outcome->reason, obstacle);
		snprintf(outcome->reason, sizeof(outcome->reason), "%s", error_message());
		return 0;
	}
	request.shape.copies = (uint64_t)numbers[HWT_BENCH_UNROLL_COUNT];
	request.shape.hollow_copies = 0;
	/* Half of what is left, so that a noisy machine gives "contended" and not a timeout. */
	if (job->deadline_ns && job->deadline_ns < now_ns + 2 * LONGEST_ESTIMATE_NS)
		request.deadline_ns = now_ns / 2 + job->deadline_ns / 2;
	err = estimate_cycles(&request, &found);
	if (err)
		return err;

	if (numbers[HWT_BENCH_NO_NORMALIZATION])
		copies = (double)request.shape.copies *
			 (double)(request.shape.loops ? request.shape.loops : 1);
	*outcome = (struct outcome){
		.is_known = true,
		.status = found.status,
		.figure = { found.cycles * copies, found.low * copies, found.high * copies },
	};
	snprintf(outcome->reason, sizeof(outcome->reason), "%s", found.reason ? found.reason : "");
	snprintf(outcome->source, sizeof(outcome->source), "%s", found.source ? found.source : "");
	return 0;
}

int measure(struct job *job)
{
	const struct log log = { job->is_logged ? report_log : NULL, job->report };
	const struct selection *selection = &job->selection;
	/* A handler may look at it for as long as the process lives. */
	static struct stage stage;
	struct runner runner = { .snippet = &job->snippet, .stage = &stage, .log = &log };
	int err = pin(job->cpu);

	if (!err)
		err = stage_open(&stage, (size_t)job->snippet.numbers[HWT_BENCH_MEMORY_SIZE]);
	if (!err)
		err = crash_watch(&job->report->crash, &stage);
	if (err)
		return err;
	log_line(&log, "on CPU %d; the first area is around %#" PRIx64 ", in %s", job->cpu,
		 stage.areas[0], stage.pages);

	err = run_one_time_init(&runner);
	if (!err)
		err = rounds_measure(&runner, selection, job->cpu, job->report);
	for (size_t i = 0; !err && i < job->msr_config->lines.count; i++)
		err = measure_msr(job, &runner, i);
	/* This comes last, since it may move to another CPU. */
	if (!err && selection->has_fixed &&
	    !status_has_value(job->report->outcomes[selection->cycles].status))
		err = estimate(job, &runner);
	crash_if_forked();
	return err;
}
