/* SPDX-License-Identifier: MIT */
/* The metric names of IBM's Performance Inspector, and the events that each means. */
#include <string.h>

#include "event/encode.h"
#include "event/terms.h"
#include "event/tracepoint.h"
#include "kernel/files.h"
#include "kernel/ticks.h"
#include "kernel/tracefs.h"
#include "machine/cpu_identity.h"
#include "machine/permissions.h"
#include "machine/topology.h"

enum {
	MOST_ADDENDS = 2
};

/* The cores for which a code holds. */
struct inspector_cores {
	const char *identities[4]; /* for cpu_matches() */
	const char *pmu; /* the kind of core, or NULL for any */
};

struct inspector_variant {
	/* These are added up. They are aliases or vendors' names, or with `cores`, terms. */
	const char *events[MOST_ADDENDS];
	const struct inspector_cores *cores;
	const char *more_terms; /* for a name: their bits are set beside its own */
	const char *approximation; /* how it differs from what the name means, or NULL */
};

enum inspector_method {
	INSPECTOR_GENERIC, /* one of the kernel's generic events */
	INSPECTOR_CORE, /* each kind of core takes the first variant that it has */
	INSPECTOR_TIME_STAMP,
	INSPECTOR_INTERRUPTS,
};

struct inspector_name {
	const char *name;
	const char *description;
	enum inspector_method method;
	const char *generic;
	const struct inspector_variant *variants; /* one without events ends them */
};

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

#define NAMED(...) .events = { __VA_ARGS__ }
#define CODED(owner, ...) .events = { __VA_ARGS__ }, .cores = &(owner)

#define LOADS_ONLY "this CPU counts the misaligned loads, but not the stores"
#define SPECULATIVE "this CPU also counts the misaligned accesses that never retire"

/*
 * Names come first, since they hold across generations. A code serves where nothing knows the
 * name. On a core that lacks the event it would count something else, or a silent 0.
 */
static const struct inspector_variant uops[] = {
	{ NAMED("UOPS_RETIRED.SLOTS") },
	{ NAMED("UOPS_RETIRED.RETIRE_SLOTS") },
	{ NAMED("UOPS_RETIRED.ALL") },
	{ NAMED("ex_ret_ops") },
	{ NAMED("ex_ret_cops") },
	{ NAMED("op_retired") },
	{ CODED(sapphire_rapids, "event=0xc2,umask=0x02") },
	{ CODED(golden_cove, "event=0xc2,umask=0x02") },
	{ CODED(gracemont, "event=0xc2") },
	{ CODED(zen4, "event=0xc1") },
	{ CODED(neoverse_after_n1, "event=0x3a") },
	{ NAMED(NULL) },
};

static const struct inspector_variant all_uops[] = {
	{ NAMED("UOPS_ISSUED.ANY") },
	{ NAMED("de_src_op_disp.all") },
	{ NAMED("op_spec") },
	{ CODED(sapphire_rapids, "event=0xae,umask=0x01") },
	{ CODED(golden_cove, "event=0xae,umask=0x01") },
	{ CODED(gracemont, "event=0x0e") },
	{ CODED(zen4, "event=0xaa,umask=0x07") },
	{ CODED(neoverse_after_n1, "event=0x3b") },
	{ NAMED(NULL) },
};

static const struct inspector_variant l2_read_misses[] = {
	{ NAMED("L2_RQSTS.DEMAND_DATA_RD_MISS") },
	{ NAMED("l2_cache_req_stat.ls_rd_blk_c") },
	{ NAMED("l2d_cache_refill_rd") },
	{ CODED(sapphire_rapids, "event=0x24,umask=0x21") },
	{ CODED(golden_cove, "event=0x24,umask=0x21") },
	{ CODED(zen4, "event=0x64,umask=0x08") },
	{ CODED(neoverse, "event=0x52") },
	{ NAMED(NULL) },
};

static const struct inspector_variant l2_reads[] = {
	{ NAMED("L2_RQSTS.ALL_DEMAND_DATA_RD") },
	{ NAMED("l2_cache_req_stat.dc_access_in_l2") },
	{ NAMED("l2d_cache_rd") },
	{ CODED(sapphire_rapids, "event=0x24,umask=0xe1") },
	{ CODED(golden_cove, "event=0x24,umask=0xe1") },
	{ CODED(zen4, "event=0x64,umask=0xf8") },
	{ CODED(neoverse, "event=0x50") },
	{ NAMED(NULL) },
};

