/* SPDX-License-Identifier: MIT */
#include "freq/sensors/total.h"

void sensor_total_add(struct sensor_total *total, uint64_t amount, uint64_t ns)
{
	for (size_t i = 0; i < ARRAY_SIZE(total->spans); i++) {
		total->spans[i].amount += amount;
		total->spans[i].covered_ns += ns;
	}
}

void sensor_total_note_loss(struct sensor_total *total, struct caveat why)
{
	for (size_t i = 0; i < ARRAY_SIZE(total->spans); i++) {
		if (!total->spans[i].loss.reason)
			total->spans[i].loss = why;
	}
}

void sensor_total_add_caveat(struct sensor_total *total, struct caveat why)
{
	for (size_t i = 0; i < ARRAY_SIZE(total->spans); i++) {
		if (status_is_worse(why.status, total->spans[i].caveat.status))
			total->spans[i].caveat = why;
	}
}

bool sensor_total_step(struct sensor_total *total, uint64_t value, uint64_t now_ns,
		       struct sensor_step *step)
{
	const bool has_step = total->has_last;

	if (!has_step && total->outage.reason)
		sensor_total_note_loss(total, total->outage);
	*step = (struct sensor_step){ total->last, value, now_ns - total->last_ns };
	total->outage = (struct caveat){ 0 };
	total->last = value;
	total->last_ns = now_ns;
	total->has_last = true;
	return has_step;
}

/* If the last read failed, the amount is carried into the next interval, so that they add up. */
static void end_interval(const struct sensor_total *total, struct sensor_sum *sum)
{
	if (!total->outage.reason || sum->loss.reason)
		*sum = (struct sensor_sum){ 0 };
	sum->began_early = total->outage.reason;
}

uint64_t sensor_total_read(struct sensor_total *total, enum hwt_span span,
			   struct hwt_reading *reading)
{
	const struct sensor_sum got = total->spans[span];
	const struct caveat gap = total->outage.reason ? total->outage : got.loss;

	if (span == HWT_SPAN_INTERVAL)
		end_interval(total, &total->spans[span]);
	if (span != HWT_SPAN_TOTAL)
		end_interval(total, &total->spans[SPAN_STEP]);
	if (gap.reason && (span != HWT_SPAN_TOTAL || !got.covered_ns)) {
		reading_degrade(reading, gap.status, gap.reason);
		return 0;
	}
	reading_set_whole(reading, got.amount);
	if (gap.reason)
		reading_degrade(reading, HWT_STATUS_PARTIAL, gap.reason);
	reading_degrade(reading, got.caveat.status, got.caveat.reason);
	if (gap.reason || got.began_early)
		reading->elapsed_ns = got.covered_ns;
	return got.covered_ns;
}
