/* SPDX-License-Identifier: MIT */
#include "bench/series.h"

#include <stdlib.h>

#include "base/error.h"

enum {
	/* A run is repeated if the kernel has touched a counter. One that sleeps always is. */
	MOST_SPOILT_IN_A_ROW = 4,
	MOST_LOGGED = 100,
};

/* Gauges that are read in the same runs. */
struct pass {
	struct runner *runner;
	struct gauge *gauges;
	size_t count;
	bool is_direct; /* counters are read in user space where that is possible */
	struct probes probes; /* of the routine */
	struct counter_seat seats[MOST_PROBES];
	struct routine_shape shape;
	struct routine routine;
	size_t measurements;
	int64_t *values; /* by series, gauge and measurement */
};

struct routine_shape series_shape(const struct snippet *snippet, bool second)
{
	const int64_t *numbers = snippet->numbers;
	const uint64_t unroll = (uint64_t)numbers[HWT_BENCH_UNROLL_COUNT];

	return (struct routine_shape){
		.init = snippet->pieces[HWT_BENCH_INIT],
		.late_init = snippet->pieces[HWT_BENCH_LATE_INIT],
		.code = snippet->pieces[HWT_BENCH_CODE],
		.copies = (numbers[HWT_BENCH_BASIC_MODE] ? 0 : unroll) + (second ? unroll : 0),
		.hollow_copies = second ? 0 : unroll,
		.loops = (uint64_t)numbers[HWT_BENCH_LOOP_COUNT],
		.alignment_offset = (uint64_t)numbers[HWT_BENCH_ALIGNMENT_OFFSET],
		.drains_front_end = numbers[HWT_BENCH_DRAIN_FRONT_END],
		.no_mem = numbers[HWT_BENCH_NO_MEM],
	};
}

static int by_value(const void *a, const void *b)
{
	const int64_t left = *(const int64_t *)a;
	const int64_t right = *(const int64_t *)b;

	return (left > right) - (left < right);
}

double series_aggregate(int64_t *values, size_t count, enum hwt_bench_aggregate aggregate)
{
	const size_t dropped = count / 5;
	double sum = 0;

	qsort(values, count, sizeof(*values), by_value);
	if (aggregate == HWT_BENCH_MIN)
		return (double)values[0];
	if (aggregate == HWT_BENCH_MAX)
		return (double)values[count - 1];
	if (aggregate == HWT_BENCH_MEDIAN)
		return (double)values[count >> 1];
	for (size_t i = dropped; i < count - dropped; i++)
		sum += (double)values[i];
	return sum / (double)(count - 2 * dropped);
}

/* The routine names hardware counters, so it is built again if the kernel has moved one. */
static int aim(struct pass *pass)
{
	const bool was_aimed = pass->probes.count;
	bool is_stale = !pass->routine.text;

	pass->probes.count = pass->count;
	for (size_t i = 0; i < pass->count; i++) {
		const struct gauge *gauge = &pass->gauges[i];
		struct probe *present = &pass->probes.items[i];
		struct probe probe = gauge->probe;

		if (pass->is_direct && gauge->page &&
		    user_counter_find(gauge->page, &pass->seats[i])) {
			probe.kind = PROBE_COUNTER;
			probe.number = pass->seats[i].number;
		}
		/* Both series must pay the same for their reads. */
		if (was_aimed && present->kind != probe.kind)
			return -EAGAIN;
		is_stale |= present->number != probe.number;
		*present = probe;
	}
	if (!is_stale)
		return 0;
	routine_free(&pass->routine);
	return routine_build(&pass->routine, pass->runner->stage, &pass->shape, &pass->probes);
}

/* Stores a value for each gauge, a series apart. Fails with -EAGAIN if user space cannot. */
static int record_run(struct pass *pass, int64_t *values)
{
	for (int tries = 0; tries < MOST_SPOILT_IN_A_ROW; tries++) {
		const int err = aim(pass);
		const uint64_t *sums = err ? NULL : routine_run(&pass->routine);
		bool is_good = true;

		if (err)
			return err;
		for (size_t i = 0; i < pass->count; i++) {
			uint64_t sum = sums[i];

			if (pass->probes.items[i].kind == PROBE_COUNTER) {
				is_good &= user_counter_has_stayed(pass->gauges[i].page,
								   &pass->seats[i]);
				sum = user_counter_wrap(&pass->seats[i], sum);
			}
			values[i * pass->measurements] = (int64_t)sum;
		}
		if (is_good)
			return 0;
	}
	return -EAGAIN;
}

