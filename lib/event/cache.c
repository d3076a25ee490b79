/* SPDX-License-Identifier: MIT */
#include "event/cache.h"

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
	{ "last-level cache", ANY, { ROLE_LLC_LOADS, ROLE_LLC_LOAD_MISSES } },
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

bool cache_is_possible(uint64_t config)
{
	uint64_t cache = config & 0xff;
	uint64_t operation = config >> 8 & 0xff;

	return cache < ARRAY_SIZE(caches) && operation < ARRAY_SIZE(operation_names) &&
	       config >> 16 < ARRAY_SIZE(result_names) && caches[cache].operations >> operation & 1;
}

enum role cache_role(uint64_t config)
{
	if (!cache_is_possible(config) || (config >> 8 & 0xff) != PERF_COUNT_HW_CACHE_OP_READ)
		return ROLE_NONE;
	return caches[config & 0xff].load_roles[config >> 16];
}

static void describe(size_t cache, size_t operation, bool is_miss, struct generic_entry *entry)
{
	static const char *const subjects[] = { "Loads", "Stores", "Prefetches" };

	entry->event = (struct generic_event){ EVENT_COUNTER, PERF_TYPE_HW_CACHE,
					       make_config(cache, operation, is_miss) };
	entry->other_name = NULL;
	snprintf(entry->name, sizeof(entry->name), "%s-%s%s", cache_names[cache][0],
		 operation_names[operation][!is_miss], is_miss ? "-misses" : "");
	snprintf(entry->description, sizeof(entry->description), "%s that %s the %s",
		 subjects[operation], is_miss ? "missed" : "went to", caches[cache].description);
}

bool cache_entry(size_t position, struct generic_entry *entry)
{
	size_t pair = position / 2;

	for (size_t cache = 0; cache < ARRAY_SIZE(caches); cache++) {
		for (size_t operation = 0; operation < ARRAY_SIZE(operation_names); operation++) {
			if (cache_is_possible(make_config(cache, operation, 0)) && !pair--) {
				describe(cache, operation, position % 2, entry);
				return true;
			}
		}
	}
	return false;
}
