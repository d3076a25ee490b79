/* SPDX-License-Identifier: MIT */
#include "compare/saved_runs.h"

#include <sys/param.h>

#include "base/match.h"
#include "compare/comparison.h"

#define BENCHMARK_LABELS (BY(BENCHMARK) | BY(PARAMETER))

static struct saved_benchmark *find_benchmark(struct saved_runs *runs, const struct labels *labels)
{
	const struct saved_benchmark new = { .name = labels_text(labels, HWT_LABEL_BENCHMARK),
					     .parameter =
						     labels_text(labels, HWT_LABEL_PARAMETER) };
	struct strmap_entry *entry = NULL;
	struct text key = { 0 };

	text_printf(&key, "%s\n%s", new.name ?: "", new.parameter ?: "");
	if (!text_check(&key))
		entry = strmap_add(&runs->positions, key.bytes);
	text_free(&key);
	if (!entry || (!entry->number && vec_push(&runs->benchmarks, new)))
		return NULL;
	entry->number = entry->number ?: runs->benchmarks.count;
	return &runs->benchmarks.items[entry->number - 1];
}

/* Keeps what the accumulator drops when it adds up the means of several CPUs or threads. */
static int add_deviations(struct saved_runs *runs, const struct hwt_frame *frame)
{
	vec_for_each(reading, &frame->readings) {
		if (reading->runs > 1 && reading->kind == HWT_READING_COUNT &&
		    vec_push(&runs->deviations,
			     (struct saved_deviation){ reading->index, reading->runs,
						       reading->stddev }))
			return -ENOMEM;
		if (reading->has_bounds && !reading->runs && !reading->has_count &&
		    reading->status == HWT_STATUS_OK && reading->kind == HWT_READING_COUNT)
			remarks_add(&runs->remarks, "runs_unknown",
				    "perf stat -r does not say how many runs its mean is of, so it "
				    "counts as one; repeat perf stat --append instead");
	}
	return 0;
}

/* However the parts vary together, their sum deviates by no more than their deviations' sum. */
static void bound_deviation(struct saved_runs *runs, struct hwt_reading *sum)
{
	vec_for_each(part, &runs->deviations) {
		if (part->index != sum->index)
			continue;
		sum->stddev = (sum->runs ? sum->stddev : 0) + part->stddev;
		sum->runs = sum->runs ? MIN(sum->runs, part->runs) : part->runs;
		remarks_add(&runs->remarks, "deviations_added",
			    "it has a deviation for each CPU or thread, and their sum is only an "
			    "upper bound for the total's");
	}
}

static int add_frame(struct saved_runs *runs, const struct hwt_frame *frame, const char *region)
{
	const struct hwt_reading *last = NULL;

	vec_for_each(reading, &frame->readings) {
		const label_set labels = reading->labels.present;
		/* The accumulator adds no clock over processes, but a region's time is a sum. */
		const bool is_part = reading->kind == HWT_READING_CLOCK && labels & BY(REGION);
		const label_set whole =
			IDENTITY_LABELS | BENCHMARK_LABELS | BY_ORIGIN | BY(FUNCTION) |
			(reading_is_median(reading) ? BY(STATISTIC) : 0) | (is_part ? BY(PID) : 0);
		struct hwt_reading copy = *reading;
		struct saved_benchmark *benchmark;

		if (labels & ~whole ||
		    (region && !match_equal(labels_text(&copy.labels, HWT_LABEL_REGION), region)))
			continue;
		copy.elapsed_ns = frame_span_ns(frame, reading);
		if (!copy.runs && !(labels & BY(REGION)))
			bound_deviation(runs, &copy);
		copy.formula = NULL;
		copy.inputs = NULL;
		if (reading_copy_texts(&copy, &runs->arena) ||
		    !(benchmark = find_benchmark(runs, &copy.labels)))
			return -ENOMEM;
		if (labels & BY(FUNCTION)) {
			if (vec_push(&benchmark->functions, copy))
				return -ENOMEM;
		} else if (is_part && last && last->index == copy.index &&
			   readings_are_comparable(last, &copy)) {
			reading_add(vec_last(&benchmark->readings), &copy);
		} else if (vec_push(&benchmark->readings, copy)) {
			return -ENOMEM;
		}
		last = reading;
	}
	remarks_add_all(&runs->remarks, &frame->remarks);
	return frame->remarks.count ? remarks_copy_texts(&runs->remarks, &runs->arena) : 0;
}

static int end_run(struct saved_runs *runs, struct hwt_accumulator *sums, const char *region)
{
	const struct hwt_frame *frame;
	int result;

	while ((result = hwt_accumulator_next(sums, &frame)) > 0) {
		if (add_frame(runs, frame, region))
			return -ENOMEM;
	}
	runs->deviations.count = 0;
	return result;
}

static int note_damage(struct saved_runs *runs)
{
	if (!runs->damaged_lines++)
		runs->first_damage = arena_strdup(&runs->arena, error_message());
	return runs->first_damage ? 0 : -ENOMEM;
}

static int read_frames(struct saved_runs *runs, struct hwt_accumulator *sums, const char *region)
{
	const struct hwt_frame *frame;
	unsigned int run = 0;
	bool has_sums = false;
	int err = 0;

	for (int result; err >= 0 && (result = hwt_reader_next(runs->reader, &frame));) {
		if (result < 0) {
			err = result == -EBADMSG ? note_damage(runs) : result;
		} else if (frame->readings.items->labels.present & BENCHMARK_LABELS) {
			err = add_frame(runs, frame, region);
		} else {
			/* The regions of each process follow the total of their run. */
			if (!(frame->split & BY(REGION))) {
				if (has_sums && frame->run != run)
					err = end_run(runs, sums, region);
				run = frame->run;
			}
			err = err ?: add_deviations(runs, frame)
?: hwt_accumulator_add(sums, frame, runs->reader);
			has_sums = true;
		}
	}
	if (err >= 0 && has_sums)
		err = hwt_accumulator_add(sums, NULL, runs->reader);
	return err < 0 ? err : end_run(runs, sums, region);
}

int saved_runs_read(struct saved_runs *runs, const char *path, const char *region)
{
	const struct hwt_accumulator_options options = { .size = sizeof(options),
							 .flags = HWT_ACCUMULATOR_GROUP };
	struct hwt_reader_info info = { .size = sizeof(info) };
	struct hwt_accumulator *sums = NULL;
	int err =
		hwt_reader_open(path, NULL, &runs->reader) ?: hwt_accumulator_new(&options, &sums);

	if (!err)
		err = read_frames(runs, sums, region) ?: hwt_reader_get_info(runs->reader, &info);
	if (!err)
		runs->meta = *info.meta;
	hwt_accumulator_free(sums);
	return err;
}

void saved_runs_free(struct saved_runs *runs)
{
	vec_for_each(benchmark, &runs->benchmarks) {
		vec_free(&benchmark->readings);
		vec_free(&benchmark->functions);
	}
	vec_free(&runs->benchmarks);
	vec_free(&runs->deviations);
	hwt_reader_close(runs->reader);
	strmap_free(&runs->positions);
	arena_free(&runs->arena);
	*runs = (struct saved_runs){ 0 };
}
