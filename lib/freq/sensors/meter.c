/* SPDX-License-Identifier: MIT */
#include "freq/sensors/meter.h"

void meter_add(struct meter *meter, uint64_t amount, uint64_t ns)
{
	meter->total.amount += amount;
	meter->total.covered_ns += ns;
	meter->interval.amount += amount;
	meter->interval.covered_ns += ns;
}

static void keep_first(struct fault *kept, struct fault fault)
{
	if (!kept->reason)
		*kept = fault;
}

void meter_lose(struct meter *meter, struct fault why)
{
	keep_first(&meter->total.loss, why);
	keep_first(&meter->interval.loss, why);
}

void meter_caveat(struct meter *meter, struct fault why)
{
	if (status_is_worse(why.status, meter->total.caveat.status))
		meter->total.caveat = why;
	if (status_is_worse(why.status, meter->interval.caveat.status))
		meter->interval.caveat = why;
}

bool meter_follow(struct meter *meter, uint64_t value, uint64_t now_ns, struct step *step)
{
	const bool has_step = meter->has_last;

	if (!has_step && meter->outage.reason)
		meter_lose(meter, meter->outage);
	*step = (struct step){ meter->last, value, now_ns - meter->last_ns };
	meter->outage = (struct fault){ 0 };
	meter->last = value;
	meter->last_ns = now_ns;
	meter->has_last = true;
	return has_step;
}

/* An interval that ends in an outage hands what it has to the next, so that they still add up. */
static void end_interval(struct meter *meter)
{
	if (!meter->outage.reason || meter->interval.loss.reason)
		meter->interval = (struct meter_span){ 0 };
	meter->interval.began_early = meter->outage.reason;
}

uint64_t meter_read(struct meter *meter, enum hwt_span span, struct hwt_reading *reading)
{
	const struct meter_span got = span == HWT_SPAN_TOTAL ? meter->total : meter->interval;
	const struct fault gap = meter->outage.reason ? meter->outage : got.loss;

	if (span == HWT_SPAN_INTERVAL)
		end_interval(meter);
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
