/* SPDX-License-Identifier: MIT */
/*
 * The performance counters, APERF and MPERF, RAPL and thermometers of three x86 chips, for QEMU's
 * software emulation: enough for Linux's unmodified drivers. The chip follows from the vendor and
 * model given to -cpu.
 *
 * Only instructions and branches are really counted. Every other event is a fixed multiple of
 * them, so that a wrong encoding, counter or scale shows as a wrong number.
 *
 * It needs -icount, under which one thread runs all the CPUs. So nothing here takes a lock.
 */
#include "qemu/osdep.h" /* QEMU needs it first. */

#include "cpu.h"
#include "exec/exec-all.h"
#include "exec/helper-proto.h"
#include "helper-tcg.h"
#include "hw/boards.h"
#include "hw/i386/apic_internal.h"
#include "qemu/main-loop.h"
#include "qemu/timer.h"

enum {
	GENERAL = 8,
	FIXED = 4,
	MAX_CPUS = 256,
	WIDTH = 48
};
#define COUNTER_MASK (BIT_ULL(WIDTH) - 1)

/* The known answers. A rate is events for each 1000 instructions, so that of cycles is the MHz. */

typedef struct Core {
	int general, fixed;
	uint64_t cycles;
	struct {
		uint64_t config, rate;
	} named[8];
} Core;

enum {
	TSC_MHZ = 1000 * PMU_TSC_GHZ,
	MISSES_PER_1000_BRANCHES = 20,
	MODULUS = 997
};

/* No real event is as fast as this one, which takes a counter past its 48 bits in 29 ms. */
#define WRAPPING_CONFIG 0xfffe
#define WRAPPING_RATE 10000000000ULL

/* Top-down events are named so that they add up: 6 slots in a cycle, or 5 on Gracemont. */
static const Core golden_cove = {
	8, 4, 3000, { { 0x003c, 3000 }, { 0x013c, TSC_MHZ }, { 0x01a4, 18000 } }
};
static const Core gracemont = { 6,
				3,
				1500,
				{ { 0x003c, 1500 },
				  { 0x013c, TSC_MHZ },
				  { 0x00c2, 2250 },
				  { 0x0073, 750 },
				  { 0x0071, 1875 },
				  { 0x0074, 2625 } } };
static const Core zen4 = { 6,
			   0,
			   2500,
			   { { 0x0076, 2500 },
			     { 0x100000120, TSC_MHZ },
			     { 0x00c1, 4500 },
			     { 0x07aa, 6000 },
			     { 0x1000001a0, 3000 },
			     { 0x100001ea0, 5250 },
			     { 0x1000060a0, 750 } } };

/* What the fixed counters count: instructions, cycles, reference cycles and slots. */
static const uint64_t fixed_config[FIXED] = { 0x00c0, 0x003c, 0x013c, 0x01a4 };

/*
 * PERF_METRICS, in 255ths of the slots. From the low byte: retiring 102, bad speculation 25, front
 * end 51, back end 77; heavy operations 34, mispredicts 17, fetch latency 30, memory 45.
 */
#define TOPDOWN_SHARES 0x2d1e11224d331966

/* The state. */

typedef struct Counter {
	uint64_t select, value;
	uint64_t thousandths; /* of an event, left over from the last update */
} Counter;

typedef struct PMU {
	Counter general[GENERAL], fixed[FIXED];
	uint64_t fixed_control, global_control, overflowed;
	uint64_t offcore[2], load_latency, front_end;
	uint64_t seen[2][2]; /* the tally at the last update */
	bool wants_interrupt;
} PMU;

static PMU *pmu_of(CPUX86State *env)
{
	static PMU all[MAX_CPUS];

	assert(env_cpu(env)->cpu_index < MAX_CPUS);
	return &all[env_cpu(env)->cpu_index];
}

static bool is_hybrid(CPUX86State *env)
{
	return (env->cpuid_version & 0xf0ff0) == 0x90670;
}

/* The upper half of a hybrid chip's CPUs are the small ones. */
static const Core *core_of(CPUX86State *env)
{
	bool upper = 2 * env_cpu(env)->cpu_index >= current_machine->smp.max_cpus;

	return IS_AMD_CPU(env) ? &zen4 : is_hybrid(env) && upper ? &gracemont : &golden_cove;
}

/* Counting. */

/* Some Intel events take more bits from another register. */
static uint64_t second_register(const Core *core, const PMU *pmu, uint64_t *config)
{
	uint64_t code = *config & 0xffff;
	uint64_t offcore = core == &gracemont ? 0x01b7 : 0x012a;
	uint64_t twin = core == &gracemont ? 0x02b7 : 0x012b;

	if (code == offcore || code == twin) {
		*config +=
			offcore - code; /* Linux takes whichever is free, so both must read alike */
		return pmu->offcore[code == twin];
	}
	if (code == (core == &gracemont ? 0x05d0 : 0x01cd)) {
		return pmu->load_latency;
	}
	return code == 0x01c6 ? pmu->front_end : 0;
}

