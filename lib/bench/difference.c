/* SPDX-License-Identifier: MIT */
#include "bench/difference.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/error.h"
#include "base/number.h"
#include "base/statistics.h"
#include "bench/codegen.h"
#include "kernel/files.h"
#include "kernel/perf.h"

enum {
	/* A run is repeated if the kernel rescheduled a counter, as it does whenever one sleeps. */
	MOST_RETRIES = 4,
	MOST_LOGGED = 100,
	WARMING_LAPS = 8,
};

/* An area that takes longer fits no cache. */
#define LONGEST_WARMING_NS (100 * NS_PER_MS)

/* Counters that are read in the same runs. */
struct read_pass {
	struct run_context *context;
	struct measured_counter *measured;
	size_t count;
	bool is_direct; /* counters are read in user space where that is possible */
	struct counter_reads reads; /* of the routine */
	struct counter_page_state states[MOST_READS];
	struct routine_shape shape;
	struct routine routine;
	size_t measurements;
	double *values; /* by series, counter and measurement */
};

struct routine_shape difference_shape(const struct snippet *snippet, bool second)
{
	const int64_t *numbers = snippet->numbers;
	const uint64_t unroll = (uint64_t)numbers[HWT_BENCH_UNROLL_COUNT];

	return (struct routine_shape){
		.init = snippet->pieces[HWT_BENCH_INIT],
		.late_init = snippet->pieces[HWT_BENCH_LATE_INIT],
		.code = snippet->pieces[HWT_BENCH_CODE],
		.copies = (numbers[HWT_BENCH_BASIC_MODE] ? 0 : unroll) + (second ? unroll : 0),
		.marker_only_copies = second ? 0 : unroll,
		.loops = (uint64_t)numbers[HWT_BENCH_LOOP_COUNT],
		.alignment_offset = (uint64_t)numbers[HWT_BENCH_ALIGNMENT_OFFSET],
		.code_offset = (uint64_t)numbers[HWT_BENCH_CODE_OFFSET],
		.loads_registers = snippet->keeps_registers,
		.stores_registers = snippet->keeps_registers,
		.drains_front_end = numbers[HWT_BENCH_DRAIN_FRONT_END],
		.no_mem = numbers[HWT_BENCH_NO_MEM],
	};
}

int difference_warm_caches(const struct run_context *context)
{
	const struct snippet *snippet = context->snippet;
	const uint64_t lines = (uint64_t)snippet->numbers[HWT_BENCH_MEMORY_SIZE] / CACHE_LINE;
	struct routine_shape shape = difference_shape(snippet, true);
	struct routine routine;
	uint64_t until_ns;
	int err;

	if (!snippet->keeps_registers)
		return 0;
	shape.loops = MIN(shape.loops, 1);
	err = routine_build(&routine, context->memory, &shape, NULL);
	until_ns = perf_now_ns() + LONGEST_WARMING_NS;
	for (uint64_t copies = 0; !err && copies < WARMING_LAPS * lines && perf_now_ns() < until_ns;
	     copies += shape.copies)
		routine_run(&routine);
	routine_free(&routine);
	return err;
}

double aggregate_values(double *values, size_t count, enum hwt_bench_aggregate aggregate)
{
	values_sort(values, count);
	if (aggregate == HWT_BENCH_MIN)
		return values[0];
	if (aggregate == HWT_BENCH_MAX)
		return values[count - 1];
	/* As in nanoBench, it is the upper of two middle values. */
	if (aggregate == HWT_BENCH_MEDIAN)
		return values[count / 2];
	return sorted_trimmed_mean(values, count, 0.2);
}

/* The routine names hardware counters, so it is built again if the kernel has moved one. */
static int update_routine(struct read_pass *pass)
{
	const bool was_built = pass->reads.count;
	bool is_stale = !pass->routine.text;

	pass->reads.count = pass->count;
	for (size_t i = 0; i < pass->count; i++) {
		const struct measured_counter *counter = &pass->measured[i];
		struct counter_read *present = &pass->reads.items[i];
		struct counter_read read = counter->read;

		if (pass->is_direct && counter->page &&
		    user_counter_find(counter->page, &pass->states[i])) {
			read.kind = READ_USER;
			read.number = pass->states[i].number;
		}
		/* Both series must pay the same for their reads. */
		if (was_built && present->kind != read.kind)
			return -EAGAIN;
		is_stale |= present->number != read.number;
		*present = read;
	}
	if (!is_stale)
		return 0;
	routine_free(&pass->routine);
	return routine_build(&pass->routine, pass->context->memory, &pass->shape, &pass->reads);
}

