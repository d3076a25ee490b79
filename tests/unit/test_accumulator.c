/* SPDX-License-Identifier: MIT */
/*
 * hwt_accumulator against known sums. A random job is split over ranks, runs, intervals and CPUs,
 * with missing values, overlapping totals and damaged lines. No result may be both wrong and ok.
 */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "frame/frame.h"
#include "unit.h"

enum {
	RANKS = 3,
	RUNS = 3,
	INTERVALS = 5,
	CPUS = 3,
	KINDS = HWT_READING_CLOCK + 1,
	ANY = -1,
};

#define START_NS (UINT64_C(1767607200) * NS_PER_SECOND)
#define OF_TOTALS UINT64_MAX

struct job {
	uint64_t seed;
	int ranks, runs, intervals, cpus;
	bool is_stream[RUNS];
	uint64_t ends_ns[RUNS][INTERVALS + 1];
	uint64_t values[RANKS][RUNS][INTERVALS][CPUS][KINDS];
	bool is_missing[RANKS][RUNS][INTERVALS][CPUS][KINDS];
	bool has_gaps; /* some values are missing */
	bool is_saved;
	bool is_damaged;
	struct hwt_accumulator_options options;
	struct hwt_accumulator *accumulator;
	struct hwt_writer *writer;
	struct text file;
};

static bool one_in(struct job *job, uint64_t count)
{
	return !random_below(&job->seed, count);
}

static int up_to(struct job *job, int most)
{
	return 1 + (int)random_below(&job->seed, (uint64_t)most);
}

static void make_job(struct job *job)
{
	uint64_t *values = (uint64_t *)job->values;

	job->ranks = up_to(job, RANKS);
	job->runs = up_to(job, RUNS);
	job->intervals = up_to(job, INTERVALS);
	job->cpus = up_to(job, CPUS);
	job->has_gaps = one_in(job, 3);
	job->is_saved = one_in(job, 2);
	job->is_damaged = job->is_saved && one_in(job, 2);
	for (int run = 0; run < RUNS; run++) {
		job->is_stream[run] = one_in(job, 2);
		for (int i = 0; i < INTERVALS; i++)
			job->ends_ns[run][i + 1] =
				job->ends_ns[run][i] + (uint64_t)up_to(job, 4) * NS_PER_SECOND;
	}
	for (size_t i = 0; i < sizeof(job->values) / sizeof(*values); i++) {
		values[i] = random_below(&job->seed, 1000000);
		((bool *)job->is_missing)[i] = job->has_gaps && one_in(job, 30);
	}
	job->options.size = sizeof(job->options);
	job->options.bin_ns = one_in(job, 2) ? (uint64_t)up_to(job, 6) * NS_PER_SECOND : 0;
	job->options.flags = (one_in(job, 2) ? HWT_ACCUMULATOR_GROUP : 0) |
			     (one_in(job, 2) ? HWT_ACCUMULATOR_RANKS : 0);
}

static uint64_t run_start_ns(int run)
{
	return START_NS + (uint64_t)run * 100 * NS_PER_SECOND;
}

static bool is_mean(int kind)
{
	return kind == HWT_READING_LEVEL || kind == HWT_READING_RATIO;
}

/* What a counter would have read over the intervals from @first to before @end. */
static struct hwt_reading measure(const struct job *job, int rank, int run, int first, int end,
				  int cpu, int kind)
{
	/* The names contradict the kinds, which alone must decide. */
	static const char *const names[KINDS] = { "busy_mhz", "page-faults", "cs", "faults" };
	const uint64_t *ends_ns = job->ends_ns[run];
	struct hwt_reading reading = { .name = names[kind],
				       .unit = "",
				       .index = (size_t)kind,
				       .kind = (enum hwt_reading_kind)kind };
	double sum = 0;

	for (int i = first; i < end; i++) {
		sum += (double)job->values[rank][run][i][cpu][kind] *
		       (is_mean(kind) ? (double)(ends_ns[i + 1] - ends_ns[i]) : 1);
		if (job->is_missing[rank][run][i][cpu][kind])
			reading_degrade(&reading, HWT_STATUS_NOT_COUNTED, "it did not run");
	}
	if (is_mean(kind))
		reading_set_value(&reading, sum / (double)(ends_ns[end] - ends_ns[first]));
	else
		reading_set_whole(&reading, (uint64_t)sum);
	labels_set_number(&reading.labels, HWT_LABEL_CPU, cpu);
	labels_set_number(&reading.labels, HWT_LABEL_RANK, rank);
	return reading;
}

