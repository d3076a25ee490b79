/* SPDX-License-Identifier: MIT */
#include "event/generic.h"

#include <stdio.h>
#include <string.h>

enum {
	LOADS = 1 << PERF_COUNT_HW_CACHE_OP_READ,
	PREFETCHES = 1 << PERF_COUNT_HW_CACHE_OP_PREFETCH,
	ANY = (1 << PERF_COUNT_HW_CACHE_OP_MAX) - 1,
	MOST_SPELLINGS = 5,
};

/* Each table is in the order of the kernel's ids, and has the usual spelling first. */
typedef const char *const spellings[MOST_SPELLINGS];

static spellings cache_names[] = {
	{ "L1-dcache", "l1-d", "l1d", "L1-data" },
	{ "L1-icache", "l1-i", "l1i", "L1-instruction" },
	{ "LLC", "L2" },
	{ "dTLB", "d-tlb", "Data-TLB" },
	{ "iTLB", "i-tlb", "Instruction-TLB" },
	{ "branch", "branches", "bpu", "btb", "bpc" },
	{ "node" },
};

/* The singular comes first and the plural second: "LLC-load-misses", but "LLC-loads". */
static spellings operation_names[] = {
	{ "load", "loads", "read" },
	{ "store", "stores", "write" },
	{ "prefetch", "prefetches", "speculative-read", "speculative-load" },
};

static spellings result_names[] = {
	{ "refs", "Reference", "ops", "access" },
	{ "misses", "miss" },
};

static const struct {
	const char *description;
	unsigned int operations;
	enum role load_roles[PERF_COUNT_HW_CACHE_RESULT_MAX];
} caches[ARRAY_SIZE(cache_names)] = {
	{ "level 1 data cache", ANY, { ROLE_L1D_LOADS, ROLE_L1D_LOAD_MISSES } },
	{ "level 1 instruction cache",
	  LOADS | PREFETCHES,
	  { ROLE_L1I_LOADS, ROLE_L1I_LOAD_MISSES } },
	{ "last-level cache (mostly L3)", ANY, { ROLE_LLC_LOADS, ROLE_LLC_LOAD_MISSES } },
	{ "data TLB", ANY, { ROLE_DTLB_LOADS, ROLE_DTLB_LOAD_MISSES } },
	{ "instruction TLB", LOADS, { ROLE_ITLB_LOADS, ROLE_ITLB_LOAD_MISSES } },
	{ "branch predictor", LOADS, { ROLE_NONE, ROLE_NONE } },
	{ "local NUMA node", ANY, { ROLE_NONE, ROLE_NONE } },
};

/* Moves past the spelling at *@cursor and returns its id, or returns -1. */
static int scan_part(const char **cursor, spellings *table, size_t count)
{
	for (size_t id = 0; id < count; id++) {
		for (size_t i = 0; i < MOST_SPELLINGS && table[id][i]; i++) {
			size_t length = strlen(table[id][i]);

			if (strncmp(*cursor, table[id][i], length) != 0 ||
			    ((*cursor)[length] && (*cursor)[length] != '-'))
				continue;
			*cursor += length;
			return (int)id;
		}
	}
	return -1;
}

static uint64_t make_config(uint64_t cache, uint64_t operation, uint64_t result)
{
	return cache | operation << 8 | result << 16;
}

bool cache_parse(const char *name, uint64_t *config)
{
	int cache = scan_part(&name, cache_names, ARRAY_SIZE(cache_names));
	int operation = -1;
	int result = -1;

	if (cache < 0)
		return false;
	while (*name) {
		const char *part = ++name;

		if (operation < 0)
			operation = scan_part(&name, operation_names, ARRAY_SIZE(operation_names));
		if (name == part && result < 0)
			result = scan_part(&name, result_names, ARRAY_SIZE(result_names));
		if (name == part)
			return false;
	}
	*config = make_config((uint64_t)cache, operation < 0 ? 0 : (uint64_t)operation,
			      result < 0 ? 0 : (uint64_t)result);
	return true;
}

/* False for such as a store to the instruction cache. */
static bool cache_is_possible(uint64_t config)
{
	uint64_t cache = config & 0xff;
	uint64_t operation = config >> 8 & 0xff;

	return cache < ARRAY_SIZE(caches) && operation < ARRAY_SIZE(operation_names) &&
	       config >> 16 < ARRAY_SIZE(result_names) && caches[cache].operations >> operation & 1;
}