/* Stores a value for each counter, a series apart. -EAGAIN means that read() is needed. */
static int record_run(struct read_pass *pass, double *values)
{
	for (int tries = 0; tries < MOST_RETRIES; tries++) {
		const int err = update_routine(pass);
		const uint64_t *sums = err ? NULL : routine_run(&pass->routine);
		bool is_good = true;

		if (err)
			return err;
		for (size_t i = 0; i < pass->count; i++) {
			uint64_t sum = sums[i];

			if (pass->reads.items[i].kind == READ_USER) {
				is_good &= user_counter_is_unchanged(pass->measured[i].page,
								     &pass->states[i]);
				sum = user_counter_wrap(&pass->states[i], sum);
			}
			values[i * pass->measurements] = (double)(int64_t)sum;
		}
		if (is_good)
			return 0;
	}
	return -EAGAIN;
}

static double *values_of(const struct read_pass *pass, bool second, size_t counter)
{
	return pass->values + (second * pass->count + counter) * pass->measurements;
}

static int run_series(struct read_pass *pass, bool second)
{
	struct run_context *context = pass->context;
	const int64_t *numbers = context->snippet->numbers;
	int64_t warm_ups = numbers[HWT_BENCH_WARM_UP_COUNT];
	int err = 0;

	if (!context->is_warm) {
		warm_ups += numbers[HWT_BENCH_INITIAL_WARM_UP_COUNT];
		err = difference_warm_caches(context);
	}
	context->is_warm = true;
	pass->shape = difference_shape(context->snippet, second);
	for (int64_t i = 0; !err && i < warm_ups; i++) {
		err = update_routine(pass);
		if (!err)
			routine_run(&pass->routine);
	}
	for (size_t i = 0; !err && i < pass->measurements; i++)
		err = record_run(pass, values_of(pass, second, 0) + i);
	routine_free(&pass->routine);
	return err;
}

static void log_series(const struct read_pass *pass, bool second, size_t counter)
{
	static const char methods[][16] = {
		[READ_TICKS] = "in user space", [READ_USER] = "in user space",
		[READ_RDMSR] = "by rdmsr",	[READ_SYSCALL] = "by read()",
		[READ_MSR] = "by pread()",
	};
	const enum read_method method = pass->reads.items[counter].kind;
	struct text line = { 0 };

	for (size_t i = 0; i < pass->measurements && i < MOST_LOGGED; i++) {
		text_add_char(&line, ' ');
		text_add_i64(&line, (int64_t)values_of(pass, second, counter)[i]);
	}
	log_line(pass->context->log, "%s, %s, with %zu copies:%s%s", pass->measured[counter].name,
		 method <= READ_USER && is_in_ring_0(pass->context->memory) ? "in ring 0"
									    : methods[method],
		 (size_t)difference_shape(pass->context->snippet, second).copies,
		 text_string(&line), pass->measurements > MOST_LOGGED ? " ..." : "");
	text_free(&line);
}

static void compute_cost(struct read_pass *pass, size_t counter)
{
	const int64_t *numbers = pass->context->snippet->numbers;
	const enum hwt_bench_aggregate how = (enum hwt_bench_aggregate)numbers[HWT_BENCH_AGGREGATE];
	const int64_t loops = numbers[HWT_BENCH_LOOP_COUNT] ? numbers[HWT_BENCH_LOOP_COUNT] : 1;
	const double copies = numbers[HWT_BENCH_NO_NORMALIZATION]
				      ? 1
				      : (double)numbers[HWT_BENCH_UNROLL_COUNT] * (double)loops;
	const size_t count = pass->measurements;
	double *first = values_of(pass, false, counter);
	double *second = values_of(pass, true, counter);
	struct bounded_value *cost = &pass->measured[counter].cost;

	if (pass->context->log->write) {
		log_series(pass, false, counter);
		log_series(pass, true, counter);
	}
	cost->value = (aggregate_values(second, count, how) - aggregate_values(first, count, how)) /
		      copies;
	cost->low = (second[0] - first[count - 1]) / copies;
	cost->high = (second[count - 1] - first[0]) / copies;
	pass->measured[counter].called_kernel = reads_call_kernel(&pass->reads);
	pass->measured[counter].method = pass->reads.items[counter].kind;
}

