/* SPDX-License-Identifier: MIT */
#include "event/generic.h"

#include <stdio.h>
#include <string.h>

#include "event/cache.h"

#define SOFTWARE(id)                                                  \
	{                                                             \
		EVENT_COUNTER, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id \
	}
#define HARDWARE(id)                                                  \
	{                                                             \
		EVENT_COUNTER, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id \
	}
#define TOOL(id)                 \
	{                        \
		EVENT_##id, 0, 0 \
	}

static const struct named_event {
	const char *name;
	const char *other_name;
	struct generic_event event;
	enum role role;
	const char *description;
} named_events[] = {
	{ "task-clock", NULL, SOFTWARE(TASK_CLOCK), ROLE_CLOCK,
	  "Time that the tasks spent on a CPU" },
	{ "cpu-clock", NULL, SOFTWARE(CPU_CLOCK), ROLE_CLOCK,
	  "Time by the CPU's own clock, while counting" },
	{ "page-faults", "faults", SOFTWARE(PAGE_FAULTS), ROLE_NONE, "Page faults of every kind" },
	{ "minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN), ROLE_NONE,
	  "Page faults served from memory" },
	{ "major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ), ROLE_NONE,
	  "Page faults that waited for storage" },
	{ "context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES), ROLE_NONE,
	  "Times that a task left its CPU" },
	{ "cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS), ROLE_NONE,
	  "Moves of a task to another CPU" },
	{ "cgroup-switches", NULL, SOFTWARE(CGROUP_SWITCHES), ROLE_NONE,
	  "Switches to a task of another cgroup" },
	{ "alignment-faults", NULL, SOFTWARE(ALIGNMENT_FAULTS), ROLE_NONE,
	  "Unaligned accesses that the kernel mended" },
	{ "emulation-faults", NULL, SOFTWARE(EMULATION_FAULTS), ROLE_NONE,
	  "Instructions that the kernel emulated" },
	{ "dummy", NULL, SOFTWARE(DUMMY), ROLE_NONE, "A placeholder that counts nothing" },
	{ "bpf-output", NULL, SOFTWARE(BPF_OUTPUT), ROLE_NONE,
	  "A channel for BPF programs; counts nothing" },

	{ "duration_time", "wall_time", TOOL(DURATION_TIME), ROLE_WALL_TIME,
	  "Time that passed on the wall clock" },
	{ "user_time", NULL, TOOL(USER_TIME), ROLE_NONE, "CPU time in user mode" },
	{ "system_time", NULL, TOOL(SYSTEM_TIME), ROLE_NONE, "CPU time in the kernel" },
	{ "peak_memory", NULL, TOOL(PEAK_MEMORY), ROLE_NONE,
	  "The most resident memory of any one process of a command" },

	{ "cycles", "cpu-cycles", HARDWARE(CPU_CYCLES), ROLE_CYCLES,
	  "Core clock cycles, at the actual frequency" },
	{ "instructions", NULL, HARDWARE(INSTRUCTIONS), ROLE_INSTRUCTIONS,
	  "Instructions that ran to completion" },
	{ "branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS), ROLE_BRANCHES,
	  "Branches that ran to completion" },
	{ "branch-misses", NULL, HARDWARE(BRANCH_MISSES), ROLE_BRANCH_MISSES,
	  "Branches that were mispredicted" },
	{ "cache-references", NULL, HARDWARE(CACHE_REFERENCES), ROLE_CACHE_REFERENCES,
	  "Cache accesses; the level depends on the CPU" },
	{ "cache-misses", NULL, HARDWARE(CACHE_MISSES), ROLE_CACHE_MISSES,
	  "Cache misses; the level depends on the CPU" },
	{ "ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES), ROLE_NONE,
	  "Unhalted cycles, at a fixed frequency" },
	{ "bus-cycles", NULL, HARDWARE(BUS_CYCLES), ROLE_NONE,
	  "Cycles of the bus or crystal clock" },
	{ "stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND),
	  ROLE_FRONTEND_STALLS, "Cycles with no instruction ready to issue" },
	{ "stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND),
	  ROLE_BACKEND_STALLS, "Cycles spent waiting for data or a free unit" },
};

bool generic_find(const char *name, struct generic_event *event)
{
	for (size_t i = 0; i < ARRAY_SIZE(named_events); i++) {
		const struct named_event *named = &named_events[i];

		if (!strcmp(name, named->name) ||
		    (named->other_name && !strcmp(name, named->other_name))) {
			*event = named->event;
			return true;
		}
	}
	*event = (struct generic_event){ .kind = EVENT_COUNTER, .type = PERF_TYPE_HW_CACHE };
	return cache_parse(name, &event->config) && cache_is_possible(event->config);
}

bool generic_is_raw(const char *name)
{
	return name[0] == 'r' && name[1] && !name[1 + strspn(name + 1, "0123456789abcdefABCDEF")];
}

enum role generic_role(const struct generic_event *event)
{
	if (event->type == PERF_TYPE_HW_CACHE)
		return cache_role(event->config);
	for (size_t i = 0; i < ARRAY_SIZE(named_events); i++) {
		const struct generic_event *known = &named_events[i].event;

		if (known->kind == event->kind && known->type == event->type &&
		    known->config == event->config)
			return named_events[i].role;
	}
	return ROLE_NONE;
}

bool generic_next(size_t *cursor, struct generic_entry *entry)
{
	size_t position = (*cursor)++;
	const struct named_event *named;

	if (position >= ARRAY_SIZE(named_events))
		return cache_entry(position - ARRAY_SIZE(named_events), entry);
	named = &named_events[position];
	entry->event = named->event;
	entry->other_name = named->other_name;
	snprintf(entry->name, sizeof(entry->name), "%s", named->name);
	snprintf(entry->description, sizeof(entry->description), "%s", named->description);
	return true;
}