static enum role cache_role(uint64_t config)
{
	if (!cache_is_possible(config) || (config >> 8 & 0xff) != PERF_COUNT_HW_CACHE_OP_READ)
		return ROLE_NONE;
	return caches[config & 0xff].load_roles[config >> 16];
}

static int visit_cache_event(size_t cache, size_t operation, bool is_miss, name_visitor *visit,
			     void *data)
{
	static const char *const subjects[] = { "Loads", "Stores", "Prefetches" };
	char name[GENERIC_NAME_SIZE];
	char description[96];

	if (!cache_is_possible(make_config(cache, operation, is_miss)))
		return 0;
	snprintf(name, sizeof(name), "%s-%s%s", cache_names[cache][0],
		 operation_names[operation][!is_miss], is_miss ? "-misses" : "");
	snprintf(description, sizeof(description), "%s that %s the %s", subjects[operation],
		 is_miss ? "missed" : "went to", caches[cache].description);
	return visit(data, &(struct event_name){ ENTRY_CACHE, name, .description = description });
}

#define SOFTWARE(id) EVENT_COUNTER, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id
#define HARDWARE(id) EVENT_COUNTER, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id
#define TOOL(id) EVENT_##id, 0, 0

static const struct named_event {
	const char *name;
	const char *other_name;
	struct generic_event event;
	enum role role;
	const char *description;
} named_events[] = {
	{ "task-clock",
	  NULL,
	  { SOFTWARE(TASK_CLOCK) },
	  ROLE_CPU_TIME,
	  "Time that the tasks spent on a CPU" },
	{ "cpu-clock",
	  NULL,
	  { SOFTWARE(CPU_CLOCK) },
	  ROLE_CPU_TIME,
	  "Time by the CPU's own clock, while counting" },
	{ "page-faults",
	  "faults",
	  { SOFTWARE(PAGE_FAULTS) },
	  ROLE_NONE,
	  "Page faults of every kind" },
	{ "minor-faults",
	  NULL,
	  { SOFTWARE(PAGE_FAULTS_MIN) },
	  ROLE_NONE,
	  "Page faults served from memory" },
	{ "major-faults",
	  NULL,
	  { SOFTWARE(PAGE_FAULTS_MAJ) },
	  ROLE_NONE,
	  "Page faults that waited for storage" },
	{ "context-switches",
	  "cs",
	  { SOFTWARE(CONTEXT_SWITCHES) },
	  ROLE_NONE,
	  "Times that a task left its CPU" },
	{ "cpu-migrations",
	  "migrations",
	  { SOFTWARE(CPU_MIGRATIONS) },
	  ROLE_NONE,
	  "Moves of a task to another CPU" },
	{ "cgroup-switches",
	  NULL,
	  { SOFTWARE(CGROUP_SWITCHES) },
	  ROLE_NONE,
	  "Switches to a task of another cgroup" },
	{ "alignment-faults",
	  NULL,
	  { SOFTWARE(ALIGNMENT_FAULTS) },
	  ROLE_NONE,
	  "Unaligned accesses that the kernel fixed" },
	{ "emulation-faults",
	  NULL,
	  { SOFTWARE(EMULATION_FAULTS) },
	  ROLE_NONE,
	  "Instructions that the kernel emulated" },
	{ "dummy", NULL, { SOFTWARE(DUMMY) }, ROLE_NONE, "A placeholder that counts nothing" },
	{ "bpf-output",
	  NULL,
	  { SOFTWARE(BPF_OUTPUT) },
	  ROLE_NONE,
	  "A channel for BPF programs; counts nothing" },

	{ "duration_time",
	  "wall_time",
	  { TOOL(DURATION_TIME) },
	  ROLE_WALL_TIME,
	  "Time that passed on the wall clock" },
	{ "user_time", NULL, { TOOL(USER_TIME) }, ROLE_NONE, "CPU time in user mode" },
	{ "system_time", NULL, { TOOL(SYSTEM_TIME) }, ROLE_NONE, "CPU time in the kernel" },
	{ "peak_memory",
	  NULL,
	  { TOOL(PEAK_MEMORY) },
	  ROLE_NONE,
	  "The most resident memory of any one process of a command" },

	{ "cycles",
	  "cpu-cycles",
	  { HARDWARE(CPU_CYCLES) },
	  ROLE_CYCLES,
	  "Core clock cycles, at the actual frequency" },
	{ "instructions",
	  NULL,
	  { HARDWARE(INSTRUCTIONS) },
	  ROLE_INSTRUCTIONS,
	  "Instructions that ran to completion" },
	{ "branches",
	  "branch-instructions",
	  { HARDWARE(BRANCH_INSTRUCTIONS) },
	  ROLE_BRANCHES,
	  "Branches that ran to completion" },
	{ "branch-misses",
	  NULL,
	  { HARDWARE(BRANCH_MISSES) },
	  ROLE_BRANCH_MISSES,
	  "Branches that were mispredicted" },
	{ "cache-references",
	  NULL,
	  { HARDWARE(CACHE_REFERENCES) },
	  ROLE_CACHE_REFERENCES,
	  "Cache accesses; the level depends on the CPU" },
	{ "cache-misses",
	  NULL,
	  { HARDWARE(CACHE_MISSES) },
	  ROLE_CACHE_MISSES,
	  "Cache misses; the level depends on the CPU" },
	{ "ref-cycles",
	  NULL,
	  { HARDWARE(REF_CPU_CYCLES) },
	  ROLE_NONE,
	  "Unhalted cycles, at a fixed frequency" },
	{ "bus-cycles",
	  NULL,
	  { HARDWARE(BUS_CYCLES) },
	  ROLE_NONE,
	  "Cycles of the bus or crystal clock" },
	{ "stalled-cycles-frontend",
	  "idle-cycles-frontend",
	  { HARDWARE(STALLED_CYCLES_FRONTEND) },
	  ROLE_FRONTEND_STALLS,
	  "Cycles with no instruction ready to issue" },
	{ "stalled-cycles-backend",
	  "idle-cycles-backend",
	  { HARDWARE(STALLED_CYCLES_BACKEND) },
	  ROLE_BACKEND_STALLS,
	  "Cycles spent waiting for data or a free unit" },
};

