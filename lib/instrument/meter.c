/* SPDX-License-Identifier: MIT */
/* hwt_meter: a thread reader with a plan of its own. */
#include <limits.h>
#include <string.h>

#include "base/fork.h"
#include "base/options.h"
#include "instrument/thread_reader.h"

struct hwt_meter {
	struct thread_reader reader;
	struct thread_plan thread_plan;
	uint64_t serial;
	uint64_t thread;
	unsigned int generation;
	uint64_t opened; /* user_clock_now() */
	uint64_t reads;
	struct hwt_sample *difference;
};

struct hwt_sample {
	uint64_t meter; /* its serial */
	uint64_t read; /* which of the meter's reads filled it, from 1 */
	uint64_t words[];
};

/* Unlike addresses and thread ids, these are never used again. */
static uint64_t last_serial;
static _Thread_local uint64_t thread_serial;

static int check_something_counts(const struct hwt_meter *meter)
{
	size_t countable = 0;
	int err = 0;

	for (size_t i = 0; i < meter->thread_plan.aggregator.info_count; i++)
		countable += !meter->thread_plan.aggregator.infos[i].formula;
	return thread_reader_find_missing(&meter->reader, &err) >= countable ? err : 0;
}

static int open_all(struct hwt_meter *meter, struct hwt_events *events, bool wants_user_reads)
{
	int err;

	meter->serial = __atomic_add_fetch(&last_serial, 1, __ATOMIC_RELAXED);
	if (!thread_serial)
		thread_serial = meter->serial;
	meter->thread = thread_serial;
	meter->generation = fork_generation();
	err = thread_plan_init(&meter->thread_plan, events, wants_user_reads);
	if (!err)
		err = thread_reader_open(&meter->reader, &meter->thread_plan, INT_MAX);
	if (!err)
		err = check_something_counts(meter);
	if (!err)
		err = thread_plan_set_places(&meter->thread_plan, 1);
	if (!err)
		err = aggregator_lay_out(&meter->thread_plan.aggregator);
	if (!err)
		err = hwt_sample_new(meter, &meter->difference);
	meter->opened = user_clock_now();
	/* The first read faults its code in. If it fails, the readings will say so. */
	if (!err)
		(void)hwt_meter_read(meter, meter->difference);
	return err;
}

int hwt_meter_open(struct hwt_events *events, const struct hwt_meter_options *options,
		   struct hwt_meter **meter)
{
	struct hwt_meter_options ours;
	struct hwt_meter *made;
	int err = options_copy(&ours, sizeof(ours), options);

	if (err)
		return err;
	if (ours.flags & ~(uint64_t)HWT_METER_NO_USER_READS)
		return error_set(EINVAL, "the options hold a flag that libhwtally %s lacks",
				 HWTALLY_VERSION);
	if (events->simulates)
		return error_set(EINVAL, "a meter cannot count simulated events; mark a region");
	made = calloc(1, sizeof(*made));
	if (!made)
		return error_no_memory();
	err = open_all(made, events, !(ours.flags & HWT_METER_NO_USER_READS));
	if (err) {
		hwt_meter_close(made);
		return err;
	}
	*meter = made;
	return 0;
}

int hwt_sample_new(const struct hwt_meter *meter, struct hwt_sample **sample)
{
	const size_t size = sizeof(**sample) + meter->reader.words * sizeof(uint64_t);
	struct hwt_sample *made = malloc(size);

	if (!made)
		return error_no_memory();
	/* calloc() could leave the pages to be faulted in by a read. */
	explicit_bzero(made, size);
	made->meter = meter->serial;
	*sample = made;
	return 0;
}

void hwt_sample_free(struct hwt_sample *sample)
{
	free(sample);
}

static int refuse_foreign_sample(void)
{
	return error_set(EINVAL, "the sample was made for another meter");
}

int hwt_meter_read(struct hwt_meter *meter, struct hwt_sample *sample)
{
	if (sample->meter != meter->serial)
		return refuse_foreign_sample();
	if (fork_check(meter->generation, "meter"))
		return -ECHILD;
	sample->read = ++meter->reads;
	sample->words[SAMPLE_CLOCK] = user_clock_now();
	return thread_reader_read(&meter->reader, sample->words, meter->thread == thread_serial);
}

int hwt_meter_subtract(struct hwt_meter *meter, const struct hwt_sample *after,
		       const struct hwt_sample *before, const struct hwt_frame **frame)
{
	struct aggregator *aggregator = &meter->thread_plan.aggregator;
	uint64_t *difference = meter->difference->words;
	int err;

	if (fork_check(meter->generation, "meter"))
		return -ECHILD;
	if (after->meter != meter->serial || before->meter != meter->serial)
		return refuse_foreign_sample();
	if (!after->read || !before->read)
		return error_set(EINVAL, "a sample is empty; fill it with hwt_meter_read()");
	if (after->read < before->read)
		return error_set(EINVAL,
				 "the samples are in the wrong order; the later comes first");

	for (size_t i = 0; i < meter->reader.words; i++)
		difference[i] = after->words[i] - before->words[i];
	thread_reader_fill_totals(&meter->reader, &meter->thread_plan, difference,
				  aggregator->places.items[0]);
	aggregator->frame.origin_ns = user_clock_ns(meter->opened);
	aggregator->frame.start_ns = user_clock_ns(before->words[SAMPLE_CLOCK] - meter->opened);
	aggregator->frame.time_ns = user_clock_ns(after->words[SAMPLE_CLOCK] - meter->opened);
	aggregator->frame.elapsed.ns = user_clock_ns(difference[SAMPLE_CLOCK]);
	err = aggregator_read(aggregator, (struct caveat){ HWT_STATUS_OK, NULL });
	if (!err)
		*frame = &aggregator->frame;
	return err;
}

void hwt_meter_close(struct hwt_meter *meter)
{
	if (!meter)
		return;
	thread_reader_close(&meter->reader, fork_is_child_of(meter->generation));
	thread_reader_release(&meter->reader);
	thread_plan_release(&meter->thread_plan);
	hwt_sample_free(meter->difference);
	free(meter);
}