static int64_t *values_of(const struct pass *pass, bool second, size_t gauge)
{
	return pass->values + (second * pass->count + gauge) * pass->measurements;
}

static int run_series(struct pass *pass, bool second)
{
	struct runner *runner = pass->runner;
	const int64_t *numbers = runner->snippet->numbers;
	int64_t warm_ups = numbers[HWT_BENCH_WARM_UP_COUNT];
	int err = 0;

	if (!runner->is_warm)
		warm_ups += numbers[HWT_BENCH_INITIAL_WARM_UP_COUNT];
	runner->is_warm = true;
	pass->shape = series_shape(runner->snippet, second);
	for (int64_t i = 0; !err && i < warm_ups; i++) {
		err = aim(pass);
		if (!err)
			routine_run(&pass->routine);
	}
	for (size_t i = 0; !err && i < pass->measurements; i++)
		err = record_run(pass, values_of(pass, second, 0) + i);
	routine_free(&pass->routine);
	return err;
}

static void log_series(const struct pass *pass, bool second, size_t gauge)
{
	static const char *const methods[] = {
		[PROBE_TICKS] = "in user space",
		[PROBE_COUNTER] = "in user space",
		[PROBE_READ] = "by read()",
		[PROBE_MSR] = "by pread()",
	};
	struct text line = { 0 };

	for (size_t i = 0; i < pass->measurements && i < MOST_LOGGED; i++) {
		text_add_char(&line, ' ');
		text_add_i64(&line, values_of(pass, second, gauge)[i]);
	}
	log_line(pass->runner->log, "%s, %s, with %zu copies:%s%s", pass->gauges[gauge].name,
		 methods[pass->probes.items[gauge].kind],
		 (size_t)series_shape(pass->runner->snippet, second).copies, text_string(&line),
		 pass->measurements > MOST_LOGGED ? " ..." : "");
	text_free(&line);
}

static void conclude(struct pass *pass, size_t gauge)
{
	const int64_t *numbers = pass->runner->snippet->numbers;
	const enum hwt_bench_aggregate how = (enum hwt_bench_aggregate)numbers[HWT_BENCH_AGGREGATE];
	const int64_t loops = numbers[HWT_BENCH_LOOP_COUNT] ? numbers[HWT_BENCH_LOOP_COUNT] : 1;
	const double copies = numbers[HWT_BENCH_NO_NORMALIZATION]
				      ? 1
				      : (double)numbers[HWT_BENCH_UNROLL_COUNT] * (double)loops;
	const size_t count = pass->measurements;
	int64_t *first = values_of(pass, false, gauge);
	int64_t *second = values_of(pass, true, gauge);
	struct figure *figure = &pass->gauges[gauge].figure;

	if (pass->runner->log->write) {
		log_series(pass, false, gauge);
		log_series(pass, true, gauge);
	}
	figure->value =
		(series_aggregate(second, count, how) - series_aggregate(first, count, how)) /
		copies;
	figure->low = ((double)second[0] - (double)first[count - 1]) / copies;
	figure->high = ((double)second[count - 1] - (double)first[0]) / copies;
	pass->gauges[gauge].called_kernel = probes_call_kernel(&pass->probes);
}

static int run_both(struct pass *pass, bool is_direct)
{
	int err;

	pass->is_direct = is_direct;
	pass->probes = (struct probes){ 0 };
	err = run_series(pass, false);
	return err ? err : run_series(pass, true);
}

static int run_pass(struct runner *runner, struct gauge *gauges, size_t count)
{
	struct pass pass = { .runner = runner, .gauges = gauges, .count = count };
	int err;

	pass.measurements = (size_t)runner->snippet->numbers[HWT_BENCH_MEASUREMENTS];
	pass.values = calloc(2 * count * pass.measurements, sizeof(*pass.values));
	if (!pass.values)
		return error_no_memory();
	err = run_both(&pass, true);
	if (err == -EAGAIN) {
		log_line(runner->log, "the kernel keeps moving the counters; using read() instead");
		err = run_both(&pass, false);
	}
	for (size_t i = 0; !err && i < count; i++)
		conclude(&pass, i);
	free(pass.values);
	return err;
}

int series_measure(struct runner *runner, struct gauge *gauges, size_t count)
{
	const size_t most = runner->snippet->numbers[HWT_BENCH_NO_MEM] ? ISA_NATIVE->register_sums
								       : MOST_PROBES;
	int err = 0;

	for (size_t at = 0; !err && at < count; at += most)
		err = run_pass(runner, gauges + at, count - at < most ? count - at : most);
	return err;
}