static void emit(struct job *job, int rank, int run, enum hwt_span span, int end)
{
	const int first = span == HWT_SPAN_INTERVAL ? end - 1 : 0;
	struct hwt_reading readings[CPUS * KINDS];
	struct hwt_frame frame = { .span = span,
				   .start_ns = job->ends_ns[run][first],
				   .time_ns = job->ends_ns[run][end],
				   .unix_ns = run_start_ns(run) + job->ends_ns[run][end],
				   .elapsed.ns = job->ends_ns[run][end] - job->ends_ns[run][first],
				   .run = (unsigned int)run + 1,
				   .readings.items = readings };

	for (int i = 0; i < job->cpus * KINDS; i++)
		readings[frame.readings.count++] =
			measure(job, rank, run, first, end, i / KINDS, i % KINDS);
	if (job->is_saved)
		assert_ok(hwt_writer_write(job->writer, &frame));
	else
		assert_int_equal(hwt_accumulator_add(job->accumulator, &frame, NULL), 0);
}

static int keep_lines(void *data, const char *bytes, size_t length)
{
	struct job *job = data;

	for (const char *end; length; length -= (size_t)(end - bytes), bytes = end) {
		end = (const char *)memchr(bytes, '\n', length) + 1;
		if (job->is_damaged && job->file.length && one_in(job, 40))
			text_add(&job->file, "{\"record\":\"reading\",\"ti\n");
		else
			text_add_bytes(&job->file, bytes, (size_t)(end - bytes));
	}
	return 0;
}

static void add_file(struct job *job)
{
	struct hwt_reader *reader;
	const struct hwt_frame *frame;
	struct hwt_reader_options options = { .size = sizeof(options) };
	FILE *file = tmpfile();

	assert_non_null(file);
	assert_true(fputs(text_string(&job->file), file) >= 0 && !fseek(file, 0, SEEK_SET));
	options.fd = fileno(file);
	assert_ok(hwt_reader_open(NULL, &options, &reader));
	for (int result; (result = hwt_reader_next(reader, &frame));) {
		if (result != -EBADMSG)
			assert_ok(result < 0
					  ? result
					  : hwt_accumulator_add(job->accumulator, frame, reader));
	}
	assert_ok(hwt_accumulator_add(job->accumulator, NULL, reader));
	hwt_reader_close(reader);
	assert_int_equal(fclose(file), 0);
	text_free(&job->file);
}

static void add_rank(struct job *job, int rank)
{
	const struct hwt_writer_options options = { .size = sizeof(options),
						    .format = "jsonl",
						    .flags = HWT_WRITER_STREAM,
						    .write = keep_lines,
						    .write_data = job };

	if (job->is_saved)
		assert_ok(hwt_writer_open(&options, &job->writer));
	for (int run = 0; run < job->runs; run++) {
		for (int end = 1; end <= job->intervals; end++) {
			/* A query may come before the interval that it ends with, or after it. */
			const bool is_due = end == job->intervals && !job->is_stream[run];
			const bool is_early = job->is_stream[run] && one_in(job, 6);

			if (is_early)
				emit(job, rank, run, HWT_SPAN_TOTAL, end);
			if (job->is_stream[run])
				emit(job, rank, run, HWT_SPAN_INTERVAL, end);
			if (is_due || (!is_early && one_in(job, 3)))
				emit(job, rank, run, HWT_SPAN_TOTAL, end);
		}
	}
	if (job->is_saved) {
		assert_ok(hwt_writer_close(job->writer, 0));
		add_file(job);
	}
}

