/* SPDX-License-Identifier: MIT */
#include "event/metric_builtin.h"

#include "base/macros.h"

/* clang-format off */

#define VARIANTS(...) (const struct metric_variant[]){ __VA_ARGS__, { 0 } }
#define ANYWHERE(expression) .variants = VARIANTS({ NULL, expression })

/* To Zen, dTLB-loads are the accesses that missed the first level of the TLB. */
#define ZEN_TLB_REMARK "this CPU counts the TLB misses of loads and stores together"
static const struct metric_hardware zen = {
	.cpuid = "AuthenticAMD-2[3-9]-*",
	.remark = ZEN_TLB_REMARK,
};
static const struct metric_hardware hygon = { .cpuid = "HygonGenuine-*", .remark = ZEN_TLB_REMARK };
#define ZEN_DTLB_MISS_RATE "dTLB\\-load\\-misses / cpu@event\\=0x29\\,umask\\=0x7@"

/* Top-down: each share is of the slots in which the core could have issued an operation. */

/* Since Ice Lake, and on E-cores, four events divide the slots among them. */
static const struct metric_hardware intel = { .alias = "topdown-be-bound" };
#define INTEL_SHARE(event) INTEL_SLOTS("topdown\\-" event)
#define INTEL_SLOTS(slots) "(" slots ") / (topdown\\-retiring + topdown\\-bad\\-spec + " \
	"topdown\\-fe\\-bound + topdown\\-be\\-bound)"

/* Since Sapphire Rapids, four more give one part of each. The rest of it is the other part. */
static const struct metric_hardware intel_level_2 = { .alias = "topdown-mem-bound" };
#define LEVEL_2(slots) .variants = VARIANTS({ &intel_level_2, INTEL_SLOTS(slots) }), \
	.for_each_pmu = true, .requirement = "only Intel's big cores since Sapphire Rapids and Alder " \
	"Lake count this without the vendor's tables; 'hwtally import --fetch' gets those"

/* The driver's scales hold the core's width, and halve it with SMT. */
static const struct metric_hardware older_intel = {
	.alias = "topdown-recovery-bubbles",
	.takes_units = true,
	.is_for_whole_cores = true,
};
#define OLDER_SHARE(slots) "(" slots ") / topdown\\-total\\-slots"
#define OLDER_WASTED \
	"topdown\\-slots\\-issued - topdown\\-slots\\-retired + topdown\\-recovery\\-bubbles"
#define OLDER_UNSTALLED \
	"topdown\\-fetch\\-bubbles + topdown\\-slots\\-issued + topdown\\-recovery\\-bubbles"

/* Zen 4 dispatches six operations in a cycle, and Zen 5 eight. Zen 3 shares Zen 4's family. */
#define ZEN4 "AuthenticAMD-25-[16-9A-F][0-9A-F]*"
#define ZEN5 "AuthenticAMD-26-*"
static const struct metric_hardware zen4 = { .cpuid = ZEN4 };
static const struct metric_hardware zen5 = { .cpuid = ZEN5 };
#define ZEN_EMPTY(why) "cpu@event\\=0x1a0\\,umask\\=" why "@"
#define ZEN_DISPATCHED "cpu@event\\=0xaa\\,umask\\=0x7@"
#define ZEN_RETIRED "cpu@event\\=0xc1@"
#define ZEN_SHARES(slots) \
	{ &zen4, "(" slots ") / (6 * cpu@event\\=0x76@)" }, \
	{ &zen5, "(" slots ") / (8 * cpu@event\\=0x76@)" }

/* The five shares take six counters. With one less, the last is what the others leave. */
#define WITH_WATCHDOG(id) { .cpuid = (id), .needs_nmi_watchdog = true, \
	.remark = "the NMI watchdog holds a counter, so this is what the other shares leave" }
