/* SPDX-License-Identifier: MIT */
#include "commands/bench/dry_run.h"

#include <inttypes.h>
#include <sched.h>
#include <stdio.h>

#include "bench/selection.h"
#include "output/listing.h"

enum column {
	NAME,
	PMU,
	TYPE,
	CONFIG,
	STATUS = CONFIG + 3,
	REASON,
	COLUMN_COUNT,
};

/* Those of stat's plan, less the groups: only a trial shows which events share a round. */
static const struct listing_column columns[COLUMN_COUNT] = {
	{ "name", "event" },	{ "pmu", "PMU" },	  { "type", "type" },
	{ "config", "config" }, { "config1", "config1" }, { "config2", "config2" },
	{ "status", NULL },	{ "reason", "" },
};

static int add_instance(struct listing *listing, const struct event *event,
			const struct event_instance *instance)
{
	char configs[STATUS - CONFIG][sizeof("0xffffffffffffffff")];
	struct field row[COLUMN_COUNT] = {
		[NAME] = field_text(event->name),
		[PMU] = field_text(instance->pmu ? instance->pmu->name : NULL),
		[TYPE] = field_whole(instance->type),
	};

	for (size_t i = 0; i < ARRAY_SIZE(configs); i++) {
		snprintf(configs[i], sizeof(configs[i]), "0x%" PRIx64, instance->config[i]);
		row[CONFIG + i] = field_text(configs[i]);
	}
	return listing_add(listing, row);
}

static int add_event(struct listing *listing, const struct event *event)
{
	struct field row[COLUMN_COUNT] = {
		[NAME] = field_text(event->name),
		[STATUS] = field_text(hwt_status_name(event->status)),
		[REASON] = field_text(event->reason),
	};
	int err = event->kind == EVENT_UNAVAILABLE ? listing_add(listing, row) : 0;

	for (size_t i = 0; !err && i < event->instance_count; i++)
		err = add_instance(listing, event, &event->instances[i]);
	return err;
}

int bench_dry_run(struct runner *runner, struct results *results)
{
	const int cpu = (int)runner->settings->request.numbers[HWT_BENCH_CPU];
	struct listing listing = { .record = "plan",
				   .columns = columns,
				   .column_count = COLUMN_COUNT };
	struct selection selection;
	int err = selection_make(&selection, runner->bench, cpu < 0 ? sched_getcpu() : cpu);

	for (size_t i = 0; !err && i < selection.events->list.count; i++)
		err = add_event(&listing, &selection.events->list.items[i]);
	if (!err && runner->settings->output.format != OUTPUT_TABLE)
		err = output_begin(results->output, &results->meta);
	if (!err)
		err = output_listing(results->output, &listing);
	listing_free(&listing);
	selection_release(&selection);
	return err;
}
