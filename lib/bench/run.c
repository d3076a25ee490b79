/* SPDX-License-Identifier: MIT */
/* A run, as the parent sees it: assemble, check, let the child measure, collect. */
#include <sched.h>
#include <time.h>

#include "bench/assembler.h"
#include "bench/budget.h"
#include "bench/child.h"
#include "bench/handle.h"
#include "kernel/affinity.h"

static int prepare_piece(struct hwt_bench *bench, enum hwt_bench_piece which, struct code *code)
{
	const int timeout_ms = (int)bench->numbers[HWT_BENCH_TIMEOUT_MS];
	const struct assembler assembler = { ISA_NATIVE, bench->texts[HWT_BENCH_ASSEMBLER],
					     timeout_ms ? timeout_ms : -1, &bench->log };
	struct piece *piece = &bench->pieces[which];

	if (piece->needs_assembling) {
		int err;

		text_free(&piece->code);
		piece->code = (struct text){ 0 };
		err = assemble(&assembler, text_string(&piece->assembly), &piece->code);
		if (err)
			return error_set(-err, "cannot assemble %s: %s", piece_name(which),
					 error_message());
		piece->needs_assembling = false;
	}
	*code = code_of(&piece->code);
	if (code->size % assembler.isa->unit)
		return error_set(ENOEXEC, "%s has %zu bytes, but an instruction has %zu",
				 piece_name(which), code->size, assembler.isa->unit);
	return 0;
}

static int choose_cpu(struct job *job)
{
	job->cpu = (int)job->snippet.numbers[HWT_BENCH_CPU];
	if (job->cpu >= 0)
		return cpuset_add(&job->allowed, job->cpu);
	job->cpu = sched_getcpu();
	if (job->cpu < 0 || affinity_get(&job->allowed))
		return error_set(EINVAL, "cannot tell which CPU this is; choose one with -cpu");
	return 0;
}

static int prepare(struct hwt_bench *bench, struct job *job)
{
	int err = 0;

	for (enum hwt_bench_piece piece = 0; !err && (int)piece < PIECE_COUNT; piece++)
		err = prepare_piece(bench, piece, &job->snippet.pieces[piece]);
	if (!err)
		err = choose_cpu(job);
	if (!err)
		err = selection_make(&job->selection, bench, job->cpu);
	if (!err)
		err = budget_check(&job->snippet, job->selection.count);
	if (!err && bench->msr_config.lines.count)
		err = msr_open(&job->msr, &bench->msr_config, bench->texts[HWT_BENCH_MSR_DEVICE],
			       job->cpu, bench->numbers[HWT_BENCH_ALLOW_MSR_WRITES]);
	return err ? err : report_new(job->selection.count, &job->report);
}

static void stamp(struct hwt_frame *frame, uint64_t start_ns)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	frame->unix_ns = (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
	frame->time_ns = frame->elapsed.ns = perf_now_ns() - start_ns;
}

int hwt_bench_run(struct hwt_bench *bench, const struct hwt_frame **frame)
{
	const uint64_t timeout_ns = (uint64_t)bench->numbers[HWT_BENCH_TIMEOUT_MS] * NS_PER_MS;
	const uint64_t start_ns = perf_now_ns();
	struct job job = {
		.snippet.numbers = bench->numbers,
		.snippet.has_unroll_count = bench->has_unroll_count,
		.msr_config = &bench->msr_config,
		.msr.fd = -1,
		.is_logged = bench->log.write,
	};
	int err;

	*frame = NULL;
	results_release(&bench->results);
	err = prepare(bench, &job);
	if (!err) {
		job.deadline_ns = timeout_ns ? perf_now_ns() + timeout_ns : 0;
		err = child_run(&job);
		report_replay_log(job.report, &bench->log);
	}
	if (!err)
		err = results_collect(bench, &job.selection, job.report);
	if (!err) {
		stamp(&bench->results.frame, start_ns);
		*frame = &bench->results.frame;
	}
	report_free(job.report);
	msr_close(&job.msr);
	selection_release(&job.selection);
	cpuset_free(&job.allowed);
	return err;
}