static const struct metric_hardware zen4_with_watchdog = WITH_WATCHDOG(ZEN4);
static const struct metric_hardware zen5_with_watchdog = WITH_WATCHDOG(ZEN5);
#define ZEN_REMAINDER(width) "max(0, 1 - (" ZEN_DISPATCHED " + " ZEN_EMPTY("0x1") " + " \
	ZEN_EMPTY("0x1e") ") / (" width " * cpu@event\\=0x76@))"

/* Before r0p3, Neoverse N2 counts one stalled slot too many in each cycle. */
static const struct metric_hardware arm = { .alias = "stall_slot" };
#define ARM_SHARE(event) "(" event " / (#slots * cpu_cycles))"
#define ARM_CORRECTED_SHARE(event) ARM_SHARE("(" event " - cpu_cycles " \
	"if strcmp_cpuid_str(0x410fd490) > strcmp_cpuid_str(0x410fd493) else " event ")")
#define ARM_ISSUED "(1 - " ARM_CORRECTED_SHARE("stall_slot") ")"

#define TOPDOWN(...) .variants = VARIANTS(__VA_ARGS__), .for_each_pmu = true, \
	.requirement = "this machine has no core PMU with top-down events; they came with Intel's " \
		   "Sandy Bridge, AMD's Zen 4 and Armv8.4, and few virtual machines pass them on"

/* Memory: each event counts lines of 64 bytes. */

/*
 * Since Granite Rapids and Sierra Forest, a channel has two schedulers. Older drivers have aliases
 * for the first alone, so the events are given by their codes, and these CPUs are recognized by
 * another PMU.
 */
static const struct metric_hardware two_schedulers = { .pmus = "uncore_b2cmi" };
#define BOTH_SCHEDULERS(umask) \
	"uncore_imc@event\\=0x5\\,umask\\=" umask "@ + uncore_imc@event\\=0x6\\,umask\\=" umask "@"
static const struct metric_hardware server_imc = { "uncore_imc", .alias = "cas_count_read" };
static const struct metric_hardware client_imc = { "uncore_imc", .alias = "data_reads" };
static const struct metric_hardware free_imc = { "uncore_imc_free_running", .alias = "data_read" };
static const struct metric_hardware umc = { .pmus = "amd_umc" };
static const struct metric_hardware zen4_fabric = {
	.pmus = "amd_df",
	.cpuid = "AuthenticAMD-25-[1A][0-9A-F]*",
	.remark = "this is the processors' traffic, without that of devices",
	.is_ungrouped = true,
};
#define MESH_REMARK "this takes each request of a home node to memory for 64 bytes"
static const struct metric_hardware mesh_hnf = { "arm_cmn", "hnf_mc_reqs", .remark = MESH_REMARK };
static const struct metric_hardware mesh_hns = { "arm_cmn", "hns_mc_reqs", .remark = MESH_REMARK };

#define BYTES_A_SECOND(lines) "64 * (" lines ") / duration_time"
#define UMC_CAS(mask) "amd_umc@event\\=0xa\\,rdwrmask\\=" mask "@"
/* From the local and the remote socket, to each of twelve channels. */
#define CHANNEL(event, direction) "amd_df@event\\=" event "\\,umask\\=0x7f" direction "@ + " \
	"amd_df@event\\=" event "\\,umask\\=0xbf" direction "@"
#define FOUR_CHANNELS(high, direction) \
	CHANNEL(high "1f", direction) " + " CHANNEL(high "5f", direction) " + " \
	CHANNEL(high "9f", direction) " + " CHANNEL(high "df", direction)
#define FABRIC(direction) \
	FOUR_CHANNELS("0x", direction) " + " FOUR_CHANNELS("0x1", direction) " + " FOUR_CHANNELS("0x2", direction)

#define NO_CONTROLLER(which) "this machine has no PMU that counts " which "; it takes that of " \
	"a memory controller, which virtual machines lack (on AMD, modprobe amd_uncore)"

static const struct metric_hardware mesh = { "arm_cmn", "dtc_cycles", .clock_may_stop = true };

/* Floating point. Each of these events counts a fused multiply-add twice. */