static uint64_t bin_of(const struct job *job, int run, int interval)
{
	const uint64_t *ends_ns = &job->ends_ns[run][interval];

	if (!job->options.bin_ns || !job->is_stream[run])
		return OF_TOTALS;
	return (run_start_ns(run) + (ends_ns[0] + ends_ns[1]) / 2) / job->options.bin_ns;
}

/* The true value for one rank, of a CPU or of ANY. */
static double truth(const struct job *job, uint64_t bin, int rank, int cpu, int kind)
{
	double sum = 0;
	double ns = 0;

	for (int at = 0; at < job->runs * job->intervals * job->cpus; at++) {
		const int own_cpu = at % job->cpus;
		const int i = at / job->cpus % job->intervals;
		const int run = at / job->cpus / job->intervals;
		const double length = (double)(job->ends_ns[run][i + 1] - job->ends_ns[run][i]);

		if (bin_of(job, run, i) != bin || (cpu != ANY && cpu != own_cpu))
			continue;
		sum += (double)job->values[rank][run][i][own_cpu][kind] *
		       (is_mean(kind) ? length : 1);
		ns += length;
	}
	return is_mean(kind) ? sum / ns : sum;
}

static double truth_over_ranks(const struct job *job, uint64_t bin, int cpu, int kind,
			       const char *statistic)
{
	double sum = 0;
	double min = INFINITY;
	double max = 0;

	for (int rank = 0; rank < job->ranks; rank++) {
		const double value = truth(job, bin, rank, cpu, kind);

		sum += value;
		min = fmin(min, value);
		max = fmax(max, value);
	}
	if (!strcmp(statistic, "sum")) {
		assert_int_equal(kind, HWT_READING_COUNT);
		return sum;
	}
	if (!strcmp(statistic, "imbalance"))
		return 100 * (max / (sum / job->ranks) - 1);
	return !strcmp(statistic, "min") ? min : !strcmp(statistic, "max") ? max : sum / job->ranks;
}

static int kind_of(const struct job *job, const struct hwt_reading *reading)
{
	int kind = 0;

	while (strcmp(measure(job, 0, 0, 0, 1, 0, kind).name, reading->name) != 0)
		kind++;
	return kind;
}

/* Returns whether the value was compared. */
static bool check_reading(const struct job *job, uint64_t bin, const struct hwt_reading *reading)
{
	const char *statistic = hwt_reading_label_text(reading, HWT_LABEL_STATISTIC);
	const bool is_whole_job = !job->has_gaps && !job->is_damaged;
	int64_t cpu = ANY;
	int64_t rank = ANY;
	double wanted;
	int kind;

	if (!strcmp(reading->name, "elapsed") || !reading_has_value(reading)) {
		assert_true(reading_has_value(reading) || (reading->reason && !is_whole_job));
		return false;
	}
	kind = kind_of(job, reading);
	hwt_reading_label_number(reading, HWT_LABEL_CPU, &cpu);
	hwt_reading_label_number(reading, HWT_LABEL_RANK, &rank);
	assert_int_equal(cpu == ANY, kind == HWT_READING_COUNT && job->options.flags);
	if (reading->status != HWT_STATUS_OK) {
		assert_non_null(reading->reason);
		if (reading->status == HWT_STATUS_PARTIAL) {
			assert_false(is_whole_job);
			return false;
		}
		assert_int_equal(reading->status, HWT_STATUS_ESTIMATED);
		assert_int_equal(kind, HWT_READING_RATIO);
	}
	if (statistic || rank == ANY)
		wanted = truth_over_ranks(job, bin, (int)cpu, kind, statistic ? statistic : "sum");
	else
		wanted = truth(job, bin, (int)rank, (int)cpu, kind);
	if (fabs(reading->value - wanted) > (is_mean(kind) || statistic ? 1e-2 : 0))
		fail_msg("%s %s is %f, not %f", reading->name, statistic, reading->value, wanted);
	return true;
}