static const struct inspector_variant taken_branches[] = {
	{ NAMED("BR_INST_RETIRED.NEAR_TAKEN") },
	{ NAMED("ex_ret_brn_tkn") },
	{ NAMED("pc_write_retired"),
	  .approximation = "this CPU counts software's changes of the program counter, which may "
			   "include branches that were not taken" },
	{ CODED(sapphire_rapids, "event=0xc4,umask=0x20") },
	{ CODED(golden_cove, "event=0xc4,umask=0x20") },
	{ CODED(gracemont, "event=0xc4,umask=0xc0") },
	{ CODED(zen4, "event=0xc4") },
	{ NAMED(NULL) },
};

static const struct inspector_variant data_accesses[] = {
	{ NAMED("MEM_INST_RETIRED.ANY") },
	{ NAMED("MEM_UOPS_RETIRED.ALL") },
	/* Loads, stores, and operations that do both. */
	{ NAMED("ls_dispatch.ld_dispatch"), .more_terms = "umask=0x07" },
	{ NAMED("mem_access") },
	{ CODED(sapphire_rapids, "event=0xd0,umask=0x83") },
	{ CODED(golden_cove, "event=0xd0,umask=0x83") },
	{ CODED(gracemont, "event=0xd0,umask=0x83") },
	{ CODED(zen4, "event=0x29,umask=0x07") },
	{ CODED(neoverse, "event=0x13") },
	{ NAMED(NULL) },
};

static const struct inspector_variant misaligned_accesses[] = {
	{ NAMED("MEM_INST_RETIRED.SPLIT_LOADS", "MEM_INST_RETIRED.SPLIT_STORES") },
	{ NAMED("MEM_UOPS_RETIRED.SPLIT_LOADS", "MEM_UOPS_RETIRED.SPLIT_STORES") },
	{ NAMED("ls_misal_loads.ma64"), .approximation = LOADS_ONLY },
	{ NAMED("unaligned_ldst_retired") },
	{ NAMED("unaligned_ldst_spec"), .approximation = SPECULATIVE },
	{ CODED(sapphire_rapids, "event=0xd0,umask=0x41", "event=0xd0,umask=0x42") },
	{ CODED(golden_cove, "event=0xd0,umask=0x41", "event=0xd0,umask=0x42") },
	{ CODED(gracemont, "event=0xd0,umask=0x41", "event=0xd0,umask=0x42") },
	{ CODED(zen4, "event=0x47,umask=0x01"), .approximation = LOADS_ONLY },
	{ CODED(neoverse, "event=0x6a"), .approximation = SPECULATIVE },
	{ NAMED(NULL) },
};

#define GENERIC(event) .method = INSPECTOR_GENERIC, .generic = (event)
#define CORE(list) .method = INSPECTOR_CORE, .variants = (list)

