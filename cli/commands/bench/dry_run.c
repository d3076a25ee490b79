/* SPDX-License-Identifier: MIT */
#include "commands/bench/dry_run.h"

#include <sched.h>
#include <stdio.h>

#include "bench/selection.h"
#include "run/dry_run.h"

int bench_dry_run(struct runner *runner, struct results *results)
{
	const int asked = (int)runner->settings->request.numbers[HWT_BENCH_CPU];
	const int cpu = asked < 0 ? sched_getcpu() : asked;
	char cpu_name[sizeof("-2147483648")];
	struct selection selection;
	int err = selection_make(&selection, runner->bench, cpu);
	const struct dry_run request = {
		.events = selection.events,
		.pinned_to = cpu_name,
		.format = runner->settings->output.format,
		.meta = &results->meta,
	};

	snprintf(cpu_name, sizeof(cpu_name), "%d", cpu);
	if (!err)
		err = dry_run_write(&request, results->output);
	selection_release(&selection);
	return err;
}