static int run_both(struct read_pass *pass, bool is_direct)
{
	int err;

	pass->is_direct = is_direct;
	pass->reads = (struct counter_reads){ 0 };
	err = run_series(pass, false);
	return err ? err : run_series(pass, true);
}

static int run_pass(struct run_context *context, struct measured_counter *measured, size_t count)
{
	struct read_pass pass = { .context = context, .measured = measured, .count = count };
	int err;

	pass.measurements = (size_t)context->snippet->numbers[HWT_BENCH_MEASUREMENTS];
	pass.values = calloc(2 * count * pass.measurements, sizeof(*pass.values));
	if (!pass.values)
		return error_no_memory();
	err = run_both(&pass, true);
	if (err == -EAGAIN) {
		log_line(context->log,
			 "the kernel keeps moving the counters; using read() instead");
		err = run_both(&pass, false);
	}
	for (size_t i = 0; !err && i < count; i++)
		compute_cost(&pass, i);
	free(pass.values);
	return err;
}

int difference_measure(struct run_context *context, struct measured_counter *measured, size_t count)
{
	const size_t most = context->snippet->numbers[HWT_BENCH_NO_MEM] ? ISA_NATIVE->register_sums
									: MOST_READS;
	int err = 0;

	for (size_t at = 0; !err && at < count; at += most)
		err = run_pass(context, measured + at, count - at < most ? count - at : most);
	return err;
}

#define MIB ((double)(1 << 20))
/* Below this, the available memory is not even looked up. */
#define NEGLIGIBLE_BYTES (32 * MIB)

/* The lowest limit of this process's cgroup and those above it, in version 2. */
static double cgroup_limit(double limit)
{
	char groups[PATH_MAX];
	char *path = file_read(groups, sizeof(groups), "/proc/self/cgroup")
			     ? NULL
			     : strstr(groups, "0::/");

	if (!path)
		return limit;
	path += strlen("0::");
	path[strcspn(path, "\n")] = '\0';
	for (char *end = path + strlen(path); end; end = strrchr(path, '/')) {
		char word[32];
		uint64_t bytes;

		*end = '\0';
		if (!file_read(word, sizeof(word), "/sys/fs/cgroup%s/memory.max", path) &&
		    !number_parse_u64(word, 10, &bytes) && (double)bytes < limit)
			limit = (double)bytes;
	}
	return limit;
}

static double available_memory(void)
{
	char lines[1024];
	uint64_t kib;

	if (!file_read(lines, sizeof(lines), "/proc/meminfo") &&
	    line_scan_value(lines, "MemAvailable", 10, &kib))
		return cgroup_limit((double)kib * 1024);
	return cgroup_limit((double)sysconf(_SC_AVPHYS_PAGES) * (double)sysconf(_SC_PAGESIZE));
}

int difference_check_memory(const struct snippet *snippet, size_t measured)
{
	const struct isa *isa = ISA_NATIVE;
	const struct routine_shape shape = difference_shape(snippet, true);
	const double code = generate_size_bound(isa, &shape);
	const double area = (double)snippet->numbers[HWT_BENCH_MEMORY_SIZE];
	/* Two series, and as much as one of them to sort it. */
	const double values = (double)snippet->numbers[HWT_BENCH_MEASUREMENTS] * sizeof(double) *
			      (2 * (double)(measured < MOST_READS ? measured : MOST_READS) + 1);
	/* Code is made in a buffer that doubles, and then copied. */
	const double needed = area + 3 * code + values;
	const char *option = area > 3 * code ? "--memory" : "unroll_count";
	double available;

	if (code > (double)isa->longest_routine)
		return error_set(E2BIG,
				 "the copies would take %.0f MiB of memory, and code is limited to "
				 "%zu MiB; lower unroll_count, and use loop_count",
				 code / MIB, isa->longest_routine >> 20);
	if (needed < NEGLIGIBLE_BYTES)
		return 0;
	available = available_memory();
	/* A tenth is left for page tables and other processes. */
	if (needed <= 0.9 * available)
		return 0;
	return error_set(E2BIG,
			 "the benchmark would take %.0f MiB of memory, and %.0f MiB can be spared; "
			 "lower %s",
			 needed / MIB, 0.9 * available / MIB,
			 values > needed / 2 ? "n_measurements" : option);
}
