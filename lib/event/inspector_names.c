/* SPDX-License-Identifier: MIT */
#include "event/inspector_names.h"

#include "base/macros.h"

#define ALDER_AND_RAPTOR_LAKE "GenuineIntel-6-9[7A]-*", "GenuineIntel-6-B[7AF]-*"
#define NEOVERSE_V1 "0x00000000410fd400-"
#define NEOVERSE_N2_AND_V2 "0x00000000410fd4[9f]0-"

static const struct inspector_cores sapphire_rapids = { { "GenuineIntel-6-8F-*" }, NULL };
static const struct inspector_cores golden_cove = { { ALDER_AND_RAPTOR_LAKE }, "cpu_core" };
static const struct inspector_cores gracemont = { { ALDER_AND_RAPTOR_LAKE }, "cpu_atom" };
static const struct inspector_cores zen4 = { { "AuthenticAMD-25-[167A][0-9A-F]-*" }, NULL };
static const struct inspector_cores neoverse_after_n1 = { { NEOVERSE_V1, NEOVERSE_N2_AND_V2 },
							  NULL };
static const struct inspector_cores neoverse = {
	{ "0x00000000410fd0c0-", NEOVERSE_V1, NEOVERSE_N2_AND_V2 }, NULL
};

#define NAMED(...)                        \
	{                                 \
		.events = { __VA_ARGS__ } \
	}
#define CODED(owner, ...)                                    \
	{                                                    \
		.events = { __VA_ARGS__ }, .cores = &(owner) \
	}

#define LOADS_ONLY "this CPU counts the misaligned loads, but not the stores"
#define SPECULATIVE "this CPU also counts the misaligned accesses that never retire"

/*
 * Names come first, since they hold across generations. A code serves where nothing knows the
 * name. On a core that lacks the event it would count something else, or a silent 0.
 */
static const struct inspector_way uops[] = {
	NAMED("UOPS_RETIRED.SLOTS"),
	NAMED("UOPS_RETIRED.RETIRE_SLOTS"),
	NAMED("UOPS_RETIRED.ALL"),
	NAMED("ex_ret_ops"),
	NAMED("ex_ret_cops"),
	NAMED("op_retired"),
	CODED(sapphire_rapids, "event=0xc2,umask=0x02"),
	CODED(golden_cove, "event=0xc2,umask=0x02"),
	CODED(gracemont, "event=0xc2"),
	CODED(zen4, "event=0xc1"),
	CODED(neoverse_after_n1, "event=0x3a"),
	NAMED(NULL),
};

static const struct inspector_way all_uops[] = {
	NAMED("UOPS_ISSUED.ANY"),
	NAMED("de_src_op_disp.all"),
	NAMED("op_spec"),
	CODED(sapphire_rapids, "event=0xae,umask=0x01"),
	CODED(golden_cove, "event=0xae,umask=0x01"),
	CODED(gracemont, "event=0x0e"),
	CODED(zen4, "event=0xaa,umask=0x07"),
	CODED(neoverse_after_n1, "event=0x3b"),
	NAMED(NULL),
};

static const struct inspector_way l2_read_misses[] = {
	NAMED("L2_RQSTS.DEMAND_DATA_RD_MISS"),
	NAMED("l2_cache_req_stat.ls_rd_blk_c"),
	NAMED("l2d_cache_refill_rd"),
	CODED(sapphire_rapids, "event=0x24,umask=0x21"),
	CODED(golden_cove, "event=0x24,umask=0x21"),
	CODED(zen4, "event=0x64,umask=0x08"),
	CODED(neoverse, "event=0x52"),
	NAMED(NULL),
};

static const struct inspector_way l2_reads[] = {
	NAMED("L2_RQSTS.ALL_DEMAND_DATA_RD"),
	NAMED("l2_cache_req_stat.dc_access_in_l2"),
	NAMED("l2d_cache_rd"),
	CODED(sapphire_rapids, "event=0x24,umask=0xe1"),
	CODED(golden_cove, "event=0x24,umask=0xe1"),
	CODED(zen4, "event=0x64,umask=0xf8"),
	CODED(neoverse, "event=0x50"),
	NAMED(NULL),
};

