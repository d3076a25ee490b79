/* SPDX-License-Identifier: MIT */
#include "freq/sources/tsc.h"

#include "kernel/ticks.h"

struct fault tsc_init(struct tsc *tsc)
{
	const uint64_t reported = tsc_reported_frequency();
	const uint64_t hz = reported ? reported : tsc_measured_frequency();

	if (!hz)
		return (struct fault){ HWT_STATUS_UNSUPPORTED,
				       "only x86 has APERF, MPERF and a TSC" };
	*tsc = (struct tsc){ (double)NS_PER_SECOND / (double)hz, ticks_now() };
	return (struct fault){ 0 };
}

void tsc_stamp(const struct tsc *tsc, struct sample *sample)
{
	sample->tsc = ticks_now();
	/* A suspend may set the counter back, to before the origin. */
	sample->time_ns = (uint64_t)(int64_t)((double)(int64_t)(sample->tsc - tsc->origin) *
					      tsc->ns_per_tick);
}