/* How many thousandths of this event there are in so many instructions and branches. */
static uint64_t thousandths(const Core *core, const PMU *pmu, uint64_t config, const uint64_t *work)
{
	uint64_t branches = core == &zen4 ? 0xc2 : 0xc4;
	uint64_t extra = core == &zen4 ? 0 : second_register(core, pmu, &config);

	if (config == 0xc0) {
		return 1000 * work[PMU_INSTRUCTIONS];
	}
	if (config == WRAPPING_CONFIG) {
		return WRAPPING_RATE * work[PMU_INSTRUCTIONS];
	}
	if (config == branches || config == branches + 1) {
		return (config == branches ? 1000 : MISSES_PER_1000_BRANCHES) * work[PMU_BRANCHES];
	}
	for (int i = 0; core->named[i].rate; i++) {
		if (core->named[i].config == config) {
			return core->named[i].rate * work[PMU_INSTRUCTIONS];
		}
	}
	/* The modulus is prime, so any one wrong bit changes the rate. */
	return (1 + (config % MODULUS + extra % MODULUS) % MODULUS) * work[PMU_INSTRUCTIONS];
}

/* `bit` is the counter's in the global registers. `modes` has 1 for the kernel and 2 for users. */
static void advance(CPUX86State *env, Counter *counter, int bit, uint64_t config, int modes,
		    bool interrupts)
{
	PMU *pmu = pmu_of(env);
	uint64_t work[2] = { 0, 0 };

	if (!(pmu->global_control >> bit & 1)) {
		return;
	}
	for (int user = 0; user < 2; user++) {
		for (int kind = 0; kind < 2 && modes >> user & 1; kind++) {
			work[kind] += env->tally.retired[user][kind] - pmu->seen[user][kind];
		}
	}
	counter->thousandths += thousandths(core_of(env), pmu, config, work);
	counter->value += counter->thousandths / 1000;
	counter->thousandths %= 1000;
	if (counter->value > COUNTER_MASK) {
		counter->value &= COUNTER_MASK;
		pmu->overflowed |= BIT_ULL(bit);
		pmu->wants_interrupt |= interrupts;
	}
}

/* Brings the counters up to date. It must precede each look at them and each change of set-up. */
static PMU *update(CPUX86State *env)
{
	/* Event, umask, edge, any thread, invert and cmask; and AMD's upper bits of the event. */
	const uint64_t config_bits = 0xfffa4ffff;
	PMU *pmu = pmu_of(env);

	for (int i = 0; i < core_of(env)->general; i++) {
		uint64_t select = pmu->general[i].select;
		bool enabled = select >> 22 & 1, guests_only = (select >> 40 & 3) == 1;
		int modes = (select >> 17 & 1) | (select >> 15 & 2);

		if (enabled && !guests_only) {
			advance(env, &pmu->general[i], i, select & config_bits, modes,
				select >> 20 & 1);
		}
	}
	for (int i = 0; i < core_of(env)->fixed; i++) {
		int control = pmu->fixed_control >> 4 * i & 15;

		advance(env, &pmu->fixed[i], 32 + i, fixed_config[i], control & 3, control & 8);
	}
	memcpy(pmu->seen, env->tally.retired, sizeof pmu->seen);
	return pmu;
}

/* The current instruction was abandoned, and will be counted again if it is tried again. */
void pmu_take_back(CPUX86State *env)
{
	uint64_t *retired = env->tally.retired[(env->hflags & HF_CPL_MASK) != 0];

	retired[PMU_INSTRUCTIONS]--;
	retired[PMU_BRANCHES] -= env->tally.in_branch;
}

/*
 * Called before each turn of a CPU; returns the instructions that it may run. Short turns bound
 * the skid of an overflow, and keep one busy CPU from starving the others.
 */
int64_t pmu_begin_slice(CPUState *cpu, int64_t budget)
{
	CPUX86State *env = &X86_CPU(cpu)->env;
	PMU *pmu = update(env);

	if (pmu->wants_interrupt && pmu->overflowed) {
		uint32_t *entry = &APIC_COMMON(X86_CPU(cpu)->apic_state)->lvt[APIC_LVT_PERFORM];

		if (*entry & APIC_LVT_MASKED) {
			return MIN(budget, 1000); /* the handler is about to unmask it */
		}
		*entry |= IS_AMD_CPU(env) ? 0 : APIC_LVT_MASKED;
		qemu_mutex_lock_iothread();
		cpu_interrupt(
			cpu, CPU_INTERRUPT_NMI); /* the only mode of delivery that Linux asks for */
		qemu_mutex_unlock_iothread();
	}
	pmu->wants_interrupt = false;
	return MIN(budget, 20000);
}