static const struct inspector_way taken_branches[] = {
	NAMED("BR_INST_RETIRED.NEAR_TAKEN"),
	NAMED("ex_ret_brn_tkn"),
	{ .events = { "pc_write_retired" },
	  .approximation = "this CPU counts software's changes of the program counter, which may "
			   "include branches that were not taken" },
	CODED(sapphire_rapids, "event=0xc4,umask=0x20"),
	CODED(golden_cove, "event=0xc4,umask=0x20"),
	CODED(gracemont, "event=0xc4,umask=0xc0"),
	CODED(zen4, "event=0xc4"),
	NAMED(NULL),
};

static const struct inspector_way data_accesses[] = {
	NAMED("MEM_INST_RETIRED.ANY"),
	NAMED("MEM_UOPS_RETIRED.ALL"),
	/* Loads, stores, and operations that do both. */
	{ .events = { "ls_dispatch.ld_dispatch" }, .more_terms = "umask=0x07" },
	NAMED("mem_access"),
	CODED(sapphire_rapids, "event=0xd0,umask=0x83"),
	CODED(golden_cove, "event=0xd0,umask=0x83"),
	CODED(gracemont, "event=0xd0,umask=0x83"),
	CODED(zen4, "event=0x29,umask=0x07"),
	CODED(neoverse, "event=0x13"),
	NAMED(NULL),
};

static const struct inspector_way misaligned_accesses[] = {
	NAMED("MEM_INST_RETIRED.SPLIT_LOADS", "MEM_INST_RETIRED.SPLIT_STORES"),
	NAMED("MEM_UOPS_RETIRED.SPLIT_LOADS", "MEM_UOPS_RETIRED.SPLIT_STORES"),
	{ .events = { "ls_misal_loads.ma64" }, .approximation = LOADS_ONLY },
	NAMED("unaligned_ldst_retired"),
	{ .events = { "unaligned_ldst_spec" }, .approximation = SPECULATIVE },
	CODED(sapphire_rapids, "event=0xd0,umask=0x41", "event=0xd0,umask=0x42"),
	CODED(golden_cove, "event=0xd0,umask=0x41", "event=0xd0,umask=0x42"),
	CODED(gracemont, "event=0xd0,umask=0x41", "event=0xd0,umask=0x42"),
	{ .events = { "event=0x47,umask=0x01" }, .cores = &zen4, .approximation = LOADS_ONLY },
	{ .events = { "event=0x6a" }, .cores = &neoverse, .approximation = SPECULATIVE },
	NAMED(NULL),
};

#define GENERIC(event) .method = INSPECTOR_GENERIC, .generic = (event)
#define CORE(list) .method = INSPECTOR_CORE, .ways = (list)

const struct inspector_name inspector_names[] = {
	{ "CYCLES", "Time on a CPU, in cycles of a fixed rate", .method = INSPECTOR_TIME_STAMP },
	{ "NONHALTED_CYCLES", "Core clock cycles, at the actual frequency", GENERIC("cycles") },
	{ "INSTR", "Instructions that ran to completion", GENERIC("instructions") },
	{ "BRANCH", "Branches that ran to completion", GENERIC("branches") },
	{ "MISPRED_BRANCH", "Branches that were mispredicted", GENERIC("branch-misses") },
	{ "ITLB_MISS", "Instruction fetches that missed the TLB", GENERIC("iTLB-load-misses") },
	{ "UOPS", "Micro-operations that ran to completion", CORE(uops) },
	{ "ALL_UOPS", "Micro-operations, with the speculative ones", CORE(all_uops) },
	{ "L2_READ_MISS", "Data reads that missed the level 2 cache", CORE(l2_read_misses) },
	{ "L2_READ_REFS", "Data reads that reached the level 2 cache", CORE(l2_reads) },
	{ "BRANCH_TAKEN", "Branches that were taken", CORE(taken_branches) },
	{ "DATA_MEM_REFS", "Loads and stores", CORE(data_accesses) },
	{ "MISALIGN_MEM_REF", "Loads and stores that were misaligned", CORE(misaligned_accesses) },
	{ "DISP", "Times that a task was dispatched", GENERIC("context-switches") },
	{ "INTR", "Interrupts taken", .method = INSPECTOR_INTERRUPTS },
};

const size_t inspector_name_count = ARRAY_SIZE(inspector_names);
