/* SPDX-License-Identifier: MIT */
#include "bench/event_layout.h"

#include <elf.h>

#include "bench/bench.h"
#include "kernel/user_counter.h"

static const struct {
	char event[16];
	char name[24];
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

static void set_unsupported(struct event *event, const char *reason)
{
	event->kind = EVENT_UNAVAILABLE;
	event->status = HWT_STATUS_UNSUPPORTED;
	event->reason = reason;
	event->instance_count = 0;
}

static int add_config_line(struct hwt_events *events, const struct config_line *line,
			   const struct pmu *kind)
{
	struct event_instance *instance = arena_alloc(&events->machine.arena, sizeof(*instance));
	struct event event = {
		.name = line->name, .unit = "", .instances = instance, .instance_count = 1
	};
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
	if (event.reason)
		set_unsupported(&event, event.reason);
	return vec_push(&events->list, event);
}

static int add_config(struct event_layout *layout, const struct event_config *config, int cpu)
{
	struct hwt_events *events = layout->events;
	const struct pmu *kind = NULL;
	int err = config->lines.count ? find_kind(&events->machine, cpu, &kind) : 0;

	layout->taken_alone = calloc(events->list.count + config->lines.count + 1, sizeof(bool));
	if (!layout->taken_alone)
		return error_no_memory();
	vec_for_each(line, &config->lines) {
		layout->taken_alone[events->list.count] = line->taken_alone;
		if (!err)
			err = add_config_line(events, line, kind);
	}
	return err;
}

static int add_fixed(struct event_layout *layout)
{
	layout->cycles = layout->user_count + 1;
	for (size_t i = 0; i < ARRAY_SIZE(fixed_counters); i++) {
		const int err = hwt_events_add(layout->events, fixed_counters[i].event);

		if (err)
			return err;
		vec_last(&layout->events->list)->name = fixed_counters[i].name;
	}
	return 0;
}

/* Tracepoints and scheduler events fire in kernel mode, so exclude_kernel would make them 0. */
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

static int adapt(struct event *event, unsigned int levels, bool is_in_ring_0, struct arena *arena)
{
	struct event_instance *instances;

	if (event->kind == EVENT_METRIC || event->kind == EVENT_UNAVAILABLE)
		return 0;
	if (event->kind != EVENT_COUNTER)
		set_unsupported(event,
				"it cannot be read around a snippet; count task-clock instead");
	else if (event->instances->snapshot)
		set_unsupported(event, "it is a level, not a count that a snippet adds to");
	else if (is_in_ring_0 && event->instances->type == PERF_TYPE_BREAKPOINT)
		set_unsupported(event,
				"breakpoints are switched off in ring 0; leave out --kernel");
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

static int add_user_events(struct event_layout *layout, const struct hwt_events *given)
{
	const struct hwt_events_options options = {
		.size = sizeof(options),
		.sysfs = given ? given->machine.sysfs : NULL,
		.procfs = given ? given->machine.procfs : NULL,
		.cpuid = given ? given->machine.cpuid : NULL,
	};
	int err = hwt_events_new(&options, &layout->events);

	if (err || !given)
		return err;
	layout->user_count = given->list.count;
	layout->events->group_count = given->group_count;
	for (size_t i = 0; !err && i < given->list.count; i++)
		err = vec_push(&layout->events->list, given->list.items[i]);
	return err;
}

int event_layout_make(struct event_layout *layout, const struct hwt_bench *bench, int cpu)
{
	const bool is_in_ring_0 = bench->numbers[HWT_BENCH_RING_0];
	const unsigned int given = (bench->numbers[HWT_BENCH_USER_MODE] ? LEVEL_USER : 0) |
				   (bench->numbers[HWT_BENCH_KERNEL_MODE] ? LEVEL_KERNEL : 0);
	const unsigned int levels = is_in_ring_0 ? LEVEL_KERNEL : given;
	int err;

	*layout = (struct event_layout){ 0 };
	if (!levels)
		return error_set(EINVAL,
				 "with both usr and os 0, nothing is counted; set one to 1");
	err = add_user_events(layout, bench->events);
	layout->has_fixed = bench->numbers[HWT_BENCH_FIXED_COUNTERS] ||
			    (!layout->user_count && !bench->config.lines.count &&
			     !bench->msr_config.lines.count);
	if (!err && layout->has_fixed)
		err = add_fixed(layout);
	if (!err)
		err = add_config(layout, &bench->config, cpu);
	if (err)
		return err;

	layout->ticks = layout->events->list.count;
	layout->first_msr = layout->ticks + layout->has_fixed;
	layout->count = layout->first_msr + bench->msr_config.lines.count;
	for (size_t i = 0; !err && i < layout->events->list.count; i++)
		err = adapt(&layout->events->list.items[i], levels, is_in_ring_0,
			    &layout->events->machine.arena);
	return err;
}

void event_layout_release(struct event_layout *layout)
{
	hwt_events_free(layout->events);
	free(layout->taken_alone);
	*layout = (struct event_layout){ 0 };
}