/* The registers. */

static void answer(CPUX86State *env, uint64_t value)
{
	env->regs[R_EAX] = (uint32_t)value;
	env->regs[R_EDX] = value >> 32;
}

static uint64_t topdown_shares(const PMU *pmu)
{
	return pmu->fixed[3].value ? TOPDOWN_SHARES : 0;
}

void helper_pmu_rdpmc(CPUX86State *env)
{
	const Core *core = core_of(env);
	uint32_t index = env->regs[R_ECX];
	uint32_t fixed = index - BIT(30);
	bool allowed = env->cr[4] & CR4_PCE_MASK || !(env->hflags & HF_CPL_MASK);

	if (allowed && index < core->general) {
		answer(env, update(env)->general[index].value);
	} else if (allowed && fixed < core->fixed) {
		answer(env, update(env)->fixed[fixed].value);
	} else if (allowed && index == BIT(29) && core == &golden_cove) {
		answer(env, topdown_shares(update(env)));
	} else {
		raise_exception_ra(env, EXCP0D_GPF, GETPC());
	}
}

static Counter *counter_at(CPUX86State *env, uint32_t msr)
{
	const Core *core = core_of(env);
	PMU *pmu = pmu_of(env);

	if (core == &zen4) {
		return msr - 0xc0010200 < 2 * core->general && msr & 1 ? &pmu->general[msr / 2 & 7]
								       : NULL;
	}
	return msr - 0x0c1 < core->general   ? &pmu->general[msr - 0x0c1]
	       : msr - 0x4c1 < core->general ? &pmu->general[msr - 0x4c1]
	       : msr - 0x309 < core->fixed   ? &pmu->fixed[msr - 0x309]
					     : NULL;
}

/* The registers that keep what is written. */
static uint64_t *control_at(CPUX86State *env, uint32_t msr)
{
	const Core *core = core_of(env);
	PMU *pmu = pmu_of(env);

	if (core == &zen4) {
		return msr == 0xc0000301 ? &pmu->global_control
		       : msr - 0xc0010200 < 2 * core->general && !(msr & 1)
			       ? &pmu->general[msr / 2 & 7].select
			       : NULL;
	}
	switch (msr) {
	case 0x1a6:
		return &pmu->offcore[0];
	case 0x1a7:
		return &pmu->offcore[1];
	case 0x38d:
		return &pmu->fixed_control;
	case 0x38f:
		return &pmu->global_control;
	case 0x3f6:
		return &pmu->load_latency;
	case 0x3f7:
		return &pmu->front_end;
	}
	return msr - 0x186 < core->general ? &pmu->general[msr - 0x186].select : NULL;
}

/* A RAPL counter in units of 2^-bits J. It moves once a millisecond, and wraps 20 s after boot. */
static uint32_t energy(int watts, int bits)
{
	int64_t ms = qemu_clock_get_ms(QEMU_CLOCK_VIRTUAL) - 20000;

	return ms * watts * (1 << bits) / 1000;
}

/* A thermal status: valid, and so many degrees below the limit of 100. */
static uint64_t thermometer(int degrees)
{
	return BIT(31) | (100 - degrees) << 16;
}

static bool read_only_at(CPUX86State *env, uint32_t msr, uint64_t *value)
{
	const int package = env_archcpu(env)->socket_id;
	const int core = env_archcpu(env)->core_id;
	const uint64_t busy_ns =
		env->tally.retired[0][PMU_INSTRUCTIONS] + env->tally.retired[1][PMU_INSTRUCTIONS];
	const uint64_t mhz = core_of(env)->cycles;
	const bool client = is_hybrid(env);
	/* Each vendor's driver asks for its own addresses alone, so one list serves both. */
	const struct {
		uint32_t msr;
		uint64_t value;
	} registers[] = {
		{ 0x010, cpu_get_tsc(env) + env->tsc_offset },
		{ 0x0e7, busy_ns * PMU_TSC_GHZ }, /* MPERF */
		{ 0x0e8, busy_ns * mhz / 1000 }, /* APERF */
		{ 0x64e, busy_ns * mhz / 1000 }, /* PPERF */
		{ 0x3fd, cpu_get_tsc(env) - busy_ns * PMU_TSC_GHZ }, /* the core's C6 */
		{ 0x0ce, 8ULL << 40 | TSC_MHZ / 100 << 8 }, /* the least and the base ratio */
		{ 0x1ad, 0x0101010101010101 * (mhz / 100) }, /* turbo ratios */
		{ 0xc0010015, BIT(24) }, /* the TSC is steady */

		{ 0x329, topdown_shares(pmu_of(env)) },
		{ 0x345, BIT(13) | (client ? 0 : BIT(15)) }, /* wide writes; PERF_METRICS */
		{ 0x38e, pmu_of(env)->overflowed },
		{ 0xc0000300, pmu_of(env)->overflowed },

		{ 0x606, 0xa0e03 }, /* 2^-14 J, 1/8 W */
		{ 0x610, BIT(15) | 125 * 8 }, /* the package's cap */
		{ 0x611, energy(50 + 10 * package, 14) }, /* package */
		{ 0x619, client ? 0 : energy(8, 14) }, /* DRAM */
		{ 0x639, client ? energy(30, 14) : 0 }, /* cores */
		{ 0x641, client ? energy(2, 14) : 0 }, /* graphics */
		{ 0x64d, package ? 0 : energy(200, client ? 14 : 0) }, /* platform */
		{ 0xc0010299, 0xa1003 }, /* AMD: 2^-16 J */
		{ 0xc001029a, energy(5, 16) }, /* core */
		{ 0xc001029b, energy(50 + 10 * package, 16) }, /* package */

		{ 0x1a2, 100 << 16 }, /* the limit of temperature */
		{ 0x19c, thermometer(40 + 10 * package + core % 10) },
		{ 0x1b1, thermometer(70 + package) },
	};

	for (size_t i = 0; i < ARRAY_SIZE(registers); i++) {
		if (registers[i].msr == msr) {
			*value = registers[i].value;
			return true;
		}
	}
	return false;
}