static const struct named_event *find_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(named_events); i++) {
		const struct named_event *named = &named_events[i];

		if (!strcmp(name, named->name) ||
		    (named->other_name && !strcmp(name, named->other_name)))
			return named;
	}
	return NULL;
}

const char *generic_description(const char *name)
{
	const struct named_event *named = find_named(name);

	return named ? named->description : NULL;
}

bool generic_find(const char *name, struct generic_event *event)
{
	const struct named_event *named = find_named(name);

	if (named) {
		*event = named->event;
		return true;
	}
	*event = (struct generic_event){ .kind = EVENT_COUNTER, .type = PERF_TYPE_HW_CACHE };
	return cache_parse(name, &event->config) && cache_is_possible(event->config);
}

bool generic_equal(const struct generic_event *a, const struct generic_event *b)
{
	return a->kind == b->kind && a->type == b->type && a->config == b->config;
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
		if (generic_equal(&named_events[i].event, event))
			return named_events[i].role;
	}
	return ROLE_NONE;
}

int generic_for_each(struct machine *machine UNUSED, name_visitor *visit, void *data)
{
	int err = 0;

	for (size_t i = 0; !err && i < ARRAY_SIZE(named_events); i++) {
		const struct named_event *named = &named_events[i];
		struct event_name name = { ENTRY_TOOL, named->name, named->description,
					   .other_name = named->other_name };

		if (named->event.kind == EVENT_COUNTER)
			name.kind = generic_is_for_cores(&named->event) ? ENTRY_HARDWARE
									: ENTRY_SOFTWARE;
		err = visit(data, &name);
	}
	for (size_t cache = 0; cache < ARRAY_SIZE(caches); cache++) {
		for (size_t operation = 0; !err && operation < ARRAY_SIZE(operation_names);
		     operation++)
			err = visit_cache_event(cache, operation, false, visit, data)
				      ?: visit_cache_event(cache, operation, true, visit, data);
	}
	return err;
}

bool generic_is_for_cores(const struct generic_event *generic)
{
	return generic->kind == EVENT_COUNTER &&
	       (generic->type == PERF_TYPE_HARDWARE || generic->type == PERF_TYPE_HW_CACHE ||
		generic->type == PERF_TYPE_RAW);
}