/* From Broadwell on, FP_ARITH_INST_RETIRED counts instructions by their width and precision. */
#define INTEL(models) "GenuineIntel-6-" models "-*,"
static const struct metric_hardware avx512 = {
	.cpuid = INTEL("55") INTEL("6[AC]") INTEL("7[DE]") INTEL("8[CDF]") INTEL("A[7DE]") INTEL("CF"),
};
#define ALDER_LAKE INTEL("9[7A]") INTEL("B[7AF]")
#define METEOR_LAKE INTEL("A[AC]") INTEL("B5")
static const struct metric_hardware avx2 = {
	.pmus = "cpu",
	.cpuid = INTEL("3D") INTEL("4[7EF]") INTEL("5[6E]") INTEL("[89]E") INTEL("A[56]") ALDER_LAKE,
};
static const struct metric_hardware p_cores = { "cpu_core", .cpuid = ALDER_LAKE METEOR_LAKE };
#define FP(pmu, umask) pmu "@r" umask "c7@"
#define AVX2_SINGLE(pmu) FP(pmu, "02") " + 4 * " FP(pmu, "08") " + 8 * " FP(pmu, "20")
#define AVX2_DOUBLE(pmu) FP(pmu, "01") " + 2 * " FP(pmu, "04") " + 4 * " FP(pmu, "10")
#define AVX512_SINGLE AVX2_SINGLE("cpu") " + 16 * " FP("cpu", "80")
#define AVX512_DOUBLE AVX2_DOUBLE("cpu") " + 8 * " FP("cpu", "40")
#define AVX2_VECTORS(pmu) FP(pmu, "04") " + " FP(pmu, "08") " + " FP(pmu, "10") " + " FP(pmu, "20")
#define AVX512_VECTORS AVX2_VECTORS("cpu") " + " FP("cpu", "40") " + " FP("cpu", "80")
#define VECTOR_SHARE(pmu, vectors) \
	"(" vectors ") / (" FP(pmu, "01") " + " FP(pmu, "02") " + " vectors ")"

/* From Crestmont on, the E-cores' FP_FLOPS_RETIRED counts operations. Earlier ones have none. */
static const struct metric_hardware crestmont = { "cpu", .cpuid = INTEL("AF") INTEL("B6") };
static const struct metric_hardware e_cores = { "cpu_atom", .cpuid = METEOR_LAKE };
#define E_CORE_FLOPS(umask) \
	{ &crestmont, A_SECOND("cpu@event\\=0xc8\\,umask\\=" umask "@") }, \
	{ &e_cores, A_SECOND("cpu_atom@event\\=0xc8\\,umask\\=" umask "@") }

/* Zen's fp_ret_sse_avx_ops counts operations, and only Zen 5 tells their precision. */
static const struct metric_hardware zen1_to_3 = {
	.cpuid = "AuthenticAMD-23-*,AuthenticAMD-25-[0-9A-F]-*,AuthenticAMD-25-[245][0-9A-F]-*",
};
#define ZEN_FLOPS(umask) "cpu@event\\=0x3\\,umask\\=" umask "@"
static const struct metric_hardware zen_fp_types = {
	.cpuid = ZEN4 "," ZEN5,
	.remark = "this CPU also counts floating-point moves, comparisons and shuffles here",
};

#define A_SECOND(count) "(" count ") / duration_time"
#define FLOPS(cpus, ...) .variants = VARIANTS(__VA_ARGS__), .for_each_pmu = true, \
	.requirement = "this machine has no core PMU that is known to count this; it takes an Intel " \
		       "core from Broadwell to Granite Rapids, or AMD's " cpus

