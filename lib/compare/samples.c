/* SPDX-License-Identifier: MIT */
/* What each run of a contender measured, and the frames that are made from it. */
#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "base/fork.h"
#include "base/statistics.h"
#include "compare/comparison.h"

int comparison_add_warning(struct hwt_comparison *c, const char *warning)
{
	return warning ? vec_push(&c->warnings, warning) : -ENOMEM;
}

const char *comparison_take_text(struct hwt_comparison *c, struct text *text)
{
	return text->length ? arena_take_text(&c->arena, text) : NULL;
}

int comparison_check_finished(const struct hwt_comparison *c)
{
	if (fork_check(c->generation, "comparison"))
		return -ECHILD;
	return c->result.size ? 0 : error_set(EINVAL, "call hwt_comparison_finish() first");
}

int contender_warn_once(struct hwt_comparison *c, struct contender *contender,
			const struct remark *remark)
{
	if (strmap_find(&contender->remark_codes, remark->code))
		return 0;
	if (!strmap_add(&contender->remark_codes, remark->code))
		return -ENOMEM;
	return comparison_warn(c, "%s: %s", contender->tag, remark->text);
}

bool readings_are_comparable(const struct hwt_reading *a, const struct hwt_reading *b)
{
	return !strcmp(a->name, b->name) && !strcmp(a->unit, b->unit) &&
	       !labels_compare(&a->labels, &b->labels, IDENTITY_LABELS) &&
	       reading_is_simulated(a) == reading_is_simulated(b);
}

int contender_set_readings(struct hwt_comparison *c, struct contender *contender,
			   const struct hwt_reading *readings)
{
	int err = 0;

	contender->readings = arena_alloc(&c->arena, c->reading_count * sizeof(*readings));
	if (!contender->readings)
		return -ENOMEM;
	for (size_t i = 0; !err && i < c->reading_count; i++) {
		struct hwt_reading *reading = &contender->readings[i];

		*reading = (struct hwt_reading){ .name = readings[i].name,
						 .unit = readings[i].unit,
						 .source = readings[i].source,
						 .index = readings[i].index,
						 .kind = readings[i].kind,
						 .role = readings[i].role,
						 .labels = readings[i].labels };
		reading->labels.present &= IDENTITY_LABELS;
		labels_set_text(&reading->labels, HWT_LABEL_BENCHMARK, contender->name);
		labels_set_text(&reading->labels, HWT_LABEL_PARAMETER, contender->parameter);
		err = reading_copy_texts(reading, &c->arena);
	}
	return err;
}

static size_t sample_size(const struct hwt_comparison *c)
{
	return sizeof(struct run_sample) + c->reading_count * sizeof(double);
}

struct run_sample *contender_sample(const struct hwt_comparison *c,
				    const struct contender *contender, size_t run)
{
	return (void *)((char *)contender->samples + run * sample_size(c));
}