static const struct inspector_name inspector_names[] = {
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

/* A vendor's core event of the same name takes precedence. */
static bool is_vendors_core_event(struct machine *machine, const char *name)
{
	table_event_vec entries = { 0 };
	bool is_found = false;

	/* A damaged index is reported by whatever needs an event from it. */
	(void)table_find_events(machine, name, &entries);
	vec_for_each(entry, &entries)
		is_found |= !entry->scope.pmu;
	vec_free(&entries);
	return is_found;
}

/* With a level, the TSC would be refused, and the interrupts would always read 0. */
static void drop_levels(struct event *event)
{
	const unsigned int levels = event->modifiers.levels;

	if (levels && !(levels & LEVEL_USER && levels & LEVEL_KERNEL))
		event->reason = "this event knows no privilege level, so all of it is counted";
	event->modifiers.levels = 0;
	event->modifiers.level_is_default = false;
}

static int add_interrupt(void *data, const struct tracepoint *tracepoint)
{
	struct event_builder *builder = data;
	int id;
	int err = tracefs_read_id(builder->machine->tracefs, tracepoint->system, tracepoint->name,
				  &id);

	if (!err)
		err = builder_add_instance(builder, NULL, PERF_TYPE_TRACEPOINT, (uint64_t)id);
	if (!err)
		vec_last(&builder->instances)->addend = builder->instances.count - 1;
	return err;
}

static int resolve_interrupts(struct event_builder *builder)
{
	/* x86's timer and its interrupts between CPUs bypass the handlers. arm64 has no vectors. */
	static const struct tracepoint entries[] = { { "irq", "irq_handler_entry" },
						     { "irq_vectors", "*_entry" } };
	struct caveat obstacle;
	int err = 0;

	drop_levels(&builder->event);
	for (size_t i = 0; !err && i < ARRAY_SIZE(entries); i++)
		err = tracepoint_for_each(builder->machine, &entries[i], add_interrupt, builder);
	obstacle = tracepoint_obstacle(err);
	if (obstacle.reason)
		return builder_set_unavailable(builder, obstacle.status, obstacle.reason);
	if (err)
		return builder_error(builder, -err, builder->syntax->head,
				     "cannot read the interrupts' tracepoints from tracefs: %s",
				     error_text(-err));
	if (builder->instances.count)
		return 0;
	return builder_set_unsupported(builder, "this kernel has no tracepoints for interrupts");
}

static const struct {
	const char *path;
	double hz; /* of the file's unit */
	const char *name;
} frequency_files[] = {
	{ "acpi_cppc/nominal_freq", 1e6, "the CPU's nominal frequency" },
	{ "cpufreq/base_frequency", 1e3, "the CPU's nominal frequency" },
	{ "cpufreq/cpuinfo_max_freq", 1e3, "the CPU's highest frequency" },
};

/* The TSC's rate on x86, which may take half a millisecond to measure; else the first CPU's. */
static struct nominal_rate find_nominal_rate(struct machine *machine)
{
	const struct cpuset *online;
	int value;

	if (!strcmp(machine->sysfs, "/sys")) {
		const uint64_t reported = tsc_reported_frequency();
		const uint64_t hz = reported ? reported : tsc_measured_frequency();

		if (hz)
			return (struct nominal_rate){ (double)hz, "the TSC's rate" };
	}
	if (topology_online(machine, &online) || !online->cpus.count)
		return (struct nominal_rate){ 0 };
	for (size_t i = 0; i < ARRAY_SIZE(frequency_files); i++) {
		if (!file_read_int(&value, "%s/devices/system/cpu/cpu%d/%s", machine->sysfs,
				   online->cpus.items[0], frequency_files[i].path) &&
		    value > 0)
			return (struct nominal_rate){ value * frequency_files[i].hz,
						      frequency_files[i].name };
	}
	return (struct nominal_rate){ 0 };
}

static int estimate_time_stamp(struct event_builder *builder)
{
	struct nominal_rate *rate = &builder->events->nominal_rate;
	struct event *event = &builder->event;
	int err;

	if (rate->hz == 0)
		*rate = find_nominal_rate(builder->machine);
	if (rate->hz == 0)
		return builder_set_unsupported(
			builder, "this machine reports neither a TSC's rate nor a nominal "
				 "frequency; count task-clock or NONHALTED_CYCLES");
	err = builder_add_instance(builder, NULL, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);
	if (err)
		return err;
	vec_last(&builder->instances)->scale = rate->hz / (double)NS_PER_SECOND;
	event->source = "task-clock";
	event->status = HWT_STATUS_ESTIMATED;
	event->reason = arena_printf(&builder->machine->arena,
				     "the time in user and kernel mode, times %s of %.0f MHz",
				     rate->name, rate->hz / 1e6);
	return event->reason ? 0 : -ENOMEM;
}

static int resolve_time_stamp(struct event_builder *builder)
{
	const struct pmu_alias *tsc = NULL;
	pmu_vec msr = { 0 };
	int err = 0;

	drop_levels(&builder->event);
	/* The msr PMU cannot leave out kernel mode. */
	if (permissions_allow(permissions_of(builder->machine), ACCESS_KERNEL_MODE))
		err = pmu_match(builder->machine, "msr", &msr);
	if (!err && msr.count)
		err = pmu_find_alias(msr.items[0], "tsc", &tsc);
	if (!err)
		err = tsc ? encode_instance(builder, msr.items[0], tsc)
			  : estimate_time_stamp(builder);
	vec_free(&msr);
	return err;
}

/* Returns 1 if @pmu has @text, one of the events of @variant. */
static int find_addend(struct event_builder *builder, const struct pmu *pmu,
		       const struct inspector_variant *variant, const char *text,
		       struct vendor_event *event)
{
	const struct pmu_alias *alias;
	int found;

	*event = (struct vendor_event){ .alias = { .name = builder->syntax->head.text,
						   .terms = text,
						   .unit = "",
						   .scale = 1 } };
	if (variant->cores && variant->cores->pmu && strcmp(variant->cores->pmu, pmu->name) != 0)
		return 0;
	if (variant->cores)
		return cpu_matches(builder->machine, pmu, variant->cores->identities);
	found = pmu_find_alias(pmu, text, &alias);
	if (found)
		return found;
	if (alias)
		event->alias = *alias;
	found = alias ? 1 : vendor_find_on(builder, pmu, text, event);
	if (found <= 0 || !variant->more_terms)
		return found;
	event->alias.terms = arena_printf(&builder->machine->arena, "%s,%s", event->alias.terms,
					  variant->more_terms);
	return event->alias.terms ? 1 : -ENOMEM;
}

/* Returns 1 if @pmu has all the events of @variant, and then adds them. */
static int add_variant(struct event_builder *builder, const struct pmu *pmu,
		       const struct inspector_variant *variant)
{
	struct vendor_event addends[MOST_ADDENDS];
	size_t count = 0;

	for (; count < ARRAY_SIZE(addends) && variant->events[count]; count++) {
		int found =
			find_addend(builder, pmu, variant, variant->events[count], &addends[count]);

		if (found <= 0 || addends[count].unavailable)
			return found < 0 ? found : 0;
	}
	if (variant->approximation) {
		builder->event.status = HWT_STATUS_ESTIMATED;
		builder->event.reason = variant->approximation;
	}
	for (size_t i = 0; i < count; i++) {
		int err = encode_vendor_instance(builder, pmu, &addends[i]);

		if (err || builder->event.kind == EVENT_UNAVAILABLE)
			return err ? err : 1;
		vec_last(&builder->instances)->addend = i;
	}
	return 1;
}

static int lacks_variant(struct event_builder *builder)
{
	const char *why;

	if (!pmu_has_core(builder->machine))
		return builder_set_no_pmu(builder);
	if (table_state(builder->machine, &why) == TABLE_READY)
		why = "pick one from 'hwtally list vendor'";
	return builder_set_unsupported(builder, "no known event of this CPU fits the name; %s",
				       why);
}

static int resolve_on_cores(struct event_builder *builder, const struct inspector_variant *variants)
{
	const struct pmu *pmus;
	size_t count;
	int err = pmu_all(builder->machine, &pmus, &count);

	for (size_t i = 0; !err && i < count; i++) {
		int taken = 0;

		if (pmus[i].kind != PMU_CORE)
			continue;
		for (const struct inspector_variant *variant = variants;
		     !taken && variant->events[0]; variant++)
			taken = add_variant(builder, &pmus[i], variant);
		if (taken < 0 || builder->event.kind == EVENT_UNAVAILABLE)
			return taken < 0 ? taken : 0;
	}
	return err || builder->instances.count ? err : lacks_variant(builder);
}

static int resolve_name(struct event_builder *builder, const struct inspector_name *name)
{
	struct generic_event generic;

	switch (name->method) {
	case INSPECTOR_GENERIC:
		generic_find(name->generic, &generic);
		return encode_generic(builder, &generic);
	case INSPECTOR_CORE:
		return resolve_on_cores(builder, name->variants);
	case INSPECTOR_TIME_STAMP:
		return resolve_time_stamp(builder);
	default:
		return resolve_interrupts(builder);
	}
}

static int resolve(struct event_builder *builder)
{
	const char *name = builder->syntax->head.text;

	for (size_t i = 0; i < ARRAY_SIZE(inspector_names); i++) {
		if (!strcmp(name, inspector_names[i].name) &&
		    !is_vendors_core_event(builder->machine, name))
			return terms_refuse_others(builder)
				       ?: resolve_name(builder, &inspector_names[i]);
	}
	return NAME_UNKNOWN;
}

static int for_each(struct machine *machine, name_visitor *visit, void *data)
{
	int err = 0;

	for (size_t i = 0; !err && i < ARRAY_SIZE(inspector_names); i++) {
		const struct inspector_name *row = &inspector_names[i];
		const struct event_name name = {
			.kind = ENTRY_INSPECTOR,
			.name = row->name,
			.description = row->description,
			.terms = row->generic,
			.knows_need = row->method != INSPECTOR_GENERIC,
			.need = row->method == INSPECTOR_CORE ? NEED_GENERAL : NEED_NONE,
		};

		if (!is_vendors_core_event(machine, row->name))
			err = visit(data, &name);
	}
	return err;
}

const struct name_source inspector_source = { resolve, for_each, false };
