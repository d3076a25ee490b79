/* SPDX-License-Identifier: MIT */
#include "bench/selection.h"

#include <elf.h>

#include "bench/handle.h"
#include "kernel/user_counter.h"

static const struct {
	const char *event;
	const char *name;
} fixed_counters[] = {
	{ "instructions", "Instructions retired" },
	{ "cycles", "Core cycles" },
	{ "ref-cycles", "Reference cycles" },
};

/* The PMU of @cpu on a hybrid chip; NULL on any other. */
static int find_kind(struct machine *machine, int cpu, const struct pmu **found)
{
	pmu_vec kinds = { 0 };
	const int err = pmu_hybrid_cores(machine, &kinds);

	*found = NULL;
	vec_for_each(kind, &kinds) {
		if (cpuset_has(&(*kind)->cpus, cpu))
			*found = *kind;
	}
	vec_free(&kinds);
	return err;
}

static int add_config_line(struct hwt_events *events, const struct config_line *line,
			   const struct pmu *kind)
{
	struct event_instance *instance = arena_alloc(&events->machine.arena, sizeof(*instance));
	struct event event = { .name = line->name, .unit = "" };
	int err;

	if (!instance)
		return -ENOMEM;
	*instance = (struct event_instance){
		.pmu = kind,
		.type = kind ? kind->type : PERF_TYPE_RAW,
		.scale = 1,
		.need = NEED_GENERAL,
	};
	err = config_encode(line, &events->machine, kind, instance->config, &event.reason);
	if (err)
		return err;
	if (ISA_NATIVE->elf_machine != EM_X86_64)
		event.reason = "a config holds events of x86; name this CPU's events with -e";
	if (event.reason) {
		event.kind = EVENT_UNAVAILABLE;
		event.status = HWT_STATUS_UNSUPPORTED;
	} else {
		event.instances = instance;
		event.instance_count = 1;
	}
	return vec_push(&events->list, event);
}

static int add_config(struct selection *selection, const struct config *config, int cpu)
{
	struct hwt_events *events = selection->events;
	const struct pmu *kind = NULL;
	int err = config->lines.count ? find_kind(&events->machine, cpu, &kind) : 0;

	selection->taken_alone = calloc(events->list.count + config->lines.count + 1, sizeof(bool));
	if (!selection->taken_alone)
		return error_no_memory();
	vec_for_each(line, &config->lines) {
		selection->taken_alone[events->list.count] = line->taken_alone;
		if (!err)
			err = add_config_line(events, line, kind);
	}
	return err;
}

static int add_fixed(struct selection *selection)
{
	selection->cycles = selection->callers + 1;
	for (size_t i = 0; i < ARRAY_SIZE(fixed_counters); i++) {
		const int err = hwt_events_add(selection->events, fixed_counters[i].event);

		if (err)
			return err;
		vec_last(&selection->events->list)->name = fixed_counters[i].name;
	}
	return 0;
}

/* Tracepoints and the scheduler's events are the kernel's work, and in user mode a certain 0. */
static bool has_levels(const struct event_instance *instance)
{
	if (instance->type == PERF_TYPE_SOFTWARE)
		return instance->config[0] == PERF_COUNT_SW_PAGE_FAULTS ||
		       instance->config[0] == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
		       instance->config[0] == PERF_COUNT_SW_PAGE_FAULTS_MAJ;
	return instance->type != PERF_TYPE_TRACEPOINT;
}

static bool is_of_core(const struct event_instance *instance)
{
	if (instance->pmu)
		return instance->pmu->kind == PMU_CORE;
	return instance->type == PERF_TYPE_HARDWARE || instance->type == PERF_TYPE_HW_CACHE ||
	       instance->type == PERF_TYPE_RAW;
}

static void rule_out(struct event *event, const char *reason)
{
	event->kind = EVENT_UNAVAILABLE;
	event->status = HWT_STATUS_UNSUPPORTED;
	event->reason = reason;
	event->instance_count = 0;
}

static int adapt(struct event *event, unsigned int levels, struct arena *arena)
{
	struct event_instance *instances;

	if (event->kind == EVENT_METRIC || event->kind == EVENT_UNAVAILABLE)
		return 0;
	if (event->kind != EVENT_COUNTER)
		rule_out(event, "it cannot be read around a snippet; count task-clock instead");
	else if (event->instances->snapshot)
		rule_out(event, "it is a level, not a count that a snippet adds to");
	if (!event->instance_count)
		return 0;

	if (!event->modifiers.levels && has_levels(event->instances)) {
		event->modifiers.levels = levels;
		event->modifiers.level_is_default = true;
	}
	instances = arena_alloc(arena, event->instance_count * sizeof(*instances));
	if (!instances)
		return -ENOMEM;
	for (size_t i = 0; i < event->instance_count; i++) {
		instances[i] = event->instances[i];
		instances[i].config[1] |= is_of_core(&instances[i]) ? USER_COUNTER_CONFIG1 : 0;
	}
	event->instances = instances;
	return 0;
}

static int add_callers(struct selection *selection, const struct hwt_events *callers)
{
	const struct hwt_events_options options = {
		.size = sizeof(options),
		.sysfs = callers ? callers->machine.sysfs : NULL,
		.procfs = callers ? callers->machine.procfs : NULL,
		.cpuid = callers ? callers->machine.cpuid : NULL,
	};
	int err = hwt_events_new(&options, &selection->events);

	if (err || !callers)
		return err;
	selection->callers = callers->list.count;
	selection->events->group_count = callers->group_count;
	for (size_t i = 0; !err && i < callers->list.count; i++)
		err = vec_push(&selection->events->list, callers->list.items[i]);
	return err;
}

int selection_make(struct selection *selection, const struct hwt_bench *bench, int cpu)
{
	const unsigned int levels = (bench->numbers[HWT_BENCH_USER_MODE] ? LEVEL_USER : 0) |
				    (bench->numbers[HWT_BENCH_KERNEL_MODE] ? LEVEL_KERNEL : 0);
	int err;

	*selection = (struct selection){ 0 };
	if (!levels)
		return error_set(EINVAL,
				 "with both usr and os 0, nothing is counted; set one to 1");
	err = add_callers(selection, bench->events);
	selection->has_fixed = bench->numbers[HWT_BENCH_FIXED_COUNTERS] ||
			       (!selection->callers && !bench->config.lines.count &&
				!bench->msr_config.lines.count);
	if (!err && selection->has_fixed)
		err = add_fixed(selection);
	if (!err)
		err = add_config(selection, &bench->config, cpu);
	if (err)
		return err;

	selection->ticks = selection->events->list.count;
	selection->first_msr = selection->ticks + selection->has_fixed;
	selection->count = selection->first_msr + bench->msr_config.lines.count;
	for (size_t i = 0; !err && i < selection->events->list.count; i++)
		err = adapt(&selection->events->list.items[i], levels,
			    &selection->events->machine.arena);
	return err;
}

void selection_release(struct selection *selection)
{
	hwt_events_free(selection->events);
	free(selection->taken_alone);
	*selection = (struct selection){ 0 };
}
