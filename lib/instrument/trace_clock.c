/* SPDX-License-Identifier: MIT */
#include "instrument/trace_clock.h"

#include <math.h>
#include <string.h>

#include "kernel/files.h"
#include "trace/recording_writer.h"

/* NTP bends the kernel's clock, so anchors are renewed, and the rate forgets its past. */
#define LONGEST_WINDOW_NS (20 * NS_PER_MS)
#define ORIGIN_STEP_NS (100 * NS_PER_MS)

/* The kernel checks the counter between CPUs, and stops offering one that has failed. */
bool trace_clock_has_ticks(void)
{
	char offered[256];
	char *rest = offered;

	if (file_read(offered, sizeof(offered),
		      "/sys/devices/system/clocksource/clocksource0/available_clocksource") < 0)
		return false;
	for (const char *name; (name = strsep(&rest, " "));) {
		if (!strcmp(name, "tsc") || !strcmp(name, "arch_sys_counter"))
			return true;
	}
	return false;
}

/* The two clocks part when the machine is suspended, or moved to another host. */
static bool has_jumped(const struct trace_clock *clock, const struct recorded_anchor *now)
{
	const double ns = (double)(now->ns - clock->anchor.ns);
	const double expected = (double)(now->ticks - clock->anchor.ticks) * clock->ns_per_tick;

	if (now->ticks < clock->anchor.ticks)
		return true;
	return clock->ns_per_tick > 0 ? fabs(expected - ns) > ns / 1000 + NS_PER_US
				      : ns > ORIGIN_STEP_NS;
}

static void follow_ticks(struct trace_clock *clock)
{
	const struct recorded_anchor now = recording_anchor_now();
	uint64_t ticks;
	uint64_t ns;

	if (!clock->anchor.ns || has_jumped(clock, &now))
		clock->origin = clock->next_origin = now;
	if (now.ns - clock->next_origin.ns > ORIGIN_STEP_NS) {
		clock->origin = clock->next_origin;
		clock->next_origin = now;
	}
	ticks = now.ticks - clock->origin.ticks;
	ns = now.ns - clock->origin.ns;

	clock->anchor = now;
	clock->ns_per_tick = ticks ? (double)ns / (double)ticks : 0;
	if (ticks && ns > LONGEST_WINDOW_NS)
		ticks = (uint64_t)(LONGEST_WINDOW_NS / clock->ns_per_tick);
	clock->window = !ns ? 0 : ticks < STAMP_LOW_MASK ? ticks : STAMP_LOW_MASK;
}

void trace_clock_anchor(struct trace_clock *clock)
{
	if (clock->uses_ticks) {
		follow_ticks(clock);
		return;
	}
	clock->anchor.ns = clock->anchor.ticks = perf_now_ns();
	clock->ns_per_tick = 1;
	clock->window = STAMP_LOW_MASK;
}