/* These two return false for a register that is left to QEMU, where most read as 0. */
bool pmu_rdmsr(CPUX86State *env)
{
	uint32_t msr = env->regs[R_ECX];
	Counter *counter = counter_at(env, msr);
	uint64_t *control = control_at(env, msr);
	uint64_t value;

	update(env);
	if (counter || control) {
		value = counter ? counter->value : *control;
	} else if (!read_only_at(env, msr, &value)) {
		return false;
	}
	answer(env, value);
	return true;
}

bool pmu_wrmsr(CPUX86State *env, uint64_t value)
{
	uint32_t msr = env->regs[R_ECX];
	Counter *counter = counter_at(env, msr);
	uint64_t *control = control_at(env, msr);
	PMU *pmu = update(env);

	if (counter) {
		bool narrow =
			msr - 0x0c1 < GENERAL; /* the old addresses take 32 bits, with a sign */

		counter->value = (narrow ? (int32_t)value : value) & COUNTER_MASK;
		counter->thousandths = 0;
	} else if (control) {
		*control = value;
	} else if (msr == 0x390 || msr == 0xc0000302) {
		pmu->overflowed &= ~value;
	} else {
		return false;
	}
	return true;
}

/* Amends QEMU's answer. The leaf is still in EAX. */
void pmu_cpuid(CPUX86State *env, uint32_t *a, uint32_t *b, uint32_t *c, uint32_t *d)
{
	const Core *core = core_of(env);
	/* Both kinds of Alder Lake's cores report what they have in common. */
	const Core *common = is_hybrid(env) ? &gracemont : core;
	uint32_t leaf = env->regs[R_EAX];
	uint32_t subleaf = env->regs[R_ECX];

	if (leaf == 6) {
		*c |= BIT(0); /* APERF and MPERF */
	} else if (leaf == 0x80000007) {
		*d |= BIT(8) | (core == &zen4 ? BIT(14) : 0); /* a steady TSC; RAPL */
	}
	if (core == &zen4) {
		if (leaf == 0x80000001) {
			*c |= BIT(22) | BIT(23); /* topology leaves; six counters */
		} else if (leaf == 0x80000022) {
			*a = BIT(0); /* PerfMonV2 */
			*b = core->general;
		}
		return;
	}
	switch (leaf) {
	case 1:
		*c |= BIT(15); /* PERF_CAPABILITIES */
		*d |= BIT(29); /* thermal monitor */
		break;
	case 6:
		*a |= BIT(0) | BIT(1) |
		      BIT(6); /* core thermometers; turbo; the package's thermometer */
		break;
	case 7:
		*d |= is_hybrid(env) && subleaf == 0 ? BIT(15) : 0;
		break;
	case 0xa:
		*a = 5 | common->general << 8 | WIDTH << 16 | (common->fixed + 4) << 24;
		*c = BIT(common->fixed) - 1;
		*d = common->fixed | WIDTH << 5 | BIT(15);
		break;
	case 0x15: /* Linux takes the crystal for the APIC timer's clock too, which is 1 GHz in QEMU
		    */
		*a = 1, *b = PMU_TSC_GHZ, *c = 1000000000;
		break;
	case 0x16:
		*a = TSC_MHZ, *b = core->cycles, *c = 100;
		break;
	case 0x1a:
		*a = !is_hybrid(env) ? 0 : core == &gracemont ? 0x20000001 : 0x40000001;
		break;
	}
}