/* On the heap, the samples would be a part of every child until its exec, and so of its peak. */
static int grow_samples(struct contender *contender, size_t size)
{
	void *samples = contender->samples ? mremap(contender->samples, contender->mapped_size,
						    size, MREMAP_MAYMOVE)
					   : mmap(NULL, size, PROT_READ | PROT_WRITE,
						  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (samples == MAP_FAILED)
		return error_no_memory();
	madvise(samples, size, MADV_DONTFORK);
	contender->samples = samples;
	contender->mapped_size = size;
	return 0;
}

int contender_store(struct hwt_comparison *c, struct contender *contender, size_t run,
		    size_t position, const struct hwt_reading *reading)
{
	struct hwt_reading *worst = &contender->readings[position];
	const size_t size = (run + 1) * sample_size(c);

	if (size > contender->mapped_size && grow_samples(contender, 2 * size))
		return -ENOMEM;
	contender_sample(c, contender, run)->values[position] =
		reading_has_value(reading) ? reading->value : NAN;
	if (!status_is_worse(reading->status, worst->status))
		return 0;
	worst->status = reading->status;
	return arena_copy(&c->arena, reading->reason, &worst->reason);
}

double *contender_values(const struct hwt_comparison *c, const struct contender *contender,
			 size_t position, size_t *count)
{
	double *values = calloc(contender->run_count + 1, sizeof(*values));

	*count = 0;
	if (!values)
		(void)error_no_memory();
	for (size_t run = 0; values && run < contender->run_count; run++) {
		values[*count] = contender_sample(c, contender, run)->values[position];
		if (!isnan(values[*count]))
			++*count;
	}
	return values;
}

bool contender_is_exact(const struct hwt_comparison *c, const struct contender *contender,
			size_t position)
{
	const struct hwt_reading *reading = &contender->readings[position];
	bool is_exact =
		contender->run_count && reading_is_simulated(reading) && reading->stddev == 0;

	for (size_t run = 1; is_exact && run < contender->run_count; run++)
		is_exact = contender_sample(c, contender, run)->values[position] ==
			   contender_sample(c, contender, 0)->values[position];
	return is_exact;
}

static int set_median(const struct hwt_comparison *c, const struct contender *contender,
		      size_t position, struct hwt_reading *median)
{
	size_t count;
	double *values = contender_values(c, contender, position, &count);
	const struct moments moments = moments_of(values, count);

	*median = contender->readings[position];
	if (median->runs) {
		reading_set_value(median, values ? values[0] : NAN);
		free(values);
		return values ? 0 : -ENOMEM;
	}
	median->runs = (unsigned int)count;
	labels_set_text(&median->labels, HWT_LABEL_STATISTIC, "median");
	if (count) {
		values_sort(values, count);
		reading_set_value(median, sorted_median(values, count));
		reading_set_bounds(median, values[0], values[count - 1]);
		median->stddev = moments_stddev(&moments);
	} else if (reading_has_value(median)) {
		reading_degrade(median, HWT_STATUS_NOT_COUNTED,
				"no round was finished; allow more time");
	}
	free(values);
	return values ? 0 : -ENOMEM;
}

int contender_set_medians(const struct hwt_comparison *c, struct contender *contender)
{
	struct hwt_frame *frame = &contender->medians;
	int err = vec_reserve(&frame->readings, c->reading_count);

	frame->readings.count = err ? 0 : c->reading_count;
	frame->runs = (unsigned int)contender->run_count;
	for (size_t run = 0; run < contender->run_count; run++) {
		const struct run_sample *sample = contender_sample(c, contender, run);

		frame->time_ns = sample->time_ns;
		frame->elapsed.ns += sample->elapsed_ns / contender->run_count;
	}
	for (size_t i = 0; !err && i < c->reading_count; i++)
		err = set_median(c, contender, i, &frame->readings.items[i]);
	for (size_t i = 0; !err && i < c->reading_count; i++)
		frame->runs = MAX(frame->runs, frame->readings.items[i].runs);
	return err;
}

static int add_function_readings(const struct contender *contender, struct hwt_frame *frame)
{
	vec_for_each(count, &contender->functions) {
		struct hwt_reading reading = contender->readings[count->reading];

		reading_set_whole(&reading, count->value);
		labels_set_text(&reading.labels, HWT_LABEL_FUNCTION, count->name);
		if (vec_push(&frame->readings, reading))
			return -ENOMEM;
	}
	return 0;
}

static int fill_run(struct hwt_comparison *c, const struct contender *contender, size_t run)
{
	const struct run_sample *sample = contender_sample(c, contender, run - 1);
	struct hwt_frame *frame = &c->frame;

	frame_reset(frame, NULL);
	if (vec_reserve(&frame->readings, c->reading_count))
		return -ENOMEM;
	frame->readings.count = c->reading_count;
	frame->run = (unsigned int)run;
	frame->time_ns = sample->time_ns;
	frame->elapsed.ns = sample->elapsed_ns;
	if (sample->time_ns > sample->elapsed_ns)
		frame->start_ns = sample->time_ns - sample->elapsed_ns;
	for (size_t i = 0; i < c->reading_count; i++) {
		struct hwt_reading *reading = &frame->readings.items[i];

		*reading = contender->readings[i];
		reading_set_value(reading, sample->values[i]);
		if (isnan(sample->values[i]) && reading_has_value(reading))
			reading_degrade(reading, HWT_STATUS_GONE, "the baseline lacks this run");
	}
	return run == 1 ? add_function_readings(contender, frame) : 0;
}

int hwt_comparison_frame(struct hwt_comparison *c, size_t contender, size_t run,
			 const struct hwt_frame **frame)
{
	const int err = comparison_check_finished(c);

	if (err || contender >= c->contenders.count ||
	    run > c->contenders.items[contender].run_count)
		return err;
	*frame = run ? &c->frame : &c->contenders.items[contender].medians;
	return run && fill_run(c, &c->contenders.items[contender], run) ? -ENOMEM : 1;
}