const struct builtin_metric builtin_metrics[] = {
	{ "cpus_utilized", "Software", "1CPUs", "CPU time for each second that passed",
	  ANYWHERE("task\\-clock / 1e9 / duration_time") },
	{ "page_faults_per_second", "Software", "1/sec", "Page faults for each second that passed",
	  ANYWHERE("page\\-faults / duration_time") },
	{ "context_switches_per_second", "Software", "1/sec",
	  "Context switches for each second that passed",
	  ANYWHERE("context\\-switches / duration_time") },
	{ "migrations_per_second", "Software", "1/sec",
	  "Moves to another CPU for each second that passed",
	  ANYWHERE("cpu\\-migrations / duration_time") },

	{ "ipc", "Pipeline", "1insn/cycle", "Instructions for each cycle",
	  ANYWHERE("instructions / cycles") },
	{ "cpi", "Pipeline", "1cycles/insn", "Cycles for each instruction",
	  ANYWHERE("cycles / instructions") },

	{ "branch_miss_rate", "Branch", "100%", "The share of branches that were mispredicted",
	  ANYWHERE("branch\\-misses / branches") },
	{ "branch_mpki", "Branch", "1000MPKI", "Mispredicted branches in 1000 instructions",
	  ANYWHERE("branch\\-misses / instructions") },

	{ "cache_miss_rate", "Cache", "100%",
	  "The share of cache-references that missed; the CPU decides at which level",
	  ANYWHERE("cache\\-misses / cache\\-references") },
	{ "l1d_miss_rate", "Cache", "100%", "The share of loads that missed the level 1 data cache",
	  ANYWHERE("L1\\-dcache\\-load\\-misses / L1\\-dcache\\-loads") },
	{ "llc_miss_rate", "Cache", "100%", "The share of last-level (mostly L3) cache loads that missed",
	  ANYWHERE("LLC\\-load\\-misses / LLC\\-loads") },
	{ "dtlb_miss_rate", "Cache", "100%", "The share of loads that missed the data TLB",
	  .variants = VARIANTS({ &zen, ZEN_DTLB_MISS_RATE }, { &hygon, ZEN_DTLB_MISS_RATE },
		       { NULL, "dTLB\\-load\\-misses / dTLB\\-loads" }) },

	{ "retiring", "TopdownL1", "100%", "Slots that did useful work", TOPDOWN(
		{ &intel, INTEL_SHARE("retiring") },
		{ &older_intel, OLDER_SHARE("topdown\\-slots\\-retired") },
		ZEN_SHARES(ZEN_RETIRED),
		{ &arm, "op_retired / op_spec * " ARM_ISSUED }) },
	{ "bad_speculation", "TopdownL1", "100%", "Slots lost to work that was thrown away", TOPDOWN(
		{ &intel, INTEL_SHARE("bad\\-spec") },
		{ &older_intel, OLDER_SHARE(OLDER_WASTED) },
		ZEN_SHARES(ZEN_DISPATCHED " - " ZEN_RETIRED),
		{ &arm, "(1 - op_retired / op_spec) * " ARM_ISSUED }) },
	{ "frontend_bound", "TopdownL1", "100%", "Slots that fetch and decode left empty", TOPDOWN(
		{ &intel, INTEL_SHARE("fe\\-bound") },
		{ &older_intel, OLDER_SHARE("topdown\\-fetch\\-bubbles") },
		ZEN_SHARES(ZEN_EMPTY("0x1")),
		{ &arm, ARM_CORRECTED_SHARE("stall_slot_frontend") }) },
	{ "backend_bound", "TopdownL1", "100%", "Slots that waited for memory or execution units",
	  TOPDOWN(
		{ &intel, INTEL_SHARE("be\\-bound") },
		{ &older_intel, "1 - " OLDER_SHARE(OLDER_UNSTALLED) },
		ZEN_SHARES(ZEN_EMPTY("0x1e")),
		{ &arm, ARM_SHARE("stall_slot_backend") }) },
	{ "smt_contention", "TopdownL1", "100%", "Slots that went to the core's other thread",
	  .variants = VARIANTS({ &zen4_with_watchdog, ZEN_REMAINDER("6") },
		       { &zen5_with_watchdog, ZEN_REMAINDER("8") },
		       ZEN_SHARES(ZEN_EMPTY("0x60"))),
	  .requirement = "only AMD's cores count this, from Zen 4 on" },
	{ "heavy_operations", "TopdownL2;retiring_group", "100%",
	  "Slots that retired instructions of several operations, or of microcode",
	  LEVEL_2("topdown\\-heavy\\-ops") },
	{ "light_operations", "TopdownL2;retiring_group", "100%",
	  "Slots that retired simple instructions; only fewer or wider ones would be faster",
	  LEVEL_2("topdown\\-retiring - topdown\\-heavy\\-ops") },
	{ "branch_mispredicts", "TopdownL2;bad_speculation_group", "100%",
	  "Slots lost to mispredicted branches", LEVEL_2("topdown\\-br\\-mispredict") },
	{ "machine_clears", "TopdownL2;bad_speculation_group", "100%",
	  "Slots lost to pipeline flushes, as for memory ordering or self-modifying code",
	  LEVEL_2("topdown\\-bad\\-spec - topdown\\-br\\-mispredict") },
	{ "fetch_latency", "TopdownL2;frontend_bound_group", "100%",
	  "Slots in which no instructions came, as after a miss in the instruction cache or TLB",
	  LEVEL_2("topdown\\-fetch\\-lat") },
	{ "fetch_bandwidth", "TopdownL2;frontend_bound_group", "100%",
	  "Slots left empty since fetch and decode gave too few instructions in a cycle",
	  LEVEL_2("topdown\\-fe\\-bound - topdown\\-fetch\\-lat") },
	{ "memory_bound", "TopdownL2;backend_bound_group", "100%",
	  "Slots that waited for loads or stores, in the caches or in memory",
	  LEVEL_2("topdown\\-mem\\-bound") },
	{ "core_bound", "TopdownL2;backend_bound_group", "100%",
	  "Slots that waited for execution units, or for long chains of dependent instructions",
	  LEVEL_2("topdown\\-be\\-bound - topdown\\-mem\\-bound") },

	{ "memory_bandwidth_read", "MemoryBW", "1e-6MB/s", "Bytes read from memory", VARIANTS(
		{ &two_schedulers, BYTES_A_SECOND(BOTH_SCHEDULERS("0xcf")) },
		{ &server_imc, BYTES_A_SECOND("uncore_imc@cas_count_read@") },
		{ &client_imc, BYTES_A_SECOND("uncore_imc@data_reads@") },
		{ &free_imc, BYTES_A_SECOND("uncore_imc_free_running@data_read@") },
		{ &umc, BYTES_A_SECOND(UMC_CAS("1")) },
		{ &zen4_fabric, BYTES_A_SECOND(FABRIC("e")) }),
	  .requirement = NO_CONTROLLER("reads from memory") },
	{ "memory_bandwidth_write", "MemoryBW", "1e-6MB/s", "Bytes written to memory", VARIANTS(
		{ &two_schedulers, BYTES_A_SECOND(BOTH_SCHEDULERS("0xf0")) },
		{ &server_imc, BYTES_A_SECOND("uncore_imc@cas_count_write@") },
		{ &client_imc, BYTES_A_SECOND("uncore_imc@data_writes@") },
		{ &free_imc, BYTES_A_SECOND("uncore_imc_free_running@data_write@") },
		{ &umc, BYTES_A_SECOND(UMC_CAS("2")) },
		{ &zen4_fabric, BYTES_A_SECOND(FABRIC("f")) }),
	  .requirement = NO_CONTROLLER("writes to memory") },
	{ "memory_bandwidth_total", "MemoryBW", "1e-6MB/s", "Bytes read and written", VARIANTS(
		{ &two_schedulers,
		  BYTES_A_SECOND(BOTH_SCHEDULERS("0xcf") " + " BOTH_SCHEDULERS("0xf0")) },
		{ &server_imc,
		  BYTES_A_SECOND("uncore_imc@cas_count_read@ + uncore_imc@cas_count_write@") },
		{ &client_imc, BYTES_A_SECOND("uncore_imc@data_reads@ + uncore_imc@data_writes@") },
		{ &free_imc, BYTES_A_SECOND("uncore_imc_free_running@data_read@ + "
					    "uncore_imc_free_running@data_write@") },
		{ &umc, BYTES_A_SECOND(UMC_CAS("1") " + " UMC_CAS("2")) },
		{ &zen4_fabric, BYTES_A_SECOND(FABRIC("e") " + " FABRIC("f")) },
		{ &mesh_hnf, BYTES_A_SECOND("arm_cmn@hnf_mc_reqs@") },
		{ &mesh_hns, BYTES_A_SECOND("arm_cmn@hns_mc_reqs@") }),
	  .requirement = NO_CONTROLLER("memory traffic") },

	{ "cmn_frequency", "Mesh", "1e-9GHz", "The clock of each Arm CMN mesh",
	  VARIANTS({ &mesh, "arm_cmn@dtc_cycles@ / duration_time" }), .for_each_pmu = true,
	  .requirement = "arm_cmn/dtc_cycles/: this machine has no Arm CMN mesh, or its driver is not "
		     "loaded (modprobe arm-cmn)" },

	{ "flops_single", "Flops", "1e-9GFLOP/s", "Floating-point operations in single precision",
	  FLOPS("Zen 5",
		{ &avx512, A_SECOND(AVX512_SINGLE) },
		{ &avx2, A_SECOND(AVX2_SINGLE("cpu")) },
		{ &p_cores, A_SECOND(AVX2_SINGLE("cpu_core")) },
		E_CORE_FLOPS("0x2"),
		{ &zen5, A_SECOND(ZEN_FLOPS("0x40") " + " ZEN_FLOPS("0x60")) }) },
	{ "flops_double", "Flops", "1e-9GFLOP/s", "Floating-point operations in double precision",
	  FLOPS("Zen 5",
		{ &avx512, A_SECOND(AVX512_DOUBLE) },
		{ &avx2, A_SECOND(AVX2_DOUBLE("cpu")) },
		{ &p_cores, A_SECOND(AVX2_DOUBLE("cpu_core")) },
		E_CORE_FLOPS("0x1"),
		{ &zen5, A_SECOND(ZEN_FLOPS("0x80") " + " ZEN_FLOPS("0xa0")) }) },
	{ "flops_total", "Flops", "1e-9GFLOP/s", "Floating-point operations of SSE and AVX",
	  FLOPS("Zen",
		{ &avx512, A_SECOND(AVX512_SINGLE " + " AVX512_DOUBLE) },
		{ &avx2, A_SECOND(AVX2_SINGLE("cpu") " + " AVX2_DOUBLE("cpu")) },
		{ &p_cores, A_SECOND(AVX2_SINGLE("cpu_core") " + " AVX2_DOUBLE("cpu_core")) },
		E_CORE_FLOPS("0x3"),
		{ &zen1_to_3, A_SECOND(ZEN_FLOPS("0xff")) },
		{ &zen4, A_SECOND(ZEN_FLOPS("0x1f")) },
		{ &zen5, A_SECOND(ZEN_FLOPS("0xf")) }) },
	{ "flops_vectorized", "Flops", "100%",
	  "The share of floating-point instructions that work on vectors",
	  FLOPS("Zen 4 or 5",
		{ &avx512, VECTOR_SHARE("cpu", AVX512_VECTORS) },
		{ &avx2, VECTOR_SHARE("cpu", AVX2_VECTORS("cpu")) },
		{ &p_cores, VECTOR_SHARE("cpu_core", AVX2_VECTORS("cpu_core")) },
		{ &zen_fp_types, "cpu@event\\=0xa\\,umask\\=0xf0@ / cpu@event\\=0xa\\,umask\\=0xff@" }) },
};

/* clang-format on */

const size_t builtin_metric_count = ARRAY_SIZE(builtin_metrics);
