/* SPDX-License-Identifier: MIT */
#include "dry_run.h"

#include <inttypes.h>
#include <sched.h>
#include <stdio.h>

#include "bench/event_layout.h"
#include "count/plan.h"
#include "event/metric_bind.h"
#include "format/writer.h"
#include "machine/topology.h"
#include "output.h"

enum plan_column {
	NAME,
	PMU,
	TYPE,
	CONFIG,
	CPUS = CONFIG + 4,
	GROUP,
	LEADER,
	INDEX,
	TARGET,
	CGROUP,
	EXCLUDE,
	SCALE,
	UNIT,
	STATUS,
	REASON,
	COLUMN_COUNT,
};

static const struct listing_column columns[COLUMN_COUNT] = {
	[NAME] = { "name", "event" },
	[PMU] = { "pmu", "PMU" },
	[TYPE] = { "type", "type" },
	[CONFIG] = { "config", "config" },
	[CONFIG + 1] = { "config1", "config1" },
	[CONFIG + 2] = { "config2", "config2" },
	[CONFIG + 3] = { "config3", "config3" },
	[CPUS] = { "cpus", "CPUs" },
	[GROUP] = { "group", "group" },
	[LEADER] = { "leader", NULL },
	[INDEX] = { "index", NULL },
	[TARGET] = { "target", NULL },
	[CGROUP] = { "cgroup", "cgroup" },
	[EXCLUDE] = { "exclude", NULL },
	[SCALE] = { "scale", NULL },
	[UNIT] = { "unit", NULL },
	[STATUS] = { "status", NULL },
	[REASON] = { "reason", "" },
};

struct plan_printer {
	struct machine *machine;
	struct plan plan;
	struct listing listing;
	bool is_for_people;
	const char *pinned_to;
	struct text cpus;
	struct text exclude;
};

/* A generic hardware event goes to the one PMU of the cores. */
static const char *pmu_name(struct machine *machine, const struct event_instance *instance)
{
	const bool is_generic = instance->type == PERF_TYPE_HARDWARE ||
				instance->type == PERF_TYPE_HW_CACHE ||
				instance->type == PERF_TYPE_RAW;
	const struct pmu *core;

	if (instance->pmu)
		return instance->pmu->name;
	if (instance->type == PERF_TYPE_SOFTWARE)
		return "software";
	if (instance->type == PERF_TYPE_TRACEPOINT)
		return "tracepoint";
	if (instance->type == PERF_TYPE_BREAKPOINT)
		return "breakpoint";
	return is_generic && !pmu_first_core(machine, &core) && core ? core->name : NULL;
}

/* A task is counted on whichever CPU has the PMU. */
static const char *list_cpus(struct plan_printer *printer, const struct plan_group *group)
{
	const struct cpuset *cpus = group->cpus;

	if (!cpus && printer->pinned_to)
		return printer->pinned_to;
	if (!cpus && group->pmu)
		cpus = &group->pmu->cpus;
	if (!cpus && topology_online(printer->machine, &cpus))
		return NULL;
	text_truncate(&printer->cpus, 0);
	cpuset_format(cpus, &printer->cpus);
	return text_string(&printer->cpus);
}

static const char *list_excluded(struct plan_printer *printer, const struct perf_event_attr *attr)
{
	const char *const names[] = {
		attr->exclude_user ? "user" : NULL,   attr->exclude_kernel ? "kernel" : NULL,
		attr->exclude_hv ? "hv" : NULL,	      attr->exclude_idle ? "idle" : NULL,
		attr->exclude_guest ? "guest" : NULL, attr->exclude_host ? "host" : NULL,
	};

	text_truncate(&printer->exclude, 0);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (names[i])
			text_printf(&printer->exclude, "%s%s", printer->exclude.length ? "," : "",
				    names[i]);
	}
	return text_string(&printer->exclude);
}

static int add_counter(struct plan_printer *printer, size_t at)
{
	const struct plan *plan = &printer->plan;
	const struct plan_counter *counter = &plan->counters.items[at];
	const struct event_instance *instance = counter->instance;
	const struct plan_group *group = &plan->groups.items[counter->group];
	char configs[4][sizeof("0xffffffffffffffff")];
	union perf_attr attr;

	event_make_attr(counter->spec, instance, &attr);
	struct field row[COLUMN_COUNT] = {
		[NAME] = field_text(counter->spec->name),
		[PMU] = field_text(pmu_name(printer->machine, instance)),
		[TYPE] = field_whole(instance->type),
		[CPUS] = field_text(list_cpus(printer, group)),
		[GROUP] = field_whole(counter->group),
		[LEADER] = field_boolean(plan_member(plan, group, 0) == at),
		[INDEX] = at < plan->asked_count ? field_whole(counter->event) : field_absent(),
		[TARGET] = field_text(group->cpus ? "cpu" : "task"),
		[CGROUP] = field_text(group->cgroup),
		[EXCLUDE] = field_text(list_excluded(printer, &attr.attr)),
		[SCALE] = instance->scale != 1 && at < plan->asked_count
				  ? field_number(instance->scale)
				  : field_absent(),
		[UNIT] = field_text(*counter->spec->unit ? counter->spec->unit : NULL),
		[REASON] = field_text(instance->absence),
	};

	for (size_t i = 0; i < ARRAY_SIZE(configs); i++) {
		const bool is_usual = printer->is_for_people ? i == 0 : i < 3;

		snprintf(configs[i], sizeof(configs[i]), "0x%" PRIx64, instance->config[i]);
		row[CONFIG + i] = field_text(is_usual || instance->config[i] ? configs[i] : NULL);
	}
	if (text_check(&printer->cpus) || text_check(&printer->exclude))
		return -ENOMEM;
	return listing_add(&printer->listing, row);
}

