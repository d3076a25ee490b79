/* SPDX-License-Identifier: MIT */
#include "commands/bench/dry_run.h"

#include <sched.h>
#include <stdio.h>

#include "bench/event_layout.h"
#include "run/dry_run.h"

int bench_dry_run(struct runner *runner, struct results *results)
{
	const int asked = (int)runner->settings->request.numbers[HWT_BENCH_CPU];
	const int cpu = asked < 0 ? sched_getcpu() : asked;
	char cpu_name[sizeof("-2147483648")];
	struct event_layout layout;
	int err = event_layout_make(&layout, runner->bench, cpu);
	const struct dry_run request = {
		.events = layout.events,
		.pinned_to = cpu_name,
		.format = runner->settings->output.format,
		.meta = &results->meta,
	};

	snprintf(cpu_name, sizeof(cpu_name), "%d", cpu);
	if (!err)
		err = dry_run_write(&request, results->output);
	event_layout_release(&layout);
	return err;
}
