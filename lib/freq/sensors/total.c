/* SPDX-License-Identifier: MIT */
#include "freq/sensors/total.h"

void sensor_total_add(struct sensor_total *total, uint64_t amount, uint64_t ns)
{
	total->overall.amount += amount;
	total->overall.covered_ns += ns;
	total->interval.amount += amount;
	total->interval.covered_ns += ns;
}

static void keep_first(struct caveat *kept, struct caveat caveat)
{
	if (!kept->reason)
		*kept = caveat;
}

void sensor_total_note_loss(struct sensor_total *total, struct caveat why)
{
	keep_first(&total->overall.loss, why);
	keep_first(&total->interval.loss, why);
}

void sensor_total_add_caveat(struct sensor_total *total, struct caveat why)
{
	if (status_is_worse(why.status, total->overall.caveat.status))
		total->overall.caveat = why;
	if (status_is_worse(why.status, total->interval.caveat.status))
		total->interval.caveat = why;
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
static void end_interval(struct sensor_total *total)
{
	if (!total->outage.reason || total->interval.loss.reason)
		total->interval = (struct sensor_sum){ 0 };
	total->interval.began_early = total->outage.reason;
}

uint64_t sensor_total_read(struct sensor_total *total, enum hwt_span span,
			   struct hwt_reading *reading)
{
	const struct sensor_sum got = span == HWT_SPAN_TOTAL ? total->overall : total->interval;
	const struct caveat gap = total->outage.reason ? total->outage : got.loss;

	if (span == HWT_SPAN_INTERVAL)
		end_interval(total);
	if (gap.reason && (span == HWT_SPAN_INTERVAL || !got.covered_ns)) {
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