/* Adds a row for each kind of core on which the metric lacks an input. */
static int add_metric(struct plan_printer *printer, const struct plan_counter *counter)
{
	int err = 0;

	for (const struct formula *formula = counter->spec->formula; !err && formula;
	     formula = formula->next) {
		const struct expr_node *missing = formula_find_missing(formula);
		const char *reason = missing ? missing->reason : NULL;

		if (!missing)
			continue;
		if (missing->name)
			reason = arena_printf(&printer->machine->arena, "%s: %s", missing->name,
					      reason);
		err = reason ? listing_add(&printer->listing,
					   (struct field[COLUMN_COUNT]){
						   [NAME] = field_text(counter->spec->name),
						   [PMU] = field_text(formula->pmu),
						   [INDEX] = field_whole(counter->event),
						   [STATUS] = field_text(
							   hwt_status_name(missing->status)),
						   [REASON] = field_text(reason),
					   })
			     : -ENOMEM;
	}
	return err;
}

static int add_unopened(struct plan_printer *printer, const struct plan_counter *counter)
{
	const struct event *event = counter->spec;
	struct field row[COLUMN_COUNT] = {
		[NAME] = field_text(event->name),
		[INDEX] = field_whole(counter->event),
	};

	if (event->kind == EVENT_METRIC)
		return add_metric(printer, counter);
	if (event->kind == EVENT_UNAVAILABLE) {
		row[STATUS] = field_text(hwt_status_name(event->status));
		row[REASON] = field_text(event->reason);
	} else {
		row[PMU] = field_text(event->kind == EVENT_SIMULATED ? SOURCE_SIMULATED : "tool");
	}
	return listing_add(&printer->listing, row);
}

/* In the order asked. A leader that the planner has added comes before its first member. */
static int list_plan(struct plan_printer *printer)
{
	const struct plan *plan = &printer->plan;
	size_t groups_seen = 0;
	int err = 0;

	for (size_t i = 0; !err && i < plan->asked_count; i++) {
		const struct plan_counter *counter = &plan->counters.items[i];

		if (counter->instance && counter->group == groups_seen) {
			const size_t leader =
				plan_member(plan, &plan->groups.items[groups_seen++], 0);

			if (leader >= plan->asked_count)
				err = add_counter(printer, leader);
		}
		if (!err)
			err = counter->instance ? add_counter(printer, i)
						: add_unopened(printer, counter);
	}
	return err;
}

/* @pinned_to is the CPU of the tasks, if they keep to one. */
static int write_plan(struct hwt_events *events, const char *cpu_list, const char *pinned_to,
		      struct hwt_writer *writer)
{
	struct plan_printer printer = {
		.machine = &events->machine,
		.listing = { .record = "plan", .columns = columns, .column_count = COLUMN_COUNT },
		.is_for_people = writer_format(writer)->for_people,
		.pinned_to = pinned_to,
	};
	struct cpuset cpus = { 0 };
	int err = cpu_list ? topology_select(printer.machine, cpu_list, &cpus) : 0;

	if (!err)
		err = plan_make(&printer.plan, events, cpu_list ? &cpus : NULL);
	if (!err)
		err = list_plan(&printer);
	if (!err)
		err = writer_listing(writer, &printer.listing);

	listing_free(&printer.listing);
	plan_release(&printer.plan);
	text_free(&printer.cpus);
	text_free(&printer.exclude);
	cpuset_free(&cpus);
	return err;
}

int dry_run_write(struct hwt_events *events, const char *cpus, struct hwt_writer *writer)
{
	return write_plan(events, cpus, NULL, writer);
}

void dry_run_find_missing(const struct hwt_events *events, struct text *first)
{
	vec_for_each(event, &events->list) {
		const char *reason = event->kind == EVENT_UNAVAILABLE ? event->reason : NULL;

		for (const struct formula *formula = event->formula; formula && !reason;
		     formula = formula->next) {
			const struct expr_node *missing = formula_find_missing(formula);

			reason = missing ? missing->reason : NULL;
		}
		if (reason && !event->is_hidden) {
			text_printf(first, "%s would have no value: %s", event->name, reason);
			return;
		}
	}
}

int dry_run_write_bench(const struct hwt_bench *bench, struct hwt_writer *writer)
{
	char cpu_name[sizeof("-2147483648")];
	struct event_layout layout;
	int64_t chosen = -1;
	int cpu;
	int err;

	hwt_bench_get_number(bench, HWT_BENCH_CPU, &chosen);
	cpu = chosen < 0 ? sched_getcpu() : (int)chosen;
	snprintf(cpu_name, sizeof(cpu_name), "%d", cpu);
	err = event_layout_make(&layout, bench, cpu);
	if (!err)
		err = write_plan(layout.events, NULL, cpu_name, writer);
	event_layout_release(&layout);
	return err;
}

int dry_run_command(const char *command, struct hwt_events *events,
		    const struct hwt_events_options *machine,
		    const struct hwt_writer_options *options)
{
	struct hwt_writer *writer;
	int err = output_open_writer(options, command, machine, &writer);

	if (err)
		return err;
	err = dry_run_write(events, NULL, writer);
	return hwt_writer_close(writer, err) ?: err;
}