TEST(no_result_is_both_wrong_and_ok)
{
	size_t compared = 0;

	for (uint64_t seed = 1; seed <= 2000; seed++) {
		struct job job = { .seed = seed };
		const struct hwt_frame *frame;
		size_t count_rows = 0;
		int result;

		make_job(&job);
		assert_ok(hwt_accumulator_new(&job.options, &job.accumulator));
		for (int rank = 0; rank < job.ranks; rank++)
			add_rank(&job, rank);
		while ((result = hwt_accumulator_next(job.accumulator, &frame)) > 0) {
			const uint64_t bin = frame->span == HWT_SPAN_TOTAL
						     ? OF_TOTALS
						     : frame->unix_ns / job.options.bin_ns - 1;

			vec_for_each(reading, &frame->readings)
				compared += check_reading(&job, bin, reading);
			count_rows += frame->readings.count;
		}
		assert_ok(result);
		assert_true(count_rows >= KINDS || job.is_damaged);
		hwt_accumulator_free(job.accumulator);
	}
	assert_true(compared > 50000);
}

static struct hwt_accumulator *add_counts(const struct hwt_frame *spans, size_t count, int last)
{
	struct hwt_accumulator *accumulator;

	assert_ok(hwt_accumulator_new(NULL, &accumulator));
	for (size_t i = 0; i < count; i++) {
		struct hwt_reading reading = { .name = "event", .unit = "" };
		struct hwt_frame frame = spans[i];

		frame.elapsed.ns = frame.time_ns - frame.start_ns;
		reading_set_whole(&reading, frame.elapsed.ns);
		frame.readings.items = &reading;
		frame.readings.count = 1;
		assert_int_equal(hwt_accumulator_add(accumulator, &frame, NULL),
				 i + 1 < count ? 0 : last);
	}
	return accumulator;
}

static void check_sum(struct hwt_accumulator *accumulator, uint64_t sum, enum hwt_status status)
{
	const struct hwt_frame *frame;

	assert_int_equal(hwt_accumulator_next(accumulator, &frame), 1);
	assert_int_equal(frame->readings.items->whole, sum);
	assert_int_equal(frame->readings.items->status, status);
	assert_int_equal(hwt_accumulator_next(accumulator, &frame), 0);
	hwt_accumulator_free(accumulator);
}

TEST(the_totals_of_different_counters_do_not_overlap)
{
	const struct hwt_frame spans[] = { { .origin_ns = 1, .time_ns = 5 },
					   { .origin_ns = 1, .time_ns = 10 },
					   { .origin_ns = 2, .time_ns = 20 } };

	check_sum(add_counts(spans, 3, 0), 30, HWT_STATUS_OK);
}

TEST(an_interval_that_overlaps_another_is_refused)
{
	const struct hwt_frame spans[] = { { HWT_SPAN_INTERVAL, .time_ns = 10 },
					   { HWT_SPAN_INTERVAL, .start_ns = 2, .time_ns = 12 } };

	check_sum(add_counts(spans, 2, -EEXIST), 10, HWT_STATUS_PARTIAL);
}

TEST(a_total_replaces_only_one_that_it_contains)
{
	const struct hwt_frame spans[] = { { .time_ns = 10 }, { .start_ns = 2, .time_ns = 15 } };

	check_sum(add_counts(spans, 2, -EEXIST), 10, HWT_STATUS_PARTIAL);
}

TEST(options_that_contradict_each_other_are_refused)
{
	const struct hwt_accumulator_options cases[] = {
		{ .mode = HWT_ACCUMULATE_FRAMES, .bin_ns = 1 },
		{ .by = HWT_BY(HWT_LABEL_CPU) },
		{ .mode = HWT_ACCUMULATE_MEAN, .ranks = 2 },
		{ .flags = 1 << 20 },
		{ .conditions = (const char *const[]){ "cpus=1" }, .condition_count = 1 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct hwt_accumulator_options options = cases[i];
		struct hwt_accumulator *accumulator = NULL;

		options.size = sizeof(options);
		assert_int_equal(hwt_accumulator_new(&options, &accumulator), -EINVAL);
		assert_null(accumulator);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_result_is_both_wrong_and_ok),
		cmocka_unit_test(the_totals_of_different_counters_do_not_overlap),
		cmocka_unit_test(an_interval_that_overlaps_another_is_refused),
		cmocka_unit_test(a_total_replaces_only_one_that_it_contains),
		cmocka_unit_test(options_that_contradict_each_other_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
